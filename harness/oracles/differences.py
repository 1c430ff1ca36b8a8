"""How far apart two arrays are. A sweep spends more time here than in any other module of ours."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, ones


class Difference(NamedTuple):
    """Totals over all values of actual - expected."""

    largest: float = 0.0
    absolute: float = 0.0
    signed: float = 0.0
    values: int = 0

    def reversed(self) -> "Difference":
        return Difference(self.largest, self.absolute, 0.0 - self.signed, self.values)


def measure(actual: Floats, expected: Floats) -> Difference:
    gap = (actual - expected).ravel()
    weights = ones(gap.size)
    signed = float(gap.dot(weights))
    np.abs(gap, gap)
    return Difference(gap.item(gap.argmax()), float(gap.dot(weights)), signed, gap.size)


def measure_each(pairs: Iterable[tuple[Floats, Floats]], size: int) -> Iterator[Difference]:
    """`measure` for many pairs of flat arrays of one size, at a lower cost for each."""
    gap, weights = np.empty(size), ones(size)
    subtract, absolute, dot, item, argmax = np.subtract, np.abs, gap.dot, gap.item, gap.argmax
    for actual, expected in pairs:
        subtract(actual, expected, gap)
        signed = float(dot(weights))
        absolute(gap, gap)
        yield Difference(item(argmax()), float(dot(weights)), signed, size)
