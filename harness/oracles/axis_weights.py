"""The reference's weights for one axis, made once, with what bounds need to know of them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from resizecheck.base import loops
from resizecheck.base.arrays import Floats, Indices, Ints, Mask, Number, Real, largest, smallest
from resizecheck.convention import GridName, Placing
from resizecheck.oracles.caches import lazy, remembered
from resizecheck.oracles.fast_weights import FastWeights
from resizecheck.reference.grids import Span, positions
from resizecheck.reference.kernels import KERNELS
from resizecheck.reference.placing import placed
from resizecheck.reference.reduction import block_length, block_means, reduced_span
from resizecheck.reference.sampling import Rule, Samples, TieChoice, sample
from resizecheck.reference.smoothing import Smoothing
from resizecheck.reference.weights import Weights, weigh

ALIKE = 1e-11
"""Axes whose responses are nearer than this have the same weights."""

_FEWEST = 5  # source pixels, outputs, and places between two pixel centres at which outputs lie
_PLAIN_GRIDS = {"half_pixel", "align_corners"}

_positions = remembered(32)(positions)


@dataclass(eq=False, kw_only=True)  # not frozen, which would make each of a sweep's many slower to build
class AxisWeights(FastWeights):
    """One axis's weights, with their rule, span and samples. It is shared, so nothing may change it."""

    rule: Rule
    span: Span
    samples: Samples
    follows_rule: bool = True
    phase_margin: float = np.inf
    """How near a position comes to getting another entry of its phase table."""
    stages: "tuple[Weights, AxisWeights] | None" = None
    """After an integer reduction: the block means, and the weights that are given to those."""

    def with_weights(self, index: Indices, weights: Floats) -> "AxisWeights":
        """This axis with other weights and no open ties."""
        samples = self.samples._replace(margin=None)
        return replace(self, samples=samples, index=index, weights=weights, follows_rule=False, stages=None)

    def following(self, rule: Rule, span: Span) -> "AxisWeights":
        return axis_weights(rule, span)

    def __post_init__(self) -> None:
        gain, self.tap_count, self._fewest_taps = loops.row_summary(self.weights)
        self.gain = max(gain, 1.0)
        """The most that this axis can magnify an error; above 1 if the kernel overshoots."""

    # Bounds and faults ask through these five, so that they can also be worked out for a stack of many axes.

    @property
    def outputs(self) -> Indices:
        """The number of each output, as a column. No product of these overflows."""
        return np.arange(self.span.target).astype(object)[:, None]

    @property
    def stretch(self) -> Real:
        return self.samples.stretch

    def largest_of(self, values: Floats) -> Real:
        """The axis's largest value, given values that have a row for each output."""
        return largest(values)

    def heaviest_row(self, table: Floats) -> Real:
        """The largest sum of an output's absolute values."""
        return loops.row_summary(table)[0]

    def for_taps(self, value: Number) -> Number:
        """A value of the whole axis, in the shape that combines with its weights."""
        return value

    @lazy
    def reaches_outside(self) -> bool:
        """Whether the border rule has anything to act on."""
        taps = self.samples.taps
        # A known bug may have put other taps in their place.
        moved = self.index != taps if self.index.shape == taps.shape else (taps < 0) | (taps >= self.source)
        outside = (self.samples.values != 0) & moved
        return bool(np.count_nonzero(outside)) or not self._fewest_taps

    @lazy
    def least_margin(self) -> float:
        return np.inf if self.samples.margin is None else smallest(self.samples.margin)

    @property
    def is_smooth(self) -> bool:
        """Whether the weights are those of a kernel that has no step."""
        is_plain = self.follows_rule and not (self.stages or any(self.rule.placing))
        return self.samples.distance is not None and self.samples.margin is None and is_plain

    @lazy
    def tiles(self) -> bool:
        return self.rule.kernel[0] in KERNELS and KERNELS[self.rule.kernel[0]].tiles

    @lazy
    def response(self) -> Floats:
        """The axis's output for one irregular signal."""
        return loops.response(probe_signal(self.span.source), self.index, self.weights)

    def acts_like(self, other: "AxisWeights") -> bool:
        """Whether the two have the same weights, judged by their response to one irregular signal."""
        return self is other or loops.gaps(self.response, other.response)[0] < ALIKE

    def tells_kernels_apart(self, other_grid: GridName) -> bool:
        return tells_kernels_apart(self.span, self.rule.grid, other_grid)

    @property
    def unit(self) -> Ints:
        """The number of parts into which the positions divide a pixel."""
        return self.samples.at.unit

    def comes_near(self, slack: Real) -> bool | Mask:
        """Whether an output can lie within `slack` of a dividing line without being on it."""
        return (self.least_margin <= slack) & (2 * slack * self.unit >= 1)

    def tie_choices(self, slack: float) -> list[tuple[TieChoice | None, "AxisWeights"]]:
        """The axis under each legitimate way to settle its open choices."""
        if self.least_margin > slack:
            return [(None, self)]
        if not self.comes_near(slack):
            slack = 0.0  # the exact ties' axes serve again
        sides = [(False, True), (True, False)]
        if not self.rule.picks:
            sides += [(True, True), (False, False)]
        choices = [TieChoice(left, right, slack) for left, right in sides]
        return [(choice, axis_weights(self.rule, self.span, choice)) for choice in choices]


def tells_kernels_apart(span: Span, *grids: GridName) -> bool:
    """Whether another smooth kernel, grid or widening changes the weights, as far as can be told without trying.

    Two smooth kernels can agree only on pixel centres and midway between them, or on an axis of a few pixels.
    """
    if span.line or not span.is_whole or min(span.source, span.target, span.denominator) < _FEWEST:
        return False
    on_centres_or_midway = "align_corners" in grids and 2 * (span.source - 1) % (span.target - 1) == 0
    return _PLAIN_GRIDS.issuperset(grids) and not on_centres_or_midway


@remembered(128)
def axis_weights(rule: Rule, span: Span, choice: TieChoice | None = None) -> AxisWeights:
    if rule.reducing_gap and (block := block_length(span, rule.reducing_gap, rule.grid)) > 1:
        return _after_reduction(rule, span, choice, block)
    samples, phase_margin = _samples(rule[:4], rule.placing, span, choice)
    found = weigh(samples, rule, span.source)
    return AxisWeights(
        found.index,
        found.weights,
        found.least_total,
        source=span.source,
        rule=rule,
        span=span,
        samples=samples,
        phase_margin=phase_margin,
    )


@remembered(64)
def _samples(
    without_border: tuple[Any, ...], placing: Placing, span: Span, choice: TieChoice | None
) -> tuple[Samples, float]:
    """Rules that differ only in their border share their samples. The second value is the `phase_margin`."""
    rule = Rule(*without_border)
    # To a resizer that picks pixels a coarse step is what rounding is: it decides ties, and positions near them.
    is_coarse = placing.phases or (placing.step_bits and not rule.picks)
    at, margin = placed(rule.grid, span, placing) if is_coarse else (_positions(rule.grid, span), np.inf)
    return sample(rule, span, at, choice), margin


def _after_reduction(rule: Rule, span: Span, choice: TieChoice | None, block: int) -> AxisWeights:
    means = block_means(span.source, block, rule.border)
    inner = axis_weights(rule._replace(reducing_gap=None), reduced_span(span, block, rule.grid), choice)
    index, weights = means.index[inner.index], means.weights[inner.index] * inner.weights[..., None]
    taps, shape = inner.samples.taps[..., None] * block + np.arange(block), (span.target, -1)
    samples = inner.samples._replace(
        taps=taps.reshape(shape), values=inner.samples.values.repeat(block, axis=1), distance=None
    )
    return AxisWeights(
        index.reshape(shape),
        weights.reshape(shape),
        source=span.source,
        rule=rule,
        span=span,
        samples=samples,
        stages=(means, inner),
    )


@remembered(32)
def after_smoothing(axis: AxisWeights, smoothing: Smoothing | None) -> AxisWeights:
    """One axis that blurs and resizes. Only the pixels that it reads are blurred, so its size follows the length."""
    if smoothing is None:
        return axis
    index, weights = smoothing.at(axis.index)
    outputs = len(index)
    return axis.with_weights(index.reshape(outputs, -1), (weights * axis.weights[..., None]).reshape(outputs, -1))


@remembered(256)
def probe_signal(length: int) -> Floats:
    signal: Floats = 2 + np.sin(np.arange(1.0, length + 1) ** 2)
    return signal
