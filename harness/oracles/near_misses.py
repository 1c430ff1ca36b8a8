"""Common mistakes in a resizer that is nearly right. A near miss names the cause of a bug, and excuses nothing."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.base.causes import Cause, CauseCode
from resizecheck.convention import Convention
from resizecheck.oracles.axis_weights import AxisWeights, axis_weights
from resizecheck.oracles.expected_values import UNCLIPPED
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.matching import match
from resizecheck.oracles.prediction import Prediction
from resizecheck.oracles.resize_weights import weights_for


class Grid(NamedTuple):
    """Of n source pixels and m outputs, output i lies at `(i + lead) * (n + more_in) / (m + more_out) + shift`."""

    more_in: int = 0
    more_out: int = 0
    lead: float = 0.5
    shift: float = -0.5

    def __str__(self) -> str:
        i, n, m = (
            f"({name}{more:+g})" if more else name for name, more in zip("inm", (self.lead, *self[:2]), strict=True)
        )
        times = "" if self.lead or self.more_in else "*"
        return f"{i}{times}{n}/{m}" + (f"{self.shift:+.3g}" if self.shift else "")

    def line(self, source: int, target: int) -> tuple[Fraction, Fraction]:
        step = Fraction(source + self.more_in, max(target + self.more_out, 1))
        return Fraction(self.lead) * step + Fraction(self.shift).limit_denominator(10**5), step

    def applied_to(self, axis: AxisWeights) -> AxisWeights:
        return axis_weights(axis.rule, axis.span._replace(line=self.line(axis.span.source, axis.span.target)))

    def off_centre(self, source: int, target: int) -> float:
        """The furthest, in source pixels, that an output lies from its centre. Negative is to the left."""
        (start, step), (right, right_step) = self.line(source, target), Grid().line(source, target)
        return float(max((start - right + (step - right_step) * i for i in (0, target - 1)), key=abs))


def prediction_on(grid: Grid | None, image: InputImage, convention: Convention, size: tuple[int, ...]) -> Prediction:
    """The convention's prediction, with this grid in place of its own if one is given."""
    weights = weights_for(convention, image.case, size)
    return Prediction(weights.with_axes(map(grid.applied_to, weights.axes)) or weights if grid else weights)


class NearMiss(NamedTuple):
    cause: Cause
    grid: Grid | None = None
    gain: float = 1.0
    order: tuple[int, ...] = ()
    """The order in which the channels come out."""
    lines: tuple[int, ...] = ()
    """The axes whose last line is wrong, counted from the end."""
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
        if code in (CauseCode.LAST_LINE_REPEATED, CauseCode.LAST_LINE_MISSING):
            mended = actual.copy()
            for axis in self.lines:
                lines = np.moveaxis(actual, axis, 0)
                if (lines[-1] != (lines[max(len(lines) - 2, 0)] if code is CauseCode.LAST_LINE_REPEATED else 0)).any():
                    return None
                np.moveaxis(mended, axis, 0)[-1] = np.moveaxis(right, axis, 0)[-1]
            return mended
        if self.gain != 1:  # a value that it clipped says only that it was at least that large
            return np.where((actual == image.limits[1]) & (right * self.gain >= actual), right, actual / self.gain)
        return actual[np.argsort(self.order)] if self.order else actual
