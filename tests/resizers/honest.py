"""Correct resizers, written the ways people write them and with nothing from resizecheck."""

import math

import numpy as np


def finish(values, image):
    if image.dtype == np.uint8:
        return np.clip(np.floor(values + 0.5), 0, 255).astype(np.uint8)
    return values.astype(image.dtype)


def pick(image, size, rule):
    rows, columns = ([rule(i, n, m) for i in range(m)] for n, m in zip(image.shape, size, strict=False))
    return image[rows][:, columns]


def nearest_up(image, size):
    return pick(image, size, lambda i, n, m: (2 * i + 1) * n // (2 * m))


def nearest_down(image, size):
    return pick(image, size, lambda i, n, m: ((2 * i + 1) * n - 1) // (2 * m))


def nearest_half_even(image, size):
    return pick(image, size, lambda i, n, m: min(round((i + 0.5) * n / m - 0.5), n - 1))


def nearest_left(image, size):
    return pick(image, size, lambda i, n, m: i * n // m)


def nearest_corners(image, size):
    return pick(image, size, lambda i, n, m: int(i * (n - 1) / max(m - 1, 1) + 0.5))


def centres(n, m):
    return (np.arange(m, dtype=np.float32) + np.float32(0.5)) * np.float32(n / m) - np.float32(0.5)


def lerp(image, size, where=centres, pad="edge", weigh=lambda share: share):
    """Bilinear in float32, unrounded."""
    values = image.astype(np.float32)
    for length in size:
        at = where(len(values), length)
        first = np.floor(at).astype(int)
        share = weigh((at - first).astype(np.float32))[:, None, None]
        padded = np.pad(values, ((2, 2), (0, 0), (0, 0)), pad)
        values = (padded[first + 2] * (1 - share) + padded[first + 3] * share).swapaxes(0, 1)
    return values


def bilinear(image, size):
    return finish(lerp(image, size), image)


def bilinear_as_floats(image, size):
    return lerp(image, size)


def bilinear_truncating(image, size):
    return lerp(image, size).astype(image.dtype)


def bilinear_8_bit_weights(image, size):
    if image.dtype != np.uint8:
        return bilinear(image, size)
    return finish(lerp(image, size, weigh=lambda share: np.round(share * 256) / 256), image)


def bilinear_mirrored(image, size):
    return finish(lerp(image, size, pad="reflect"), image)


def bilinear_wrapped(image, size):
    return finish(lerp(image, size, pad="wrap"), image)


def bilinear_zero_padded(image, size):
    return finish(lerp(image, size, pad="constant"), image)


def bilinear_corners(image, size):
    return finish(lerp(image, size, lambda n, m: np.linspace(0, n - 1, m)), image)


def bilinear_asymmetric(image, size):
    return finish(lerp(image, size, lambda n, m: np.arange(m) * n / m), image)


def triangle(x):
    return max(0.0, 1 - abs(x))


def keys(a):
    def kernel(x):
        x = abs(x)
        if x < 1:
            return (a + 2) * x**3 - (a + 3) * x**2 + 1
        return a * (x**3 - 5 * x**2 + 8 * x - 4) if x < 2 else 0.0

    return kernel


def lanczos3(x):
    if x == 0:
        return 1.0
    return 3 * math.sin(math.pi * x) * math.sin(math.pi * x / 3) / (math.pi * x) ** 2 if abs(x) < 3 else 0.0


def weights(n, m, kernel, widen=True, repeat_edge=False):
    matrix, spread = np.zeros((m, n)), max(n / m, 1) if widen else 1
    for i in range(m):
        centre = (i + 0.5) * n / m - 0.5
        for j in range(int(centre - 3 * spread) - 1, int(centre + 3 * spread) + 2):
            if repeat_edge or 0 <= j < n:
                matrix[i, min(max(j, 0), n - 1)] += kernel((j - centre) / spread)
    return matrix / matrix.sum(axis=1, keepdims=True)


def separable(image, size, matrix):
    """Unrounded."""
    rows, columns = matrix(image.shape[0], size[0]), matrix(image.shape[1], size[1])
    return np.einsum("xw,ywc->yxc", columns, np.einsum("yh,hwc->ywc", rows, image.astype(float)))


def antialiased(image, size):
    return finish(separable(image, size, lambda n, m: weights(n, m, triangle)), image)


def antialiased_repeating_edge(image, size):
    return finish(separable(image, size, lambda n, m: weights(n, m, triangle, repeat_edge=True)), image)


def bicubic_sharp(image, size):
    return finish(separable(image, size, lambda n, m: weights(n, m, keys(-0.75), False, True)), image)


def bicubic_antialiased(image, size):
    return finish(separable(image, size, lambda n, m: weights(n, m, keys(-0.5))), image)


def lanczos_in_two_passes(image, size):
    for step in ((size[0], image.shape[1]), size):
        image = finish(separable(image, step, lambda n, m: weights(n, m, lanczos3)), image)
    return image


def box_members(n, m):
    """Each source pixel goes to the output whose cell holds its centre; to the later one on the line."""
    if m >= n:
        return np.eye(n)[(2 * np.arange(m) + 1) * n // (2 * m)]
    return np.eye(m)[(2 * np.arange(n) + 1) * m // (2 * n)].T


def box(image, size, members=box_members):
    return finish(separable(image, size, lambda n, m: members(n, m) / members(n, m).sum(1, keepdims=True)), image)


def area(image, size):
    values = image.astype(float)
    for m in size:
        n = len(values)
        values = np.repeat(values, m, axis=0).reshape(m, n, *values.shape[1:]).mean(axis=1).swapaxes(0, 1)
    return finish(values, image)
