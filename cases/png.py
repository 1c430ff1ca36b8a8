"""Writes PNG without Pillow, which has no 16-bit colour and is not always installed."""

import struct
import zlib

from resizecheck.base.arrays import Image

_COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}


def png_bytes(image: Image) -> bytes:
    """With no gamma or colour profile, so that no reader has a reason to change the values."""
    height, width, channels = image.shape
    rows = b"".join(b"\0" + row.tobytes() for row in image.astype(image.dtype.newbyteorder(">")))
    header = struct.pack(">IIBBBBB", width, height, 8 * image.itemsize, _COLOUR_TYPES[channels], 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
