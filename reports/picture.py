"""The picture that `explain` writes: both outputs, their difference, and a map coloured by verdict."""

from typing import Any

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from resizecheck.base.arrays import Floats
from resizecheck.base.relative_paths import relative_paths
from resizecheck.base.verdicts import VERDICTS, Verdict, severity, up_to
from resizecheck.cases.png import png_bytes
from resizecheck.judge.attribution import Attribution
from resizecheck.oracles.input_image import InputImage
from resizecheck.reports.colours import COLOURS
from resizecheck.reports.text import error, one_line

_PANEL, _MARGIN, _LINE = 448, 16, 24


def draw(image: InputImage, outputs: list[Floats], names: list[str], found: Attribution) -> bytes:
    """A PNG file's bytes."""
    gap = np.nan_to_num(np.abs(found.gap).max(axis=0), posinf=0)
    ranks = np.array([severity(verdict) for verdict, _ in found.causes])[found.labels].max(axis=0)
    palette = np.array([ImageColor.getrgb(COLOURS[verdict]) for verdict in VERDICTS], np.uint8)
    panels = [
        *((name, fitted(as_levels(image, values))) for name, values in zip(names, outputs, strict=True)),
        (f"difference: white is 0, black is {error(float(gap.max()))}", as_shades(fitted(gap))),
        ("verdict of each pixel's worst channel", palette[fitted(ranks)]),
    ]
    height, width = panels[0][1].shape[:2]
    step_x, step_y = max(width, _PANEL) + _MARGIN, height + _LINE + _MARGIN
    canvas = Image.new("RGB", (2 * step_x + _MARGIN, 2 * step_y + _LINE + _MARGIN), "white")
    pen, font = ImageDraw.Draw(canvas), _font()
    for number, (title, pixels) in enumerate(panels):
        left, top = _MARGIN + number % 2 * step_x, _MARGIN + number // 2 * step_y
        pen.text((left, top), _shortened(title), "black", font)
        canvas.paste(Image.fromarray(pixels), (left, top + _LINE))
        pen.rectangle((left - 1, top + _LINE - 1, left + width, top + _LINE + height), outline="#bbbbbb")
    for number, verdict in enumerate(up_to(Verdict.BUG)):
        left, top = _MARGIN + number * 130, 2 * step_y + _MARGIN - 4
        pen.rectangle((left, top, left + 18, top + 18), COLOURS[verdict], "#777777")
        pen.text((left + 26, top), verdict, "black", font)
    return png_bytes(np.asarray(canvas))


def fitted(plane: Any) -> Any:
    """The plane at about a panel's size. Shrinking keeps each block's largest value, so no lone pixel vanishes."""
    longest = max(plane.shape[:2])
    if longest <= 2 * _PANEL:
        times = max(_PANEL // longest, 1)
        return plane.repeat(times, 0).repeat(times, 1)
    step = -(-longest // (2 * _PANEL))
    rows = np.maximum.reduceat(plane, np.arange(0, len(plane), step), axis=0)
    return np.maximum.reduceat(rows, np.arange(0, plane.shape[1], step), axis=1)


def as_levels(image: InputImage, values: Floats) -> Any:
    """An output as RGB to show: height x width x 3, in uint8."""
    low, high = image.limits if image.dtype == "uint8" else image.extent
    colours = values[:3] if len(values) >= 3 else values[[0, 0, 0]]
    levels = np.nan_to_num((colours - low) / ((high - low) or 1) * 255).clip(0, 255).round().astype(np.uint8)
    return np.dstack(list(levels))


def as_shades(gap: Floats) -> Any:
    """White for 0 and black for the largest. The root makes small differences show."""
    return np.dstack([(255 - 255 * np.sqrt(gap / (gap.max() or 1))).astype(np.uint8)] * 3)


def _shortened(title: str) -> str:
    text = one_line(relative_paths(title))
    text = text.encode("latin-1", "replace").decode("latin-1")  # all that the built-in font has
    return text if len(text) <= 56 else f"{text[:26]}...{text[-27:]}"


def _font() -> Any:
    try:
        return ImageFont.load_default(15)
    except (TypeError, ImportError):  # before Pillow 10.1, or without FreeType
        return ImageFont.load_default()
