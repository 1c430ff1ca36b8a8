"""Known bugs of FFmpeg's swscale."""

from dataclasses import replace
from math import isqrt

import numpy as np

from resizecheck.adapters.ffmpeg import STEP
from resizecheck.base.arrays import Floats, Image
from resizecheck.cases import Case
from resizecheck.ledger.entry import KnownBug, Scope, on_each_axis
from resizecheck.oracles.axis_weights import AxisWeights
from resizecheck.oracles.caches import remembered
from resizecheck.oracles.expected_values import Axes, Clipping
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.misbehaviours import Misbehaviour, Misreads, ResizesAgain
from resizecheck.oracles.prediction import Prediction
from resizecheck.oracles.resize_weights import ResizeWeights, weights_for
from resizecheck.reference.placing import coarse_step
from resizecheck.reference.weights import weigh

_FILTERS = ("bilinear", "bicubic", "area", "lanczos")
_SINCE = ">=12"  # of PyAV
_ONE = 1 << 16
_WIDTHS = {"area": 1, "linear": 2, "cubic": 4, "lanczos3": 6}
_MOST_TAPS = 256


def _step(axis: AxisWeights) -> int:
    return int(coarse_step(axis.span.step, STEP) * _ONE)


def _window(axis: AxisWeights) -> int:
    source, target, width = *axis.span[:2], _WIDTHS[axis.rule.kernel[0]]
    return max(min(1 + max(-(-width * source // target), width), source - 2), 1)


@remembered(64)
def _inside_window(axis: AxisWeights) -> AxisWeights:
    """The axis without the taps outside swscale's window, whose start is rounded toward 0: upward on the left."""
    size, doubled = _window(axis), (2 * np.arange(axis.span.target) + 1) * _step(axis) - _ONE
    first, taps = np.trunc((doubled - (size - 2) * _ONE) / (2 * _ONE))[:, None], axis.samples.taps
    values = axis.samples.values * ((first <= taps) & (taps < first + size))
    if np.array_equal(values, axis.samples.values):
        return axis
    found = weigh(axis.samples._replace(values=values), axis.rule, axis.span.source)
    return axis.with_weights(found.index, found.weights)


def _cut_short(weights: ResizeWeights, image: InputImage) -> ResizeWeights | None:
    is_area = weights.convention.shrink_kernel == "area"  # which enlarges by code of its own
    whole = (axis.rule.picks or (is_area and not axis.span.shrinks) for axis in weights.axes)
    return weights.with_axes(
        axis if fine else _inside_window(axis) for axis, fine in zip(weights.axes, whole, strict=True)
    )


def _copied(axis: AxisWeights) -> AxisWeights:
    if axis.span.keeps_length or abs(_step(axis) - _ONE) >= 10:
        return axis
    index = np.minimum(np.arange(axis.span.target), axis.span.source - 1)[:, None].repeat(axis.index.shape[1], 1)
    return axis.with_weights(index, np.ones(index.shape) / index.shape[1])


def _in_two_steps(right: Prediction, image: InputImage) -> Prediction | None:
    weights, (shape, size) = right.weights, (image.case.shape, right.weights.size)
    if all(axis.rule.picks or _window(axis) < _MOST_TAPS - 8 for axis in weights.axes):
        return None
    between = tuple(isqrt(old * new) for old, new in zip(shape, size, strict=True))
    steps = [weights_for(weights.convention, Case(old, new), new) for old, new in ((shape, between), (between, size))]
    first, second = (_cut_short(each, image) or each for each in steps)
    # Between the two the image is held in 8 bits, dithered, after a vertical pass like that for uint8.
    rows = min(first.axes[0].samples.taps.shape[1], shape[0]) * (image.dtype != "uint8")
    return ResizesAgain(right, Prediction(first), second, stored_error=(2 + rows / 16) / 255)


def _stretched(two_steps: Prediction, image: InputImage) -> Prediction | None:
    return replace(two_steps, stretch=(16 / 255, 235 / 255)) if isinstance(two_steps, ResizesAgain) else None


class _WrapsFarOvershoot(Misbehaviour):
    """The vertical sum is held in 32 bits, which reach half the value range beyond black and beyond white."""

    def normalised(self, image: InputImage, clipping: Clipping, actual: Floats, axes: Axes | None = None) -> Floats:
        white, slack = image.limits[1], self.bound(image).widest
        unclipped = self.values(image, Clipping(clipping.first_pass), axes)
        from_below = (unclipped <= -white / 2 + slack) & (actual == white)
        from_above = (unclipped >= white * 3 / 2 - slack) & (actual == 0)
        return np.where(from_below | from_above, white - actual, self.inner.normalised(image, clipping, actual, axes))


def _through_16_bits(pixels: Image) -> Image:
    return np.rint(pixels * np.float32(65535)) * np.float32(1 / 65535)


BUGS = (
    KnownBug(
        "ffmpeg-short-window",
        "taps are left out on small images, and at the start of a line",
        alters_weights=_cut_short,
        scopes=(Scope("ffmpeg", _FILTERS, _SINCE),),
        hits="An output reads at most n - 2 pixels, so up to a length of 3 every filter is nearest, and a strong "
        "shrink misses the edges. At the start of a line the window also begins one pixel late.",
        example="1x3:1x1",
        dtype="uint8",
    ),
    KnownBug(
        "ffmpeg-nearly-unchanged",
        "a length that changes by less than 1 in 7,000 is copied",
        alters_weights=on_each_axis(_copied),
        scopes=(Scope("ffmpeg", (*_FILTERS, "point"), _SINCE),),
        hits="Axes of over 6,500 pixels that grow or shrink by a pixel. The image is cropped or padded, not resized.",
        example="4x8000:4x7999",
        dtype="uint8",
    ),
    KnownBug(
        "ffmpeg-two-steps",
        "a very strong shrink is done in two steps, through 8 bits",
        misbehaves=_in_two_steps,
        scopes=(Scope("ffmpeg", _FILTERS, _SINCE),),
        hits=f"A kernel of {_MOST_TAPS} taps or more. Both axes are first resized to the geometric mean of their two "
        "lengths, which blurs twice, and 16-bit and float images lose all but 8 bits.",
        example="4x600:4x4",
        other_examples=("4x1200:4x4", "1x1200:1x3", "2x2000:2x5"),
        dtype="uint8",
    ),
    KnownBug(
        "ffmpeg-two-steps-range",
        "a very strong shrink of a grey image stretches its contrast",
        misbehaves=_stretched,
        scopes=(Scope("ffmpeg", _FILTERS, _SINCE),),
        hits="Where it resizes in two steps. The second reads the image as video range, so 16 becomes 0 and 235 "
        "becomes 255.",
        example="4x600:4x4",
        other_examples=("4x1200:4x4", "1x1200:1x3", "2x2000:2x5"),
        dtype="uint8",
    ),
    KnownBug(
        "ffmpeg-overshoot-wraps",
        "a large overshoot turns black into white",
        misbehaves=lambda right, image: None if image.dtype == "uint8" else _WrapsFarOvershoot(right),
        scopes=(Scope("ffmpeg", ("lanczos",), _SINCE),),
        hits="uint16 and float32, where a result lies over half the value range beyond black or white, as the short "
        "window makes it on small images. It comes out at the other end of the range.",
        example="4x4:13x98",
    ),
    KnownBug(
        "ffmpeg-point-floats",
        "point rounds floats to 16 bits",
        misbehaves=lambda right, image: Misreads(right, _through_16_bits) if image.dtype == "float32" else None,
        scopes=(Scope("ffmpeg", ("point",), _SINCE),),
        hits="float32 at any changed size. Values change by up to 8e-06, though none is interpolated.",
        example="1x2:1x3",
    ),
)
