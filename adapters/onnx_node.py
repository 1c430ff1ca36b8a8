"""ONNX Runtime on one node of a model file: its own operator, opset and attributes, with the image in its own axes."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from resizecheck.adapters import onnxruntime
from resizecheck.adapters.interface import ARRAY_LAYOUTS, Adapter, Call, Code
from resizecheck.cases import Case
from resizecheck.reference.sizing import exact_factor

FIRST_WITH_SIZES = 11
"""Before this opset a node takes only scale factors, and has no attributes for its grid and its rounding."""

_SETUP = """\
import functools, onnxruntime
from onnx import helper, numpy_helper

@functools.lru_cache(8)
def runner_for(dtype, by_scale, target):
    constants = {{'target': np.array(target, 'float32' if by_scale else 'int64'), 'empty': np.float32([])}}
    node = helper.make_node({operator!r}, {inputs}, ['y'], {attributes})
    element = helper.np_dtype_to_tensor_dtype(dtype)
    x, y = (helper.make_tensor_value_info(name, element, [None] * {rank}) for name in 'xy')
    used = [numpy_helper.from_array(value, name) for name, value in constants.items() if name in node.input]
    graph = helper.make_graph([node], 'resize', [x], [y], used)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid('', {opset})], ir_version=7)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ['CPUExecutionProvider'])

def run_node(x, by_scale, wanted):
    target = dict(enumerate([1] * x.ndim if by_scale else x.shape))
    target.update(zip({axes}, wanted))
    runner = runner_for(x.dtype, by_scale, tuple(target[axis] for axis in {listed}))
    return runner.run(None, {{'x': np.ascontiguousarray(x)}})[0]"""

# The ratio in float32 can fall just short of the size.
_SIZE_AS_SCALE = """\
lengths = np.float32(image.shape[:-1])
factors = np.float32(size) / lengths
factors = np.where(factors * lengths < size, np.nextafter(factors, np.float32('inf')), factors).tolist()
"""
# By the number of axes that the tensor has beside the image's.
_BODIES = (
    "out = np.stack([run_node(plane, {target}) for plane in np.moveaxis(image, -1, 0)], -1)",
    "out = np.moveaxis(run_node(np.moveaxis(image, -1, {channels}), {target}), {channels}, -1)",
    "out = np.moveaxis(run_node(np.moveaxis(image[None], -1, {channels}), {target}), {channels}, -1)[0]",
)


@dataclass(frozen=True)
class NodeForm:
    """All of a node that decides how it is run."""

    operator: str
    opset: int
    """The opset that brought this version of the operator."""
    attributes: tuple[tuple[str, object], ...]
    tensor_rank: int
    axes: tuple[int, ...]
    """The tensor's axes that hold the image. The last of the others holds its channels."""
    listed: tuple[int, ...]
    """The axes for which it is given a size or a factor, in that order."""


@lru_cache(256)
def adapter_for(form: NodeForm) -> Adapter:
    library, is_channels_last = onnxruntime.ADAPTER, form.tensor_rank > 3 and form.axes[0] == 1

    def in_own_layout(call: Call) -> Call:
        return replace(call, layout="channels_last" if is_channels_last else "")

    def refuses_case(call: Call, case: Case) -> str | None:
        return library.refuses_case(in_own_layout(call), case) or _node_refuses(form, call, case)

    return replace(
        library,
        promise=lambda call: library.promise(in_own_layout(call)),
        code=lambda call: Code(_setup(form), _body(form, call)),
        refuses_case=refuses_case,
        layouts=ARRAY_LAYOUTS,
        ranks=(len(form.axes),),
        seconds_per_call=0.05,  # each new size makes a session
    )


def scaled_length(length: int, factor: float) -> int:
    """The output length in ONNX Runtime. The package onnx multiplies in float64, and makes 6 of 10 x 0.7, not 7."""
    return int(np.float32(length) * np.float32(factor))


def old_nearest_modes(factors: tuple[float, ...]) -> list[str]:
    """The values of `nearest_mode` that do what nearest did before it had that attribute.

    It rounds up on an axis that shrinks, and down on any other. At a half, a third and so on, nothing needs rounding.
    """
    rounded = [factor for factor in factors if exact_factor(factor).numerator != 1]
    holds = {"floor": all(factor > 1 for factor in rounded), "ceil": all(factor < 1 for factor in rounded)}
    return [mode for mode in (("ceil", "floor") if min(factors) < 1 else ("floor", "ceil")) if holds[mode]]


def _node_refuses(form: NodeForm, call: Call, case: Case) -> str | None:
    if case.is_empty:
        return None
    if any(factor != 1 and axis not in form.listed for axis, factor in zip(form.axes, case.factors, strict=True)):
        return "the node's attribute axes leaves out an axis that this case resizes"
    if form.opset >= FIRST_WITH_SIZES:
        return None
    if form.operator == "Upsample" and min(case.factors) < 1:
        return "Upsample does not shrink"
    if call.mode == "nearest" and call.options["nearest_mode"] not in old_nearest_modes(case.factors):
        return f"before opset {FIRST_WITH_SIZES}, nearest rounds the other way on this case than on the node's own"
    return None


def _setup(form: NodeForm) -> str:
    attributes = [f"{name}={value!r}" for name, value in form.attributes]
    if form.opset >= FIRST_WITH_SIZES:
        left_out = "" if form.opset >= 13 else "empty"  # before that, no input can be left out
        inputs = f"{['x', left_out, 'target']} if by_scale else {['x', left_out, left_out, 'target']}"
    elif form.opset >= 9:
        inputs = "['x', 'target']"
    else:
        inputs, attributes = "['x']", [*attributes, "scales=list(map(float, target))"]
    return _SETUP.format(
        operator=form.operator,
        opset=form.opset,
        inputs=inputs,
        attributes=", ".join(attributes),
        rank=form.tensor_rank,
        axes=form.axes,
        listed=form.listed,
    )


def _body(form: NodeForm, call: Call) -> str:
    before, target = "", "True, scale" if call.by_scale else "False, size"
    if form.opset < FIRST_WITH_SIZES and not call.by_scale:
        before, target = _SIZE_AS_SCALE, "True, factors"
    others = [axis for axis in range(form.tensor_rank) if axis not in form.axes]
    return before + _BODIES[len(others)].format(target=target, channels=max(others, default=None))
