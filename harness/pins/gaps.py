"""The cases on which a pin holds no pixels. Nothing that a resizer does to its pixels there could fail a check."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from resizecheck.base.causes import NO_CAUSE, Cause
from resizecheck.base.verdicts import FAILURES, NO_IMAGE, Verdict
from resizecheck.base.wording import sentence
from resizecheck.judge.judgement import Failure
from resizecheck.pins.digests import digest_of
from resizecheck.pins.pin import Pin, units_of

_NO_ARRAY = f"{digest_of(Failure(Verdict.BUG, NO_CAUSE)):x}"  # an array of the wrong shape has a digest of its own
_NARROW = "choose the input that it takes with the options or settings for dtypes, channels and cases"


class Gaps(NamedTuple):
    refusal: str | None = None
    """Why this is no pin to rely on, with the fix."""
    warning: str | None = None


def gaps_of(pin: Pin, examples: Mapping[Verdict, Cause] | None = None) -> Gaps:
    """Declared `unsupported` input and known bugs are no gaps. `examples` has a cause for each kind of failure."""
    verdicts = {verdict for pinned in pin.dtypes.values() for verdict in pinned.verdicts}
    causes = {verdict: sentence(cause) for verdict, cause in (examples or {}).items()}
    example = f" ({causes[Verdict.ERROR]})" if Verdict.ERROR in causes else ""
    if verdicts <= set(NO_IMAGE):
        return Gaps(f"it gave no image on any case{example}, so there are no pixels to pin. Correct it, or {_NARROW}.")
    if not verdicts & set(FAILURES):
        return Gaps()

    images, errors, no_arrays = Counter[tuple[str, int]](), Counter[tuple[str, int]](), 0
    units = units_of(pin.selection)
    for dtype, behaviours in pin.behaviours.items():
        for (_, channels), each in zip(units, behaviours, strict=True):
            if each.failure == Verdict.BUG and each.digest == _NO_ARRAY:
                no_arrays += not each.known
            elif each.failure == Verdict.ERROR and not each.known:
                errors[dtype, channels] += 1
            elif each.failure != Verdict.UNSUPPORTED:
                images[dtype, channels] += 1
    if no_arrays:
        cause = causes.get(Verdict.BUG, "it returned no array, or wrote into its input")
        return Gaps(
            f"there are no pixels to pin on {no_arrays:,} of {len(units) * len(pin.dtypes):,} cases: {cause}. "
            "Have it return just the image, as one array, and work on a copy of its input."
        )
    failed = sum(errors[format] for format in images)
    if failed > images.total():
        return Gaps(
            f"it gave no image on {failed:,} of {failed + images.total():,} cases{example}, so there are too few "
            f"pixels to pin. Correct it, or {_NARROW}."
        )
    never = [f"{dtype} with {count} channel{'s' if count > 1 else ''}" for dtype, count in errors.keys() - images]
    if not never:
        return Gaps()
    return Gaps(
        warning=f"the pin of {pin.name} holds no pixels for {', '.join(sorted(never))}: it gave no image there."
    )
