"""Says where an output departs from its steps, or from another: which patch, which row, or by what shift."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, Image, Mask
from resizecheck.base.causes import Cause, CauseCode
from resizecheck.oracles.bounds import MOST_LEVELS
from resizecheck.pipelines.packing import packed
from resizecheck.pipelines.steps.step import AxisMap, Shape, point_map, spelled
from resizecheck.pipelines.walk import Walk


def _levels(walk: Walk, planes: Floats) -> Floats:
    return np.asarray(planes / np.resize(walk.chain.normalize.unit, len(planes))[:, None, None])


def _wrong(walk: Walk, planes: Floats) -> Mask:
    gap = np.abs(_levels(walk, planes - walk.output())).max(axis=0)
    return np.asarray(~(gap <= min(walk.bound, MOST_LEVELS)))


def misplaced_patch(walk: Walk, planes: Floats) -> Cause | None:
    """For the first patch that is wrong, if its values are those that belong to another."""
    if not (patches := walk.chain.patches) or not (wrong := _wrong(walk, planes)).any():
        return None
    row, column = divmod(int(wrong.argmax()), wrong.shape[1])
    name, rows, columns = patches.piece_at(row, column, wrong.shape)
    own, right = _levels(walk, planes[:, rows, columns]), _levels(walk, walk.output())
    tall, wide = own.shape[1:]
    grid = right[:, : len(wrong) // tall * tall, : wrong.shape[1] // wide * wide]
    grid = grid.reshape(len(right), -1, tall, wrong.shape[1] // wide, wide)
    gaps = np.abs(grid - own[:, None, :, None]).max(axis=(0, 2, 4))
    row, column = map(int, np.unravel_index(gaps.argmin(), gaps.shape))
    other = patches.piece_at(row * tall, column * wide, wrong.shape)[0]
    return Cause(CauseCode.MISPLACED_PATCH, (name, other)) if gaps.min() <= MOST_LEVELS and other != name else None


def wrong_place(walk: Walk, planes: Floats) -> tuple[str, bool]:
    """The part of the picture that is wrong, if that is small; and whether it is a line that repeats its neighbour."""
    if not (wrong := _wrong(walk, planes)).any():
        return "", False
    spans = []
    for axis, noun in enumerate(("row", "column")):
        lines, shares = np.moveaxis(planes, axis + 1, 0), wrong.mean(axis=1 - axis)
        first, (start, *_, end) = int((shares > shares.max() / 2).argmax()), np.flatnonzero(shares).repeat(2)
        for other in (first - 1, first + 1):
            if 0 <= other < len(lines) and shares[first] > 0.3 and np.array_equal(lines[first], lines[other]):
                return f"{noun} {first} of the picture repeats {noun} {other}", True
        spans.append(f"{noun} {start}" if start == end else f"{noun}s {start} to {end}")
    row, column = map(int, np.unravel_index(wrong.argmax(), wrong.shape))
    if patches := walk.chain.patches:
        name, rows, columns = patches.piece_at(row, column, wrong.shape)
        if wrong[rows, columns].sum() == wrong.sum():
            return f"only {name} is wrong", False
    is_small = wrong.any(axis=0).mean() * wrong.any(axis=1).mean() < 0.5
    return f"the wrong values are in {' and '.join(spans)} of the picture" if is_small else "", False


def stray_value(walk: Walk, parts: Sequence[Floats], output: Image) -> str:
    """A value among patches that the picture does not account for: a copy that differs, or one in the padding."""
    if not walk.chain.patches or output.size == sum(each.size for each in parts):
        return ""
    right = packed(walk, [each.astype(output.dtype) for each in parts])
    if not (differ := (right != output) & ((right == right) | (output == output))).any():
        return ""
    index = list(map(int, np.unravel_index(differ.argmax(), differ.shape)))
    return f"the value at {index} is not that of its copy, or of the padding"


class Landing(NamedTuple):
    """Where a pipeline puts an image in its picture."""

    centre: Floats
    """The row and the column on which the centre of the image lies."""
    scale: Floats

    @classmethod
    def of(cls, shape: Shape, axes: Sequence[AxisMap]) -> "Landing":
        centres, strides = [(shape[each.axis] - 1) / 2 for each in axes], np.array([each.stride or 1 for each in axes])
        return cls((np.array(centres) - [each.origin for each in axes]) / strides, 1 / strides)

    @classmethod
    def by(cls, walk: Walk) -> "Landing":
        return cls.of(walk.photo.shape, point_map(walk.places))

    def distance(self, other: "Landing", shape: Shape) -> float:
        """In pixels of the picture, the furthest that the two put one point of the image apart."""
        return float((np.abs(self.centre - other.centre) + np.abs(self.scale - other.scale) * shape / 2).max())

    def shift_to(self, other: "Landing", digits: int = 3) -> Cause:
        down, right = (f"{round(each, digits) + 0.0:g}" for each in (other.centre - self.centre).tolist())
        return Cause(CauseCode.GRID_SHIFT, (down, right, spelled((other.scale / self.scale).tolist(), digits + 2)))
