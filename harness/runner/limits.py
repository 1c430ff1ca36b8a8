"""How long a call may take, and how much memory."""

IMPORT_SECONDS = 300.0
_MEMORY, _MEMORY_PER_VALUE = 4 * 10**9, 128


def seconds_allowed(timeout: float, pixels: int) -> float:
    """The timeout holds for up to a million pixels, and grows in step beyond."""
    return timeout * max(1, pixels / 1e6)


def memory_allowed(values: int) -> int:
    """The bytes by which a process may grow while it resizes that many values."""
    return _MEMORY + _MEMORY_PER_VALUE * values
