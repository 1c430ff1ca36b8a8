"""One resizer's output in some layout against its output in the usual one.

Each can be legitimate on its own, as when a tie goes the other way. That they differ is still a bug.
"""

import numpy as np

from resizecheck.base.causes import Cause, CauseCode, Detail
from resizecheck.base.verdicts import Verdict
from resizecheck.judge.judgement import JudgedOutput, Judgement, known_judgement
from resizecheck.oracles.differences import measure
from resizecheck.oracles.input_image import InputImage

_OTHER_AXIS = "the other axis's length"
_WHAT = {"batch": "the batch size", "threads": "the thread count", "tall": _OTHER_AXIS, "wide": _OTHER_AXIS}


def dependence(image: InputImage, side: JudgedOutput, usual: JudgedOutput) -> Judgement | None:
    """None if the two agree up to rounding, or if a failure of `side` itself is all there is to say."""
    if side.match is None or side.values is None or usual.values is None:
        return None
    if image.case.repeated_axis is not None and side.match.prediction.weights.reads_fill:
        return None  # lines near the ends then differ by design
    if any(length not in (1, full) for length, full in zip(usual.values.shape, side.values.shape, strict=True)):
        return Judgement(Verdict.BUG, _cause(image, Cause(Detail.OTHER_SIZE)))
    expected = np.broadcast_to(usual.values, side.values.shape)
    for mask in (side.nonfinite_mask, usual.nonfinite_mask):  # how far a NaN may spread has been judged
        expected = expected if mask is None else np.where(mask, side.values, expected)
    difference = measure(side.values, expected)
    if difference.largest <= side.match.bound.widest + (usual.match or side.match).bound.widest:
        return None
    known = known_judgement(Verdict.BUG, side.oracle, _known(image, side, usual))
    cause = _cause(image, *([known.cause] if known.known else []))
    return Judgement(Verdict.BUG, cause, known.known, difference, side.values, expected)


def _known(image: InputImage, side: JudgedOutput, usual: JudgedOutput) -> set[str]:
    """The faults that act on one side only; or on both, with different predictions; or that unsettle ties."""
    if side.match is None or usual.match is None:
        return set()
    ours, theirs = set(side.judgement.known), set(usual.judgement.known)
    if ours != theirs:
        return ours ^ theirs
    apart = np.abs(side.match.expected - usual.match.expected).max() > side.match.bound.widest
    if ours and (apart or not side.match.is_literal):
        return ours
    return {fault.key for fault in side.oracle.faults if fault.unsteady(side.match, usual.match, image)}


def _cause(image: InputImage, *parts: Cause) -> Cause:
    return Cause(CauseCode.DEPENDS_ON_LAYOUT, (_WHAT.get(image.case.layout, "the layout"),), parts)
