"""Test images. They come from an integer hash of their shape, so no NumPy release can change them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from resizecheck.cases.case import Case


# Scripts in reports include this function's source, so it may use nothing but NumPy.
def make_image(height: int, width: int, channels: int, dtype: str, seed: int) -> "NDArray[Any]":
    """Noise with hard edges, in which no pixel equals any of its eight neighbours outside one flat patch."""
    bits = np.arange(height * width * channels, dtype=np.uint64).reshape(height, width, channels)
    bits += np.uint64((seed * 0x9E3779B97F4A7C15) % 2**64)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits = (bits ^ (bits >> np.uint64(29))) * np.uint64(factor)
    top = 2**24 - 1 if np.dtype(dtype).kind == "f" else int(np.iinfo(dtype).max)
    noise = (bits >> np.uint64(32)).astype(np.int64)
    y, x, c = np.arange(height)[:, None, None], np.arange(width)[:, None], np.arange(channels)
    tile = np.array([[0, 3], [1, 2]] if seed % 2 else [[0, 1], [3, 2]])
    low_bits = tile[(y + c // 2 + seed // 2 % 2) % 2, (x + c + seed // 4 % 2) % 2]
    levels = np.where((noise >> 31 == 1) & (low_bits % 3 == 0), low_bits // 3 * top, noise & top - 3 | low_bits)
    if min(height, width) >= 16:
        levels[height // 8 : 3 * height // 8, width // 8 : width // 4] = top
        levels[height // 8 : 3 * height // 8, width // 4 : 3 * width // 8] = 0
    image: NDArray[Any] = (levels / top if np.dtype(dtype).kind == "f" else levels).astype(dtype)
    return image


def seed_for(case: Case) -> int:
    seed = 0
    for length in (*case.shape, *case.rough_size):
        seed = (seed * 48271 + length * 69621 + 1) % (2**31 - 1)
    return seed


def image_for(case: Case, dtype: str, channels: int) -> NDArray[Any]:
    """Height x width x channels, over the dtype's whole range (0 to 1 for floats)."""
    return make_image(*case.shape, channels, dtype, seed_for(case))
