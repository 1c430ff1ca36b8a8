"""NaN and infinity in an output, judged by how far they are from those of the input.

Each one that has a reason is replaced by the reference's value, so that the rest is judged as usual.
One that a resizer loses needs no check of its own: the reference has a stand-in there, which then differs.
"""

from collections.abc import Callable
from functools import reduce
from operator import add

import numpy as np

from resizecheck.base.arrays import Floats, Mask, planar
from resizecheck.oracles.axis import Axis
from resizecheck.oracles.bounds import bound_on
from resizecheck.oracles.input_image import Trial, with_stand_ins
from resizecheck.oracles.prediction import Plan
from resizecheck.reference.grids import positions
from resizecheck.reference.kernels import kernel_named
from resizecheck.reference.smoothing import after_smoothing

ZERO_WEIGHT = "NaN or infinity also spreads through taps of weight 0 at the ends of the kernel's window"
TOO_FAR = "NaN or infinity spreads beyond the kernel's reach"
WRONG_KIND = "an infinity of the wrong sign, or in place of NaN"
LOST = "NaN or infinity of the input is lost"

_FOLDING = ("mirror", "reflect", "wrap", "cutoff")
_SURE = 0.05  # a weight that no rounding takes away
_FLOAT16_MAX = 65504.0


def excused(trial: Trial, plan: Plan, actual: Floats) -> Floats:
    """The output without the NaN and infinities that the plan accounts for."""
    if trial.holes is not None and plan.only_picks:
        return with_stand_ins(actual)
    expected = trial.reference(plan, trial.routes(plan)[0])
    if trial.holes is not None:
        accounted = np.isnan(actual) | _may_be_infinite(trial, plan, actual)
        return np.where(accounted & _spread(trial.holes, plan, _in_window), expected, actual)
    if trial.stored_as(plan.convention) != "float16":
        return actual
    beyond = np.abs(expected) + bound_on(trial, plan).widest > _FLOAT16_MAX
    return np.where(beyond & (actual == np.inf * np.sign(expected)), expected, actual)


def _may_be_infinite(trial: Trial, plan: Plan, actual: Floats) -> Mask:
    """An infinity cannot come of a NaN, and has the sign of the input's times that of its weight."""
    infinite = np.isinf(actual)
    if (
        not infinite.any()
        or any(axis.least_margin == 0 for axis in plan.axes)
        or plan.convention.kernel.startswith("spline")
    ):
        return infinite
    given = planar(trial.image)
    marks = np.concatenate([np.isnan(given), np.sign(np.where(np.isinf(given), given, 0))])
    for place, (axis, smoothing) in enumerate(zip(plan.axes, plan.smoothing, strict=True), -len(plan.axes)):
        marks = after_smoothing(axis, smoothing).along(marks, place)
    of_nan, signed = np.split(marks, 2)
    possible: Mask = infinite & (np.abs(of_nan) < _SURE) & (signed * np.sign(actual) > -_SURE)
    return possible


def weighted(trial: Trial, plan: Plan) -> Mask:
    """The outputs in which a NaN or infinity of the input has any weight."""
    assert trial.holes is not None
    return _spread(trial.holes, plan, _with_weight)


def _spread(holes: Mask, plan: Plan, through: Callable[[Axis, Floats, int], Floats]) -> Mask:
    reached = (holes.any(axis=0, keepdims=True) | holes if plan.mixes_channels else holes).astype(np.float64)
    for place, (axis, smoothing) in enumerate(zip(plan.axes, plan.smoothing, strict=True), -len(plan.axes)):
        if axis.rule.kernel[0].startswith("spline"):  # its prefilter runs along the whole line
            reached = reached.max(axis=place, keepdims=True).repeat(axis.span.target, place)
        else:
            reached = through(axis, smoothing.along(reached, place) if smoothing else reached, place)
    return reached > 0


def _with_weight(axis: Axis, reached: Floats, place: int) -> Floats:
    return axis.with_weights(axis.index, (np.abs(axis.weights) > 1e-12).astype(np.float64)).along(reached, place)


def _in_window(axis: Axis, reached: Floats, place: int) -> Floats:
    """What code with a fixed number of taps may read, since 0 times NaN is NaN."""
    name, samples, span = axis.rule.kernel[0], axis.samples, axis.span
    if name == "nearest":
        leaned = [each for _, each in axis.leanings(0.0)]
        return reduce(add, (_with_weight(each, reached, place) for each in leaned))
    at = positions(axis.rule.grid, span)
    centres, radius = at.whole + at.phase, float(span.step + 1) / 2
    if samples.distance is not None:
        radius = kernel_named(*axis.rule.kernel).reach * samples.stretch
    # Its window holds the kernel, may stand out on either side, and at a border is pushed inside.
    width = 2 * np.ceil(radius)
    first, last = np.floor(centres + radius - 1e-9) - width, np.ceil(centres - radius + 1e-9) + width
    first, last = np.minimum(first, span.source - 1 - width), np.maximum(last, width)
    ends = [np.clip(end, 0, span.source).astype(np.int64) for end in (first, last + 1)]
    counts = np.cumsum(np.insert(reached, 0, 0, axis=place), axis=place)
    taps = axis.with_weights(axis.index, np.ones(axis.index.shape)) if axis.rule.border in _FOLDING else axis
    inside: Floats = counts.take(ends[1], place) - counts.take(ends[0], place) + _with_weight(taps, reached, place)
    return inside
