"""The curve, and the normalising after it, that a pipeline's outputs on greys follow."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.convention import Rounding
from resizecheck.pipelines.steps.curve import Bend, Curve
from resizecheck.pipelines.steps.layout import Layout
from resizecheck.pipelines.steps.normalize import Normalize

_ROUNDINGS: tuple[Rounding, ...] = ("none", "nearest", "truncate")
_ON_THE_CURVE = 0.01  # levels


def fit_curve(levels: Floats, greys: Floats, layout: Layout) -> tuple[Curve, Normalize] | None:
    """`greys` has a row for each level, from 0 to 255. A clip has its limits in the order of the output's channels."""
    planes, given = greys.T[:, None], np.tile(levels.astype(np.float64), (greys.shape[1], 1, 1))
    ends = Normalize(tuple(((greys[-1] - greys[0]) / 255).tolist()), tuple(greys[0].tolist()))
    middle = np.flatnonzero((levels > 40) & (levels < 215))
    shares = ends.undone(planes)[0, 0, middle] / 255
    for curve, normalize in [*product(_bends(levels[middle] / 255, shares), [ends]), *_clips(levels, greys)]:
        tolerance = _ON_THE_CURVE + (normalize.bound((layout,)) if layout.has_half_floats else 0)
        if np.abs(normalize.undone(planes) - curve.applied(given)).max() <= tolerance:
            return curve, normalize
    return None


def _bends(given: Floats, bent: Floats) -> Iterator[Curve]:
    """For shares of white."""
    for rounding in _ROUNDINGS:
        yield from (Curve(bend, rounding=rounding) for bend in (Bend.TO_LINEAR, Bend.FROM_LINEAR))
        exponent = float(np.median(np.log(bent + (rounding == "truncate") / 510) / np.log(given)))
        if 0.1 < exponent < 10:
            typed = (each for n in (1, 2, 3, 4) for each in (round(exponent, n), 1 / round(1 / exponent, n)))
            yield from (Curve(Bend.GAMMA, each, rounding=rounding) for each in dict.fromkeys(typed) if each != 1)


def _clips(levels: Floats, greys: Floats) -> Iterator[tuple[Curve, Normalize]]:
    """The line comes from the levels between the two limits."""
    gains, offsets = [], []
    for values in greys.T:
        if (free := (values != values[0]) & (values != values[-1])).sum() < 3:
            return
        gain, offset = np.polyfit(levels[free], values[free], 1).round(11) + 0.0  # so that whole numbers are whole
        gains.append(float(gain))
        offsets.append(float(offset))
    normalize = Normalize(tuple(gains), tuple(offsets))
    low, high = (tuple((each.round(3) + 0.0).tolist()) for each in normalize.undone(greys[[0, -1]].T[:, None])[:, 0].T)
    yield Curve(Bend.CLIP, low=low, high=high), normalize
