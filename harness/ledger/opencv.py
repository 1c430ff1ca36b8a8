"""Known bugs of OpenCV."""

import numpy as np

from resizecheck.adapters.opencv import ADAPTER
from resizecheck.base.arrays import Floats, Indices, Mask
from resizecheck.base.causes import Cause
from resizecheck.ledger.entry import KnownBug, Scope, on_each_axis, says
from resizecheck.oracles.axis_weights import AxisWeights
from resizecheck.oracles.caches import remembered
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.integer_taps import SLIVER, picks_of
from resizecheck.oracles.oracle import AltersAxes
from resizecheck.oracles.resize_weights import ResizeWeights
from resizecheck.reference.integer_model import Pick


def _grows(weights: ResizeWeights) -> bool:
    """Whether either axis grows. AREA then uses two taps on both."""
    return any(axis.span.numerator < axis.span.denominator for axis in weights.axes)


def _two_taps(axis: AxisWeights, first: Indices, spill: Floats) -> AxisWeights:
    """Each output reads pixel `first`, and the next by the fraction of `spill`. Both arrays are columns."""
    share = np.where(spill > 0, spill % 1, 0)
    index = np.minimum(first + np.arange(2), axis.for_taps(axis.span.source) - 1)
    return axis.with_weights(index, np.hstack([1 - share, share]))


@remembered(16)
def _exact_two_taps(axis: AxisWeights) -> AxisWeights:
    outputs, numerator, denominator = axis.outputs, *map(axis.for_taps, axis.span[2:4])
    first = outputs * numerator // denominator
    spill = ((outputs + 1) * numerator - (first + 1) * denominator) / numerator
    return _two_taps(axis, first.astype(np.int64), spill.astype(np.float64))


@remembered(16)
def _float_two_taps(axis: AxisWeights) -> AxisWeights:
    """AREA's two taps, worked out in OpenCV's own floating point."""
    factor, outputs = axis.span.denominator / axis.span.numerator, np.arange(axis.span.target)[:, None]
    first = np.floor(outputs * (1 / factor)).astype(np.int64)
    spill = (outputs + 1 - (first + 1) * factor).astype(np.float32)
    return _two_taps(axis, first, spill.astype(np.float64))


def _shrink_beside_growth(shrink: Mask, grow: Mask) -> Mask:
    return shrink & grow.any(axis=1, keepdims=True)


def _slips_a_pixel(weights: ResizeWeights, image: InputImage) -> ResizeWeights | None:
    # Without the fault above a shrinking axis has more than two taps, and this one does not act on it.
    slipped = (_float_two_taps(axis) if axis.tap_count <= 2 else axis for axis in weights.axes)
    return weights.with_axes(slipped) if _grows(weights) else None


def _without_slivers(axis: AxisWeights) -> AxisWeights:
    """The axis without its slivers. OpenCV's floating point decides, since exactly a thousandth goes either way."""
    step, taps = 1 / (axis.span.denominator / axis.span.numerator), axis.samples.taps
    start = np.arange(axis.span.target)[:, None] * step
    lost = (axis.weights != 0) & (np.minimum(taps + 1 - start, start + step - taps) <= SLIVER)
    return axis.with_weights(axis.index, np.where(lost, 0, axis.weights)) if lost.any() else axis


def _with_16_bit_step(axis: AxisWeights) -> AxisWeights:
    picks = picks_of(Pick.CENTRE_16_BITS, axis.span.source, axis.span.target)[:, None]
    return axis if np.array_equal(picks, axis.index) else axis.with_weights(picks, np.ones(picks.shape))


def _loses_slivers(weights: ResizeWeights, image: InputImage) -> ResizeWeights | None:
    return None if _grows(weights) else weights.with_axes(map(_without_slivers, weights.axes))


def _copies_unchanged_image(weights: ResizeWeights, image: InputImage) -> ResizeWeights | None:
    acts = weights.case.scale and weights.size == weights.case.shape
    return weights.with_fields(unchanged="copy_image") if acts else None


def _fails_at_half_size(image: InputImage, cause: Cause) -> bool:
    return image.dtype in ("int8", "int32") and set(image.case.factors) == {0.5} and says(cause, "func != 0")


def _fails_on_one_pixel(image: InputImage, cause: Cause) -> bool:
    return image.case.shape == (1, 1) and image.channels > 1 and says(cause, "_step >= minstep")


BUGS = (
    KnownBug(
        "opencv-area-mixed",
        "AREA stops averaging a shrinking axis when the other axis grows",
        alters_weights=AltersAxes(_shrink_beside_growth, _exact_two_taps),
        scopes=(Scope("opencv", ("area",), ">=3"),),
        hits="One axis grows and the other shrinks. The shrinking axis reads only the first two pixels of each cell.",
        example="1x3:2x1",
        link="https://github.com/opencv/opencv/issues/21472",
    ),
    KnownBug(
        "opencv-area-wrong-pixel",
        "AREA takes the wrong pixel where a cell starts on a pixel edge",
        alters_weights=_slips_a_pixel,
        scopes=(Scope("opencv", ("area",), ">=3"),),
        hits="An axis grows, and i * n / m is a whole number that floating point puts just below itself. "
        "Output i is then the pixel before the right one.",
        example="1x6:1x34",
    ),
    KnownBug(
        "opencv-area-slivers",
        "AREA leaves out slivers of a pixel without renormalising",
        alters_weights=_loses_slivers,
        scopes=(Scope("opencv", ("area",), ">=3"),),
        hits="Shrinking, where a cell takes in a thousandth of a pixel or less. Flat areas lose that weight.",
        example="1002x4:1001x4",
    ),
    KnownBug(
        "opencv-linear-exact-half",
        "LINEAR_EXACT fails at exactly half size",
        fails=_fails_at_half_size,
        scopes=(Scope("opencv", ("linear_exact",), ">=4"),),
        hits="int8 and int32, halved on both axes. It hands over to AREA, which does not take those types.",
        example="2x2:1x1",
        dtype="int8",
    ),
    KnownBug(
        "opencv-scale-ignored",
        "a scale factor is ignored if both lengths stay as they are",
        alters_weights=_copies_unchanged_image,
        scopes=(Scope("opencv", ("linear", "linear_exact", "cubic", "lanczos4", "area", "nearest"), ">=3"),),
        hits="Factors that give the input's own shape. The input is copied, though the same factor moves the pixels "
        "as soon as the other length changes.",
        example="4x4@1.1",
        other_examples=("9x9@1.05", "2x9@1.05x23/wide"),  # to nearest, only the other length shows it
    ),
    KnownBug(
        "opencv-nearest-exact-step",
        "NEAREST_EXACT takes the wrong pixel on long axes",
        alters_weights=on_each_axis(_with_16_bit_step),
        scopes=(Scope("opencv", ("nearest_exact",), ">=4.5,<5"),),
        hits="Outputs of a few hundred pixels and more. The step has 16 fractional bits, and its error adds up until a "
        "position that is near the line between two pixels crosses it.",
        example="1x11:1x281",
        release="4.14.0.94",
    ),
    KnownBug(
        "opencv-one-pixel-input",
        "an image of one pixel with several channels is refused",
        fails=_fails_on_one_pixel,
        scopes=(Scope("opencv", tuple(ADAPTER.modes), "==4.5.4.*"),),
        hits="A 1x1 input with 2 or more channels, in every mode. The Python binding raises an assertion.",
        example="1x1:2x2",
        channels=3,
        release="4.5.4.60",
    ),
)
