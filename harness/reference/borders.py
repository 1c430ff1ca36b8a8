"""What a tap reads when it falls outside the image."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Indices, Ints
from resizecheck.convention import BorderName


class Outside(Enum):
    """What becomes of the taps outside the image."""

    KEEP = auto()
    DROP = auto()
    """The taps outside are left out, and the others renormalised."""
    FILL = auto()
    """The taps outside read the fill value."""
    CUT_OFF = auto()
    """The taps outside are kept, but a position beyond the outer pixel centres gives the fill value outright."""


class Border(NamedTuple):
    locate: Callable[[Indices, Ints], Indices]
    """The source pixel behind each tap."""
    outside: Outside = Outside.KEEP

    @property
    def reads_fill(self) -> bool:
        return self.outside in (Outside.FILL, Outside.CUT_OFF)


def _clamp(taps: Indices, length: Ints) -> Indices:
    return np.minimum(np.maximum(taps, 0), length - 1)


def _mirror(taps: Indices, length: Ints) -> Indices:
    """c b | a b c: about the centre of the edge pixel."""
    period = 2 * length - 2 + (length == 1)
    folded: Indices = taps % period
    return np.minimum(folded, period - folded)


def _reflect(taps: Indices, length: Ints) -> Indices:
    """b a | a b c: about the outer side of the edge pixel."""
    folded: Indices = taps % (2 * length)
    return np.minimum(folded, 2 * length - 1 - folded)


BORDERS: dict[BorderName, Border] = {
    "clamp": Border(_clamp),
    "drop": Border(_clamp, Outside.DROP),
    "mirror": Border(_mirror),
    "reflect": Border(_reflect),
    "wrap": Border(lambda taps, length: taps % length),
    "constant": Border(_clamp, Outside.FILL),
    "cutoff": Border(_mirror, Outside.CUT_OFF),
}
