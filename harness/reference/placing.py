"""Positions in fixed point: a step with few bits, or a table of phases."""

from fractions import Fraction
from math import floor, lcm

import numpy as np

from resizecheck.base.arrays import smallest
from resizecheck.convention import GridName, Placing
from resizecheck.reference.grids import HALF, Positions, Span, positions, uncropped_line


def coarse_step(step: Fraction, placing: Placing) -> Fraction:
    if placing.step_bits is None:
        return step
    return Fraction(floor(step * 2**placing.step_bits + (0 if placing.truncated else HALF)), 2**placing.step_bits)


def placed(grid: GridName, span: Span, placing: Placing) -> tuple[Positions, float]:
    """The coarse positions, and their least distance in pixels from a place where one would get another phase."""
    if placing.step_bits:
        start, step = uncropped_line(grid, span)
        coarse = coarse_step(step, placing)
        span = span._replace(line=(start + (coarse - step) / 2 if "half_pixel" in grid else start, coarse))
    at = positions(grid, span)
    if not (phases := placing.phases):
        return at, np.inf
    scaled = 2 * at.part * phases + (0 if placing.truncated else at.unit)
    phase, left_over = (scaled // (2 * at.unit)).astype(np.int64), (scaled % (2 * at.unit)) / (2 * at.unit)
    margin = smallest(np.minimum(left_over, 1 - left_over).astype(np.float64)) / phases
    unit = lcm(phases, span.denominator)
    part = (phase % phases).astype(at.part.dtype) * (unit // phases)
    return Positions(at.whole + phase // phases, part, unit, phase % phases / phases), margin
