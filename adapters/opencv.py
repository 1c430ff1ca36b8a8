"""OpenCV's `cv2.resize`, from any of its wheels. `ipp=false` turns off Intel's IPP for the call."""

from typing import Any

from resizecheck.adapters.hooks import Resized
from resizecheck.adapters.interface import ARRAY_LAYOUTS, ON, Adapter, Call, Code, Decoder, needs, only_dtypes
from resizecheck.cases import Case
from resizecheck.convention import DOUBLE, Arithmetic, Convention, KernelName, families
from resizecheck.reference.integer_model import Blocks, IntegerModel, Pick, Summing, Taps

_KERNELS: dict[str, KernelName] = {
    "nearest": "nearest",
    "nearest_exact": "nearest",
    "linear": "linear",
    "linear_exact": "linear",
    "cubic": "cubic",
    "area": "area",
    "lanczos4": "lanczos4",
}
_WHEELS = ("opencv-python-headless", "opencv-python", "opencv-contrib-python-headless", "opencv-contrib-python")
_COMMON = ("uint8", "uint16", "int16", "float32", "float64")

# Each of the two vertical products is cut to quarter levels, after the row sum has lost 4 of its 11 bits.
_TWO_TAP_UINT8 = Arithmetic(weight_bits=11, lost_levels=2 / 4 + 2**-7)
_UINT8 = {
    "linear": _TWO_TAP_UINT8,
    "linear_exact": Arithmetic(weight_bits=8),
    "cubic": Arithmetic(weight_bits=11),
    "lanczos4": Arithmetic(weight_bits=11),
    "area": _TWO_TAP_UINT8._replace(single_pass=True),
}

# The back ends that take over uint8 LINEAR on ARM. Both round to whole levels between the passes. carotene, for 1 and 4
# channels, cuts a weight down to 7 bits and gives the rest to the other tap. KleidiCV, for up to 4, rounds to 8 bits.
# The sizes that neither takes still go to OpenCV's own code.
_CAROTENE = _TWO_TAP_UINT8._replace(weight_bits=7, weight_error=0.5, pass_rounding="nearest")
_KLEIDICV = _TWO_TAP_UINT8._replace(weight_bits=8, pass_rounding="nearest")

_LINEAR = IntegerModel("linear", Taps.FIXED_32, Summing.QUARTER_LEVELS, 11, blocks=Blocks.HALVES)
_MODELS = {
    "linear": _LINEAR,
    "linear_exact": IntegerModel("linear", Taps.FIXED_INVERSE, Summing.ONCE, 8),
    "cubic": IntegerModel("cubic", Taps.FIXED_32, Summing.ONCE_IN_VECTORS, 11, cubic_coeff_a=-0.75),
    "lanczos4": IntegerModel("lanczos4", Taps.FIXED_32, Summing.ONCE, 11),
    "area": IntegerModel(
        "area", Taps.OVERLAP, Summing.FLOAT32, blocks=Blocks.WHOLE, growing=_LINEAR._replace(taps=Taps.CELL_EDGE)
    ),
}

_WITHOUT_IPP = """\
had_ipp = cv2.ipp.useIPP()
cv2.ipp.setUseIPP(False)
try:
    {}
finally:
    cv2.ipp.setUseIPP(had_ipp)"""

_PREPARE = """\
cv2.setNumThreads(1)
build = {
    'ipp': cv2.ipp.getIppVersion() if hasattr(cv2, 'ipp') and cv2.ipp.useIPP() else 'off',
    'simd': ' '.join(sorted(getattr(cv2, 'getCPUFeaturesLine', str)().split())),
    'threads': cv2.getNumThreads(),
}"""

_CODE_PATHS = """{
    'back_end': ' and '.join(name for name in ('carotene', 'KleidiCV') if name in line)
    for line in cv2.getBuildInformation().splitlines()
    if 'Custom HAL' in line and ('carotene' in line or 'KleidiCV' in line)
}"""


def _back_end_arithmetic(call: Call) -> Arithmetic | None:
    """The arithmetic of the coarsest back end that may take the call. Which one does also depends on the sizes."""
    back_end = call.build.get("back_end", "") if call.mode == "linear" else ""
    if "carotene" in back_end and call.channels in (1, 4):
        return _CAROTENE
    return _KLEIDICV if "KleidiCV" in back_end and call.channels <= 4 else None


def promise(call: Call) -> Convention:
    arithmetic = Arithmetic(single_pass=call.mode == "area")
    if call.dtype == "uint8":
        arithmetic = _back_end_arithmetic(call) or _UINT8.get(call.mode, arithmetic)
    elif call.mode == "linear_exact" and not call.is_float:  # int32 has 32 bits for its weights
        arithmetic = Arithmetic(weight_bits=16) if call.dtype != "int32" else DOUBLE._replace(weight_bits=32)
    return Convention(
        _KERNELS[call.mode],
        cubic_coeff_a=-0.75,
        border="drop" if call.mode == "area" else "clamp",
        unchanged="resample" if call.by_scale else "copy_image",  # with sizes, copying gives the same values
        size_rule="round_half_even",
        recompute_scale=call.mode == "nearest_exact",
        arithmetic=arithmetic,
    )


def integer_model(call: Call) -> IntegerModel | None:
    """The model of OpenCV's open code. IPP takes over cubic, and on ARM other back ends take over the filters."""
    if call.mode == "nearest":
        return IntegerModel(picks=(Pick.LEFT_64,))
    if call.mode == "nearest_exact":
        return IntegerModel(picks=(Pick.CENTRE_16_BITS if call.before("5") else Pick.RUNNING_SUM,))
    uses_ipp = call.options["ipp"] and call.build.get("ipp") != "off" and call.channels in (1, 3, 4)
    if (call.mode == "cubic" and uses_ipp) or (call.on_arm and call.mode not in ("linear_exact", "lanczos4")):
        return None
    return _MODELS[call.mode]


def code(call: Call) -> Code:
    target = "None, fx=scale[1], fy=scale[0]" if call.by_scale else "size[::-1]"
    restore, threaded = "[:, :, None]" if call.channels == 1 else "", call.layout == "threads"
    setup = f"import cv2\ncv2.setNumThreads({call.threads})" if threaded else "import cv2"
    body = f"out = cv2.resize(image, {target}, interpolation=cv2.INTER_{call.mode.upper()}){restore}"
    if not call.options["ipp"]:  # the switch holds for the thread, so it is put back for the other calls
        body = _WITHOUT_IPP.format(body)
    return Code(setup, body, apart=threaded)


def refuses(call: Call) -> str | None:
    dtypes = _COMMON + {"linear_exact": ("int8", "int32")}.get(call.mode, ())
    if call.mode.startswith("nearest"):
        since = {"int8": "0", "int32": "0", "uint32": "5", "bool": "5", "float16": "5", "int64": "5.1"}
        dtypes += tuple(dtype for dtype, version in since.items() if not call.before(version))
    most = 512 if call.before("5") else 128
    if call.channels > most:
        return f"OpenCV takes at most {most} channels"
    return only_dtypes(call, f"OpenCV's {call.mode}", dtypes)


def refuses_case(call: Call, case: Case) -> str | None:
    if call.mode != "area" or call.channels <= 4 or case.is_empty or case.rough_size == case.shape:
        return None
    factors = case.factors
    if max(factors) <= 1 and any(abs(1 / factor - round(1 / factor)) >= 2**-52 for factor in factors):
        return "OpenCV's area takes at most 4 channels when it shrinks by a ratio that is no whole number"
    return None


_DECODER = Decoder(
    "import cv2",
    "out = cv2.imdecode(image, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)[:, :, ::-1]",
    "lines = dict(line.strip().partition(':')[::2] for line in cv2.getBuildInformation().splitlines())\n"
    "codecs = {name: lines.get(name.upper(), 'unknown').strip().rpartition('/')[2] for name in ('jpeg', 'png')}",
)


def _read_resize(src: Any, dsize: Any, dst: Any = None, fx: Any = 0, fy: Any = 0, interpolation: Any = 1) -> Resized:
    modes = ("nearest", "linear", "cubic", "area", "lanczos4", "linear_exact", "nearest_exact")
    if not hasattr(src, "ndim"):
        return Resized("", obstacle="it is given a UMat, which OpenCL may resize")
    has_size = dsize is not None and len(dsize) > 0 and dsize[0] > 0
    # A flag that follows the size lands in `dst`, and one that follows None in `fx`. OpenCV ignores both.
    stray = dst if isinstance(dst, int) else fx if has_size and type(fx) is int and fx and not fy else 1
    meant = modes[stray] if interpolation == 1 != stray and 0 <= stray < len(modes) else ""
    scale = None if has_size else (float(fy), float(fx))
    return Resized(modes[interpolation], src, (0, 1), 2 if src.ndim > 2 else None, scale, "", meant)


def _read_pyramid(src: Any, *arguments: Any, **keywords: Any) -> Resized:
    return Resized("", src, (0, 1), obstacle="it is a step of a Gaussian pyramid")


def _read_warp(src: Any, *arguments: Any, **keywords: Any) -> Resized:
    return Resized("", src, (0, 1))


ADAPTER = Adapter(
    name="opencv",
    title="OpenCV",
    module="cv2",
    distributions=_WHEELS,
    modes=families(_KERNELS),
    usual=tuple(_KERNELS),
    promise=promise,
    code=code,
    integer_model=integer_model,
    options={"ipp": ON},
    lacks=lambda call: needs(call, "OpenCV", {"nearest_exact": (call.mode == "nearest_exact", "4.5")}),
    dtypes=(*_COMMON, "int8", "uint32", "int32", "int64", "bool", "float16"),
    refuses=refuses,
    decoder=_DECODER,
    refuses_case=refuses_case,
    layouts=(*ARRAY_LAYOUTS, "threads"),
    prepare=_PREPARE,
    code_paths=_CODE_PATHS,
    mode_prefix="inter_",
    hooks={"cv2:resize": _read_resize, "cv2:pyrDown": _read_pyramid, "cv2:pyrUp": _read_pyramid},
    warp_hooks={"cv2:warpAffine": _read_warp},
)
