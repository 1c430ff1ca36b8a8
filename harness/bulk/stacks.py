"""The weights of many axes in one table: a stack. Each axis has a row for each of its outputs, below the last one's.

NumPy takes as long to start on a table as to fill a thousand cells, and one short axis has only some hundred.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from resizecheck.base.arrays import Floats, Indices, Mask, Number, Real, row_sums
from resizecheck.convention import Convention
from resizecheck.oracles.axis_weights import AxisWeights
from resizecheck.oracles.caches import lazy, remembered
from resizecheck.reference.grids import Positions, Span, scaled_line
from resizecheck.reference.sampling import Rule, Samples, TieChoice, sample
from resizecheck.reference.weights import weigh

_MOST_PADDING = 600  # source pixels that a stack's rows may be padded by, before another stack costs less
_MOST_ROWS = 4000  # more would not stay in the processor's cache
_scaled_line = remembered(2048)(scaled_line)  # every family asks for the same ones


def distinct(numbers: Indices) -> Indices:
    """`np.unique` for small numbers, at a fifth of its cost."""
    return np.flatnonzero(np.bincount(numbers.ravel()))


def stacks_exactly(convention: Convention) -> bool:
    """Whether a convention's weights have the same last digit in a stack as alone, where no row is filled up."""
    is_plain = convention.kernel == "box" or (convention.kernel == "linear" and not convention.antialias)
    return is_plain and not convention.shrink_kernel


class _SpanArrays(Span):
    """Many spans, with an array for each number. Either all of them shrink, or none."""

    @property
    def shrinks(self) -> bool:
        return bool(np.any(self.numerator > self.denominator))


class Spans:
    """All the spans of some cases. Elsewhere a span is known by its number here."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self.each, self.table = spans, np.array([span[:4] for span in spans]).T
        self.sources, self.targets, numerators, denominators = self.table
        self.steps: Floats = numerators / denominators
        self.are_whole: Mask = numerators * self.targets == denominators * self.sources
        self.lines = cache(lambda grid: np.array([_scaled_line(grid, span) for span in spans]).T)
        """For a grid, the `scaled_line` of each span as a column."""
        self.that = cache(lambda test, *details: np.array([test(span, *details) for span in spans]))
        """A mask of the spans for which `test(span, *details)` holds."""

    def stacks(self, numbers: Indices, *, widens: bool) -> Iterator["Rows"]:
        """Splits spans into stacks. Where a kernel widens, all rows get as many taps as the largest step needs."""
        numbers = numbers[np.argsort(-self.steps[numbers], kind="stable")]
        while len(numbers):
            steps, targets = np.maximum(self.steps[numbers], 1), self.targets[numbers]
            fits = np.cumsum(targets) <= _MOST_ROWS
            if widens:
                fits &= (np.cumsum((steps[0] - steps) * targets) <= _MOST_PADDING) & ((steps > 1) == (steps[0] > 1))
            count = max(np.count_nonzero(fits), 1)
            yield Rows(self, numbers[:count])
            numbers = numbers[count:]


class Rows:
    """Which axis each row of a stack belongs to."""

    def __init__(self, spans: Spans, numbers: Indices) -> None:
        self.spans, self.numbers = spans, numbers
        self.sources, self.targets = spans.sources[numbers], spans.targets[numbers]
        self.starts = np.cumsum(self.targets) - self.targets
        self.outputs = np.arange(self.starts[-1] + self.targets[-1]) - self.repeated(self.starts)
        """Each row's place among the outputs of its axis."""

    def repeated(self, values: NDArray[Any]) -> NDArray[Any]:
        """Turns a value for each axis into one for each row."""
        return values.repeat(self.targets, -1)

    def largest(self, values: NDArray[Any]) -> NDArray[Any]:
        """Each axis's largest value, given a value or a table's values for each row."""
        return np.maximum.reduceat(values.ravel(), self.starts * (values.size // len(values)))

    def smallest(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.minimum.reduceat(values, self.starts)

    def sampled(self, rule: Rule, choice: TieChoice | None) -> Samples:
        unit, first, stride = self.repeated(self.spans.lines(rule.grid)[:, self.numbers])
        span = _SpanArrays(*self.repeated(self.spans.table[:, self.numbers]))
        return sample(rule, span, Positions.of(self.outputs * stride + first, unit), choice)


@dataclass(eq=False, kw_only=True)
class Stack(AxisWeights):
    """The weights of many axes under one rule. What is a number for one axis is an array with a number for each."""

    rows: Rows

    @classmethod
    def of(cls, rule: Rule, rows: Rows, samples: Samples) -> "Stack":
        found = weigh(samples, rule, rows.repeated(rows.sources), rows.smallest)
        span = _SpanArrays(*rows.spans.table[:, rows.numbers])
        parts = found.index, found.weights, found.least_total
        return cls(*parts, source=span.source, rule=rule, span=span, samples=samples, rows=rows)

    def __post_init__(self) -> None:
        """Most stacks are only tried out, so nothing is worked out before it is needed."""

    @lazy
    def gain(self) -> Floats:  # type: ignore[override]
        return np.maximum(self.heaviest_row(self.weights), 1)

    @lazy
    def tap_count(self) -> Floats:  # type: ignore[override]
        return self.rows.largest(self._used_taps)

    @lazy
    def has_empty_rows(self) -> Mask:
        return np.asarray(self.rows.smallest(self._used_taps) == 0)

    @lazy
    def _used_taps(self) -> Floats:
        return row_sums(self.weights != 0)

    @lazy
    def reaches_outside(self) -> Mask:  # type: ignore[override]
        outside = (self.samples.values != 0) & (self.index != self.samples.taps)
        return np.asarray(self.rows.largest(outside) | self.has_empty_rows)

    @lazy
    def least_margin(self) -> Real:  # type: ignore[override]
        return np.inf if self.samples.margin is None else self.rows.smallest(self.samples.margin)

    @property
    def unit(self) -> Indices:
        return np.asarray(np.take(self.samples.at.unit, self.rows.starts))

    @property
    def outputs(self) -> Indices:
        return np.asarray(self.rows.outputs[:, None])

    @property
    def stretch(self) -> Real:
        stretch = self.samples.stretch
        return stretch[self.rows.starts] if isinstance(stretch, np.ndarray) else stretch

    def largest_of(self, values: Floats) -> Floats:
        return self.rows.largest(values)

    def heaviest_row(self, table: Floats) -> Floats:
        return self.rows.largest(row_sums(np.abs(table)))

    def for_taps(self, value: Number) -> Number:
        return cast(Number, self.rows.repeated(value)[:, None]) if isinstance(value, np.ndarray) else value
