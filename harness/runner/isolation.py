"""Calls a resizer's code in a process of its own, where it may die or hang."""

from collections.abc import Callable
from typing import Concatenate

import numpy as np

from resizecheck.adapters import Adapter, Code
from resizecheck.base.arrays import Image
from resizecheck.base.verdicts import Verdict
from resizecheck.cases import Case
from resizecheck.cases.content import upstream_for
from resizecheck.judge.judgement import Failure
from resizecheck.runner.callers import Arguments, Build, Caller, Unusable, answer_of
from resizecheck.runner.child import Child, ChildLostError
from resizecheck.runner.circuit_breaker import CircuitBreaker
from resizecheck.runner.host import Host, Reply, pack, unpack
from resizecheck.runner.limits import FOR_IMPORTS, Limits, memory_allowed, seconds_allowed

_SHORT_WAIT = 2.0
_TIMING_SECONDS = 2.0


class IsolatedCaller(Caller):
    """A call that dies, hangs or hoards memory costs just itself."""

    def __init__(self, timeout: float, python: str | None = None) -> None:
        super().__init__()
        self._timeout, self._python = timeout, python
        self._child: Child | None = None
        self._adapter: Adapter | None = None
        self._breaker = CircuitBreaker()

    def describe(self, adapter: Adapter) -> Build | Unusable:
        self._adapter = None
        answer = super().describe(adapter)
        self._adapter = adapter
        return answer

    def time(self, code: Code, image: Image, case: Case, repeats: int) -> list[float]:
        """Seconds for each call, measured in the child; none if a call fails."""
        if self.load(code):
            return []
        limits, number = Limits(8 * seconds_allowed(self._timeout, case.pixels)), self._numbers[code]
        times: list[float] | Failure = answer_of(
            self._ask_within(limits, Host.time, number, pack(image), case.size, case.scale, repeats, _TIMING_SECONDS)
        )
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
        timeout = self._timeout
        if self._breaker.only_hangs(code):  # then it is not waited for at length on each kind of image
            timeout = max(timeout / 8, min(timeout, _SHORT_WAIT))
        limits = Limits(seconds_allowed(timeout, case.pixels), memory_allowed(case.pixels * image.shape[-1]))
        number, upstream = self._numbers[code], None if gradient is None else pack(gradient)
        packed = answer_of(
            self._ask_within(limits, Host.call_packed, number, pack(image), case.size, case.scale, upstream)
        )
        return packed if isinstance(packed, Failure) else unpack(packed)

    def _ask(
        self, method: Callable[Concatenate[Host, Arguments], Reply], *given: Arguments.args, **named: Arguments.kwargs
    ) -> Reply | Failure:
        if self._child is None and self._adapter:  # the library has to be prepared again in a new process
            self.describe(self._adapter)
        return self._ask_within(FOR_IMPORTS, method, *given, **named)

    def _ask_within(
        self,
        limits: Limits,
        method: Callable[Concatenate[Host, Arguments], Reply],
        *given: Arguments.args,
        **named: Arguments.kwargs,
    ) -> Reply | Failure:
        self._child = self._child or Child.host(self._python)
        try:
            return self._child.ask(limits, method, *given, **named)
        except ChildLostError as lost:
            self.close()
            return Failure(Verdict.ERROR, lost.cause)
