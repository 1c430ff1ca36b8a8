"""What a pin knows about one output: which of its convention's choices and known faults it shows.

That is enough to rebuild the output to within rounding, and for nearest modes exactly. Stored pins
depend on what these fields mean, so they may be added to but never changed.
"""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, Indices
from resizecheck.cases.dtypes import integer_limits, numpy_dtype
from resizecheck.convention import Convention
from resizecheck.judge.output import Expectation, Judgement, Side, faulty_plans, known_judgement
from resizecheck.ledger import LEDGER
from resizecheck.oracles.axis import Axis
from resizecheck.oracles.bounds import bound_on
from resizecheck.oracles.differences import Difference, measure
from resizecheck.oracles.input_image import Route, Trial
from resizecheck.oracles.matching import Match, fits_route
from resizecheck.oracles.prediction import Plan, plan_for

_OPEN_WITHIN = 2.0**-22  # times the length: how near a dividing line a position has to be for its pick to be recorded
_FAULTS = {bug.fault.key: bug.fault for bug in LEDGER}
_UNEXPLAINED = "an output that fits no convention"


class Behaviour(NamedTuple):
    failure: str = ""
    """error, unsupported, bug for a result that is no image of the right shape, or exact for a rightly empty one."""
    known: str = ""
    """The keys of its known faults, with + between them."""
    dtype: str = ""
    """The output's, where it is not the input's."""
    size: str = ""
    """The output size, where a scale factor decides it."""
    digest: str = ""
    """Only for an output that nothing explains: all that is known of it."""
    first_pass: str = ""
    row_ties: str = ""
    """A digit for each open row: 0 for the default choice, or else the number of the one taken.
    For a volume, those of its depth and a slash come first."""
    column_ties: str = ""


def record(trial: Trial, side: Side, digest: int) -> Behaviour:
    known = "+".join(side.judgement.known)
    if side.values is None:
        return Behaviour(failure=side.judgement.verdict, known=known, digest=f"{digest:x}")
    size = "x".join(map(str, side.values.shape[1:])) if trial.case.scale else ""
    plain = Behaviour(dtype="" if side.dtype == trial.dtype else side.dtype, size=size)
    if side.match is not None:
        found, plan = side.match, side.match.plan
        route = _closest_route(trial, found, side.values)
        ties = _ties_taken(trial, plan, route, side.values) if found.difference.largest else ("", "")
        if not any(ties) or fits_route(trial, found._replace(plan=_settled(plan, *ties)), side.values, route):
            return plain._replace(known=known, first_pass=route.first_pass or "", row_ties=ties[0], column_ties=ties[1])
    return plain._replace(digest=f"{digest:x}")


def rebuild(trial: Trial, convention: Convention, behaviour: Behaviour) -> Side:
    """The recorded side. Its values are the reference, rounded to its dtype; zeros if nothing explained it."""
    faults = tuple(_FAULTS[key] for key in behaviour.known.split("+") if key in _FAULTS)
    expectation, dtype = Expectation(convention, faults), behaviour.dtype or trial.dtype
    if behaviour.failure:
        causes = {"error": "it raised, hung or died", "unsupported": "it did not take this input", "exact": ""}
        judgement = Judgement(behaviour.failure, causes.get(behaviour.failure, "no image of the right shape"))
        return Side(expectation, known_judgement(behaviour.failure, faults) if faults else judgement)
    size = tuple(map(int, behaviour.size.split("x"))) if behaviour.size else trial.case.rough_size
    plan: Plan | None = plan_for(convention, trial.case, size)
    if plan and faults:
        plan = dict(faulty_plans(trial, plan, faults)).get(faults)
    if plan is None or behaviour.digest:
        return Side(expectation, Judgement("bug", _UNEXPLAINED), np.zeros((trial.channels, *size)), dtype=dtype)

    plan = _settled(plan, behaviour.row_ties, behaviour.column_ties)
    route = Route(behaviour.first_pass or None, trial.routes(plan)[0].final)
    stored_as, reference = trial.stored_as(convention), trial.reference(plan, route)
    if trial.holes is not None or trial.premultiplies(convention):  # it is judged in other units than it is stored in
        values = reference.copy()
    elif integer_limits(stored_as):
        values = np.floor(reference + 0.5)
    else:
        values = reference.astype(numpy_dtype(stored_as)).astype(np.float64)
    verdict = "tie" if behaviour.row_ties or behaviour.column_ties else "rounding"
    found = Match(verdict, plan, route, bound_on(trial, plan), reference, Difference(largest=np.inf))
    return Side(expectation, known_judgement("bug", faults) if faults else Judgement(verdict), values, found, dtype)


def _closest_route(trial: Trial, found: Match, values: Floats) -> Route:
    """Not merely one that fits: the closest still fits when another processor rounds otherwise."""
    routes = trial.routes(found.plan)
    fitting = [
        route for route in routes[1:] + routes[:1] if len(routes) > 1 and fits_route(trial, found, values, route)
    ]
    errors = {route: round(measure(values, trial.reference(found.plan, route)).absolute, 6) for route in fitting}
    return min(errors, key=errors.__getitem__, default=found.route)


def _choices(axis: Axis) -> tuple[Indices, list[Axis]]:
    """The open outputs, and the axis under the default choice and under each other one."""
    slack = _OPEN_WITHIN * axis.span.source
    if axis.samples.margin is None or axis.least_margin > slack:
        return np.zeros(0, np.int64), [axis]
    return np.flatnonzero(axis.samples.margin <= slack), [axis, *(leaned for _, leaned in axis.leanings(slack))]


def _ties_taken(trial: Trial, plan: Plan, route: Route, values: Floats) -> tuple[str, str]:
    opens, choices = zip(*map(_choices, plan.axes), strict=True)
    if not any(map(len, opens)):
        return "", ""
    errors = [np.abs(values - trial.reference(plan, route, axes)).sum(axis=0) for axes in product(*choices)]
    table, digits = np.reshape(errors, (*map(len, choices), *values.shape[1:])), []
    for number, outputs in enumerate(opens):
        others = [each for each in range(len(opens)) if each != number]
        by_output = table.min(axis=tuple(others)).sum(axis=tuple(each + 1 for each in others))
        digits.append("".join(map(str, by_output.round(9).argmin(axis=0)[outputs])).rstrip("0"))
    return "/".join(digits[:-1]).lstrip("/"), digits[-1]


def _settled(plan: Plan, row_ties: str, column_ties: str) -> Plan:
    """The plan with these choices made, and none left open."""
    axes, ties = [], ["", *row_ties.split("/"), column_ties]
    for axis, digits in zip(plan.axes, ties[-len(plan.axes) :], strict=True):
        outputs, choices = _choices(axis)
        index, weights = axis.index.copy(), axis.weights.copy()
        for output, digit in zip(outputs, digits, strict=False):
            chosen = choices[int(digit) % len(choices)]
            index[output], weights[output] = chosen.index[output], chosen.weights[output]
        axes.append(axis.with_weights(index, weights) if len(outputs) else axis)
    return replace(plan, axes=tuple(axes))
