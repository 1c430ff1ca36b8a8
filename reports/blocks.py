"""What a report is made of. Each is described once in these terms, and console.py and markdown.py render it.

No string here is markup, so whatever comes from a user or a library stays text.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Flag, auto
from itertools import chain
from typing import NamedTuple


class InlineCode(str):
    """A name or a command."""


class Strong(str):
    """Emphasised words."""


@dataclass
class Link:
    """The terminal shows only the words."""

    words: str
    address: str


Text = str | Link | tuple["Text", ...]
"""The parts of a tuple follow each other on one line."""


class Medium(Flag):
    """Where a report is read: in the terminal without and with --verbose, or in report.md."""

    BRIEF, VERBOSE, FILE = auto(), auto(), auto()
    TERMINAL, IN_FULL = BRIEF | VERBOSE, VERBOSE | FILE


@dataclass
class Heading:
    text: Text
    level: int = 2


@dataclass
class Bullet:
    """One item of a list. A deeper one belongs to the item before it."""

    text: Text
    depth: int = 1


@dataclass
class TableBlock:
    header: Sequence[Text]
    rows: Sequence[Sequence[Text]]
    can_split: bool = False
    """In a narrow terminal, the columns that do not fit go into another table below."""


@dataclass
class CodeBlock:
    """It is never wrapped. An empty one is left out."""

    source: str
    language: str = "python"


class BlankLine:
    """Parts two groups of lines in the terminal. Markdown parts all blocks anyway."""


@dataclass
class Folded:
    """Detail that only the file has, behind a summary that the reader clicks. An empty one is left out."""

    summary: str
    blocks: Sequence["Block"]


class ShownIn:
    """Blocks that only some media have."""

    def __init__(self, media: Medium, *blocks: "Block") -> None:
        self.media, self.blocks = media, blocks


VisibleBlock = Text | Heading | Bullet | TableBlock | CodeBlock | BlankLine | Folded
"""Bare text is a paragraph. An empty string is left out."""
Block = VisibleBlock | ShownIn


class Report(NamedTuple):
    answer: str
    """The sentence that comes first, and stands out."""
    blocks: Sequence[Block] = ()


def visible(blocks: Iterable[Block], medium: Medium) -> Iterator[VisibleBlock]:
    for block in blocks:
        if isinstance(block, ShownIn):
            yield from visible(block.blocks if medium in block.media else (), medium)
        elif block not in ("", CodeBlock("")):
            yield block


def file_heading(text: str) -> Block:
    """A heading that the terminal does without."""
    return ShownIn(Medium.FILE, Heading(text))


def first_few(items: Sequence[Sequence[Block]], most: int, summary: str, *instead: Block) -> list[Block]:
    """The items after the first `most` are folded in the file, and without --verbose `instead` takes their place."""
    first, others = list(chain(*items[:most])), list(chain(*items[most:]))
    if not others:
        return first
    return [*first, ShownIn(Medium.BRIEF, *instead), ShownIn(Medium.VERBOSE, *others), Folded(summary, others)]


def names_in_code(names: Iterable[str], between: str = ", ") -> Text:
    return tuple(part for name in names for part in (between, InlineCode(name)))[1:]


def words_of(text: Text) -> str:
    """The text without its styles and links."""
    if isinstance(text, tuple):
        return "".join(map(words_of, text))
    return text.words if isinstance(text, Link) else str(text)
