"""The preprocessing inside an ONNX graph: which input is the image, and where the model proper begins."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import onnx

from resizecheck.adapters.graph import cut, tensors_read_by
from resizecheck.base.errors import UsageError, brief, unknown
from resizecheck.resizers.onnx_graphs import attributes_of

_WITH_WEIGHTS = frozenset(
    "Attention BatchNormalization Conv ConvInteger ConvTranspose DeformConv Einsum FusedConv FusedGemm FusedMatMul GRU "  # noqa: SIM905
    "Gemm GroupNormalization InstanceNormalization LSTM LayerNormalization MatMul MatMulInteger MatMulNBits PRelu "
    "QGemm QLinearConv QLinearMatMul RNN".split()
)
_COLOURS = (1, 3, 4)
_MOST_NAMED = 30


class ImageInput(NamedTuple):
    name: str
    dtype: str
    axes: str
    """N, H, W and C in its order."""
    absent: str
    """Those of them that it does not have."""
    shape: tuple[int, int]
    """The height and the width that it is fixed to, or 0."""
    channels: int


class GraphStart(NamedTuple):
    image: ImageInput
    tensors: list[str]
    """Those at which it ends."""
    stop: str
    """In words, where that is, if it was not asked for."""
    resize: dict[str, Any] | None
    """The attributes of its last Resize node, with its name under `name`."""
    opset: int


def start_of(file: Path, tensor: str | None) -> GraphStart:
    try:
        model = onnx.load(file, "protobuf", load_external_data=False)
    except Exception as error:
        raise UsageError(f"cannot read {file} as an ONNX model ({brief(error)}). Export it again.") from error
    graph, stop = model.graph, ""
    stored = {each.name for each in graph.initializer}
    image = _image_input(file, [each for each in graph.input if each.name not in stored])
    following = {image.name}
    nodes = list(_following(graph, following))
    if tensor is not None and tensor not in following - {image.name}:
        names = [name for node in nodes for name in node.output]
        raise unknown(tensor, sorted(names, key=lambda name: tensor not in name)[:_MOST_NAMED], f"tensor of {file}:")
    tensors = [tensor] if tensor else [each.name for each in graph.output if each.name in following]
    if tensor is None and (layer := next((each for each in nodes if _has_weights(each, following)), None)):
        tensors = [_before_quantizing(graph, next(each for each in layer.input if each in following))]
        stop = f"{tensors[0]}, which goes into {layer.name or layer.op_type}, its first layer with learned weights"
    if tensors in ([], [image.name]):
        raise UsageError(
            f"{file} has no preprocessing: its image goes straight into the model. Name the code before it."
        )
    cut(model, tensors)
    if other := next((each.name for each in graph.input if each.name not in (image.name, *stored)), None):
        raise UsageError(
            f"{tensors[0]} in {file} also needs the input {other}. Make that a constant, or choose another output."
        )
    resizes = [
        attributes_of(each) | {"name": each.name or each.output[0]} for each in graph.node if each.op_type == "Resize"
    ]
    opset = max((each.version for each in model.opset_import if not each.domain), default=0)
    return GraphStart(image, tensors, stop, resizes[-1] if resizes else None, opset)


def _following(graph: Any, tensors: set[str]) -> Iterator[Any]:
    """The nodes that depend on these tensors, whose outputs are added to them."""
    for node in graph.node:
        if not tensors.isdisjoint(tensors_read_by(node)):
            tensors.update(filter(None, node.output))
            yield node


def _has_weights(node: Any, following: set[str]) -> bool:
    return node.op_type in _WITH_WEIGHTS and any(each and each not in following for each in node.input)


def _before_quantizing(graph: Any, tensor: str) -> str:
    makers = {name: node for node in graph.node for name in node.output}
    while tensor in makers and makers[tensor].op_type in (
        "QuantizeLinear",
        "DequantizeLinear",
        "DynamicQuantizeLinear",
    ):
        tensor = makers[tensor].input[0]
    return tensor


def _image_input(file: Path, inputs: list[Any]) -> ImageInput:
    for each in sorted(inputs, key=lambda each: -len(each.type.tensor_type.shape.dim)):
        lengths = [max(length.dim_value, 0) for length in each.type.tensor_type.shape.dim]
        if len(lengths) not in (2, 3, 4) or (len(lengths) == 4 and lengths[0] > 1):
            continue
        dtype = onnx.helper.tensor_dtype_to_np_dtype(each.type.tensor_type.elem_type).name
        image = lengths[-3:] if len(lengths) > 2 else [1, *lengths]
        is_last = image[2] in _COLOURS and image[0] not in _COLOURS
        if not (is_last or image[0] in _COLOURS) and any(image[::2]):
            continue
        is_last = is_last or (not image[0] and dtype == "uint8")  # where no length is fixed, that is the custom
        (height, width), channels = (image[:2], image[2]) if is_last else (image[1:], image[0])
        absent = {4: "", 3: "N", 2: "NC"}[len(lengths)]
        return ImageInput(each.name, dtype, "NHWC" if is_last else "NCHW", absent, (height, width), channels or 3)
    advice = "It needs one with a height, a width, and 1, 3 or 4 channels, in a batch of 1 or of any size."
    raise UsageError(f"no input of {file} is an image. {advice}")
