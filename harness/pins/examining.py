"""A worker's part in pins: recording outputs, and explaining those that changed."""

from collections.abc import Container
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, Image, Indices, Mask
from resizecheck.base.causes import NEAR_TIE, SIZE_TIE, Cause, CauseCode, Detail
from resizecheck.base.verdicts import Verdict
from resizecheck.cases.dtypes import numpy_dtype
from resizecheck.convention import Convention
from resizecheck.judge.drift import judge_drift
from resizecheck.judge.judgement import Failure, JudgedOutput, Judgement
from resizecheck.judge.output import judge_output
from resizecheck.oracles.differences import Difference, measure
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.matching import Match, fits_with
from resizecheck.oracles.oracle import Oracle
from resizecheck.oracles.small_rounding import TELLS_BIAS, by_channel, is_small, level_of
from resizecheck.pins.behaviour import STANDS_FOR, Behaviour, rebuild, record
from resizecheck.pins.digests import digest_of
from resizecheck.pins.packing import Unit

_SAMPLE_VALUES = 12
_OWN_BIAS = 0.25  # levels: more than a library's rounding leans
LOW_BITS = Cause(CauseCode.LOW_BITS)


class Recorded(NamedTuple):
    digest: int
    behaviour: Behaviour
    verdict: Verdict
    sample: list[float] | None
    only_picks: bool
    """The behaviour gives the values exactly, so that the output needs no digest of its own."""
    failure: Failure | None


class Pinned(NamedTuple):
    """What the pin holds of one output."""

    convention: Convention
    behaviour: Behaviour
    sample: list[float] | None
    certain: bool
    """The digests show that this output changed."""


def sample_places(values: int) -> Indices:
    """All of a small output in row order, or places spread over a larger one."""
    if values <= _SAMPLE_VALUES:
        return np.arange(values)
    return np.arange(_SAMPLE_VALUES) * (values - 1) // (_SAMPLE_VALUES - 1)


def examine(image: InputImage, oracle: Oracle, outcome: Image | Failure, sampled: Container[Unit]) -> Recorded:
    """What a pin records of an output. `sampled` has the cases and channel counts of which it keeps some values."""
    side, digest = judge_output(image, oracle, outcome), digest_of(outcome)
    behaviour, sample = record(image, side, digest), None
    as_stored = image.dtype != "int64" and not image.case.values and not image.premultiplies(oracle.convention)
    is_sampled = as_stored and (image.case, image.channels) in sampled
    if is_sampled and side.values is not None and not isinstance(outcome, Failure):
        # Through text, for the shortest decimal that reads back as the same value of the output's dtype.
        values = outcome.ravel()[sample_places(outcome.size)]
        sample = [float(str(value + 0)) if value.dtype.kind != "V" else float(value) for value in values]
    only_picks = side.match is None or bool(behaviour.digest) or (side.match.bound.widest == 0 and as_stored)
    failure = outcome if isinstance(outcome, Failure) else None
    return Recorded(digest, behaviour, side.judgement.verdict, sample, only_picks, failure)


def explain_change(image: InputImage, oracle: Oracle, outcome: Image | Failure, pinned: Pinned) -> Judgement:
    """The judgement of an output against its pin: `exact` if nothing shows that it changed."""
    if pinned.behaviour.digest == f"{digest_of(outcome):x}":
        return Judgement(Verdict.EXACT)
    now, before = judge_output(image, oracle, outcome), rebuild(image, pinned.convention, pinned.behaviour)
    if now.values is None or before.values is None:
        judgement = judge_drift(image, now, before)
        changed_failure = Judgement(now.judgement.verdict, now.judgement.cause.within(Detail.CHANGED))
        return changed_failure if judgement.verdict == Verdict.EXACT else judgement

    if before.judgement.cause.code is Detail.UNKNOWN_LEDGER_KEY:  # so nothing says what its values were
        return Judgement(Verdict.BUG, before.judgement.cause.within(Detail.CHANGED))

    is_exact = _restore_values(image, before, pinned.sample)
    comparable = now.values.shape == before.values.shape
    if before.match is None:  # only its sampled values are known, so the rest cannot be told to differ
        before.values = np.where(is_exact, before.values, now.values) if comparable else before.values
    if comparable and now.dtype == before.dtype and _still_fits(image, now, before):
        if not pinned.certain and not (now.values != before.values)[is_exact].any():
            return Judgement(Verdict.EXACT)
        judgement = Judgement(Verdict.ROUNDING, LOW_BITS, actual=now.values, expected=before.values)
    elif before.match is None and not is_exact.all():
        cause = before.judgement.cause.within(CauseCode.FIXED) if now.match else Cause(Detail.CHANGED_UNFITTED)
        judgement = Judgement(Verdict.BUG, cause, actual=now.values, expected=before.values)
    else:
        judgement = _beyond_rounding(image, now, before)
    if comparable and before.match and judgement.verdict is Verdict.ROUNDING:
        judgement = _measured(image, judgement, now.values, before.match)
    return _with_example(judgement, is_exact, before) if comparable else replace(judgement, actual=None)


def _measured(image: InputImage, rounding: Judgement, now: Floats, before: Match) -> Judgement:
    """A rounding with its bias, unless that is the rebuilt output's own; or a bug, if it may be too large."""
    level, gap = level_of(image), measure(now, before.values)
    if before.prediction.weights.convention.is_fitted:
        doubt = min(before.bound.widest, STANDS_FOR * level)
        furthest = measure(now, before.expected).largest + doubt
        if not is_small(by_channel(gap, now, before.values)._replace(largest=furthest), level):
            return Judgement(Verdict.BUG, Cause(Detail.CHANGED_UNFITTED), (), gap, now, before.values)
    is_biased = abs(gap.bias) > _OWN_BIAS * level and gap.values >= TELLS_BIAS
    return replace(rounding, difference=gap if is_biased else gap._replace(largest=0, absolute=0, signed=0))


def _restore_values(image: InputImage, before: JudgedOutput, sample: list[float] | None) -> Mask:
    """Put the sampled values in, and return which of the side's values are now the pinned ones exactly."""
    assert before.values is not None
    channels, *size = before.values.shape
    is_exact = np.full(before.values.shape, before.match is not None and before.match.bound.widest == 0)
    if sample is not None:
        *pixels, planes = np.unravel_index(sample_places(before.values.size), (*size, channels))
        scale = image.limits[1] if before.oracle.convention.unit_range else 1
        before.values[(planes, *pixels)] = np.array(sample, numpy_dtype(before.dtype)).astype(np.float64) * scale
        is_exact[(planes, *pixels)] = True
    return is_exact


def _still_fits(image: InputImage, now: JudgedOutput, before: JudgedOutput) -> bool:
    assert now.values is not None
    same_range = now.oracle.convention.unit_range == before.oracle.convention.unit_range
    return before.match is not None and same_range and fits_with(image, before.match, now.values, before.match.clipping)


def _beyond_rounding(image: InputImage, now: JudgedOutput, before: JudgedOutput) -> Judgement:
    """The judgement of an output beyond the pinned one's own bound. Other honest arithmetic is still `rounding`."""
    judgement = judge_drift(image, now, before)
    only_picked = before.match and before.match.prediction.weights.only_picks
    if judgement.verdict == Verdict.TIE or (judgement.cause == NEAR_TIE and only_picked):
        cause = SIZE_TIE if judgement.cause == SIZE_TIE else Cause(CauseCode.MOVED_TIE)
        return replace(judgement, verdict=Verdict.TIE, cause=cause)
    if judgement.verdict in (Verdict.EXACT, Verdict.ROUNDING):
        return Judgement(Verdict.ROUNDING, LOW_BITS, actual=now.values, expected=before.values)
    return judgement


def _with_example(judgement: Judgement, is_exact: Mask, before: JudgedOutput) -> Judgement:
    """The judgement with a value that the pin has exactly as its example, if one of those shows the change."""
    if judgement.actual is None or judgement.expected is None:
        return judgement
    gap = np.nan_to_num(np.abs(judgement.actual - judgement.expected), nan=np.inf)
    telling = is_exact & (gap > (0 if judgement.verdict == Verdict.ROUNDING or before.match is None else gap.max() / 2))
    if telling.any():
        return replace(judgement, expected=np.where(telling, judgement.expected, judgement.actual), wrong=None)
    if before.match is None or not gap.any():
        return replace(judgement, actual=None, difference=Difference(), approximate=True)
    return replace(judgement, approximate=True)
