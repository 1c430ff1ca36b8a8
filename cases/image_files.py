"""Reads an image file into one array, and says what was converted on the way.

It needs Pillow, which is a library under test, so only child processes call it.
"""

from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.base.errors import UsageError, brief
from resizecheck.cases.case import MAX_LENGTH, MAX_PIXELS
from resizecheck.cases.dtypes import DTYPES
from resizecheck.cases.selection import MAX_CHANNELS

# Others are left out on purpose: some of Pillow's decoders start outside programs.
_FORMATS = ("PNG", "JPEG", "TIFF", "WEBP", "BMP", "PPM", "GIF")
_KEPT = ("L", "LA", "RGB", "RGBA", "I", "F", "I;16", "I;16B", "I;16L", "I;16N")
_ORIENTATION = 0x0112
_MOST_VALUES = 4 * MAX_PIXELS


def decode(path: Path) -> tuple[Image, list[str]]:
    """Height x width x channels, and the conversions. The content decides the format, not the name."""
    try:
        with path.open("rb") as file:
            is_array = file.read(6) == b"\x93NUMPY"
        image, notes = _from_npy(path) if is_array else _from_picture(path)
    except UsageError:
        raise
    except ImportError as error:
        raise UsageError("reading pictures needs Pillow. Install it with: pip install pillow") from error
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise UsageError(f"it cannot be read ({error.strerror}). Check the path.") from error
        detail = "" if type(error).__name__ == "UnidentifiedImageError" else f" ({brief(error)})"
        raise UsageError(
            f"it is damaged, or is no .npy file and no picture that Pillow reads{detail}. Save it as PNG or .npy."
        ) from error
    image = np.ascontiguousarray(image, image.dtype.newbyteorder("="))
    return image[:, :, None] if image.ndim == 2 else image, notes


def _check_size(height: int, width: int, channels: int) -> None:
    if max(height, width) > MAX_LENGTH or height * width > MAX_PIXELS or height * width * channels > _MOST_VALUES:
        raise UsageError(
            f"at {height}x{width}x{channels} it is past the limit of {MAX_PIXELS:,} pixels, {_MOST_VALUES:,} values "
            f"or a length of {MAX_LENGTH:,}. Crop it."
        )


def _from_npy(path: Path) -> tuple[Image, list[str]]:
    array, notes = np.load(path, mmap_mode="r", allow_pickle=False), []
    if array.ndim == 4 and len(array) == 1:
        array, notes = array[0], ["its batch axis of length 1 was dropped"]
    if array.ndim == 3 and len(array) <= 4 < array.shape[2]:
        array, notes = array.transpose(1, 2, 0), [*notes, "it was read as channels x height x width"]
    if array.ndim not in (2, 3) or not array.size or prod(array.shape[2:]) > MAX_CHANNELS:
        raise UsageError(f"its shape is {array.shape}. Save one image, as height x width or height x width x channels.")
    if array.dtype.name not in DTYPES:
        raise UsageError(f"its dtype is {array.dtype}. Save it as one of: {', '.join(DTYPES)}.")
    _check_size(array.shape[0], array.shape[1], prod(array.shape[2:]))
    return np.array(array), notes


def _from_picture(path: Path) -> tuple[Image, list[str]]:
    import PIL.Image

    PIL.Image.MAX_IMAGE_PIXELS = None  # our own limit comes next, before any pixel is decoded
    notes = []
    with PIL.Image.open(path, formats=_FORMATS) as picture:
        _check_size(picture.height, picture.width, len(picture.getbands()))
        if getattr(picture, "is_animated", False):
            notes.append("only its first frame was taken")
        deep = picture.mode in ("RGB", "RGBA", "CMYK") and any(";16" in _raw_mode(tile) for tile in picture.tile)
        image = _pixels(picture, notes)
    if deep:
        try:
            image = image.astype(np.uint16) << 8 | _low_bytes(path)
        except (ValueError, OSError):
            notes.append("its 16 bits were reduced to 8, which is all that Pillow reads of this kind")
    return image, notes


def _pixels(picture: Any, notes: list[str]) -> Image:
    from PIL import ImageOps

    if picture.getexif().get(_ORIENTATION, 1) in range(2, 9):
        picture = ImageOps.exif_transpose(picture)
        notes.append("it was turned upright as its EXIF orientation says")
    if picture.mode not in _KEPT:
        has_alpha = picture.mode in ("PA", "RGBa", "La") or "transparency" in picture.info
        mode = "L" if picture.mode == "1" else "RGBA" if has_alpha else "RGB"
        name = {"1": "black and white", "P": "a palette", "PA": "a palette"}.get(picture.mode, picture.mode)
        notes.append(f"it was converted from {name} to {'grey' if mode == 'L' else mode}")
        picture = picture.convert(mode)
    return np.asarray(picture)


def _raw_mode(tile: Any) -> str:
    return str(tile[3] if isinstance(tile[3], str) else (tile[3] or ("",))[0])


def _low_bytes(path: Path) -> Image:
    """Pillow keeps the high byte of 16-bit colour. Told the other byte order, it keeps the low one."""
    import PIL.Image

    with PIL.Image.open(path, formats=_FORMATS) as picture:
        if picture.mode == "CMYK":
            raise ValueError("the two halves cannot be converted apart")
        tiles = []
        for tile in picture.tile:
            mode = _raw_mode(tile)
            other = mode[:-1] + ("L" if mode.endswith("B") else "B")
            fields = (*tile[:3], other if isinstance(tile[3], str) else (other, *(tile[3] or ())[1:]))
            tiles.append(type(tile)(*fields) if hasattr(tile, "_fields") else fields)
        picture.tile = tiles  # type: ignore[assignment]
        return _pixels(picture, [])
