"""The masks, boxes and points of a run: against each side's own picture, and between two sides."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.base.causes import TIE, Cause, CauseCode
from resizecheck.base.verdicts import Verdict, severity
from resizecheck.cases.photos import make_photo
from resizecheck.cases.targets import MASK
from resizecheck.checkers.pipelines.side import Side
from resizecheck.judge.judgement import Failure
from resizecheck.pipelines.mismatch import Change, Mismatch
from resizecheck.pipelines.outputs import Outputs, by_value
from resizecheck.pipelines.steps import GEOMETRY
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.step import Shape, placed
from resizecheck.pipelines.targets import coordinates, masks
from resizecheck.pipelines.targets.geometry import Geometry, measured_geometry
from resizecheck.pipelines.targets.placement import STAGE, Placement, Put

_MEASURABLE, _MOST_MEASURED = (100, 1300), 5  # pixels a side, and sizes
_TELLING = 32  # pixels a side
_SEEDS = range(8)
_LAST_BITS = 2e-3  # pixels
_CONVENTIONS_OF_POINTS = (Put.FROM_CORNERS, Put.FROM_CENTRES)
_LEGACY_NEAREST = ("legacy-nearest",)


class Placed(NamedTuple):
    """One target that a side returned."""

    output: Image
    geometry: Geometry | None
    placement: Placement


def geometry_of(side: Side, shape: Shape) -> Geometry | None:
    """That of its main picture on this size. None if it is not known."""
    picture = side.pictures[side.main]
    if not side.has_picture(side.main) or side.varying is not None:
        return None
    if not {*GEOMETRY, Resize.stage} & {*picture.chain.unconfirmed}:
        return Geometry.of(placed(picture.measured_chain.on(shape).steps, shape))
    is_measurable = _MEASURABLE[0] <= min(shape) <= max(shape) <= _MEASURABLE[1]
    if is_measurable and shape not in side.geometries and len(side.geometries) < _MOST_MEASURED:
        side.geometries[shape] = measured_geometry(lambda image: side.output(side.main, image), shape)
    return side.geometries.get(shape)


def placed_target(side: Side, name: str, output: Image, geometry: Geometry | None) -> Placed:
    """The side notes the placement, for the words of its recipe."""
    seen = side.placements.setdefault(name, {})
    usual = next((each for each in seen.values() if each.put is not Put.UNCHECKED), None)
    if geometry is None:
        placement = Placement(Put.UNCHECKED)
    elif name == MASK:
        placement = masks.placement_of(output, geometry, usual)
    else:
        placement = coordinates.placement_of(name, output, geometry)
    if geometry and usual:
        placement = _beside(usual, placement, geometry)
    seen.setdefault(placement.put, placement)
    return Placed(output, geometry, placement)


def _beside(usual: Placement, seen: Placement, geometry: Geometry) -> Placement:
    """One way stands for a whole run. Where an input cannot tell it from another, it is the usual one."""
    if seen.put is Put.RIGHT:  # without a change of scale, both conventions of points come to the same
        return usual if usual.put in _CONVENTIONS_OF_POINTS else seen
    if (
        usual.verdict is Verdict.EXACT
        or usual.put is Put.LEGACY_NEAREST
        or severity(seen.verdict) > severity(usual.verdict)
    ):
        return seen
    if seen.put in _CONVENTIONS_OF_POINTS:
        return seen
    low, high = geometry.shown()
    is_telling = (
        usual.put is not Put.BLENDED
        and min(*geometry.given, *(high - low)) >= _TELLING
        and max(map(abs, seen.offset)) > 1.5
    )
    return (
        seen
        if is_telling and seen.verdict is usual.verdict
        else usual._replace(offset=usual.offset if usual.put is Put.BLENDED else seen.offset)
    )


def note_placements(side: Side) -> None:
    """On the size that it was first given, so that they have words even where two sides agree."""
    geometry = geometry_of(side, side.shape) if side.targets else None
    for name in side.targets:
        placed_target(side, name, side.first_outputs[name], geometry)


def target_words(side: Side) -> dict[str, str]:
    """For each target, the ways in which it was seen to lie. One that holds only where all agree goes unsaid."""
    words = {}
    for name, seen in side.placements.items():
        telling = [each for put, each in seen.items() if put not in (Put.RIGHT, Put.UNCHECKED)]
        telling = [each for each in telling if each.verdict is not Verdict.EXACT] or telling
        plain = [Placement(Put.RIGHT if Put.RIGHT in seen else Put.UNCHECKED)]
        words[name] = ", or ".join(each.words for each in telling[:2] or plain)
    return words


def against_picture(side: Side, outputs: Outputs, geometry: Geometry | None) -> Iterator[Mismatch]:
    for name in (each for each in side.targets if each in outputs):
        placement = placed_target(side, name, outputs[name], geometry).placement
        usual = next((put for put in side.placements[name] if put is not Put.UNCHECKED), None)
        is_unusual = placement.put is Put.RELABELLED and usual is not Put.RELABELLED
        if is_unusual or {placement.put, usual} == {*_CONVENTIONS_OF_POINTS}:
            cause = Cause(placement.code, (f"{placement.words}, unlike on other sizes",))
            yield Mismatch(STAGE, Verdict.CONVENTION, cause, output=name)
        elif placement.verdict is not Verdict.EXACT:
            known = _LEGACY_NEAREST if placement.put is Put.LEGACY_NEAREST else ()
            cause, offset = Cause(placement.code, (placement.words,)), placement.offset
            yield Mismatch(STAGE, placement.verdict, cause, _as_change(offset), _spelled(offset), known, output=name)


def of_random_side(side: Side) -> list[Mismatch]:
    """With its generators seeded, it does the same in each call, and can be measured."""
    found: list[Mismatch] = []
    for seed in _SEEDS if side.targets else ():
        photo = make_photo(*side.shape)
        outputs, again = (side.run(photo, seed) for _ in range(2))
        if isinstance(outputs, Failure) or isinstance(again, Failure) or side.main not in outputs:
            continue
        if np.array_equal(outputs[side.main], again.get(side.main, ())):
            geometry = measured_geometry(lambda image, seed=seed: side.output(side.main, image, seed), side.shape)  # type: ignore[misc]
            found += against_picture(side, outputs, geometry)
    return found


def between_sides(sides: Sequence[Side], name: str, outputs: Sequence[Image], shape: Shape) -> list[Mismatch]:
    found = by_value(*outputs)
    if not found or found[0].verdict is not Verdict.BUG:
        return [replace(each, stage=each.stage or STAGE) for each in found]
    first, second = (
        placed_target(side, name, output, geometry_of(side, shape)) for side, output in zip(sides, outputs, strict=True)
    )
    offset, are_paired = _offset_between(name, first, second, shape)
    if name != MASK and are_paired and max(map(abs, offset)) <= _LAST_BITS:
        rounding = Mismatch(STAGE, Verdict.ROUNDING, Cause(CauseCode.LAST_BITS), _as_change(offset))
        return [rounding] if first.output.shape == second.output.shape else [replace(found[0], stage=STAGE)]
    verdict, cause = _why(sides, name, first, second)
    example = f"the second's are {_spelled(offset)}" if any(offset) else "" if name == MASK else found[0].example
    return [Mismatch(STAGE, verdict, cause, _as_change(offset), example)]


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
    change = _as_change(now.offset) if name == MASK or any(now.offset) else found.change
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
    if len(puts) > 1 and not (Put.RIGHT in puts and puts & {*_CONVENTIONS_OF_POINTS}):
        words = f"{ours.words} in the first, and {theirs.words} in the second"
        words += ", which is 0.5 x (1 - scale) pixels apart" if puts == {*_CONVENTIONS_OF_POINTS} else ""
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


def _as_change(offset: tuple[float, float]) -> Change:
    return Change(np.array([[offset]]), np.zeros((1, 1, 2)), (1.0,))


def _spelled(offset: tuple[float, float]) -> str:
    right, down = offset
    ways = (("to the right" if right > 0 else "to the left", right), ("lower" if down > 0 else "higher", down))
    parts = [
        f"{abs(size):.3g} pixel{'' if f'{abs(size):.3g}' == '1' else 's'} {way}"
        for way, size in ways
        if abs(size) >= _LAST_BITS
    ]
    return " and ".join(parts)


def as_labels(found: Sequence[Mismatch]) -> list[Mismatch]:
    """For `input=mask`. A label that is one off is another label, so a resize has no rounding to be forgiven."""
    blended = Cause(CauseCode.BLENDED_LABELS)
    return [
        replace(each, verdict=Verdict.CONVENTION, cause=blended)
        if each.verdict is Verdict.ROUNDING and each.stage == Resize.stage
        else each
        for each in found
    ]
