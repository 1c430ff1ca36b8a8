"""The weights of one axis, and how they are applied."""

from dataclasses import dataclass, replace

import numpy as np

from resizecheck.engine.arrays import Floats, Indices, Mask
from resizecheck.engine.borders import BORDERS
from resizecheck.engine.caches import lazy, remembered
from resizecheck.engine.grids import Span, positions
from resizecheck.engine.kernels import KERNELS, kernel_named
from resizecheck.engine.sampling import Lean, Rule, Samples, sample

_DENSE_LIMIT = 1 << 16
_BLOCK = 32


@dataclass(frozen=True, eq=False)
class Axis:
    """Output i is the sum over k of `weights[i, k] * source[index[i, k]]`."""

    rule: Rule
    span: Span
    samples: Samples
    index: Indices
    weights: Floats
    least_total: float
    """The smallest sum that a row's kernel values were divided by."""
    blanked: Mask | None = None
    """Describes a fault: outputs that read nothing."""

    def without(self, outputs: Mask) -> "Axis":
        """This axis with no weight on these outputs; the others keep their open ties."""
        return replace(self, weights=self.weights * ~outputs[:, None], blanked=outputs)

    def with_weights(self, index: Indices, weights: Floats) -> "Axis":
        """This axis with other weights and no open ties, to describe a fault."""
        samples = self.samples._replace(margin=None)
        return replace(self, samples=samples, index=index, weights=weights)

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
        return self.index[:, 0] if self.index.shape[1] == 1 and (self.weights == 1).all() else None

    def along(self, planes: Floats, place: int) -> Floats:
        """Resize the array's axis at this place, counted from the end: -1 for the width."""
        if self._picked is not None:
            return planes.take(self._picked, axis=place)
        dense = self.span.source * len(self.index) <= _DENSE_LIMIT
        if place == -1:
            lines = planes.reshape(-1, self.span.source)
            if dense:
                return (lines @ self.matrix.T).reshape(*planes.shape[:-1], -1)
            parts = [lines[:, used] @ matrix.T for used, matrix in self._blocks]
            return np.concatenate(parts, axis=1).reshape(*planes.shape[:-1], -1)
        if place < -2:
            merged = self.along(planes.reshape(*planes.shape[: place + 1], -1), -2)
            return merged.reshape(*merged.shape[:-1], *planes.shape[place + 1 :])
        if dense:
            return self.matrix @ planes
        return np.concatenate([matrix @ planes[..., used, :] for used, matrix in self._blocks], axis=-2)

    @lazy
    def gain(self) -> float:
        """The most that this axis can magnify an error; above 1 if the kernel overshoots."""
        return 1.0 if self._picked is not None else max(float(np.abs(self.weights).sum(axis=1).max()), 1.0)

    @lazy
    def tap_count(self) -> int:
        return int((self.weights != 0).sum(axis=1).max())

    @lazy
    def only_picks(self) -> bool:
        """Every output is a copy of one source pixel."""
        return self.tap_count <= 1

    @lazy
    def reaches_outside(self) -> bool:
        """Whether the border rule has anything to act on."""
        outside = (self.samples.values != 0) & (self.index != self.samples.taps)
        return bool(outside.any()) or not self.weights.any(axis=1).all()

    @lazy
    def least_margin(self) -> float:
        return np.inf if self.samples.margin is None else float(self.samples.margin.min())

    @lazy
    def tiles(self) -> bool:
        name = self.rule.kernel[0]
        return name in KERNELS and kernel_named(*self.rule.kernel).tiles

    @lazy
    def response(self) -> Floats:
        """Its output for one irregular signal."""
        response: Floats = (self.weights * _probe(self.span.source)[self.index]).sum(axis=1)
        return response

    def acts_like(self, other: "Axis") -> bool:
        """Whether the two have the same weights, judged by their response to one irregular signal."""
        return self is other or float(np.abs(self.response - other.response).max()) < 1e-11

    def leanings(self, slack: float) -> list[tuple[Lean | None, "Axis"]]:
        """The axis under each legitimate way to settle its open choices."""
        if self.least_margin > slack:
            return [(None, self)]
        if 2 * slack * positions(self.rule.grid, self.span).unit < 1:
            slack = 0.0  # nothing lies that near a line without being on it, so the exact ties' axes serve again
        sides = [(False, True), (True, False)]
        if self.rule.kernel[0] != "nearest":
            sides += [(True, True), (False, False)]
        leans = [Lean(left, right, slack) for left, right in sides]
        leaned = [(lean, build_axis(self.rule, self.span, lean)) for lean in leans]
        return [(lean, axis if self.blanked is None else axis.without(self.blanked)) for lean, axis in leaned]


@remembered(512)
def build_axis(rule: Rule, span: Span, lean: Lean | None = None) -> Axis:
    at, border = positions(rule.grid, span), BORDERS[rule.border]
    samples = sample(rule, span, at, lean)
    index = border.locate(samples.taps, span.source)
    values = samples.values
    if rule.kernel[0] == "nearest" and border.outside != "fill" and not border.cuts_off:
        return Axis(rule, span, samples, index, values, 1.0)
    if border.outside == "drop":
        kept = values * (index == samples.taps)
        # With every tap outside there is nothing to renormalise, and the edge pixel stands in.
        values = np.where(np.abs(kept.sum(axis=1, keepdims=True)) > 1e-9, kept, values)
    totals = values.sum(axis=1, keepdims=True)
    totals[totals == 0] = 1
    weights = values / totals
    if border.outside == "fill":
        weights *= index == samples.taps
    if border.cuts_off:
        weights[at.beyond(span.source)] = 0
    return Axis(rule, span, samples, index, weights, float(np.abs(totals).min()))


def _spread(index: Indices, weights: Floats, length: int) -> Floats:
    rows = len(index)
    flat = (index + np.arange(0, rows * length, length)[:, None]).ravel()
    return np.bincount(flat, weights.ravel(), rows * length).astype(np.float64, copy=False).reshape(rows, length)


@remembered(256)
def _probe(length: int) -> Floats:
    signal: Floats = 2 + np.sin(np.arange(1.0, length + 1) ** 2)
    return signal
