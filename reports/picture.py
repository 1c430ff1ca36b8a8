"""The picture that `explain` writes: both outputs, their difference, and a map coloured by verdict."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from resizecheck.base.arrays import Floats
from resizecheck.base.relative_paths import relative_paths
from resizecheck.base.verdicts import VERDICTS, Verdict, severity, up_to
from resizecheck.cases.png import png_bytes
from resizecheck.judge.attribution import Attribution
from resizecheck.oracles.input_image import InputImage
from resizecheck.reports.colours import BAND_NAMES, BANDS, COLOURS
from resizecheck.reports.text import one_line

_PANEL, _MARGIN, _LINE = 448, 16, 24
_LAST_BITS = 0.01  # levels, which undoing a normalising can add


def draw(image: InputImage, outputs: list[Floats], names: list[str], found: Attribution) -> bytes:
    """A PNG file's bytes."""
    ranks = np.array([severity(verdict) for verdict, _ in found.causes])[found.labels].max(axis=0)
    bands, verdicts = palette_of(BANDS.values()), palette_of(COLOURS[verdict] for verdict in VERDICTS)
    panels = [
        *((name, fitted(as_levels(image, values))) for name, values in zip(names, outputs, strict=True)),
        ("difference, in levels of 255", bands[fitted(in_bands(image, found.gap))]),
        ("verdict of each pixel's worst channel", verdicts[fitted(ranks)]),
    ]
    height, width = panels[0][1].shape[:2]
    step_x, step_y = max(width, _PANEL) + _MARGIN, height + _LINE + _MARGIN
    canvas = Image.new("RGB", (2 * step_x + _MARGIN, 2 * step_y + 2 * _LINE + _MARGIN), "white")
    pen, font = ImageDraw.Draw(canvas), font_of(15)
    for number, (title, pixels) in enumerate(panels):
        left, top = _MARGIN + number % 2 * step_x, _MARGIN + number // 2 * step_y
        pen.text((left, top), _shortened(title), "black", font)
        canvas.paste(Image.fromarray(pixels), (left, top + _LINE))
        pen.rectangle((left - 1, top + _LINE - 1, left + width, top + _LINE + height), outline="#bbbbbb")
    legends = [zip(BAND_NAMES, BANDS.values(), strict=True), [(each, COLOURS[each]) for each in up_to(Verdict.BUG)]]
    for line, legend in enumerate(legends):
        for number, (name, colour) in enumerate(legend):
            left, top = _MARGIN + number * 130, 2 * step_y + _MARGIN - 4 + line * _LINE
            pen.rectangle((left, top, left + 18, top + 18), colour, "#777777")
            pen.text((left + 26, top), name, "black", font)
    return png_bytes(np.asarray(canvas))


def fitted(plane: Any) -> Any:
    """The plane at about a panel's size."""
    times = max(_PANEL // max(plane.shape[:2]), 1)
    return shrunk(plane, 2 * _PANEL).repeat(times, 0).repeat(times, 1)


def shrunk(plane: Any, longest: int) -> Any:
    """To no more than this length. It keeps each block's largest value, so that no lone pixel vanishes."""
    step = -(-max(plane.shape[:2]) // longest)
    rows = np.maximum.reduceat(plane, np.arange(0, len(plane), step), axis=0)
    return np.maximum.reduceat(rows, np.arange(0, plane.shape[1], step), axis=1)


def as_levels(image: InputImage, values: Floats) -> Any:
    """An output as RGB to show: height x width x 3, in uint8."""
    colours = values[:3] if len(values) >= 3 else values[[0, 0, 0]]
    black, level = _black_and_level(image)
    return np.dstack(list(np.nan_to_num((colours - black) / level).clip(0, 255).round().astype(np.uint8)))


def in_bands(image: InputImage, gap: Floats) -> Any:
    """For each pixel of a difference, the place in `BANDS` of its worst channel. A NaN is in the last."""
    levels = np.abs(gap).max(axis=0) / _black_and_level(image)[1]
    return np.searchsorted(np.array(list(BANDS)[:-1]) + _LAST_BITS, levels).astype(np.uint8)


def palette_of(colours: Iterable[str]) -> Any:
    return np.array(list(map(ImageColor.getrgb, colours)), np.uint8)


def _black_and_level(image: InputImage) -> tuple[float, float]:
    """The value that is shown as black, and a 255th of the way from there to white."""
    low, high = image.limits if image.dtype == "uint8" else image.extent
    return low, ((high - low) or 1) / 255


def _shortened(title: str) -> str:
    text = one_line(relative_paths(title))
    text = text.encode("latin-1", "replace").decode("latin-1")  # all that the built-in font has
    return text if len(text) <= 56 else f"{text[:26]}...{text[-27:]}"


def font_of(size: int) -> Any:
    try:
        return ImageFont.load_default(size)
    except (TypeError, ImportError):  # before Pillow 10.1, or without FreeType
        return ImageFont.load_default()
