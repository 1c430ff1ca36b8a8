"""Has rich lay out a table for the terminal. Importing rich takes time, so only a report with a table imports this."""

from collections.abc import Iterator
from io import StringIO

import rich.table
import rich.text
from rich.console import Console

from resizecheck.reports.blocks import TableBlock, Text, words_of
from resizecheck.reports.text import one_line
from resizecheck.reports.verdict_table import CountColumn

_UNLIMITED = 100_000
_NARROWEST = 12  # of a column that wraps
_SHORT_TITLES = {CountColumn.UNSUPPORTED: "n/a", CountColumn.NEW: "NEW bug"}
_COLOURS = {
    **dict.fromkeys((CountColumn.EXACT, CountColumn.ROUNDING), "green"),
    **dict.fromkeys((CountColumn.TIE, CountColumn.BORDER, CountColumn.CONVENTION), "cyan"),
    CountColumn.KNOWN: "yellow",
    CountColumn.NEW: "red",
}


def table_lines(block: TableBlock, width: int | None, *, has_colour: bool) -> Iterator[str]:
    """Nothing is cut off: a table that cannot be squeezed into the width stays wider."""
    console = Console(file=StringIO(), width=_UNLIMITED, height=1, force_jupyter=False, legacy_windows=False)
    room = width or _UNLIMITED

    def fits(columns: list[int]) -> bool:
        return console.measure(_table(block, columns, room)).maximum <= room

    groups = [[0]]
    for column in range(1, len(block.header)):
        if block.can_split and groups[-1][1:] and not fits([*groups[-1], column]):
            groups.append([0])
        groups[-1].append(column)
    for columns in groups:
        if columns is not groups[0]:
            yield ""
        table = _table(block, columns, room)
        if width and not fits(columns):
            table.padding = (0, 1, 0, 0)
        longest = zip(table.columns, (_longest(block, column) for column in columns), strict=True)
        narrowest = sum(1 + (length if each.no_wrap else min(length, _NARROWEST)) for each, length in longest) - 1
        for line in console.render_lines(table, console.options.update_width(max(room, narrowest)), pad=False):
            parts = (style.render(text) if has_colour and style and text.strip() else text for text, style, _ in line)
            yield "".join(parts).rstrip()


def _table(block: TableBlock, columns: list[int], room: int) -> rich.table.Table:
    """Counts of cases stay whole, and so do the names in the first column if they take at most half the room."""
    table = rich.table.Table(box=None, padding=(0, 2, 0, 0), pad_edge=False)
    for column in columns:
        title = block.header[column]
        if isinstance(title, CountColumn):
            table.add_column(_cell(title), justify="right", style=_COLOURS.get(title), no_wrap=True)
        else:
            table.add_column(_cell(title), overflow="fold", no_wrap=column == 0 and _longest(block, 0) <= room / 2)
    for row in block.rows:
        table.add_row(*(_cell(row[column]) for column in columns))
    return table


def _longest(block: TableBlock, column: int) -> int:
    return max(_cell(row[column]).cell_len for row in (block.header, *block.rows))


def _cell(text: Text) -> rich.text.Text:
    """rich would read markup in a plain string."""
    words = _SHORT_TITLES.get(text, text.value) if isinstance(text, CountColumn) else words_of(text)
    return rich.text.Text(one_line(words))
