"""One resizer's pin, in memory."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

from resizecheck.cases import Case
from resizecheck.cases.selection import Selection
from resizecheck.convention import Convention
from resizecheck.pins.behaviour import Behaviour, unknown_keys
from resizecheck.pins.digests import Digests
from resizecheck.pins.packing import Unit, known_fields, unpack_behaviours


def units_of(selection: Selection) -> list[Unit]:
    return list(product(selection.expand(), selection.channels))


def label(unit: Unit) -> str:
    return f"{unit[0]} x{unit[1]}"


@dataclass(frozen=True)
class PinnedDtype:
    verdicts: dict[str, int]
    """Against its promise when it was pinned, for a reviewer to read."""
    convention: Convention
    scale_convention: Convention | None
    """The convention for cases with a scale factor, where that is another one."""
    samples: dict[str, list[float]]
    """Actual output values of the smallest cases, by `label`."""
    digests: Digests

    def convention_for(self, case: Case) -> Convention:
        return (case.scale and self.scale_convention) or self.convention


@dataclass(frozen=True)
class Pin:
    name: str
    selection: Selection
    build: dict[str, Any]
    """The library's record, as under `libraries` in results."""
    dtypes: dict[str, PinnedDtype]
    packed_behaviours: bytes
    is_object: bool = False
    """It pins a function object, which only the code that has the object can verify."""

    @cached_property
    def behaviours(self) -> dict[str, list[Behaviour]]:
        return unpack_behaviours(self.packed_behaviours, units_of(self.selection), tuple(self.dtypes))

    def unknown_keys(self) -> list[str]:
        """The known bugs that it names and the ledger does not have."""
        return sorted({key for known in known_fields(self.packed_behaviours) for key in unknown_keys(known)})
