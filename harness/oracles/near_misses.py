"""Common mistakes in a resizer that is nearly right. A near miss names the cause of a bug, and excuses nothing."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Literal, NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.base.causes import Cause, CauseCode
from resizecheck.convention import Convention
from resizecheck.oracles.axis_weights import AxisWeights, axis_weights
from resizecheck.oracles.expected_values import UNCLIPPED
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.matching import match
from resizecheck.oracles.prediction import Prediction
from resizecheck.oracles.resize_weights import rule_in, weights_for
from resizecheck.reference.grids import Span

_FINEST = 10**7  # parts of a pixel


class AxisGrid(NamedTuple):
    """Output i of m lies at `factor * (i + lead) * (n + more_in) / (m + more_out) + shift` among n source pixels."""

    factor: float = 1.0
    more_in: float = 0.0
    more_out: float = 0.0
    lead: float = 0.5
    shift: float = -0.5

    def __str__(self) -> str:
        terms = zip("inm", (self.lead, self.more_in, self.more_out), strict=True)
        i, n, m = (f"({name}{more:+.8g})" if more else name for name, more in terms)
        factor = "" if self.factor == 1 else f"{self.factor:.8g}*"
        times = "" if self.lead or self.more_in else "*"
        return f"{factor}{i}{times}{n}/{m}" + (f"{self.shift:+.8g}" if self.shift else "")

    def step(self, source: int, target: int) -> float:
        return self.factor * (source + self.more_in) / (target + self.more_out if target + self.more_out > 0 else 1)

    def places(self, source: int, target: int) -> Floats:
        return (np.arange(target) + self.lead) * self.step(source, target) + self.shift

    def off_centre(self, source: int, target: int) -> float:
        """The furthest, in source pixels, that an output lies from its centre. Negative is to the left."""
        return float(max(self.places(source, target) - AxisGrid().places(source, target), key=abs))


class Grid(NamedTuple):
    rows: AxisGrid = AxisGrid()
    columns: AxisGrid = AxisGrid()
    widens_by_step: bool = False
    """A kernel that widens does so by this grid's step, and not by the ratio of the two lengths."""

    def __str__(self) -> str:
        return str(self.rows) if self.rows == self.columns else f"{self.rows} for rows and {self.columns} for columns"

    @property
    def axes(self) -> tuple[AxisGrid, AxisGrid]:
        return self.rows, self.columns

    def with_axes(self, axes: Iterable[AxisGrid]) -> "Grid":
        rows, columns = axes
        return self._replace(rows=rows, columns=columns)

    def span(self, axis: int, source: int, target: int) -> Span:
        grid = self.axes[axis]
        exact = grid.step(source, target)
        start, step = (Fraction(each).limit_denominator(_FINEST) for each in (grid.lead * exact + grid.shift, exact))
        is_width = self.widens_by_step and 0 < step <= 2 * source
        return Span.of(source, target, step if is_width else None)._replace(line=(start, step))


def prediction_on(grid: Grid | None, image: InputImage, convention: Convention, size: tuple[int, ...]) -> Prediction:
    """The convention's prediction, with this grid in place of its own if one is given."""
    weights = weights_for(convention, image.case, size)
    if grid is None:
        return Prediction(weights)
    axes = (
        axis if copied else _axis_on(convention, grid.span(number, axis.span.source, axis.span.target))
        for number, (axis, copied) in enumerate(zip(weights.axes, weights.copied, strict=True))
    )
    return Prediction(weights.with_axes(axes) or weights)


def closest_values(grid: Grid | None, image: InputImage, convention: Convention, actual: Floats) -> Floats:
    """The predicted values, under the clipping that comes closest to this output."""
    prediction = prediction_on(grid, image, convention, actual.shape[1:])
    options = (prediction.values(image, each) for each in prediction.clippings(image))
    return min(options, key=lambda each: float((actual - each).var()))


def _axis_on(convention: Convention, span: Span) -> AxisWeights:
    return axis_weights(rule_in(convention, shrinks=span.shrinks, whole=False), span)


class Line(NamedTuple):
    """A row or a column of the output, at a place that is counted in the same way for every size."""

    axis: int
    """Counted from the end: -1 for a column."""
    anchor: Literal["first", "middle", "last"] = "last"
    offset: int = 0
    neighbour: int = -1
    """If the line repeats another: -1 for the one before it, and 1 for the one after it."""

    def __str__(self) -> str:
        name = "column" if self.axis == -1 else "row"
        if not self.offset:
            return f"the {self.anchor} {name}"
        if self.anchor == "first":
            return f"{name} {self.offset} (counted from 0)"
        return f"the {name} {abs(self.offset)} {'after' if self.offset > 0 else 'before'} the {self.anchor} one"

    def number(self, length: int) -> int:
        return {"first": 0, "middle": length // 2, "last": length - 1}[self.anchor] + self.offset


class NearMiss(NamedTuple):
    cause: Cause
    grid: Grid | None = None
    gain: float = 1.0
    order: tuple[int, ...] = ()
    """The order in which the channels come out."""
    lines: tuple[Line, ...] = ()
    """The lines that are repeated or missing."""
    conventions: tuple[tuple[str, Convention], ...] = ()
    """For each dtype, what the resizer would follow without the mistake, with the loosest arithmetic."""

    def explains(self, image: InputImage, actual: Floats) -> bool:
        if (convention := dict(self.conventions).get(image.dtype)) is None:
            return False
        if actual.ndim != 3 or image.nonfinite_mask is not None or (self.order and len(self.order) != len(actual)):
            return False
        if self.cause.code is CauseCode.TRANSPOSED:
            actual = actual.swapaxes(1, 2)
        prediction = prediction_on(self.grid, image, convention, actual.shape[1:])
        undone = self._undone(image, prediction, actual)
        return undone is not None and match(image, prediction, undone) is not None

    def _undone(self, image: InputImage, prediction: Prediction, actual: Floats) -> Floats | None:
        """The output without the mistake. None if it does not show that mistake."""
        code, right = self.cause.code, prediction.plainest_values(image)
        if code is CauseCode.OVERSHOOT_WRAPS and image.saturation:
            (low, high), unclipped = image.saturation, prediction.values(image, UNCLIPPED)
            turns = np.rint((unclipped - actual) / (high - low + 1))
            return np.asarray((actual + turns * (high - low + 1)).clip(low, high)) if turns.any() else None
        if self.lines:
            mended = actual.copy()
            for line in self.lines:
                lines = np.moveaxis(actual, line.axis, 0)
                if not 0 <= (at := line.number(len(lines))) < len(lines):
                    return None
                neighbour = lines[np.clip(at + line.neighbour, 0, len(lines) - 1)]
                if (lines[at] != (0 if code is CauseCode.LAST_LINE_MISSING else neighbour)).any():
                    return None
                np.moveaxis(mended, line.axis, 0)[at] = np.moveaxis(right, line.axis, 0)[at]
            return mended
        if self.gain != 1:
            is_clipped = (actual == image.limits[1]) & (right * self.gain >= actual)  # it was at least that large
            if not image.saturation:
                return np.where(is_clipped, right, actual / self.gain)
            is_rounded = np.abs(actual - right * self.gain) < 1  # even a copied pixel is rounded after a gain
            return np.where(is_clipped | is_rounded, right, actual / self.gain).clip(*image.saturation)
        return actual[np.argsort(self.order)] if self.order else actual
