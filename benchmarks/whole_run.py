"""Wall time and peak memory of one resizecheck command, all its processes together.

Usage: python benchmarks/whole_run.py sweep --quick
"""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import psutil

TURN = 0.25  # seconds


class Run:
    """A Python program that is stopped, with all its processes, between its turns."""

    def __init__(self, arguments, **options):
        self._command, self._options = [sys.executable, *arguments], options
        self._process = self.status = None
        self.seconds = self.peak = 0

    def take_turn(self):
        started = time.monotonic()
        if self._process:
            self._send(signal.SIGCONT)
        else:
            self._process = subprocess.Popen(self._command, start_new_session=True, **self._options)
            self._ended = ThreadPoolExecutor(1).submit(self._process.wait)
        wait([self._ended], TURN)
        self._send(signal.SIGSTOP)
        self.seconds += time.monotonic() - started
        self.status = self._ended.result() if self._ended.done() else None
        with suppress(psutil.Error):
            first = psutil.Process(self._process.pid)
            self.peak = max(self.peak, sum(each.memory_info().rss for each in (first, *first.children(recursive=True))))

    def kill(self):
        if self._process:
            self._send(signal.SIGKILL)

    def _send(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, number)


def in_turns(*runs):
    """A shared machine's speed drifts. Runs that take short turns meet the same speeds."""
    try:
        while going := [run for run in runs if run.status is None]:
            for run in going:
                run.take_turn()
    finally:
        for run in runs:
            run.kill()


def command(arguments):
    return Run(["-m", "resizecheck", *arguments], stdout=subprocess.DEVNULL)


def measure(arguments):
    """Exit status, seconds, and the peak of resident bytes."""
    in_turns(run := command(arguments))
    return run.status, run.seconds, run.peak


def main():
    status, seconds, peak = measure(sys.argv[1:])
    print(f"exit {status}, {seconds:.2f} s, {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
