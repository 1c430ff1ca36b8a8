"""One axis under an integer model: the pixels that each output reads, and their weights as the library holds them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, Image, Indices, Ints, Real, largest, most
from resizecheck.convention import KernelName
from resizecheck.oracles.caches import remembered
from resizecheck.oracles.fast_weights import FastWeights
from resizecheck.reference.integer_model import IntegerModel, Pick, Summing, Taps
from resizecheck.reference.kernels import kernel_named

single = np.float32
SLIVER = 1e-3
"""OpenCV's AREA leaves out a share of a pixel up to this."""
_Found = tuple[Indices, Floats]


class OutputPixels(NamedTuple):
    """The output pixels of one axis, or of many. Arrays are columns with a row for each output."""

    numbers: Indices
    source: Ints
    target: Ints


@dataclass(eq=False, kw_only=True)
class Table(FastWeights):
    """One axis's weights as a library holds them: whole numbers, unless `bits` is 0."""

    bits: int


def picks_of(pick: Pick, source: Ints, target: Ints) -> Indices:
    """The source pixel of each output. Columns of lengths give a row for each pair, filled up to the longest."""
    outputs, step = np.arange(most(target)), single(source) / single(target)
    if pick is Pick.RUNNING_SUM:
        places = np.add.accumulate(np.where(outputs, 1.0, 0.5) * (source / target), axis=-1)
    elif pick is Pick.LEFT_64:
        places = outputs * (1 / (target / source))
    elif pick is Pick.LEFT_32:
        places = outputs.astype(single) * step
    elif pick is Pick.CENTRE_32:
        places = ((outputs + 0.5) * np.float64(step)).astype(single)
    elif pick is Pick.CENTRE_32_SHIFTED:  # the product and the subtraction are fused into one rounding
        places = ((outputs + 0.5) * np.float64(step) - 0.5).astype(single).clip(0) + single(0.5)
    else:
        fixed = ((source << 16) + target // 2) // target
        places = np.right_shift(outputs * fixed + fixed // 2 - source % 2, 16)
    index: Indices = np.minimum(places.astype(np.int64), source - 1)
    return index


picked = remembered(32)(picks_of)


@remembered(32)
def table_for(model: IntegerModel, source: int, target: int, *, is_width: bool, extent: float = 0) -> Table:
    """One axis under the model. `extent` is the length that the outputs cover, if that is not the whole source."""
    axis = OutputPixels(np.arange(target)[:, None], source, target)
    index, weights, peaks = unrounded(model, axis, is_width=is_width, extent=extent or source)
    bits = int(bits_for(model, largest(peaks)))
    return Table(index, rounded(model, weights, bits), source=source, bits=bits)


def unrounded(
    model: IntegerModel, axis: OutputPixels, *, is_width: bool, extent: Ints | Real
) -> tuple[Indices, Floats, Floats]:
    """The pixels, their weights, and the largest that each weight was on the way, which decides the bits."""
    numbers, source, target = axis
    step = extent / target if model.taps in (Taps.WINDOW, Taps.FIXED) else 1 / (target / source)
    if model.corners:
        step = (source - 1) / np.maximum(target - 1, 1) * (target > 1)
    if model.taps is Taps.FIXED:
        places = numbers * step if model.corners else (numbers + 0.5) * step - 0.5
        return _fixed(np.asarray(places, np.float64), model.kernel, model.cubic_coeff_a, source)
    index, weights = _RULES[model.taps](axis, step, model.kernel, model.cubic_coeff_a)
    index, weights = np.minimum(np.maximum(index, 0), source - 1), weights.astype(np.float64, copy=False)
    if is_width and weights.shape[1] == 2 and model.summing is Summing.QUARTER_LEVELS:
        weights = np.where(index[:, :1] == index[:, 1:], [1.0, 0.0], weights)  # beyond the edge it copies that pixel
    return index, weights, weights


def bits_for(model: IntegerModel, largest_weight: Real) -> Ints:
    """The fractional bits of an axis."""
    if not model.fits_16_bits:
        return model.weight_bits
    fits = np.multiply.outer(largest_weight, 2 << np.arange(model.weight_bits)) + 0.5 < 1 << 15
    return np.asarray(fits.sum(axis=-1))


def rounded(model: IntegerModel, weights: Floats, bits: Ints) -> Floats:
    if not model.weight_bits:
        return weights
    scaled = weights * 2**bits
    whole: Floats = (
        np.trunc(scaled + np.copysign(0.5, scaled)) if model.summing is Summing.EACH_PASS else np.rint(scaled)
    )
    return whole


def _shape(name: KernelName, a: float, distance: Floats) -> Floats:
    if name == "box":
        return ((distance > -0.5) & (distance <= 0.5)).astype(np.float64)
    if name == "hamming":  # its two constants are float32
        window = float(single(0.54)) + float(single(0.46)) * np.cos(np.pi * distance)
        return np.where(distance == 0, 1.0, np.sinc(distance) * window * (np.abs(distance) < 1))
    return kernel_named(name, a)(distance)


def _window(axis: OutputPixels, step: Real, name: KernelName, a: float) -> _Found:
    stretch, centre, source = np.maximum(step, 1.0), (axis.numbers + 0.5) * step, axis.source
    reach = kernel_named(name, a).radius * stretch
    first = np.maximum((centre - reach + 0.5).astype(np.int64), 0)
    index = first + np.arange(most(np.minimum(2 * np.ceil(reach) + 1, source)))
    inside = index < np.minimum((centre + reach + 0.5).astype(np.int64), source)
    values = _shape(name, a, (index - centre + 0.5) * (1 / stretch)) * inside
    totals = values.sum(axis=1, keepdims=True)
    return index, values / np.where(totals, totals, 1)


def _fixed(places: Floats, name: KernelName, a: float, source: Ints) -> tuple[Indices, Floats, Floats]:
    """The pixels, weights and peaks. Taps beyond the edge join it in turn, so a negative one lowers its peak."""
    radius = int(kernel_named(name, a).radius)
    places = places if radius > 1 else np.maximum(places, 0)
    whole = np.minimum(np.floor(places.astype(single)), source - 1).astype(np.int64)
    offsets = np.arange(1 - radius, radius + 1)
    values, taps = _shape(name, a, offsets - (places - whole).clip(0, 1)), (whole + offsets).clip(0, source - 1)
    index = taps[:, :1] + np.arange(2 * radius)
    weights, peaks, at_edge = values.copy(), values, np.flatnonzero(taps[:, -1] != index[:, -1])
    added_up = np.cumsum((taps[at_edge, None] == index[at_edge, :, None]) * values[at_edge, None], axis=2)
    weights[at_edge], peaks[at_edge] = added_up[..., -1], added_up.max(axis=2)
    return np.minimum(index, source - 1), weights, peaks


def _fixed_32(axis: OutputPixels, step: Real, name: KernelName, a: float) -> _Found:
    places = ((axis.numbers + 0.5) * step - 0.5).astype(single)
    whole, radius = np.floor(places), int(kernel_named(name, a).radius)
    weights = _IN_SINGLES[name](places - whole, single(a))
    return whole.astype(np.int64) + np.arange(1 - radius, radius + 1), weights


def _cubic_32(phase: Image, a: np.float32) -> Image:
    far, rest = phase + 1, 1 - phase
    first = ((a * far - 5 * a) * far + 8 * a) * far - 4 * a
    second, third = (((a + 2) * near - (a + 3)) * near * near + 1 for near in (phase, rest))
    return np.hstack([first, second, third, 1 - first - second - third])


def _lanczos4_32(phase: Image, a: np.float32) -> Image:
    """Lanczos weights in float32, without the factor that all taps share, since it cancels."""
    distance = phase + single(3) - np.arange(8, dtype=single)
    angle, start = distance.astype(np.float64) * (np.pi / 4), (phase + single(3)).astype(np.float64) * (np.pi / 4)
    sines = np.sin(start - np.arange(8) * (np.pi / 4)) * (-1.0) ** np.arange(1, 9)
    values = np.where(np.abs(distance) < 1e-6, 1e30, sines / np.maximum(angle * angle, 1e-20)).astype(single)
    return np.asarray(values * (1 / np.add.accumulate(values, axis=1)[:, -1:]))


def _fixed_inverse(axis: OutputPixels, step: Real, name: KernelName, a: float) -> _Found:
    places = (axis.numbers + 0.5) * step - 0.5
    whole = np.floor(places)
    return whole.astype(np.int64) + np.arange(2), np.hstack([1 - (places - whole), places - whole])


def _overlap(axis: OutputPixels, step: Real, name: KernelName, a: float) -> _Found:
    start, source = axis.numbers * step, axis.source
    end, cell = start + step, np.minimum(step, source - start)
    after = np.minimum(np.floor(end), source - 1)
    first = np.minimum(np.ceil(start), after)
    index = first - 1 + np.arange(most(np.ceil(step)) + 2)
    ends = [first - start, np.minimum(np.minimum(end - after, 1), cell)]
    shared = np.select([index < first, index < after, index == after], [ends[0], 1.0, ends[1]])
    return index.astype(np.int64), (np.where(shared > SLIVER, shared, 0) / cell).astype(single)


def _cell_edge(axis: OutputPixels, step: Real, name: KernelName, a: float) -> _Found:
    whole = np.floor(axis.numbers * step)
    spill = (axis.numbers + 1 - (whole + 1) * (axis.target / axis.source)).astype(single)
    share = np.where(spill > 0, spill - np.floor(spill), single(0))
    return whole.astype(np.int64) + np.arange(2), np.hstack([1 - share, share])


_IN_SINGLES: dict[KernelName, Callable[[Image, np.float32], Image]] = {
    "linear": lambda phase, a: np.hstack([1 - phase, phase]),
    "cubic": _cubic_32,
    "lanczos4": _lanczos4_32,
}
_RULES = {
    Taps.WINDOW: _window,
    Taps.FIXED_32: _fixed_32,
    Taps.FIXED_INVERSE: _fixed_inverse,
    Taps.OVERLAP: _overlap,
    Taps.CELL_EDGE: _cell_edge,
}
