"""The keyword arguments that all commands share. docs/commands.md says what each means."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, TypedDict, cast

from resizecheck.base.errors import UsageError, choose
from resizecheck.base.files import PathName
from resizecheck.cases.selection import Listed, Selection, select
from resizecheck.cases.sources import is_case
from resizecheck.resizers.resizer import Resizer

Allowed = str | Iterable[str]
"""The worst verdict that passes, or a list of just those that do."""
Progress = Callable[[int, int], None]
"""Called with the cases done and the cases in all."""

DEFAULT_TIMEOUT = 20.0
_MOST_JOBS = 256


class RunOptions(TypedDict, total=False):
    python: PathName | None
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
    images: PathName | Iterable[PathName]
    """Files or folders, for pipelines."""


CASE_OPTIONS = tuple(name for name in Options.__annotations__ if name not in RunOptions.__annotations__)


@dataclass(frozen=True)
class RunSettings:
    """`RunOptions`, checked."""

    python: PathName | None = None
    jobs: int | None = None
    timeout: float = DEFAULT_TIMEOUT
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and not 1 <= self.jobs <= _MOST_JOBS:
            raise UsageError(f"cannot run {self.jobs} workers. Give --jobs a number from 1 to {_MOST_JOBS}.")
        if not 0 < self.timeout < float("inf"):
            raise UsageError(f"cannot wait {self.timeout} seconds. Give --timeout a number above 0.")


def split_options(options: RunOptions) -> tuple[Selection, RunSettings]:
    if options.get("gradients"):
        raise UsageError("gradients are checked only by sweep and compare. Leave the option out here.")
    if options.get("images"):
        raise UsageError("--images is for pipelines. To see two resizers on your own pictures, use explain.")
    given: dict[str, Any] = {choose(name, Options.__annotations__, "option"): value for name, value in options.items()}
    running = RunSettings(**{field.name: given[field.name] for field in fields(RunSettings) if field.name in given})
    return select(**{name: given[name] for name in CASE_OPTIONS if name in given and name != "images"}), running


def chooses_cases(options: RunOptions) -> bool:
    """Whether any option about the cases is given."""
    return any(value for name, value in options.items() if name in CASE_OPTIONS)


def quick_by_default(options: Options) -> Options:
    return options if options.get("sizes") or options.get("cases") else options | {"quick": True}


def with_everyday_cases(resizers: Sequence[Resizer], options: Options) -> Options:
    """The options with real sizes added to the default or quick ones, which are small. The user's own get none."""
    own_sizes = options.get("sizes") is not None or (options.get("cases") and not options.get("quick"))
    if own_sizes or any(each.own_cases() for each in resizers):
        return options
    selection = split_options(options)[0].with_everyday_cases(large=any(each.is_own_code for each in resizers))
    return options | {"cases": selection.cases, "sizes": selection.sizes, "quick": False}


def quick_and_everyday(resizers: Sequence[Resizer], options: Options) -> Options:
    """The default cases of a command that answers with yes or no."""
    return with_everyday_cases(resizers, quick_by_default(with_own_cases(resizers, options)))


def with_own_cases(resizers: Iterable[Resizer], options: Options) -> Options:
    """The options with the cases of a resizer that is limited to some, as files are, where the options name none."""
    selections = list(filter(None, (each.own_cases() for each in resizers)))
    joined: dict[str, Any] = {
        name: tuple(dict.fromkeys(item for each in selections for item in getattr(each, name)))
        for name in ("cases", "dtypes", "channels")
    }
    selection = replace(selections[0], **joined) if selections else None
    own = {name: value for name, value in selection.to_dict().items() if value} if selection else {}
    if own and (options.get("sizes") or options.get("cases") or options.get("quick")):
        own = {name: own[name] for name in ("dtypes", "channels")}
    return cast(Options, own | dict(options))


def for_resizers(options: RunOptions) -> Options:
    """Without the sizes and pictures that are meant for pipelines."""
    kept: dict[str, Any] = {name: value for name, value in options.items() if name != "images"}
    if any(map(is_case, cases := items_of(kept.get("cases")))):
        kept["cases"] = [case for case in cases if not is_case(case)]
        kept["quick"] = kept.get("quick") or not (kept["cases"] or kept.get("sizes"))
    return cast(Options, kept)


def items_of(given: object) -> list[str]:
    """An option's value as a list of texts, split at commas."""
    items = given if isinstance(given, Iterable) and not isinstance(given, str) else [given] if given else []
    return [part.strip() for item in items for part in str(item).split(",")]
