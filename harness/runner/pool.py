"""The worker processes of one run.

A worker calls libraries directly, which is fastest. If it dies, hangs or hoards memory, its task goes to a new
worker that gives each library a process of its own, where the same fault costs only the call that causes it.
"""

from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from queue import SimpleQueue

from resizecheck.base.errors import UsageError
from resizecheck.runner.child import Child, ChildLostError
from resizecheck.runner.limits import NO_LIMITS
from resizecheck.runner.processes import Isolation
from resizecheck.runner.starting import next_worker
from resizecheck.runner.tasks import Answer, Task
from resizecheck.runner.worker import Worker


class _Slot:
    def __init__(self, timeout: float, isolation: Isolation) -> None:
        self._timeout, self._isolation = timeout, isolation
        self._child: Child | None = None
        self._closed = False

    def run(self, task: Task[Answer]) -> Answer:
        while not self._closed:
            limits = NO_LIMITS if self._isolation is Isolation.ALL else task.limits
            try:
                self._child = self._child or next_worker()
                answer: Answer | UsageError = self._child.ask(limits, Worker.run, task, self._timeout, self._isolation)
            except ChildLostError as lost:
                self._child = None
                if self._isolation is Isolation.ALL and not self._closed:
                    last_line = "".join(lost.last_words.strip().splitlines()[-1:])
                    raise UsageError(
                        f"a worker stopped outside any resizer ({lost}. {last_line}). If memory ran out, "
                        "use fewer --jobs or smaller cases; otherwise it is a fault of resizecheck's."
                    ) from RuntimeError(lost.last_words)
                self._isolation = Isolation.ALL
                continue
            if isinstance(answer, UsageError):
                raise answer
            return answer
        raise CancelledError

    def close(self) -> None:
        self._closed = True
        if child := self._child:
            child.close()


class Pool:
    """Workers start when they are first needed, and end with the `with` block."""

    def __init__(self, size: int, timeout: float, isolation: Isolation = Isolation.WHERE_NEEDED) -> None:
        self.timeout = timeout
        self._slots = [_Slot(timeout, isolation) for _ in range(size)]
        self._idle: SimpleQueue[_Slot] = SimpleQueue()
        for slot in self._slots:
            self._idle.put(slot)
        self._threads = ThreadPoolExecutor(size)

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *exception: object) -> None:
        for slot in self._slots:
            slot.close()
        self._threads.shutdown(cancel_futures=True)

    def on_all(self, task: Task[Answer]) -> list[Answer]:
        """Have every worker do the task at once, as for imports that each of them needs."""
        return list(self._threads.map(lambda slot: slot.run(task), self._slots))

    def map(self, tasks: Iterable[Task[Answer]]) -> Iterator[Answer]:
        """The answers, in the order of the tasks."""
        return self._threads.map(self.run, tasks)

    def run(self, task: Task[Answer]) -> Answer:
        slot = self._idle.get()
        try:
            return slot.run(task)
        finally:
            self._idle.put(slot)
