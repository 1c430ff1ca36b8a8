"""Whether a plan explains an output, allowing for rounding and for the choices that it leaves open."""

from itertools import product
from typing import NamedTuple

import numpy as np

from resizecheck.engine.arrays import Floats, Mask
from resizecheck.engine.bounds import Bound, bound_for, position_error, unit_roundoff
from resizecheck.engine.plan import Plan
from resizecheck.engine.reference import Route, Trial, integer_limits
from resizecheck.engine.sampling import Lean

_ONES = np.ones(1 << 16)
_REFERENCE_ERROR = 1e-13  # of the largest value: what float64 itself can be off by


class Difference(NamedTuple):
    """Totals over all values of actual - expected."""

    largest: float = 0.0
    absolute: float = 0.0
    signed: float = 0.0
    values: int = 0


def measure(actual: Floats, expected: Floats) -> Difference:
    """The hottest function of a sweep. On small arrays `dot` and `argmax` take half the time of `sum` and `max`."""
    gap = (actual - expected).ravel()
    ones = _ONES[: gap.size] if gap.size <= _ONES.size else np.ones(gap.size)
    signed = float(gap.dot(ones))
    np.abs(gap, gap)
    return Difference(gap.item(gap.argmax()), float(gap.dot(ones)), signed, gap.size)


class Match(NamedTuple):
    verdict: str
    """exact, rounding or tie."""
    plan: Plan
    route: Route
    bound: Bound
    expected: Floats
    """The reference, with every open choice settled the default way."""
    difference: Difference
    near_tie: bool = False


def match(trial: Trial, plan: Plan, actual: Floats) -> Match | None:
    stored_as = trial.stored_as(plan.convention)
    bound, routes = bound_for(plan, trial.limits, stored_as), trial.routes(plan)
    for route in routes:
        expected = trial.reference(plan, route)
        difference = measure(actual, expected)
        if difference.largest <= min(bound) or (
            difference.largest <= bound.widest and _within(actual, expected, bound).all()
        ):
            exact = _is_exact(actual, expected, difference.largest, stored_as, trial.limits[1])
            return Match("exact" if exact else "rounding", plan, route, bound, expected, difference)
    for near_tie, route in product((False, True), routes):
        fits = _leaning_fits(trial, plan, actual, route, _slacks(plan) if near_tie else (0.0, 0.0))
        if fits and _anywhere(fits).all() and (plan.may_drop_pixels or not _drops_a_pixel(plan, fits)):
            expected = trial.reference(plan, route)
            verdict = "rounding" if near_tie else "tie"
            return Match(verdict, plan, route, bound, expected, measure(actual, expected), near_tie)
    return None


def fits_route(trial: Trial, found: Match, actual: Floats, route: Route) -> bool:
    return bool(_within(actual, trial.reference(found.plan, route), found.bound).all())


def unexplained(trial: Trial, plan: Plan, actual: Floats) -> tuple[Mask, Floats]:
    """The pixels that no legitimate choice explains, and the reference of the route that leaves fewest."""
    bound = bound_for(plan, trial.limits, trial.stored_as(plan.convention))
    attempts = []
    for route in trial.routes(plan):
        expected = trial.reference(plan, route)
        fits = _leaning_fits(trial, plan, actual, route, _slacks(plan))
        attempts.append((~(_anywhere(fits) if fits else _within(actual, expected, bound)), expected))
    return min(attempts, key=lambda attempt: int(attempt[0].sum()))


def _within(actual: Floats, expected: Floats, bound: Bound) -> Mask:
    """Per pixel, so that all channels have to make the same choice. NaN is never within."""
    gap = actual - expected
    inside: Mask = np.logical_and.reduce((gap >= -bound.below) & (gap <= bound.above))
    return inside


def _is_exact(actual: Floats, expected: Floats, largest: float, stored_as: str, peak: float) -> bool:
    noise = _REFERENCE_ERROR * peak
    if largest <= noise:
        return True
    if integer_limits(stored_as):
        return largest <= 0.5 + noise
    if largest > 2 * unit_roundoff(stored_as) * peak:
        return False
    return bool(np.abs(actual - expected.astype(stored_as)).max() <= noise)


Fits = dict[tuple[Lean | None, Lean | None], Mask]


def _slacks(plan: Plan) -> tuple[float, float]:
    arithmetic = plan.convention.arithmetic
    return position_error(plan.rows, arithmetic), position_error(plan.columns, arithmetic)


def _leaning_fits(trial: Trial, plan: Plan, actual: Floats, route: Route, slacks: tuple[float, float]) -> Fits:
    """The pixels that each way of settling the ties explains; empty if there are none to settle."""
    if plan.rows.least_margin > slacks[0] and plan.columns.least_margin > slacks[1]:
        return {}
    bound = bound_for(plan, trial.limits, trial.stored_as(plan.convention))
    return {
        (row_lean, column_lean): _within(actual, trial.reference(plan, route, (rows, columns)), bound)
        for row_lean, rows in plan.rows.leanings(slacks[0])
        for column_lean, columns in plan.columns.leanings(slacks[1])
    }


def _anywhere(fits: Fits) -> Mask:
    explained: Mask = np.logical_or.reduce(list(fits.values()))
    return explained


def _drops_a_pixel(plan: Plan, fits: Fits) -> bool:
    """Whether two neighbouring outputs both have to leave out the source pixel between them."""
    for number, axis in enumerate(plan.axes):
        leans = {key: lean for key in fits if (lean := key[number]) is not None}
        if axis.tiles and leans:
            keeps_left = _anywhere({key: fits[key] for key, lean in leans.items() if lean.left})
            keeps_right = _anywhere({key: fits[key] for key, lean in leans.items() if lean.right})
            left, right = (np.asarray(keeps.all(axis=1 - number)) for keeps in (keeps_left, keeps_right))
            if (~right[:-1] & ~left[1:]).any():
                return True
    return False
