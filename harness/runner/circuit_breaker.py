"""When a resizer that keeps taking its process down is no longer called."""

from collections import Counter
from collections.abc import Callable

from resizecheck.adapters import Code
from resizecheck.base.arrays import Image
from resizecheck.base.causes import Cause, CauseCode
from resizecheck.base.verdicts import Verdict
from resizecheck.cases import Case
from resizecheck.cases.content import image_for
from resizecheck.cases.dtypes import dtype_name
from resizecheck.judge.judgement import STOPPED, Failure

_CRASHES_IN_A_ROW = 25
_MOST_STOPS = 24
_ORDINARY_LENGTHS = ((12, 8), (8, 12))

Attempt = Callable[[Image, Case], Image | Failure]
_Kind = tuple[Code, str, int]


class CircuitBreaker:
    """How calls have ended so far, for each code, dtype and channel count.

    A run of crashes proves little, since neighbouring cases are alike. So a resizer is given up only when it also
    crashes on a case that it has answered before, or for lack of one on ordinary cases.
    """

    def __init__(self) -> None:
        self._answered: dict[_Kind, Case] = {}
        self._in_a_row: Counter[_Kind] = Counter()
        self._stops: Counter[str] = Counter()
        self._given_up: dict[_Kind | str, Cause] = {}

    def only_hangs(self, code: Code) -> bool:
        """It has had to be stopped, and has not answered any call."""
        return self._stops[code.setup] > 0 and all(each.setup != code.setup for each, *_ in self._answered)

    def call(self, code: Code, image: Image, case: Case, attempt: Attempt) -> Image | Failure:
        kind = code, dtype_name(image.dtype), image.shape[-1]
        if cause := self._given_up.get(kind) or self._given_up.get(code.setup):
            return Failure(Verdict.ERROR, cause)
        outcome = self._noted(kind, case, attempt(image, case))
        if not (isinstance(outcome, Failure) and outcome.crashed):
            return outcome
        self._in_a_row[kind] += 1
        self._stops[code.setup] += outcome.cause.code in STOPPED
        how = outcome.cause._replace(parts=())  # without the limit, which varies
        if self._stops[code.setup] >= _MOST_STOPS:
            self._given_up[code.setup] = how.within(CauseCode.NOT_RUN, str(_MOST_STOPS))
        elif self._is_in_doubt(kind, image, case) and not self._answers_another(kind, case, attempt):
            self._given_up[kind] = how.within(CauseCode.GIVEN_UP)
        return outcome

    def _noted(self, kind: _Kind, case: Case, outcome: Image | Failure) -> Image | Failure:
        if not (isinstance(outcome, Failure) and outcome.crashed):
            self._answered[kind], self._in_a_row[kind] = case, 0
        return outcome

    def _is_in_doubt(self, kind: _Kind, image: Image, case: Case) -> bool:
        # Empty input may well crash every time, and the file that a decoder gets has no ordinary counterpart.
        if case.is_empty or image.shape[:-1] != case.shape:
            return False
        return kind not in self._answered or self._in_a_row[kind] >= _CRASHES_IN_A_ROW

    def _answers_another(self, kind: _Kind, like: Case, attempt: Attempt) -> bool:
        for case in [self._answered[kind]] if kind in self._answered else _ordinary(like):
            self._noted(kind, case, attempt(image_for(case, *kind[1:]), case))
            if not self._in_a_row[kind]:
                return True
        return False


def _ordinary(like: Case) -> list[Case]:
    """One that shrinks and one that enlarges, both of which the same code can take."""
    rank = len(like.shape)
    cases = [like._replace(shape=(old,) * rank, size=(new,) * rank, scale=None) for old, new in _ORDINARY_LENGTHS]
    return [case._replace(size=None, scale=case.factors) for case in cases] if like.scale else cases
