"""The loops over pixels in which judging one output spends its time.

Each is written here with NumPy, and again in `_loops.c`. An install without a C compiler lacks the compiled version,
and gives the same verdicts more slowly. Sums can differ between the two in their last digit.
"""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any, TypeVar

import numpy as np

from resizecheck.base.arrays import Floats, Image, Indices, Mask, channels_first, largest, ones, row_sums, smallest

Function = TypeVar("Function", bound=Callable[..., Any])
GapTotals = tuple[float, float, float, int]
"""Of actual - expected: the largest absolute value, the sum of the absolute values, the sum, and the count."""

_COMPILED = "resizecheck.base._loops"
IS_COMPILED = find_spec(_COMPILED) is not None


def compiled(plain: Function) -> Function:
    """The function of that name in `_loops.c`, if there is one."""
    faster: Function = import_module(_COMPILED).in_place_of(plain.__name__, plain) if IS_COMPILED else plain
    return faster


@compiled
def planar(image: Image, /) -> Floats:
    return channels_first(image).astype(np.float64, order="C")


@compiled
def first_equal(values: Floats, earlier: list[Floats], /) -> Floats:
    """The first of the earlier arrays that has the same bits, or else `values`. One with a NaN may be passed over."""
    shape, middle = values.shape, values.size // 2
    glance = values.item(middle) if values.size else None
    alike = [each for each in earlier if each.shape == shape and each.size and each.item(middle) == glance]
    bits = values.tobytes() if alike else b""
    return next((each for each in alike if each.tobytes() == bits), values)


@compiled
def gaps(actual: Floats, expected: Floats, /) -> GapTotals:
    gap = (actual - expected).ravel()
    weights = ones(gap.size)
    signed = float(gap.dot(weights))
    np.abs(gap, gap)
    return largest(gap), float(gap.dot(weights)), signed, gap.size


@compiled
def within(actual: Floats, expected: Floats, below: float, above: float, /) -> Mask:
    """The pixels at which every channel is at most `below` too low and `above` too high. NaN is never within."""
    gap = actual - expected
    inside: Mask = np.logical_and.reduce((gap >= -below) & (gap <= above))
    return inside


@compiled
def row_summary(table: Floats, /) -> tuple[float, int, int]:
    """The largest sum of a row's absolute values, and the most and the fewest values in a row that are not 0."""
    used = row_sums(table != 0)
    return largest(row_sums(np.abs(table))), int(largest(used)), int(smallest(used))


@compiled
def response(signal: Floats, index: Indices, weights: Floats, /) -> Floats:
    """A one-dimensional signal, resized by these weights."""
    return row_sums(weights * signal.take(index))
