"""A pin: one subject's name and build, and what is held of its outputs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import msgspec
from typing_extensions import Self

from resizecheck.base.checksums import check_sum, checksum
from resizecheck.pins.lines import PinnedLine

ELSEWHERE = "outside the project"


class Held(Protocol):
    """Its runner decides the form: a sweep's million outputs are packed, and a few photos' are written out."""

    CHECKED: ClassVar[tuple[str, ...]]
    """The keys of its entry that the checksum covers."""

    def entry(self) -> dict[str, Any]:
        """What a reviewer reads comes first."""

    @classmethod
    def read(cls, entry: Mapping[str, Any]) -> Self: ...


HeldForm = TypeVar("HeldForm", bound=Held)


@dataclass(frozen=True)
class Pin(Generic[HeldForm]):
    name: str
    build: dict[str, Any]
    """The library's record, as under `libraries` in results."""
    held: HeldForm
    is_object: bool = False
    """It pins a function object, which only the code that has the object can verify."""
    lines: tuple[PinnedLine, ...] = ()
    """The lines at which `watch` has seen it called. They are for reports, and decide no verdict."""
    python: str = ""
    """The watched program's interpreter, if it was not resizecheck's: its path from the pins, or `ELSEWHERE`."""

    def entry(self) -> dict[str, Any]:
        held = self.held.entry()
        check = checksum(*(held[key] for key in self.held.CHECKED))
        about = {"object": self.is_object, "python": self.python, "lines": [each.entry() for each in self.lines]}
        return {"build": self.build, **{key: value for key, value in about.items() if value}, **held, "check": check}

    @classmethod
    def read(cls, name: str, entry: Mapping[str, Any], form: type[HeldForm]) -> "Pin[HeldForm]":
        check_sum(name, entry, *(entry[key] for key in form.CHECKED))
        build, lines = {**entry["build"], "build": {**entry["build"]["build"]}}, entry.get("lines", ())
        about = "object" in entry, tuple(map(PinnedLine.read, lines)), msgspec.convert(entry.get("python", ""), str)
        return cls(name, build, form.read(entry), *about)
