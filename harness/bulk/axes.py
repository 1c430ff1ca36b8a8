"""One convention on the heights and widths of many cases."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from resizecheck.base.arrays import Indices, Mask
from resizecheck.bulk.bank import Bank, RuleWeights
from resizecheck.bulk.stacks import Spans
from resizecheck.cases import Case
from resizecheck.cases.lengths import lengths_in
from resizecheck.convention import Convention
from resizecheck.oracles.axis_weights import after_smoothing
from resizecheck.oracles.caches import lazy
from resizecheck.oracles.oracle import AltersAxes
from resizecheck.oracles.resize_weights import COPYING, axis_in, output_sizes, rule_in, span_for
from resizecheck.reference.grids import Span
from resizecheck.reference.smoothing import Smoothing


class AxisSizing(NamedTuple):
    """All of a convention that decides the spans of a case."""

    by_factor: Convention | None
    unchanged: str

    @classmethod
    def of(cls, convention: Convention, *, by_scale: bool) -> "AxisSizing":
        fields = {name: getattr(convention, name) for name in _SIZING}
        return cls(Convention(**fields) if by_scale and convention.size_rule else None, convention.unchanged)


_SIZING = ("size_rule", "smallest_size", "size_type", "recompute_scale")


class AxisSpans(NamedTuple):
    """Each axis's span by its number, and whether it is copied: the height and then the width of each case in turn."""

    spans: Indices
    is_copied: Mask


def numbered_spans(cases: Sequence[Case], sizings: set[AxisSizing]) -> tuple[Spans, dict[AxisSizing, AxisSpans]]:
    rules = list(dict.fromkeys(sizing.by_factor for sizing in sizings))
    own = np.array([_spans_by_factor(cases, rule) if rule else _spans_by_size(cases) for rule in rules])
    keeps = own[..., 0] == own[..., 1]
    copying = own.copy()
    copying[keeps, 2:] = 1
    rows = np.stack([own, copying]).reshape(-1, 4)
    _, firsts, numbers = np.unique(rows.view(f"V{rows[0].nbytes}"), return_index=True, return_inverse=True)
    by_sizing = {}
    for sizing in sizings:
        is_copied = keeps[place := rules.index(sizing.by_factor)]
        if sizing.unchanged != "copy_axis":
            is_copied = is_copied.reshape(-1, 2).all(axis=1).repeat(2) & (sizing.unchanged == "copy_image")
        usual, copies = numbers.reshape(2, len(rules), -1)[:, place]
        by_sizing[sizing] = AxisSpans(np.where(is_copied, copies, usual), is_copied)
    return Spans([Span(*row) for row in rows[firsts].tolist()]), by_sizing


def _spans_by_size(cases: Sequence[Case]) -> Indices:
    """A row for each axis, with the first four fields of its span."""
    lengths = np.stack(lengths_in(cases), -1).reshape(-1, 2)
    return np.hstack([lengths, lengths // np.gcd.reduce(lengths, 1, keepdims=True)])


def _spans_by_factor(cases: Sequence[Case], rule: Convention) -> Indices:
    """A row for each axis, with the first four fields of its span. Any span will do for an empty output."""
    spans: list[Span] = []
    for case in cases:
        size, factors = output_sizes(rule, case)[0], (None, None) if rule.recompute_scale else case.factors
        spans += map(span_for, case.shape, size if all(size) else (1, 1), factors)
    return np.array([span[:4] for span in spans])


class CaseAxes:
    """One convention on the axes of many cases. Arrays have the height and then the width of each case in turn."""

    def __init__(
        self, bank: Bank, convention: Convention, numbered: AxisSpans, fault: AltersAxes | None = None
    ) -> None:
        self.bank, self.convention, (self.spans, self.is_copied), self.fault = bank, convention, numbered, fault
        steps, is_whole = bank.spans.steps[self.spans], bank.spans.are_whole[self.spans]
        shrinks, by_case = steps > 1, steps.reshape(-1, 2)
        self.is_altered: Mask = fault.chooses(by_case > 1, by_case < 1).ravel() if fault else np.zeros_like(shrinks)
        self.is_smoothed: Mask = shrinks & convention.smoothing & ~self.is_copied
        kinds = 8 * self.is_altered + 4 * self.is_copied + 2 * shrinks + is_whole
        self.by_rule: dict[RuleWeights, Mask] = {}
        """The axes that follow each rule."""
        for kind in set(kinds.tolist()):
            rule = rule_in(COPYING.convention if kind & 4 else convention, shrinks=bool(kind & 2), whole=bool(kind & 1))
            weights = bank.weights_of(rule).altered(fault.alters) if fault and kind & 8 else bank.weights_of(rule)
            self.by_rule[weights] = self.by_rule.get(weights, False) | (kinds == kind)
        self._known: dict[Hashable, NDArray[Any]] = {}

    def gathered(self, part: Callable[[RuleWeights, Indices], ArrayLike]) -> NDArray[Any]:
        """A value for each axis, put together from what `part` gives for the spans that follow each rule."""
        parts = [(where, np.asarray(part(weights, self.spans[where]))) for weights, where in self.by_rule.items()]
        whole = np.empty((len(self.spans), *parts[0][1].shape[1:]), np.result_type(*(each for _, each in parts)))
        for where, each in parts:
            whole[where] = each
        return whole

    def asked(self, question: Callable[..., ArrayLike], *details: Hashable) -> NDArray[Any]:
        if (key := (question, details)) not in self._known:
            self._known[key] = self.gathered(lambda weights, spans: weights.asked(spans, question, *details))
        return self._known[key]

    def get(self, attribute: str) -> NDArray[Any]:
        return self.asked(getattr, attribute)

    @lazy
    def only_picks(self) -> Mask:
        """For each case, whether both axes only pick pixels."""
        picks = self.gathered(lambda weights, spans: weights.rule.picks) & ~self.is_smoothed
        return np.asarray(picks.reshape(-1, 2).all(axis=1))

    @lazy
    def blur_taps(self) -> Indices:
        """The taps of each axis's blur, or 0 where there is none."""
        taps, cut = np.zeros(len(self.spans), np.int64), self.convention.smoothing_cut
        blurred = (self.bank.spans.each[number] for number in self.spans[self.is_smoothed])
        taps[self.is_smoothed] = [Smoothing(span, self.convention.border, cut).tap_count for span in blurred]
        return taps

    @lazy
    def bands(self) -> Indices:
        bands = self.gathered(RuleWeights.bands)
        numbers, places = np.unique(self.spans[self.is_smoothed], return_inverse=True)
        bands[self.is_smoothed] = np.array([self._smoothed_band(number) for number in numbers], np.int64)[places]
        return bands

    def _smoothed_band(self, number: int) -> int:
        spans, one = self.bank.spans, slice(number, number + 1)
        axis = after_smoothing(*axis_in(self.convention, spans.each[number]))
        return int(self.bank.bands.add(axis.index, axis.weights, spans.sources[one], spans.targets[one])[0])
