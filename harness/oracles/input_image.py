"""One image that resizers are given, with what oracles need to know about it."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, Image, Mask
from resizecheck.base.loops import first_equal, planar
from resizecheck.cases import Case
from resizecheck.cases.content import image_for
from resizecheck.cases.dtypes import ValueRange, dtype_name, integer_limits
from resizecheck.convention import Convention
from resizecheck.oracles.caches import lazy

LARGE = 1 << 19
"""An image with more values than this is never held in float64 as a whole."""
_STAND_INS = (0.6180339887, 0.8541019662, 0.2360679775)


class InputFormat(NamedTuple):
    """What decides a resizer's code and promise."""

    dtype: str = "float32"
    channels: int = 1
    by_scale: bool = False
    layout: str = ""
    rank: int = 2
    backward: bool = False
    """The call is to give the gradient."""

    @classmethod
    def of(cls, case: Case, dtype: str, channels: int) -> "InputFormat":
        return cls(dtype, channels, case.scale is not None, case.layout, len(case.shape))

    @property
    def for_gradient(self) -> "InputFormat":
        return self._replace(backward=True)

    @property
    def has_alpha(self) -> bool:
        """Whether a convention that premultiplies takes the last channel for alpha."""
        return self.dtype == "uint8" and self.channels in (2, 4)


@dataclass(slots=True)
class SharedWork:
    """What was worked out on one image for one resizer, and serves the next."""

    references: dict[object, Floats] = field(default_factory=dict)
    first_passes: dict[object, Floats] = field(default_factory=dict)
    matches: dict[object, Any] = field(default_factory=dict)
    outputs: list[Floats] = field(default_factory=list)
    conversions: dict[object, "InputImage"] = field(default_factory=dict)

    def planes_of(self, output: Image) -> Floats:
        """The output's planes: one array for all equal outputs, so that each is matched only once."""
        values = planar(output)
        if output.size > LARGE:
            return values
        if (same := first_equal(values, self.outputs)) is values:
            self.outputs.append(values)
        return same


class InputImage:
    def __init__(self, case: Case, pixels: Image) -> None:
        self.case, self.pixels = case, pixels
        self.dtype, self.channels = dtype_name(pixels.dtype), pixels.shape[-1]
        self.format = InputFormat.of(case, self.dtype, self.channels)
        self.is_empty, self.has_alpha = case.is_empty, self.format.has_alpha
        self.saturation = integer_limits(self.dtype)
        self.nonfinite_mask: Mask | None = None
        """Where the image has NaN or infinity. `values` has stand-ins there."""
        if case.values == "nonfinite" and not self.saturation:
            self.nonfinite_mask = ~np.isfinite(planar(pixels))
        self.limits: ValueRange = self.saturation or (min(self.extent[0], 0.0), max(self.extent[1], 1.0))
        self.shared = SharedWork()

    @classmethod
    def generated(cls, case: Case, dtype: str, channels: int) -> "InputImage":
        return cls(case, image_for(case, dtype, channels))

    @lazy
    def kind(self) -> tuple[str, ValueRange, bool]:
        """All of the image that a bound or a clipping depends on."""
        return self.dtype, self.limits, self.has_alpha

    @lazy
    def values(self) -> Floats:
        return self.planes_of(self.pixels)

    @lazy
    def extent(self) -> ValueRange:
        values = self.pixels if self.nonfinite_mask is None else self.values[~self.nonfinite_mask]
        return (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)

    def planes_of(self, part: Image) -> Floats:
        return planar(part) if self.nonfinite_mask is None else with_stand_ins(planar(part))

    def converted(self, convert: Callable[[Image], Image]) -> "InputImage":
        """The image with other pixels, and still this one's limits and extent."""
        if (other := self.shared.conversions.get(convert)) is None:
            other = self.shared.conversions[convert] = copy(self)
            other.pixels, other.extent, other.shared = convert(self.pixels), self.extent, SharedWork()
            vars(other).pop("values", None)
        return other

    def stored_as(self, convention: Convention) -> str:
        """The dtype whose precision the convention's result has on this input."""
        if convention.arithmetic.stored_as:
            return convention.arithmetic.stored_as
        if convention.is_fitted:
            rounds = convention.arithmetic.rounding != "none"
            return convention.arithmetic.accumulator if self.saturation and not rounds else self.dtype
        return convention.output or self.dtype

    def premultiplies(self, convention: Convention) -> bool:
        return convention.premultiplied and self.has_alpha


def with_stand_ins(values: Floats) -> Floats:
    """The values with three ordinary numbers, which no image has, in place of NaN and the infinities."""
    return np.nan_to_num(values, nan=_STAND_INS[0], posinf=_STAND_INS[1], neginf=_STAND_INS[2])


def without_stand_ins(values: Floats) -> Floats:
    return np.select([values == each for each in _STAND_INS], [np.nan, np.inf, -np.inf], values)
