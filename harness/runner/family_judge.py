"""Judges and tallies the comparisons of one family, asking the judge only what is not known already."""

from collections.abc import Iterable, Mapping, Sequence

from resizecheck.base.arrays import Floats
from resizecheck.base.loops import gaps, planar
from resizecheck.bulk.outcomes import Outcomes
from resizecheck.cases import Case
from resizecheck.judge.axes import PLACED, AxisVerdicts, verdicts_by_axis
from resizecheck.judge.judgement import Failure, JudgedOutput, Judgement
from resizecheck.judge.output import judge_output
from resizecheck.judge.pairs import Pairs
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.integer_engine import predict_levels
from resizecheck.reference.integer_model import IntegerModel
from resizecheck.runner.batches import Batch
from resizecheck.runner.calling import Calls, SubjectOutputs
from resizecheck.runner.chunk_tally import ChunkTally, rank_of
from resizecheck.runner.comparing import compared
from resizecheck.runner.in_bulk import Bulk, Question
from resizecheck.runner.job import BACKWARD, FamilyJob, subjects_of
from resizecheck.runner.processes import Processes
from resizecheck.runner.tally import Tally


class _JudgedSides(dict[int, JudgedOutput]):
    """An image's outputs, each judged when it is first needed."""

    def __init__(self, image: InputImage, outputs: SubjectOutputs) -> None:
        self._image, self._outputs = image, outputs

    def __missing__(self, number: int) -> JudgedOutput:
        side = self[number] = judge_output(self._image, *self._outputs[number])
        return side


class FamilyJudge:
    def __init__(self, processes: Processes, family: FamilyJob) -> None:
        self._calls, self.members = Calls(processes, family.job), family.members
        self._tally = ChunkTally(family.comparisons, family.job.map_lengths)
        self._bulk = Bulk(self._calls, self._tally)

    def expect(self, cases: Sequence[Case]) -> None:
        self._bulk.expect(cases)

    def finish(self) -> Tally:
        self._bulk.expect([])
        return self._tally.finish()

    def judge_all(self, images: Batch, called: Mapping[int, Outcomes]) -> None:
        """Judges and counts a batch. `called` has the outcomes of the subjects that need no call."""
        outcomes = self._calls.outcomes(images, called)
        with self._bulk.measured(images, outcomes) as questions:
            # Small cases first, so that few later ones become the smallest example.
            in_order = sorted(questions, key=lambda place: (images[place].case.pixels, rank_of(images[place])[1]))
            for place in in_order:
                with self._calls.turn_of(images[place], outcomes, place) as outputs:
                    if question := questions[place]:
                        self._answer(images[place], outputs, question)
                    else:
                        self._judge_in_full(images[place], outputs)

    def _judge_in_full(self, image: InputImage, outputs: SubjectOutputs) -> None:
        sides = _JudgedSides(image, outputs)
        judged = compared(self._calls, image, outputs, [sides[number] for number in range(len(outputs))])
        slots = [self._enter(image, outputs, sides, *each) for each in enumerate(judged)]
        self._tally.count_one(image, slots, judged)
        self._hold_to_models(image, outputs, sides, self._calls.models(image.format))

    def _answer(self, image: InputImage, outputs: SubjectOutputs, question: Question) -> None:
        sides = _JudgedSides(image, outputs)
        pairs = Pairs(image, sides, self._calls.names)
        for number, facts in question.unknown(image, sides):
            first, second = self._calls.job.comparisons[number]
            judgement = sides[first].judgement if second is None else pairs.judge(first, second)
            question.answer(number, facts, self._enter(image, outputs, sides, number, judgement), judgement.difference)
        self._hold_to_models(image, outputs, sides, question.models)

    def _enter(
        self, image: InputImage, outputs: SubjectOutputs, sides: _JudgedSides, number: int, judgement: Judgement
    ) -> int:
        comparison, placed = self._calls.job.comparisons[number], AxisVerdicts()
        both = subjects_of(comparison)
        if self._calls.job.map_lengths and judgement.verdict in PLACED and comparison[1] != BACKWARD:
            placed = verdicts_by_axis(image, judgement, [sides[each] for each in both])
        return self._tally.enter(image, number, judgement, [outputs[each][1] for each in both], placed)

    def _hold_to_models(
        self,
        image: InputImage,
        outputs: SubjectOutputs,
        sides: _JudgedSides,
        models: Iterable[tuple[int, int, IntegerModel]],
    ) -> None:
        """Counts the integer models' hits and misses, but for those of known bugs. A miss changes no verdict."""
        predicted: dict[IntegerModel, Floats] = {}
        for number, first, model in () if image.is_empty else models:
            if not isinstance(output := outputs[first][1], Failure):
                if (levels := predicted.get(model)) is None:
                    levels = predicted[model] = predict_levels(model, image.values, image.case.rough_size)
                values = planar(output)
                is_right = values.shape == levels.shape and not gaps(values, levels)[0]
                is_wrong = not (is_right or sides[first].judgement.known)
                self._tally.add_predictions(number, right=is_right, wrong=is_wrong)
