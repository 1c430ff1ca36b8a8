"""ONNX nodes that do exact arithmetic in float32, the one type that every runtime computes alike.

Integers would not do: OpenVINO divides them as floats. TensorRT has no float64, and uint8 only at a model's two ends.
Float32 holds whole numbers up to 2 ** 24, and a sum of those is the same in any order and with any fused operations. So
larger numbers are split into digits.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

import numpy as np
from onnx import helper, numpy_helper

from resizecheck.base.arrays import Floats, Indices

TensorName = str
"""The name of a tensor."""


class Graph:
    """Each method adds nodes, and returns the name of their result. Images are height x width x channels."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self._constants: list[Any] = []
        self._numbers = count()
        self._read: set[TensorName] = set()

    @property
    def constants(self) -> list[Any]:
        """Those that a node reads. ONNX Runtime would warn of the others."""
        return [each for each in self._constants if each.name in self._read]

    def new_name(self, kind: str) -> TensorName:
        return f"{kind}_{next(self._numbers)}"

    @contextmanager
    def apart(self) -> Iterator[list[Any]]:
        """The nodes that are added meanwhile go into this list, for a branch or the body of a loop."""
        outer, self.nodes = self.nodes, []
        yield self.nodes
        self.nodes = outer

    def add(
        self, operator: str, *inputs: TensorName | float | np.ndarray | np.generic, **attributes: Any
    ) -> TensorName:
        """Floats among the inputs become float32 constants, and integers int64 ones."""
        names = [each if isinstance(each, TensorName) else self._narrow_constant(np.asarray(each)) for each in inputs]
        name = self.new_name(operator.lower())
        self._read.update(names)
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def constant(self, value: np.ndarray) -> TensorName:
        self._constants.append(numpy_helper.from_array(value, self.new_name("constant")))
        return str(self._constants[-1].name)

    def _narrow_constant(self, value: np.ndarray) -> TensorName:
        return self.constant(value.astype({"f": np.float32, "i": np.int64, "b": bool}[value.dtype.kind]))

    def channel_count(self, image: TensorName) -> TensorName:
        return self.add("Gather", self.add("Shape", image), 2)

    def has_channels(self, image: TensorName, counts: Sequence[int]) -> TensorName:
        """Whether its count of channels is one of these."""
        beyond = max(counts) + 1
        return self.add(
            "Gather", np.isin(range(beyond + 1), counts), self.add("Min", self.channel_count(image), beyond)
        )

    def cast(self, image: TensorName, dtype: str) -> TensorName:
        return self.add("Cast", image, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def clipped(self, image: TensorName) -> TensorName:
        return self.add("Clip", image, 0.0, 255.0)

    def shifted(self, image: TensorName, bits: int) -> TensorName:
        """`image >> bits`."""
        return self.add("Floor", self.add("Mul", image, 2.0**-bits))

    def half_up(self, image: TensorName, bits: int) -> TensorName:
        """Whole numbers with this many fractional bits, rounded half up."""
        return self.add("Floor", self.add("Add", self.add("Mul", image, 2.0**-bits), 0.5))

    def split_bytes(self, image: TensorName) -> tuple[TensorName, TensorName]:
        """`image >> 8` and `image & 255`."""
        high = self.shifted(image, 8)
        return high, self.add("Sub", image, self.add("Mul", high, 256.0))

    def shifted_by_a_byte(self, weigh: Callable[[TensorName], TensorName], image: TensorName) -> TensorName:
        """`weigh(image) >> 8`, where float32 could not hold `weigh(image)`."""
        high, low = self.split_bytes(image)
        return self.add("Add", weigh(high), self.shifted(weigh(low), 8))

    def picked(self, image: TensorName, axis: int, lines: Indices, fill: Sequence[float] = ()) -> TensorName:
        """These rows, columns or channels. Where one is -1, the fill stands in its place."""
        image = self.add("Gather", image, lines.clip(0), axis=axis)
        is_fill = (lines < 0).reshape(-1, *[1] * (2 - axis))
        return self.add("Where", is_fill, np.array(fill, float), image) if is_fill.any() else image

    def taps(self, image: TensorName, axis: int, index: Indices) -> TensorName:
        """The pixels that each output reads, on one more axis after this one."""
        return self.add("Gather", image, index, axis=axis)

    def products(self, taps: TensorName, axis: int, weights: Floats) -> TensorName:
        return self.add("Mul", taps, weights.reshape(*weights.shape, *[1] * (2 - axis)))

    def total(self, values: TensorName, *axes: int) -> TensorName:
        return self.add("ReduceSum", values, np.array(axes), keepdims=0)

    def weighed(self, taps: TensorName, axis: int, weights: Floats) -> TensorName:
        return self.total(self.products(taps, axis, weights), axis + 1)

    def weighed_in_order(self, taps: TensorName, axis: int, weights: Floats) -> TensorName:
        """For sums that float32 rounds. They depend on their order, which ReduceSum leaves open."""
        products = self.products(taps, axis, weights)
        total, *others = (self.add("Gather", products, tap, axis=axis + 1) for tap in range(weights.shape[1]))
        for each in others:
            total = self.add("Add", total, each)
        return total
