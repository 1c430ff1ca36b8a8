"""Reads a kernel that has no name from a resizer's outputs.

An output is a weighted mean, so the weights times (source pixel - output) sum to 0. That is linear in the kernel, and
least squares solves it. One symmetric function has to serve all sizes, and its weights always sum to 1, so neither a
shifted grid nor a gain can hide in it.

The radius is at most 8, in plain or linear light. Measuring adds 0.00002 of the value range to the rounding bound, or
0.4 levels if the function takes only 8 bits, and half as much again in linear light. A kernel within 0.003 of a named
one is taken for that one with a mistake in it. One that is not highest at its centre is a mistake too.

If no kernel fits, it is measured again on the function's own grid, without the gain that flat images show. Such a
kernel counts only together with the mistake, which is a bug. A column that repeats its neighbour is always left out.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from math import ceil
from typing import NamedTuple, get_args

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from resizecheck.base.arrays import Floats, Image
from resizecheck.cases.content import make_image
from resizecheck.convention import Convention, GridName, MeasuredKernel
from resizecheck.oracles.input_image import InputImage
from resizecheck.reference.grids import Span, scaled_line
from resizecheck.reference.kernels import KERNELS, Kernel, kernel_named
from resizecheck.reference.light import to_linear

_FEW_LINES, _FLAT_ROWS = 9, 64
_GRIDS: tuple[GridName, ...] = ("half_pixel", "align_corners", "asymmetric")
_MOST_PIECES = 16  # a radius of 8
_HOPELESS = 0.01  # noise that no step at the kernel's end accounts for
_STEEPEST = 1.5  # what decoding to linear light does to the rounding of the outputs
_NEAR_MISS = 3e-3  # a kernel that is nearer than this to a named one is that one with a mistake in it
_LEAST_CENTRE = 0.9  # of the highest value: measuring leaves ripples on a flat top
_LEAST_SUM = 0.1  # of the largest sum of weights, wherever between two pixels an output lies


class RowResizer(NamedTuple):
    """Some code at one size, on an image whose rows are all alike."""

    length: int
    """That of the rows that it takes."""
    span: Span
    resize: Callable[[Image], tuple[Image, Floats] | None]
    """It is given one row. It gives, channel by channel, the row that its resize saw and what became of that."""


class _Precision(NamedTuple):
    """What outputs of one kind allow. Errors are shares of the value range."""

    lines: int
    terms: int
    least_noise: float
    most_noise: float
    error: float


_IN_FLOATS = _Precision(lines=9, terms=8, least_noise=2e-6, most_noise=4e-6, error=2e-5)
_IN_16_BITS = _IN_FLOATS._replace(lines=36, least_noise=0.295 / 65535, most_noise=0.45 / 65535)
_IN_LEVELS = _Precision(lines=240, terms=4, least_noise=0.295 / 255, most_noise=0.45 / 255, error=0.4 / 255)


class _Solution(NamedTuple):
    kernel: MeasuredKernel
    noise: float


class _Lines(NamedTuple):
    """Rows of noise, and what became of them, from 0 to 1."""

    source: Floats
    output: Floats
    span: Span


def measure_kernel(rows: Sequence[RowResizer], like: InputImage, *, in_levels: bool) -> Iterator[Convention]:
    """For each kind of light in which one kernel gives the outputs, on images like this one.

    Among the first three of the `rows`, the first enlarges and the last shrinks. `in_levels` says that outputs have
    only 8 bits.
    """
    precision = _precision_for(like, in_levels=in_levels)
    if not (likely := _likely_geometries(_observe(rows[:3:2], like, _FEW_LINES), precision)):
        return
    if (observed := _observe(rows, like, precision.lines)) is None:
        return
    for light, geometries in likely.items():
        lines, steepness = _in_light(observed, light), 1 if light == "encoded" else _STEEPEST
        most_noise, error = precision.most_noise * steepness, precision.error * steepness
        fits = [(_shortest(lines, each, precision), each) for each in geometries]
        found, geometry = min(fits, key=lambda each: round(each[0].noise / most_noise, 1))
        if found.noise < _HOPELESS and (found := _with_cut(found, lines, geometry, precision)).noise <= most_noise:
            kernel = kernel_named("measured", found.kernel)
            relative, distance = _nearest_named(kernel, antialias=geometry.antialias)
            if distance > _NEAR_MISS and _is_sound(kernel):
                yield geometry._replace(measured=found.kernel._replace(relative=relative, error=error))


def rough_kernel(rows: Sequence[RowResizer], like: InputImage, *, in_levels: bool) -> Convention | None:
    """The kernel that comes closest on a few lines, for when the outputs' places are not yet known exactly."""
    precision = _precision_for(like, in_levels=in_levels)
    observed = _observe(rows, like, _FEW_LINES)
    if not observed or not (geometries := _likely_geometries(observed[:3:2], precision).get("encoded")):
        return None
    fits = [(_shortest(observed, each, precision), each) for each in geometries]
    found, geometry = min(fits, key=lambda each: each[0].noise)
    if found.noise >= _HOPELESS:
        return None
    kernel = _with_cut(found, observed, geometry, precision).kernel
    return geometry._replace(measured=kernel) if _is_sound(kernel_named("measured", kernel)) else None


def levelled(rows: Sequence[RowResizer], like: InputImage) -> list[RowResizer]:
    """The rows with the gain and the bias undone that flat images show. Empty if those give no image."""
    levels = (np.linspace(0.2, 0.8, _FLAT_ROWS) * like.limits[1]).astype(like.dtype)
    flats = [rows[0].resize(np.full((1, rows[0].length, like.channels), level)) for level in levels]
    results = [np.median(each[1]) for each in flats if each is not None and np.isfinite(each[1]).all()]
    if len(results) < len(levels) or not np.ptp(results):
        return []
    gain, bias = np.polyfit(levels.astype(np.float64), results, 1)

    def undone(row: RowResizer, pixels: Image) -> tuple[Image, Floats] | None:
        pair = row.resize(pixels)
        return pair and (pair[0], (pair[1] - bias) / gain)

    return [row._replace(resize=partial(undone, row)) for row in rows]


def _precision_for(like: InputImage, *, in_levels: bool) -> _Precision:
    return _IN_LEVELS if in_levels else _IN_16_BITS if like.dtype == "uint16" else _IN_FLOATS


def _is_sound(kernel: Kernel) -> bool:
    """Weights are divided by their sum, so one that comes near 0 would also widen the rounding bound without limit."""
    distances = np.abs(np.arange(-8.0, 9) - np.arange(33)[:, None] / 64)
    values = kernel(distances) * (distances < kernel.radius)
    sums = values.sum(axis=1)
    return bool(values[0, 8] >= _LEAST_CENTRE * values.max() and sums.min() >= _LEAST_SUM * sums.max())


def _likely_geometries(observed: Sequence[_Lines] | None, precision: _Precision) -> dict[str, list[Convention]]:
    """For each kind of light, those that a few lines do not rule out. Most functions that come here have none."""
    found: dict[str, list[Convention]] = {}
    for light in get_args(Convention.__annotations__["light"]) if observed else ():
        lines, noises = _in_light(observed or (), light), {}
        for grid, antialias in product(_GRIDS, (False, True)):
            geometry = Convention("measured", grid=grid, antialias=antialias, light=light)
            noises[geometry] = _solver(lines, geometry, precision, _MOST_PIECES / 2)(_MOST_PIECES).noise
        most = min(1.5 * _HOPELESS, 2 * min(noises.values()) + precision.most_noise)
        if kept := [geometry for geometry, noise in noises.items() if noise < most]:
            found[light] = kept
    return found


def _in_light(observed: Sequence[_Lines], light: str) -> Sequence[_Lines]:
    if light == "encoded":
        return observed
    return [_Lines(to_linear(source, light), to_linear(output, light), span) for source, output, span in observed]


def _observe(rows: Sequence[RowResizer], like: InputImage, count: int) -> list[_Lines] | None:
    """The noise stays in the middle of the range, so that no overshoot is clipped."""
    found, white = [], like.limits[1]
    for length, span, resize in rows:
        pairs = []
        for seed in range(-(-count // like.channels)):
            noise = make_image(1, length, like.channels, "uint16", seed * 7919 + length).astype(np.int64)
            pair = resize(((0.2 + 0.6 * (noise * 40503 % 65521 / 65521)) * white).astype(like.dtype))
            if pair is None or not np.isfinite(pair[1]).all():
                return None
            pairs.append(pair)
        source, output = (np.concatenate(each).astype(np.float64) / white for each in zip(*pairs, strict=True))
        found.append(_Lines(source, output, span))
    return found


def _shortest(observed: Sequence[_Lines], geometry: Convention, precision: _Precision) -> _Solution:
    """The shortest kernel that fits about as well as the longest."""
    solved = _solver(observed, geometry, precision, _MOST_PIECES / 2)
    least = solved(_MOST_PIECES)
    fits = (solved(count) for count in range(1, _MOST_PIECES + 1)) if least.noise < _HOPELESS else ()
    return next((each for each in fits if each.noise <= 1.02 * least.noise + precision.error / 100), least)


def _with_cut(whole: _Solution, observed: Sequence[_Lines], geometry: Convention, precision: _Precision) -> _Solution:
    """A kernel may end in a step at any distance, as a Gaussian does at three sigma."""
    if whole.noise < precision.least_noise:
        return whole

    def cut_at(radius: float) -> _Solution:
        found = _solver(observed, geometry, precision, radius)(ceil(2 * radius))
        return found._replace(kernel=found.kernel._replace(cut=radius))

    # The smooth fit falls to nothing about there.
    distances = np.arange(0, whole.kernel.radius, 0.05)
    sizes = np.abs(kernel_named("measured", whole.kernel)(distances))
    radius = float(distances[sizes > min(30 * whole.noise, sizes.max() / 20)].max(initial=0.5))
    best = whole
    for step, count in ((0.1, 4), (0.05, 1), (0.01, 3)):
        near = [round(round(radius / step + away) * step, 2) for away in range(-count, count + 1)]
        best = min((cut_at(each) for each in near if 0.5 <= each <= _MOST_PIECES / 2), key=lambda each: each.noise)
        radius = best.kernel.radius
    return best if best.noise < 0.98 * whole.noise else whole


def _solver(
    observed: Sequence[_Lines], geometry: Convention, precision: _Precision, radius: float
) -> Callable[[int], _Solution]:
    """It gives the best kernel of so many half pixels that is 0 from this radius on."""
    parts = zip(*(_equations(lines, geometry, precision, radius) for lines in observed), strict=True)
    equations, totals = map(np.concatenate, parts)
    if not len(equations):  # the rows are so short that every output reaches the border
        return lambda count: _Solution(MeasuredKernel((), "", precision.error), 1.0)
    # Only a kernel that widens shows its own shape. Otherwise it is taken as its weights are, with every sum at 1.
    sums = totals.mean(axis=0, keepdims=True) if geometry.antialias else totals
    products = equations.T @ equations / len(equations) + sums.T @ sums / len(sums)

    def solved(count: int) -> _Solution:
        used = count * precision.terms
        solution = np.linalg.lstsq(products[:used, :used], sums.mean(axis=0)[:used], rcond=None)[0]
        solution /= (totals[:, :used] @ solution).mean()
        pieces = tuple(map(tuple, solution.reshape(-1, precision.terms).round(9).tolist()))
        noise = np.nan_to_num((equations[:, :used] @ solution).std(), nan=1)
        return _Solution(MeasuredKernel(pieces, "", precision.error), float(noise))

    return solved


def _equations(lines: _Lines, geometry: Convention, precision: _Precision, radius: float) -> tuple[Floats, Floats]:
    """With a column for each coefficient: a row for each output value, and for each output the sum of its weights."""
    old, new = lines.source.shape[1], lines.output.shape[1]
    unit, first, stride = scaled_line(geometry.grid, lines.span)
    stretch = max(float(lines.span.step), 1) if geometry.antialias else 1
    places = first / unit + stride / unit * np.arange(new)
    halves = 2 * np.abs(np.arange(old) - places[:, None]) / stretch
    # Left out: outputs that reach the border, and those with a tap on a joint or the end, where a step may be.
    inside = np.minimum(places, old - 1 - places) > stretch * _MOST_PIECES / 2
    kept = inside & ((np.abs(halves - np.rint(halves)) > 1e-3) | (halves > _MOST_PIECES + 1)).all(axis=1)
    kept &= (np.abs(halves - 2 * radius) > 1e-6).all(axis=1)
    if 0 < (repeats := (lines.output[:, 1:] == lines.output[:, :-1]).all(axis=0) & inside[1:]).sum() <= 2:
        kept &= ~(np.r_[repeats, False] | np.r_[False, repeats])  # a repeated column is a fault, and not the kernel
    piece = halves[kept].astype(np.int64)
    series = chebvander(2 * (halves[kept] - piece) - 1, precision.terms - 1) / stretch
    used = (piece[:, :, None] == np.arange(ceil(2 * radius))) & (halves[kept] < 2 * radius)[..., None]
    terms = (used[..., None] * series[:, :, None]).reshape(*piece.shape, ceil(2 * radius) * precision.terms)
    totals = terms.sum(axis=1)
    equations = np.tensordot(lines.source, terms, (1, 1)) - lines.output[:, kept, None] * totals
    return equations.reshape(-1, totals.shape[1]), totals


def _nearest_named(kernel: Kernel, *, antialias: bool) -> tuple[str, float]:
    """With the largest difference between the two kernels' weights."""
    named = {str(name): each for name, each in KERNELS.items()}
    named |= {f"cubic (a={a:g})": kernel_named("cubic", a) for a in (-0.5, -0.6, -0.75, -1.0)}
    distances = np.arange(-8.0, 9) - (np.arange(16)[:, None] + 0.5) / 16

    def weights(each: Kernel) -> Floats:
        values = each(distances)
        normalised: Floats = values / (values.sum() / 16 if antialias else values.sum(axis=1, keepdims=True))
        return normalised

    gaps = {name: float(np.abs(weights(each) - weights(kernel)).max()) for name, each in named.items()}
    nearest = min(gaps, key=gaps.__getitem__)
    return nearest.split()[0], gaps[nearest]
