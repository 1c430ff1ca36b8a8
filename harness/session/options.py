"""The keyword arguments that all commands share. docs/commands.md says what each means."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, cast

from resizecheck.base.errors import UsageError, choose
from resizecheck.cases.selection import Listed, Selection, select

if TYPE_CHECKING:
    from resizecheck.resizers.names import Resizer

Progress = Callable[[int, int], None]
"""Called with the cases done and the cases in all."""

DEFAULT_TIMEOUT = 20.0
_MOST_JOBS = 256


class RunOptions(TypedDict, total=False):
    python: str | PathLike[str] | None
    jobs: int | None
    timeout: float
    progress: Progress | None


class Options(RunOptions, total=False):
    sizes: Listed | None
    square: bool
    cases: str | Iterable[str]
    scales: Listed
    dtypes: Listed
    channels: Listed
    quick: bool
    ranks: Listed
    layouts: Listed
    values: Listed


CASE_OPTIONS = tuple(name for name in Options.__annotations__ if name not in RunOptions.__annotations__)


@dataclass(frozen=True)
class Running:
    """`RunOptions`, checked."""

    python: str | PathLike[str] | None = None
    jobs: int | None = None
    timeout: float = DEFAULT_TIMEOUT
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and not 1 <= self.jobs <= _MOST_JOBS:
            raise UsageError(f"cannot run {self.jobs} workers. Give --jobs a number from 1 to {_MOST_JOBS}.")
        if not 0 < self.timeout < float("inf"):
            raise UsageError(f"cannot wait {self.timeout} seconds. Give --timeout a number above 0.")


def split_options(options: RunOptions) -> tuple[Selection, Running]:
    if options.get("gradients"):
        raise UsageError("gradients are checked only by sweep and compare. Leave the option out here.")
    given: dict[str, Any] = {choose(name, Options.__annotations__, "option"): value for name, value in options.items()}
    running = Running(**{field.name: given[field.name] for field in fields(Running) if field.name in given})
    return select(**{name: given[name] for name in CASE_OPTIONS if name in given}), running


def chooses_cases(options: RunOptions) -> bool:
    """Whether any option about the cases is given."""
    return any(value for name, value in options.items() if name in CASE_OPTIONS)


def quick_by_default(options: Options) -> Options:
    return options if options.get("sizes") or options.get("cases") else options | {"quick": True}


def exported_cases(resizers: Iterable["Resizer"], options: Options) -> Options:
    """Files from outside bring the cases that they were exported with, where the options name none."""
    folder = next((each.mode for each in resizers if each.is_files), None)
    if folder is None:
        return options
    from resizecheck.commands.export import read_manifest

    exported = {
        name: value for name, value in read_manifest(Path(folder).expanduser()).selection.to_dict().items() if value
    }
    if options.get("sizes") or options.get("cases") or options.get("quick"):
        exported = {name: exported[name] for name in ("dtypes", "channels")}
    return cast(Options, exported | dict(options))
