"""The weights of one axis, and how they are applied."""

from dataclasses import dataclass, replace

import numpy as np

from resizecheck.base.arrays import Floats, Indices, Mask, largest, row_sums, smallest
from resizecheck.oracles.caches import lazy, remembered
from resizecheck.reference.borders import BORDERS
from resizecheck.reference.grids import Span, positions
from resizecheck.reference.kernels import KERNELS, kernel_named
from resizecheck.reference.sampling import Lean, Rule, Samples, sample

_DENSE_LIMIT = 1 << 16
_BLOCK = 32


@dataclass(eq=False)  # not frozen, which would make each of a sweep's many slower to build
class Axis:
    """Output i is the sum over k of `weights[i, k] * source[index[i, k]]`. It is shared, so nothing may change it."""

    rule: Rule
    span: Span
    samples: Samples
    index: Indices
    weights: Floats
    least_total: float
    """The smallest sum that a row's kernel values were divided by."""
    blanked: Mask | None = None
    """Describes a fault: outputs that read nothing."""
    altered: bool = False
    """Its weights are no longer those of its rule."""

    def without(self, outputs: Mask) -> "Axis":
        """This axis with no weight on these outputs; the others keep their open ties."""
        return replace(self, weights=self.weights * ~outputs[:, None], blanked=outputs, altered=True)

    def with_weights(self, index: Indices, weights: Floats) -> "Axis":
        """This axis with other weights and no open ties, to describe a fault."""
        samples = self.samples._replace(margin=None)
        return replace(self, samples=samples, index=index, weights=weights, altered=True)

    @lazy
    def matrix(self) -> Floats:
        """Outputs x source pixels."""
        return _spread(self.index, self.weights, self.span.source)

    @lazy
    def _blocks(self) -> list[tuple[Indices | slice, Floats]]:
        """Runs of outputs, each with just the source pixels it reads, so that cost follows the taps."""
        blocks: list[tuple[Indices | slice, Floats]] = []
        for start in range(0, len(self.index), _BLOCK):
            index = self.index[start : start + _BLOCK]
            used, local = np.unique(index, return_inverse=True)
            weights = self.weights[start : start + _BLOCK]
            unbroken = used[-1] - used[0] + 1 == len(used)  # a slice is read in place, without a copy
            where = slice(used[0], used[-1] + 1) if unbroken else used
            blocks.append((where, _spread(local.reshape(index.shape), weights, len(used))))
        return blocks

    @lazy
    def _picked(self) -> Indices | None:
        return self.index[:, 0] if self.index.shape[1] == 1 and np.count_nonzero(self.weights != 1) == 0 else None

    @lazy
    def _dense(self) -> Floats | None:
        """The matrix, where one product with it is the fastest way."""
        return self.matrix if self._picked is None and self.span.source * len(self.index) <= _DENSE_LIMIT else None

    def along(self, planes: Floats, place: int) -> Floats:
        """Resize the array's axis at this place, counted from the end: -1 for the width."""
        if (dense := self._dense) is not None and place == -2:
            return dense @ planes
        if self._picked is not None:
            return planes.take(self._picked, place)
        if place == -1:
            lines = planes.reshape(-1, self.span.source)
            if dense is not None:
                resized: Floats = lines.dot(dense.T)
            else:
                resized = np.concatenate([lines[:, used] @ matrix.T for used, matrix in self._blocks], axis=1)
            return resized.reshape((*planes.shape[:-1], -1))
        if place < -2:
            merged = self.along(planes.reshape(*planes.shape[: place + 1], -1), -2)
            return merged.reshape(*merged.shape[:-1], *planes.shape[place + 1 :])
        return np.concatenate([matrix @ planes[..., used, :] for used, matrix in self._blocks], axis=-2)

    @lazy
    def gain(self) -> float:
        """The most that this axis can magnify an error; above 1 if the kernel overshoots."""
        return 1.0 if self._picked is not None else max(largest(row_sums(np.abs(self.weights))), 1.0)

    @lazy
    def tap_count(self) -> int:
        return 1 if self._picked is not None else int(largest(row_sums(self.weights != 0)))

    @lazy
    def reaches_outside(self) -> bool:
        """Whether the border rule has anything to act on."""
        outside = (self.samples.values != 0) & (self.index != self.samples.taps)
        return bool(np.count_nonzero(outside)) or not self.weights.any(axis=1).all()

    @lazy
    def least_margin(self) -> float:
        return np.inf if self.samples.margin is None else smallest(self.samples.margin)

    @property
    def is_smooth(self) -> bool:
        """Its weights are those of a kernel that has no step."""
        return self.samples.distance is not None and self.samples.margin is None and not self.altered

    @lazy
    def tiles(self) -> bool:
        name = self.rule.kernel[0]
        return name in KERNELS and kernel_named(*self.rule.kernel).tiles

    @lazy
    def response(self) -> Floats:
        """Its output for one irregular signal."""
        return row_sums(self.weights * _probe(self.span.source).take(self.index))

    def acts_like(self, other: "Axis") -> bool:
        """Whether the two have the same weights, judged by their response to one irregular signal."""
        return self is other or largest(np.abs(self.response - other.response)) < 1e-11

    def comes_near(self, slack: float) -> bool:
        """Whether an output can lie within `slack` of a dividing line without being on it."""
        return self.least_margin <= slack and 2 * slack * positions(self.rule.grid, self.span).unit >= 1

    def leanings(self, slack: float) -> list[tuple[Lean | None, "Axis"]]:
        """The axis under each legitimate way to settle its open choices."""
        if self.least_margin > slack:
            return [(None, self)]
        if not self.comes_near(slack):
            slack = 0.0  # the exact ties' axes serve again
        sides = [(False, True), (True, False)]
        if self.rule.kernel[0] != "nearest":
            sides += [(True, True), (False, False)]
        leans = [Lean(left, right, slack) for left, right in sides]
        leaned = [(lean, build_axis(self.rule, self.span, lean)) for lean in leans]
        return [(lean, axis if self.blanked is None else axis.without(self.blanked)) for lean, axis in leaned]


@remembered(512)
def build_axis(rule: Rule, span: Span, lean: Lean | None = None) -> Axis:
    border, samples = BORDERS[rule.border], sample(rule.kernel, rule.grid, rule.antialias, rule.pick, span, lean)
    index = border.locate(samples.taps, span.source)
    values = samples.values
    if rule.kernel[0] == "nearest" and border.outside != "fill" and not border.cuts_off:
        return Axis(rule, span, samples, index, values, 1.0)
    if border.outside == "drop":
        values = values * (index == samples.taps)
    totals = np.add.reduce(values, 1)
    if (least := smallest(np.abs(totals))) <= 1e-9:
        # With every tap outside there is nothing to renormalise, and the edge pixel stands in.
        values = np.where(np.abs(totals[:, None]) > 1e-9, values, samples.values)
        totals = np.add.reduce(values, 1)
        totals[totals == 0] = 1
        least = smallest(np.abs(totals))
    weights = values / totals[:, None]
    if border.outside == "fill":
        weights *= index == samples.taps
    if border.cuts_off:
        weights[positions(rule.grid, span).beyond(span.source)] = 0
    return Axis(rule, span, samples, index, weights, least)


def _spread(index: Indices, weights: Floats, length: int) -> Floats:
    rows = len(index)
    flat = (index + np.arange(0, rows * length, length)[:, None]).ravel()
    return np.bincount(flat, weights.ravel(), rows * length).astype(np.float64, copy=False).reshape(rows, length)


@remembered(256)
def _probe(length: int) -> Floats:
    signal: Floats = 2 + np.sin(np.arange(1.0, length + 1) ** 2)
    return signal
