"""What changed: the results of `verify`, `upgrade` and `bisect`."""

from resizecheck.base.causes import CauseCode
from resizecheck.base.verdicts import Verdict
from resizecheck.base.wording import TWO_SIDED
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
    file_heading,
    names_in_code,
)
from resizecheck.reports.console import Display
from resizecheck.reports.pipelines import amount, bias_of
from resizecheck.reports.summary import case_with_channels, scope
from resizecheck.reports.text import counted, number
from resizecheck.reports.upstream import whereabouts_in
from resizecheck.results import PIN, Command, Finding, Results, Row

_MOST_CAUSES = 8
_FIXES = (CauseCode.FIXED, CauseCode.NOW_SUPPORTED)


def headline(results: Results) -> str:
    found, settings = results.bisection, results.settings
    if found and found.first_different:
        doubt = f" It may be one that did not install: {', '.join(found.passed_over)}." if found.passed_over else ""
        return (
            f"{found.first_different} is the first release in which {settings['library']} differs from "
            f"{settings['old']}; {found.last_same} is the last in which it does not.{doubt}"
        )
    subjects = {row.subject for row in results.results}
    drifted = {row.subject for row in results.results if results.drifted(row)}
    changed, _ = _split(results)
    since = "since pinning" if results.kind is Command.VERIFY else f"from {settings['old']} to {settings['new']}"
    failed = " Something that was asked for could not run." if results.exit_status == 2 else ""
    if not subjects:
        return "Nothing could be checked."
    resizers = counted(len(subjects), "pipeline" if subjects <= {each.name for each in results.recipes} else "resizer")
    if drifted:
        allowed = len(set(changed) - drifted)
        others = f" Another {allowed} changed only as allowed." if allowed else ""
        return f"Drift: {len(drifted)} of {resizers} changed {since}.{others}{failed}"
    state = "Incomplete" if failed else "No drift"
    if changed:
        return f"{state}: {len(changed)} of {resizers} changed {since}, only as allowed.{failed}"
    return f"{state}: {resizers} unchanged {since}.{failed}"


def drift_message(results: Results, subject: str) -> str | None:
    """The whole answer for one resizer, if it drifted."""
    rows = [row for row in results.results if row.subject == subject]
    return Display().text_of(subject_blocks(results, subject)) if any(map(results.drifted, rows)) else None


def describe(results: Results) -> Report:
    changed, unchanged = _split(results)
    blocks: list[Block] = [ShownIn(Medium.FILE, scope(results))] if results.results else []
    if changes := environment_changes(results):
        blocks.append(ShownIn(Medium.FILE, "What differs in the environment:", *map(Bullet, changes)))
    blocks.append(ShownIn(Medium.FILE, Heading("What changed"), "" if changed else "Nothing."))
    for subject in changed:
        blocks += [BlankLine(), *subject_blocks(results, subject)]
    fixes: list[Block] = [
        Bullet((InlineCode(row.subject), f", {row.dtype}: {each.cause}"))
        for row, each in results.findings()
        if each.cause_code in _FIXES
    ]
    blocks += [ShownIn(Medium.FILE, Heading("What was fixed"), *(fixes or ["Nothing."]))]
    blocks += [file_heading("What did not change"), BlankLine()]
    blocks += [("Unchanged: ", names_in_code(unchanged)) if unchanged else ShownIn(Medium.FILE, "Nothing.")]
    return Report(headline(results), blocks)


def environment_changes(results: Results) -> list[str]:
    """What differs in the environment of any subject, each once."""
    return list(dict.fromkeys(line for lines in results.environment_changes.values() for line in lines))


def _split(results: Results) -> tuple[list[str], list[str]]:
    """The subjects that changed, those beyond what is allowed first, and the others."""
    rows = sorted(results.results, key=lambda row: not results.drifted(row))
    changed = dict.fromkeys(row.subject for row in rows if row.changed)
    return list(changed), list(dict.fromkeys(row.subject for row in results.results if row.subject not in changed))


def cause_of(finding: Finding) -> str:
    """The cause, and for a pipeline the stage and the error."""
    if finding.mean_error is None:
        return finding.cause
    places = [finding.output and f"in the output {finding.output}", finding.stage and f"in the stage {finding.stage}"]
    where = ", ".join(filter(None, [*places, amount(finding)]))
    return f"{where}: {finding.cause}" if where else finding.cause


def example_of(finding: Finding) -> str:
    where = case_with_channels(finding)
    if finding.index is None:
        return f"{where}: {finding.example}" if finding.example else where
    old = f"about {number(finding.expected, 6)}" if finding.approximate else number(finding.expected, 8)
    return f"{where}: at {tuple(finding.index)} was {old}, is {number(finding.actual, 8)}"


def subject_blocks(results: Results, subject: str) -> list[Block]:
    changes = results.environment_changes.get(subject) or ["nothing that is recorded"]
    blocks: list[Block] = [(InlineCode(subject), f" changed. What differs in the environment: {'; '.join(changes)}.")]
    if sources := [each.source for each in results.calls if each.name == subject.partition("@")[0]]:
        blocks.append(Bullet(("It is called at ", names_in_code(dict.fromkeys(sources)), ".")))
    rows = [row for row in results.results if row.subject == subject]
    for row in (row for row in rows if row.changed):
        about = "about " if row.changed_is_estimate else ""
        allowed = "" if results.drifted(row) else ", as allowed"
        blocks.append(Bullet(f"{row.dtype}: {about}{row.changed:,} of {counted(row.cases, 'case')}{allowed}"))
        for place, finding in enumerate(row.findings):
            bullets = [*_finding_bullets(row, finding), *(Bullet(e, 3) for e in whereabouts_in(results, finding))]
            blocks += bullets if place < _MOST_CAUSES else [ShownIn(Medium.IN_FULL, *bullets)]
        if more := len(row.findings[_MOST_CAUSES:]):
            blocks.append(ShownIn(Medium.BRIEF, Bullet(f"and {more} more causes, which --verbose lists", 2)))
    if {row.verdict for row in rows if results.drifted(row)} == {Verdict.ROUNDING.value}:
        advice = 'This is rounding only, which --allow rounding or the setting allow = "rounding" lets pass.'
        blocks.append(Bullet(advice))
    if first := next((each for row in rows for each in row.findings if each.script), None):
        blocks.append(Folded("A script that shows it", [first.cause, CodeBlock(first.script)]))
    return blocks


def _finding_bullets(row: Row, finding: Finding) -> list[Bullet]:
    is_rounding, is_of_pipeline = finding.verdict == Verdict.ROUNDING, finding.mean_error is not None
    about = "about " if row.changed_is_estimate and is_rounding else ""
    order = " (new against old)" if any(part.code in TWO_SIDED for part in finding.cause_parts) else ""
    bullets = [Bullet(f"{finding.verdict} ({about}{finding.cases:,}): {cause_of(finding)}{order}", 2)]
    if is_of_pipeline and (bias := bias_of(row, finding)):
        bullets.append(Bullet(bias, 3))
    # For rounding, a case whose old values the pin has comes before a smaller one.
    title = "example" if is_of_pipeline or (is_rounding and row.against == PIN) else "smallest case"
    return [*bullets, Bullet(f"{title} (height x width) {example_of(finding)}", 3)]
