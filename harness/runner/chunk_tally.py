"""Tallies the judgements of one chunk of cases, and keeps the smallest example of each outcome."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import chain
from math import isfinite, modf

import numpy as np
from numpy.typing import NDArray

from resizecheck.base.arrays import Floats, Image, Indices, largest
from resizecheck.base.causes import Cause, CauseCode, Detail
from resizecheck.base.result_parts import MAP_VERDICTS
from resizecheck.base.verdicts import Verdict
from resizecheck.cases import Case
from resizecheck.judge.axes import AxisVerdicts
from resizecheck.judge.judgement import Judgement
from resizecheck.judge.symptoms import Traits, case_traits, direction, one_of_each_kind
from resizecheck.oracles.input_image import InputImage
from resizecheck.runner.integers import Integers, Returned, integers_of, value_at
from resizecheck.runner.job import Comparison
from resizecheck.runner.residuals import residual_of, telling_rank
from resizecheck.runner.size_map import cells_of
from resizecheck.runner.tally import SUM_UNIT, Count, Example, Key, Tally

_CODES = {verdict: code for code, verdict in enumerate(MAP_VERDICTS)}
_KNOWN = _CODES["known"]
_LAST = 2**62
_MOST_AXES = 3
_MOST_VALUES_KEPT = 1 << 16
_BUG, _ERROR = Verdict.BUG, Verdict.ERROR  # looking a member up is slow
_without_numbers = partial(re.compile(r"(?<![A-Za-z])(0x[0-9a-f]+|[0-9]+)").sub, "N")

Codes = NDArray[np.uint8]
_KeyInRow = tuple[Verdict, Cause, tuple[str, ...], Detail | None]
"""A key without its comparison and dtype."""
Rank = tuple[int, str, int]


@dataclass(eq=False, slots=True)
class _Open:
    rank: Rank
    judgement: Judgement | Example
    """The smallest case's judgement. A large one is made an example at once, so that its arrays can be let go."""
    case: Case
    traits: Traits
    int64: tuple[Image, Returned] | None = None
    """The input and the outputs behind the judgement, if they have that dtype."""
    pictured: tuple[Case, Judgement] | None = None
    slots: dict[AxisVerdicts, int] = field(default_factory=dict)


class ChunkTally:
    """A judgement is first entered, which gives its slot: one for each outcome and marks on the size map.

    Then it is counted under that slot. One that is known to have a slot, and is not the smallest, needs only counting.
    After `finish` it can take a later chunk of the same cases, for which it remembers its slots and examples.
    """

    def __init__(self, comparisons: Sequence[Comparison], map_lengths: tuple[int, ...] = ()) -> None:
        self._comparisons, self._lengths = comparisons, map_lengths
        self._open: dict[tuple[int, str, _KeyInRow], _Open] = {}
        self._marks: list[list[int]] = []
        """Slot by slot, the code of each axis."""
        self.ranks: list[Rank] = []
        """Slot by slot: no case with a higher rank can become its example."""
        self._counted: dict[str, list[tuple[Sequence[Case], Indices, Floats]]] = defaultdict(list)
        self._tally = Tally()

    def add(self, image: InputImage, judged: Sequence[Judgement], returned: Iterable[Returned]) -> None:
        """Enters and counts all comparisons of one image. `judged` and `returned` have an item for each."""
        slots = [self.enter(image, number, *each) for number, each in enumerate(zip(judged, returned, strict=True))]
        self.count_one(image, slots, judged)

    def enter(
        self, image: InputImage, number: int, judgement: Judgement, returned: Returned, placed: AxisVerdicts = ()
    ) -> int:
        """The judgement's slot. On the size map each axis gets its verdict, unless `placed` has the axis's own."""
        case, size, (way, traits) = image.case, rank_of(image), _described(image.case, image.channels)
        verdict, cause, known = judgement.verdict, judgement.cause, judgement.known
        new_bug, is_error = verdict is _BUG and not known, verdict is _ERROR
        if is_error or (new_bug and judgement.actual is None):
            cause = cause.with_facts(_without_numbers)  # messages that differ only in sizes are one finding
        # An approximate old value says nothing about a change by rounding, so any exact one is a better example.
        rank = (size[0] + _LAST, *size[1:]) if judgement.approximate and verdict is Verdict.ROUNDING else size
        key = number, image.dtype, (verdict, cause, known, way if new_bug else None)
        if (running := self._open.get(key)) is None:
            shared = traits | judgement.traits if new_bug or is_error else Traits()
            running = self._open[key] = _Open(rank, judgement, case, shared)
        if rank <= running.rank and (rank < running.rank or running.judgement is judgement):
            running.rank, running.judgement, running.case = rank, judgement, case
            running.int64 = (image.pixels, returned) if image.dtype == "int64" else None
            if size[0] > _MOST_VALUES_KEPT:
                running.judgement, running.int64 = _example(running), None
        if new_bug or is_error:
            running.traits &= traits | judgement.traits
            if cause.first_named is CauseCode.UNEXPLAINED and judgement.wrong is not None:
                both = filter(None, (running.pictured, (case, judgement)))
                running.pictured = min(both, key=lambda each: telling_rank(each[0]))
        if (slot := running.slots.get(placed)) is None:
            slot = running.slots[placed] = len(self._marks)
            own = _KNOWN if known else _CODES[verdict]
            codes = [own if each is _BUG else _CODES[each or ""] for each in placed]
            self._marks.append(codes + [own] * (_MOST_AXES - len(codes)))
            self.ranks.append(rank)
        self.ranks[slot] = running.rank
        return slot

    def count_one(self, image: InputImage, slots: Sequence[int], judged: Sequence[Judgement]) -> None:
        self.count([image], np.array([slots], np.intp), np.array([[each.difference for each in judged]], float))

    def count(self, images: Sequence[InputImage], slots: Indices, differences: Floats) -> None:
        """Counts images of one format. Each has a slot for each comparison, and the fields of its difference.

        Their cases differ only in their lengths.
        """
        tally, cases = self._tally, [image.case for image in images]
        self._counted[images[0].dtype].append((cases, slots, differences))
        for way, traits in {_described(case, images[0].channels) for case in one_of_each_kind(cases)}:
            tally.directions.add(way)
            tally.traits = traits if tally.traits is None else tally.traits & traits

    def add_predictions(self, number: int, *, right: int, wrong: int) -> None:
        """Counts how often a comparison's integer model was right, and how often wrong."""
        comparison = self._comparisons[number]
        for is_right, count in ((True, right), (False, wrong)):
            if count:
                self._tally.predictions[comparison, is_right] += count

    def finish(self) -> Tally:
        totals, marks = np.zeros((len(self._open), 5)), np.array(self._marks, np.uint8)
        owners = np.empty(len(marks), np.intp)
        for place, running in enumerate(self._open.values()):
            owners[list(running.slots.values())] = place
        for dtype, counted in self._counted.items():
            in_parts, slots, differences = zip(*counted, strict=True)
            cases, table = list(chain.from_iterable(in_parts)), np.concatenate(slots)
            places, (widest, *sums) = owners[table].ravel(), np.concatenate(differences).reshape(-1, 4).T
            np.maximum.at(totals[:, 0], places, np.fmax(widest, 0))
            totals[:, 1:] += np.transpose([np.bincount(places, each, len(totals)) for each in (*sums, None)])
            if self._lengths:
                self._tally.maps |= self._maps(dtype, cases, marks[table])
        for ((number, dtype, outcome), running), row in zip(self._open.items(), totals.tolist(), strict=True):
            if row[-1]:
                self._tally.counts[Key(self._comparisons[number], dtype, *outcome)] = _count(running, *row)
        finished, self._tally = self._tally, Tally()
        # The order in which they were entered depends on the chunks that this worker had before.
        finished.counts = {key: finished.counts[key] for key in sorted(finished.counts, key=_in_order)}
        self._counted.clear()
        return finished

    def _maps(self, dtype: str, cases: Sequence[Case], codes: Codes) -> dict[tuple[Comparison, str], Codes]:
        """The size map of each comparison. `codes` is images x comparisons x axes."""
        maps = np.zeros((len(self._lengths) ** 2, len(self._comparisons)), np.uint8)
        rows, axes, cells = cells_of(cases, self._lengths)
        np.maximum.at(maps, cells, codes[rows, :, axes])
        return {(comparison, dtype): row for comparison, row in zip(self._comparisons, maps.T.copy(), strict=True)}


def rank_of(image: InputImage) -> Rank:
    """The image's rank as an example. The lowest is the best."""
    return _rank(image.case, image.channels)


@lru_cache(maxsize=1024)  # every family asks for each
def _rank(case: Case, channels: int) -> Rank:
    return case.pixels * channels, str(case), channels


@lru_cache(maxsize=1024)
def _described(case: Case, channels: int) -> tuple[Detail, Traits]:
    return direction(case), case_traits(case, channels)


def _in_order(key: Key) -> tuple[object, ...]:
    return key.comparison[0], key.comparison[1] is not None, key


def _count(running: _Open, widest: float, absolute: float, signed: float, values: float, cases: float) -> Count:
    sums, residual = (_whole(absolute), _whole(signed)), residual_of(*running.pictured) if running.pictured else None
    running.judgement, running.int64 = _example(running), None
    return Count(int(cases), int(values), widest, *sums, running.traits, running.judgement, residual)


def _whole(total: float) -> int:
    return int(total) * SUM_UNIT + int(modf(total)[0] * SUM_UNIT) if isfinite(total) else 0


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
