"""What a tap reads when it falls outside the image."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Indices


class Border(NamedTuple):
    locate: Callable[[Indices, int], Indices]
    """The source pixel behind each tap."""
    outside: str = "keep"
    """Taps outside the image: keep them, drop them and renormalise, or let them read the fill value."""
    cuts_off: bool = False
    """A position beyond the outer pixel centres gives the fill value outright."""


def _clamp(taps: Indices, length: int) -> Indices:
    return np.minimum(np.maximum(taps, 0), length - 1)


def _mirror(taps: Indices, length: int) -> Indices:
    """c b | a b c: about the centre of the edge pixel."""
    period = max(2 * length - 2, 1)
    folded = taps % period
    return np.minimum(folded, period - folded)


def _reflect(taps: Indices, length: int) -> Indices:
    """b a | a b c: about the outer side of the edge pixel."""
    folded = taps % (2 * length)
    return np.minimum(folded, 2 * length - 1 - folded)


BORDERS: dict[str, Border] = {
    "clamp": Border(_clamp),
    "drop": Border(_clamp, outside="drop"),
    "mirror": Border(_mirror),
    "reflect": Border(_reflect),
    "wrap": Border(lambda taps, length: taps % length),
    "constant": Border(_clamp, outside="fill"),
    "cutoff": Border(_mirror, cuts_off=True),
}
