"""report.html: one page that needs no network. Jinja escapes the markup, and the script only ever sets text."""

from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import Environment, StrictUndefined

from resizecheck.base.verdicts import FAILURES, Verdict
from resizecheck.reports import drift, summary
from resizecheck.reports.colours import COLOURS, DARK
from resizecheck.reports.text import error
from resizecheck.results import ADJOINT, MAP_VERDICTS, PROMISE, Results, Row

_STYLE = summary.Style(name=str, text=str)


class Cell(NamedTuple):
    number: int
    """The row's place in the results."""
    verdict: str
    """A key of `COLOURS`."""
    note: str
    differs: bool


class Matrix(NamedTuple):
    family: str
    dtype: str
    columns: list[str]
    rows: list[tuple[str, list[Cell | None]]]


def render(results: Results) -> str:
    page = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    template, style, script = (
        files("resizecheck.reports").joinpath(f"page.{suffix}").read_text("utf-8") for suffix in ("html", "css", "js")
    )
    matrices = _matrices(results)
    lines = [] if results.is_drift else [*summary.new_lines(results, _STYLE), *summary.known_lines(results, _STYLE)]
    changes = dict.fromkeys(line for lines in results.environment_changes.values() for line in lines)
    return page.from_string(template).render(
        headline=(drift if results.is_drift else summary).headline(results),
        scope=summary.scope(results),
        notes=[*changes, *lines, *summary.caveat_lines(results, _STYLE)],
        versions={name: each["version"] for name, each in results.environment["libraries"].items() if each["version"]},
        matrices=matrices,
        families=list(dict.fromkeys(each.family for each in matrices)),
        dtypes=list(dict.fromkeys(each.dtype for each in matrices)),
        colours=COLOURS,
        dark=DARK,
        style=style,
        script=script,
        data={
            "lengths": results.map_lengths,
            "verdicts": MAP_VERDICTS,
            "colours": COLOURS,
            "resizers": {each.name: {"promise": each.convention, "kernel": each.kernel} for each in results.resizers},
            "rows": [_details(row) for row in results.results],
        },
    )


def _matrices(results: Results) -> list[Matrix]:
    families = {each.name: each.family for each in results.resizers}
    groups: dict[tuple[str, str], dict[tuple[str, str], Cell]] = {}
    for number, row in enumerate(results.results):
        # A pair goes below the diagonal, where the later resizer's line meets the earlier one's column.
        place = (row.against, row.subject) if row.is_pair else (row.subject, row.against)
        place = (row.subject, "change") if results.is_drift else place
        groups.setdefault((families.get(row.subject, ""), row.dtype), {})[place] = _cell(number, row)
    matrices = []
    for (family, dtype), cells in groups.items():
        names = [name for name in families if any(name in place for place in cells)]
        used = {column for _, column in cells}
        columns = [each for each in ("change", PROMISE, ADJOINT, *names) if each in used]
        titles = [str(names.index(each) + 1) if each in names else each for each in columns]
        rows = [(name, [cells.get((name, column)) for column in columns]) for name in names]
        matrices.append(Matrix(family, dtype, titles, rows))
    return sorted(matrices, key=lambda each: list(dict.fromkeys(["", *families.values()])).index(each.family))


def _cell(number: int, row: Row) -> Cell:
    """Known bugs that hit few cases are counted beside the verdict of the rest."""
    verdict, known = summary.usual_verdict(row), sum(each.cases for each in row.findings if each.known)
    largest = error(row.largest_error) if row.largest_error else ""
    note = f"{known:,} known" if known and verdict not in FAILURES else largest
    only_known = verdict in FAILURES and not any(each.is_new for each in row.findings)
    differs = bool(row.changed) or row.verdict not in (Verdict.EXACT, Verdict.ROUNDING, Verdict.UNSUPPORTED)
    return Cell(number, "known" if only_known else verdict, note, differs)


def _details(row: Row) -> dict[str, Any]:
    findings = [
        {
            "verdict": "known" if each.known else each.verdict,
            "text": f"{each.cases:,} of {row.cases:,}: {each.cause}",
            "example": summary.example(row, each),
            "script": each.script,
        }
        for each in row.findings
    ]
    counts = f"{summary.verdict_counts(row)}. Largest error {error(row.largest_error)}, mean {error(row.mean_error)}."
    return {
        "subject": row.subject,
        "against": row.against,
        "dtype": row.dtype,
        "counts": counts,
        "map": row.size_map,
        "findings": findings,
    }
