"""What a pin knows about one output: which of its convention's choices and known faults it shows.

That is enough to rebuild the output to within rounding, and for nearest modes exactly. Stored pins
depend on what these fields mean, so they may be added to but never changed.
"""

from dataclasses import replace
from itertools import product
from typing import NamedTuple, cast

import numpy as np

from resizecheck.base.arrays import Floats, Indices
from resizecheck.base.causes import NO_CAUSE, Cause, Detail
from resizecheck.base.verdicts import Verdict
from resizecheck.cases.dtypes import integer_limits, numpy_dtype
from resizecheck.convention import Convention
from resizecheck.judge.judgement import JudgedOutput, Judgement, known_judgement
from resizecheck.ledger import LEDGER, WITHDRAWN
from resizecheck.oracles.axis_weights import AxisWeights
from resizecheck.oracles.bounds import MOST_LEVELS
from resizecheck.oracles.differences import Difference
from resizecheck.oracles.expected_values import Clipping, FirstPass
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.known_bugs import KnownBugOracle, with_faults
from resizecheck.oracles.matching import Match, fits_with, under_each_clipping
from resizecheck.oracles.named_convention import ConventionOracle
from resizecheck.oracles.prediction import Prediction
from resizecheck.oracles.small_rounding import level_of

_OPEN_WITHIN = 2.0**-22  # times the length: how near a dividing line a position has to be for its pick to be recorded
STANDS_FOR = MOST_LEVELS / 2
"""In levels of 255, how far a pinned output may be from the fitted convention that stands for it."""
_FAULTS = {bug.key: bug for bug in (*LEDGER, *WITHDRAWN)}
_FAILURES = {
    Verdict.EXACT: NO_CAUSE,
    Verdict.BUG: Cause(Detail.PINNED_MISSHAPEN),
    Verdict.UNSUPPORTED: Cause(Detail.PINNED_UNSUPPORTED),
    Verdict.ERROR: Cause(Detail.PINNED_ERROR),
}


class Behaviour(NamedTuple):
    failure: str = ""
    """error, unsupported, bug for a result that is no image of the right shape, or exact for a rightly empty one."""
    known: str = ""
    """The keys of the output's known faults, with + between them."""
    dtype: str = ""
    """The output's dtype, where it is not the input's."""
    size: str = ""
    """The output size, where a scale factor decides it."""
    digest: str = ""
    """The digest of an output that nothing explains, which is all that is known of it."""
    first_pass: str = ""
    row_ties: str = ""
    """A digit for each open row: 0 for the default choice, or else the number of the one taken.
    For a volume, those of its depth and a slash come first."""
    column_ties: str = ""


def unknown_keys(known: str) -> list[str]:
    """The keys in a behaviour's `known` that the ledger does not have."""
    return [key for key in known.split("+") if key and key not in _FAULTS]


def record(image: InputImage, side: JudgedOutput, digest: int) -> Behaviour:
    known = "+".join(side.judgement.known)
    if side.values is None:
        return Behaviour(failure=side.judgement.verdict.value, known=known, digest=f"{digest:x}")
    size = "x".join(map(str, side.values.shape[1:])) if image.case.scale else ""
    plain = Behaviour(dtype="" if side.dtype == image.dtype else side.dtype, size=size)
    if (found := side.match) and _is_near_enough(image, found):
        clipping = _closest_clipping(image, found)
        rows, columns = _ties_taken(image, found, clipping, side.values) if found.difference.largest else ("", "")
        if not (rows or columns) or fits_with(
            image, replace(found, prediction=_settled(found.prediction, rows, columns)), side.values, clipping
        ):
            return plain._replace(known=known, first_pass=clipping.first_pass or "", row_ties=rows, column_ties=columns)
    return plain._replace(digest=f"{digest:x}")


def _is_near_enough(image: InputImage, found: Match) -> bool:
    """Whether the match can stand for the output. A fitted one gets half of what rounding may be, a change the rest."""
    is_guess = found.prediction.weights.convention.is_fitted and found.verdict is not Verdict.TIE
    return not is_guess or found.difference.largest <= STANDS_FOR * level_of(image)


def rebuild(image: InputImage, convention: Convention, behaviour: Behaviour) -> JudgedOutput:
    """The recorded output. Its values are the reference, rounded to its dtype; zeros if nothing explains it."""
    keys, unknown = behaviour.known.split("+"), unknown_keys(behaviour.known)
    oracle = KnownBugOracle(ConventionOracle(convention), tuple(_FAULTS[key] for key in keys if key in _FAULTS))
    dtype, lost = behaviour.dtype or image.dtype, Cause(Detail.UNKNOWN_LEDGER_KEY, (", ".join(unknown),))
    if behaviour.failure:
        verdict = Verdict(behaviour.failure)
        failure = Judgement(verdict, lost if unknown else _FAILURES[verdict])
        return JudgedOutput(oracle, known_judgement(verdict, oracle, keys) if oracle.faults else failure)
    size = tuple(map(int, behaviour.size.split("x"))) if behaviour.size else image.case.rough_size
    prediction = with_faults(image, oracle.predict(image.case, size), oracle.faults)
    if prediction is None or behaviour.digest or unknown:
        judgement = Judgement(Verdict.BUG, lost if unknown else Cause(Detail.PINNED_UNFITTED))
        return JudgedOutput(oracle, judgement, np.zeros((image.channels, *size)), dtype=dtype)

    prediction = _settled(prediction, behaviour.row_ties, behaviour.column_ties)
    clipping = Clipping(cast(FirstPass, behaviour.first_pass) or None, prediction.clippings(image)[0].final)
    stored_as, reference = image.stored_as(convention), prediction.values(image, clipping)
    if image.nonfinite_mask is not None or image.premultiplies(convention):
        values = reference.copy()  # it is judged in other units than it is stored in
    elif integer_limits(stored_as):
        values = (
            np.trunc(reference.round(6)) if convention.arithmetic.rounding == "truncate" else np.floor(reference + 0.5)
        )
    else:
        values = reference.astype(numpy_dtype(stored_as)).astype(np.float64)
    verdict = Verdict.TIE if behaviour.row_ties or behaviour.column_ties else Verdict.ROUNDING
    bound = prediction.bound(image)
    found = Match(verdict, NO_CAUSE, prediction, clipping, bound, values, reference, Difference(np.inf))
    judgement = known_judgement(Verdict.BUG, oracle, keys) if oracle.faults else Judgement(verdict)
    return JudgedOutput(oracle, judgement, values, found, dtype)


def _closest_clipping(image: InputImage, found: Match) -> Clipping:
    """The clipping that fits best, and so still fits on another processor. Among equals the plainest comes last."""
    plainest, *others = found.prediction.clippings(image)
    fitting = under_each_clipping(image, found) if others else ()
    return min(
        fitting, key=lambda each: (round(each.difference.absolute, 6), each.clipping == plainest), default=found
    ).clipping


def _choices(axis: AxisWeights) -> tuple[Indices, list[AxisWeights]]:
    """The open outputs, and the axis under the default choice and under each other one."""
    slack = _OPEN_WITHIN * axis.span.source
    if axis.samples.margin is None or axis.least_margin > slack:
        return np.zeros(0, np.int64), [axis]
    return np.flatnonzero(axis.samples.margin <= slack), [axis, *(settled for _, settled in axis.tie_choices(slack))]


def _ties_taken(image: InputImage, found: Match, clipping: Clipping, values: Floats) -> tuple[str, str]:
    opens, choices = zip(*map(_choices, found.prediction.weights.axes), strict=True)
    if not any(map(len, opens)):
        return "", ""
    errors = [np.abs(values - found.prediction.values(image, clipping, axes)).sum(axis=0) for axes in product(*choices)]
    table, digits = np.reshape(errors, (*map(len, choices), *values.shape[1:])), []
    for number, outputs in enumerate(opens):
        others = [each for each in range(len(opens)) if each != number]
        by_output = table.min(axis=tuple(others)).sum(axis=tuple(each + 1 for each in others))
        digits.append("".join(map(str, by_output.round(9).argmin(axis=0)[outputs])).rstrip("0"))
    return "/".join(digits[:-1]).lstrip("/"), digits[-1]


def _settled(prediction: Prediction, row_ties: str, column_ties: str) -> Prediction:
    """The prediction with these choices made, and none left open."""
    axes, given, ties = [], prediction.weights.axes, ["", *row_ties.split("/"), column_ties]
    for axis, digits in zip(given, ties[-len(given) :], strict=True):
        outputs, choices = _choices(axis)
        index, weights = axis.index.copy(), axis.weights.copy()
        for output, digit in zip(outputs, digits, strict=False):
            chosen = choices[int(digit) % len(choices)]
            index[output], weights[output] = chosen.index[output], chosen.weights[output]
        axes.append(axis.with_weights(index, weights) if len(outputs) else axis)
    return prediction.with_weights(replace(prediction.weights, axes=tuple(axes)))
