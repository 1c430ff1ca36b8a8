"""How long a call may take, and how much memory."""

from typing import NamedTuple

_MEMORY, _MEMORY_PER_VALUE = 4 * 10**9, 128


class Limits(NamedTuple):
    seconds: float | None = None
    memory: int | None = None
    """The bytes by which the process may grow."""


IMPORT_SECONDS = 300.0
NO_LIMITS, FOR_IMPORTS = Limits(), Limits(IMPORT_SECONDS)


def seconds_allowed(timeout: float, pixels: int) -> float:
    """The timeout holds for up to a million pixels, and grows in step beyond."""
    return timeout * max(1, pixels / 1e6)


def memory_allowed(values: int) -> int:
    """The bytes by which a process that resizes that many values may grow."""
    return _MEMORY + _MEMORY_PER_VALUE * values
