"""One way in which a pipeline's output differs from another, and what that does to it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.base.causes import Cause
from resizecheck.base.verdicts import Verdict
from resizecheck.oracles.differences import measure
from resizecheck.oracles.small_rounding import by_channel, is_small
from resizecheck.pipelines.steps.step import Shape

_NOTHING = 1e-6  # levels
_LAST_BITS = 1e-4  # of a level, which undoing a normalising in float32 can add

SideNames = tuple[str, str]


class Change(NamedTuple):
    """An output before and after, as a model would be fed them."""

    before: Floats
    after: Floats
    gain: tuple[float, ...]

    def gap(self) -> Floats:
        """In input levels. Of two sizes, it covers the top left part that both have."""
        rows, columns = map(min, self.before.shape[1:], self.after.shape[1:])
        gap = self.before[:3, :rows, :columns] - self.after[:3, :rows, :columns]
        gap /= np.resize(self.gain, len(gap))[:, None, None]
        return gap if np.isfinite(gap.sum()) else np.nan_to_num(gap, posinf=0, neginf=0)

    def shows(self, slack: float = _NOTHING) -> bool:
        return self.before.shape != self.after.shape or bool(np.abs(self.gap()).max() > slack)

    def is_small(self) -> bool:
        """Whether it could be called rounding."""
        zeros = np.zeros((gap := self.gap()).shape)
        difference = by_channel(measure(gap, zeros), gap, zeros)
        return self.before.shape == self.after.shape and is_small(difference, 1 + _LAST_BITS)


@dataclass(frozen=True, eq=False)
class Mismatch:
    """One way in which an output differs from another, or from its own steps."""

    stage: str | None
    verdict: Verdict
    cause: Cause
    change: Change | None = None
    example: str = ""
    known: tuple[str, ...] = ()
    swaps: tuple[str, ...] = ()
    """The stages that have to be taken over to remove it, if that takes more than its own."""
    output: str = ""
    """The name of the output, if it has one."""
    resize_of: tuple[str, Shape] | None = None
    """The side, and the size of its resize, whose call this concerns."""
    whole: Change | None = None
    """What all differences together do to its picture, if that is known for every value."""
    changes_second: bool = False
    """`change` starts from the second side's output, and not from the first's."""
