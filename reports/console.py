"""How lines reach the terminal: wrapped to its width, in colour if it has any, with a bar while a run lasts."""

import os
import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import click

from resizecheck.reports.text import Verbatim

_LOG_EVERY = 15.0  # seconds
_WIDEST = 120  # longer lines are hard to read


@dataclass(frozen=True)
class View:
    verbose: bool = False
    width: int | None = None
    """None leaves lines whole, for a log or a pipe."""
    has_colour: bool = False

    @classmethod
    def of_stdout(cls, *, verbose: bool = False) -> "View":
        is_terminal, variables = sys.stdout.isatty(), os.environ
        width = min(shutil.get_terminal_size().columns, _WIDEST) if is_terminal or "COLUMNS" in variables else None
        can_colour = (is_terminal and variables.get("TERM") != "dumb") or bool(variables.get("FORCE_COLOR"))
        return cls(verbose, width, can_colour and not variables.get("NO_COLOR"))

    def painted(self, text: str, colour: str | None = None, *, bold: bool | None = None) -> str:
        return click.style(text, colour, bold=bold) if self.has_colour and text.strip() else text

    def wrapped(self, lines: Iterable[str]) -> list[str]:
        """Names and commands stay whole, so that they can be copied."""
        return [part for line in lines for part in self._parts(line)]

    def _parts(self, line: str) -> list[str]:
        if self.width is None or isinstance(line, Verbatim) or len(line) <= self.width:
            return [line]
        indent = " " * (len(line) - len(line.lstrip()) + 2)
        return textwrap.wrap(line, self.width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)


@contextmanager
def progress_display(view: View) -> Iterator[Callable[[int, int], None]]:
    """On stderr: a bar that vanishes on a terminal. A log gets a line now and then only if it is verbose."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("Loading libraries", total=None)
            yield lambda done, total: bar.update(task, description="Cases", completed=done, total=total)
        return

    last = time.monotonic()

    def log(done: int, total: int) -> None:
        nonlocal last
        if view.verbose and done and time.monotonic() - last >= _LOG_EVERY:
            last = time.monotonic()
            print(f"{done:,} of {total:,} done", file=sys.stderr, flush=True)

    yield log
