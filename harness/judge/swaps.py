"""Which parts of two conventions have to be swapped to turn one's reference into the other's."""

from collections.abc import Callable
from typing import Any

from resizecheck.convention import Convention
from resizecheck.oracles.axis import Axis, build_axis
from resizecheck.oracles.caches import remembered
from resizecheck.oracles.prediction import Geometry

ONLY_VALUE_RANGE = "value range"
"""A cause lists this last, so one that starts with it has no other part."""

_AXIS_FIELDS = ("scale", "kernel", "grid", "antialias", "pick", "border")
_FEWEST = 5  # source pixels, outputs, and places between two pixel centres at which outputs lie
_PLAIN_GRIDS = {"half_pixel", "align_corners"}
_BORDER_WORDS = {
    "clamp": "clamp (repeat the edge)",
    "drop": "drop and renormalise",
    "cutoff": "cutoff (constant beyond the outer pixel centres)",
}


def _kernel(convention: Convention) -> str:
    return convention.kernel_label + (
        f" ({convention.shrink_kernel} when shrinking)" if convention.shrink_kernel else ""
    )


def _border(convention: Convention) -> str:
    name = _BORDER_WORDS.get(convention.border, convention.border)
    return f"{name} ({convention.fill:g})" if convention.fill else name


# In the order in which a cause lists them.
_WORDS: dict[str, tuple[str, Callable[[Convention], str]]] = {
    "grid": ("grid", lambda c: c.grid),
    "pick": ("nearest mode", lambda c: c.nearest_mode),
    "scale": (
        "scale factor",
        lambda c: "recomputed from the sizes" if c.recompute_scale else "used as given",
    ),
    "kernel": ("kernel", _kernel),
    "unchanged": ("unchanged length", lambda c: "resampled" if c.unchanged == "resample" else "copied"),
    "antialias": ("widening on downscale", lambda c: "antialias on" if c.antialias else "antialias off"),
    "smoothing": ("Gaussian smoothing first", lambda c: "on" if c.smoothing else "off"),
    "border": ("border", _border),
    "between": ("clipping between passes", lambda c: "on" if c.clip == "between_passes" else "off"),
    "premultiplied": ("alpha", lambda c: "premultiplied" if c.premultiplied else "a channel like any other"),
    "unit_range": (ONLY_VALUE_RANGE, lambda c: "0 to 1" if c.unit_range else "the input's"),
}


@remembered(256)
def geometry_swaps(first: Geometry, second: Geometry) -> frozenset[str]:
    """The fields that differ and that change the weights of this very case."""
    fields: frozenset[str] = frozenset()
    for number in range(len(first.axes)):
        of_axis = _axis_swaps(first.axes[number], second.axes[number])
        if of_axis and first.copied[number] != second.copied[number]:
            of_axis = frozenset({"unchanged"})
        fields |= of_axis
    if first.smoothing != second.smoothing:
        fields |= {"border" if any(first.smoothing) and any(second.smoothing) else "smoothing"}
    return fields | {"border"} if first.fill != second.fill else fields


@remembered(4096)
def explain(fields: frozenset[str], first: Convention, second: Convention) -> str:
    """`border: drop and renormalise against mirror`, and so on for each field."""
    parts = [
        f"{title}: {word(first)} against {word(second)}" for name, (title, word) in _WORDS.items() if name in fields
    ]
    return "; ".join(parts + sorted(fields - _WORDS.keys()))


@remembered(1024)
def _axis_swaps(ours: Axis, theirs: Axis) -> frozenset[str]:
    """Let either side take over the other's fields one by one; those that neither can take unnoticed are the cause.

    The border comes last, so that it is the only cause whenever it can be.
    """
    if ours.acts_like(theirs):
        return frozenset()
    differing = [name for name in _AXIS_FIELDS if _field(ours, name) != _field(theirs, name)]
    needed = set()
    # Another tie rule alone makes a tie, not a convention.
    picks_alike = ours.rule.pick[0] == theirs.rule.pick[0]
    for name in differing:
        if name == "border" and not (ours.reaches_outside and theirs.reaches_outside):
            continue
        if _is_sure_to_act(name, ours, theirs):
            needed.add(name)
        elif swapped := _taken_over(theirs, ours, name):
            theirs = swapped
        elif swapped := _taken_over(ours, theirs, name):
            ours = swapped
        else:
            needed.add(name)
    # A nearest mode means something only together with its grid.
    if needed & {"grid", "pick"}:
        needed |= {"grid", "pick"} & set(differing)
    return frozenset(needed - {"pick"} if picks_alike else needed)


def _is_sure_to_act(name: str, ours: Axis, theirs: Axis) -> bool:
    """Whether either side's weights change if it takes over this field, as far as that can be told without them.

    Two smooth kernels can agree only on pixel centres and midway between them, or on an axis of a few pixels.
    """
    span = ours.span
    if name not in ("kernel", "grid", "antialias") or span != theirs.span or span.line or not span.is_whole:
        return False
    if min(span.source, span.target, span.denominator) < _FEWEST or not (ours.is_smooth and theirs.is_smooth):
        return False
    grids = {ours.rule.grid, theirs.rule.grid}
    on_centres_or_midway = "align_corners" in grids and 2 * (span.source - 1) % (span.target - 1) == 0
    return grids <= _PLAIN_GRIDS and not on_centres_or_midway


def _field(axis: Axis, name: str) -> Any:
    return axis.span if name == "scale" else getattr(axis.rule, name)


def _taken_over(axis: Axis, other: Axis, name: str) -> Axis | None:
    """The axis with the other's value of this field, if that leaves its weights as they are."""
    rule = axis.rule if name == "scale" else axis.rule._replace(**{name: _field(other, name)})
    span = other.span if name == "scale" else axis.span
    if (rule, span) == (other.rule, other.span):
        return None
    swapped = build_axis(rule, span)
    return swapped if swapped.acts_like(axis) else None
