"""`channels`: RGB in any order; grey by the BT.601, BT.709 or equal weights; one channel alone."""

from collections.abc import Sequence

import numpy as np

from resizecheck.base.arrays import Floats, Image
from resizecheck.base.causes import CauseCode
from resizecheck.pipelines.steps.step import Frame, Place, Step, Steps, spelled

RGB = (0, 1, 2)
_GREY_ROUNDING = 1.05  # levels: grey may be truncated, and libraries' weights differ in their fourth digit


class Grey(Step, frozen=True):
    """Makes one plane of the three. Whether it comes before the resize matters only where overshoot is clipped."""

    name, stage, cause_code = "grey", "channels", CauseCode.CHANNEL_ORDER

    weights: tuple[float, ...]
    """Those of red, green and blue."""

    @property
    def can_be_undone(self) -> bool:
        return False

    def framed(self, frame: Frame) -> Frame:
        return frame._replace(channels=1)

    def applied(self, planes: Image, place: Place) -> Image:
        weights = np.array(self.weights, np.promote_types(planes.dtype, np.float32))
        return np.asarray(planes.transpose(1, 2, 0) @ weights)[None]

    def bound(self, later: Steps) -> float:
        return 0.0 if 1 in self.weights else _GREY_ROUNDING

    def words(self, later: Steps) -> str:
        if 1 in self.weights:
            return f"the {('red', 'green', 'blue')[self.weights.index(1)]} channel alone"
        return f"grey from {spelled(self.weights, 4, each=True)} of red, green and blue"

    def code(self, later: Steps, libraries: Sequence[str]) -> list[str]:
        grey = f"grey = (image @ {spelled(self.weights, 6, each=True)}).round().astype(image.dtype)"
        return [grey, "image = np.dstack([grey] * 3)"]


class ChannelOrder(Step, frozen=True):
    name, stage, cause_code = "channel_order", "channels", CauseCode.CHANNEL_ORDER

    colours: tuple[int, ...] = RGB
    """For each channel of the result, the plane that it shows. Grey is plane 0."""

    @property
    def shows_grey(self) -> bool:
        return not any(self.colours)

    def framed(self, frame: Frame) -> Frame:
        return frame._replace(channels=len(self.colours))

    def applied(self, planes: Image, place: Place) -> Image:
        return planes[list(self.colours)]

    def undone(self, planes: Floats, place: Place) -> Floats:
        return planes[[self.colours.index(colour) for colour in sorted(set(self.colours))]]

    def words(self, later: Steps) -> str:
        return "" if self.shows_grey else "".join("RGB"[colour] for colour in self.colours)

    def code(self, later: Steps, libraries: Sequence[str]) -> list[str]:
        return [] if self.shows_grey or self.colours == RGB else [f"image = image[:, :, {list(self.colours)}]"]
