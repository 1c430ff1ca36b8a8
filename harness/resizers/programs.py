"""`command:PROGRAM ARG...`: a program in any language, as a resizer or as a pipeline."""

import os
import re
import shlex
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import NoReturn

from typing_extensions import Self

from resizecheck.adapters import Adapter, Code, function
from resizecheck.adapters.pipelines import FRAMES, Input
from resizecheck.base.errors import UsageError, choose
from resizecheck.cases.exchange import INPUT_SUFFIXES, OUTPUT_SUFFIXES, RAW_SUFFIXES, RawForm
from resizecheck.cases.selection import Selection, select
from resizecheck.cases.yuv import CODINGS
from resizecheck.resizers.functions import Function
from resizecheck.resizers.pipelines import OutsidePython, without_options
from resizecheck.resizers.resizer import Resizer, file_from, file_read_in

WORD = "command"
_OPTIONS = re.compile(r"(?:\s*,\s*(?:raw|formats|input|frames|output)\s*=[^,'\"\s]*)*\s*\Z", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}(?:\.(\w+))?")
_KNOWN = ("input", "output", "height", "width", "input_height", "input_width", "channels")
_OF_SHELLS = ("|", "||", "&&", ";", "<", ">", ">>", "2>", "2>&1", "&")
_INPUTS = (Input.ARRAY, Input.PATH, Input.RGBA, Input.MASK, *FRAMES)
_SETUP = "from resizecheck.runner.programs import Program\n\nfunction = Program({!r}, {!r}, {!r})"
_EXAMPLE = "command:./serve {input}.png {output}.npy"


class _Line:
    """What the two kinds have in common. Their mode is the command line."""

    mode: str
    given: tuple[tuple[str, object], ...]

    @property
    def name(self) -> str:
        return f"{WORD}:{self.mode}" + "".join(f",{name}={value}" for name, value in self.given)

    @classmethod
    def read_in(cls, name: str, folder: Path, shown_from: Path | None) -> str:
        return _with_files(name, lambda word: str(file_read_in(word, folder, shown_from) or word))

    def name_in(self, folder: Path) -> str:
        """A file that is named by its whole path, and lies outside the folder, stays so."""

        def moved(word: str) -> str:
            is_fixed = Path(word).is_absolute() and not Path(word).is_relative_to(folder)
            return file_from(folder, Path(word)) if os.path.isfile(word) and not is_fixed else word  # noqa: PTH113

        return _with_files(self.name, moved)

    def fingerprint(self) -> bytes:
        files = (Path(each) for each in shlex.split(self.mode) if os.path.isfile(each))  # noqa: PTH113
        return b"".join(sha256(each.read_bytes()).digest() for each in files)

    def at_release(self, at: str) -> NoReturn:
        raise UsageError("a program has no releases that can be installed. Build both, and give the two to compare.")


@dataclass(frozen=True)
class ResizingProgram(_Line, Function):
    takes_image_files: bool = field(default=False, kw_only=True)
    channels: tuple[int, ...] = field(default=(), kw_only=True)
    """Those that its input's format can hold, if that is not all the usual ones."""

    is_own_code = False

    @classmethod
    def parse(cls, name: str) -> Resizer:
        """Either kind."""
        line, options = _split(name)
        arguments, given = _arguments(line), _options(options)
        placeholders = {found[1]: found[2] for each in arguments for found in _PLACEHOLDER.finditer(each)}
        suffixes, raw = _suffixes(placeholders, given), RawForm.parse(given["raw"]) if "raw" in given else None
        setup, mode = _SETUP.format(arguments, suffixes, raw and tuple(raw)), " ".join(map(_quoted, arguments))
        if "height" not in placeholders and "width" not in placeholders:
            if suffixes[1] in RAW_SUFFIXES and not (raw and raw.shape):
                raise UsageError("a raw output has no dtype or shape. Add them, as in ,raw=float32:3x224x224.")
            taken = Input(given.get("input", Input.ARRAY))
            if suffixes[0] in ("ppm", "pgm") and taken is Input.RGBA:
                raise UsageError(f".{suffixes[0]} has no alpha. Write {{input}}.png.")
            return ProgramPipeline(WORD, mode, tuple(given.items()), setup=setup, input=taken)
        if not {"input", "height", "width"} <= placeholders.keys() or given.keys() - {"raw"}:
            raise UsageError("a resizer needs {input}, {output}, {height} and {width}, and takes no option but raw.")
        are_arrays = {*suffixes} <= {"npy", *RAW_SUFFIXES}
        channels = {"ppm": (3,), "pgm": (1,)}.get(suffixes[0], ())
        return cls(WORD, mode, tuple(given.items()), setup=setup, takes_image_files=not are_arrays, channels=channels)

    @property
    def adapter(self) -> Adapter:
        def code(channels: int) -> Code:
            return function.code(self.setup, channels)._replace(is_program=True)

        adapter = replace(
            super().adapter, title="a program", code=lambda call: code(call.channels), seconds_per_call=0.5
        )
        dtypes = ("uint8", "uint16") if self.takes_image_files else tuple(e for e in adapter.dtypes if e != "bfloat16")
        return replace(adapter, dtypes=dtypes)

    @property
    def options(self) -> dict[str, str]:  # type: ignore[override]
        return {}

    @property
    def identity(self) -> object:
        return self.name

    def by_default_in(self, python: str | None) -> Self:
        return self  # running it needs our own code

    def modules(self) -> None:
        return None

    def as_imported_here(self) -> Self:
        return self

    def own_cases(self) -> Selection:
        dtypes = "uint8" if self.takes_image_files else ()
        return select(quick=True, dtypes=dtypes, channels=self.channels).with_everyday_cases(large=True)


@dataclass(frozen=True)
class ProgramPipeline(_Line, OutsidePython):
    def code(self, given: Input, targets: Sequence[str] = ()) -> Code:
        return super().code(given, targets)._replace(is_program=True)

    def call_advice(self) -> str:
        return "Run it by hand on a picture, to see why."


def _split(name: str) -> tuple[str, str]:
    """The command line, and the options after it."""
    line = name.strip().partition(":")[2]
    start = found.start() if (found := _OPTIONS.search(line)) else len(line)
    return line[:start], line[start:]


def _options(text: str) -> dict[str, str]:
    choices = {"input": _INPUTS, "frames": tuple(CODINGS), "formats": (), "raw": (), "output": ()}
    return without_options(f"{WORD}:{text}", **choices)[1]


def _arguments(line: str) -> list[str]:
    try:
        arguments = [os.path.expanduser(each) for each in shlex.split(line)]  # noqa: PTH111
    except ValueError as error:
        raise UsageError(f"cannot split the command {line!r} ({error}). Quote it as in a shell.") from None
    if not arguments:
        raise UsageError(f"the command is empty. Give a program and its arguments, as in {_EXAMPLE}")
    if word := next((each for each in line.split() if each in _OF_SHELLS and each in arguments), None):
        raise UsageError(f"no shell runs the command, so {word} means nothing in it. Put that into a script.")
    if shutil.which(arguments[0]) is None:
        is_file = Path(arguments[0]).is_file()
        advice = "Make it executable, and write ./ before its name" if is_file else "Check its path, or build it"
        raise UsageError(f"there is no program {arguments[0]!r} to run. {advice}.")
    return arguments


def _suffixes(placeholders: dict[str, str | None], given: dict[str, str]) -> tuple[str, str]:
    """Those of the input and of the output."""
    for each in placeholders if "input" in placeholders else ():
        if re.fullmatch(r"(?i)(in|out|h|w)|(input|output|out|in)_?\w*|height|width", each):
            choose(each, _KNOWN, "placeholder")
    if ("input" in placeholders) != ("output" in placeholders):
        raise UsageError(f"a command needs both {{input}} and {{output}}, or neither. For example: {_EXAMPLE}")
    first, _, second = given.get("formats", "").partition(":")
    source = placeholders.get("input") or first or "png"
    if source.lower() in ("jpg", "jpeg"):
        raise UsageError(
            "JPEG would change the test images. Write {input}.png, and add ,input=path for JPEG files too."
        )
    target = placeholders.get("output") or second or ("raw" if "raw" in given else "npy")
    choose(source, INPUT_SUFFIXES, "format of the input"), choose(target, OUTPUT_SUFFIXES, "format of the output")
    return source.lower(), target.lower()


def _quoted(word: str) -> str:
    return word if re.fullmatch(r"[^\s'\"\\]+", word) and word not in _OF_SHELLS else shlex.quote(word)


def _with_files(name: str, moved: Callable[[str], str]) -> str:
    """With each argument that may be a file moved. A program without a slash is on the PATH."""
    line, options = _split(name)
    program, *arguments = shlex.split(line)
    if "/" in program and "/" not in (program := moved(program)):
        program = f"./{program}"
    return f"{WORD}:{' '.join(map(_quoted, [program, *map(moved, arguments)]))}{options.strip()}"
