"""One resizer's output against what it promises."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from resizecheck.convention import Convention
from resizecheck.engine.arrays import Floats, Image, Mask, planar
from resizecheck.engine.matching import Difference, Match, match, measure, unexplained
from resizecheck.engine.plan import Plan, plan_for
from resizecheck.engine.reference import Trial
from resizecheck.engine.sizing import output_sizes
from resizecheck.engine.symptoms import diagnose

ROUNDING = "arithmetic inside the derived bound"
NEAR_TIE = "a position within rounding of the line between two source pixels"
TIE = "the exact position is on the line between two source pixels, and either choice is legitimate"
SIZE_TIE = "length times scale factor is exactly on the size rule's line, and floating point decides"

_NO_DIFFERENCE = Difference()


@dataclass(frozen=True)
class Fault:
    """A known misbehaviour, described exactly enough to predict it."""

    key: str
    title: str
    alter: Callable[[Plan, Trial], Plan | None] = lambda plan, trial: None
    """The plan as the faulty code carries it out, or None where the fault does not act."""
    raises: Callable[[Trial, str], bool] = lambda trial, message: False
    """Whether this error on this input is the fault."""


class Expectation(NamedTuple):
    convention: Convention
    faults: tuple[Fault, ...] = ()


class Failure(NamedTuple):
    """What a call gave in place of an image that can be judged."""

    verdict: str
    cause: str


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

    @cached_property
    def extent(self) -> tuple[float, float]:
        assert self.values is not None
        return float(self.values.min()), float(self.values.max())


def judge(trial: Trial, expectation: Expectation, outcome: Image | Failure) -> Side:
    if isinstance(outcome, Failure):
        known = tuple(fault for fault in expectation.faults if fault.raises(trial, outcome.cause))
        return Side(expectation, known_judgement(outcome.verdict, known) if known else Judgement(*outcome))

    convention = expectation.convention
    sizes = output_sizes(convention, trial.case)
    if flaw := _wrong_form(trial, convention, outcome, sizes):
        return Side(expectation, flaw)
    actual, dtype = to_input_units(trial, convention, outcome), _dtype_name(outcome.dtype)
    plan = plan_for(convention, trial.case, outcome.shape[:2])
    if found := match(trial, plan, actual):
        verdict, cause = found.verdict, _cause_of(found)
        if outcome.shape[:2] != sizes[0]:
            verdict, cause = "tie", SIZE_TIE
        judgement = Judgement(verdict, cause, (), found.difference, actual, found.expected)
        return Side(expectation, judgement, actual, found, dtype)

    for faults, faulty in faulty_plans(trial, plan, expectation.faults):
        if found := match(trial, faulty, actual):
            judgement = known_judgement("bug", faults)
            judgement.actual, judgement.expected = actual, trial.reference(plan, trial.routes(plan)[0])
            judgement.difference = measure(actual, judgement.expected)
            return Side(expectation, judgement, actual, found, dtype)

    wrong, expected = unexplained(trial, plan, actual)
    symptom, traits = diagnose(trial, plan, actual, expected, wrong)
    difference = measure(actual, expected) if np.isfinite(actual).all() else _NO_DIFFERENCE
    judgement = Judgement("bug", symptom, (), difference, actual, expected, wrong, traits)
    return Side(expectation, judgement, actual, dtype=dtype)


@cache
def _dtype_name(dtype: "np.dtype[np.generic]") -> str:
    """NumPy works it out anew each time."""
    return dtype.name


def to_input_units(trial: Trial, convention: Convention, output: Image) -> Floats:
    values = planar(output)
    if convention.unit_range:
        values *= trial.limits[1]
    return values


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


def _cause_of(found: Match) -> str:
    return NEAR_TIE if found.near_tie else {"exact": "", "rounding": ROUNDING, "tie": TIE}[found.verdict]


def _wrong_form(trial: Trial, convention: Convention, output: Image, sizes: list[tuple[int, int]]) -> Judgement | None:
    if output.ndim != 3 or output.shape[:2] not in sizes or output.shape[2] != trial.channels:
        return Judgement("bug", f"wrong output shape: {output.shape} in place of {(*sizes[0], trial.channels)}")
    promised = convention.output or trial.dtype
    if promised != "any" and output.dtype != promised:
        return Judgement("bug", f"wrong output dtype: {output.dtype} in place of {promised}")
    return None
