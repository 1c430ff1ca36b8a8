"""The user's own files: what can be made of one, and which generated files are like it."""

from functools import partial
from pathlib import Path

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.base.causes import CauseCode
from resizecheck.cases import jpeg
from resizecheck.cases.file_formats import FileFormat, format_of, header_of
from resizecheck.cases.habits import Habit, Way
from resizecheck.cases.sample_files import Contents, turned

_PNG_KINDS = {
    (0, 1): "bilevel.png",
    (0, 8): "grey.png",
    (0, 16): "grey16.png",
    (2, 16): "rgb16.png",
    (6, 16): "rgb16.png",
}
_PALETTE = 3


def pillow_opens(path: Path) -> bool:
    """Only its header is read."""
    import PIL.Image

    if (format := format_of(path)) in (None, FileFormat.NPY, FileFormat.HEIC):
        return False
    assert format is not None
    try:
        PIL.Image.open(path, formats=[format.name]).close()
    except (OSError, ValueError, SyntaxError, PIL.Image.DecompressionBombError):
        return False
    return True


def contents_of(pixels: Image, with_alpha: Image | None, *, is_turned: bool) -> Contents:
    """`pixels` are upright 8-bit RGB, and `with_alpha` is the picture in the file's own channels and dtype."""
    alpha = None if with_alpha is None else (with_alpha[:, :, -1] >> 8 * (with_alpha.itemsize - 1)).astype(np.uint8)
    dropped = () if alpha is None else (Habit(CauseCode.TRANSPARENCY, Way.DROPPED),)
    if not is_turned:
        return Contents(b"", pixels, dropped, alpha=alpha)
    upright, as_stored = ((Habit(CauseCode.EXIF_ROTATION, each), *dropped) for each in (Way.UPRIGHT, Way.AS_STORED))
    whole = pixels if alpha is None else np.dstack([pixels, alpha])
    others = [(as_stored, partial(turned, whole, each)) for each in (8, 6, 3, 2, 4, 5, 7)]
    return Contents(b"", pixels, upright, others, alpha)


def kinds_like(path: Path) -> list[str]:
    """Their names. Only PNG and JPEG have any."""
    header = header_of(path)
    kinds = ["wide_gamut.jpg"] if b"ICC_PROFILE\0" in header or b"iCCP" in header else []
    if header.startswith(b"\x89PNG"):
        bits, colour_type = header[24:26]
        own = "palette.png" if colour_type == _PALETTE else _PNG_KINDS.get((colour_type, bits))
        return kinds + ([own] if own else [])
    if not header.startswith(b"\xff\xd8"):
        return []
    samplings = jpeg.samplings(path.read_bytes())
    in_colour = ["subsampled.jpg" if len(set(samplings)) > 1 else "full_chroma.jpg"]
    return kinds + {1: ["grey.jpg", "full_chroma.jpg"], 4: ["cmyk.jpg"]}.get(len(samplings), in_colour) + ["large.jpg"]
