"""What an ONNX file says of its tensors before it runs: their types, their lengths and the values of small ones."""

from collections import ChainMap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
import onnx.inliner
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnx.external_data_helper import load_external_data_for_tensor, uses_external_data

Length = int | str | None
"""A number, or a name that equal lengths share. None if nothing is known."""

_STANDARD, _SETTLED = ("", "ai.onnx"), "resizecheck.settled"
_MOST_VALUES = 64  # in a tensor that may hold lengths or scale factors
# What exporters compute lengths and factors with. Each gives the same for the same inputs.
_ARITHMETIC = frozenset(
    "Abs Add Cast CastLike Ceil Clip Concat Constant DequantizeLinear Div Equal Flatten Floor Gather Greater Identity "  # noqa: SIM905
    "Less Max Min Mod Mul Neg Pow Reciprocal ReduceMax ReduceMin ReduceProd Reshape Round Slice Split Sqrt Squeeze Sub "
    "Transpose Unsqueeze Where ConstantOfShape Expand Tile".split()
)


class Tensor(NamedTuple):
    dtype: str | None = None
    lengths: tuple[Length, ...] | None = None


@dataclass(frozen=True)
class GraphScope:
    """The tensors that the nodes of one graph see: its own, and those of the graphs around it."""

    opset: int
    inside: str = ""
    graph: Any = None
    tensors: ChainMap[str, Tensor] = field(default_factory=ChainMap)
    sources: ChainMap[str, Any] = field(default_factory=ChainMap)
    """The initializer or the node that gives each tensor, and None for an input."""
    _values: dict[str, NDArray[Any] | None] = field(default_factory=dict)

    def entered(self, graph: Any, inside: str) -> "GraphScope":
        tensors = {each.name: _tensor(each.type.tensor_type) for each in _declarations(graph)}
        tensors |= {each.name: Tensor(_dtype(each.data_type), tuple(each.dims)) for each in graph.initializer}
        sources = dict.fromkeys(each.name for each in graph.input) | {each.name: each for each in graph.initializer}
        sources |= {name: node for node in graph.node for name in node.output}
        own = self.tensors.new_child(tensors), self.sources.new_child(sources)
        return GraphScope(self.opset, inside, graph, *own)

    def tensor(self, name: str) -> Tensor:
        return self.tensors.get(name, Tensor())

    def value(self, name: str) -> NDArray[Any] | None:
        """That of a small tensor, if it is the same in every run."""
        if name not in self._values:
            self._values[name] = None
            with suppress(Exception):  # onnx cannot compute every version of a node
                self._values[name] = self._computed(name)
        return self._values[name]

    def sizes_after_own(self, name: str, image: str) -> list[int | None] | None:
        """If these sizes are the image's own first two lengths and then others, as exporters write them: the others.

        It takes no knowledge of the image, of which onnx often has none after a Reshape.
        """
        joined = self._made_by(name, "Concat")
        if joined is None or (first := self._made_by(joined.input[0], "Slice")) is None:
            return None
        shape = self._made_by(first.input[0], "Shape")
        limits = [np.asarray(self.value(each)).tolist() for each in first.input[1:]]  # starts, ends, axes and steps
        is_own = shape is not None and shape.input[0] == image and not any(attributes_of(shape).values())
        if not is_own or limits != [[0], [2], [0], [1]][: len(limits)]:
            return None
        others: list[int | None] = []
        for part in joined.input[1:]:
            values, (count, *_) = self.value(part), self.tensor(part).lengths or (None,)
            if values is not None:
                others += values.tolist()
            elif isinstance(count, int):
                others += [None] * count
            else:
                return None
        return others

    def settle(self, node: Any, lengths: Sequence[Length]) -> None:
        """Gives the node's output these lengths, in place of those that onnx would infer."""
        element = helper.np_dtype_to_tensor_dtype(np.dtype(self.tensor(node.input[0]).dtype))
        declared = [each for each in _declarations(self.graph) if each.name == node.output[0]]
        for each in declared or [self.graph.value_info.add()]:
            each.CopyFrom(helper.make_tensor_value_info(node.output[0], element, list(lengths)))
        node.domain = _SETTLED

    def _made_by(self, name: str, operator: str) -> Any:
        source: Any = self.sources.get(name)
        return source if getattr(source, "op_type", None) == operator and source.domain in _STANDARD else None

    def _computed(self, name: str) -> NDArray[Any] | None:
        source = self.sources.get(name)
        if source is None:
            return None
        if isinstance(source, onnx.TensorProto):
            return None if uses_external_data(source) else numpy_helper.to_array(source)
        if source.domain not in _STANDARD:
            return None
        attributes = attributes_of(source)
        if source.op_type == "Constant" and "value" in attributes:
            return None if uses_external_data(attributes["value"]) else numpy_helper.to_array(attributes["value"])
        if source.op_type == "Shape":
            lengths = self.tensor(source.input[0]).lengths
            part = None if lengths is None else lengths[attributes.get("start") : attributes.get("end")]
            return None if part is None or not all(isinstance(each, int) for each in part) else np.array(part, np.int64)
        if source.op_type not in _ARITHMETIC:
            return None
        inputs = {each: self.value(each) for each in source.input if each}
        if any(each is None for each in inputs.values()):
            return None
        from onnx.reference import ReferenceEvaluator

        given, asked = ([helper.make_empty_tensor_value_info(each) for each in names] for names in (inputs, [name]))
        evaluator = ReferenceEvaluator(helper.make_graph([source], "constant", given, asked), opsets={"": self.opset})
        return np.asarray(next(iter(evaluator.run([name], inputs))))


def load(file: Path) -> Any:
    """The model without its weights, and with the nodes of its functions in their places."""
    model = onnx.load(file, "protobuf", load_external_data=False)
    for place, given in enumerate(model.graph.input):
        for axis, length in enumerate(given.type.tensor_type.shape.dim):
            if length.dim_value <= 0:  # exporters give one name, or -1, to lengths that need not be equal
                length.dim_param = f"input {place} axis {axis}"
    model = _inlined(model)
    stored = [each for graph in _graphs(model.graph) for each in graph.initializer]
    for each in (*stored, *(attribute.t for node in _nodes(model.graph) for attribute in node.attribute)):
        if uses_external_data(each) and prod(each.dims) <= _MOST_VALUES:
            with suppress(OSError, ValueError, onnx.checker.ValidationError):  # a node that needs it says so
                load_external_data_for_tensor(each, str(file.parent))
                each.ClearField("data_location")
    # The others become inputs, of which only the type and the lengths are known.
    inputs = {each.name for each in model.graph.input}
    for at, each in reversed(list(enumerate(model.graph.initializer))):
        if uses_external_data(each) or prod(each.dims) > _MOST_VALUES:
            if each.name not in inputs:
                model.graph.input.append(helper.make_tensor_value_info(each.name, each.data_type, each.dims))
            del model.graph.initializer[at]
    model.opset_import.append(helper.make_opsetid(_SETTLED, 1))
    return model


def inferred(model: Any) -> Any:
    """With the lengths that follow from its inputs. Those that it declares are often of an earlier input, and go."""
    for graph in _graphs(model.graph):
        kept = {name for node in graph.node if node.domain not in _STANDARD for name in node.output}
        kept |= {each.name for each in graph.input if graph is model.graph}
        for each in _declarations(graph):
            for length in () if each.name in kept else each.type.tensor_type.shape.dim:
                length.Clear()
    return onnx.shape_inference.infer_shapes(model, data_prop=True)


def resizes_in(model: Any) -> Iterator[tuple[Any, GraphScope]]:
    """Each Resize and Upsample node in the order in which they run, with what it sees."""

    def walk(scope: GraphScope) -> Iterator[tuple[Any, GraphScope]]:
        for node in scope.graph.node:
            if node.op_type in ("Resize", "Upsample") and node.domain in (*_STANDARD, _SETTLED):
                yield node, scope
            for name, graph in _subgraphs(node):
                inside = "/".join(filter(None, [scope.inside, node.name or node.op_type, name]))
                yield from walk(scope.entered(graph, inside))

    opset = max(each.version for each in model.opset_import if each.domain in _STANDARD)
    return walk(GraphScope(opset).entered(model.graph, ""))


def attributes_of(node: Any) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, bytes):
            return value.decode(errors="replace")
        return tuple(value) if isinstance(value, list) else value

    return {each.name: plain(helper.get_attribute_value(each)) for each in node.attribute}


def first_opset(operator: str, opset: int) -> int:
    """The opset that brought the version of the operator which this one has; 0 if it has none."""
    try:
        schema = onnx.defs.get_schema(operator, opset)
    except onnx.defs.SchemaError:
        return 0
    return 0 if schema.deprecated else int(schema.since_version)


def _inlined(model: Any) -> Any:
    """Left to itself, onnx passes over a function that names another opset, and forgets defaults of attributes."""
    versions = {each.domain: each.version for each in model.opset_import}
    for each in (each for function in model.functions for each in function.opset_import):
        each.version = versions.setdefault(each.domain, each.version)
    while True:
        called = {(node.domain, node.op_type) for each in model.functions for node in _nodes(each)}
        outermost = [each for each in model.functions if (each.domain, each.name) not in called]
        if not outermost:
            return model
        defaults = {(each.domain, each.name): each.attribute_proto for each in outermost}
        for node in _nodes(model.graph):
            given = {each.name for each in node.attribute}
            node.attribute.extend(d for d in defaults.get((node.domain, node.op_type), ()) if d.name not in given)
        inner = [each for each in model.functions if (each.domain, each.name) in called]
        model = onnx.inliner.inline_selected_functions(model, list(defaults))
        del model.functions[:]
        model.functions.extend(inner)


def _subgraphs(node: Any) -> list[tuple[str, Any]]:
    return [
        (each.name, graph) for each in node.attribute for graph in ([each.g] if each.HasField("g") else each.graphs)
    ]


def _graphs(graph: Any) -> Iterator[Any]:
    """This one and all inside it."""
    yield graph
    for _, each in (pair for node in graph.node for pair in _subgraphs(node)):
        yield from _graphs(each)


def _nodes(graph: Any) -> Iterator[Any]:
    return (node for each in _graphs(graph) for node in each.node)


def _declarations(graph: Any) -> tuple[Any, ...]:
    return (*graph.value_info, *graph.output, *graph.input)


def _tensor(declared: Any) -> Tensor:
    lengths = tuple(
        each.dim_value if each.HasField("dim_value") else each.dim_param or None for each in declared.shape.dim
    )
    return Tensor(_dtype(declared.elem_type), lengths if declared.HasField("shape") else None)


def _dtype(element: int) -> str | None:
    return helper.tensor_dtype_to_np_dtype(element).name if element else None
