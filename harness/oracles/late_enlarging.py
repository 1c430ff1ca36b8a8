"""What the grid `late_when_enlarging`, which is that of libvips, does beyond the weights of its two axes.

It resizes in two goes. The first shrinks the axes that shrink. If an axis grows, the second then interpolates both axes
from the image's corner, so one that does not grow is moved by half a pixel.
"""

from dataclasses import replace
from fractions import Fraction

from resizecheck.oracles.axis_weights import axis_weights
from resizecheck.oracles.misbehaviours import ResizesAgain
from resizecheck.oracles.prediction import Prediction
from resizecheck.oracles.resize_weights import ResizeWeights, axis_in
from resizecheck.reference.grids import HALF, LATE, Span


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
