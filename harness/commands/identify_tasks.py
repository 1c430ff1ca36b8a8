"""A worker's part in `identify`: what a resizer does at ties, and whether any convention could describe it."""

from collections.abc import Sequence

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.cases import Case
from resizecheck.cases.content import image_for
from resizecheck.convention import TieRule
from resizecheck.judge.judgement import Failure
from resizecheck.judge.output import judge_output
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.matching import match
from resizecheck.oracles.named_convention import ConventionOracle
from resizecheck.runner.calling import Calls
from resizecheck.runner.job import Job
from resizecheck.runner.processes import Processes

_CASE = Case((23, 19), (14, 31))
_TOLERANCE = 0.02  # of the value range: beyond any arithmetic


def find_tie_rule(processes: Processes, job: Job, cases: Sequence[Case]) -> str:
    """For a resizer that picks pixels."""
    fits: dict[TieRule, bool] = {"up": True, "down": True}
    for image, ((oracle, outcome),) in Calls(processes, job).outputs(cases):
        side = judge_output(image, oracle, outcome)
        if side.match and side.values is not None:
            for rule in fits:
                strict = ConventionOracle(oracle.convention._replace(ties=rule)).predict(
                    image.case, side.values.shape[1:]
                )
                fits[rule] = fits[rule] and match(image, strict, side.values) is not None
    if fits["up"] == fits["down"]:
        return "none among the cases" if fits["up"] else "either pixel, depending on the size"
    return "always the later pixel" if fits["up"] else "always the earlier pixel"


def find_obstacle(processes: Processes, job: Job) -> str | None:
    """Which property of every convention it lacks. Values stay in the middle of the range, where nothing clips."""
    dtype = "float32" if "float32" in job.dtypes else job.dtypes[0]
    image = InputImage.generated(_CASE, dtype, job.channels[0])
    calls, (low, high) = Calls(processes, job), image.limits

    def resized(shares: Floats) -> Floats:
        output = calls.one(0, image, (low + shares * (high - low)).astype(image.pixels.dtype))
        if isinstance(output, Failure) or output.shape != (*_CASE.rough_size, image.channels):
            raise ValueError
        return output.astype(np.float64)

    noise = image_for(_CASE, "float64", image.channels) - 0.5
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
