"""What all readers of image files share: the size limit, and conversions, each of which adds its note."""

from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.base.errors import UsageError
from resizecheck.cases.case import MAX_LENGTH, MAX_PIXELS

ORIENTATION = 0x0112
"""The number of the orientation's tag, in EXIF and in TIFF."""
TURNED = "it was turned upright as its EXIF orientation says"
WITHOUT_ALPHA = "its alpha channel was dropped"
FIRST_FRAME = "only its first frame or page was taken"
_MOST_VALUES = 4 * MAX_PIXELS


class Pixels(NamedTuple):
    """What a reader found in a file."""

    image: Image
    white: int | None = None
    """The value that stands for white, if the file has said so: 1023 for 10 bits. Else it is the dtype's largest."""


def check_size(height: int, width: int, channels: int) -> None:
    if max(height, width) > MAX_LENGTH or height * width > MAX_PIXELS or height * width * channels > _MOST_VALUES:
        raise UsageError(
            f"at {height}x{width}x{channels} it is past the limit of {MAX_PIXELS:,} pixels, {_MOST_VALUES:,} values "
            f"or a length of {MAX_LENGTH:,}. Crop it."
        )


def upright(image: Image, orientation: object, notes: list[str]) -> Image:
    if orientation not in range(2, 9):
        return image
    notes.append(TURNED)
    image = image.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else image
    return image[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def range_notes(white: int) -> list[str]:
    """What `at_least_8_bits`, or a decoder, does to a file whose values end at `white`."""
    if white == 1:
        return ["it was converted from black and white to grey"]
    if white < 255:
        return [f"its values of 0 to {white} were stretched to 0 to 255"]
    return [] if white in (2**8 - 1, 2**16 - 1, 2**32 - 1) else [f"its values of 0 to {white} were kept as they are"]


def at_least_8_bits(image: Image, white: int, notes: list[str]) -> Pixels:
    notes += range_notes(white)
    return Pixels(_in_8_bits(image, white)) if white < 255 else Pixels(image, white)


def as_rgb(pixels: Pixels, notes: list[str]) -> Image:
    """The pixels as uint8 RGB, which is what pipelines are given."""
    image = pixels.image
    if image.dtype.name not in ("uint8", "uint16") or image.shape[2] > 4:
        form = f"{image.dtype} with {image.shape[2]} channels"
        raise UsageError(f"it is {form}, and pipelines are given uint8 RGB. Save it as that.")
    colours, white = image[:, :, : 3 if image.shape[2] > 2 else 1], pixels.white or np.iinfo(image.dtype).max
    if white == 65535:  # as Pillow and OpenCV do
        colours = colours >> 8
        notes.append("its 16 bits were cut to the upper 8")
    elif white != 255:
        colours = _in_8_bits(colours, white)
        notes[:] = [note for note in notes if note not in range_notes(white)]
        notes.append(f"its values of 0 to {white} were scaled to 0 to 255")
    notes += [WITHOUT_ALPHA] if image.shape[2] in (2, 4) else []
    notes += ["its grey was repeated as red, green and blue"] if image.shape[2] < 3 else []
    return np.ascontiguousarray(np.broadcast_to(colours, (*image.shape[:2], 3)), np.uint8)


def _in_8_bits(image: Image, white: int) -> Image:
    """A value above white, which no file should have, becomes white."""
    levels: Image = np.rint(np.arange(white + 1) * 255 / white).astype(np.uint8)
    return levels[np.minimum(image, white)]
