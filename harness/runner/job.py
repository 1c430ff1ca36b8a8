"""Which resizers are held to what, on which dtypes and channel counts."""

from dataclasses import dataclass, field
from functools import cached_property
from math import comb

from resizecheck.resizers.subject import Subject

Comparison = tuple[int, int | None]
"""The numbers of two subjects; or of one, and None for its promise or `BACKWARD` for its gradient."""
BACKWARD = -1


def subjects_of(comparison: Comparison) -> list[int]:
    return [number for number in comparison if number is not None and number != BACKWARD]


@dataclass(frozen=True)
class Job:
    subjects: tuple[Subject, ...]
    comparisons: tuple[Comparison, ...]
    dtypes: tuple[str, ...]
    channels: tuple[int, ...]
    map_lengths: tuple[int, ...] = ()
    """Those of the size maps, if there are to be any."""
    ledger: bool = field(default=True, kw_only=True)
    drift: bool = field(default=False, kw_only=True)
    """Each pair is one resizer, now and before."""

    @cached_property
    def all_paired(self) -> list[int]:
        """The subjects that are in pairs, if there are more than two and each is paired with every other."""
        pairs = [numbers for numbers in map(subjects_of, self.comparisons) if len(numbers) == 2]
        members = sorted({number for pair in pairs for number in pair})
        return members if len(members) > 2 and len(pairs) >= comb(len(members), 2) else []
