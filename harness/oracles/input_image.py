"""The exact result of a plan on one image, in float64."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, Image, Mask, channels_first, planar
from resizecheck.cases import Case
from resizecheck.cases.dtypes import Limits, dtype_name, integer_limits
from resizecheck.convention import Convention
from resizecheck.oracles.axis import Axis
from resizecheck.oracles.caches import lazy
from resizecheck.oracles.prediction import Plan
from resizecheck.reference.smoothing import after_smoothing


class Route(NamedTuple):
    """The clipping that a result goes through."""

    first_pass: str | None = None
    """The axis that is resized first and clipped to the dtype's range (height or width), if any."""
    final: str | None = None
    """What the result is clipped to: the range of the dtype or of the input, if anything."""


class Kind(NamedTuple):
    """What decides a resizer's code and promise."""

    dtype: str = "float32"
    channels: int = 1
    by_scale: bool = False
    layout: str = ""
    rank: int = 2

    @classmethod
    def of(cls, case: Case, dtype: str, channels: int) -> "Kind":
        return cls(dtype, channels, case.scale is not None, case.layout, len(case.shape))

    @property
    def has_alpha(self) -> bool:
        """Whether a convention that premultiplies takes the last channel for alpha."""
        return self.dtype == "uint8" and self.channels in (2, 4)


_STAND_INS = (0.6180339887, 0.8541019662, 0.2360679775)
_BAND_VALUES = 1 << 19
_PLAIN, _FINAL, _TO_INPUT = [Route()], [Route(final="dtype")], [Route(final="input")]
_ANY_ORDER = [*_FINAL, Route("width", "dtype"), Route("height", "dtype")]


class Trial:
    """One input image with the references computed on it so far, which all resizers share."""

    def __init__(self, case: Case, image: Image) -> None:
        self.case, self.image = case, image
        self.dtype, self.channels = dtype_name(image.dtype), image.shape[-1]
        self.kind = Kind.of(case, self.dtype, self.channels)
        self.is_empty, self.has_alpha = case.is_empty, self.kind.has_alpha
        self.saturation = integer_limits(self.dtype)
        self.holes: Mask | None = None
        """Where the image has NaN or infinity. `values` has stand-ins there."""
        if case.values == "nonfinite" and not self.saturation:
            self.holes = ~np.isfinite(planar(image))
        self.limits: Limits = self.saturation or (min(self.extent[0], 0.0), max(self.extent[1], 1.0))
        self._is_plain = image.ndim == 3 and image.size < _BAND_VALUES
        self._results: dict[object, Floats] = {}
        self._outputs: list[tuple[object, Floats]] = []
        self.matches: dict[tuple[object, ...], Any] = {}
        """What `matching.match` has found, for the next resizer that gives the same values."""

    @lazy
    def values(self) -> Floats:
        return planar(self.image) if self.holes is None else with_stand_ins(planar(self.image))

    @lazy
    def extent(self) -> Limits:
        values = self.image if self.holes is None else self.values[~self.holes]
        return (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)

    def forget(self) -> None:
        """Free the references."""
        self._results.clear()
        self._outputs.clear()
        self.matches.clear()

    def shared(self, output: Image) -> Floats:
        """Planar, and one array for all equal outputs, so that each is judged and compared only once."""
        if output.size > _BAND_VALUES:
            return planar(output)
        # Comparing bytes stops at the first that differs, where hashing would read them all.
        planes = channels_first(output)
        content = planes.tobytes(), planes.shape, planes.dtype
        for earlier, values in self._outputs:
            if earlier == content:
                return values
        values = np.frombuffer(content[0], planes.dtype).astype(np.float64).reshape(planes.shape)
        self._outputs.append((content, values))
        return values

    def stored_as(self, convention: Convention) -> str:
        """The dtype whose precision the convention's result has on this input."""
        if convention.arithmetic.stored_as:
            return convention.arithmetic.stored_as
        if convention.output == "any":
            rounds = convention.arithmetic.rounding != "none"
            return convention.arithmetic.accumulator if self.saturation and not rounds else self.dtype
        return convention.output or self.dtype

    def routes(self, plan: Plan) -> list[Route]:
        """The routes that the plan's convention allows, the plainest first."""
        convention = plan.convention
        if convention.clip.endswith("_range") and not (plan.only_picks and not plan.reading and not plan.reads_fill):
            return _TO_INPUT
        if integer_limits(self.stored_as(convention)) is None or (plan.gain < 1 + 1e-9 and not plan.fill):
            return _PLAIN
        return _ANY_ORDER if convention.clip == "between_passes" and len(plan.axes) == 2 else _FINAL

    def fill(self, plan: Plan) -> float:
        """The plan's fill value in the units of the input."""
        return plan.fill * self.limits[1] if plan.convention.unit_range else plan.fill

    def premultiplies(self, convention: Convention) -> bool:
        return convention.premultiplied and self.has_alpha

    def reference(self, plan: Plan, route: Route, axes: tuple[Axis, ...] | None = None) -> Floats:
        """The plan's result, with `axes` in place of its own if given. Callers must not write to it."""
        axes = axes or plan.axes
        key = (axes, plan.reading, route)
        if (result := self._results.get(key)) is None:
            if route.final is None:
                result = self._passes(plan, axes, route.first_pass)
            else:
                unclipped = self.reference(plan, Route(route.first_pass), axes)
                result = unclipped.clip(*self._final_limits(plan, route.final, unclipped))
                if self.premultiplies(plan.convention):  # no colour is brighter than white
                    result = np.minimum(result, result[-1])
            self._results[key] = result
        return result

    def _passes(self, plan: Plan, axes: tuple[Axis, ...], first_pass: str | None) -> Floats:
        if plan.reading is None and first_pass is None and self._is_plain:  # the commonest by far
            if (planes := self._results.get(axes[1])) is None:
                planes = self._results[axes[1]] = axes[1].along(self.values, -1)
            return axes[0].along(planes, -2)
        # Weights that read the fill value are zero, so values are measured from that value.
        fill, first = self.fill(plan), -2 if first_pass == "height" else -1
        key = (axes[first], first, plan.reading)
        if (planes := self._results.get(key)) is None:
            across = -1 if first == -2 else -len(axes)
            bands = [_pass(plan, axes, first, band - fill if fill else band) for band in self._bands(plan, across)]
            planes = self._results[key] = bands[0] if len(bands) == 1 else np.concatenate(bands, across)
        if first_pass and not plan.stores:
            planes = planes.clip(self.limits[0] - fill, self.limits[1] - fill)
        for place in range(-1, -len(axes) - 1, -1):
            planes = planes if place == first else _pass(plan, axes, place, planes)
        return planes + fill if fill else planes

    def _bands(self, plan: Plan, across: int) -> Iterator[Floats]:
        """The input as the plan reads it. A large one comes in bands, and is never held in float64 as a whole."""
        image, count = plan.misreads(self.image) if plan.misreads else self.image, self.image.size // _BAND_VALUES
        bands: Iterable[Floats]
        if not count:
            bands = [planar(image) if plan.misreads else self.values]
        else:
            parts = np.array_split(image, min(count, image.shape[across - 1]) if image.ndim > 2 else 1, across - 1)
            bands = (planar(part) if self.holes is None else with_stand_ins(planar(part)) for part in parts)
        for band in bands:
            if plan.convention.unit_range and self.limits[0] < 0:  # the range ends at -1
                yield np.maximum(band, -self.limits[1])
            else:
                yield premultiply(band) if self.premultiplies(plan.convention) else band

    def _final_limits(self, plan: Plan, final: str, unclipped: Floats) -> Limits:
        if final == "dtype":
            return self.limits
        (low, high), fill = self.extent, self.fill(plan)
        if plan.convention.clip == "smoothed_range":
            smoothed = np.concatenate(list(self._bands(plan, -1)), -1) - fill
            for place, axis in enumerate(plan.smoothing, -len(plan.smoothing)):
                smoothed = axis.along(smoothed, place) if axis else smoothed
            low, high = float(smoothed.min()) + fill, float(smoothed.max()) + fill
        elif self.holes is not None:  # an infinity opens its end of the range, and a stand-in must get through
            given = self.image.astype(np.float64)
            low, high = -np.inf if np.isneginf(given).any() else low, np.inf if np.isposinf(given).any() else high
            low, high = (-np.inf, np.inf) if plan.only_picks else (low, high)
        elif plan.convention.unit_range:
            low, high = max(low, -self.limits[1]), max(high, -self.limits[1])
        if plan.convention.border == "constant" and unclipped.min() <= fill <= unclipped.max():
            return min(low, fill), max(high, fill)
        return low, high


def _pass(plan: Plan, axes: tuple[Axis, ...], place: int, planes: Floats) -> Floats:
    axis = axes[place]
    planes = after_smoothing(axis, plan.smoothing[place]).along(planes, place)
    return plan.stores(planes) if plan.stores and axis.span.source != axis.span.target else planes


def with_stand_ins(values: Floats) -> Floats:
    """Three ordinary numbers, which no image has, in place of NaN and the infinities."""
    return np.nan_to_num(values, nan=_STAND_INS[0], posinf=_STAND_INS[1], neginf=_STAND_INS[2])


def without_stand_ins(values: Floats) -> Floats:
    return np.select([values == each for each in _STAND_INS], [np.nan, np.inf, -np.inf], values)


def premultiply(planes: Floats) -> Floats:
    return np.concatenate([planes[:-1] * planes[-1] / 255, planes[-1:]])
