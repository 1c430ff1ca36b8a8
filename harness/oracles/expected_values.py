"""The reference's values for one input image, with the clipping, value range and alpha of a convention.

Results and first passes are kept with the image, since many resizers need the same ones.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.cases.dtypes import ValueRange, integer_limits
from resizecheck.oracles.axis_weights import AxisWeights, after_smoothing
from resizecheck.oracles.input_image import LARGE, InputImage
from resizecheck.oracles.resize_weights import ResizeWeights
from resizecheck.reference.light import from_linear, to_linear
from resizecheck.reference.weights import evaluate

Axes = tuple[AxisWeights, ...]
LineNumbers = tuple[int, ...]
"""The numbers of some rows, or of some columns."""
FirstPass = Literal["height", "width"]


class Clipping(NamedTuple):
    """The clipping that a result goes through."""

    first_pass: FirstPass | None = None
    """The axis that is resized first and clipped to the dtype's range, if any."""
    final: Literal["dtype", "input"] | None = None
    """The range that the result is clipped to, if any."""

    def places(self, rank: int) -> list[int]:
        """The axes in the order of their passes, counted from the end."""
        return [-2, -1] if self.first_pass == "height" else list(range(-1, -rank - 1, -1))


UNCLIPPED = Clipping()
TO_INPUT_RANGE = [Clipping(final="input")]
_NEVER, _AT_THE_END = [UNCLIPPED], [Clipping(final="dtype")]
_IN_ANY_ORDER = [*_AT_THE_END, Clipping("width", "dtype"), Clipping("height", "dtype")]
_LARGE_PASSES_KEPT = 4
OVERSHOOTING_GAIN = 1 + 1e-9
RANGE_CLIPS = ("input_range", "smoothed_range")


def allowed_clippings(image: InputImage, weights: ResizeWeights) -> list[Clipping]:
    """The clippings that a result may have gone through, the plainest first."""
    convention = weights.convention
    if convention.clip in RANGE_CLIPS and (not weights.only_picks or weights.extras or weights.reads_fill):
        return TO_INPUT_RANGE
    if convention.clip == "white_between_passes" and weights.gain > OVERSHOOTING_GAIN:
        return _IN_ANY_ORDER[1:2]
    if (weights.gain < OVERSHOOTING_GAIN and not weights.fill) or integer_limits(image.stored_as(convention)) is None:
        return _NEVER
    return _IN_ANY_ORDER if convention.clip == "between_passes" and len(weights.axes) == 2 else _AT_THE_END


def expected_values(image: InputImage, weights: ResizeWeights, clipping: Clipping, axes: Axes) -> Floats:
    """The reference's values, with `axes` in place of the weights' own. Callers must not write to them."""
    known, key = image.shared.references, (axes, weights.extras, clipping)
    if (result := known.get(key)) is None:
        if clipping.final is None:
            result = _passes(image, weights, clipping, axes)
        else:
            unclipped = expected_values(image, weights, Clipping(clipping.first_pass), axes)
            limits = image.limits if clipping.final == "dtype" else _range(image, weights, unclipped)
            result = unclipped.clip(*limits)
            if image.premultiplies(weights.convention):  # no colour is brighter than white
                result = np.minimum(result, result[-1])
        known[key] = result
    return result


def premultiply(planes: Floats) -> Floats:
    return np.concatenate([planes[:-1] * planes[-1] / 255, planes[-1:]])


def _passes(image: InputImage, weights: ResizeWeights, clipping: Clipping, axes: Axes) -> Floats:
    known = image.shared.first_passes
    if weights.extras is None and len(axes) == 2 and image.pixels.size < LARGE:  # the commonest by far
        before, after = (-2, -1) if clipping.first_pass == "height" else (-1, -2)
        if (planes := known.get(key := (axes[before], before, None))) is None:
            planes = known[key] = axes[before].along(image.values, before)
        return axes[after].along(planes.clip(*image.limits) if clipping.first_pass else planes, after)
    first, *later = [(after_smoothing(axes[at], weights.smoothing[at]), at) for at in clipping.places(len(axes))]
    lines = _lines_read(later[0][0]) if len(later) == 1 and image.pixels.size >= LARGE else None
    fill, place_key = _fill(image, weights), (axes[first[1]], first[1], weights.extras, lines)
    if (planes := known.get(place_key)) is None:
        if image.pixels.size >= LARGE and len(known) >= _LARGE_PASSES_KEPT:
            del known[next(iter(known))]
        across = -1 if clipping.first_pass == "height" else -len(axes)
        bands = [evaluate(band, [first], fill) for band in _bands(image, weights, across, lines)]
        planes = bands[0] if len(bands) == 1 else np.concatenate(bands, across)
        known[place_key] = planes = _put_in_place(planes, lines, later[0][0].source, across) if lines else planes
    if clipping.first_pass:
        reduction, (axis, place) = weights.convention.reduction, later[0]
        if axis.stages and reduction and not reduction.axis_by_axis:  # both axes are reduced before anything is clipped
            planes, later = axis.stages[0].along(planes, place), [(axis.stages[1], place)]
        planes = planes.clip(*first_pass_limits(image, weights))
    planes, white = evaluate(planes, later, fill), image.limits[1]
    return from_linear(planes / white, weights.light) * white if weights.light else planes


def _lines_read(axis: AxisWeights) -> LineNumbers | None:
    """The source lines that an axis reads, or None for all. A crop or a short kernel leaves out most of a photo."""
    lines = np.unique(axis.index[axis.weights != 0])
    return None if axis.stages or len(lines) == axis.source else tuple(lines.tolist())


def _put_in_place(planes: Floats, lines: LineNumbers, length: int, across: int) -> Floats:
    """The lines at their places in an array of the whole length, with zeros for the lines that were left out."""
    whole = np.zeros((*planes.shape[:across], length, *planes.shape[across:][1:]))
    whole.swapaxes(across, 0)[list(lines)] = planes.swapaxes(across, 0)
    return whole


def first_pass_limits(image: InputImage, weights: ResizeWeights) -> ValueRange:
    if weights.convention.clip != "white_between_passes":
        return image.limits
    return -np.inf, image.limits[1] + (image.saturation is not None)  # it has fractional bits, which are all set


def _fill(image: InputImage, weights: ResizeWeights) -> float:
    """The value outside the image, in the units of the input."""
    return weights.fill * image.limits[1] if weights.convention.unit_range else weights.fill


def _bands(
    image: InputImage, weights: ResizeWeights, across: int, lines: LineNumbers | None = None
) -> Iterator[Floats]:
    """The input as the convention reads it, or only those lines of it. A large one comes in bands."""
    pixels = image.pixels.take(lines, across - 1) if lines else image.pixels
    pieces = min(pixels.size // LARGE, pixels.shape[across - 1]) if pixels.ndim > 2 else 1
    is_large = image.pixels.size >= LARGE
    bands = map(image.planes_of, np.array_split(pixels, pieces or 1, across - 1)) if is_large else [image.values]
    for band in bands:
        if weights.light:
            yield to_linear(band / image.limits[1], weights.light) * image.limits[1]
        elif weights.convention.unit_range and pixels.dtype.kind == "i":  # the range ends at -1
            yield np.maximum(band, -image.limits[1])
        else:
            yield premultiply(band) if image.premultiplies(weights.convention) else band


def _range(image: InputImage, weights: ResizeWeights, unclipped: Floats) -> ValueRange:
    """The input's range, as a convention that clips to it takes it."""
    (low, high), fill, convention = image.extent, _fill(image, weights), weights.convention
    if convention.clip == "smoothed_range":
        smoothed = np.concatenate(list(_bands(image, weights, -1)), -1) - fill
        for place, axis in enumerate(weights.smoothing, -len(weights.smoothing)):
            smoothed = axis.along(smoothed, place) if axis else smoothed
        low, high = float(smoothed.min()) + fill, float(smoothed.max()) + fill
    elif image.nonfinite_mask is not None:  # an infinity opens its end of the range, and a stand-in must get through
        given = image.pixels.astype(np.float64)
        low, high = -np.inf if np.isneginf(given).any() else low, np.inf if np.isposinf(given).any() else high
        low, high = (-np.inf, np.inf) if weights.only_picks else (low, high)
    elif convention.unit_range:
        low, high = max(low, -image.limits[1]), max(high, -image.limits[1])
    if convention.border == "constant" and unclipped.min() <= fill <= unclipped.max():
        return min(low, fill), max(high, fill)
    return low, high
