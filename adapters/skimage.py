"""scikit-image's `resize`, and `rescale` for scale factors."""

from typing import Any

from resizecheck.adapters.hooks import Reader, Resized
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


def _read_resize(
    image: Any,
    output_shape: Any,
    order: int | None = None,
    mode: str = "reflect",
    cval: float = 0,
    clip: bool = True,
    preserve_range: bool = False,
    anti_aliasing: bool | None = None,
    anti_aliasing_sigma: Any = None,
) -> Resized:
    size = tuple(output_shape) + image.shape[len(output_shape) :]
    kept = [axis for axis in (2, 0) if image.ndim == 3 and size[axis] == image.shape[axis]]
    channel_axis = min(kept, key=lambda axis: image.shape[axis], default=None)
    axes = tuple(axis for axis in range(image.ndim) if axis != channel_axis)
    name = f"order{int(image.dtype != bool) if order is None else order},mode={mode},cval={cval},clip={clip}"
    name += f",preserve_range={preserve_range},anti_aliasing={anti_aliasing}"
    obstacle = "" if anti_aliasing_sigma is None else "it has an anti_aliasing_sigma of its own"
    return Resized(name, image, axes, channel_axis, obstacle=obstacle if len(size) == image.ndim else "it adds an axis")


def _read_local_mean(image: Any, *arguments: Any, **keywords: Any) -> Resized:
    return Resized("", image, (0, 1), obstacle="it takes local means")


def _read_pyramid(image: Any, *arguments: Any, **keywords: Any) -> Resized:
    return Resized("", image, (0, 1), obstacle="it is a step of a Gaussian pyramid")


_HOOKS: dict[str, Reader] = {
    "skimage.transform:resize": _read_resize,
    "skimage.transform:pyramid_reduce": _read_pyramid,
    "skimage.transform:pyramid_expand": _read_pyramid,
    "skimage.transform:resize_local_mean": _read_local_mean,
    "skimage.transform:downscale_local_mean": _read_local_mean,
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
