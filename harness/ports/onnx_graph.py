"""A plan as an ONNX model for one case. All weights are constants, and all operators are standard ones of opset 13."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from resizecheck.base.arrays import Indices
from resizecheck.cases import Case, Size
from resizecheck.oracles.integer_engine import block_of, tables_for
from resizecheck.oracles.integer_taps import Table, picked
from resizecheck.pipelines.framing import PadMode, Window
from resizecheck.ports.colours import Colours
from resizecheck.ports.plan import Plan
from resizecheck.reference.integer_model import SMALL_OUTPUT, IntegerModel, Summing


class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: str | np.ndarray | np.generic, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        name = f"{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def _constant(self, value: np.ndarray | np.generic) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"constant_{len(self.constants)}"))
        return str(self.constants[-1].name)

    def cast(self, image: str, dtype: Any) -> str:
        return self.add("Cast", image, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def levels(self, image: str, dtype: Any) -> str:
        return self.cast(self.add("Clip", image, dtype(0), dtype(255)), np.uint8)

    def products(self, image: str, axis: int, table: Table, dtype: Any) -> str:
        """With one more axis, for the taps, after this one."""
        taps = self.cast(self.add("Gather", image, table.index, axis=axis), dtype)
        return self.add("Mul", taps, table.weights.astype(dtype).reshape(*table.index.shape, *[1] * (2 - axis)))

    def total(self, products: str, axis: int) -> str:
        return self.add("ReduceSum", products, np.array([axis + 1]), keepdims=0)

    def in_order(self, image: str, axis: int, table: Table) -> str:
        """A sum in float32 depends on its order, which ReduceSum leaves open."""
        products = self.products(image, axis, table, np.float32)
        total, *others = (self.add("Gather", products, np.int64(j), axis=axis + 1) for j in range(table.index.shape[1]))
        for each in others:
            total = self.add("Add", total, each)
        return total


def graph_of(plan: Plan, case: Case, channels: int | None, about: str) -> bytes:
    """With None it takes any of 1, 3 and 4 channels."""
    graph = _Graph()
    if plan.recipe:
        result, shape, dtype = _pipeline(graph, plan, (case.shape[0], case.shape[1]))
    else:
        result = _resize(graph, "image", plan, case.shape, case.rough_size, channels or 3)
        shape, dtype = [*case.rough_size, channels or "channels"], "uint8"
    graph.nodes.append(helper.make_node("Identity", [result], ["out"]))
    given = helper.make_tensor_value_info("image", TensorProto.UINT8, [*case.shape, channels or "channels"])
    out = helper.make_tensor_value_info("out", helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
    whole = helper.make_graph(graph.nodes, plan.stem, [given], [out], graph.constants)
    model = helper.make_model(whole, opset_imports=[helper.make_opsetid("", 13)], ir_version=7, doc_string=about)
    return bytes(model.SerializeToString())


def _resize(graph: _Graph, image: str, plan: Plan, shape: Size, size: Size, channels: int) -> str:
    model = plan.model
    if shape == size:
        return image
    if model.picks:
        pick = model.picks[-1 if sum(size) > SMALL_OUTPUT else 0]
        for axis in (0, 1):
            image = graph.add("Gather", image, picked(pick, shape[axis], size[axis]), axis=axis)
        return image
    if block := block_of(model, shape, size):
        return _block_means(graph, image, size, block, channels)
    model = model.for_sizes(shape, size)
    rows, columns = tables_for(model, shape, size)
    if model.summing is Summing.EACH_PASS:
        return _in_two_passes(graph, image, model, shape, size)
    if model.summing is Summing.FLOAT32:
        return graph.levels(graph.add("Round", graph.in_order(graph.in_order(image, 1, columns), 0, rows)), np.float32)
    if model.summing is Summing.QUARTER_LEVELS:
        sums = graph.add("Div", graph.total(graph.products(image, 1, columns, np.int32), 1), np.int32(16))
        quarters = graph.total(graph.add("Div", graph.products(sums, 0, rows, np.int32), np.int32(1 << 16)), 0)
        return graph.cast(graph.add("Div", graph.add("Add", quarters, np.int32(2)), np.int32(4)), np.uint8)
    sums = graph.total(graph.products(image, 1, columns, np.float64), 1)
    sums = graph.add(
        "Div", graph.total(graph.products(sums, 0, rows, np.float64), 0), np.float64(2 ** (rows.bits + columns.bits))
    )
    # The cast cuts the fraction off.
    return sums if plan.keeps_fractions else graph.levels(graph.add("Add", sums, np.float64(0.5)), np.float64)


def _in_two_passes(graph: _Graph, image: str, model: IntegerModel, shape: Size, size: Size) -> str:
    for axis in (0, 1) if model.is_height_first(shape, size) else (1, 0):
        if shape[axis] != size[axis]:
            table = tables_for(model, shape, size)[axis]
            sums = graph.total(graph.products(image, axis, table, np.int32), axis)
            rounded = graph.add("Div", graph.add("Add", sums, np.int32(1 << table.bits - 1)), np.int32(1 << table.bits))
            image = graph.levels(rounded, np.int32)
    return image


def _block_means(graph: _Graph, image: str, size: Size, block: Size, channels: int) -> str:
    blocks = graph.add("Reshape", graph.cast(image, np.int32), np.array([size[0], block[0], size[1], block[1], -1]))
    sums = graph.add("ReduceSum", blocks, np.array([1, 3]), keepdims=0)
    if block == (2, 2) and channels in (1, 3, 4):
        return graph.cast(graph.add("Div", graph.add("Add", sums, np.int32(2)), np.int32(4)), np.uint8)
    means = graph.add("Mul", graph.cast(sums, np.float32), np.float32(1) / np.float32(block[0] * block[1]))
    return graph.cast(graph.add("Round", means), np.uint8)


def _pipeline(graph: _Graph, plan: Plan, shape: tuple[int, int]) -> tuple[str, list[Any], str]:
    assert plan.recipe is not None
    recipe, colours, image = plan.recipe, Colours.of(plan), "image"
    framing, layout, frame = recipe.framing, recipe.layout, recipe.framing(shape)
    if plan.grey:
        weighted = graph.add("Mul", graph.cast(image, np.int32), np.array(colours.grey, np.int32))
        sums = graph.add("Add", graph.add("ReduceSum", weighted, np.array([2])), np.int32(1 << plan.grey[3] - 1))
        image = graph.cast(graph.add("Div", sums, np.int32(1 << plan.grey[3])), np.uint8)
    lines = [_lines(int(a.start), int(a.length), a.padded_by, int(a.padded), framing.pad_before) for a in frame]
    if plan.windows(before=True):
        image = _reframed(graph, image, lines, np.array(colours.fills.get("pad_before", [0]), np.uint8))
    size = tuple(axis.size for axis in frame)
    image = graph.cast(_resize(graph, image, plan, tuple(map(len, lines)), size, colours.colours), np.float64)
    if recipe.resizing.clamps:
        image = graph.add("Clip", image, np.float64(0), np.float64(255))
    if plan.windows(before=False):
        lines = [_lines(a.first, a.shown, a.inset, a.output, framing.pad) for a in frame]
        image = _reframed(graph, image, lines, np.array(colours.fills.get("pad", [0.0])))
    image = graph.add("Div", graph.add("Gather", image, np.array(colours.order), axis=2), np.float64(colours.scale))
    image = graph.add("Div", graph.add("Sub", image, np.array(colours.mean)), np.array(colours.deviation))
    image = graph.cast(graph.add("Round", image) if colours.is_integer else image, colours.dtype)
    lengths = {"H": frame[0].output, "W": frame[1].output, "C": len(colours.order)}
    out = [*([1] if layout.batch else []), *(lengths[axis] for axis in layout.axes)]
    image = graph.add("Transpose", image, perm=[2, 0, 1]) if layout.axes == "CHW" else image
    return graph.add("Reshape", image, np.array(out)), out, colours.dtype


def _lines(first: int, kept: int, inset: int, length: int, pad: Window | None) -> Indices:
    """For each line of a cropped and padded axis, the one that it copies, or -1 for the fill."""
    lines, widths = np.arange(first, first + kept), (inset, length - kept - inset)
    if pad is None or pad.mode is PadMode.CONSTANT:
        return np.pad(lines, widths, constant_values=-1)
    return np.asarray(np.pad(lines, widths, pad.mode.value))


def _reframed(graph: _Graph, image: str, lines: list[Indices], fill: np.ndarray) -> str:
    for axis, index in enumerate(lines):
        image = graph.add("Gather", image, index, axis=axis)
        if (index < 0).any():
            image = graph.add("Where", (index < 0).reshape(-1, *[1] * (2 - axis)), fill, image)
    return image
