"""Reads an image file into one array, and says what was converted on the way.

Pillow reads ordinary 8-bit PNG, JPEG, WebP, AVIF, BMP, GIF and PNM. The extra `images`, which is part of `pillow` and
`all`, reads TIFF, HEIC and deeper PNG, AVIF and PNM. To keep an old NumPy and Pillow, name their versions when you
install it, as the message that asks for it does. The content decides the format, not the name. The dtype is kept.

- An orientation is applied. Of several frames or pages the first is taken.
- A palette, CMYK, and YCbCr or Lab in an 8-bit TIFF become RGB. Colour profiles are not applied.
- A transparent colour becomes an alpha channel. Colours that are stored times alpha stay so.
- White stored as 0 is inverted. Fewer than 8 bits are stretched to 0 to 255; more are kept, as uint16.
- Pipelines get uint8 RGB. More bits are scaled by the file's own depth, so that its white becomes 255.
- A `.npy` file has its channels last, or first if the first length is at most 4 and the last is not.
- Metadata that cannot be read is passed over, and so is the lack of an end marker after the last pixel.
- A file that lacks pixels or has over 50 million is refused by name. The others still run, and the exit status is 2.

A folder includes its subfolders. A warning names the pictures in it that are not used: hidden ones, other formats,
those without a picture's suffix, `*.explained.png`, and links to folders.
"""

from collections.abc import Callable
from functools import partial
from importlib.metadata import distributions, version
from importlib.util import find_spec
from math import prod
from pathlib import Path

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.base.errors import UsageError, brief
from resizecheck.cases.dtypes import DTYPES
from resizecheck.cases.file_formats import FileFormat, format_of
from resizecheck.cases.pictures import read_avif, read_heic, read_jpeg, read_plain, read_png, read_pnm
from resizecheck.cases.pixels import Pixels, as_rgb, check_size
from resizecheck.cases.selection import MAX_CHANNELS
from resizecheck.cases.tiff import read_tiff

_EXTRA = ("tifffile", "imagecodecs", "netpbmfile", "pi_heif")


def _how_to_install() -> str:
    """The command names the present NumPy and Pillow, which pip would otherwise upgrade for the newest decoders."""
    kept = [f"{name}=={version(name)}" for name in ("numpy", "pillow") if any(distributions(name=name))]
    return f"Install the extra `images`, or run: pip install {' '.join([*_EXTRA, *kept])}"


def _advice(with_the_extra: str) -> str:
    """For a file that could not be read: first of all, to install the decoders that are missing."""
    return with_the_extra if all(map(find_spec, _EXTRA)) else _how_to_install()


def _read_npy(path: Path, notes: list[str]) -> Pixels:
    array: Image = np.load(path, mmap_mode="r", allow_pickle=False)
    if array.ndim == 4 and len(array) == 1:
        array = array[0]
        notes.append("its batch axis of length 1 was dropped")
    if array.ndim == 3 and len(array) <= 4 < array.shape[2]:
        array = array.transpose(1, 2, 0)
        notes.append("it was read as channels x height x width")
    _check_array(array)
    check_size(array.shape[0], array.shape[1], prod(array.shape[2:]))
    return Pixels(np.array(array))


_READERS: dict[FileFormat, Callable[[Path, list[str]], Pixels]] = {
    FileFormat.NPY: _read_npy,
    FileFormat.PNG: read_png,
    FileFormat.TIFF: read_tiff,
    FileFormat.PPM: read_pnm,
    FileFormat.AVIF: read_avif,
    FileFormat.HEIC: read_heic,
    FileFormat.JPEG: read_jpeg,
    **{each: partial(read_plain, each.name) for each in (FileFormat.WEBP, FileFormat.BMP, FileFormat.GIF)},
}
"""Each adds a note to the list for each conversion."""


def decode(path: Path) -> tuple[Image, list[str]]:
    """The file's pixels as height x width x channels, and a note for each conversion.

    Pillow is a library under test, so only child processes call this.
    """
    notes: list[str] = []
    return _read(path, notes).image, notes


def decode_rgb(path: Path) -> tuple[Image, list[str]]:
    """The file's pixels as uint8 RGB, for pipelines, and a note for each conversion."""
    notes: list[str] = []
    return as_rgb(_read(path, notes), notes), notes


def _read(path: Path, notes: list[str]) -> Pixels:
    try:
        if (format := format_of(path)) is None:
            formats = "PNG, JPEG, TIFF, WebP, AVIF (with Pillow 11.3 or later), HEIC, BMP, GIF, PNM and .npy"
            raise UsageError(f"it is damaged, or is none of {formats}. {_advice('Save it as one of those.')}")
        image, white = _READERS[format](path, notes)
    except UsageError:
        raise
    except ImportError as error:
        if (error.name or "").startswith("PIL"):
            raise UsageError("reading pictures needs Pillow. Install it with: pip install pillow") from error
        raise UsageError(f"Pillow alone cannot read it right. {_how_to_install()}") from error
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise UsageError(f"it cannot be read ({error.strerror}). Check the path.") from error
        advice = _advice("Save it again as PNG or .npy.")
        raise UsageError(f"it is damaged, or no installed decoder reads its kind ({brief(error)}). {advice}") from error
    _check_array(image)
    image = np.ascontiguousarray(image, image.dtype.newbyteorder("="))
    return Pixels(image[:, :, None] if image.ndim == 2 else image, white)


def _check_array(array: Image) -> None:
    if array.ndim not in (2, 3) or not array.size or prod(array.shape[2:]) > MAX_CHANNELS:
        raise UsageError(f"its shape is {array.shape}. Save one image, as height x width or height x width x channels.")
    if array.dtype.name not in DTYPES:
        raise UsageError(f"its dtype is {array.dtype}. Save it as one of: {', '.join(DTYPES)}.")
