"""Renders blocks as markdown for GitHub, and with them report.md."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from resizecheck.reports.blocks import (
    BlankLine,
    Block,
    Bullet,
    CodeBlock,
    Folded,
    Heading,
    InlineCode,
    Link,
    Medium,
    Strong,
    TableBlock,
    Text,
    VisibleBlock,
    visible,
)
from resizecheck.reports.contents import appendix, report_of
from resizecheck.reports.text import one_line
from resizecheck.results import Results

# An underscore or a colon inside a word is no markup, and names are full of them.
_MARKUP = re.compile(
    r"[\\`*\[\]<>&~$#|]|(?<![^\W_])_|_(?![^\W_])|@(?=[A-Za-z])"
    r"|:(?=//)|(?<!\w):(?=[a-z_+-]+\d*:)|(?<=www)\."
)


def render(results: Results) -> str:
    answer, blocks = report_of(results)
    return (
        markdown_of([Heading("resizecheck report", 1), answer and Strong(answer), *blocks, *appendix(results)]) + "\n"
    )


def markdown_of(blocks: Iterable[Block]) -> str:
    runs = groupby(visible(blocks, Medium.FILE), lambda block: isinstance(block, Bullet))
    parts = (("\n" if is_list else "\n\n").join(filter(None, map(_block, run))) for is_list, run in runs)
    return "\n\n".join(filter(None, parts))


def _block(block: VisibleBlock) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {_inline(text)}"
        case Bullet(text, depth):
            return f"{'  ' * (depth - 1)}- {_inline(text)}"
        case TableBlock(header, rows):
            return table(list(map(_inline, header)), [list(map(_inline, row)) for row in rows]) if rows else ""
        case CodeBlock(source, language):
            return fenced(source, language)
        case Folded(summary, blocks):
            body = markdown_of(blocks)
            return body and f"<details><summary>{plain(summary)}</summary>\n\n{body}\n\n</details>"
        case BlankLine():
            return ""
    return _inline(block)


def _inline(text: Text) -> str:
    match text:
        case tuple():
            return "".join(map(_inline, text))
        case Link(words, address):
            return f"[{plain(words)}](<{address}>)"
        case InlineCode():
            return code(text)
        case Strong():
            return f"**{plain(text)}**"
    return plain(text)


def plain(text: str) -> str:
    """Escaped, so that none of it is read as markup."""
    return _MARKUP.sub(lambda found: "\\" + found[0], one_line(text))


def code(text: str) -> str:
    ticks = _longer_than_any_in(text, 1)
    padding = " " if "`" in text else ""
    return f"{ticks}{padding}{one_line(text)}{padding}{ticks}"


def fenced(source: str, language: str = "python") -> str:
    ticks = _longer_than_any_in(source, 3)
    return f"{ticks}{language}\n{source.rstrip()}\n{ticks}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are markdown already."""
    # GitHub splits cells at a bar even inside code; `plain` has escaped its own already.
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(re.sub(r"\\?\|", r"\\|", cell) for cell in line) + " |" for line in lines)


def _longer_than_any_in(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
