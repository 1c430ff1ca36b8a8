"""The parts of results that workers make. They stand apart so that a worker need not import the rest."""

from dataclasses import dataclass

from resizecheck.base.verdicts import FAILURES, Verdict, up_to

MAP_VERDICTS = ("", Verdict.UNSUPPORTED, *up_to(Verdict.CONVENTION), "known", *FAILURES)
"""What the bytes of a size map stand for."""


@dataclass(frozen=True)
class Residual:
    """A small picture of where an unexplained output departs from its reference."""

    case: str
    largest: float
    rows: list[str]
    """A sign for each pixel, or block of pixels: `.` is right, `+` too high and `-` too low.
    `#` and `=` are the same by over half of `largest`."""


@dataclass(frozen=True)
class Unavailable:
    """A library or resizer that did not run."""

    name: str
    reason: str
    asked: bool
    """The user named it, so the run counts as incomplete."""
