"""Float64 tensors that are written like numbers, for an ONNX model that works out its own sizes and weights."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from resizecheck.ports.onnx_nodes import Graph, TensorName


@dataclass(frozen=True, eq=False)
class Double:
    """An operation on it adds a node to its graph. True is 1 and false is 0."""

    graph: Graph
    name: TensorName

    def apply(self, operator: str, *others: Any, **attributes: Any) -> "Double":
        """Numbers among the other inputs become float64 constants."""
        names = [self.like(each).name if isinstance(each, Double | float | int) else each for each in others]
        return Double(self.graph, self.graph.add(operator, self.name, *names, **attributes))

    def like(self, number: "Number") -> "Double":
        """The number as a tensor of the same graph."""
        return (
            number if isinstance(number, Double) else Double(self.graph, self.graph.constant(np.array(number, float)))
        )

    def cast(self, dtype: str) -> TensorName:
        return self.graph.cast(self.name, dtype)

    def compared(self, operator: str, other: "Number") -> "Double":
        return doubles_of(self.graph, self.apply(operator, other).name)

    def where(self, then: "Number", otherwise: "Number") -> "Double":
        choices = self.like(then).name, self.like(otherwise).name
        return Double(self.graph, self.graph.add("Where", self.cast("bool"), *choices))

    def floor(self) -> "Double":
        return self.apply("Floor")

    def single(self) -> "Double":
        """Rounded to float32."""
        return doubles_of(self.graph, self.cast("float32"))

    def reshaped(self, *shape: int) -> "Double":
        return self.apply("Reshape", np.array(shape))

    def counted(self, *shape: int) -> "Double":
        """The whole numbers from 0 up to it, in this shape."""
        return self.like(0).apply("Range", self, 1).reshaped(*shape)

    def __add__(self, other: "Number") -> "Double":
        return self if other == 0 else self.apply("Add", other)

    def __sub__(self, other: "Number") -> "Double":
        return self.apply("Sub", other)

    def __rsub__(self, other: float) -> "Double":
        return self.like(other) - self

    def __mul__(self, other: "Number") -> "Double":
        return self.apply("Mul", other)

    def __truediv__(self, other: "Number") -> "Double":
        return self.apply("Div", other)

    def __rtruediv__(self, other: float) -> "Double":
        """ONNX Runtime would turn a Div of 1 by x, times y, into y / x, which rounds otherwise."""
        return self.apply("Reciprocal") if other == 1 else self.like(other) / self

    def __floordiv__(self, other: "Number") -> "Double":
        return (self / other).floor()

    def __rfloordiv__(self, other: float) -> "Double":
        return self.like(other) // self

    def __mod__(self, other: "Number") -> "Double":
        return self - self // other * other

    def __rpow__(self, base: float) -> "Double":
        return self.like(base).apply("Pow", self)

    def __neg__(self) -> "Double":
        return self.apply("Neg")

    def __lt__(self, other: "Number") -> "Double":
        return self.compared("Less", other)

    def __le__(self, other: "Number") -> "Double":
        return self.compared("LessOrEqual", other)

    def __gt__(self, other: "Number") -> "Double":
        return self.compared("Greater", other)

    def __ge__(self, other: "Number") -> "Double":
        return self.compared("GreaterOrEqual", other)

    __radd__, __rmul__ = __add__, __mul__


Number = Double | float


def doubles_of(graph: Graph, tensor: TensorName) -> Double:
    return Double(graph, graph.cast(tensor, "float64"))


def lengths_of(graph: Graph, image: TensorName) -> list[Double]:
    """Its height, width and channels."""
    shape = graph.add("Shape", image)
    return [doubles_of(graph, graph.add("Gather", shape, axis)) for axis in range(3)]


def equal(first: Number, second: Number) -> Number:
    if isinstance(first, Double):
        return first.compared("Equal", second)
    return second.compared("Equal", first) if isinstance(second, Double) else first == second


def where(test: Number, then: Number, otherwise: Number) -> Number:
    if isinstance(test, Double):
        return test.where(then, otherwise)
    return then if test else otherwise


def either(test: Number, then: Callable[[], TensorName], otherwise: Callable[[], TensorName]) -> TensorName:
    """One of two float32 images. Only the nodes that the chosen function adds are run."""
    if not isinstance(test, Double):
        return then() if test else otherwise()
    graph, branches = test.graph, {}
    for name, branch in (("then_branch", then), ("else_branch", otherwise)):
        with graph.apart() as nodes:
            result = helper.make_tensor_value_info(graph.add("Identity", branch()), TensorProto.FLOAT, None)
        branches[name] = helper.make_graph(nodes, name, [], [result])
    return graph.add("If", test.cast("bool"), **branches)


def repeated(times: Double, start: float, step: Callable[[Double, Double], Double]) -> Double:
    """What is left of `start` after each turn has made `step(value, number of the turn)` of it."""
    graph, described = times.graph, helper.make_tensor_value_info
    turn, goes_on, value = (graph.new_name(each) for each in ("turn", "goes_on", "value"))
    with graph.apart() as nodes:
        results = graph.add("Identity", goes_on), step(Double(graph, value), doubles_of(graph, turn)).name
    inputs = [described(turn, TensorProto.INT64, []), described(goes_on, TensorProto.BOOL, [])]
    outputs = [described(results[0], TensorProto.BOOL, []), described(results[1], TensorProto.DOUBLE, None)]
    body = helper.make_graph(nodes, "turn", [*inputs, described(value, TensorProto.DOUBLE, None)], outputs)
    return Double(graph, graph.add("Loop", times.cast("int64"), np.True_, times.like(start).name, body=body))
