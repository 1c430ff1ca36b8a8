"""The lines of the user's code at which a pinned resizer is called, found again when they have moved."""

import os
import tokenize
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from resizecheck.cases import Case
from resizecheck.resizers.resizer import file_from


class Line(NamedTuple):
    file: str
    """A whole path for the user's own code, and else one inside the folder of the installed packages."""
    number: int

    def __str__(self) -> str:
        """From the current folder, or just the file's name if it lies elsewhere."""
        path = Path(self.file)
        if path.is_absolute():
            path = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else Path(path.name)
        return f"{path.as_posix()}:{self.number}"


@dataclass(frozen=True)
class PinnedLine:
    source: str
    """As `FILE:LINE`. The user's own file is named from the folder of the pins."""
    text: str = ""
    """A digest of what the line says. Empty for a line that is not the user's own."""
    dtype: str = ""
    channels: int = 0
    cases: str = ""
    through: str = ""
    """These two are lists with commas. `through` has the installed modules between the line and the call."""
    obstacle: str = ""
    """For a line that could not be pinned, the reason."""

    @classmethod
    def place_of(cls, line: Line, folder: Path) -> tuple[str, str]:
        """The `source` and the `text` of a line, for pins in this folder."""
        if not (path := Path(line.file)).is_absolute():
            return str(line), ""
        return f"{file_from(folder, path)}:{line.number}", _digests(path).get(line.number, "unread")

    @property
    def parsed_cases(self) -> list[Case]:
        return [Case.parse(each) for each in self.cases.split(",") if each]

    def as_pinned(self, folder: Path) -> Line:
        file, _, number = self.source.rpartition(":")
        return Line(os.path.normpath(folder.absolute() / file) if self.text else file, int(number))

    def today(self, folder: Path) -> Line | None:
        """The nearest line of its file that says the same. None if there is none."""
        line = self.as_pinned(folder)
        if not self.text:
            return line
        numbers = [number for number, text in _digests(Path(line.file)).items() if text == self.text]
        return line._replace(number=min(numbers, key=lambda each: abs(each - line.number))) if numbers else None

    def entry(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value}

    @classmethod
    def read(cls, entry: Mapping[str, Any]) -> "PinnedLine":
        line = msgspec.convert(entry, cls)
        line.as_pinned(Path())  # raises ValueError if the source has no number
        return line


def _digests(file: Path) -> dict[int, str]:
    """Of each line's words, so that another indent is no change."""
    try:
        with tokenize.open(file) as lines:
            return {n: sha256("".join(line.split()).encode()).hexdigest()[:8] for n, line in enumerate(lines, 1)}
    except (OSError, SyntaxError, ValueError):
        return {}
