"""The name under which a resizer is pinned."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from resizecheck.base.errors import UsageError
from resizecheck.pins.pin import ELSEWHERE, Pin
from resizecheck.pins.store import Pins
from resizecheck.resizers.names import Name, expand, parse, read_in
from resizecheck.resizers.resizer import Requested, Resizer
from resizecheck.resizers.subject import Subject


def pin_name(resizer: Resizer, path: Path, pins: Pins) -> str:
    """A file is named from the folder of the pins, and a call that is pinned already keeps its spelling."""
    identity, start = replace(resizer, at=None).identity, f"{resizer.library}:{resizer.mode}"
    spellings = (name for name in pins if resizer.options and name.startswith(start))
    same = (name for name in spellings if parse(name).identity == identity)
    return next(same, resizer.name_in(path.absolute().parent))


def pinned_resizer(pin: Pin[Any], path: Path) -> Resizer:
    """Raises UsageError if its file or its adapter is gone."""
    return parse(read_in(pin.name, path.absolute().parent, Path.cwd()))


def where_watched(resizer: Resizer, pin: Pin[Any] | None, path: Path) -> Resizer:
    """With the interpreter of the program that was watched, if that is in the project and is there."""
    python = path.absolute().parent / pin.python if pin and pin.python not in ("", ELSEWHERE) else None
    return replace(resizer, python=str(python)) if python and python.is_file() and not resizer.at else resizer


def predates(resizer: Resizer, pins: Pins) -> bool:
    """Whether this is a usual mode that its library did not have yet in the version that is pinned."""
    builds = [pin.build for name, pin in pins.items() if name.startswith(f"{resizer.library}:")]
    return resizer.requested is not Requested.MODE and any(Subject.of(resizer, build).lacks() for build in builds)


def by_pin_name(names: Sequence[Name], path: Path, present: Pins) -> dict[str, Resizer]:
    """By pin name. A bare library stands for the pins that it has, or for its usual modes if it has none."""
    wanted: dict[str, Resizer] = {}
    for name in names:
        resizers = expand([name])
        first = resizers[0]
        if isinstance(name, str) and first.requested is not Requested.MODE and "," not in name:
            pins = [each for key, each in present.items() if key.startswith(f"{first.library}:")]
            resizers = [replace(pinned_resizer(each, path), at=first.at) for each in pins] or resizers
        for resizer in resizers:
            if wanted.setdefault(pin_name(resizer, path, present), resizer).at != resizer.at:
                raise UsageError(f"{resizer.name} is named in two environments. Verify them one at a time.")
    return wanted
