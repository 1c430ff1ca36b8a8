"""Work for a worker. Any function at the top of a module can be a task, so a worker knows none of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Concatenate, Generic

from resizecheck.runner.child import Answer, Args
from resizecheck.runner.limits import NO_LIMITS, Limits
from resizecheck.runner.processes import Processes


@dataclass(frozen=True)
class Task(Generic[Answer]):
    function: Callable[..., Answer]
    arguments: tuple[object, ...]
    keywords: dict[str, Any]
    limits: Limits = NO_LIMITS
    """The time and memory beyond which the worker is taken to be stuck in a library."""

    def within(self, limits: Limits) -> "Task[Answer]":
        return replace(self, limits=limits)


def task(
    function: Callable[Concatenate[Processes, Args], Answer],
    *arguments: Args.args,
    **keywords: Args.kwargs,
) -> Task[Answer]:
    """A task that calls the function with the worker's processes, and then these arguments."""
    return Task(function, arguments, keywords)
