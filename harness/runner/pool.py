"""The worker processes of one run.

A worker calls libraries directly, which is fastest. If it dies, hangs or hoards memory, its task goes to a new
worker that gives each library a process of its own, where the same fault costs only the call that causes it.

Workers can form two teams, each for other frameworks. A framework is then imported by only half of them.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from itertools import cycle
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from threading import Condition, get_ident

from resizecheck.base.errors import UsageError
from resizecheck.resizers.resizer import Resizer
from resizecheck.runner.child import Answer, Child, ChildLostError
from resizecheck.runner.limits import NO_LIMITS
from resizecheck.runner.processes import Isolation
from resizecheck.runner.starting import next_worker
from resizecheck.runner.tasks import Task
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


class _Team:
    """Lends out its idle workers, first for tasks that another team waits for."""

    def __init__(self, slots: Iterable[_Slot]) -> None:
        self._idle, self._urgent, self._changed = deque(slots), 0, Condition()

    def run(self, task: Task[Answer], *, is_urgent: bool) -> Answer:
        with self._changed:
            self._urgent += is_urgent
            self._changed.wait_for(lambda: len(self._idle) > (0 if is_urgent else self._urgent))
            self._urgent -= is_urgent
            slot = self._idle.popleft()
        try:
            return slot.run(task)
        finally:
            with self._changed:
                self._idle.append(slot)
                self._changed.notify_all()


class Pool:
    """Runs tasks in workers, which start when they are first needed and end with the `with` block."""

    def __init__(
        self, size: int, timeout: float, isolation: Isolation = Isolation.WHERE_NEEDED, frameworks: Sequence[str] = ()
    ) -> None:
        """The frameworks are dealt out to teams, if there are two or more, and as many workers."""
        self.timeout, self.teams = timeout, range(2 if min(size, len(frameworks)) > 1 else 1)
        self._team_of = dict(zip(frameworks, cycle(self.teams))) if len(self.teams) > 1 else {}
        self._slots = list(zip([_Slot(timeout, isolation) for _ in range(size)], cycle(self.teams)))
        self._teams = [_Team(slot for slot, own in self._slots if own == team) for team in self.teams]
        self._turns = SimpleQueue[int]()
        # With teams, each worker has a second piece of work for which the other team makes its calls meanwhile.
        for _, team in self._slots * len(self.teams):
            self._turns.put(team)
        self._threads = ThreadPoolExecutor(size * len(self.teams))
        self._folder = TemporaryDirectory(prefix="resizecheck-") if len(self.teams) > 1 else None

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *exception: object) -> None:
        for slot, _ in self._slots:
            slot.close()
        self._threads.shutdown(cancel_futures=True)
        if self._folder:
            self._folder.cleanup()

    def team_for(self, resizer: Resizer) -> int | None:
        """The team that calls this resizer, or None if every worker may."""
        return None if resizer.needs_own_process else self._team_of.get(resizer.adapter.framework)

    def on_all(self, *tasks: Task[Answer]) -> list[Answer]:
        """Have every worker do a task at once, as for imports: one for all, or one for each team.

        The answers take turns between the teams.
        """
        return list(self._threads.map(lambda each: each[0].run(tasks[each[1] % len(tasks)]), self._slots))

    def map(self, tasks: Iterable[Task[Answer]]) -> Iterator[Answer]:
        """The answers, in the order of the tasks."""
        return self.in_turns(partial(self.run, each) for each in tasks)

    def in_turns(self, work: Iterable[Callable[[int], Answer]]) -> Iterator[Answer]:
        """Each function is given the team that has room for more. The answers are in their order."""

        def in_turn(function: Callable[[int], Answer]) -> Answer:
            team = self._turns.get()
            try:
                return function(team)
            finally:
                self._turns.put(team)

        return self._threads.map(in_turn, work)

    def file_for_turn(self) -> Path:
        """A file for what one team passes to the other. No other function of `in_turns` has it at the same time."""
        assert self._folder is not None
        return Path(self._folder.name, str(get_ident()))

    def run(self, task: Task[Answer], team: int = 0) -> Answer:
        return self._teams[team].run(task, is_urgent=False)

    def run_for(self, task: Task[Answer], team: int) -> Answer:
        """Runs a task in the other team than this one, ahead of that team's own work."""
        return self._teams[1 - team].run(task, is_urgent=True)
