"""Runs the start of an ONNX graph. Its source is run in the pipeline's process, on Python 3.8."""

from pathlib import Path
from typing import Any, Callable, Dict, Iterator, List, Sequence

import numpy as np

_FIRST_WITH_ANTIALIAS = 18


def tensors_read_by(node: Any) -> Iterator[str]:
    """Those that its subgraphs read count too."""
    yield from node.input
    for graph in (graph for each in node.attribute for graph in ([each.g] if each.HasField("g") else each.graphs)):
        for inner in graph.node:
            yield from tensors_read_by(inner)


def cut(model: Any, tensors: Sequence[str]) -> None:
    """Leaves only what makes these tensors, which become the outputs."""
    graph, needed = model.graph, set(tensors)
    for place in reversed(range(len(graph.node))):
        if needed.isdisjoint(filter(None, graph.node[place].output)):
            del graph.node[place]
        else:
            needed.update(tensors_read_by(graph.node[place]))
    for listed in (graph.initializer, graph.input):
        for place in [place for place, each in enumerate(listed) if each.name not in needed][::-1]:
            del listed[place]
    del graph.output[:], graph.value_info[:]
    for name in tensors:
        graph.output.add().name = name


def with_attributes(model: Any, attributes: Dict[str, Any]) -> Any:
    """On its last Resize node."""
    import onnx.version_converter

    if "antialias" in attributes and max(e.version for e in model.opset_import if not e.domain) < _FIRST_WITH_ANTIALIAS:
        model = onnx.version_converter.convert_version(model, _FIRST_WITH_ANTIALIAS)
    node = [each for each in model.graph.node if each.op_type == "Resize"][-1]
    kept = [each for each in node.attribute if each.name not in attributes]
    del node.attribute[:]
    node.attribute.extend([*kept, *(onnx.helper.make_attribute(*each) for each in attributes.items())])
    return model


def graph_function(
    file: str, tensors: List[str], fed: Dict[str, Any], attributes: Dict[str, Any]
) -> Callable[[Any], Any]:
    """`fed` has the input's name and dtype, its axes as letters of NHWC, and what the levels are divided by."""
    from importlib import import_module

    import onnx

    path, runtime = Path(file).expanduser(), import_module("onnxruntime")
    model = onnx.load(str(path), load_external_data=False)
    cut(model, tensors)
    onnx.load_external_data_for_model(model, str(path.parent))
    model = with_attributes(model, attributes) if attributes else model
    options = runtime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = runtime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])

    def function(image: Any) -> Any:
        batch = image.reshape(1, *image.shape[:2], -1).transpose(["NHWC".index(each) for each in fed["axes"]])
        lengths = [length for length, axis in zip(batch.shape, fed["axes"]) if axis not in fed["absent"]]
        values = batch if fed["divisor"] == 1 else batch / np.float32(fed["divisor"])
        outputs = session.run(None, {fed["name"]: np.ascontiguousarray(values.reshape(lengths), fed["dtype"])})
        return outputs[0] if len(outputs) == 1 else dict(zip(tensors, outputs))

    return function
