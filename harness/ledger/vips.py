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
from resizecheck.reference.grids import HALF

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
    """Half a pixel early is exactly a tie. It takes the line before where inverting the factor loses a bit."""
    axes = right.weights.axes
    factor = next(axis.span.target / axis.span.source for axis in axes if _grows(axis))
    earlier = [
        axis
        if _grows(axis)
        else axis.with_weights(axis.index[np.arange(-1, len(axis.index) - 1).clip(0)], axis.weights)
        for axis in axes
    ]
    return SlipsBack(right, tuple(earlier)) if 1 / factor * factor < 1 else None


@dataclass(eq=False)
class SlipsBack(Misbehaviour):
    """Each value may also be that of the `earlier` axes."""

    earlier: Axes

    def normalised(self, image: InputImage, clipping: Clipping, actual: Floats, axes: Axes | None = None) -> Floats:
        own = axes or self.weights.axes
        slipped = tuple(ours if _grows(ours) else other for ours, other in zip(own, self.earlier, strict=True))
        return np.where(actual == self.values(image, clipping, slipped), self.values(image, clipping, own), actual)


def _subsampled(axis: AxisWeights) -> AxisWeights:
    """Every k-th pixel from the first is kept, and the outputs are centred on those."""
    source, target = axis.span[:2]
    if (every := source // (2 * target)) < 2:
        return axis
    kept = source // every
    # It adds up its positions in float64, which decides the ties.
    factor = 1 / (target / source * every)
    position, index = 0.5 * factor - 0.5 - ((1 + (target * factor - kept)) / 2 - 1), axis.index.copy()
    for output in range(target):
        index[output], position = min(max(int(position), 0), kept - 1) * every, position + factor
    return axis.with_weights(index, axis.weights)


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
    ),
    KnownBug(
        "vips-other-axis-shift",
        "enlarging one axis moves the other by half a pixel",
        misbehaves=_shifts_other_axis,
        scopes=(Scope("vips", (*_FILTERS, "nearest"), _SINCE),),
        hits="One axis grows, and the other shrinks or stays. That one is interpolated again, half a pixel early. "
        "With nearest, some factors then repeat a line and drop the next.",
        example="1x2:2x2",
        other_examples=("6x2:6x49",),
    ),
)
