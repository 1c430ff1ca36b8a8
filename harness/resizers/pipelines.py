"""Whole pipelines: `pipeline:FILE:NAME`, `hf:REPO`, `timm:MODEL`, or the callable itself."""

import inspect
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

from typing_extensions import Self

from resizecheck.adapters import Adapter, Code, pipelines
from resizecheck.adapters.pipelines import CUSTOM_CODE, FRAMES, Hub, Input
from resizecheck.adapters.with_targets import is_from, targets_taken
from resizecheck.base.errors import UsageError, choose, unknown
from resizecheck.base.files import without_home
from resizecheck.cases.sources import Source
from resizecheck.cases.targets import TARGETS
from resizecheck.cases.yuv import CODINGS, Coding
from resizecheck.resizers.functions import Function, FunctionObject
from resizecheck.resizers.resizer import Resizer, Runner, at_suffix, is_version

WORD = "pipeline"
_OPTION = re.compile(r",\s*(\w+)\s*=([^,@]*)")
_MAKERS = ("torchvision.transforms", "transformers.", "albumentations.", "timm.")


@dataclass(frozen=True)
class Pipeline(Function):
    """It takes an image and no size. This one is the user's own, and is loaded by its name."""

    input: Input | None = field(default=Input.ARRAY, kw_only=True)
    """None if the first kind that works is to be taken."""

    runner = Runner.ONE_PROCESS
    is_python: ClassVar[bool] = True
    """Its calls can be traced, and it may take other kinds of input than it was named with."""

    @classmethod
    def parse(cls, name: str) -> Resizer:
        rest, chosen = without_options(name, input=tuple(Input), frames=tuple(CODINGS), output=())
        try:
            loaded = Function.parse(rest)
        except UsageError as error:
            raise UsageError(str(error).replace("py:", f"{WORD}:").replace(f".{WORD}:", ".py:")) from None
        given = Input(chosen.get("input", Input.ARRAY))
        _check_frames(given, chosen.get("frames"))
        options = tuple(each for each in chosen.items() if each != ("input", Input.ARRAY))
        return cls(WORD, loaded.mode, options, at=loaded.at, setup=loaded.setup, input=given)

    @classmethod
    def read_in(cls, name: str, folder: Path, shown_from: Path | None) -> str:
        rest, options = _OPTION.sub("", name), "".join(found[0] for found in _OPTION.finditer(name))
        return f"{WORD}:{Function.read_in(rest, folder, shown_from).partition(':')[2]}{options}"

    @property
    def name(self) -> str:
        """The values of its options keep their letter case."""
        options = "".join(f",{name}={value}" for name, value in self.given)
        return f"{self.library}:{self.mode}{options}" + (f"@{self.at}" if self.at else "")

    @property
    def output(self) -> str | None:
        """The name of the one output that counts, if one was chosen."""
        return next((str(value) for name, value in self.given if name == "output"), None)

    @property
    def takes_frames(self) -> bool:
        return self.input in FRAMES

    @property
    def frames(self) -> Coding | None:
        """How the frames that it takes are coded, if the user has said."""
        return next((CODINGS[str(value)] for name, value in self.given if name == "frames"), None)

    @property
    def options(self) -> dict[str, Any]:
        return {}

    @property
    def identity(self) -> object:
        return replace(self, python=None)

    def name_in(self, folder: Path) -> str:
        options = "".join(f",{name}={value}" for name, value in self.given)
        return f"{self.library}:{Function.name_in(replace(self, given=()), folder).partition(':')[2]}{options}"

    def code(self, given: Input, targets: Sequence[str] = ()) -> Code:
        return pipelines.code(self.setup, given, self.output, targets)

    def further_inputs(self) -> Sequence[Source]:
        """For one that has answered already: the images beside its cases, on which its answers count too."""
        return ()

    def own_inputs(self) -> Sequence[Source]:
        """Those that it is limited to, if it is."""
        return ()

    @property
    def remarks(self) -> list[str]:
        """Sentences on how it was run, where its name does not say that."""
        return []

    def call_advice(self) -> str:
        """What to tell the user if no call gives an image."""
        return f"It has to take just an image, and return one. Say what it takes with input={'|'.join(Input)}."

    def for_a_size(self) -> Self:
        commands = "compare, explain, identify, pin, port, verify and upgrade"
        raise UsageError(f"{self.name} is a whole pipeline, and this command takes resizers. Use one of: {commands}.")

    def at_release(self, at: str) -> Self:
        if self.at:
            return super().at_release(at)
        if is_version(at) and not self.adapter.distributions:
            advice = "Name the package, as in pillow==12.3.0, or a Python."
            raise UsageError(f"a pipeline of your own has no versions. {advice}")
        return replace(self, at=at, for_drift=True)

    def overlaid_package(self) -> str | None:
        if self.at and is_version(self.at):
            return f"{self.adapter.distributions[0]}=={self.at}"
        return self.at if self.at and "==" in self.at else None


@dataclass(frozen=True)
class PipelineObject(Pipeline):
    """Its mode is only a label."""

    loads_by_name = False


@dataclass(frozen=True)
class OutsidePython(Pipeline):
    """A program, a graph or a folder of files. Our own code stands between, as the function."""

    is_own_code = is_python = False

    def by_default_in(self, python: str | None) -> Self:
        return self

    def modules(self) -> None:
        return None

    def as_imported_here(self) -> Self:
        return self

    def load_advice(self, problem: str) -> str:
        return f"it cannot be run ({problem})."


@dataclass(frozen=True)
class _Published(Pipeline):
    """That of a model on the hub or in a folder. Its mode is the model's name, or the folder."""

    is_own_code = False
    word: ClassVar[str]
    packages: ClassVar[tuple[str, ...]]
    """The library, then what else it needs."""

    @classmethod
    def _split(cls, name: str) -> tuple[str, str | None]:
        place, sign, at = name.strip().partition(":")[2].partition("@")
        if not (place := place.strip()):
            raise UsageError(f"{name!r} names no model. Give its name on the hub, or a folder, after the colon.")
        if "," in place and not Path(place).expanduser().is_dir():
            raise UsageError(f"cannot read what follows the comma in {name!r}. Write each option as ,NAME=VALUE.")
        return without_home(place), at_suffix(at) if sign else None

    @classmethod
    def read_in(cls, name: str, folder: Path, shown_from: Path | None) -> str:
        place, comma, options = name.partition(":")[2].partition(",")
        if not (model := Path(os.path.normpath(folder / place))).is_dir():
            return name
        shown = model.relative_to(shown_from) if shown_from and model.is_relative_to(shown_from) else model
        return f"{cls.word}:{shown}{comma}{options}"

    @property
    def adapter(self) -> Adapter:
        library, *companions = self.packages
        return replace(
            super().adapter, title=library, module=library, distributions=(library,), companions=(*companions,)
        )

    def name_in(self, folder: Path) -> str:
        model = Path(self.mode).expanduser()
        place = Path(os.path.relpath(model, folder)).as_posix() if model.is_dir() else self.mode
        return replace(self, mode=place, at=None).name

    def load_advice(self, problem: str) -> str:
        if problem.startswith(("ModuleNotFoundError", "ImportError")):
            return f"it needs {self.adapter.title} ({problem}). Install it with: pip install {self.adapter.packages}"
        names = "name and revision" if "revision" in dict(self.given) else "name or folder"
        advice = f"Check the model's {names}, and that the hub can be reached."
        return custom_code_advice(problem) or f"it cannot be loaded ({problem}). {advice}"


@dataclass(frozen=True)
class HuggingFace(_Published):
    word = "hf"
    packages = ("transformers", "torch", "torchvision", "pillow")

    hub: Hub = field(kw_only=True)

    @classmethod
    def parse(cls, name: str) -> Resizer:
        rest, given = without_options(
            name, backend=("pil", "torchvision"), revision=(), trust_remote_code=("true", "false"), output=()
        )
        place, at = cls._split(rest)
        if "revision" in given and Path(place).expanduser().is_dir():
            raise UsageError(
                f"{place} is a folder, and only a repository on the hub has revisions. Leave out revision."
            )
        trust = given["trust_remote_code"] == "true" if "trust_remote_code" in given else None
        hub = Hub(place, given.get("revision"), trust)
        setup = pipelines.hugging_face_setup(hub, given.get("backend"))
        return cls(cls.word, place, tuple(given.items()), at=at, setup=setup, input=Input.PIL, hub=hub)


@dataclass(frozen=True)
class Timm(_Published):
    word = "timm"
    packages = ("timm", "pillow")

    @classmethod
    def parse(cls, name: str) -> Resizer:
        place, at = cls._split(without_options(name)[0])
        return cls(cls.word, place, at=at, setup=pipelines.timm_setup(place), input=Input.PIL)


def pipeline(
    function: Callable[..., Any],
    *,
    input: str | None = None,
    frames: str | None = None,
    output: str | int | None = None,
) -> Resizer:
    """Mark a callable as a whole pipeline, and say what it takes.

    `input` is array, bgr, pil, tensor, path, rgba, mask, nv12 or i420. `frames` says how frames of video are coded, as
    in `bt709` or `bt601-full`. `output` is the key or the index of the one output that is to count.

    A callable that takes one argument counts as a pipeline without this. It gets the first kind of input that works.
    """
    if not callable(function):
        raise UsageError(f"{function!r} cannot be called. Give the function or the transform itself.")
    given, plain = None if input is None else choose(input, Input, "input"), FunctionObject.of(function)
    _check_frames(given, frames)
    chosen = {"frames": frames and choose(frames, tuple(CODINGS), "frames"), "output": output}
    options = tuple((name, str(value)) for name, value in chosen.items() if value is not None)
    return PipelineObject(WORD, plain.mode, options, setup=plain.setup, local=plain.local, input=given)


def _check_frames(given: Input | None, frames: str | None) -> None:
    if frames and given not in FRAMES:
        raise UsageError("frames says how frames of video are coded. Add input=nv12 or input=i420, or leave it out.")


def takes_no_size(function: Callable[..., Any]) -> bool:
    """Whatever can be called as `function(image, size)` is a resizer, unless it takes targets or is a transform."""
    if any(is_from(function, each) for each in _MAKERS) or (targets_taken(function) and not _takes_size(function)):
        return True
    return _binds(function, 1) and not _binds(function, 2)


def _takes_size(function: Callable[..., Any]) -> bool:
    """As `resize(image, size, mask=None)` does."""
    second = list(inspect.signature(getattr(function, "forward", function)).parameters.values())[1]
    return second.name not in TARGETS and second.default is second.empty


def can_take_only_an_image(function: Callable[..., Any]) -> bool:
    return _binds(function, 1)


def _binds(function: Callable[..., Any], count: int) -> bool:
    try:
        inspect.signature(getattr(function, "forward", function)).bind(*[None] * count)
    except (TypeError, ValueError):
        return False
    return True


def custom_code_advice(problem: str) -> str | None:
    """For a model or a processor that was not loaded because it has code of its own."""
    if CUSTOM_CODE not in problem:
        return None
    return (
        "it has code of its own, which was not run. If you have read and trust it, add ,trust_remote_code=true to the "
        "name. With ,trust_remote_code=false transformers takes a class of its own, if it has one."
    )


def without_options(name: str, **choices: tuple[str, ...]) -> tuple[str, dict[str, str]]:
    """The name without its options, and their values in the order of `choices`. One without choices takes any text."""
    given: dict[str, str] = {}
    for word, text in _OPTION.findall(name):
        if (option := word.lower()) not in choices:
            raise unknown(word, choices, f"option of {name.partition(':')[0]}:")
        if option in given:
            raise UsageError(f"the option {option} is given twice in {name}. Give it once.")
        given[option] = choose(text, choices[option], option) if choices[option] else text.strip()
        if not given[option]:
            raise UsageError(f"the option {option} has no value in {name}. Give it one, or leave it out.")
    return _OPTION.sub("", name), {option: given[option] for option in choices if option in given}
