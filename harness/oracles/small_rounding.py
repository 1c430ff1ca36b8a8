"""The most that a fitted arithmetic may call rounding.

A function, a pipeline or a folder of files declares no arithmetic, so its rounding bound is a guess, and such a bound
grows with the ratio of the resize. So there a case is `rounding` only if no value is off by more than 4 levels of 255,
and their signed mean by no more than 1. That goes for each channel's own mean too, in an output of 64 pixels or more.
Other dtypes scale by their range. It holds against the reference, against another resizer and against a pin. Beside a
library, what that library is seen to be off by is allowed too.

Beyond that, a coarse arithmetic is a `convention` if it predicts the values, as rounding the weights to 8 bits does for
code that has such weights. Anything else is a `bug`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.base.causes import NEAR_TIE, TIE, Cause, CauseCode
from resizecheck.base.verdicts import Verdict
from resizecheck.convention import Arithmetic
from resizecheck.oracles.bounds import MOST_LEVELS
from resizecheck.oracles.differences import Difference, measure
from resizecheck.oracles.expected_values import Clipping
from resizecheck.oracles.halving import is_halved
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.matching import Match, under_each_clipping
from resizecheck.oracles.prediction import Prediction

MOST_MEAN = 1
TELLS_BIAS = 64  # values: the mean of fewer is mostly chance
FINE_BITS = 14
"""Fixed-point weights with fewer fractional bits are called coarse."""
ROUNDED_TWICE = 2  # levels: what both passes can lose by storing whole numbers
_LEAST_SHARE, _MOST_SHARE, _MOST_DOUBT = 0.5, 1.5, 0.15  # of a predicted error that shows, and that share's deviation

PredictedOutput = tuple[InputImage, Prediction, Floats]
"""An input, what exact weights make of it, and the values that came out."""


def level_of(image: InputImage) -> float:
    """One 255th of the image's range, and in integers at least 1."""
    return max((image.limits[1] - image.limits[0]) / 255, image.saturation is not None)


def is_small(difference: Difference, level: float, declared: Difference | None = None) -> bool:
    """Whether a difference may be rounding. `declared` is how far a library's side is from the reference."""
    most, most_mean = MOST_LEVELS * level, MOST_MEAN * level
    if declared:
        most, most_mean = max(most, declared.largest + level), most_mean + abs(declared.bias)
    return difference.largest <= most and abs(difference.bias) <= most_mean


def by_channel(difference: Difference, actual: Floats, expected: Floats) -> Difference:
    """With the bias of the channel that leans most, since too much red and too little blue cancel in the mean."""
    if len(actual) < 2 or actual[0].size < TELLS_BIAS or actual.shape != expected.shape:
        return difference
    with np.errstate(invalid="ignore"):
        means = (actual - expected).reshape(len(actual), -1).mean(axis=1)
    most = float(max(means, key=abs))
    # The difference may have left out values that are excused, such as NaN. Then these means say nothing.
    return difference._replace(signed=most * difference.values) if abs(most) <= 2 * difference.largest else difference


def held_to_small(image: InputImage, found: Match) -> Match | None:
    """The match of a fitted convention under its right name, or None if only a wide bound made it one."""
    level, arithmetic = level_of(image), found.prediction.weights.convention.arithmetic
    if found.verdict is not Verdict.ROUNDING or _is_small_match(found, level):
        return found
    if found.cause == NEAR_TIE:
        return replace(found, verdict=Verdict.TIE, cause=TIE)
    for other in under_each_clipping(image, found):  # a wide bound may have let in another than the output's own
        if _is_small_match(other, level):
            return other
    is_truncation = arithmetic.rounding == "truncate" and found.difference.largest <= ROUNDED_TWICE * level
    bits = arithmetic.weight_bits
    predictions = _with_rounded_weights(image, found.prediction, found.clipping, bits) if bits else ()
    errors = (by_channel(measure(found.values, each), found.values, each) for each in predictions)
    is_halving = arithmetic.halving and is_halved(image, found.values, arithmetic.halving)
    if (
        is_truncation
        or is_halving
        or _has_library_shortcuts(arithmetic)
        or any(is_small(each, level) for each in errors)
    ):
        cause = Cause(CauseCode.ARITHMETIC, (arithmetic_in_words(arithmetic), "exact"))
        return replace(found, verdict=Verdict.CONVENTION, cause=cause)
    return None


def _is_small_match(found: Match, level: float) -> bool:
    if found.difference.largest <= MOST_MEAN * level:
        return True
    return is_small(by_channel(found.difference, found.values, found.expected), level)


def _has_library_shortcuts(arithmetic: Arithmetic) -> bool:
    """Whether it has shortcuts that no fit guesses. A function has them from the library call that it wraps."""
    return bool(
        arithmetic.weight_error or arithmetic.levels_per_row or arithmetic.least_weight or arithmetic.table_steps
    )


def arithmetic_in_words(arithmetic: Arithmetic) -> str:
    parts = {
        f"{arithmetic.weight_bits}-bit weights": arithmetic.weight_bits,
        "weights from a table": arithmetic.table_steps or arithmetic.phase_steps,
        f"{arithmetic.accumulator} sums": not arithmetic.weight_bits,
        "rounded between passes": arithmetic.pass_rounding == "nearest",
        "truncated between passes": arithmetic.pass_rounding == "truncate",
        "truncated at the end": arithmetic.rounding == "truncate",
        "doubling by rounded-up averages of pairs": arithmetic.halving,
        f"stored as {arithmetic.stored_as}": arithmetic.stored_as,
    }
    return ", ".join(text for text, holds in parts.items() if holds)


def show_weights_of(bits: int, outputs: Sequence[PredictedOutput]) -> bool:
    """Whether the outputs depart from the reference in the way that rounding its weights to that many bits does."""
    errors, effects = [], []
    for image, prediction, actual in outputs:
        clipping = min(prediction.clippings(image), key=lambda c: measure(actual, prediction.values(image, c)).absolute)
        exact = prediction.values(image, clipping)
        errors.append(_centred(actual - exact))
        effects.append([_centred(each - exact) for each in _with_rounded_weights(image, prediction, clipping, bits)])
    return _shows_one(errors, effects)


def show_rounded_pass(outputs: Sequence[PredictedOutput]) -> bool:
    """Whether the outputs depart from the reference in the way that rounding the first pass to whole levels does."""
    errors, effects = [], []
    for image, prediction, actual in outputs:
        exact, axes = prediction.plainest_values(image), prediction.weights.smoothed_axes
        rounded = (axes[b].along(np.floor(axes[a].along(image.values, a) + 0.5), b) for a, b in ((-1, -2), (-2, -1)))
        errors.append(_centred(actual - exact))
        effects.append([_centred(each.clip(*image.limits) - exact) for each in rounded])
    return _shows_one(errors, effects)


def _shows_one(errors: Sequence[Floats], effects: Sequence[Sequence[Floats]]) -> bool:
    """Whether one of the effects shows in full in the errors. Both have an entry for each image."""
    for effect in map(np.concatenate, zip(*effects, strict=True)):
        error, power = np.concatenate(errors), effect @ effect
        share = error @ effect / power if power else 0
        if _LEAST_SHARE < share < _MOST_SHARE and np.std(error - share * effect) < _MOST_DOUBT * np.sqrt(power):
            return True
    return False


def _centred(errors: Floats) -> Floats:
    """The errors without their mean, since a bias says nothing about the weights."""
    centred: Floats = np.nan_to_num(errors - errors.mean(), posinf=0, neginf=0).ravel()
    return centred


def _with_rounded_weights(image: InputImage, prediction: Prediction, clipping: Clipping, bits: int) -> Iterator[Floats]:
    """The prediction's values under each usual way to give weights that many fractional bits."""
    axes, unit = prediction.weights.axes, 2.0**bits
    for ways in zip(*(_made_whole(axis.weights * unit) for axis in axes), strict=True):
        rounded = tuple(axis.with_weights(axis.index, whole / unit) for axis, whole in zip(axes, ways, strict=True))
        yield prediction.values(image, clipping, rounded)


def _made_whole(weights: Floats) -> Iterator[Floats]:
    """Whole weights: each rounded alone; with the largest making up the sum; and from rounded, raised or cut sums."""
    yield (nearest := np.rint(weights))
    is_largest = np.arange(weights.shape[1]) == weights.argmax(axis=1)[:, None]
    yield nearest + is_largest * np.rint(weights.sum(axis=1) - nearest.sum(axis=1))[:, None]
    sums = weights.cumsum(axis=1).round(6)
    yield from (np.diff(whole(sums), axis=1, prepend=0) for whole in (np.rint, np.ceil, np.floor))
