"""The verdicts, in rising order. docs/verdicts.md says when each is given."""

from collections.abc import Iterable

VERDICTS = ("exact", "rounding", "tie", "border", "convention", "bug", "unsupported", "error")
FAILURES = ("bug", "error")


def worst(verdicts: Iterable[str]) -> str:
    return max(verdicts, key=VERDICTS.index, default="exact")
