"""How far a sweep has come, kept in its report folder until it ends, so that it can be resumed."""

import json
import logging
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from resizecheck.base.errors import UsageError, brief
from resizecheck.base.files import not_ours, write_files
from resizecheck.runner.tally import Tally
from resizecheck.runner.tally_json import tally_from_json, tally_to_json

log = logging.getLogger("resizecheck")

NAME = "unfinished-sweep.json"
_START = b'{"fingerprint"'
_LEAST_SECONDS = 1.0
_SAVING_SHARE = 0.002  # of a sweep's time


class Checkpoint:
    """For each pass, the chunks that are done and their tally. Without a folder it keeps them only in memory."""

    def __init__(self, passes: int, folder: Path | None = None, fingerprint: str = "") -> None:
        self._file, self._fingerprint = folder and folder / NAME, fingerprint
        self.passes = [(0, Tally()) for _ in range(passes)]
        self._due = time.monotonic() + _LEAST_SECONDS
        with suppress(OSError):  # a file that was cut short is ours too
            if self._file and not _START.startswith(self._file.read_bytes()[: len(_START)]):
                raise not_ours(self._file)

    def add(self, number: int, tally: Tally) -> None:
        done, total = self.passes[number]
        # Into a copy, and then one assignment, so that Ctrl-C finds the two in step.
        total = Tally.of([total, tally])
        self.passes[number] = done + 1, total
        if time.monotonic() >= self._due:
            self.save()

    def save(self) -> None:
        """Writes the progress if it can. A failure costs only the chance to resume, so the sweep goes on."""
        started = time.process_time()
        if self._file and any(done for done, _ in self.passes):
            passes = [[done, tally_to_json(tally)] for done, tally in self.passes]
            with suppress(UsageError):
                write_files({self._file: json.dumps({"fingerprint": self._fingerprint, "passes": passes})})
        self._due = time.monotonic() + max((time.process_time() - started) / _SAVING_SHARE, _LEAST_SECONDS)

    @contextmanager
    def saved_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.save()
            interrupted = isinstance(error, KeyboardInterrupt | SystemExit)
            if interrupted and self._file and self._file.exists() and any(done for done, _ in self.passes):
                log.info("The progress so far is saved. The same command with --resume goes on from there.")
            raise

    def remove(self) -> None:
        if self._file:
            self._file.unlink(missing_ok=True)

    def resume(self) -> None:
        """Take over what an interrupted sweep left in the folder."""
        file = self._file
        assert file is not None
        try:
            data = json.loads(file.read_bytes())
            same = data["fingerprint"] == self._fingerprint
            passes = [(int(done), tally_from_json(tally)) for done, tally in data["passes"]]
        except FileNotFoundError:
            log.info("There is no unfinished sweep in %s, so this one starts from the beginning.", file.parent)
            return
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError, zlib.error) as error:
            raise UsageError(f"{file} is damaged ({brief(error)}). Leave out --resume to start again.") from error
        if not same:
            raise UsageError(
                f"{file} is from a sweep with other resizers, cases, code or versions. "
                "Give the same arguments as then, or leave out --resume to start again."
            )
        self.passes = passes
