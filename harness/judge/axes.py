"""Which axis of a case is behind its verdict. The size map marks each axis's pair of lengths with its own."""

from collections.abc import Sequence

import numpy as np

from resizecheck.base.arrays import Mask
from resizecheck.base.causes import Cause, CauseCode
from resizecheck.base.verdicts import Verdict
from resizecheck.judge.judgement import JudgedOutput, Judgement
from resizecheck.judge.swaps import axis_swaps
from resizecheck.oracles.caches import remembered
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.resize_weights import ResizeWeights

AxisVerdicts = tuple[Verdict | None, ...]
"""A verdict for each axis. `rounding` stands for that at most, and None for an axis that the other one hides."""

PLACED = frozenset({Verdict.TIE, Verdict.BORDER, Verdict.CONVENTION, Verdict.BUG})
"""The verdicts that one axis can cause alone."""
_OF_THE_WHOLE_IMAGE = {CauseCode.VALUE_RANGE, CauseCode.ALPHA, CauseCode.OUTPUT_DTYPE}


def verdicts_by_axis(image: InputImage, judgement: Judgement, sides: Sequence[JudgedOutput]) -> AxisVerdicts:
    """Each axis's verdict, for one side against its promise or for two. Empty if all axes get the case's own."""
    verdict, first, last = judgement.verdict, sides[0].match, sides[-1].match
    if first is None or last is None or image.case.layout:
        return _by_wrong_lines(judgement.wrong) if verdict is Verdict.BUG else ()
    ours, theirs = first.prediction.weights, last.prediction.weights
    if verdict is Verdict.BUG:
        return _by_faults(image, judgement, sides) if judgement.known else ()
    if verdict is Verdict.TIE:
        return _by_ties(judgement, ours, theirs)
    return _by_conventions(verdict, judgement.cause, ours, theirs)


@remembered(128)
def _by_conventions(verdict: Verdict, cause: Cause, ours: ResizeWeights, theirs: ResizeWeights) -> AxisVerdicts:
    if ours.size != theirs.size or _concerns_whole_image(cause):
        return ()
    found = [_of_axis(ours, theirs, number) for number in range(len(ours.axes))]
    if verdict not in found:  # clipping or linear light, which act wherever pixels are mixed
        found = [verdict if ours.axes[number].tap_count > 1 else each for number, each in enumerate(found)]
    return tuple(found) if verdict in found else ()


@remembered(256)
def _concerns_whole_image(cause: Cause) -> bool:
    return any(part.code in _OF_THE_WHOLE_IMAGE for part in cause.flattened())


def _of_axis(ours: ResizeWeights, theirs: ResizeWeights, number: int) -> Verdict | None:
    if parts := axis_swaps(ours, theirs, number):
        return Verdict.BORDER if parts == {CauseCode.BORDER} else Verdict.CONVENTION
    return None if _has_ties(ours, theirs, number) else _harmless(ours, theirs)


def _has_ties(ours: ResizeWeights, theirs: ResizeWeights, number: int) -> bool:
    one, other = ours.axes[number], theirs.axes[number]
    return 0 in (one.least_margin, other.least_margin) or not one.acts_like(other)


def _harmless(ours: ResizeWeights, theirs: ResizeWeights) -> Verdict:
    return Verdict.EXACT if ours.only_picks and theirs.only_picks else Verdict.ROUNDING


def _by_ties(judgement: Judgement, ours: ResizeWeights, theirs: ResizeWeights) -> AxisVerdicts:
    actual, expected = judgement.actual, judgement.expected
    if actual is None or expected is None:  # a tie of sizes
        pairs = zip(ours.size, theirs.size, strict=True)
        return tuple(Verdict.TIE if one != other else None for one, other in pairs) if ours.size != theirs.size else ()
    tied = [_has_ties(ours, theirs, number) for number in range(len(ours.axes))]
    if ours.only_picks and theirs.only_picks and tied == [True, True]:
        # A tie that goes the other way changes a whole line, which tells its axis.
        differs = np.logical_or.reduce((actual > expected) | (actual < expected))
        tied = [bool(np.count_nonzero(np.logical_and.reduce(differs, across))) for across in (1, 0)]
    return tuple(Verdict.TIE if each else _harmless(ours, theirs) for each in tied) if any(tied) else ()


def _by_faults(image: InputImage, judgement: Judgement, sides: Sequence[JudgedOutput]) -> AxisVerdicts:
    """The axes that set a known bug off, which are usually those whose weights it changes.

    Between two sides, the other axes differ as their conventions do.
    """
    triggers = {fault.set_off_by for side in sides for fault in side.oracle.faults if fault.key in judgement.known}
    if triggers - {None}:
        return tuple(Verdict.BUG if axis in triggers else None for axis in range(len(image.case.shape)))
    acting = tuple([side.prediction(image).weights for side in sides])
    return _altered(acting, tuple([side.right_weights(image.case) for side in sides]))


@remembered(32)
def _altered(acting: tuple[ResizeWeights, ...], right: tuple[ResizeWeights, ...]) -> AxisVerdicts:
    found = tuple(
        _of_axis(right[0], right[-1], number)
        if all(one.axes[number].acts_like(other.axes[number]) for one, other in zip(acting, right, strict=True))
        else Verdict.BUG
        for number in range(len(right[0].axes))
    )
    return found if Verdict.BUG in found else ()


def _by_wrong_lines(wrong: Mask | None) -> AxisVerdicts:
    """Blames the height if whole rows are wrong and the others are right; and the width for whole columns."""
    if wrong is None or wrong.ndim != 2 or min(wrong.shape) < 2 or wrong.all() or not wrong.any():
        return ()
    if (wrong == wrong[:, :1]).all():
        return Verdict.BUG, None
    return (None, Verdict.BUG) if (wrong == wrong[:1]).all() else ()
