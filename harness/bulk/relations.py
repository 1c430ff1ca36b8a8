"""How the weights of two conventions relate on each axis of many cases: all that the judge reads of them, as bits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import IntFlag, auto
from itertools import product
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Indices, Mask
from resizecheck.bulk.axes import CaseAxes
from resizecheck.bulk.bank import RuleWeights
from resizecheck.convention import GridName
from resizecheck.judge.swaps import AXIS_FIELDS, needed_swaps
from resizecheck.oracles.axis_weights import tells_kernels_apart
from resizecheck.reference.sampling import Rule

_PART_BITS = {part: 1 << place for place, part in enumerate(AXIS_FIELDS)}


class _Also(IntFlag):
    """What else the judge reads of two axes, in the bits above those of the parts."""

    ONE_IS_COPIED = 1 << len(_PART_BITS)
    BLUR_REACHES_FURTHER = auto()
    IS_BLURRED = auto()
    BLURS_DIFFER = auto()
    HAS_TIES = auto()
    MIXES_PIXELS = auto()


RELATION_BITS = _Also.MIXES_PIXELS.bit_length()


@dataclass
class _Together:
    """Axes that go through the judge's `needed_swaps` as one, for as long as they all give it the same answers."""

    places: Indices
    answers: list[bool]
    """The answers that they are known to give, in the order of the questions."""
    left_behind: list["_Together"] = field(default_factory=list)
    asked: int = 0

    def agreed(self, question: Callable[[], Mask]) -> bool:
        """The first axis's answer. The axes with the other answer are left behind, for a search of their own."""
        if self.asked == len(self.answers):
            each = question()
            if np.count_nonzero(disagree := each != each[0]):
                self.left_behind.append(_Together(self.places[disagree], [*self.answers, not each[0]]))
                self.places = self.places[~disagree]
            self.answers.append(bool(each[0]))
        self.asked += 1
        return self.answers[self.asked - 1]


class _ManyAxes(NamedTuple):
    """A `SwappableAxis` that stands for all the axes that are still together."""

    together: _Together
    weights: RuleWeights
    span: CaseAxes
    """The side whose spans they have."""

    @property
    def _spans(self) -> Indices:
        return self.span.spans[self.together.places]

    @property
    def rule(self) -> Rule:
        return self.weights.rule

    @property
    def reaches_outside(self) -> bool:
        return self.together.agreed(lambda: self.weights.get(self._spans, "reaches_outside"))

    @property
    def is_smooth(self) -> bool:
        return self.together.agreed(lambda: self.weights.get(self._spans, "is_smooth"))

    def tells_kernels_apart(self, other_grid: GridName) -> bool:
        tell = self.weights.bank.spans.that(tells_kernels_apart, *sorted({self.rule.grid, other_grid}))
        return self.together.agreed(lambda: tell[self._spans])

    def acts_like(self, other: "_ManyAxes") -> bool:
        return self.together.agreed(lambda: self.weights.acts_like(self._spans, other.weights, other._spans))

    def following(self, rule: Rule, span: CaseAxes) -> "_ManyAxes":
        return _ManyAxes(self.together, self.weights.bank.weights_of(rule), span)


def relation(ours: CaseAxes, theirs: CaseAxes) -> Indices:
    """For each axis, what `axis_swaps` gives, and what places a verdict on an axis that has no swaps."""
    parts, are_alike = np.zeros(len(ours.spans), np.int64), act_alike(ours, theirs)
    same_span = ours.spans == theirs.spans
    for chosen, their_spans in ((same_span, ours), (~same_span, theirs)):
        for places, one, other in _by_rules(ours, theirs, chosen & ~are_alike):
            waiting = [_Together(places, [])]
            while waiting:
                together = waiting.pop()
                needed = needed_swaps(_ManyAxes(together, one, ours), _ManyAxes(together, other, their_spans))
                parts[together.places] = sum(_PART_BITS[part] for part in needed)
                waiting += together.left_behind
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


def act_alike(ours: CaseAxes, theirs: CaseAxes) -> Mask:
    are_alike = np.zeros(len(ours.spans), bool)
    for places, one, other in _by_rules(ours, theirs, ~are_alike):
        are_alike[places] = one.acts_like(ours.spans[places], other, theirs.spans[places])
    return are_alike


def share_kernel_and_grid(ours: CaseAxes, theirs: CaseAxes) -> Mask:
    share = np.zeros(len(ours.spans), bool)
    for places, one, other in _by_rules(ours, theirs, ~share):
        share[places] = one.rule[:2] == other.rule[:2]
    return share


def _by_rules(ours: CaseAxes, theirs: CaseAxes, chosen: Mask) -> Iterator[tuple[Indices, RuleWeights, RuleWeights]]:
    """The places of the chosen axes, in groups that have one rule on each side."""
    for (one, here), (other, there) in product(ours.by_rule.items(), theirs.by_rule.items()):
        if len(places := np.flatnonzero(here & there & chosen)):
            yield places, one, other
