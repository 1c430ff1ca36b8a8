"""The small pictures that results carry for their HTML page."""

from base64 import b64encode
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image

from resizecheck.base.arrays import Floats
from resizecheck.cases.png import png_bytes
from resizecheck.oracles.input_image import InputImage
from resizecheck.reports.picture import as_levels, as_shades, fitted
from resizecheck.results import Preview

_LONGEST, _ZOOMED, _QUALITY = 320, 13, 90
_MOST_CHANNELS = 4


def preview(label: str, image: InputImage, outputs: list[Floats], gap: Floats) -> Preview:
    """`outputs` and their `gap` are channels x height x width, in the units of the input."""
    sizes = np.nan_to_num(np.abs(gap), posinf=0).max(axis=0)
    row, column = (int(each) for each in np.unravel_index(sizes.argmax(), sizes.shape))
    height, width = (min(length, _ZOOMED) for length in sizes.shape)
    top = min(max(row - height // 2, 0), sizes.shape[0] - height)
    left = min(max(column - width // 2, 0), sizes.shape[1] - width)
    levels = [as_levels(image, each) for each in outputs]
    return Preview(
        label=label,
        outputs=[_jpeg(each) for each in levels],
        difference=_jpeg(as_shades(fitted(sizes))),
        zooms=[b64encode(png_bytes(each[top : top + height, left : left + width])).decode() for each in levels],
        size=list(sizes.shape),
        place=[row, column],
        window=[top, left, height, width],
        values=[", ".join(f"{value + 0:.4g}" for value in each[:_MOST_CHANNELS, row, column]) for each in outputs],
        largest_error=float(sizes.max()),
    )


def _jpeg(levels: Any) -> str:
    picture = Image.fromarray(levels)
    picture.thumbnail((_LONGEST, _LONGEST))
    file = BytesIO()
    picture.save(file, "JPEG", quality=_QUALITY, subsampling=0)
    return b64encode(file.getvalue()).decode()
