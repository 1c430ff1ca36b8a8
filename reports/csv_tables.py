"""The tables of results as CSV, for `report --csv`."""

import csv
from dataclasses import asdict
from io import StringIO
from pathlib import Path

from resizecheck.base.errors import UsageError, choose
from resizecheck.base.files import PathName, write_files
from resizecheck.base.tables import FlatTable, TableName, table_of
from resizecheck.reports.ownership import check_replaceable
from resizecheck.results import Results

_FORMULA_STARTS = ("=", "+", "-", "@")
_BYTE_ORDER_MARK = "\N{ZERO WIDTH NO-BREAK SPACE}"  # without it, Excel reads a file in the system's code page


def csv_text(results: Results, table: str | None = None) -> str:
    found = table_of(asdict(results), table)
    if not found.lines:
        raise _empty(results)
    return _text(found)


def write_csv_files(results: Results, out: PathName, table: str | None = None) -> list[Path]:
    """Writes a file for each table that has lines, or just for the named one."""
    data, names = asdict(results), list(TableName) if table is None else [choose(table, TableName, "table")]
    tables = {Path(out) / f"{name}.csv": table_of(data, name) for name in names}
    texts = {file: _BYTE_ORDER_MARK + _text(each) for file, each in tables.items() if each.lines}
    if not texts:
        raise _empty(results)
    check_replaceable(texts)
    write_files(texts)
    return list(texts)


def _empty(results: Results) -> UsageError:
    filled = [name for name in TableName if table_of(asdict(results), name).lines]
    advice = f"Give --table one of: {', '.join(filled)}." if filled else "Leave out --csv."
    return UsageError(f"these results of {results.command} have no lines in that table. {advice}")


def _text(table: FlatTable) -> str:
    text = StringIO()
    csv.writer(text).writerows([table.columns, *(map(_as_text, line) for line in table.lines)])
    return text.getvalue()


def _as_text(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell
