"""Finds the settings and pins files of a pytest run, wherever its rootdir and its test paths are."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path

import pytest

from resizecheck.base.errors import UsageError
from resizecheck.session.settings import DEFAULT_PINS, PYPROJECT, Settings, settings_in

# Where pytest itself does not look, there may be a data set.
_DEPTH, _MOST_ENTRIES = 3, 1000


@dataclass(frozen=True)
class Places:
    selected: list[Path]
    """The settings and pins files that the run is about."""
    known: list[Path]
    """Those, and the others of the project."""
    has_folders: bool
    """pytest was given a folder or nothing, and not just files."""

    def pins_of_settings(self) -> set[Path]:
        found = set()
        for file in self.known:
            with suppress(UsageError):  # it is reported if the file is selected
                if file.name != DEFAULT_PINS and (settings := settings_in(file)):
                    found.add(settings.pins.resolve())
        return found


def find_places(session: pytest.Session) -> Places:
    """A folder selects the nearest settings above it, and all below it. No arguments stand for the current folder."""
    config = session.config
    here, root = config.invocation_params.dir, config.rootpath
    paths = [Path(os.path.normpath(here / argument.partition("::")[0])) for argument in config.args]
    folders = [path for path in paths if path.is_dir()]
    by_module = config.getoption("pyargs") and any("::" not in a and not (here / a).exists() for a in config.args)
    if not config.getoption("file_or_dir") or by_module:
        folders += [here, *(path.parent for path in paths if path.is_file())]
    starts = [root, *folders]
    above = [file for folder in dict.fromkeys(starts) for file in _above(folder, (root, here))]
    if config.inipath and config.inipath.suffix == ".toml" and settings_in(config.inipath):
        above.append(config.inipath)
    outermost = [each for each in dict.fromkeys(starts) if each == root or each in (here, *paths)]
    below = [file for folder in outermost for file in _below(folder, session)]
    selected = above + [file for file in below if any(map(file.is_relative_to, folders))] if folders else []
    near_files = [file for path in paths if path.is_file() for file in _above(path.parent, (root, here))]
    return Places(_unique(selected), _unique(above + below + near_files), bool(folders))


def upwards(folder: Path) -> Iterator[Path]:
    """The folder and those above it, as far as its repository goes."""
    for each in (folder, *folder.parents):
        yield each
        if os.path.lexists(each / ".git"):
            return


def nearest_settings(folder: Path) -> Settings | None:
    return next(filter(None, (settings_in(each / PYPROJECT) for each in upwards(folder))), None)


def is_ours(file: Path) -> bool:
    """Settings that cannot be read are ours too, so that someone says so."""
    try:
        return file.is_file() if file.name == DEFAULT_PINS else file.name == PYPROJECT and bool(settings_in(file))
    except UsageError:
        return True
    except OSError:
        return False


def _above(folder: Path, project: Iterable[Path]) -> Iterator[Path]:
    """The nearest settings, and the project's pins files on the way there."""
    for each in upwards(folder):
        if is_ours(each / DEFAULT_PINS) and (any(map(each.is_relative_to, project)) or (each / PYPROJECT).is_file()):
            yield each / DEFAULT_PINS
        if settings_in(each / PYPROJECT):
            yield each / PYPROJECT
            return


def _below(top: Path, session: pytest.Session) -> Iterator[Path]:
    folders, skipped = [top], [".*", "site-packages", *session.config.getini("norecursedirs")]
    for depth in range(_DEPTH + 1):
        for file in (folder / name for folder in folders for name in (PYPROJECT, DEFAULT_PINS)):
            steps = [file, *file.parents[:depth]]
            if is_ours(file) and not any(is_ignored(step, session) for step in steps):
                yield file
        inside = [each for folder in folders for each in _subfolders(folder)] if depth < _DEPTH else []
        folders = [each for each in inside if not any(fnmatch(each.name, pattern) for pattern in skipped)]


def is_ignored(path: Path, session: pytest.Session) -> bool:
    """By --ignore, collect_ignore and the like, or as a virtual environment."""
    return bool(session.gethookproxy(path.parent).pytest_ignore_collect(collection_path=path, config=session.config))


def _subfolders(folder: Path) -> list[Path]:
    with suppress(OSError), os.scandir(folder) as listing:
        if len(entries := list(islice(listing, _MOST_ENTRIES))) < _MOST_ENTRIES:
            return sorted(Path(entry) for entry in entries if entry.is_dir(follow_symlinks=False))
    return []


def _unique(files: Iterable[Path]) -> list[Path]:
    return list(dict.fromkeys(files))
