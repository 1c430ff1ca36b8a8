"""One axis under an integer model: the pixels that each output reads, and their weights as the library holds them."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil

import numpy as np

from resizecheck.base.arrays import Floats, Image, Indices, largest
from resizecheck.convention import KernelName
from resizecheck.oracles.caches import remembered
from resizecheck.oracles.fast_weights import FastWeights
from resizecheck.reference.integer_model import IntegerModel, Pick, Summing, Taps
from resizecheck.reference.kernels import kernel_named

single = np.float32
_SLIVER = 1e-3
_Found = tuple[Indices, Floats]


@dataclass(eq=False, kw_only=True)
class Table(FastWeights):
    """The weights are whole numbers, unless `bits` is 0."""

    bits: int


@remembered(32)
def picked(pick: Pick, source: int, target: int) -> Indices:
    outputs, step = np.arange(target), single(source) / single(target)
    if pick is Pick.RUNNING_SUM:
        places = np.add.accumulate(np.where(outputs, 1.0, 0.5) * (source / target))
    elif pick is Pick.LEFT_64:
        places = outputs * (1 / (target / source))
    elif pick is Pick.LEFT_32:
        places = outputs.astype(single) * step
    elif pick is Pick.CENTRE_32:
        places = ((outputs + 0.5) * float(step)).astype(single)
    elif pick is Pick.CENTRE_32_SHIFTED:  # the product and the subtraction are fused into one rounding
        places = ((outputs + 0.5) * float(step) - 0.5).astype(single).clip(0) + single(0.5)
    else:
        fixed = ((source << 16) + target // 2) // target
        places = (outputs * fixed + fixed // 2 - source % 2) >> 16
    return np.minimum(places.astype(np.int64), source - 1)


@remembered(32)
def table_for(model: IntegerModel, source: int, target: int, *, is_width: bool, extent: float = 0) -> Table:
    """`extent` is the length that the outputs cover, if that is not the whole source."""
    lengths = source, target, extent or source
    index, weights = _unrounded(model.taps, model.kernel, model.cubic_coeff_a, *lengths, corners=model.corners)
    if is_width and weights.shape[1] == 2 and model.summing is Summing.QUARTER_LEVELS:
        weights = np.where(index[:, :1] == index[:, 1:], [1.0, 0.0], weights)  # beyond the edge it copies that pixel
    bits = model.weight_bits
    if model.fits_16_bits:
        most = largest(weights)
        bits = next((each for each in range(bits) if int(0.5 + most * 2 ** (each + 1)) >= 1 << 15), bits)
    if bits:
        scaled = weights * 2**bits
        weights = np.trunc(scaled + np.copysign(0.5, scaled)) if model.summing is Summing.EACH_PASS else np.rint(scaled)
    return Table(index, weights, source=source, bits=bits)


@remembered(32)
def _unrounded(
    taps: Taps, name: KernelName, a: float, source: int, target: int, extent: float, *, corners: bool
) -> _Found:
    step = extent / target if taps in (Taps.WINDOW, Taps.FIXED) else 1 / (target / source)
    if corners:
        step = (source - 1) / (target - 1) if target > 1 else 0.0
    outputs = np.arange(target)[:, None]
    if taps is Taps.FIXED:
        places = outputs * step if corners else (outputs + 0.5) * step - 0.5
        index, weights = _fixed(np.asarray(places, np.float64), name, a, source)
    else:
        index, weights = _RULES[taps](outputs, step, name, a, source)
    return np.minimum(np.maximum(index, 0), source - 1), weights.astype(np.float64, copy=False)


def _shape(name: KernelName, a: float, distance: Floats) -> Floats:
    if name == "box":
        return ((distance > -0.5) & (distance <= 0.5)).astype(np.float64)
    if name == "hamming":  # its two constants are float32
        window = float(single(0.54)) + float(single(0.46)) * np.cos(np.pi * distance)
        return np.where(distance == 0, 1.0, np.sinc(distance) * window * (np.abs(distance) < 1))
    return kernel_named(name, a)(distance)


def _window(outputs: Indices, step: float, name: KernelName, a: float, source: int) -> _Found:
    stretch, centre = max(step, 1.0), (outputs + 0.5) * step
    reach = kernel_named(name, a).radius * stretch
    first = np.maximum((centre - reach + 0.5).astype(np.int64), 0)
    index = first + np.arange(min(2 * ceil(reach) + 1, source))
    inside = index < np.minimum((centre + reach + 0.5).astype(np.int64), source)
    values = _shape(name, a, (index - centre + 0.5) * (1 / stretch)) * inside
    totals = values.sum(axis=1, keepdims=True)
    return index, values / np.where(totals, totals, 1)


def _fixed(places: Floats, name: KernelName, a: float, source: int) -> _Found:
    radius = int(kernel_named(name, a).radius)
    places = places if radius > 1 else np.maximum(places, 0)
    whole = np.minimum(np.floor(places.astype(single)), source - 1).astype(np.int64)
    offsets = np.arange(1 - radius, radius + 1)
    values, taps = _shape(name, a, offsets - (places - whole).clip(0, 1)), (whole + offsets).clip(0, source - 1)
    index = taps[:, :1] + np.arange(2 * radius)
    return index, ((taps[:, None] == index[..., None]) * values[:, None]).sum(axis=2)


def _fixed_32(outputs: Indices, step: float, name: KernelName, a: float, source: int) -> _Found:
    places = ((outputs + 0.5) * step - 0.5).astype(single)
    whole, radius = np.floor(places), int(kernel_named(name, a).radius)
    weights = _IN_SINGLES[name](places - whole, single(a))
    return whole.astype(np.int64) + np.arange(1 - radius, radius + 1), weights


def _cubic_32(phase: Image, a: np.float32) -> Image:
    far, rest = phase + 1, 1 - phase
    first = ((a * far - 5 * a) * far + 8 * a) * far - 4 * a
    second, third = (((a + 2) * near - (a + 3)) * near * near + 1 for near in (phase, rest))
    return np.hstack([first, second, third, 1 - first - second - third])


def _lanczos4_32(phase: Image, a: np.float32) -> Image:
    """The factor that all taps share is left out, since it cancels."""
    distance = phase + single(3) - np.arange(8, dtype=single)
    angle, start = distance.astype(np.float64) * (np.pi / 4), (phase + single(3)).astype(np.float64) * (np.pi / 4)
    sines = np.sin(start - np.arange(8) * (np.pi / 4)) * (-1.0) ** np.arange(1, 9)
    values = np.where(np.abs(distance) < 1e-6, 1e30, sines / np.maximum(angle * angle, 1e-20)).astype(single)
    return np.asarray(values * (1 / np.add.accumulate(values, axis=1)[:, -1:]))


def _fixed_inverse(outputs: Indices, step: float, name: KernelName, a: float, source: int) -> _Found:
    places = (outputs + 0.5) * step - 0.5
    whole = np.floor(places)
    return whole.astype(np.int64) + np.arange(2), np.hstack([1 - (places - whole), places - whole])


def _overlap(outputs: Indices, step: float, name: KernelName, a: float, source: int) -> _Found:
    start = outputs * step
    end, cell = start + step, np.minimum(step, source - start)
    after = np.minimum(np.floor(end), source - 1)
    first = np.minimum(np.ceil(start), after)
    index = first - 1 + np.arange(ceil(step) + 2)
    ends = [first - start, np.minimum(np.minimum(end - after, 1), cell)]
    shared = np.select([index < first, index < after, index == after], [ends[0], 1.0, ends[1]])
    return index.astype(np.int64), (np.where(shared > _SLIVER, shared, 0) / cell).astype(single)


def _cell_edge(outputs: Indices, step: float, name: KernelName, a: float, source: int) -> _Found:
    whole = np.floor(outputs * step)
    spill = (outputs + 1 - (whole + 1) * (len(outputs) / source)).astype(single)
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
