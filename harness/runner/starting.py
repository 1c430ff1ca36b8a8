"""How many workers there are, and where a new one comes from. This imports no NumPy, so it is quick to load."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from resizecheck.runner.child import Child

_MOST_BY_DEFAULT = 8  # a worker takes over 1 GB

_waiting: list[Child] = []


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_BY_DEFAULT)


def next_worker() -> Child:
    try:
        return _waiting.pop()
    except IndexError:
        return Child.worker()


@contextmanager
def started_early(count: int, first_import: str) -> Iterator[None]:
    """Starts workers that import a module while this process imports its own, which is a third of a short run."""
    _waiting.extend(Child.worker(first_import) for _ in range(min(count, default_jobs())))
    try:
        yield
    finally:
        while _waiting:
            _waiting.pop().close()
