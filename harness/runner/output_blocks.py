"""Keeps many small outputs in a few large blocks.

Thousands of arrays of every size would leave gaps in the heap, which the C library searches on each allocation.
"""

from typing import Any

import numpy as np

from resizecheck.runner.host import own_copy

_BLOCK, _LARGEST, _ALIGNMENT = 1 << 21, 1 << 18, 64  # bytes


class OutputBlocks:
    """A block is freed with the last output in it."""

    def __init__(self) -> None:
        self._block, self._used = np.empty(0, np.uint8), 0

    def copy(self, out: Any) -> Any:
        """In place of `own_copy`."""
        if type(out) is not np.ndarray or out.ndim != 3 or out.dtype.hasobject or (size := out.nbytes) > _LARGEST:
            return own_copy(out)
        if self._used + size > len(self._block):
            self._block, self._used = np.empty(_BLOCK, np.uint8), 0
        if out.flags.c_contiguous:
            kept = np.ndarray(out.shape, out.dtype, self._block, self._used)
        else:  # most of these have their channels first in memory, and are copied fastest so
            kept = np.ndarray((out.shape[2], *out.shape[:2]), out.dtype, self._block, self._used).transpose(1, 2, 0)
        self._used += size + -size % _ALIGNMENT
        kept[...] = out
        return kept
