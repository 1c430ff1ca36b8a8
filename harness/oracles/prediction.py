"""A convention applied to one case: the weights of each axis."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import repeat
from operator import eq
from typing import NamedTuple

from resizecheck.base.arrays import Floats, Image, largest, row_sums
from resizecheck.cases import Case, Size
from resizecheck.convention import Convention
from resizecheck.oracles.axis import Axis, build_axis
from resizecheck.oracles.caches import lazy, remembered
from resizecheck.reference.borders import BORDERS
from resizecheck.reference.grids import Span
from resizecheck.reference.sampling import Rule
from resizecheck.reference.sizing import exact_factor
from resizecheck.reference.smoothing import Smoothing

NEAREST = ("nearest", 0.0)


class Geometry(NamedTuple):
    """The part of a plan that moves the reference. Many plans share one."""

    axes: tuple[Axis, ...]
    copied: tuple[bool, ...]
    smoothing: tuple[Smoothing | None, ...]
    fill: float


@dataclass(eq=False)
class Plan:
    """Like an axis it is shared, so nothing may change it."""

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

    def __post_init__(self) -> None:
        convention, border = self.convention, BORDERS[self.convention.border]
        self.fill = convention.fill if border.outside == "fill" or border.cuts_off else 0.0
        """The value outside the image, or 0 if the border rule never reads one."""
        self.gain = 1.0
        self.only_picks = not any(self.smoothing)
        """It computes nothing, so that any value comes through as it is."""
        for axis in self.axes:
            self.gain *= axis.gain
            self.only_picks = self.only_picks and axis.rule.kernel == NEAREST
        units = convention.unit_range, convention.premultiplied
        parts = (*self.smoothing, self.fill, self.misreads, self.stores, *units)
        self.reading = parts if any(parts) else None
        """All but the axes that decides a reference; None for the many plans that have nothing of the kind."""

    @property
    def size(self) -> Size:
        return tuple([axis.span.target for axis in self.axes])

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
    def reads_fill(self) -> bool:
        """Whether some output has a share of the value outside the image."""
        border = BORDERS[self.convention.border]
        if border.outside != "fill" and not border.cuts_off:
            return False
        blurs_it_in = any(self.smoothing) and border.outside == "fill"
        return blurs_it_in or any(largest(abs(row_sums(axis.weights) - 1)) > 1e-9 for axis in self.axes)


@remembered(256)
def plan_for(convention: Convention, case: Case, size: Size) -> Plan:
    factors = case.scale if case.scale and not convention.recompute_scale else (None,) * len(size)
    copied = _copied(convention, case.shape, size)
    axes, smoothing = zip(*map(_axis_for, repeat(convention), case.shape, size, factors, copied), strict=True)
    return Plan(convention, case, axes, smoothing)


@remembered(256)
def _axis_for(
    convention: Convention, source: int, target: int, factor: float | None, copies: bool
) -> tuple[Axis, Smoothing | None]:
    if copies:
        rule, span = Rule(NEAREST), _span(source, target, None)
    else:
        span = _span(source, target, factor)
        rule = _rule(convention, span.shrinks, span.is_whole)
        if convention.grid == "corner_ratio":
            step = Fraction(source - 1, target - 1) if min(source, target) > 1 else None
            rule, span = rule._replace(grid="half_pixel"), Span.of(source, target, step)
    smooths = convention.smoothing and span.shrinks
    return build_axis(rule, span), Smoothing(span, convention.border) if smooths else None


def _copied(convention: Convention, shape: Size, size: Size) -> tuple[bool, ...]:
    if convention.unchanged == "copy_axis":
        return tuple(map(eq, shape, size))
    return (convention.unchanged == "copy_image" and shape == size,) * len(size)


@remembered(64)
def _span(source: int, target: int, factor: float | None) -> Span:
    return Span.of(source, target, None if factor is None else 1 / exact_factor(factor))


@remembered(1024)
def _rule(convention: Convention, shrinks: bool, whole: bool) -> Rule:
    """Fields that cannot act on this axis are left at their defaults, so that equal axes are shared."""
    name = convention.shrink_kernel if shrinks and convention.shrink_kernel else convention.kernel
    widens = convention.antialias and shrinks and name not in ("nearest", "area", "cell_mean")
    if name == "nearest" or (name == "box" and not widens):
        inside = whole and convention.grid == "half_pixel" and convention.nearest_mode == "round"
        border = "clamp" if inside and convention.border != "cutoff" else convention.border
        return Rule(NEAREST, convention.grid, border=border, pick=(convention.nearest_mode, convention.ties))
    kernel = (name, convention.cubic_coeff_a if name == "cubic" else 0.0)
    return Rule(kernel, convention.grid, widens, convention.border)
