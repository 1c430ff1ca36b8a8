"""The simplest formula that puts outputs at the places where they were measured."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.oracles.near_misses import AxisGrid

_TERMS = range(len(AxisGrid()))
_CHANCE = 16  # four deviations, squared: what fixing one term at its true value may add to the misfit
_PARTS = (0, 2, *(10**digits for digits in range(1, 8)))  # that a term is rounded to; with 0 it gets its usual value


class Places(NamedTuple):
    """Output `i` of `m` lies at `place` among `n` source pixels. Each array has a value for each measured output."""

    i: Floats
    n: Floats
    m: Floats
    place: Floats
    weight: Floats

    @classmethod
    def of(cls, source: int, places: Floats, weights: Floats) -> "Places":
        ones = np.ones(len(places))
        return cls(np.arange(len(places)) * ones, source * ones, len(places) * ones, places, weights)

    @classmethod
    def joined(cls, parts: Sequence["Places"]) -> "Places":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class _Fitted(NamedTuple):
    misfit: float
    grid: AxisGrid


def closest_formula(places: Places, start: AxisGrid) -> AxisGrid:
    return _fitted(places, start, _TERMS, 0).grid


def simplest_formulas(axes: Sequence[Places], starts: Sequence[AxisGrid], slack: float, doubt: float) -> list[AxisGrid]:
    """A formula for each axis, and the same one if that fits as well.

    An output may be `slack` pixels from its place, and all the places together may be off by `doubt`.
    """
    apart = [_fitted(places, start, _TERMS, slack) for places, start in zip(axes, starts, strict=True)]
    both = Places.joined(axes)
    together = _fitted(both, apart[0].grid, _TERMS, slack)
    misfit = np.average([each.misfit for each in apart], weights=[each.weight.sum() + 1e-300 for each in axes])
    if together.misfit <= _allowed(_allowed(misfit, both, 0), both, doubt):
        return [_simplified(both, together, slack, doubt)] * len(axes)
    return [_simplified(places, each, slack, doubt) for places, each in zip(axes, apart, strict=True)]


def _allowed(misfit: float, places: Places, doubt: float) -> float:
    count = places.weight.sum() ** 2 / ((places.weight**2).sum() or 1)
    return float(misfit * (1 + _CHANCE / max(count, 1)) + doubt**2)


def _simplified(places: Places, found: _Fitted, slack: float, doubt: float) -> AxisGrid:
    """Rounds one term at a time, as coarsely as the measurements allow, and fits the others again."""
    free = set(_TERMS)
    for parts in _PARTS:
        while free:
            trials = {}
            for term in sorted(free):
                value = round(found.grid[term] * parts) / parts if parts else AxisGrid()[term]
                start = found.grid._replace(**{AxisGrid._fields[term]: value})
                trials[term] = _fitted(places, start, sorted(free - {term}), slack)
            term = min(trials, key=lambda each: trials[each].misfit)
            if trials[term].misfit > _allowed(found.misfit, places, doubt):
                break
            found, free = trials[term], free - {term}
    return found.grid


def _fitted(places: Places, grid: AxisGrid, free: Sequence[int], slack: float) -> _Fitted:
    """Least squares over the free terms. The misfit is the mean square of the distances beyond the slack."""
    i, n, m, place, weight = places
    terms = np.array(grid, float)
    for rounds_left in range(30 if slack else 4, -1, -1):
        factor, more_in, more_out, lead, shift = terms
        outputs = np.maximum(m + more_out, 0.1)
        ratio, count = (n + more_in) / outputs, i + lead
        gaps = place - count * factor * ratio - shift
        gaps -= gaps.clip(-slack, slack)
        if not (free and rounds_left):
            break
        slopes = [count * ratio, count * factor / outputs, -count * factor * ratio / outputs, factor * ratio, i * 0 + 1]
        root = np.sqrt(weight) * np.where((gaps == 0) & (slack > 0), 0.02, 1)  # those inside the slack only damp it
        terms[list(free)] += np.linalg.lstsq((np.array(slopes)[list(free)] * root).T, gaps * root, rcond=1e-9)[0]
    return _Fitted(float(weight @ gaps**2 / (weight.sum() or 1)), AxisGrid(*terms.tolist()))
