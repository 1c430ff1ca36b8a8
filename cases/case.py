"""One resize to try: an input size, with an output size or a scale factor. Sizes are height x width."""

import re
from collections.abc import Iterable
from math import isfinite, prod
from typing import NamedTuple

from resizecheck.base.errors import UsageError, choose

Size = tuple[int, ...]
"""Height and width; a signal has only a width, and a volume has a depth first."""

MAX_LENGTH = 100_000
MAX_PIXELS = 50_000_000

_MEMORY_ORDERS = ("channels_first", "channels_last", "channels_between", "strided")
LAYOUTS = (*_MEMORY_ORDERS, "batch", "threads", "tall", "wide", "empty_batch")
"""Other ways to hand over the same image. judge/layouts.py describes each."""
VALUES = ("extreme", "nonfinite")
"""Other content for float images."""

_BY = "[x\N{MULTIPLICATION SIGN}]"
_SIZE = rf"[0-9]{{1,12}}(?:\s*{_BY}\s*[0-9]{{1,12}}){{0,2}}"
_CASE = re.compile(rf"({_SIZE})\s*(?::\s*({_SIZE})\s*|@([^/]+))((?:/[^/]*){{0,2}})", re.IGNORECASE)
_LOOSE_TO = r"(?:[:>\N{RIGHTWARDS ARROW}]|[-=]+>|to)"
_LOOSE_SIZES = re.compile(rf"(?:[0-9]|[\s,;*()\[\]]|{_BY}|by|{_LOOSE_TO}){{1,100}}", re.IGNORECASE)
_STRETCHED = 200  # past the sizes at which libraries switch to another code path


class Case(NamedTuple):
    shape: Size
    size: Size | None = None
    scale: tuple[float, ...] | None = None
    layout: str = ""
    """One of `LAYOUTS`, or nothing for the library's usual way."""
    values: str = ""
    """One of `VALUES`, or nothing for the usual content."""

    def __str__(self) -> str:
        target = f"@{spell_scale(self.scale)}" if self.scale else ":" + "x".join(map(str, self.rough_size))
        return "/".join(filter(None, ("x".join(map(str, self.shape)) + target, self.layout, self.values)))

    @property
    def rough_size(self) -> Size:
        """The output size; for a scale factor, to within the pixel on which size rules disagree."""
        if self.scale is None:
            assert self.size is not None
            return self.size
        return tuple(round(length * factor) for length, factor in zip(self.shape, self.scale, strict=True))

    @property
    def factors(self) -> tuple[float, ...]:
        """The scale factors, or the ratios of the lengths."""
        return self.scale or tuple(new / old for old, new in zip(self.shape, self.rough_size, strict=True))

    @property
    def pixels(self) -> int:
        """The number of pixels in input and output together."""
        return prod(self.shape) + prod(self.size or self.rough_size)

    @property
    def is_empty(self) -> bool:
        """There is nothing to read, or nothing to write."""
        return 0 in self.shape or 0 in (self.size or ()) or self.layout == "empty_batch"

    @property
    def is_ordinary(self) -> bool:
        """A 2-D image with the usual content, handed over the usual way."""
        return len(self.shape) == 2 and not (self.layout or self.values or self.is_empty)

    @property
    def repeated_axis(self) -> int | None:
        """The axis along which a tall or wide image repeats one line."""
        return {"tall": 0, "wide": len(self.shape) - 1}.get(self.layout)

    def in_layout(self, layout: str) -> "Case":
        """This case in another layout. For tall and wide, the output grows along the repeated axis."""
        case = self._replace(layout=layout)
        if (axis := case.repeated_axis) is None or self.is_empty:
            return case
        if self.scale:
            factor = max(self.scale[axis], float(-(-_STRETCHED // self.shape[axis])))
            return case._replace(scale=(*self.scale[:axis], factor, *self.scale[axis + 1 :]))
        return case._replace(size=_with(self.rough_size, axis, max(self.rough_size[axis], _STRETCHED)))

    def baseline(self) -> "Case":
        """The case in the usual layout that has to give the same values: for tall and wide, a single line."""
        if (axis := self.repeated_axis) is None:
            return self._replace(layout="")
        scale = self.scale and (*self.scale[:axis], 1.0, *self.scale[axis + 1 :])
        return Case(_with(self.shape, axis, 1), self.size and _with(self.size, axis, 1), scale, "", self.values)

    @classmethod
    def parse(cls, text: str) -> "Case":
        """Read `8x1:4x1`, `32x32@1.8`, `1x2@1x2.4`, `8:4`, `4x8x8:2x4x4` or `8x8:4x4/strided/nonfinite`."""
        found = _CASE.fullmatch(text.strip())
        if found is None or (found[2] and len(_lengths(found[1])) != len(_lengths(found[2]))):
            raise _unreadable(text)
        shape = _lengths(found[1])
        case = cls(shape, size=_lengths(found[2])) if found[2] else cls(shape, scale=parse_scale(found[3], len(shape)))
        for word in found[4].split("/")[1:]:
            form = choose(word, (*LAYOUTS, *VALUES), "layout or values")
            if case.layout if form in LAYOUTS else case.values:
                raise UsageError(f"the case {text!r} has two of a kind after its slashes. Give it as two cases.")
            case = case._replace(layout=form) if form in LAYOUTS else case._replace(values=form)
        return case.checked()

    def checked(self) -> "Case":
        """This case, if it is within the limits."""
        if max(*self.shape, *self.rough_size) > MAX_LENGTH or self.pixels > MAX_PIXELS:
            raise UsageError(
                f"the case {self} is too large. Use lengths up to {MAX_LENGTH:,}, "
                f"and up to {MAX_PIXELS:,} pixels in input and output together."
            )
        if len(self.shape) == 1 and self.repeated_axis is not None:
            raise UsageError(f"the case {self} has no other axis to make {self.layout}. Give it height and width.")
        return self


def parse_cases(given: object) -> list[Case]:
    """Reads text with commas between the cases, or a list of such texts."""
    cases: list[Case] = []
    for text in map(str, given if isinstance(given, Iterable) and not isinstance(given, str) else [given]):
        parts = [part.strip() for part in text.split(",")]
        if not all(map(_CASE.fullmatch, parts)):
            raise _unreadable(text)
        cases += map(Case.parse, parts)
    return cases


def _unreadable(text: str) -> UsageError:
    rule = "Write an x between height and width and a colon between input and output, without spaces"
    example = (
        f": {meant}" if (meant := _respelled(text)) else ", as in 8x1:4x1, or give a scale factor, as in 32x32@1.8"
    )
    comma = " A comma separates one case from the next." if "," in text else ""
    return UsageError(f"cannot read the case {text!r}.{comma} {rule}{example}.")


def _respelled(text: str) -> str | None:
    """The case that `480,640:224,224` or `(480, 640) -> (224, 224)` stands for. It is only ever suggested."""
    sizes, at, scale = text.partition("@")
    if not _LOOSE_SIZES.fullmatch(sizes) or re.search(",0[0-9]", sizes):  # as in 1,080
        return None
    halves = [_lengths(half) for half in re.split(_LOOSE_TO, sizes, flags=re.IGNORECASE)]
    if len(halves) == 1 and len(halves[0]) == 4:
        halves = [halves[0][:2], halves[0][2:]]
    meant = ":".join("x".join(map(str, half)) for half in halves) + at + scale.strip()
    return meant if len(set(map(len, halves))) == 1 and _CASE.fullmatch(meant) and "," not in meant else None


def parse_scale(text: str, rank: int | None = None) -> tuple[float, ...]:
    """Read `1.8`, or `1x2.4` with a factor for each axis. With `rank`, one factor stands for that many."""
    try:
        factors = tuple(float(part) for part in re.split(_BY, text, flags=re.IGNORECASE))
    except ValueError:
        factors = ()
    counts = (1, rank) if rank else (1, 2, 3)
    if len(factors) not in counts or not all(isfinite(f) and 1 / MAX_LENGTH <= f <= MAX_LENGTH for f in factors):
        raise UsageError(
            f"cannot use the scale factor {text!r}. Write a number from {1 / MAX_LENGTH:.5f} to {MAX_LENGTH}, "
            "such as 0.5, or one for each axis of the input, such as 1x2.4."
        )
    return factors * (rank or 1) if len(factors) == 1 else factors


def spell_scale(factors: tuple[float, ...]) -> str:
    return "x".join(repr(factor).removesuffix(".0") for factor in (factors if len(set(factors)) > 1 else factors[:1]))


def _lengths(text: str) -> Size:
    return tuple(map(int, re.findall("[0-9]+", text)))


def _with(size: Size, axis: int, length: int) -> Size:
    return (*size[:axis], length, *size[axis + 1 :])
