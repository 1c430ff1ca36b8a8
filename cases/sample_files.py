"""A pipeline that takes a path or a PIL image is also given a generated file of each kind that people have. They are
cases such as `256x352/rgba.png`, and come with the default cases. Every machine writes the same bytes.

| Files | They hold |
|---|---|
| `orientation_1.jpg` to `orientation_8.jpg` | One picture, stored in each of the ways that EXIF can turn upright |
| `turned.png`, `turned_rgba.png` | An orientation in a PNG |
| `rgba.png`, `grey_alpha.png`, `palette_alpha.png`, `colour_key.png` | Transparency, with colours hidden under it |
| `palette.png`, `grey.png`, `grey.jpg`, `bilevel.png` | One channel |
| `grey16.png`, `rgb16.png` | 16 bits a value |
| `cmyk.jpg`, `wide_gamut.jpg` | Inks; a colour profile |
| `full_chroma.jpg`, `subsampled.jpg` | Detail, with the colours at full and at half resolution |
| `large.jpg` | Five times the height and width, which some decoders skip parts of |

A PIL image is what `PIL.Image.open` returns, in the file's own mode. `input=rgba` gets the pixels of `rgba.png`.
"""

import struct
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.base.causes import CauseCode
from resizecheck.cases import wide_gamut
from resizecheck.cases.content import make_image_quickly
from resizecheck.cases.habits import Habit, Habits, Way
from resizecheck.cases.jpeg_reading import decoded, in_rgb
from resizecheck.cases.jpeg_writing import BLOCK, flat_blocks, in_ycc, jpeg_bytes, segment, transformed
from resizecheck.cases.photos import make_photo, spell_shape
from resizecheck.cases.pixels import ORIENTATION, upright
from resizecheck.cases.png import stored_png

Shape = tuple[int, int]
Paint = Callable[[int, int], Image]
"""Gives what a file shows: RGB of this height and width."""

USUAL_SHAPE, _LARGER = (256, 352), 5
ORIENTATIONS = range(1, 9)
PLAINEST = "orientation_1.jpg"
"""The file that every way of reading makes the same of."""
_UNDONE_BY = {6: 8, 8: 6}
_ALPHAS = np.array([[255, 0, 255, 128], [64, 255, 0, 255], [0, 192, 255, 96]], np.uint8)
_HIDDEN = (200, 40, 160)  # the colour that is transparent, where just one is
_PALETTE_CELL = 32  # pixels a side, so that how a palette is resized changes few of them


class Contents(NamedTuple):
    """A file, and what can be made of it."""

    data: bytes
    pixels: Image
    """Upright 8-bit RGB, with any alpha dropped."""
    habits: Habits
    """Those that give these pixels."""
    other_ways: Collection[tuple[Habits, Callable[[], Image]]] = ()
    """Where there is alpha, these give it as a fourth channel."""
    alpha: Image | None = None

    @property
    def matter(self) -> CauseCode:
        """The one that a difference without a name is put down to."""
        if self.alpha is not None:
            return CauseCode.TRANSPARENCY
        return self.habits[0].matter if self.habits else CauseCode.DECODER


class SampleFile(NamedTuple):
    shape: Shape
    name: str

    def __str__(self) -> str:
        return f"{spell_shape(self.shape)}/{self.name}"

    @property
    def kind(self) -> str:
        """In words, as in `16-bit grey`."""
        return KINDS[self.name].words

    def contents(self) -> Contents:
        return _contents(self)

    def pixels(self) -> Image:
        return self.contents().pixels


def sample_files(shape: Shape) -> list[SampleFile]:
    """One of each kind. A pipeline that takes only a shape of its own gets no larger one."""
    large = (_LARGER * shape[0], _LARGER * shape[1]) if shape == USUAL_SHAPE else shape
    return [SampleFile(large if name == "large.jpg" else shape, name) for name in KINDS]


def _one(matter: CauseCode, way: Way, *numbers: int) -> Habits:
    return (Habit(matter, way, numbers),)


def _enlarged(cells: Image, shape: Shape, side: int = BLOCK) -> Image:
    return np.ascontiguousarray(cells.repeat(side, 0).repeat(side, 1)[: shape[0], : shape[1]])


def _cells(shape: Shape, paint: Paint, side: int = BLOCK) -> Image:
    return paint(-(-shape[0] // side), -(-shape[1] // side))


def _in_rgb(grey: Image) -> Image:
    return np.ascontiguousarray(np.broadcast_to(grey, (*grey.shape[:2], 3)), np.uint8)


def _plain_jpeg(cells: Image, shape: Shape, *metadata: bytes) -> tuple[bytes, Image]:
    """Of flat blocks, on which no setting of a decoder acts; and its pixels."""
    levels = in_ycc(cells)
    return jpeg_bytes(flat_blocks(levels, shape), metadata), _enlarged(in_rgb(levels), shape)


def turned(pixels: Image, orientation: int) -> Image:
    return np.ascontiguousarray(upright(pixels, orientation, []))


def _exif(orientation: int) -> bytes:
    return b"MM\0*" + struct.pack(">IHHHIH2x4x", 8, 1, ORIENTATION, 3, 1, orientation)


def _with_orientation(data: bytes, stored: Image, orientation: int) -> Contents:
    dropped, upright = _one(CauseCode.TRANSPARENCY, Way.DROPPED) * (stored.shape[2] == 4), turned(stored, orientation)
    ways = {each: _one(CauseCode.EXIF_ROTATION, Way.TURNED_WRONGLY, each) for each in ORIENTATIONS}
    ways[1] = _one(CauseCode.EXIF_ROTATION, Way.AS_STORED)
    others = [(way + dropped, partial(turned, stored, each)) for each, way in ways.items() if each != orientation]
    habits, alpha = _one(CauseCode.EXIF_ROTATION, Way.UPRIGHT) + dropped, upright[:, :, 3] if dropped else None
    return Contents(data, _in_rgb(upright[:, :, :3]), habits, others, alpha)


def _oriented_jpeg(orientation: int, shape: Shape, paint: Paint) -> Contents:
    cells = turned(_cells(shape, paint), _UNDONE_BY.get(orientation, orientation))
    exif = segment(0xE1, b"Exif\0\0" + _exif(orientation))
    return _with_orientation(*_plain_jpeg(cells, shape[::-1] if orientation > 4 else shape, exif), orientation)


def _oriented_png(channels: int, shape: Shape, paint: Paint) -> Contents:
    stored = turned(np.dstack([paint(*shape), _alpha(shape)])[:, :, :channels], _UNDONE_BY[6])
    return _with_orientation(stored_png(stored, b"eXIf" + _exif(6)), stored, 6)


def _alpha(shape: Shape) -> Image:
    """Flat parts, and in the last of them a ramp through every value."""
    rows, columns = (np.arange(length) * count // length for length, count in zip(shape, _ALPHAS.shape, strict=True))
    alpha, ramp = _ALPHAS[rows][:, columns], np.ix_(rows == rows[-1], columns == columns[-1])
    alpha[ramp] = (np.arange(alpha[ramp].size) * 256 // alpha[ramp].size).reshape(alpha[ramp].shape)
    return np.asarray(alpha)


def _transparent(channels: int, shape: Shape, paint: Paint) -> Contents:
    alpha, colours = _alpha(shape), paint(*shape)[:, :, :channels]
    data = stored_png(np.dstack([colours, alpha]))
    return Contents(data, _in_rgb(colours), _one(CauseCode.TRANSPARENCY, Way.DROPPED), alpha=alpha)


def _with_colour_key(shape: Shape, paint: Paint) -> Contents:
    pixels = np.where(_alpha(shape)[:, :, None], paint(*shape), np.array(_HIDDEN, np.uint8))
    alpha = np.where((pixels == _HIDDEN).all(axis=2), 0, 255).astype(np.uint8)
    data = stored_png(pixels, b"tRNS" + struct.pack(">3H", *_HIDDEN))
    return Contents(data, pixels, _one(CauseCode.TRANSPARENCY, Way.DROPPED), alpha=alpha)


def _bilevel(shape: Shape, paint: Paint) -> Contents:
    is_white = paint(*shape)[:, :, :1] > 127
    return Contents(stored_png(is_white), _in_rgb(is_white * np.uint8(255)), _one(CauseCode.GREY_FILE, Way.AS_COLOURS))


def _with_palette(shape: Shape, paint: Paint, *, is_transparent: bool) -> Contents:
    palette = make_image_quickly(1, 64, 3, "uint8", 25)[0]
    palette[0] = _HIDDEN
    numbers = _cells(shape, paint, _PALETTE_CELL)[:, :, :1].astype(np.int64) * 7 % 80
    indices = _enlarged(np.where(numbers < len(palette), numbers, 0), shape, _PALETTE_CELL).astype(np.uint8)
    chunks = [b"PLTE" + palette.tobytes(), *[b"tRNS\0"] * is_transparent]
    data, pixels = stored_png(indices, *chunks), palette[indices[:, :, 0]]
    if is_transparent:
        alpha = np.where(indices[:, :, 0], 255, 0).astype(np.uint8)
        return Contents(data, pixels, _one(CauseCode.TRANSPARENCY, Way.DROPPED), alpha=alpha)
    others = {_one(CauseCode.PALETTE, Way.AS_INDICES): partial(_in_rgb, indices)}
    return Contents(data, pixels, _one(CauseCode.PALETTE, Way.AS_COLOURS), others.items())


def _grey_png(shape: Shape, paint: Paint) -> Contents:
    grey = paint(*shape)[:, :, :1]
    return Contents(stored_png(grey), _in_rgb(grey), _one(CauseCode.GREY_FILE, Way.AS_COLOURS))


def _grey_jpeg(shape: Shape, paint: Paint) -> Contents:
    grey = _cells(shape, paint)[:, :, :1]
    pixels = _in_rgb(_enlarged(grey, shape))
    return Contents(jpeg_bytes(flat_blocks(grey, shape)), pixels, _one(CauseCode.GREY_FILE, Way.AS_COLOURS))


def _deep(channels: int, shape: Shape, paint: Paint) -> Contents:
    upper, lower = (each[:, :, :channels] for each in (paint(*shape), make_photo(*shape, 1)))
    values = upper.astype(np.uint16) << 8 | lower
    others = {
        _one(CauseCode.BIT_DEPTH, Way.CLIPPED): partial(_in_rgb, np.minimum(values, 255)),
        _one(CauseCode.BIT_DEPTH, Way.WRAPPED): partial(_in_rgb, lower),
    }
    return Contents(stored_png(values), _in_rgb(upper), _one(CauseCode.BIT_DEPTH, Way.SCALED), others.items())


def _inks(shape: Shape, paint: Paint) -> Contents:
    paper = _cells(shape, paint).astype(np.int64)  # what each ink leaves of white
    unblackened = 255 - paper[::-1, :, :1] // 2
    data = jpeg_bytes(flat_blocks(np.dstack([paper, unblackened]), shape))

    def picture(cells: Image) -> Image:
        return _enlarged(cells.clip(0, 255).astype(np.uint8), shape)

    ways = {Way.INKS_ADDED: paper + unblackened - 255, Way.INKS_AS_COLOURS: 255 - paper, Way.BLACK_LEFT_OUT: paper}
    others = {_one(CauseCode.CMYK, way): partial(picture, cells) for way, cells in ways.items()}
    pixels = picture((paper * unblackened + 127) // 255)
    return Contents(data, pixels, _one(CauseCode.CMYK, Way.INKS_MULTIPLIED), others.items())


def _with_profile(shape: Shape, paint: Paint) -> Contents:
    data, pixels = _plain_jpeg(_cells(shape, paint), shape, segment(0xE2, b"ICC_PROFILE\0\1\1" + wide_gamut.profile()))
    others = {_one(CauseCode.COLOUR_PROFILE, Way.PROFILE_APPLIED): partial(wide_gamut.in_srgb, pixels)}
    return Contents(data, pixels, _one(CauseCode.COLOUR_PROFILE, Way.PROFILE_IGNORED), others.items())


def _detailed(shape: Shape, paint: Paint, *, is_subsampled: bool) -> Contents:
    coded = transformed(paint(*shape), is_subsampled=is_subsampled)
    ways = {
        _one(CauseCode.JPEG_TRANSFORM, transform) + _one(CauseCode.JPEG_CHROMA, chroma) * is_subsampled: partial(
            decoded, coded, is_fast=transform is Way.FAST, repeats_colours=chroma is Way.REPEATED
        )
        for chroma, transform in product((Way.SMOOTH, Way.REPEATED), (Way.ACCURATE, Way.FAST))
    }
    usual = next(iter(ways))
    return Contents(jpeg_bytes(coded), ways.pop(usual)(), usual, ways.items())


def _large(shape: Shape, paint: Paint) -> Contents:
    data, pixels = _plain_jpeg(_cells(shape, paint), shape)
    others = {_one(CauseCode.JPEG_REDUCTION, Way.REDUCED, n): pixels[::n, ::n].copy for n in (8, 4, 2)}
    return Contents(data, pixels, _one(CauseCode.JPEG_REDUCTION, Way.FULL_SIZE), others.items())


class Kind(NamedTuple):
    words: str
    make: Callable[[Shape, Paint], Contents]


def _kinds() -> Iterator[tuple[str, Kind]]:
    for each in (6, 1, 2, 3, 4, 5, 7, 8):  # a phone that is held upright comes first
        yield f"orientation_{each}.jpg", Kind(f"orientation {each}", partial(_oriented_jpeg, each))
    yield "turned.png", Kind("a PNG with an orientation", partial(_oriented_png, 3))
    yield "rgba.png", Kind("RGBA", partial(_transparent, 3))
    yield "grey_alpha.png", Kind("grey with alpha", partial(_transparent, 1))
    yield "palette_alpha.png", Kind("a palette with transparency", partial(_with_palette, is_transparent=True))
    yield "colour_key.png", Kind("RGB with a transparent colour", _with_colour_key)
    yield "turned_rgba.png", Kind("RGBA with an orientation", partial(_oriented_png, 4))
    yield "palette.png", Kind("a palette", partial(_with_palette, is_transparent=False))
    yield "grey.png", Kind("grey PNG", _grey_png)
    yield "grey.jpg", Kind("grey JPEG", _grey_jpeg)
    yield "bilevel.png", Kind("black and white", _bilevel)
    yield "grey16.png", Kind("16-bit grey", partial(_deep, 1))
    yield "rgb16.png", Kind("16-bit RGB", partial(_deep, 3))
    yield "cmyk.jpg", Kind("CMYK", _inks)
    yield "wide_gamut.jpg", Kind("a colour profile", _with_profile)
    yield "full_chroma.jpg", Kind("JPEG with full chroma", partial(_detailed, is_subsampled=False))
    yield "subsampled.jpg", Kind("JPEG with subsampled chroma", partial(_detailed, is_subsampled=True))
    yield "large.jpg", Kind("a large JPEG", _large)


KINDS = dict(_kinds())
"""By the name of the file."""


@lru_cache(len(KINDS))
def _contents(file: SampleFile) -> Contents:
    return KINDS[file.name].make(file.shape, make_photo)
