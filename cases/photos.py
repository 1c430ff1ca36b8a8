"""The inputs of pipelines: sizes that photos have, and content that has detail at every scale, as photos do.

A case is an input size, as in `--case 480x640`. The default ones have sides from 1 to 11,300 and aspect ratios from
1:20 to 20:1: icons, photos, frames, phone photos and panoramas, both ways up, and squares. Their widths leave every
remainder of 16, where vector code has its tails, and a small and a large one are multiples of 64, where it has fast
paths. Six more show steps that look at the content, such as dividing by the largest value:
`375x500/dim`, `/bright`, `/nearly_black`, `/black`, `/grey` and `/black_bars`.

To those come the sizes from the numbers in your code, multiples of the target, sizes at which a size rule's rounding is
delicate, a size on which the two sides' rules part, and all that a side was probed with if any of it surprised the fit.
Pipelines that read files also get [one of each kind](#generated-files), and frames of video get even sizes.
`--case` replaces them all, unless `--quick` is given too. `--images` adds your own pictures: as they are if every side
takes files, and otherwise turned upright and converted to 8-bit RGB.
"""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from resizecheck.base.errors import UsageError
from resizecheck.cases.case import MAX_LENGTH, MAX_PIXELS
from resizecheck.cases.content import make_image_quickly as make_image  # the name that scripts have for it

_SHAPE = re.compile(r"\s*([0-9]{1,12})\s*[x\N{MULTIPLICATION SIGN}]\s*([0-9]{1,12})\s*", re.IGNORECASE)
# Each also runs sideways. The large ones come last, so that a finding is shown, and a recipe refitted, on a small one.
_SHAPES = (
    "480x640 375x500 333x500 427x640 720x1280 1080x1920 512x512 224x224 224x227 256x261 150x200 100x300 300x1200 "
    "49x49 35x47 32x32 22x27 16x16 9x14 2x3 1x1 1x20 32x400 32x402 57x1135 297x414 345x490 31x260 32x100 64x128 "
    "600x600 769x769 205x4100 2201x2201 1031x11300"
)
# A photo and a panorama for each way up. The second is a multiple of 64 that scales to uneven lengths.
_PHONE_PHOTOS = [(3024, 4032), (4160, 3072), (1541, 7101), (4701, 1541)]
_MOST_CASES = 10_000


class Scene(NamedTuple):
    """A photo with other content than the usual, for steps that look at the content."""

    shape: tuple[int, int]
    look: str

    def __str__(self) -> str:
        return f"{spell_shape(self.shape)}/{self.look}"

    @property
    def change(self) -> str:
        """The line that makes it of `image`, the usual photo."""
        return LOOKS[self.look]

    def pixels(self) -> "NDArray[Any]":
        return self.made_of(make_photo(*self.shape))

    def made_of(self, image: "NDArray[Any]") -> "NDArray[Any]":
        """Any picture of its shape, given its look."""
        names = {"image": image, "np": np, "make_image": make_image}
        exec(self.change, names)
        return np.asarray(names["image"])


LOOKS = {
    "dim": "image = image // 4 + 20",
    "bright": "image = image // 4 + 180",
    "nearly_black": "image = image // 128",
    "grey": "image = image[:, :, [1, 1, 1]].copy()",
    "black_bars": "image = np.pad(image[40:-40, 30:-30], [(40, 40), (30, 30), (0, 0)])",
    "black": "image = image * 0",
    "white": "image = image | 255",
    "one_colour": "image = image * 0 + np.uint8([200, 90, 30])",
    "noise": "image = make_image(*image.shape, 'uint8', 875)",
}
_ALL_SCENES = tuple(Scene((375, 500), look) for look in LOOKS)
SCENES, PROBING_SCENES = _ALL_SCENES[:-3], _ALL_SCENES[-3:]
"""The default ones, and those that stand for the images on which a recipe is fitted."""
FLAT_LOOKS = ("black", "white", "one_colour")


def has_default_scenes(sources: Iterable[object]) -> bool:
    """At whatever size. They come only with all the default cases."""
    return {each.look for each in SCENES} <= {each.look for each in sources if isinstance(each, Scene)}


def is_shape(text: object) -> bool:
    return _SHAPE.fullmatch(str(text)) is not None


def parse_shapes(texts: Iterable[str]) -> list[tuple[int, int]]:
    shapes = []
    for text in texts:
        if (found := _SHAPE.fullmatch(text)) is None:
            advice = "A pipeline chooses its own output size, so give just the input's height x width, as in 480x640."
            raise UsageError(f"cannot read the case {text!r}. {advice}")
        height, width = int(found[1]), int(found[2])
        if not (min(height, width) > 0 and max(height, width) <= MAX_LENGTH and height * width <= MAX_PIXELS):
            advice = f"Use lengths from 1 to {MAX_LENGTH:,}, and up to {MAX_PIXELS:,} pixels."
            raise UsageError(f"the case {text.strip()} is empty or too large. {advice}")
        shapes.append((height, width))
    if len(shapes) > _MOST_CASES:
        raise UsageError(f"that makes {len(shapes):,} cases. Give a pipeline at most {_MOST_CASES:,}.")
    return list(dict.fromkeys(shapes))


def default_shapes() -> list[tuple[int, int]]:
    shapes = parse_shapes(_SHAPES.split())
    return list(dict.fromkeys(each for shape in shapes for each in (shape, shape[::-1]))) + _PHONE_PHOTOS


def spell_shape(shape: tuple[float, ...]) -> str:
    return "x".join(f"{length:g}" for length in shape)


def make_photo(height: int, width: int, seed: int = 0) -> "NDArray[Any]":
    """uint8 RGB: coloured blocks of three sizes under fine noise, with some of it at 0 and at 255."""
    rows, columns = np.arange(height), np.arange(width)
    blocks = np.zeros((157, 157, 3), np.int16)
    for count, weight in ((7, 3), (37, 2), (157, 2)):
        cells = np.arange(157) * count // 157
        blocks += weight * make_image(count, count, 3, "uint8", seed + height + count)[cells][:, cells].astype(np.int16)
    noise = make_image(min(height, 251), min(width, 241), 3, "uint8", seed + width).astype(np.int16)
    blocks, noise = (blocks - 380).take(columns * 157 // width, 1), noise.take(columns % 241, 1)
    photo: NDArray[Any] = np.empty((height, width, 3), np.uint8)
    for band in np.array_split(rows, min(height * width // 2**15 + 1, height)):  # which stays in the processor's cache
        photo[band] = ((blocks[band * 157 // height] + noise[band % 251]) // 5).clip(0, 255)
    return photo
