"""What a call gave, and what was made of it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from resizecheck.base.arrays import Floats, Mask, largest, smallest
from resizecheck.base.causes import NO_CAUSE, Cause, CauseCode, joined
from resizecheck.base.verdicts import Verdict
from resizecheck.cases import Case
from resizecheck.oracles.caches import lazy
from resizecheck.oracles.differences import Difference
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.matching import Match
from resizecheck.oracles.oracle import Oracle
from resizecheck.oracles.prediction import Prediction
from resizecheck.oracles.resize_weights import ResizeWeights

NO_DIFFERENCE = Difference()
STOPPED = (CauseCode.HUNG, CauseCode.OUT_OF_MEMORY)
"""Why a process is stopped while it is still running."""
_CRASHES = (CauseCode.DIED, CauseCode.EXITED, *STOPPED, CauseCode.GIVEN_UP, CauseCode.NOT_RUN)


class Failure(NamedTuple):
    """What a call gave in place of an image that can be judged."""

    verdict: Verdict
    cause: Cause

    @classmethod
    def unsupported(cls, reason: str) -> "Failure":
        return cls(Verdict.UNSUPPORTED, Cause(CauseCode.UNSUPPORTED, (reason,)))

    @property
    def crashed(self) -> bool:
        """The process died or hung, where a clean refusal would have raised."""
        return self.cause.code in _CRASHES


@dataclass(slots=True)
class Judgement:
    verdict: Verdict
    cause: Cause = NO_CAUSE
    known: tuple[str, ...] = ()
    """The keys of the faults that explain the verdict."""
    difference: Difference = NO_DIFFERENCE
    actual: Floats | None = None
    expected: Floats | None = None
    wrong: Mask | None = None
    """The pixels that the verdict is about, where that is not simply those that differ most."""
    traits: frozenset[Cause] = frozenset()
    approximate: bool = False
    """`expected` stands in for values that are known only to within rounding."""


@dataclass
class JudgedOutput:
    """An output with its judgement, and all that a comparison with another output needs."""

    oracle: Oracle
    judgement: Judgement
    values: Floats | None = None
    """The output's values, in the units of the input."""
    match: Match | None = None
    """What explains the values, known faults included."""
    dtype: str = ""
    """The dtype that the output was returned in."""
    nonfinite_mask: Mask | None = None
    """Where the output has a NaN or infinity that is accounted for. `values` has the reference's there."""
    unweighted: Floats | None = None
    """The values as they were returned, if `values` has the colours weighted by alpha."""
    _right: ResizeWeights | None = field(default=None, init=False, repr=False)

    @lazy
    def is_faulty(self) -> bool:
        return (self.match is None and self.judgement.verdict is not Verdict.EXACT) or bool(self.judgement.known)

    @lazy
    def extent(self) -> tuple[float, float]:
        assert self.values is not None
        return smallest(self.values), largest(self.values)

    def right_weights(self, case: Case) -> ResizeWeights:
        """The oracle's weights without any fault."""
        assert self.values is not None
        self._right = self._right or self.oracle.predict(case, self.values.shape[1:]).weights
        return self._right

    def prediction(self, image: InputImage) -> Prediction:
        """The prediction that explains the values, or else the right one."""
        assert self.values is not None
        return self.match.prediction if self.match else self.oracle.predict(image.case, self.values.shape[1:])


def known_judgement(verdict: Verdict, oracle: Oracle, keys: Collection[str]) -> Judgement:
    faults = [fault for fault in oracle.faults if fault.key in keys]
    cause = joined([Cause(CauseCode.KNOWN_BUG, (fault.title,)) for fault in faults])
    return Judgement(verdict, cause, tuple([fault.key for fault in faults]))
