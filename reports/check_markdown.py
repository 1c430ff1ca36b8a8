"""report.md of `sweep`, and of `compare` for two resizers. What is not folded is short enough for a pull request."""

from resizecheck.base.verdicts import Verdict
from resizecheck.reports import summary
from resizecheck.reports.families import INTERCHANGEABLE, Family, families_of
from resizecheck.reports.listed import Listed, each_once, known_bugs, new_bugs
from resizecheck.reports.nearest_table import nearest_table
from resizecheck.reports.text import bullets, code, error, fenced, folded, plain, table
from resizecheck.reports.verdict_table import Column, Counts, by_dtype, by_resizer, columns_of, spelt
from resizecheck.results import ADJOINT, PROMISE, Command, KnownBugRecord, Results, Row

STYLE = summary.Style(name=code, text=plain)
_MOST_UNFOLDED = 8


def blocks_of(results: Results) -> list[str]:
    notes = (summary.fitted_lines, summary.stale_lines, summary.caveat_lines)
    blocks = [
        f"**{plain(summary.with_incompleteness(results, summary.headline(results)))}** {plain(summary.scope(results))}"
    ]
    blocks += [bullets(line for part in notes for line in part(results, STYLE)), *_new_bugs(results)]
    if results.kind is Command.SWEEP:
        blocks += [*_interchangeable(results), *_promises(results), *_known_bugs(results), *nearest_table(results)]
    else:
        blocks += [*_pair(results), *_known_bugs(results)]
    if gradients := by_resizer(results, ADJOINT):
        blocks += ["## Each backward pass against its forward pass", _verdict_table("resizer", gradients)]
    return blocks


def _verdict_table(title: str, counts: Counts) -> str:
    columns = columns_of(counts)
    lines = [
        [code(name), *(f"**{spelt(line[c])}**" if c is Column.NEW and line[c] else spelt(line[c]) for c in columns)]
        for name, line in counts.items()
    ]
    return table([title, *columns], lines)


def _new_bugs(results: Results) -> list[str]:
    bugs = new_bugs(results)
    lines, details = [summary.new_line(bug, STYLE) for bug in bugs], []
    for line, bug in zip(lines, bugs, strict=True):
        picture = "\n".join(summary.residual_lines(results, *bug.pictured))
        details += [line, picture and fenced(picture, "text"), bug.finding.script and fenced(bug.finding.script)]
    more = [f"And {len(lines) - _MOST_UNFOLDED} more, below."] if lines[_MOST_UNFOLDED:] else []
    scripts = folded("Each with a script that shows it", "\n\n".join(filter(None, details)))
    return ["## New bugs", bullets(lines[:_MOST_UNFOLDED] + more), scripts] if bugs else []


def _pair(results: Results) -> list[str]:
    listed = each_once(hit for hit in results.findings() if hit[0].is_pair)
    lines = [
        [each.label, plain(each.cause), f"{each.cases:,}", each.dtypes, error(each.largest_error), _example(each)]
        for each in listed
    ]
    header = ["verdict", "cause", "cases", "dtypes", "largest error", "example"]
    blocks = [_verdict_table("dtype", by_dtype(results)), table(header, lines[:_MOST_UNFOLDED]) if lines else ""]
    if rest := lines[_MOST_UNFOLDED:]:
        blocks.append(folded("The other causes", table(header, rest)))
    promises = bullets(f"{code(each.name)}: {plain(each.convention)}" for each in results.resizers)
    rows = _error_table([row for row in results.results if row.is_pair])
    return [*blocks, folded("What each one does, and the errors", f"{promises}\n\n{rows}")]


def _example(listed: Listed) -> str:
    return plain(summary.example(*listed.smallest))


def _interchangeable(results: Results) -> list[str]:
    families = families_of(results)
    lines = []
    for family in families:
        lines += [
            f"{plain(family.name)}: {' = '.join(map(code, names))}" + (f", on {only_on} only" if only_on else "")
            for names, only_on in family.groups
        ] or [f"{plain(family.name)}: no two agree"]
    blocks = ["## Which calls are interchangeable", f"Calls joined by = give {INTERCHANGEABLE}.", bullets(lines)]
    details = "\n\n".join(block for family in families for block in _family(family))
    return [*blocks, folded("Every pair, and why it differs", details)] if families else []


def _family(family: Family) -> list[str]:
    pairs: dict[tuple[str, str], list[Row]] = {}
    for row in family.rows:
        pairs.setdefault((row.subject, row.against), []).append(row)
    dtypes, lines = list(dict.fromkeys(row.dtype for row in family.rows)), []
    for names, rows in pairs.items():
        harmless = (Verdict.ROUNDING, Verdict.UNSUPPORTED)
        causes = summary.commonest((e, e.cases) for row in rows for e in row.findings if e.verdict not in harmless)
        cells = {row.dtype: _outcome(row) for row in rows}
        lines.append(
            [*map(code, names), *(cells.get(each, "") for each in dtypes), plain(causes[0][0].cause) if causes else ""]
        )
    causes_line = f"They differ by {plain(', '.join(family.causes))}." if family.causes else ""
    return [f"### {plain(family.name)}", causes_line, table(["resizer", "against", *dtypes, "commonest cause"], lines)]


def _outcome(row: Row) -> str:
    size = f"; up to {error(row.largest_error)}" if row.largest_error > 0 else ""
    return summary.counts_by_column(row) + size


def _promises(results: Results) -> list[str]:
    promises = [[code(each.name), plain(each.convention)] for each in results.resizers]
    details = [
        table(["resizer", "promise"], promises),
        _error_table([row for row in results.results if row.against == PROMISE]),
        bullets(summary.unsupported_lines(results, STYLE)),
    ]
    return [
        "## Each resizer against its promise",
        _verdict_table("resizer", by_resizer(results, PROMISE)),
        folded("The promises, and the errors on each dtype", "\n\n".join(filter(None, details))),
    ]


def _error_table(rows: list[Row]) -> str:
    lines = []
    for row in rows:
        errors = map(error, (row.largest_error, row.mean_error, row.mean_signed_error))
        lines.append([code(row.subject), row.dtype, summary.counts_by_column(row), *errors, spelt(row.bit_exact or 0)])
    header = ["resizer", "dtype", "cases", "largest error", "mean error", "mean signed error", "bit-exact cases"]
    return table(header, lines)


def _known_bugs(results: Results) -> list[str]:
    known, details = known_bugs(results), []
    for bug, listed in known:
        details += [f"### {plain(bug.title)}", plain(bug.hits), plain(summary.extent(listed))]
        details += [fenced(listed.finding.script)] if listed.finding.script else []
    lines = [[_linked_title(bug), ", ".join(map(code, _at_fault(listed)))] for bug, listed in known]
    scripts = folded("Each with a script that shows it", "\n\n".join(details))
    return ["## Known bugs", table(["bug", "shows in"], lines), scripts] if known else []


def _at_fault(listed: Listed) -> list[str]:
    return listed.at_fault if listed.row.is_pair else listed.subjects


def _linked_title(bug: KnownBugRecord) -> str:
    return plain(bug.title) + (f" ([report](<{link}>))" if (link := summary.public_link(bug)) else "")
