"""The interface, and the choice of who answers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from resizecheck.checkers import pipelines, resizers
from resizecheck.checkers.gate import Gate
from resizecheck.checkers.requests import Comparing, Explaining, Pinning
from resizecheck.pins.pin import Pin
from resizecheck.resizers.resizer import Resizer, Runner
from resizecheck.results import Results
from resizecheck.session.options import Options, RunOptions, RunSettings

if TYPE_CHECKING:
    from resizecheck.ports.plan import Language


class Checker(Protocol):
    RUNS_ALONE: bool
    """Checking several subjects together saves nothing."""

    def own_options(self, options: RunOptions) -> Options:
        """Its share of options that serve subjects of both runners, as the settings do."""

    def with_quick_cases(self, subjects: Sequence[Resizer], options: Options, /) -> Options:
        """With the default cases of a test."""

    def compare(self, subjects: Sequence[Resizer], options: Options, asked: Comparing) -> Results:
        """The rows of two subjects against each other."""

    def compare_releases(self, old: Sequence[Resizer], new: Sequence[Resizer], options: Options) -> Results:
        """The rows of each new subject against the old one at its place."""

    def identify(self, subject: Resizer, options: Options, /) -> Results: ...

    def explain(self, subjects: Sequence[Resizer], running: RunSettings, asked: Explaining, /) -> Results: ...

    def port(self, subject: Resizer, language: "Language", folder: Path, options: Options, /) -> Results: ...

    def record(
        self, subjects: Mapping[str, Resizer], options: Options, asked: Pinning, /
    ) -> tuple[list[Results], list[Pin[Any]]]:
        """The results of each run, and a pin under its name for each subject that could be pinned."""

    def lacks_inputs(self, pin: Pin[Any], options: Options, folder: Path, *, with_defaults: bool) -> bool:
        """Whether the options name an input that the pin lacks. What they leave out is as pinned, or the default."""

    def verify(
        self, pinned: Sequence[tuple[Resizer, Pin[Any]]], running: RunSettings, folder: Path, gate: Gate
    ) -> list[Results]:
        """The results of each run, with the rows of each subject against its pin."""


_CHECKERS: dict[Runner, Checker] = {Runner.POOL: resizers, Runner.ONE_PROCESS: pipelines}


def checker_of(subject: Resizer) -> Checker:
    return _CHECKERS[subject.runner]
