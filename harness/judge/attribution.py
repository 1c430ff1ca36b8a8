"""A verdict and a cause for each value in which two outputs differ.

The way from one output to the other is taken in steps: its own ties and faults, then one part of the convention
at a time. The steps add up to the difference, and a value goes to the step that moves it most.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, Indices
from resizecheck.convention import Convention
from resizecheck.judge.output import ROUNDING, TIE, Judgement, Side
from resizecheck.judge.swaps import explain
from resizecheck.oracles.bounds import bound_on
from resizecheck.oracles.input_image import Route, Trial
from resizecheck.oracles.prediction import Plan, plan_for

# The border comes last, so that it is the only cause whenever it can be.
_PARTS = {
    "premultiplied": ("premultiplied",),
    "unchanged": ("unchanged",),
    "grid": ("grid", "nearest_mode"),
    "smoothing": ("smoothing",),
    "antialias": ("antialias",),
    "kernel": ("kernel", "cubic_coeff_a", "shrink_kernel"),
    "border": ("border", "fill"),
}


class Step(NamedTuple):
    verdict: str
    cause: str
    change: Floats


class Attribution(NamedTuple):
    causes: list[tuple[str, str]]
    """Verdict and cause. The first is `exact`."""
    labels: Indices
    """For each value, its place in `causes`."""
    gap: Floats


def attribute(
    trial: Trial, sides: tuple[Side, Side], names: tuple[str, str], pair: Judgement, shown: list[Floats]
) -> Attribution:
    """`pair` is their verdict as a whole, and `shown` their values, with no colour weighted by alpha."""
    first, second = sides
    gap = np.nan_to_num(shown[0] - shown[1], nan=np.inf)
    if first.holes is not None and second.holes is not None:
        gap[first.holes & second.holes] = 0
    # Faults that both sides share are part of their common convention.
    plans = [
        side.match.plan
        if side.match and pair.verdict != "bug"
        else plan_for(side.expectation.convention, trial.case, gap.shape[1:])
        for side in sides
    ]
    bound = sum(bound_on(trial, plan).widest for plan in plans)
    causes, labels = [("exact", ""), ("rounding", ROUNDING)], (gap != 0).astype(np.int64)
    beyond = np.abs(gap) > bound
    if beyond.any():
        largest = np.zeros(gap.shape)
        for verdict, cause, change in _steps(trial, sides, names, plans):
            size = np.nan_to_num(np.abs(change), nan=np.inf)
            if verdict == "border":  # only where nothing else is needed
                size = np.where((np.abs(gap - change) <= bound) | (largest < 1e-9 * size), np.inf, 0)
            labels[beyond & (size > largest)] = len(causes)
            largest = np.maximum(largest, size)
            causes.append((verdict, cause))
        if any(trial.premultiplies(plan.convention) for plan in plans):
            labels[beyond & (largest <= bound)] = len(causes)
            causes.append(("convention", "alpha: colours that are stored times alpha lose their low bits"))
    return Attribution(causes, labels, gap)


def _steps(trial: Trial, sides: tuple[Side, Side], names: tuple[str, str], plans: list[Plan]) -> Iterator[Step]:
    ties = []
    for side, name, plan, sign in zip(sides, names, plans, (1, -1), strict=True):
        assert side.values is not None
        promised = trial.reference(plan, _route(trial, side, plan))
        settled = side.match.expected if side.match else side.values
        if side.match is None or side.match.plan is not plan:
            fault = settled - promised
            cause = f"{'known bug' if side.judgement.known else 'unexplained'} in {name}: {side.judgement.cause}"
            yield Step("bug", cause, sign * np.where(np.abs(fault) <= bound_on(trial, plan).widest, 0, fault))
        if side.match:
            ties.append(
                sign * np.where(np.abs(side.values - settled) > side.match.bound.widest, side.values - settled, 0)
            )
    if ties:
        yield Step("tie", TIE, np.sum(ties, axis=0))

    ours, theirs = (plan.convention for plan in plans)
    routes = [_route(trial, side, plan) for side, plan in zip(sides, plans, strict=True)]
    clipped = [
        trial.reference(plan, route) - trial.reference(plan, Route()) for plan, route in zip(plans, routes, strict=True)
    ]
    yield Step("convention", _clipping(*routes), clipped[0] - clipped[1])
    between = list(_between(ours, theirs))
    for (_, before), (part, after) in pairwise(between):
        references = [_straight(trial, plans[0].with_convention(each)) for each in (before, after)]
        cause = explain(
            frozenset({part, "pick"} if part == "grid" and ours.nearest_mode != theirs.nearest_mode else {part}),
            ours,
            theirs,
        )
        yield Step("border" if part == "border" else "convention", cause, references[0] - references[1])


def _straight(trial: Trial, plan: Plan) -> Floats:
    planes = trial.reference(plan, Route())
    if trial.premultiplies(plan.convention):
        return np.concatenate([planes[:-1] * 255 / np.maximum(planes[-1], 0.5), planes[-1:]])
    return planes


def _between(ours: Convention, theirs: Convention) -> Iterator[tuple[str, Convention]]:
    yield "", ours
    for part, fields in _PARTS.items():
        if (swapped := ours._replace(**{field: getattr(theirs, field) for field in fields})) != ours:
            ours = swapped
            yield part, ours


def _route(trial: Trial, side: Side, plan: Plan) -> Route:
    return side.match.route if side.match else trial.routes(plan)[0]


def _clipping(ours: Route, theirs: Route) -> str:
    if ours.first_pass and theirs.first_pass and ours.first_pass != theirs.first_pass:
        return (
            f"pass order: both clip overshoot between passes, {ours.first_pass} first against {theirs.first_pass} first"
        )
    words = [
        "between passes" if route.first_pass else f"to the range of the {route.final}" if route.final else "none"
        for route in (ours, theirs)
    ]
    return f"clipping of overshoot: {words[0]} against {words[1]}"
