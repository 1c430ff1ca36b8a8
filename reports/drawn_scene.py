"""A picture in which a person can see what a pipeline does: it has an up and a left, named colours, text and detail."""

from math import ceil, cos, pi, sin

import numpy as np
from PIL import Image, ImageDraw

from resizecheck.base.arrays import Image as Pixels
from resizecheck.reports.picture import font_of

_SMALLEST, _LARGEST = 240, 12_000  # pixels a side: a small scene is drawn between these, and shrunk
_SPOKES = 36
_COLOURS = {"RED": "#e02020", "GREEN": "#109030", "BLUE": "#2040e0"}


def drawn_scene(height: int, width: int) -> Pixels:
    """uint8 RGB. What matters most is in the middle, which a crop keeps."""
    times = min(-(-_SMALLEST // min(height, width)), _LARGEST // max(height, width) or 1)
    tall, wide = height * times, width * times
    sky = np.linspace((90, 160, 235), (235, 245, 255), tall).astype(np.uint8)
    picture = Image.fromarray(sky[:, None].repeat(wide, axis=1))
    pen, unit = ImageDraw.Draw(picture), min(tall, wide) / 100

    def at(*places: tuple[float, float]) -> list[tuple[float, float]]:
        """From hundredths of the shorter side, right of the centre and below it, to pixels."""
        return [(wide / 2 + right * unit, tall / 2 + down * unit) for right, down in places]

    def write(text: str, right: float, down: float, size: float, colour: str) -> None:
        pen.text(at((right, down))[0], text, colour, font_of(ceil(size * unit)))

    pen.rectangle([(0, tall / 2 + 14 * unit), (wide, tall)], "#6ab04c")
    for post in range(0, wide, ceil(2.5 * unit)):
        pen.line([(post, tall / 2 + 10 * unit), (post, tall / 2 + 18 * unit)], "white", round(unit / 2))
    pen.ellipse(at((-41, -42), (-23, -24)), "#ffd400")
    pen.rectangle(at((-38, -4), (-10, 20)), "#fff4dc", "black")
    pen.polygon(at((-42, -4), (-24, -20), (-6, -4)), "#c0392b")
    pen.rectangle(at((-33, 5), (-26, 20)), "#5b3a1e")
    pen.rectangle(at((-21, 2), (-14, 9)), "#2040e0")
    pen.ellipse(at((6, -21), (40, 13)), "white")
    for spoke in range(_SPOKES):
        angles = (2 * pi * (spoke + part) / _SPOKES for part in (0, 0.5))
        pen.polygon(at((23, -4), *((23 + 17 * cos(each), -4 + 17 * sin(each)) for each in angles)), "black")
    write("This side up", -19, -42, 10, "black")
    write("Small print is the first thing to go", -19, -29, 3.8, "black")
    for number, (name, colour) in enumerate(_COLOURS.items()):
        left = 28 * number - 41
        pen.rectangle(at((left, 26), (left + 26, 40)), colour, "white")
        write(name, left + 2, 29, 7, "white")
    inset = int(unit)
    pen.rectangle([(inset, inset), (wide - 1 - inset, tall - 1 - inset)], outline="#8e24aa", width=ceil(unit))
    return np.array(picture.resize((width, height)))
