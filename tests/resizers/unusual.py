"""Resizers that are right or wrong only on unusual input."""

import numpy as np
from honest import lerp, nearest_down, nearest_up


def stored(values, image):
    if image.dtype.kind not in "iu":
        return values.astype(image.dtype)
    info = np.iinfo(image.dtype)
    return np.clip(np.rint(values), info.min, np.nextafter(info.max + 1.0, 0)).astype(image.dtype)


def two_taps(values, size):
    for length in size:
        at = np.clip((np.arange(length) + 0.5) * len(values) / length - 0.5, 0, len(values) - 1)
        first = at.astype(int)
        share = (at - first)[:, None, None]
        values = (values[first] * (1 - share) + values[np.minimum(first + 1, len(values) - 1)] * share).swapaxes(0, 1)
    return values


def bilinear(image, size):
    return stored(two_taps(image.astype(np.float64), size), image)


def bilinear_in_float32(image, size):
    return stored(lerp(image, size).astype(np.float64), image)


def loses_the_sign(image, size):
    return stored(two_taps(np.abs(image.astype(np.float64)), size), image)


def one_level_up(image, size):
    return stored(two_taps(image.astype(np.float64), size) + 1, image)


def keeps_8_bits(image, size):
    return bilinear(image >> 8 << 8, size)


def difference_overflows(image, size):
    with np.errstate(all="ignore"):
        return stored(two_taps((image - image[:1, :1]).astype(np.float64), size) + image[:1, :1], image)


def clips_to_unit_range(image, size):
    return bilinear(image, size).clip(0, 1)


def through_float16(image, size):
    return bilinear(image.astype(np.float16), size).astype(image.dtype)


def nearest_through_float64(image, size):
    picked = nearest_up(image, size)
    return np.where(
        picked == np.iinfo(np.int64).max, picked, np.minimum(picked, 2**63 - 1024).astype(float).astype(int)
    )


def copies_the_fourth_channel(image, size):
    out = bilinear(image, size)
    out[..., 4:] = out[..., 3:4]
    return out


def ignores_strides(image, size):
    packed = np.lib.stride_tricks.as_strided(image, image.shape, np.empty_like(image, order="C").strides)
    return bilinear(packed, size)


def ties_follow_the_height(image, size):
    return (nearest_down if size[0] > 128 else nearest_up)(image, size)


def nan_becomes_zero(image, size):
    return bilinear(np.nan_to_num(image, posinf=np.inf, neginf=-np.inf), size)


def nan_fills_the_row(image, size):
    return bilinear(image + 0 * image.sum(axis=1, keepdims=True), size)


def fills_empty_input(image, size):
    return bilinear(image, size) if image.size else np.ones((*size, image.shape[2]), image.dtype)


def flips_infinity(image, size):
    out = bilinear(image, size)
    return np.where(np.isinf(out), -out, out)
