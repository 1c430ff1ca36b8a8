"""The order in which an array of patches holds its picture, from outside.

Three shifted waves give each value its phase, and so its place in the image, whatever the normalising. The places are
then reduced to nested loops with constant strides. A stray patch does not change those, and is later reported as a bug.
"""

from collections.abc import Iterator, Sequence
from math import tau
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, Image, Mask
from resizecheck.pipelines.finding.colours import Run
from resizecheck.pipelines.steps.patches import AXES, Along, Loop, Patches
from resizecheck.pipelines.steps.step import Shape

_MIDDLE, _SWING = 140, 70
_EDGE = 0.015  # of each length. There the border rule, and the wave's own return to its start, spoil the places
_WHOLE_IMAGE = 0.65  # of each length: more than a tile shows
_MOST_LOOPS = 10
_MOST_PAIRS = 1 << 20


class PatchOrder(NamedTuple):
    tiles: Patches
    thumbnail: Patches | None = None
    items: int = 0
    """How many items of the array's first long axis the thumbnail takes; negative if they are the last."""
    item: int = 0
    """The count of values in one."""

    @property
    def is_complete(self) -> bool:
        """Whether the image had several patches along both axes, so that every loop has shown."""
        return all(sum(each.along is axis for each in self.tiles.loops) > 1 for axis in AXES)


def order_of(run: Run, shape: Shape, like: Image) -> PatchOrder | None:
    """`like` is an output on this shape."""
    if (places := _places(run, shape, like)) is None:
        return None
    item = like.size // next((each for each in like.shape if each > 1), 1)
    filled = int(np.flatnonzero(places[2] == places[2]).max()) // item + 1
    items = places[:2, : filled * item].reshape(2, filled, item)
    if count := _thumbnail_items(items) or -_thumbnail_items(items[:, ::-1]):
        cut = (count % filled) * item
        if (first := _patches(places[:, :cut])) and (second := _patches(places[:, cut:])):
            return PatchOrder(second, first, count, item) if count > 0 else PatchOrder(first, second, count, item)
    return PatchOrder(tiles) if (tiles := _patches(places)) else None


def fullest(orders: Sequence[PatchOrder]) -> PatchOrder:
    """Where one image gave just a column of tiles and another just a row, the grid is taken to go row by row."""
    best = max(orders, key=lambda each: (each.is_complete, each.thumbnail is not None, len(each.tiles.loops)))
    outer = {each.tiles.loops[0].along: each for each in orders if each.tiles.loops[0].stride > 1}
    if best.is_complete or not outer.keys() >= set(AXES):
        return best
    (down, *inner), across = outer[Along.ROWS].tiles.loops, outer[Along.COLUMNS].tiles.loops[0]
    inner = [each if each.turns else each._replace(turns=across.stride // each.stride) for each in inner]
    return outer[Along.ROWS]._replace(tiles=Patches((down, across, *inner)))


def _places(run: Run, shape: Shape, like: Image) -> Floats | None:
    """For each value its row and its column, as shares of the image, and its colour. NaN where there is none."""
    rows, columns = ((np.arange(length, dtype=np.float32) + 0.5) / length * tau for length in shape)
    cycles = int(np.clip(np.sqrt(like.size / 3) / 24, 2, 32))
    places: Image = np.empty((3, like.size), np.float32)
    for axis, angles in enumerate((rows[:, None, None], columns[None, :, None])):
        coarse, fine = (_phases(run, shape, angles * count, like) for count in (1, cycles))
        if coarse is None or fine is None:
            return None
        places[axis] = (fine + np.rint(coarse * cycles - fine)) / cycles
        places[axis, (coarse < _EDGE) | (coarse > 1 - _EDGE)] = np.nan
    if coarse is None or (turned := _phases(run, shape, angles + np.arange(3) * tau / 3, like)) is None:
        return None
    places[2] = np.rint((turned - coarse) * 3) % 3
    return places if np.isfinite(places).all(axis=0).any() else None


def _phases(run: Run, shape: Shape, angles: Floats, like: Image) -> Floats | None:
    """In turns."""
    waves = (np.rint(_MIDDLE + _SWING * np.cos(angles + shift * tau / 3)).astype(np.uint8) for shift in range(3))
    outputs = [run(np.ascontiguousarray(np.broadcast_to(each, (*shape, 3)))) for each in waves]
    alike = [each.ravel().astype(np.float32) for each in outputs if each is not None and each.shape == like.shape]
    if len(alike) < 3:
        return None
    first, second, third = alike
    sine, cosine = (third - second) * np.float32(3**0.5), 2 * first - second - third
    phases = np.arctan2(sine, cosine) / np.float32(tau)
    phases += phases < 0
    strength = np.abs(sine, sine) + np.abs(cosine, cosine)
    phases[~(strength > np.nanmax(strength) / 10)] = np.nan
    return np.asarray(phases)


def _thumbnail_items(items: Floats) -> int:
    """How many items at the start show the whole image, more coarsely than the rest does. `items` has their places."""
    low, high = np.fmin.reduce(items, 2), np.fmax.reduce(items, 2)
    spans = np.fmax.accumulate(high, 1) - np.fmin.accumulate(low, 1)
    count = int((spans > _WHOLE_IMAGE * spans[:, -1:]).all(axis=0).argmax()) + 1
    if count > 1:  # it is cut into patches itself, and ends where the rows start again
        rows = np.flatnonzero(np.isfinite(low[0]))
        restarts = rows[1:][np.abs(np.diff(low[0, rows])) > _WHOLE_IMAGE / 2]
        count = int(restarts[0]) if len(restarts) else len(low[0])
    if 2 * count > len(low[0]):
        return 0
    areas = (high - low).prod(axis=0) / np.isfinite(items).all(axis=0).sum(axis=1)
    own, rest = (each[np.isfinite(each)] for each in (areas[:count], areas[count:]))
    return count if own.size and rest.size and np.median(own) > 1.3 * np.median(rest) else 0


def _patches(places: Floats) -> Patches | None:
    found = list(_loops(places))[::-1]
    loops = [Loop(along, turns) for along, turns, _ in found]
    for axis in AXES:
        numbers = sorted((n for n, each in enumerate(found) if each[0] is axis), key=lambda n: abs(found[n][2]))
        if not (numbers and found[numbers[0]][2]):
            return None
        covered = 1
        for number in numbers:
            seen = abs(found[number][2] / found[numbers[0]][2])
            stride = covered if abs(seen - covered) < 0.6 + covered / 500 else round(seen)
            if not covered / 2 <= stride <= covered:  # pixels would be left out, or it is no grid of patches
                return None
            loops[number] = Loop(axis, 0 if number == numbers[-1] else found[number][1], stride)
            covered += (found[number][1] - 1) * stride
    channels = sum(each.along is Along.CHANNELS for each in loops)
    return Patches(tuple(loops)) if channels < 2 and len(loops) < _MOST_LOOPS else None


def _loops(places: Floats) -> Iterator[tuple[Along, int, float]]:
    """From the innermost out: what each moves along, its turns, and how far one turn moves."""
    for _ in range(_MOST_LOOPS):
        is_known = np.asarray(np.isfinite(places).all(axis=0))
        pairs = np.flatnonzero(is_known[:-1:2] & is_known[1::2]) * 2
        if not len(pairs):
            return
        pairs = pairs[:: len(pairs) // _MOST_PAIRS * 2 + 1]
        moves = places[:, pairs + 1] - places[:, pairs]
        typical = np.median(moves[:2], axis=1)
        axis = int(np.abs(typical).argmax())
        if np.mean(moves[2] != 0) > 0.5:
            along, turns, stride = Along.CHANNELS, 3, 0.0
        else:
            along = AXES[axis] if abs(typical[axis]) > 1e-6 else Along.COPIES
            turns, stride = _run_of(places, is_known, axis, float(typical[axis]) * (along is not Along.COPIES))
        yield along, turns, stride
        places = _folded(places, turns, axis, stride, keeps_colour=along is not Along.CHANNELS)


def _run_of(places: Floats, is_known: Mask, axis: int, stride: float) -> tuple[int, float]:
    """For how many values the places usually go on by about this stride, and its mean."""
    known = np.flatnonzero(is_known)
    gaps, moves = np.diff(known), np.diff(places[:, known])
    goes_on = (moves[2] == 0) & (np.abs(moves[1 - axis]) <= max(abs(stride) / 2, 1e-6))
    if stride:
        excess = moves[axis] / np.float32(stride) - gaps
        goes_on &= (excess > -0.73 - gaps / 50) & (excess < 1.2 + gaps / 50)
    else:
        goes_on &= np.abs(moves[axis]) <= 1e-6
    runs = np.bincount(np.diff([known[0], *known[1:][~goes_on].tolist()]).astype(np.int64), minlength=1)
    turns = len(runs) - 1 - int(runs[::-1].argmax()) if runs.any() else places.shape[1]
    return max(turns, 2), float(moves[axis, goes_on].sum(dtype=np.float64) / max(gaps[goes_on].sum(), 1))


def _folded(places: Floats, turns: int, axis: int, stride: float, *, keeps_colour: bool) -> Floats:
    """The place at which each run of this loop starts."""
    if short := -places.shape[1] % turns:
        places = np.pad(places, [(0, 0), (0, short)], constant_values=np.nan)
    runs = places.reshape(3, -1, turns)
    is_known = np.isfinite(runs).all(axis=0)
    counts = is_known.sum(axis=1)
    starts = np.where(is_known, runs, 0).sum(axis=2, dtype=np.float64) / counts
    starts[axis] -= stride * (is_known @ np.arange(turns, dtype=np.float32)) / counts
    starts[2] = np.rint(starts[2]) * keeps_colour
    return np.asarray(starts)
