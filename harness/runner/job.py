"""What the parent asks of a worker."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from math import comb
from typing import Any, NamedTuple

from packaging.version import InvalidVersion, Version

from resizecheck.adapters import Call, Code, function
from resizecheck.adapters.interface import ARRAY_LAYOUTS, only_dtypes
from resizecheck.adapters.layouts import arrangement
from resizecheck.cases import Case
from resizecheck.cases.dtypes import FLOATS
from resizecheck.convention import Convention
from resizecheck.judge.output import Expectation
from resizecheck.ledger import known_bugs
from resizecheck.oracles.input_image import Kind
from resizecheck.resizers.names import Resizer

USUAL = Kind()


class Program(NamedTuple):
    """How to run and judge one resizer on one kind of input."""

    code: Code
    expectation: Expectation
    refusal: str | None
    refuses_case: Callable[[Case], str | None] = lambda case: None


@dataclass(frozen=True)
class Subject:
    """A resizer that is known to be available."""

    resizer: Resizer
    version: Version
    fitted: Mapping[str, Convention] | None = None
    """The convention that stands in for a promise, by dtype. A function always has one."""
    exported: frozenset[tuple[Case, str, int]] | None = None
    """For files from outside: the cases, with dtype and channel count, that have a usable one."""

    @classmethod
    def of(cls, resizer: Resizer, library: Mapping[str, Any] | None) -> "Subject":
        """`library` is its record from the survey; a function has none."""
        text = library["version"] if library else "0"
        try:
            return cls(resizer, Version(text))
        except InvalidVersion:  # such as 4.8.0-openvino
            return cls(resizer, Version(".".join(re.findall("[0-9]+", text)[:3]) or "0"))

    def call(self, kind: Kind = USUAL, backward: bool = False) -> Call:
        return Call(self.resizer.mode, self.resizer.options, self.version, *kind, backward)

    def code(self, kind: Kind = USUAL, backward: bool = False) -> Code:
        if self.resizer.is_function:
            code = function.code(self.resizer.setup, kind.channels)
        else:
            code = self.resizer.adapter.code(self.call(kind, backward))
        lines = arrangement(kind.layout, kind.rank)
        return code._replace(body=lines + code.body, batch="") if lines else code

    def convention(self, kind: Kind) -> Convention:
        if self.fitted is not None:
            return self.fitted.get(kind.dtype) or next(iter(self.fitted.values()))  # the geometry is the same for all
        return self.resizer.adapter.promise(self.call(kind))

    def program(self, kind: Kind, ledger: bool, backward: bool = False) -> Program:
        call, convention = self.call(kind, backward), self.convention(kind)
        bugs = known_bugs(self.resizer.library, call) if ledger else []
        expectation = Expectation(convention, tuple(bug.fault for bug in bugs))
        if missing := self.no_such_call(kind, backward):
            return Program(Code("", ""), expectation, missing)
        if self.resizer.is_function:
            return Program(self.code(kind), expectation, None, partial(self._lacks_file, kind))
        adapter = self.resizer.adapter
        refusal = only_dtypes(call, adapter.title, adapter.dtypes) or adapter.refuses(call)
        return Program(self.code(kind, backward), expectation, refusal, partial(adapter.refuses_case, call))

    def _lacks_file(self, kind: Kind, case: Case) -> str | None:
        usable = self.exported is None or (case, kind.dtype, kind.channels) in self.exported
        return None if usable else "there is no usable output file for this case"

    def no_such_call(self, kind: Kind, backward: bool = False) -> str | None:
        """Why this input cannot even be offered to it."""
        adapter = None if self.resizer.is_function else self.resizer.adapter
        title = adapter.title if adapter else "a function"
        if kind.rank not in (adapter.ranks if adapter else (2,)):
            return f"{title} has no call for {kind.rank}-D input"
        if kind.layout and kind.layout not in (adapter.layouts if adapter else ARRAY_LAYOUTS):
            return f"{title} has no call for the layout {kind.layout}"
        if backward and not (adapter and adapter.gradients):
            return f"{title} has no backward pass"
        if backward and kind.dtype not in FLOATS:
            return "only float types have gradients"
        if kind.by_scale and self.convention(kind).size_rule is None:
            return "takes an output size, and has no scale factor"
        return None


Comparison = tuple[int, int | None]
"""The numbers of two subjects; or of one, and None for its promise or `BACKWARD` for its gradient."""
BACKWARD = -1


def subjects_of(comparison: Comparison) -> list[int]:
    return [number for number in comparison if number is not None and number != BACKWARD]


@dataclass(frozen=True)
class Job:
    subjects: tuple[Subject, ...]
    comparisons: tuple[Comparison, ...]
    dtypes: tuple[str, ...]
    channels: tuple[int, ...]
    ledger: bool = True
    drift: bool = False
    """Each pair is one resizer, now and before."""
    map_lengths: tuple[int, ...] = ()
    """Those of the size maps, if there are to be any."""

    @cached_property
    def all_paired(self) -> list[int]:
        """The subjects that are in pairs, if there are more than two and each is paired with every other."""
        pairs = [numbers for numbers in map(subjects_of, self.comparisons) if len(numbers) == 2]
        members = sorted({number for pair in pairs for number in pair})
        return members if len(members) > 2 and len(pairs) >= comb(len(members), 2) else []
