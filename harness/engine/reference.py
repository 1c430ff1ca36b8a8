"""The exact result of a plan on one image, in float64."""

from functools import cache
from typing import NamedTuple

import numpy as np

from resizecheck.cases import Case
from resizecheck.convention import Convention
from resizecheck.engine.arrays import Floats, Image, planar
from resizecheck.engine.axis import Axis
from resizecheck.engine.plan import Plan

Limits = tuple[float, float]


class Route(NamedTuple):
    """The clipping that a result goes through."""

    first_pass: str | None = None
    """The axis that is resized first and clipped to the dtype's range (height or width), if any."""
    final: str | None = None
    """What the result is clipped to: the range of the dtype or of the input, if anything."""


@cache
def integer_limits(dtype: str) -> Limits | None:
    if np.dtype(dtype).kind not in "iu":
        return None
    info = np.iinfo(dtype)
    return float(info.min), float(info.max)


class Trial:
    """One input image with the references computed on it so far, which all resizers share."""

    def __init__(self, case: Case, image: Image) -> None:
        self.case, self.image = case, image
        self.dtype, self.channels = image.dtype.name, image.shape[2]
        self.kind = (self.dtype, self.channels, case.scale is not None)
        self.values = planar(image)
        self.extent: Limits = (float(self.values.min()), float(self.values.max()))
        self.saturation = integer_limits(self.dtype)
        self.limits: Limits = self.saturation or (min(self.extent[0], 0.0), max(self.extent[1], 1.0))
        self._results: dict[tuple[object, ...], Floats] = {}

    def forget(self) -> None:
        """Free the references."""
        self._results.clear()

    def stored_as(self, convention: Convention) -> str:
        """The dtype whose precision the convention's result has on this input."""
        if convention.arithmetic.stored_as:
            return convention.arithmetic.stored_as
        if convention.output == "any":
            return "float32" if self.saturation and convention.arithmetic.rounding == "none" else self.dtype
        return convention.output or self.dtype

    def routes(self, plan: Plan) -> list[Route]:
        """The routes that the plan's convention allows, the plainest first."""
        convention = plan.convention
        if convention.clip.endswith("_range"):
            return [Route(final="input")]
        if integer_limits(self.stored_as(convention)) is None:
            return [Route()]
        if plan.rows.gain * plan.columns.gain < 1 + 1e-9 and not plan.fill:
            return [Route()]
        if convention.clip == "between_passes":
            return [Route(final="dtype"), Route("width", "dtype"), Route("height", "dtype")]
        return [Route(final="dtype")]

    def fill(self, plan: Plan) -> float:
        """The plan's fill value in the units of the input."""
        return plan.fill * self.limits[1] if plan.convention.unit_range else plan.fill

    def reference(self, plan: Plan, route: Route, axes: tuple[Axis, Axis] | None = None) -> Floats:
        """The plan's result, with `axes` in place of its own if given. Callers must not write to it."""
        axes = axes or plan.axes
        key = (axes, plan.smoothing, self.fill(plan), route)
        if key not in self._results:
            if route.final is None:
                self._results[key] = self._passes(plan, axes, route.first_pass)
            else:
                unclipped = self.reference(plan, Route(route.first_pass), axes)
                self._results[key] = unclipped.clip(*self._final_limits(plan, route.final, unclipped))
        return self._results[key]

    def _passes(self, plan: Plan, axes: tuple[Axis, Axis], first_pass: str | None) -> Floats:
        # Weights that read the fill value are zero, so values are measured from that value.
        fill, (rows, columns) = self.fill(plan), axes
        first, second = (rows.down, columns.across) if first_pass == "height" else (columns.across, rows.down)
        key = (first, plan.smoothing, fill)
        if key not in self._results:
            self._results[key] = first(self._smoothed(plan, fill))
        planes = self._results[key]
        if first_pass:
            planes = planes.clip(self.limits[0] - fill, self.limits[1] - fill)
        return second(planes) + fill if fill else second(planes)

    def _smoothed(self, plan: Plan, fill: float) -> Floats:
        planes = self.values - fill if fill else self.values
        if plan.smoothing[0]:
            planes = plan.smoothing[0].down(planes)
        return plan.smoothing[1].across(planes) if plan.smoothing[1] else planes

    def _final_limits(self, plan: Plan, final: str, unclipped: Floats) -> Limits:
        if final == "dtype":
            return self.limits
        (low, high), fill = self.extent, self.fill(plan)
        if plan.convention.clip == "smoothed_range":
            smoothed = self._smoothed(plan, fill) + fill
            low, high = float(smoothed.min()), float(smoothed.max())
        if plan.convention.border == "constant" and unclipped.min() <= fill <= unclipped.max():
            return min(low, fill), max(high, fill)
        return low, high
