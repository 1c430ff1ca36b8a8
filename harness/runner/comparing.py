"""All the comparisons of a job on one image, each judged in full."""

from dataclasses import replace

from resizecheck.base.arrays import Image
from resizecheck.base.causes import Cause, CauseCode, Detail
from resizecheck.base.verdicts import Verdict
from resizecheck.cases.content import upstream_for
from resizecheck.judge.drift import judge_drift
from resizecheck.judge.gradients import judge_adjoint
from resizecheck.judge.judgement import Failure, JudgedOutput, Judgement
from resizecheck.judge.layouts import dependence
from resizecheck.judge.output import judge_output
from resizecheck.judge.pairs import Pairs
from resizecheck.oracles.input_image import InputImage
from resizecheck.runner.calling import Calls, SubjectOutputs
from resizecheck.runner.job import BACKWARD


def compare_all(calls: Calls, image: InputImage, outputs: SubjectOutputs) -> list[Judgement]:
    """The judgement of each of the job's comparisons, in their order."""
    return compared(calls, image, outputs, [judge_output(image, *output) for output in outputs])


def compared(calls: Calls, image: InputImage, outputs: SubjectOutputs, sides: list[JudgedOutput]) -> list[Judgement]:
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
