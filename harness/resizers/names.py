"""From what the user gives to resizers. The word before the first colon chooses the scheme."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from resizecheck.adapters.function import ResizeFunction
from resizecheck.base.errors import UsageError, fold
from resizecheck.resizers import exported_files, functions
from resizecheck.resizers.library_call import LibraryCall
from resizecheck.resizers.resizer import Requested, Resizer

SCHEMES: dict[str, type[Resizer]] = {
    functions.WORD: functions.Function,
    exported_files.WORD: exported_files.ExportedFiles,
}
"""Any other word is the name of a library."""

Name = str | ResizeFunction | Resizer
Names = Name | Iterable[Name]


def listed(names: Names) -> list[Name]:
    return list(names) if isinstance(names, Iterable) and not (isinstance(names, str) or callable(names)) else [names]


def parse(name: Name) -> Resizer:
    """Exactly one resizer."""
    if isinstance(name, Resizer):
        return name
    if callable(name):
        return functions.FunctionObject.of(name)
    if not isinstance(name, str):
        raise UsageError(f"{name!r} is not a resizer. Give a name such as 'pillow:bilinear', or a function.")
    return _scheme(name).parse(name)


def expand(names: Iterable[Name]) -> list[Resizer]:
    """The resizers that the names stand for, each once."""
    resizers: dict[object, Resizer] = {}
    for name in names:
        for resizer in _scheme(name).expand(name) if isinstance(name, str) else [parse(name)]:
            if resizer.identity not in resizers or resizer.requested > resizers[resizer.identity].requested:
                resizers[resizer.identity] = resizer
    return list(resizers.values())


def given_or(names: Sequence[Name], libraries: Iterable[str]) -> list[Resizer]:
    """Without names, the resizers of libraries that a command chooses for itself, and that it can do without."""
    return expand(names) if names else [replace(each, requested=Requested.NOTHING) for each in expand(libraries)]


def read_in(name: str, folder: Path, shown_from: Path | None = None) -> str:
    """A name from a file in this folder, as it has to be written anywhere else."""
    return _scheme(name).read_in(name, folder, shown_from)


def _scheme(name: str) -> type[Resizer]:
    return SCHEMES.get(fold(name.partition(":")[0]), LibraryCall)
