"""Known bugs of libvips."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.cases import Case
from resizecheck.ledger.entry import KnownBug, Scope, on_each_axis
from resizecheck.oracles.axis_weights import AxisWeights, axis_weights
from resizecheck.oracles.expected_values import Axes, Clipping
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.misbehaviours import Misbehaviour, ResizesAgain
from resizecheck.oracles.prediction import Prediction
from resizecheck.oracles.resize_weights import axis_in, weights_for
from resizecheck.reference.grids import HALF, Span
from resizecheck.reference.sampling import TieChoice

_FILTERS = ("linear", "cubic", "mitchell", "lanczos2", "lanczos3", "mks2013", "mks2021")
_SINCE = ">=2.2"  # of pyvips


def _grows(axis: AxisWeights) -> bool:
    return axis.span.target > axis.span.source


def _from_corner(axis: AxisWeights) -> AxisWeights:
    """Output i lies at i * n / m - 1 / 2."""
    return axis_weights(axis.rule, axis.span._replace(line=(-HALF, axis.span.step))) if _grows(axis) else axis


def _shifts_other_axis(right: Prediction, image: InputImage) -> Prediction | None:
    weights = right.weights
    if sum(map(_grows, weights.axes)) != 1 or 1 in weights.size:  # a single line has nowhere to move
        return None
    if weights.only_picks:
        return _may_slip(right)
    unchanged = weights_for(weights.convention, Case(weights.size, weights.size), weights.size)
    by_half = [
        axis_in(weights.convention, copy.span._replace(line=(-HALF, Fraction(1))))[0] if not _grows(axis) else copy
        for axis, copy in zip(weights.axes, unchanged.axes, strict=True)
    ]
    return ResizesAgain(right, right, unchanged.with_axes(by_half) or unchanged, is_clipped=False)


def _may_slip(right: Prediction) -> Prediction | None:
    """The line before may be taken where inverting the factor loses a bit, since half a pixel early is a tie."""
    factor = next(axis.span.target / axis.span.source for axis in right.weights.axes if _grows(axis))
    return SlipsBack(right) if 1 / factor * factor < 1 else None


def _one_line_earlier(axis: AxisWeights) -> AxisWeights:
    return axis.with_weights(axis.index[np.arange(-1, len(axis.index) - 1).clip(0)], axis.weights)


@dataclass(eq=False)
class SlipsBack(Misbehaviour):
    """On the axis that does not grow, each value may also be that of the line before, whose tie is settled first."""

    def normalised(self, image: InputImage, clipping: Clipping, actual: Floats, axes: Axes | None = None) -> Floats:
        own = axes or self.weights.axes
        slipped = tuple(axis if _grows(axis) else _one_line_earlier(axis) for axis in own)
        return np.where(actual == self.values(image, clipping, slipped), self.values(image, clipping, own), actual)


@dataclass(eq=False, kw_only=True)
class _AmongKept(AxisWeights):
    """An axis that picks among the pixels that were kept, so that a tie lies between two of those."""

    kept: AxisWeights
    every: int

    def tie_choices(self, slack: float) -> list[tuple[TieChoice | None, AxisWeights]]:
        if self.least_margin > slack:
            return [(None, self)]
        settled = self.kept.tie_choices(slack)
        return [(choice, self.with_weights(axis.index * self.every, axis.weights)) for choice, axis in settled]


def _subsampled(axis: AxisWeights) -> AxisWeights:
    """Every k-th pixel from the first is kept, and the outputs are centred on those."""
    source, target = axis.span[:2]
    if (every := source // (2 * target)) < 2:
        return axis
    count, step = source // every, Fraction(source, target * every)
    start = (step - (target * step - count)) / 2 - HALF
    kept = axis_weights(axis.rule, Span.of(count, target)._replace(line=(start, step)))
    return _AmongKept(
        kept.index * every,
        kept.weights,
        source=source,
        rule=axis.rule,
        span=axis.span,
        samples=kept.samples,
        follows_rule=False,
        kept=kept,
        every=every,
    )


BUGS = (
    KnownBug(
        "vips-enlarging-shift",
        "enlarging moves the image by half an output pixel",
        alters_weights=on_each_axis(_from_corner),
        scopes=(Scope("vips", ("linear", "nearest", *_FILTERS[1:]), _SINCE),),
        hits="Every axis that grows. Output i lies at i * n / m - 0.5, and not at (i + 0.5) * n / m - 0.5.",
        example="2x2:3x4",
        other_examples=("5x5:12x12",),
    ),
    KnownBug(
        "vips-nearest-subsample",
        "nearest takes pixels far from the centre when it shrinks by 4 or more",
        alters_weights=on_each_axis(_subsampled),
        scopes=(Scope("vips", ("nearest",), _SINCE),),
        hits="Shrinking by a factor from 4. It first keeps every k-th pixel, starting with the first, and then picks "
        "among those: 13 to 2 takes pixels 0 and 9, and not 3 and 9.",
        example="1x13:1x2",
        other_examples=("87x2:21x2",),
    ),
    KnownBug(
        "vips-other-axis-shift",
        "enlarging one axis moves the other by half a pixel",
        misbehaves=_shifts_other_axis,
        scopes=(Scope("vips", (*_FILTERS, "nearest"), _SINCE),),
        hits="One axis grows, and the other shrinks or stays. That one is interpolated again, half a pixel early. "
        "With nearest, some factors then repeat a line and drop the next.",
        example="1x2:2x2",
        other_examples=("6x2:6x49", "30x10:13x67"),
    ),
)
