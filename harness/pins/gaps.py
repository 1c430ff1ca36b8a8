"""The cases on which a pin holds no pixels. Nothing that a resizer does to its pixels there could fail a check."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

from resizecheck.base.causes import NO_CAUSE, Cause
from resizecheck.base.verdicts import FAILURES, NO_IMAGE, Verdict
from resizecheck.base.wording import sentence
from resizecheck.judge.judgement import Failure
from resizecheck.pins.behaviour import Behaviour
from resizecheck.pins.digests import digest_of
from resizecheck.pins.packing import Unit
from resizecheck.pins.sweeps import SweepPin, units_of

_NO_ARRAY = f"{digest_of(Failure(Verdict.BUG, NO_CAUSE)):x}"  # an array of the wrong shape has a digest of its own
_NARROW = "choose the input that it takes with the options or settings for dtypes, channels and cases"


class Gaps(NamedTuple):
    refusal: str | None = None
    """Why this is no pin to rely on, with the fix."""
    warning: str | None = None


def gaps_of(pin: SweepPin, examples: Mapping[Verdict, Cause] | None = None) -> Gaps:
    """Declared `unsupported` input and known bugs are no gaps. `examples` has a cause for each kind of failure."""
    verdicts = {verdict for pinned in pin.held.dtypes.values() for verdict in pinned.verdicts}
    causes = {verdict: sentence(cause) for verdict, cause in (examples or {}).items()}
    example = f" ({causes[Verdict.ERROR]})" if Verdict.ERROR in causes else ""
    if verdicts <= set(NO_IMAGE):
        return Gaps(f"it gave no image on any case{example}, so there are no pixels to pin. Correct it, or {_NARROW}.")
    if not verdicts & set(FAILURES):
        return Gaps()

    images, errors, no_arrays = Counter[tuple[str, int]](), Counter[tuple[str, int]](), 0
    for (dtype, (_, channels)), each in _behaviours(pin):
        if each.failure == Verdict.BUG and each.digest == _NO_ARRAY:
            no_arrays += not each.known
        elif each.failure == Verdict.ERROR and not each.known:
            errors[dtype, channels] += 1
        elif each.failure != Verdict.UNSUPPORTED:
            images[dtype, channels] += 1
    if no_arrays:
        cause = causes.get(Verdict.BUG, "it returned no array, or wrote into its input")
        cases = sum(map(len, pin.held.behaviours.values()))
        return Gaps(
            f"there are no pixels to pin on {no_arrays:,} of {cases:,} cases: {cause}. "
            "Have it return just the image, as one array, and work on a copy of its input."
        )
    failed = sum(errors[format] for format in images)
    if failed > images.total():
        return Gaps(
            f"it gave no image on {failed:,} of {failed + images.total():,} cases{example}, so there are too few "
            f"pixels to pin. Correct it, or {_NARROW}."
        )
    never = [f"{dtype} with {count} channel{'s' if count > 1 else ''}" for dtype, count in errors.keys() - images]
    gaps = [f"for {', '.join(sorted(never))}"] if never else []
    gaps += [f"on {failed:,} of {failed + images.total():,} cases"] if failed else []
    return Gaps(
        warning=f"the pin of {pin.name} holds no pixels {' or '.join(gaps)}: it gave no image there." if gaps else None
    )


def loss_from(earlier: SweepPin | None, pin: SweepPin, examples: Mapping[Verdict, Cause]) -> str | None:
    """Why it must not replace the earlier pin, if it fails where that has pixels."""
    if earlier is None or Verdict.ERROR not in examples:
        return None
    had = {unit for unit, each in _behaviours(earlier) if not each.failure}
    lost = [unit for unit, each in _behaviours(pin) if each.failure == Verdict.ERROR and not each.known and unit in had]
    return lost_pixels(len(lost), str(lost[0][1][0]), sentence(examples[Verdict.ERROR])) if lost else None


def lost_pixels(count: int, example: str, cause: str) -> str:
    return (
        f"it now gives no image on {count:,} of the cases on which its pin has pixels, such as {example} ({cause}), so "
        "the pin was left as it is. Correct the code. If that is intended, first run: resizecheck pin --remove NAME"
    )


def cannot_vouch(case: str) -> str:
    return (
        f"a number that is new in its code points to the size {case}, which its pin lacks, and no convention or recipe "
        "says what it gave there. Check that the change is meant, and pin it again."
    )


def fewer_cases(name: str) -> str:
    return f"the new pin of {name} lacks some of the inputs that the old one had, since others were asked for."


def _behaviours(pin: SweepPin) -> Iterator[tuple[tuple[str, Unit], Behaviour]]:
    """Each with its dtype, case and channel count."""
    units = units_of(pin.held.selection)
    for dtype, behaviours in pin.held.behaviours.items():
        yield from zip(product([dtype], units), behaviours, strict=True)
