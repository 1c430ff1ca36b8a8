"""Two judged outputs against each other.

Each side has been held to its own reference. So where both fit, swapping the fields in which the two
conventions differ reproduces the difference, and where one does not, no convention can.
"""

from collections.abc import Sequence
from itertools import combinations
from math import isfinite, prod

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.base.verdicts import VERDICTS
from resizecheck.judge.output import NEAR_TIE, ROUNDING, SIZE_TIE, TIE, Judgement, Side, faulty_plans
from resizecheck.judge.swaps import ONLY_VALUE_RANGE, explain, geometry_swaps
from resizecheck.oracles.axis import Axis
from resizecheck.oracles.bounds import bound_on
from resizecheck.oracles.caches import remembered
from resizecheck.oracles.differences import Difference, measure, measure_each
from resizecheck.oracles.input_image import Route, Trial
from resizecheck.oracles.matching import Match, fits_route, match
from resizecheck.oracles.nonfinite import ZERO_WEIGHT
from resizecheck.oracles.prediction import Plan, plan_for
from resizecheck.reference.sizing import output_sizes

_NO_FIELDS: frozenset[str] = frozenset()
_PASS_ORDER = "pass order: both clip between passes, and they start with different axes"


class Pairs:
    """The comparisons of one trial. Outputs that are known to be equal are compared with a third only once."""

    def __init__(self, trial: Trial, sides: Sequence[Side], names: Sequence[str]) -> None:
        self._trial, self._sides, self._names = trial, sides, names
        self._contents = [id(_content(side)) for side in sides]
        self._measured: dict[tuple[int, int], Difference] = {}

    def measure_among(self, numbers: Sequence[int]) -> None:
        """A head start for a caller that is going to judge every two of these sides."""
        size = prod(self._trial.case.rough_size) * self._trial.channels
        lines = {
            self._contents[number]: values.ravel()
            for number in numbers
            if (values := self._sides[number].values) is not None and values.size == size
        }
        differences = measure_each(combinations(lines.values(), 2), size)
        self._measured.update(zip(combinations(lines, 2), differences, strict=True))

    def judge(self, one: int, other: int) -> Judgement:
        trial, first, second = self._trial, self._sides[one], self._sides[other]
        ours, theirs = first.values, second.values
        if ours is None or theirs is None:
            if first.judgement.verdict == second.judgement.verdict == "exact":  # both are empty
                return first.judgement
            return self._blame(one, other)
        if ours.shape != theirs.shape:
            return _size_mismatch(trial, first, second)
        if first.holes is None or second.holes is None:
            key = self._contents[one], self._contents[other]
            difference = self._measured.get(key) or self._measure(key, ours, theirs)
        else:
            difference = measure(ours, np.where(first.holes & second.holes, ours, theirs))
            if (first.holes != second.holes).any() and not (first.is_faulty or second.is_faulty):
                return _other_spread(trial, first, second, difference)
        largest = difference.largest
        if largest == 0 and not (_is_rescaled(first) != _is_rescaled(second) and ours.any()):
            return Judgement("exact", "", (), difference)

        if matches := _common_ground(trial, first, second):
            verdict, cause = _explain(trial, first, second, matches, largest)
            if cause.startswith(ONLY_VALUE_RANGE):  # in the input's units the two would look equal
                ours, theirs = _as_returned(trial, first), _as_returned(trial, second)
            return Judgement(verdict, cause, (), difference, ours, theirs)
        if first.match is second.match is None and largest <= _plain_bound(trial, first, second):
            return Judgement("rounding", ROUNDING, (), difference, ours, theirs)
        judgement = self._blame(one, other)
        judgement.actual, judgement.expected = ours, theirs
        if isfinite(largest):
            judgement.difference = difference
        return judgement

    def _measure(self, key: tuple[int, int], ours: Floats, theirs: Floats) -> Difference:
        if key[0] == key[1]:
            difference = Difference(values=ours.size)
        else:
            mirrored = self._measured.get(key[::-1])
            difference = mirrored.reversed() if mirrored else measure(ours, theirs)
        self._measured[key] = difference
        return difference

    def _blame(self, one: int, other: int) -> Judgement:
        """The pair takes the verdict of the side at fault. A new fault outranks whatever the other side has."""
        first, second = self._sides[one], self._sides[other]
        if one != other and first.is_faulty and second.is_faulty and _weight(first) == _weight(second):
            ours, theirs = first.judgement, second.judgement
            cause = f"{self._names[one]}: {ours.cause}; {self._names[other]}: {theirs.cause}"
            known = tuple(dict.fromkeys(ours.known + theirs.known))
            return Judgement(ours.verdict, cause, known, wrong=ours.wrong, traits=ours.traits)
        at_fault = one if not second.is_faulty or (first.is_faulty and _weight(first) > _weight(second)) else other
        own = self._sides[at_fault].judgement
        cause = f"{self._names[at_fault]}: {own.cause}"
        return Judgement(own.verdict, cause, own.known, wrong=own.wrong, traits=own.traits)


def _content(side: Side) -> Floats | None:
    """The reference, which resizers share, if the side's values are exactly those."""
    found = side.match
    return found.expected if found and found.difference.largest == 0 and not found.plan.overflows else side.values


def _weight(side: Side) -> tuple[bool, int]:
    judgement = side.judgement
    return not judgement.known and judgement.verdict != "unsupported", VERDICTS.index(judgement.verdict)


def _is_rescaled(side: Side) -> bool:
    return side.expectation.convention.unit_range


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
    return side.values / trial.limits[1] if _is_rescaled(side) else side.values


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
    if first.judgement.known and (shared := _shares_faults(trial, first, second)):
        return first.match, shared
    if second.judgement.known and (shared := _shares_faults(trial, second, first)):
        return shared, second.match
    return None


def _shares_faults(trial: Trial, faulty: Side, other: Side) -> Match | None:
    """The other side's match, if it does what the faulty side's known faults do."""
    assert faulty.match is not None
    assert other.match is not None
    assert other.values is not None
    keys = faulty.judgement.known
    if not set(other.judgement.known) <= set(keys):
        return None
    ours, theirs = faulty.match.plan, other.match.plan
    # What is a fault on one side can be the convention that was asked for on the other.
    by_choice = (
        ours.axes[0].rule[:2] == theirs.axes[0].rule[:2] and ours.convention.grid != faulty.expectation.convention.grid
    )
    if by_choice and all(map(Axis.acts_like, ours.axes, theirs.axes)):
        return other.match
    faults = tuple([fault for fault in other.expectation.faults if fault.key in keys])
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
    beyond_rounding, clipping = largest > max(ours.bound) + max(theirs.bound), _NO_FIELDS
    if beyond_rounding and ours.route != theirs.route:
        clipping = _clipping(trial, ours, second, theirs) | _clipping(trial, theirs, first, ours)
    if named := _by_convention(ours.plan, theirs.plan, beyond_rounding, clipping, trial.has_alpha):
        return named
    if not beyond_rounding:
        return "rounding", ROUNDING
    near = (ours.near_tie or theirs.near_tie) and "tie" not in (ours.verdict, theirs.verdict)
    return ("rounding", NEAR_TIE) if near else ("tie", TIE)


@remembered(1024)
def _by_convention(
    ours: Plan, theirs: Plan, beyond_rounding: bool, clipping: frozenset[str], has_alpha: bool
) -> tuple[str, str] | None:
    """The verdict and its cause, if the two conventions differ in anything that acts here."""
    first, second = ours.convention, theirs.convention
    fields = geometry_swaps(ours.geometry, theirs.geometry) | clipping if beyond_rounding else clipping
    if first.unit_range != second.unit_range:
        fields |= {"unit_range"}
    if has_alpha and first.premultiplied != second.premultiplied:
        fields |= {"premultiplied"}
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
