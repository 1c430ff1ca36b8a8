"""The program of a worker process."""

import numpy as np

from resizecheck.base.errors import UsageError
from resizecheck.runner.child import Answer
from resizecheck.runner.host import serve
from resizecheck.runner.processes import Isolation, Processes
from resizecheck.runner.tasks import Task


class Worker:
    def __init__(self) -> None:
        self._processes: Processes | None = None

    def run(self, task: Task[Answer], timeout: float, isolation: Isolation) -> Answer | UsageError:
        """The task's answer. Bad input is the user's to hear about, and no reason to lose the worker."""
        self._processes = self._processes or Processes(timeout, isolation)
        try:
            return task.function(self._processes, *task.arguments, **task.keywords)
        except UsageError as error:
            return error


def main() -> None:
    np.seterr(all="ignore")  # NaN and overflow in an output are findings, not warnings
    serve(Worker())
