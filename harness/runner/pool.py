"""The worker processes of one run.

A worker calls libraries directly, which is fastest. If it dies, hangs or hoards memory, its task goes to a new
worker that gives each library a process of its own, where the same fault costs only the call that causes it.
"""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from types import TracebackType
from typing import Any, NamedTuple

from resizecheck.base.errors import UsageError
from resizecheck.runner.child import Child, ChildLostError

_MOST_BY_DEFAULT = 8  # a worker that holds every library takes about 1.5 GB


class Task(NamedTuple):
    method: str
    arguments: tuple[object, ...]
    seconds: float | None = None
    """After this long the worker is taken to be stuck in a library."""
    memory: int | None = None
    """The same, once it has grown by this many bytes."""


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_BY_DEFAULT)


class _Slot:
    def __init__(self, timeout: float, isolate: bool) -> None:
        self._timeout = timeout
        self._child: Child | None = None
        self._isolating, self._closed = isolate, False

    def run(self, task: Task) -> Any:
        while not self._closed:
            try:
                if self._child is None:
                    self._child = Child.worker()
                    self._child.ask("configure", (self._timeout, self._isolating), None)
                limits = (None, None) if self._isolating else (task.seconds, task.memory)
                return self._child.ask(task.method, task.arguments, *limits)
            except ChildLostError as lost:
                self._child = None
                if self._isolating and not self._closed:
                    last_line = "".join(lost.last_words.strip().splitlines()[-1:])
                    raise UsageError(
                        f"a worker stopped outside any resizer ({lost}. {last_line}). "
                        "If memory ran out, use fewer --jobs or smaller cases."
                    ) from RuntimeError(lost.last_words)
                self._isolating = True
        return None

    def close(self) -> None:
        self._closed = True
        if child := self._child:
            child.close()


class Pool:
    """Workers start when they are first needed, and end with the `with` block."""

    def __init__(self, size: int, timeout: float, isolate: bool = False) -> None:
        self.timeout = timeout
        self._slots = [_Slot(timeout, isolate) for _ in range(size)]
        self._idle: SimpleQueue[_Slot] = SimpleQueue()
        for slot in self._slots:
            self._idle.put(slot)
        self._threads = ThreadPoolExecutor(size)

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        for slot in self._slots:
            slot.close()
        self._threads.shutdown(cancel_futures=True)

    def on_all(self, task: Task) -> list[Any]:
        """Have every worker do the task at once, as for imports that each of them needs."""
        return list(self._threads.map(lambda slot: slot.run(task), self._slots))

    def map(self, tasks: Iterable[Task]) -> Iterator[Any]:
        """The answers, in the order of the tasks."""
        return self._threads.map(self._run, tasks)

    def _run(self, task: Task) -> Any:
        slot = self._idle.get()
        try:
            return slot.run(task)
        finally:
            self._idle.put(slot)
