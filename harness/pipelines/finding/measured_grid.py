"""The one formula for a box, if there is one, that puts a pipeline's outputs where they were measured on all sizes."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.pipelines.finding.framings import errors
from resizecheck.pipelines.finding.landmarks import Measured
from resizecheck.pipelines.finding.size_rules import size_rules
from resizecheck.pipelines.steps.grid import Grid, Scale
from resizecheck.pipelines.steps.pad import Pad
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.step import Frame, Steps, placed
from resizecheck.pipelines.steps.window import Extent

_FEWEST = 8  # sizes
_CLOSE = 0.04  # pixels
_PADDED = 8  # pixels: beyond the reach of a kernel that does not widen
_WITH_A_NAME = Grid(), Grid(shift=(0.5, 0.5), output_shift=(-0.5, -0.5))
_DIGITS = (0, 1, 2, 3, 4)


def measured_geometries(measured: Measured) -> Iterator[Steps]:
    """Each has a size, a grid and a resize. Where the box leaves the image, one with a pad for that comes first."""
    measured = {shape: seen for shape, seen in measured.items() if min(axis.step for axis in seen) > 0}
    outputs = {shape: (rows.output, columns.output) for shape, (rows, columns) in measured.items()}
    if len(measured) < _FEWEST or not (rules := size_rules(outputs, {})):
        return
    for grid in _grids(measured):
        steps = rules[0], grid, Resize()
        if np.quantile(errors(steps, measured), 0.9) < _CLOSE:
            if grid in _WITH_A_NAME:
                return
            starts = (start for shape in measured for start in placed(steps, shape)[1].after.start)
            if grid.scale is Scale.INSIDE or min(starts) < -2:
                yield rules[0], Pad(Extent.AROUND, (2 * _PADDED,) * 2), grid.but(padded=_PADDED), Resize()
            yield steps
            return


def _grids(measured: Measured) -> Iterator[Grid]:
    lengths = np.array(list(measured), np.float64).T
    outputs, origins, steps = (np.array([[axis[n] for axis in seen] for seen in measured.values()]).T for n in range(3))
    weights, boxes = 1 / np.maximum(steps, 1), steps * outputs
    by_axis = [
        _roundest(np.stack([lengths[k], lengths[k] ** 0]), boxes[k] - lengths[k], weights[k] / 2) for k in (0, 1)
    ]
    each_axis = Grid(share=(1 + by_axis[0][0], 1 + by_axis[1][0]), more=(by_axis[0][1], by_axis[1][1]))
    for grid in (each_axis, Grid(Scale.COVER), Grid(Scale.INSIDE)):
        given = zip(measured, outputs.T.astype(int).tolist(), strict=True)
        frames = (grid.framed(Frame(shape, shape, asked=(size[0], size[1]))) for shape, size in given)
        exact = np.array([each.extent for each in frames]).T
        # The middle of the measured part is known best, and an error in the step does not move it.
        middles = np.array([[sum(axis.ends) / 2 for axis in seen] for seen in measured.values()]).T
        starts = origins + steps * middles + 0.5 - (middles + 0.5) * exact / outputs
        terms = np.stack([lengths - exact, lengths**0, exact / outputs], axis=1)
        rows, columns = (_roundest(terms[k], starts[k], weights[k]) for k in (0, 1))
        anchor, shift, output_shift = zip(rows, columns, strict=True)
        yield grid.but(anchor=anchor, shift=shift, output_shift=output_shift)


def _roundest(terms: Floats, values: Floats, weights: Floats) -> list[float]:
    """The factors of these terms that give the values: as few as will do, and each with as few digits."""

    def solved(fixed: dict[int, float]) -> tuple[Floats, float]:
        free = [number for number in range(len(terms)) if number not in fixed]
        factors = np.array([fixed.get(number, 0.0) for number in range(len(terms))])
        factors[free] = np.linalg.lstsq((terms[free] * weights).T, (values - factors @ terms) * weights, rcond=None)[0]
        return factors, float(np.sqrt(np.mean(((values - factors @ terms) * weights) ** 2)))

    fixed: dict[int, float] = {}
    allowed = 1.5 * solved(fixed)[1] + 2e-3
    for number in range(len(terms))[::-1]:
        fixed |= {number: 0.0} if solved(fixed | {number: 0.0})[1] <= allowed else {}
    for digits, number in product(_DIGITS, range(len(terms))):
        typed = {number: round(float(solved(fixed)[0][number]), digits) + 0.0}
        fixed |= typed if number not in fixed and solved(fixed | typed)[1] <= allowed else {}
    return list(solved(fixed)[0].tolist())
