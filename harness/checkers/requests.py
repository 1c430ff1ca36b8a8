"""What commands are asked for, as they hand it to a checker."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from resizecheck.checkers.gate import Gate
from resizecheck.pins.pin import Pin


class Comparing(NamedTuple):
    """What `compare` is asked for, beside its cases."""

    gate: Gate | None
    """With one its answer is a pass or a failure, so it has to try everyday inputs too."""
    ledger: bool
    gradients: bool
    for_page: bool
    """The results are to have previews."""


class Explaining(NamedTuple):
    """What `explain` is asked for."""

    files: Sequence[Path]
    pictures: Mapping[Path, Path]
    """Where each file's picture is to be drawn."""
    size: str | int | tuple[int, int] | None
    dtype: str | None
    model: str | None


class Pinning(NamedTuple):
    """What `pin` is asked for, beside its cases."""

    path: Path
    earlier: Mapping[str, Pin[Any]]
    keep_cases: bool
