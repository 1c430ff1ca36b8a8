"""The masks, boxes and points of one side against those of another, or against a pin."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.base.causes import TIE, Cause, CauseCode
from resizecheck.base.verdicts import Verdict
from resizecheck.cases.targets import MASK
from resizecheck.checkers.pipelines.side import Side
from resizecheck.checkers.pipelines.targets import (
    CONVENTIONS_OF_POINTS,
    LAST_BITS,
    Placed,
    as_change,
    geometry_of,
    in_pixels,
    placed_target,
)
from resizecheck.pipelines.mismatch import Mismatch
from resizecheck.pipelines.outputs import by_value
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.step import Shape
from resizecheck.pipelines.targets import coordinates, masks
from resizecheck.pipelines.targets.placement import STAGE, Placement, Put


def between_sides(sides: Sequence[Side], name: str, outputs: Sequence[Image], shape: Shape) -> list[Mismatch]:
    found = by_value(*outputs)
    if not found or found[0].verdict is not Verdict.BUG:
        return [replace(each, stage=each.stage or STAGE) for each in found]
    first, second = (
        placed_target(side, name, output, geometry_of(side, shape)) for side, output in zip(sides, outputs, strict=True)
    )
    offset, are_paired = _offset_between(name, first, second, shape)
    if name != MASK and are_paired and max(map(abs, offset)) <= LAST_BITS:
        rounding = Mismatch(STAGE, Verdict.ROUNDING, Cause(CauseCode.LAST_BITS), as_change(offset))
        return [rounding] if first.output.shape == second.output.shape else [replace(found[0], stage=STAGE)]
    verdict, cause = _why(sides, name, first, second)
    example = f"the second's are {in_pixels(offset)}" if any(offset) else "" if name == MASK else found[0].example
    return [Mismatch(STAGE, verdict, cause, as_change(offset), example)]


def against_pin(side: Side, name: str, found: Mismatch, pinned: str, output: Image, shape: Shape) -> list[Mismatch]:
    """`found` is what its values say of a target that has changed, and `pinned` is how it lay."""
    if found.verdict is not Verdict.BUG:
        return [replace(found, stage=found.stage or STAGE)]
    now = placed_target(side, name, output, geometry_of(side, shape)).placement
    before = Placement(Put(pinned or Put.UNCHECKED))
    if Put.UNCHECKED in (now.put, before.put):
        return [replace(found, stage=STAGE)]
    words = (
        f"now {now.words}, and before {before.words}"
        if now.put is not before.put
        else f"changed, and still {now.words}"
    )
    is_new_fault = now.put is not before.put and now.verdict is Verdict.BUG and now.put is not Put.LEGACY_NEAREST
    cause = Cause(now.code if now.put is not Put.BLENDED else CauseCode.TARGET_PLACEMENT, (words,))
    change = as_change(now.offset) if name == MASK or any(now.offset) else found.change
    return [Mismatch(STAGE, Verdict.BUG if is_new_fault else Verdict.CONVENTION, cause, change)]


def _why(sides: Sequence[Side], name: str, first: Placed, second: Placed) -> tuple[Verdict, Cause]:
    ours, theirs = (
        _last_known(side, name) if each.geometry is None else each.placement
        for side, each in zip(sides, (first, second), strict=True)
    )
    puts = {ours.put, theirs.put}
    are_framed_alike = first.geometry and second.geometry and first.geometry.is_like(second.geometry)
    is_bug = any(each.verdict is Verdict.BUG and each.put is not Put.LEGACY_NEAREST for each in (ours, theirs))
    verdict = Verdict.BUG if is_bug and len(puts) > 1 else Verdict.CONVENTION
    if Put.UNCHECKED in puts:
        return Verdict.BUG, Cause(CauseCode.TARGET_PLACEMENT, ("they differ, and could not be held to the pictures",))
    if len(puts) > 1 and not (Put.RIGHT in puts and puts & {*CONVENTIONS_OF_POINTS}):
        words = f"{ours.words} in the first, and {theirs.words} in the second"
        words += ", which is 0.5 x (1 - scale) pixels apart" if puts == {*CONVENTIONS_OF_POINTS} else ""
        worse = max((ours, theirs), key=lambda each: (each.verdict is Verdict.BUG, each.verdict is not Verdict.EXACT))
        return verdict, Cause(worse.code if worse.put is not Put.BLENDED else CauseCode.TARGET_PLACEMENT, (words,))
    if ours.verdict is not Verdict.EXACT and ours.put is not Put.LEGACY_NEAREST:
        words = f"{ours.words} on both sides, but not alike"
    elif not are_framed_alike:
        words = "each follows its own picture, and the pictures differ"
    elif name != MASK:
        words = "both follow the picture, but they are clipped, dropped or ordered otherwise"
    elif ours.put is not Put.RELABELLED and _differ_only_inside(first, second):
        return Verdict.TIE, TIE
    else:
        words = "both follow the picture, but the pad or the labels are not the same"
    return verdict, Cause(CauseCode.TARGET_PLACEMENT, (words,))


def _last_known(side: Side, name: str) -> Placement:
    """For a size on which its geometry was not measured."""
    return next(
        (each for put, each in side.placements[name].items() if put is not Put.UNCHECKED), Placement(Put.UNCHECKED)
    )


def _planes(first: Placed, second: Placed) -> list[Image]:
    planes = (masks.plane_of(each.output, each.geometry.shape if each.geometry else (0, 0)) for each in (first, second))
    return [each for each in planes if each is not None]


def _differ_only_inside(first: Placed, second: Placed) -> bool:
    planes, geometry = _planes(first, second), first.geometry
    assert geometry is not None
    are_alike = [each.shape for each in planes] == [geometry.shape] * 2
    return are_alike and masks.differ_only_inside(planes[0], planes[1], geometry)


def _offset_between(name: str, first: Placed, second: Placed, given: Shape) -> tuple[tuple[float, float], bool]:
    """From the first side's to the second's; and whether each has its partner."""
    if name == MASK:
        if first.geometry and second.geometry and first.geometry.is_like(second.geometry):
            right, down = np.subtract(second.placement.offset, first.placement.offset).tolist()
            return (right, down), True
        planes = _planes(first, second)
        return masks.offset_between(planes[0], planes[1], given) if len(planes) == 2 else (0.0, 0.0), True
    ours, theirs = (coordinates.rows_of(name, each.output) for each in (first, second))
    if ours is None or theirs is None or ours.shape != theirs.shape:
        return (0.0, 0.0), False
    if first.geometry and first.placement.put is Put.OTHER_FORMAT and np.abs(ours).max(initial=0) < 2:  # shares
        ours, theirs = (each * np.resize(first.geometry.shape[::-1], each.shape[1]) for each in (ours, theirs))
    is_whole = ours.size == first.output.size and bool(np.isfinite(theirs - ours).all())
    return coordinates.largest_offset(np.nan_to_num(theirs - ours, posinf=0, neginf=0)), is_whole


def as_labels(found: Sequence[Mismatch]) -> list[Mismatch]:
    """For `input=mask`. A label that is one off is another label, so a resize has no rounding to be forgiven."""
    blended = Cause(CauseCode.BLENDED_LABELS)
    return [
        replace(each, verdict=Verdict.CONVENTION, cause=blended)
        if each.verdict is Verdict.ROUNDING and each.stage == Resize.stage
        else each
        for each in found
    ]
