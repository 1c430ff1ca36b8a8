"""Two judged outputs against each other.

Each side has been held to its own reference. So where both fit, swapping the fields in which the two conventions differ
reproduces the difference, and where one does not, the pair has that side's bug.

Two resizers with the same known bug are compared as if it were their convention: the legacy `nearest` of torch and
OpenCV differ only by `tie`. Where two would differ without a known bug too, the cause names both, and the verdict stays
`bug`. The exception is legacy `nearest` against a filter. It is only another grid, so the verdict is `convention`.

Two outputs that no convention explains have unknown units, so no bound in input levels applies. Floats are `rounding`
within eight roundings of their own type, measured on values of at least 1 and never over a hundredth of their size.
Their signed mean has to be small too. Anything else is a `bug`, one level in integers too.
"""

from collections.abc import Mapping, Sequence
from math import isfinite

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.base.causes import NEAR_TIE, NO_CAUSE, ROUNDING, SIZE_TIE, TIE, ZERO_WEIGHT, Cause, CauseCode, joined
from resizecheck.base.verdicts import Verdict, severity
from resizecheck.cases.dtypes import FLOATS, unit_roundoff
from resizecheck.convention import Convention
from resizecheck.judge.judgement import JudgedOutput, Judgement
from resizecheck.judge.swaps import Parts, cause_between, geometry_swaps
from resizecheck.oracles.axis_weights import AxisWeights
from resizecheck.oracles.caches import remembered
from resizecheck.oracles.differences import Difference, measure
from resizecheck.oracles.expected_values import Clipping
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.known_bugs import standing_faults, with_faults
from resizecheck.oracles.matching import Match, fits_with, match
from resizecheck.oracles.resize_weights import ResizeWeights
from resizecheck.oracles.small_rounding import arithmetic_in_words, by_channel, is_small, level_of

_NO_CAUSES: frozenset[Cause] = frozenset()
_BETWEEN_PASSES = Cause(CauseCode.CLIP_BETWEEN_PASSES)
_ROUNDINGS_OF_BOTH, _LARGEST_SHARE = 8, 0.01
_ONLY_ROUNDING = Verdict.ROUNDING, ROUNDING

Sides = Sequence[JudgedOutput] | Mapping[int, JudgedOutput]


class Pairs:
    """The comparisons of one image. Whatever they read of two explained outputs has to be among `bulk.facts`."""

    def __init__(self, image: InputImage, sides: Sides, names: Sequence[str]) -> None:
        self._image, self._sides, self._names = image, sides, names

    def judge(self, one: int, other: int) -> Judgement:
        image, first, second = self._image, self._sides[one], self._sides[other]
        ours, theirs = first.values, second.values
        if ours is None or theirs is None:
            if first.judgement.verdict == second.judgement.verdict == Verdict.EXACT:  # both are empty
                return first.judgement
            return self._blame(one, other)
        if first.judgement.cause.code is second.judgement.cause.code is CauseCode.STRAY_NONFINITE:
            return self._blame(one, other)  # NaN on both sides is no agreement
        if ours.shape != theirs.shape:
            return _size_mismatch(image, first, second)
        if first.oracle.convention.premultiplied != second.oracle.convention.premultiplied:
            ours = ours if first.unweighted is None else first.unweighted
            theirs = theirs if second.unweighted is None else second.unweighted
        if first.nonfinite_mask is None or second.nonfinite_mask is None:
            difference = measure(ours, theirs)
        else:
            difference = measure(ours, np.where(first.nonfinite_mask & second.nonfinite_mask, ours, theirs))
            if (first.nonfinite_mask != second.nonfinite_mask).any() and not (first.is_faulty or second.is_faulty):
                return _other_spread(image, first, second, difference)
        largest = difference.largest
        if largest == 0 and not (_is_rescaled(first) != _is_rescaled(second) and ours.any()):
            return Judgement(Verdict.EXACT, NO_CAUSE, (), difference)

        if matches := _common_ground(image, first, second):
            verdict, cause = _explain(image, first, second, matches, difference)
            if cause.code == CauseCode.VALUE_RANGE:  # in the input's units the two would look equal
                ours, theirs = _as_returned(image, first), _as_returned(image, second)
            return Judgement(verdict, cause, (), difference, ours, theirs)
        if first.match is second.match is None and _equal_in_their_dtype(image, first, second):
            return Judgement(Verdict.ROUNDING, ROUNDING, (), difference, ours, theirs)
        judgement = self._blame(one, other)
        if first.match and second.match:
            judgement = _with_conventions(image, first, second, judgement)
        judgement.actual, judgement.expected = ours, theirs
        if isfinite(largest):
            judgement.difference = difference
        return judgement

    def _blame(self, one: int, other: int) -> Judgement:
        """The pair takes the verdict of the side at fault. A new fault outranks whatever the other side has."""
        first, second = self._sides[one], self._sides[other]
        if one != other and first.is_faulty and second.is_faulty and _blame_rank(first) == _blame_rank(second):
            ours, theirs = first.judgement, second.judgement
            cause = joined([ours.cause.of(self._names[one]), theirs.cause.of(self._names[other])])
            known = tuple(dict.fromkeys(ours.known + theirs.known))
            return Judgement(ours.verdict, cause, known, wrong=ours.wrong, traits=ours.traits)
        at_fault = (
            one if not second.is_faulty or (first.is_faulty and _blame_rank(first) > _blame_rank(second)) else other
        )
        own = self._sides[at_fault].judgement
        return Judgement(
            own.verdict, own.cause.of(self._names[at_fault]), own.known, wrong=own.wrong, traits=own.traits
        )


def _equal_in_their_dtype(image: InputImage, first: JudgedOutput, second: JudgedOutput) -> bool:
    """Whether two unexplained outputs differ only by rounding. Their units are unknown, so their dtype is the bound."""
    if not {first.dtype, second.dtype} <= set(FLOATS) or _is_rescaled(first) != _is_rescaled(second):
        return False
    ours, theirs = _as_returned(image, first), _as_returned(image, second)
    size = np.maximum(np.abs(ours), np.median(np.abs(ours)))
    # A value near 0 can be what is left of a subtraction, as after normalising, and has the error of its larger terms.
    bound = _ROUNDINGS_OF_BOTH * max(map(unit_roundoff, (first.dtype, second.dtype))) * np.maximum(size, 1)
    is_close = bool((np.abs(ours - theirs) <= np.minimum(bound, _LARGEST_SHARE * size)).all())
    return is_close and is_small(measure(ours, theirs), float(max(np.ptp(ours), size.max())) / 255)


def _with_conventions(image: InputImage, first: JudgedOutput, second: JudgedOutput, blame: Judgement) -> Judgement:
    """Adds to a known bug's cause in what the two conventions differ, where they would differ without the bug too."""
    ours, theirs = first.right_weights(image.case), second.right_weights(image.case)
    if (named := _by_convention(ours, theirs, _NO_CAUSES, has_alpha=image.has_alpha)) is None:
        return blame
    # Another grid than was promised is a detail beside another kernel. Wrong values stay a bug whatever else differs.
    standing = standing_faults(first.oracle, blame.known) | standing_faults(second.oracle, blame.known)
    if standing == set(blame.known) and ours.only_picks != theirs.only_picks:
        return Judgement(Verdict.CONVENTION, joined([named[1], blame.cause]))
    blame.cause = joined([blame.cause, named[1]])
    return blame


def _blame_rank(side: JudgedOutput) -> tuple[bool, int]:
    judgement = side.judgement
    return not judgement.known and judgement.verdict != Verdict.UNSUPPORTED, severity(judgement.verdict)


def _is_rescaled(side: JudgedOutput) -> bool:
    return side.oracle.convention.unit_range


def _other_spread(image: InputImage, first: JudgedOutput, second: JudgedOutput, difference: Difference) -> Judgement:
    """The judgement where both keep their promise, and one has NaN or infinity where the other has a number."""
    assert first.match is not None
    assert second.match is not None
    verdict, cause = _explain(image, first, second, (first.match, second.match), difference)
    ours, theirs = [np.where(side.nonfinite_mask, np.nan, side.values) for side in (first, second)]  # type: ignore[arg-type]
    spreads = verdict == Verdict.ROUNDING and image.nonfinite_mask is not None
    return Judgement(verdict, ZERO_WEIGHT if spreads else cause, (), difference, ours, theirs)


def _as_returned(image: InputImage, side: JudgedOutput) -> Floats:
    assert side.values is not None
    return side.values / image.limits[1] if _is_rescaled(side) else side.values


def _size_mismatch(image: InputImage, first: JudgedOutput, second: JudgedOutput) -> Judgement:
    """The judgement on two sizes. Sizes that are wrong never get here, so both sides follow their own rule."""
    ours, theirs = first.oracle, second.oracle
    if ours.output_sizes(image.case)[0] == theirs.output_sizes(image.case)[0]:
        return Judgement(Verdict.TIE, SIZE_TIE)
    rules = cause_between(frozenset({CauseCode.SIZE_RULE}), ours.convention, theirs.convention)
    return Judgement(Verdict.CONVENTION, rules)


def _common_ground(image: InputImage, first: JudgedOutput, second: JudgedOutput) -> tuple[Match, Match] | None:
    """Both sides' matches, unless a fault that only one side has is part of the difference."""
    if first.match is None or second.match is None:
        return None
    if first.judgement.known == second.judgement.known:
        return first.match, second.match
    if first.judgement.known and (shared := _shares_faults(image, first, second)):
        return first.match, shared
    if second.judgement.known and (shared := _shares_faults(image, second, first)):
        return shared, second.match
    return None


def _shares_faults(image: InputImage, faulty: JudgedOutput, other: JudgedOutput) -> Match | None:
    """The other side's match, if it does what the faulty side's known faults do."""
    assert faulty.match is not None
    assert other.match is not None
    assert other.values is not None
    keys = faulty.judgement.known
    if not set(other.judgement.known) <= set(keys):
        return None
    ours, theirs = faulty.match.prediction.weights, other.match.prediction.weights
    # What is a fault on one side can be the convention that was asked for on the other.
    by_choice = (
        ours.axes[0].rule[:2] == theirs.axes[0].rule[:2] and ours.convention.grid != faulty.oracle.convention.grid
    )
    if by_choice and all(map(AxisWeights.acts_like, ours.axes, theirs.axes)):
        return other.match
    faults = [fault for fault in other.oracle.faults if fault.key in keys]
    if len(faults) < len(keys):
        return None
    altered = with_faults(image, other.oracle.predict(image.case, other.values.shape[1:]), faults)
    return match(image, altered, other.values) if altered else None


def _explain(
    image: InputImage, first: JudgedOutput, second: JudgedOutput, matches: tuple[Match, Match], gap: Difference
) -> tuple[Verdict, Cause]:
    ours, theirs = matches
    weights = ours.prediction.weights, theirs.prediction.weights
    in_bounds = gap.largest <= ours.bound.widest + theirs.bound.widest
    may_be_rounding = _may_be_rounding(image, matches, gap)
    if in_bounds and may_be_rounding and not _are_fitted_apart(image, ours, theirs):
        return _by_form(weights[0].convention, weights[1].convention, has_alpha=image.has_alpha) or _ONLY_ROUNDING
    clipping = _NO_CAUSES
    if ours.clipping != theirs.clipping:
        clipping = _clipping(image, ours, second, theirs) | _clipping(image, theirs, first, ours)
    elif ours.clipping.first_pass and weights[0].convention.clip != weights[1].convention.clip:
        clipping = frozenset({_BETWEEN_PASSES})
    if _BETWEEN_PASSES in clipping and weights[0].convention.clip == weights[1].convention.clip:
        clipping = clipping - {_BETWEEN_PASSES} | {_as_seen_between_passes(ours.clipping, theirs.clipping)}
    if named := _by_convention(*weights, clipping, has_alpha=image.has_alpha):
        return named
    has_tie = Verdict.TIE in (ours.verdict, theirs.verdict)
    if in_bounds and not has_tie:
        return _by_arithmetic(weights[0].convention, weights[1].convention)
    near = NEAR_TIE in (ours.cause, theirs.cause) and not has_tie and may_be_rounding
    return (Verdict.ROUNDING, NEAR_TIE) if near else (Verdict.TIE, TIE)


def _may_be_rounding(image: InputImage, matches: tuple[Match, Match], gap: Difference) -> bool:
    """Whether the gap can be rounding. Libraries may differ by what they declare, and anything fitted only a little."""
    declared = [each.difference for each in matches if not each.prediction.weights.convention.is_fitted]
    return len(declared) == 2 or is_small(by_channel(gap, *(e.values for e in matches)), level_of(image), *declared)


def _are_fitted_apart(image: InputImage, ours: Match, theirs: Match) -> bool:
    """Whether a fitted convention predicts other values than its partner, however little this image shows of it."""
    first, second = ours.prediction.weights, theirs.prediction.weights
    if not (first.convention.is_fitted or second.convention.is_fitted):
        return False
    parts = geometry_swaps(first, second) - {CauseCode.BORDER}
    return bool(parts) and measure(ours.expected, theirs.expected).largest > level_of(image)


def _by_arithmetic(first: Convention, second: Convention) -> tuple[Verdict, Cause]:
    """The verdict and cause for outputs that are inside their bounds, and too far apart for rounding."""
    words = arithmetic_in_words(first.arithmetic), arithmetic_in_words(second.arithmetic)
    if words[0] == words[1]:
        return Verdict.BUG, Cause(CauseCode.UNEXPLAINED)
    return Verdict.CONVENTION, Cause(CauseCode.ARITHMETIC, words)


def _form_swaps(first: Convention, second: Convention, *, has_alpha: bool) -> Parts:
    """The parts that decide in which units values are returned. They act however close the values are."""
    parts: Parts = frozenset()
    if first.unit_range != second.unit_range:
        parts |= {CauseCode.VALUE_RANGE}
    if first.premultiplied != second.premultiplied and has_alpha:
        parts |= {CauseCode.ALPHA}
    return parts


def _by_form(first: Convention, second: Convention, *, has_alpha: bool) -> tuple[Verdict, Cause] | None:
    parts = _form_swaps(first, second, has_alpha=has_alpha)
    return (Verdict.CONVENTION, cause_between(parts, first, second)) if parts else None


@remembered(256)
def _by_convention(
    ours: ResizeWeights, theirs: ResizeWeights, clipping: frozenset[Cause], *, has_alpha: bool
) -> tuple[Verdict, Cause] | None:
    """The verdict and its cause, if the two conventions differ in anything that acts here."""
    first, second = ours.convention, theirs.convention
    parts = geometry_swaps(ours, theirs) | _form_swaps(first, second, has_alpha=has_alpha)
    if _BETWEEN_PASSES in clipping:
        parts, clipping = parts | {CauseCode.CLIP_BETWEEN_PASSES}, clipping - {_BETWEEN_PASSES}
    if not (parts or clipping):
        return None
    verdict = Verdict.BORDER if parts == {CauseCode.BORDER} and not clipping else Verdict.CONVENTION
    return verdict, cause_between(parts, first, second, clipping)


def _as_seen_between_passes(ours: Clipping, theirs: Clipping) -> Cause:
    """The cause where both conventions may clip their first pass, so that only the outputs tell what differs."""
    if ours.first_pass and theirs.first_pass:
        return Cause(CauseCode.PASS_ORDER)
    return Cause(CauseCode.CLIP_BETWEEN_PASSES, ("on", "off") if ours.first_pass else ("off", "on"))


def _clipping(image: InputImage, clipped: Match, side: JudgedOutput, other: Match) -> frozenset[Cause]:
    """The clipping that `clipped` goes through, `side` does not, and that makes a difference."""
    assert side.values is not None
    causes = set()
    first_pass, final = clipped.clipping
    may_clip = side.oracle.convention.clip == "between_passes"
    # A kernel that never overshoots has nothing to clip, so its output does not show which axis it starts with.
    hides_its_order = may_clip and not any(each.first_pass for each in other.prediction.clippings(image))
    if first_pass and first_pass != other.clipping.first_pass and not hides_its_order:
        opposite = Clipping("height" if first_pass == "width" else "width", final)
        clips_too = may_clip and fits_with(image, other, side.values, opposite)
        causes.add(Cause(CauseCode.PASS_ORDER) if clips_too else _BETWEEN_PASSES)
    if final and final != other.clipping.final:
        low, high = image.extent if final == "input" else image.limits
        slack = clipped.bound.widest + other.bound.widest
        if side.extent[0] < low - slack or side.extent[1] > high + slack:
            causes.add(Cause(CauseCode.CLIP_TO_RANGE, (final,)))
    return frozenset(causes)
