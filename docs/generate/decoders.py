"""Writes the table of what the usual decoders make of each generated file."""

import sys
import tempfile
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import tensorflow as tf
import torchvision

from resizecheck.base.files import write_files
from resizecheck.base.wording import listing
from resizecheck.cases.sample_files import PLAINEST, USUAL_SHAPE, sample_files
from resizecheck.pipelines.finding.file_habits import HabitFinder
from resizecheck.reports.markdown import table

DECODERS = {
    f'Pillow {PIL.__version__}: `open(path).convert("RGB")`': lambda path: PIL.Image.open(path).convert("RGB"),
    f"OpenCV {cv2.__version__}: `imread(path)`, as RGB": lambda path: cv2.imread(path)[:, :, ::-1],
    f'torchvision {torchvision.__version__.partition("+")[0]}: `decode_image(path, "RGB")`': lambda path: (
        torchvision.io.decode_image(path, "RGB").permute(1, 2, 0)
    ),
    f"TensorFlow {tf.__version__}: `decode_image(data, 3)`": lambda path: tf.io.decode_image(tf.io.read_file(path), 3),
}
_INTRODUCTION = """\
# What the usual decoders do

Each decoder, with its default settings, on [the generated files](commands.md#generated-files). A number is the largest
difference from Pillow's pixels, in levels, by plain subtraction. `nox -s tables` writes this page."""


def _cell(contents, pixels, pillows):
    if pixels.dtype != np.uint8:
        return f"returns {pixels.dtype}"
    finder = HabitFinder(lambda image: {"": image}, "", 1)
    words = "; ".join(each.words for each in finder.reading(contents, {"": contents.pixels}, {"": pixels}).habits)
    is_in_place = pixels.shape == pillows.shape and "upright" not in words
    gap = np.abs(pixels.astype(int) - pillows).max() if is_in_place else 0
    return f"{words} ({gap})" if gap else words


def _rows(folder):
    for file in sample_files(USUAL_SHAPE):
        (path := Path(folder, file.name)).write_bytes(file.contents().data)
        decoded = [np.asarray(decode(str(path))) for decode in DECODERS.values()]
        if file.name != PLAINEST:
            yield [file.kind, *(_cell(file.contents(), each, decoded[0]) for each in decoded)]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        alike = [(cells, [kind for kind, *_ in rows]) for cells, rows in groupby(_rows(folder), lambda row: row[1:])]
    rows = [
        [listing(kinds).replace(", orientation", ",").replace("and orientation", "and"), *cells]
        for cells, kinds in alike
    ]
    text = f"{_INTRODUCTION}\n\n{table(['File', *DECODERS], rows)}\n"
    write_files({Path(sys.argv[1], "decoders.md"): text})
