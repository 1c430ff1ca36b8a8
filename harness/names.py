"""Resizer names: `LIBRARY:MODE[,option=value...]` and `py:PLACE:FUNCTION`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import isfinite

from resizecheck.adapters import Adapter, Option, function, registry
from resizecheck.adapters.function import ResizeFunction
from resizecheck.adapters.interface import Value
from resizecheck.errors import UsageError, choose, fold

FUNCTION = "py"
Name = str | ResizeFunction

_FUNCTION_NAME = re.compile(r"(?P<place>.+):(?P<function>[^\W\d]\w*(?:\.[^\W\d]\w*)*)", re.DOTALL)
_SEVERAL = re.compile(r"(?!\s*py\b)[^:]*(:\s*all\s*(,.*)?)?", re.IGNORECASE)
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

    @property
    def name(self) -> str:
        return f"{self.library}:{self.mode}" + "".join(f",{name}={spell(value)}" for name, value in self.given)

    @property
    def is_function(self) -> bool:
        return self.library == FUNCTION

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
        return self.library, self.mode, tuple(self.options.items()), self.setup


def spell(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool | str) else repr(value).removesuffix(".0")


def expand(names: Iterable[Name]) -> list[Resizer]:
    """The resizers that the names stand for, each once.

    `LIBRARY` stands for its usual modes and `LIBRARY:all` for all of them.
    """
    resizers: dict[tuple[object, ...], Resizer] = {}
    for name in names:
        found = _several(name) if isinstance(name, str) and _SEVERAL.fullmatch(name) else [parse(name)]
        for resizer in found:
            if resizer.identity not in resizers or resizer.named > resizers[resizer.identity].named:
                resizers[resizer.identity] = resizer
    return list(resizers.values())


def _several(name: str) -> list[Resizer]:
    """Options apply to each mode that takes them."""
    head, comma, options = name.partition(",")
    library, colon, _ = head.partition(":")
    adapter = _adapter(library)
    modes = list(adapter.usual)
    if colon:
        modes += [f"{mode},{switch}".rstrip(",") for mode in adapter.modes for switch in ("", *adapter.variants)]
    found = [_parse_mode(adapter, mode + comma + options, named=False) for mode in modes]
    return [each for each in found if not adapter.conflict(each.mode, each.options)] or _checked(found)


def parse(name: Name) -> Resizer:
    """Exactly one resizer."""
    if callable(name):
        label = f"{getattr(name, '__module__', None)}:{getattr(name, '__qualname__', type(name).__name__)}"
        return Resizer(FUNCTION, label.replace(".<locals>", ""), setup=function.pickled_setup(name))
    if not isinstance(name, str):
        raise UsageError(f"{name!r} is not a resizer. Give a name such as 'pillow:bilinear', or a function.")
    library, colon, rest = name.strip().partition(":")
    if fold(library) == FUNCTION:
        found = _FUNCTION_NAME.fullmatch(rest)
        if found is None:
            raise UsageError(f"cannot read {name!r}. Write py:path/to/file.py:func or py:package.module:func.")
        return Resizer(FUNCTION, rest, setup=function.named_setup(found["place"], found["function"]))
    adapter = _adapter(library.partition(",")[0])
    if not colon:
        raise UsageError(
            f"{name!r} needs a mode here, as in {adapter.name}:MODE. Choose from: {', '.join(adapter.modes)}."
        )
    return _checked([_parse_mode(adapter, rest, named=True)])[0]


def _adapter(library: str) -> Adapter:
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
    mode = choose(mode, adapter.modes, f"{adapter.name} mode")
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
        return spellings[choose(word, spellings, f"value for {name}")]
    try:
        if isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise UsageError(f"the option {name} takes a number, as in {name}={spell(option.default)}, not {text!r}.")
