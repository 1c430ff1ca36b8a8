"""A convention applied to one case: the sizes that may come out, and the weights of each axis."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import product, repeat
from operator import eq
from typing import Any

from resizecheck.base.arrays import largest, row_sums
from resizecheck.cases import Case, Size
from resizecheck.convention import Convention
from resizecheck.oracles.axis_weights import AxisWeights, after_smoothing, axis_weights
from resizecheck.oracles.caches import lazy, remembered
from resizecheck.reference.borders import BORDERS, Outside
from resizecheck.reference.grids import Span
from resizecheck.reference.kernels import KernelChoice
from resizecheck.reference.sampling import Rule
from resizecheck.reference.sizing import exact_factor, output_lengths
from resizecheck.reference.smoothing import Smoothing

_NEAREST: KernelChoice = ("nearest", 0.0)
_USUAL = Convention()
OWN_CLIPS = ("smoothed_range", "white_between_passes")
FILLING = {name for name, border in BORDERS.items() if border.reads_fill}


@dataclass(eq=False)
class ConventionKey:
    """Stands for a convention in caches, since a convention's many fields are slow to hash."""

    convention: Convention

    @lazy
    def of_weights(self) -> "ConventionKey":
        """One key for all conventions that differ only in their arithmetic and in what becomes of the result."""
        clip = self.convention.clip if self.convention.clip in OWN_CLIPS else _USUAL.clip
        same = {name: getattr(_USUAL, name) for name in ("arithmetic", "output", "size_rule", "smallest_size")}
        return key_for(self.convention._replace(clip=clip, **same))


key_for = lru_cache(4096)(ConventionKey)
COPYING = key_for(Convention("nearest", recompute_scale=True))
"""The convention of an axis that is copied, since its length is unchanged."""


@dataclass(eq=False)
class ResizeWeights:
    """A convention's weights and blur on each axis of one case. It is shared, so nothing may change it."""

    convention: Convention
    case: Case
    axes: tuple[AxisWeights, ...]
    smoothing: tuple[Smoothing | None, ...]

    def __post_init__(self) -> None:
        convention = self.convention
        self.fill = convention.fill if convention.border in FILLING else 0.0
        """The value outside the image, or 0 if the border rule never reads one."""
        self.gain = 1.0
        self.only_picks = not any(self.smoothing)
        """Whether the resize computes nothing, so that any value comes through as it is."""
        for axis in self.axes:
            self.gain *= axis.gain
            self.only_picks = self.only_picks and axis.rule.kernel == _NEAREST
        self.light = "" if convention.light == "encoded" or self.only_picks else convention.light
        """The curve, if values are resized in linear light."""
        own_clip = convention.clip in OWN_CLIPS and convention.clip
        parts = (*self.smoothing, self.fill, convention.unit_range, convention.premultiplied, own_clip, self.light)
        self.extras = (*parts, convention.reduction) if any(parts) or convention.reduction else None
        """All but the axes that decides the values; None for the many resizes that have nothing of the kind."""
        self.size: Size = tuple([axis.span.target for axis in self.axes])
        self.copied = _copied_axes(convention, self.case.shape, self.size)
        """For each axis, whether it is copied because its length is unchanged."""

    @lazy
    def key(self) -> ConventionKey:
        return key_for(self.convention)

    @property
    def smoothed_axes(self) -> list[AxisWeights]:
        return list(map(after_smoothing, self.axes, self.smoothing))

    def with_fields(self, **fields: Any) -> "ResizeWeights":
        """The weights of the same case under the convention with other values of these fields."""
        return weights_by_key(_changed(self.key, **fields), self.case, self.size)

    def with_axes(self, axes: Iterable[AxisWeights]) -> "ResizeWeights | None":
        """The resize with other axes, or None if these are its own."""
        altered = tuple(axes)
        return None if altered == self.axes else replace(self, axes=altered)

    @lazy
    def reads_fill(self) -> bool:
        """Whether some output has a share of the value outside the image."""
        if self.convention.border not in FILLING:
            return False
        blurs_it_in = any(self.smoothing) and BORDERS[self.convention.border].outside is Outside.FILL
        return blurs_it_in or any(largest(abs(row_sums(axis.weights) - 1)) > 1e-9 for axis in self.axes)


def output_sizes(convention: Convention, case: Case) -> list[Size]:
    """The sizes that the convention allows, the exact one first."""
    if case.size is not None:
        return [case.size]
    return list(product(*map(output_lengths, repeat(convention), case.shape, case.factors)))


@lru_cache(256)
def _changed(key: ConventionKey, **fields: Any) -> ConventionKey:
    return key_for(key.convention._replace(**fields))


def weights_for(convention: Convention, case: Case, size: Size) -> ResizeWeights:
    return weights_by_key(key_for(convention), case, size)


@remembered(64)
def weights_by_key(key: ConventionKey, case: Case, size: Size) -> ResizeWeights:
    weights = object.__new__(ResizeWeights)  # a copy, at a fifth of the cost of `copy`
    weights.__dict__.update(_shared_weights(key.of_weights, case, size).__dict__, convention=key.convention, key=key)
    return weights


@remembered(64)
def _shared_weights(key: ConventionKey, case: Case, size: Size) -> ResizeWeights:
    copied, factors = _copied_axes(key.convention, case.shape, size), case.scale or (None,) * len(size)
    keys = [COPYING if copies else key for copies in copied]
    axes, smoothing = zip(*map(_axis_for, keys, case.shape, size, factors), strict=True)
    return ResizeWeights(key.convention, case, axes, smoothing)


@remembered(128)
def _axis_for(
    key: ConventionKey, source: int, target: int, factor: float | None
) -> tuple[AxisWeights, Smoothing | None]:
    return axis_in(key.convention, span_for(source, target, None if key.convention.recompute_scale else factor))


def axis_in(convention: Convention, span: Span) -> tuple[AxisWeights, Smoothing | None]:
    rule = rule_in(convention, shrinks=span.shrinks, whole=span.is_whole)
    if convention.grid == "corner_ratio":
        source, target = span.source, span.target
        step = Fraction(source - 1, target - 1) if min(source, target) > 1 else None
        rule, span = rule._replace(grid="half_pixel"), Span.of(source, target, step)
    if not (convention.smoothing and span.shrinks):
        return axis_weights(rule, span), None
    cut = convention.smoothing_cut
    return axis_weights(rule, span), Smoothing(span, convention.border if cut == "four_sigma" else "mirror", cut)


def _copied_axes(convention: Convention, shape: Size, size: Size) -> tuple[bool, ...]:
    if convention.unchanged == "copy_axis":
        return tuple(map(eq, shape, size))
    return (convention.unchanged == "copy_image" and shape == size,) * len(size)


@remembered(64)
def span_for(source: int, target: int, factor: float | None) -> Span:
    return Span.of(source, target, None if factor is None else 1 / exact_factor(factor))


@remembered(1024)
def rule_in(convention: Convention, *, shrinks: bool, whole: bool) -> Rule:
    """The convention's rule for an axis. Fields that cannot act keep their defaults, so that equal axes are shared."""
    name = convention.shrink_kernel if shrinks and convention.shrink_kernel else convention.kernel
    widens = convention.antialias and shrinks and name not in ("nearest", "area", "cell_mean")
    placing = convention.shrinking_positions if shrinks else convention.growing_positions
    if name == "nearest" or (name == "box" and not widens):
        inside = whole and convention.grid == "half_pixel" and convention.nearest_mode == "round"
        border = "clamp" if inside and convention.border != "cutoff" else convention.border
        pick = convention.nearest_mode, convention.ties
        return Rule(_NEAREST, convention.grid, border=border, pick=pick, placing=placing)
    detail = convention.cubic_coeff_a if name == "cubic" else convention.measured if name == "measured" else None
    kernel: KernelChoice = (name, detail or 0.0)
    gap = convention.reduction.gap if convention.reduction and shrinks else None
    return Rule(kernel, convention.grid, widens, border=convention.border, placing=placing, reducing_gap=gap)
