"""Known bugs of torch, and of torchvision where it calls torch."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial

import numpy as np

from resizecheck.adapters.interface import Call, Value
from resizecheck.adapters.torch import has_avx2
from resizecheck.adapters.torchvision import filters_in_floats
from resizecheck.base.causes import Cause
from resizecheck.ledger.entry import Builds, KnownBug, Scope, on_each_axis, on_release_before, says
from resizecheck.oracles.axis_weights import AxisWeights, axis_weights
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.resize_weights import ResizeWeights
from resizecheck.reference.grids import Span

_WIDTH = 1  # the axis
_FILTERS = ("bilinear", "bicubic", "lanczos")
_SCALE_AS_GIVEN = {"recompute_scale_factor": (False,), "align_corners": (False,)}
_ON_CPU: dict[str, tuple[Value, ...]] = {"device": ("cpu",)}
ON_TENSORS: dict[str, tuple[Value, ...]] = {"input": ("tensor",)}
_ANTIALIASED = {"antialias": (True,), **_ON_CPU, **ON_TENSORS}
_IN_FLOATS = Builds("where it resizes uint8 as float32: v1, or bilinear without AVX2", filters_in_floats)
_ON_GPU: dict[str, tuple[Value, ...]] = {"device": ("gpu",)}


def _takes_general_path(call: Call) -> bool:
    return call.channels > 4 or not has_avx2(call)


_before_the_fix = partial(on_release_before, "torch", "2.16")


def _uint8_filters(words: str, holds: Callable[[Call], bool]) -> tuple[Scope, ...]:
    """The scopes of torch's uint8 filters. Where torchvision goes through float32, it has the bugs of floats."""
    natively = Builds(f"{words}, unless it resizes in floats", lambda call: holds(call) and not filters_in_floats(call))
    return (
        Scope("torch", _FILTERS, ">=2.1,<2.16", _ON_CPU, Builds(words, holds)),
        Scope("torchvision", _FILTERS, ">=0.16", _ON_CPU | ON_TENSORS | {"api": ("v2",)}, _before_the_fix(natively)),
    )


def picking_in_torchvision(modes: tuple[str, ...], versions: str, **more: tuple[Value, ...]) -> tuple[Scope, ...]:
    """The scopes of these nearest modes on tensors and masks. On a mask every filter stands for nearest."""
    on_masks = Scope("torchvision", (*modes, *_FILTERS), versions, {**more, "input": ("mask",)})
    return Scope("torchvision", modes, versions, more | ON_TENSORS), on_masks


def _on_cpu(modes: tuple[str, ...], *, torch: str, torchvision: str, **more: tuple[Value, ...]) -> tuple[Scope, ...]:
    """The scopes of these modes on the CPU in both libraries, each with its versions."""
    options = {**more, **_ON_CPU}
    return Scope("torch", modes, torch, options), Scope("torchvision", modes, torchvision, options | ON_TENSORS)


def _corner_ratio_on_half_grid(axis: AxisWeights) -> AxisWeights:
    source, target = axis.span[:2]
    if source == target:
        return axis
    span = Span.of(source, target, Fraction(source - 1, target - 1) if target > 1 else Fraction(0))
    return axis_weights(axis.rule._replace(grid="half_pixel", antialias=span.shrinks), span)


def _without_scale(axis: AxisWeights) -> AxisWeights:
    source, target = axis.span[:2]
    ignored = target == source or (axis.rule.picks and target == 2 * source)
    return axis_weights(axis.rule, span) if ignored and (span := Span.of(source, target)) != axis.span else axis


def _repeats_first_row(weights: ResizeWeights, image: InputImage) -> ResizeWeights | None:
    rows, columns = weights.axes
    if columns.span.target != 1 or rows.span.keeps_length:
        return None
    first = np.zeros(rows.span.target, np.int64)
    return weights.with_axes([rows.with_weights(rows.index[first], rows.weights[first]), columns])


def _snapped(axis: AxisWeights) -> AxisWeights:
    """Outputs whose position float32 rounds up to the next pixel centre take just that pixel."""
    at = axis.samples.at
    snaps = np.floor((at.whole + at.phase).astype(np.float32)) > at.whole
    if not snaps.any():
        return axis
    next_pixel = axis.samples.taps == at.whole[:, None] + 1
    return axis.with_weights(axis.index, np.where(snaps[:, None], next_pixel, axis.weights))


def _floors_in_float32(weights: ResizeWeights, image: InputImage) -> ResizeWeights | None:
    return weights.with_axes(map(_snapped, weights.axes)) if image.dtype == "float64" else None


def _picked_backward(product_type: str, axis: AxisWeights) -> AxisWeights:
    """CUDA's backward pass works out from each source pixel which outputs took it. A fused multiply-add, which the
    compiler may choose, does not round the product."""
    source, target = axis.span[:2]
    factor = np.float32(axis.span.denominator) / np.float32(axis.span.numerator)
    shift = 0.5 if axis.rule.grid == "half_pixel" else 0
    products = (np.arange(source + 1) * np.float64(factor)).astype(product_type)
    firsts = np.ceil((products - shift).astype(np.float32))
    index = np.searchsorted(firsts, np.arange(target), side="right")[:, None] - 1
    return axis.with_weights(np.minimum(index, source - 1), (index < source).astype(np.float64))


def _asserts_at_one_pixel(image: InputImage, cause: Cause) -> bool:
    one_pixel = image.case.size == (1, 1) if image.case.size else max(image.case.rough_size) <= 2
    return one_pixel and image.dtype == "uint8" and image.channels == 3 and says(cause, "INTERNAL ASSERT FAILED")


BUGS = (
    KnownBug(
        "torch-antialias-corners",
        "antialias with align_corners does not align the corners",
        alters_weights=on_each_axis(_corner_ratio_on_half_grid),
        scopes=(Scope("torch", _FILTERS, ">=1.11", {"antialias": (True,), "align_corners": (True,)}),),
        hits="Every changed length. The corner ratio (n - 1) / (m - 1) is used on the half-pixel grid.",
        example="1x2:1x3",
    ),
    KnownBug(
        "torch-scale-ignored",
        "the scale factor is ignored where the length stays or doubles",
        alters_weights=on_each_axis(_without_scale),
        scopes=(Scope("torch", ("nearest", *_FILTERS), ">=1.6", _SCALE_AS_GIVEN),),
        hits="A scale factor that gives the same length, or for nearest twice the length. Whether it is ignored "
        "depends on the code path, and so on the other axis.",
        example="4x4@1.2",
        dtype="uint8",
        link="https://github.com/pytorch/pytorch/issues/70559",
    ),
    KnownBug(
        "torch-antialias-width-1",
        "antialias at output width 1 repeats the first row",
        alters_weights=lambda weights, image: None if image.dtype == "uint8" else _repeats_first_row(weights, image),
        set_off_by=_WIDTH,
        scopes=(
            Scope("torch", _FILTERS, ">=1.11,<2.16", {"antialias": (True,), **_ON_CPU}),
            Scope("torchvision", _FILTERS, ">=0.12", _ANTIALIASED, _before_the_fix()),
        ),
        hits="Float input, output width 1 and a changed height. Every output row gets the first row's value.",
        example="2x1:3x1",
    ),
    KnownBug(
        "torchvision-v1-width-1",
        "antialias at output width 1 repeats the first row of uint8 that goes through floats",
        alters_weights=lambda weights, image: _repeats_first_row(weights, image) if image.dtype == "uint8" else None,
        set_off_by=_WIDTH,
        scopes=(
            Scope(
                "torchvision",
                _FILTERS[:2],
                ">=0.12",
                {"api": ("v1", "v2"), **_ANTIALIASED},
                _before_the_fix(_IN_FLOATS),
            ),
        ),
        hits="uint8 that is resized as float32, with output width 1 and a changed height.",
        example="2x1:3x1",
        dtype="uint8",
    ),
    KnownBug(
        "torch-uint8-width-1",
        "uint8 at output width 1 repeats the first row",
        alters_weights=lambda weights, image: _repeats_first_row(weights, image) if image.dtype == "uint8" else None,
        set_off_by=_WIDTH,
        scopes=_uint8_filters("with over 4 channels, or without AVX2", _takes_general_path),
        hits="Contiguous uint8 with output width 1 and a changed height, antialias or not. With AVX2, other code "
        "takes up to 4 channels.",
        example="4x1:2x1",
        dtype="uint8",
        channels=5,
    ),
    KnownBug(
        "torch-float64-floor",
        "float64 positions are floored in float32",
        alters_weights=_floors_in_float32,
        scopes=(
            *_on_cpu(_FILTERS[:2], torch=">=2", torchvision=">=0.15", antialias=(False,)),
            Scope("kornia", _FILTERS[:2], ">=0.7"),
        ),
        hits="float64 on axes of thousands. A position just before a pixel centre is moved onto it, an error of 1e-4.",
        example="1x8000:1x7001",
        other_examples=("1x30011:1x29989",),
        dtype="float64",
    ),
    KnownBug(
        "torch-nearest-path",
        "nearest settles ties differently on its two code paths",
        unsteady=lambda one, other, image: True,
        scopes=(
            Scope("torch", ("nearest-exact", "nearest"), ">=1.11", _ON_CPU),
            *picking_in_torchvision(("nearest_exact", "nearest"), ">=0.12", **_ON_CPU),
            Scope("kornia", ("nearest-exact", "nearest"), ">=0.7"),
        ),
        hits="A position on the line between two pixels. Which one is taken depends on whether output height and "
        "width add up to over 128, on the layout, and on the dtype.",
        example="1x2:200x41/tall",
        other_examples=("26x2:22x200/wide",),
        dtype="float64",
    ),
    KnownBug(
        "torch-uint8-1x1",
        "uint8 with 3 channels to 1x1 fails an internal assertion",
        fails=_asserts_at_one_pixel,
        scopes=_uint8_filters("with AVX2", has_avx2),
        hits="Contiguous uint8 input with 3 channels and more than one row, resized to 1x1.",
        example="2x2:1x1",
        dtype="uint8",
        channels=3,
        link="https://github.com/pytorch/pytorch/issues/117333",
    ),
    KnownBug(
        "torch-cuda-nearest-gradient",
        "on CUDA the backward pass of nearest picks other pixels than the forward pass",
        backward_weights=tuple(on_each_axis(partial(_picked_backward, each)) for each in ("float64", "float32")),
        scopes=(
            Scope("torch", ("nearest-exact", "nearest"), ">=1.11", _ON_GPU),
            *picking_in_torchvision(("nearest_exact", "nearest"), ">=0.12", **_ON_GPU),
        ),
        hits="A position on the line between two pixels. The backward pass finds its pixels by another formula in "
        "float32, so the gradient can go to the neighbour of the pixel that was read.",
        example="22x2:1x1",
        other_examples=("26x2:22x1", "14x2:46x1", "39x2:33x1", "6x2:74x1"),
        from_source=True,
    ),
)
