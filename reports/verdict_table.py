"""Counts of cases by verdict, with the bugs and errors divided into known and new."""

from collections import Counter
from collections.abc import Iterable
from enum import auto

from resizecheck.base.verdicts import FAILURES
from resizecheck.base.words import Word
from resizecheck.results import Results, Row


class Column(Word):
    EXACT, ROUNDING, TIE, BORDER, CONVENTION = auto(), auto(), auto(), auto(), auto()
    KNOWN, NEW, UNSUPPORTED = "known bug", "new bug", auto()


Counts = dict[str, Counter[str]]
"""For each line of a table, the cases in each `Column`."""


def counts_of(rows: Iterable[Row]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for row in rows:
        failures = sum(row.verdicts.get(verdict, 0) for verdict in FAILURES)
        new = sum(finding.cases for finding in row.findings if finding.is_new)
        counts.update({verdict: cases for verdict, cases in row.verdicts.items() if verdict not in FAILURES})
        counts.update({Column.KNOWN: failures - new, Column.NEW: new})
    return +counts


def by_resizer(results: Results, against: str) -> Counts:
    """Over all dtypes."""
    rows = [row for row in results.results if row.against == against]
    names = dict.fromkeys(row.subject for row in rows)
    return {name: counts_of(row for row in rows if row.subject == name) for name in names}


def by_dtype(results: Results) -> Counts:
    """Of the one pair that `compare` has."""
    return {row.dtype: counts_of([row]) for row in results.results if row.is_pair}


def columns_of(counts: Counts) -> list[Column]:
    return [column for column in Column if any(line[column] for line in counts.values())]


def spelt(count: int) -> str:
    return f"{count:,}" if count else ""
