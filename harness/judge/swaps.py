"""Which parts of two conventions have to be swapped to turn one's reference into the other's."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from resizecheck.base.causes import Cause, CauseCode, joined
from resizecheck.convention import Convention, GridName
from resizecheck.oracles.axis_weights import AxisWeights
from resizecheck.oracles.caches import remembered
from resizecheck.oracles.resize_weights import ResizeWeights
from resizecheck.reference.sampling import Rule

Parts = frozenset[CauseCode]
Axis = TypeVar("Axis", bound="SwappableAxis")


class SwappableAxis(Protocol):
    """All that `needed_swaps` asks of an axis. `AxisWeights` answers for one axis, and `bulk` for many at once."""

    @property
    def rule(self) -> Rule: ...
    @property
    def span(self) -> object: ...
    @property
    def reaches_outside(self) -> bool: ...
    @property
    def is_smooth(self) -> bool: ...
    def tells_kernels_apart(self, other_grid: GridName) -> bool: ...
    def acts_like(self: Axis, other: Axis) -> bool: ...
    def following(self: Axis, rule: Rule, span: Any) -> Axis: ...


# The fields of an axis. The border comes last, so that it is the only cause whenever it can be.
AXIS_FIELDS = {
    CauseCode.SCALE_FACTOR: "span",
    CauseCode.KERNEL: "kernel",
    CauseCode.GRID: "grid",
    CauseCode.ANTIALIAS: "antialias",
    CauseCode.NEAREST_MODE: "pick",
    CauseCode.REDUCTION: "reducing_gap",
    CauseCode.COARSE_POSITIONS: "placing",
    CauseCode.BORDER: "border",
}
_PLACING = {CauseCode.GRID, CauseCode.NEAREST_MODE}
_SHAPING = (CauseCode.KERNEL, CauseCode.GRID, CauseCode.ANTIALIAS)
_UNCHANGED_WORDS = {"resample": "resampled", "copy_axis": "copied", "copy_image": "copied if both are unchanged"}
_BORDER_WORDS = {
    "clamp": "clamp (repeat the edge)",
    "drop": "drop and renormalise",
    "cutoff": "cutoff (constant beyond the outer pixel centres)",
}


def _kernel(convention: Convention) -> str:
    shrinking = f" ({convention.shrink_kernel} when shrinking)" if convention.shrink_kernel else ""
    return convention.kernel_label + shrinking


def _border(convention: Convention) -> str:
    name = _BORDER_WORDS.get(convention.border, convention.border)
    return f"{name} ({convention.fill:g})" if convention.fill else name


# Each part's value in a convention, in the order in which a cause lists them.
_VALUES: dict[CauseCode, Callable[[Convention], str]] = {
    CauseCode.GRID: lambda c: c.grid,
    CauseCode.NEAREST_MODE: lambda c: c.nearest_mode,
    CauseCode.SCALE_FACTOR: lambda c: "recomputed from the sizes" if c.recompute_scale else "used as given",
    CauseCode.KERNEL: _kernel,
    CauseCode.UNCHANGED_LENGTH: lambda c: _UNCHANGED_WORDS[c.unchanged],
    CauseCode.ANTIALIAS: lambda c: "antialias on" if c.antialias else "antialias off",
    CauseCode.SMOOTHING: lambda c: c.smoothing_label,
    CauseCode.REDUCTION: lambda c: str(c.reduction or "off"),
    CauseCode.COARSE_POSITIONS: lambda c: c.positions_label,
    CauseCode.LINEAR_LIGHT: lambda c: "off" if c.light == "encoded" else c.light,
    CauseCode.BORDER: _border,
    CauseCode.CLIP_BETWEEN_PASSES: lambda c: {"between_passes": "on", "white_between_passes": "of white only"}.get(
        c.clip, "off"
    ),
    CauseCode.ALPHA: lambda c: "premultiplied" if c.premultiplied else "a channel like any other",
    CauseCode.VALUE_RANGE: lambda c: "divided by the dtype's maximum" if c.unit_range else "the input's",
    CauseCode.SIZE_RULE: lambda c: f"{c.size_rule}" + (f", at least {c.smallest_size}" if c.smallest_size else ""),
}


def geometry_swaps(first: ResizeWeights, second: ResizeWeights) -> Parts:
    """The parts that differ and that change the weights of this very case."""
    parts: Parts = frozenset().union(*(axis_swaps(first, second, number) for number in range(len(first.axes))))
    if CauseCode.SMOOTHING not in parts and first.smoothing != second.smoothing:
        parts |= {CauseCode.BORDER}
    if first.light != second.light:
        parts |= {CauseCode.LINEAR_LIGHT}
    return parts | {CauseCode.BORDER} if first.fill != second.fill else parts


def axis_swaps(first: ResizeWeights, second: ResizeWeights, number: int) -> Parts:
    """The parts that differ and that change the weights or the blur of one axis."""
    parts = _weight_swaps(first.axes[number], second.axes[number])
    if parts and first.copied[number] != second.copied[number]:
        parts = frozenset({CauseCode.UNCHANGED_LENGTH})
    ours, theirs = first.smoothing[number], second.smoothing[number]
    return parts if (ours and ours.reach) == (theirs and theirs.reach) else parts | {CauseCode.SMOOTHING}


@remembered(4096)
def cause_between(parts: Parts, first: Convention, second: Convention, more: frozenset[Cause] = frozenset()) -> Cause:
    """Each part with its value on both sides, and then the other causes."""
    values = {code: (value(first), value(second)) for code, value in _VALUES.items() if code in parts}
    if first.measured and (kernels := values.get(CauseCode.KERNEL)) and kernels[0] == kernels[1]:
        values[CauseCode.KERNEL] = kernels[0], "another of that description"
    named = [Cause(code, both) for code, both in values.items()]
    return joined(named + sorted(more))


@remembered(256)
def _weight_swaps(ours: AxisWeights, theirs: AxisWeights) -> Parts:
    return frozenset() if ours.acts_like(theirs) else needed_swaps(ours, theirs)


def needed_swaps(ours: Axis, theirs: Axis) -> Parts:
    """The parts that give two axes different weights: those that neither can take over from the other unnoticed."""
    differing = [part for part, name in AXIS_FIELDS.items() if _field(ours, name) != _field(theirs, name)]
    needed, have_one_nearest_mode = set(), ours.rule.pick[0] == theirs.rule.pick[0]
    for part in differing:
        name = AXIS_FIELDS[part]
        if name == "border" and not (ours.reaches_outside and theirs.reaches_outside):
            continue
        if part in _SHAPING and _are_sure_to_differ(ours, theirs):
            needed.add(part)
        elif swapped := _taken_over(theirs, ours, name):
            theirs = swapped
        elif swapped := _taken_over(ours, theirs, name):
            ours = swapped
        else:
            needed.add(part)
    if needed & _PLACING:  # a nearest mode means something only together with its grid
        needed |= _PLACING.intersection(differing)
    if have_one_nearest_mode:  # another tie rule alone makes a tie
        needed.discard(CauseCode.NEAREST_MODE)
    return frozenset(needed)


def _are_sure_to_differ(ours: Axis, theirs: Axis) -> bool:
    is_alike = ours.span == theirs.span and ours.is_smooth and theirs.is_smooth
    return is_alike and ours.tells_kernels_apart(theirs.rule.grid)


def _field(axis: SwappableAxis, name: str) -> Any:
    return axis.span if name == "span" else getattr(axis.rule, name)


def _taken_over(axis: Axis, other: Axis, name: str) -> Axis | None:
    """The axis with the other's value of this field, if that leaves its weights as they are."""
    rule = axis.rule if name == "span" else axis.rule._replace(**{name: _field(other, name)})
    span = other.span if name == "span" else axis.span
    if (rule, span) == (other.rule, other.span):
        return None
    swapped = axis.following(rule, span)
    return swapped if swapped.acts_like(axis) else None
