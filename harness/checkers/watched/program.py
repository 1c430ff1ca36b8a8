"""Runs the user's program, so that it gets each signal once and ends as it would have alone."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import IO, Any

from resizecheck.base.errors import UsageError

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGALRM")
# Ctrl-C goes to a whole group of processes, and `kill` to one. The program is in our group, so it must be passed only
# the second kind. This process is in that group too and blocks the signals, so it can say which kind one was.
_WITNESS = """\
import signal, sys, time
for line in sys.stdin:
    time.sleep(0.05)
    has_it = int(line) in signal.sigpending()
    if has_it:
        signal.sigwait([int(line)])
    print(int(has_it), flush=True)
"""


def run_program(command: Sequence[str], variables: Mapping[str, str], stdout: IO[Any] | None) -> int:
    """Its exit status, or minus the signal that ended it. It has our standard streams and our other open files."""
    numbers = _signals_that_we_can_handle()
    # A program inherits what is ignored, as under nohup. It may yet set a handler, so those signals are passed on too.
    ignored = [each for each in numbers if signal.getsignal(each) == signal.SIG_IGN]
    with _passed_on(numbers) as programs:
        try:
            with _handled(ignored, signal.SIG_IGN):
                program = subprocess.Popen(command, env=os.environ | dict(variables), stdout=stdout, close_fds=False)
        except OSError as error:
            advice = "Give the whole command, as in: resizecheck watch -- python train.py"
            raise UsageError(f"cannot run {command[0]}: {error.strerror}. {advice}") from error
        programs.put(program)
        return program.wait()


def _signals_that_we_can_handle() -> list[int]:
    if threading.current_thread() is not threading.main_thread():
        return []
    numbers = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]
    return [each for each in numbers if signal.getsignal(each) is not None]


@contextmanager
def _handled(numbers: Sequence[int], handler: Callable[[int, object], None] | signal.Handlers) -> Iterator[None]:
    before = {each: signal.signal(each, handler) for each in numbers}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


@contextmanager
def _passed_on(numbers: Sequence[int]) -> Iterator["SimpleQueue[subprocess.Popen[bytes] | None]"]:
    """Until it is left, these signals do not end this process, and go to the program that is put into the queue."""
    programs: SimpleQueue[subprocess.Popen[bytes] | None] = SimpleQueue()
    received: SimpleQueue[int | None] = SimpleQueue()
    with _handled(numbers, lambda number, frame: received.put(number)):
        passing = threading.Thread(target=_pass_on, args=(_witness(numbers), programs, received), daemon=True)
        passing.start()
        try:
            yield programs
        finally:
            programs.put(None)
            received.put(None)
            passing.join()


def _witness(numbers: Sequence[int]) -> "subprocess.Popen[str] | None":
    """There is none on Windows, where a console gives Ctrl-C to all of its processes."""
    if sys.platform == "win32" or not numbers:
        return None
    before = signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
    try:
        command = [sys.executable, "-I", "-S", "-c", _WITNESS]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _pass_on(
    witness: "subprocess.Popen[str] | None",
    programs: "SimpleQueue[subprocess.Popen[bytes] | None]",
    received: "SimpleQueue[int | None]",
) -> None:
    if witness is None:
        return
    with suppress(OSError), witness:
        assert witness.stdin
        assert witness.stdout
        program = programs.get()
        while program and (number := received.get()):
            print(int(number), file=witness.stdin, flush=True)
            if witness.stdout.readline().strip() != "1":
                program.send_signal(number)
