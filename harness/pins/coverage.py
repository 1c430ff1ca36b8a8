"""Whether a pin has the cases that are asked for, and which cases it gets when it is recorded again."""

from dataclasses import replace
from functools import lru_cache

from resizecheck.cases import Case
from resizecheck.cases.selection import Selection


def covers(pinned: Selection, asked: Selection) -> bool:
    """The pin may have more."""
    has_formats = set(asked.dtypes) <= set(pinned.dtypes) and set(asked.channels) <= set(pinned.channels)
    return has_formats and _cases(asked) <= _cases(pinned)


def widened(pinned: Selection, asked: Selection) -> Selection:
    """What is asked for, with the pin's own single cases, dtypes and channel counts."""
    return replace(
        asked,
        cases=tuple(dict.fromkeys(pinned.cases + asked.cases)),
        dtypes=tuple(dict.fromkeys(pinned.dtypes + asked.dtypes)),
        channels=tuple(dict.fromkeys(pinned.channels + asked.channels)),
    )


@lru_cache(maxsize=4)
def _cases(selection: Selection) -> frozenset[Case]:
    return frozenset(selection.expand())
