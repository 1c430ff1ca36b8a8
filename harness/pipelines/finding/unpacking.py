"""Puts a pipeline's patches back together, so that its other steps are found as on any picture."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import log, prod
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, Image
from resizecheck.cases.dtypes import dtype_name
from resizecheck.cases.photos import make_photo
from resizecheck.pipelines.finding.colours import Run
from resizecheck.pipelines.finding.patch_order import PatchOrder, fullest, order_of
from resizecheck.pipelines.steps.layout import AxisOrder, Layout, Varying
from resizecheck.pipelines.steps.patches import AXES, Patches, grids_of
from resizecheck.pipelines.steps.step import Shape

_FOR_THE_ORDER = [(907, 1202), (1311, 1270), (1511, 803), (1709, 2203), (631, 1789)]
_FOR_THE_SHAPE = [(907, 1202), (389, 521), (1511, 803), (631, 1789), (199, 787), (1311, 1270)]
_MOST_BLANK = 3  # patches at the end of a grid that may show nothing but a pad
_ONE_PIXEL = 4  # values
_SURE = 0.05
_SAMPLES = 4  # for each loop within a patch


class Part(NamedTuple):
    """Where the tiles or the thumbnail lie in the output on one size of input."""

    start: int
    grid: Shape
    doubt: float
    """About 0 if a ramp runs through that grid as it should."""


@dataclass
class Unpacker:
    run: Run
    order: PatchOrder
    is_padded: tuple[bool, ...] = (False, False)
    """For the tiles and for the thumbnail, whether its place in the array may be longer than it needs."""
    is_fixed: bool = False
    """The whole array has one shape, whatever it holds."""
    numbers_them: bool = False
    layout: Layout = field(default_factory=Layout)
    _parts: dict[Shape, list[Part]] = field(default_factory=dict)
    _shapes: dict[Shape, tuple[int, ...]] = field(default_factory=dict)
    _lengths: dict[Shape, list[int]] = field(default_factory=dict)

    @classmethod
    def of(cls, run: Run, shape: Shape) -> "Unpacker | None":
        """The pipeline is known to take this shape. None if its output is no regular arrangement of a picture."""
        if (like := run(make_photo(*shape))) is not None and _starts_with_numbers(like):
            inner = cls.of(lambda image: None if (output := run(image)) is None else output[..., 2:], shape)
            if numbered := inner and inner._numbered():
                return numbered
        orders: list[PatchOrder] = []
        for each in [*_FOR_THE_ORDER, shape]:
            if (like := run(make_photo(*each))) is None or not like.size or (each == shape and orders):
                continue
            if (order := order_of(run, each, like)) is None:
                break
            orders.append(order)
            if order.is_complete:
                break
        if not orders:
            return None
        return cls(run, fullest(orders))._with_layout([*_FOR_THE_SHAPE, shape])

    def _numbered(self) -> "Unpacker | None":
        """For one that is given the patches without their numbers, which are then checked with each case."""
        (*outer, last), tiles = self.layout.lengths, self.order.tiles
        if self.order.thumbnail or last != tiles.block or [each.along for each in tiles.loops[:2]] != list(AXES):
            return None
        self.layout, self.numbers_them = self.layout.but(lengths=(*outer, tiles.block + 2)), True
        return self

    @property
    def patches(self) -> list[Patches]:
        return [each for each in self.order[:2] if isinstance(each, Patches)]

    def run_of(self, number: int) -> Run:
        """The pipeline as if it returned the planes of the tiles (0) or of the thumbnail (1)."""

        def run(image: Image) -> Image | None:
            shape, patches = (len(image), image.shape[1]), self.patches[number]
            if not (parts := self.parts_on(shape)) or (output := self.run(image)) is None:
                return None
            start, grid, _ = parts[number]
            if output.shape != self._shapes[shape]:
                return None
            return patches.unpacked(output.ravel()[start:][: patches.block * prod(grid)], patches.shape_of(grid))

        return run

    def is_lone(self, shape: Shape) -> bool:
        """Whether on this size the output is too short to hold both tiles and a thumbnail."""
        return not self.parts_on(shape) and shape in self._shapes and self.order.thumbnail is not None

    def parts_on(self, shape: Shape) -> list[Part]:
        """None if the pipeline does not give them all."""
        if shape not in self._parts:
            self._parts[shape] = self._measured(shape)
        return self._parts[shape]

    def _measured(self, shape: Shape) -> list[Part]:
        ramps = {axis: self._ramp(shape, axis) for axis in dict.fromkeys(map(_quicker_axis, self.patches))}
        found, spans = [], None
        for number, patches in enumerate(self.patches):
            if (ramp := ramps[_quicker_axis(patches)]) is None or not (spans := spans or self._spans(ramp)):
                return []
            values, self._lengths[shape] = ramp.ravel()[spans[number]], [each.stop - each.start for each in spans]
            counts = [len(values) // patches.block] * (len(values) % patches.block == 0)
            if number and patches.block <= _ONE_PIXEL and (known := next(filter(None, self._parts.values()), None)):
                found.append(known[number]._replace(start=spans[number].start))  # a plain thumbnail has one size
                continue
            if self.is_padded[number]:
                filled = int(np.flatnonzero(values).max(initial=0)) // patches.block + 1
                counts = list(range(filled, min(filled + _MOST_BLANK, len(values) // patches.block) + 1))
            if (best := _likeliest_grid(patches, values, counts, shape)) is None:
                return []
            found.append(Part(spans[number].start, best[1], best[0]))
        return found

    def _ramp(self, shape: Shape, axis: int) -> Floats | None:
        """The output on a rising ramp less that on a falling one. It is 0 in a pad."""
        rise = np.linspace(0, 112, shape[axis]).reshape((-1, 1, 1) if axis == 0 else (-1, 1))
        images = (np.broadcast_to(each.round().astype(np.uint8), (*shape, 3)) for each in (135 + rise, 120 - rise))
        rising, falling = (self.run(np.ascontiguousarray(each)) for each in images)
        if rising is None or falling is None or rising.shape != falling.shape or not rising.size:
            return None
        self._shapes[shape] = rising.shape
        return np.asarray(np.nan_to_num(rising.astype(np.float32) - falling.astype(np.float32)))

    def _spans(self, ramp: Floats) -> list[slice]:
        """Of the tiles and of the thumbnail."""
        if self.order.thumbnail is None:
            return [slice(0, ramp.size)]
        item = self.order.item
        end = (int(np.flatnonzero(ramp).max(initial=0)) // item + 1) * item if self.is_fixed else ramp.size
        cut = abs(self.order.items) * item
        if end <= cut:
            return []
        return (
            [slice(cut, end), slice(0, cut)] if self.order.items > 0 else [slice(0, end - cut), slice(end - cut, end)]
        )

    def _with_layout(self, shapes: Sequence[Shape]) -> "Unpacker | None":
        """It is first taken to have no padding. Where an array keeps its length and the grids then vary, it has."""
        taken = [each for each in shapes if self.parts_on(each) or (each in self._lengths)]
        if not taken:
            return None
        is_padded = tuple(
            self.patches[n].block > _ONE_PIXEL
            and len({self._lengths[each][n] for each in taken}) == 1
            and len(
                {parts[n].grid if (parts := self._parts[each]) and parts[n].doubt < _SURE else each for each in taken}
            )
            > 1
            for n in range(len(self.patches))
        )
        self.is_fixed = len(set(self._shapes.values())) == 1 and is_padded[0]
        if any(is_padded):
            self.is_padded, self._parts = is_padded, {}
        grids = {self._shapes[each]: parts[0].grid for each in taken if (parts := self.parts_on(each))}
        if not grids or len({len(each) for each in grids}) > 1 or (like := self.run(make_photo(*taken[0]))) is None:
            return None
        if (lengths := _lengths(grids, is_fixed=self.is_fixed)) is None:
            return None
        self.layout = Layout(
            AxisOrder.PATCHES, dtype=dtype_name(like.dtype), channels=self.order.tiles.channels, lengths=lengths
        )
        return self._with_fill(taken)

    def _with_fill(self, shapes: Sequence[Shape]) -> "Unpacker":
        for shape, (number, patches) in ((shape, each) for shape in shapes for each in enumerate(self.patches)):
            if not (self.is_padded[number] and (parts := self.parts_on(shape))):
                continue
            used = patches.block * prod(parts[number].grid)
            if used < self._lengths[shape][number] and (output := self.run(make_photo(*shape))) is not None:
                fill = float(output.ravel()[parts[number].start + used])
                tiles, *thumbnail = (each.but(fill=fill) for each in self.patches)
                self.order = self.order._replace(tiles=tiles, thumbnail=next(iter(thumbnail), None))
                break
        return self


def _starts_with_numbers(output: Image) -> bool:
    """Whether its first patches begin with 1, 1 and with 1, 2."""
    return output.ndim > 1 and np.array_equal(output.reshape(-1, output.shape[-1] or 1)[:2, :2], [[1, 1], [1, 2]])


def _lengths(grids: dict[tuple[int, ...], Shape], *, is_fixed: bool) -> tuple[int | Varying, ...] | None:
    """The array's shape in general, from the grid that came with each of its shapes."""
    seen = list(zip(*grids, strict=True))
    lengths: list[int | Varying] = [each[0] for each in seen]
    varying = [number for number, each in enumerate(seen) if len(set(each)) > 1]
    counts = dict(zip((Varying.ROWS, Varying.COLUMNS), zip(*grids.values(), strict=True), strict=True))
    if len(varying) > 1:
        for number in varying:
            if (name := next((name for name in counts if counts[name] == seen[number]), None)) is None:
                return None
            lengths[number] = name
    elif not is_fixed:
        lengths[next(iter(varying), next((n for n, each in enumerate(seen) if each[0] > 1), 0))] = Varying.ALL
    return tuple(lengths)


def _quicker_axis(patches: Patches) -> int:
    """Of the two along which the grid runs, the one that the inner loop takes."""
    return AXES.index([each.along for each in patches.loops if not each.turns][-1])


def _likeliest_grid(patches: Patches, ramp: Floats, counts: Sequence[int], given: Shape) -> tuple[float, Shape] | None:
    """The one in which the ramp rises once along the quicker axis, and not at all along the other."""
    shown = ramp[ramp != 0]
    if not shown.size:
        return None
    free = [number for number, each in enumerate(patches.loops) if not each.turns]
    sampling = tuple(slice(None, None, -(-each.turns // _SAMPLES) or 1) for each in patches.loops)

    def cost(grid: Shape) -> float:
        blocks = ramp[: patches.block * prod(grid)].reshape(patches.turns_on(grid))[sampling]
        within = tuple(number for number in range(blocks.ndim) if number not in free)
        means = blocks.sum(axis=within) / np.count_nonzero(blocks, axis=within)
        known = means[np.isfinite(means)]
        line = np.nansum(means, axis=0) / np.isfinite(means).sum(axis=0)
        if not (line := line[np.isfinite(line)]).size:
            return np.inf
        span = max(float(np.ptp(known)), float(np.ptp(shown[:: len(shown) // 9973 + 1])) / 4, 1e-9)
        across = np.abs(np.diff(means, axis=0))
        across = across[np.isfinite(across)].mean() if np.isfinite(across).any() else 0
        turning_back = np.abs(np.diff(line)).sum() - np.ptp(line)
        level = means.shape[1] > 1 and np.ptp(line) < span / 8
        height, width = patches.shape_of(grid)
        oddness = abs(log(height * given[1] / width / given[0])) + (prod(grid) - counts[0])
        return float((across + turning_back) / span + level / 2 + oddness / 200)

    return min(((cost(grid), grid) for count in counts for grid in grids_of(count)), default=None)
