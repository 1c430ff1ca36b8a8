"""Words for a wrong result that no known bug explains. They describe it; they never excuse it."""

import numpy as np

from resizecheck.cases import Case
from resizecheck.engine.arrays import Floats, Mask
from resizecheck.engine.plan import Plan
from resizecheck.engine.reference import Trial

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


def case_traits(trial: Trial) -> frozenset[str]:
    """What is special about the input. A finding reports the traits that all its cases share."""
    (height, width), (new_height, new_width) = trial.case.shape, trial.case.rough_size
    traits = {
        "the input height is 1": height == 1,
        "the input width is 1": width == 1,
        "the output height is 1": new_height == 1,
        "the output width is 1": new_width == 1,
        "the size comes from a scale factor": trial.case.scale is not None,
        f"the channel count is {trial.channels}": True,
    }
    return frozenset(trait for trait, holds in traits.items() if holds)


def diagnose(trial: Trial, plan: Plan, actual: Floats, expected: Floats, wrong: Mask) -> tuple[str, frozenset[str]]:
    """The symptom, and the traits of the wrong values."""
    if not np.isfinite(actual).all():
        return "NaN or infinity in the output", frozenset()
    if not wrong.any():
        return "loses a source pixel: it lies on the line between two outputs and both drop it", frozenset()
    got, wanted = actual[:, wrong], expected[:, wrong]
    traits = {
        "the wrong values are in the first row or column": not wrong[1:, 1:].any(),
        "the wrong values are in the last row or column": not wrong[:-1, :-1].any(),
        "the wrong values are on the outer edge": not wrong[1:-1, 1:-1].any(),
        "the wrong values are at ties": not wrong[np.ix_(*map(_untied, _margins(plan)))].any(),
        "the wrong values are 0": not got.any(),
        "the wrong values are too low": (got - wanted).sum() < 0 and -(got - wanted).min() > 2 * (got - wanted).max(),
        "the wrong values are too high": (got - wanted).sum() > 0 and (got - wanted).max() > -2 * (got - wanted).min(),
        "every output row repeats the first": (actual == actual[:, :1]).all(),
        "every output column repeats the first": (actual == actual[:, :, :1]).all(),
    }
    picks = plan.rows.rule.kernel[0] == plan.columns.rule.kernel[0] == plan.convention.kernel == "nearest"
    picks = picks and not any(plan.smoothing)
    traits["it takes the wrong source pixel"] = picks and np.isin(got, trial.values).all()
    symptom = "values that are not the nearest pixel's" if picks else "wrong values"
    return symptom, frozenset(trait for trait, holds in traits.items() if holds)


def _margins(plan: Plan) -> list[Floats]:
    return [np.ones(len(a.index)) if a.samples.margin is None else a.samples.margin for a in plan.axes]


def _untied(margin: Floats) -> Mask:
    return margin > 0
