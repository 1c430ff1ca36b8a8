"""`command:PROGRAM ARG...` is a program in any language. The line is split as a shell splits it, and run with no shell.

| In an argument | Stands for |
|---|---|
| `{input}.png` | The image, as `.png`, `.ppm`, `.npy`, or `.raw`: bare values, height x width x channels |
| `{output}.npy` | Where the result goes: `.npy`, `.npz`, `.json`, a lossless image file, or `.raw` |
| `{height}`, `{width}` | The size to resize to. With them it is a resizer, and without them a pipeline |
| `{input_height}`, `{input_width}`, `{channels}` | The image's shape |

Options follow the last argument. `,raw=float32:3x224x224` says what a raw output holds; that of a resizer has the
input's dtype unless `,raw=float32` names another. A pipeline takes `,output=`, and `,input=` with `path`, `rgba`,
`mask`, `nv12` or `i420`. With `input=path` it also gets [files of every kind](inputs.md#files) as they are, each with
its own suffix.

A command with no placeholder is a pipeline that stays running. For each image it is sent a line with the two paths and
a space between them (a tab, if the temporary folder has a space in its name). It writes the output, and then answers
with one line of any text. Its files are PNG in and `.npy` out, unless `,formats=ppm:raw` names others.

A resizer runs on the quick sizes and the everyday cases unless you choose others, and with image files only in uint8.

Each call has paths of its own, so no output is ever an old one. It is an `error` if the program exits with a status
other than 0, or leaves no whole output; the message has the end of its stderr. It has [the
limits](#resizers-that-misbehave) of Python code, and whatever it has started ends with it.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import IO, Any

from resizecheck.base.arrays import Image
from resizecheck.base.errors import UsageError
from resizecheck.base.wording import sentence
from resizecheck.cases.exchange import RAW_SUFFIXES, PipelineResults, RawForm, as_resized, encoded, read_result
from resizecheck.runner.child import SCRATCH, ending_of, last_lines
from resizecheck.runner.guard import Guard

_PATHS = re.compile(r"\{(input|output)\}(?:\.\w+)?|\{(\w+)\}")
_MOST_KEPT, _LONGEST_ANSWER = 2000, 1 << 16  # bytes
_GUARD = Guard()


class ProgramError(Exception):
    pass


class Program:
    """A function of an image, or of an image and a size. It lives in the process that is watched for the limits."""

    def __init__(
        self, arguments: Sequence[str], suffixes: tuple[str, str], raw: tuple[str, tuple[int, ...]] | None
    ) -> None:
        self._arguments, self._suffixes, self._raw = arguments, suffixes, raw and RawForm(*raw)
        self._stays = not any("{input}" in each for each in arguments)
        self._running: _Run | None = None
        self._results = PipelineResults()

    def __call__(self, image: Image | str, size: tuple[int, int] | None = None) -> Any:
        folder = Path(mkdtemp(dir=os.environ.get(SCRATCH)))
        try:
            source, target = (
                folder / f"{name}.{each}" for name, each in zip(("in", "out"), self._suffixes, strict=True)
            )
            values: dict[str, object] = dict(zip(("height", "width"), size or (), strict=False))
            if isinstance(image, str):  # a copy, since the program might write into it
                source = Path(shutil.copyfile(image, source.with_suffix(Path(image).suffix)))
            else:
                source.write_bytes(encoded(image, self._suffixes[0], compression=0))
                values |= dict(zip(("input_height", "input_width", "channels"), (*image.shape, 1), strict=False))
            run = (
                self._answer(source, target) if self._stays else self._run({"input": source, "output": target} | values)
            )
            return self._result(run, target, image, size)
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _run(self, values: dict[str, object]) -> "_Run":
        arguments = [
            _PATHS.sub(lambda found: str(values.get(found[1] or found[2], found[0])), each) for each in self._arguments
        ]
        run = _Run(arguments, subprocess.DEVNULL)
        status = run.process.wait()
        run.end()
        if status:
            raise run.error(sentence(ending_of(status)).replace("the process", "the program"))
        return run

    def _answer(self, source: Path, target: Path) -> "_Run":
        run = self._running = self._running or _Run(self._arguments, subprocess.PIPE)
        assert run.process.stdin is not None
        assert run.process.stdout is not None
        run.forget()
        with suppress(BrokenPipeError):
            between = b"\t" if " " in str(source) else b" "
            run.process.stdin.write(os.fsencode(source) + between + os.fsencode(target) + b"\n")
            run.process.stdin.flush()
        answer = run.process.stdout.readline(_LONGEST_ANSWER)
        if answer and target.exists():
            return run
        self._running = None  # its later answers might belong to this image
        with suppress(subprocess.TimeoutExpired):
            run.process.wait(0 if answer else 1)
        status = run.process.poll()
        run.end()
        if answer:
            said = answer.decode(errors="replace").strip()[:60]
            raise run.error(f"the program answered {said!r} and wrote no output; any other text belongs on stderr")
        ending = "it closed its stdout" if status is None else sentence(ending_of(status))
        raise run.error(
            f"the program gave no answer ({ending}); without {{input}} and {{output}} it has to stay running"
        )

    def _result(self, run: "_Run", target: Path, image: Image | str, size: tuple[int, int] | None) -> Any:
        raw = self._raw
        if size and not isinstance(image, str) and self._suffixes[1] in RAW_SUFFIXES:
            raw = RawForm(raw.dtype if raw else image.dtype.name, (*size, image.shape[2]))
        if not target.is_file():
            raise run.error("the program wrote no output file")
        try:
            result = read_result(target, raw)
        except UsageError as error:
            raise run.error(f"the program's output cannot be used: {error}") from None
        if isinstance(image, str) or size is None:
            return self._results.of(result, keeps_alpha=not isinstance(image, str) and image.shape[2:] == (4,))
        return as_resized(result, size, image)


class _Run:
    """One process of the program, in a group of its own with all that it starts."""

    def __init__(self, arguments: Sequence[str], pipes: int) -> None:
        try:
            self.process = subprocess.Popen(
                arguments, stdin=pipes, stdout=pipes, stderr=subprocess.PIPE, start_new_session=True
            )
        except OSError as error:
            raise ProgramError(f"{arguments[0]} cannot be started ({error.strerror})") from None
        _GUARD.watch(self.process.pid)
        self.forget()
        self._listener = threading.Thread(target=self._listen, args=[self.process.stderr], daemon=True)
        self._listener.start()

    def forget(self) -> None:
        self._keep(b"")

    def _listen(self, stderr: IO[bytes]) -> None:
        with stderr:
            while said := os.read(stderr.fileno(), 1 << 16):
                self._keep((self._said + said)[-_MOST_KEPT:])

    def _keep(self, said: bytes) -> None:
        """Our own stderr is a file, in which the parent finds these words if it has to stop us."""
        self._said = said
        with suppress(OSError):
            os.lseek(2, 0, os.SEEK_SET)
            os.ftruncate(2, os.write(2, said))

    def end(self) -> None:
        with suppress(OSError):
            self.process.kill() if sys.platform == "win32" else os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self._listener.join(0.2)

    def error(self, what: str) -> ProgramError:
        words = last_lines(self._said.decode(errors="replace"))
        return ProgramError(what + (f". Its stderr ends: {words}" if words else ""))
