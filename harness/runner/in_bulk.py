"""Counts the comparisons whose facts have been judged before, and says which ones the judge still has to see."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product, repeat

import numpy as np

from resizecheck.base.arrays import Indices
from resizecheck.bulk.compiled import IS_COMPILED
from resizecheck.bulk.facts import Explained, Facts, YesOrNo, judged_facts
from resizecheck.bulk.outcomes import Outcomes
from resizecheck.bulk.planning import Formatted, Planned, PlannedSide, plan, small_among
from resizecheck.cases import Case
from resizecheck.judge.judgement import JudgedOutput
from resizecheck.oracles.differences import Difference
from resizecheck.oracles.input_image import InputFormat, InputImage
from resizecheck.oracles.oracle import Oracle
from resizecheck.reference.integer_model import IntegerModel
from resizecheck.runner.batches import Batch
from resizecheck.runner.calling import Calls
from resizecheck.runner.chunk_tally import ChunkTally, rank_of
from resizecheck.runner.job import BACKWARD

_FEWEST_CASES = 24  # planning fewer takes longer than judging them
_NO_SLOT = -1

Slots = dict[Hashable, int]
"""The tally's slot for each combination of facts that has been judged."""


@dataclass
class _MeasuredImages:
    """Some images of one format, with their facts and slots."""

    images: list[InputImage]
    oracles: list[Oracle]
    pairs: list[list[int]]
    facts: Facts
    known: Slots
    slots: Indices
    tally: ChunkTally


@dataclass
class Question:
    """What is left to do for one image."""

    measured: _MeasuredImages
    row: int
    comparisons: list[int]
    models: list[tuple[int, int, IntegerModel]]
    """The items of `Calls.models` that have not been seen to be right."""

    def unknown(self, image: InputImage, sides: Mapping[int, JudgedOutput]) -> Iterator[tuple[int, Hashable]]:
        """The comparisons that are still new, or may be the smallest example, each with its facts if it has enough."""
        measured, row, rank = self.measured, self.row, rank_of(image)
        facts = measured.facts
        are_enough = facts.are_enough[row].tolist()
        is_open = [fit == Explained.OPEN for fit in facts.fits[row].tolist()]
        for number in self.comparisons:
            key = facts.keys[facts.numbers[row, number]] if are_enough[number] else None
            first, second = measured.pairs[number]
            if key and (is_open[first] or is_open[second]):
                judged = [
                    judged_facts(image, sides[own], measured.oracles[other]) if is_open[own] else ()
                    for own, other in ((first, second), (second, first))
                ]
                key = None if None in judged else (key, *judged)
            slot = measured.slots[row, number] = measured.known.get(key, _NO_SLOT)
            if slot == _NO_SLOT or rank < measured.tally.ranks[slot]:
                yield number, key

    def answer(self, number: int, facts: Hashable, slot: int, difference: Difference) -> None:
        self.measured.slots[self.row, number], self.measured.facts.differences[self.row, number] = slot, difference
        if facts is not None:
            self.measured.known[facts] = slot


class Bulk:
    def __init__(self, calls: Calls, tally: ChunkTally) -> None:
        self._calls, self._tally, job = calls, tally, calls.job
        are_plain = all(second not in (BACKWARD, first) for first, second in job.comparisons)
        # What is fitted is held to a limit on its measured error, and the facts hold no errors.
        are_promised = not any(subject.convention().is_fitted for subject in job.subjects)
        self._is_possible = IS_COMPILED and are_plain and are_promised and not job.drift
        self._pairs = np.array([(first, first if second is None else second) for first, second in job.comparisons])
        self._known: dict[Hashable, Slots] = defaultdict(dict)
        self._rows: dict[Case, int] = {}
        self._planned: dict[InputFormat, Planned] = {}

    def expect(self, cases: Sequence[Case]) -> None:
        job, self._rows, self._planned = self._calls.job, {}, {}
        small = small_among(cases, max(job.channels)) if self._is_possible else []
        for alike in ([case for case in small if case.scale], [case for case in small if not case.scale]):
            if len(alike) >= _FEWEST_CASES:
                images = [InputImage.generated(alike[0], *each) for each in product(job.dtypes, job.channels)]
                formats = [Formatted(image, self._sides(image.format)) for image in images]
                self._planned |= zip((each.format for each in images), plan(alike, formats, self._pairs), strict=True)
                self._rows |= {case: row for row, case in enumerate(alike)}

    def _sides(self, format: InputFormat) -> list[PlannedSide]:
        return [PlannedSide(each.oracle, each.model, bool(each.refusal)) for each in self._calls.programs(format)]

    @contextmanager
    def measured(self, images: Batch, outcomes: Sequence[Outcomes]) -> Iterator[dict[int, Question | None]]:
        """The places of the images that need the judge, with None for one that has to be judged in full.

        The others are counted once all questions are answered.
        """
        questions: dict[int, Question | None] = {}
        groups = []
        for group in images.groups:
            rows = dict(zip(group.places, map(self._rows.get, group.cases), strict=True))
            questions |= {place: None for place, row in rows.items() if row is None}
            if places := [place for place in rows if place not in questions]:
                own, outputs = [images[place] for place in places], [each.only(places) for each in outcomes]
                groups.append(self._measure(own, np.array([rows[place] for place in places]), outputs))
                questions |= {places[each.row]: each for each in self._questions(groups[-1])}
        yield questions
        for each in groups:
            self._tally.count(each.images, each.slots, each.facts.differences)

    def _measure(self, images: list[InputImage], rows: Indices, outputs: list[Outcomes]) -> _MeasuredImages:
        format = images[0].format
        programs = self._calls.programs(format)
        facts = Facts(self._planned[format], rows, self._pairs, images, outputs)
        promises = tuple((each.oracle.convention, each.oracle.faults, each.refusal) for each in programs)
        known = self._known[format.dtype, format.has_alpha, format.by_scale, promises]
        slots = np.fromiter(map(known.get, facts.keys, repeat(_NO_SLOT)), np.intp)[facts.numbers]
        slots[facts.is_open | ~facts.are_enough] = _NO_SLOT
        oracles = [each.oracle for each in programs]
        return _MeasuredImages(images, oracles, self._pairs.tolist(), facts, known, slots, self._tally)

    def _questions(self, measured: _MeasuredImages) -> Iterator[Question]:
        images, facts = measured.images, measured.facts
        sizes = np.array([image.case.pixels * image.channels for image in images])
        is_asked = sizes[:, None] <= np.array([*(rank[0] for rank in self._tally.ranks), np.inf])[measured.slots]
        models = self._calls.models(images[0].format)
        is_right = facts.is_as_model[:, [first for _, first, _ in models]] == YesOrNo.YES
        for (number, *_), count in zip(models, is_right.sum(axis=0).tolist(), strict=True):
            self._tally.add_predictions(number, right=count, wrong=0)
        for row in np.flatnonzero(is_asked.any(axis=1) | ~is_right.all(axis=1)).tolist():
            doubted = [model for model, holds in zip(models, is_right[row].tolist(), strict=True) if not holds]
            yield Question(measured, row, is_asked[row].nonzero()[0].tolist(), doubted)
