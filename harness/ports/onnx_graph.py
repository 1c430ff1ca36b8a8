"""A plan as an ONNX model for one case. All weights are constants, and all operators are standard ones of opset 13."""

from collections.abc import Sequence

import numpy as np
from onnx import TensorProto, helper

from resizecheck.cases import Case, Size
from resizecheck.ports.onnx_nodes import Graph, TensorName
from resizecheck.ports.onnx_resize import resized
from resizecheck.ports.plan import Language, Plan, PortedResize
from resizecheck.ports.step_templates import ported_steps


class _GraphWithResizes(Graph):
    def resized(self, image: TensorName, resize: PortedResize, shape: Size, size: Size) -> TensorName:
        return resized(self, image, resize, shape, size)


def graph_of(plan: Plan, case: Case, channels: int | None, about: str) -> bytes:
    """With None it takes any number of channels."""
    graph, dtype = _GraphWithResizes(), plan.output_dtype(Language.ONNX)
    image = graph.cast("image", "float32")
    shape: Sequence[int | str] = [*case.rough_size, channels or "channels"]
    if plan.chain:
        for at in (steps := ported_steps(plan, (case.shape[0], case.shape[1]))):
            image = at.block("onnx", graph, image) or image
        shape = plan.chain.layout.array_shape(steps[-1].place.after.shape)
    else:
        image = graph.resized(image, plan.resizes[0], case.shape, case.rough_size)
    graph.cast(image, dtype)
    graph.nodes[-1].output[0] = "out"
    given = helper.make_tensor_value_info("image", TensorProto.UINT8, [*case.shape, channels or "channels"])
    out = helper.make_tensor_value_info("out", helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
    whole = helper.make_graph(graph.nodes, plan.stem, [given], [out], graph.constants)
    model = helper.make_model(whole, opset_imports=[helper.make_opsetid("", 13)], ir_version=7, doc_string=about)
    return bytes(model.SerializeToString())
