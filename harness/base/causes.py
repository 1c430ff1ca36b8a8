"""Why an output differs, as data. Only `wording` makes a sentence of it, and no code reads a sentence.

Results store these words, so they may be added to but never renamed.
"""

from collections.abc import Callable, Iterable, Iterator
from enum import auto
from typing import NamedTuple

from resizecheck.base.words import Word


class CauseCode(Word):
    """Names a cause."""

    UNEXPLAINED = auto()
    """Nothing names the cause."""

    # Arithmetic and ties
    ROUNDING = auto()
    """The difference is inside the rounding bound."""
    LOW_BITS = auto()
    """Against a pin: values moved inside the rounding bound."""
    ZERO_WEIGHT = auto()
    """A NaN or infinity also spreads through taps of weight 0."""
    TIE = auto()
    """A position is exactly on the line between two source pixels."""
    NEAR_TIE = auto()
    """A position is within rounding of that line."""
    MOVED_TIE = auto()
    """Against a pin: a position on that line now takes the other pixel."""
    SIZE_TIE = auto()
    """Length times scale factor is exactly where the size rule changes its answer."""

    # The parts in which two conventions differ
    GRID = auto()
    """Where in the source each output pixel lies."""
    NEAREST_MODE = auto()
    """Whether a position is rounded, floored or raised to a pixel."""
    SCALE_FACTOR = auto()
    """Whether a scale factor is used as given, or worked out again from the sizes."""
    KERNEL = auto()
    """How neighbouring pixels are weighted."""
    UNCHANGED_LENGTH = auto()
    """Whether an axis that keeps its length is copied or resampled."""
    ANTIALIAS = auto()
    """Whether the kernel widens when shrinking."""
    SMOOTHING = auto()
    """Whether a Gaussian blur comes first."""
    BORDER = auto()
    """What is read outside the image."""
    SIZE_RULE = auto()
    """How length times scale factor becomes a whole number."""
    OUTPUT_DTYPE = auto()
    """Against a pin or an older release: the result's dtype."""
    CLIP_BETWEEN_PASSES = auto()
    """Whether the first pass is clipped to the dtype's range."""
    CLIP_TO_RANGE = auto()
    """Whether the result is clipped to the range of the dtype or of the input."""
    OVERSHOOT = auto()
    """In `explain`: the clipping of each side."""
    PASS_ORDER = auto()
    """Which axis goes first, where both clip between passes."""
    FIRST_PASS = auto()
    """In `explain`: the axis that each side resizes first."""
    ALPHA = auto()
    """Whether colours are weighted by alpha."""
    ALPHA_LOW_BITS = auto()
    """The bits that weighting by alpha costs."""
    VALUE_RANGE = auto()
    """Whether integers come back divided by their type's maximum: 0 to 1, or -1 to 1 for signed types."""
    REDUCTION = auto()
    """Whether blocks of pixels are averaged first."""
    COARSE_POSITIONS = auto()
    """Whether positions are held in fixed point: a table of phases, or a step with few bits."""
    ARITHMETIC = auto()
    """Weights or sums so coarse that they cost more than rounding may."""
    LINEAR_LIGHT = auto()
    """Whether values are turned into linear light first."""

    # The stages in which two pipelines differ, beside the size rule and the resize
    DECODER = auto()
    """The pixels that a file is decoded to."""
    DECODER_CHANGED = auto()
    """Those pixels, now and when it was pinned."""
    EXIF_ROTATION = auto()
    """Whether a picture is turned upright."""
    ALPHA_CHANNEL = auto()
    """Two pipelines return an alpha channel, and its values differ."""
    TRANSPARENCY = auto()
    """What becomes of the transparent parts of a file."""
    GREY_FILE = auto()
    """What becomes of a grey file."""
    PALETTE = auto()
    """What becomes of a file with a palette."""
    BIT_DEPTH = auto()
    """How 16 bits become 8."""
    CMYK = auto()
    """How inks become colours."""
    COLOUR_PROFILE = auto()
    """Whether a file's colour profile is applied."""
    JPEG_TRANSFORM = auto()
    """Whether a JPEG is decoded with the accurate cosine transform or with the fast one."""
    JPEG_CHROMA = auto()
    """How the colours of a JPEG, which are stored at half its resolution, are enlarged."""
    JPEG_REDUCTION = auto()
    """Whether a large JPEG is decoded at a part of its size."""
    REFUSED_FILE = auto()
    """One side raises on a kind of file that the other takes."""
    YUV_MATRIX = auto()
    """The standard by which YUV becomes RGB."""
    YUV_RANGE = auto()
    """Whether black and white are 16 and 235, or 0 and 255."""
    YUV_ORDER = auto()
    """Whether U and V are swapped."""
    YUV_CHROMA = auto()
    """How U and V, which have half the resolution, are enlarged."""
    TARGET_PLACEMENT = auto()
    """Where a mask, boxes or points are put against the picture. Its errors are in pixels of the output."""
    POINT_CONVENTION = auto()
    """Whether coordinates are counted from pixel centres or from corners. Its errors are in pixels of the output."""
    BLENDED_LABELS = auto()
    """A mask is resized as a picture is, so that labels are mixed into new ones."""
    CHANNEL_ORDER = auto()
    """The order of the colours, or grey."""
    RESIZE_DTYPE = auto()
    """Whether the resize runs in uint8 or in floats."""
    CROP_WINDOW = auto()
    """The size or the place of a crop."""
    PAD_WINDOW = auto()
    """The size or the place of a pad."""
    PAD_FILL = auto()
    """What fills the pad."""
    NORMALIZING = auto()
    """Scale, mean or deviation."""
    OUTPUT_LAYOUT = auto()
    """The order of the axes, the batch axis or the dtype."""
    RESIZE_COUNT = auto()
    """How many resizes there are. Its facts are the sizes that each side goes through."""
    GRID_SHIFT = auto()
    """Where a measured grid puts the picture. Its facts are the pixels down and to the right, and the scale."""
    MAGNIFIED_ROUNDING = auto()
    """Two resizes differ by rounding, and a curve or the image's own statistics make that large."""
    RANDOM_STEP = auto()
    """A step that is drawn anew for each call, as in training."""
    OTHER_STEP = auto()
    """A step that has no code of its own. Its facts are the stage, and what each side does in it."""
    MISSING_OUTPUT = auto()
    """Only one side returns an output of this name."""
    OUTPUT_NAME = auto()
    """The name under which the main picture is returned."""
    OUTPUT_VALUES = auto()
    """The values of an output that is no picture. Its errors are in that output's own units."""
    LAST_BITS = auto()
    """The same, where only the last bits of floats differ."""

    # Bugs
    WRONG_GRID = auto()
    """The kernel is a known or a measured one, at positions that no library offers. Its facts are the kernel, the
    measured formula and the distance."""
    GAIN = auto()
    """The right image, but scaled in value."""
    SWAPPED_CHANNELS = auto()
    """The right image, with its channels in another order."""
    TRANSPOSED = auto()
    """The right image, with rows and columns exchanged."""
    OVERSHOOT_WRAPS = auto()
    """Overshoot is cast to an integer without a clip."""
    LAST_LINE_REPEATED = auto()
    """The last row or column repeats the one before."""
    LINE_REPEATED = auto()
    """Another row or column than the last repeats its neighbour. Its facts are its place and the neighbour's side."""
    LAST_LINE_MISSING = auto()
    """The last row or column is left at 0."""
    MISPLACED_PATCH = auto()
    """A patch or a tile holds the values of another. Its facts are the two places."""
    RANDOM = auto()
    """Two calls of a pipeline on one input differ."""
    KNOWN_BUG = auto()
    """A ledger entry predicts the output. `known_bugs` has its key."""
    WRONG_SHAPE = auto()
    """The result has another shape than was asked for."""
    WRONG_DTYPE = auto()
    """The result has another dtype than was promised."""
    NOT_AN_ARRAY = auto()
    """The result is no array."""
    CHANGES_INPUT = auto()
    """The call writes into its input."""
    LOST_PIXEL = auto()
    """A source pixel on the line between two outputs goes to neither."""
    INT64_LOW_BITS = auto()
    """The right pixel is picked, but its low bits change."""
    VALUES_FROM_NOTHING = auto()
    """An empty input gives values."""
    NOT_DETERMINISTIC = auto()
    """Two calls of a resizer on one input differ."""
    STRAY_NONFINITE = auto()
    """NaN or infinity comes out, and none went in."""
    NONFINITE_TOO_FAR = auto()
    """A NaN or infinity spreads too far."""
    NONFINITE_WRONG_KIND = auto()
    """A NaN or infinity changes its kind or sign."""
    NONFINITE_LOST = auto()
    """A NaN or infinity is lost."""
    DEPENDS_ON_LAYOUT = auto()
    """The result changes with the layout."""
    NOT_TRANSPOSE = auto()
    """The backward pass is not the transpose of the forward pass."""
    WRONG_GRADIENT_FORM = auto()
    """The gradient has the wrong shape or dtype."""
    NONFINITE_GRADIENT = auto()
    """The gradient holds NaN or infinity."""
    GRADIENT_FROM_NOTHING = auto()
    """An empty output gives a gradient."""
    FORWARD_PASS_FAILS = auto()
    """In a gradient check, the forward pass fails on other values of the same shape."""

    # No image
    UNSUPPORTED = auto()
    """The library is declared not to take the input."""
    REFUSES_EMPTY = auto()
    """It raises on empty input or output."""
    OTHER_EMPTY_SIZE = auto()
    """It returns an empty result of another size."""
    RAISED = auto()
    """The call raised an exception."""
    DIED = auto()
    """Its process crashed."""
    EXITED = auto()
    """It ended its process."""
    HUNG = auto()
    """It outlasted the timeout."""
    OUT_OF_MEMORY = auto()
    """It took more memory than is allowed."""
    GIVEN_UP = auto()
    """It was no longer called, after it always failed."""
    NOT_RUN = auto()
    """It was no longer called, after it was stopped too often."""

    # Drift
    FIXED = auto()
    """The old output was wrong, and the new one is right."""
    NOW_SUPPORTED = auto()
    """Only the new side takes the input."""
    NO_LONGER_SUPPORTED = auto()
    """Only the old side takes the input."""


class Detail(Word):
    """Says more about a cause, and names none."""

    LIST = auto()
    """Several causes side by side. It never appears in results."""
    STORED_SENTENCE = auto()
    """The sentence of results that were stored without codes. Their codes are worked out when they are opened."""
    NOT_NEAREST_PIXEL = auto()
    """A value is not that of the nearest pixel."""
    OTHER_SIZE = auto()
    """The output has another size."""
    TIME_LIMIT = auto()
    """The seconds after which the call was stopped."""
    MEMORY_LIMIT = auto()
    """The gigabytes at which the call was stopped."""
    LAST_WORDS = auto()
    """The end of a program's stderr."""
    IN_BACKWARD_PASS = auto()
    """The error came in the backward pass."""
    KNOWN_IN = auto()
    """In `explain`, and for pipelines: the side that has a known bug."""
    UNEXPLAINED_IN = auto()
    """The same for a new bug."""
    BROKEN = auto()
    """The old output was right, and the new one is not."""
    CHANGED = auto()
    """The old and the new output differ."""
    BEFORE = auto()
    """What the old output did."""
    STILL_UNFITTED = auto()
    """Neither the old nor the new output fits a convention."""
    CHANGED_UNFITTED = auto()
    """An output that fits no convention has changed."""
    PINNED_ERROR = auto()
    """The pin holds an error."""
    PINNED_UNSUPPORTED = auto()
    """The pin holds a refusal."""
    PINNED_MISSHAPEN = auto()
    """The pin holds an output of the wrong form."""
    PINNED_UNFITTED = auto()
    """The pin holds an output that fits no convention."""
    UNKNOWN_LEDGER_KEY = auto()
    """The pin names a known bug that this release does not have."""
    TRUNCATES = auto()
    """The result is cut down to an integer, not rounded."""
    NOT_CONFIRMED = auto()
    """A pipeline's stages could not be confirmed."""
    OTHER_LAYOUT = auto()
    """A pipeline's output has another layout than its recipe."""
    IN_THUMBNAIL = auto()
    """The difference is in the thumbnail that comes with a pipeline's tiles."""
    ONE_SHORT = auto()
    """The side on which floating point moves a size by a pixel."""
    CHANGED_UNCONFIRMED = auto()
    """A pipeline whose stages could not be confirmed has changed."""
    AT_NEW_SIZE = auto()
    """The case is not in the pin. It comes from a number that is new in the code, and is held to what was pinned."""
    ENLARGING = auto()
    """A new bug shows only when enlarging."""
    SHRINKING = auto()
    """It shows only when shrinking."""
    MIXED = auto()
    """It shows only when one axis grows and the other shrinks."""
    SAME_SIZE = auto()
    """It shows only at an unchanged size."""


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
