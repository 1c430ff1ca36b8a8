"""Weights with the fast ways to apply them."""

from dataclasses import dataclass

import numpy as np

from resizecheck.base.arrays import Floats, Indices
from resizecheck.oracles.caches import lazy
from resizecheck.reference.weights import Weights

DENSE_LIMIT = 1 << 16
"""The most cells of a matrix that is applied as a whole."""
_BLOCK = 16


@dataclass(eq=False, kw_only=True)
class FastWeights(Weights):
    source: int
    """The length of the source."""

    @lazy
    def matrix(self) -> Floats:
        """The weights as a matrix of outputs x source pixels."""
        return _spread(self.index, self.weights, self.source)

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
        return self.matrix if self._picked is None and self.source * len(self.index) <= DENSE_LIMIT else None

    def along(self, planes: Floats, place: int) -> Floats:
        """The same sums as the reference's, for finite values, as products of matrices."""
        if (dense := self._dense) is not None and place >= -2:
            return times(dense, planes, place)
        if self._picked is not None:
            return planes.take(self._picked, place)
        if place == -1:
            lines = planes.reshape(-1, self.source)
            resized = np.concatenate([lines[:, used] @ matrix.T for used, matrix in self._blocks], axis=1)
            return resized.reshape((*planes.shape[:-1], -1))
        if place < -2:
            merged = self.along(planes.reshape(*planes.shape[: place + 1], -1), -2)
            return merged.reshape(*merged.shape[:-1], *planes.shape[place + 1 :])
        return np.concatenate([matrix @ planes[..., used, :] for used, matrix in self._blocks], axis=-2)


def times(matrix: Floats, planes: Floats, place: int) -> Floats:
    """Resizes the height, at place -2, or the width, at -1."""
    if place == -2:
        return matrix @ planes
    resized: Floats = planes.reshape(-1, planes.shape[-1]).dot(matrix.T)
    return resized.reshape((*planes.shape[:-1], -1))


def _spread(index: Indices, weights: Floats, length: int) -> Floats:
    rows = len(index)
    flat = (index + np.arange(0, rows * length, length)[:, None]).ravel()
    return np.bincount(flat, weights.ravel(), rows * length).astype(np.float64, copy=False).reshape(rows, length)
