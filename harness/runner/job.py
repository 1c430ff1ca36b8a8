"""What the parent asks of a worker."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from packaging.version import InvalidVersion, Version

from resizecheck.adapters import Call, Code, function
from resizecheck.convention import Convention
from resizecheck.engine.judge import Expectation
from resizecheck.ledger import known_bugs
from resizecheck.names import Resizer


class Program(NamedTuple):
    """How to run and judge one resizer on one kind of input."""

    code: Code
    expectation: Expectation
    refusal: str | None


@dataclass(frozen=True)
class Subject:
    """A resizer that is known to be available."""

    resizer: Resizer
    version: Version
    fitted: Mapping[str, Convention] | None = None
    """The convention that stands in for a promise, by dtype. A function always has one."""

    @classmethod
    def of(cls, resizer: Resizer, library: Mapping[str, Any] | None) -> "Subject":
        """`library` is its record from the survey; a function has none."""
        text = library["version"] if library else "0"
        try:
            return cls(resizer, Version(text))
        except InvalidVersion:  # such as 4.8.0-openvino
            return cls(resizer, Version(".".join(re.findall("[0-9]+", text)[:3]) or "0"))

    def call(self, dtype: str = "float32", channels: int = 1, by_scale: bool = False) -> Call:
        return Call(self.resizer.mode, self.resizer.options, self.version, dtype, channels, by_scale)

    def code(self, dtype: str = "float32", channels: int = 1, by_scale: bool = False) -> Code:
        if self.resizer.is_function:
            return function.code(self.resizer.setup, channels)
        return self.resizer.adapter.code(self.call(dtype, channels, by_scale))

    def convention(self, dtype: str, channels: int = 1, by_scale: bool = False) -> Convention:
        if self.fitted is not None:
            return self.fitted[dtype]
        return self.resizer.adapter.promise(self.call(dtype, channels, by_scale))

    def program(self, dtype: str, channels: int, by_scale: bool, ledger: bool) -> Program:
        call, convention = self.call(dtype, channels, by_scale), self.convention(dtype, channels, by_scale)
        bugs = known_bugs(self.resizer.library, call) if ledger else []
        expectation = Expectation(convention, tuple(bug.fault for bug in bugs))
        refusal = None if self.resizer.is_function else self._refusal(call)
        if by_scale and convention.size_rule is None:
            refusal = refusal or "takes an output size, and has no scale factor"
        return Program(self.code(dtype, channels, by_scale), expectation, refusal)

    def _refusal(self, call: Call) -> str | None:
        adapter = self.resizer.adapter
        if call.dtype not in adapter.dtypes:
            return f"{adapter.title} takes no {call.dtype}; it takes {', '.join(adapter.dtypes)}"
        return adapter.refuses(call)


Comparison = tuple[int, int | None]
"""The numbers of two subjects, or of one and None for its promise."""


@dataclass(frozen=True)
class Job:
    subjects: tuple[Subject, ...]
    comparisons: tuple[Comparison, ...]
    dtypes: tuple[str, ...]
    channels: tuple[int, ...]
    ledger: bool = True
    drift: bool = False
    """Each pair is one resizer, now and before."""
