"""From samples to weights: the border rule says which pixel each tap reads, and each output's weights sum to 1."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from resizecheck.base.arrays import Floats, Indices, Ints, Real, smallest, upright
from resizecheck.reference.borders import BORDERS, Outside
from resizecheck.reference.sampling import Rule, Samples


@dataclass(eq=False)
class Weights:
    """Output i is the sum over k of `weights[i, k] * source[index[i, k]]`."""

    index: Indices
    weights: Floats
    least_total: Real = 1.0
    """The smallest sum that an output's kernel values were divided by."""

    def along(self, planes: Floats, place: int) -> Floats:
        """Resize the array's axis at this place, counted from the end: -1 for the width."""
        lines = np.moveaxis(planes, place, -1)
        total = np.zeros((*lines.shape[:-1], len(self.index)))
        with np.errstate(invalid="ignore"):  # a NaN or infinity reaches only the outputs that give it weight
            for index, weights in zip(self.index.T, self.weights.T, strict=True):
                total += np.where(weights != 0, lines[..., index] * weights, 0)
        return np.moveaxis(total, -1, place)


def weigh(samples: Samples, rule: Rule, length: Ints, least_of: Callable[[Floats], Real] = smallest) -> Weights:
    """The weights for a source of this length. `least_of` finds the smallest among the outputs of an axis."""
    border = BORDERS[rule.border]
    index, values = border.locate(samples.taps, upright(length)), samples.values
    if rule.picks and not border.reads_fill:
        return Weights(index, values)
    if border.outside is Outside.DROP:
        values = values * (index == samples.taps)
    totals = np.add.reduce(values, 1)
    if smallest(np.abs(totals)) <= 1e-9:
        # With every tap outside there is nothing to renormalise, and the edge pixel stands in.
        values = np.where(np.abs(totals[:, None]) > 1e-9, values, samples.values)
        totals = np.add.reduce(values, 1)
        totals[totals == 0] = 1
    weights = values / totals[:, None]
    if border.outside is Outside.FILL:
        weights *= index == samples.taps
    if border.outside is Outside.CUT_OFF:
        weights[samples.at.beyond(length)] = 0
    return Weights(index, weights, least_of(np.abs(totals)))


def evaluate(planes: Floats, passes: Iterable[tuple[Weights, int]], fill: float = 0.0) -> Floats:
    """The exact result in float64. Each pass is an axis's weights with its place, counted from the end.

    A tap that reads the fill value has weight 0, so values are measured from that value.
    """
    planes = planes - fill if fill else planes
    for weights, place in passes:
        planes = weights.along(planes, place)
    return planes + fill if fill else planes
