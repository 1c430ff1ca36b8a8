"""A child process that answers requests, and what is known when it stops doing so."""

import json
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from resizecheck.runner import host

# Workers share the cores, so no library may start a thread pool of its own.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# Otherwise glibc hands each freed image back to the system, and the next one pays for fresh pages.
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(64 << 20), "MALLOC_MMAP_THRESHOLD_": str(4 << 20)}
_WORKER = "from resizecheck.runner.worker import main; main()"
_HOST = f"import runpy; runpy.run_path({str(Path(host.__file__))!r}, run_name='__main__')"


class ChildLostError(Exception):
    def __init__(self, reason: str, last_words: str) -> None:
        super().__init__(reason)
        self.last_words = last_words


class Child:
    def __init__(self, program: str, python: str | None = None) -> None:
        environment = os.environ | _ONE_THREAD | _KEEP_MEMORY | {"TF_CPP_MIN_LOG_LEVEL": "3"}
        if python is None:
            start = f"import json, sys; sys.path[:] = json.loads(sys.argv.pop()); {program}"
            command = [sys.executable, "-c", start, json.dumps([str(entry) for entry in sys.path])]
        else:
            # Nothing of ours, and no file in the current folder, may stand in for that interpreter's own modules.
            command = [python, "-c", f"import sys; sys.path[:] = filter(None, sys.path); {program}"]
            environment.pop("PYTHONHOME", None)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the child)
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log, env=environment
        )
        self._deadline: float | None = None
        self._hung = False
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    @classmethod
    def worker(cls) -> "Child":
        return cls(_WORKER)

    @classmethod
    def host(cls, python: str | None) -> "Child":
        return cls(_HOST, python)

    def ask(self, method: str, arguments: tuple[object, ...], seconds: float | None) -> Any:
        """Raises ChildLostError, with the child closed, if it dies or takes longer than `seconds`."""
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        self._deadline = None if seconds is None else time.monotonic() + seconds
        try:
            pickle.dump((method, arguments), self._process.stdin, host.PROTOCOL)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            raise self._lost(seconds) from None
        finally:
            self._deadline = None

    def close(self) -> None:
        self._closed.set()
        self._process.kill()
        self._process.wait()
        for stream in (self._process.stdin, self._process.stdout, self._log):
            with suppress(OSError):
                assert stream is not None
                stream.close()

    def _watch(self) -> None:
        while not self._closed.wait(0.1):
            if (deadline := self._deadline) is not None and time.monotonic() > deadline:
                self._hung = True
                self._process.kill()

    def _lost(self, seconds: float | None) -> ChildLostError:
        last_words = ""
        with suppress(subprocess.TimeoutExpired, ValueError):
            self._process.wait(2)
            self._log.seek(max(self._log.seek(0, os.SEEK_END) - 2000, 0))
            last_words = self._log.read().decode(errors="replace")
        self.close()
        status = self._process.returncode
        if self._hung:
            reason = f"hung: no answer in {seconds:g} s"
        elif status < 0:
            reason = f"the process died: {signal.strsignal(-status)}"
        else:
            reason = f"the process exited with status {status}"
        return ChildLostError(reason, last_words)
