"""Linear interpolation to twice the length by averaging pairs of integers, which processors do in one instruction.

The point a quarter of the way from a to b is the mean of a and the mean of a and b. Each mean is rounded up, so the
result is up to 1.5 levels too high after both passes. That is allowed only to an output that has exactly these values.
"""

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.oracles.expected_values import Clipping, FirstPass
from resizecheck.oracles.input_image import InputImage

MOST_ERROR = 1.5  # levels


def is_halved(image: InputImage, values: Floats, first_pass: FirstPass) -> bool:
    """Whether the output is the image with one or both of its axes doubled in this way."""
    planes = image.values
    if values.ndim != 3 or any(new not in (old, 2 * old) for old, new in zip(planes.shape, values.shape, strict=True)):
        return False
    for place in Clipping(first_pass).places(2):
        if (length := planes.shape[place]) != values.shape[place]:
            outputs = np.arange(2 * length)
            near = planes.take(outputs // 2, place)
            far = planes.take(outputs // 2 + outputs % 2 * 2 - 1, place, mode="clip")
            planes = np.ceil((near + np.ceil((near + far) / 2)) / 2)
    return np.array_equal(planes, values)
