"""Array types. References and verdicts take images as planes: channels x height x width, float64.

A signal has only a width, and a volume has a depth before its height.
"""

from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]
Image = NDArray[Any]
"""Height x width x channels in its own dtype, as resizers take and return it."""
Ints = int | Indices
"""A whole number; or, where many axes or cases are worked out together, an array with one for each."""
Real = float | Floats
"""A real number; or, where many axes or cases are worked out together, an array with one for each."""
Number = TypeVar("Number", bound=Ints | Real)

_ONES = np.ones(1 << 16)


def channels_first(image: Image) -> Image:
    return image.transpose(2, 0, 1) if image.ndim == 3 else np.moveaxis(image, -1, 0)


def upright(value: Number) -> Number:
    """An array with a value for each row of a table, as a column that combines with that table. A number stays."""
    return cast(Number, value[:, None]) if isinstance(value, np.ndarray) else value


def most(count: Ints | Real) -> int:
    return int(count.max() if isinstance(count, np.ndarray) else count)


# On a sweep's small arrays these three take half the time of the methods `max`, `min` and `sum`.


def largest(values: Floats) -> float:
    """The largest value, or NaN if there is one."""
    return values.item(values.argmax())


def smallest(values: Floats) -> float:
    return values.item(values.argmin())


def row_sums(table: Floats | Mask) -> Floats:
    sums: Floats = table.dot(ones(table.shape[1]))
    return sums


def ones(count: int) -> Floats:
    """A shared array of ones. Callers must not write to it."""
    return _ONES[:count] if count <= _ONES.size else np.ones(count)
