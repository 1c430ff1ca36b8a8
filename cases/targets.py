"""The mask, boxes and points that go with a photo. Its source is also run in a pipeline's process, on Python 3.8."""

from typing import Any

import numpy as np

MASK, BOXES, KEYPOINTS = TARGETS = "mask", "boxes", "keypoints"
BANDS = 5

_EDGES = (0.17, 0.39, 0.56, 0.8), (0.22, 0.41, 0.63, 0.86)
# As shares of the width and the height. Some are in the middle, where no crop reaches, and some at the edges.
_BOXES = (
    (0.4713, 0.4409, 0.5431, 0.5217),
    (0.3307, 0.2811, 0.6173, 0.6719),
    (0.5209, 0.3503, 0.7907, 0.5923),
    (0.0111, 0.0207, 0.1303, 0.1709),
    (0.6811, 0.7213, 0.9907, 0.9811),
    (0.0503, 0.5609, 0.4511, 0.9403),
)
_POINTS = (0.4813, 0.5309), (0.3907, 0.4103), (0.6311, 0.3607), (0.5603, 0.6913), (0.0709, 0.1211), (0.9103, 0.8807)


def bands_of(length: int, axis: int) -> Any:
    """For each row, or each column, the number of the band that it lies in."""
    return np.searchsorted(np.multiply(_EDGES[axis], length), np.arange(length) + 0.5)


def made_target(name: str, height: int, width: int) -> Any:
    """The mask has 25 uneven cells, with other labels on odd rows and on odd columns. All its labels are even."""
    if name == MASK:
        rows = 8 * BANDS * bands_of(height, 0) + 4 * (np.arange(height) % 2)
        columns = 8 * bands_of(width, 1) + 2 * (np.arange(width) % 2)
        return np.add.outer(rows.astype(np.uint8), columns.astype(np.uint8))
    shares = np.array(_BOXES if name == BOXES else _POINTS)
    return (shares * np.resize([width, height], shares.shape[1])).astype(np.float32)
