"""Whether a prediction explains an output, allowing for rounding and for the choices that it leaves open.

At a tie, a nearest mode may take either neighbour, if all channels take the same one. A blend or a third pixel is a
bug, and so is a break of a tie rule that the call names. For kernels that end in a step (box, Gaussian), a pixel
exactly on the end may count or not, but a pixel that both neighbouring boxes drop is a bug. Where length times scale
factor lies exactly on a size rule's line, the size that floating point gives is a tie too: 49 x (2 / 49) is just under
2.

On long axes a position can come within floating-point error of such a line without being on it. Taking the other side
there is `rounding`.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from resizecheck.base.arrays import Floats, Image, Mask
from resizecheck.base.causes import NEAR_TIE, NO_CAUSE, ROUNDING, TIE, Cause
from resizecheck.base.loops import gaps, within
from resizecheck.base.verdicts import Verdict
from resizecheck.cases.dtypes import integer_limits, numpy_dtype, unit_roundoff
from resizecheck.oracles import nonfinite
from resizecheck.oracles.axis_weights import AxisWeights
from resizecheck.oracles.bounds import Bound, position_error
from resizecheck.oracles.differences import Difference, measure
from resizecheck.oracles.expected_values import Clipping
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.prediction import Fits, Prediction, anywhere
from resizecheck.oracles.resize_weights import ResizeWeights

REFERENCE_ERROR = 1e-13  # of the largest value: what float64 itself can be off by
_EXACT, _ROUNDING = (Verdict.EXACT, NO_CAUSE), (Verdict.ROUNDING, ROUNDING)
_TIE, _NEAR_TIE = (Verdict.TIE, TIE), (Verdict.ROUNDING, NEAR_TIE)


@dataclass(slots=True)
class Match:
    """A prediction that explains an output."""

    verdict: Verdict
    """One of `exact`, `rounding` and `tie`."""
    cause: Cause
    prediction: Prediction
    clipping: Clipping
    bound: Bound
    values: Floats
    """The output's values, as they were held against the prediction."""
    expected: Floats
    """The reference, with every open choice settled the default way."""
    difference: Difference
    is_literal: bool = True
    """The difference is that of the values as they are, so that 0 means equal."""
    known: tuple[str, ...] = ()
    """The keys of the known faults that are part of the prediction."""


def match_output(image: InputImage, prediction: Prediction, output: Image, values: Floats) -> Match | None:
    """How the prediction explains the output, if it does. `values` are the output's, in the units of the input."""
    found = match(image, prediction, nonfinite.excused(image, prediction, values) if image.case.values else values)
    if found and image.dtype == "int64" == output.dtype and prediction.weights.only_picks:
        # float64 has found the right pixels, and cannot tell whether their low bits came through.
        ends = (image.pixels.min(), image.pixels.max(), int(prediction.weights.fill))
        return found if (np.isin(output, prediction.input_of(image).pixels) | np.isin(output, ends)).all() else None
    return found


def match(image: InputImage, prediction: Prediction, actual: Floats) -> Match | None:
    weights, (bound, clippings) = prediction.weights, prediction.allowance(image)
    # Resizers that pick pixels often give the same output. Two filters seldom share both values and bound.
    if not weights.only_picks or weights.reads_fill or type(prediction) is not Prediction:
        return _match(image, prediction, actual, bound, clippings)
    key = (id(actual), weights.axes, weights.extras, bound, weights.convention.arithmetic.position)
    if (earlier := image.shared.matches.get(key)) is None:
        # The values are kept beside the match, so that no other array can get their id.
        earlier = image.shared.matches[key] = _match(image, prediction, actual, bound, clippings), actual
    same: Match | None = earlier[0]
    return same and Match(
        same.verdict, same.cause, prediction, clippings[0], bound, actual, same.expected, same.difference
    )


def _match(
    image: InputImage, prediction: Prediction, actual: Floats, bound: Bound, clippings: list[Clipping]
) -> Match | None:
    weights = prediction.weights
    for clipping in clippings:
        expected, seen = prediction.values(image, clipping), prediction.normalised(image, clipping, actual)
        difference = measure(seen, expected)
        gap = difference.largest
        if gap <= min(bound) or (gap <= bound.widest and within(seen, expected, *bound).all()):
            found = Match(*_EXACT, prediction, clipping, bound, actual, expected, difference, seen is actual)
            if gap and not _is_exact(image, found, seen):
                found.verdict, found.cause = _ROUNDING
            return found
    for (outcome, slacks), clipping in product(_open_choices(weights), clippings):
        fits = _fits_of_choices(image, prediction, actual, clipping, slacks)
        if fits and anywhere(fits).all() and prediction.allows(fits):
            expected = prediction.values(image, clipping)
            return Match(*outcome, prediction, clipping, bound, actual, expected, measure(actual, expected))
    return None


def _open_choices(weights: ResizeWeights) -> Iterator[tuple[tuple[Verdict, Cause], list[float]]]:
    """Exact ties, then positions near one, if there are any: the verdict, and how near on each axis."""
    if any(axis.least_margin == 0 for axis in weights.axes):
        yield _TIE, [0.0] * len(weights.axes)
    slacks = _position_errors(weights)
    if any(map(AxisWeights.comes_near, weights.axes, slacks)):
        yield _NEAR_TIE, slacks


def _position_errors(weights: ResizeWeights) -> list[float]:
    return [position_error(axis, weights.convention.arithmetic) for axis in weights.axes]


def fits_with(image: InputImage, found: Match, actual: Floats, clipping: Clipping) -> bool:
    """Whether these values are inside the match's bound, under this clipping and with no tie left open."""
    seen = found.prediction.normalised(image, clipping, actual)
    return bool(within(seen, found.prediction.values(image, clipping), *found.bound).all())


def under_each_clipping(image: InputImage, found: Match) -> Iterator[Match]:
    """The match under each clipping that fits. `match` stops at the first, which need not be the closest."""
    for clipping in found.prediction.clippings(image):
        if fits_with(image, found, found.values, clipping):
            expected = found.prediction.values(image, clipping)
            yield replace(found, clipping=clipping, expected=expected, difference=measure(found.values, expected))


def unexplained(image: InputImage, prediction: Prediction, actual: Floats) -> tuple[Mask, Floats]:
    """The pixels that no legitimate choice explains, and the reference under the clipping that leaves fewest."""
    bound, attempts = prediction.bound(image), []
    for clipping in prediction.clippings(image):
        expected = prediction.values(image, clipping)
        fits = _fits_of_choices(image, prediction, actual, clipping, _position_errors(prediction.weights))
        attempts.append((~(anywhere(fits) if fits else within(actual, expected, *bound)), expected))
    return min(attempts, key=lambda attempt: int(attempt[0].sum()))


def _is_exact(image: InputImage, found: Match, seen: Floats) -> bool:
    """Whether the values are the reference's, stored as well as their dtype allows."""
    widest, stored_as = found.difference.largest, image.stored_as(found.prediction.weights.convention)
    peak = max(-image.limits[0], image.limits[1])
    noise = 0.0 if image.pixels.itemsize == 8 else REFERENCE_ERROR * peak
    if widest <= noise:
        return True
    if integer_limits(stored_as):
        return widest <= 0.5 + noise
    if widest > 2 * unit_roundoff(stored_as) * peak:
        return False
    return gaps(seen, found.expected.astype(numpy_dtype(stored_as)).astype(np.float64))[0] <= noise


def _fits_of_choices(
    image: InputImage, prediction: Prediction, actual: Floats, clipping: Clipping, slacks: list[float]
) -> Fits:
    """The pixels that each way to settle the ties explains. Empty if there is no tie to settle."""
    weights = prediction.weights
    if all(axis.least_margin > slack for axis, slack in zip(weights.axes, slacks, strict=True)):
        return {}
    bound, fits, excused = prediction.bound(image), {}, None
    if image.nonfinite_mask is not None and not weights.only_picks:
        # A NaN that is accounted for has been given the default choice's value, and fits any other choice too.
        excused = actual == prediction.values(image, clipping)
    for settled in product(*(axis.tie_choices(slack) for axis, slack in zip(weights.axes, slacks, strict=True))):
        choices, axes = zip(*settled, strict=True)
        expected = prediction.values(image, clipping, axes)
        seen = prediction.normalised(image, clipping, actual, axes)
        fits[choices] = within(seen if excused is None else np.where(excused, expected, seen), expected, *bound)
    return fits
