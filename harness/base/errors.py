"""The errors for bad input, and the wording that goes with it."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import TypeVar

Choice = TypeVar("Choice", bound=str)


class UsageError(ValueError):
    """The request cannot be carried out. The message is one line that names the cause and the fix."""


class NotInstallableError(UsageError):
    """This release cannot be installed, or does not work, on this machine."""


def brief(error: BaseException) -> str:
    """An error's type and the start of its text, since some errors quote a whole file."""
    return f"{type(error).__name__}: {error}"[:150]


def fold(word: str) -> str:
    """The spelling under which names are compared: letter case and `-` against `_` do not matter."""
    return word.strip().lower().replace("-", "_")


def choose(word: str, choices: Iterable[Choice], what: str) -> Choice:
    """The choice that `word` spells, in the choice's own spelling."""
    by_fold = {fold(choice): choice for choice in choices}
    if fold(word) not in by_fold:
        raise unknown(word, by_fold.values(), what)
    return by_fold[fold(word)]


def unknown(word: object, choices: Iterable[str], what: str) -> UsageError:
    by_fold = {fold(choice): choice for choice in choices}
    nearest = get_close_matches(fold(str(word)), by_fold, n=1)
    hint = f" Did you mean {by_fold[nearest[0]]}?" if nearest else ""
    valid = f"Choose from: {', '.join(by_fold.values())}." if by_fold else "There are none; leave it out."
    return UsageError(f"unknown {what} {word!r}.{hint} {valid}")
