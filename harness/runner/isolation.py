"""Calls a resizer's code in a process of its own, where it may die or hang.

A fault costs the cases that it hits, and the run goes on. A call is an `error` if it raises, exits or dies. It is
stopped, with any program that it started, if it outlasts the timeout, which grows in step beyond a million pixels; or
if it and its programs take over 4 GB more memory, plus 128 bytes for each value of its input and output. One that
changes its input or returns no array is a `bug`; a change to a copy that its adapter made, such as torch's tensor, is
not seen. What it prints is discarded.

A resizer is given up, and its remaining cases count as errors, in two situations:

- For one dtype and channel count, if it dies or is stopped on its first case and on two ordinary ones, or on 25 in a
  row and on one that it answered before. Once it has hung without ever answering, the wait is an eighth of the timeout,
  so a function that always hangs costs under a minute.
- Altogether, once a worker has had to stop it 24 times. Which cases it has reached by then depends on `--jobs`.

Ctrl-C, SIGTERM and a killed parent end all processes of the run.
"""

from collections import Counter
from collections.abc import Callable

import numpy as np

from resizecheck.adapters import Adapter, Code
from resizecheck.base.arrays import Image
from resizecheck.base.causes import Cause, CauseCode, Detail
from resizecheck.base.verdicts import Verdict
from resizecheck.cases import Case
from resizecheck.cases.content import image_for, upstream_for
from resizecheck.cases.dtypes import dtype_name
from resizecheck.judge.judgement import STOPPED, Failure
from resizecheck.runner.callers import Build, Caller, HostMethod, Unusable, answer_of
from resizecheck.runner.child import Args, Child, ChildLostError, last_lines
from resizecheck.runner.host import Host, Reply, pack, unpack
from resizecheck.runner.limits import FOR_IMPORTS, Limits, memory_allowed, seconds_allowed

_SHORT_WAIT = 2.0
_TIMING_SECONDS = 2.0
_CRASHES_IN_A_ROW = 25
_MOST_STOPS = 24
_ORDINARY_LENGTHS = ((12, 8), (8, 12))

Attempt = Callable[[Image, Case], Image | Failure]
_CallKind = tuple[Code, str, int]


class IsolatedCaller(Caller):
    """Calls code in a process of its own, so that a call that dies, hangs or hoards memory costs just itself."""

    def __init__(self, timeout: float, python: str | None = None, *, huge_pages: bool = False) -> None:
        super().__init__()
        self.timeout, self._python, self._huge_pages = timeout, python, huge_pages
        self._child: Child | None = None
        self._adapter: Adapter | None = None
        self._last_words = ""
        self._breaker = CircuitBreaker()

    def describe(self, adapter: Adapter) -> Build | Unusable:
        self._adapter = None
        answer = super().describe(adapter)
        self._adapter = adapter
        return answer

    def prepares(self, adapter: Adapter) -> None:
        """Has each process that this caller starts prepare the library first."""
        self._adapter = adapter

    def time(self, code: Code, image: Image, case: Case, repeats: int) -> list[float]:
        """Seconds for each call, measured in the child; none if a call fails."""
        if self.load(code):
            return []
        limits, number = Limits(8 * seconds_allowed(self.timeout, case.pixels)), self._numbers[code]
        reply = self._send(limits, Host.time, number, pack(image), case.size, case.scale, repeats, _TIMING_SECONDS)
        times: list[float] | Failure = answer_of(reply)
        return [] if isinstance(times, Failure) else times

    def close(self) -> None:
        if self._child:
            self._child.close()
        self._child = None
        self._loaded.clear()

    def _spoil(self, code: Code) -> None:
        super()._spoil(code)
        if code.fragile and code.apart:
            self.close()

    def call(self, code: Code, image: Image, case: Case, gradient: Image | None = None) -> Image | Failure:
        def attempt(given: Image, tried: Case) -> Image | Failure:
            if gradient is None or tried == case:
                return Caller.call(self, code, given, tried, gradient)
            output = np.empty((*tried.rough_size, given.shape[-1]), gradient.dtype)
            return Caller.call(self, code, given, tried, upstream_for(output))

        return self._breaker.call(code, image, case, attempt)

    def _call(self, code: Code, image: Image, case: Case, gradient: Image | None) -> Image | Failure:
        timeout = self.timeout
        if self._breaker.only_hangs(code):  # then it is not waited for at length on each kind of image
            timeout = max(timeout / 8, min(timeout, _SHORT_WAIT))
        limits = Limits(seconds_allowed(timeout, case.pixels), memory_allowed(case.pixels * image.shape[-1]))
        number, upstream = self._numbers[code], None if gradient is None else pack(gradient)
        packed = answer_of(self._send(limits, Host.call_packed, number, pack(image), case.size, case.scale, upstream))
        if not isinstance(packed, Failure):
            return np.asarray(unpack(packed))
        if code.is_program and packed.crashed and self._last_words:
            parts = (*packed.cause.parts, Cause(Detail.LAST_WORDS, (self._last_words,)))
            return Failure(packed.verdict, packed.cause._replace(parts=parts))
        return packed

    def _ask(self, method: HostMethod[Args], *given: Args.args, **named: Args.kwargs) -> Reply | Failure:
        if self._child is None and self._adapter:  # the library has to be prepared again in a new process
            self.describe(self._adapter)
        return self._send(FOR_IMPORTS, method, *given, **named)

    def _send(
        self, limits: Limits, method: HostMethod[Args], *given: Args.args, **named: Args.kwargs
    ) -> Reply | Failure:
        self._child = self._child or Child.host(self._python, huge_pages=self._huge_pages)
        try:
            return self._child.ask(limits, method, *given, **named)
        except ChildLostError as lost:
            self.close()
            self._last_words = last_lines(lost.last_words)
            return Failure(Verdict.ERROR, lost.cause)


class CircuitBreaker:
    """How calls have ended so far, for each code, dtype and channel count.

    A run of crashes proves little, since neighbouring cases are alike. So a resizer is given up only when it also
    crashes on a case that it has answered before, or for lack of one on ordinary cases.
    """

    def __init__(self) -> None:
        self._answered: dict[_CallKind, Case] = {}
        self._in_a_row: Counter[_CallKind] = Counter()
        self._stops: Counter[str] = Counter()
        self._given_up: dict[_CallKind | str, Cause] = {}

    def only_hangs(self, code: Code) -> bool:
        """Whether the code has had to be stopped, and has not answered any call."""
        return self._stops[code.setup] > 0 and all(each.setup != code.setup for each, *_ in self._answered)

    def call(self, code: Code, image: Image, case: Case, attempt: Attempt) -> Image | Failure:
        kind = code, dtype_name(image.dtype), image.shape[-1]
        if cause := self._given_up.get(kind) or self._given_up.get(code.setup):
            return Failure(Verdict.ERROR, cause)
        outcome = attempt(image, case)
        if not (isinstance(outcome, Failure) and outcome.crashed):
            self._answered[kind], self._in_a_row[kind] = case, 0
            return outcome
        self._in_a_row[kind] += 1
        self._stops[code.setup] += outcome.cause.code in STOPPED
        how = outcome.cause._replace(parts=())  # without the limit, which varies
        if self._stops[code.setup] >= _MOST_STOPS:
            self._given_up[code.setup] = how.within(CauseCode.NOT_RUN, str(_MOST_STOPS))
        elif self._is_in_doubt(kind, image, case) and not self._answers_another(kind, case, attempt):
            self._given_up[kind] = how.within(CauseCode.GIVEN_UP)
        return outcome

    def _is_in_doubt(self, kind: _CallKind, image: Image, case: Case) -> bool:
        # Empty input may well crash every time, and the file that a decoder gets has no ordinary counterpart.
        if case.is_empty or image.shape[:-1] != case.shape:
            return False
        return kind not in self._answered or self._in_a_row[kind] >= _CRASHES_IN_A_ROW

    def _answers_another(self, kind: _CallKind, like: Case, attempt: Attempt) -> bool:
        for case in [self._answered[kind]] if kind in self._answered else _ordinary(like):
            outcome = attempt(image_for(case, *kind[1:]), case)
            if not (isinstance(outcome, Failure) and outcome.crashed):
                self._answered[kind], self._in_a_row[kind] = case, 0
                return True
        return False


def _ordinary(like: Case) -> list[Case]:
    """A case that shrinks and one that enlarges, both of which the same code can take."""
    rank = len(like.shape)
    cases = [like._replace(shape=(old,) * rank, size=(new,) * rank, scale=None) for old, new in _ORDINARY_LENGTHS]
    return [case._replace(size=None, scale=case.factors) for case in cases] if like.scale else cases
