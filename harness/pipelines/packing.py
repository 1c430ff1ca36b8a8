"""Between the array that a pipeline returns and the planes of its picture, and of a thumbnail that shares it."""

from collections.abc import Sequence
from math import prod

import numpy as np

from resizecheck.base.arrays import Floats, Image
from resizecheck.pipelines.steps.layout import Layout, Varying
from resizecheck.pipelines.steps.patches import Patches
from resizecheck.pipelines.steps.step import the
from resizecheck.pipelines.steps.thumbnail import Thumbnail
from resizecheck.pipelines.walk import Walk


def planes_in(walk: Walk, output: Image) -> list[Floats]:
    """Those of the picture, and then of its thumbnail. None if the output is not laid out as the walk says."""
    if not walk.chain.patches:
        return [] if (planes := walk.chain.layout.planes(output)) is None else [planes]
    if output.shape != array_shape(walk) or not all(map(_is_covered, walk.parts)):
        return []
    values = output.ravel()
    return [
        the(part.chain.steps, Patches).unpacked(values[span], part.output_shape).astype(np.float64)
        for part, span in zip(walk.parts, _spans(walk), strict=True)
    ]


def packed(walk: Walk, parts: Sequence[Image]) -> Image:
    """The array of patches that holds these planes. It has one axis if they do not fit the walk's layout."""
    spans, shape = _spans(walk), array_shape(walk)
    length = max(prod(shape), *(span.stop for span in spans))
    values = np.full(length, the(walk.chain.steps, Patches).fill, parts[0].dtype)
    for part, span, planes in zip(walk.parts, spans, parts, strict=True):
        values[span] = the(part.chain.steps, Patches).packed(planes)
    return values.reshape(shape) if length == prod(shape) else values


def array_shape(walk: Walk) -> tuple[int, ...]:
    """That of the output."""
    layout, patches = walk.chain.layout, walk.chain.patches
    if patches is None:
        return tuple(layout.array_shape(walk.output_shape))
    rows, columns = patches.grid_of(walk.output_shape)
    known: dict[object, int] = {Varying.ROWS: rows, Varying.COLUMNS: columns, Varying.ALL: 1}
    lengths = [known[each] if isinstance(each, Varying) else each for each in layout.lengths]
    if Varying.ALL in layout.lengths:
        lengths[layout.lengths.index(Varying.ALL)] = -(-max(span.stop for span in _spans(walk)) // prod(lengths))
    elif max(span.stop for span in _spans(walk)) > prod(lengths):
        return (max(span.stop for span in _spans(walk)),)
    return tuple(lengths)


def side_by_side(parts: Sequence[Floats]) -> Floats:
    """One picture of the tiles and their thumbnail. The shorter one's last row is repeated."""
    height = max(each.shape[1] for each in parts)
    if len(parts) == 1:
        return parts[0]
    return np.concatenate([np.pad(each, [(0, 0), (0, height - each.shape[1]), (0, 0)], "edge") for each in parts], 2)


def _is_covered(walk: Walk) -> bool:
    patches = the(walk.chain.steps, Patches)
    return patches.shape_of(grid := patches.grid_of(walk.output_shape)) == walk.output_shape and min(grid) > 0


def _spans(walk: Walk) -> list[slice]:
    """Where the values of each part lie."""
    patches = [the(part.chain.steps, Patches) for part in walk.parts]
    counts = [
        each.block * prod(each.grid_of(part.output_shape)) for each, part in zip(patches, walk.parts, strict=True)
    ]
    if len(counts) == 1:
        return [slice(0, counts[0])]
    order = -1 if the(walk.chain.steps, Thumbnail).is_first else 1
    first, second = counts[::order]
    start = _padded(first, walk.chain.layout)
    return [slice(0, first), slice(start, start + second)][::order]


def _padded(count: int, layout: Layout) -> int:
    return -(-count // layout.item) * layout.item if Varying.ALL in layout.lengths else count
