"""Which parts of two conventions have to be swapped to turn one's reference into the other's."""

from collections.abc import Callable
from functools import lru_cache

from resizecheck.convention import Convention
from resizecheck.engine.axis import Axis, build_axis
from resizecheck.engine.plan import Geometry

_BORDER_WORDS = {
    "clamp": "clamp (repeat the edge)",
    "drop": "drop and renormalise",
    "cutoff": "constant beyond the outer pixel centres",
}


def _kernel(convention: Convention) -> str:
    name = f"cubic (a={convention.cubic_coeff_a:g})" if convention.kernel == "cubic" else convention.kernel
    return name + (f" ({convention.shrink_kernel} when shrinking)" if convention.shrink_kernel else "")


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
    "unit_range": ("value range", lambda c: "0 to 1" if c.unit_range else "the input's"),
}


@lru_cache(maxsize=256)
def geometry_swaps(first: Geometry, second: Geometry) -> frozenset[str]:
    """The fields that differ and that change the weights of this very case."""
    fields: frozenset[str] = frozenset()
    for number in range(2):
        of_axis = _axis_swaps(first.axes[number], second.axes[number])
        if of_axis and first.copied[number] != second.copied[number]:
            of_axis = frozenset({"unchanged"})
        fields |= of_axis
    if first.smoothing != second.smoothing:
        fields |= {"border" if any(first.smoothing) and any(second.smoothing) else "smoothing"}
    return fields | {"border"} if first.fill != second.fill else fields


@lru_cache(maxsize=4096)
def explain(fields: frozenset[str], first: Convention, second: Convention) -> str:
    """`border: drop and renormalise against mirror`, and so on for each field."""
    parts = [
        f"{title}: {word(first)} against {word(second)}" for name, (title, word) in _WORDS.items() if name in fields
    ]
    return "; ".join(parts + sorted(fields - _WORDS.keys()))


@lru_cache(maxsize=1024)
def _axis_swaps(ours: Axis, theirs: Axis) -> frozenset[str]:
    """Take over our fields one by one; those that cannot be taken over unnoticed are the cause.

    The border comes last, so that it is the only cause whenever it can be.
    """
    if ours.acts_like(theirs):
        return frozenset()
    rule, span, needed = theirs.rule, theirs.span, set()
    if span != ours.span:
        if build_axis(rule, ours.span).acts_like(theirs):
            span = ours.span
        else:
            needed.add("scale")
    differing = [name for name in rule._fields if getattr(rule, name) != getattr(ours.rule, name)]
    for name in sorted(differing, key=lambda name: name == "border"):
        swapped = rule._replace(**{name: getattr(ours.rule, name)})
        if name == "border" and not (ours.reaches_outside or theirs.reaches_outside):
            continue
        if (swapped, span) != (ours.rule, ours.span) and build_axis(swapped, span).acts_like(theirs):
            rule = swapped
        elif name != "pick" or rule.pick[0] != ours.rule.pick[0]:
            needed.add(name)
    return frozenset(needed)
