"""`resize`, on a measured grid: a scale and a shift for each axis, in pixels, where no crop or grid with a name fits.
That is an axis-aligned `warpAffine`, an off-centre `ImageOps.fit`, or a box between pixels. One formula has to hold on
all sizes."""

from collections.abc import Sequence
from enum import auto

from resizecheck.base.words import Word
from resizecheck.pipelines.steps.step import AxisMap, Frame, Lengths, Place, PointMap, Step, Steps, spelled


class Scale(Word):
    """How large the box is that the output shows."""

    EACH_AXIS = auto()
    """A share of each length of the image, and some pixels more."""
    COVER, INSIDE = auto(), auto()
    """It has the output's aspect ratio, and is the largest in the image, or the smallest around it."""


class Grid(Step, frozen=True):
    """It chooses the box that the resize spreads its outputs over, each at the centre of an equal cell."""

    name, stage, moves_pixels = "grid", "resize", True

    scale: Scale = Scale.EACH_AXIS
    share: Lengths = (1.0, 1.0)
    more: Lengths = (0.0, 0.0)
    anchor: Lengths = (0.0, 0.0)
    """The share of the margin between box and image that comes first."""
    shift: Lengths = (0.0, 0.0)
    output_shift: Lengths = (0.0, 0.0)
    """The box is then moved by this many pixels of the input, and of the output."""
    padded: int = 0
    """The pixels that a pad has put on each side of the image."""

    @property
    def only_shifts(self) -> bool:
        """The box has the image's size, so nothing was meant but a plain resize."""
        return (self.scale, self.share, self.more) == (Scale.EACH_AXIS, (1, 1), (0, 0))

    def framed(self, frame: Frame) -> Frame:
        lengths = [each - 2 * self.padded for each in frame.shape]
        box = [length * share + more for length, share, more in zip(lengths, self.share, self.more, strict=True)]
        if self.scale is not Scale.EACH_AXIS:
            stride = (min if self.scale is Scale.COVER else max)(lengths[k] / frame.asked[k] for k in (0, 1))
            box = [stride * each for each in frame.asked]
        top, left = (
            self.anchor[k] * (lengths[k] - box[k]) + self.shift[k] + self.output_shift[k] * box[k] / frame.asked[k]
            for k in (0, 1)
        )
        start = top + self.padded, left + self.padded
        return frame._replace(start=start, box=(max(box[0], 1e-3), max(box[1], 1e-3)))

    def point_map(self, place: Place) -> PointMap:
        return AxisMap(0, place.after.start[0]), AxisMap(1, place.after.start[1])

    def move(self, place: Place) -> object:
        return self.name, place.after.start, place.after.box

    def words(self, later: Steps) -> str:
        box = {Scale.COVER: "the largest box in the image", Scale.INSIDE: "the smallest box around the image"}
        parts = {
            box.get(self.scale, f"a box of {spelled(self.share, 5)} of each edge"): not self.only_shifts,
            f"plus {spelled(self.more, 4)} pixels": any(self.more),
            f"with {spelled(self.anchor, 4)} of the margin before it": any(self.anchor),
            f"moved by {spelled(self.shift, 4)} pixels of the input": any(self.shift),
            f"moved by {spelled(self.output_shift, 4)} pixels of the output": any(self.output_shift),
        }
        return f"on a measured grid ({', '.join(text for text, holds in parts.items() if holds)})"

    def code(self, later: Steps, libraries: Sequence[str]) -> None:
        return None
