"""The Gaussian blur that some resizers apply before they shrink."""

from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, Indices
from resizecheck.convention import BorderName, SmoothingCut
from resizecheck.reference.borders import BORDERS, Outside
from resizecheck.reference.grids import Span


class Smoothing(NamedTuple):
    """A blur that keeps the length. Its sigma is (step - 1) / 2, and it is cut at four sigma, at three or at two."""

    span: Span
    border: BorderName
    cut: SmoothingCut = "four_sigma"

    @property
    def reach(self) -> int:
        span = self.span
        if self.cut == "three_sigma":
            return -(-3 * (span.numerator - span.denominator) // (2 * span.denominator))
        if self.cut == "two_sigma":
            return max(span.numerator // span.denominator - 1, 1)
        return (4 * span.numerator - 3 * span.denominator) // (2 * span.denominator)

    @property
    def tap_count(self) -> int:
        return 2 * self.reach + 1

    def at(self, pixels: Indices) -> tuple[Indices, Floats]:
        """The source pixels and the weights behind each of these blurred pixels, along one more axis."""
        offsets, border = np.arange(-self.reach, self.reach + 1), BORDERS[self.border]
        values = np.exp(-0.5 * (offsets / float((self.span.step - 1) / 2)) ** 2)
        taps = pixels[..., None] + offsets
        index = border.locate(taps, self.span.source)
        return index, values / values.sum() * (index == taps if border.outside is Outside.FILL else np.ones(taps.shape))

    def along(self, planes: Floats, place: int) -> Floats:
        """The blurred image itself, which a reference does not need."""
        lines = np.moveaxis(planes, place, -1)
        behind = (self.at(np.array(pixel)) for pixel in range(self.span.source))
        blurred = [(lines[..., index] * weights).sum(-1) for index, weights in behind]
        return np.moveaxis(np.stack(blurred, -1), -1, place)
