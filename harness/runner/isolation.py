"""Calls a resizer's code in a process of its own, where it may die or hang."""

from typing import Any

import numpy as np

from resizecheck.adapters import Adapter, Code
from resizecheck.base.arrays import Image
from resizecheck.cases import Case
from resizecheck.cases.content import upstream_for
from resizecheck.judge.output import Failure
from resizecheck.runner.callers import LOST, Caller, Libraries
from resizecheck.runner.child import Child, ChildLostError
from resizecheck.runner.giving_up import Record
from resizecheck.runner.host import pack, unpack
from resizecheck.runner.limits import IMPORT_SECONDS, memory_allowed, seconds_allowed

_SHORT_WAIT = 2.0
_TIMING_SECONDS = 2.0


class IsolatedCaller(Caller):
    """A call that dies, hangs or hoards memory costs just itself."""

    def __init__(self, timeout: float, python: str | None = None) -> None:
        super().__init__()
        self._timeout, self._python = timeout, python
        self._child: Child | None = None
        self._adapter: Adapter | None = None
        self._record = Record()

    def describe(self, adapter: Adapter) -> tuple[str, Any]:
        self._adapter = None
        answer = self._ask("describe", (adapter.module, adapter.distributions, adapter.prepare), IMPORT_SECONDS)
        self._adapter = adapter
        return answer

    def time(self, code: Code, image: Image, case: Case, repeats: int) -> list[float]:
        """Seconds for each call, measured in the child; none if a call fails."""
        if self.load(code):
            return []
        arguments = (self._numbers[code], pack(image), case.size, case.scale, repeats, _TIMING_SECONDS)
        outcome, times = self._ask("time", arguments, 8 * seconds_allowed(self._timeout, case.pixels))
        return times if outcome == "ok" else []

    def close(self) -> None:
        if self._child:
            self._child.close()
        self._child = None
        self._loaded.clear()

    def _spoil(self, code: Code) -> None:
        super()._spoil(code)
        if code.fragile and code.apart:
            self.close()

    def _imports(self, libraries: Libraries) -> tuple[str, Any]:
        return self._ask("describe_imports", (libraries,), IMPORT_SECONDS)

    def call(self, code: Code, image: Image, case: Case, gradient: Image | None = None) -> Image | Failure:
        def attempt(given: Image, tried: Case) -> Image | Failure:
            if gradient is None or tried == case:
                return Caller.call(self, code, given, tried, gradient)
            output = np.empty((*tried.rough_size, given.shape[-1]), gradient.dtype)
            return Caller.call(self, code, given, tried, upstream_for(output))

        return self._record.call(code, image, case, attempt)

    def _load(self, number: int, code: Code, afresh: bool) -> tuple[str, Any]:
        if self._child is None and self._adapter:
            self.describe(self._adapter)
        return self._ask("load", (number, code.setup, code.body, afresh), IMPORT_SECONDS)

    def _call(self, code: Code, image: Image, case: Case, gradient: Image | None) -> tuple[str, Any]:
        arguments = (
            self._numbers[code],
            pack(image),
            case.size,
            case.scale,
            None if gradient is None else pack(gradient),
        )
        timeout = self._timeout
        if self._record.only_hangs(code):  # then it is not waited for at length on each kind of image
            timeout = max(timeout / 8, min(timeout, _SHORT_WAIT))
        limits = seconds_allowed(timeout, case.pixels), memory_allowed(case.pixels * image.shape[-1])
        outcome, detail = self._ask("call_packed", arguments, *limits)
        return outcome, unpack(detail) if outcome == "ok" else detail

    def _ask(
        self, method: str, arguments: tuple[object, ...], seconds: float, memory: int | None = None
    ) -> tuple[str, Any]:
        self._child = self._child or Child.host(self._python)
        try:
            answer: tuple[str, Any] = self._child.ask(method, arguments, seconds, memory)
        except ChildLostError as lost:
            self._child = None
            self._loaded.clear()
            return LOST, str(lost)
        return answer
