"""Where in the source each output pixel lies, in exact integers. Pixel centres are whole numbers."""

from collections.abc import Callable
from fractions import Fraction
from math import gcd, lcm
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from resizecheck.base.arrays import Floats, Indices, Ints, Mask
from resizecheck.convention import GridName

HALF = Fraction(1, 2)
LATE: GridName = "late_when_enlarging"

Line = tuple[Fraction, Fraction]
"""The position of output 0, and the distance from one output to the next."""


class Span(NamedTuple):
    """One axis of a resize. An output pixel is `numerator / denominator` source pixels wide."""

    source: int
    target: int
    numerator: int
    denominator: int
    line: Line | None = None
    """Given positions, in place of a grid's."""
    window: tuple[Fraction | int, int] | None = None
    """For a cropped result: where its `target` outputs start in the uncropped one, and that one's length."""

    @classmethod
    def of(cls, source: int, target: int, step: Fraction | None = None) -> "Span":
        if step is None:
            common = gcd(source, target)
            return cls(source, target, source // common, target // common)
        return cls(source, target, step.numerator, step.denominator)

    @property
    def step(self) -> Fraction:
        return Fraction(self.numerator, self.denominator)

    @property
    def shrinks(self) -> bool:
        return self.numerator > self.denominator

    @property
    def keeps_length(self) -> bool:
        return self.source == self.target

    @property
    def is_whole(self) -> bool:
        """The outputs cover the source exactly, as they do unless a scale factor says otherwise."""
        return self.numerator * self.target == self.denominator * self.source


def _half_pixel(span: Span) -> Line:
    return span.step / 2 - HALF, span.step


def _symmetric(span: Span) -> Line:
    return (span.source - 1 - (span.target - 1) * span.step) / 2, span.step


def _align_corners(span: Span) -> Line:
    return Fraction(0), Fraction(span.source - 1, span.target - 1) if span.target > 1 else Fraction(0)


GRIDS: dict[GridName, Callable[[Span], Line]] = {
    "half_pixel": _half_pixel,
    "half_pixel_symmetric": _symmetric,
    "pytorch_half_pixel": lambda span: _half_pixel(span) if span.target > 1 else (Fraction(0), span.step),
    "align_corners": _align_corners,
    "asymmetric": lambda span: (Fraction(0), span.step),
    "tf_half_pixel_for_nn": lambda span: (span.step / 2, span.step),
    LATE: lambda span: (-HALF, span.step) if span.step < 1 else _symmetric(span),
}


class Positions(NamedTuple):
    """Position i is exactly `whole[i] + part[i] / unit`; `phase` is that last term as a float."""

    whole: Indices
    part: NDArray[Any]
    unit: Ints
    phase: Floats

    @classmethod
    def of(cls, scaled: NDArray[Any], unit: Ints) -> "Positions":
        """Positions from whole numbers that count parts of a pixel, of which a pixel has `unit`."""
        part = scaled % unit
        return cls((scaled // unit).astype(np.int64), part, unit, (part / unit).astype(np.float64))

    def beyond(self, length: Ints) -> Mask:
        """The positions outside the outer pixel centres."""
        outside: Mask = (self.whole < 0) | (self.whole + (self.phase > 0) >= length)
        return outside


def uncropped_line(grid: GridName, span: Span) -> Line:
    return span.line or GRIDS[grid](span._replace(target=span.window[1]) if span.window else span)


def scaled_line(grid: GridName, span: Span) -> tuple[int, int, int]:
    """The parts into which a pixel is divided, and in those the position of output 0 and the step to the next."""
    if grid == "half_pixel" and not (span.line or span.window):  # the usual grid, without the cost of fractions
        return 2 * span.denominator, span.numerator - span.denominator, 2 * span.numerator
    start, step = uncropped_line(grid, span)
    start += span.window[0] * step if span.window else 0
    unit = lcm(start.denominator, step.denominator, span.denominator)
    return unit, start.numerator * (unit // start.denominator), step.numerator * (unit // step.denominator)


def positions(grid: GridName, span: Span) -> Positions:
    unit, first, stride = scaled_line(grid, span)
    # An awkward scale factor has a huge denominator; Python's own integers then take over.
    lengths = span.source + span.target + span.numerator // span.denominator
    fits = 64 * (unit * lengths + abs(first) + abs(stride) * span.target) < 2**62
    return Positions.of(np.arange(span.target, dtype=np.int64 if fits else object) * stride + first, unit)
