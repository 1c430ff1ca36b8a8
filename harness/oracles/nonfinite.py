"""How far a NaN or an infinity may spread.

It has to reach every output that gives it weight, and nearest modes have to copy it. A filter may turn an infinity into
NaN, but not the reverse, nor into the wrong sign. It may also reach outputs whose window of 2 x ceil(radius) + 1 taps
holds it with weight 0, which is `rounding`. A spline's window is the whole line. Anything further, another channel
included, is a `bug`.
"""

# Each one that has a reason is replaced by the reference's value, so that the rest is judged as usual.
# One that a resizer loses needs no check of its own: the reference has a stand-in there, which then differs.
from collections.abc import Callable
from functools import reduce
from operator import add

import numpy as np

from resizecheck.base.arrays import Floats, Mask
from resizecheck.base.loops import planar
from resizecheck.oracles.axis_weights import AxisWeights
from resizecheck.oracles.input_image import InputImage, with_stand_ins
from resizecheck.oracles.prediction import Prediction
from resizecheck.reference.grids import positions
from resizecheck.reference.kernels import kernel_named

_FOLDING = ("mirror", "reflect", "wrap", "cutoff")
_SURE = 0.05  # a weight that no rounding takes away
_FLOAT16_MAX = 65504.0


def excused(image: InputImage, prediction: Prediction, actual: Floats) -> Floats:
    """The output without the NaN and infinities that the prediction accounts for."""
    weights = prediction.weights
    if image.nonfinite_mask is not None and weights.only_picks:
        return with_stand_ins(actual)
    expected = prediction.plainest_values(image)
    if image.nonfinite_mask is not None:
        accounted = np.isnan(actual) | _may_be_infinite(image, prediction, actual)
        return np.where(accounted & _spread(image, prediction, _in_window), expected, actual)
    if image.stored_as(weights.convention) != "float16":
        return actual
    beyond = np.abs(expected) + prediction.bound(image).widest > _FLOAT16_MAX
    return np.where(beyond & (actual == np.inf * np.sign(expected)), expected, actual)


def _may_be_infinite(image: InputImage, prediction: Prediction, actual: Floats) -> Mask:
    """The infinities that can be right. None comes of a NaN, and each has the input's sign times its weight's."""
    infinite, weights = np.isinf(actual), prediction.weights
    is_spline = weights.convention.kernel.startswith("spline")
    if not infinite.any() or any(axis.least_margin == 0 for axis in weights.axes) or is_spline:
        return infinite
    given = planar(image.pixels)
    marks = np.concatenate([np.isnan(given), np.sign(np.where(np.isinf(given), given, 0))])
    for resize in prediction.resizes():
        for place, axis in enumerate(resize.smoothed_axes, -len(resize.axes)):
            marks = axis.along(marks, place)
    of_nan, signed = np.split(marks, 2)
    possible: Mask = infinite & (np.abs(of_nan) < _SURE) & (signed * np.sign(actual) > -_SURE)
    return possible


def weighted(image: InputImage, prediction: Prediction) -> Mask:
    """The outputs in which a NaN or infinity of the input has any weight."""
    return _spread(image, prediction, _with_weight)


def spreads_without_weight(image: InputImage, prediction: Prediction, actual: Floats) -> bool:
    return not np.isfinite(actual[~weighted(image, prediction)]).all()


def _spread(image: InputImage, prediction: Prediction, through: Callable[[AxisWeights, Floats, int], Floats]) -> Mask:
    assert image.nonfinite_mask is not None
    reached = prediction.nonfinite_sources(image.nonfinite_mask).astype(np.float64)
    for resize in prediction.resizes():
        for place, (axis, smoothing) in enumerate(zip(resize.axes, resize.smoothing, strict=True), -len(resize.axes)):
            if axis.rule.kernel[0].startswith("spline"):  # its prefilter runs along the whole line
                reached = reached.max(axis=place, keepdims=True).repeat(axis.span.target, place)
            else:
                reached = through(axis, smoothing.along(reached, place) if smoothing else reached, place)
    return reached > 0


def _with_weight(axis: AxisWeights, reached: Floats, place: int) -> Floats:
    return axis.with_weights(axis.index, (np.abs(axis.weights) > 1e-12).astype(np.float64)).along(reached, place)


def _in_window(axis: AxisWeights, reached: Floats, place: int) -> Floats:
    """What code with a fixed number of taps may read, since 0 times NaN is NaN."""
    samples, span = axis.samples, axis.span
    if axis.rule.picks:
        return reduce(add, (_with_weight(settled, reached, place) for _, settled in axis.tie_choices(0.0)))
    at = positions(axis.rule.grid, span)
    centres, radius = at.whole + at.phase, float(span.step + 1) / 2
    if samples.distance is not None:
        radius = kernel_named(*axis.rule.kernel).radius * float(samples.stretch)
    # Its window holds the kernel, may stand out on either side, and at a border is pushed inside.
    width = 2 * np.ceil(radius)
    first, last = np.floor(centres + radius - 1e-9) - width, np.ceil(centres - radius + 1e-9) + width
    first, last = np.minimum(first, span.source - 1 - width), np.maximum(last, width)
    ends = [np.clip(end, 0, span.source).astype(np.int64) for end in (first, last + 1)]
    counts = np.cumsum(np.insert(reached, 0, 0, axis=place), axis=place)
    taps = axis.with_weights(axis.index, np.ones(axis.index.shape)) if axis.rule.border in _FOLDING else axis
    inside: Floats = counts.take(ends[1], place) - counts.take(ends[0], place) + _with_weight(taps, reached, place)
    return inside
