"""FFmpeg's swscale, through PyAV, whose version counts. Each channel goes as a grey frame, and so not through YUV."""

from resizecheck.adapters.interface import Adapter, Call, Code, needs
from resizecheck.cases import Case
from resizecheck.convention import DOUBLE, Convention, KernelName, Placing, families

_KERNELS: dict[str, KernelName] = {
    "point": "nearest",
    "bilinear": "linear",
    "bicubic": "cubic",
    "area": "area",
    "lanczos": "lanczos3",
}
_FORMATS = {"uint8": "gray", "uint16": "gray16le", "float32": "grayf32le"}
STEP = Placing(step_bits=16)

_BODY = """\
frames = [av.VideoFrame.from_ndarray(plane.copy(), {!r}) for plane in image.transpose(2, 0, 1)]
out = np.stack([frame.reformat(size[1], size[0], interpolation={!r}).to_ndarray() for frame in frames], axis=2)"""


def promise(call: Call) -> Convention:
    kernel = _KERNELS[call.mode]
    # Each weight's rounding error is carried over to the next. Floats go through 16-bit integers.
    arithmetic = DOUBLE._replace(weight_bits=12, width_weight_bits=14, weight_error=0.5, cut_tail=2.0**-15)
    # In uint8, x86 cuts each vertical product to an eighth of a level, and adds half of that back.
    arithmetic = arithmetic._replace(least_weight=0.002, levels_per_row=1 / 16 if call.dtype == "uint8" else 0.0)
    return Convention(
        "linear" if kernel == "area" else kernel,
        cubic_coeff_a=-0.6,
        shrink_kernel="area" if kernel == "area" else None,
        antialias=kernel not in ("nearest", "area"),
        unchanged="copy_axis",
        clip="white_between_passes",
        arithmetic=DOUBLE if kernel == "nearest" else arithmetic,
        growing_positions=STEP,
        shrinking_positions=STEP,
    )


def code(call: Call) -> Code:
    return Code("import av", _BODY.format(_FORMATS.get(call.dtype), call.mode.upper()))


def refuses_case(call: Call, case: Case) -> str | None:
    if case.values and call.is_float:
        return "swscale takes only floats from 0 to 1"
    return "PyAV reads a size of 0 as one that is not given" if 0 in (case.size or ()) else None


ADAPTER = Adapter(
    name="ffmpeg",
    title="FFmpeg",
    module="av",
    distributions=("av",),
    modes=families(_KERNELS),
    usual=tuple(_KERNELS),
    promise=promise,
    code=code,
    dtypes=tuple(_FORMATS),
    refuses=lambda call: needs(call, "PyAV", {"float32": (call.is_float, "14.1")}),
    refuses_case=refuses_case,
    mode_prefix="sws_",
    mode_aliases={"neighbor": "point", "nearest": "point"},
    prepare="build = {'swscale': '.'.join(map(str, av.library_versions['libswscale']))}",
    seconds_per_call=0.05,
    in_default_sweep=False,
    in_searches=False,
)
