"""From stored values to linear light and back. Both go from 0 to 1."""

import numpy as np

from resizecheck.base.arrays import Floats


def to_linear(values: Floats, curve: str) -> Floats:
    values = np.maximum(values, 0)
    if curve == "gamma_2.2":
        return values**2.2
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def from_linear(light: Floats, curve: str) -> Floats:
    light = np.maximum(light, 0)
    if curve == "gamma_2.2":
        return light ** (1 / 2.2)
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
