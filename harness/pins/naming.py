"""The name under which a resizer is pinned: the same on every machine, and in every environment."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from resizecheck.pins.pin import Pin
from resizecheck.resizers.names import FUNCTION, Resizer, parse
from resizecheck.runner.job import Subject


def pin_name(resizer: Resizer, path: Path, pins: Mapping[str, Pin]) -> str:
    """A file is named from the folder of the pins, and a call that is pinned already keeps its spelling."""
    if resizer.is_function:
        place, _, function = resizer.mode.rpartition(":")
        if not resizer.is_object and (file := Path(place).expanduser()).is_file():
            return f"{FUNCTION}:{_from(path.absolute().parent, file.absolute())}:{function}"
        return replace(resizer, at=None).name
    bare = replace(resizer, at=None)
    same = (
        name
        for name in pins
        if name.startswith(f"{bare.library}:{bare.mode}") and parse(name).identity == bare.identity
    )
    return next(same, bare.name)


def pinned_resizer(pin: Pin, path: Path) -> Resizer:
    """Raises UsageError if its file or its adapter is gone."""
    if pin.name.startswith(f"{FUNCTION}:"):
        place, _, function = pin.name.removeprefix(f"{FUNCTION}:").rpartition(":")
        if (file := Path(os.path.normpath(path.absolute().parent / place))).is_file():
            return parse(
                f"{FUNCTION}:{file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file}:{function}"
            )
    return parse(pin.name)


def predates(resizer: Resizer, pins: Mapping[str, Pin]) -> bool:
    """Whether this is a usual mode that its library did not have yet in the version that is pinned."""
    builds = [pin.build for name, pin in pins.items() if name.startswith(f"{resizer.library}:")]
    return not resizer.named and any(resizer.adapter.lacks(Subject.of(resizer, build).call()) for build in builds)


def _from(folder: Path, file: Path) -> str:
    try:
        return Path(os.path.relpath(file, folder)).as_posix()
    except ValueError:  # another drive
        return file.as_posix()
