"""Whether a plan explains an output, allowing for rounding and for the choices that it leaves open."""

from functools import reduce
from itertools import product
from operator import or_
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, Mask, largest
from resizecheck.cases.dtypes import integer_limits, numpy_dtype, unit_roundoff
from resizecheck.oracles.bounds import Bound, bound_on, position_error
from resizecheck.oracles.differences import Difference, measure
from resizecheck.oracles.input_image import Route, Trial
from resizecheck.oracles.prediction import Plan
from resizecheck.reference.sampling import Lean

_REFERENCE_ERROR = 1e-13  # of the largest value: what float64 itself can be off by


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
    bound, routes = bound_on(trial, plan), trial.routes(plan)
    if not plan.only_picks or plan.reads_fill:  # two filters seldom share both their values and their bound
        return _match(trial, plan, actual, bound, routes)
    key = (id(actual), plan.axes, plan.reading, bound, plan.convention.arithmetic.position)
    if (earlier := trial.matches.get(key)) is None:
        # The values are kept beside the match, so that no other array can get their id.
        earlier = trial.matches[key] = _match(trial, plan, actual, bound, routes), actual
    found: Match | None = earlier[0]
    return found and Match(found.verdict, plan, routes[0], *found[3:])


def _match(trial: Trial, plan: Plan, actual: Floats, bound: Bound, routes: list[Route]) -> Match | None:
    for route in routes:
        expected = trial.reference(plan, route)
        seen = _unwrapped(trial, plan, route, actual, bound) if plan.overflows else actual
        difference = measure(seen, expected)
        if difference.largest <= min(bound) or (
            difference.largest <= bound.widest and _within(seen, expected, bound).all()
        ):
            exact = not difference.largest or _is_exact(trial, seen, expected, difference.largest, plan)
            return Match("exact" if exact else "rounding", plan, route, bound, expected, difference)
    for near_tie, route in product(_open_choices(plan), routes):
        fits = _leaning_fits(trial, plan, actual, route, near_tie)
        if fits and _anywhere(fits).all() and (plan.may_drop_pixels or not _drops_a_pixel(plan, fits)):
            expected = trial.reference(plan, route)
            verdict = "rounding" if near_tie else "tie"
            return Match(verdict, plan, route, bound, expected, measure(actual, expected), near_tie)
    return None


def _open_choices(plan: Plan) -> list[bool]:
    """The values of `near_ties` that have something to settle, and something new."""
    arithmetic = plan.convention.arithmetic
    on_a_line = any(axis.least_margin == 0 for axis in plan.axes)
    near_a_line = any(axis.comes_near(position_error(axis, arithmetic)) for axis in plan.axes)
    return [False] * on_a_line + [True] * near_a_line


def fits_route(trial: Trial, found: Match, actual: Floats, route: Route) -> bool:
    seen = _unwrapped(trial, found.plan, route, actual, found.bound)
    return bool(_within(seen, trial.reference(found.plan, route), found.bound).all())


def unexplained(trial: Trial, plan: Plan, actual: Floats) -> tuple[Mask, Floats]:
    """The pixels that no legitimate choice explains, and the reference of the route that leaves fewest."""
    bound, attempts = bound_on(trial, plan), []
    for route in trial.routes(plan):
        expected = trial.reference(plan, route)
        fits = _leaning_fits(trial, plan, actual, route, near_ties=True)
        attempts.append((~(_anywhere(fits) if fits else _within(actual, expected, bound)), expected))
    return min(attempts, key=lambda attempt: int(attempt[0].sum()))


def _unwrapped(trial: Trial, plan: Plan, route: Route, actual: Floats, bound: Bound) -> Floats:
    """Under an overflow fault, the output with each value that the fault predicts put back at the range's end."""
    if not plan.overflows:
        return actual
    (low, high), unclipped = trial.limits, trial.reference(plan, Route(route.first_pass))
    for end, turn in ((high, high - low + 1), (low, low - high - 1)):
        wrapped = np.abs(actual + turn - unclipped) <= bound.widest
        lowest = (actual == low) & (unclipped + bound.widest >= high) & (high >= 2**31 - 1)
        actual = np.where(wrapped | lowest, end, actual)
    return actual


def _within(actual: Floats, expected: Floats, bound: Bound) -> Mask:
    """Per pixel, so that all channels have to make the same choice. NaN is never within."""
    gap = actual - expected
    each = (gap >= -bound.below) & (gap <= bound.above) if bound.widest else gap == 0
    inside: Mask = each[0] if len(each) == 1 else np.logical_and.reduce(each)
    return inside


def _is_exact(trial: Trial, actual: Floats, expected: Floats, widest: float, plan: Plan) -> bool:
    stored_as, peak = trial.stored_as(plan.convention), max(-trial.limits[0], trial.limits[1])
    noise = 0.0 if trial.image.itemsize == 8 else _REFERENCE_ERROR * peak
    if widest <= noise:
        return True
    if integer_limits(stored_as):
        return widest <= 0.5 + noise
    if widest > 2 * unit_roundoff(stored_as) * peak:
        return False
    return largest(np.abs(actual - expected.astype(numpy_dtype(stored_as)))) <= noise


Fits = dict[tuple[Lean | None, ...], Mask]


def _leaning_fits(trial: Trial, plan: Plan, actual: Floats, route: Route, near_ties: bool) -> Fits:
    """The pixels that each way of settling the ties explains; empty if there are none to settle."""
    slacks = {axis: position_error(axis, plan.convention.arithmetic) * near_ties for axis in plan.axes}
    if all(axis.least_margin > slack for axis, slack in slacks.items()):
        return {}
    bound, fits = bound_on(trial, plan), {}
    # A NaN that is accounted for has been given the default choice's value, and fits any other choice too.
    excused = None if trial.holes is None or plan.only_picks else actual == trial.reference(plan, route)
    for choice in product(*(axis.leanings(slacks[axis]) for axis in plan.axes)):
        leans, axes = zip(*choice, strict=True)
        expected = trial.reference(plan, route, axes)
        fits[leans] = _within(actual if excused is None else np.where(excused, expected, actual), expected, bound)
    return fits


def _anywhere(fits: Fits) -> Mask:
    return reduce(or_, fits.values())


def _drops_a_pixel(plan: Plan, fits: Fits) -> bool:
    """Whether two neighbouring outputs both have to leave out the source pixel between them."""
    for number, axis in enumerate(plan.axes):
        leans = {key: lean for key in fits if (lean := key[number]) is not None}
        if axis.tiles and leans:
            keeps_left = _anywhere({key: fits[key] for key, lean in leans.items() if lean.left})
            keeps_right = _anywhere({key: fits[key] for key, lean in leans.items() if lean.right})
            others = tuple(each for each in range(len(plan.axes)) if each != number)
            left, right = (np.asarray(keeps.all(axis=others)) for keeps in (keeps_left, keeps_right))
            if (~right[:-1] & ~left[1:]).any():
                return True
    return False
