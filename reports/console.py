"""Renders blocks for the terminal: wrapped to its width, in colour if it has any, with a bar while a run lasts."""

import os
import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TextIO

import click

from resizecheck.reports.blocks import (
    BlankLine,
    Block,
    Bullet,
    CodeBlock,
    Folded,
    Heading,
    Medium,
    TableBlock,
    Text,
    VisibleBlock,
    visible,
    words_of,
)
from resizecheck.reports.text import one_line

_INDENT = "  "
_LOG_EVERY = 15.0  # seconds
_WIDEST = 120  # longer lines are hard to read


@dataclass(frozen=True)
class Display:
    """How much is shown, and what the terminal can do."""

    verbose: bool = False
    width: int | None = None
    """None leaves lines whole, for a log or a pipe."""
    has_colour: bool = False

    @classmethod
    def of(cls, stream: TextIO, *, verbose: bool = False) -> "Display":
        is_terminal, variables = stream.isatty(), os.environ
        width = min(shutil.get_terminal_size().columns, _WIDEST) if is_terminal or "COLUMNS" in variables else None
        can_colour = (is_terminal and variables.get("TERM") != "dumb") or bool(variables.get("FORCE_COLOR"))
        return cls(verbose, width, can_colour and not variables.get("NO_COLOR"))

    def highlighted(self, answer: str, colour: str) -> str:
        lines = self._wrapped(answer)
        return "\n".join(click.style(line, colour, bold=True) if self.has_colour else line for line in lines)

    def text_of(self, blocks: Iterable[Block]) -> str:
        lines: list[str] = []
        previous = None
        for block in visible(blocks, Medium.VERBOSE if self.verbose else Medium.BRIEF):
            if isinstance(block, Heading | BlankLine) and lines[-1:] != [""]:
                lines.append("")
            lines += self._lines(block, previous)
            previous = block
        return "\n".join(lines).rstrip()

    def _lines(self, block: VisibleBlock, previous: VisibleBlock | None) -> Iterable[str]:
        """Code is indented below the line that it belongs to. After a blank line it is not, so it can be pasted."""
        match block:
            case Heading(text):
                return self._wrapped(text)
            case Bullet(text, depth):
                return self._wrapped(text, _INDENT * depth)
            case CodeBlock(source):
                depth = 0 if isinstance(previous, BlankLine) else 2 if isinstance(previous, Bullet) else 1
                return [one_line(_INDENT * depth + line).rstrip() for line in source.rstrip().splitlines()]
            case TableBlock():
                from resizecheck.reports.console_tables import table_lines

                return table_lines(block, self.width, has_colour=self.has_colour)
            case BlankLine() | Folded():
                return []
        return self._wrapped(block)

    def _wrapped(self, text: Text, indent: str = "") -> list[str]:
        """Names and commands stay whole, so that they can be copied."""
        line = indent + one_line(words_of(text))
        if self.width is None or len(line) <= self.width:
            return [line]
        indent += _INDENT
        return textwrap.wrap(line, self.width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)


@contextmanager
def progress_display(display: Display) -> Iterator[Callable[[int, int], None]]:
    """On stderr: a bar that vanishes on a terminal. A log gets a line now and then only if it is verbose."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("Loading libraries", total=None)
            yield lambda done, total: bar.update(
                task, description="Cases" if done else "Probing", completed=done, total=total if done else None
            )
        return

    last = time.monotonic()

    def log(done: int, total: int) -> None:
        nonlocal last
        if display.verbose and done and time.monotonic() - last >= _LOG_EVERY:
            last = time.monotonic()
            print(f"{done:,} of {total:,} done", file=sys.stderr, flush=True)

    yield log
