"""What it takes to call a resizer's code, and the way to do that in the worker itself."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from resizecheck.adapters import Adapter, Code
from resizecheck.adapters.interface import BATCH
from resizecheck.base.arrays import Image
from resizecheck.cases import Case
from resizecheck.judge.output import Failure
from resizecheck.oracles.input_image import Trial
from resizecheck.runner.child import STOPPED
from resizecheck.runner.host import Host

LOST = "lost"
"""The outcome of a call whose process has ended."""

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
            return Failure("error", problem, crashed=problem.startswith(("the process", *STOPPED)))
        outcome, detail = self._call(code, image, case, gradient)
        if outcome == "ok":
            output: Image = detail
            return output
        self._spoil(code)
        return Failure("error", detail, crashed=True) if outcome == LOST else Failure(outcome, detail)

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
            return super().call_each(code, trials)
        together = code._replace(body=code.batch)
        outcomes: list[Image | Failure] = []
        for start in range(0, len(trials), BATCH):
            batch = trials[start : start + BATCH]
            outcomes += self._call_batch(together, batch) or super().call_each(code, batch)
        return outcomes

    def _call_batch(self, code: Code, trials: Sequence[Trial]) -> list[Image | Failure] | None:
        if self.load(code):
            return None
        arguments = zip(*((trial.image, trial.case.size, trial.case.scale) for trial in trials), strict=True)
        outcome, answers = self._host.call_batch(self._numbers[code], *arguments)
        if outcome != "ok":
            self._spoil(code)
            return None
        return [detail if outcome == "ok" else Failure(outcome, detail) for outcome, detail in answers]

    def _imports(self, libraries: Libraries) -> tuple[str, Any]:
        return self._host.describe_imports(libraries)

    def _load(self, number: int, code: Code, afresh: bool) -> tuple[str, Any]:
        return self._host.load(number, code.setup, code.body, afresh)

    def _call(self, code: Code, image: Image, case: Case, gradient: Image | None) -> tuple[str, Any]:
        return self._host.call(self._numbers[code], image, case.size, case.scale, gradient)
