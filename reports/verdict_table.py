"""Counts of cases by verdict, with the bugs and errors divided into known and new."""

from collections import Counter
from collections.abc import Iterable, Mapping
from enum import auto

from resizecheck.base.verdicts import FAILURES
from resizecheck.base.words import Word
from resizecheck.reports.blocks import (
    Strong,
    TableBlock,
    Text,
)
from resizecheck.results import Results, Row


class CountColumn(Word):
    EXACT, ROUNDING, TIE, BORDER, CONVENTION = auto(), auto(), auto(), auto(), auto()
    KNOWN, NEW, UNSUPPORTED = "known bug", "new bug", auto()


def counts_of(rows: Iterable[Row]) -> Counter[str]:
    """The cases in each `CountColumn`."""
    counts: Counter[str] = Counter()
    for row in rows:
        failures = sum(row.verdicts.get(verdict, 0) for verdict in FAILURES)
        new = sum(finding.cases for finding in row.findings if finding.is_new)
        counts.update({verdict: cases for verdict, cases in row.verdicts.items() if verdict not in FAILURES})
        counts.update({CountColumn.KNOWN: failures - new, CountColumn.NEW: new})
    return +counts


def by_resizer(results: Results, against: str) -> dict[str, Counter[str]]:
    """Each resizer's counts over all dtypes."""
    rows = [row for row in results.results if row.against == against]
    names = dict.fromkeys(row.subject for row in rows)
    return {name: counts_of(row for row in rows if row.subject == name) for name in names}


def by_dtype(results: Results) -> dict[Text, Counter[str]]:
    """The counts of the one pair that `compare` has."""
    return {row.dtype: counts_of([row]) for row in results.results if row.is_pair}


def counts_table(title: str, counts: Mapping[Text, Counter[str]]) -> TableBlock:
    """A line for each key, and only the columns that have cases."""
    columns = [column for column in CountColumn if any(line[column] for line in counts.values())]

    def cell(count: int, column: CountColumn) -> str:
        return Strong(spelt(count)) if count and column is CountColumn.NEW else spelt(count)

    lines = [[name, *(cell(line[column], column) for column in columns)] for name, line in counts.items()]
    return TableBlock([title, *columns], lines)


def spelt(count: int) -> str:
    return f"{count:,}" if count else ""
