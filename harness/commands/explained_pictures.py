"""Where `explain` draws its pictures."""

import os
from collections.abc import Iterable
from contextlib import closing, suppress
from importlib.util import find_spec
from itertools import count
from pathlib import Path

from resizecheck.base.errors import UsageError
from resizecheck.base.files import PathName, not_ours
from resizecheck.cases.image_folders import EXPLAINED
from resizecheck.reports.ownership import is_explained_picture
from resizecheck.session.pictures import Reader


def picture_paths(files: Iterable[Path], out: PathName | None) -> dict[Path, Path]:
    """For each file, none of which would replace a file that is not ours. Empty if there is no folder."""
    if not find_spec("PIL"):
        raise UsageError("explain reads and draws pictures with Pillow. Install it with: pip install pillow")
    paths = {} if out is None else _free_names(files, Path(out))
    _check_replaceable(paths.values())
    return paths


def _free_names(files: Iterable[Path], folder: Path) -> dict[Path, Path]:
    paths, taken = {}, set[str]()
    for file in files:
        names = (f"{file.name[-100:]}{f'.{number}' if number > 1 else ''}{EXPLAINED}" for number in count(1))
        paths[file] = folder / next(each for each in names if each.casefold() not in taken)
        taken.add(paths[file].name.casefold())
    return paths


def _check_replaceable(pictures: Iterable[Path]) -> None:
    with closing(Reader()) as reader:
        for picture in filter(os.path.exists, pictures):
            with suppress(UsageError):
                if is_explained_picture(reader.read(picture)[0]):
                    continue
            raise not_ours(picture)
