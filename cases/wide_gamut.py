"""A colour profile with more vivid colours than sRGB, as cameras write, and what applying it does."""

import struct
from collections.abc import Iterable

import numpy as np

from resizecheck.base.arrays import Image

# The X, Y and Z of pure red, green and blue, in 65,536ths. The first has the primaries of Adobe RGB.
_WIDE = ((39960, 20389, 1276), (13453, 41004, 3989), (9777, 4143, 48796))
_SRGB = ((28578, 14581, 912), (25241, 46981, 6362), (9376, 3972, 46799))
_WHITE, _GAMMA = (63190, 65536, 54061), 563  # the latter in 256ths
_HEADER_BYTES = 128


def profile() -> bytes:
    """In version 2 of the ICC's format."""
    curve = b"curv" + struct.pack(">4xIH2x", 1, _GAMMA)
    tags = {b"desc": b"desc" + struct.pack(">4xI12s78x2x", 12, b"Wide gamut"), b"wtpt": _xyz(_WHITE)}
    for colour, primary in zip((b"r", b"g", b"b"), _WIDE, strict=True):
        tags |= {colour + b"XYZ": _xyz(primary), colour + b"TRC": curve}
    table, end = struct.pack(">I", len(tags)), _HEADER_BYTES + 4 + 12 * len(tags)
    for name, content in tags.items():
        table, end = table + name + struct.pack(">II", end, len(content)), end + len(content)
    header = struct.pack(">I4xI12s12x4s28x3I", end, 0x02100000, b"mntrRGB XYZ ", b"acsp", *_WHITE)
    return header.ljust(_HEADER_BYTES, b"\0") + table + b"".join(tags.values())


def _xyz(numbers: Iterable[int]) -> bytes:
    return b"XYZ " + struct.pack(">4x3I", *numbers)


def in_srgb(pixels: Image) -> Image:
    light = ((pixels / 255) ** (_GAMMA / 256) @ (np.array(_WIDE) @ np.linalg.inv(_SRGB))).clip(0, 1)
    encoded = np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)
    return np.asarray(np.rint(255 * encoded), np.uint8)
