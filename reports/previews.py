"""The small pictures that results carry for their HTML page."""

from base64 import b64encode
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image

from resizecheck.base.arrays import Floats
from resizecheck.cases.png import png_bytes
from resizecheck.oracles.input_image import InputImage
from resizecheck.reports.colours import BANDS
from resizecheck.reports.picture import as_levels, in_bands, palette_of, shrunk
from resizecheck.results import Preview

_LONGEST, _ZOOMED, _QUALITY = 384, 19, 90
_MOST_CHANNELS = 4


def preview(label: str, image: InputImage, outputs: list[Floats], gap: Floats) -> Preview:
    """`outputs` and their `gap` are channels x height x width, in the units of the input.

    Of two outputs with other sizes, `gap` is the top left part that both have.
    """
    sizes = np.nan_to_num(np.abs(gap), posinf=0).max(axis=0)
    row, column = (int(each) for each in np.unravel_index(sizes.argmax(), sizes.shape))
    height, width = (min(length, _ZOOMED) for length in sizes.shape)
    top = min(max(row - height // 2, 0), sizes.shape[0] - height)
    left = min(max(column - width // 2, 0), sizes.shape[1] - width)
    levels, shapes = [as_levels(image, each) for each in outputs], [list(each.shape[1:]) for each in outputs]
    return Preview(
        label=label,
        outputs=[_jpeg(each) for each in levels],
        difference=_with_palette(shrunk(in_bands(image, gap), _LONGEST)),
        zooms=[b64encode(png_bytes(each[top : top + height, left : left + width])).decode() for each in levels],
        size=list(sizes.shape),
        place=[row, column],
        window=[top, left, height, width],
        values=[", ".join(f"{value + 0:.4g}" for value in each[:_MOST_CHANNELS, row, column]) for each in outputs],
        largest_error=float(sizes.max()),
        sizes=shapes if shapes[0] != shapes[1] else [],
        is_in_bands=True,
    )


def _jpeg(levels: Any) -> str:
    picture = Image.fromarray(levels)
    picture.thumbnail((_LONGEST, _LONGEST))
    return _in_base64(picture, "JPEG", quality=_QUALITY, subsampling=0)


def _with_palette(bands: Any) -> str:
    picture = Image.fromarray(bands)
    picture.putpalette(palette_of(BANDS.values()).tobytes())
    return _in_base64(picture, "PNG")


def _in_base64(picture: Image.Image, format: str, **options: int) -> str:
    file = BytesIO()
    picture.save(file, format, **options)
    return b64encode(file.getvalue()).decode()
