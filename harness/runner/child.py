"""A child process that answers requests, and what is known when it stops doing so."""

import json
import os
import pickle
import re
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen, TimeoutExpired
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import psutil

from resizecheck.base.causes import Cause, CauseCode, Detail
from resizecheck.base.wording import sentence
from resizecheck.runner.guard import Guard, kill_with_family
from resizecheck.runner.host import READY, receive, send
from resizecheck.runner.limits import Limits

Answer = TypeVar("Answer")
Args = ParamSpec("Args")
Method = Callable[Concatenate[Any, Args], Answer]

# Workers share the cores, so no library may start a thread pool of its own.
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# Otherwise glibc hands each freed image back to the system, and the next one pays for fresh pages.
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(64 << 20), "MALLOC_MMAP_THRESHOLD_": str(4 << 20)}
# Huge pages save a few percent of a run. A resizer's own process gets none, since `bench` times it there.
_HUGE_PAGES = "glibc.malloc.hugetlb=1"
# Libraries bring a million lasting objects, and judging makes almost no cycles, so collecting is rarely worth it.
_RARELY_COLLECT = "import gc; gc.set_threshold(100_000, 20, 100)"
_WORKER = "from resizecheck.runner.worker import main; main()"
_HOST = f"import runpy; runpy.run_path({str(Path(__file__).with_name('host.py'))!r}, run_name='__main__')"

SCRATCH = "RESIZECHECK_SCRATCH"
"""In a child this variable names a folder that is removed once the child has ended, however it does."""
UNWATCHED = "RESIZECHECK_UNWATCHED"
"""This variable keeps `watch` out of a child, whose resizes are ours and not those of the tests that started it."""
_LAST_CHARACTERS = 150

_GUARD = None if sys.platform == "linux" else Guard()
# Windows gives a crashed process the code of its exception as the exit status.
_FIRST_CRASH_STATUS = 0x80000000
_CRASHES = {0xC0000005: "Access violation", 0xC00000FD: "Stack overflow", 0xC0000409: "Aborted"}


class ChildLostError(Exception):
    def __init__(self, cause: Cause, last_words: str) -> None:
        super().__init__(sentence(cause))
        self.cause, self.last_words = cause, last_words


class Child:
    def __init__(self, program: str, python: str | None = None, *, huge_pages: bool = False) -> None:
        environment = os.environ | dict.fromkeys(_THREAD_COUNTS, "1") | _KEEP_MEMORY | {"TF_CPP_MIN_LOG_LEVEL": "3"}
        environment[UNWATCHED] = "1"
        if huge_pages:
            environment.setdefault("GLIBC_TUNABLES", _HUGE_PAGES)
        elif environment.get("GLIBC_TUNABLES") == _HUGE_PAGES:
            del environment["GLIBC_TUNABLES"]
        if python is None:
            start = f"import json, sys; sys.path[:] = json.loads(sys.argv.pop()); {program}"
            command = [sys.executable, "-c", start, json.dumps([str(entry) for entry in sys.path])]
        else:
            # Nothing of ours, and no file in the current folder, may stand in for that interpreter's own modules.
            command = [python, "-c", f"import sys; sys.path[:] = filter(None, sys.path); {program}"]
            environment.pop("PYTHONHOME", None)
        self._scratch = tempfile.TemporaryDirectory(
            prefix="resizecheck-", dir=environment.get(SCRATCH), ignore_cleanup_errors=True
        )
        environment[SCRATCH] = self._scratch.name
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the child)
        self._process = Popen(command, stdin=PIPE, stdout=PIPE, stderr=self._log, env=environment)
        self._handle = psutil.Process(self._process.pid)
        if _GUARD:
            _GUARD.watch(self._process.pid)
        self._request: tuple[float, Limits] | None = None
        """When the open request was made, and its limits."""
        self._stopped_for: Cause | None = None
        self._closed, self._is_ready = threading.Event(), False
        threading.Thread(target=self._watch, daemon=True).start()

    @classmethod
    def worker(cls, first_import: str = __name__) -> "Child":
        return cls(f"{_RARELY_COLLECT}; import {first_import}; {_WORKER}", huge_pages=True)

    @classmethod
    def host(cls, python: str | None, *, huge_pages: bool = False) -> "Child":
        child = cls(_HOST, python, huge_pages=huge_pages)
        if sys.platform == "linux":  # whole photos go through this pipe
            import fcntl

            assert child._process.stdin is not None
            with suppress(OSError):  # there is a limit for each user
                fcntl.fcntl(child._process.stdin, fcntl.F_SETPIPE_SZ, 1 << 20)
        return child

    def ask(self, limits: Limits, method: Method[Args, Answer], *given: Args.args, **named: Args.kwargs) -> Answer:
        """Has the child's handler run this method. Raises ChildLostError, with the child closed, if it is lost."""
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        self._request = time.monotonic(), limits
        try:
            send((method.__name__, given, named), self._process.stdin)
            self._is_ready = self._is_ready or any(line.endswith(READY) for line in self._process.stdout)
            return cast(Answer, receive(self._process.stdout))
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            raise self._lost() from None
        finally:
            self._request = None

    def close(self) -> None:
        self._closed.set()
        kill_with_family(self._handle)
        self._process.wait()
        for stream in (self._process.stdin, self._process.stdout, self._log):
            with suppress(OSError):
                assert stream is not None
                stream.close()
        self._scratch.cleanup()

    def _watch(self) -> None:
        watched, at_first = None, 0
        while not self._closed.wait(0.1):
            if (request := self._request) is None:
                continue
            resident = self._resident(with_family=request is watched and request[1].memory is not None) or at_first
            if request is not watched:
                watched, at_first = request, resident
            started, limits = request
            if limits.seconds is not None and time.monotonic() - started > limits.seconds:
                self._stopped_for = Cause(Detail.TIME_LIMIT, (f"{limits.seconds:g}",)).within(CauseCode.HUNG)
            elif limits.memory is not None and resident - at_first > limits.memory:
                taken = Cause(Detail.MEMORY_LIMIT, (f"{limits.memory / 1e9:.2g}",))
                self._stopped_for = taken.within(CauseCode.OUT_OF_MEMORY)
            if self._stopped_for:
                kill_with_family(self._handle)
                return

    def _resident(self, *, with_family: bool) -> int:
        """Finding its family takes a while, and is left out until a call has lasted."""
        total = 0
        with suppress(psutil.Error):
            for member in (self._handle, *(self._handle.children(recursive=True) if with_family else ())):
                with suppress(psutil.Error):
                    total += member.memory_info().rss
        return total

    def _lost(self) -> ChildLostError:
        last_words = ""
        with suppress(TimeoutExpired, ValueError):
            self._process.wait(2)
            self._log.seek(max(self._log.seek(0, os.SEEK_END) - 2000, 0))
            last_words = self._log.read().decode(errors="replace")
        self.close()
        return ChildLostError(self._stopped_for or ending_of(self._process.returncode), last_words)


def last_lines(text: str) -> str:
    """The end of what a program has printed, as part of one line."""
    words = " ".join(
        "".join(each if each.isprintable() else " " for each in re.sub(r"\x1b\[[0-9;]*m", "", text)).split()
    )
    return words if len(words) <= _LAST_CHARACTERS else f"...{words[-_LAST_CHARACTERS:]}"


def ending_of(status: int) -> Cause:
    if status < 0:
        return Cause(CauseCode.DIED, (str(signal.strsignal(-status)),))
    if status >= _FIRST_CRASH_STATUS:
        return Cause(CauseCode.DIED, (_CRASHES.get(status, f"exception {status:#x}"),))
    return Cause(CauseCode.EXITED, (str(status),))
