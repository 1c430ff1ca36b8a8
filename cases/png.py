"""PNG files chunk by chunk, without Pillow, which has no 16-bit colour and is not always installed."""

import re
import struct
import zlib

import numpy as np

from resizecheck.base.arrays import Image

_SIGNATURE_BYTES, _LONGEST_BLOCK = 8, 65535
_OF_PIXELS = re.compile(rb"[A-Z]|tRNS|acTL|fcTL|fdAT")  # a capital marks a chunk that every decoder needs
_OF_ORIENTATION = re.compile(rb"eXIf|(tEXt|zTXt|iTXt)(exif|Raw profile type exif|XML:com.adobe.xmp)\0")


def png_bytes(image: "Image", compression: int = 6) -> bytes:
    """A PNG file with no gamma or colour profile, so that no reader has a reason to change the values."""
    # Workers and scripts run this source on Python 3.8, with nothing of the module but `struct` and `zlib`.
    height, width, channels = image.shape
    colour_type = {1: 0, 2: 4, 3: 2, 4: 6}[channels]
    rows = b"".join(b"\0" + row.tobytes() for row in image.astype(image.dtype.newbyteorder(">")))
    header = struct.pack(">IIBBBBB", width, height, 8 * image.itemsize, colour_type, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows, compression), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


def stored_png(image: Image, *further: bytes) -> bytes:
    """Not compressed, since builds of zlib compress otherwise. Each `further` chunk begins with its type."""
    height, width, channels = image.shape
    colour_type = 3 if any(each.startswith(b"PLTE") for each in further) else {1: 0, 2: 4, 3: 2, 4: 6}[channels]
    bits = 1 if image.dtype == bool else 8 * image.itemsize
    lines = np.packbits(image, axis=1) if bits == 1 else image.astype(image.dtype.newbyteorder(">"))
    rows = b"".join(b"\0" + row.tobytes() for row in lines)
    blocks = (rows[start : start + _LONGEST_BLOCK] for start in range(0, len(rows), _LONGEST_BLOCK))
    stream = b"".join(struct.pack("<BHH", 0, len(each), len(each) ^ 0xFFFF) + each for each in blocks)
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", width, height, bits, colour_type, 0, 0, 0), *further]
    chunks += [b"IDAT\x78\1" + stream + b"\1\0\0\xff\xff" + struct.pack(">I", zlib.adler32(rows)), b"IEND"]
    framed = (struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each)) for each in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def without_other_metadata(png: bytes) -> bytes:
    """Only the chunks that make the pixels or turn them. Pillow refuses a whole file for a flaw in any other."""
    kept, start = [png[:_SIGNATURE_BYTES]], _SIGNATURE_BYTES
    while start < len(png) and not kept[-1].startswith(b"IEND", 4):
        chunk = png[start : start + 12 + int.from_bytes(png[start : start + 4], "big")]
        if _OF_PIXELS.match(chunk, 4) or (_OF_ORIENTATION.match(chunk, 4) and _has_right_checksum(chunk)):
            kept.append(chunk)
        start += len(chunk)
    return b"".join(kept)


def _has_right_checksum(chunk: bytes) -> bool:
    return struct.pack(">I", zlib.crc32(chunk[4:-4])) == chunk[-4:]
