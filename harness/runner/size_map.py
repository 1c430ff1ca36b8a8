"""The worst verdict for each pair of input and output length, which the HTML report draws."""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from resizecheck.base.arrays import Indices
from resizecheck.cases import Case

MOST_LENGTHS = 100


def lengths_of(cases: Sequence[Case]) -> tuple[int, ...]:
    """The map's steps on both axes. Each stands for the lengths from itself up to the next."""
    lengths = sorted(set(chain.from_iterable([case.shape + case.rough_size for case in cases])))
    return tuple(lengths[:: -(-len(lengths) // MOST_LENGTHS) or 1])


def cells_of(cases: Sequence[Case], lengths: tuple[int, ...]) -> tuple[Indices, Indices, Indices]:
    """For every axis of every case: the case's place, the axis, and its cell in the map.

    The map's rows are input lengths, and its columns output lengths.
    """
    shapes, sizes = [case.shape for case in cases], [case.rough_size for case in cases]
    rows, columns = (np.searchsorted(lengths, list(chain(*each)), "right") - 1 for each in (shapes, sizes))
    places, axes = np.nonzero(np.array(list(map(len, shapes)))[:, None] > np.arange(max(map(len, shapes))))
    return places, axes, rows * len(lengths) + columns


def packed(cells: NDArray[np.uint8]) -> str:
    return b64encode(zlib.compress(cells.tobytes())).decode()


def unpacked(text: str) -> NDArray[np.uint8]:
    return np.frombuffer(zlib.decompressobj().decompress(b64decode(text), MOST_LENGTHS**2), np.uint8)
