"""The pixels that libjpeg makes of a file's coefficients, to the last bit, with each of its settings."""

import numpy as np

from resizecheck.base.arrays import Image, Indices
from resizecheck.cases.jpeg_writing import BLOCK, STEPS, Coded

# What the accurate transform multiplies each coefficient by, for the first four of eight pixels.
_ACCURATE_HALF = np.array(
    [
        [8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260],
        [8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436],
        [8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633],
        [8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363],
    ]
)
_ACCURATE = np.vstack([_ACCURATE_HALF, _ACCURATE_HALF[::-1] * [1, -1, 1, -1, 1, -1, 1, -1]])
_SCALES = np.array([1, *(np.sqrt(2) * np.cos(np.arange(1, BLOCK) * np.pi / 16))])
_FAST_STEPS = (STEPS * np.rint(2**14 * np.outer(_SCALES, _SCALES)).astype(np.int64) + 2**11) >> 12


def decoded(coded: Coded, *, is_fast: bool = False, repeats_colours: bool = False) -> Image:
    """For three channels, as RGB."""
    (height, width), planes = coded.shape, []
    for number, blocks in enumerate(coded.planes):
        levels = ((_fast if is_fast else _accurate)(blocks) + 128).clip(0, 255)
        plane = levels.swapaxes(1, 2).reshape(len(levels) * BLOCK, -1)
        if number and coded.is_subsampled:
            half = plane[: (height + 1) // 2, : (width + 1) // 2]
            plane = half.repeat(2, 0).repeat(2, 1) if repeats_colours else _smoothly_doubled(half)
        planes.append(plane[:height, :width])
    return in_rgb(np.dstack(planes))


def in_rgb(ycc: Indices) -> Image:
    blue, red = ycc[:, :, 1] - 128, ycc[:, :, 2] - 128
    shifts = 91881 * red, -22554 * blue - 46802 * red, 116130 * blue
    return np.dstack([ycc[:, :, 0] + (each + 2**15 >> 16) for each in shifts]).clip(0, 255).astype(np.uint8)


def _accurate(blocks: Indices) -> Indices:
    columns = _ACCURATE @ (blocks * STEPS) + 2**10 >> 11
    return np.asarray(columns @ _ACCURATE.T + 2**17 >> 18)


def _fast(blocks: Indices) -> Indices:
    columns = _fast_pass(np.moveaxis(blocks * _FAST_STEPS, 2, 0))
    return np.asarray(_fast_pass(np.moveaxis(columns, 3, 0)).transpose(2, 3, 1, 0) >> 5)


def _fast_pass(lines: Indices) -> Indices:
    """Arai, Agui and Nakajima's transform along the first axis. Its factors have 8 bits, and products are cut off."""
    a, b, c, d, e, f, g, h = lines
    inner = ((c - g) * 362 >> 8) - (c + g)
    even = [a + e + (c + g), a - e + inner, a - e - inner, a + e - (c + g)]
    shared = (f - d + b - h) * 473 >> 8
    odd = [b + h + f + d]
    odd.append(((f - d) * -669 >> 8) + shared - odd[0])
    odd.append(((b + h - f - d) * 362 >> 8) - odd[1])
    odd.append(shared - ((b - h) * 277 >> 8) - odd[2])
    return np.concatenate([np.add(even, odd), np.subtract(even, odd)[::-1]])


def _smoothly_doubled(plane: Indices) -> Indices:
    """Each pixel takes three quarters of the nearest sample and a quarter of the next, along both axes."""
    for _ in range(2):
        padded = np.pad(plane, [(1, 1), (0, 0)], "edge")
        plane = np.stack([3 * plane + padded[:-2], 3 * plane + padded[2:]], axis=1).reshape(2 * len(plane), -1).T
    return np.asarray(plane + 8 - np.arange(plane.shape[1]) % 2 >> 4)
