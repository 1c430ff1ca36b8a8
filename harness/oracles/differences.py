"""How far apart two arrays are."""

from typing import NamedTuple

from resizecheck.base.arrays import Floats
from resizecheck.base.loops import gaps


class Difference(NamedTuple):
    """Totals over all values of actual - expected."""

    largest: float = 0.0
    absolute: float = 0.0
    signed: float = 0.0
    values: int = 0

    @property
    def bias(self) -> float:
        """The signed mean of the differences."""
        return self.signed / max(self.values, 1)


def measure(actual: Floats, expected: Floats) -> Difference:
    return tuple.__new__(Difference, gaps(actual, expected))  # a third of the cost of the usual way
