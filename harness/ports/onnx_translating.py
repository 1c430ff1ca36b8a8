"""Turns the plain Python of sizes and weights into ONNX nodes, by running it on tensors in place of numbers.

What depends on no tensor is worked out at once. Both sides of a test on a tensor are run, and each assignment chooses
between the new value and the old. A loop whose length is a tensor runs once, for all its turns together: the loop over
an axis's outputs, `i`, goes down a column, and any other goes along a row of taps.
"""

import ast
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from resizecheck.ports.onnx_doubles import Double, Number, equal, where

_MOST_TURNS = 24  # of a `while`: the only one takes bits off a weight

_OPERATORS: dict[type[ast.AST], Callable[[Any, Any], Number]] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Div: operator.truediv, ast.Pow: operator.pow},
    **{ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod},
    **{ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge},
    ast.Mult: lambda first, second: 0 if 0 in (first, second) else first * second,
    ast.Eq: equal,
    ast.NotEq: lambda first, second: 1 - equal(first, second),
    ast.And: lambda first, second: where(first, second, 0),
    ast.Or: lambda first, second: where(first, 1, second),
}
# Each on numbers, and on tensors.
_FUNCTIONS: dict[str, tuple[Callable[..., float], Callable[..., Double]]] = {
    "f32": (lambda x: float(np.float32(x)), Double.single),
    "int": (int, lambda x: (x < 0).where(x.apply("Ceil"), x.floor())),
    "floor": (math.floor, Double.floor),
    "ceil": (math.ceil, lambda x: x.apply("Ceil")),
    "round": (round, lambda x: x.apply("Round")),
    "abs": (abs, lambda x: x.apply("Abs")),
    "sqrt": (math.sqrt, lambda x: x.apply("Sqrt")),
    "sin": (math.sin, lambda x: x.apply("Sin")),
    "cos": (math.cos, lambda x: (math.pi / 2 - x).apply("Sin")),  # ONNX Runtime long had no Cos for float64
    "min": (min, lambda x, y: x.apply("Min", y)),
    "max": (max, lambda x, y: x.apply("Max", y)),
}


@dataclass
class ForEachOutput:
    """An array of the plain Python that has one value for each output: a column."""

    values: Number = 0


@dataclass
class ForEachTap:
    """An array of the plain Python that has a row of values for each output."""

    taps: Double
    """The row 0, 1, 2 and so on."""
    values: Double


def called(source: str, function: str, *arguments: object) -> Number:
    """The result of one of the source's functions. Lists and the two kinds of array among the arguments are changed."""
    functions = {each.name: each for each in ast.parse(source).body if isinstance(each, ast.FunctionDef)}
    return _Call(functions, function, arguments).result()


class _Call:
    def __init__(self, functions: dict[str, ast.FunctionDef], name: str, arguments: tuple[object, ...]) -> None:
        self._functions, self._body = functions, functions[name].body
        self._names: dict[str, Any] = dict(
            zip((each.arg for each in functions[name].args.args), arguments, strict=True)
        )
        self._returns: list[tuple[Number, Number]] = []
        """Each value that is returned, after the test of whether its line is reached."""
        self._all_at_once: list[str] = []
        """The variables of the running loops whose length is a tensor."""

    def result(self) -> Number:
        self._run(self._body, 1)
        result: Number = 0
        for is_reached, value in reversed(self._returns):
            result = where(is_reached, value, result)
        return result

    def _run(self, body: list[ast.stmt], is_reached: Number) -> None:
        for each in body if is_reached != 0 else ():
            self._statement(each, is_reached)

    def _statement(self, node: ast.stmt, is_reached: Number) -> None:
        match node:
            case ast.Assign([ast.Name(name)], ast.Call(ast.Name("max"), [ast.Name(same), value])) if (
                name == same and self._all_at_once
            ):
                turns = self._tensor(where(is_reached, self._value(value), -math.inf))
                self._names[name] = turns.apply("ReduceMax", keepdims=0).apply("Max", self._names[name])
            case ast.AugAssign(ast.Name(name), ast.Add(), value) if self._all_at_once[1:]:  # in the order of the taps
                sums = self._tensor(where(is_reached, self._value(value), 0)).apply("CumSum", np.array(1))
                self._names[name] += sums.apply("Gather", np.array([-1]), axis=1)
            case ast.Assign([target], value):
                self._assign(target, self._value(value), is_reached)
            case ast.AugAssign(target, sign, value):
                self._assign(target, self._value(ast.BinOp(target, sign, value)), is_reached)
            case ast.Return(ast.expr() as value):
                self._returns.append((is_reached, self._value(value)))
            case ast.If(test, body, []) | ast.While(test, body, []):
                for _ in range(_MOST_TURNS if isinstance(node, ast.While) else 1):
                    self._run(body, where(is_reached, self._value(test), 0))
            case ast.For(ast.Name(name), ast.Call(ast.Name("range"), limits), body):
                self._loop(name, [self._value(each) for each in limits], body, is_reached)
            case _:
                raise NotImplementedError(ast.unparse(node))

    def _loop(self, name: str, limits: list[Any], body: list[ast.stmt], is_reached: Number) -> None:
        if not isinstance(end := limits[-1], Double):
            for self._names[name] in range(*limits):
                self._run(body, is_reached)
            return
        if name == "i":
            self._names[name] = end.counted(-1, 1)
            body = self._without_running_sum(body)
        else:
            self._names[name] = next(each.taps for each in self._names.values() if isinstance(each, ForEachTap))
            is_reached = where(is_reached, self._names[name] < end, 0)
        self._all_at_once.append(name)
        self._run(body, is_reached)
        self._all_at_once.pop()

    def _without_running_sum(self, body: list[ast.stmt]) -> list[ast.stmt]:
        """A variable that grows at the end of each turn becomes the column of its values."""
        match body[-1]:
            case ast.AugAssign(ast.Name(name), ast.Add(), step):
                steps = (self._names["i"] > 0).where(self._value(step), self._names[name])
                self._names[name] = steps.apply("CumSum", np.array(0))
                return body[:-1]
        return body

    def _assign(self, target: ast.expr, value: Number, is_reached: Number) -> None:
        if isinstance(target, ast.Name):
            self._names[target.id] = where(is_reached, value, self._names.get(target.id, 0))
            return
        assert isinstance(target, ast.Subscript)
        array, place = self._value(target.value), self._place_in_row(target.slice)
        if isinstance(array, list):
            array[place] = where(is_reached, value, array[place])
            return
        if isinstance(array, ForEachTap):
            is_reached = where(is_reached, equal(array.taps, place), 0)
        array.values = where(is_reached, value, array.values)

    def _item(self, array: list[Number] | ForEachOutput | ForEachTap, place: Any) -> Number:
        if isinstance(array, list):
            return array[int(place)]
        if isinstance(array, ForEachOutput) or place is array.taps:
            return array.values
        return array.taps.compared("Equal", place).where(array.values, 0).apply("ReduceSum", np.array([1]))

    def _place_in_row(self, index: ast.expr) -> Any:
        """An index is that of the output's row plus a place in it, so it is that place for output 0."""
        names, self._names = self._names, self._names | {"i": 0}
        place, self._names = self._value(index), names
        return place

    def _tensor(self, value: Number) -> Double:
        assert isinstance(value, Double)
        return value

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Name(name):
                return self._names[name]
            case ast.Constant(number):
                return number
            case ast.Attribute(attr="pi"):
                return math.pi
            case ast.Subscript(array, index):
                return self._item(self._value(array), self._place_in_row(index))
            case ast.UnaryOp(ast.USub(), operand):
                return -self._value(operand)
            case ast.IfExp(test, body, other):
                return where(self._value(test), self._value(body), self._value(other))
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
                return _OPERATORS[type(sign)](self._value(left), self._value(right))
            case ast.BoolOp(sign, values):
                return reduce(_OPERATORS[type(sign)], map(self._value, values))
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), arguments):
                return self._call(name, [self._value(each) for each in arguments])
        raise NotImplementedError(ast.unparse(node))

    def _call(self, name: str, arguments: list[Number]) -> Number:
        if name in self._functions:
            return _Call(self._functions, name, tuple(arguments)).result()
        on_numbers, on_tensors = _FUNCTIONS[name]
        tensor = next((each for each in arguments if isinstance(each, Double)), None)
        return on_tensors(*map(tensor.like, arguments)) if tensor else on_numbers(*arguments)
