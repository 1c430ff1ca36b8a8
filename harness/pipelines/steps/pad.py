"""`pad`, before or after the resize: sized and placed like a crop. It holds a constant fill, or the edge, mirrored or
wrapped image."""

from collections.abc import Sequence
from enum import auto

import numpy as np
from typing_extensions import Self

from resizecheck.base.arrays import Floats, Image, Indices
from resizecheck.base.causes import Cause, CauseCode, joined
from resizecheck.base.words import Word
from resizecheck.pipelines.steps.channels import ChannelOrder
from resizecheck.pipelines.steps.normalize import resolution_of
from resizecheck.pipelines.steps.sizing import READ_SHAPE
from resizecheck.pipelines.steps.step import Place, Steps, cut_out, in_colours, spelled, the, with_later
from resizecheck.pipelines.steps.window import Window


class PadMode(Word):
    """What fills a pad, in NumPy's words."""

    CONSTANT, EDGE, REFLECT, SYMMETRIC, WRAP = auto(), auto(), auto(), auto(), auto()


_MODE_WORDS = {
    PadMode.EDGE: "the edge pixel",
    PadMode.REFLECT: "the image mirrored about its edge pixel",
    PadMode.SYMMETRIC: "the image mirrored about its outer edge",
    PadMode.WRAP: "the image's opposite side",
}


class Pad(Window, frozen=True):
    name, stage, is_inside = "pad", "pad", False

    mode: PadMode = PadMode.CONSTANT
    fill: tuple[float, ...] | None = None
    """For each colour, in input levels. None is whatever the later steps make 0."""

    def settled(self, later: Steps) -> Self:
        if self.fill is not None:
            return self
        zero = np.zeros((len(the(later, ChannelOrder).colours), 1, 1))
        return self.but(fill=tuple(in_colours(later, zero).ravel().tolist()))

    def applied(self, planes: Image, place: Place) -> Image:
        widths = self._widths(place)
        if self.mode is not PadMode.CONSTANT:
            return np.pad(planes, [(0, 0), *widths], self.mode.value)
        fill = np.resize(self.fill or 0, len(planes))
        is_level = planes.dtype == np.uint8 and np.array_equal(fill, np.rint(fill).clip(0, 255))
        planes = planes if is_level else planes.astype(np.promote_types(planes.dtype, np.float32))
        return np.stack([np.pad(plane, widths, constant_values=fill[number]) for number, plane in enumerate(planes)])

    def undone(self, planes: Floats, place: Place) -> Floats:
        return cut_out(planes, self.inner_part(place))

    def copied_lines(self, place: Place, axis: int) -> Indices:
        """For each row or column of its result, the one that it copies, or -1 for the fill."""
        lines, widths = np.arange(place.before.shape[axis]), self._widths(place)[axis]
        if self.mode is PadMode.CONSTANT:
            return np.pad(lines, widths, constant_values=-1)
        return np.asarray(np.pad(lines, widths, self.mode.value))

    def _widths(self, place: Place) -> list[tuple[int, int]]:
        pairs = zip(self.inner_part(place), place.after.shape, strict=True)
        return [(inner.start, length - inner.stop) for inner, length in pairs]

    def words(self, later: Steps) -> str:
        return f"{super().words(later)}, filled with {self._fill_words}"

    @property
    def _fill_words(self) -> str:
        if self.mode is not PadMode.CONSTANT:
            return _MODE_WORDS[self.mode]
        return "0 after normalising" if self.fill is None else spelled(self.fill, 6, each=True)

    def example(self, place: Place) -> str:
        return "{}x{} with the picture at row {}, column {}".format(*place.after.shape, *place.after.start)

    def code(self, later: Steps, libraries: Sequence[str]) -> list[str] | None:
        if self.is_measured:
            return None
        lines, fill = [READ_SHAPE, *self.arithmetic()], self.settled(later).fill or ()
        if self.mode is not PadMode.CONSTANT:
            widths = "[(top, new_height - height - top), (left, new_width - width - left), (0, 0)]"
            return [*lines, f"image = np.pad(image, {widths}, {self.mode.value!r})"]
        dtype = "image.dtype" if all(each in range(256) for each in fill) else "np.float32"
        return [
            *lines,
            f"padded = np.full((new_height, new_width, 3), {spelled(fill, 7)}, {dtype})",
            "padded[top : top + height, left : left + width] = image",
            "image = padded",
        ]

    def gives_other_values(self, other: "Pad", ours: Steps, theirs: Steps) -> bool:
        """Two fills are the same if they are so as colours, or as the channels that come out."""
        if self.mode is not other.mode or self.fill == other.fill:
            return self.mode is not other.mode
        (colours, channels), (their_colours, their_channels) = self._fills(ours), other._fills(theirs)
        gaps = colours - their_colours, channels - their_channels
        return all(np.abs(gap).max() > resolution_of(ours) + resolution_of(theirs) for gap in gaps)

    def _fills(self, steps: Steps) -> tuple[Floats, Floats]:
        """Its fill for each colour, and for each channel of the output."""
        colours = np.resize(self.settled(steps[steps.index(self) + 1 :]).fill or 0, 3)
        return colours, colours[list(the(steps, ChannelOrder).colours)]

    @classmethod
    def cause(cls, ours: Steps, theirs: Steps, *, in_place: bool, in_values: bool) -> Cause:
        def windows(steps: Steps) -> str:
            pads = (Window.words(step, later) for step, later in with_later(steps) if isinstance(step, Pad))
            return "; ".join(pads) or "none"

        causes = [Cause(CauseCode.PAD_WINDOW, (windows(ours), windows(theirs)))] if in_place else []
        if in_values:
            causes.append(Cause(CauseCode.PAD_FILL, (the(ours, Pad)._fill_words, the(theirs, Pad)._fill_words)))
        return joined(causes)
