"""Runs an integer model. Whole numbers are held in float64, where every sum that it needs is exact."""

from collections.abc import Callable

import numpy as np

from resizecheck.base.arrays import Floats, Image
from resizecheck.cases import Size
from resizecheck.oracles.integer_taps import Table, picked, single, table_for
from resizecheck.reference.integer_model import (
    LANES,
    RECIPROCAL_BLOCKS,
    SMALL_OUTPUT,
    Blocks,
    Dividing,
    IntegerModel,
    Summing,
)


def predict_levels(model: IntegerModel, planes: Floats, size: Size) -> Floats:
    """The model's output as channels x height x width, from 0 to 255. Callers must not write to it."""
    shape = planes.shape[1:]
    if shape == size:
        return planes
    if model.picks:
        pick = model.picks[-1 if sum(size) > SMALL_OUTPUT else 0]
        return planes.take(picked(pick, shape[0], size[0]), 1).take(picked(pick, shape[1], size[1]), 2)
    if model.premultiplied:
        return _with_alpha(model._replace(premultiplied=False), planes, size)
    if block := block_of(model, shape, size):
        return _block_means(planes, block)
    model = model.for_sizes(shape, size)
    if model.summing is Summing.EACH_PASS:
        return _in_two_passes(model, planes, size)
    rows, columns = tables_for(model, shape, size)
    return _SUMMINGS[model.summing](planes, rows, columns)


def steps_on(model: IntegerModel, shape: Size, size: Size) -> dict[str, str]:
    """What a model's steps come to on one case, in words."""
    if model.picks:
        return model.steps()
    if block := block_of(model, shape, size):
        return {"rounding": "the mean of each block of {}x{} pixels".format(*block)}
    model = model.for_sizes(shape, size)._replace(growing=None, blocks=Blocks.NONE)
    steps, changed = model.steps(), [axis for axis in (0, 1) if shape[axis] != size[axis]]
    if model.weight_bits:
        bits = dict.fromkeys(str(tables_for(model, shape, size)[axis].bits) for axis in changed)
        steps["weights"] = f"{' and '.join(bits)} fractional bits"
    first = "height" if model.is_height_first(shape, size) else "width"
    return steps | {"pass order": f"the {first} first" if len(changed) > 1 else "one pass"}


def tables_for(model: IntegerModel, shape: Size, size: Size) -> tuple[Table, Table]:
    return table_for(model, shape[0], size[0], is_width=False), table_for(model, shape[1], size[1], is_width=True)


def block_of(model: IntegerModel, shape: Size, size: Size) -> Size | None:
    """The block whose plain mean each output is, if the model says so."""
    if model.blocks is Blocks.NONE:
        return None
    steps = [1 / (new / old) for old, new in zip(shape, size, strict=True)]
    block = tuple(map(round, steps))
    is_whole = all(abs(step - length) < 2.0**-52 for step, length in zip(steps, block, strict=True))
    return block if is_whole and (model.blocks is Blocks.WHOLE or block == (2, 2)) else None


def reduction_of(model: IntegerModel, shape: Size, size: Size) -> tuple[Size, tuple[float, ...]]:
    """The block whose mean is taken before the resize, and the height and width that the image then counts as."""
    if not model.reducing_gap:
        return (1, 1), shape
    block = tuple(max(int(old / new / model.reducing_gap), 1) for old, new in zip(shape, size, strict=True))
    return block, tuple(float(single(old / length)) for old, length in zip(shape, block, strict=True))


def fractions_of(model: IntegerModel, block: Size, counts: Image) -> tuple[Floats, Floats]:
    """What a reduction multiplies the sums of this many pixels by, and what it then divides them by."""
    is_cut = np.full(counts.shape, fill_value=True)
    if model.dividing is Dividing.MOSTLY_EXACT:
        is_cut = (counts == block[0] * block[1]) & (block in RECIPROCAL_BLOCKS)
    reciprocals = np.floor(single(2**24) / counts.astype(single)).astype(np.float64)
    return np.where(is_cut, reciprocals, 1.0), np.where(is_cut, 2.0**24, counts)


def levels(sums: Floats, bits: int) -> Floats:
    """Levels from sums that have this many fractional bits: rounded half up, and clipped to 0 and 255."""
    scaled = sums * 2.0**-bits
    scaled += 0.5
    np.floor(scaled, scaled)
    return np.minimum(np.maximum(scaled, 0, out=scaled), 255, out=scaled)


def _block_means(planes: Floats, block: Size) -> Floats:
    channels, height, width = planes.shape
    sums = planes.reshape(channels, height // block[0], block[0], width // block[1], block[1]).sum(axis=(2, 4))
    if block == (2, 2) and channels in (1, 3, 4):
        return levels(sums, 2)
    return np.asarray(np.rint(sums.astype(single) * (single(1) / single(block[0] * block[1]))), np.float64)


def _in_two_passes(model: IntegerModel, planes: Floats, size: Size) -> Floats:
    block, extents = reduction_of(model, planes.shape[1:], size)
    planes = planes if block == (1, 1) else _reduced(model, planes, block)
    shape = planes.shape[1:]
    for place in (-2, -1) if model.is_height_first(shape, size) else (-1, -2):
        if not shape[place] == extents[place] == size[place]:
            table = table_for(model, shape[place], size[place], is_width=False, extent=extents[place])
            planes = levels(table.along(planes, place), table.bits)
    return planes


def _reduced(model: IntegerModel, planes: Floats, block: Size) -> Floats:
    """The rounded mean of each block. A last block that is not full has the mean of what it holds."""
    counts = np.ones((1, *planes.shape[1:]))
    for axis, length in enumerate(block, 1):
        starts = np.arange(0, planes.shape[axis], length)
        planes, counts = np.add.reduceat(planes, starts, axis), np.add.reduceat(counts, starts, axis)
    times, over = fractions_of(model, block, counts)
    return np.asarray((planes + counts // 2) * times // over)


def _with_alpha(model: IntegerModel, planes: Floats, size: Size) -> Floats:
    weighted = np.concatenate([np.floor(planes[:-1] * planes[-1] / 255 + 0.5), planes[-1:]])
    *colours, alpha = predict_levels(model, weighted, size)
    straight = (np.where(alpha, np.minimum(255 * each // np.maximum(alpha, 1), 255), each) for each in colours)
    return np.stack([*straight, alpha])


def _once(planes: Floats, rows: Table, columns: Table) -> Floats:
    return levels(rows.along(columns.along(planes, -1), -2), rows.bits + columns.bits)


def _quarter_levels(planes: Floats, rows: Table, columns: Table) -> Floats:
    sums = np.floor(columns.along(planes, -1) * 2.0**-4)
    products = sums.take(rows.index.T, 1) * (rows.weights.T[:, :, None] * 2.0**-16)
    np.floor(products, products)
    return levels(products[:, 0] + products[:, 1], 2)


def _once_in_vectors(planes: Floats, rows: Table, columns: Table) -> Floats:
    sums = columns.along(planes, -1)
    scaled = (rows.weights * 2.0 ** -(rows.bits + columns.bits))[:, ::-1]
    in_floats = np.rint(_one_by_one(sums.astype(single), rows.index[:, ::-1], scaled, 1)).clip(0, 255)
    channels, _, width = sums.shape
    in_vector = np.arange(width) * channels + np.arange(channels)[:, None, None] < width * channels // LANES * LANES
    return np.where(in_vector, in_floats, levels(rows.along(sums, -2), rows.bits + columns.bits))


def _in_singles(planes: Floats, rows: Table, columns: Table) -> Floats:
    sums = _one_by_one(planes.astype(single), columns.index, columns.weights, 2)
    return np.asarray(np.rint(_one_by_one(sums, rows.index, rows.weights, 1)), np.float64).clip(0, 255)


def _one_by_one(planes: Image, index: Image, weights: Floats, axis: int) -> Image:
    """One pass, summed in float32 in the order of the taps, since that decides the last bit."""
    products = np.moveaxis(planes, axis, 0)[index.T] * weights.T.astype(single)[:, :, None, None]
    total: Image = products[0]
    for each in products[1:]:
        total += each
    return np.moveaxis(total, 0, axis)


_SUMMINGS: dict[Summing, Callable[[Floats, Table, Table], Floats]] = {
    Summing.ONCE: _once,
    Summing.FLOAT64: _once,
    Summing.QUARTER_LEVELS: _quarter_levels,
    Summing.ONCE_IN_VECTORS: _once_in_vectors,
    Summing.FLOAT32: _in_singles,
}
