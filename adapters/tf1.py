"""The resize ops of TensorFlow 1, through `tf.compat.v1.image`."""

import sys
from dataclasses import replace
from functools import partial
from typing import Any

from resizecheck.adapters import tensorflow
from resizecheck.adapters.hooks import Resized
from resizecheck.adapters.interface import OFF, Call, Code, OptionValues, keywords
from resizecheck.convention import Arithmetic, Convention, GridName, KernelName

_MODES: dict[str, tuple[KernelName, str]] = {
    "nearest": ("nearest", "resize_nearest_neighbor"),
    "bilinear": ("linear", "resize_bilinear"),
    "bicubic": ("cubic", "resize_bicubic"),
    "area": ("area", "resize_area"),
}
_OPTIONS = {"align_corners": OFF, "half_pixel_centers": OFF}


def grid_of(call: Call) -> GridName:
    corners, centres = call.options["align_corners"], call.options["half_pixel_centers"]
    return "align_corners" if corners else "half_pixel" if centres else "asymmetric"


def nearest_on(grid: GridName) -> Convention:
    return Convention("nearest", grid=grid, nearest_mode="floor" if grid == "asymmetric" else "round")


def promise(call: Call) -> Convention:
    kernel, grid, centres = _MODES[call.mode][0], grid_of(call), call.options["half_pixel_centers"]
    if kernel == "nearest":
        return nearest_on(grid)._replace(arithmetic=tensorflow.nearest_arithmetic(call))
    if kernel == "area" and grid == "asymmetric":
        grid = "half_pixel"
    # For bicubic, half_pixel_centers also selects the kernel and the border of TensorFlow 2.
    return Convention(
        kernel,
        cubic_coeff_a=-0.5 if centres else -0.75,
        grid=grid,
        border="drop" if kernel == "cubic" and centres else "clamp",
        output="float32",
        arithmetic=Arithmetic(single_pass=kernel == "area", phase_steps=1024 if kernel == "cubic" else None),
    )


def code(call: Call) -> Code:
    options = keywords(call, _OPTIONS, *_OPTIONS)
    return tensorflow.on_batch(call, f"tf.compat.v1.image.{_MODES[call.mode][1]}({{}}, size{options})")


def conflict(mode: str, options: OptionValues) -> str | None:
    if options["half_pixel_centers"] and (options["align_corners"] or mode == "area"):
        return "TensorFlow takes half_pixel_centers neither with align_corners nor for area"
    return None


def _read_resize(
    images: Any,
    size: Any,
    method: Any = 0,
    align_corners: bool = False,
    preserve_aspect_ratio: bool = False,
    name: Any = None,
) -> Resized:
    tf = sys.modules["tensorflow"]
    mode = ("bilinear", "nearest", "bicubic", "area")[method] if isinstance(method, int) else method
    compiler = "" if tf.executing_eagerly() else "tf.function or tf.data"
    return Resized(f"{mode},align_corners={bool(align_corners)}", images, (-3, -2), -1, compiler=compiler)


def _read_op(
    images: Any,
    size: Any,
    align_corners: bool = False,
    name: Any = None,
    half_pixel_centers: bool = False,
    *,
    mode: str,
) -> Resized:
    tf = sys.modules["tensorflow"]
    options = f"align_corners={bool(align_corners)},half_pixel_centers={bool(half_pixel_centers)}"
    compiler = "" if tf.executing_eagerly() else "tf.function or tf.data"
    return Resized(f"{mode},{options}", images, (-3, -2), -1, compiler=compiler)


_OPS = {f"tensorflow:compat.v1.image.{op}": partial(_read_op, mode=mode) for mode, (_, op) in _MODES.items()}

ADAPTER = replace(
    tensorflow.ADAPTER,
    name="tf1",
    modes={mode: family for mode, (family, _) in _MODES.items()},
    usual=tuple(_MODES),
    promise=promise,
    code=code,
    options=_OPTIONS,
    variants=("align_corners=true", "half_pixel_centers=true"),
    conflict=conflict,
    refuses=tensorflow.lacks_gradient,
    in_default_sweep=False,
    hooks={"tensorflow:compat.v1.image.resize": _read_resize, **_OPS},
)
