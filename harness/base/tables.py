"""Results as flat tables, for data frames, CSV files and notebooks. They are made from the results' JSON keys."""

from collections.abc import Iterator
from enum import auto
from html import escape
from typing import Any, NamedTuple

from resizecheck.base.errors import choose
from resizecheck.base.verdicts import FAILURES, VERDICTS
from resizecheck.base.words import Word

Record = dict[str, Any]


class TableName(Word):
    ROWS, FINDINGS, TIMINGS, EXPLANATIONS = auto(), auto(), auto(), auto()


class FlatTable(NamedTuple):
    columns: list[str]
    lines: list[list[Any]]


_COMPARISON = "subject against dtype sized_by"
COLUMNS = {
    TableName.ROWS: f"{_COMPARISON} cases {' '.join(VERDICTS)} known new largest_error mean_error mean_signed_error "
    "size_mismatches bit_exact changed",
    TableName.FINDINGS: f"{_COMPARISON} verdict known cause_code cause stage cases case channels largest_error "
    "mean_error mean_signed_error known_bugs remedy script output",
    TableName.TIMINGS: "name case dtype channels threads repeats median spread verdict cause codec",
    TableName.EXPLANATIONS: "image case dtype channels image_verdict image_values verdict cause_code cause stage "
    "values largest_error",
}
_MAIN = {"bench": TableName.TIMINGS, "explain": TableName.EXPLANATIONS}
_IN_NOTEBOOKS = {
    TableName.FINDINGS: "subject against dtype verdict known output stage cases cause case largest_error",
    TableName.ROWS: f"subject against dtype {' '.join(VERDICTS)} largest_error",
    TableName.EXPLANATIONS: COLUMNS[TableName.EXPLANATIONS],
    TableName.TIMINGS: COLUMNS[TableName.TIMINGS],
}
_MOST_SHOWN = 40
_ANSWERS = ("passed", "failed", "could not check all that was asked for")


def table_of(results: Record, name: str | None = None) -> FlatTable:
    """The table of this name, or the command's main one. One that the command does not fill has no lines."""
    chosen = _MAIN.get(results["command"], TableName.ROWS) if name is None else choose(name, TableName, "table")
    columns = COLUMNS[chosen].split()
    return FlatTable(columns, [[record.get(column) for column in columns] for record in _records(results, chosen)])


def _records(results: Record, name: TableName) -> Iterator[Record]:
    match name:
        case TableName.TIMINGS:
            yield from results["timings"]
        case TableName.ROWS:
            yield from map(_with_counts, _rows(results))
        case TableName.FINDINGS:
            for row in _rows(results):
                for each in row["findings"]:
                    remedy = each["remedy"] and each["remedy"]["change"]
                    yield row | each | {"known_bugs": " ".join(each["known_bugs"]), "remedy": remedy}
        case TableName.EXPLANATIONS:
            for image in results["explanations"]:
                whole = image | {"image_verdict": image["verdict"], "image_values": image["values"]}
                yield from (whole | share for share in image["shares"] or [{"values": 0}])


def _rows(results: Record) -> Iterator[Record]:
    yield from (row | {"sized_by": "as asked"} for row in results["results"])
    yield from (row | {"sized_by": "scale factor"} for row in results["scale_results"])


def _with_counts(row: Record) -> Record:
    """The row with a count for each verdict. `known` and `new` divide the bugs and errors among them."""
    counts = {verdict.value: row["verdicts"].get(verdict, 0) for verdict in VERDICTS}
    failures = sum(counts[verdict] for verdict in FAILURES)
    new = min(sum(each["cases"] for each in row["findings"] if _is_new(each)), failures)
    return row | counts | {"known": failures - new, "new": new}


def _is_new(finding: Record) -> bool:
    return finding["verdict"] in FAILURES and not finding["known"]


def notebook_html(results: Record, status: int) -> str:
    answer = f"<p><b>resizecheck {escape(results['command'])}: {_ANSWERS[status]}</b> (exit status {status})</p>"
    notes = [each["summary"] for each in (results["identification"], *results["recipes"]) if each]
    notes += [f"Equivalent: {each['name']}" for each in results["matches"] if each["equivalent"]]
    notes += [f"Not run: {each['name']}: {each['reason']}" for each in results["unavailable"]] + results["warnings"]
    tables = (_html_table(name, list(_records(results, name))) for name in _IN_NOTEBOOKS)
    return "".join([answer, *(f"<p>{escape(note)}</p>" for note in dict.fromkeys(notes) if note), *tables])


def _html_table(name: TableName, records: list[Record]) -> str:
    if not records:
        return ""
    shown = sorted(records, key=lambda each: name is TableName.FINDINGS and not _is_new(each))[:_MOST_SHOWN]
    columns = [column for column in _IN_NOTEBOOKS[name].split() if any(each.get(column) for each in shown)]
    header = "".join(f"<th>{column}</th>" for column in columns)
    lines = ("".join(f"<td>{escape(_cell(each.get(column)))}</td>" for column in columns) for each in shown)
    caption = f'{len(shown):,} of {len(records):,} {name}: to_frame("{name}")'
    # The classes keep Jupyter from reading a name between two dollar signs as mathematics.
    body = "".join(f"<tr>{line}</tr>" for line in (header, *lines))
    return f'<table class="tex2jax_ignore mathjax_ignore"><caption>{caption}</caption>{body}</table>'


def _cell(value: object) -> str:
    return "" if value is None else f"{value:.3g}" if isinstance(value, float) else str(value)
