"""What a ledger entry is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from resizecheck.adapters import registry
from resizecheck.adapters.interface import Call, Value, spell
from resizecheck.base.causes import Cause, CauseCode
from resizecheck.oracles.axis_weights import AxisWeights
from resizecheck.oracles.oracle import AltersWeights, Fault

OptionChoices = Mapping[str, tuple[Value, ...]]

_LIMITS = {">=": "from {}", "<": "before {}", "==": "{}"}


def on_each_axis(alter: Callable[[AxisWeights], AxisWeights]) -> AltersWeights:
    return lambda weights, image: weights.with_axes(map(alter, weights.axes))


def as_if(**fields: object) -> AltersWeights:
    """The fault of following the convention with other values of these fields."""
    return lambda weights, image: weights.with_fields(**fields)


def says(cause: Cause, words: str) -> bool:
    """Whether the library raised an error with these words."""
    return cause.code is CauseCode.RAISED and words in cause.facts[0]


class Builds(NamedTuple):
    """Some of the builds of a version: those for one processor, or with one back end."""

    words: str
    include: Callable[[Call], bool]


ON_X86 = Builds("on x86", lambda call: not call.on_arm)
ON_ARM = Builds("on ARM", lambda call: call.on_arm)


def on_release_before(package: str, fixed: str, builds: Builds | None = None) -> Builds:
    """The builds with an older release of a package under the library, which the library's own does not settle."""

    def include(call: Call) -> bool:
        is_older = Version(call.build.get(package, "0")).release < Version(fixed).release
        return is_older and (builds is None or builds.include(call))

    return Builds(f"on {package} before {fixed}" + (f", {builds.words}" if builds else ""), include)


@dataclass(frozen=True)
class Scope:
    """The resizers of one library that have a bug."""

    library: str
    modes: tuple[str, ...]
    versions: str
    """A version specifier. The upper end stays open until a release is seen to fix it."""
    options: OptionChoices = field(default_factory=dict)
    builds: Builds | None = None

    @property
    def releases(self) -> str:
        """In words, as in `torch from 2.1 and before 2.16 (with AVX2)`."""
        limits = sorted(SpecifierSet(self.versions), key=lambda each: each.operator, reverse=True)
        span = " and ".join(_LIMITS[each.operator].format(each.version.removesuffix(".*")) for each in limits)
        return f"{self.library} {span}" + (f" ({self.builds.words})" if self.builds else "")

    def covers(self, library: str, call: Call) -> bool:
        return (
            library == self.library
            and call.mode in self.modes
            and all(call.options[name] in values for name, values in self.options.items())
            and SpecifierSet(self.versions).contains(call.version, prereleases=True)
            and (self.builds is None or self.builds.include(call))
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class KnownBug(Fault):
    """A fault, with the resizers that have it. It predicts the wrong output, and so excuses nothing else."""

    scopes: tuple[Scope, ...]
    hits: str
    """The cases that the bug hits, and what comes out there."""
    example: str
    """The smallest case. If it comes out right, the entry is stale."""
    other_examples: tuple[str, ...] = ()
    """Cases for the resizers in scope that get `example` right. The entry is stale only if all come out right."""
    dtype: str = "float32"
    channels: int = 1
    link: str | None = None
    release: str | None = None
    """A release that has the bug, if the newest does not."""
    from_source: bool = False
    """The bug was read in the library's source, and has not been seen in a run."""

    def covers(self, library: str, call: Call) -> bool:
        return any(scope.covers(library, call) for scope in self.scopes)

    @property
    def releases(self) -> list[str]:
        """Those that have the bug, in words."""
        return list(dict.fromkeys(scope.releases for scope in self.scopes))

    @property
    def resizer(self) -> str:
        """The name of a resizer that shows the bug on the example."""
        scope = self.scopes[0]
        declared = registry()[scope.library].options
        given = {name: values[0] for name, values in scope.options.items() if values[0] != declared[name].default}
        options = "".join(f",{name}={spell(value)}" for name, value in given.items())
        return f"{scope.library}:{scope.modes[0]}{options}" + (f"@{self.release}" if self.release else "")
