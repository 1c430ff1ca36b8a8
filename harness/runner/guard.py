"""Ends a process's children once it has been killed, on systems that cannot do that themselves.

The guard is a small process that reads process numbers from its owner. The pipe ends however the owner does.
"""

import signal
import sys
import threading
from contextlib import suppress
from subprocess import DEVNULL, PIPE, Popen

import psutil


class Guard:
    def __init__(self) -> None:
        self._process: Popen[bytes] | None = None
        self._lock = threading.Lock()

    def watch(self, pid: int) -> None:
        with self._lock, suppress(OSError):
            # -I keeps this folder's modules from standing in for the standard library's.
            command = [sys.executable, "-I", "-c", _PROGRAM, __file__, *sys.path]
            self._process = self._process or Popen(command, bufsize=0, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL)
            assert self._process.stdin is not None
            self._process.stdin.write(b"%d\n" % pid)


_PROGRAM = "import runpy, sys; sys.path[:] = sys.argv[2:]; runpy.run_path(sys.argv[1], run_name='__main__')"


def kill_with_family(process: psutil.Process) -> None:
    """Kills a process and whatever it has started, such as the program that a user's function calls."""
    with suppress(psutil.Error):
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                member.kill()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    watched = []
    for line in sys.stdin:
        with suppress(psutil.Error):
            watched.append(psutil.Process(int(line)))  # which notices if its number is later given to another
    for each in watched:
        kill_with_family(each)
