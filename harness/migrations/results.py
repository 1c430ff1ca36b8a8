"""Results of the first release, whose causes are only a sentence. They gain their codes when they are opened.

The phrases here are that release's, and do not follow `wording`. Nothing else reads a sentence.
"""

import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from resizecheck.base.causes import AnyCode, Cause, CauseCode, Detail, Trait
from resizecheck.base.verdicts import Verdict
from resizecheck.results import CausePart

_PHRASES: dict[str, AnyCode] = {
    "arithmetic inside": CauseCode.ROUNDING, "values moved inside": CauseCode.LOW_BITS,
    "a position within rounding": CauseCode.NEAR_TIE, "NaN or infinity also": CauseCode.ZERO_WEIGHT,
    "the exact position is": CauseCode.TIE, "a position on the line": CauseCode.MOVED_TIE,
    "length times scale": CauseCode.SIZE_TIE, "size rule:": CauseCode.SIZE_RULE, "grid:": CauseCode.GRID,
    "nearest mode:": CauseCode.NEAREST_MODE, "scale factor:": CauseCode.SCALE_FACTOR, "kernel:": CauseCode.KERNEL,
    "unchanged length:": CauseCode.UNCHANGED_LENGTH, "widening on downscale:": CauseCode.ANTIALIAS,
    "Gaussian smoothing first:": CauseCode.SMOOTHING, "border:": CauseCode.BORDER,
    "clipping between passes:": CauseCode.CLIP_BETWEEN_PASSES, "clipping:": CauseCode.CLIP_TO_RANGE,
    "clipping of overshoot:": CauseCode.OVERSHOOT, "pass order: both clip between": CauseCode.PASS_ORDER,
    "pass order: both clip overshoot": CauseCode.FIRST_PASS, "alpha: colours": CauseCode.ALPHA_LOW_BITS,
    "alpha:": CauseCode.ALPHA, "value range:": CauseCode.VALUE_RANGE, "output dtype:": CauseCode.OUTPUT_DTYPE,
    "known bug in": CauseCode.KNOWN_BUG, "wrong output shape": CauseCode.WRONG_SHAPE,
    "wrong output dtype": CauseCode.WRONG_DTYPE, "returns something that": CauseCode.NOT_AN_ARRAY,
    "changes its input": CauseCode.CHANGES_INPUT, "loses a source pixel": CauseCode.LOST_PIXEL,
    "the low bits of int64": CauseCode.INT64_LOW_BITS, "a wrong result:": CauseCode.VALUES_FROM_NOTHING,
    "its output differed": CauseCode.NOT_DETERMINISTIC, "NaN or infinity in the output": CauseCode.STRAY_NONFINITE,
    "NaN or infinity spreads": CauseCode.NONFINITE_TOO_FAR, "an infinity of": CauseCode.NONFINITE_WRONG_KIND,
    "NaN or infinity of": CauseCode.NONFINITE_LOST, "the result depends on": CauseCode.DEPENDS_ON_LAYOUT,
    "the backward pass is not": CauseCode.NOT_TRANSPOSE, "wrong gradient shape": CauseCode.WRONG_GRADIENT_FORM,
    "NaN or infinity in the gradient": CauseCode.NONFINITE_GRADIENT, "a gradient from": CauseCode.GRADIENT_FROM_NOTHING,
    "the forward pass fails": CauseCode.FORWARD_PASS_FAILS, "a clean refusal": CauseCode.REFUSES_EMPTY,
    "an empty result": CauseCode.OTHER_EMPTY_SIZE, "the process died": CauseCode.DIED,
    "the process exited": CauseCode.EXITED, "hung:": CauseCode.HUNG, "out of memory:": CauseCode.OUT_OF_MEMORY,
    "given up after it failed": CauseCode.GIVEN_UP, "not run:": CauseCode.NOT_RUN, "fixed:": CauseCode.FIXED,
    "now supported:": CauseCode.NOW_SUPPORTED, "no longer supported:": CauseCode.NO_LONGER_SUPPORTED,
}  # fmt: skip
_PHRASE = re.compile(f"(?:^|(?<=[:;,] ))({'|'.join(map(re.escape, _PHRASES))})")
_WITHOUT_PHRASE: dict[str, AnyCode] = {Verdict.UNSUPPORTED: CauseCode.UNSUPPORTED, Verdict.ERROR: CauseCode.RAISED}

DIRECTIONS = {
    "when enlarging": Detail.ENLARGING,
    "when shrinking": Detail.SHRINKING,
    "when one axis grows and the other shrinks": Detail.MIXED,
    "at unchanged size": Detail.SAME_SIZE,
}
# Only the traits that imply others, or are implied, have to be understood.
_TRAITS = {
    "the output width is 1": Cause(Trait.OUTPUT_LENGTH_1, ("width",)),
    "the output height is 1": Cause(Trait.OUTPUT_LENGTH_1, ("height",)),
    "the wrong values are in the first row or column": Cause(Trait.IN_FIRST_LINE),
    "the wrong values are in the last row or column": Cause(Trait.IN_LAST_LINE),
    "the wrong values are on the outer edge": Cause(Trait.ON_EDGE),
    "every output row repeats the first": Cause(Trait.ROWS_REPEAT),
    "every output column repeats the first": Cause(Trait.COLUMNS_REPEAT),
}


def add_codes(data: dict[str, Any]) -> None:
    """Adds the keys that the first release did not write."""
    findings = [each for row in (*data["results"], *data["scale_results"]) for each in row["findings"]]
    explained = [each for one in data.get("explanations", ()) for each in (one, *one["shares"])]
    for record in (*findings, *explained):
        if "cause_code" not in record:
            cause = stored_cause(record["cause"], record["verdict"], record.get("known_bugs", ()))
            record["cause_code"] = cause.first_named.value if record["cause"] else ""
            record["cause_parts"] = list(map(asdict, CausePart.all_of(cause)))
    for resizer in data["resizers"]:
        resizer.setdefault("fitted", resizer["library"] in ("py", "files"))


def stored_cause(text: str, verdict: str, known_bugs: Sequence[str] = ()) -> Cause:
    codes = [_PHRASES[phrase] for phrase in _PHRASE.findall(text)] + ([CauseCode.KNOWN_BUG] if known_bugs else [])
    codes = codes or [_WITHOUT_PHRASE.get(verdict, CauseCode.UNEXPLAINED)]
    return Cause(Detail.STORED_SENTENCE, (text,), tuple(map(Cause, codes)))


def stored_trait(text: str) -> Cause:
    return _TRAITS.get(text, Cause(Detail.STORED_SENTENCE, (text,)))
