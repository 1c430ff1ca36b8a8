"""The reports of `sweep`, and of `compare` for two resizers. What is not folded is short enough for a pull request."""

from collections import Counter

from resizecheck.base.verdicts import FAILURES
from resizecheck.reports import summary, support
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
from resizecheck.reports.families import INTERCHANGEABLE, ModeFamily, families_of, usual_verdict
from resizecheck.reports.listed import ListedCause, each_once, known_bugs, new_bugs
from resizecheck.reports.meanings import CAUSE_MEANINGS
from resizecheck.reports.nearest_table import nearest_table
from resizecheck.reports.text import error
from resizecheck.reports.upstream import whereabouts, whereabouts_in
from resizecheck.reports.verdict_table import CountColumn, by_dtype, by_resizer, counts_of, counts_table, spelt
from resizecheck.results import ADJOINT, PROMISE, Results, Row

_MOST_LISTED = 6
_MOST_BUGS_IN_FULL = 3  # in the terminal without --verbose, which has to fit one screen
_RARE = "\N{DAGGER}"
_MATRIX_KEY = (
    "A cell has a pair's worst verdict, and its largest error in any case. A column has the number of its call. "
    f"{_RARE} marks a known bug beside that verdict, in under a tenth of the cases."
)


def describe_sweep(results: Results) -> Report:
    blocks = _opening(results)
    if new := new_bugs(results):
        blocks += [file_heading("New bugs"), BlankLine(), *finding_blocks(results, new), BlankLine()]
    blocks += [*_interchangeable(results), *_promises(results), *_known_bugs(results), *_gradients(results)]
    unsupported = summary.unsupported_lines(results)
    blocks += [ShownIn(Medium.TERMINAL if len(results.resizers) == 1 else Medium.VERBOSE, *unsupported)]
    blocks += [ShownIn(Medium.FILE, *nearest_table(results), *support.table_blocks(results)), _every_row(results)]
    return Report(summary.headline(results), blocks)


def describe_comparison(results: Results) -> Report:
    errors = _error_table([row for row in results.results if row.is_pair])
    blocks = [*_opening(results), BlankLine(), counts_table("dtype", by_dtype(results)), BlankLine()]
    blocks += finding_blocks(results, each_once(results.findings()))
    blocks += [Folded("What each one does, and the errors", [promise_table(results), errors])]
    blocks += [ShownIn(Medium.FILE, *_known_bugs(results)), *_gradients(results), _every_row(results)]
    return Report(summary.headline(results), blocks)


def _opening(results: Results) -> list[Block]:
    scopes = ShownIn(Medium.BRIEF, summary.short_scope(results)), ShownIn(Medium.IN_FULL, summary.scope(results))
    return [*scopes, *summary.notes(results)]


def finding_blocks(results: Results, listed: list[ListedCause]) -> list[Block]:
    """Describes the first few causes, and the others where there is room. The file has each new bug's script."""
    described = [_finding(results, each, is_first=each is listed[0]) for each in listed]
    more = f"And {len(listed) - _MOST_LISTED} more, which --verbose lists."
    blocks = first_few(described, _MOST_LISTED, "The other causes", more)
    with_script = (each for each in listed if each.finding.is_new and each.finding.script)
    scripts = [block for each in with_script for block in (summary.title(each), CodeBlock(each.finding.script))]
    return [*blocks, Folded("Each new bug with a script that shows it", scripts)]


def _finding(results: Results, listed: ListedCause, *, is_first: bool) -> list[Block]:
    """Without --verbose, the terminal has room for the picture of only the first finding."""
    meaning = CAUSE_MEANINGS.get(listed.finding.cause_code)
    blocks: list[Block] = [summary.title(listed), *map(Bullet, filter(None, [meaning, summary.extent(listed)]))]
    blocks += map(Bullet, whereabouts_in(results, listed.finding))
    if listed.finding.verdict in summary.HARMLESS:
        blocks.append(ShownIn(Medium.FILE, Bullet(summary.example(*listed.smallest))))
    picture = summary.residual_blocks(results, *listed.pictured)
    return [*blocks, *picture] if is_first else [*blocks, ShownIn(Medium.IN_FULL, *picture)]


def _interchangeable(results: Results) -> list[Block]:
    if not (families := families_of(results)):
        return []
    groups = [
        Bullet((names_in_code(names, " = "), only_on and f" on {only_on}"))
        for family in families
        for names, only_on in family.groups
    ]
    causes = [f"The {each.name} modes differ by: {', '.join(each.causes)}." for each in families if each.causes]
    return [
        file_heading("Which calls are interchangeable"),
        f"Interchangeable ({INTERCHANGEABLE}):" if groups else "No two of these calls are interchangeable.",
        *groups,
        ShownIn(Medium.IN_FULL if groups else Medium.TERMINAL | Medium.FILE, *causes),
        ShownIn(Medium.FILE, _MATRIX_KEY, *(block for family in families for block in _matrix(family))),
        Folded(
            "Every pair on every dtype, and why it differs", [block for family in families for block in _pairs(family)]
        ),
        BlankLine(),
    ]


def _matrix(family: ModeFamily) -> list[Block]:
    """A triangle of the family's pairs, on the first dtype on which any were compared."""
    names = list(dict.fromkeys(name for row in family.rows for name in (row.subject, row.against)))
    dtype = next(row.dtype for row in family.rows if row.checked_something)
    cells = {frozenset((row.subject, row.against)): _cell(row) for row in family.rows if row.dtype == dtype}
    lines: list[list[Text]] = []
    for place, name in enumerate(names):
        own = [cells.get(frozenset((name, other)), "") for other in names[:place]]
        lines.append([(f"{place + 1} ", InlineCode(name)), *own, *[""] * (len(names) - 1 - place)])
    return [Heading(f"{family.name}, {dtype}", 3), TableBlock(["", *map(str, range(1, len(names)))], lines)]


def _cell(row: Row) -> Text:
    usual, counts = usual_verdict(row), counts_of([row])
    label = Strong("new bug") if counts[CountColumn.NEW] else "known bug" if usual in FAILURES else str(usual)
    size = f" {error(row.largest_error)}" if row.largest_error > 0 else ""
    return label, size, f" {_RARE}" if counts[CountColumn.KNOWN] and usual not in FAILURES else ""


def _pairs(family: ModeFamily) -> list[Block]:
    pairs: dict[tuple[str, str], list[Row]] = {}
    for row in family.rows:
        pairs.setdefault((row.subject, row.against), []).append(row)
    dtypes, lines = list(dict.fromkeys(row.dtype for row in family.rows)), []
    for names, rows in pairs.items():
        findings = (each for row in rows for each in row.findings if each.verdict not in summary.HARMLESS)
        causes = summary.commonest((each, each.cases) for each in findings)
        cells = {row.dtype: _outcome(row) for row in rows}
        commonest = causes[0][0].cause if causes else ""
        lines.append([*map(InlineCode, names), *(cells.get(each, "") for each in dtypes), commonest])
    table = TableBlock(["resizer", "against", *dtypes, "commonest cause"], lines)
    return [Heading(family.name, 3), "" if family.groups else "No two agree.", table]


def _outcome(row: Row) -> str:
    size = f"; up to {error(row.largest_error)}" if row.largest_error > 0 else ""
    return summary.counts_by_column(row) + size


def _promises(results: Results) -> list[Block]:
    """A resizer's name is followed by the numbers of its known bugs."""
    known, counts = known_bugs(results), dict[Text, Counter[str]]()
    for name, own in by_resizer(results, PROMISE).items():
        marks = ",".join(str(number) for number, (_, listed) in enumerate(known, 1) if name in listed.subjects)
        counts[InlineCode(name), marks and f" [{marks}]"] = own
    errors = _error_table([row for row in results.results if row.against == PROMISE])
    details: list[Block] = [promise_table(results), errors, *map(Bullet, summary.unsupported_lines(results))]
    return [
        file_heading("Each resizer against its promise"),
        counts_table("against its promise", counts),
        Folded("The promises, and the errors on each dtype", details),
    ]


def promise_table(results: Results) -> TableBlock:
    return TableBlock(["resizer", "promise"], [[InlineCode(each.name), each.convention] for each in results.resizers])


def _error_table(rows: list[Row]) -> TableBlock:
    lines = []
    for row in rows:
        errors = map(error, (row.largest_error, row.mean_error, row.mean_signed_error))
        counts = summary.counts_by_column(row)
        lines.append([InlineCode(row.subject), row.dtype, counts, *errors, spelt(row.bit_exact or 0)])
    header = ["resizer", "dtype", "cases", "largest error", "mean error", "mean signed error", "bit-exact cases"]
    return TableBlock(header, lines)


def _known_bugs(results: Results) -> list[Block]:
    titles, details = list[Block](), list[Block]()
    known = known_bugs(results)
    media = Medium.IN_FULL if known[_MOST_BUGS_IN_FULL:] else Medium.IN_FULL | Medium.BRIEF
    for number, (bug, listed) in enumerate(known, 1):
        titles += [f"[{number}] {bug.title}", ShownIn(media, *map(Bullet, filter(None, [whereabouts(bug)])))]
        details += [Heading(bug.title, 3), ("It shows in ", names_in_code(listed.shows_in(bug)), f". {bug.hits}")]
        details += [summary.extent(listed), CodeBlock(listed.finding.script)]
    return [file_heading("Known bugs"), *titles, Folded("Each with a script that shows it", details)] if titles else []


def _gradients(results: Results) -> list[Block]:
    if not (counts := by_resizer(results, ADJOINT)):
        return []
    table = counts_table("resizer", {InlineCode(name): own for name, own in counts.items()})
    heading = file_heading("Each backward pass against its forward pass")
    return [heading, summary.gradient_line(results), ShownIn(Medium.FILE, table)]


def _every_row(results: Results) -> Block:
    """What --verbose adds at the end. report.md has the figures in its tables, and report.html the findings."""
    blocks: list[Block] = [BlankLine()]
    blocks += [f"{each.name}: {each.convention}" for each in results.resizers if not each.fitted]
    for row in results.results:
        against = "its forward pass" if row.against == ADJOINT else row.against
        errors = f"; largest error {error(row.largest_error)}, mean {error(row.mean_error)}"
        exact = "" if row.bit_exact is None else f"; the integer model gives every bit in {row.bit_exact:,}"
        counts = f"{summary.verdict_counts(row.verdicts)}{errors if row.largest_error > 0 else ''}{exact}"
        blocks.append(Heading(f"{row.subject} against {against}, {row.dtype}: {counts}"))
        for finding in row.findings:
            blocks.append(Bullet(f"{ListedCause([(row, finding)]).label} ({finding.cases:,}): {finding.cause}"))
            if finding.verdict not in summary.HARMLESS:
                blocks.append(Bullet(summary.example(row, finding), 2))
    return ShownIn(Medium.VERBOSE, *blocks)
