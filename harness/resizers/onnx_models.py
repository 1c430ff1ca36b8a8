"""The Resize and Upsample nodes of an ONNX file. It is read with the package `onnx`, which runs nothing."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from resizecheck.adapters import onnxruntime
from resizecheck.adapters.interface import Value
from resizecheck.adapters.settings import Given
from resizecheck.base.errors import UsageError, brief

Lengths = tuple[int | None, ...]
"""None for one that is decided only when the model runs."""

_GRID = "coordinate_transformation_mode"
_ORDINARY_OPSET = 11  # before it, the operators had no attributes for the grid


_DTYPES = {2: "uint8", 3: "int8", 6: "int32", 10: "float16"}  # by ONNX's numbers


class _Tensor(NamedTuple):
    lengths: Lengths
    element: int


@dataclass(frozen=True)
class Node:
    name: str
    operator: str
    inside: str
    """The subgraph that holds it, if one does."""
    mode: str
    given: Given
    """Its attributes, as options of the library `onnxruntime`."""
    shape: Lengths
    size: Lengths
    scale: tuple[float, ...]
    """These three are for the axes that it resizes. The last is empty if the node is given sizes."""
    dtype: str
    obstacle: str
    """Why it cannot be run as a resizer, if it cannot."""


def nodes_of(file: Path) -> list[Node]:
    try:
        return _nodes(file, file.stat().st_mtime_ns)
    except OSError as error:
        raise UsageError(
            f"cannot read {file}: {error.strerror}. Give the model's path from the current folder."
        ) from None


@lru_cache(4)
def _nodes(file: Path, changed: int) -> list[Node]:
    try:
        import onnx
        import onnx.inliner
    except ImportError:
        raise UsageError("model files need ONNX Runtime. Install it with: pip install onnxruntime onnx") from None
    try:
        model = onnx.inliner.inline_local_functions(onnx.load(file, "protobuf", load_external_data=False))
        model = onnx.shape_inference.infer_shapes(model, data_prop=True)
        opset = max(each.version for each in model.opset_import if each.domain in ("", "ai.onnx"))
    except OSError:
        raise
    except Exception as error:
        raise UsageError(f"{file} is not an ONNX model ({brief(error)}). Export it again.") from None
    found = list(_walk(model.graph, opset, "", {}, {}))
    names = [each.name for each in found]
    return [
        each if names.count(each.name) == 1 else replace(each, name=f"{each.name}#{names[: at + 1].count(each.name)}")
        for at, each in enumerate(found)
    ]


def _walk(
    graph: Any, opset: int, inside: str, constants: Mapping[str, Any], shapes: Mapping[str, _Tensor]
) -> Iterator[Node]:
    """A subgraph sees the constants and shapes of the graphs around it."""
    from onnx import helper

    constants, shapes = {**constants, **{each.name: each for each in graph.initializer}}, dict(shapes)
    shapes |= {each.name: _Tensor(tuple(each.dims), each.data_type) for each in graph.initializer}
    for each in (*graph.input, *graph.value_info, *graph.output):
        kind = each.type.tensor_type
        shapes[each.name] = _Tensor(tuple(axis.dim_value or None for axis in kind.shape.dim), kind.elem_type)
    for node in graph.node:
        attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        if node.op_type == "Constant":
            constants[node.output[0]] = next(iter(attributes.values()))
        elif node.op_type == "Identity" and node.input[0] in constants:
            constants[node.output[0]] = constants[node.input[0]]
        elif node.op_type in ("Resize", "Upsample") and node.domain in ("", "ai.onnx"):
            yield _described(node, attributes, opset, inside, constants, shapes)
        for each in node.attribute:
            place = "/".join(filter(None, [inside, node.name or node.op_type, each.name]))
            for subgraph in [each.g] if each.HasField("g") else each.graphs:
                yield from _walk(subgraph, opset, place, constants, shapes)


def _described(
    node: Any,
    attributes: dict[str, Any],
    opset: int,
    inside: str,
    constants: Mapping[str, Any],
    shapes: Mapping[str, _Tensor],
) -> Node:
    words = {
        name: each.decode(errors="replace") if isinstance(each, bytes) else each for name, each in attributes.items()
    }
    scales_input = "".join(node.input[1:2] if opset < _ORDINARY_OPSET else node.input[2:3])
    scales = _numbers(attributes.get("scales") or constants.get(scales_input))
    (shape, element), (size, _) = (shapes.get(each[0], _Tensor((), 0)) for each in (node.input, node.output))
    rank = len(shape) or len(size) or (len(scales) if "axes" not in words else 0) or 4
    shape, size = shape or (None,) * rank, size or (None,) * rank
    by_axis = dict(zip([axis % rank for axis in words.get("axes", range(rank))], scales, strict=False))
    changed = {axis for axis, factor in by_axis.items() if factor != 1}
    changed |= {axis for axis, (old, new) in enumerate(zip(shape, size, strict=True)) if old and new and old != new}
    is_channels_last = 1 in changed and rank - 1 not in changed
    axes = range(1, rank - 1) if is_channels_last else range(2 if rank > 2 else 0, rank)

    mode = str(words.get("mode", "nearest")).removeprefix("bi")
    if opset < _ORDINARY_OPSET:
        words |= {_GRID: "asymmetric", "nearest_mode": "ceil" if scales and max(scales) <= 1 else "floor"}
    obstacles = {
        f"its mode is {mode}": mode not in onnxruntime.ADAPTER.modes,
        f"its grid is {words.get(_GRID)}": words.get(_GRID, "half_pixel")
        not in onnxruntime.ADAPTER.options[_GRID].choices,
        "it keeps the aspect ratio by a policy": words.get("keep_aspect_ratio_policy", "stretch") != "stretch",
        "it resizes the batch or the channels": not changed <= set(axes) or len(axes) > 3,
    }
    return Node(
        name=node.name or node.output[0],
        operator=node.op_type,
        inside=inside,
        mode=mode,
        given=_options(mode, words),
        shape=tuple(shape[axis] for axis in axes),
        size=tuple(size[axis] for axis in axes),
        scale=tuple(_as_meant(by_axis.get(axis, 1.0)) for axis in axes) if scales else (),
        dtype=_DTYPES.get(element, "float32"),
        obstacle=next((text for text, holds in obstacles.items() if holds), ""),
    )


def _options(mode: str, attributes: Mapping[str, Any]) -> Given:
    """Exporters also write attributes that the mode does not read."""
    acts = {"nearest_mode": mode == "nearest", "cubic_coeff_a": mode == "cubic", "antialias": mode != "nearest"}
    acts["exclude_outside"] = mode == "cubic" or (mode == "linear" and bool(attributes.get("antialias")))
    given: list[tuple[str, Value]] = []
    for name, option in onnxruntime.ADAPTER.options.items():
        value = attributes.get(name, option.default)
        if acts.get(name, True) and value != option.default:
            given.append((name, _as_meant(value) if isinstance(value, float) else value))
    return tuple(given)


def _numbers(constant: Any) -> list[float]:
    from onnx import TensorProto, numpy_helper

    if not isinstance(constant, TensorProto):
        return list(constant or ())
    is_in_file = constant.data_location != TensorProto.EXTERNAL
    return list(numpy_helper.to_array(constant).ravel().tolist()) if is_in_file else []


def _as_meant(number: float) -> float:
    """The number that was typed, from its float32."""
    simple = float(Fraction(number).limit_denominator(1000))
    return simple if np.float32(simple) == np.float32(number) else float(str(np.float32(number)))
