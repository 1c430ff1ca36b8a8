"""Pieces of text and of markdown. Whatever comes from a user or a library goes through `plain`, `code` or `fenced`."""

import re
from collections.abc import Iterable, Sequence

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
# An underscore or a colon inside a word is no markup, and names are full of them.
_MARKUP = re.compile(
    r"[\\`*\[\]<>&~$#|]|(?<![^\W_])_|_(?![^\W_])|@(?=[A-Za-z])"
    r"|:(?=//)|(?<!\w):(?=[a-z_+-]+\d*:)|(?<=www)\."
)


class Verbatim(str):
    """A line of code or of a table, which the terminal never wraps."""


def verbatim(text: str, indent: str = "") -> list[str]:
    return [Verbatim(one_line(indent + line).rstrip()) for line in text.rstrip().splitlines()]


def one_line(text: str) -> str:
    return _CONTROL.sub(" ", text)


def plain(text: str) -> str:
    return _MARKUP.sub(lambda found: "\\" + found[0], one_line(text))


def code(text: str) -> str:
    ticks = _longer_than_any_in(text, 1)
    padding = " " if "`" in text else ""
    return f"{ticks}{padding}{one_line(text)}{padding}{ticks}"


def fenced(source: str, language: str = "python") -> str:
    ticks = _longer_than_any_in(source, 3)
    return f"{ticks}{language}\n{source.rstrip()}\n{ticks}"


def folded(summary: str, body: str) -> str:
    """`summary` must be our own words."""
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    # GitHub splits cells at a bar even inside code; `plain` has escaped its own already.
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(re.sub(r"\\?\|", r"\\|", cell) for cell in line) + " |" for line in lines)


def aligned(lines: Sequence[Sequence[str]]) -> list[str]:
    """A table for the terminal."""
    cells = [list(map(one_line, line)) for line in lines]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [Verbatim("  ".join(map(str.ljust, line, widths)).rstrip()) for line in cells]


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def number(value: float | str | None, digits: int = 7) -> str:
    return f"{value:.{digits}g}" if isinstance(value, float) else str(value)


def error(value: float) -> str:
    return f"{value:.0f}" if 99.5 <= abs(value) < 1e15 else f"{value:.2g}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def _longer_than_any_in(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
