"""What every naming scheme answers, so that nothing else has to ask which one it has."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum, auto
from pathlib import Path
from typing import ClassVar

from typing_extensions import Self

from resizecheck.adapters import Adapter
from resizecheck.adapters.function import ResizeFunction
from resizecheck.adapters.interface import Value, spell
from resizecheck.adapters.settings import Given, options_of
from resizecheck.base.errors import UsageError
from resizecheck.base.files import without_home
from resizecheck.cases.selection import Selection

_VERSION = re.compile(r"[0-9]+(\.[0-9]+)*((a|b|rc)[0-9]+)?(\.post[0-9]+)?(\.dev[0-9]+)?(\+[a-z0-9]+)?")


class Requested(IntEnum):
    """How much of a resizer the user named. A run is incomplete if that much cannot run."""

    NOTHING = 0
    LIBRARY = 1
    MODE = 2


class Runner(Enum):
    POOL = auto()
    """Workers call it with an image and a size, on many cases."""
    ONE_PROCESS = auto()
    """It is a whole pipeline, which chooses its own size and is called only a few hundred times."""


@dataclass(frozen=True)
class LocalFunction:
    """A function as the calling process has it."""

    function: ResizeFunction
    other_setups: tuple[str, ...] = ()
    """To try if the resizer's own does not give this function."""

    def __reduce__(self) -> tuple[type[None], tuple[()]]:
        return type(None), ()  # workers get None in its place


@dataclass(frozen=True)
class Resizer(ABC):
    """Its name is `library:mode[,option=value...][@at]`."""

    library: str
    """An adapter's name, or the scheme's own word."""
    mode: str
    given: Given = ()
    requested: Requested = field(default=Requested.MODE, compare=False)
    at: str | None = None
    """The version or the interpreter that the name asks for."""
    python: str | None = None
    """The interpreter that runs it, if that is not our own."""
    setup: str = field(default="", repr=False)
    """For code of the user's, the lines that load it. Only resizers with the same lines share a process."""
    local: LocalFunction | None = field(default=None, repr=False, compare=False, kw_only=True)
    """What those lines have to give in a worker."""
    for_drift: bool = field(default=False, repr=False, compare=False, kw_only=True)
    """It is only compared with itself at another time, which needs no promise."""

    promises: ClassVar[bool]
    """Its adapter says which convention it follows. Otherwise one is fitted to its outputs."""
    loads_by_name: ClassVar[bool] = True
    is_own_code: ClassVar[bool] = False
    """It is the user's Python, whose numbers and lines can be read."""
    runner: ClassVar[Runner] = Runner.POOL

    @classmethod
    @abstractmethod
    def parse(cls, name: str) -> "Resizer":
        """The one resizer that the name spells."""

    @classmethod
    def expand(cls, name: str) -> list["Resizer"]:
        """All that the name stands for."""
        return [cls.parse(name)]

    @classmethod
    def read_in(cls, name: str, folder: Path, shown_from: Path | None) -> str:
        """A name from a file in this folder, with its paths made absolute, or relative to `shown_from` if inside it."""
        return name

    @property
    @abstractmethod
    def adapter(self) -> Adapter:
        """The code that calls it, what it takes, and which other modes and releases it has."""

    @property
    def name(self) -> str:
        options = "".join(f",{name}={spell(value)}" for name, value in self.given)
        return f"{self.library}:{self.mode}{options}" + (f"@{self.at}" if self.at else "")

    @property
    def library_name(self) -> str:
        """Its key under `libraries` in results."""
        return self.name

    @property
    def options(self) -> dict[str, Value]:
        return options_of(self.adapter, self.given)

    @property
    def identity(self) -> object:
        """Equal for two names of the same call, however their options are spelled out."""
        return replace(self, given=tuple(self.options.items()), python=None)

    @property
    def needs_own_process(self) -> bool:
        return True

    def for_a_size(self) -> Self:
        """For a command that gives it sizes. It is refused if it takes none."""
        return self

    def at_release(self, at: str) -> Self:
        """For comparing two of its releases. It is refused if it has no such thing."""
        if self.at or not self.adapter.distributions:
            raise UsageError(
                f"{self.name!r} has no releases to compare. Give a library or one of its modes, without @."
            )
        return replace(self, at=at, for_drift=True)

    def overlaid_package(self) -> str | None:
        """The release that its `@` asks for, if that has to be laid over all the installed packages."""
        return None

    def by_default_in(self, python: str | None) -> Self:
        """For a resizer whose name asks for no interpreter."""
        return replace(self, python=python)

    def name_in(self, folder: Path) -> str:
        """Its name for a file in this folder: the same on every machine, and in every environment."""
        return replace(self, at=None).name

    def fingerprint(self) -> bytes:
        """What decides its results, beyond its name, its library's version and its `modules`."""
        return b""

    def modules(self) -> Mapping[str, str] | None:
        """For code of the user's: modules that it rests on, with their files if a worker cannot know those."""
        return None

    def as_imported_here(self) -> Self:
        """For a test, which may have patched what the name stands for."""
        return self

    def own_cases(self) -> Selection | None:
        """The cases that it is limited to, if it is."""
        return None

    def inspected(self) -> tuple[Self | None, str | None]:
        """In a worker, once it has loaded: itself as far as it is usable, and what is wrong with the rest."""
        return self, None

    @abstractmethod
    def load_advice(self, problem: str) -> str:
        """What to tell the user if its code cannot be set up."""


def is_version(text: str) -> bool:
    return _VERSION.fullmatch(text) is not None


def at_suffix(text: str) -> str:
    """What may follow an @, as results record it."""
    text = text.strip()
    if not text:
        raise UsageError("nothing follows the @. Give a version, as in @4.14.0.94, or the path of a Python.")
    return text.removeprefix("v") if is_version(text.removeprefix("v")) else without_home(text)


def file_read_in(place: str, folder: Path, shown_from: Path | None) -> Path | None:
    """A file that is named from this folder: absolute, or relative to `shown_from` if inside it."""
    if not (file := Path(os.path.normpath(folder / place))).is_file():
        return None
    return file.relative_to(shown_from) if shown_from and file.is_relative_to(shown_from) else file


def file_from(folder: Path, file: Path) -> str:
    try:
        return Path(os.path.relpath(file, folder)).as_posix()
    except ValueError:  # another drive
        return file.absolute().as_posix()
