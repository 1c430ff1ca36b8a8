"""`LIBRARY:MODE[,option=value...][@VERSION]`. `LIBRARY` stands for its usual modes, and `LIBRARY:all` for all."""

import pickle
import re
from dataclasses import dataclass, field, replace
from functools import cache

from resizecheck.adapters import BUNDLED, Adapter, broken_plugins, registry
from resizecheck.adapters.plugins import guarded
from resizecheck.adapters.settings import parse_mode
from resizecheck.base.errors import UsageError, choose, fold
from resizecheck.resizers.resizer import Requested, Resizer, at_suffix

_SEVERAL = re.compile(r"[^:@]*(:\s*all\s*(,[^@]*)?)?(@.*)?", re.IGNORECASE)


@dataclass(frozen=True)
class LibraryCall(Resizer):
    unregistered: bytes = field(default=b"", repr=False)
    """Its adapter, pickled, where that was given as an object."""

    promises = True

    @classmethod
    def parse(cls, name: str) -> Resizer:
        call, at = _split_at(name)
        library, colon, rest = call.partition(":")
        adapter = adapter_named(library.partition(",")[0])
        if not colon:
            modes = ", ".join(adapter.modes)
            raise UsageError(f"{name!r} needs a mode here, as in {adapter.name}:MODE. Choose from: {modes}.")
        mode, given = parse_mode(adapter, rest)
        names = [option for option, _ in given]
        if twice := next((option for option in names if names.count(option) > 1), None):
            raise UsageError(f"the option {twice} is given twice in {adapter.name}:{rest}. Give it once.")
        return _possible([cls(adapter.name, mode, given, at=at)])[0]

    @classmethod
    def expand(cls, name: str) -> list[Resizer]:
        """Options apply to each mode that takes them."""
        if not _SEVERAL.fullmatch(name):
            return [cls.parse(name)]
        call, at = _split_at(name)
        head, comma, options = call.partition(",")
        library, colon, _ = head.partition(":")
        adapter = adapter_named(library)
        modes = every_mode(adapter) if colon else adapter.usual
        return cls(adapter.name, "", at=at).in_modes([mode + comma + options for mode in modes])

    def in_modes(self, texts: list[str]) -> list[Resizer]:
        """The same library in each `MODE[,option=value...]` that it takes. Of two values, the later holds."""
        parsed = (parse_mode(self.adapter, text) for text in texts)
        library = replace(self, requested=Requested.LIBRARY)
        return _possible([replace(library, mode=mode, given=tuple(dict(given).items())) for mode, given in parsed])

    @property
    def adapter(self) -> Adapter:
        return _adapter(self.library, self.unregistered)

    @property
    def library_name(self) -> str:
        return self.library + (f"@{self.at}" if self.at else "")

    @property
    def needs_own_process(self) -> bool:
        return self.python is not None

    def load_advice(self, problem: str) -> str:
        if (device := self.options.get("device", "cpu")) != "cpu":
            machine = "a Mac with Apple silicon" if device == "mps" else "a machine with a CUDA GPU"
            return f"no usable GPU ({problem}). Run it on {machine}, or leave out device={device}."
        if (provider := self.options.get("provider", "cpu")) != "cpu":
            return f"no usable provider ({problem}). Install a build that has it, or leave out provider={provider}."
        return f"it cannot be set up ({problem}). Check that this version of {self.adapter.title} has it."


def every_mode(adapter: Adapter) -> list[str]:
    varied = [f"{mode},{variant}".rstrip(",") for mode in adapter.modes for variant in ("", *adapter.variants)]
    return [*adapter.usual, *varied]


def adapter_named(library: str) -> Adapter:
    """By its name, its title, its module or its package."""
    if library.lower().endswith(".py"):
        raise UsageError(f"unknown library {library!r}. For a function in a file, write py:{library}:FUNCTION.")
    adapters, broken = registry(), broken_plugins()
    for adapter in adapters.values():
        if fold(library) == fold(adapter.name):
            return adapter
    for adapter in adapters.values():
        if fold(library) in map(fold, (adapter.title, adapter.module, *adapter.distributions)):
            return adapter
    try:
        name = choose(library, broken | adapters, "library")
    except UsageError as error:  # an adapter need not be called as its entry point is
        raise UsageError(" Besides, ".join([str(error), *broken.values()])) from None
    raise UsageError(broken[name])


@cache
def _adapter(library: str, pickled: bytes) -> Adapter:
    adapter = pickle.loads(pickled) if pickled else registry()[library]
    return adapter if any(adapter is each for each in BUNDLED) else guarded(adapter)


def _split_at(name: str) -> tuple[str, str | None]:
    call, sign, at = name.partition("@")
    return call, at_suffix(at) if sign else None


def _possible(calls: list[Resizer]) -> list[Resizer]:
    """Those that can be made. There has to be one."""
    conflicts = [each.adapter.conflict(each.mode, each.options) for each in calls]
    if all(conflicts):
        raise UsageError(f"{replace(calls[0], at=None).name} is not a call that can be made: {conflicts[0]}.")
    return [each for each, conflict in zip(calls, conflicts, strict=True) if not conflict]
