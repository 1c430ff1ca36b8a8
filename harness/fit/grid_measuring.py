"""Measures where a function's outputs lie, on each axis, if that is on no known grid.

Of n source pixels and m outputs, output i is taken to lie at `factor * (i + lead) * (n + a) / (m + b) + shift`. The
five terms are the same for all sizes, but rows and columns may each have their own.

1. For some of the images, the first and the last output are each moved by up to 4 pixels, to where the output is most
   like the input. That needs no kernel.
2. The kernel and the border rule that come closest there are chosen. What they leave unexplained in an output row or
   column says how far that line has to move, and the formula is fitted to the new places. This is repeated.
3. Each term is rounded to as few digits as the measurements allow.

A resizer that picks pixels shows its places only to within half a pixel, so several formulas may give the same picks.
The result is only a proposal. It names a bug if it predicts the outputs, and it never excuses one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.convention import Convention
from resizecheck.fit.geometries import Fields, named_geometries
from resizecheck.fit.grid_formulas import Places, closest_formula, simplest_formulas
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.near_misses import AxisGrid, Grid, closest_values, prediction_on
from resizecheck.reference.borders import BORDERS

Outputs = Sequence[tuple[InputImage, Floats]]
"""Images with their outputs, in the units of the input."""

_MOVES = np.linspace(-4, 4, 17)  # pixels
_NUDGE, _FLOAT32_DOUBT, _TIE_DOUBT = 4e-6, 2e-6, 3e-4  # pixels
_LONGEST, _MOST_IMAGES, _MOST_ROUNDS = 100, 16, 6
_STEEPEST = 10  # value ranges per pixel
_LEAST_LIKENESS = 0.3  # the correlation of an output with its input, at the best places

NAMED_KERNELS: list[Fields] = [
    {name: getattr(each, name) for name in ("kernel", "cubic_coeff_a", "antialias", "smoothing", "border")}
    for each in named_geometries()
    if each.grid == "half_pixel" and each.border == ("drop" if each.antialias or each.kernel == "area" else "clamp")
    if each.smoothing or not (each.kernel == "nearest" or (each.kernel == "box" and not each.antialias))
] + [{"kernel": "cell_mean", "antialias": False, "smoothing": False}]
_BORDERS: list[Fields] = [{"border": name} for name in BORDERS if name != "cutoff"]
_UNCHANGED: list[Fields] = [{"unchanged": name} for name in ("resample", "copy_axis", "copy_image")]
_LIGHTS: list[Fields] = [{"light": name} for name in ("encoded", "srgb", "gamma_2.2")]
_NEAREST: Fields = {"kernel": "nearest", "antialias": False, "smoothing": False, "border": "clamp"}


class Placed(NamedTuple):
    """A convention, with a measured grid in place of its own."""

    convention: Convention
    grid: Grid

    def with_fields(self, fields: Fields) -> "Placed":
        return self._replace(convention=self.convention._replace(**fields))

    def values(self, image: InputImage, actual: Floats) -> Floats:
        return closest_values(self.grid, image, self.convention, actual)

    def residual(self, image: InputImage, actual: Floats) -> Floats:
        """What the prediction leaves of the output, apart from any gain and bias."""
        seen, expected = (each - each.mean() for each in (actual, self.values(image, actual)))
        left: Floats = seen - expected * np.clip((seen * expected).sum() / ((expected**2).sum() or 1), 0.9, 1.1)
        return left

    def error(self, outputs: Outputs) -> float:
        return sum(float(np.abs(self.residual(*each)).mean()) for each in outputs)


def to_measure_on(outputs: Outputs) -> Outputs:
    """Some small images of one dtype, each of another case. Those with two resized axes come first."""
    usable = [
        (image, actual)
        for image, actual in sorted(outputs, key=lambda each: each[0].channels)
        if max(*image.case.shape, *actual.shape[1:]) <= _LONGEST and np.isfinite(actual).all()
        if image.dtype == outputs[0][0].dtype
    ]
    by_case = {each[0].case: each for each in sorted(usable, key=lambda each: not each[0].has_alpha)}

    def order(image: InputImage, actual: Floats) -> tuple[bool, int]:
        return min(*image.case.shape, *actual.shape[1:]) < 8, int(np.equal(image.case.shape, actual.shape[1:]).sum())

    return sorted(by_case.values(), key=lambda each: order(*each))[:_MOST_IMAGES]


def rough_grid(outputs: Outputs) -> Grid | None:
    """To a few tenths of a pixel, whatever the kernel. None if the outputs are not like their inputs."""
    gentle = [each for each in outputs if np.divide(each[0].case.shape, each[1].shape[1:]).max() < 3]
    found = [places for each in gentle[:10] if (places := _best_alignment(*each))]
    if len(found) < 3:
        return None
    return Grid().with_axes(closest_formula(Places.joined(axis), AxisGrid()) for axis in zip(*found, strict=True))


def measure_grid(outputs: Outputs, start: Placed, kernels: Sequence[Fields]) -> Placed:
    """The grid near this one, with the kernel among these and the border rule, that comes closest to the outputs."""
    found, error = start, np.inf
    for _ in range(_MOST_ROUNDS):
        found = _best_parts(outputs, found, kernels)
        for _ in range(4):
            places = _places(outputs, found)
            found = found._replace(grid=found.grid.with_axes(map(closest_formula, places, found.grid.axes)))
        before, error = error, found.error(outputs)
        if error > 0.9 * before:
            break
    nearest, measured = found.with_fields(_NEAREST), found.convention.measured
    # A box that widens only picks pixels where it enlarges.
    grown = [each for each in outputs if np.less_equal(each[0].case.shape, each[1].shape[1:]).all()]
    for used in (outputs, grown):
        if len(used) > 2 and all(np.median(np.abs(v - nearest.values(image, v))) < 1e-6 for image, v in used[:6]):
            axes = simplest_formulas(_places(used, nearest), found.grid.axes, 0.5, _TIE_DOUBT)
            return _best_parts(outputs, nearest._replace(grid=found.grid.with_axes(axes)), kernels)
    doubt = measured.error / 2 if measured else _FLOAT32_DOUBT
    axes = simplest_formulas(_places(outputs, found), found.grid.axes, 0, doubt)
    return _best_parts(outputs, found._replace(grid=found.grid.with_axes(axes)), kernels)


def _best_parts(outputs: Outputs, found: Placed, kernels: Sequence[Fields]) -> Placed:
    for options, count in ((kernels, 5), (_LIGHTS if kernels else [], 5), (_BORDERS, 10), (_UNCHANGED, None)):
        found = min([*map(found.with_fields, options), found], key=lambda each: round(each.error(outputs[:count]), 9))
    widths = (found._replace(grid=found.grid._replace(widens_by_step=each)) for each in (False, True))
    return min(widths, key=lambda each: each.error(outputs))


def _best_alignment(image: InputImage, actual: Floats) -> list[Places]:
    """For each axis, the evenly spaced places at which linear interpolation correlates best with the output."""
    lines, tents = [], []
    for n, m in zip(image.case.shape, actual.shape[1:], strict=True):
        first, last = np.meshgrid(_MOVES, _MOVES)
        lines.append(AxisGrid().places(n, m) + np.linspace(first.ravel(), last.ravel(), m, axis=1))
        tent = np.maximum(1 - np.abs(lines[-1].clip(0, n - 1)[..., None] - np.arange(n)), 0)
        tents.append(tent / np.sqrt((tent**2).sum(axis=(1, 2), keepdims=True) / m))
    source, seen = ((each - each.mean()) / (each.std() or 1) for each in (image.values[0], actual[0]))
    products = (seen.T @ tents[0] @ source).reshape(len(lines[0]), -1) @ tents[1].reshape(len(lines[1]), -1).T
    if products.max() < _LEAST_LIKENESS * seen.size:
        return []
    best = np.unravel_index(products.argmax(), products.shape)
    return [
        # An axis that keeps its length may be copied, and then says little about the formula.
        Places.of(n, line[at], np.full(len(line[at]), 0.01 if n == len(line[at]) else 1))
        for n, line, at in zip(image.case.shape, lines, best, strict=True)
    ]


def _places(outputs: Outputs, found: Placed) -> list[Places]:
    """For each axis, where each output line of these images lies."""
    if found.convention.kernel in ("box", "cell_mean"):  # these do not change under a small move
        found = found.with_fields({"kernel": "area"})
    picks = found.convention.kernel == "nearest" and not found.convention.smoothing
    return [Places.joined([(_picked if picks else _moved)(found, axis, *each) for each in outputs]) for axis in (0, 1)]


def _moved(found: Placed, axis: int, image: InputImage, actual: Floats) -> Places:
    """Each line is moved by as much as explains most of its residual."""
    nudged = (each._replace(shift=each.shift + _NUDGE * (at == axis)) for at, each in enumerate(found.grid.axes))
    moved = found._replace(grid=found.grid.with_axes(nudged))
    slopes, others = (moved.values(image, actual) - found.values(image, actual)) / _NUDGE, (0, 2 - axis)
    weights, n = (slopes**2).sum(axis=others), image.case.shape[axis]
    weights *= np.abs(slopes).max(axis=others) < _STEEPEST * np.ptp(image.limits)  # the others crossed a kernel's step
    moves = (slopes * found.residual(image, actual)).sum(axis=others) / np.maximum(weights, 1e-12)
    return Places.of(n, found.grid.axes[axis].places(n, len(moves)) + moves.clip(-1, 1), weights)


def _picked(found: Placed, axis: int, image: InputImage, actual: Floats) -> Places:
    """Each line is a copy of the source line that is most like it. One on the edge may lie anywhere beyond."""
    weights, n = prediction_on(found.grid, image, found.convention, actual.shape[1:]).weights, image.case.shape[axis]
    source = weights.axes[1 - axis].along(image.values, -1 - axis)
    seen, given = (np.moveaxis(each, axis + 1, 0).reshape(each.shape[axis + 1], -1) for each in (actual, source))
    picks = np.abs(seen[:, None] - given).sum(axis=2).argmin(axis=1)
    is_near = np.abs(picks - found.grid.axes[axis].places(n, len(picks))) < 1
    is_measured = (picks > 0) & (picks < n - 1) & is_near & (not weights.copied[axis])
    return Places.of(n, picks.astype(np.float64), is_measured.astype(np.float64))
