"""The files by which a program outside Python gets an image, and gives back what it has made of it."""

import json
import re
from io import BytesIO
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.base.errors import UsageError, choose
from resizecheck.cases.image_files import decode
from resizecheck.cases.png import png_bytes

RAW_SUFFIXES = ("raw", "bin")
INPUT_SUFFIXES = ("png", "ppm", "pgm", "npy", *RAW_SUFFIXES)
OUTPUT_SUFFIXES = (*INPUT_SUFFIXES, "bmp", "tif", "tiff", "webp", "pam", "npz", "json")
_RAW = re.compile(r"(\w+)(?::([1-9][0-9]{0,7}(?:[x\N{MULTIPLICATION SIGN}][1-9][0-9]{0,7}){0,5}))?", re.IGNORECASE)
_RAW_DTYPES = ("uint8", "int8", "uint16", "int16", "int32", "int64", "float16", "float32", "float64")


class RawForm(NamedTuple):
    """What a file of bare, little-endian values holds."""

    dtype: str
    shape: tuple[int, ...] = ()

    @classmethod
    def parse(cls, text: str) -> "RawForm":
        if (found := _RAW.fullmatch(text.strip())) is None:
            raise UsageError(f"cannot read raw={text}. Give the dtype and the shape, as in raw=float32:3x224x224.")
        return cls(choose(found[1], _RAW_DTYPES, "dtype"), tuple(map(int, re.findall("[0-9]+", found[2] or ""))))


def encoded(image: Image, suffix: str, *, compression: int = 6) -> bytes:
    """Without loss, for one of `INPUT_SUFFIXES`."""
    planes = image if image.ndim == 3 else image[:, :, None]
    if suffix == "png":
        return png_bytes(planes, compression)
    if suffix in ("ppm", "pgm"):
        height, width, channels = planes.shape
        header = b"P%d\n%d %d\n%d\n" % (5 + (channels == 3), width, height, 256**image.itemsize - 1)
        return header + image.astype(image.dtype.newbyteorder(">")).tobytes()
    little = image.astype(image.dtype.newbyteorder("<"))
    if suffix in RAW_SUFFIXES:
        return little.tobytes()
    np.save(file := BytesIO(), little)
    return file.getvalue()


def read_result(file: Path, raw: RawForm | None) -> Any:
    """An array, or from .npz and .json what those hold. The error says what is wrong with `it`, the file."""
    if not (size := file.stat().st_size):
        raise UsageError("it is empty")
    if raw:
        if size != (wanted := prod(raw.shape) * np.dtype(raw.dtype).itemsize):
            form = f"{'x'.join(map(str, raw.shape))} of {raw.dtype}"
            raise UsageError(f"it has {size:,} bytes, and {form} takes {wanted:,}")
        return np.fromfile(file, np.dtype(raw.dtype).newbyteorder("<")).astype(raw.dtype).reshape(raw.shape)
    if file.suffix.lower()[1:] in RAW_SUFFIXES:
        raise UsageError("its dtype and shape are unknown, so add them to the name, as in ,raw=float32:3x224x224")
    with file.open("rb") as opened:
        is_numpys = opened.read(len(np.lib.format.MAGIC_PREFIX)).startswith((np.lib.format.MAGIC_PREFIX, b"PK"))
    try:
        if is_numpys:
            loaded = np.load(file, allow_pickle=False)
            return loaded if isinstance(loaded, np.ndarray) else dict(loaded)
        return json.loads(file.read_bytes()) if file.suffix.lower() == ".json" else Decoded(decode(file)[0])
    except UsageError as error:
        raise UsageError(str(error).partition(". ")[0].rstrip(".")) from error
    except Exception as error:
        raise UsageError(f"it is cut short or damaged ({str(error).partition('. ')[0]})") from error


class Decoded(NamedTuple):
    """The pixels of an image file, whose encoder may have changed the channels or the bits."""

    pixels: Image

    def as_given(self, channels: int, dtype: str) -> Image:
        """Undoes what encoders do without loss: grey for equal colours, a palette, opaque alpha, other bits."""
        image = self.pixels
        if dtype == "uint16" and image.dtype == np.uint8:
            image = image.astype(np.uint16) * 257
        elif dtype == "uint8" and image.dtype == np.uint16 and not (image % 257).any():
            image = (image // 257).astype(np.uint8)
        if image.dtype.kind != "u" or image.shape[2] > 4:
            return image
        opaque = np.iinfo(image.dtype).max
        colours, alpha = np.split(image, [3 if image.shape[2] > 2 else 1], axis=2)
        if channels > 2:
            colours = np.broadcast_to(colours, (*image.shape[:2], 3))
        elif (colours == colours[:, :, :1]).all():
            colours = colours[:, :, :1]
        if channels % 2 == 0 and not alpha.size:
            alpha = np.full_like(colours[:, :, :1], opaque)
        keeps_alpha = channels % 2 == 0 or not (alpha == opaque).all()
        return np.concatenate([colours, alpha if keeps_alpha else alpha[:, :, :0]], axis=2)


def as_resized(result: Any, size: tuple[int, ...], like: Image) -> Image:
    """What a resizer has written for this input."""
    image = result.as_given(like.shape[2], like.dtype.name) if isinstance(result, Decoded) else np.asarray(result)
    return image[:, :, None] if image.shape == size else image


class PipelineResults:
    """An encoder may save a flat image as grey, so a pipeline's pictures all get the channels of its first."""

    def __init__(self) -> None:
        self._channels = 0

    def of(self, result: Any, *, keeps_alpha: bool = False) -> Any:
        if not isinstance(result, Decoded):
            return result
        own = result.pixels.shape[2]
        self._channels = self._channels or (own if keeps_alpha or own % 2 else own - 1)
        return result.as_given(self._channels, "uint8")
