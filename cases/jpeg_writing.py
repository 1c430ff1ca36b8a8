"""Writes JPEG files in integers alone, so that every machine writes the same bytes. Encoders in libraries do not."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Image, Indices

BLOCK = 8
_FLAT_STEP = 8  # with it a block's first coefficient is its level, which every decoder gets back exactly
STEPS = np.add.outer(np.arange(BLOCK), np.arange(BLOCK)) + _FLAT_STEP
"""What each coefficient is divided by. It is about a quality of 85."""
_COSINES = np.rint(2**12 * np.cos(np.outer(range(BLOCK), range(1, 16, 2)) * np.pi / 16)).astype(np.int64)
_COSINES[0] = 2896
_ZIGZAG = sorted(range(64), key=lambda n: (n // 8 + n % 8, n // 8 if (n // 8 + n % 8) % 2 else n % 8))
_TO_YCC = np.array([[19595, 38470, 7471], [-11059, -21709, 32768], [32768, -27439, -5329]])
# A symbol is a count of zeros and the bits of the number that follows. All codes of one table are equally long.
_FIRST_SYMBOLS, _FIRST_BITS = bytes(range(12)), 4
_LATER_SYMBOLS, _LATER_BITS = bytes([0, *(16 * zeros + bits for zeros in range(16) for bits in range(1, 11))]), 8
_KEPT = 17  # coefficients, in zigzag order. So no run of zeros is too long for one symbol


class Coded(NamedTuple):
    """What a JPEG file holds."""

    shape: tuple[int, int]
    planes: list[Indices]
    """For each channel, rows x columns x 8 x 8 coefficients, divided by `STEPS`."""
    is_subsampled: bool = False
    """The second and third channels have half the height and half the width."""


def in_ycc(rgb: Image) -> Indices:
    """Brightness and two colour differences, each from 0 to 255."""
    return np.asarray(((rgb.astype(np.int64) @ _TO_YCC.T + 32767) >> 16) + [0, 128, 128])


def flat_blocks(levels: Image, shape: tuple[int, int]) -> Coded:
    """Each pixel of `levels` fills one block."""
    planes = np.zeros((levels.shape[2], *levels.shape[:2], BLOCK, BLOCK), np.int16)
    planes[..., 0, 0] = levels.transpose(2, 0, 1).astype(np.int16) - 128
    return Coded(shape, list(planes))


def transformed(rgb: Image, *, is_subsampled: bool) -> Coded:
    height, width = rgb.shape[:2]
    unit = 2 * BLOCK if is_subsampled else BLOCK
    planes = list(np.pad(in_ycc(rgb), [(0, -height % unit), (0, -width % unit), (0, 0)], "edge").transpose(2, 0, 1))
    if is_subsampled:
        planes[1:] = (each.reshape(len(each) // 2, 2, -1, 2).sum(axis=(1, 3)) // 4 for each in planes[1:])
    blocks = (each.reshape(len(each) // BLOCK, BLOCK, -1, BLOCK).swapaxes(1, 2) - 128 for each in planes)
    is_kept = np.isin(np.arange(64), _ZIGZAG[:_KEPT]).reshape(BLOCK, BLOCK)
    divided = [((_COSINES @ each @ _COSINES.T) // STEPS + 2**25 >> 26) * is_kept for each in blocks]
    return Coded((height, width), divided, is_subsampled)


def segment(marker: int, content: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content


def jpeg_bytes(coded: Coded, metadata: Sequence[bytes] = ()) -> bytes:
    """`metadata` are whole segments. Four channels are marked as inks in Adobe's way, in which 255 is no ink."""
    count = len(coded.planes)
    kind = segment(0xEE, b"Adobe\0\x64" + bytes(5)) if count == 4 else segment(0xE0, b"JFIF\0\1\1\0\0\1\0\1\0\0")
    channels = ((n + 1, 0x22 if coded.is_subsampled and not n else 0x11, 0) for n in range(count))
    tables = (
        segment(0xC4, bytes([number, *(len(symbols) * (n == bits) for n in range(1, 17))]) + symbols)
        for number, symbols, bits in ((0x00, _FIRST_SYMBOLS, _FIRST_BITS), (0x10, _LATER_SYMBOLS, _LATER_BITS))
    )
    parts = [
        b"\xff\xd8",
        kind,
        *metadata,
        segment(0xDB, bytes([0, *STEPS.ravel()[_ZIGZAG].tolist()])),
        segment(0xC0, struct.pack(">BHHB", 8, *coded.shape, count) + b"".join(map(bytes, channels))),
        *tables,
        segment(0xDA, bytes([count, *(each for n in range(count) for each in (n + 1, 0)), 0, 63, 0])),
        _scan(coded).replace(b"\xff", b"\xff\0"),
        b"\xff\xd9",
    ]
    return b"".join(parts)


def _in_scan_order(coded: Coded) -> Indices:
    """A row for each block. Its first number is the change from the channel's previous block."""
    units = []
    for number, plane in enumerate(coded.planes):
        side = 2 if coded.is_subsampled and not number else 1
        blocks = plane.reshape(len(plane) // side, side, -1, side, 64).swapaxes(1, 2).reshape(-1, 64)
        blocks = blocks[:, _ZIGZAG[:_KEPT]]
        blocks[:, 0] = np.diff(blocks[:, 0], prepend=0)
        units.append(blocks.reshape(-1, side * side, _KEPT))
    return np.concatenate(units, axis=1).reshape(-1, _KEPT)


def _scan(coded: Coded) -> bytes:
    blocks = np.pad(_in_scan_order(coded), [(0, 0), (0, 1)])  # the last column stands for the block's end
    rows, places = np.nonzero((blocks != 0) | np.isin(np.arange(_KEPT + 1), (0, _KEPT)))
    numbers, zeros = blocks[rows, places].astype(np.int32), np.diff(places, prepend=0) - 1
    bits = np.frexp(np.abs(numbers))[1]
    codes = np.select([places == 0, places == _KEPT], [bits, 0], 10 * zeros + bits)
    lengths = np.where(places == 0, _FIRST_BITS, _LATER_BITS) + bits
    words = (codes << bits | np.where(numbers < 0, numbers + (1 << bits) - 1, numbers)).astype(">u4")
    stream = np.unpackbits(words.view(np.uint8)).reshape(-1, 32)[np.arange(32) >= 32 - lengths[:, None]]
    return np.packbits(np.pad(stream, (0, -len(stream) % 8), constant_values=1)).tobytes()
