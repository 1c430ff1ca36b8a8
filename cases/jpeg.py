"""Tells from a JPEG file's markers how much of it is there. Decoders make up what is missing, and do not say so."""

import re
from collections.abc import Iterator
from hashlib import shake_128

_END = b"\xff\xd9"
_RESTARTS = [bytes([0xFF, code]) for code in range(0xD0, 0xD8)]
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")
_FRAMES = [bytes([0xFF, code]) for code in (0xC0, 0xC1, 0xC2, 0xC9, 0xCA)]
_SCAN = b"\xff\xda"
_COEFFICIENTS = 64


def has_end(jpeg: bytes) -> bool:
    return any(marker == _END for marker, _ in _segments(jpeg))


def has_every_scan(jpeg: bytes) -> bool:
    """Whether each coefficient of each channel has a scan that gives its last bit. A progressive file has many."""
    wanted, given = set[tuple[int, int]](), set[tuple[int, int]]()
    for marker, header in _segments(jpeg):
        if marker in _FRAMES:
            wanted = {(channel, place) for channel in header[6::3] for place in range(_COEFFICIENTS)}
        elif marker == _SCAN and header and len(header) == 2 * header[0] + 4:
            first, last, bits_left = header[-3], header[-2], header[-1] % 16
            places = () if bits_left else range(first, last + 1)
            given |= {(channel, place) for channel in header[1:-3:2] for place in places}
    return bool(wanted) and wanted <= given


def samplings(jpeg: bytes) -> bytes:
    """A byte for each channel. Two that differ mean that one channel has fewer pixels."""
    return next((header[7::3] for marker, header in _segments(jpeg) if marker in _FRAMES), b"")


def completions(jpeg: bytes) -> Iterator[bytes]:
    """The file with an end marker: first with nothing before that, then with noise that starts in each of 16 ways.

    A decoder passes over the noise after a whole scan, and takes it for pixels after one that is cut short.
    """
    jpeg = jpeg.rstrip(b"\xff")  # half of the marker
    yield jpeg + _END
    for first_byte in range(8, 256, 16):
        noise = bytes([first_byte]) + shake_128(bytes([first_byte])).digest(64).replace(b"\xff", b"")
        yield jpeg + noise + noise.join(_RESTARTS) + _END


def _segments(jpeg: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each marker with its header. A thumbnail lies inside a header, so its markers are not among them."""
    end = 0
    while found := _MARKER.search(jpeg, end):
        start = found.end()
        end = start + int.from_bytes(jpeg[start : start + 2], "big")
        yield found[0], jpeg[start + 2 : end]
