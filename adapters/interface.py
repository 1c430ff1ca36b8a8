"""What resizecheck needs to know about a library.

An adapter does not call its library; it writes the few lines that do. Workers run exactly those lines,
and reports print them, so a script cannot differ from what was measured, and an interpreter that has
the library needs nothing of ours. The lines convert layout only: they never clip, cast or round.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, cast

from packaging.version import Version

from resizecheck.adapters.hooks import Reader
from resizecheck.cases import Case
from resizecheck.cases.dtypes import DTYPES
from resizecheck.convention import Convention, FloatType
from resizecheck.reference.integer_model import IntegerModel

Value = bool | float | str
OptionValues = Mapping[str, Value]
BATCH = 64
THREADS = 4
"""The thread count in the layout `threads`. Otherwise a library is held to one."""

ARRAY_LAYOUTS = ("channels_first", "channels_last", "strided", "tall", "wide")
"""The layouts that need no code of an adapter's: `image` keeps its shape, and only lies otherwise in memory."""


class Option(NamedTuple):
    """An option under the library's own name, with its default. Without choices it is a number."""

    default: Value
    choices: tuple[Value, ...] = ()
    as_number: bool = False
    """A switch that the library writes as 1 and 0."""
    in_searches: bool = True
    """Whether `identify` and `match` vary it. False for an option that says where or by which code a call runs."""
    suffix: str = ""
    """What the library's own words for the choices end with; users may type it."""


ON = Option(default=True, choices=(True, False))
OFF = Option(default=False, choices=(True, False))
DEVICE = Option("cpu", ("cpu", "gpu"), in_searches=False)


@dataclass(frozen=True)
class Call:
    """A resizer on one kind of input."""

    mode: str
    options: OptionValues
    """All of the adapter's options, defaults filled in."""
    version: Version
    dtype: str = "float32"
    channels: int = 1
    by_scale: bool = False
    layout: str = ""
    rank: int = 2
    """The number of axes that are resized."""
    backward: bool = False
    """The code is to give the gradient of the input, from `gradient`, that of the output."""
    build: Mapping[str, str] = field(default_factory=dict)
    """What `Adapter.prepare` says of the library's build, and `machine`, as in x86_64 or aarch64."""

    @property
    def is_float(self) -> bool:
        return "float" in self.dtype

    @property
    def half_type(self) -> FloatType | None:
        """The dtype, if it is a 16-bit float."""
        return cast(FloatType, self.dtype) if self.dtype.endswith("float16") else None

    @property
    def threads(self) -> int:
        return THREADS if self.layout == "threads" else 1

    @property
    def on_arm(self) -> bool:
        return self.build.get("machine", "").lower() in ("aarch64", "arm64")

    def of(self, package: str) -> "Call":
        """The call with the version that `build` gives for a package under the library, or else one later than any."""
        return replace(self, version=Version(self.build.get(package, "9999")))

    def before(self, version: str) -> bool:
        return self.version.release < Version(version).release


class Code(NamedTuple):
    """Python 3.8 source. NumPy is there as `np`."""

    setup: str
    """Runs once. If it raises, the resizer is unavailable for that reason."""
    body: str
    """Sets `out` from `image` (both height x width x channels) and `size` or `scale` (height, width)."""
    batch: str = ""
    """For a library that is much faster on many images at once: the same call, setting the list `out`
    from lists under the same three names. It gets at most `BATCH` images; if it fails, `body` takes over."""
    fragile: bool = False
    """A failed call leaves what the setup made unusable, so the setup has to run again; with `apart`, in a
    new process."""
    apart: bool = False
    """The setup changes its process for good, so the code runs in another."""
    is_program: bool = False
    """It runs a program. The end of that program's stderr is told if a call has to be stopped."""


class Decoder(NamedTuple):
    """How a library reads JPEG and PNG, for `bench`."""

    setup: str
    body: str
    """Sets `out`, as RGB with channels last, from the file's bytes in the uint8 array `image`."""
    codecs: str
    """Sets `codecs` to what the build says it links for jpeg and for png."""


@dataclass(frozen=True)
class Known:
    """A fault that is put up with: on these cases, the resizer's values may be off by this much."""

    resizer: str
    cases: tuple[str, ...]
    """The cases, as `--case` takes them. A `*` stands for any length."""
    largest_error: float
    """The most by which a value may be off, in the units of the input, as reports give it."""
    reason: str
    dtypes: tuple[str, ...] = ()
    """The dtypes on which the fault is put up with: all, if none is given."""


@dataclass(frozen=True)
class Adapter:
    name: str
    title: str
    module: str
    distributions: tuple[str, ...]
    """The packages that provide the module, the one to install first."""
    modes: Mapping[str, str]
    """Each mode's family. Modes of one family are compared with each other."""
    usual: tuple[str, ...]
    """What the bare library name means, as `mode,option=value`."""
    promise: Callable[[Call], Convention]
    code: Callable[[Call], Code]
    options: Mapping[str, Option] = field(default_factory=dict)
    variants: tuple[str, ...] = ()
    """The settings under which `LIBRARY:all` runs each mode once more."""
    dtypes: tuple[str, ...] = ("uint8", "float32")
    conflict: Callable[[str, OptionValues], str | None] = lambda mode, options: None
    """Why the library takes this mode with these options in no version."""
    lacks: Callable[[Call], str | None] = lambda call: None
    """Why this version does not have the mode or an option."""
    refuses: Callable[[Call], str | None] = lambda call: None
    """Why the library is declared not to take this kind of input."""
    refuses_case: Callable[[Call, Case], str | None] = lambda call, case: None
    """Why the library is declared not to take a case, where that depends on the sizes."""
    layouts: tuple[str, ...] = ARRAY_LAYOUTS
    ranks: tuple[int, ...] = (2,)
    """The layouts and ranks for which the code can make a call, whether or not the library then takes it."""
    gradients: bool = False
    """The code heeds `Call.backward`."""
    prepare: str = ""
    """Runs once after the import: holds the library to one thread, and sets `build` to a dict of
    whatever can make two builds of one version differ."""
    companions: tuple[str, ...] = ()
    """Other packages that the code imports."""
    in_default_sweep: bool = True
    mode_prefix: str = ""
    """What the library's constants start with; users may type it."""
    decoder: Decoder | None = None
    mode_aliases: Mapping[str, str] = field(default_factory=dict)
    """The library's names for a mode on other ranks."""
    integer_model: Callable[[Call], IntegerModel | None] = lambda call: None
    """The library's arithmetic on 2-D uint8 images with an output size, where that is known to the last bit."""
    in_searches: bool = True
    """`identify` tries its calls, and the wide profile has it, without its being named."""
    before_import: str = ""
    """Runs once before the import, in every process that uses the library."""
    seconds_per_call: float = 0.005
    """Many times what a call on a small image of a new size takes."""
    known: tuple[Known, ...] = ()
    """The library's own known faults, for an adapter from another package."""
    has_no_promise: Callable[[Call], str | None] = lambda call: None
    """Why `promise` does not hold for this version. It can still be pinned, and compared with another release."""
    fills_empty: Callable[[Call], bool] = lambda call: False
    """Whether the library is meant to give zeros for an input without pixels."""
    takes_more_dtypes: bool = False
    """`dtypes` are those for which the promise is known, and the library takes others too."""
    code_paths: str = "{}"
    """An expression that changes nothing, for the part of `build` that promises and known bugs depend on.
    It is also evaluated in the process of a user's function that has imported the library."""
    framework: str = ""
    """What the library is built on, if that takes hundreds of megabytes. A sweep keeps two in different workers."""
    hooks: Mapping[str, Reader] = field(default_factory=dict)
    """The functions by which its resizes are traced and watched, as `module:function`. Each has a reader: a function
    with the same parameters, or a `partial` of one with keywords, that gives a `Resized` or None. Its source is run in
    the user's process, so it has to suit Python 3.8 and can name no global but `Resized` and `sys`."""
    warp_hooks: Mapping[str, Reader] = field(default_factory=dict)
    """The same for functions that move pixels in any way. A pipeline may resize with one, so they are traced. Most of
    their calls turn or shear, so they are not watched."""

    @property
    def packages(self) -> str:
        """What to install."""
        return " ".join((self.distributions[0], *self.companions))


def spell(value: Value) -> str:
    """An option's value as a resizer's name writes it."""
    return str(value).lower() if isinstance(value, bool | str) else repr(value).removesuffix(".0")


def needs(call: Call, title: str, firsts: Mapping[str, tuple[bool, str]]) -> str | None:
    """Why this version is too old, if it is. `firsts` says if each feature is used, and its first version."""
    for feature, (used, first) in firsts.items():
        if used and call.before(first):
            return f"{feature} needs {title} {first} or later, and this is {call.version}"
    return None


def keywords(call: Call, declared: Mapping[str, Option], *names: str) -> str:
    """`, name=value` for each of the options that is not at its default."""
    return "".join(f", {name}={call.options[name]!r}" for name in names if call.options[name] != declared[name].default)


def only_dtypes(call: Call, what: str, dtypes: Collection[str]) -> str | None:
    """A refusal, for `Adapter.refuses`, if the call's dtype is not among these."""
    taken = ", ".join(dtype for dtype in DTYPES if dtype in dtypes)
    return None if call.dtype in dtypes else f"{what} takes no {call.dtype}; it takes {taken}"
