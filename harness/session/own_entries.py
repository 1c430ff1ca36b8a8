"""`[[tool.resizecheck.known]]`, and the same entries from an adapter: reading them, and giving them to subjects."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import msgspec

from resizecheck.adapters import Known
from resizecheck.base.errors import UsageError
from resizecheck.cases.dtypes import FLOATS, choose_dtype
from resizecheck.ledger.own_entries import pattern_of
from resizecheck.resizers.library_call import LibraryCall, every_mode
from resizecheck.resizers.names import expand, read_in
from resizecheck.resizers.resizer import Resizer
from resizecheck.resizers.subject import Subject
from resizecheck.session.settings import checked, nearest_file, values_in

_Text = Annotated[str, msgspec.Meta(min_length=1)]
_KEYS: dict[str, Any] = {
    "resizer": Annotated[_Text, "a name"],
    "cases": Annotated[_Text | Annotated[list[str], msgspec.Meta(min_length=1)], 'a list such as ["8x1:4x1"]'],
    "largest_error": Annotated[float, msgspec.Meta(gt=0, lt=1e300), "a number above 0"],
    "reason": Annotated[_Text, "a sentence"],
    "dtypes": Annotated[str | list[str], 'a list such as ["uint8"]'],
}


def with_own_entries(subjects: Sequence[Subject], folder: Path) -> list[Subject]:
    """The subjects with the entries of their adapters, and of the nearest pyproject.toml at or above the folder."""
    file = nearest_file(folder)
    entries = list(_read(file)) if file else []
    found = []
    for subject in subjects:
        resizer = subject.resizer
        own = [each for each, names in entries if _call(resizer, folder) in names]
        own += [each for each in resizer.adapter.known if _call(resizer, folder) in _calls(each.resizer, resizer)]
        found.append(replace(subject, own_entries=tuple(own)))
    return found


def warnings_about(subjects: Sequence[Subject], dtypes: Sequence[str]) -> list[str]:
    return [
        f"the known entry {entry.reason!r} allows an error of {entry.largest_error:g} on floats too, which only go "
        'from 0 to 1. Give it dtypes = ["uint8"] if that is meant in levels.'
        for entry in dict.fromkeys(each for subject in subjects for each in subject.own_entries)
        if entry.largest_error >= 1 and not entry.dtypes and set(dtypes) & set(FLOATS)
    ]


def _call(resizer: Resizer, folder: Path) -> object:
    """A key that is equal for two names of one call, in whatever release."""
    return replace(resizer, at=None).identity if resizer.promises else resizer.name_in(folder)


def _calls(name: str, like: Resizer) -> list[object]:
    """The keys of an adapter's own name, read by way of one of its calls, since the adapter need not be installed."""
    assert isinstance(like, LibraryCall)
    modes = name.partition(":")[2]
    return [_call(each, Path()) for each in like.in_modes([modes] if modes else every_mode(like.adapter))]


def _read(file: Path) -> Iterator[tuple[Known, list[object]]]:
    for number, table in enumerate((values_in(file) or {}).get("known", ()), 1):
        where = f"[[tool.resizecheck.known]] number {number} of {file}"
        values = checked(table, _KEYS, where)
        if missing := [key for key in _KEYS if key not in values and key != "dtypes"]:
            raise UsageError(f"{where} has no {missing[0]}. Give each entry resizer, cases, largest_error and reason.")
        try:
            cases, dtypes = _listed(values["cases"]), map(choose_dtype, _listed(values.get("dtypes", [])))
            entry = Known(values["resizer"], cases, values["largest_error"], values["reason"], tuple(dtypes))
            list(map(pattern_of, cases))
            yield entry, [_call(each, Path.cwd()) for each in expand([read_in(entry.resizer, file.parent)])]
        except UsageError as error:
            raise UsageError(f"in {where}: {error}") from None


def _listed(given: str | list[str]) -> tuple[str, ...]:
    return tuple(part.strip() for text in ([given] if isinstance(given, str) else given) for part in text.split(","))
