"""One resizer's output against what it promises."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, Image, Mask, largest, planar, smallest
from resizecheck.cases import Size
from resizecheck.cases.dtypes import dtype_name
from resizecheck.convention import Convention
from resizecheck.judge.symptoms import diagnose
from resizecheck.oracles import nonfinite
from resizecheck.oracles.caches import lazy
from resizecheck.oracles.differences import Difference, measure
from resizecheck.oracles.input_image import Trial, premultiply, without_stand_ins
from resizecheck.oracles.matching import Match, match, unexplained
from resizecheck.oracles.prediction import Plan, plan_for
from resizecheck.reference.sizing import output_sizes

ROUNDING = "arithmetic inside the derived bound"
NEAR_TIE = "a position within rounding of the line between two source pixels"
TIE = "the exact position is on the line between two source pixels, and either choice is legitimate"
SIZE_TIE = "length times scale factor is exactly on the size rule's line, and floating point decides"
REFUSED = "a clean refusal: it raises on this empty input or output"
EMPTIED = "an empty result, though not of the size that was asked for"
FROM_NOTHING = "a wrong result: it returns {}, although the input has none"

_NO_DIFFERENCE = Difference()
_CAUSES = {"exact": "", "rounding": ROUNDING, "tie": TIE}


@dataclass(frozen=True)
class Fault:
    """A known misbehaviour, described exactly enough to predict it."""

    key: str
    title: str
    alter: Callable[[Plan, Trial], Plan | None] = lambda plan, trial: None
    """The plan as the faulty code carries it out, or None where the fault does not act."""
    raises: Callable[[Trial, str], bool] = lambda trial, message: False
    """Whether this error on this input is the fault."""
    unsteady: Callable[[Match, Match, Trial], bool] = lambda one, other, trial: False
    """Whether it is the fault that two layouts, each with a legitimate output, do not give the same one."""


class Expectation(NamedTuple):
    convention: Convention
    faults: tuple[Fault, ...] = ()


class Failure(NamedTuple):
    """What a call gave in place of an image that can be judged."""

    verdict: str
    cause: str
    crashed: bool = False
    """The process died or hung, where a clean refusal would have raised."""


@dataclass(slots=True)
class Judgement:
    verdict: str
    cause: str = ""
    known: tuple[str, ...] = ()
    """The keys of the faults that explain it."""
    difference: Difference = _NO_DIFFERENCE
    actual: Floats | None = None
    expected: Floats | None = None
    wrong: Mask | None = None
    """The pixels that the verdict is about, where that is not simply those that differ most."""
    traits: frozenset[str] = frozenset()
    approximate: bool = False
    """`expected` stands in for values that are known only to within rounding."""


@dataclass
class Side:
    """A judged output, with what a comparison with another one needs."""

    expectation: Expectation
    judgement: Judgement
    values: Floats | None = None
    """In the units of the input."""
    match: Match | None = None
    """The plan that explains the values, known faults included."""
    dtype: str = ""
    """That of the output itself."""
    holes: Mask | None = None
    """Where the output has a NaN or infinity that is accounted for. `values` has the reference's there."""

    @property
    def is_faulty(self) -> bool:
        return (self.match is None and self.judgement.verdict != "exact") or bool(self.judgement.known)

    @lazy
    def extent(self) -> tuple[float, float]:
        assert self.values is not None
        return smallest(self.values), largest(self.values)


def judge(trial: Trial, expectation: Expectation, outcome: Image | Failure) -> Side:
    if isinstance(outcome, Failure):
        return Side(expectation, _failure(trial, expectation, outcome))
    if trial.is_empty:
        return Side(expectation, _on_empty(trial, expectation, outcome))

    convention, size = expectation.convention, outcome.shape[:-1]
    sizes = output_sizes(convention, trial.case)
    if flaw := _wrong_form(trial, convention, outcome, sizes):
        return Side(expectation, flaw)
    actual, dtype = to_input_units(trial, convention, outcome), dtype_name(outcome.dtype)
    plan = plan_for(convention, trial.case, size)
    holes = ~np.isfinite(actual) if trial.case.values else None
    seen, found = _attempt(trial, plan, actual, outcome)
    if found:
        verdict, cause = found.verdict, NEAR_TIE if found.near_tie else _CAUSES[found.verdict]
        if size != sizes[0]:
            verdict, cause = "tie", SIZE_TIE
        elif (
            verdict != "tie"
            and trial.holes is not None
            and not np.isfinite(actual[~nonfinite.weighted(trial, plan)]).all()
        ):
            verdict, cause = "rounding", nonfinite.ZERO_WEIGHT
        judgement = Judgement(verdict, cause, (), found.difference, seen, found.expected)
        return Side(expectation, judgement, seen, found, dtype, holes)

    for faults, faulty in faulty_plans(trial, plan, expectation.faults):
        as_faulty, found = _attempt(trial, faulty, actual, outcome)
        if found:
            judgement = known_judgement("bug", faults)
            judgement.expected = trial.reference(plan, trial.routes(plan)[0])
            judgement.difference = measure(as_faulty, judgement.expected)
            judgement.actual = as_faulty if trial.holes is None else seen
            return Side(expectation, judgement, as_faulty, found, dtype, holes)

    wrong, expected = unexplained(trial, plan, seen)
    symptom, traits = diagnose(trial, plan, seen, expected, wrong)
    difference = measure(seen, expected) if np.isfinite(seen).all() else _NO_DIFFERENCE
    judgement = Judgement("bug", symptom, (), difference, seen, expected, wrong, traits)
    if trial.holes is not None and plan.only_picks:  # shown as they are, not as their stand-ins
        judgement.actual, judgement.expected = actual, without_stand_ins(expected)
    elif trial.holes is not None:
        judgement.expected = np.where(nonfinite.weighted(trial, plan) & (seen != expected), np.nan, expected)
    return Side(expectation, judgement, seen, dtype=dtype)


def _attempt(trial: Trial, plan: Plan, actual: Floats, output: Image) -> tuple[Floats, Match | None]:
    """The values as they are held against this plan, and its match."""
    seen = nonfinite.excused(trial, plan, actual) if trial.case.values else actual
    found = match(trial, plan, seen)
    if found and trial.dtype == "int64" == output.dtype and plan.only_picks:
        # float64 has found the right pixels, and cannot tell whether their low bits came through.
        given = plan.misreads(trial.image) if plan.misreads else trial.image
        ends = (trial.image.min(), trial.image.max(), int(plan.fill))
        return seen, found if (np.isin(output, given) | np.isin(output, ends)).all() else None
    return seen, found


def _failure(trial: Trial, expectation: Expectation, failure: Failure) -> Judgement:
    if known := tuple(fault for fault in expectation.faults if fault.raises(trial, failure.cause)):
        return known_judgement(failure.verdict, known)
    if trial.is_empty and failure.verdict == "error" and not failure.crashed:
        return Judgement("unsupported", REFUSED)
    return Judgement(failure.verdict, failure.cause)


def _on_empty(trial: Trial, expectation: Expectation, output: Image) -> Judgement:
    """An empty output of the size that was asked for is right. No values can be."""
    batch = (0,) * (trial.case.layout == "empty_batch")
    shapes = [(*batch, *size, trial.channels) for size in output_sizes(expectation.convention, trial.case)]
    if not output.size and output.shape in shapes:
        return Judgement("exact")
    if not output.size:
        return Judgement("unsupported", EMPTIED)
    if output.shape in shapes:
        return _failure(trial, expectation, Failure("bug", FROM_NOTHING.format("values" if output.any() else "zeros")))
    return _failure(trial, expectation, Failure("bug", f"wrong output shape: {output.shape} in place of {shapes[0]}"))


def to_input_units(trial: Trial, convention: Convention, output: Image) -> Floats:
    """Colours that were weighted by alpha are judged so weighted, since at alpha 0 they are lost."""
    values = planar(output) * trial.limits[1] if convention.unit_range else trial.shared(output)
    return premultiply(values) if trial.premultiplies(convention) else values


def faulty_plans(trial: Trial, plan: Plan, faults: tuple[Fault, ...]) -> Iterator[tuple[tuple[Fault, ...], Plan]]:
    """The plan under each set of faults that all act on it, fewest first."""
    for count in range(1, len(faults) + 1):
        for chosen in combinations(faults, count):
            altered: Plan | None = plan
            for fault in chosen:
                altered = altered and fault.alter(altered, trial)
            if altered:
                yield chosen, altered


def known_judgement(verdict: str, faults: tuple[Fault, ...]) -> Judgement:
    return Judgement(verdict, "; ".join(fault.title for fault in faults), tuple(fault.key for fault in faults))


def _wrong_form(trial: Trial, convention: Convention, output: Image, sizes: list[Size]) -> Judgement | None:
    if output.shape[:-1] not in sizes or output.shape[-1] != trial.channels:
        return Judgement("bug", f"wrong output shape: {output.shape} in place of {(*sizes[0], trial.channels)}")
    promised = convention.output or trial.dtype
    if promised != "any" and dtype_name(output.dtype) != promised:
        return Judgement("bug", f"wrong output dtype: {output.dtype} in place of {promised}")
    return None
