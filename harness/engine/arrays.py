"""Array types of the engine. Images are planar here: channels x height x width, float64.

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


def planar(image: Image) -> Floats:
    return image.transpose(-1, *range(image.ndim - 1)).astype(np.float64, order="C")
