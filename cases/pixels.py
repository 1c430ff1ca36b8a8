"""What all readers of image files share: the size limit, and conversions, each of which adds its note."""

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.base.errors import UsageError
from resizecheck.cases.case import MAX_LENGTH, MAX_PIXELS

ORIENTATION = 0x0112
"""The tag, in EXIF and in TIFF."""
TURNED = "it was turned upright as its EXIF orientation says"
FIRST_FRAME = "only its first frame or page was taken"
_MOST_VALUES = 4 * MAX_PIXELS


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
    """For a file whose values end at `white`, once `at_least_8_bits` or its decoder has dealt with them."""
    if white == 1:
        return ["it was converted from black and white to grey"]
    if white < 255:
        return [f"its values of 0 to {white} were stretched to 0 to 255"]
    return [] if white in (2**8 - 1, 2**16 - 1, 2**32 - 1) else [f"its values of 0 to {white} were kept as they are"]


def at_least_8_bits(image: Image, white: int, notes: list[str]) -> Image:
    notes += range_notes(white)
    return np.rint(image * np.float32(255) / white).astype(np.uint8) if white < 255 else image
