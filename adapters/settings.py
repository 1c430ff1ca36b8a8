"""Reads the part of a name that an adapter defines: `MODE[,option=value...]`."""

from contextlib import suppress
from math import isfinite

from resizecheck.adapters.interface import Adapter, Option, Value, spell
from resizecheck.base.errors import UsageError, choose, fold

Given = tuple[tuple[str, Value], ...]
"""The options that a name spells out."""

_TRUTH = {"1": "true", "yes": "true", "on": "true", "0": "false", "no": "false", "off": "false"}


def options_of(adapter: Adapter, given: Given) -> dict[str, Value]:
    return {name: option.default for name, option in adapter.options.items()} | dict(given)


def parse_mode(adapter: Adapter, text: str) -> tuple[str, Given]:
    mode, *settings = text.split(",")
    if adapter.mode_prefix and fold(mode).startswith(adapter.mode_prefix):
        mode = mode.strip()[len(adapter.mode_prefix) :]
    mode = choose(adapter.mode_aliases.get(fold(mode), mode), adapter.modes, f"{adapter.name} mode")
    given = []
    for setting in settings:
        word, equals, value = setting.partition("=")
        name = choose(word, adapter.options, f"{adapter.name} option")
        if not equals:
            raise UsageError(f"the option {name} needs a value, as in {name}={spell(adapter.options[name].default)}.")
        given.append((name, _parse_value(name, adapter.options[name], value)))
    return mode, tuple(given)


def _parse_value(name: str, option: Option, text: str) -> Value:
    if option.choices:
        spellings = {spell(choice): choice for choice in option.choices}
        word = _TRUTH.get(fold(text), text) if "true" in spellings else text
        word = word.strip().lower().removesuffix(option.suffix) if option.suffix else word
        value = spellings[choose(word, spellings, f"value for {name}")]
        return int(value) if option.as_number and text.strip().isdigit() else value
    with suppress(ValueError):
        if isfinite(number := float(text)):
            return number
    raise UsageError(f"the option {name} takes a number, as in {name}={spell(option.default)}, not {text!r}.")
