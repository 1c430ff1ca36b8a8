"""Reads a kernel that has no name from a resizer's outputs.

An output is a weighted mean, so the weights times (source pixel - output) sum to 0. That is linear in the kernel, and
least squares solves it. One symmetric function has to serve all sizes, and its weights always sum to 1, so neither a
shifted grid nor a gain can hide in it.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from resizecheck.base.arrays import Floats, Image
from resizecheck.cases import Case
from resizecheck.cases.content import make_image
from resizecheck.convention import Convention, GridName, MeasuredKernel
from resizecheck.reference.grids import GRIDS, Span
from resizecheck.reference.kernels import KERNELS, Kernel, kernel_named

Resize = Callable[[Case, Image], Floats | None]
"""The output in the units of the input, or None if there is none of the right shape."""

_WIDTHS = ((58, 127), (82, 113), (122, 53), (158, 109), (214, 67))
_HEIGHT = 33  # all rows are alike, and no border rule reaches the middle one
_GRIDS: tuple[GridName, ...] = ("half_pixel", "align_corners", "asymmetric")
_MOST_PIECES = 16  # a radius of 8
_NEAR_MISS = 3e-3  # a kernel that is nearer than this to a named one is that one with a mistake in it


class _Precision(NamedTuple):
    """What outputs of one kind allow. Errors are shares of the value range."""

    lines: int
    terms: int
    most_noise: float
    error: float


_IN_FLOATS = _Precision(lines=9, terms=8, most_noise=4e-6, error=2e-5)
_IN_LEVELS = _Precision(lines=240, terms=4, most_noise=0.45 / 255, error=0.4 / 255)


class _Lines(NamedTuple):
    """Rows of noise, and what became of them, from 0 to 1."""

    source: Floats
    output: Floats


def measure_kernel(resize: Resize, dtype: str, channels: int, top: float) -> Iterator[Convention]:
    """For each grid and widening under which one kernel gives the outputs. `top` is the dtype's white."""
    precision = _IN_LEVELS if dtype in ("uint8", "int8") else _IN_FLOATS
    if (observed := _observe(resize, dtype, channels, top, precision.lines)) is None:
        return
    for grid, antialias in product(_GRIDS, (False, True)):
        if pieces := _pieces(observed, Convention(grid=grid, antialias=antialias), precision):
            kernel = MeasuredKernel(pieces, "", precision.error)
            relative, distance = _nearest_named(kernel_named("measured", kernel), antialias=antialias)
            if distance > _NEAR_MISS:
                yield Convention(
                    "measured", grid=grid, antialias=antialias, measured=kernel._replace(relative=relative)
                )


def _observe(resize: Resize, dtype: str, channels: int, top: float, count: int) -> list[_Lines] | None:
    """The noise stays in the middle of the range, so that no overshoot is clipped."""
    found = []
    for old, new in _WIDTHS:
        sources, outputs = [], []
        for seed in range(-(-count // channels)):
            row = make_image(1, old, channels, "uint16", seed * 7919 + old).astype(np.int64) * 40503 % 65521 / 65521
            image = ((0.2 + 0.6 * row) * top).astype(dtype).repeat(_HEIGHT, axis=0)
            if (output := resize(Case((_HEIGHT, old), (_HEIGHT, new)), image)) is None or not np.isfinite(output).all():
                return None
            sources.append(image[0].T.astype(np.float64) / top)
            outputs.append(output[:, _HEIGHT // 2] / top)
        found.append(_Lines(np.concatenate(sources), np.concatenate(outputs)))
    return found


def _pieces(observed: Sequence[_Lines], geometry: Convention, precision: _Precision) -> tuple[tuple[float, ...], ...]:
    """Those of the shortest kernel that fits about as well as the longest. Empty if that does not fit."""
    equations, totals = (
        np.concatenate(each) for each in zip(*(_equations(o, geometry, precision) for o in observed), strict=True)
    )
    # Only a kernel that widens shows its own shape. Otherwise it is taken as its weights are, with every sum at 1.
    sums = totals.mean(axis=0, keepdims=True) if geometry.antialias else totals
    products = equations.T @ equations / len(equations) + sums.T @ sums / len(sums)

    def solved(count: int) -> tuple[Floats, float]:
        used = count * precision.terms
        solution = np.linalg.lstsq(products[:used, :used], sums.mean(axis=0)[:used], rcond=None)[0]
        residual = equations[:, :used] @ solution
        return solution / (totals[:, :used] @ solution).mean(), float(
            residual.std() / (totals[:, :used] @ solution).mean()
        )

    if not (least := solved(_MOST_PIECES)[1]) <= precision.most_noise:
        return ()
    fits = (solved(count) for count in range(1, _MOST_PIECES + 1))
    solution = next(solution for solution, noise in fits if noise <= 1.02 * least + precision.error / 100)
    return tuple(tuple(round(value, 9) for value in piece) for piece in solution.reshape(-1, precision.terms).tolist())


def _equations(lines: _Lines, geometry: Convention, precision: _Precision) -> tuple[Floats, Floats]:
    """With a column for each coefficient: a row for each output value, and for each output the sum of its weights."""
    old, new = lines.source.shape[1], lines.output.shape[1]
    start, step = map(float, GRIDS[geometry.grid](Span.of(old, new)))
    stretch, places = max(old / new, 1) if geometry.antialias else 1, start + step * np.arange(new)
    halves = 2 * np.abs(np.arange(old) - places[:, None]) / stretch
    # Left out: outputs that reach the border, and those with a tap on a joint, where the kernel may have a step.
    inside = np.minimum(places, old - 1 - places) > stretch * _MOST_PIECES / 2
    kept = inside & ((np.abs(halves - np.rint(halves)) > 1e-3) | (halves > _MOST_PIECES + 1)).all(axis=1)
    piece = halves[kept].astype(np.int64)
    series = chebvander(2 * (halves[kept] - piece) - 1, precision.terms - 1) / stretch
    terms = (piece[:, :, None] == np.arange(_MOST_PIECES))[..., None] * series[:, :, None]
    terms = terms.reshape(*piece.shape, _MOST_PIECES * precision.terms)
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
