"""The masks, boxes and points of one side, against its own picture."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.base.causes import Cause
from resizecheck.base.verdicts import Verdict, severity
from resizecheck.cases.photos import make_photo
from resizecheck.cases.targets import MASK
from resizecheck.checkers.pipelines.side import Side
from resizecheck.judge.judgement import Failure
from resizecheck.pipelines.mismatch import Change, Mismatch
from resizecheck.pipelines.outputs import Outputs
from resizecheck.pipelines.steps import GEOMETRY
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.step import Shape, placed
from resizecheck.pipelines.targets import coordinates, masks
from resizecheck.pipelines.targets.geometry import Geometry, measured_geometry
from resizecheck.pipelines.targets.placement import STAGE, Placement, Put

_MEASURABLE, _MOST_MEASURED = (100, 1300), 5  # pixels a side, and sizes
_TELLING = 32  # pixels a side
_SEEDS = range(8)
LAST_BITS = 2e-3  # pixels
CONVENTIONS_OF_POINTS = (Put.FROM_CORNERS, Put.FROM_CENTRES)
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
        return usual if usual.put in CONVENTIONS_OF_POINTS else seen
    explains_nothing = usual.verdict is Verdict.EXACT or usual.put is Put.LEGACY_NEAREST
    if explains_nothing or severity(seen.verdict) > severity(usual.verdict) or seen.put in CONVENTIONS_OF_POINTS:
        return seen
    if usual.put is Put.BLENDED:
        return usual
    low, high = geometry.shown()
    is_telling = min(*geometry.given, *(high - low)) >= _TELLING and max(map(abs, seen.offset)) > 1.5
    return seen if is_telling and seen.verdict is usual.verdict else usual._replace(offset=seen.offset)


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
        if is_unusual or {placement.put, usual} == {*CONVENTIONS_OF_POINTS}:
            cause = Cause(placement.code, (f"{placement.words}, unlike on other sizes",))
            yield Mismatch(STAGE, Verdict.CONVENTION, cause, output=name)
        elif placement.verdict is not Verdict.EXACT:
            known = _LEGACY_NEAREST if placement.put is Put.LEGACY_NEAREST else ()
            cause, offset = Cause(placement.code, (placement.words,)), placement.offset
            yield Mismatch(STAGE, placement.verdict, cause, as_change(offset), in_pixels(offset), known, output=name)


def of_random_side(side: Side) -> list[Mismatch]:
    """With its generators seeded, it does the same in each call, and can be measured."""
    found: list[Mismatch] = []
    for seed in _SEEDS if side.targets else ():
        photo = make_photo(*side.shape)
        outputs, again = (side.run(photo, seed) for _ in range(2))
        if isinstance(outputs, Failure) or isinstance(again, Failure) or side.main not in outputs:
            continue
        if np.array_equal(outputs[side.main], again.get(side.main, ())):
            geometry = measured_geometry(partial(side.output, side.main, seed=seed), side.shape)
            found += against_picture(side, outputs, geometry)
    return found


def as_change(offset: tuple[float, float]) -> Change:
    return Change(np.array([[offset]]), np.zeros((1, 1, 2)), (1.0,))


def in_pixels(offset: tuple[float, float]) -> str:
    right, down = offset
    ways = (("to the right" if right > 0 else "to the left", right), ("lower" if down > 0 else "higher", down))
    parts = [
        f"{abs(size):.3g} pixel{'' if f'{abs(size):.3g}' == '1' else 's'} {way}"
        for way, size in ways
        if abs(size) >= LAST_BITS
    ]
    return " and ".join(parts)
