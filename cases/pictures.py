"""Readers of every picture format but TIFF. Pillow reads what has 8 bits, and the extra `images` what has more."""

import re
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from packaging.version import Version

from resizecheck.base.arrays import Image
from resizecheck.base.errors import UsageError
from resizecheck.cases import jpeg
from resizecheck.cases.file_formats import header_of
from resizecheck.cases.pixels import (
    FIRST_FRAME,
    ORIENTATION,
    TURNED,
    Pixels,
    at_least_8_bits,
    check_size,
    range_notes,
    upright,
)
from resizecheck.cases.png import without_other_metadata

_KEPT = ("L", "LA", "RGB", "RGBA", "I;16", "F")
_MODE_NAMES = {"1": "black and white", "P": "a palette", "PA": "a palette", "L": "grey", "LA": "grey with alpha"}
_TRANSPARENT = "its transparent colours became an alpha channel"


def pillow_is_before(release: str) -> bool:
    """Pillow is a library under test, so it can be old, and old releases misread some files without a word."""
    import PIL

    return Version(PIL.__version__).release < Version(release).release


def opened(file: Path | BytesIO, format: str, notes: list[str]) -> Any:
    """Pillow's image, not decoded yet. The format is given, since some of its decoders start outside programs."""
    import PIL.Image

    PIL.Image.MAX_IMAGE_PIXELS = None  # our own limit comes next
    picture = PIL.Image.open(file, formats=[format])
    check_size(picture.height, picture.width, len(picture.getbands()))
    if getattr(picture, "is_animated", False):
        notes.append(FIRST_FRAME)
    return picture


def pixels_of(picture: Any, notes: list[str]) -> Image:
    """The picture as grey or RGB, with or without alpha."""
    is_keyed = "transparency" in picture.info
    if is_keyed or picture.mode not in _KEPT:
        mode = ("L" if picture.mode in ("1", "L") else "RGB") + ("A" if is_keyed or picture.mode == "PA" else "")
        if picture.mode not in _KEPT:
            names = (_MODE_NAMES.get(each, each) for each in (picture.mode, mode))
            notes.append("it was converted from {} to {}".format(*names))
        notes += [_TRANSPARENT] if is_keyed else []
        picture = picture.convert(mode)
    return np.asarray(picture)


def _orientation(picture: Any) -> object:
    """The EXIF orientation, or None if the EXIF cannot be read: the pixels do not depend on that."""
    try:
        return picture.getexif().get(ORIENTATION)
    except Exception:
        return None


def read_plain(format: str, file: Path | BytesIO, notes: list[str]) -> Pixels:
    with opened(file, format, notes) as picture:
        return Pixels(upright(pixels_of(picture, notes), _orientation(picture), notes))


def read_jpeg(path: Path, notes: list[str]) -> Pixels:
    """A JPEG without its end marker is whole if it has all its scans, and what is put after them changes no pixel."""
    content = path.read_bytes()
    if jpeg.has_end(content):
        return read_plain("JPEG", path, notes)
    if jpeg.has_every_scan(content):
        completions = map(BytesIO, jpeg.completions(content))
        pixels = read_plain("JPEG", next(completions), notes)
        if all(np.array_equal(read_plain("JPEG", other, []).image, pixels.image) for other in completions):
            return pixels
    raise EOFError("it is cut short")


def read_png(path: Path, notes: list[str]) -> Pixels:
    from PIL import PngImagePlugin

    PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY  # XMP can run to megabytes
    content = without_other_metadata(path.read_bytes())
    with opened(BytesIO(content), "PNG", notes) as picture:
        bits, is_keyed = 8 if picture.mode == "P" else content[24], "transparency" in picture.info
        loses_key = is_keyed and picture.mode == "L" and pillow_is_before("9.1")
        if (bits == 8 and not loses_key) or (picture.mode in ("1", "L", "I;16") and not is_keyed):
            image = pixels_of(picture, notes)
        else:
            import imagecodecs

            image = imagecodecs.png_decode(content)
            notes += [_TRANSPARENT] if is_keyed else []
        notes += [note for note in range_notes(2**bits - 1) if note not in notes]
        return Pixels(upright(image, _orientation(picture), notes))


def read_pnm(path: Path, notes: list[str]) -> Pixels:
    kind, *numbers = re.sub(rb"#[^\r\n]*", b"", header_of(path)).split(maxsplit=4)
    white = 255 if kind in (b"P1", b"P4", b"P7", b"Pf") else int(numbers[2])
    is_plainest = kind in (b"P4", b"P5", b"P6") and white == 255
    if is_plainest or (kind != b"P7" and white <= 255 and not pillow_is_before("9.2")):
        notes += range_notes(white)
        return read_plain("PPM", path, notes)
    import netpbmfile

    with netpbmfile.NetpbmFile(path) as file:
        check_size(file.height, file.width, file.depth * file.frames)
        if file.tupltype.startswith("CMYK"):
            raise UsageError("it is a PAM file in CMYK, which is not read. Save it as RGB or as TIFF.")
        notes += [FIRST_FRAME] if file.frames > 1 else []
        image = file.asarray().reshape(-1, file.height, file.width, file.depth)[0]
        return at_least_8_bits(image == 0 if kind == b"P1" else image, file.maxval, notes)  # there 1 is black


def read_avif(path: Path, notes: list[str]) -> Pixels:
    # Pillow reduces more bits to 8 and does not say so. The codec's settings have a flag for 10, and one for 12.
    flags = max((found[0] & 0x60 for found in re.findall(rb"(?s)av1C\x81.(.)", path.read_bytes())), default=0)
    if not flags:
        return read_plain("AVIF", path, notes)
    import imagecodecs

    with opened(path, "AVIF", notes) as picture:
        image = imagecodecs.avif_decode(path.read_bytes(), index=0)
        white = 255 if image.itemsize == 1 else 4095 if flags & 0x20 else 1023
        notes += range_notes(white)
        return Pixels(upright(image, _orientation(picture), notes), white)


def read_heic(path: Path, notes: list[str]) -> Pixels:
    import pi_heif

    file = pi_heif.open_heif(path, convert_hdr_to_8bit=False)
    check_size(file.size[1], file.size[0], 4)
    notes += ["only its main picture was taken"] if len(file) > 1 else []
    notes += [TURNED] if re.search(rb"\0\0\0\x09(irot[\1-\3]|imir)", header_of(path)) else []  # by the decoder
    notes += ["its colours are stored times alpha, and were kept so"] if file.premultiplied_alpha else []
    image, bits = np.array(file), file.info["bit_depth"]
    return at_least_8_bits(image >> (8 * image.itemsize - bits), 2**bits - 1, notes)  # they come in the upper bits
