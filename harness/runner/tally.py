"""Counts of verdicts. Tallies of the same chunks add up to the same total in any order."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from math import isfinite
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from resizecheck.cases import Case
from resizecheck.engine.judge import Judgement
from resizecheck.engine.reference import Trial
from resizecheck.engine.symptoms import case_traits, direction
from resizecheck.results import MAP_VERDICTS
from resizecheck.runner.job import Comparison
from resizecheck.runner.size_map import cells_of

SUM_UNIT = 2**60
"""A chunk's sums are kept as whole multiples of its inverse, because adding floats depends on the order."""

_CODES = {verdict: code for code, verdict in enumerate(MAP_VERDICTS)}
_KNOWN = _CODES["known"]
_LAST = 2**62
_NUMBER = re.compile(r"(?<![A-Za-z])(0x[0-9a-f]+|[0-9]+)")


class Key(NamedTuple):
    comparison: Comparison
    dtype: str
    verdict: str
    cause: str
    known: tuple[str, ...]
    direction: str
    """Set for new bugs only."""


class Example(NamedTuple):
    """Examples sort by size, and never tie."""

    values: int
    name: str
    channels: int
    case: Case
    cause: str
    place: tuple[int, ...] | None = None
    expected: float | None = None
    actual: float | None = None
    approximate: bool = False


@dataclass(slots=True)
class Count:
    cases: int
    values: int
    largest: float
    absolute: int
    signed: int
    traits: frozenset[str]
    example: Example

    def __add__(self, other: "Count") -> "Count":
        return Count(
            self.cases + other.cases,
            self.values + other.values,
            max(self.largest, other.largest),
            self.absolute + other.absolute,
            self.signed + other.signed,
            self.traits & other.traits,
            min(self.example, other.example, key=lambda example: example[:3]),
        )


@dataclass
class Tally:
    counts: dict[Key, Count] = field(default_factory=dict)
    directions: set[str] = field(default_factory=set)
    traits: frozenset[str] | None = None
    """The traits that all cases of the run have, and that therefore say nothing about a finding."""
    maps: dict[tuple[Comparison, str], NDArray[np.uint8]] = field(default_factory=dict)
    """The size map of each comparison and dtype."""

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
        self.directions |= other.directions
        if other.traits is not None:
            self.traits = other.traits if self.traits is None else self.traits & other.traits


@dataclass(slots=True)
class _Running:
    rank: tuple[int, str, int]
    judgement: Judgement
    case: Case
    traits: frozenset[str]
    cases: int = 0
    values: int = 0
    largest: float = 0.0
    absolute: float = 0.0
    signed: float = 0.0


class ChunkTally:
    """Tallies one chunk, trial by trial."""

    def __init__(self, map_lengths: tuple[int, ...] = ()) -> None:
        self._lengths = map_lengths
        self._marks: dict[str, list[tuple[list[int], bytes]]] = defaultdict(list)
        self._comparisons: list[Comparison] = []
        self._running: dict[tuple[object, ...], _Running] = {}
        self._tally = Tally()

    def add(self, trial: Trial, judged: list[tuple[Comparison, Judgement]]) -> None:
        size = (trial.case.pixels * trial.channels, str(trial.case), trial.channels)
        way, traits, tally = direction(trial.case), case_traits(trial), self._tally
        tally.directions.add(way)
        tally.traits = traits if tally.traits is None else tally.traits & traits
        if self._lengths:
            self._comparisons = self._comparisons or [comparison for comparison, _ in judged]
            codes = bytes([_KNOWN if each.known else _CODES[each.verdict] for _, each in judged])
            self._marks[trial.dtype].append((cells_of(trial.case, self._lengths), codes))
        for comparison, judgement in judged:
            verdict, cause = judgement.verdict, judgement.cause
            new_bug = verdict == "bug" and not judgement.known
            if verdict == "error" or (new_bug and judgement.actual is None):
                # Messages that differ only in sizes are one finding.
                cause = _NUMBER.sub("N", cause)
            key = (comparison, trial.dtype, verdict, cause, judgement.known, way if new_bug else "")
            # An approximate old value says nothing about a change by rounding, so any exact one is a better example.
            rank = (size[0] + _LAST, *size[1:]) if judgement.approximate and verdict == "rounding" else size
            running = self._running.get(key)
            if running is None:
                running = self._running[key] = _Running(rank, judgement, trial.case, traits | judgement.traits)
            elif rank < running.rank:
                running.rank, running.judgement, running.case = rank, judgement, trial.case
            if new_bug or verdict == "error":
                running.traits &= traits | judgement.traits
            largest, absolute, signed, values = judgement.difference
            running.cases += 1
            running.values += values
            running.absolute += absolute
            running.signed += signed
            if largest > running.largest:
                running.largest = largest

    def finish(self) -> Tally:
        for key, running in self._running.items():
            sums = _whole(running.absolute), _whole(running.signed)
            count = Count(running.cases, running.values, running.largest, *sums, running.traits, _example(running))
            self._tally.counts[Key._make(key)] = count
        for dtype, marks in self._marks.items():
            maps = np.zeros((len(self._comparisons), len(self._lengths) ** 2), np.uint8)
            for cells, codes in marks:
                maps[:, cells] = np.maximum(maps[:, cells], np.frombuffer(codes, np.uint8)[:, None])
            self._tally.maps |= {(each, dtype): cells for each, cells in zip(self._comparisons, maps, strict=True)}
        return self._tally


def _whole(total: float) -> int:
    return int(Fraction(total) * SUM_UNIT) if isfinite(total) else 0


def _example(running: _Running) -> Example:
    judgement = running.judgement
    example = Example(*running.rank, running.case, judgement.cause)
    if judgement.actual is None or judgement.expected is None or judgement.verdict == "exact":
        return example
    gap = np.nan_to_num(np.abs(judgement.actual - judgement.expected), nan=np.inf)
    gap[(judgement.actual == judgement.expected) | (np.isnan(judgement.actual) & np.isnan(judgement.expected))] = 0
    if judgement.wrong is not None and gap[:, judgement.wrong].any():
        gap = np.where(judgement.wrong, gap, 0)
    channel, *pixel = (int(number) for number in np.unravel_index(gap.argmax(), gap.shape))
    expected, actual = (float(values[(channel, *pixel)]) for values in (judgement.expected, judgement.actual))
    return example._replace(
        place=(*pixel, channel), expected=expected, actual=actual, approximate=judgement.approximate
    )
