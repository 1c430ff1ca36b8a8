"""Array types. References and verdicts take images as planes: channels x height x width, float64.

A signal has only a width, and a volume has a depth before its height.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]
Image = NDArray[Any]
"""Height x width x channels in its own dtype, as resizers take and return it."""

_ONES = np.ones(1 << 16)


def channels_first(image: Image) -> Image:
    return image.transpose(2, 0, 1) if image.ndim == 3 else np.moveaxis(image, -1, 0)


# On a sweep's small arrays these three take half the time of the methods `max`, `min` and `sum`.


def largest(values: Floats) -> float:
    """NaN if there is one."""
    return values.item(values.argmax())


def smallest(values: Floats) -> float:
    return values.item(values.argmin())


def row_sums(table: Floats | Mask) -> Floats:
    sums: Floats = table.dot(ones(table.shape[1]))
    return sums


def ones(count: int) -> Floats:
    """Callers must not write to it."""
    return _ONES[:count] if count <= _ONES.size else np.ones(count)
