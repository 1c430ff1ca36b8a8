"""Positions that lie on the line between two entries of a table of phases. Their last bit decides which they get.

A canvas has 16 entries for each pixel, so on noise the other one is up to 16 levels away. That is no rounding, and both
are predicted.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from math import ceil

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.convention import Arithmetic
from resizecheck.oracles.axis_weights import AxisWeights, axis_weights
from resizecheck.oracles.bounds import position_error
from resizecheck.oracles.expected_values import Axes, Clipping
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.misbehaviours import Misbehaviour
from resizecheck.oracles.prediction import Prediction
from resizecheck.oracles.resize_weights import ResizeWeights
from resizecheck.reference.grids import LATE, uncropped_line

_PARTS = 2**24  # of a pixel, in which a position is moved off a line


def with_either_phase(weights: ResizeWeights, predict: Callable[[ResizeWeights], Prediction]) -> Prediction:
    """For libvips and for a plain bilinear kernel. Any other prediction is left as it is."""
    convention = weights.convention
    if convention.grid != LATE and (convention.kernel != "linear" or convention.antialias):
        return predict(weights)
    choices = (_choices(axis, convention.arithmetic) for axis in weights.axes)
    usual, *others = (predict(weights.with_axes(axes) or weights) for axes in product(*choices))
    return _AnyOf(usual, others) if others else usual


def _choices(axis: AxisWeights, arithmetic: Arithmetic) -> list[AxisWeights]:
    """The axis, and what it becomes when all positions are as much too low, or too high, as floats can make them."""
    error, found = position_error(axis, arithmetic), [axis]
    if (axis.stages[1] if axis.stages else axis).phase_margin <= error:
        (start, step), nudge = uncropped_line(axis.rule.grid, axis.span), Fraction(ceil(error * _PARTS), _PARTS)
        moved = (axis_weights(axis.rule, axis.span._replace(line=(start + each, step))) for each in (-nudge, nudge))
        found += [each for each in moved if not each.acts_like(axis)]
    return found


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
