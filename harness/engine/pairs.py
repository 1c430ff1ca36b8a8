"""Two judged outputs against each other.

Each side has been held to its own reference. So where both fit, swapping the fields in which the two
conventions differ reproduces the difference, and where one does not, no convention can.
"""

from collections.abc import Sequence
from math import isfinite

import numpy as np

from resizecheck.engine.arrays import Floats
from resizecheck.engine.axis import Axis
from resizecheck.engine.bounds import bound_on
from resizecheck.engine.caches import remembered
from resizecheck.engine.judge import NEAR_TIE, ROUNDING, SIZE_TIE, TIE, Judgement, Side, faulty_plans
from resizecheck.engine.matching import Difference, Match, fits_route, match, measure
from resizecheck.engine.nonfinite import ZERO_WEIGHT
from resizecheck.engine.plan import Plan, plan_for
from resizecheck.engine.reference import Route, Trial
from resizecheck.engine.sizing import output_sizes
from resizecheck.engine.swaps import ONLY_VALUE_RANGE, explain, geometry_swaps
from resizecheck.verdicts import worst

Names = tuple[str, str]


class Pairs:
    """The comparisons of one trial. Outputs that are known to be equal are compared with a third only once."""

    def __init__(self, trial: Trial, sides: Sequence[Side], names: Sequence[str]) -> None:
        self._trial, self._sides, self._names = trial, sides, names
        self._contents = [
            id(side.match.expected if side.match and side.match.difference.largest == 0 else side.values)
            for side in sides
        ]
        self._measured: dict[tuple[int, int], Difference] = {}

    def judge(self, one: int, other: int) -> Judgement:
        trial, first, second = self._trial, self._sides[one], self._sides[other]
        if first.values is None or second.values is None:
            if first.judgement.verdict == second.judgement.verdict == "exact":  # both are empty
                return first.judgement
            return _blame((self._names[one], self._names[other]), first, second)
        if first.values.shape != second.values.shape:
            return _size_mismatch(trial, first, second)
        if first.holes is None or second.holes is None:
            difference = self._difference(one, other, first.values, second.values)
        else:
            difference = measure(first.values, np.where(first.holes & second.holes, first.values, second.values))
            if (first.holes != second.holes).any() and not (is_faulty(first) or is_faulty(second)):
                return _other_spread(trial, first, second, difference)
        rescaled = first.expectation.convention.unit_range != second.expectation.convention.unit_range
        if difference.largest == 0 and not (rescaled and first.values.any()):
            return Judgement("exact", "", (), difference)

        if matches := _common_ground(trial, first, second):
            verdict, cause = _explain(trial, first, second, matches, difference.largest)
            shown = first.values, second.values
            if cause.startswith(ONLY_VALUE_RANGE):  # in the input's units the two would look equal
                shown = _as_returned(trial, first), _as_returned(trial, second)
            return Judgement(verdict, cause, (), difference, *shown)
        if first.match is second.match is None and difference.largest <= _plain_bound(trial, first, second):
            return Judgement("rounding", ROUNDING, (), difference, first.values, second.values)
        judgement = _blame((self._names[one], self._names[other]), first, second)
        judgement.actual, judgement.expected = first.values, second.values
        if isfinite(difference.largest):
            judgement.difference = difference
        return judgement

    def _difference(self, one: int, other: int, first: Floats, second: Floats) -> Difference:
        key = self._contents[one], self._contents[other]
        if (difference := self._measured.get(key)) is None:
            difference = Difference(values=first.size) if key[0] == key[1] else measure(first, second)
            self._measured[key] = difference
        return difference


def _other_spread(trial: Trial, first: Side, second: Side, difference: Difference) -> Judgement:
    """Both keep their promise, and one has NaN or infinity where the other has a number."""
    assert first.match is not None
    assert second.match is not None
    verdict, cause = _explain(trial, first, second, (first.match, second.match), difference.largest)
    ours, theirs = [np.where(side.holes, np.nan, side.values) for side in (first, second)]  # type: ignore[arg-type]
    spreads = verdict == "rounding" and trial.holes is not None
    return Judgement(verdict, ZERO_WEIGHT if spreads else cause, (), difference, ours, theirs)


def _as_returned(trial: Trial, side: Side) -> Floats:
    assert side.values is not None
    return side.values / trial.limits[1] if side.expectation.convention.unit_range else side.values


def _blame(names: Names, *sides: Side) -> Judgement:
    """The pair takes the verdict of the side at fault. A new fault outranks whatever the other side has."""
    chosen = [(name, side.judgement) for name, side in zip(names, sides, strict=True) if is_faulty(side)]
    if len(chosen) > 1:
        chosen = [(name, each) for name, each in chosen if not each.known and each.verdict != "unsupported"] or chosen
        verdict = worst(judgement.verdict for _, judgement in chosen)
        chosen = [(name, judgement) for name, judgement in chosen if judgement.verdict == verdict]
    (name, judgement), *others = chosen
    cause, known = f"{name}: {judgement.cause}", judgement.known
    for name, other in others:
        cause, known = f"{cause}; {name}: {other.cause}", tuple(dict.fromkeys(known + other.known))
    return Judgement(judgement.verdict, cause, known, wrong=judgement.wrong, traits=judgement.traits)


def is_faulty(side: Side) -> bool:
    return (side.match is None and side.judgement.verdict != "exact") or bool(side.judgement.known)


def _size_mismatch(trial: Trial, first: Side, second: Side) -> Judgement:
    """Sizes that are wrong never get here, so both follow their own rule."""
    ours, theirs = first.expectation.convention, second.expectation.convention
    if output_sizes(ours, trial.case)[0] == output_sizes(theirs, trial.case)[0]:
        return Judgement("tie", SIZE_TIE)
    rules = [f"{c.size_rule}" + (f", at least {c.smallest_size}" if c.smallest_size else "") for c in (ours, theirs)]
    return Judgement("convention", f"size rule: {rules[0]} against {rules[1]}")


def _common_ground(trial: Trial, first: Side, second: Side) -> tuple[Match, Match] | None:
    """Both sides' matches, unless a fault that only one side has is part of the difference."""
    if first.match is None or second.match is None:
        return None
    if first.judgement.known == second.judgement.known:
        return first.match, second.match
    if shared := _shares_faults(trial, first, second):
        return first.match, shared
    if shared := _shares_faults(trial, second, first):
        return shared, second.match
    return None


def _shares_faults(trial: Trial, faulty: Side, other: Side) -> Match | None:
    """The other side's match, if it does what the faulty side's known faults do."""
    assert faulty.match is not None
    assert other.match is not None
    assert other.values is not None
    keys = faulty.judgement.known
    if not keys or not set(other.judgement.known) <= set(keys):
        return None
    ours, theirs = faulty.match.plan, other.match.plan
    # What is a fault on one side can be the convention that was asked for on the other.
    by_choice = (
        ours.axes[0].rule[:2] == theirs.axes[0].rule[:2] and ours.convention.grid != faulty.expectation.convention.grid
    )
    if by_choice and all(map(Axis.acts_like, ours.axes, theirs.axes)):
        return other.match
    faults = tuple(fault for fault in other.expectation.faults if fault.key in keys)
    if len(faults) < len(keys):
        return None
    plan = plan_for(other.expectation.convention, trial.case, other.values.shape[1:])
    altered = dict(faulty_plans(trial, plan, faults)).get(faults)
    return match(trial, altered, other.values) if altered else None


def _plain_bound(trial: Trial, *sides: Side) -> float:
    total = 0.0
    for side in sides:
        assert side.values is not None
        convention = side.expectation.convention
        plan = plan_for(convention, trial.case, side.values.shape[1:])
        total += bound_on(trial, plan).widest
    return total


def _explain(trial: Trial, first: Side, second: Side, matches: tuple[Match, Match], largest: float) -> tuple[str, str]:
    ours, theirs = matches
    conventions = ours.plan.convention, theirs.plan.convention
    bound = max(ours.bound) + max(theirs.bound)
    if largest > bound and ours.route == theirs.route and (usual := _by_geometry(ours.plan, theirs.plan)):
        return usual
    fields: frozenset[str] = frozenset()
    if largest > bound:
        fields = geometry_swaps(ours.plan.geometry, theirs.plan.geometry)
        if ours.route != theirs.route:
            fields |= _clipping(trial, ours, second, theirs) | _clipping(trial, theirs, first, ours)
    if conventions[0].unit_range != conventions[1].unit_range:
        fields |= {"unit_range"}
    if trial.kind.has_alpha and conventions[0].premultiplied != conventions[1].premultiplied:
        fields |= {"premultiplied"}
    if fields:
        return "border" if fields == {"border"} else "convention", explain(fields, *conventions)
    if largest <= bound:
        return "rounding", ROUNDING
    near = (ours.near_tie or theirs.near_tie) and "tie" not in (ours.verdict, theirs.verdict)
    return ("rounding", NEAR_TIE) if near else ("tie", TIE)


@remembered(1024)
def _by_geometry(ours: Plan, theirs: Plan) -> tuple[str, str] | None:
    """The commonest outcome of `_explain`, which holds for every image of the case."""
    first, second = ours.convention, theirs.convention
    if first.unit_range != second.unit_range or first.premultiplied != second.premultiplied:
        return None
    fields = geometry_swaps(ours.geometry, theirs.geometry)
    return ("border" if fields == {"border"} else "convention", explain(fields, first, second)) if fields else None


def _clipping(trial: Trial, clipped: Match, side: Side, other: Match) -> frozenset[str]:
    """The clipping that `clipped` goes through, `side` does not, and that makes a difference."""
    assert side.values is not None
    fields = set()
    first_pass, final = clipped.route
    if first_pass and first_pass != other.route.first_pass:
        opposite = Route("height" if first_pass == "width" else "width", final)
        clips_too = other.plan.convention.clip == "between_passes"
        fields.add(_PASS_ORDER if clips_too and fits_route(trial, other, side.values, opposite) else "between")
    if final and final != other.route.final:
        low, high = trial.extent if final == "input" else trial.limits
        slack = clipped.bound.widest + other.bound.widest
        if side.extent[0] < low - slack or side.extent[1] > high + slack:
            fields.add(f"clipping: only one side clips to the range of the {final}")
    return frozenset(fields)


_PASS_ORDER = "pass order: both clip between passes, and they start with different axes"
