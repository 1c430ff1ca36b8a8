"""`[tool.resizecheck]` in pyproject.toml. The pytest plugin reads it at every start, so this stays light."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, get_args

import msgspec

from resizecheck.base.errors import UsageError, choose

DEFAULT_PINS = "resizecheck-pins.json"
PYPROJECT = "pyproject.toml"
FOR_VERIFY, REQUEST = "RESIZECHECK_FOR_VERIFY", "request"
"""In a pytest that `verify` has started, this variable names a folder, with that file in it and room for results."""

_ListSetting = Annotated[str | int | float | list[str | int | float], "text or a list"]
_Switch = Annotated[bool, "true or false"]
_CASE_KEYS: dict[str, Any] = {
    **dict.fromkeys(("sizes", "cases", "scales", "dtypes", "channels", "ranks", "layouts", "values"), _ListSetting),
    **dict.fromkeys(("quick", "square"), _Switch),
    "images": Annotated[str | list[str], "a path or a list of paths"],
}
_RUN_KEYS: dict[str, Any] = {
    "python": Annotated[str, "text"],
    "jobs": Annotated[int, "a whole number"],
    "timeout": Annotated[float, "a number"],
}
_LIMIT_KEYS: dict[str, Any] = {
    **dict.fromkeys(("max_error", "max_mean"), Annotated[float, "a number of levels"]),
    "ignore": Annotated[str | list[str], "a stage or a list of stages"],
}
_KEYS: dict[str, Any] = {
    "resizers": Annotated[str | list[str], "a list of names"],
    "pins": Annotated[str, "text"],
    "allow": Annotated[str | list[str], "a verdict"],
    "known": Annotated[list[dict[str, Any]], "tables that are headed [[tool.resizecheck.known]]"],
    **_CASE_KEYS,
    **_RUN_KEYS,
    **_LIMIT_KEYS,
}


@dataclass(frozen=True)
class Settings:
    pins: Path
    names: list[str] = field(default_factory=list)
    allow: str | list[str] = "exact"
    case_options: dict[str, Any] = field(default_factory=lambda: {"quick": True})
    run_options: dict[str, Any] = field(default_factory=dict)
    limits: dict[str, Any] = field(default_factory=dict)
    file: Path | None = None
    """The pyproject.toml that has the table, if one does."""

    @property
    def resizers(self) -> list[str]:
        """The names, with their paths starting from the file's folder."""
        if not (self.names and self.file):
            return []
        from resizecheck.resizers.names import read_in

        return [read_in(name, self.file.parent) for name in self.names]


def find_settings(folder: Path) -> Settings:
    """The settings of the nearest pyproject.toml at or above the folder. Paths in it start from its own folder."""
    file = nearest_file(folder)
    return (settings_in(file) if file else None) or Settings(folder / DEFAULT_PINS)


def nearest_file(folder: Path) -> Path | None:
    return next((each for place in (folder, *folder.parents) if (each := place / PYPROJECT).is_file()), None)


def settings_in(file: Path) -> Settings | None:
    """The file's settings. None if there is no such file, or it has no table of ours, or just known bugs."""
    if (values := values_in(file)) is None or values.keys() == {"known"}:
        return None
    case_options = {key: values[key] for key in _CASE_KEYS if key in values}
    if "sizes" not in values and "cases" not in values:
        case_options.setdefault("quick", True)
    if images := values.get("images"):
        case_options["images"] = [file.parent / each for each in ([images] if isinstance(images, str) else images)]
    if "python" in values and (file.parent / values["python"]).exists():
        values["python"] = str(file.parent / values["python"])
    names = values.get("resizers", [])
    return Settings(
        pins=file.parent / values.get("pins", DEFAULT_PINS),
        names=[names] if isinstance(names, str) else names,
        allow=values.get("allow", "exact"),
        case_options=case_options,
        run_options={key: values[key] for key in _RUN_KEYS if key in values},
        limits={key: values[key] for key in _LIMIT_KEYS if key in values},
        file=file,
    )


def values_in(file: Path) -> dict[str, Any] | None:
    table = _table(file)
    return None if table is None else checked(table, _KEYS, f"[tool.resizecheck] of {file}")


def checked(table: dict[str, Any], kinds: dict[str, Any], where: str) -> dict[str, Any]:
    """The table's values, each checked against its kind: a type that is annotated with its name in words."""
    values = {}
    for word, value in table.items():
        key = choose(word, kinds, f"setting in {where}:")
        try:
            values[key] = msgspec.convert(value, kinds[key])
        except msgspec.ValidationError:
            raise UsageError(f"{key} in {where} is {value!r}. Make it {get_args(kinds[key])[-1]}.") from None
    return values


def _table(file: Path) -> dict[str, Any] | None:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        content = file.read_bytes()
    except OSError:
        return None
    if not re.search(rb"(?i)resiz|izecheck", content):  # a project that does not use it is none of our business
        return None
    try:
        document = tomllib.loads(content.decode("utf-8-sig"))
        table = document.get("tool", {}).get("resizecheck")
    except (ValueError, AttributeError) as error:
        if b"resizecheck" not in content.lower():
            return None
        raise UsageError(f"cannot read {file}: {error}. Correct it there.") from error
    if near := next(_misspelt(document), None):
        raise UsageError(f"{file} has [{near}], which turns nothing on. Write [tool.resizecheck].")
    if table is not None and not isinstance(table, dict):
        raise UsageError(f"tool.resizecheck in {file} is not a table. Write it as [tool.resizecheck].")
    return table


def _misspelt(table: dict[str, Any], above: tuple[str, ...] = ()) -> Iterator[str]:
    """Tables that were meant to be ours. Deep in another tool's, our name may just be that of a dependency."""
    for key, value in table.items():
        if not isinstance(value, dict) or (*above, key) == ("tool", "resizecheck"):
            continue
        name = re.sub(r"^(tools?|pytest)[^a-z]|[^a-z]", "", key.lower())
        is_placed = not above or (len(above) == 1 and above[0].lower().startswith("tool"))
        has_our_keys = not {"resizers", "pins", "allow", "quick", "sizes", "cases"}.isdisjoint(value)
        if get_close_matches(name, ["resizecheck"], cutoff=0.8 if has_our_keys else 0.91) and (
            is_placed or has_our_keys
        ):
            yield ".".join((*above, key))
        yield from _misspelt(value, (*above, key))
