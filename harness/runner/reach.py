"""Reads the numbers in the user's own code, and follows which of its lines the calls reach.

It runs beside `host.py`, so it needs only Python 3.8.
"""

from __future__ import annotations

import builtins
import dis
import os
import sys
from collections import deque
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any, Callable

_STANDARD_LIBRARY = (str(Path(os.__file__).parent) + os.sep, "<frozen")
_DEEPEST, _LONGEST_LIST, _MOST_THINGS = 8, 32, 5000
_OPERANDS = 3  # instructions before a comparison in which its constant is loaded, as in `width > 5 * height`


class Reach:
    """The numbers in one function or pipeline, and the lines that its calls have reached."""

    def __init__(self, function: object) -> None:
        self._function = function
        self._left: dict[CodeType, set[int] | None] = {}
        """For each function that was entered, its lines that were not reached. None if it is not the user's."""
        self._globals: dict[CodeType, dict[str, Any]] = {}
        self._import = builtins.__import__

    def call(self, work: Callable[[], Any]) -> Any:
        earlier, self._import = sys.gettrace(), builtins.__import__
        builtins.__import__ = self._import_unwatched
        sys.settrace(self._entered)
        try:
            return work()
        finally:
            sys.settrace(earlier)
            if builtins.__import__ == self._import_unwatched:
                builtins.__import__ = self._import

    def lines(self) -> dict[tuple[str, int], bool]:
        """For each file and line of the functions that were entered, whether a call reached it."""
        left = {(code.co_filename, line) for code, lines in self._left.items() for line in lines or ()}
        places = ((code.co_filename, line) for code in self._globals for line in _lines_of(code))
        return {place: place not in left for place in places}

    def numbers(self) -> tuple[list[float], list[float], list[tuple[int, int]]]:
        """The numbers that it compares something with, the others, and the pairs of integers; the nearest first."""
        compared: list[float] = []
        others: list[float] = []
        pairs: list[tuple[int, int]] = []
        for thing in self._things():
            if type(thing) in (int, float):
                others.append(thing)
            elif type(thing) in (tuple, list) and len(thing) in (2, 3) and {type(n) for n in thing} == {int}:
                pairs.append((thing[0], thing[1]))
            elif type(thing) is CodeType:
                own = _compared_in(thing)
                compared += own
                pairs += [(a, b) for a, b in zip(own, own[1:]) if isinstance(a, int) and isinstance(b, int)]
        return compared, others, pairs

    def _things(self) -> list[Any]:
        """All that the function holds or names, and the same for the user's other functions that ran."""
        entered = [part for code, names in self._globals.items() for part in (code, *_named_by(code, names))]
        waiting = deque((each, 0) for each in (self._function, *entered))
        found: dict[int, Any] = {}
        while waiting and len(found) < _MOST_THINGS:
            thing, depth = waiting.popleft()
            if id(thing) not in found and depth <= _DEEPEST:
                found[id(thing)] = thing
                with suppress(Exception):  # any object can raise when it is looked at
                    waiting.extend((part, depth + 1) for part in self._parts_of(thing))
        return list(found.values())

    def _parts_of(self, thing: Any) -> list[Any]:
        kind = type(thing)
        if kind is FunctionType:
            cells = [cell.cell_contents for cell in thing.__closure__ or ()]
            if not self._is_own(thing.__code__):  # a library's decorator may hold the user's function
                return [each for each in cells if type(each) is FunctionType]
            given = [*(thing.__defaults__ or ()), *(thing.__kwdefaults__ or {}).values(), *cells]
            return [thing.__code__, *given, *_named_by(thing.__code__, thing.__globals__)]
        if kind is CodeType:
            return list(thing.co_consts)
        if kind is MethodType:
            return [thing.__func__, thing.__self__]
        if kind is partial:
            return [thing.func, *thing.args, *thing.keywords.values()]
        if issubclass(kind, (tuple, list, set, frozenset, dict)):
            return list(thing.values() if isinstance(thing, dict) else thing) if len(thing) <= _LONGEST_LIST else []
        if issubclass(kind, type):
            members = [value for name, value in vars(thing).items() if name == "__call__" or name[:2] != "__"]
            return members if _is_own_module(sys.modules.get(thing.__module__)) else []
        if kind.__module__ == "numpy":
            return thing.ravel().tolist() if kind.__name__.startswith("int") else []
        return [] if issubclass(kind, ModuleType) else [kind, *vars(thing).values()]

    def _is_own(self, code: CodeType) -> bool:
        """Whether the code is the user's. Code made from text is mostly a library's, unless it is the function."""
        if code.co_filename == "<string>":
            return code is getattr(self._function, "__code__", None)
        return _is_own_file(code.co_filename)

    def _entered(self, frame: FrameType, event: str, argument: object) -> Any:
        code = frame.f_code
        if code not in self._left:
            self._left[code] = None
            if self._is_own(code) and not str(frame.f_globals.get("__name__")).startswith("resizecheck."):
                self._left[code], self._globals[code] = _lines_of(code) - {frame.f_lineno}, frame.f_globals
        return self._reached if self._left[code] else None

    def _reached(self, frame: FrameType, event: str, argument: object) -> Any:
        left = self._left[frame.f_code]
        if left:
            left.discard(frame.f_lineno)
        frame.f_trace_lines = bool(left)
        return self._reached

    def _import_unwatched(self, *given: Any, **named: Any) -> Any:
        """Imports with the tracing off, since importing a large library makes a million calls."""
        tracer = sys.gettrace()
        sys.settrace(None)
        try:
            return self._import(*given, **named)
        finally:
            sys.settrace(tracer)


def _lines_of(code: CodeType) -> set[int]:
    return {line for _, line in dis.findlinestarts(code) if line and line != code.co_firstlineno}


def _is_own_file(file: str) -> bool:
    return not file.startswith(_STANDARD_LIBRARY) and {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)


def _is_own_module(module: object) -> bool:
    """Whether a module is the user's. One that travelled with a function has no file, or is not imported."""
    names = object.__getattribute__(module, "__dict__") if module else {}
    return names.get("__name__") not in sys.builtin_module_names and _is_own_file(names.get("__file__") or "")


def _named_by(code: CodeType, names: dict[str, Any]) -> list[Any]:
    """The globals that the code reads, and what it reads of the user's own modules."""
    nested = [each for const in code.co_consts if type(const) is CodeType for each in _named_by(const, names)]
    found = [names[name] for name in code.co_names if name in names]
    modules = [vars(each) for each in found if type(each) is ModuleType and _is_own_module(each)]
    return [*found, *(module[name] for module in modules for name in code.co_names if name in module), *nested]


def _compared_in(code: CodeType) -> list[float]:
    steps = list(dis.get_instructions(code))
    places = [place for place, step in enumerate(steps) if step.opname == "COMPARE_OP"]
    near = (step for place in places for step in steps[max(place - _OPERANDS, 0) : place])
    loads = (step.argval for step in near if step.opname in ("LOAD_CONST", "LOAD_SMALL_INT"))
    return [value for value in loads if type(value) in (int, float)]
