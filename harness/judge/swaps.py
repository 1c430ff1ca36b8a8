"""Which parts of two conventions have to be swapped to turn one's reference into the other's."""

from collections.abc import Callable, Iterable, Set
from typing import Any

from resizecheck.base.causes import Cause, CauseCode, joined
from resizecheck.convention import Convention, GridName
from resizecheck.oracles.axis_weights import AxisWeights, axis_weights
from resizecheck.oracles.caches import remembered
from resizecheck.oracles.resize_weights import AxisGeometry, Geometry
from resizecheck.reference.grids import Span
from resizecheck.reference.sampling import Rule

Parts = frozenset[CauseCode]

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
SHAPING = (CauseCode.KERNEL, CauseCode.GRID, CauseCode.ANTIALIAS)
_FEWEST = 5  # source pixels, outputs, and places between two pixel centres at which outputs lie
_PLAIN_GRIDS = {"half_pixel", "align_corners"}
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
    CauseCode.UNCHANGED_LENGTH: lambda c: "resampled" if c.unchanged == "resample" else "copied",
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


@remembered(64)
def geometry_swaps(first: Geometry, second: Geometry) -> Parts:
    """The parts that differ and that change the weights of this very case."""
    parts: Parts = frozenset().union(*map(axis_swaps, first.axes, second.axes))
    blur_alike = [each.smoothing for each in first.axes] == [each.smoothing for each in second.axes]
    if CauseCode.SMOOTHING not in parts and not blur_alike:
        parts |= {CauseCode.BORDER}
    if first.light != second.light:
        parts |= {CauseCode.LINEAR_LIGHT}
    return parts | {CauseCode.BORDER} if first.fill != second.fill else parts


def axis_swaps(first: AxisGeometry, second: AxisGeometry) -> Parts:
    """Those of them that belong to one axis."""
    parts = _weight_swaps(first.weights, second.weights)
    if parts and first.is_copied != second.is_copied:
        parts = frozenset({CauseCode.UNCHANGED_LENGTH})
    ours, theirs = first.smoothing, second.smoothing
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
    """Let either side take over the other's fields one by one; those that neither can take unnoticed are the cause."""
    if ours.acts_like(theirs):
        return frozenset()
    differing = [part for part, name in AXIS_FIELDS.items() if _field(ours, name) != _field(theirs, name)]
    needed, rules = set(), (ours.rule, theirs.rule)
    for part in differing:
        name = AXIS_FIELDS[part]
        if name == "border" and not (ours.reaches_outside and theirs.reaches_outside):
            continue
        if part in SHAPING and _are_sure_to_differ(ours, theirs):
            needed.add(part)
        elif swapped := _taken_over(theirs, ours, name):
            theirs = swapped
        elif swapped := _taken_over(ours, theirs, name):
            ours = swapped
        else:
            needed.add(part)
    return as_named(needed, differing, *rules)


def as_named(needed: Set[CauseCode], differing: Iterable[CauseCode], ours: Rule, theirs: Rule) -> Parts:
    """A nearest mode means something only together with its grid. Another tie rule alone makes a tie."""
    parts = frozenset(needed | _PLACING.intersection(differing) if needed & _PLACING else needed)
    return parts - {CauseCode.NEAREST_MODE} if ours.pick[0] == theirs.pick[0] else parts


def _are_sure_to_differ(ours: AxisWeights, theirs: AxisWeights) -> bool:
    is_alike = ours.span == theirs.span and ours.is_smooth and theirs.is_smooth
    return is_alike and tells_kernels_apart(ours.span, ours.rule.grid, theirs.rule.grid)


def tells_kernels_apart(span: Span, *grids: GridName) -> bool:
    """Whether another smooth kernel, grid or widening changes the weights, as far as can be told without trying.

    Two smooth kernels can agree only on pixel centres and midway between them, or on an axis of a few pixels.
    """
    if span.line or not span.is_whole or min(span.source, span.target, span.denominator) < _FEWEST:
        return False
    on_centres_or_midway = "align_corners" in grids and 2 * (span.source - 1) % (span.target - 1) == 0
    return _PLAIN_GRIDS.issuperset(grids) and not on_centres_or_midway


def _field(axis: AxisWeights, name: str) -> Any:
    return axis.span if name == "span" else getattr(axis.rule, name)


def _taken_over(axis: AxisWeights, other: AxisWeights, name: str) -> AxisWeights | None:
    """The axis with the other's value of this field, if that leaves its weights as they are."""
    rule = axis.rule if name == "span" else axis.rule._replace(**{name: _field(other, name)})
    span = other.span if name == "span" else axis.span
    if (rule, span) == (other.rule, other.span):
        return None
    swapped = axis_weights(rule, span)
    return swapped if swapped.acts_like(axis) else None
