"""Calls a resizer's code: in the worker itself, or in a process of its own where it may die or hang."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import Any

from resizecheck.adapters import Adapter, Code
from resizecheck.adapters.interface import BATCH
from resizecheck.cases import Case
from resizecheck.engine.arrays import Image
from resizecheck.engine.judge import Failure
from resizecheck.engine.reference import Trial
from resizecheck.runner.child import Child, ChildLostError
from resizecheck.runner.host import Host, pack, unpack

IMPORT_SECONDS = 300.0
_DEATHS_IN_A_ROW = 25
_HANGS_WITHOUT_AN_ANSWER = 3
_HANGS = 24
_TIMING_SECONDS = 2.0
_LOST = "lost"

Libraries = dict[str, tuple[str, Sequence[str]]]
"""By name, each one's module and distributions."""


class Caller(ABC):
    def __init__(self) -> None:
        self._numbers: dict[Code, int] = {}
        self._loaded: set[Code] = set()
        self._spoiled: set[str] = set()

    @abstractmethod
    def describe(self, adapter: Adapter) -> tuple[str, Any]:
        """Import and prepare a library: ("ok", its record), or missing or error with the reason."""

    @abstractmethod
    def _load(self, number: int, code: Code, afresh: bool) -> tuple[str, Any]: ...

    @abstractmethod
    def _call(self, code: Code, image: Image, case: Case, gradient: Image | None) -> tuple[str, Any]: ...

    @abstractmethod
    def _imports(self, libraries: Libraries) -> tuple[str, Any]: ...

    def describe_imports(self, code: Code, libraries: Libraries) -> dict[str, Any]:
        self.load(code)
        outcome, record = self._imports(libraries)
        return record if outcome == "ok" else {"build": {}}

    def load(self, code: Code) -> str | None:
        """Why the code cannot be set up, if it cannot."""
        if code not in self._loaded:
            number = self._numbers.setdefault(code, len(self._numbers))
            outcome, detail = self._load(number, code, code.setup in self._spoiled)
            if outcome != "ok":
                return str(detail)
            self._loaded.add(code)
            self._spoiled.discard(code.setup)
        return None

    def call(self, code: Code, image: Image, case: Case, gradient: Image | None = None) -> Image | Failure:
        if problem := self.load(code):
            return Failure("error", problem, crashed=problem.startswith(("the process", "hung:")))
        outcome, detail = self._call(code, image, case, gradient)
        if outcome == "ok":
            output: Image = detail
            return output
        self._spoil(code)
        return Failure("error", detail, crashed=True) if outcome == _LOST else Failure(outcome, detail)

    def call_each(self, code: Code, trials: Sequence[Trial]) -> list[Image | Failure]:
        return [self.call(code, trial.image, trial.case) for trial in trials]

    def _spoil(self, code: Code) -> None:
        if code.fragile:
            self._loaded -= {each for each in self._loaded if each.setup == code.setup}
            self._spoiled.add(code.setup)


class LocalCaller(Caller):
    def __init__(self) -> None:
        super().__init__()
        self._host = Host()

    def describe(self, adapter: Adapter) -> tuple[str, Any]:
        return self._host.describe(adapter.module, adapter.distributions, adapter.prepare)

    def call_each(self, code: Code, trials: Sequence[Trial]) -> list[Image | Failure]:
        if not code.batch:
            return super().call_each(code, trials) if code.fragile or self.load(code) else self._call_all(code, trials)
        together = code._replace(body=code.batch)
        outcomes: list[Image | Failure] = []
        for start in range(0, len(trials), BATCH):
            batch = trials[start : start + BATCH]
            outcomes += self._call_batch(together, batch) or super().call_each(code, batch)
        return outcomes

    def _call_all(self, code: Code, trials: Sequence[Trial]) -> list[Image | Failure]:
        """Without `call`'s checks, for code that is loaded and stays so."""
        call, number = self._host.call, self._numbers[code]
        return _outcomes([call(number, trial.image, trial.case.size, trial.case.scale) for trial in trials])

    def _call_batch(self, code: Code, trials: Sequence[Trial]) -> list[Image | Failure] | None:
        if self.load(code):
            return None
        arguments = zip(*((trial.image, trial.case.size, trial.case.scale) for trial in trials), strict=True)
        outcome, answers = self._host.call_batch(self._numbers[code], *arguments)
        if outcome != "ok":
            self._spoil(code)
            return None
        return _outcomes(answers)

    def _imports(self, libraries: Libraries) -> tuple[str, Any]:
        return self._host.describe_imports(libraries)

    def _load(self, number: int, code: Code, afresh: bool) -> tuple[str, Any]:
        return self._host.load(number, code.setup, code.body, afresh)

    def _call(self, code: Code, image: Image, case: Case, gradient: Image | None) -> tuple[str, Any]:
        return self._host.call(self._numbers[code], image, case.size, case.scale, gradient)


def _outcomes(answers: Sequence[tuple[str, Any]]) -> list[Image | Failure]:
    return [detail if outcome == "ok" else Failure(outcome, detail) for outcome, detail in answers]


class IsolatedCaller(Caller):
    """A death or hang costs that one call. Code that keeps doing it is given up."""

    def __init__(self, timeout: float, python: str | None = None) -> None:
        super().__init__()
        self._timeout, self._python = timeout, python
        self._child: Child | None = None
        self._adapter: Adapter | None = None
        self._deaths: Counter[Code] = Counter()
        self._hangs: Counter[str] = Counter()
        self._answered: set[str] = set()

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
        if self._deaths[code] >= _DEATHS_IN_A_ROW:
            return Failure("error", f"not run: given up after its process died {_DEATHS_IN_A_ROW} times in a row", True)
        if self._hangs[code.setup] >= (_HANGS if code.setup in self._answered else _HANGS_WITHOUT_AN_ANSWER):
            return Failure("error", f"not run: given up after it hung {self._hangs[code.setup]} times", True)
        outcome = super().call(code, image, case, gradient)
        crashed = isinstance(outcome, Failure) and outcome.crashed
        self._deaths[code] = self._deaths[code] + 1 if crashed else 0
        self._hangs[code.setup] += isinstance(outcome, Failure) and outcome.cause.startswith("hung:")
        if not crashed:
            self._answered.add(code.setup)
        return outcome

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
        outcome, detail = self._ask("call_packed", arguments, seconds_allowed(self._timeout, case.pixels))
        return outcome, unpack(detail) if outcome == "ok" else detail

    def _ask(self, method: str, arguments: tuple[object, ...], seconds: float) -> tuple[str, Any]:
        self._child = self._child or Child.host(self._python)
        try:
            answer: tuple[str, Any] = self._child.ask(method, arguments, seconds)
        except ChildLostError as lost:
            self._child = None
            self._loaded.clear()
            return _LOST, str(lost)
        return answer


def seconds_allowed(timeout: float, pixels: int) -> float:
    """The timeout holds for up to a million pixels, and grows in step beyond."""
    return timeout * max(1, pixels / 1e6)
