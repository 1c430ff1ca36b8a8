"""`scipy.ndimage.zoom`, plane by plane."""

from typing import Any

from resizecheck.adapters.hooks import Resized
from resizecheck.adapters.interface import OFF, Adapter, Call, Code, Option, OptionValues, keywords, needs
from resizecheck.cases.dtypes import INTEGERS, integer_limits
from resizecheck.convention import DOUBLE, Arithmetic, BorderName, Convention, KernelName, families

KERNELS: dict[str, KernelName] = {
    "order0": "nearest", "order1": "linear", "order2": "spline2",
    "order3": "spline3", "order4": "spline4", "order5": "spline5",
}  # fmt: skip
FAMILIES = families(KERNELS)

POLES = {"spline2": 0.1716, "spline3": 0.2680, "spline4": 0.3614, "spline5": 0.4306}
"""The larger pole of each spline's recursive prefilter: by this factor an error fades per pixel."""

_BORDERS: dict[str, BorderName] = {
    "constant": "cutoff",
    "nearest": "clamp",
    "mirror": "mirror",
    "reflect": "reflect",
    "wrap": "mirror",  # it differs from mirror only beyond the outer pixel centres
    "grid-constant": "constant",
    "grid-mirror": "reflect",
    "grid-wrap": "wrap",
}
_OPTIONS = {"mode": Option("constant", tuple(_BORDERS)), "grid_mode": OFF, "cval": Option(0.0)}


def arithmetic(kernel: str, border: str) -> Arithmetic:
    """SciPy's arithmetic. For two borders its prefilter pads 12 pixels, whose far end echoes back, on up to 3 axes."""
    padded = border in ("clamp", "constant")
    return DOUBLE._replace(cut_tail=3 * POLES.get(kernel, 0) ** 24 if padded else 0.0)


def promise(call: Call) -> Convention:
    kernel, border = KERNELS[call.mode], _BORDERS[str(call.options["mode"])]
    return Convention(
        kernel,
        grid="half_pixel" if call.options["grid_mode"] else "align_corners",
        border=border,
        fill=float(call.options["cval"]),
        size_rule="round_half_even",
        recompute_scale=True,
        arithmetic=arithmetic(kernel, border),
    )


def code(call: Call) -> Code:
    factors = "" if call.by_scale else "scale = [new / old for new, old in zip(size, image.shape)]\n"
    zoom = f"ndimage.zoom(plane, scale, order={call.mode[-1]}{keywords(call, _OPTIONS, *_OPTIONS)})"
    planes = f"image.transpose{(call.rank, *range(call.rank))}"
    return Code("from scipy import ndimage", f"{factors}out = np.stack([{zoom} for plane in {planes}], axis=-1)")


def conflict(mode: str, options: OptionValues) -> str | None:
    if options["grid_mode"] and options["mode"] == "wrap":
        return "SciPy itself warns against mode=wrap with grid_mode; use mode=grid-wrap"
    return None


def lacks(call: Call) -> str | None:
    border = str(call.options["mode"])
    firsts = {"grid_mode": (bool(call.options["grid_mode"]), "1.6"), border: (border.startswith("grid"), "1.6")}
    return needs(call, "SciPy", firsts)


def refuses(call: Call) -> str | None:
    fill, limits = float(call.options["cval"]), integer_limits(call.dtype)
    if limits and not (fill.is_integer() and limits[0] <= fill <= limits[1]):
        return f"cval={fill} is not a {call.dtype} value"
    if call.dtype == "bool" and call.mode != "order0":
        return "SciPy takes bool only for order 0: a higher order makes False of every value below 1"
    return None


def _read_zoom(
    input: Any,
    zoom: Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: float = 0,
    prefilter: bool = True,
    grid_mode: bool = False,
) -> Resized:
    import numpy as np

    image = np.asarray(input)
    factors = np.broadcast_to(zoom, image.ndim).tolist()
    channel_axis = None if image.ndim != 3 else 0 if factors[0] == 1 != factors[2] else 2 if factors[2] == 1 else None
    axes = tuple(axis for axis in range(image.ndim) if axis != channel_axis)
    obstacle = "it has prefilter=False" if order > 1 and not prefilter else ""
    if output is not None and np.dtype(output.dtype if isinstance(output, np.ndarray) else output) != image.dtype:
        obstacle = "its output has another dtype than its input"
    name = f"order{order},mode={mode},grid_mode={grid_mode},cval={cval}"
    return Resized(name, image, axes, channel_axis, obstacle=obstacle)


ADAPTER = Adapter(
    name="scipy",
    title="SciPy",
    module="scipy",
    distributions=("scipy",),
    modes=FAMILIES,
    usual=("order0", "order0,grid_mode=true,mode=nearest", "order1", "order3"),
    promise=promise,
    code=code,
    options=_OPTIONS,
    variants=("grid_mode=true,mode=nearest", "grid_mode=true,mode=reflect"),
    conflict=conflict,
    dtypes=(*INTEGERS, "bool", "float32", "float64"),
    refuses=refuses,
    ranks=(1, 2, 3),
    lacks=lacks,
    has_no_promise=lambda call: needs(call, "SciPy", {"a verdict on its zoom, other than for drift,": (True, "1.6")}),
    hooks={"scipy.ndimage:zoom": _read_zoom},
)
