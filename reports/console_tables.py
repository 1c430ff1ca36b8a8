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
        narrowest = sum(1 + (each.min_width or 0) for each in table.columns) - 1
        for line in console.render_lines(table, console.options.update_width(max(room, narrowest)), pad=False):
            parts = (style.render(text) if has_colour and style and text.strip() else text for text, style, _ in line)
            yield "".join(parts).rstrip()


def _table(block: TableBlock, columns: list[int], room: int) -> rich.table.Table:
    """Counts of cases stay whole, and so do the names in the first column if they take at most half the room."""
    header = [_SHORT_TITLES.get(title, title) if isinstance(title, CountColumn) else title for title in block.header]
    titles, *rows = ([_cell(row[column]) for column in columns] for row in (header, *block.rows))
    table = rich.table.Table(box=None, padding=(0, 2, 0, 0), pad_edge=False)
    for column, title, *cells in zip(columns, titles, *rows, strict=True):
        longest, kind = max(each.cell_len for each in (title, *cells)), block.header[column]
        if isinstance(kind, CountColumn):
            table.add_column(title, justify="right", style=_COLOURS.get(kind), no_wrap=True, min_width=longest)
        elif column == 0 and longest <= room / 2:
            table.add_column(title, no_wrap=True, min_width=longest)
        else:
            table.add_column(title, overflow="fold", min_width=min(longest, _NARROWEST))
    for row in rows:
        table.add_row(*row)
    return table


def _cell(text: Text) -> rich.text.Text:
    """rich would read markup in a plain string."""
    return rich.text.Text(one_line(words_of(text)))
