"""How far honest arithmetic can stray from the reference.

The bound is worked out for each case from the resizer's declared arithmetic. Let u be the unit roundoff, n the input
length, and the gain the largest sum of absolute weights. Each axis contributes the following, times the other axis's
gain:

- Position: 4 u n pixels, plus the distance to the nearest phase step if positions are quantised, times the kernel's
  slope and the value range.
- Weights and sum: (taps + 8 x kernel width) x u x gain x the largest value. A single sum over both axes adds the
  product of their taps.
- Fixed-point weights, or a table: what rounding or interpolating these very weights costs.
- An integer reduction: half a level for each time that block means are stored as integers.

A float result adds four roundings of its type. An integer result adds half a level (a whole level, downward only, if it
truncates), the same again times the gain if the first pass is stored as integers, and any low bits that the library is
declared to discard. SciPy's splines add the echo of their 12-pixel padding. Where pixels are only copied, as in nearest
modes, the bound is 0; but a function that is seen to compute with them in floats keeps its four roundings. Between two
resizers the bounds add up. The reference is float64, so int64 filters are judged to 53 bits, and nearest modes to all
64.
"""

from collections.abc import Sequence
from functools import cache, reduce
from math import prod
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, Ints, Real
from resizecheck.cases.dtypes import ValueRange, integer_limits, unit_roundoff
from resizecheck.convention import Arithmetic, Convention, Rounding
from resizecheck.oracles.axis_weights import AxisWeights
from resizecheck.oracles.caches import remembered
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.resize_weights import ResizeWeights
from resizecheck.reference.kernels import KernelChoice, kernel_named
from resizecheck.reference.placing import coarse_step

_POSITION_ROUNDINGS = 4  # the ratio, the product, the half-pixel shift and the distance to a tap
_WEIGHT_ROUNDINGS = 8  # per pixel of kernel width: a cubic or a product of sines, then normalising
_STORED_ROUNDINGS = 4  # up to two smoothing passes and two resizing passes are stored in the image's type
MOST_LEVELS = 4
"""The most levels of 255 that a fitted arithmetic may call rounding."""
_ROUNDING = {"none": (0.0, 0.0), "nearest": (0.5, 0.5), "truncate": (1.0, 0.0)}


class Bound(NamedTuple):
    below: float
    above: float

    @property
    def widest(self) -> float:
        return max(self)


_NONE = Bound(0.0, 0.0)


class PassErrors(NamedTuple):
    """What a bound needs to know of one axis."""

    of_peak: Real
    of_extent: Real
    """The error as a share of the value range, as `of_peak` is a share of the largest value."""
    gain: Real
    taps: Ints
    blur_taps: Ints


def position_error(axis: AxisWeights, arithmetic: Arithmetic) -> float:
    """The most, in source pixels, by which a computed position can be off."""
    error = _POSITION_ROUNDINGS * unit_roundoff(arithmetic.position) * axis.span.source
    if axis.rule.placing.step_bits and axis.rule.picks:
        error += float(abs(coarse_step(axis.span.step, axis.rule.placing) - axis.span.step)) * axis.span.target
    return error


def bound_on(image: InputImage, weights: ResizeWeights) -> Bound:
    convention = weights.convention
    alters_copies = convention.unit_range or convention.premultiplied or convention.arithmetic.rounds_copies
    if weights.only_picks and not alters_copies:
        return _NONE
    bound = bound_for(weights, image.limits, image.stored_as(convention))
    if image.premultiplies(convention):
        # Weighted colours are rounded on the way in. Dividing by alpha on the way out truncates.
        return Bound(bound.below + weights.gain / 2 + 1, bound.above + weights.gain / 2)
    return bound


@remembered(64)
def bound_for(weights: ResizeWeights, limits: ValueRange, stored_as: str) -> Bound:
    """The bound for values inside `limits`, with `stored_as` the dtype of the result."""
    convention, axes, gain = weights.convention, weights.axes, weights.gain
    if weights.only_picks:
        precision = unit_roundoff("float32" if convention.is_fitted else "float64")
        slack = precision * _STORED_ROUNDINGS * limits[1] if convention.unit_range else 0.0
        if convention.arithmetic.rounds_copies:
            precision = unit_roundoff("float32" if integer_limits(stored_as) else stored_as)
            slack = max(slack, precision * _STORED_ROUNDINGS * max(-limits[0], limits[1]))
        return Bound(slack, slack)

    low, high = min(limits[0], weights.fill), max(limits[1], weights.fill)
    passes = [
        PassErrors(*_axis_error(axis, arithmetic), axis.gain, axis.tap_count, blur.tap_count if blur else 0)
        for axis, blur, arithmetic in zip(axes, weights.smoothing, arithmetics(convention, len(axes)), strict=True)
    ]
    below, above = bound_of_passes(convention, passes, (low, high), stored_as)
    more = 0.0
    if integer_limits(stored_as) and stored_as != "bool":
        if not axes[0].rule.picks:
            more += convention.arithmetic.levels_per_row * min(axes[0].samples.taps.shape[1], axes[0].span.source)
        # A block's mean is rounded by way of a 24-bit reciprocal, so that of three pixels can be 2/3 of a level low.
        if convention.reduction and (blocks := [axis.stages[0].index.shape[1] for axis in axes if axis.stages]):
            more += gain * 2 / 3 * (len(blocks) if convention.reduction.axis_by_axis else 1)
            more += gain * max(-low, high) * prod(blocks) / 2**24
    return Bound(float(below + more), float(above + more))


def arithmetics(convention: Convention, rank: int) -> list[Arithmetic]:
    """The arithmetic of each axis."""
    usual, bits = convention.arithmetic, convention.arithmetic.width_weight_bits
    return [usual] * (rank - 1) + [usual._replace(weight_bits=bits) if bits else usual]


def bound_of_passes(
    convention: Convention, passes: Sequence[PassErrors], limits: ValueRange, stored_as: str
) -> tuple[Real, Real]:
    """How far a result can be below the reference, and how far above."""
    arithmetic, (low, high), gain = convention.arithmetic, limits, prod([each.gain for each in passes])
    peak, extent = max(-low, high), high - low
    measured = convention.measured if convention.kernel == "measured" else None
    error = (arithmetic.cut_tail + (measured.error if measured else 0)) * extent * gain
    for each in passes:
        error += (each.of_peak * peak + each.of_extent * extent) * gain / each.gain
    summed = sum([each.blur_taps for each in passes]) + prod([each.taps for each in passes]) * arithmetic.single_pass
    error += summed * unit_roundoff(arithmetic.accumulator) * gain * peak
    if convention.is_fitted and arithmetic.accumulator.endswith("16"):  # at worst such sums lose the whole range
        error = np.minimum(error, MOST_LEVELS / 255 * extent)
    truncations = sum([each.blur_taps > 0 for each in passes]) * arithmetic.smooths_integers
    below, above = truncations * (gain + 1) / 2, truncations * (gain - 1) / 2
    if low < 0:
        below, above = truncations * gain, truncations * gain
    if integer_limits(stored_as) is None:
        error += max(_STORED_ROUNDINGS, 2 * len(passes)) * unit_roundoff(stored_as) * gain * peak
        return below + error, above + error

    if stored_as == "bool":  # any more than half a level would allow every output
        return 0.5 + error, 0.5 + error
    lost, gained = _rounding(arithmetic.rounding, low)
    below, above = below + lost, above + gained
    # A pass that only copies pixels rounds nothing.
    computing = sum([each.taps > 1 for each in passes])
    if arithmetic.pass_rounding != "none":
        # A later pass passes on a stored error through its positive and its negative weights.
        (lost, gained), stored = _rounding(arithmetic.pass_rounding, low), computing - (computing > 0)
        negative = (gain / reduce(np.minimum, [each.gain for each in passes]) - 1) / 2
        below += stored * (lost * (1 + negative) + gained * negative)
        above += stored * (gained * (1 + negative) + lost * negative)
    return below + (computing > 0) * arithmetic.lost_levels + error, above + error


def _rounding(how: Rounding, lowest: float) -> tuple[float, float]:
    """The most that a rounding takes off and adds. Truncation goes toward zero, so upward for a negative value."""
    return (1.0, 1.0) if how == "truncate" and lowest < 0 else _ROUNDING[how]


def axis_error(axis: AxisWeights, arithmetic: Arithmetic) -> tuple[Real, Real]:
    """One pass's error, as a share of the largest value and as a share of the value range."""
    if axis.stages:
        of_peak, of_extent = _axis_error(axis.stages[1], arithmetic)
        return of_peak + axis.stages[0].index.shape[1] * unit_roundoff(arithmetic.accumulator) * axis.gain, of_extent
    name = axis.rule.kernel[0]
    if name == "nearest":
        return 0.0, 0.0
    width = 1.0
    slope: Real = 2.0 / axis.least_total if name == "area" else 0.0
    table: Real = 0.0
    if axis.samples.distance is not None:
        kernel = kernel_named(*axis.rule.kernel)
        width = 2 * min(kernel.radius, 5)  # beyond that a spline's weights are too small to count
        # Widening by s puts up to ceil(s) taps where there was one, each with 1 / s of the slope.
        slope = _steepness(axis.rule.kernel) * np.ceil(axis.stretch) / axis.stretch / axis.least_total
        table = _table_error(axis, arithmetic.table_steps) if arithmetic.table_steps else 0.0
    shift: Real = position_error(axis, arithmetic)
    if (phases := axis.rule.placing.phases) and axis.phase_margin <= shift:
        shift += 1 / phases  # rounding then decides between two entries of the table
    if arithmetic.least_weight:
        values = np.abs(axis.samples.values)
        faint = axis.heaviest_row(values * (values <= arithmetic.least_weight))
        table += np.minimum(faint, 2 * arithmetic.least_weight) / axis.least_total
    if arithmetic.phase_steps and arithmetic.phase_truncated:
        shift += 1 / arithmetic.phase_steps
    elif arithmetic.phase_steps:
        shift += axis.largest_of(_off_grid(axis.samples.at.phase, arithmetic.phase_steps))
    roundings = axis.tap_count + _WEIGHT_ROUNDINGS * width
    of_peak = roundings * unit_roundoff(arithmetic.accumulator) * axis.gain + _fixed_point_error(axis, arithmetic)
    if arithmetic.constants != "float64":
        table += width * unit_roundoff(arithmetic.constants)
    # Normalised weights move the result by their change times the distance from a value to the result.
    return of_peak, (shift * slope + table) * (1 + axis.gain) / 2


_axis_error = remembered(128)(axis_error)


@cache
def _steepness(choice: KernelChoice) -> float:
    """The kernel's largest sum of absolute slopes over one-pixel-apart taps, steps aside."""
    kernel = kernel_named(*choice)
    pixels, per_pixel = int(kernel.radius) + 1, 256
    points = np.arange(-pixels * per_pixel, pixels * per_pixel + 1) / per_pixel
    values = kernel.shape(np.minimum(np.abs(points), kernel.radius))
    slopes = np.abs(np.diff(values)).reshape(-1, per_pixel) * per_pixel
    return float(slopes.max(axis=1).sum())


def _fixed_point_error(axis: AxisWeights, arithmetic: Arithmetic) -> Real:
    """What rounding these very weights costs: nothing where they are representable."""
    if not (arithmetic.weight_bits or arithmetic.weight_word):
        return 0.0
    bits: Real = arithmetic.weight_bits or np.inf
    if arithmetic.weight_word:
        room = 2 ** (arithmetic.weight_word - 1) - 1
        bits = np.minimum(bits, np.trunc(np.log2(room / np.maximum(axis.largest_of(np.abs(axis.weights)), 1e-9))))
    if arithmetic.weight_error:
        return axis.tap_count * arithmetic.weight_error / 2.0**bits
    return axis.heaviest_row(_off_grid(axis.weights, axis.for_taps(2.0**bits)))


def _table_error(axis: AxisWeights, steps: int) -> Real:
    """What interpolating these very weights from a table costs. Past its end the table falls to 0."""
    assert axis.samples.distance is not None
    kernel, distance = kernel_named(*axis.rule.kernel), np.abs(axis.samples.distance)
    knots, entries = _table(axis.rule.kernel, steps)
    # A tap within rounding of a cut is settled as a tie, so here it counts as inside.
    inside = np.where(distance < kernel.radius + 1e-9, np.minimum(distance, kernel.radius), distance)
    error = np.interp(distance, knots, entries) - kernel(inside)
    return axis.heaviest_row(error) / axis.least_total


@cache
def _table(kernel: KernelChoice, steps: int) -> tuple[Floats, Floats]:
    shape = kernel_named(*kernel)
    knots = np.arange(int(shape.radius * steps) + 2) / steps
    return knots, shape(knots)


def _off_grid(values: Floats, steps: Real) -> Floats:
    scaled = values * steps
    off: Floats = np.abs(scaled - np.rint(scaled)) / steps
    return off
