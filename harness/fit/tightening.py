"""A function's arithmetic: loose while its geometry is looked for, and then as tight as its outputs allow."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple, get_args

import numpy as np

from resizecheck.cases.dtypes import integer_limits
from resizecheck.convention import DOUBLE, Arithmetic, Convention
from resizecheck.fit import precisions
from resizecheck.fit.probes import ImageCall, Observation
from resizecheck.fit.scoring import Candidate, missed_by
from resizecheck.oracles.expected_values import FirstPass
from resizecheck.oracles.halving import is_halved
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.matching import unexplained
from resizecheck.oracles.near_misses import AxisGrid, Grid, prediction_on
from resizecheck.oracles.small_rounding import ROUNDED_TWICE, show_rounded_pass

_STRAY_SHARE = 0.05  # arithmetic shows on most images; what fewer show is a fault, and must not loosen the bound
_USUAL_SHARE = 0.25  # nor may a coarse dtype that fewer outputs have
GROSS_ERROR = 0.03  # of the value range: beyond any arithmetic, so it says nothing about which one is used
_CHANNEL_BIAS = 0.3  # levels
_NUDGED = Grid(AxisGrid(shift=-0.49), AxisGrid(shift=-0.49))
_FOLLOWS_SHIFT = 0.4  # the correlation of the errors with what a shift does
_GAIN_AT_WHITE, _ENOUGH_VALUES = 0.5, 1000  # levels, and the values that it takes to see them
_FAINT_LEVELS, _FAINT_SHARE = 32, 2**-12  # the range of a faint image, in integers and in floats
_LEAST_TRUNCATED, _MOST_TRUNCATED = 0.2, 0.6  # levels on average: it takes off a half, or less if many values are whole
_LAST_BITS = 2e-7  # of the maximum: what a few steps in float32 cost
_MEAN_SHIFT = 0.1  # of the maximum: more than picking some pixels and leaving others usually moves it


class Form(NamedTuple):
    """How a function returns its values."""

    unit_range: bool
    arithmetic: Arithmetic


def for_diagnosis(loose: Candidate) -> Candidate:
    """The conventions without a table of weights, whose bound would hide a small mistake."""
    return {dtype: each._replace(arithmetic=_with_tables(each.arithmetic, ())) for dtype, each in loose.items()}


def is_rescaled(observations: Sequence[Observation]) -> bool:
    """Whether integers come back as floats divided by their type's maximum. A resize keeps an image's mean."""
    bright = [seen for seen in observations if seen.image.saturation and seen.image.extent[1] > 100]
    if not bright or any(seen.output.dtype.kind != "f" or (seen.output > 2).any() for seen in bright):
        return False
    shifts = [seen.output.mean(dtype=float) - seen.image.pixels.mean() / seen.image.limits[1] for seen in bright]
    return bool(np.median(np.abs(shifts)) < _MEAN_SHIFT) and any(np.ptp(seen.output) for seen in bright)


def loose_arithmetic(dtype: str, observations: Sequence[Observation]) -> Arithmetic:
    """An arithmetic that is loose enough for any honest implementation that returns such outputs."""
    limits = integer_limits(dtype)
    scale = limits[1] if limits and is_rescaled(observations) else 0
    levels = (seen.output.astype(np.float64) * (scale or 1) for seen in observations[:8])
    is_short = bool(limits and limits[1] < 2**16)  # so that float32 holds its levels with bits to spare
    last_bits = _LAST_BITS * limits[1] if limits and is_short else 0
    whole = limits and (is_short or not scale) and all(np.abs(e - np.rint(e)).max() <= last_bits for e in levels)
    counts = Counter(seen.output.dtype.name for seen in observations)
    returned = {name for name, count in counts.items() if count > _USUAL_SHARE * len(observations)}
    if whole and observations:
        return precisions.LOOSEST_ROUNDED._replace(rounds_copies=is_short and dtype not in returned)
    return precisions.loosest_unrounded(dtype, returned)._replace(rounds_copies=True)


def loosen(convention: Convention, form: Form) -> Convention:
    """The convention's geometry alone, with every choice left open."""
    may_clip = form.arithmetic.rounding != "none" and convention.clip != "input_range"
    clip = "between_passes" if may_clip else "none" if convention.clip == "white_between_passes" else convention.clip
    return convention._replace(ties="either", size_rule=None, clip=clip, output="any", **form._asdict())


def _with_tables(arithmetic: Arithmetic, others: Sequence[Arithmetic]) -> Arithmetic:
    phase_steps = min((each.phase_steps for each in others if each.phase_steps), default=None)
    table_steps = min((each.table_steps for each in others if each.table_steps), default=None)
    return arithmetic._replace(phase_steps=phase_steps, table_steps=table_steps)


def tighten(
    loose: Convention,
    dtype: str,
    observations: Sequence[Observation],
    bundled: list[Arithmetic],
    shown: Arithmetic,
    call: ImageCall,
) -> Convention:
    """The tightest arithmetic that explains the middle of the images, where no border rule acts."""
    if not observations:  # so there is no bound but the dtype's own
        return loose._replace(arithmetic=DOUBLE)
    for first_pass in get_args(FirstPass) if dtype == "uint8" else ():
        others = [seen for seen in observations if not _shows_halving(loose, seen, first_pass)]
        if 0 < len(others) < len(observations):
            tight = tighten(loose, dtype, others, bundled, shown, call)
            return tight._replace(arithmetic=tight.arithmetic._replace(halving=first_pass))
    ladder = [_with_tables(rung, [shown]) for rung in precisions.ladder(dtype, loose)]
    large = [seen for seen in observations if min(seen.output.shape[:2]) >= 8]
    large = [seen for seen in large if middle_error(loose, seen) <= GROSS_ERROR]
    if loose.arithmetic.rounding != "none" and _is_systematic(loose, large):
        return _with_arithmetic(loose, ladder[0])
    if loose.arithmetic.rounding != "none" and dtype not in precisions.NARROW and _leans_toward_zero(loose, large):
        # Most probes have bounds of whole levels, inside which truncation would pass for rounding.
        ladder = list(dict.fromkeys([rung._replace(rounding="truncate") for rung in ladder] + ladder))
    after = next(number for number, rung in enumerate(ladder) if rung.position == "float32")
    ladder.insert(after + 1, _with_tables(ladder[after], bundled))
    for arithmetic in ladder:
        level = _with_arithmetic(loose, arithmetic)
        if sum(middle_error(level, seen) > 0 for seen in large) <= _STRAY_SHARE * len(large):
            if not precisions.is_borne_out(level, [(seen.image, *seen.predicted(level)) for seen in large]):
                continue
            if arithmetic != ladder[0] and _errs_on_faint_images(level, large, call):
                break
            return _with_rare_errors(level, loose, dtype, observations)
    return _with_arithmetic(loose, precisions.ordinary(dtype, loose))._replace(clip=loose.clip)


def with_exact_copies(convention: Convention, observations: Sequence[Observation]) -> Convention:
    """The convention with copied pixels held to be exact, unless the outputs show that even those are rounded."""
    if not convention.arithmetic.rounds_copies:
        return convention
    exact = convention._replace(arithmetic=convention.arithmetic._replace(rounds_copies=False))
    copies = [seen for seen in observations if seen.predicted(convention)[0].weights.only_picks]
    return _looser_if_needed(exact, convention, copies, _misses)


def _shows_halving(convention: Convention, seen: Observation, first_pass: FirstPass) -> bool:
    """Whether the output has exactly the values of halving, which no rounding of each pass gives."""
    if convention.kernel != "linear" or seen.output.size < _ENOUGH_VALUES:
        return False
    prediction, actual = seen.predicted(convention)
    is_too_high = (actual - prediction.plainest_values(seen.image)).max() > 1
    return bool(is_too_high) and is_halved(seen.image, actual, first_pass)


def _with_arithmetic(loose: Convention, arithmetic: Arithmetic) -> Convention:
    clip = "none" if loose.clip == "between_passes" and arithmetic.pass_rounding == "none" else loose.clip
    return loose._replace(arithmetic=arithmetic._replace(rounds_copies=loose.arithmetic.rounds_copies), clip=clip)


def _leans_toward_zero(convention: Convention, observations: Sequence[Observation]) -> bool:
    """Whether the outputs are truncated. Only images that have no larger errors can tell."""
    losses = []
    for seen in observations:
        image, (prediction, actual) = seen.image, seen.predicted(convention)
        lost = np.abs(prediction.plainest_values(image)) - np.abs(actual)
        if _LEAST_TRUNCATED < np.abs(lost).max() <= ROUNDED_TWICE:
            losses.append(lost.mean())
    return bool(losses) and bool(_LEAST_TRUNCATED < np.median(losses) < _MOST_TRUNCATED)


def _errs_on_faint_images(level: Convention, observations: Sequence[Observation], call: ImageCall) -> bool:
    """Whether errors stay as large on faint images. What coarse weights cost shrinks, so those must not excuse them."""
    exact = level._replace(arithmetic=_with_tables(level.arithmetic, ())._replace(weight_bits=None))
    if exact == level or level.light != "encoded":
        return False
    wrong = 0
    for image, usual in observations:
        share = _FAINT_LEVELS / image.limits[1] if image.saturation else _FAINT_SHARE
        faint = InputImage(image.case, (image.pixels * min(share, 1)).astype(image.pixels.dtype))
        # Exported files have one output for each case, whatever they are given.
        if (output := call(faint)) is not None and not np.array_equal(output, usual):
            allowed = ROUNDED_TWICE / faint.limits[1] if faint.saturation else 0
            wrong += middle_error(exact, Observation(faint, output)) > allowed
    return wrong > _STRAY_SHARE * len(observations)


def _with_rare_errors(
    level: Convention, loose: Convention, dtype: str, observations: Sequence[Observation]
) -> Convention:
    """The arithmetic with a further step that too few images show for the ladder to find it, if any image does."""
    if dtype in ("uint16", "int16") and level.arithmetic.accumulator == "float64":
        # Sums in float32 cost a small part of a level, and show only in the few values that they tip over to the next.
        summed = level._replace(arithmetic=level.arithmetic._replace(accumulator="float32"))
        return _looser_if_needed(level, summed, observations, _misses)
    rounded = level._replace(arithmetic=level.arithmetic._replace(pass_rounding="nearest"), clip=loose.clip)
    if level.arithmetic.weight_bits == 8:
        # Beside these weights, a rounded first pass shows only on the few sizes whose weights need no more bits.
        return _looser_if_needed(level, rounded, observations, middle_error)
    if level.measured and dtype == "uint8" and level.arithmetic.rounding == "nearest" and level.light == "encoded":
        # A soft kernel averages most of that rounding away, and the rest is inside what measuring adds to the bound.
        outputs = [(seen.image, *seen.predicted(level)) for seen in observations if not seen.image.has_alpha]
        return rounded if level.arithmetic.pass_rounding == "none" and show_rounded_pass(outputs) else level
    return level


def _looser_if_needed(
    tight: Convention,
    looser: Convention,
    observations: Sequence[Observation],
    error: Callable[[Convention, Observation], float],
) -> Convention:
    """`looser` if it explains an output that `tight` does not. `error` is 0 for an output that is explained."""
    return looser if any(error(tight, seen) and not error(looser, seen) for seen in observations) else tight


def _misses(convention: Convention, seen: Observation) -> int:
    return len(missed_by({seen.image.dtype: convention}, [seen]))


def _is_systematic(convention: Convention, observations: Sequence[Observation]) -> bool:
    """Whether the errors have a pattern that no rounding has, so that coarser arithmetic must not cover them.

    One is a bias in some channels only. The others are a shift and a gain, which a measured kernel's wider bound would
    take in.
    """
    errors, slopes, brightness = [], [], []
    for seen in observations:
        image, (prediction, actual) = seen.image, seen.predicted(convention)
        if prediction.weights.only_picks or image.format.has_alpha:
            return False
        expected = prediction.plainest_values(image)
        errors.append((actual - expected).clip(-4, 4).reshape(len(actual), -1))
        if convention.measured:
            brightness.append(expected.ravel() / image.limits[1])
            moved = prediction_on(_NUDGED, image, convention, actual.shape[1:])
            slopes.append((moved.plainest_values(image) - expected).ravel())
    coloured = [each for each in errors if len(each) == max(map(len, errors))]
    if coloured and np.ptp(np.concatenate(coloured, axis=1).mean(axis=1)) > _CHANNEL_BIAS:
        return True
    if not slopes:
        return False
    error, bright = np.concatenate([each.ravel() for each in errors]), np.concatenate(brightness)
    middle = (bright > 0.05) & (bright < 0.95)  # black and white are not rounded
    if middle.sum() > _ENOUGH_VALUES and abs(np.polyfit(bright[middle], error[middle], 1)[0]) > _GAIN_AT_WHITE:
        return True
    return convention.grid == "half_pixel" and bool(
        abs(np.corrcoef(error, np.concatenate(slopes))[0, 1]) > _FOLLOWS_SHIFT
    )


def middle_error(convention: Convention, seen: Observation) -> float:
    """The largest unexplained error in the middle half of the image, as a share of the value range."""
    image, (height, width) = seen.image, seen.output.shape[:2]
    prediction, actual = seen.predicted(convention)
    wrong, expected = unexplained(image, prediction, actual)
    errors = np.where(wrong, np.nan_to_num(np.abs(actual - expected).max(axis=0), nan=np.inf), 0)
    middle = errors[height // 4 : height - height // 4, width // 4 : width - width // 4]
    return float(middle.max()) / image.limits[1]
