"""A resize is one pass for each axis."""

from collections.abc import Iterable

from resizecheck.base.arrays import Floats
from resizecheck.reference.weights import Weights


def evaluate(planes: Floats, passes: Iterable[tuple[Weights, int]], fill: float = 0.0) -> Floats:
    """The exact result in float64. Each pass is an axis's weights with its place, counted from the end.

    A tap that reads the fill value has weight 0, so values are measured from that value.
    """
    planes = planes - fill if fill else planes
    for weights, place in passes:
        planes = weights.along(planes, place)
    return planes + fill if fill else planes
