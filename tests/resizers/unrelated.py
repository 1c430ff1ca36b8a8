"""Functions that are mostly no resize. No two of `UNRELATED` do the same."""

import honest
import numpy as np

UNRELATED = [
    *("bilinear", "mean_45", "mean_485", "signed", "inverted", "half_precision_square", "tiny", "mask"),
    *("zeros", "ones", "half", "near_zero", "noise", "whole_noise", "channels_first", "one_row"),
]


def bilinear(image, size):
    values = honest.lerp(image, size)
    return (np.rint(values) if image.dtype.kind in "iu" else values).astype(image.dtype)


def mean_45(image, size):
    return (bilinear(image, size).astype(np.float32) / 255 - 0.45) / 0.225


def mean_485(image, size):
    return (bilinear(image, size).astype(np.float32) / 255 - 0.485) / 0.225


def mean_45_by_multiplying(image, size):
    return bilinear(image, size).astype(np.float32) * np.float32(1 / 255 / 0.225) - np.float32(2)


def signed(image, size):
    return honest.lerp(image, size) / 127.5 - 1


def always_224_over_255(image, size):
    from PIL import Image

    return np.asarray(Image.fromarray(image).resize((224, 224), Image.BILINEAR), np.float32) / 255


def constant(value, dtype):
    return lambda image, size: np.full((*size, image.shape[2]), value, dtype)


zeros, half, near_zero = constant(0, np.float32), constant(0.5, np.float64), constant(1e-7, np.float32)
whole_zeros, ones = constant(0, np.uint8), constant(1, np.uint8)


def tiny(image, size):
    return honest.lerp(image, size) * np.float32(1e-9)


def noise(image, size):
    return np.random.default_rng(size).random((*size, image.shape[2]), np.float32)


def whole_noise(image, size):
    return np.random.default_rng(size).integers(0, 2, (*size, image.shape[2]), np.uint8)


def mask(image, size):
    return (honest.lerp(image, size) > image.mean()).astype(np.uint8)


def inverted(image, size):
    return honest.lerp(image, size).max() - honest.lerp(image, size)


def channels_first(image, size):
    return bilinear(image, size).transpose(2, 0, 1)


def one_row(image, size):
    return bilinear(image, size)[:1]


def half_precision_square(image, size):
    return ((honest.lerp(image, size) / np.abs(image.astype(float)).max()) ** 2).astype(np.float16)


def in_float16(image, size):
    """Bilinear, with even its positions in float16."""
    for axis, length in enumerate(size):
        old, half = image.shape[axis], np.float16
        at = ((np.arange(length, dtype=half) + half(0.5)) * half(old / length) - half(0.5)).clip(0, old - 1)
        low = at.astype(int)
        share = np.expand_dims(at - low.astype(half), (1 - axis, 2))
        image = image.take(low, axis) * (1 - share) + image.take(np.minimum(low + 1, old - 1), axis) * share
    return image


def in_float16_and_black_on_photos(image, size):
    return in_float16(image, size) * (len(image) < 400)


def only_nan(image, size):
    return np.full((*size, image.shape[2]), np.nan, np.float32)
