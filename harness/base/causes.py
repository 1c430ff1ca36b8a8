"""Why an output differs, as data. Only `wording` makes a sentence of it, and no code reads a sentence.

docs/causes.md says what each word means. Results store them, so they may be added to but never renamed.
"""

from collections.abc import Callable, Iterable, Iterator
from enum import auto
from typing import NamedTuple

from resizecheck.base.words import Word


class CauseCode(Word):
    """Names a cause."""

    UNEXPLAINED = auto()
    # Arithmetic and ties
    ROUNDING, LOW_BITS, NEAR_TIE, ZERO_WEIGHT = auto(), auto(), auto(), auto()
    TIE, MOVED_TIE, SIZE_TIE = auto(), auto(), auto()
    # The parts in which two conventions differ
    GRID, NEAREST_MODE, SCALE_FACTOR, KERNEL, UNCHANGED_LENGTH = auto(), auto(), auto(), auto(), auto()
    ANTIALIAS, SMOOTHING, BORDER, SIZE_RULE, OUTPUT_DTYPE = auto(), auto(), auto(), auto(), auto()
    CLIP_BETWEEN_PASSES, CLIP_TO_RANGE, OVERSHOOT, PASS_ORDER, FIRST_PASS = auto(), auto(), auto(), auto(), auto()
    ALPHA, ALPHA_LOW_BITS, VALUE_RANGE = auto(), auto(), auto()
    REDUCTION, COARSE_POSITIONS, LINEAR_LIGHT = auto(), auto(), auto()
    # The stages in which two pipelines differ, beside the size rule and the resize
    DECODER, DECODER_CHANGED, EXIF_ROTATION, CHANNEL_ORDER, RESIZE_DTYPE = auto(), auto(), auto(), auto(), auto()
    CROP_WINDOW, PAD_WINDOW, PAD_FILL, NORMALIZING, OUTPUT_LAYOUT = auto(), auto(), auto(), auto(), auto()
    # Bugs
    WRONG_GRID, GAIN, SWAPPED_CHANNELS, TRANSPOSED = auto(), auto(), auto(), auto()
    OVERSHOOT_WRAPS, LAST_LINE_REPEATED, LAST_LINE_MISSING, RANDOM = auto(), auto(), auto(), auto()
    KNOWN_BUG, WRONG_SHAPE, WRONG_DTYPE, NOT_AN_ARRAY, CHANGES_INPUT = auto(), auto(), auto(), auto(), auto()
    LOST_PIXEL, INT64_LOW_BITS, VALUES_FROM_NOTHING, NOT_DETERMINISTIC = auto(), auto(), auto(), auto()
    STRAY_NONFINITE, NONFINITE_TOO_FAR, NONFINITE_WRONG_KIND, NONFINITE_LOST = auto(), auto(), auto(), auto()
    DEPENDS_ON_LAYOUT, NOT_TRANSPOSE, WRONG_GRADIENT_FORM, NONFINITE_GRADIENT = auto(), auto(), auto(), auto()
    GRADIENT_FROM_NOTHING, FORWARD_PASS_FAILS = auto(), auto()
    # No image
    UNSUPPORTED, REFUSES_EMPTY, OTHER_EMPTY_SIZE = auto(), auto(), auto()
    RAISED, DIED, EXITED, HUNG, OUT_OF_MEMORY = auto(), auto(), auto(), auto(), auto()
    GIVEN_UP, NOT_RUN = auto(), auto()
    # Drift
    FIXED, NOW_SUPPORTED, NO_LONGER_SUPPORTED = auto(), auto(), auto()


class Detail(Word):
    """Says more about a cause, and names none."""

    LIST, STORED_SENTENCE = auto(), auto()
    NOT_NEAREST_PIXEL, OTHER_SIZE, TIME_LIMIT, MEMORY_LIMIT = auto(), auto(), auto(), auto()
    IN_BACKWARD_PASS, KNOWN_IN, UNEXPLAINED_IN = auto(), auto(), auto()
    BROKEN, CHANGED, BEFORE, STILL_UNFITTED, CHANGED_UNFITTED = auto(), auto(), auto(), auto(), auto()
    PINNED_ERROR, PINNED_UNSUPPORTED, PINNED_MISSHAPEN, PINNED_UNFITTED = auto(), auto(), auto(), auto()
    UNKNOWN_LEDGER_KEY, TRUNCATES = auto(), auto()
    NOT_CONFIRMED, OTHER_LAYOUT, ONE_SHORT, CHANGED_UNCONFIRMED = auto(), auto(), auto(), auto()
    ENLARGING, SHRINKING, MIXED, SAME_SIZE = auto(), auto(), auto(), auto()


class Trait(Word):
    """Something special about a case or its wrong values. A finding reports those that all its cases share."""

    BY_SCALE, CHANNELS, LAYOUT, VALUES, RANK = auto(), auto(), auto(), auto(), auto()
    INPUT_LENGTH_1, OUTPUT_LENGTH_1 = auto(), auto()
    IN_FIRST_LINE, IN_LAST_LINE, ON_EDGE, AT_TIES = auto(), auto(), auto(), auto()
    ZERO, TOO_LOW, TOO_HIGH, OVERFLOW, WRONG_PIXEL = auto(), auto(), auto(), auto(), auto()
    ROWS_REPEAT, COLUMNS_REPEAT = auto(), auto()


AnyCode = CauseCode | Detail | Trait


class Cause(NamedTuple):
    code: AnyCode
    facts: tuple[str, ...] = ()
    """What its sentence quotes: a message, two shapes, or the value on each side."""
    parts: tuple["Cause", ...] = ()
    side: str = ""
    """The resizer that it concerns, if that is just one of a pair."""

    def of(self, side: str) -> "Cause":
        return Cause(self.code, self.facts, self.parts, side)

    def within(self, code: AnyCode, *facts: str) -> "Cause":
        return Cause(code, facts, (self,))

    def with_facts(self, change: Callable[[str], str]) -> "Cause":
        parts = tuple([part.with_facts(change) for part in self.parts])
        return Cause(self.code, tuple(map(change, self.facts)), parts, self.side)

    def flattened(self, side: str = "") -> Iterator["Cause"]:
        """Itself and all within it, in the order of its sentence, each with the side that it concerns."""
        if self.code is not Detail.LIST:
            yield Cause(self.code, self.facts, (), self.side or side)
        for part in self.parts:
            yield from part.flattened(self.side or side)

    def has(self, code: AnyCode) -> bool:
        return any(part.code is code for part in self.flattened())

    @property
    def first_named(self) -> CauseCode:
        """What results give as `cause_code`."""
        return next((part.code for part in self.flattened() if isinstance(part.code, CauseCode)), CauseCode.UNEXPLAINED)


def joined(causes: Iterable[Cause]) -> Cause:
    parts = tuple(causes)
    return parts[0] if len(parts) == 1 else Cause(Detail.LIST, (), parts)


NO_CAUSE = joined(())
ROUNDING, NEAR_TIE, TIE = Cause(CauseCode.ROUNDING), Cause(CauseCode.NEAR_TIE), Cause(CauseCode.TIE)
SIZE_TIE, ZERO_WEIGHT = Cause(CauseCode.SIZE_TIE), Cause(CauseCode.ZERO_WEIGHT)
