"""Pipelines after those of vision-language models and of the public reports on them, with small outputs."""

import math

import cv2
import numpy as np
from PIL import Image

MEAN, DEVIATION = np.float32([0.48, 0.45, 0.4]), np.float32([0.26, 0.26, 0.27])


def half_up(number):
    return int(number + 0.5)


def by_area(shape, multiple=32, whole=round, least=64 * 64, most=256 * 256):
    size = [max(whole(length / multiple), 1) * multiple for length in shape]
    if size[0] * size[1] > most:
        shrink = math.sqrt(shape[0] * shape[1] / most)
        return [max(math.floor(length / shrink / multiple), 1) * multiple for length in shape]
    if size[0] * size[1] < least:
        grow = math.sqrt(least / (shape[0] * shape[1]))
        return [math.ceil(length * grow / multiple) * multiple for length in shape]
    return size


def with_pillow(image, size):
    return np.asarray(Image.fromarray(image).resize(tuple(size[::-1]), Image.BILINEAR))


def with_opencv(image, size):
    return cv2.resize(image, tuple(size[::-1]))


def with_numpy(image, size):
    """Bilinear, and no call that could be traced."""
    for axis, length in enumerate(size):
        old = image.shape[axis]
        places = ((np.arange(length) + 0.5) * old / length - 0.5).clip(0, old - 1)
        low, share = places.astype(int), np.expand_dims(places % 1, (1 - axis, 2))
        image = image.take(low, axis) * (1 - share) + image.take(np.minimum(low + 1, old - 1), axis) * share
    return image.round().astype(np.uint8)


def sized(image, resize=with_pillow, **rule):
    return resize(image, by_area(image.shape[:2], **rule))


def normalised(image):
    return (image.astype(np.float32) / 255 - MEAN) / DEVIATION


def in_rows(image):
    height, width, _ = image.shape
    return normalised(image).reshape(height // 16, 16, width // 16, 16, 3).transpose(0, 2, 4, 1, 3).reshape(-1, 768)


def in_blocks(image):
    height, width, _ = image.shape
    blocks = normalised(image).reshape(height // 32, 2, 16, width // 32, 2, 16, 3)
    return blocks.transpose(0, 3, 1, 4, 6, 2, 5).reshape(-1, 768)


def closest_grid(shape, most=6):
    best, least = (1, 1), math.inf
    for count in range(1, most + 1):
        for columns in (each for each in range(1, count + 1) if count % each == 0):
            cost = abs(shape[1] / shape[0] - columns / (count // columns))
            if cost < least or (cost == least and shape[0] * shape[1] > 0.5 * 96 * 96 * count):
                best, least = (count // columns, columns), cost
    return best


def tiles_of(image):
    rows, columns = len(image) // 96, image.shape[1] // 96
    return normalised(image).reshape(rows, 96, columns, 96, 3).transpose(0, 2, 4, 1, 3).reshape(-1, 3, 96, 96)


def tiled(image, *, thumbnail_first=False, small=with_pillow):
    rows, columns = closest_grid(image.shape[:2])
    parts = [tiles_of(with_pillow(image, (96 * rows, 96 * columns)))]
    parts += [tiles_of(small(image, (96, 96)))] if rows * columns > 1 else []
    return np.concatenate(parts[:: -1 if thumbnail_first else 1])


def letterboxed(image):
    scale = 160 / max(image.shape[:2])
    size = [max(round(length * scale), 1) for length in image.shape[:2]]
    margins = [((160 - length) // 2, (161 - length) // 2) for length in size]
    return np.pad(with_opencv(image, size), [*margins, (0, 0)], constant_values=114)


def warped(image):
    height, width, _ = image.shape
    scale = 160 / max(height, width)
    matrix = np.array([[scale, 0, 80 - scale * width / 2], [0, scale, 80 - scale * height / 2]])
    return cv2.warpAffine(image, matrix, (160, 160), flags=cv2.INTER_LINEAR, borderValue=(128, 128, 128))


def to_linear(shares):
    return np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
