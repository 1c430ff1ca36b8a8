"""The source of sound functions and pipelines, with places for one fault and for one harmless rewrite."""

from string import Template
from textwrap import indent
from typing import NamedTuple

PILLOW = """\
from PIL import Image


def resize(image, size, kernel, gap=None):
    def resized(part):
        return np.asarray(Image.fromarray(part).resize(size[::-1], getattr(Image, kernel), reducing_gap=gap))

    if image.dtype == np.uint8 and image.shape[2] == 3:
        return resized(image)
    return np.dstack([resized(plane) for plane in image.transpose(2, 0, 1)])
"""
OPENCV = """\
import cv2


def resize(image, size, kernel, gap=None):
    if gap and min(image.shape[0] / size[0], image.shape[1] / size[1]) >= 2 * gap:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_AREA)
    return cv2.resize(image, size[::-1], interpolation=getattr(cv2, kernel)).reshape(*size, -1)
"""
TORCH = """\
import torch


def resize(image, size, kernel, gap=None):
    planes = torch.from_numpy(image.astype(np.float32)).permute(2, 0, 1)[None]
    if gap and min(image.shape[0] / size[0], image.shape[1] / size[1]) >= 2 * gap:
        planes = torch.nn.functional.avg_pool2d(planes, 2)
    planes = torch.nn.functional.interpolate(planes, size, mode=kernel, antialias=True)
    return planes[0].permute(1, 2, 0).numpy()
"""
LIBRARIES = {
    "pillow": (PILLOW, ("BILINEAR", "BICUBIC", "LANCZOS", "NEAREST")),
    "opencv": (OPENCV, ("INTER_LINEAR", "INTER_CUBIC", "INTER_AREA", "INTER_NEAREST")),
    "torch": (TORCH, ("bilinear", "bicubic")),
}

# For each way to frame a picture: the lines before the resize, which set `size`, and those after it.
FRAMINGS = {
    "stretch": ("size = (224 + more, 227)", ""),
    "shorter edge and crop": (
        "size = tuple((256 + more) * length // min(height, width) for length in (height, width))",
        "top, left = (size[0] - 224) // 2, (size[1] - 224) // 2\nout = out[top : top + 224, left : left + 224]",
    ),
    "letterbox": (
        "scale = (320 - more) / max(height, width)\n"
        "size = tuple(max(round(length * scale), 1) for length in (height, width))",
        "margins = [((320 - length) // 2, (321 - length) // 2) for length in size]\n"
        "out = np.pad(out, [*margins, (0, 0)], constant_values=114)",
    ),
    "thumbnail": (
        "blank = Image.new('1', (width, height))\n"
        "blank.thumbnail((200 - more, 200 - more), Image.NEAREST, reducing_gap=None)\n"
        "size, gap = blank.size[::-1], None if gap else 2.0",
        "",
    ),
    "text line": (
        "size = (48, min(math.ceil(48 * width / height), 320 - more))",
        "out = np.pad(out, [(0, 0), (0, 320 - size[1]), (0, 0)])",
    ),
}
# The same for pipelines that return patches or tiles, with the lines that cut the normalised picture up.
ARRANGED = {
    "patches": (
        "shrink = max(math.sqrt(height * width / 256**2), 1)\n"
        "size = [max(round(length / shrink / 16) + more, 1) * 16 for length in (height, width)]",
        "",
        "out = out.reshape(3, size[0] // 16, 2, 8, size[1] // 16, 2, 8)\n"
        "out = out.transpose([(1, 4, 2, 5, 0, 3, 6), (1, 2, 4, 5, 0, 3, 6), (1, 4, 2, 5, 3, 6, 0)][order])\n"
        "out = out.reshape(-1, 192).copy()",
    ),
    "tiles": (
        "scale = (280 - more) / max(height, width)\n"
        "size = tuple(max(round(length * scale), 1) for length in (height, width))",
        "margins = [(min(-length % 96 // 2 + skew, -length % 96), -length % 96) for length in size]\n"
        "out = np.pad(out, [*((first, both - first) for first, both in margins), (0, 0)])\n"
        "small = np.zeros_like(out[:96])\n"
        "small[:, :96] = resize(image, (96, 96), kernel, gap)\n"
        "out = np.concatenate([small, out])",
        "small, out = out[None, :, :96, :96], out[:, 96:].reshape(3, -1, 96, out.shape[2] // 96, 96)\n"
        "out = out.transpose((3, 1, 0, 2, 4) if order == 1 else (1, 3, 0, 2, 4)).reshape(-1, 3, 96, 96)\n"
        "out = np.concatenate([out, small] if order == 2 else [small, out])",
    ),
}
# What some pipelines return in place of the picture alone.
RESULTS = {
    "letterbox": "out, scale, (margins[0][0] + beside, margins[1][0])",
    "text line": "{'image': out, 'mask': np.arange(320) < size[1] + beside}",
}
OUTPUTS = ("uint8", "float32", "float16", "bfloat16")
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

BEFORE, AFTER, LAST = "before", "after", "last"
# Where each fault goes, its lines, and the amounts that are tried. `level` is one 255th of the input's range.
FAULTS = {
    "bias": (AFTER, "out = stored(out.astype(np.float32) + $amount * level, out)", (2, 3, 6, -8, 20)),
    "tint": (
        AFTER,
        "out = stored(out + np.resize(np.float32([1, 0, -1]), out.shape[2]) * $amount * level, out)",
        (2, -2, 3),
    ),
    "gain": (AFTER, "out = stored(out * np.float32($amount), out)", (255 / 248, 0.97, 0.98, 1.06)),
    "other kernel": (BEFORE, "kernel = $kernel", (1, 2)),
    "shift": (BEFORE, "image = np.concatenate([image[:, :1], image[:, :-1]], 1)", (1,)),
    "reduction first": (BEFORE, "gap = $amount", (1.0, 2.0, 3.0)),
    "wrong tail columns": (
        AFTER,
        "if out.shape[1] >= 128 and (tail := out.shape[1] % $amount):\n"
        "    out = np.concatenate([out[:, :-tail], out[:, -2 * tail : -tail]], 1)",
        (8, 16),
    ),
    "skipped pixels": (BEFORE, "image = image[::2, ::2].copy() if min(height, width) > 1 else image", (1,)),
    "raising": (BEFORE, "raise ValueError('cannot take this')", (1,)),
    "other mean": (BEFORE, "mean = mean + np.float32($amount / 255)", (3, -3, 5, 12)),
    "other size rule": (BEFORE, "more = $amount", (1, 2, 8)),
    "mirrored": (AFTER, "out = np.flip(out, $amount).copy()", (0, 1)),
    "other output beside the picture": (BEFORE, "beside = $amount", (1, -1)),
}
OF_ARRANGED = {
    "other order": (BEFORE, "order = $amount", (1, 2)),
    "repeated patch": (LAST, "out[len(out) * $amount // 4] = out[len(out) * $amount // 4 - 1]", (2, 3)),
    "swapped patches": (LAST, "out[[-1, -2]] = out[[-2, -1]]", (1,)),
    "other margin": (BEFORE, "skew = $amount", (1, 3)),
    "repeated row": (AFTER, "out = out.copy()\nout[len(out) // $amount] = out[len(out) // $amount - 1]", (2, 3)),
    "one brighter patch": (LAST, "out[-1] = (out[-1].astype(np.float32) + $amount / 57).astype(out.dtype)", (6, 12)),
}
OF_PIPELINES_ALONE = ("other mean", "other size rule", "mirrored", "other output beside the picture")

# The inputs on which a fault acts: conditions, each with the limits that are tried in place of N.
CLASSES = {
    "all": [("True", [0])],
    "large": [
        ("max(height, width) > N", [1500, 2000, 4096, 7000]),
        ("min(height, width) > N", [1200, 2500]),
        ("height * width > N", [3_000_000, 10_000_000]),
    ],
    "upright phone photos": [
        ("height > width > N", [1500, 2048]),
        ("width < height < 2 * width and height > N", [3000]),
    ],
    "very wide": [("width > N * height", [3, 5, 8, 15])],
    "very tall": [("height > N * width", [3, 5, 8, 15])],
    "icons": [("max(height, width) < N", [20, 32, 65]), ("min(height, width) < N", [17, 32])],
    "squares": [("height == width > N", [0, 512, 1024])],
    "multiples": [("height % N == 0 and width % N == 0", [8, 32, 64])],
    "odd widths": [("width % N and width > 128", [8, 16])],
}
REWRITES = ("another float order", "float64 inside", "a copy")

_FILE = Template("""\
import math

import numpy as np
$imports
$library

def stored(values, like):
    return values.round().clip(0, 255).astype(np.uint8) if like.dtype == np.uint8 else values


def run($arguments):
    height, width = image.shape[:2]
    kernel, gap, more, beside, level = $kernel, None, 0, 0, 1 if image.dtype == np.uint8 else 1 / 255
    order = skew = 0
    mean, deviation = np.float32($mean)[:, None, None], np.float32($deviation)[:, None, None]
$body
""")


class Fault(NamedTuple):
    kind: str
    amount: float
    input_class: str
    condition: str


class Subject(NamedTuple):
    library: str
    kernel: str
    output: str
    framing: str | None = None
    """None for a function, which is told its size."""
    input = "array"
    carries_targets = False

    def __str__(self):
        return f"{self.framing or 'function'}, {self.library} {self.kernel}, {self.output}"

    @property
    def is_normalised(self):
        return bool(self.framing) and self.output != "uint8"

    def source(self, fault=None, rewrite=None):
        """A file that defines `run`."""
        library, kernels = LIBRARIES[self.library]
        planted = {BEFORE: "", AFTER: "", LAST: ""}
        if fault:
            place, lines, _ = (FAULTS | OF_ARRANGED)[fault.kind]
            others = [each for each in kernels if each != self.kernel]
            lines = Template(lines).substitute(
                amount=fault.amount, kernel=repr(others[int(fault.amount) % len(others)])
            )
            planted[place] = f"if {fault.condition}:\n{indent(lines, '    ')}"
        sizing, framing, *arranging = (FRAMINGS | ARRANGED).get(self.framing, ("", ""))
        body = [
            "image = np.array(image, order='F').copy()" if rewrite == "a copy" else "",
            planted[BEFORE],
            sizing,
            "out = resize(image, tuple(size), kernel, gap)",
            planted[AFTER],
            framing,
            *self._ending(rewrite),
            *arranging,
            planted[LAST],
            f"return {RESULTS.get(self.framing, 'out')}",
        ]
        return _FILE.substitute(
            imports="from ml_dtypes import bfloat16\n" if self.output == "bfloat16" else "",
            library=library,
            arguments="image" if self.framing else "image, size",
            kernel=repr(self.kernel),
            mean=MEAN,
            deviation=DEVIATION,
            body=indent("\n".join(filter(None, body)), "    "),
        )

    def _ending(self, rewrite):
        dtype = "bfloat16" if self.output == "bfloat16" else f"np.{self.output}"
        if self.is_normalised:
            formula = {
                "another float order": "out * (np.float32(1 / 255) / deviation) - mean / deviation",
                "float64 inside": "(out.astype(np.float64) / 255 - mean) / deviation",
            }.get(rewrite, "(out.astype(np.float32) / 255 - mean) / deviation")
            return ["out = out.transpose(2, 0, 1).copy()", f"out = ({formula}).astype({dtype})"]
        values = {
            "another float order": "out * np.float32(1 / 3) * np.float32(3)",
            "float64 inside": "out.astype(np.float64) / 7 * 7",
        }.get(rewrite, "out.astype(np.float32)")
        if self.output == "uint8":  # a function keeps its input's dtype
            return [f"out = stored({values}, image).astype(image.dtype)"]
        return [f"out = ({values}).astype({dtype})"]
