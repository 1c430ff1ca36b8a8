"""What the grid `late_when_enlarging`, which is that of libvips, does beyond the weights of its two axes.

It resizes in two goes. The first shrinks the axes that shrink. If an axis grows, the second then interpolates both axes
from the image's corner, so one that does not grow is moved by half a pixel.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.oracles.axis_weights import AxisWeights, axis_weights
from resizecheck.oracles.bounds import position_error
from resizecheck.oracles.expected_values import Axes, Clipping
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.misbehaviours import Misbehaviour, ResizesAgain
from resizecheck.oracles.prediction import Prediction
from resizecheck.oracles.resize_weights import ResizeWeights, axis_in
from resizecheck.reference.grids import HALF, LATE, Span, uncropped_line

_JUST_BEFORE = Fraction(1, 2**24)  # pixels


def in_its_goes(weights: ResizeWeights) -> Prediction:
    """The prediction of these weights, with the second go if their grid has one and it acts."""
    plain, convention = Prediction(weights), weights.convention
    if convention.grid != LATE or sum(axis.span.step < 1 for axis in weights.axes) != 1:
        return plain
    first, second = [], []
    for axis in weights.axes:
        span = axis.span
        if span.step < 1:
            first.append(axis)
            second.append(Span.of(span.target, span.target))
        else:  # the second go reads beyond a crop
            length = span.window[1] if span.window else span.target
            first.append(axis_weights(axis.rule, span._replace(target=length, window=None)))
            second.append(
                Span.of(length, span.target, Fraction(1))._replace(line=(-HALF, Fraction(1)), window=span.window)
            )
    again = replace(weights, axes=tuple(axis_in(convention, span)[0] for span in second))
    return ResizesAgain(plain, Prediction(replace(weights, axes=tuple(first))), again, is_clipped=False)


def with_either_phase(weights: ResizeWeights, predict: Callable[[ResizeWeights], Prediction]) -> Prediction:
    """A position that lies exactly between two entries of the table of phases may get either, as its last bit falls."""
    if weights.convention.grid != LATE:
        return predict(weights)

    def choices(axis: AxisWeights) -> list[AxisWeights]:
        margin = (axis.stages[1] if axis.stages else axis).phase_margin
        if margin > position_error(axis, weights.convention.arithmetic):
            return [axis]
        start, step = uncropped_line(LATE, axis.span)
        return [axis, axis_weights(axis.rule, axis.span._replace(line=(start - _JUST_BEFORE, step)))]

    usual, *others = (predict(weights.with_axes(axes) or weights) for axes in product(*map(choices, weights.axes)))
    return _AnyOf(usual, others) if others else usual


@dataclass(eq=False)
class _AnyOf(Misbehaviour):
    """Each pixel is held to the nearest of several predictions, in all its channels."""

    others: Sequence[Prediction]

    def normalised(self, image: InputImage, clipping: Clipping, actual: Floats, axes: Axes | None = None) -> Floats:
        usual = self.inner.values(image, clipping)
        least = actual - usual
        for other in self.others:
            gap = actual - other.values(image, clipping)
            least = np.where(np.abs(gap).max(axis=0) < np.abs(least).max(axis=0), gap, least)
        return usual + least
