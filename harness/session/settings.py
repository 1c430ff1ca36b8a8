"""`[tool.resizecheck]` in pyproject.toml. The pytest plugin reads it at every start, so this stays light."""

import sys
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, get_args

import msgspec

from resizecheck.base.errors import UsageError, choose

DEFAULT_PINS = "resizecheck-pins.json"

_Listed = Annotated[str | int | float | list[str | int | float], "text or a list"]
_Switch = Annotated[bool, "true or false"]
_CASE_KEYS: dict[str, Any] = {
    **dict.fromkeys(("sizes", "cases", "scales", "dtypes", "channels", "ranks", "layouts", "values"), _Listed),
    **dict.fromkeys(("quick", "square"), _Switch),
}
_RUN_KEYS: dict[str, Any] = {
    "python": Annotated[str, "text"],
    "jobs": Annotated[int, "a whole number"],
    "timeout": Annotated[float, "a number"],
}
_KEYS: dict[str, Any] = {
    "resizers": Annotated[str | list[str], "a list of names"],
    "pins": Annotated[str, "text"],
    "allow": Annotated[str | list[str], "a verdict"],
    **_CASE_KEYS,
    **_RUN_KEYS,
}


@dataclass(frozen=True)
class Settings:
    pins: Path
    names: list[str] = field(default_factory=list)
    allow: str | list[str] = "exact"
    case_options: dict[str, Any] = field(default_factory=lambda: {"quick": True})
    run_options: dict[str, Any] = field(default_factory=dict)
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
    """Those of the nearest pyproject.toml at or above the folder. Paths in it start from its own folder."""
    file = next((each for place in (folder, *folder.parents) if (each := place / "pyproject.toml").is_file()), None)
    table = _table(file) if file else None
    if file is None or table is None:
        return Settings(folder / DEFAULT_PINS)
    values = {}
    for word, value in table.items():
        key = choose(word, _KEYS, f"setting in [tool.resizecheck] of {file}:")
        try:
            values[key] = msgspec.convert(value, _KEYS[key])
        except msgspec.ValidationError:
            wanted = get_args(_KEYS[key])[-1]
            raise UsageError(f"{key} in [tool.resizecheck] of {file} is {value!r}. Make it {wanted}.") from None
    case_options = {key: values[key] for key in _CASE_KEYS if key in values}
    if "sizes" not in values and "cases" not in values:
        case_options.setdefault("quick", True)
    if "python" in values and (file.parent / values["python"]).exists():
        values["python"] = str(file.parent / values["python"])
    names = values.get("resizers", [])
    return Settings(
        pins=file.parent / values.get("pins", DEFAULT_PINS),
        names=[names] if isinstance(names, str) else names,
        allow=values.get("allow", "exact"),
        case_options=case_options,
        run_options={key: values[key] for key in _RUN_KEYS if key in values},
        file=file,
    )


def _table(file: Path) -> dict[str, Any] | None:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        content = file.read_bytes()
    except OSError:
        return None
    if b"resiz" not in content:  # a project that does not use it is none of our business
        return None
    try:
        tools = tomllib.loads(content.decode("utf-8-sig")).get("tool", {})
        table = tools.get("resizecheck")
    except (ValueError, AttributeError) as error:
        if b"resizecheck" not in content:
            return None
        raise UsageError(f"cannot read {file}: {error}. Correct it there.") from error
    if table is None and (near := get_close_matches("resizecheck", tools, n=1, cutoff=0.88)):
        raise UsageError(f"{file} has [tool.{near[0]}], which turns nothing on. Write [tool.resizecheck].")
    if table is not None and not isinstance(table, dict):
        raise UsageError(f"tool.resizecheck in {file} is not a table. Write it as [tool.resizecheck].")
    return table
