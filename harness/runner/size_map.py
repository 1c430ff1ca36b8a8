"""The worst verdict for each pair of input and output length, which the HTML report draws."""

import zlib
from base64 import b64decode, b64encode
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from resizecheck.cases import Case

MOST_LENGTHS = 100


def lengths_of(cases: Sequence[Case]) -> tuple[int, ...]:
    """The map's steps on both axes. Each stands for the lengths from itself up to the next."""
    lengths = sorted({length for case in cases for length in (*case.shape, *case.rough_size)})
    return tuple(lengths[:: -(-len(lengths) // MOST_LENGTHS) or 1])


@lru_cache(maxsize=1024)  # every family and format asks for each
def cells_of(case: Case, lengths: tuple[int, ...]) -> list[int]:
    """One for each axis: rows are input lengths, and columns output lengths."""
    return [
        (bisect_right(lengths, source) - 1) * len(lengths) + bisect_right(lengths, target) - 1
        for source, target in zip(case.shape, case.rough_size, strict=True)
    ]


def packed(cells: NDArray[np.uint8]) -> str:
    return b64encode(zlib.compress(cells.tobytes())).decode()


def unpacked(text: str) -> NDArray[np.uint8]:
    return np.frombuffer(zlib.decompressobj().decompress(b64decode(text), MOST_LENGTHS**2), np.uint8)
