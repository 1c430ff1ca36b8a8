"""How far honest arithmetic can stray from the reference. docs/verdicts.md has the derivation."""

from functools import cache, lru_cache
from math import ceil
from typing import NamedTuple

import numpy as np

from resizecheck.convention import Arithmetic
from resizecheck.engine.arrays import Floats
from resizecheck.engine.axis import Axis
from resizecheck.engine.grids import positions
from resizecheck.engine.kernels import kernel_named
from resizecheck.engine.plan import Plan
from resizecheck.engine.reference import Limits

_POSITION_ROUNDINGS = 4  # the ratio, the product, the half-pixel shift and the distance to a tap
_WEIGHT_ROUNDINGS = 8  # per pixel of kernel width: a cubic or a product of sines, then normalising
_STORED_ROUNDINGS = 4  # up to two smoothing passes and two resizing passes are stored in the image's type
_ROUNDING = {"none": (0.0, 0.0), "nearest": (0.5, 0.5), "truncate": (1.0, 0.0)}


class Bound(NamedTuple):
    below: float
    above: float

    @property
    def widest(self) -> float:
        return max(self)


@cache
def unit_roundoff(dtype: str) -> float:
    return float(np.finfo(dtype).eps) / 2


def position_error(axis: Axis, arithmetic: Arithmetic) -> float:
    """The most, in source pixels, by which a computed position can be off."""
    return _POSITION_ROUNDINGS * unit_roundoff(arithmetic.position) * axis.span.source


@lru_cache(maxsize=256)
def bound_for(plan: Plan, limits: Limits, stored_as: str) -> Bound:
    """The bound for values inside `limits`, with `stored_as` the dtype of the result."""
    arithmetic, (rows, columns) = plan.convention.arithmetic, plan.axes
    smooths = any(plan.smoothing)
    if rows.rule.kernel[0] == columns.rule.kernel[0] == "nearest" and not smooths:
        slack = unit_roundoff("float64") * _STORED_ROUNDINGS * limits[1] * plan.convention.unit_range
        return Bound(slack, slack)

    low, high = min(limits[0], plan.fill), max(limits[1], plan.fill)
    peak, extent, gain = max(-low, high), high - low, rows.gain * columns.gain
    error = (plan.extra_error + arithmetic.cut_tail) * extent * gain
    for axis, other in ((rows, columns), (columns, rows)):
        of_peak, of_extent = _axis_error(axis, arithmetic)
        error += (of_peak * peak + of_extent * extent) * other.gain
    summed = sum(axis.tap_count for axis in plan.smoothing if axis)
    summed += rows.tap_count * columns.tap_count * arithmetic.single_pass
    error += summed * unit_roundoff(arithmetic.accumulator) * gain * peak
    truncations = arithmetic.smooths_integers * sum(axis is not None for axis in plan.smoothing)
    below, above = truncations * (gain + 1) / 2, truncations * (gain - 1) / 2
    if np.dtype(stored_as).kind == "f":
        error += _STORED_ROUNDINGS * unit_roundoff(stored_as) * gain * peak
        return Bound(below + error, above + error)

    below, above = below + _ROUNDING[arithmetic.rounding][0], above + _ROUNDING[arithmetic.rounding][1]
    # If either pass only copies pixels, the other one's rounding is the only one.
    if not (rows.only_picks or columns.only_picks):
        # The second pass passes on a stored error through its positive and its negative weights.
        lost, gained = _ROUNDING[arithmetic.pass_rounding]
        negative = (max(rows.gain, columns.gain) - 1) / 2
        below += lost * (1 + negative) + gained * negative
        above += gained * (1 + negative) + lost * negative
    if not (rows.only_picks and columns.only_picks):
        below += arithmetic.lost_levels
    return Bound(below + error, above + error)


@lru_cache(maxsize=512)
def _axis_error(axis: Axis, arithmetic: Arithmetic) -> tuple[float, float]:
    """One pass's error, as a share of the largest value and as a share of the value range."""
    name = axis.rule.kernel[0]
    if name == "nearest":
        return 0.0, 0.0
    width, slope, table = 1.0, 2.0 * (name == "area") / axis.least_total, 0.0
    if axis.samples.distance is not None:
        kernel = kernel_named(*axis.rule.kernel)
        width = 2 * min(float(kernel.radius), 5)  # beyond that a spline's weights are too small to count
        # Widening by s puts up to ceil(s) taps where there was one, each with 1 / s of the slope.
        slope = kernel.steepness * ceil(axis.samples.stretch) / axis.samples.stretch / axis.least_total
        table = _table_error(axis, arithmetic.table_steps) if arithmetic.table_steps else 0.0
    shift = position_error(axis, arithmetic)
    if arithmetic.phase_steps:
        shift += float(_off_grid(positions(axis.rule.grid, axis.span).phase, arithmetic.phase_steps).max())
    roundings = axis.tap_count + _WEIGHT_ROUNDINGS * width
    of_peak = roundings * unit_roundoff(arithmetic.accumulator) * axis.gain + _fixed_point_error(axis, arithmetic)
    # Normalised weights move the result by their change times the distance from a value to the result.
    return of_peak, (shift * slope + table) * (1 + axis.gain) / 2


def _fixed_point_error(axis: Axis, arithmetic: Arithmetic) -> float:
    """What rounding these very weights costs: nothing where they are representable."""
    bits = arithmetic.weight_bits
    if arithmetic.weight_word:
        room = 2 ** (arithmetic.weight_word - 1) - 1
        scaled = int(np.log2(room / max(float(np.abs(axis.weights).max()), 1e-9)))
        bits = min(scaled, bits or scaled)
    return float(_off_grid(axis.weights, 2**bits).sum(axis=1).max()) if bits else 0.0


def _table_error(axis: Axis, steps: int) -> float:
    """What interpolating these very weights from a table costs. Past its end the table falls to 0."""
    assert axis.samples.distance is not None
    kernel, distance = kernel_named(*axis.rule.kernel), np.abs(axis.samples.distance)
    knots, entries = _table(axis.rule.kernel, steps)
    # A tap within rounding of a cut is settled as a tie, so here it counts as inside.
    inside = np.where(distance < float(kernel.radius) + 1e-9, np.minimum(distance, float(kernel.radius)), distance)
    error = np.abs(np.interp(distance, knots, entries) - kernel(inside))
    return float(error.sum(axis=1).max()) / axis.least_total


@cache
def _table(kernel: tuple[str, float], steps: int) -> tuple[Floats, Floats]:
    shape = kernel_named(*kernel)
    knots = np.arange(int(shape.radius * steps) + 2) / steps
    return knots, shape(knots)


def _off_grid(values: Floats, steps: int) -> Floats:
    scaled = values * steps
    off: Floats = np.abs(scaled - np.rint(scaled)) / steps
    return off
