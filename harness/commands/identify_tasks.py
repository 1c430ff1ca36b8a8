"""A worker's part in `identify`: what a resizer does at ties, and whether any convention could describe it."""

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.cases import Case
from resizecheck.cases.content import image_for
from resizecheck.judge.output import Failure, judge
from resizecheck.oracles.input_image import Trial
from resizecheck.oracles.matching import match
from resizecheck.runner.calling import Calls
from resizecheck.runner.job import Job

_CASE = Case((23, 19), (14, 31))
_TOLERANCE = 0.02  # of the value range: beyond any arithmetic


def tie_rule(calls: Calls, cases: list[Case]) -> str:
    """For a resizer that picks pixels."""
    fits = {"up": True, "down": True}
    for trial, ((expectation, outcome),) in calls.outputs(cases):
        side = judge(trial, expectation, outcome)
        if side.match and side.values is not None:
            for rule in fits:
                plan = side.match.plan.with_convention(side.match.plan.convention._replace(ties=rule))
                fits[rule] = fits[rule] and match(trial, plan, side.values) is not None
    if fits["up"] == fits["down"]:
        return "none among the cases" if fits["up"] else "either pixel, depending on the size"
    return "always the later pixel" if fits["up"] else "always the earlier pixel"


def obstacle(calls: Calls, job: Job) -> str | None:
    """Which property of every convention it lacks. Values stay in the middle of the range, where nothing clips."""
    dtype = "float32" if "float32" in job.dtypes else job.dtypes[0]
    trial = Trial(_CASE, image_for(_CASE, dtype, job.channels[0]))
    low, high = trial.limits

    def resized(shares: Floats) -> Floats:
        output = calls.one(0, trial, (low + shares * (high - low)).astype(trial.image.dtype))
        if isinstance(output, Failure) or output.shape != (*_CASE.rough_size, trial.channels):
            raise ValueError
        return output.astype(np.float64)

    noise = image_for(_CASE, "float64", trial.channels) - 0.5
    one, other = 0.5 + noise / 2, 0.5 + noise[::-1, ::-1] / 2
    try:
        flat = resized(np.full(noise.shape, 0.5))
        unit = float(np.abs(resized(np.full(noise.shape, 0.75)) - flat).max()) * 4 or high - low
        if not np.array_equal(resized(one), resized(one), equal_nan=True):
            return "it is not deterministic: the same image gave two results"
        if not np.abs(resized((one + other) / 2) - (resized(one) + resized(other)) / 2).max() <= _TOLERANCE * unit:
            return "it is not linear: the mean of two images does not give the mean of their results"
        product = resized(0.5 + noise[:, :1] * noise[:1]) - flat
    except ValueError:
        return None
    left, strengths, right = np.linalg.svd(product[:, :, 0])
    if np.abs(product[:, :, 0] - strengths[0] * np.outer(left[:, 0], right[0])).max() > _TOLERANCE * unit / 2:
        return "it is not separable: it cannot be done as one pass for each axis"
    return None
