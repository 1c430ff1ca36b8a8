"""Test vectors: a line for each case, with some values that the original gave on a noise that is easy to make."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from resizecheck.base.arrays import Image

_HEAD = (
    "# h w channels out_h out_w step count tolerance, then every step-th value of the output. "
    "The input's values are s % 256, where s starts as 1 and becomes (s * 75 + 74) % 65537 before each.\n"
)
_MOST_VALUES = 150


@cache
def _period() -> Image:
    state, values = 1, []
    for _ in range(65536):
        state = (state * 75 + 74) % 65537
        values.append(state % 256)
    return np.array(values, np.uint8)


def noise(shape: tuple[int, ...]) -> Image:
    return np.resize(_period(), shape)


def vector(image: Image, size: tuple[int, ...], output: Image, tolerance: float) -> str:
    step = output.size // _MOST_VALUES | 1
    step += 2 if step > 1 and step % 3 == 0 else 0  # so that all channels are among the values
    values = output.ravel()[::step].astype(np.float64)
    numbers = [*image.shape, *size, step, len(values), f"{tolerance:.3g}", *(f"{each:.9g}" for each in values)]
    return " ".join(map(str, numbers))


def vectors_text(vectors: Iterable[str]) -> str:
    return _HEAD + "".join(f"{each}\n" for each in vectors)
