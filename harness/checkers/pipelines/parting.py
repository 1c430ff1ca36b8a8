"""Where two pipelines choose other sizes, among common ones. A side whose sizes follow no rule is asked on each."""

from collections.abc import Sequence
from typing import NamedTuple

from resizecheck.checkers.pipelines.side import Side
from resizecheck.pipelines.finding.telling_sizes import common_shapes
from resizecheck.pipelines.picture import Picture
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.sizing import Size
from resizecheck.pipelines.steps.step import Shape, placed

_MOST_VALUES = 2e8  # that a side returns while it is asked, so one with large outputs is asked on fewer sizes
_FEWEST = 24
_COST_OF_A_CALL, _CALLS_TO_MEASURE = 500_000, 5  # the first in values


class Parting(NamedTuple):
    shapes: list[Shape]
    asked: int


def parting_of(sides: Sequence[Side], names: tuple[str, str]) -> Parting:
    """For these two of their pictures."""
    pictures = [side.pictures[name] for side, name in zip(sides, names, strict=True)]
    if any(Size.stage in each.chain.unconfirmed for each in pictures):
        return Parting([], 0)
    shapes = list(common_shapes())
    if is_measured := any(each.chain.measured for each in pictures):
        values = max(_COST_OF_A_CALL, *(each.size for side in sides for each in side.first_outputs.values()))
        values *= _CALLS_TO_MEASURE if any(each.fitted.from_outside for each in pictures) else 1
        shapes = shapes[: max(int(_MOST_VALUES / values), _FEWEST)]
    are_traced = is_measured and all(each.calls_on(shapes[0]) for each in pictures)
    apart = [s for s in shapes if len({_sizes(each, s, are_traced=are_traced) for each in pictures}) > 1]
    return Parting(apart, len(shapes))


def _sizes(picture: Picture, shape: Shape, *, are_traced: bool) -> frozenset[Shape]:
    """Those that it resizes an image of this shape to."""
    if are_traced or picture.chain.measured:
        return frozenset(each.size for each in picture.calls_on(shape) if each.size != each.shape)
    places = (place for part in picture.chain.on(shape).parts for place in placed(part.steps, shape))
    return frozenset(each.after.shape for each in places if isinstance(each.step, Resize) and each.step.move(each))
