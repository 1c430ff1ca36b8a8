"""An integer model on one case, as ONNX nodes. Images go in and come out as float32 levels."""

from collections.abc import Callable

import numpy as np

from resizecheck.base.errors import UsageError
from resizecheck.cases import Size
from resizecheck.oracles.integer_engine import block_of, fractions_of, reduction_of, tables_for
from resizecheck.oracles.integer_taps import Table, picked, table_for
from resizecheck.ports.onnx_nodes import Graph, TensorName
from resizecheck.ports.plan import PortedResize
from resizecheck.reference.integer_model import LANES, SMALL_OUTPUT, IntegerModel, Summing

_BITS_THAT_FIT = 14  # fractional bits: float32 has 24, a level takes 8, and a kernel's overshoot up to 2


def resized(graph: Graph, image: TensorName, resize: PortedResize, shape: Size, size: Size) -> TensorName:
    """To another size than the image has."""
    model = resize.model
    if model.picks:
        pick = model.picks[-1 if sum(size) > SMALL_OUTPUT else 0]
        for axis in (0, 1):
            image = graph.add("Gather", image, picked(pick, shape[axis], size[axis]), axis=axis)
        return image
    if block := block_of(model, shape, size):
        return _block_means(graph, image, size, block)
    model = model.for_sizes(shape, size)
    if model.summing is Summing.EACH_PASS:
        return _in_two_passes(graph, image, model, shape, size)
    tables = tables_for(model, shape, size)
    if resize.keeps_fractions:
        return graph.add("Add", *_wholes_and_rests(graph, image, *tables))
    return graph.clipped(_SUMMINGS[model.summing](graph, image, *tables))


def _in_two_passes(graph: Graph, image: TensorName, model: IntegerModel, shape: Size, size: Size) -> TensorName:
    block, extents = reduction_of(model, shape, size)
    if block != (1, 1):
        image = _reduced(graph, model, image, shape, block)
        shape = tuple(-(-old // length) for old, length in zip(shape, block, strict=True))
    for axis in (0, 1) if model.is_height_first(shape, size) else (1, 0):
        if not shape[axis] == extents[axis] == size[axis]:
            table = table_for(model, shape[axis], size[axis], is_width=False, extent=extents[axis])
            image = _one_pass(graph, image, axis, table)
    return image


def _one_pass(graph: Graph, image: TensorName, axis: int, table: Table) -> TensorName:
    """The low digits of the weights are summed first, and what they carry is added to the next."""
    taps, weights, bits = graph.taps(image, axis, table.index), table.weights, table.bits
    widest = 17 - (weights.shape[1] - 1).bit_length()  # so that 256 x taps x half a digit's range is within 2 ** 24
    carry: list[TensorName] = []
    while bits > _BITS_THAT_FIT:
        digit = min(widest, bits - _BITS_THAT_FIT)
        high = np.rint(weights / 2**digit)
        low = graph.weighed(taps, axis, weights - high * 2**digit)
        carry, weights, bits = [graph.shifted(_with(graph, low, carry), digit)], high, bits - digit
    return graph.clipped(graph.half_up(_with(graph, graph.weighed(taps, axis, weights), carry), bits))


def _with(graph: Graph, sums: TensorName, carry: list[TensorName]) -> TensorName:
    return graph.add("Add", sums, *carry) if carry else sums


def _block_means(graph: Graph, image: TensorName, size: Size, block: Size) -> TensorName:
    blocks = graph.add("Reshape", image, np.array([size[0], block[0], size[1], block[1], -1]))
    high, low = (graph.total(each, 1) for each in graph.split_bytes(graph.total(blocks, 3)))
    sums = graph.add("Add", graph.add("Mul", high, 256.0), low)  # rounded once, as an integer is that becomes a float
    means = graph.add("Round", graph.add("Mul", sums, np.float32(1) / np.float32(block[0] * block[1])))
    if block != (2, 2):
        return means
    return graph.add("Where", graph.has_channels(image, (1, 3, 4)), graph.half_up(sums, 2), means)


def _reduced(graph: Graph, model: IntegerModel, image: TensorName, shape: Size, block: Size) -> TensorName:
    """Pillow's means of blocks. Float32 cannot hold a sum times one over its count, so that product is only a
    guess at the mean, which a table of the least sum for each level corrects."""
    if 256 * block[0] * block[1] > 2**24:
        raise UsageError(
            "the sums of blocks of {}x{} pixels do not fit the float32 of an ONNX model for one case. ".format(*block)
            + "Leave out --case, for a model that takes any size."
        )
    lengths = []
    for axis, (old, length) in enumerate(zip(shape, block, strict=True)):
        index = np.arange(-(-old // length) * length).reshape(-1, length)
        image = graph.weighed(graph.taps(image, axis, index.clip(max=old - 1)), axis, (index < old).astype(float))
        lengths.append((index < old).sum(axis=1))
    counts, kinds = np.unique(np.outer(*lengths), return_inverse=True)
    kinds, (times, over) = kinds.reshape(len(lengths[0]), -1, 1), fractions_of(model, block, counts)
    least_sums = np.ceil(np.arange(257) * over[:, None] / times[:, None]) - counts[:, None] // 2
    product = graph.add("Mul", graph.add("Add", image, counts[kinds] // 2 * 1.0), (times / over)[kinds])
    guess = graph.add("Round", product)  # the mean, or one more
    least = graph.add("Gather", least_sums.ravel(), graph.cast(graph.add("Add", guess, kinds * 257.0), "int64"))
    return graph.add("Where", graph.add("Less", image, least), graph.add("Sub", guess, 1.0), guess)


def _row_taps(graph: Graph, image: TensorName, rows: Table, columns: Table) -> TensorName:
    """The sums along the width that each output reads."""
    return graph.taps(graph.weighed(graph.taps(image, 1, columns.index), 1, columns.weights), 0, rows.index)


def _once(graph: Graph, image: TensorName, rows: Table, columns: Table) -> TensorName:
    return _exactly(graph, _row_taps(graph, image, rows, columns), rows, rows.bits + columns.bits)


def _exactly(graph: Graph, taps: TensorName, rows: Table, bits: int) -> TensorName:
    return graph.half_up(graph.shifted_by_a_byte(lambda part: graph.weighed(part, 0, rows.weights), taps), bits - 8)


def _once_in_vectors(graph: Graph, image: TensorName, rows: Table, columns: Table) -> TensorName:
    taps, bits = _row_taps(graph, image, rows, columns), rows.bits + columns.bits
    backwards = graph.taps(taps, 1, np.arange(rows.index.shape[1])[::-1])
    in_floats = graph.add("Round", graph.weighed_in_order(backwards, 0, rows.weights[:, ::-1] * 2.0**-bits))
    line = graph.add("Mul", graph.channel_count(image), len(columns.index))
    places = graph.add("Reshape", graph.add("Range", 0, line, 1), np.array([len(columns.index), -1]))
    in_vector = graph.add("Less", places, graph.add("Sub", line, graph.add("Mod", line, LANES)))
    return graph.add("Where", in_vector, in_floats, _exactly(graph, taps, rows, bits))


def _quarter_levels(graph: Graph, image: TensorName, rows: Table, columns: Table) -> TensorName:
    taps = graph.shifted(_row_taps(graph, image, rows, columns), 4)
    quarters = graph.shifted(graph.shifted_by_a_byte(lambda part: graph.products(part, 0, rows.weights), taps), 8)
    return graph.half_up(graph.total(quarters, 1), 2)


def _in_singles(graph: Graph, image: TensorName, rows: Table, columns: Table) -> TensorName:
    for axis, table in ((1, columns), (0, rows)):
        image = graph.weighed_in_order(graph.taps(image, axis, table.index), axis, table.weights)
    return graph.add("Round", image)


def _in_doubles(graph: Graph, image: TensorName, rows: Table, columns: Table) -> TensorName:
    wholes, rests = _wholes_and_rests(graph, image, rows, columns)
    return graph.add("Add", wholes, graph.half_up(rests, 0))


def _wholes_and_rests(graph: Graph, image: TensorName, rows: Table, columns: Table) -> tuple[TensorName, TensorName]:
    """In place of float64: whole levels, which are exact, and what they leave, which is too small to round much."""
    wholes, rests = image, list[TensorName]()
    for axis, table in ((1, columns), (0, rows)):
        taps, coarse = graph.taps(wholes, axis, table.index), np.rint(table.weights * 2**_BITS_THAT_FIT)
        exact = graph.weighed(taps, axis, coarse / 2**_BITS_THAT_FIT)
        fine = graph.weighed(taps, axis, table.weights - coarse / 2**_BITS_THAT_FIT)
        earlier = [graph.weighed(graph.taps(each, axis, table.index), axis, table.weights) for each in rests]
        wholes = graph.add("Floor", exact)
        rests = [graph.add("Add", graph.add("Sub", exact, wholes), _with(graph, fine, earlier))]
    return wholes, rests[0]


_SUMMINGS: dict[Summing, Callable[[Graph, TensorName, Table, Table], TensorName]] = {
    Summing.ONCE: _once,
    Summing.ONCE_IN_VECTORS: _once_in_vectors,
    Summing.QUARTER_LEVELS: _quarter_levels,
    Summing.FLOAT32: _in_singles,
    Summing.FLOAT64: _in_doubles,
}
