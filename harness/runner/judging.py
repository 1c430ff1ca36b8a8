"""All the comparisons of a job on one image, and on a chunk of cases."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import repeat

import numpy as np

from resizecheck.base.arrays import Floats, Image
from resizecheck.base.causes import Cause, CauseCode, Detail
from resizecheck.base.loops import gaps, planar
from resizecheck.base.verdicts import Verdict
from resizecheck.cases import Case
from resizecheck.cases.content import upstream_for
from resizecheck.judge.axes import PLACED, AxisVerdicts, verdicts_by_axis
from resizecheck.judge.drift import judge_drift
from resizecheck.judge.facts import Facts, Reach
from resizecheck.judge.gradients import judge_adjoint
from resizecheck.judge.judgement import Failure, JudgedOutput, Judgement
from resizecheck.judge.layouts import dependence
from resizecheck.judge.output import judge_output
from resizecheck.judge.pairs import Pairs
from resizecheck.oracles.input_image import LARGE, InputImage
from resizecheck.oracles.integer_engine import predict_levels
from resizecheck.reference.integer_model import IntegerModel
from resizecheck.runner.calling import Calls, Outputs, batches
from resizecheck.runner.chunk_tally import ChunkTally, rank_of
from resizecheck.runner.handover import Batch, Handover, taken_over
from resizecheck.runner.job import BACKWARD, Comparison, Job, families_of
from resizecheck.runner.processes import Processes, starts_processes
from resizecheck.runner.tally import Tally

_CLOSER = Reach.SAME_CLOSER_FACTS


def judge_cases(processes: Processes, job: Job, cases: Sequence[Case], handover: Handover | None = None) -> Tally:
    """The task behind every check. It returns only what it found, and no image."""
    families = families_of(job)
    judges = [_FamilyJudge(Calls(processes, each.job), each.comparisons) for each in families]
    for images, called in taken_over(handover) if handover else _batches(Calls(processes, job), cases):
        for family, judge in zip(families, judges, strict=True):
            own = {place: called[number] for place, number in enumerate(family.members) if number in called}
            judge.judge_all(judge.calls.outputs_on(images, own))
        called.clear()
    return Tally.of(judge.tally.finish() for judge in judges)


def _batches(calls: Calls, cases: Sequence[Case]) -> Iterator[Batch]:
    """Where a change of library costs a new process, all families are called together, library by library."""
    job, together = calls.job, starts_processes(cases)
    most = len(job.subjects) if together else max(len(each.members) for each in families_of(job))
    for images in batches(job, cases, most):
        yield Batch(images, {number: calls.outcomes_of(number, images) for number in range(most) if together})


class _FamilyJudge:
    """It judges a comparison in full only if no earlier one had the same facts, or if it may be the smallest."""

    def __init__(self, calls: Calls, comparisons: Sequence[Comparison]) -> None:
        job = calls.job
        self.calls, self.tally = calls, ChunkTally(comparisons, job.map_lengths)
        is_plain = not job.drift and all(second != BACKWARD for _, second in job.comparisons)
        self._facts = Facts(job.comparisons) if is_plain else None
        self._slots: dict[Hashable, int] = {}
        """The tally's, by facts."""
        self._reaches: dict[Hashable, Reach] = {}

    def judge_all(self, outputs_on: dict[InputImage, Outputs]) -> None:
        # Small cases first, so that few later ones become the smallest example.
        in_order = sorted(outputs_on, key=lambda image: (image.case.pixels, rank_of(image)[1]))
        for image, outputs in self.calls.in_turn({image: outputs_on.pop(image) for image in in_order}):
            self._judge(image, outputs)

    def _judge(self, image: InputImage, outputs: Outputs) -> None:
        sides = [judge_output(image, *output) for output in outputs]
        if self._facts and image.case.is_ordinary and image.pixels.size <= LARGE:
            self._count_by_facts(self._facts, image, outputs, sides)
        else:
            judged = _compared(self.calls, image, outputs, sides)
            slots = [self._enter(image, outputs, sides, *each) for each in enumerate(judged)]
            self.tally.count(image, slots, np.array([each.difference for each in judged], float))
        if image.dtype == "uint8":
            self.tally.add_predictions(_against_models(self.calls, image, outputs, sides))

    def _count_by_facts(self, facts: Facts, image: InputImage, outputs: Outputs, sides: list[JudgedOutput]) -> None:
        all_facts, differences = facts.of(image, sides)
        known, ranks, rank = self._slots.get, self.tally.ranks, rank_of(image)
        slots = list(map(known, all_facts, repeat(-1)))
        for number in [number for number, slot in enumerate(slots) if slot < 0 or rank < ranks[slot]]:
            key = all_facts[number]
            if (reach := self._reaches.get(key)) is _CLOSER:
                key = key, facts.closer(image, sides, number)
                slot = slots[number] = known(key, -1)
                if slot >= 0 and rank > ranks[slot]:
                    continue
            first, second = self.calls.job.comparisons[number]
            pairs = Pairs(image, sides, self.calls.names)
            judgement = sides[first].judgement if second is None else pairs.judge(first, second)
            slots[number] = self._enter(image, outputs, sides, number, judgement)
            differences[number] = judgement.difference
            if reach is None:
                reach = self._reaches[key] = facts.reach(sides, number, judgement)
                key = (key, facts.closer(image, sides, number)) if reach is _CLOSER else key
            if reach is not Reach.NONE:
                self._slots[key] = slots[number]
        self.tally.count(image, slots, differences)

    def _enter(
        self, image: InputImage, outputs: Outputs, sides: list[JudgedOutput], number: int, judgement: Judgement
    ) -> int:
        job = self.calls.job
        (first, second), placed = job.comparisons[number], AxisVerdicts()
        both = [first] if second is None or second == BACKWARD else [first, second]
        if job.map_lengths and judgement.verdict in PLACED and second != BACKWARD:
            placed = verdicts_by_axis(image, judgement, [sides[each] for each in both])
        return self.tally.enter(image, number, judgement, [outputs[each][1] for each in both], placed)


def compare_all(calls: Calls, image: InputImage, outputs: Outputs) -> list[Judgement]:
    """In the order of the job's comparisons."""
    return _compared(calls, image, outputs, [judge_output(image, *output) for output in outputs])


def _compared(calls: Calls, image: InputImage, outputs: Outputs, sides: list[JudgedOutput]) -> list[Judgement]:
    job, names = calls.job, calls.names
    pairs, judged = Pairs(image, sides, names), []
    unsteady = _unsteady(calls, image, sides) if image.case.layout and not job.drift else {}
    for first, second in job.comparisons:
        if second is None:
            judgement = unsteady.get(first) or sides[first].judgement
        elif second == BACKWARD:
            judgement = _gradient(calls, first, image, sides[first], outputs[first][1])
        elif job.drift:
            judgement = judge_drift(image, sides[first], sides[second])
        else:
            judgement = pairs.judge(first, second)
            for number in (first, second) if unsteady else ():
                if number in unsteady and not unsteady[number].known:
                    judgement = replace(unsteady[number], cause=unsteady[number].cause.of(names[number]), actual=None)
        judged.append(judgement)
    return judged


def _against_models(
    calls: Calls, image: InputImage, outputs: Outputs, sides: Sequence[JudgedOutput]
) -> Iterator[tuple[int, bool]]:
    """For each comparison with a promise that an integer model speaks for: its number, and whether the model is right.

    A miss changes no verdict, since it is the model's.
    """
    predicted: dict[IntegerModel, Floats] = {}
    for number, first, model in () if image.is_empty else calls.models(image.format):
        if not isinstance(output := outputs[first][1], Failure):
            if (levels := predicted.get(model)) is None:
                levels = predicted[model] = predict_levels(model, image.values, image.case.rough_size)
            values = sides[first].values
            if values is None or image.has_alpha or sides[first].oracle.convention.unit_range:  # not as returned
                values = planar(output)
            is_right = values.shape == levels.shape and not gaps(values, levels)[0]
            if is_right or not sides[first].judgement.known:
                yield number, is_right


def _unsteady(calls: Calls, image: InputImage, sides: list[JudgedOutput]) -> dict[int, Judgement]:
    """The subjects whose output is another one than in the usual layout."""
    usual, found = InputImage.generated(image.case.baseline(), image.dtype, image.channels), {}
    for number, side in enumerate(sides):
        if side.match is not None:
            oracle = calls.programs(usual.format)[number].oracle
            as_usual = judge_output(usual, oracle, calls.one(number, usual, usual.pixels))
            found[number] = dependence(image, side, usual, as_usual)
    return {number: judgement for number, judgement in found.items() if judgement}


def _gradient(calls: Calls, number: int, image: InputImage, side: JudgedOutput, output: Image | Failure) -> Judgement:
    if refusal := calls.programs(image.format.for_gradient)[number].refusal:
        return Judgement(*Failure.unsupported(refusal))
    if isinstance(output, Failure) or (side.values is None and side.judgement.verdict != Verdict.EXACT):
        return side.judgement
    upstream = upstream_for(output)
    outcome = calls.one(number, image, image.pixels, upstream)
    if isinstance(outcome, Failure):
        judgement = judge_output(image, side.oracle, outcome).judgement
        return replace(judgement, cause=judgement.cause.within(Detail.IN_BACKWARD_PASS))
    if image.is_empty and outcome.any():
        return Judgement(Verdict.BUG, Cause(CauseCode.GRADIENT_FROM_NOTHING))
    if image.is_empty:
        return Judgement(Verdict.EXACT)
    return judge_adjoint(image, side, upstream, outcome, lambda probe: calls.one(number, image, probe))
