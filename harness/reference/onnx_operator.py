"""ONNX Resize, written from its specification."""

from collections.abc import Sequence
from fractions import Fraction
from math import floor, isfinite
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from resizecheck.base.arrays import Floats
from resizecheck.base.errors import UsageError, choose
from resizecheck.convention import NEAREST_MODES, BorderName, GridName, KernelName
from resizecheck.reference.grids import GRIDS, HALF, Line, Span, positions
from resizecheck.reference.sampling import Rule, sample
from resizecheck.reference.sizing import exact_factor
from resizecheck.reference.weights import evaluate, weigh

_CROP = "tf_crop_and_resize"
_MODES: tuple[KernelName, ...] = ("nearest", "linear", "cubic")
_POLICIES = {"stretch": None, "not_larger": min, "not_smaller": max}

Region = tuple[Fraction, Fraction]


def onnx_resize(
    X: ArrayLike,
    roi: ArrayLike | None = None,
    scales: ArrayLike | None = None,
    sizes: ArrayLike | None = None,
    *,
    mode: str | bytes = "nearest",
    coordinate_transformation_mode: str | bytes = "half_pixel",
    nearest_mode: str | bytes = "round_prefer_floor",
    cubic_coeff_a: float = -0.75,
    exclude_outside: int = 0,
    extrapolation_value: float = 0.0,
    antialias: int = 0,
    axes: Sequence[int] | None = None,
    keep_aspect_ratio_policy: str | bytes = "stretch",
) -> Floats:
    """The exact result of ONNX's Resize in float64, neither rounded nor clipped, with its own names and defaults.

    Positions and ties are decided in fractions. A float32 scale counts with exactly the value that it has in a model,
    so 10 x `np.float32(0.7)` gives 6; a Python float counts as the number that it spells, so 10 x `0.7` gives 7. Where
    a factor gives a fraction, the resized length is the whole output length, except in `half_pixel_symmetric`.
    `tf_half_pixel_for_nn` is read as in opset 11.

    It agrees with all 39 Resize node cases of `onnx` 1.24. That package's reference evaluator departs from the
    specification in two places. With `tf_crop_and_resize` and `scales` it leaves the `roi` out of the output length.
    With cubic and `exclude_outside` it gives 0 where rounding puts a position just before the first pixel.
    """
    values = np.array(X, np.float64)
    if antialias not in (0, 1) or exclude_outside not in (0, 1):
        raise UsageError("antialias and exclude_outside have to be 0 or 1.")
    kernel = choose(_text(mode), _MODES, "mode")
    grid = choose(_text(coordinate_transformation_mode), (*GRIDS, _CROP), "coordinate_transformation_mode")
    pick = NEAREST_MODES[choose(_text(nearest_mode), NEAREST_MODES, "nearest_mode")]
    border: BorderName = "drop" if exclude_outside else "clamp"
    rule = Rule((kernel, float(cubic_coeff_a)), "half_pixel", bool(antialias), pick, border)
    chosen = _axes(axes, values.ndim)
    lengths = [values.shape[axis] for axis in chosen]
    ends = _numbers("roi", roi, 2 * len(chosen)) if grid == _CROP else []
    regions = list(zip(ends, ends[len(chosen) :], strict=False)) or [(Fraction(0), Fraction(1))] * len(chosen)
    policy = choose(_text(keep_aspect_ratio_policy), _POLICIES, "keep_aspect_ratio_policy")
    targets = _targets(lengths, regions, scales, sizes, policy)

    shape = list(values.shape)
    for axis, (target, _) in zip(chosen, targets, strict=True):
        shape[axis] = target
    if 0 in shape:
        return np.zeros(shape)
    passes, outside = [], np.zeros(shape, bool)
    for axis, source, region, (target, scale) in zip(chosen, lengths, regions, targets, strict=True):
        span = Span.of(source, target, 1 / scale)
        at = positions(rule.grid, span._replace(line=_line(grid, span, region)))
        passes.append((weigh(sample(rule, span, at), rule, source), axis - values.ndim))
        if grid == _CROP:
            np.moveaxis(outside, axis, -1)[..., at.beyond(source)] = True
    return np.where(outside, float(extrapolation_value), evaluate(values, passes))


def _text(attribute: str | bytes) -> str:
    """An attribute as text. A model holds its text attributes as bytes."""
    return attribute.decode(errors="replace") if isinstance(attribute, bytes) else str(attribute)


def _line(grid: str, span: Span, region: Region) -> Line:
    if grid != _CROP:
        return GRIDS[cast(GridName, grid)](span)
    last, (start, end) = span.source - 1, region
    if span.target > 1:
        return start * last, (end - start) * last / (span.target - 1)
    return (start + end) * last / 2, Fraction(0)


def _targets(
    lengths: list[int], regions: list[Region], scales: ArrayLike | None, sizes: ArrayLike | None, policy: str
) -> list[tuple[int, Fraction]]:
    """For each axis its output length and its scale."""
    factors, wanted = _numbers("scales", scales, len(lengths)), _numbers("sizes", sizes, len(lengths))
    if bool(factors) == bool(wanted):
        raise UsageError("Resize takes either scales or sizes. Give exactly one of them.")
    if factors:
        if min(factors) <= 0:
            raise UsageError("a scale is not above 0. Give positive scales.")
        extents = [length * abs(end - start) for length, (start, end) in zip(lengths, regions, strict=True)]
        return [(floor(extent * factor), factor) for extent, factor in zip(extents, factors, strict=True)]
    if any(size < 0 or size.denominator > 1 or (size and not n) for size, n in zip(wanted, lengths, strict=True)):
        raise UsageError("sizes have to be whole numbers from 0, and 0 for an axis that is empty.")
    ratios = [size / length if length else Fraction(1) for size, length in zip(wanted, lengths, strict=True)]
    if common := _POLICIES[policy]:
        ratios = [common(ratios)] * len(ratios)
    return [(floor(length * ratio + HALF), ratio) for length, ratio in zip(lengths, ratios, strict=True)]


def _axes(axes: Sequence[int] | None, rank: int) -> list[int]:
    given = list(range(rank) if axes is None else axes)
    chosen = [axis % rank for axis in given if -rank <= axis < rank]
    if len(set(chosen)) < len(given):
        raise UsageError(f"axes {given} do not fit an input of rank {rank}. Name each axis at most once.")
    return chosen


def _numbers(name: str, given: ArrayLike | None, count: int) -> list[Fraction]:
    """An input's numbers as fractions. There are none if it is left out or empty, as in a model."""
    array = np.ravel([] if given is None else given)
    if array.size not in (0, count) or array.dtype.kind not in "iuf" or not all(map(isfinite, array)):
        raise UsageError(f"{name} has to be {count} finite numbers for these axes, not {given!r}.")
    read = exact_factor if array.dtype == np.float64 else Fraction
    return [read(number) for number in array.tolist()]
