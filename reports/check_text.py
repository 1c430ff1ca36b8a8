"""What the terminal shows of `sweep`, and of `compare` for two resizers."""

from resizecheck.base.verdicts import Verdict
from resizecheck.reports import summary
from resizecheck.reports.console import View
from resizecheck.reports.families import INTERCHANGEABLE, families_of
from resizecheck.reports.listed import Listed, each_once, known_bugs, new_bugs
from resizecheck.reports.meanings import CAUSE_MEANINGS
from resizecheck.reports.text import Verbatim, error, one_line
from resizecheck.reports.verdict_table import Column, Counts, by_dtype, by_resizer, columns_of, spelt
from resizecheck.results import ADJOINT, PROMISE, Results

STYLE = summary.Style(name=one_line, text=one_line)
_MOST_LISTED = 6
_SHORT_TITLES = {Column.UNSUPPORTED: "n/a", Column.NEW: "NEW bug"}
_COLOURS = {
    **dict.fromkeys((Column.EXACT, Column.ROUNDING), "green"),
    **dict.fromkeys((Column.TIE, Column.BORDER, Column.CONVENTION), "cyan"),
    Column.KNOWN: "yellow",
    Column.NEW: "red",
}


def sweep_lines(results: Results, view: View) -> list[str]:
    known = known_bugs(results)
    marks = {
        name: ",".join(str(number) for number, (_, listed) in enumerate(known, 1) if name in listed.subjects)
        for name in by_resizer(results, PROMISE)
    }
    counts = {f"{name} [{marks[name]}]" if marks[name] else name: c for name, c in by_resizer(results, PROMISE).items()}
    lines = [summary.headline(results), (summary.scope if view.verbose else summary.short_scope)(results)]
    if new := new_bugs(results):
        lines += ["", *_listed_lines(results, new, view), ""]
    lines += _table("against its promise", counts, view)
    lines += [f"[{number}] {one_line(bug.title)}" for number, (bug, _) in enumerate(known, 1)]
    lines += [*_interchangeable_lines(results, view), *_closing_lines(results)]
    if view.verbose or len(results.resizers) == 1:
        lines += summary.unsupported_lines(results, STYLE)
    return lines + _verbose_lines(results) if view.verbose else lines


def compare_lines(results: Results, view: View) -> list[str]:
    lines = [summary.headline(results), (summary.scope if view.verbose else summary.short_scope)(results), ""]
    lines += [*_table("", by_dtype(results), view), "", *finding_lines(results, view), *_closing_lines(results)]
    return lines + _verbose_lines(results) if view.verbose else lines


def finding_lines(results: Results, view: View) -> list[str]:
    return _listed_lines(results, each_once(results.findings()), view)


def _table(title: str, counts: Counts, view: View) -> list[str]:
    columns = columns_of(counts)
    cells = {name: [spelt(line[column]) for column in columns] for name, line in counts.items()}
    titles = [_SHORT_TITLES.get(column, column.value) for column in columns]
    widths = [max(map(len, column)) for column in zip(titles, *cells.values(), strict=True)]
    longest = max(len(name) for name in (title, *cells))
    gap = "  " if view.width is None or longest + sum(widths) + 2 * len(widths) <= view.width else " "
    room = min(longest, (view.width or longest * 2 + 99) - sum(widths) - len(gap) * len(widths))

    def line(name: str, texts: list[str], *, bold: bool | None = None) -> list[str]:
        """A name that leaves no room gets a line of its own."""
        parts = zip(texts, widths, columns, strict=True)
        figures = "".join(gap + view.painted(text.rjust(n), _COLOURS.get(c), bold=bold) for text, n, c in parts)
        starts = [one_line(name)] if len(name) <= room else [one_line(name), ""]
        return [*map(Verbatim, starts[:-1]), Verbatim((starts[-1].ljust(room) + figures).rstrip())]

    return [*line(title, titles, bold=True), *(part for name, texts in cells.items() for part in line(name, texts))]


def _listed_lines(results: Results, listed: list[Listed], view: View) -> list[str]:
    lines, shown = [], listed if view.verbose else listed[:_MOST_LISTED]
    for each in shown:
        row, finding = each.smallest
        whose = "" if row.is_pair else f" in {row.subject}" + ("'s gradient" if each.of_gradient else "")
        meaning = [CAUSE_MEANINGS[finding.cause_code]] if finding.cause_code in CAUSE_MEANINGS else []
        lines.append(one_line(f"{each.label}{whose}: {each.cause.removeprefix(f'{each.label}: ')}"))
        lines += [one_line(f"  {line}") for line in (*meaning, summary.extent(each))]
        if each is shown[0] or view.verbose:
            picture = summary.residual_lines(results, *each.pictured)
            lines += [(Verbatim if line.startswith(" ") else one_line)(f"  {line}") for line in picture]
    more = len(listed) - len(shown)
    return [*lines, f"And {more} more, which --verbose lists."] if more else lines


def _interchangeable_lines(results: Results, view: View) -> list[str]:
    families = families_of(results)
    lines = [
        one_line(f"  {' = '.join(group.names)}" + (f" on {group.only_on}" if group.only_on else ""))
        for family in families
        for group in family.groups
    ]
    title = f"Interchangeable ({INTERCHANGEABLE}):" if lines else "No two of these calls are interchangeable."
    causes = [f"The {each.name} modes differ by: {', '.join(each.causes)}." for each in families if each.causes]
    return ["", title, *lines, *(causes if view.verbose or not lines else [])] if families else []


def _closing_lines(results: Results) -> list[str]:
    fitted, stale = summary.fitted_lines(results, STYLE), summary.stale_lines(results, STYLE)
    return [*fitted, *summary.gradient_lines(results), *stale]


def _verbose_lines(results: Results) -> list[str]:
    lines = ["", *(one_line(f"{each.name}: {each.convention}") for each in results.resizers if not each.fitted)]
    for row in results.results:
        against = "its forward pass" if row.against == ADJOINT else row.against
        errors = f"; largest error {error(row.largest_error)}, mean {error(row.mean_error)}"
        exact = "" if row.bit_exact is None else f"; the integer model gives every bit in {row.bit_exact:,}"
        counts = f"{summary.verdict_counts(row)}{errors if row.largest_error > 0 else ''}{exact}"
        lines += ["", one_line(f"{row.subject} against {against}, {row.dtype}: {counts}")]
        for finding in row.findings:
            lines.append(one_line(f"  {Listed([(row, finding)]).label} ({finding.cases:,}): {finding.cause}"))
            if finding.verdict not in (Verdict.ROUNDING, Verdict.UNSUPPORTED):
                lines.append(f"    {summary.example(row, finding)}")
    return lines
