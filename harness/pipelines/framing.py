"""Which part of the input a pipeline shows, how large, and where in its output."""

from collections.abc import Callable
from enum import auto
from functools import lru_cache
from typing import Any, NamedTuple

from resizecheck.base.words import Word
from resizecheck.pipelines.sizing import WHOLES, Shape, SizeRule, Whole, function_of


class Extent(Word):
    """How large the window of a crop or a pad is."""

    FIXED, SQUARE, ASPECT, MULTIPLE, MARGIN = auto(), auto(), auto(), auto(), auto()
    SHARE, TRIMMED = auto(), auto()
    """A share of each edge; or the same with the margin made whole, and not the window."""


class Split(Word):
    """How the margin, the difference between the image's and the window's length, is divided between the two ends."""

    FLOOR, HALF_EVEN, CEIL, HALVES, UNROUNDED = auto(), auto(), auto(), auto(), auto()
    START, END, AT, EXACT = auto(), auto(), auto(), auto()


class PadMode(Word):
    """What fills a pad, in NumPy's words."""

    CONSTANT, EDGE, REFLECT, SYMMETRIC, WRAP = auto(), auto(), auto(), auto(), auto()


class Action(Word):
    CROP, PAD = auto(), auto()


_SPLITS = {
    Split.FLOOR: "({outer} - {inner}) // 2",
    Split.HALF_EVEN: "round(({outer} - {inner}) / 2)",
    Split.CEIL: "({outer} - {inner} + 1) // 2",
    Split.HALVES: "{outer} // 2 - {inner} // 2",
    Split.UNROUNDED: "max(int(({outer} - {inner}) / 2), 0)",
    Split.START: "0",
    Split.END: "{outer} - {inner}",
    Split.EXACT: "({outer} - {inner}) / 2",
}


class Window(NamedTuple):
    """A crop or a pad."""

    action: Action
    extent: Extent
    lengths: Shape = (0, 0)
    """The size, the aspect ratio, the multiple or the margin."""
    share: float = 1.0
    whole: Whole = Whole.FLOOR
    split: Split = Split.FLOOR
    at: Shape = (0, 0)
    mode: PadMode = PadMode.CONSTANT
    fill: tuple[float, ...] | None = None
    """For each colour, in input levels. None is whatever normalising makes 0."""

    def __call__(self, shape: tuple[float, ...], scaled: tuple[float, ...]) -> tuple[list[float], list[float]]:
        """Its size, and the part of the margin that comes first on each axis. `scaled` is the unrounded shape."""
        answer: tuple[list[float], list[float]] = _compiled(self)(*shape, scaled)
        return answer

    @property
    def wanted(self) -> str:
        """The expression for its length on an axis, from `length`, `given`, `height` and `width`."""
        crops = self.action is Action.CROP
        pick, sign, whole = "min" if crops else "max", "-" if crops else "+", WHOLES[self.whole].format
        edge, (tall, wide) = f"{pick}(height, width)", self.lengths
        return {
            Extent.FIXED: f"{pick}(length, given)",
            Extent.SQUARE: edge if self.share == 1 else whole(f"{edge} * {self.share!r}"),
            Extent.ASPECT: whole(f"{pick}(height * given / {tall}, width * given / {wide})"),
            Extent.MULTIPLE: f"length {sign} {'' if crops else '-'}length % given",
            Extent.MARGIN: f"length {sign} given",
            Extent.SHARE: whole(f"length * {self.share!r}"),
            Extent.TRIMMED: f"length - 2 * int((length - length * {self.share!r}) / 2)",
        }[self.extent]

    @property
    def first(self) -> str:
        """The expression for the margin before it, from `length`, its own length `span`, and `at`."""
        if self.split is Split.AT:
            return "min(at, abs(length - span))"
        outer, inner = ("length", "span") if self.action is Action.CROP else ("span", "length")
        return _SPLITS[self.split].format(outer=outer, inner=inner)

    def lines(self) -> list[str]:
        """They set `window` and `start` from `height` and `width`."""
        wanted, first = self.wanted, self.first
        each = f"length, given in zip((height, width), {self.lengths})" if any(self.lengths) else ""
        lines = [f"window = [{wanted} for {each or 'length in (height, width)'}]"]
        if self.split is Split.AT:
            return [*lines, f"start = [{first} for length, span, at in zip((height, width), window, {self.at})]"]
        lengths = "scaled" if self.split is Split.UNROUNDED else "(height, width)"
        return [*lines, f"start = [{first} for length, span in zip({lengths}, window)]"]


@lru_cache(1 << 12)
def _compiled(window: Window) -> Callable[..., Any]:
    return function_of(window.lines(), "height, width, scaled", "window, start")


class AxisFrame(NamedTuple):
    """One axis of one image, on its way through a pipeline."""

    start: float
    length: float
    """The part of the input that is kept."""
    padded_by: int
    padded: float
    """What is added before that part, and the length that is then resized."""
    size: int
    scaled: float
    """The length after resizing, and that before it was made whole."""
    first: int
    shown: int
    """The part of the resized image that is kept."""
    inset: int
    output: int
    """Where that part begins in the output, and the output's length."""
    is_box: bool = False
    """The kept part only places the outputs. It may begin between two pixels, and the resize reads beyond it."""

    @property
    def effect(self) -> tuple[float, ...]:
        """Equal for two frames that do the same."""
        return self._replace(scaled=0)


Frame = tuple[AxisFrame, AxisFrame]


class Framing(NamedTuple):
    """The steps, in their order."""

    crop_before: Window | None = None
    pad_before: Window | None = None
    size: SizeRule = SizeRule()
    crop: Window | None = None
    pad: Window | None = None

    def with_step(self, name: str, step: Window | SizeRule | None) -> "Framing":
        changed: dict[str, Any] = {name: step}
        return self._replace(**changed)

    def __call__(self, shape: Shape) -> Frame:
        kept, start = _through(self.crop_before, shape, shape)
        padded, padded_by = _through(self.pad_before, kept, kept)
        size, scaled = self.size(padded)
        shown, first = _through(self.crop, size, scaled)
        output, inset = _through(self.pad, shown, scaled)
        is_box = bool(self.crop_before and self.crop_before.split is Split.EXACT)
        boxes = [is_box and new != old for new, old in zip(kept, shape, strict=True)]
        rows, columns = map(AxisFrame, start, kept, padded_by, padded, size, scaled, first, shown, inset, output, boxes)
        return rows, columns


def _through(window: Window | None, shape: Any, scaled: Any) -> tuple[Any, Any]:
    if window is None:
        return shape, (0, 0)
    lengths, start = window(shape, scaled)
    room = (abs(old - new) for old, new in zip(shape, lengths, strict=True))
    return tuple(max(length, 1) for length in lengths), tuple(map(min, start, room))
