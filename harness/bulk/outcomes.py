"""What one resizer gave for some images.

Small outputs lie in a few blocks of memory, and become arrays only when the judge asks for one. Thousands of arrays of
every size would leave gaps in the heap that slow down every call, and be slow to pass to another worker.
"""

from collections.abc import Sequence
from struct import Struct
from typing import Any, NamedTuple

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.judge.judgement import Failure

Ticket = int
"""Stands for an output in a block. From the highest bits down: the block's number, its start there, its itemsize."""
Stored = Image | Failure | Ticket

_LINE, _LAYOUT = 64, Struct("6n")  # as in _blocks.h: the bytes before the values, which start with shape and strides
_DTYPES = {np.dtype(each).itemsize: np.dtype(each) for each in ("uint8", "float32", "float64")}


class Outcomes(NamedTuple):
    items: list[Stored]
    """For each image: the ticket of its output, the output itself, or a failure."""
    blocks: list[bytearray]

    def at(self, place: int) -> Image | Failure:
        if not isinstance(ticket := self.items[place], Ticket):
            return ticket
        block, start = self.blocks[ticket >> 32], ticket & 0xFFFFFFFF & -_LINE
        layout = _LAYOUT.unpack_from(block, start)
        return np.ndarray(layout[:3], _DTYPES[ticket % _LINE], block, start + _LINE, layout[3:])

    def only(self, places: Sequence[int]) -> "Outcomes":
        return Outcomes(list(map(self.items.__getitem__, places)), self.blocks)

    def dtypes(self, of_failures: "np.dtype[Any]") -> "list[np.dtype[Any]]":
        return [
            _DTYPES[each % _LINE] if isinstance(each, Ticket) else getattr(each, "dtype", of_failures)
            for each in self.items
        ]
