"""What it takes to call a resizer's code, and the way to do that in the worker itself."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import repeat
from typing import Any, Concatenate, NamedTuple, cast

from resizecheck.adapters import Adapter, Code
from resizecheck.adapters.interface import BATCH
from resizecheck.base.arrays import Image
from resizecheck.base.causes import Cause, CauseCode
from resizecheck.base.loops import compiled
from resizecheck.base.relative_paths import relative_paths
from resizecheck.base.verdicts import Verdict
from resizecheck.bulk.compiled import IS_COMPILED, keep, keeping_outputs
from resizecheck.bulk.outcomes import Stored
from resizecheck.cases import Case
from resizecheck.cases.from_code import Numbers
from resizecheck.judge.judgement import Failure
from resizecheck.runner.child import Args
from resizecheck.runner.host import Host, Reply, is_unchanged, one_line

HostMethod = Callable[Concatenate[Host, Args], Reply]
Lines = dict[tuple[str, int], bool]
"""For a file and the number of a line in it, whether a call has reached that line."""
Build = dict[str, Any]
"""A library's record, as under `libraries` in results."""

_is_unchanged = compiled(is_unchanged)
_FAILURES = {
    "raised": (Verdict.ERROR, CauseCode.RAISED),
    "missing": (Verdict.ERROR, CauseCode.RAISED),
    "unsupported": (Verdict.UNSUPPORTED, CauseCode.UNSUPPORTED),
    "changes_input": (Verdict.BUG, CauseCode.CHANGES_INPUT),
    "not_an_array": (Verdict.BUG, CauseCode.NOT_AN_ARRAY),
}


class Unusable(NamedTuple):
    """A library that cannot be imported."""

    cause: Cause
    is_missing: bool


class Modules(NamedTuple):
    """What a resizer's process has imported, and where it looks."""

    files: dict[str, str]
    search_path: list[str]
    standard_library: str


class Caller(ABC):
    def __init__(self) -> None:
        self._numbers: dict[Code, int] = {}
        self._loaded: set[Code] = set()
        self._spoiled: Counter[str] = Counter()

    @abstractmethod
    def _ask(self, method: HostMethod[Args], *given: Args.args, **named: Args.kwargs) -> Reply | Failure:
        """The host's reply, or the failure that ended its process."""

    @abstractmethod
    def _call(self, code: Code, image: Image, case: Case, gradient: Image | None) -> Image | Failure: ...

    def describe(self, adapter: Adapter) -> Build | Unusable:
        """Import and prepare a library."""
        steps = adapter.before_import, adapter.prepare, adapter.code_paths
        reply = self._ask(Host.describe, adapter.module, adapter.distributions, *steps)
        found: Build | Failure = answer_of(reply)
        return Unusable(found.cause, is_missing=reply[0] == "missing") if isinstance(found, Failure) else found

    def describe_imports(self, code: Code, libraries: Mapping[str, tuple[str, Sequence[str], str]]) -> Build:
        """The record of the libraries that the code imports. `libraries` has modules, packages and `code_paths`."""
        self.load(code)
        found: Build | Failure = answer_of(self._ask(Host.describe_imports, libraries))
        return {"build": {}} if isinstance(found, Failure) else found

    def modules(self, code: Code) -> Modules | None:
        self.load(code)
        found = answer_of(self._ask(Host.modules))
        return None if isinstance(found, Failure) else Modules(*found)

    def numbers(self, code: Code) -> Numbers:
        """The numbers in the user's code, with any that its calls so far have led to."""
        found = self.load(code) or answer_of(self._ask(Host.numbers, self._numbers[code]))
        return Numbers([], [], []) if isinstance(found, Failure) else Numbers(*found)

    def lines(self, code: Code) -> Lines:
        """The lines of the user's functions that calls have entered, each with whether it was reached."""
        found = self.load(code) or answer_of(self._ask(Host.lines, self._numbers[code]))
        return {} if isinstance(found, Failure) else found

    def load(self, code: Code) -> Failure | None:
        """Sets the code up, and gives the failure if that cannot be done."""
        if code not in self._loaded:
            number = self._numbers.setdefault(code, len(self._numbers))
            failure: Failure | None = answer_of(self._ask(Host.load, number, *code[:2], self._spoiled[code.setup]))
            if failure:
                return failure
            self._loaded.add(code)
        return None

    def call(self, code: Code, image: Image, case: Case, gradient: Image | None = None) -> Image | Failure:
        if code not in self._loaded and (failure := self.load(code)):
            return failure
        outcome = self._call(code, image, case, gradient)
        if isinstance(outcome, Failure):
            self._spoil(code)
        return outcome

    def call_each(
        self, code: Code, images: Sequence[Image], cases: Sequence[Case], blocks: list[bytearray]
    ) -> list[Stored]:
        """The outcome for each image. Small outputs may be kept in these blocks."""
        return list(map(self.call, repeat(code), images, cases))

    def _spoil(self, code: Code) -> None:
        if code.fragile:
            self._loaded -= {each for each in self._loaded if each.setup == code.setup}
            self._spoiled[code.setup] += 1


class LocalCaller(Caller):
    def __init__(self) -> None:
        super().__init__()
        self._host = Host(_is_unchanged)

    def call_each(
        self, code: Code, images: Sequence[Image], cases: Sequence[Case], blocks: list[bytearray]
    ) -> list[Stored]:
        if code.batch:
            parts = (slice(start, start + BATCH) for start in range(0, len(images), BATCH))
            return [each for part in parts for each in self._call_batch(code, images[part], cases[part], blocks)]
        if code.fragile or not IS_COMPILED or self.load(code):
            return super().call_each(code, images, cases, blocks)
        call = keeping_outputs(self._host.functions[self._numbers[code]], _is_unchanged, self._unkept, blocks)
        return list(map(call, images, *_sizes_and_scales(cases)))

    def _unkept(self, image: Image, given: Image, out: Any, error: BaseException | None) -> Image | Failure:
        return outcome_of(self._host.inspected(image, given, out) if error is None else ("raised", one_line(error)))

    def _call_batch(
        self, code: Code, images: Sequence[Image], cases: Sequence[Case], blocks: list[bytearray]
    ) -> list[Stored]:
        """The outcomes of one call on all the images. If that fails, they are called one by one."""
        if not self.load(together := code._replace(body=code.batch)):
            outcome, replies = self._host.call_batch(self._numbers[together], images, *_sizes_and_scales(cases))
            if outcome == "ok":
                return [keep(blocks, answer_of(reply)) for reply in replies]
            self._spoil(together)
        return super().call_each(code, images, cases, blocks)

    def _ask(self, method: HostMethod[Args], *given: Args.args, **named: Args.kwargs) -> Reply:
        return method(self._host, *given, **named)

    def _call(self, code: Code, image: Image, case: Case, gradient: Image | None) -> Image | Failure:
        return outcome_of(self._host.call(self._numbers[code], image, case.size, case.scale, gradient))


def _sizes_and_scales(cases: Sequence[Case]) -> tuple[list[Any], list[Any]]:
    return [case.size for case in cases], [case.scale for case in cases]


def outcome_of(reply: Reply) -> Image | Failure:
    return cast("Image | Failure", answer_of(reply))


def answer_of(reply: Reply | Failure) -> Any:
    """What the host's method gave, or else a Failure."""
    if reply[0] == "ok":
        return reply[1]
    if isinstance(reply, Failure):
        return reply
    verdict, code = _FAILURES[reply[0]]
    return Failure(verdict, Cause(code, (relative_paths(reply[1]),) if reply[1] else ()))
