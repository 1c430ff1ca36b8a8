"""Test images. They come from an integer hash of their shape, so no NumPy release can change them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from resizecheck.cases.case import Case


# Scripts in reports include this function's source, so it may use nothing but NumPy.
def make_image(height: int, width: int, channels: int, dtype: str, seed: int) -> "NDArray[Any]":
    """Noise with hard edges, in which no pixel equals any of its eight neighbours outside one flat patch."""
    image: NDArray[Any] = np.empty((height, width, channels), dtype)
    is_float = image.dtype.kind == "f"
    top = 2**24 - 1 if is_float else int(np.iinfo(dtype).max)
    tile = np.array([[0, 3], [1, 2]] if seed % 2 else [[0, 1], [3, 2]])
    y, x, c = np.arange(2)[:, None, None], np.arange(width)[:, None], np.arange(channels)
    two_rows = tile[(y + c // 2 + seed // 2 % 2) % 2, (x + c + seed // 4 % 2) % 2].reshape(2, -1)
    lines, step = image.reshape(height, -1), 2**15 // (width * channels) + 1
    for first in range(0, height, step):  # a band at a time, which keeps a large image cheap
        low_bits = two_rows[np.arange(first, min(first + step, height)) % 2]
        bits = np.arange(low_bits.size, dtype=np.uint64).reshape(low_bits.shape)
        bits += np.uint64((first * width * channels + seed * 0x9E3779B97F4A7C15) % 2**64)
        for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            bits = (bits ^ (bits >> np.uint64(29))) * np.uint64(factor)
        noise = (bits >> np.uint64(32)).view(np.int64)
        extreme = (noise >= 2**31) & ((low_bits == 0) | (low_bits == 3))
        levels = np.where(extreme, (low_bits & 1) * top, noise & top - 3 | low_bits)
        lines[first : first + step] = levels / top if is_float else levels
    if min(height, width) >= 16:
        image[height // 8 : 3 * height // 8, width // 8 : width // 4] = 1 if is_float else top
        image[height // 8 : 3 * height // 8, width // 4 : 3 * width // 8] = 0
    return image


def seed_for(case: Case) -> int:
    seed = 0
    for length in (*case.shape, *case.rough_size):
        seed = (seed * 48271 + length * 69621 + 1) % (2**31 - 1)
    return seed


def image_for(case: Case, dtype: str, channels: int) -> NDArray[Any]:
    """Height x width x channels, over the dtype's whole range (0 to 1 for floats)."""
    return make_image(*case.shape, channels, dtype, seed_for(case))
