"""A convention applied to one case: the weights of each axis."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from math import prod
from typing import NamedTuple

from resizecheck.cases import Case, Size
from resizecheck.convention import Convention
from resizecheck.engine.arrays import Floats, Image
from resizecheck.engine.axis import Axis, build_axis
from resizecheck.engine.borders import BORDERS
from resizecheck.engine.caches import lazy, remembered
from resizecheck.engine.grids import Span
from resizecheck.engine.sampling import Rule
from resizecheck.engine.sizing import exact_factor
from resizecheck.engine.smoothing import Smoothing

NEAREST = ("nearest", 0.0)


class Geometry(NamedTuple):
    """The part of a plan that moves the reference. Many plans share one."""

    axes: tuple[Axis, ...]
    copied: tuple[bool, ...]
    smoothing: tuple[Smoothing | None, ...]
    fill: float


@dataclass(frozen=True, eq=False)
class Plan:
    convention: Convention
    case: Case
    axes: tuple[Axis, ...]
    smoothing: tuple[Smoothing | None, ...]
    may_drop_pixels: bool = False
    """Describes a fault: a source pixel on the line between two outputs can go to neither."""
    extra_error: float = 0.0
    """Describes a fault: a further error of at most this share of the value range, before the kernel's gain."""
    overflows: bool = False
    """Describes a fault: a result beyond the integer type's range wraps, or becomes the type's lowest value."""
    stores: Callable[[Floats], Floats] | None = None
    """Describes a fault: what becomes of the result of each pass that changes a length."""
    mixes_channels: bool = False
    """Describes a fault: other channels are read with weight 0, which lets their NaN in."""
    misreads: Callable[[Image], Image] | None = None
    """Describes a fault: the image that is resized in place of the one given."""

    @lazy
    def size(self) -> Size:
        return tuple(axis.span.target for axis in self.axes)

    @lazy
    def gain(self) -> float:
        return prod(axis.gain for axis in self.axes)

    @lazy
    def only_picks(self) -> bool:
        """It computes nothing, so that any value comes through as it is."""
        return all(axis.rule.kernel[0] == "nearest" for axis in self.axes) and not any(self.smoothing)

    def with_convention(self, convention: Convention) -> "Plan":
        return plan_for(convention, self.case, self.size)

    def with_axes(self, axes: Iterable[Axis]) -> "Plan | None":
        """The plan as a fault leaves it, or None if these are its own axes."""
        altered = tuple(axes)
        return None if altered == self.axes else replace(self, axes=altered)

    @lazy
    def geometry(self) -> Geometry:
        return Geometry(self.axes, _copied(self.convention, self.case.shape, self.size), self.smoothing, self.fill)

    @lazy
    def reading(self) -> tuple[object, ...] | None:
        """All but the axes that decides a reference; None for the many plans that have nothing of the kind."""
        convention = self.convention
        parts = (
            *self.smoothing,
            self.fill,
            self.misreads,
            self.stores,
            convention.unit_range,
            convention.premultiplied,
        )
        return parts if any(parts) else None

    @lazy
    def reads_fill(self) -> bool:
        """Whether some output has a share of the value outside the image."""
        border = BORDERS[self.convention.border]
        if border.outside != "fill" and not border.cuts_off:
            return False
        blurs_it_in = any(self.smoothing) and border.outside == "fill"
        return blurs_it_in or any(abs(axis.weights.sum(axis=1) - 1).max() > 1e-9 for axis in self.axes)

    @lazy
    def fill(self) -> float:
        """The value outside the image, or 0 if the border rule never reads one."""
        border = BORDERS[self.convention.border]
        return self.convention.fill if border.outside == "fill" or border.cuts_off else 0.0


@remembered(256)
def plan_for(convention: Convention, case: Case, size: Size) -> Plan:
    factors = case.scale if case.scale and not convention.recompute_scale else (None,) * len(size)
    axes, smoothing = [], []
    copied = _copied(convention, case.shape, size)
    for source, target, factor, copies in zip(case.shape, size, factors, copied, strict=True):
        if copies:
            rule, span = Rule(NEAREST), _span(source, target, None)
        else:
            span = _span(source, target, factor)
            rule = _rule(convention, span)
            if convention.grid == "corner_ratio":
                step = Fraction(source - 1, target - 1) if min(source, target) > 1 else None
                rule, span = rule._replace(grid="half_pixel"), Span.of(source, target, step)
        axes.append(build_axis(rule, span))
        smooths = convention.smoothing and span.shrinks
        smoothing.append(Smoothing(span, convention.border) if smooths else None)
    return Plan(convention, case, tuple(axes), tuple(smoothing))


def _copied(convention: Convention, shape: Size, size: Size) -> tuple[bool, ...]:
    if convention.unchanged == "copy_axis":
        return tuple(source == target for source, target in zip(shape, size, strict=True))
    return (convention.unchanged == "copy_image" and shape == size,) * len(size)


@remembered(64)
def _span(source: int, target: int, factor: float | None) -> Span:
    return Span.of(source, target, None if factor is None else 1 / exact_factor(factor))


def _rule(convention: Convention, span: Span) -> Rule:
    """Fields that cannot act on this axis are left at their defaults, so that equal axes are shared."""
    name = convention.shrink_kernel if span.shrinks and convention.shrink_kernel else convention.kernel
    widens = convention.antialias and span.shrinks and name not in ("nearest", "area", "cell_mean")
    if name == "nearest" or (name == "box" and not widens):
        whole = span.numerator * span.target == span.denominator * span.source
        inside = whole and convention.grid == "half_pixel" and convention.nearest_mode == "round"
        border = "clamp" if inside and convention.border != "cutoff" else convention.border
        return Rule(NEAREST, convention.grid, False, border, (convention.nearest_mode, convention.ties))
    kernel = (name, convention.cubic_coeff_a if name == "cubic" else 0.0)
    return Rule(kernel, convention.grid, widens, convention.border)
