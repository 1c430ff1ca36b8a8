"""An integer model on an image of any size, as ONNX nodes. Images go in and come out as float32 levels.

The model works out its weights when it runs, in float64 as the libraries do. Its sums are in float64 too, where those
of whole numbers are exact.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from resizecheck.ports.onnx_doubles import Double, Number, doubles_of, either, equal, lengths_of, repeated, where
from resizecheck.ports.onnx_nodes import Graph, TensorName
from resizecheck.ports.onnx_translating import ForEachOutput, ForEachTap, called
from resizecheck.ports.plan import PortedResize
from resizecheck.ports.weights_source import weights_source
from resizecheck.reference.integer_model import (
    LANES,
    RECIPROCAL_BLOCKS,
    SMALL_OUTPUT,
    Blocks,
    Dividing,
    IntegerModel,
    Order,
    Summing,
)

_Adding = Callable[[Double, Double, Double], Double]
"""From the sum so far, a tap's values and its weights, the next sum."""


class _Taps(NamedTuple):
    """Of one axis, with a row for each output."""

    axis: int
    first: Double
    weights: Double
    per_output: Double
    bits: Number = 0


def resized(graph: Graph, image: TensorName, resize: PortedResize, size: Sequence[Double]) -> TensorName:
    """To another size than the image has."""
    return _Resizing(graph, resize, size).of(image)


class _Resizing:
    def __init__(self, graph: Graph, resize: PortedResize, size: Sequence[Double]) -> None:
        self._graph, self._resize, self._size = graph, resize, size
        self._call = partial(called, weights_source(resize.model))

    def of(self, image: TensorName) -> TensorName:
        model, shape = self._resize.model, lengths_of(self._graph, image)[:2]
        if model.picks:
            return self._picked(image)
        if model.summing is Summing.EACH_PASS:
            return self._after_reduction(image) if model.reducing_gap else self._in_two_passes(image, shape)
        weighed = partial(self._summed, image, model, "")
        if model.growing:
            grows = where(self._size[0] > shape[0], 1, self._size[1] > shape[1])
            weighed = partial(either, grows, partial(self._summed, image, model.growing, "growing_"), weighed)
        if model.blocks is Blocks.NONE:
            return weighed()
        tall, wide = self._on_each_axis("block_length", image)
        has_blocks = equal(tall, 2) * equal(wide, 2) if model.blocks is Blocks.HALVES else tall * wide
        return either(has_blocks, lambda: self._block_means(image, tall, wide), weighed)

    def _on_each_axis(self, function: str, image: TensorName) -> list[Double]:
        pairs = zip(lengths_of(self._graph, image), self._size, strict=False)
        return [old.like(self._call(function, old, new)) for old, new in pairs]

    def _picked(self, image: TensorName) -> TensorName:
        is_large = self._size[0] + self._size[1] > SMALL_OUTPUT
        for axis, old in enumerate(lengths_of(self._graph, image)[:2]):
            self._call("fill_picks", old, self._size[axis], is_large, index := ForEachOutput())
            image = self._graph.add("Gather", image, old.like(index.values).reshaped(-1).cast("int64"), axis=axis)
        return image

    def _taps(self, axis: int, old: Double, extent: Double, prefix: str = "") -> _Taps:
        new = self._size[axis]
        count = old.like(self._call(f"{prefix}tap_count", old, new, extent))
        numbers = count.counted(1, -1)
        first, weights = ForEachOutput(), ForEachTap(numbers, new.counted(-1, 1) * numbers * 0)
        bits = self._call(f"{prefix}fill_taps", old, new, extent, axis == 1, first, weights)
        return _Taps(axis, old.like(first.values), weights.values, count, bits)

    def _weighed(
        self, image: TensorName, taps: _Taps, add: _Adding | None = None, *, backwards: bool = False
    ) -> Double:
        """One tap after the other, so that it takes little memory and floats are rounded in their order."""
        graph, last = self._graph, lengths_of(self._graph, image)[taps.axis] - 1
        lines = graph.add("Transpose", image, perm=[1, 0, 2]) if taps.axis else image  # whole lines are quick to gather

        def with_tap(total: Double, turn: Double) -> Double:
            tap = taps.per_output - 1 - turn if backwards else turn
            index = (taps.first + tap).apply("Clip", 0, last).reshaped(-1).cast("int64")
            values = doubles_of(graph, graph.add("Gather", lines, index))
            weights = taps.weights.apply("Gather", tap.cast("int64"), axis=1).reshaped(-1, 1, 1)
            return add(total, values, weights) if add else total + values * weights

        sums = repeated(taps.per_output, 0, with_tap)
        return sums.apply("Transpose", perm=[1, 0, 2]) if taps.axis else sums

    def _in_two_passes(self, image: TensorName, extents: Sequence[Double]) -> TensorName:
        shape, has_order = lengths_of(self._graph, image)[:2], self._resize.model.order is not Order.NEVER
        taps = [self._taps(axis, shape[axis], extents[axis]) for axis in (0, 1)]
        is_height_first = self._call("is_height_first", *shape, *self._size) if has_order else 0

        def one_pass(given: TensorName, own: _Taps) -> TensorName:
            return _levels(_half_up(self._weighed(given, own), own.bits))

        for axis, is_its_turn in ((0, is_height_first), (1, 1), (0, 1 - is_height_first)):
            is_kept = equal(shape[axis], self._size[axis]) * equal(extents[axis], self._size[axis])
            is_run = where(is_its_turn, 1 - is_kept, 0)
            image = either(is_run, partial(one_pass, image, taps[axis]), partial(str, image))
        return image

    def _block_sums(self, image: TensorName, block: Sequence[Double]) -> tuple[Double, Double]:
        """With the count of the pixels in each."""
        counts = []
        for axis, (old, length) in enumerate(zip(lengths_of(self._graph, image), block, strict=False)):
            first = (old / length).apply("Ceil").counted(-1, 1) * length
            image = self._weighed(image, _Taps(axis, first, first + length.counted(1, -1) < old, length)).name
            counts.append((old - first).apply("Min", length))
        return Double(self._graph, image), counts[0].reshaped(-1, 1, 1) * counts[1]

    def _after_reduction(self, image: TensorName) -> TensorName:
        shape, block = lengths_of(self._graph, image)[:2], self._on_each_axis("reduction_of", image)

        def reduced() -> TensorName:
            sums, counts = self._block_sums(image, block)
            reciprocals = (2**24 / counts.single()).single().floor()
            means = (sums + counts // 2) * reciprocals // 2**24
            if self._resize.model.dividing is Dividing.MOSTLY_EXACT:
                is_special = sum(equal(block[0], tall) * equal(block[1], wide) for tall, wide in RECIPROCAL_BLOCKS)
                is_cut = counts.like(is_special * equal(counts, block[0] * block[1]))
                means = is_cut.where(means, (sums + counts // 2) // counts)
            return _levels(means)

        extents = [(old / length).single() for old, length in zip(shape, block, strict=True)]
        return self._in_two_passes(either(block[0] * block[1] > 1, reduced, lambda: image), extents)

    def _block_means(self, image: TensorName, tall: Double, wide: Double) -> TensorName:
        (sums, _), channels = self._block_sums(image, (tall, wide)), lengths_of(self._graph, image)[2]
        means = (sums.single() * (1 / (tall * wide).single()).single()).single().apply("Round")
        is_half_up = (channels <= 4) * (1 - equal(channels, 2)) * equal(tall, 2) * equal(wide, 2)
        return _levels(is_half_up.where(_half_up(sums, 2), means))

    def _summed(self, image: TensorName, model: IntegerModel, prefix: str) -> TensorName:
        *shape, channels = lengths_of(self._graph, image)
        rows, columns = (self._taps(axis, old, old, prefix) for axis, old in enumerate(shape))
        add, bits = _in_singles if model.summing is Summing.FLOAT32 else None, rows.bits + columns.bits
        across = self._weighed(image, columns, add).name
        if model.summing is Summing.QUARTER_LEVELS:
            return _levels(_half_up(self._weighed(across, rows, _in_quarter_levels), 2))
        sums = self._weighed(across, rows, add)
        if self._resize.keeps_fractions:
            return sums.cast("float32")
        if model.summing is not Summing.ONCE_IN_VECTORS:
            return _levels(sums.apply("Round") if add else _half_up(sums, bits))
        in_floats = (self._weighed(across, rows, _in_singles, backwards=True) / 2**bits).apply("Round")
        places = self._size[1].counted(-1, 1) * channels + channels.counted(1, -1)
        return _levels((places < self._size[1] * channels // LANES * LANES).where(in_floats, _half_up(sums, bits)))


def _in_singles(total: Double, values: Double, weights: Double) -> Double:
    return (total + (values * weights).single()).single()


def _in_quarter_levels(total: Double, values: Double, weights: Double) -> Double:
    return total + values // 2**4 * weights // 2**16


def _half_up(sums: Double, bits: Number) -> Double:
    return (sums / 2**bits + 0.5).floor()


def _levels(values: Double) -> TensorName:
    return values.apply("Clip", 0, 255).cast("float32")


def picked(graph: Graph, image: TensorName, axis: int, lines: Double, fill: Sequence[float] = ()) -> TensorName:
    """These rows or columns. Where one is -1, the fill stands in its place."""
    image = graph.add("Gather", image, lines.apply("Max", 0).cast("int64"), axis=axis)
    if not fill:
        return image
    return graph.add("Where", (lines < 0).reshaped(-1, *[1] * (2 - axis)).cast("bool"), np.array(fill, float), image)
