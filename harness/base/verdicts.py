"""The verdicts, in rising order. docs/verdicts.md says when each is given."""

from collections.abc import Iterable, Mapping
from enum import auto

from resizecheck.base.errors import choose
from resizecheck.base.words import Word


class Verdict(Word):
    EXACT = auto()
    ROUNDING = auto()
    TIE = auto()
    BORDER = auto()
    CONVENTION = auto()
    BUG = auto()
    UNSUPPORTED = auto()
    ERROR = auto()


VERDICTS = tuple(Verdict)
FAILURES = (Verdict.BUG, Verdict.ERROR)
NO_IMAGE = (Verdict.UNSUPPORTED, Verdict.ERROR)


def severity(verdict: str) -> int:
    return VERDICTS.index(verdict)


def worst(verdicts: Iterable[str]) -> Verdict:
    return VERDICTS[max(map(severity, verdicts), default=0)]


def up_to(verdict: Verdict) -> tuple[Verdict, ...]:
    return VERDICTS[: severity(verdict) + 1]


def counts_in_order(counts: Mapping[Verdict, int] | Mapping[str, int]) -> dict[str, int]:
    """The counts as results and pins hold them: under plain words, and only for verdicts that have cases."""
    return {verdict.value: counts[verdict] for verdict in VERDICTS if counts.get(verdict)}


def allowed_verdicts(allow: str | Iterable[str]) -> list[str]:
    """One verdict allows those below it too; a list allows just its members. A failure is never allowed."""
    harmless = up_to(Verdict.CONVENTION)
    words = allow.split(",") if isinstance(allow, str) else list(allow)
    chosen = {choose(word, harmless, "verdict to allow") for word in words}
    if isinstance(allow, str) and len(words) == 1:
        chosen.update(up_to(worst(chosen)))
    return [verdict.value for verdict in harmless if verdict in chosen or verdict is Verdict.EXACT]
