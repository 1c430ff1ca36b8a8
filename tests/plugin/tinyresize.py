"""A resize library of its own, for float32 images."""

import numpy as np

__version__ = "1.0"


def nearest(image, height, width):
    rows, columns = ((2 * np.arange(m) + 1) * n // (2 * m) for n, m in zip(image.shape, (height, width), strict=False))
    return image[rows][:, columns]


def smooth(image, height, width):
    values = image.astype(np.float64)
    for length in (height, width):
        at = (np.arange(length) + 0.5) * len(values) / length - 0.5
        weights = [np.interp(at, np.arange(len(values)), impulse) for impulse in np.eye(len(values))]
        values = np.einsum("io,iwc->woc", weights, values)
    return values.astype(image.dtype)
