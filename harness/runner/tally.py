"""Counts of verdicts. Tallies of the same chunks add up to the same total in any order."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache, partial
from math import isfinite
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from resizecheck.base.arrays import Image, largest
from resizecheck.base.causes import Cause, CauseCode, Detail
from resizecheck.base.verdicts import Verdict
from resizecheck.cases import Case
from resizecheck.judge.axes import AxisVerdicts
from resizecheck.judge.judgement import Judgement
from resizecheck.judge.symptoms import Traits, case_traits, direction
from resizecheck.oracles.input_image import InputImage
from resizecheck.results import MAP_VERDICTS, Residual
from resizecheck.runner.integers import Integers, Returned, integers_of, value_at
from resizecheck.runner.job import Comparison
from resizecheck.runner.residuals import residual_of, telling_rank
from resizecheck.runner.size_map import cells_of

SUM_UNIT = 2**60
"""A chunk's sums are kept as whole multiples of its inverse, because adding floats depends on the order."""

_CODES = {verdict: code for code, verdict in enumerate(MAP_VERDICTS)}
_KNOWN = _CODES["known"]
_LAST = 2**62
_MOST_VALUES_KEPT = 1 << 16
_BUG, _ERROR = Verdict.BUG, Verdict.ERROR  # looking a member up is slow, and `add` needs these millions of times
_without_numbers = partial(re.compile(r"(?<![A-Za-z])(0x[0-9a-f]+|[0-9]+)").sub, "N")


class Key(NamedTuple):
    comparison: Comparison
    dtype: str
    verdict: Verdict
    cause: Cause
    known: tuple[str, ...]
    direction: Detail | None
    """Set for new bugs only."""


class Example(NamedTuple):
    """Examples sort by size, and never tie."""

    values: int
    name: str
    channels: int
    case: Case
    cause: Cause
    place: tuple[int, ...] | None = None
    expected: float | None = None
    actual: float | None = None
    """Each of the two is an `int` if it is a true int64 value."""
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


_Outcome = tuple[Verdict, Cause, tuple[str, ...], Detail | None]
"""A key without its comparison and dtype."""
_Rank = tuple[int, str, int]


@dataclass(slots=True)
class _Open:
    rank: _Rank
    judgement: Judgement | Example
    """That of the smallest case. A large one is made an example at once, so that its arrays can be let go."""
    case: Case
    traits: Traits
    cases: int = 0
    values: int = 0
    largest: float = 0.0
    absolute: float = 0.0
    signed: float = 0.0
    int64: tuple[Image, Returned] | None = None
    """The input and the outputs behind the judgement, if they have that dtype."""
    pictured: tuple[Case, Judgement] | None = None


class ChunkTally:
    def __init__(self, comparisons: Sequence[Comparison], map_lengths: tuple[int, ...] = ()) -> None:
        self._comparisons, self._lengths = comparisons, map_lengths
        self._marks: dict[str, list[tuple[int, bytearray]]] = defaultdict(list)
        self._running: dict[str, list[dict[_Outcome, _Open]]] = defaultdict(lambda: [{} for _ in comparisons])
        """By dtype, then comparison by comparison."""
        self._tally = Tally()

    def add(self, image: InputImage, judged: Sequence[Judgement], returned: Iterable[Returned] = ()) -> None:
        """`judged` has one for each comparison, and so has `returned`."""
        case, tally = image.case, self._tally
        size, way, traits = _described(case, image.channels)
        tally.directions.add(way)
        tally.traits = traits if tally.traits is None else tally.traits & traits
        for outcomes, judgement in zip(self._running[image.dtype], judged, strict=True):
            verdict, cause, known = judgement.verdict, judgement.cause, judgement.known
            new_bug, is_error = verdict is _BUG and not known, verdict is _ERROR
            if is_error or (new_bug and judgement.actual is None):
                cause = cause.with_facts(_without_numbers)  # messages that differ only in sizes are one finding
            # An approximate old value says nothing about a change by rounding, so any exact one is a better example.
            rank = (size[0] + _LAST, *size[1:]) if judgement.approximate and verdict is Verdict.ROUNDING else size
            outcome = verdict, cause, known, way if new_bug else None
            running = outcomes.get(outcome)
            if running is None:
                running = outcomes[outcome] = _Open(rank, judgement, case, traits | judgement.traits)
            elif rank < running.rank:
                running.rank, running.judgement, running.case = rank, judgement, case
            if new_bug or is_error:
                running.traits &= traits | judgement.traits
                if cause.first_named is CauseCode.UNEXPLAINED and judgement.wrong is not None:
                    both = filter(None, (running.pictured, (case, judgement)))
                    running.pictured = min(both, key=lambda each: telling_rank(each[0]))
            widest, absolute, signed, values = judgement.difference
            running.cases += 1
            running.values += values
            running.absolute += absolute
            running.signed += signed
            if widest > running.largest:
                running.largest = widest
        if image.dtype == "int64":
            for outcomes, judgement, outputs in zip(self._running[image.dtype], judged, returned, strict=False):
                for running in (each for each in outcomes.values() if each.judgement is judgement):
                    running.int64 = image.pixels, outputs
        if size[0] > _MOST_VALUES_KEPT:
            for running in (each for outcomes in self._running[image.dtype] for each in outcomes.values()):
                running.judgement, running.int64 = _example(running), None

    def mark(self, image: InputImage, judged: Sequence[Judgement], placed: Iterable[tuple[int, AxisVerdicts]]) -> None:
        """On the size maps. Each axis gets its case's verdict, unless `placed` has its own under that comparison."""
        codes = [_KNOWN if each.known else _CODES[each.verdict] for each in judged]
        by_axis = [bytearray(codes) for _ in image.case.shape]
        for number, verdicts in placed:
            for marks, verdict in zip(by_axis, verdicts, strict=False):
                if verdict is not _BUG:
                    marks[number] = _CODES[verdict or ""]
        self._marks[image.dtype] += zip(cells_of(image.case, self._lengths), by_axis, strict=True)

    def add_predictions(self, outcomes: Iterable[tuple[int, bool]]) -> None:
        for number, is_right in outcomes:
            self._tally.predictions[self._comparisons[number], is_right] += 1

    def finish(self) -> Tally:
        for dtype, rows in self._running.items():
            for comparison, outcomes in zip(self._comparisons, rows, strict=True):
                for outcome, running in outcomes.items():
                    self._tally.counts[Key(comparison, dtype, *outcome)] = _count(running)
        for dtype, marks in self._marks.items():
            maps = np.zeros((len(self._lengths) ** 2, len(self._comparisons)), np.uint8)
            cells, codes = zip(*marks, strict=True)
            np.maximum.at(maps, list(cells), np.frombuffer(b"".join(codes), np.uint8).reshape(len(cells), -1))
            rows_of_cells = zip(self._comparisons, maps.T.copy(), strict=True)
            self._tally.maps |= {(comparison, dtype): cells for comparison, cells in rows_of_cells}
        return self._tally


@lru_cache(maxsize=1024)  # every family asks for each
def _described(case: Case, channels: int) -> tuple[_Rank, Detail, Traits]:
    """The case's rank as an example, its direction and its traits."""
    return (case.pixels * channels, str(case), channels), direction(case), case_traits(case, channels)


def _count(running: _Open) -> Count:
    sums = _whole(running.absolute), _whole(running.signed)
    residual = residual_of(*running.pictured) if running.pictured else None
    return Count(running.cases, running.values, running.largest, *sums, running.traits, _example(running), residual)


def _whole(total: float) -> int:
    return int(Fraction(total) * SUM_UNIT) if isfinite(total) else 0


def _example(running: _Open) -> Example:
    if isinstance(judgement := running.judgement, Example):
        return judgement
    example = Example(*running.rank, running.case, judgement.cause)
    if judgement.actual is None or judgement.expected is None or judgement.verdict is Verdict.EXACT:
        return example
    gap = np.abs(judgement.actual - judgement.expected)
    if not isfinite(largest(gap)):
        gap = np.nan_to_num(gap, nan=np.inf)
        gap[(judgement.actual == judgement.expected) | (np.isnan(judgement.actual) & np.isnan(judgement.expected))] = 0
    integers = integers_of(judgement, *running.int64) if running.int64 else Integers()
    if integers.actual is not None and integers.expected is not None and not gap.any():  # only low bits differ
        gap = ((integers.actual != integers.expected) & (integers.expected == judgement.expected)).astype(np.float64)
    if judgement.wrong is not None and gap[:, judgement.wrong].any():
        gap = np.where(judgement.wrong, gap, 0)
    channel, *pixel = (int(number) for number in np.unravel_index(gap.argmax(), gap.shape))
    expected = value_at((channel, *pixel), judgement.expected, integers.expected)
    actual = value_at((channel, *pixel), judgement.actual, integers.actual)
    place = *pixel, channel
    return example._replace(place=place, expected=expected, actual=actual, approximate=judgement.approximate)
