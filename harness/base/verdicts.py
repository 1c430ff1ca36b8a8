"""The verdicts, in rising order. docs/verdicts.md says when each is given."""

from collections.abc import Iterable

from resizecheck.base.errors import choose

VERDICTS = ("exact", "rounding", "tie", "border", "convention", "bug", "unsupported", "error")
FAILURES = ("bug", "error")


def worst(verdicts: Iterable[str]) -> str:
    return max(verdicts, key=VERDICTS.index, default="exact")


def allowed_verdicts(allow: str | Iterable[str]) -> list[str]:
    """One verdict allows those below it too; a list allows just its members. A failure is never allowed."""
    harmless = VERDICTS[: VERDICTS.index("bug")]
    words = allow.split(",") if isinstance(allow, str) else list(allow)
    chosen = {choose(word, harmless, "verdict to allow") for word in words}
    if isinstance(allow, str) and len(words) == 1:
        chosen.update(harmless[: harmless.index(worst(chosen))])
    return [verdict for verdict in harmless if verdict in chosen or verdict == "exact"]
