"""Spells numbers and counts, and keeps outside text on one line."""

import re

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def one_line(text: str) -> str:
    """With a space for each control character."""
    return _CONTROL.sub(" ", text)


def number(value: float | str | None, digits: int = 7) -> str:
    return f"{value:.{digits}g}" if isinstance(value, float) else str(value)


def error(value: float) -> str:
    """The size of a difference, to two digits or as a whole number."""
    return f"{value:.0f}" if 99.5 <= abs(value) < 1e15 else f"{value:.2g}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
