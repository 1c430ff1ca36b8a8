"""scikit-image's `resize`, and `rescale` for scale factors."""

from resizecheck.adapters.interface import OFF, ON, Adapter, Call, Code, Option, keywords
from resizecheck.adapters.scipy import FAMILIES, KERNELS, arithmetic
from resizecheck.cases.dtypes import INTEGERS
from resizecheck.convention import Arithmetic, BorderName, Convention

# scikit-image names borders as numpy.pad does.
_BORDERS: dict[str, BorderName] = {
    "reflect": "mirror", "symmetric": "reflect", "edge": "clamp", "wrap": "wrap", "constant": "constant",
}  # fmt: skip
_OPTIONS = {
    "anti_aliasing": Option("none", (True, False, "none")),
    "mode": Option("reflect", tuple(_BORDERS)),
    "cval": Option(0.0),
    "clip": ON,
    "preserve_range": OFF,
}


def promise(call: Call) -> Convention:
    integer, warps = not call.is_float, call.before("0.19")
    keeps_integers = integer and call.mode == "order0" and not warps
    asked = call.options["anti_aliasing"]
    kernel, border = KERNELS[call.mode], _BORDERS[str(call.options["mode"])]
    # Before 0.19 it went through its own `warp`, which computes in the image's float type.
    computed = Arithmetic() if warps else arithmetic(kernel, border)
    return Convention(
        "cubic" if warps and call.mode == "order3" else kernel,
        smoothing=not keeps_integers if asked == "none" else bool(asked),
        border=border,
        fill=float(call.options["cval"]),
        size_rule="round_half_even",
        smallest_size=1,
        recompute_scale=True,
        clip="input_range" if call.options["clip"] else "none",
        unit_range=integer and not keeps_integers and not call.options["preserve_range"],
        output="float64" if integer and not keeps_integers else "float32" if call.dtype == "float16" else None,
        arithmetic=computed._replace(smooths_integers=keeps_integers),
    )


def code(call: Call) -> Code:
    function, target = ("rescale", "scale") if call.by_scale else ("resize", "size")
    options = f"order={call.mode[-1]}{keywords(call, _OPTIONS, *_OPTIONS)}"
    if call.channels == 1:
        body = f"out = {function}(image[..., 0], {target}, {options})[..., None]"
    else:
        channels = ", multichannel=True" if call.before("0.19") else f", channel_axis={call.rank}"
        body = f"out = {function}(image, {target}, {options}{channels if call.by_scale else ''})"
    return Code(f"from skimage.transform import {function}", body)


def refuses(call: Call) -> str | None:
    if call.dtype == "bool" and (call.mode != "order0" or call.options["anti_aliasing"] is True):
        return "scikit-image takes bool only for order 0 without anti_aliasing"
    return None


_HOOKS = {
    "skimage.transform:resize": """lambda image, output_shape, order=None, mode='reflect', cval=0, clip=True,
        preserve_range=False, anti_aliasing=None, **others: (
        'order%d,mode=%s,anti_aliasing=%s' % (1 if order is None else order, mode, anti_aliasing), image, (0, 1))"""
}

ADAPTER = Adapter(
    name="skimage",
    title="scikit-image",
    module="skimage",
    distributions=("scikit-image",),
    modes=FAMILIES,
    usual=("order0,anti_aliasing=false", "order1"),
    promise=promise,
    code=code,
    options=_OPTIONS,
    variants=("anti_aliasing=false",),
    dtypes=(*INTEGERS, "bool", "float16", "float32", "float64"),
    refuses=refuses,
    ranks=(1, 2, 3),
    prepare="import scipy\nbuild = {}",
    code_paths="{'scipy': scipy.__version__}",
    hooks=_HOOKS,
)
