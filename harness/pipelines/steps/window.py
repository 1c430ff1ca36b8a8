"""What a crop and a pad have in common: a window of some size, with a margin between it and the picture."""

from collections.abc import Callable
from enum import auto
from functools import lru_cache
from typing import Any, ClassVar

from resizecheck.base.words import Word
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.sizing import AXES, WHOLES, Whole
from resizecheck.pipelines.steps.step import (
    AxisMap,
    Frame,
    Part,
    Place,
    PointMap,
    Seen,
    Shape,
    Step,
    Steps,
    first_of,
    function_of,
    spelled_seen,
    spelled_shape,
)


class Extent(Word):
    """How large a window is."""

    FIXED, SQUARE, ASPECT, MULTIPLE, MARGIN = auto(), auto(), auto(), auto(), auto()
    SHARE, TRIMMED = auto(), auto()
    """A share of each edge; or the same with the margin made whole, and not the window."""
    CANVAS, MEASURED = auto(), auto()
    """The grid of tiles that the size rule chose; or what was seen on each image, by no known rule."""
    AROUND = auto()
    """A margin for a measured grid to read, where that leaves the image."""


class Split(Word):
    """How the margin, the difference between the picture's and the window's length, is divided between the two ends."""

    FLOOR, HALF_EVEN, CEIL, HALVES, UNROUNDED = auto(), auto(), auto(), auto(), auto()
    START, END, AT, EXACT = auto(), auto(), auto(), auto()


# The part of the margin that comes first. `outer` is the longer of picture and window, and `inner` the shorter.
_FIRST_MARGINS = {
    Split.FLOOR: "({outer} - {inner}) // 2",
    Split.HALF_EVEN: "round(({outer} - {inner}) / 2)",
    Split.CEIL: "({outer} - {inner} + 1) // 2",
    Split.HALVES: "{outer} // 2 - {inner} // 2",
    Split.UNROUNDED: "min(max(int(({outer} - scaled_{inner}) / 2), 0), {outer} - {inner})",
    Split.START: "0",
    Split.END: "{outer} - {inner}",
    Split.AT: "min({at}, {outer} - {inner})",
    Split.EXACT: "({outer} - {inner}) / 2",
}
_CENTRED_WORDS = {
    Split.FLOOR: "odd margin floored",
    Split.HALF_EVEN: "odd margin rounded to even",
    Split.CEIL: "odd margin rounded up",
    Split.HALVES: "both halves floored on their own",
    Split.UNROUNDED: "margin floored from the unrounded size",
    Split.EXACT: "between pixels",
}


class Window(Step, frozen=True):
    moves_pixels = True
    is_inside: ClassVar[bool]
    """The window lies inside the picture, as that of a crop does."""

    extent: Extent
    lengths: Shape = (0, 0)
    """The size, the aspect ratio, the multiple or the margin."""
    share: float = 1.0
    whole: Whole = Whole.FLOOR
    split: Split = Split.FLOOR
    at: Shape = (0, 0)
    seen: Seen = ()

    @property
    def is_measured(self) -> bool:
        return self.extent is Extent.MEASURED

    def framed(self, frame: Frame) -> Frame:
        rule = self
        if self.is_measured:
            rule = self.but(extent=Extent.FIXED, lengths=dict(self.seen).get(frame.given, frame.shape), seen=())
        size, start = _compiled(rule)(*frame.shape, *frame.unrounded)
        if self.split is Split.EXACT:
            return frame._replace(start=start, box=None if size == frame.shape else size)
        return Frame(size, frame.unrounded, frame.channels, start, None, frame.asked, frame.given)

    def arithmetic(self) -> list[str]:
        lines = [f"new_{axis} = {self._length(axis, given)}" for axis, given in zip(AXES, self.lengths, strict=True)]
        for margin, axis, at in zip(("top", "left"), AXES, self.at, strict=True):
            outer, inner = (axis, f"new_{axis}") if self.is_inside else (f"new_{axis}", axis)
            lines.append(f"{margin} = {_FIRST_MARGINS[self.split].format(outer=outer, inner=inner, at=at)}")
        return lines

    def _length(self, axis: str, given: int) -> str:
        """The expression for the window's length on one axis."""
        pick, sign, to_multiple = ("min", "-", "floor") if self.is_inside else ("max", "+", "ceil")
        edge, (tall, wide), whole = f"{pick}(height, width)", self.lengths, WHOLES[self.whole].format
        length = {
            Extent.FIXED: f"{pick}({axis}, {given})",
            Extent.SQUARE: edge if self.share == 1 else whole(f"{edge} * {self.share!r}"),
            Extent.ASPECT: whole(f"{pick}(height * {given} / {tall}, width * {given} / {wide})"),
            Extent.MULTIPLE: f"math.{to_multiple}({axis} / {given}) * {given}",
            Extent.MARGIN: f"{axis} {sign} {given}",
            Extent.AROUND: f"{axis} + {given}",
            Extent.CANVAS: f"max({axis}, int(scaled_{axis}))",
            Extent.SHARE: whole(f"{axis} * {self.share!r}"),
            Extent.TRIMMED: f"{axis} - 2 * int(({axis} - {axis} * {self.share!r}) / 2)",
        }[self.extent]
        may_vanish = self.is_inside and self.extent is not Extent.FIXED and length != edge
        return f"max({length}, 1)" if may_vanish else length

    def inner_part(self, place: Place) -> Part:
        """Where the smaller of picture and window lies in the larger."""
        inner = place.after if self.is_inside else place.before
        (top, left), (height, width) = map(int, place.after.start), inner.shape
        return range(top, top + height), range(left, left + width)

    def point_map(self, place: Place) -> PointMap:
        (top, left), sign = place.after.start, 1 if self.is_inside else -1
        return AxisMap(0, sign * top), AxisMap(1, sign * left)

    def move(self, place: Place) -> object:
        after = place.after
        return None if after.extent == place.before.extent else (self.name, after.start, after.shape, after.box)

    def words(self, later: Steps) -> str:
        if self.extent is Extent.AROUND:
            return "wherever the grid leaves the image"
        lengths, when = spelled_shape(self.lengths), " before the resize" if first_of(later, Resize) else ""
        square = "a square" if self.share == 1 else f"a square of {self.share:.6g} of the shorter edge"
        extent = {
            Extent.FIXED: lengths if self.is_inside else f"to {lengths}",
            Extent.SQUARE: f"to {square}",
            Extent.ASPECT: "to the aspect ratio {}:{}".format(*self.lengths),
            Extent.MULTIPLE: f"to a multiple of {lengths}",
            Extent.MARGIN: f"by {lengths} in all",
            Extent.CANVAS: "to the grid of tiles",
            Extent.MEASURED: f"by no known rule (to {spelled_seen(self.seen)})",
        }.get(self.extent, f"to {self.share:.6g} of each edge")
        window = f"{self.name} {extent}{', rounded,' if self.whole is Whole.HALF_EVEN else ''}{when}".rstrip(",")
        if self.split in _CENTRED_WORDS:
            return f"centre {window}, {_CENTRED_WORDS[self.split]}"
        corners = {Split.START: "the top left", Split.END: "the bottom right"}
        where = corners.get(self.split, "row {}, column {}".format(*self.at))
        return f"{window}, {'from' if self.is_inside else 'with the picture at'} {where}"


@lru_cache(1 << 12)
def _compiled(window: Window) -> Callable[..., Any]:
    arguments = "height, width, scaled_height, scaled_width"
    return function_of(window.arithmetic(), arguments, "(new_height, new_width), (top, left)")
