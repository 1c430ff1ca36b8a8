"""Words for a wrong result that no known bug explains. They describe it; they never excuse it."""

import numpy as np

from resizecheck.base.arrays import Floats, Mask
from resizecheck.cases import Case
from resizecheck.oracles import nonfinite
from resizecheck.oracles.input_image import Trial
from resizecheck.oracles.prediction import Plan

DIRECTIONS = (
    "when enlarging",
    "when shrinking",
    "when one axis grows and the other shrinks",
    "at unchanged size",
)


def direction(case: Case) -> str:
    """Libraries branch on this, so two faults of one resizer tend to part along it."""
    pairs = list(zip(case.shape, case.rough_size, strict=True))
    grows, shrinks = any(m > n for n, m in pairs), any(m < n for n, m in pairs)
    return DIRECTIONS[grows + 2 * shrinks - 1]


def case_traits(case: Case, channels: int) -> frozenset[str]:
    """What is special about the input. A finding reports the traits that all its cases share."""
    traits = {
        "the size comes from a scale factor": case.scale is not None,
        f"the channel count is {channels}": True,
        f"the layout is {case.layout}": bool(case.layout),
        f"the values are {case.values}": bool(case.values),
        f"the input is {len(case.shape)}-D": len(case.shape) != 2,
    }
    for name, source, target in zip(
        ("width", "height", "depth"), case.shape[::-1], case.rough_size[::-1], strict=False
    ):
        traits |= {f"the input {name} is 1": source == 1, f"the output {name} is 1": target == 1}
    return frozenset(trait for trait, holds in traits.items() if holds)


def diagnose(trial: Trial, plan: Plan, actual: Floats, expected: Floats, wrong: Mask) -> tuple[str, frozenset[str]]:
    """The symptom, and the traits of the wrong values."""
    if not np.isfinite(actual).all():
        if trial.holes is None:
            return "NaN or infinity in the output", frozenset()
        has_reason = np.isfinite(actual[~nonfinite.weighted(trial, plan)]).all()
        return nonfinite.WRONG_KIND if has_reason else nonfinite.TOO_FAR, frozenset()
    if not wrong.any() and plan.only_picks:
        return "the low bits of int64 values change", frozenset()
    if not wrong.any():
        return "loses a source pixel: it lies on the line between two outputs and both drop it", frozenset()
    if (
        trial.holes is not None
        and not plan.only_picks
        and (nonfinite.weighted(trial, plan) & (actual != expected)).any()
    ):
        return nonfinite.LOST, frozenset()
    got, wanted = actual[:, wrong], expected[:, wrong]
    error, rank = got - wanted, wrong.ndim
    traits = {
        "the wrong values are in the first row or column": not wrong[(slice(1, None),) * rank].any(),
        "the wrong values are in the last row or column": not wrong[(slice(-1),) * rank].any(),
        "the wrong values are on the outer edge": not wrong[(slice(1, -1),) * rank].any(),
        "the wrong values are at ties": not wrong[np.ix_(*map(_untied, _margins(plan)))].any(),
        "the wrong values are 0": not got.any(),
        "the wrong values are too low": error.sum() < 0 and -error.min() > 2 * error.max(),
        "the wrong values are too high": error.sum() > 0 and error.max() > -2 * error.min(),
        "every output row repeats the first": rank > 1 and (actual == actual[..., :1, :]).all(),
        "every output column repeats the first": (actual == actual[..., :1]).all(),
        "values at the end of the range overflow": bool(trial.saturation and plan.gain > 1 + 1e-9)
        and bool((np.abs(error).max(axis=0) > 0.75 * (trial.limits[1] - trial.limits[0])).all()),
    }
    picks = plan.only_picks and plan.convention.kernel == "nearest"
    traits["it takes the wrong source pixel"] = (
        picks and np.isin(got, trial.image if trial.holes is None else trial.values).all()
    )
    symptom = "values that are not the nearest pixel's" if picks else "wrong values"
    return symptom, frozenset(trait for trait, holds in traits.items() if holds)


def _margins(plan: Plan) -> list[Floats]:
    return [np.ones(len(a.index)) if a.samples.margin is None else a.samples.margin for a in plan.axes]


def _untied(margin: Floats) -> Mask:
    return margin > 0
