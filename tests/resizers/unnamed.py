"""Sound resizers whose kernels no library has, written from their formulas."""

from functools import partial

import numpy as np
from honest import finish


def resize(image, size, kernel, radius, *, widen=True, repeat_edge=False, shift=0.0):
    values = image.astype(np.float64)
    for length in size:
        old = len(values)
        spread = max(old / length, 1) if widen else 1
        at = (np.arange(length)[:, None] + 0.5) * old / length - 0.5 + shift
        taps = np.floor(at).astype(int) + np.arange(-int(radius * spread) - 1, int(radius * spread) + 2)
        distance = np.abs(taps - at) / spread
        weights = np.where(distance < radius, kernel(np.minimum(distance, radius)), 0)
        weights *= repeat_edge or (taps >= 0) & (taps < old)
        weights /= weights.sum(axis=1, keepdims=True)
        values = np.einsum("ot,otwc->woc", weights, values[taps.clip(0, old - 1)])
    return finish(values, image)


def _blackman(x):
    return np.sinc(x) * (0.42 + 0.5 * np.cos(np.pi * x / 3) + 0.08 * np.cos(2 * np.pi * x / 3))


hann = partial(resize, kernel=lambda x: np.sinc(x) * (1 + np.cos(np.pi * x / 3)) / 2, radius=3)
blackman = partial(resize, kernel=_blackman, radius=3, widen=False, repeat_edge=True)
kaiser = partial(resize, kernel=lambda x: np.sinc(x) * np.i0(5 * np.sqrt(1 - (x / 4) ** 2)), radius=4)
gaussian = partial(resize, kernel=lambda x: np.exp(-(x**2) / (2 * 0.7**2)), radius=2, repeat_edge=True)
quadratic_spline = partial(resize, kernel=lambda x: np.where(x < 0.5, 0.75 - x**2, (x - 1.5) ** 2 / 2), radius=1.5)

shifted = partial(hann, shift=1 / 128)


def with_gain(image, size):
    return hann(image, size) * np.float32(1.001)


def one_pixel_at_one_width(image, size):
    out = hann(image, size)
    out[0, size[1] // 2] += 0.01 * (size[1] == 9)
    return out


def last_column_repeats(image, size):
    out = hann(image, size)
    out[:, -1] = out[:, max(size[1] - 2, 0)]
    return out


_tent = partial(resize, kernel=lambda x: 1 - x, radius=1, widen=False, repeat_edge=True)


def in_linear_light(image, size, curve="srgb"):
    white = 255 if image.dtype == np.uint8 else 1
    values = image / white
    if curve == "srgb":
        light = _tent(np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4), size)
        return finish(np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055) * white, image)
    return finish(_tent(values**2.2, size) ** (1 / 2.2) * white, image)


with_gamma = partial(in_linear_light, curve="gamma")


def fixed_point_step(image, size):
    values = image.astype(np.float64)
    for length in size:
        at = ((np.arange(length) + 0.5) * ((len(values) << 16) // length) / 65536 - 0.5).clip(0, len(values) - 1)
        first, share = at.astype(int), (at % 1)[:, None, None]
        values = (values[first] * (1 - share) + values[np.minimum(first + 1, len(values) - 1)] * share).swapaxes(0, 1)
    return finish(values, image)


cut_gaussian = partial(resize, kernel=lambda x: np.exp(-(x**2) / (2 * 0.6**2)), radius=1.8)
barely_shifted = partial(hann, shift=0.004)


def blue_is_a_level_high(image, size):
    return finish(hann(image.astype(np.float64), size) + np.array([0, 0, 1]), image)


def hann_in_linear_light(image, size):
    return finish(hann((image / 255) ** 2.2, size).clip(0) ** (1 / 2.2) * 255, image)


def two_taps(image, size, shares):
    """`shares` gives the weights of the left and the right neighbour, from the phase. Each pass is rounded."""
    values = image.astype(np.float64)
    for axis, new in enumerate(size):
        old = values.shape[axis]
        places = (np.arange(new) + 0.5) * old / new - 0.5
        left = np.floor(places).astype(int)
        weights = shares(np.expand_dims(places - left, (1 - axis, 2)))
        values = sum(values.take(left + step, axis, mode="clip") * weights[step] for step in (0, 1))
        values = np.floor(values + 0.5) if image.dtype == np.uint8 else values
    return values.astype(image.dtype)


def in_8_bits(image, size, one=256):
    return two_taps(image, size, lambda phase: ((one - np.rint(phase * one)) / 256, np.rint(phase * one) / 256))


def weights_sum_to_255(image, size):
    return in_8_bits(image, size, 255)


def weights_swapped(image, size):
    return two_taps(image, size, lambda phase: (phase, 1 - phase))
