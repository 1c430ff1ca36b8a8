"""Counts of verdicts. Tallies of the same chunks add up to the same total in any order."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from resizecheck.base.causes import Cause, Detail
from resizecheck.base.result_parts import Residual
from resizecheck.base.verdicts import Verdict
from resizecheck.cases import Case
from resizecheck.judge.symptoms import Traits
from resizecheck.runner.job import Comparison
from resizecheck.runner.residuals import telling_rank

SUM_UNIT = 2**60
"""A chunk's sums are kept as whole multiples of its inverse, because adding floats depends on the order."""


class Key(NamedTuple):
    comparison: Comparison
    dtype: str
    verdict: Verdict
    cause: Cause
    known: tuple[str, ...]
    direction: Detail | None
    """Whether the cases enlarge or shrink. It is set for new bugs only."""


class Example(NamedTuple):
    """The smallest case of a finding, with the value that is most wrong. Examples sort by size, and never tie."""

    values: int
    name: str
    channels: int
    case: Case
    cause: Cause
    place: tuple[int, ...] | None = None
    expected: float | None = None
    actual: float | None = None
    """The value that came out. Like `expected`, it is an `int` if it is a true int64 value."""
    approximate: bool = False


@dataclass(slots=True)
class Count:
    cases: int
    values: int
    largest: float
    absolute: int
    signed: int
    traits: Traits
    example: Example
    residual: Residual | None = None

    def __add__(self, other: "Count") -> "Count":
        return Count(
            self.cases + other.cases,
            self.values + other.values,
            max(self.largest, other.largest),
            self.absolute + other.absolute,
            self.signed + other.signed,
            self.traits & other.traits,
            min(self.example, other.example, key=lambda example: example[:3]),
            min(filter(None, (self.residual, other.residual)), key=_telling, default=None),
        )


def _telling(residual: Residual) -> tuple[object, ...]:
    return telling_rank(Case.parse(residual.case)), residual.rows, residual.largest


@dataclass
class Tally:
    counts: dict[Key, Count] = field(default_factory=dict)
    directions: set[Detail] = field(default_factory=set)
    traits: Traits | None = None
    """The traits that all cases of the run have, and that therefore say nothing about a finding."""
    maps: dict[tuple[Comparison, str], NDArray[np.uint8]] = field(default_factory=dict)
    """The size map of each comparison and dtype."""
    predictions: Counter[tuple[Comparison, bool]] = field(default_factory=Counter)
    """How often each comparison's integer model was right, and how often wrong."""

    @classmethod
    def of(cls, parts: Iterable["Tally"]) -> "Tally":
        total = cls()
        for part in parts:
            total.absorb(part)
        return total

    def absorb(self, other: "Tally") -> None:
        for key, count in other.counts.items():
            self.counts[key] = self.counts[key] + count if key in self.counts else count
        for row, cells in other.maps.items():
            self.maps[row] = np.maximum(self.maps[row], cells) if row in self.maps else cells
        self.predictions.update(other.predictions)
        self.directions |= other.directions
        if other.traits is not None:
            self.traits = other.traits if self.traits is None else self.traits & other.traits
