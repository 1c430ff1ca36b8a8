"""Resizer names: `LIBRARY:MODE[,option=value...]` and `py:PLACE:FUNCTION`, then `@VERSION` or `@PATH`; `files:DIR`."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from math import isfinite
from pathlib import Path

from resizecheck.adapters import Adapter, Option, function, registry
from resizecheck.adapters.function import ResizeFunction
from resizecheck.adapters.interface import Value
from resizecheck.base.errors import UsageError, choose, fold

FUNCTION = "py"
FILES = "files"

_FUNCTION_NAME = re.compile(r"(?P<place>.+?):(?P<function>[^\W\d]\w*(?:\.[^\W\d]\w*)*)(?:@(?P<at>.*))?", re.DOTALL)
_SEVERAL = re.compile(r"(?!\s*(py|files)\b)[^:@]*(:\s*all\s*(,[^@]*)?)?(@.*)?", re.IGNORECASE)
_VERSION = re.compile(r"[0-9]+(\.[0-9]+)*((a|b|rc)[0-9]+)?(\.post[0-9]+)?(\.dev[0-9]+)?(\+[a-z0-9]+)?")
_TRUTH = {"1": "true", "yes": "true", "on": "true", "0": "false", "no": "false", "off": "false"}


@dataclass(frozen=True)
class Resizer:
    """One library call with its options, or one function of the user's."""

    library: str
    mode: str
    given: tuple[tuple[str, Value], ...] = ()
    """The options that the name spells out."""
    named: bool = field(default=True, compare=False)
    """The user asked for this very mode, and did not get it as one of a library's usual ones."""
    setup: str = field(default="", repr=False)
    """For a function, the lines that load it."""
    is_object: bool = False
    """A function that was given as an object, so that its name cannot load it."""
    at: str | None = None
    """The version or the interpreter that the name asks for."""
    python: str | None = None
    """The interpreter that runs it, if that is not our own."""

    @property
    def name(self) -> str:
        options = "".join(f",{name}={spell(value)}" for name, value in self.given)
        return f"{self.library}:{self.mode}{options}" + (f"@{self.at}" if self.at else "")

    @property
    def library_name(self) -> str:
        """Its key under `libraries` in results."""
        return self.name if self.is_function else self.library + (f"@{self.at}" if self.at else "")

    @property
    def is_function(self) -> bool:
        """It has no adapter, and so no promise."""
        return self.library in (FUNCTION, FILES)

    @property
    def is_files(self) -> bool:
        return self.library == FILES

    @property
    def adapter(self) -> Adapter:
        return registry()[self.library]

    @property
    def options(self) -> dict[str, Value]:
        if self.is_function:
            return {}
        return {name: option.default for name, option in self.adapter.options.items()} | dict(self.given)

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal for two names of the same call, however their options are spelled out."""
        return self.library, self.mode, tuple(self.options.items()), self.setup, self.at


Name = str | ResizeFunction | Resizer
Names = Name | Iterable[Name]


def spell(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool | str) else repr(value).removesuffix(".0")


def listed(names: Names) -> list[Name]:
    return list(names) if isinstance(names, Iterable) and not (isinstance(names, str) or callable(names)) else [names]


def is_version(text: str) -> bool:
    return _VERSION.fullmatch(text) is not None


def at_suffix(text: str) -> str:
    """What may follow an @, as results record it."""
    text = text.strip()
    if not text:
        raise UsageError("nothing follows the @. Give a version, as in @4.14.0.94, or the path of a Python.")
    return text.removeprefix("v") if is_version(text.removeprefix("v")) else _without_home(text)


def expand(names: Iterable[Name]) -> list[Resizer]:
    """The resizers that the names stand for, each once.

    `LIBRARY` stands for its usual modes and `LIBRARY:all` for all of them.
    """
    resizers: dict[tuple[object, ...], Resizer] = {}
    for name in names:
        for resizer in _several(name) if isinstance(name, str) and _SEVERAL.fullmatch(name) else [parse(name)]:
            if resizer.identity not in resizers or resizer.named > resizers[resizer.identity].named:
                resizers[resizer.identity] = resizer
    return list(resizers.values())


def parse(name: Name) -> Resizer:
    """Exactly one resizer."""
    if isinstance(name, Resizer):
        return name
    if callable(name):
        label = f"{getattr(name, '__module__', None)}:{getattr(name, '__qualname__', type(name).__name__)}"
        return Resizer(FUNCTION, label.replace(".<locals>", ""), setup=function.pickled_setup(name), is_object=True)
    if not isinstance(name, str):
        raise UsageError(f"{name!r} is not a resizer. Give a name such as 'pillow:bilinear', or a function.")
    if fold(name.partition(":")[0]) == FUNCTION:
        return _parse_function(name.strip())
    if fold(name.partition(":")[0]) == FILES:
        folder = _without_home(name.partition(":")[2].removesuffix("manifest.json").rstrip("/\\") or ".")
        return Resizer(FILES, folder, setup=function.FROM_FILES.format(folder))
    call, at = _split_at(name)
    library, colon, rest = call.partition(":")
    adapter = _adapter(library.partition(",")[0])
    if not colon:
        modes = ", ".join(adapter.modes)
        raise UsageError(f"{name!r} needs a mode here, as in {adapter.name}:MODE. Choose from: {modes}.")
    return replace(_checked([_parse_mode(adapter, rest, named=True)])[0], at=at)


def _without_home(path: str) -> str:
    """Results and pins are shared, and should name nobody."""
    home = str(Path.home()).rstrip(os.sep) + os.sep
    return "~" + os.sep + path.removeprefix(home) if path.startswith(home) and len(home) > 1 else path


def _split_at(name: str) -> tuple[str, str | None]:
    call, sign, at = name.partition("@")
    return call, at_suffix(at) if sign else None


def _parse_function(name: str) -> Resizer:
    found = _FUNCTION_NAME.fullmatch(name.partition(":")[2])
    if found is None:
        raise UsageError(f"cannot read {name!r}. Write py:path/to/file.py:func or py:package.module:func.")
    place, at = _without_home(found["place"]), None if found["at"] is None else at_suffix(found["at"])
    if at and is_version(at):
        raise UsageError(f"a function has no version, as {name!r} asks. After the @, give the path of a Python.")
    return Resizer(
        FUNCTION, f"{place}:{found['function']}", setup=function.named_setup(place, found["function"]), at=at
    )


def _several(name: str) -> list[Resizer]:
    """Options apply to each mode that takes them."""
    call, at = _split_at(name)
    head, comma, options = call.partition(",")
    library, colon, _ = head.partition(":")
    adapter = _adapter(library)
    modes = list(adapter.usual)
    if colon:
        modes += [f"{mode},{switch}".rstrip(",") for mode in adapter.modes for switch in ("", *adapter.variants)]
    found = [replace(_parse_mode(adapter, mode + comma + options, named=False), at=at) for mode in modes]
    return [each for each in found if not adapter.conflict(each.mode, each.options)] or _checked(found)


def _adapter(library: str) -> Adapter:
    if library.lower().endswith(".py"):
        raise UsageError(f"unknown library {library!r}. For a function in a file, write py:{library}:FUNCTION.")
    adapters = registry()
    for adapter in adapters.values():
        if fold(library) in map(fold, (adapter.title, adapter.module, *adapter.distributions)):
            return adapter
    return adapters[choose(library, adapters, "library")]


def _checked(resizers: list[Resizer]) -> list[Resizer]:
    for resizer in resizers:
        if conflict := resizer.adapter.conflict(resizer.mode, resizer.options):
            raise UsageError(f"{resizer.name} is not a call that can be made: {conflict}.")
    return resizers


def _parse_mode(adapter: Adapter, text: str, named: bool) -> Resizer:
    mode, *settings = text.split(",")
    if adapter.mode_prefix and fold(mode).startswith(adapter.mode_prefix):
        mode = mode.strip()[len(adapter.mode_prefix) :]
    mode = choose(adapter.mode_aliases.get(fold(mode), mode), adapter.modes, f"{adapter.name} mode")
    given: dict[str, Value] = {}
    for setting in settings:
        word, equals, value = setting.partition("=")
        name = choose(word, adapter.options, f"{adapter.name} option")
        if not equals:
            raise UsageError(f"the option {name} needs a value, as in {name}={spell(adapter.options[name].default)}.")
        if named and name in given:
            raise UsageError(f"the option {name} is given twice in {adapter.name}:{text}. Give it once.")
        given[name] = _parse_value(name, adapter.options[name], value)
    return Resizer(adapter.name, mode, tuple(given.items()), named)


def _parse_value(name: str, option: Option, text: str) -> Value:
    if option.choices:
        spellings = {spell(choice): choice for choice in option.choices}
        word = _TRUTH.get(fold(text), text) if "true" in spellings else text
        value = spellings[choose(word, spellings, f"value for {name}")]
        return int(value) if option.as_number and text.strip().isdigit() else value
    try:
        if isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise UsageError(f"the option {name} takes a number, as in {name}={spell(option.default)}, not {text!r}.")
