"""A resizer that is known to be available: the code that calls it, and its oracle."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from packaging.version import InvalidVersion, Version

from resizecheck.adapters import Call, Code, Known
from resizecheck.adapters.interface import only_dtypes
from resizecheck.adapters.layouts import arrangement, on_arranged
from resizecheck.cases import Case
from resizecheck.cases.dtypes import FLOATS
from resizecheck.convention import Arithmetic, Convention, family_of
from resizecheck.fit.arithmetic import NamedModel
from resizecheck.ledger import known_bugs
from resizecheck.ledger.own_entries import fault_of
from resizecheck.oracles.input_image import InputFormat, InputImage
from resizecheck.oracles.known_bugs import KnownBugOracle
from resizecheck.oracles.named_convention import ConventionOracle
from resizecheck.oracles.near_misses import NearMiss
from resizecheck.oracles.oracle import Fault, Oracle
from resizecheck.reference.integer_model import IntegerModel
from resizecheck.resizers.resizer import Resizer

USUAL = InputFormat()
NEWEST = Version("9999")


class Program(NamedTuple):
    """How to run and judge one resizer on one input format."""

    code: Code
    oracle: Oracle
    refusal: str | None
    refuses_case: Callable[[Case], str | None] = lambda case: None
    model: IntegerModel | None = None

    def without_known_bugs(self) -> "Program":
        return self._replace(oracle=ConventionOracle(self.oracle.convention, fills_empty=self.oracle.fills_empty))

    def refusal_of(self, image: InputImage) -> str | None:
        return self.refusals_of([image.case], image.format)[0]

    def refusals_of(self, cases: Sequence[Case], format: InputFormat) -> list[str | None]:
        if self.refusal:
            return [self.refusal] * len(cases)
        refusals = list(map(self.refuses_case, cases))
        if format.by_scale or format.dtype == "float64":
            return [refusal or self._cannot_hold(case, format) for refusal, case in zip(refusals, cases, strict=True)]
        return refusals

    def _cannot_hold(self, case: Case, format: InputFormat) -> str | None:
        if case.values == "extreme" and (format.dtype, self.oracle.convention.output) == ("float64", "float32"):
            return "its float32 result cannot hold float64's extreme values"
        if case.scale and not case.is_empty and any(0 in size for size in self.oracle.output_sizes(case)):
            return "the scale factor gives an empty output"
        return None


@dataclass(frozen=True)
class Subject:
    resizer: Resizer
    version: Version
    fitted: Mapping[str, Convention] | None = None
    """The convention that stands in for a promise, by dtype."""
    follows_convention: bool = True
    """False if that convention is only presumed, since none comes close to its outputs."""
    near_miss: NearMiss | None = None
    closest: Convention | None = None
    """If nothing explains its outputs."""
    behaves_as: tuple["Subject", ...] = ()
    """The calls that promise its convention, in the libraries that it has imported. It may have their known bugs."""
    own_entries: tuple[Known, ...] = ()
    """The faults that the user, or its adapter, puts up with."""
    build: tuple[tuple[str, str], ...] = ()
    """As `Call.build` has it."""
    fitted_model: NamedModel | None = None
    """The integer model that gave every uint8 output on which a convention was fitted."""

    @classmethod
    def of(cls, resizer: Resizer, library: Mapping[str, Any] | None) -> "Subject":
        """`library` is the record of its build, if it has a library."""
        text, build = library["version"] if library else "0", dict(library.get("build", {}) if library else {})
        build |= {"machine": library["platform"].split()[-1]} if library and "platform" in library else {}
        facts = tuple((name, str(value)) for name, value in build.items())
        try:
            return cls(resizer, Version(text), build=facts)
        except InvalidVersion:  # such as 4.8.0-openvino
            return cls(resizer, Version(".".join(re.findall("[0-9]+", text)[:3]) or "0"), build=facts)

    def call(self, format: InputFormat = USUAL) -> Call:
        return Call(self.resizer.mode, self.resizer.options, self.version, *format, dict(self.build))

    def integer_model(self, format: InputFormat) -> IntegerModel | None:
        """The one that its library is known to follow on such input."""
        is_plain = format == InputFormat("uint8", format.channels)
        return self.resizer.adapter.integer_model(self.call(format)) if is_plain else None

    def lacks(self) -> str | None:
        """Why this version does not have it, or cannot be held to a promise."""
        adapter, call = self.resizer.adapter, self.call()
        return adapter.lacks(call) or (None if self.resizer.for_drift else adapter.has_no_promise(call))

    def code(self, format: InputFormat = USUAL, *, shows_changes: bool = False) -> Code:
        """`shows_changes` adds what it takes to notice a change to the input. Scripts for users go without."""
        code, lines = self.resizer.adapter.code(self.call(format)), arrangement(format.layout, format.rank)
        if not lines:
            return code
        return code._replace(body=on_arranged(code.body, lines) if shows_changes else lines + code.body, batch="")

    def convention(self, format: InputFormat = USUAL) -> Convention:
        if self.fitted is not None:
            return self.fitted.get(format.dtype) or next(iter(self.fitted.values()))  # the geometry is the same for all
        return self.resizer.adapter.promise(self.call(format._replace(backward=False)))

    def oracle(self, format: InputFormat = USUAL) -> Oracle:
        fills_empty = any(each.resizer.adapter.fills_empty(each.call(format)) for each in (self, *self.behaves_as))
        oracle = ConventionOracle(self.convention(format), near_miss=self.near_miss, fills_empty=fills_empty)
        faults: tuple[Fault, ...] = tuple(known_bugs(self.resizer.library, self.call(format)))
        # A function is judged by the convention that it follows, so a library's promise of another is nothing to it.
        borrowed = (bug for each in self.behaves_as for bug in each.oracle(format).faults if not bug.is_a_convention)
        faults += (*dict.fromkeys(borrowed), *map(fault_of, self.own_entries))
        return KnownBugOracle(oracle, faults) if faults else oracle

    def as_wrapped(self, format: InputFormat, loose: Arithmetic) -> Oracle:
        """Its oracle for a function that calls it, which may return any dtype and takes no scale factor.

        `loose` is what the function's outputs allow, whatever it calls.
        """
        convention, rounds_copies = self.convention(format), loose.rounds_copies
        stored_as = convention.output if convention.output in FLOATS else None
        rounding = "none" if stored_as else convention.arithmetic.rounding
        arithmetic = convention.arithmetic._replace(stored_as=stored_as, rounding=rounding, rounds_copies=rounds_copies)
        convention = convention._replace(output="any", size_rule=None, arithmetic=arithmetic)
        faults = tuple(fault for fault in self.oracle(format).faults if not fault.is_a_convention)
        return KnownBugOracle(ConventionOracle(convention), faults)

    def family(self, format: InputFormat) -> str:
        """Resizers of one family are compared with each other."""
        kernel = self.convention(format).kernel
        return self.resizer.adapter.modes.get(self.resizer.mode) or family_of(kernel)

    def program(self, format: InputFormat) -> Program:
        if missing := self.no_such_call(format):
            return Program(Code("", ""), self.oracle(format), missing)
        adapter, call = self.resizer.adapter, self.call(format)
        whose = f"the adapter for {adapter.title}" if adapter.takes_more_dtypes else adapter.title
        refusal = only_dtypes(call, whose, adapter.dtypes) or adapter.refuses(call)
        model = None if refusal else self.integer_model(format)
        code = self.code(format, shows_changes=True)
        return Program(code, self.oracle(format), refusal, partial(adapter.refuses_case, call), model)

    def no_such_call(self, format: InputFormat) -> str | None:
        """Why this input cannot even be offered to it."""
        adapter = self.resizer.adapter
        if format.rank not in adapter.ranks:
            return f"{adapter.title} has no call for {format.rank}-D input"
        if format.layout and format.layout not in adapter.layouts:
            return f"{adapter.title} has no call for the layout {format.layout}"
        if format.backward and not adapter.gradients:
            return f"{adapter.title} has no backward pass"
        if format.backward and format.dtype not in FLOATS:
            return "only float types have gradients"
        if format.by_scale and self.convention(format).size_rule is None:
            return "takes an output size, and has no scale factor"
        return None
