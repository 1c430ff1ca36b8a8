"""A convention applied to one case: the weights of both axes."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import NamedTuple

from resizecheck.cases import Case, Size
from resizecheck.convention import Convention
from resizecheck.engine.axis import Axis, build_axis
from resizecheck.engine.borders import BORDERS
from resizecheck.engine.grids import Span
from resizecheck.engine.sampling import Rule
from resizecheck.engine.sizing import exact_factor

NEAREST = ("nearest", 0.0)


class Geometry(NamedTuple):
    """The part of a plan that moves the reference. Many plans share one."""

    axes: tuple[Axis, Axis]
    copied: tuple[bool, bool]
    smoothing: tuple[Axis | None, Axis | None]
    fill: float


@dataclass(frozen=True, eq=False)
class Plan:
    convention: Convention
    case: Case
    rows: Axis
    columns: Axis
    smoothing: tuple[Axis | None, Axis | None] = (None, None)
    may_drop_pixels: bool = False
    """Describes a fault: a source pixel on the line between two outputs can go to neither."""
    extra_error: float = 0.0
    """Describes a fault: a further error of at most this share of the value range, before the kernel's gain."""

    @property
    def axes(self) -> tuple[Axis, Axis]:
        return self.rows, self.columns

    def with_convention(self, convention: Convention) -> "Plan":
        return plan_for(convention, self.case, (self.rows.span.target, self.columns.span.target))

    @cached_property
    def geometry(self) -> Geometry:
        size = (self.rows.span.target, self.columns.span.target)
        return Geometry(self.axes, _copied(self.convention, self.case.shape, size), self.smoothing, self.fill)

    @cached_property
    def fill(self) -> float:
        """The value outside the image, or 0 if the border rule never reads one."""
        border = BORDERS[self.convention.border]
        return self.convention.fill if border.outside == "fill" or border.cuts_off else 0.0


@lru_cache(maxsize=256)
def plan_for(convention: Convention, case: Case, size: Size) -> Plan:
    factors = case.scale if case.scale and not convention.recompute_scale else (None, None)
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
        smoothing.append(build_axis(Rule(("smoothing", 0.0), border=convention.border), span) if smooths else None)
    return Plan(convention, case, axes[0], axes[1], (smoothing[0], smoothing[1]))


def _copied(convention: Convention, shape: Size, size: Size) -> tuple[bool, bool]:
    if convention.unchanged == "copy_axis":
        return shape[0] == size[0], shape[1] == size[1]
    whole = convention.unchanged == "copy_image" and shape == size
    return whole, whole


@lru_cache(maxsize=64)
def _span(source: int, target: int, factor: float | None) -> Span:
    return Span.of(source, target, Fraction(source, target) if factor is None else 1 / exact_factor(factor))


def _rule(convention: Convention, span: Span) -> Rule:
    """Fields that cannot act on this axis are left at their defaults, so that equal axes are shared."""
    name = convention.shrink_kernel if span.shrinks and convention.shrink_kernel else convention.kernel
    widens = convention.antialias and span.shrinks and name not in ("nearest", "area", "cell_mean")
    if name == "nearest" or (name == "box" and not widens):
        return Rule(NEAREST, convention.grid, False, convention.border, (convention.nearest_mode, convention.ties))
    kernel = (name, convention.cubic_coeff_a if name == "cubic" else 0.0)
    return Rule(kernel, convention.grid, widens, convention.border)
