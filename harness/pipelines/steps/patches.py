"""`arrange`, into patches: patches or tiles in any order of axes, merged into blocks or cut up again, tiles that
overlap, copies for the frames of a video, padding to a count, and the numbers of each patch's row and column."""

from collections.abc import Iterator, Sequence
from enum import auto
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.base.words import Word
from resizecheck.pipelines.steps.step import Shape, Step, Steps, spelled

_LEAST_TILE = 96  # pixels a side: anything smaller is called a patch


class Along(Word):
    ROWS, COLUMNS, CHANNELS, COPIES = auto(), auto(), auto(), auto()


class Loop(NamedTuple):
    """One of the nested loops that write a picture's values out one after the other."""

    along: Along
    turns: int
    """0 for the loop that takes the longest strides along the rows or the columns: it goes on to the picture's end."""
    stride: int = 1
    """By how many rows or columns one turn moves."""


AXES = Along.ROWS, Along.COLUMNS


class Patches(Step, frozen=True):
    """It changes no plane. It says in which order their values lie in the array that is returned."""

    name, stage = "patches", "arrange"

    loops: tuple[Loop, ...]
    """The outermost first."""
    fill: float = 0.0
    """The value with which the array is padded to its length, as it is returned."""
    numbered: bool = False
    """Each patch starts with its row and its column in the grid, counted from 1."""

    def _along(self, axis: Along) -> list[Loop]:
        return sorted((each for each in self.loops if each.along is axis), key=lambda each: each.stride)

    def _outer(self, axis: Along) -> tuple[int, int]:
        """The length of what the longest strides along this axis step over, and that stride."""
        *inner, outer = self._along(axis)
        return 1 + sum((each.turns - 1) * each.stride for each in inner), outer.stride

    @property
    def block(self) -> int:
        """The count of values for each row and column of the grid."""
        return int(np.prod([each.turns for each in self.loops if each.turns])) + 2 * self.numbered

    def grid_of(self, shape: Shape) -> Shape:
        """The rows and columns of patches that fit into a picture of this shape."""
        rows, columns = (
            max((length - size) // stride + 1, 0)
            for length, (size, stride) in zip(shape, map(self._outer, AXES), strict=True)
        )
        return rows, columns

    def shape_of(self, grid: Shape) -> Shape:
        """The picture that this grid covers."""
        height, width = (
            size + (n - 1) * stride for n, (size, stride) in zip(grid, map(self._outer, AXES), strict=True)
        )
        return height, width

    def turns_on(self, grid: Shape) -> list[int]:
        return [each.turns or grid[AXES.index(each.along)] for each in self.loops]

    def _view(self, planes: Image) -> Image:
        steps = dict(zip((Along.CHANNELS, *AXES, Along.COPIES), (*planes.strides, 0), strict=True))
        strides = [steps[each.along] * each.stride for each in self.loops]
        return np.ndarray(self.turns_on(self.grid_of(planes.shape[1:])), planes.dtype, planes, strides=strides)

    def packed(self, planes: Image) -> Image:
        """The values in their order, along one axis."""
        values = self._view(np.ascontiguousarray(planes))
        if not self.numbered:
            return values.ravel()
        numbers = np.indices(values.shape[:2], values.dtype).reshape(2, -1).T + 1
        return np.concatenate([numbers, values.reshape(len(numbers), -1)], axis=1).ravel()

    def unpacked(self, values: Image, shape: Shape) -> Image:
        """Where several values show one pixel, the last stands."""
        planes = np.zeros((self.channels, *shape), values.dtype)
        view = self._view(planes)
        view[...] = (values.reshape(-1, self.block)[:, 2:] if self.numbered else values).reshape(view.shape)
        return planes

    @property
    def channels(self) -> int:
        return next((each.turns for each in self.loops if each.along is Along.CHANNELS), 1)

    def piece_at(self, row: int, column: int, shape: Shape) -> tuple[str, slice, slice]:
        """The smallest patch or tile around this pixel: its name, and its rows and columns."""
        sizes = [next(iter(self._along(axis))).turns or length for axis, length in zip(AXES, shape, strict=True)]
        place = [at // size for at, size in zip((row, column), sizes, strict=True)]
        rows, columns = (slice(at * size, (at + 1) * size) for at, size in zip(place, sizes, strict=True))
        return f"the {_noun(sizes)} in row {place[0]}, column {place[1]}", rows, columns

    def words(self, later: Steps) -> str:
        nouns, sizes = ["", ""], []
        levels = max(len(self._along(axis)) for axis in AXES)
        for level in range(1, levels):
            size = [self._size_at(axis, level) for axis in AXES]
            noun = _noun(size) if _noun(size) not in nouns else "block" if "block" not in nouns else f"block {level}"
            nouns.insert(level, noun)
            sizes.append(f"{noun.replace('patch', 'patche')}s of {size[0] or 'all rows'}x{size[1] or 'all columns'}")
        overlap = [size - stride for size, stride in map(self._outer, AXES)]
        cut = " in ".join(sizes) + f" that overlap by {spelled(overlap, 6)}" * any(overlap) if sizes else "whole"

        cut += ", each after its row and column" * self.numbered

        def name(loop: Loop) -> str:
            if loop.along in AXES:
                return f"{nouns[self._along(loop.along).index(loop)]} {loop.along.removesuffix('s')}".strip()
            return "channel" if loop.along is Along.CHANNELS else f"{loop.turns} copies"

        return f"{cut}, in the order {', '.join(map(name, self.loops))}" + f", padded with {self.fill:g}" * bool(
            self.fill
        )

    def _size_at(self, axis: Along, level: int) -> int:
        """The length that the loops under this level cover; 0 for the whole picture's."""
        inner = self._along(axis)[:level]
        return 1 + sum((each.turns - 1) * each.stride for each in inner) if all(e.turns for e in inner) else 0

    def code(self, later: Steps, libraries: Sequence[str]) -> list[str] | None:
        counts = [
            f"{axis} = (image.shape[{number}] - {size}) // {stride} + 1"
            for number, axis in enumerate(AXES)
            for size, stride in [self._outer(axis)]
        ]
        names = {Along.ROWS: "down", Along.COLUMNS: "across", Along.CHANNELS: "channel", Along.COPIES: "0"}
        turns = ", ".join(str(each.turns or each.along) for each in self.loops)
        strides = ", ".join(f"{each.stride} * " * (each.stride > 1) + names[each.along] for each in self.loops)
        lines = [*counts, "down, across, channel = image.strides", f"strides = {strides}"]
        lines.append(f"image = np.lib.stride_tricks.as_strided(image, ({turns}), strides).ravel()")
        return None if self.fill or self.numbered else lines


def grids_of(count: int) -> Iterator[Shape]:
    """All that have this many patches."""
    for rows in range(1, int(count**0.5) + 1):
        if count % rows == 0:
            yield from dict.fromkeys([(rows, count // rows), (count // rows, rows)])


def _noun(size: Sequence[int]) -> str:
    return "tile" if min(size) >= _LEAST_TILE or not min(size) else "patch"
