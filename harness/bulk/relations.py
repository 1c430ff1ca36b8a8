"""How the weights of two conventions relate on each axis of many cases: all that the judge reads of them, as bits."""

from collections.abc import Iterator, Sequence
from enum import IntFlag, auto
from itertools import product
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Indices, Mask
from resizecheck.base.causes import CauseCode
from resizecheck.bulk.axes import Axes
from resizecheck.bulk.bank import Column
from resizecheck.judge.swaps import AXIS_FIELDS, SHAPING, as_named, tells_kernels_apart

_PART_BITS = {part: 1 << place for place, part in enumerate(AXIS_FIELDS)}


class _Also(IntFlag):
    """The bits above those of the parts."""

    ONE_IS_COPIED = 1 << len(_PART_BITS)
    BLUR_REACHES_FURTHER = auto()
    IS_BLURRED = auto()
    BLURS_DIFFER = auto()
    HAS_TIES = auto()
    MIXES_PIXELS = auto()


RELATION_BITS = _Also.MIXES_PIXELS.bit_length()


class _Some(NamedTuple):
    """Axes that follow one rule."""

    column: Column
    spans: Indices

    def where(self, chosen: Mask) -> "_Some":
        return _Some(self.column, self.spans[chosen])

    def acts_like(self, other: "_Some") -> Mask:
        return self.column.acts_like(self.spans, *other)


def relation(ours: Axes, theirs: Axes) -> Indices:
    """What `axis_swaps` gives, and what places a verdict on an axis that has no swaps."""
    parts, are_alike = np.zeros(len(ours.spans), np.int64), act_alike(ours, theirs)
    for places, one, other in _by_rules(ours, theirs, ~are_alike):
        differing = [part for part, name in AXIS_FIELDS.items() if _differ(one, other, name)]
        for reached, needed in _swaps(places, one, other, differing, frozenset()):
            parts[reached] = sum(map(_PART_BITS.__getitem__, as_named(needed, differing, one[0].rule, other[0].rule)))
    has_ties = ~are_alike | (ours.get("least_margin") == 0) | (theirs.get("least_margin") == 0)
    also = {
        _Also.ONE_IS_COPIED: (parts != 0) & (ours.is_copied != theirs.is_copied),
        _Also.BLUR_REACHES_FURTHER: ours.blur_taps != theirs.blur_taps,
        _Also.IS_BLURRED: ours.is_smoothed,
        _Also.BLURS_DIFFER: (ours.is_smoothed != theirs.is_smoothed) | ours.is_smoothed & (ours.spans != theirs.spans),
        _Also.HAS_TIES: (parts == 0) & has_ties,
        _Also.MIXES_PIXELS: ours.get("tap_count") > 1,
    }
    return sum((bit.value * holds for bit, holds in also.items()), parts)


def act_alike(ours: Axes, theirs: Axes) -> Mask:
    are_alike = np.zeros(len(ours.spans), bool)
    for places, one, other in _by_rules(ours, theirs, ~are_alike):
        are_alike[places] = one.acts_like(other)
    return are_alike


def share_kernel_and_grid(ours: Axes, theirs: Axes) -> Mask:
    share = np.zeros(len(ours.spans), bool)
    for places, one, other in _by_rules(ours, theirs, ~share):
        share[places] = one.column.rule[:2] == other.column.rule[:2]
    return share


def _by_rules(ours: Axes, theirs: Axes, chosen: Mask) -> Iterator[tuple[Indices, _Some, _Some]]:
    """In groups that have one rule on each side, and either equal spans or none."""
    same_span = ours.spans == theirs.spans
    by_spans = [same_span & chosen] if same_span.all() else [same_span & chosen, ~same_span & chosen]
    for (one, here), (other, there), spans in product(ours.columns.items(), theirs.columns.items(), by_spans):
        if len(places := np.flatnonzero(here & there & spans)):
            yield places, _Some(one, ours.spans[places]), _Some(other, theirs.spans[places])


def _differ(ours: _Some, theirs: _Some, name: str) -> bool:
    if name == "span":
        return bool(ours.spans[0] != theirs.spans[0])
    return bool(getattr(ours.column.rule, name) != getattr(theirs.column.rule, name))


def _swaps(
    places: Indices, ours: _Some, theirs: _Some, parts: Sequence[CauseCode], needed: frozenset[CauseCode]
) -> Iterator[tuple[Indices, frozenset[CauseCode]]]:
    """The search of `swaps._weight_swaps` on many axes. Wherever their answers differ, they part."""
    if not parts:
        yield places, needed
        return
    (part, *later), name = parts, AXIS_FIELDS[parts[0]]

    def going_on(
        chosen: Mask, one: _Some, other: _Some, found: frozenset[CauseCode]
    ) -> Iterator[tuple[Indices, frozenset[CauseCode]]]:
        if chosen.any():
            yield from _swaps(places[chosen], one.where(chosen), other.where(chosen), later, found)

    left = np.ones(len(places), bool)
    if name == "border":
        left = ours.column.get(ours.spans, "reaches_outside") & theirs.column.get(theirs.spans, "reaches_outside")
        yield from going_on(~left, ours, theirs, needed)
    is_sure = _are_sure_to_differ(ours, theirs) if part in SHAPING else np.zeros(len(places), bool)
    for taker, giver in ((theirs, ours), (ours, theirs)):
        is_tried = left & ~is_sure
        if is_tried.any() and (swapped := _taken_over(taker, giver, name)):
            is_unnoticed = np.zeros(len(places), bool)
            is_unnoticed[is_tried] = swapped.where(is_tried).acts_like(taker.where(is_tried))
            yield from going_on(is_unnoticed, *((ours, swapped) if taker is theirs else (swapped, theirs)), needed)
            left &= ~is_unnoticed
    yield from going_on(left, ours, theirs, needed | {part})


def _taken_over(axes: _Some, other: _Some, name: str) -> _Some | None:
    """With the other's value of this field, unless they are then the other."""
    if name == "span":
        swapped = _Some(axes.column, other.spans)
    else:
        rule = axes.column.rule._replace(**{name: getattr(other.column.rule, name)})
        swapped = _Some(axes.column.bank.column(rule), axes.spans)
    return None if swapped.column is other.column and not _differ(swapped, other, "span") else swapped


def _are_sure_to_differ(ours: _Some, theirs: _Some) -> Mask:
    grids = frozenset({ours.column.rule.grid, theirs.column.rule.grid})
    if _differ(ours, theirs, "span"):
        return np.zeros(len(ours.spans), bool)
    are_smooth = ours.column.get(ours.spans, "is_smooth") & theirs.column.get(theirs.spans, "is_smooth")
    return np.asarray(are_smooth & ours.column.bank.spans.that(tells_kernels_apart, *grids)[ours.spans])
