"""A resizer's result in one layout against its result in the usual one.

A difference beyond rounding is a `bug`, even where both results are legitimate on their own, as at a tie. `--layouts`
takes:

- `usual`: contiguous NCHW for torch, torchvision and ONNX Runtime; contiguous with channels last for the others.
- `channels_first`, `channels_last`: that layout for DALI and ONNX Runtime; that memory order for the others.
- `channels_between`: height x channels x width, which only DALI can be told.
- `strided`: every other element of a larger array, along each axis.
- `batch`: the last of three images.
- `threads`: 4 threads in place of 1. Libraries split only large images.
- `tall`, `wide`: one row or column, repeated and resized to at least 200, against that line resized alone.
"""

import numpy as np

from resizecheck.base.causes import Cause, CauseCode, Detail
from resizecheck.base.verdicts import Verdict
from resizecheck.judge.judgement import JudgedOutput, Judgement, known_judgement
from resizecheck.oracles.differences import measure
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.known_bugs import rematched, standing_faults

_OTHER_AXIS = "the other axis's length"
_WHAT = {"batch": "the batch size", "threads": "the thread count", "tall": _OTHER_AXIS, "wide": _OTHER_AXIS}


def dependence(image: InputImage, side: JudgedOutput, baseline: InputImage, usual: JudgedOutput) -> Judgement | None:
    """The bug of depending on the layout. None if the two agree up to rounding, or if `side` fails by itself.

    `usual` is the output for `baseline`, the same image in the usual layout.
    """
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
    known = known_judgement(Verdict.BUG, side.oracle, _known(image, side, baseline, usual))
    cause = _cause(image, *([known.cause] if known.known else []))
    return Judgement(Verdict.BUG, cause, known.known, difference, side.values, expected)


def _known(image: InputImage, side: JudgedOutput, baseline: InputImage, usual: JudgedOutput) -> set[str]:
    """The faults that act on one side only; or on both, with different predictions; or that unsettle ties."""
    if side.match is None or usual.match is None:
        return set()
    standing = standing_faults(side.oracle, side.match.known + usual.match.known)
    ours = rematched(image, side.oracle, side.match, standing)
    theirs = rematched(baseline, usual.oracle, usual.match, standing)
    if ours is None or theirs is None:
        return set()
    if ours.known != theirs.known:
        return set(ours.known) ^ set(theirs.known)
    apart = np.abs(ours.expected - theirs.expected).max() > ours.bound.widest
    if (shared := set(ours.known) - standing) and (apart or not ours.is_literal):
        return shared
    return {fault.key for fault in side.oracle.faults if fault.unsteady(ours, theirs, image)}


def _cause(image: InputImage, *parts: Cause) -> Cause:
    return Cause(CauseCode.DEPENDS_ON_LAYOUT, (_WHAT.get(image.case.layout, "the layout"),), parts)
