"""The sentence for each cause. Any of them can be reworded without changing a count or a table."""

from collections.abc import Iterable, Sequence

from resizecheck.base.causes import AnyCode, Cause, CauseCode, Detail, Trait

TWO_SIDED: dict[str, str] = {
    CauseCode.GRID: "grid",
    CauseCode.NEAREST_MODE: "nearest mode",
    CauseCode.SCALE_FACTOR: "scale factor",
    CauseCode.KERNEL: "kernel",
    CauseCode.UNCHANGED_LENGTH: "unchanged length",
    CauseCode.ANTIALIAS: "widening on downscale",
    CauseCode.SMOOTHING: "Gaussian smoothing first",
    CauseCode.REDUCTION: "integer reduction first",
    CauseCode.COARSE_POSITIONS: "positions",
    CauseCode.ARITHMETIC: "arithmetic",
    CauseCode.LINEAR_LIGHT: "linear light",
    CauseCode.BORDER: "border",
    CauseCode.CLIP_BETWEEN_PASSES: "clipping between passes",
    CauseCode.OVERSHOOT: "clipping of overshoot",
    CauseCode.ALPHA: "alpha",
    CauseCode.VALUE_RANGE: "value range",
    CauseCode.SIZE_RULE: "size rule",
    CauseCode.OUTPUT_DTYPE: "output dtype",
    CauseCode.YUV_MATRIX: "YUV matrix",
    CauseCode.YUV_RANGE: "YUV range",
    CauseCode.YUV_ORDER: "order of U and V",
    CauseCode.YUV_CHROMA: "enlarging of chroma",
    CauseCode.CHANNEL_ORDER: "channels",
    CauseCode.RESIZE_DTYPE: "resized in",
    CauseCode.RESIZE_COUNT: "resizes",
    CauseCode.CROP_WINDOW: "crop",
    CauseCode.PAD_WINDOW: "pad",
    CauseCode.PAD_FILL: "fill of the pad",
    CauseCode.NORMALIZING: "normalising",
    CauseCode.OUTPUT_LAYOUT: "layout",
    CauseCode.OUTPUT_NAME: "the picture is returned as",
}
"""The titles of the causes whose two facts are the value on each side."""
TITLES = {**TWO_SIDED, CauseCode.CLIP_TO_RANGE: "clipping", CauseCode.PASS_ORDER: "pass order"}
_OF_FILES = {
    CauseCode.EXIF_ROTATION: "EXIF orientation",
    CauseCode.TRANSPARENCY: "alpha",
    CauseCode.GREY_FILE: "a grey file",
    CauseCode.PALETTE: "a palette",
    CauseCode.BIT_DEPTH: "bit depth",
    CauseCode.CMYK: "CMYK",
    CauseCode.COLOUR_PROFILE: "ICC profile",
    CauseCode.JPEG_TRANSFORM: "JPEG decoder",
    CauseCode.JPEG_CHROMA: "JPEG decoder",
    CauseCode.JPEG_REDUCTION: "JPEG decoder",
}

# Each {} takes a fact. The parts go in place of {parts}, or else after a colon.
SENTENCES: dict[AnyCode, str] = {
    **{CauseCode(code): f"{title}: {{}} against {{}}" for code, title in TWO_SIDED.items()},
    **{code: f"{title}: {{}} and {{}}" for code, title in _OF_FILES.items()},
    CauseCode.REFUSED_FILE: "it refuses what the other takes: {}",
    CauseCode.TARGET_PLACEMENT: "{}",
    CauseCode.POINT_CONVENTION: "{}",
    CauseCode.BLENDED_LABELS: "labels are blended into new ones, so resize the mask by nearest",
    CauseCode.UNEXPLAINED: "wrong values",
    CauseCode.ROUNDING: "arithmetic inside the derived bound",
    CauseCode.LOW_BITS: "values moved inside the derived rounding bound",
    CauseCode.NEAR_TIE: "a position within rounding of the line between two source pixels",
    CauseCode.ZERO_WEIGHT: "NaN or infinity also spreads through taps of weight 0 at the ends of the kernel's window",
    CauseCode.TIE: "the exact position is on the line between two source pixels, and either choice is legitimate",
    CauseCode.MOVED_TIE: "a position on the line between two source pixels now takes the other one",
    CauseCode.SIZE_TIE: "length times scale factor is exactly on the size rule's line, and floating point decides",
    CauseCode.CLIP_TO_RANGE: "clipping: only one side clips to the range of the {}",
    CauseCode.PASS_ORDER: "pass order: both clip between passes, and they start with different axes",
    CauseCode.FIRST_PASS: "pass order: both clip overshoot between passes, {} first against {} first",
    CauseCode.ALPHA_LOW_BITS: "alpha: colours that are stored times alpha lose their low bits",
    CauseCode.DECODER: "it decodes the file to other pixels than the same picture as an RGB PNG has",
    CauseCode.ALPHA_CHANNEL: "the alpha channels that they return differ",
    CauseCode.DECODER_CHANGED: "the same file is now decoded to other pixels",
    CauseCode.GRID_SHIFT: "grid: the picture is shifted by {} pixels down and {} to the right, at {} times the scale",
    CauseCode.MAGNIFIED_ROUNDING: "the resizes differ by rounding, and this step, which both have, makes that large",
    CauseCode.RANDOM_STEP: "it is random: {}",
    CauseCode.MISPLACED_PATCH: "{} holds the values of {}",
    Detail.IN_THUMBNAIL: "in the thumbnail",
    CauseCode.OTHER_STEP: "{}: {} against {}",
    CauseCode.MISSING_OUTPUT: "it has no output of this name",
    CauseCode.OUTPUT_VALUES: "other values, in an output that no steps describe",
    CauseCode.LAST_BITS: "only the last bits of its floats differ",
    CauseCode.WRONG_GRID: "{}, at {}: up to {} pixels {} of centre",
    CauseCode.GAIN: "all values are {} times what they should be",
    CauseCode.SWAPPED_CHANNELS: "the channels come out in the order {}",
    CauseCode.TRANSPOSED: "rows and columns are swapped",
    CauseCode.OVERSHOOT_WRAPS: "overshoot wraps around in the cast to integers, for lack of a clip",
    CauseCode.LAST_LINE_REPEATED: "the last {} repeats the one before it",
    CauseCode.LINE_REPEATED: "{} repeats the one {} it",
    CauseCode.LAST_LINE_MISSING: "the last {} is missing, and is left at 0",
    CauseCode.RANDOM: "it is random: the same image gave two results, as with augmentation left on",
    CauseCode.KNOWN_BUG: "{}",
    CauseCode.WRONG_SHAPE: "wrong output shape: {} in place of {}",
    CauseCode.WRONG_DTYPE: "wrong output dtype: {} in place of {}",
    CauseCode.NOT_AN_ARRAY: "returns something that is not one array of real numbers",
    CauseCode.CHANGES_INPUT: "changes its input",
    CauseCode.LOST_PIXEL: "loses a source pixel: it lies on the line between two outputs and both drop it",
    CauseCode.INT64_LOW_BITS: "the low bits of int64 values change",
    CauseCode.VALUES_FROM_NOTHING: "a wrong result: it returns {}, although the input has none",
    CauseCode.NOT_DETERMINISTIC: (
        "its output differed from the pin, and on a second call did not: it is not deterministic"
    ),
    CauseCode.STRAY_NONFINITE: "NaN or infinity in the output",
    CauseCode.NONFINITE_TOO_FAR: "NaN or infinity spreads beyond the kernel's reach",
    CauseCode.NONFINITE_WRONG_KIND: "an infinity of the wrong sign, or in place of NaN",
    CauseCode.NONFINITE_LOST: "NaN or infinity of the input is lost",
    CauseCode.DEPENDS_ON_LAYOUT: "the result depends on {}",
    CauseCode.NOT_TRANSPOSE: "the backward pass is not the transpose of the forward pass",
    CauseCode.WRONG_GRADIENT_FORM: "wrong gradient shape or dtype: {} in place of {}",
    CauseCode.NONFINITE_GRADIENT: "NaN or infinity in the gradient",
    CauseCode.GRADIENT_FROM_NOTHING: "a gradient from an empty output",
    CauseCode.FORWARD_PASS_FAILS: "the forward pass fails on other values of the same shape",
    CauseCode.UNSUPPORTED: "{}",
    CauseCode.REFUSES_EMPTY: "a clean refusal: it raises on this empty input or output",
    CauseCode.OTHER_EMPTY_SIZE: "an empty result, though not of the size that was asked for",
    CauseCode.RAISED: "{}",
    CauseCode.DIED: "the process died: {}",
    CauseCode.EXITED: "the process exited with status {}",
    CauseCode.HUNG: "hung",
    CauseCode.OUT_OF_MEMORY: "out of memory",
    CauseCode.GIVEN_UP: "given up after it failed on every case that was tried ({parts})",
    CauseCode.NOT_RUN: "not run: given up after it had to be stopped {} times ({parts})",
    CauseCode.FIXED: "fixed",
    CauseCode.NOW_SUPPORTED: "now supported",
    CauseCode.NO_LONGER_SUPPORTED: "no longer supported",
    Detail.LIST: "",
    Detail.STORED_SENTENCE: "{}",
    Detail.NOT_NEAREST_PIXEL: "values that are not the nearest pixel's",
    Detail.OTHER_SIZE: "another output size",
    Detail.TIME_LIMIT: "no answer in {} s",
    Detail.MEMORY_LIMIT: "stopped after it took {} GB",
    Detail.LAST_WORDS: "its stderr ends: {}",
    Detail.IN_BACKWARD_PASS: "in the backward pass, {parts}",
    Detail.KNOWN_IN: "known bug in {}",
    Detail.UNEXPLAINED_IN: "unexplained in {}",
    Detail.BROKEN: "broken",
    Detail.CHANGED: "changed",
    Detail.BEFORE: "before",
    Detail.STILL_UNFITTED: "changed, and fits no convention before or now ({parts})",
    Detail.CHANGED_UNFITTED: (
        "changed, and no convention fits both outputs closely, so the change cannot be told from rounding"
    ),
    Detail.PINNED_ERROR: "it raised, hung or died",
    Detail.PINNED_UNSUPPORTED: "it did not take this input",
    Detail.PINNED_MISSHAPEN: "no image of the right shape",
    Detail.PINNED_UNFITTED: "an output that fits no convention",
    Detail.UNKNOWN_LEDGER_KEY: "it was pinned with the known bug {}, which this release does not have",
    Detail.NOT_CONFIRMED: "{} could not be confirmed: {}",
    Detail.CHANGED_UNCONFIRMED: "changed where no recipe explains it, so that cannot be told from rounding",
    Detail.AT_NEW_SIZE: "at a size that its code did not name when it was pinned",
    Detail.OTHER_LAYOUT: "unlike on other images, it returns {}",
    Detail.ONE_SHORT: "one pixel off, since floating point lands just beside a whole number",
    Detail.TRUNCATES: "the result is truncated",
    Detail.ENLARGING: "when enlarging",
    Detail.SHRINKING: "when shrinking",
    Detail.MIXED: "when one axis grows and the other shrinks",
    Detail.SAME_SIZE: "at unchanged size",
    Trait.BY_SCALE: "the size comes from a scale factor",
    Trait.CHANNELS: "the channel count is {}",
    Trait.LAYOUT: "the layout is {}",
    Trait.VALUES: "the values are {}",
    Trait.RANK: "the input is {}-D",
    Trait.INPUT_LENGTH_1: "the input {} is 1",
    Trait.OUTPUT_LENGTH_1: "the output {} is 1",
    Trait.OVERFLOW: "values at the end of the range overflow",
    Trait.WRONG_PIXEL: "it takes the wrong source pixel",
    Trait.ROWS_REPEAT: "every output row repeats the first",
    Trait.COLUMNS_REPEAT: "every output column repeats the first",
    # These go on from "the wrong values are".
    Trait.ZERO: "0",
    Trait.TOO_LOW: "too low",
    Trait.TOO_HIGH: "too high",
    Trait.IN_FIRST_LINE: "in the first row or column",
    Trait.IN_LAST_LINE: "in the last row or column",
    Trait.ON_EDGE: "on the outer edge",
    Trait.AT_TIES: "at ties",
}
# What all the cases of a finding can have in common, in the order in which it is said.
_OF_INPUT = (
    *(Trait.BY_SCALE, Trait.CHANNELS, Trait.LAYOUT, Trait.VALUES, Trait.RANK),
    *(Trait.INPUT_LENGTH_1, Trait.OUTPUT_LENGTH_1),
)
_OF_OUTPUT = (Trait.OVERFLOW, Trait.WRONG_PIXEL, Trait.ROWS_REPEAT, Trait.COLUMNS_REPEAT, Detail.STORED_SENTENCE)
_OF_WRONG_VALUES = (
    *(Trait.ZERO, Trait.TOO_LOW, Trait.TOO_HIGH),
    *(Trait.IN_FIRST_LINE, Trait.IN_LAST_LINE, Trait.ON_EDGE, Trait.AT_TIES),
)
DIRECTIONS = (Detail.ENLARGING, Detail.SHRINKING, Detail.MIXED, Detail.SAME_SIZE)

Clause = tuple[str, Sequence[str]]
"""A code and its facts."""


def sentence(cause: Cause) -> str:
    template = SENTENCES[cause.code]
    # A sentence that was read from a file has its parts in it already.
    parts = "" if cause.code is Detail.STORED_SENTENCE else "; ".join(map(sentence, cause.parts))
    pieces = cause.side, template.format(*cause.facts, parts=parts), "" if "{parts}" in template else parts
    return ": ".join(filter(None, pieces))


def bias_between(first: str, second: str | None, bias: float) -> str:
    """`bias` is the first minus the second. Of two sides it names the lower, since arithmetic seldom gains."""
    if second is None:
        return f"{first} is biased {'upward' if bias > 0 else 'downward'} by {abs(bias):.2f} levels on average"
    lower, higher = (first, second) if bias < 0 else (second, first)
    return f"{bias_between(lower, None, -abs(bias))} against {higher}"


def finding_sentence(symptom: str, directions: Sequence[Detail], traits: Iterable[Clause], bias: str = "") -> str:
    """With what all the cases of a finding have in common."""
    shared = sorted(traits)

    def said(kinds: Iterable[AnyCode]) -> list[str]:
        return [SENTENCES[kind].format(*facts, "") for kind in kinds for code, facts in shared if code == kind]

    text = " ".join(filter(None, [symptom, listing([SENTENCES[each] for each in directions], "or")]))
    if bias:
        text += f"; {bias}"
    if where := said(_OF_INPUT):
        text += f", only where {listing(where)}"
    wrong = [f"the wrong values are {listing(said(_OF_WRONG_VALUES))}"] if said(_OF_WRONG_VALUES) else []
    return ": ".join(filter(None, [text, "; ".join(said(_OF_OUTPUT) + wrong)]))


def listing(items: Sequence[str], last: str = "and") -> str:
    """As in `a, b and c`."""
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
