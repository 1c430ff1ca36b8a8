"""All the comparisons of a job on one image, and on a chunk of cases."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from resizecheck.base.arrays import Floats, Image
from resizecheck.base.causes import Cause, CauseCode, Detail
from resizecheck.base.verdicts import Verdict
from resizecheck.cases import Case
from resizecheck.cases.content import upstream_for
from resizecheck.judge.axes import PLACED, AxisVerdicts, verdicts_by_axis
from resizecheck.judge.drift import judge_drift
from resizecheck.judge.gradients import judge_adjoint
from resizecheck.judge.judgement import Failure, JudgedOutput, Judgement
from resizecheck.judge.layouts import dependence
from resizecheck.judge.output import judge_output
from resizecheck.judge.pairs import Pairs
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.integer_engine import predict_levels
from resizecheck.reference.integer_model import IntegerModel
from resizecheck.runner.calling import Calls, Outputs, batches
from resizecheck.runner.integers import returned_for
from resizecheck.runner.job import BACKWARD, Job, families_of
from resizecheck.runner.processes import Processes, starts_processes
from resizecheck.runner.tally import ChunkTally, Tally


def judge_cases(processes: Processes, job: Job, cases: Sequence[Case]) -> Tally:
    """The task behind every check. It returns only what it found, and no image."""
    families = families_of(job)
    parts = [(Calls(processes, each.job), ChunkTally(each.comparisons, job.map_lengths)) for each in families]
    # Where a change of library costs a new process, all families are called together, library by library.
    whole = Calls(processes, job) if starts_processes(cases) else None
    for batch in batches(job, cases, len(job.subjects) if whole else max(len(each.members) for each in families)):
        of_all = whole.outputs_on(batch) if whole else {}
        for family, (calls, tally) in zip(families, parts, strict=True):
            own = {image: [outputs[n] for n in family.members] for image, outputs in of_all.items()}
            for image, outputs in calls.in_turn(own or calls.outputs_on(batch)):
                _judge_image(calls, tally, image, outputs)
    return Tally.of(tally.finish() for _, tally in parts)


def _judge_image(calls: Calls, tally: ChunkTally, image: InputImage, outputs: Outputs) -> None:
    sides = [judge_output(image, *output) for output in outputs]
    judged = _compared(calls, image, outputs, sides)
    tally.add(image, judged, returned_for(calls.job.comparisons, outputs))
    if calls.job.map_lengths:
        tally.mark(image, judged, _axis_verdicts(calls.job, image, judged, sides))
    if image.dtype == "uint8":
        tally.add_predictions(_against_models(calls, image, outputs, judged))


def compare_all(calls: Calls, image: InputImage, outputs: Outputs) -> list[Judgement]:
    """In the order of the job's comparisons."""
    return _compared(calls, image, outputs, [judge_output(image, *output) for output in outputs])


def _axis_verdicts(
    job: Job, image: InputImage, judged: Sequence[Judgement], sides: Sequence[JudgedOutput]
) -> Iterator[tuple[int, AxisVerdicts]]:
    """With the number of each comparison whose verdict one axis can have caused."""
    for number, judgement in enumerate(judged):
        first, second = job.comparisons[number]
        if judgement.verdict in PLACED and second != BACKWARD:
            both = (sides[first],) if second is None else (sides[first], sides[second])
            yield number, verdicts_by_axis(image, judgement, both)


def _compared(calls: Calls, image: InputImage, outputs: Outputs, sides: list[JudgedOutput]) -> list[Judgement]:
    job, names = calls.job, calls.names
    pairs, judged = Pairs(image, sides, names), []
    if job.all_paired:
        pairs.measure_among(job.all_paired)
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
    calls: Calls, image: InputImage, outputs: Outputs, judged: Sequence[Judgement]
) -> Iterator[tuple[int, bool]]:
    """For each comparison with a promise that an integer model speaks for: its number, and whether the model is right.

    A miss changes no verdict, since it is the model's.
    """
    programs, predicted = calls.programs(image.format), dict[IntegerModel, Floats]()
    for number, (first, second) in enumerate(calls.job.comparisons):
        model, output = programs[first].model, outputs[first][1]
        if second is None and model and not (isinstance(output, Failure) or image.is_empty):
            if model not in predicted:
                predicted[model] = predict_levels(model, image.values, image.case.rough_size)
            values = image.shared.planes_of(output)
            is_right = values.shape == predicted[model].shape and not (values != predicted[model]).any()
            if is_right or not judged[number].known:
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
