"""What `explain` found, in plain sentences."""

from resizecheck.base.causes import CauseCode
from resizecheck.base.verdicts import Verdict, worst
from resizecheck.reports.blocks import (
    BlankLine,
    Block,
    Bullet,
    Heading,
    InlineCode,
    Report,
    Text,
    first_few,
)
from resizecheck.reports.images import MOST_IMAGES, how_to_ask_a_model, worst_first, worst_line
from resizecheck.reports.meanings import CAUSE_MEANINGS
from resizecheck.reports.text import counted, error
from resizecheck.reports.upstream import whereabouts_in
from resizecheck.results import Explanation, Remedy, Results, Row, Share

_BAND = 0.1  # of the shorter side: what still counts as the edge
_LEFT_OVER = 0.02


def headline(results: Results) -> str:
    both, images = " and ".join(each.name for each in results.resizers), results.explanations
    compared = [each for each in images if each.verdict != Verdict.UNSUPPORTED]
    verdict = worst(each.verdict for each in compared)
    if not compared:
        return f"{both} cannot be compared on these images."
    if verdict is Verdict.EXACT:
        return f"{both} give the same values on {counted(len(compared), 'image')}."
    cases = f"{sum(each.verdict == verdict for each in compared):,} of {counted(len(images), 'image')}"
    return f"{both} differ{' only' if verdict is Verdict.ROUNDING else ''} by {verdict} on {cases}."


def describe(results: Results) -> Report:
    sections: list[list[Block]] = [
        [Heading((InlineCode(each.image), f": {heading(each)}")), *map(Bullet, image_lines(results, each))]
        for each in worst_first(results.explanations)
    ]
    more = f"Those are the worst. --verbose also shows the other {len(sections) - MOST_IMAGES:,}."
    listed = first_few(sections, MOST_IMAGES, "The other images", BlankLine(), more)
    return Report(headline(results), [worst_line(results), *listed, BlankLine(), *how_to_ask_a_model(results)])


def heading(found: Explanation) -> str:
    source, _, target = found.case.partition("/")[0].partition(":")
    return f"{source} to {target} (height x width), {found.dtype}, {counted(found.channels, 'channel')}"


def image_lines(results: Results, found: Explanation) -> list[Text]:
    first, second = (each.name for each in results.resizers)
    lines: list[Text] = ["It was decoded once, and both sides got the same pixels."]
    lines += [f"Note: {note}." for note in found.conversions]
    differing = sum(share.values for share in found.shares)
    is_rescaled = bool(found.values) and any(_rescaled(found, row) for row in results.results)
    if is_rescaled:
        lines.append(
            "convention: only one side divides by the dtype's maximum. The figures below are with that undone."
        )
    if not found.values:
        lines.append(f"The two cannot be compared ({found.verdict}): {found.cause}.")
    elif not differing:
        lines.append(f"{first} and {second} give the same {found.values:,} values.")
    else:
        largest = _at_most(found, max(share.largest_error for share in found.shares))
        part = f"{_percent(differing, found.values)} of the values ({differing:,} of {found.values:,})"
        lines.append(f"{first} and {second} differ in {part}, {largest}.{_over_one_level(found.over_one_level)}")
        lines += [_share_line(found, share, differing) for share in found.shares]
        steps = found.rounding_steps.items()
        lines += [f"Their arithmetic differs in {step}: {ours}, against {theirs}." for step, (ours, theirs) in steps]
        lines += [_remedy_line(found, remedy) for remedy in found.remedies]
        lines += [] if found.remedies or is_rescaled else [_without_remedy(found, first)]
    bug_is_listed = any(share.verdict == Verdict.BUG for share in found.shares)
    if found.values and found.verdict == Verdict.BUG and not bug_is_listed:
        lines.append(f"Apart from how the two compare, there is a bug: {found.cause}.")
    lines += whereabouts_in(results, *(each for _, each in results.findings() if each.symptom == found.cause))
    return [*lines, f"Picture: {found.picture}"] if found.picture else lines


def _rescaled(found: Explanation, row: Row) -> bool:
    parts = (part for finding in row.findings for part in finding.cause_parts)
    return row.dtype == found.dtype and any(part.code == CauseCode.VALUE_RANGE for part in parts)


def _share_line(found: Explanation, share: Share, differing: int) -> str:
    meaning = CAUSE_MEANINGS.get(share.cause_code, "")
    cause = share.cause.removeprefix(f"{share.verdict}: ")  # the line starts with that word already
    part = f"{_percent(share.values, differing)} of those ({share.values:,})"
    largest = _at_most(found, share.largest_error)
    return f"{share.verdict}: {part}, {largest}, {_where(found, share)}: {cause}. {meaning}".rstrip()


def _where(found: Explanation, share: Share) -> str:
    height, width = map(int, found.case.partition("/")[0].partition(":")[2].split("x"))
    top, left, bottom, right = share.box
    if share.inset <= max(_BAND * min(height, width), 1):
        return f"all within {counted(share.inset, 'pixel')} of the edge"
    if (bottom - top + 1) * (right - left + 1) < height * width / 2:
        return f"in rows {top} to {bottom} and columns {left} to {right}"
    return "across the image"


def _remedy_line(found: Explanation, remedy: Remedy) -> str:
    if remedy.verdict in (Verdict.EXACT, Verdict.ROUNDING):
        left = "no difference is left" if remedy.verdict == Verdict.EXACT else "only rounding is left"
    else:
        left = f"{counted(remedy.values, 'value')} still differ for another cause than rounding ({remedy.verdict})"
    largest = f", by at most {_amount(found, remedy.largest_error)}" if remedy.verdict != Verdict.EXACT else ""
    before = sum(share.values for share in found.shares if share.verdict != Verdict.ROUNDING)
    over = _over_one_level(remedy.over_one_level)
    verb = "remove" if remedy.values <= _LEFT_OVER * before else "reduce"
    return f"To {verb} it, change {remedy.replaces} to {remedy.name} ({remedy.change}): then {left}{largest}.{over}"


def _over_one_level(count: int | None) -> str:
    """A sentence after a space. The other counts go by cause, and so include values that are just one level off."""
    return f" Of all values, {count:,} differ{'s' * (count == 1)} by more than 1 level." if count else ""


def _without_remedy(found: Explanation, first: str) -> str:
    first_share = found.shares[0]
    if first_share.verdict == Verdict.ROUNDING:
        return "This is only rounding. For equal bits, use the same call on both sides."
    is_border = first_share.verdict == Verdict.BORDER
    crop = f" Cropping {counted(first_share.inset, 'pixel')} from each edge does." if is_border else ""
    return f"No option of either side removes it.{crop} resizecheck match looks for {first} in other libraries."


def _at_most(found: Explanation, size: float) -> str:
    """Values that differ by no finite amount have NaN or infinity on one side."""
    return f"by at most {_amount(found, size)}" if size else "by a NaN or infinity"


def _amount(found: Explanation, size: float) -> str:
    if "float" in found.dtype:
        return error(size)
    return f"{size:.0f} level{'' if size == 1 else 's'}" if float(size).is_integer() else f"{error(size)} levels"


def _percent(part: int, whole: int) -> str:
    share = 100 * part / whole
    return f"{share:.0f}%" if share >= 99.95 else f"{share:.1f}%" if share >= 0.1 else "under 0.1%"
