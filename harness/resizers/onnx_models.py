"""The Resize and Upsample nodes of an ONNX file. What the file does not settle is an obstacle, and is never guessed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from resizecheck.adapters import onnxruntime
from resizecheck.adapters.interface import Value
from resizecheck.adapters.onnx_node import FIRST_WITH_SIZES, NodeForm, old_nearest_modes, scaled_length
from resizecheck.adapters.settings import Given
from resizecheck.base.errors import UsageError, brief
from resizecheck.cases.case import MAX_LENGTH

if TYPE_CHECKING:
    from resizecheck.resizers.onnx_graphs import GraphScope, Length

KnownLengths = tuple[int | None, ...]
"""None for one that is decided only when the model runs."""

_GRID, _POLICY = "coordinate_transformation_mode", "keep_aspect_ratio_policy"
_FIRST_THAT_RUNS = 7
_MOST_COLOURS = 4
# The axes that can hold an image, by the rank of the tensor. The first that has all resized axes is taken.
_IMAGE_AXES: dict[int, list[tuple[int, ...]]] = {
    1: [(0,)],
    2: [(0, 1)],
    3: [(2,), (1, 2), (0, 1), (0, 1, 2)],
    4: [(2, 3), (1, 2)],
    5: [(2, 3, 4), (1, 2, 3)],
}


@dataclass(frozen=True)
class Node:
    name: str
    operator: str
    inside: str
    """The subgraph that holds it, if one does."""
    obstacle: str = ""
    """Why it cannot be run as a resizer, if it cannot. It then has none of the following."""
    form: NodeForm | None = None
    mode: str = ""
    given: Given = ()
    """The options of the library `onnxruntime` that promise the same."""
    shape: KnownLengths = ()
    size: KnownLengths = ()
    scale: tuple[float, ...] = ()
    """Empty if the node is given sizes."""
    keeps: tuple[bool, ...] = ()
    """Whether it leaves each length as it is. These four are for the axes that hold the image."""
    dtype: str = ""
    colours: int | None = None
    """The number of its channels, if the model fixes it at one that pictures have."""


class _ObstacleError(Exception):
    """Its message says why a node cannot be run as a resizer."""


def nodes_of(file: Path) -> list[Node]:
    try:
        return _nodes(file, file.stat().st_mtime_ns)
    except OSError as error:
        raise UsageError(
            f"cannot read {file}: {error.strerror}. Give the model's path from the current folder."
        ) from None


@lru_cache(4)
def _nodes(file: Path, changed: int) -> list[Node]:
    if not (find_spec("onnx") and find_spec("onnx.inliner")):
        advice = 'Install them with: pip install onnxruntime "onnx>=1.15"'
        raise UsageError(f"model files need ONNX Runtime, and onnx 1.15 or later. {advice}")
    try:
        found = _read(file)
    except OSError:
        raise
    except Exception as error:
        raise UsageError(f"{file} is not an ONNX model ({brief(error)}). Export it again.") from None
    names = [each.name for each in found]
    return [
        each if names.count(each.name) == 1 else replace(each, name=f"{each.name}#{names[: at + 1].count(each.name)}")
        for at, each in enumerate(found)
    ]


def _read(file: Path) -> list[Node]:
    """Where we know a node's output better than onnx does, onnx is told, and infers the later lengths again."""
    from resizecheck.resizers import onnx_graphs

    model, found = onnx_graphs.load(file), list[Node]()
    while True:
        model = onnx_graphs.inferred(model)
        for node, scope in list(onnx_graphs.resizes_in(model))[len(found) :]:
            found.append(Node(node.name or node.output[0], node.op_type, scope.inside))
            opset, attributes = onnx_graphs.first_opset(node.op_type, scope.opset), onnx_graphs.attributes_of(node)
            try:
                target = _target(node, attributes, opset, scope)
                found[-1] = _described(found[-1], attributes, opset, target)
            except _ObstacleError as obstacle:
                found[-1] = replace(found[-1], obstacle=str(obstacle))
                continue
            if _numbers(target.size) != _numbers(scope.tensor(node.output[0]).lengths or ()):
                scope.settle(node, target.size)
                break
        else:
            return found


@dataclass(frozen=True)
class _Target:
    """What a node is given and asked for, on every axis of its tensor."""

    dtype: str
    shape: "tuple[Length, ...]"
    size: "tuple[Length, ...]"
    scale: tuple[float, ...]
    listed: tuple[int, ...]
    """The axes that its attribute `axes` names, or else all."""

    def changes(self, axis: int) -> bool | None:
        """None if that is decided only when the model runs."""
        old, new = self.shape[axis], self.size[axis]
        if self.scale:
            return self.scale[axis] != 1
        if axis not in self.listed or (old is not None and old == new):
            return False
        return True if isinstance(old, int) and isinstance(new, int) else None


def _target(node: Any, attributes: Mapping[str, Any], opset: int, scope: "GraphScope") -> _Target:
    if opset < _FIRST_THAT_RUNS:
        raise _ObstacleError(f"ONNX Runtime has no {node.op_type} in opset {scope.opset}")
    scales_name, sizes_name = [*node.input[2 if opset >= FIRST_WITH_SIZES else 1 :], "", ""][:2]
    scales, sizes = attributes.get("scales", scope.value(scales_name)), scope.value(sizes_name)
    by_size = bool(sizes_name) and (sizes is None or sizes.size > 0) and (scales is None or not len(scales))
    if not by_size and (scales is None or not len(scales)):
        raise _ObstacleError("its scale factors are decided only when the model runs, or their data file is missing")
    if by_size and attributes.get(_POLICY, "stretch") != "stretch":
        raise _ObstacleError("it keeps the aspect ratio by a policy")

    values = sizes if by_size else scales
    (dtype, shape), size = scope.tensor(node.input[0]), scope.tensor(node.output[0]).lengths
    if values is None and "axes" not in attributes and (others := scope.sizes_after_own(sizes_name, node.input[0])):
        shape, inferred = shape or (None,) * (2 + len(others)), size[2:] if size else others
        shape = (shape[0] or f"{node.input[0]} batch", shape[1] or f"{node.input[0]} channels", *shape[2:])
        size = (*shape[:2], *(own or other for own, other in zip(others, inferred, strict=True)))
    rank = len(shape or size or (() if values is None or "axes" in attributes else values))
    if dtype is None or not rank:
        raise _ObstacleError(f"the model does not give the {'number of axes' if dtype else 'type'} of its input")
    shape, listed = shape or (None,) * rank, tuple(axis % rank for axis in attributes.get("axes", range(rank)))
    if values is None:
        return _Target(dtype, shape, size or (None,) * rank, (), listed)
    if np.shape(values) != (len(set(listed)),) or not all(0 < each <= MAX_LENGTH for each in values):
        raise _ObstacleError(f"it asks for {np.asarray(values).tolist()}, which no image can be resized to or by")
    wanted = dict(zip(listed, np.asarray(values).tolist(), strict=True))
    if by_size:
        return _Target(dtype, shape, tuple(wanted.get(axis, old) for axis, old in enumerate(shape)), (), listed)
    scale = tuple(_as_meant(wanted.get(axis, 1.0)) for axis in range(rank))
    size = tuple(
        scaled_length(old, factor) if isinstance(old, int) else old if factor == 1 else None
        for old, factor in zip(shape, scale, strict=True)
    )
    return _Target(dtype, shape, size, scale, listed)


def _described(node: Node, attributes: Mapping[str, Any], opset: int, target: _Target) -> Node:
    library, mode = onnxruntime.ADAPTER, attributes.get("mode", "nearest")
    if mode not in library.modes:
        raise _ObstacleError(f"its mode is {mode}")
    if target.dtype not in library.dtypes:
        raise _ObstacleError(f"ONNX Runtime resizes no {target.dtype}")
    axes = _image_axes(target)
    shape, size = (_numbers([lengths[axis] for axis in axes]) for lengths in (target.shape, target.size))
    if 0 in (*shape, *size):
        raise _ObstacleError("its input or its output is empty")
    scale = tuple(target.scale[axis] for axis in axes) if target.scale else ()
    promised = dict(attributes)
    if opset < FIRST_WITH_SIZES:
        promised |= {_GRID: "asymmetric", "nearest_mode": next(iter(old_nearest_modes(scale)), None)}
        if mode == "nearest" and promised["nearest_mode"] is None:
            raise _ObstacleError("in its opset, nearest rounds up on the axis that shrinks and down on the other")
    channels = [1, *(length for axis, length in enumerate(_numbers(target.shape)) if axis not in axes)][-1]
    kept = tuple((name, value) for name, value in attributes.items() if name not in ("scales", _POLICY))
    return replace(
        node,
        form=NodeForm(node.operator, opset, kept, len(target.shape), axes, target.listed),
        mode=mode,
        given=_options(mode, promised),
        shape=shape,
        size=size,
        scale=scale,
        keeps=tuple(target.changes(axis) is False for axis in axes),
        dtype=target.dtype,
        colours=channels if _are_colours(channels) else None,
    )


def _image_axes(target: _Target) -> tuple[int, ...]:
    rank = len(target.shape)
    changes = [target.changes(axis) for axis in range(rank)]
    possible = [axes for axes in _IMAGE_AXES.get(rank, []) if all(a in axes for a in range(rank) if changes[a])]
    if not possible:
        raise _ObstacleError("it resizes the batch or the channels")
    # A batch is there only from four axes on, and is then one image.
    undecided = {axis for axis in range(rank > 3, rank) if changes[axis] is None}
    if certain := [axes for axes in possible if undecided <= set(axes)]:  # any of these describes it rightly
        is_last = rank == 3 and _are_colours(target.shape[-1])
        return max(
            certain, key=lambda axes: (len(axes) < rank, set(axes) == set(target.listed), is_last and 2 not in axes)
        )

    def has_channels_beside(axes: tuple[int, ...]) -> bool:
        (axis,) = set(range(1, rank)) - set(axes)
        channels = target.shape[axis] if isinstance(target.shape[axis], int) else target.size[axis]
        is_only_fixed = isinstance(target.shape[axis], int) and not any(_numbers([target.shape[a] for a in axes]))
        return _are_colours(channels) or is_only_fixed

    # Whoever runs the model chooses the sizes, and so keeps the channels if the shape shows where they are.
    if len(shown := list(filter(has_channels_beside, possible))) != 1:
        raise _ObstacleError("the axes that it resizes are decided only when the model runs")
    return shown[0]


def _are_colours(channels: "Length") -> bool:
    return isinstance(channels, int) and 0 < channels <= _MOST_COLOURS


def _numbers(lengths: "Sequence[Length]") -> KnownLengths:
    return tuple(each if isinstance(each, int) else None for each in lengths)


def _options(mode: str, attributes: Mapping[str, Any]) -> Given:
    """Exporters also write attributes that the mode does not read."""
    acts = {"nearest_mode": mode == "nearest", "cubic_coeff_a": mode == "cubic", "antialias": mode != "nearest"}
    acts["exclude_outside"] = mode == "cubic" or (mode == "linear" and bool(attributes.get("antialias")))
    given: list[tuple[str, Value]] = []
    for name, option in onnxruntime.ADAPTER.options.items():
        value = attributes.get(name, option.default)
        if acts.get(name, True) and value != option.default:
            if option.choices and value not in option.choices:
                raise _ObstacleError(f"its {name} is {value}")
            given.append((name, _as_meant(value) if isinstance(value, float) else value))
    return tuple(given)


def _as_meant(number: float) -> float:
    """The number that was typed, from its float32."""
    simple = float(Fraction(number).limit_denominator(1000))
    return simple if np.float32(simple) == np.float32(number) else float(str(np.float32(number)))
