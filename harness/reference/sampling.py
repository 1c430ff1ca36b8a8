"""Which source pixels each output pixel reads, and how strongly, before any border rule."""

from typing import NamedTuple, Protocol

import numpy as np

from resizecheck.base.arrays import Floats, Indices, Ints, Mask, Real, most, upright
from resizecheck.convention import BorderName, GridName, NearestMode, Placing, TieRule
from resizecheck.reference.grids import Positions
from resizecheck.reference.kernels import KernelChoice, kernel_named


class Ratio(Protocol):
    """An output pixel is `numerator / denominator` source pixels wide, as in a `Span`.

    Arrays with a number for each output sample many axes at once. Either all of those shrink, or none.
    """

    @property
    def numerator(self) -> Ints: ...
    @property
    def denominator(self) -> Ints: ...
    @property
    def shrinks(self) -> bool: ...


class Rule(NamedTuple):
    """The part of a convention that acts on one axis."""

    kernel: KernelChoice
    grid: GridName = "half_pixel"
    antialias: bool = False
    pick: tuple[NearestMode, TieRule] = ("round", "either")
    border: BorderName = "clamp"
    placing: Placing = Placing()
    reducing_gap: float | None = None

    @property
    def picks(self) -> bool:
        """Whether the rule takes one source pixel, and computes nothing."""
        return self.kernel[0] == "nearest"


class TieChoice(NamedTuple):
    """One way to settle the open choices: whether the pixel on the left and on the right line counts.

    A choice is open on the dividing line itself, and within `slack` pixels of it.
    """

    left: bool
    right: bool
    slack: float = 0.0


class Samples(NamedTuple):
    """The source pixels that each output reads, its taps, with their kernel values. Arrays are outputs x taps."""

    at: Positions
    taps: Indices
    values: Floats
    margin: Floats | None = None
    """Per output, how far it is from a dividing line: 0 at an open tie. None if there are no lines."""
    distance: Floats | None = None
    """The distance from each tap to the position, in the kernel's own units."""
    stretch: Real = 1.0


def sample(rule: Rule, ratio: Ratio, at: Positions, choice: TieChoice | None = None) -> Samples:
    special = {"nearest": _sample_nearest, "area": _sample_area, "cell_mean": _sample_cell_mean}
    return special.get(rule.kernel[0], _sample_kernel)(rule, ratio, at, choice)


def _sample_kernel(rule: Rule, ratio: Ratio, at: Positions, choice: TieChoice | None) -> Samples:
    kernel = kernel_named(*rule.kernel)
    above, below = (ratio.numerator, ratio.denominator) if rule.antialias and ratio.shrinks else (1, 1)
    parts = 2 if kernel.radius % 0.5 == 0 else 100
    radius = round(parts * kernel.radius)
    reach = most(radius * above // (parts * below)) + 1
    offsets = np.arange(-reach, reach + 2)
    taps = at.whole[:, None] + offsets
    distance = (offsets - at.phase[:, None]) * upright(below / above)
    if kernel.keeps is None:
        return Samples(at, taps, kernel(distance), None, distance, above / below)

    # The kernel ends in a step, so which taps are inside is decided in integers.
    scaled = offsets.astype(at.part.dtype) * upright(at.unit) - at.part[:, None]
    beyond = parts * abs(scaled) - upright(radius * above * (at.unit // below))
    gap = np.abs((beyond / upright(parts * at.unit)).astype(np.float64))
    left, right, slack = choice or TieChoice(*kernel.keeps)
    inside = np.where(gap <= slack, np.where(distance < 0, left, right), beyond < 0).astype(bool)
    values = inside * kernel.shape(np.minimum(np.abs(distance), kernel.radius))
    return Samples(at, taps, values, gap.min(axis=1), distance, above / below)


def _sample_nearest(rule: Rule, ratio: Ratio, at: Positions, choice: TieChoice | None) -> Samples:
    mode, ties = rule.pick
    past_half = 2 * at.part - at.unit
    if mode == "round":
        lower, past_line = at.whole, past_half
    else:
        # The dividing line is the nearest pixel centre; floor takes the pixel before it, ceil that pixel.
        rounds_up = (past_half > 0).astype(bool)
        lower = at.whole + rounds_up - (mode == "floor")
        past_line = 2 * (at.part - rounds_up.astype(at.part.dtype) * at.unit)
    signed = (past_line / (2 * at.unit)).astype(np.float64)
    margin = np.abs(signed)
    takes_upper = (signed > 0) | ((signed == 0) & (ties != "down" and mode != "ceil"))
    if ties != "either" or mode != "round":
        is_settled = ties != "either" or _is_power_of_two(ratio)
        margin = np.where((margin == 0) & is_settled, np.inf, margin)
    if choice is not None:
        takes_upper = np.where(margin <= choice.slack, choice.right, takes_upper)
    return Samples(at, (lower + takes_upper)[:, None], np.ones((len(lower), 1)), margin)


def _is_power_of_two(ratio: Ratio) -> bool | Mask:
    """Whether the ratio is one. A position on a pixel centre is then exact in floats too, and floor has no excuse."""
    both = ratio.numerator * ratio.denominator
    return (both > 0) & (both & (both - 1) == 0)


def _sample_area(rule: Rule, ratio: Ratio, at: Positions, choice: TieChoice | None) -> Samples:
    """Each source pixel counts by the length that it shares with the output's cell."""
    reach = most(ratio.numerator // (2 * ratio.denominator)) + 1
    offsets = np.arange(-reach, reach + 2)
    unit, cell = upright(at.unit), upright(ratio.numerator * (at.unit // ratio.denominator))
    scaled = 2 * (offsets.astype(at.part.dtype) * unit - at.part[:, None])
    shared = np.minimum(scaled + unit, cell) - np.maximum(scaled - unit, -cell)
    values = (np.maximum(shared, 0) / (2 * unit)).astype(np.float64)
    return Samples(at, at.whole[:, None] + offsets, values, stretch=ratio.numerator / ratio.denominator)


def _sample_cell_mean(rule: Rule, ratio: Ratio, at: Positions, choice: TieChoice | None) -> Samples:
    """Every source pixel that the output's cell touches counts the same."""
    area = _sample_area(rule, ratio, at, choice)
    return Samples(at, area.taps, (area.values > 0).astype(np.float64))
