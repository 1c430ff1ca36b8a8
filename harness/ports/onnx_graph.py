"""A plan as an ONNX model, with standard operators of opset 13.

A model for one case has its weights as constants, and computes in float32. One for any size works them out in float64.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from onnx import TensorProto, helper

from resizecheck.cases import Case, Size
from resizecheck.ports import onnx_any_size, onnx_resize
from resizecheck.ports.onnx_alpha import resized_with_alpha
from resizecheck.ports.onnx_doubles import Double, Number, doubles_of, either, equal, lengths_of
from resizecheck.ports.onnx_nodes import Graph, TensorName
from resizecheck.ports.onnx_translating import called
from resizecheck.ports.plan import Language, Plan, PortedResize
from resizecheck.ports.step_templates import ported_steps

_Shape = Sequence[int | str]
_OPEN_SIZE = "out_height", "out_width"


class _GraphForOneCase(Graph):
    def resized(self, image: TensorName, resize: PortedResize, shape: Size, size: Size) -> TensorName:
        if shape == size:
            return image
        return resized_with_alpha(self, image, resize, partial(onnx_resize.resized, self, shape=shape, size=size))


class _GraphForAnySize(Graph):
    """With what the macro `onnx_any_size` of a step needs."""

    picked_lines, lengths_of, called = onnx_any_size.picked, lengths_of, staticmethod(called)

    def resized(self, image: TensorName, resize: PortedResize, size: Sequence[Double]) -> TensorName:
        height, width, _ = lengths_of(self, image)
        changed = partial(resized_with_alpha, self, image, resize, partial(onnx_any_size.resized, self, size=size))
        return either(equal(height, size[0]) * equal(width, size[1]), lambda: image, changed)


def graph_of(plan: Plan, case: Case | None, channels: int | None, about: str) -> bytes:
    """Without a case it takes any size, and without a count of channels any count."""
    described, dtype = helper.make_tensor_value_info, plan.output_dtype(Language.ONNX)
    graph, image, shape = _for_one_case(plan, case) if case else _for_any_size(plan)
    graph.cast(image, dtype)
    graph.nodes[-1].output[0] = "out"
    depth = channels or "channels"
    inputs = [described("image", TensorProto.UINT8, [*(case.shape if case else ("height", "width")), depth])]
    inputs += [] if case or plan.chain else [described("size", TensorProto.INT64, [2])]
    out = described("out", helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape if plan.chain else [*shape, depth])
    whole = helper.make_graph(graph.nodes, plan.stem, inputs, [out], graph.constants)
    model = helper.make_model(whole, opset_imports=[helper.make_opsetid("", 13)], ir_version=7, doc_string=about)
    return bytes(model.SerializeToString())


def _for_one_case(plan: Plan, case: Case) -> tuple[Graph, TensorName, _Shape]:
    graph = _GraphForOneCase()
    image = graph.cast("image", "float32")
    if not plan.chain:
        return graph, graph.resized(image, plan.resizes[0], case.shape, case.rough_size), case.rough_size
    for at in (steps := ported_steps(plan, (case.shape[0], case.shape[1]))):
        image = at.block("onnx", graph, image) or image
    return graph, image, plan.chain.layout.array_shape(steps[-1].place.after.shape)


def _for_any_size(plan: Plan) -> tuple[Graph, TensorName, _Shape]:
    graph = _GraphForAnySize()
    image = graph.cast("image", "float32")
    if not plan.chain:
        size = [doubles_of(graph, graph.add("Gather", "size", axis)) for axis in (0, 1)]
        return graph, graph.resized(image, plan.resizes[0], size), _OPEN_SIZE
    height, width, _ = lengths_of(graph, image)
    scaled: list[Number] = [height, width]
    frame: list[Number] = [0, 0, height, width]
    for at in ported_steps(plan):
        if source := at.frame_function():
            called(source, f"{at.name}_frame", frame[2], frame[3], scaled, frame)
        own = at.block("onnx_any_size", graph, image, [height.like(each) for each in frame])
        image = own or at.block("onnx", graph, image) or image
    return (
        graph,
        image,
        [{-1: _OPEN_SIZE[0], -2: _OPEN_SIZE[1]}.get(n, n) for n in plan.chain.layout.array_shape((-1, -2))],
    )
