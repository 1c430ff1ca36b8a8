"""Gives each call its process."""

from collections.abc import Iterable
from enum import Enum, auto

from resizecheck.adapters import Code
from resizecheck.cases import Case
from resizecheck.resizers.resizer import Resizer
from resizecheck.runner.callers import Build, Caller, LocalCaller, Unusable
from resizecheck.runner.isolation import IsolatedCaller


class Isolation(Enum):
    """Which resizers get a process of their own. The others run in the worker itself, which is faster."""

    WHERE_NEEDED = auto()
    ALL = auto()


def starts_processes(cases: Iterable[Case]) -> bool:
    """Whether calls on these may be made aside, where each change of library costs a new process and its imports."""
    return any(case.is_empty or case.layout == "threads" for case in cases)


class Processes:
    def __init__(self, timeout: float, isolation: Isolation = Isolation.WHERE_NEEDED) -> None:
        self._timeout, self._isolation = timeout, isolation
        self._local = LocalCaller()
        self._prepared: dict[object, tuple[Caller, Build | Unusable | None]] = {}
        self._aside: tuple[object, IsolatedCaller] | None = None

    def build_of(self, resizer: Resizer) -> Build | Unusable | None:
        """The build of the resizer's library, if it has one."""
        return self._prepare(resizer)[1]

    def usual(self, resizer: Resizer) -> Caller:
        return self._prepare(resizer)[0]

    def for_case(self, resizer: Resizer, code: Code, case: Case) -> Caller:
        return self.aside(resizer, code) if case.is_empty or code.apart else self.usual(resizer)

    def aside(self, resizer: Resizer, code: Code) -> Caller:
        """The caller for a call that may damage its process, and so never shares one with ordinary calls."""
        key = (code.apart, resizer.library, resizer.python, resizer.setup)
        if self._aside is None or self._aside[0] != key:
            if self._aside:
                self._aside[1].close()
            self._aside = key, IsolatedCaller(self._timeout, resizer.python)
            if resizer.adapter.module:
                self._aside[1].prepares(resizer.adapter)
        return self._aside[1]

    def _prepare(self, resizer: Resizer) -> tuple[Caller, Build | Unusable | None]:
        key = (resizer.library, resizer.setup, resizer.python)
        if key not in self._prepared:
            apart = self._isolation is Isolation.ALL or resizer.needs_own_process
            caller = IsolatedCaller(self._timeout, resizer.python) if apart else self._local
            self._prepared[key] = caller, caller.describe(resizer.adapter) if resizer.adapter.module else None
        return self._prepared[key]
