"""The ways in which programs read an image file. Pins store these words, so they are never renamed."""

from collections.abc import Iterable
from enum import auto
from typing import NamedTuple

from resizecheck.base.causes import CauseCode
from resizecheck.base.words import Word


class Way(Word):
    UPRIGHT, AS_STORED, TURNED_WRONGLY = auto(), auto(), auto()
    DROPPED, LAID_ON, PAINTED, PREMULTIPLIED = auto(), auto(), auto(), auto()
    AS_COLOURS, AS_INDICES = auto(), auto()
    SCALED, CLIPPED, WRAPPED = auto(), auto(), auto()
    INKS_MULTIPLIED, INKS_ADDED, INKS_AS_COLOURS, BLACK_LEFT_OUT = auto(), auto(), auto(), auto()
    PROFILE_IGNORED, PROFILE_APPLIED = auto(), auto()
    ACCURATE, FAST = auto(), auto()
    SMOOTH, REPEATED = auto(), auto()
    FULL_SIZE, REDUCED = auto(), auto()
    OTHER_SHAPE, UNKNOWN, REFUSED = auto(), auto(), auto()


_WORDS = {
    Way.UPRIGHT: "turns photos upright",
    Way.AS_STORED: "does not turn photos upright",
    Way.TURNED_WRONGLY: "turns photos the wrong way",
    Way.DROPPED: "drops transparency",
    Way.LAID_ON: "lays transparency on {}",
    Way.PAINTED: "paints only what is fully transparent {}",
    Way.PREMULTIPLIED: "premultiplies by alpha (or blackens what is fully transparent)",
    Way.AS_COLOURS: "converts it to RGB",
    Way.AS_INDICES: "takes a palette's numbers for grey levels",
    Way.SCALED: "scales 16 bits to 8",
    Way.CLIPPED: "clips 16-bit values at 255",
    Way.WRAPPED: "keeps only the lower 8 of 16 bits",
    Way.INKS_MULTIPLIED: "converts CMYK by multiplying the inks",
    Way.INKS_ADDED: "converts CMYK by adding the inks",
    Way.INKS_AS_COLOURS: "takes cyan, magenta and yellow for red, green and blue",
    Way.BLACK_LEFT_OUT: "leaves out the black of CMYK",
    Way.PROFILE_IGNORED: "ignores colour profiles",
    Way.PROFILE_APPLIED: "converts colour profiles to sRGB",
    Way.ACCURATE: "uses the accurate JPEG transform",
    Way.FAST: "uses the fast JPEG transform",
    Way.SMOOTH: "enlarges a JPEG's chroma smoothly",
    Way.REPEATED: "enlarges a JPEG's chroma by repeating it",
    Way.FULL_SIZE: "decodes a JPEG at its full size",
    Way.REDUCED: "decodes a JPEG at 1/{} of its size",
    Way.OTHER_SHAPE: "returns {} for it",
    Way.UNKNOWN: "reads it in a way that has no name",
    Way.REFUSED: "refuses it",
}
_COLOUR_NAMES: dict[tuple[int, ...], str] = {(255, 255, 255): "white", (0, 0, 0): "black"}


class Habit(NamedTuple):
    """What a program does about one matter."""

    matter: CauseCode
    way: Way
    numbers: tuple[int, ...] = ()
    """The colour, the divisor or the shape that the way has."""

    @property
    def words(self) -> str:
        """They follow a subject, as in `the first drops transparency`."""
        if self.way is Way.OTHER_SHAPE:
            return _WORDS[self.way].format(f"an array of {'x'.join(map(str, self.numbers))}")
        detail = self.numbers[0] if len(self.numbers) == 1 else self.numbers
        return _WORDS[self.way].format(_COLOUR_NAMES.get(self.numbers, detail))


Habits = tuple[Habit, ...]


def habits_text(habits: Iterable[Habit]) -> str:
    """As pins store them."""
    return "+".join(":".join(map(str, (each.matter, each.way, *each.numbers))) for each in habits)


def habits_from(text: str) -> Habits:
    fields = (each.split(":") for each in text.split("+") if each)
    return tuple(Habit(CauseCode(matter), Way(way), tuple(map(int, numbers))) for matter, way, *numbers in fields)
