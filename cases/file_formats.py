"""Asks the decoding libraries which format a file has. Its name plays no part."""

from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

import numpy as np

_HEADER_BYTES = 65536


class FileFormat(Enum):
    """The names are Pillow's, to which PPM is all of PNM."""

    PNG, JPEG, TIFF, WEBP, BMP, GIF, PPM = auto(), auto(), auto(), auto(), auto(), auto(), auto()
    AVIF, HEIC, NPY = auto(), auto(), auto()


def header_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEADER_BYTES)


def format_of(path: Path) -> FileFormat | None:
    """None if no installed library takes the file for its own. No pixel is decoded."""
    header = header_of(path)
    if header.startswith(np.lib.format.MAGIC_PREFIX):
        return FileFormat.NPY
    import PIL.Image

    PIL.Image.init()
    for format in FileFormat:
        opener, accepts = PIL.Image.OPEN.get(format.name, (None, None))
        # Pillow's test of the first bytes also knows files that it cannot open, such as a TIFF of float64.
        with suppress(Exception):
            if opener and accepts and accepts(header):
                if format is FileFormat.AVIF:  # HEIC can start in the same way
                    opener(path, None).close()  # type: ignore[arg-type]
                return format
    return _by_the_extra(path)


def _by_the_extra(path: Path) -> FileFormat | None:
    """For HEIC, PAM, and what an old Pillow does not know. A library that is missing says no."""
    with suppress(ImportError):
        import pi_heif

        if pi_heif.get_file_mimetype(path).startswith("image/hei"):
            return FileFormat.HEIC
    with suppress(Exception):
        import netpbmfile

        with netpbmfile.NetpbmFile(path):
            return FileFormat.PPM
    with suppress(Exception):
        import tifffile

        with tifffile.TiffFile(path):
            return FileFormat.TIFF
    return None
