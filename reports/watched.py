"""A project's own lines: what `watch` saw at them, and what new requirements do to them."""

from resizecheck.reports import drift
from resizecheck.reports.blocks import (
    BlankLine,
    Block,
    Bullet,
    CodeBlock,
    Folded,
    Heading,
    InlineCode,
    Medium,
    Report,
    ShownIn,
    Strong,
    TableBlock,
    Text,
    file_heading,
    first_few,
    names_in_code,
)
from resizecheck.reports.text import counted, error
from resizecheck.reports.upstream import whereabouts
from resizecheck.results import CallRecord, Claim, Command, Concern, Results

_MOST_CLAIMS = 8
_MOST_CASES = 3


def report_of(results: Results) -> Report | None:
    """None for the results of any other command."""
    if results.kind is Command.WATCH:
        return _describe_watch(results)
    return _describe_upgrade(results) if "requirements" in results.settings else None


def _describe_watch(results: Results) -> Report:
    claims = [_claim_blocks(results, claim) for claim in results.claims]
    more = f"And {len(claims) - _MOST_CLAIMS} more, which --verbose lists."
    unnamed = [each for each in results.calls if each.obstacle]
    compiled = [each for each in results.calls if each.compiler]
    blocks = [
        file_heading("What to look at") if claims else "",
        *first_few(claims, _MOST_CLAIMS, "The others", more),
        *([Heading("Not checked, since no resizer's name says what they do")] if unnamed else []),
        *(
            Bullet((InlineCode(each.source), ", ", InlineCode(each.function), f": {each.obstacle}."))
            for each in unnamed
        ),
        *([Heading("Compiled, so that their runs cannot be seen or counted")] if compiled else []),
        *(Bullet((InlineCode(each.source), f": {each.name or 'any resize'} in {each.compiler}.")) for each in compiled),
    ]
    if new := [each for each in results.calls if each.is_new]:
        lines = (f"{each.name or each.function} at {each.source}" for each in new)
        blocks += [Heading(f"Not pinned in {results.settings['pins']}"), *(Bullet(InlineCode(each)) for each in lines)]
    if results.calls:
        header = ["line", "resizer", "calls", "dtype", "channels", "sizes, as height x width"]
        blocks.append(
            ShownIn(Medium.IN_FULL, Heading("All calls"), TableBlock(header, list(map(_cells, results.calls))))
        )
    return Report(_headline(results), blocks)


def _headline(results: Results) -> str:
    status = results.settings["status"]
    ending = f" The program {f'ended with status {status}' if status > 0 else f'was ended by signal {-status}'}."
    ending = ending if status else ""
    if not results.calls:
        return f"No resize was seen, so nothing was checked.{ending}"
    lines = counted(len({each.source for each in results.calls}), "line")
    seen = (
        f"{counted(len(results.calls), 'resize')} at {lines}, in {counted(sum(e.count for e in results.calls), 'call')}"
    )
    has_gaps = results.unavailable or results.warnings or any(each.obstacle or each.compiler for each in results.calls)
    found = "nothing wrong in what could be checked" if has_gaps else "nothing wrong"
    found = found if any(each.checked for each in results.calls) else "none could be checked"
    found = f"{len(results.claims)} to look at" if results.claims else found
    names = results.settings.get("pinned")
    pinned = f" Pinned {counted(len(names), 'resizer')} in {results.settings['pins']}." if names else ""
    return f"{seen}: {found}.{pinned}{ending}"


def _claim_blocks(results: Results, claim: Claim) -> list[Block]:
    blocks: list[Block] = [BlankLine(), Strong(claim.text)]
    if claim.concern == Concern.KNOWN_BUG:
        keys = {key for each in results.calls if each.source == claim.source for key in each.known_bugs}
        said = (whereabouts(bug) for bug in results.known_bugs if bug.key in keys)
        blocks.append(ShownIn(Medium.IN_FULL, *map(Bullet, filter(None, said))))
    if not claim.replacement:
        return [*blocks, Bullet(("No call of the libraries here can take the place of ", InlineCode(claim.name), "."))]
    advice = "In place of ", InlineCode(claim.name), f" at {claim.source}, use ", InlineCode(claim.replacement), ":"
    calls = (each for each in results.calls if (each.source, each.name) == (claim.source, claim.name))
    above = sorted({name for each in calls for name in each.through} - {"torch", "PIL"})
    where = [Bullet(f"That line makes the call through {', '.join(above)}, so choose the mode there.")] * bool(above)
    return [*blocks, Bullet(advice), CodeBlock(claim.code), *where]


def _cells(call: CallRecord) -> list[Text]:
    more = f" and {len(call.cases) - _MOST_CASES} more" if len(call.cases) > _MOST_CASES else ""
    name = InlineCode(call.name) if call.name else f"none: {call.function}"
    formats = ", ".join(call.dtypes), ", ".join(map(str, call.channels))
    return [InlineCode(call.source), name, f"{call.count:,}", *formats, ", ".join(call.cases[:_MOST_CASES]) + more]


def _describe_upgrade(results: Results) -> Report:
    """It is short enough for a comment on a pull request, with the detail folded."""
    changed = [each for each in results.calls if each.change]
    subjects = list(dict.fromkeys(row.subject for row in results.results if row.changed))
    without_lines = [name for name in subjects if name not in {each.name for each in results.calls}]
    off_lines = [name for name in subjects if name not in {*without_lines, *(each.name for each in changed)}]
    header = ["line", "resizer", "sizes that change", "by up to", "why", "package"]
    table = TableBlock(header, [_change_cells(each) for each in changed])
    blocks: list[Block] = [ShownIn(Medium.FILE, table)] if changed else []
    for call in changed:
        source, name, sizes, amount, why, packages = _change_cells(call)
        assert call.change
        line = source, ", ", name, f": {sizes} sizes change, by up to {amount}, with {packages}."
        blocks.append(ShownIn(Medium.TERMINAL, BlankLine(), line, Bullet(why), Bullet(call.change.example)))
    if off_lines:
        text = " stay on the sizes that were pinned for their lines, and change on others."
        if failing := {row.subject for row in results.results if results.drifted(row)} & {*off_lines}:
            text += f" So {counted(len(failing), 'pin')} will fail."
        blocks += [BlankLine(), ("The pixels of ", names_in_code(off_lines), text)]
    for name in without_lines:
        blocks += [BlankLine(), *drift.subject_blocks(results, name)]
    moves = results.settings["requirements"]
    blocks += [BlankLine(), f"Tried: {'; '.join(moves)}." if moves else "No package that the pins rest on changes."]
    detail = [each for name in subjects if name not in without_lines for each in drift.subject_blocks(results, name)]
    return Report(_upgrade_headline(results, subjects), [*blocks, Folded("All cases of those pins", detail)])


def _upgrade_headline(results: Results, subjects: list[str]) -> str:
    new, pins = results.settings["new"], len({row.subject for row in results.results})
    failed = " Something that is pinned could not run." if results.exit_status == 2 else ""
    lines, changed = ({each.source for each in results.calls if each.change or every} for every in (True, False))
    if not pins:
        return "Nothing could be checked."
    if not subjects:
        state = "Incomplete" if failed else "No change"
        at = f", at {counted(len(lines), 'line')}," if lines else ""
        return f"{state}: with {new}, {counted(pins, 'pin')}{at} will give the same pixels.{failed}"
    of_lines = f"{len(changed)} of {counted(len(lines), 'line')} and " if lines else ""
    allowed = "" if results.exit_status else " That is allowed."
    return f"With {new}, {of_lines}{len(subjects)} of {counted(pins, 'pin')} will give other pixels.{allowed}{failed}"


def _change_cells(call: CallRecord) -> list[Text]:
    change = call.change
    assert change
    amount, why = f"{error(change.largest_error)} levels", f"{change.verdict}: {change.cause}"
    sizes = f"{change.changed} of {change.cases}"
    return [InlineCode(call.source), InlineCode(call.name), sizes, amount, why, " and ".join(change.packages)]
