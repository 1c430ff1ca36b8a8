"""All the comparisons of a job on one trial."""

from dataclasses import replace

from resizecheck.base.arrays import Image
from resizecheck.cases.content import image_for, upstream_for
from resizecheck.judge.drift import judge_drift
from resizecheck.judge.gradients import judge_adjoint
from resizecheck.judge.layouts import dependence
from resizecheck.judge.output import Failure, Judgement, Side, judge
from resizecheck.judge.pairs import Pairs
from resizecheck.oracles.input_image import Trial
from resizecheck.runner.calling import Calls, Outputs
from resizecheck.runner.job import BACKWARD


def compare_all(calls: Calls, trial: Trial, outputs: Outputs) -> list[Judgement]:
    """In the order of the job's comparisons."""
    job, names, sides = calls.job, calls.names, [judge(trial, *output) for output in outputs]
    pairs, judged = Pairs(trial, sides, names), []
    if job.all_paired:
        pairs.measure_among(job.all_paired)
    unsteady = _unsteady(calls, trial, sides) if trial.case.layout and not job.drift else {}
    for first, second in job.comparisons:
        if second is None:
            judgement = unsteady.get(first) or sides[first].judgement
        elif second == BACKWARD:
            judgement = _gradient(calls, first, trial, sides[first], outputs[first][1])
        elif job.drift:
            judgement = judge_drift(trial, sides[first], sides[second])
        else:
            judgement = pairs.judge(first, second)
            for number in (first, second) if unsteady else ():
                if number in unsteady and not unsteady[number].known:
                    judgement = replace(
                        unsteady[number], cause=f"{names[number]}: {unsteady[number].cause}", actual=None
                    )
        judged.append(judgement)
    return judged


def _unsteady(calls: Calls, trial: Trial, sides: list[Side]) -> dict[int, Judgement]:
    """The subjects whose output is another one than in the usual layout."""
    case = trial.case.baseline()
    usual, found = Trial(case, image_for(case, trial.dtype, trial.channels)), {}
    for number, side in enumerate(sides):
        if side.match is not None:
            as_usual = judge(
                usual, calls.programs(usual.kind)[number].expectation, calls.one(number, usual, usual.image)
            )
            found[number] = dependence(trial, side, as_usual)
    return {number: judgement for number, judgement in found.items() if judgement}


def _gradient(calls: Calls, number: int, trial: Trial, side: Side, output: Image | Failure) -> Judgement:
    if refusal := calls.programs(trial.kind, backward=True)[number].refusal:
        return Judgement("unsupported", refusal)
    if isinstance(output, Failure) or (side.values is None and side.judgement.verdict != "exact"):
        return side.judgement
    upstream = upstream_for(output)
    outcome = calls.one(number, trial, trial.image, upstream)
    if isinstance(outcome, Failure):
        judgement = judge(trial, side.expectation, outcome).judgement
        return replace(judgement, cause=f"in the backward pass, {judgement.cause}")
    if trial.is_empty:
        return Judgement("bug", "a gradient from an empty output") if outcome.any() else Judgement("exact")
    return judge_adjoint(trial, side, upstream, outcome, lambda probe: calls.one(number, trial, probe))
