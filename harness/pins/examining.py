"""A worker's part in pins: recording outputs, and explaining those that changed."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Image, Indices, Mask
from resizecheck.cases.dtypes import numpy_dtype
from resizecheck.convention import Convention
from resizecheck.judge.drift import FIXED, judge_drift
from resizecheck.judge.output import SIZE_TIE, Expectation, Failure, Judgement, Side, judge
from resizecheck.oracles.differences import Difference
from resizecheck.oracles.input_image import Trial
from resizecheck.oracles.matching import fits_route
from resizecheck.pins.behaviour import Behaviour, rebuild, record
from resizecheck.pins.digests import digest_of

_SAMPLE_VALUES = 12
LOW_BITS = "values moved inside the derived rounding bound"
_MOVED_TIE = "a position on the line between two source pixels now takes the other one"


class Recorded(NamedTuple):
    digest: int
    behaviour: Behaviour
    verdict: str
    sample: list[float] | None
    only_picks: bool
    """Its behaviour gives its values exactly, so that it needs no digest of its own."""


class Pinned(NamedTuple):
    """What the pin holds of one output."""

    convention: Convention
    behaviour: Behaviour
    sample: list[float] | None
    certain: bool
    """The digests show that it changed."""


def sample_places(values: int) -> Indices:
    """All of a small output in row order, or places spread over a larger one."""
    return (
        np.arange(values)
        if values <= _SAMPLE_VALUES
        else np.arange(_SAMPLE_VALUES) * (values - 1) // (_SAMPLE_VALUES - 1)
    )


def examine(trial: Trial, expectation: Expectation, outcome: Image | Failure, sampled: bool) -> Recorded:
    side, digest = judge(trial, expectation, outcome), digest_of(outcome)
    behaviour, sample = record(trial, side, digest), None
    as_stored = trial.dtype != "int64" and not trial.case.values and not trial.premultiplies(expectation.convention)
    if sampled and as_stored and side.values is not None and not isinstance(outcome, Failure):
        # Through text, for the shortest decimal that reads back as the same value of the output's dtype.
        sample = [
            float(str(value + 0)) if value.dtype.kind != "V" else float(value)
            for value in outcome.ravel()[sample_places(outcome.size)]
        ]
    only_picks = side.match is None or bool(behaviour.digest) or (side.match.bound.widest == 0 and as_stored)
    return Recorded(digest, behaviour, side.judgement.verdict, sample, only_picks)


def explain_change(trial: Trial, expectation: Expectation, outcome: Image | Failure, pinned: Pinned) -> Judgement:
    """`exact` if nothing shows that the output changed."""
    if pinned.behaviour.digest == f"{digest_of(outcome):x}":
        return Judgement("exact")
    now, before = judge(trial, expectation, outcome), rebuild(trial, pinned.convention, pinned.behaviour)
    if now.values is None or before.values is None:
        judgement = judge_drift(trial, now, before)
        changed_failure = Judgement(now.judgement.verdict, f"changed: {now.judgement.cause}")
        return changed_failure if judgement.verdict == "exact" else judgement

    is_exact = _restore_values(trial, before, pinned.sample)
    comparable = now.values.shape == before.values.shape
    if before.match is None:  # only its sampled values are known, so the rest cannot be told to differ
        before.values = np.where(is_exact, before.values, now.values) if comparable else before.values
    if comparable and now.dtype == before.dtype and _still_fits(trial, now, before):
        if not pinned.certain and not (now.values != before.values)[is_exact].any():
            return Judgement("exact")
        judgement = Judgement("rounding", LOW_BITS, actual=now.values, expected=before.values)
    elif before.match is None and not is_exact.all():
        cause = "changed, and the pinned output fits no convention, so the change cannot be told from rounding"
        fixed = Judgement("bug", f"{FIXED}: the pinned output fitted no convention")
        judgement = replace(fixed if now.match else Judgement("bug", cause), actual=now.values, expected=before.values)
    else:
        judgement = _beyond_rounding(trial, now, before)
    return _with_example(judgement, is_exact, before) if comparable else replace(judgement, actual=None)


def _restore_values(trial: Trial, before: Side, sample: list[float] | None) -> Mask:
    """Put the sampled values in, and return which of the side's values are now the pinned ones exactly."""
    assert before.values is not None
    channels, *size = before.values.shape
    is_exact = np.full(before.values.shape, before.match is not None and before.match.bound.widest == 0)
    if sample is not None:
        *pixels, planes = np.unravel_index(sample_places(before.values.size), (*size, channels))
        scale = trial.limits[1] if before.expectation.convention.unit_range else 1
        before.values[(planes, *pixels)] = np.array(sample, numpy_dtype(before.dtype)).astype(np.float64) * scale
        is_exact[(planes, *pixels)] = True
    return is_exact


def _still_fits(trial: Trial, now: Side, before: Side) -> bool:
    assert now.values is not None
    same_range = now.expectation.convention.unit_range == before.expectation.convention.unit_range
    return before.match is not None and same_range and fits_route(trial, before.match, now.values, before.match.route)


def _beyond_rounding(trial: Trial, now: Side, before: Side) -> Judgement:
    """Beyond the pinned output's own bound, that is. Other honest arithmetic is still `rounding`."""
    judgement = judge_drift(trial, now, before)
    if judgement.verdict == "tie" or (
        judgement.verdict == "rounding" and before.match and not before.match.bound.widest
    ):
        return replace(judgement, verdict="tie", cause=SIZE_TIE if judgement.cause == SIZE_TIE else _MOVED_TIE)
    if judgement.verdict in ("exact", "rounding"):
        return Judgement("rounding", LOW_BITS, actual=now.values, expected=before.values)
    return judgement


def _with_example(judgement: Judgement, is_exact: Mask, before: Side) -> Judgement:
    """Show a value that the pin has exactly, if one of those shows the change."""
    if judgement.actual is None or judgement.expected is None:
        return judgement
    gap = np.nan_to_num(np.abs(judgement.actual - judgement.expected), nan=np.inf)
    telling = is_exact & (gap > (0 if judgement.verdict == "rounding" or before.match is None else gap.max() / 2))
    if telling.any():
        return replace(judgement, expected=np.where(telling, judgement.expected, judgement.actual), wrong=None)
    if before.match is None or not gap.any():
        return replace(judgement, actual=None, difference=Difference(), approximate=True)
    return replace(judgement, approximate=True)
