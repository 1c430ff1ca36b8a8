"""The mask, boxes and points that go with a photo. Its source is also run in a pipeline's process, on Python 3.8."""

from typing import Any, List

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
_SMALL_SIDES, _CROWD = (0.7, 1.9, 3.7, 7.3, 15.1), 25  # pixels; and how many times as many a square image has
_DENSE = 40
_POINTS = (0.4813, 0.5309), (0.3907, 0.4103), (0.6311, 0.3607), (0.5603, 0.6913), (0.0709, 0.1211), (0.9103, 0.8807)


def bands_of(length: int, axis: int) -> Any:
    """For each row, or each column, the number of the band that it lies in."""
    return np.searchsorted(np.multiply(_EDGES[axis], length), np.arange(length) + 0.5)


def labels_of(height: int, width: int) -> Any:
    """For each of the mask's 25 cells four labels: on even and on odd rows, for even and for odd columns.

    The classes of most data sets are all there, the lowest in the middle, and so is 255. The others vary with the size.
    """
    rows, columns = np.indices((BANDS, BANDS)).reshape(2, -1) - BANDS // 2
    ranks = np.argsort(np.argsort(rows**2 + columns**2, kind="stable"))
    higher = _DENSE + (np.arange(99 - _DENSE) * 7 // 2 + (height + width) % 7) % (255 - _DENSE)
    return np.array([*range(_DENSE), *higher, 255], np.uint8)[np.add.outer(ranks, BANDS**2 * np.arange(4)).ravel()]


def label_numbers(rows: Any, columns: Any, height: int, width: int) -> Any:
    """Which of `labels_of` these pixels have."""
    return 4 * (BANDS * bands_of(height, 0)[rows] + bands_of(width, 1)[columns]) + 2 * (rows % 2) + columns % 2


def made_target(name: str, height: int, width: int) -> Any:
    if name == MASK:
        kinds = 2 * bands_of(height, 0) + np.arange(height) % 2
        _, rows, places = np.unique(kinds, return_index=True, return_inverse=True)
        return labels_of(height, width)[label_numbers(rows[:, None], np.arange(width), height, width)][places]
    frame = np.array([width, height])
    if name == KEYPOINTS:
        on_edges = [(0, 0.47 * height), (0.53 * width, 0), frame - 1]
        return np.vstack([_POINTS * frame, on_edges]).astype(np.float32)
    corners: List[Any] = [*(np.reshape(_BOXES, (-1, 2, 2)) * frame), [(0, 0), frame]]
    for number, side in enumerate(_SMALL_SIDES * (_CROWD if height == width else 1)):
        start = (0.36 + np.array([0.0671, 0.0413]) * number % 0.25) * frame
        corners.append([start, start + np.minimum(side, frame / 10)])
    return np.reshape(corners, (-1, 4)).astype(np.float32)
