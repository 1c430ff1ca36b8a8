"""Says where an output departs from its steps, or from another: which patch, which row, or by what shift."""

from collections.abc import Sequence

import numpy as np

from resizecheck.base.arrays import Floats, Image, Mask
from resizecheck.base.causes import Cause, CauseCode
from resizecheck.oracles.bounds import MOST_LEVELS
from resizecheck.pipelines.packing import packed
from resizecheck.pipelines.steps.step import point_map, spelled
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


def wrong_place(walk: Walk, planes: Floats) -> str:
    """A row or a column that repeats its neighbour, or else the part of the picture that is wrong, if that is small."""
    if not (wrong := _wrong(walk, planes)).any():
        return ""
    spans = []
    for axis, noun in enumerate(("row", "column")):
        lines, shares = np.moveaxis(planes, axis + 1, 0), wrong.mean(axis=1 - axis)
        first, (start, *_, end) = int((shares > shares.max() / 2).argmax()), np.flatnonzero(shares).repeat(2)
        for other in (first - 1, first + 1):
            if 0 <= other < len(lines) and shares[first] > 0.3 and np.array_equal(lines[first], lines[other]):
                return f"{noun} {first} of the picture repeats {noun} {other}"
        spans.append(f"{noun} {start}" if start == end else f"{noun}s {start} to {end}")
    row, column = map(int, np.unravel_index(wrong.argmax(), wrong.shape))
    if patches := walk.chain.patches:
        name, rows, columns = patches.piece_at(row, column, wrong.shape)
        if wrong[rows, columns].sum() == wrong.sum():
            return f"only {name} is wrong"
    is_small = wrong.any(axis=0).mean() * wrong.any(axis=1).mean() < 0.5
    return f"the wrong values are in {' and '.join(spans)} of the picture" if is_small else ""


def stray_value(walk: Walk, parts: Sequence[Floats], output: Image) -> str:
    """A value among patches that the picture does not account for: a copy that differs, or one in the padding."""
    if not walk.chain.patches or output.size == sum(each.size for each in parts):
        return ""
    right = packed(walk, [each.astype(output.dtype) for each in parts])
    if not (differ := (right != output) & (output == output)).any():
        return ""
    index = list(map(int, np.unravel_index(differ.argmax(), differ.shape)))
    return f"the value at {index} is not that of its copy, or of the padding"


def landing(walk: Walk) -> tuple[Floats, Floats]:
    """The row and column of the output on which the centre of the image lies, and the scale on each axis."""
    axes = point_map(walk.places)
    centres = [(walk.photo.shape[each.axis] - 1) / 2 for each in axes]
    strides = np.array([each.stride or 1 for each in axes])
    return (np.array(centres) - [each.origin for each in axes]) / strides, 1 / strides


def shift_between(first: Walk, second: Walk) -> Cause:
    """Where the second puts the picture, against the first. In pixels of the output."""
    (our_place, our_scale), (their_place, their_scale) = landing(first), landing(second)
    down, right = (f"{round(each, 3) + 0.0:g}" for each in (their_place - our_place).tolist())
    return Cause(CauseCode.GRID_SHIFT, (down, right, spelled((their_scale / our_scale).tolist(), 5)))
