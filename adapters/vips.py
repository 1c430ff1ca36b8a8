"""libvips' `resize`, through pyvips, whose version counts. It takes scale factors, worked out from the size."""

from typing import Any

from resizecheck.adapters.hooks import Resized
from resizecheck.adapters.interface import Adapter, Call, Code, Option, OptionValues, keywords, needs
from resizecheck.convention import DOUBLE, Convention, KernelName, Placing, Reduction, family_of

_MODES: tuple[KernelName, ...] = (
    "nearest", "linear", "cubic", "mitchell", "lanczos2", "lanczos3", "mks2013", "mks2021",
)  # fmt: skip
_OPTIONS = {"gap": Option(2.0)}
_TABLE = Placing(phases=64)

_BODY = """\
picture = pyvips.Image.new_from_array(image)
picture = picture.resize(size[1] / picture.width, vscale=size[0] / picture.height, kernel={})
out = np.reshape(picture.numpy(), (picture.height, picture.width, picture.bands))"""

_PREPARE = """\
pyvips.cache_set_max(0)
build = {'libvips': '.'.join(str(pyvips.version(part)) for part in range(3))}"""


def promise(call: Call) -> Convention:
    """libvips documents that kernels are for shrinking, and that enlarging is bilinear or Catmull-Rom."""
    if call.mode == "nearest":
        return Convention("nearest", arithmetic=DOUBLE)
    shrinking = next(name for name in _MODES if name == call.mode)
    growing: KernelName = "linear" if shrinking == "linear" else "cubic"
    gap, arithmetic = float(call.options["gap"]), DOUBLE._replace(accumulator="float32")
    if not call.is_float:
        arithmetic = arithmetic._replace(weight_bits=12, weight_error=1.0, pass_rounding="nearest")
    return Convention(
        growing,
        shrink_kernel=None if shrinking == growing else shrinking,
        antialias=True,
        unchanged="copy_axis",
        clip="none" if call.is_float else "between_passes",
        arithmetic=arithmetic,
        reduction=Reduction(gap, axis_by_axis=True) if gap else None,
        growing_positions=Placing() if growing == "linear" else _TABLE,
        shrinking_positions=_TABLE,
    )


def code(call: Call) -> Code:
    return Code("import pyvips", _BODY.format(repr(call.mode) + keywords(call, _OPTIONS, "gap")))


def conflict(mode: str, options: OptionValues) -> str | None:
    gap = float(options["gap"])
    if mode == "nearest" and gap != _OPTIONS["gap"].default:
        return "nearest is modelled only with the default gap"
    return None if gap == 0 or gap >= 1 else "libvips takes a gap of 0, or from 1"


def refuses(call: Call) -> str | None:
    """The kernels belong to libvips, whose release that of pyvips does not settle."""
    return needs(call.of("libvips"), "libvips", {call.mode: (call.mode.startswith("mks"), "8.17")})


def _read_operation(operation_name: str, *arguments: Any, **options: Any) -> Resized | None:
    if not operation_name.startswith(("resize", "thumbnail", "reduce", "shrink")):
        return None
    if operation_name != "resize":
        image = arguments[0] if operation_name == "thumbnail_image" else None
        return Resized("lanczos3", image, obstacle=f"it is libvips' {operation_name}, which has steps of its own")
    image, scale = arguments[:2]
    dtypes = {"uchar": "uint8", "ushort": "uint16", "float": "float32", "double": "float64"}
    mode = f"{options.get('kernel', 'lanczos3')},gap={options.get('gap', 2)}"
    factors = float(options.get("vscale", scale)), float(scale)
    return Resized(mode, image, scale=factors, format=(dtypes.get(image.format, image.format), image.bands))


ADAPTER = Adapter(
    name="vips",
    title="libvips",
    module="pyvips",
    distributions=("pyvips",),
    companions=("pyvips-binary",),
    modes={mode: family_of(mode) for mode in _MODES},
    usual=("nearest", "linear", "cubic", "mitchell", "lanczos2", "lanczos3"),
    promise=promise,
    code=code,
    options=_OPTIONS,
    variants=("gap=0",),
    conflict=conflict,
    dtypes=("uint8", "uint16", "float32"),
    refuses=refuses,
    before_import="import os\nos.environ['VIPS_CONCURRENCY'] = '1'",
    prepare=_PREPARE,
    seconds_per_call=0.03,
    takes_more_dtypes=True,
    in_default_sweep=False,
    in_searches=False,
    hooks={"pyvips:Operation.call": _read_operation},
)
