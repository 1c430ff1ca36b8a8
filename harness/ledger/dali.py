"""Known bugs of DALI."""

from fractions import Fraction
from functools import partial, reduce
from itertools import product
from math import ceil, exp

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.ledger.entry import KnownBug, OptionChoices, Scope, on_each_axis
from resizecheck.oracles.axis_weights import AxisWeights, axis_weights
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.misbehaviours import Either, Misreads, MixesChannels
from resizecheck.oracles.prediction import Prediction
from resizecheck.oracles.resize_weights import ResizeWeights
from resizecheck.reference.grids import GRIDS, Span
from resizecheck.reference.kernels import kernel_named

_MOST_TAPS = 8192
_END_WEIGHT = exp(-4) / (1 + exp(-4))  # of the Gaussian's one neighbour, on an axis that keeps its length
_INTERPOLATING = ("linear", "triangular", "cubic", "lanczos3")
_WIDENS: OptionChoices = {"antialias": (True,), "min_filter": ("none",)}
_ON_GPU: OptionChoices = {"device": ("gpu",)}
_MOST_OWN_TAPS = 256
_BLOCK_WIDTH, _BLOCK_HEIGHT = 32, 8
_NUDGE = 2.0**-22  # of the length: how far float32 can put a position off


def _running_sum(axis: AxisWeights) -> AxisWeights:
    if not axis.rule.picks:
        return axis
    source, target = axis.span[:2]
    # A fractional size becomes a region about the centre, whose ends are float32 too.
    reach = source / 2 * target / float(np.float32(float(source / axis.span.step)))
    first, last = np.float32(source / 2 - reach), np.float32(source / 2 + reach)
    steps = np.full(target, (last - first) / np.float32(target))
    steps[0] = first + steps[0] / np.float32(2)
    index = np.add.accumulate(steps).astype(np.int64).clip(0, source - 1)
    return axis.with_weights(index[:, None], axis.weights)


def _rows_drift(weights: ResizeWeights, image: InputImage) -> ResizeWeights | None:
    return weights.with_axes([*map(_running_sum, weights.axes[:-1]), weights.axes[-1]])


def _capped(axis: AxisWeights) -> AxisWeights:
    if not axis.rule.antialias:
        return axis
    widest = Fraction(_MOST_TAPS, int(2 * kernel_named(*axis.rule.kernel).radius))
    if axis.span.step <= widest:
        return axis
    return axis_weights(axis.rule, Span.of(*axis.span[:2], widest)._replace(line=GRIDS[axis.rule.grid](axis.span)))


def _with_shared_table(axis: AxisWeights, taps_per_thread: int, outputs: int, nudge: float) -> AxisWeights:
    """The threads of a block of `outputs` fill one table of weights in turns, each for its own output's position.

    A window starts at the pixel nearest to the kernel's start, and `nudge` decides where two are as near.
    """
    if axis.samples.distance is None:
        return axis
    kernel, (source, target) = kernel_named(*axis.rule.kernel), axis.span[:2]
    radius = kernel.radius * axis.samples.stretch
    if (count := ceil(2 * radius)) <= _MOST_OWN_TAPS:
        return axis
    step, taps = source / target if axis.span.line else float(axis.span.step), np.arange(count)
    starts = axis.samples.at.whole[0] + axis.samples.at.phase[0] - radius + step * np.arange(target + outputs)
    firsts = np.rint(starts + nudge * source)
    writers = np.arange(target)[:, None] // outputs * outputs + taps // taps_per_thread % outputs
    values = kernel(((firsts - starts)[writers] + taps - radius) / axis.samples.stretch)
    index = (firsts[:target, None].astype(np.int64) + taps).clip(0, source - 1)
    return axis.with_weights(index, values / values.sum(axis=1, keepdims=True))


def _shares_tables(right: Prediction, image: InputImage) -> Prediction | None:
    *outer, columns = right.weights.axes
    ways = []
    for nudge, in_rows in product((-_NUDGE, _NUDGE), (True, False)):
        rows = [_with_shared_table(each, _BLOCK_WIDTH, _BLOCK_HEIGHT, nudge) if in_rows else each for each in outer]
        if shared := right.weights.with_axes([*rows, _with_shared_table(columns, 1, _BLOCK_WIDTH, nudge)]):
            ways.append(right.with_weights(shared))
    return reduce(Either, ways) if ways else None


def _width_drifts(weights: ResizeWeights, image: InputImage) -> ResizeWeights | None:
    """At an unchanged height the width is the outer axis, and drifts as rows otherwise do."""
    acts = weights.axes[0].span.keeps_length and weights.only_picks
    return weights.with_axes([weights.axes[0], _running_sum(weights.axes[-1])]) if acts else None


def _with_neighbour(offset: int, pixels: Image) -> Image:
    neighbours = pixels.take(np.arange(pixels.shape[-1]) + offset, axis=-1, mode="clip")
    blurred: Image = pixels.astype(np.float64) * (1 - _END_WEIGHT) + neighbours.astype(np.float64) * _END_WEIGHT
    return blurred


def _blurs_channels(right: Prediction, image: InputImage) -> Prediction | None:
    if right.weights.only_picks or not right.weights.axes[0].span.keeps_length or image.channels == 1:
        return None
    if right.weights.convention.kernel != "narrow_gaussian":
        return MixesChannels(right)
    return MixesChannels(Either(*(Misreads(right, partial(_with_neighbour, offset)) for offset in (1, -1))))


BUGS = (
    KnownBug(
        "dali-nearest-drift",
        "nearest drifts off its rows on a tall image",
        alters_weights=_rows_drift,
        scopes=(Scope("dali", ("nn",), ">=1.53", {"device": ("cpu",), "min_filter": ("none", "nn")}),),
        hits="Heights from several hundred. The row position is a running sum in float32, whose error builds up.",
        example="1002x4:1001x4",
    ),
    KnownBug(
        "dali-widening-cap",
        f"antialias stops widening at {_MOST_TAPS} taps",
        alters_weights=on_each_axis(_capped),
        scopes=(Scope("dali", (*_INTERPOLATING, "gaussian"), ">=1.53", _WIDENS),),
        hits="Shrinking by a factor above 1365 (lanczos3), 2048 (cubic) or 4096 (the others). The kernel falls short. "
        "The cap is deliberate, and the GPU's source has the same one.",
        example="1x16000:1x2",
    ),
    KnownBug(
        "dali-tensor-resize-channels",
        "tensor_resize takes the channels for a resized axis",
        alters_weights=_width_drifts,
        misbehaves=_blurs_channels,
        unsteady=lambda one, other, image: any(
            axis.span.keeps_length for axis in one.prediction.weights.axes + other.prediction.weights.axes
        ),
        scopes=(Scope("dali", ("gaussian", "nn", *_INTERPOLATING), ">=2", {"operator": ("tensor_resize",)}),),
        hits="An unchanged height. That axis is skipped, and the filter runs over the channels in its place: "
        "GAUSSIAN mixes 1.8% of either neighbour into each, the other filters let NaN through, and nearest drifts "
        "along the width.",
        example="1x1:1x1",
        other_examples=("1x4:1x2/nonfinite", "1x2:200x41/tall"),
        channels=3,
    ),
    KnownBug(
        "dali-gpu-shared-weights",
        f"on the GPU, neighbouring outputs share one table of weights above {_MOST_OWN_TAPS} taps",
        misbehaves=_shares_tables,
        scopes=(
            Scope("dali", ("lanczos3", "linear", "triangular", "cubic", "gaussian"), ">=1", {**_WIDENS, **_ON_GPU}),
        ),
        hits="Shrinking by a factor above 42 (lanczos3), 64 (cubic) or 128 (the others) that is no whole number. A tap "
        "gets the weight that it would have for another of 32 columns or 8 rows, an error of some thousandths.",
        example="1x87:1x2",
        other_examples=("1x1920:1x7", "1x1000:1x3"),
        from_source=True,
    ),
)
