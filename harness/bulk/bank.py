"""Each rule's weights on the spans of some cases, worked out in stacks as they are asked for."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from resizecheck.base.arrays import Floats, Indices, Mask, row_sums
from resizecheck.base.loops import response
from resizecheck.bulk.compiled import Bands
from resizecheck.bulk.stacks import Rows, Spans, Stack, distinct
from resizecheck.oracles.axis_weights import ALIKE, AxisWeights, probe_signal
from resizecheck.reference.sampling import Rule, Samples, TieChoice

_Alter = Callable[[AxisWeights], AxisWeights]


class Bank:
    def __init__(self, spans: Spans) -> None:
        self.spans = spans
        self.bands = Bands()
        self._weights: dict[tuple[Rule, TieChoice | None], RuleWeights] = {}
        self._samples: dict[Hashable, _SampledStacks] = {}

    def weights_of(self, rule: Rule, choice: TieChoice | None = None) -> "RuleWeights":
        if (weights := self._weights.get((rule, choice))) is None:
            if (key := (rule[:4], choice)) not in self._samples:  # the border comes into it later
                self._samples[key] = _SampledStacks(self.spans, rule, choice)
            weights = self._weights[rule, choice] = RuleWeights(self, rule, self._samples[key])
        return weights

    def clear(self) -> None:
        """Lets go of all the weights, and keeps only their bands."""
        self._weights.clear()
        self._samples.clear()


class _SampledStacks:
    def __init__(self, spans: Spans, rule: Rule, choice: TieChoice | None) -> None:
        self._spans, self._rule, self._choice = spans, rule, choice
        self.stacks: list[tuple[Rows, Samples]] = []
        self._homes = np.full(len(spans.each), -1)

    def stacks_with(self, spans: Indices) -> Indices:
        if len(missing := spans[self._homes[spans] < 0]):
            widens = self._rule.antialias or self._rule.kernel[0] in ("area", "cell_mean")
            for rows in self._spans.stacks(distinct(missing), widens=widens):
                self._homes[rows.numbers] = len(self.stacks)
                self.stacks.append((rows, rows.sampled(self._rule, self._choice)))
        return distinct(self._homes[spans])


class RuleWeights:
    """One rule's weights on any of the bank's spans, or what a fault makes of them."""

    def __init__(self, bank: Bank, rule: Rule, samples: _SampledStacks, alter: _Alter = lambda axis: axis) -> None:
        self.bank, self.rule, self._samples, self._alter = bank, rule, samples, alter
        self._stacks: dict[int, AxisWeights] = {}
        self._answers: dict[Hashable, tuple[Mask, NDArray[Any]]] = {}
        """By question: the spans for which it has been answered, and the answers."""

    def altered(self, alter: _Alter) -> "RuleWeights":
        return RuleWeights(self.bank, self.rule, self._samples, alter)

    def asked(self, spans: Indices, question: Callable[..., ArrayLike], *details: Hashable) -> NDArray[Any]:
        """For each of these spans, what `question(stack, *details)` gives."""
        known = self._answers.get(key := (question, details))
        missing = spans[~known[0][spans]] if known else spans
        for number in self._samples.stacks_with(missing).tolist() if len(missing) else ():
            if number not in self._stacks:
                self._stacks[number] = self._alter(Stack.of(self.rule, *self._samples.stacks[number]))
            answer = np.asarray(question(self._stacks[number], *details))
            if known is None:
                count = len(self.bank.spans.each)
                known = self._answers[key] = np.zeros(count, bool), np.zeros((count, *answer.shape[1:]), answer.dtype)
            answered = self._samples.stacks[number][0].numbers
            known[0][answered], known[1][answered] = True, answer
        assert known is not None
        return known[1].take(spans, 0)

    def get(self, spans: Indices, attribute: str) -> NDArray[Any]:
        return self.asked(spans, getattr, attribute)

    def bands(self, spans: Indices) -> Indices:
        return self.asked(spans, _bands, self.bank)

    def acts_like(self, spans: Indices, other: "RuleWeights", other_spans: Indices) -> Mask:
        """For each pair of spans, whether the weights are the same, as `AxisWeights.acts_like` judges it."""
        if other is self and (spans == other_spans).all():
            return np.ones(len(spans), bool)
        gaps = self.asked(spans, _responses) - other.asked(other_spans, _responses)
        return np.asarray(row_sums(np.abs(gaps, gaps) >= ALIKE) == 0)


def _bands(stack: Stack, bank: Bank) -> Indices:
    return bank.bands.add(stack.index, stack.weights, stack.rows.sources, stack.rows.targets)


def _responses(stack: Stack) -> Floats:
    """Each axis's response to the probe signal, as a row that is filled up with zeros."""
    rows, spans = stack.rows, stack.rows.spans
    table = np.zeros((len(rows.targets), spans.targets.max()))
    signal = probe_signal(int(spans.sources.max()))
    table[np.arange(table.shape[1]) < rows.targets[:, None]] = response(signal, stack.index, stack.weights)
    return table
