"""Holds a mask to the picture. Each label says which cell of the given mask it is from, and from which kind of line."""

from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, Image, Indices, Mask
from resizecheck.cases.targets import BANDS, bands_of, label_numbers, labels_of
from resizecheck.pipelines.steps.step import Shape
from resizecheck.pipelines.targets.coordinates import largest_offset
from resizecheck.pipelines.targets.geometry import Geometry
from resizecheck.pipelines.targets.placement import Placement, Put

_USUAL_FILLS = (0, 114, 128, 255)
_LINES = 24  # rows and columns that are looked at in full
_TIE, _FIXED_POINT = 0.01, 2**-16  # pixels of the input, and what each output may add to that
_NOTABLE, _TELLING = 0.25, 200  # pixels off, and pixels looked at


class _Seen(NamedTuple):
    """Some pixels of a mask."""

    points: Floats
    labels: Floats
    numbers: Indices
    """Those of the labels among the given ones, or -1."""


def plane_of(output: Image, shape: Shape) -> Image | None:
    """None unless it is one plane of numbers, or a plane for each class. `shape` is the picture's."""
    lengths = [each for each in output.shape if each > 1]
    if output.dtype.kind != "U" and len(lengths) == 3 and list(shape) in (lengths[1:], lengths[:2]):
        return np.asarray(output.reshape(lengths).argmax(axis=0 if lengths[1:] == list(shape) else 2))
    if output.dtype.kind == "U" or len(lengths) > 2 or output.ndim < 2 or not output.size:
        return None
    if lengths == [each for each in shape if each > 1]:
        return output.reshape(shape)
    return output.reshape(lengths if len(lengths) == 2 else output.shape[-2:])


def placement_of(output: Image, geometry: Geometry, usual: Placement | None) -> Placement:
    """`usual` is how the pipeline has put it before."""
    if (mask := plane_of(output, geometry.shape)) is None:
        return Placement(Put.UNCHECKED)
    seen, shape = _looked_at(mask, geometry.given), (len(mask), mask.shape[1])
    # It may cover the same frame with fewer pixels.
    is_alike = abs(shape[0] / geometry.shape[0] - shape[1] / geometry.shape[1]) <= 1 / min(geometry.shape)
    is_own = shape == geometry.shape or (
        is_alike and (shape != geometry.given or bool(usual and usual.put is not Put.MISSES))
    )
    own = geometry.stretched_to(shape) if is_own and shape != geometry.shape else geometry
    if is_own and (placement := _near(seen, own, usual.relabels if usual else {})):
        return placement
    offset = _offset(seen, own)
    inside = _is_inside(seen, own) | (not is_own)
    if len(set(seen.labels[inside & (seen.numbers < 0)])) > 2:
        return Placement(Put.BLENDED)
    if len(set(seen.labels[inside])) == 1 and is_own:
        return Placement(Put.ONE_LABEL)
    for missing, meant in geometry.mistakes():
        if _picks(seen, meant._replace(shape=shape), _reach_of(geometry), is_rough=True):
            return Placement(Put.MISSES if missing else Put.MIRRORED, offset, missing)
    swapped = own.otherwise(own.matrix[::-1], own.shift[::-1])._replace(shape=own.shape[::-1])
    if shape == geometry.shape[::-1] and (not is_own or _picks(seen, swapped, _reach_of(own), is_rough=True)):
        return Placement(Put.SWAPPED, offset)
    return Placement(Put.OFF if is_own else Put.OTHER_SIZE, offset)


def _near(seen: _Seen, geometry: Geometry, relabels: Mapping[int, float]) -> Placement | None:
    """None if it is further off than picking explains."""
    reach = _TIE + max(geometry.shape) * _FIXED_POINT + geometry.slack / geometry.scales.min()
    halves = np.where(np.abs(geometry.scales - 1) < 1e-3, 0, 0.5)
    shifts = [np.zeros(2), *(halves * signs for signs in product((1, -1), repeat=2))]
    for takes_others, shift in product((False, True), shifts):
        table = _relabelling(seen, geometry.moved(shift), reach, relabels) if takes_others else {}
        if table or (not takes_others and _picks(seen, geometry.moved(shift), reach)):
            put = Put.LEGACY_NEAREST if shift.any() else Put.RELABELLED if table else Put.RIGHT
            return Placement(put, (shift[0], shift[1]), relabels=table)
    if not _picks(seen, geometry, _reach_of(geometry), is_rough=True):
        return None
    offset = _mean_offset(seen, geometry)
    if _may_pick_twice(geometry):
        is_centred = max(map(abs, offset)) <= _NOTABLE + geometry.slack
        return Placement(Put.RIGHT) if is_centred else Placement(Put.SLIGHTLY_OFF, offset)
    return Placement(Put.SLIGHTLY_OFF if max(map(abs, offset)) < 0.9 * max(1, *geometry.scales) else Put.OFF, offset)


def _may_pick_twice(geometry: Geometry) -> bool:
    """As a resize and then a turn do. That strays by up to a pixel, and need not lean to any side."""
    return geometry.follows is not None or sum(each.step.stage == "resize" for each in geometry.places) > 1


def _reach_of(geometry: Geometry) -> float:
    """In pixels of the input, how far picking may stray: by one of those or of the picture's, for each pick."""
    return (1 + _may_pick_twice(geometry) + geometry.slack) * max(1, 1 / float(geometry.scales.min()))


def _mean_offset(seen: _Seen, geometry: Geometry) -> tuple[float, float]:
    """The shift of up to two pixels that puts most pixels into the right cell."""
    inside, offset = _is_inside(seen, geometry, _reach_of(geometry)), np.zeros(2)
    points, cells = seen.points[inside], seen.numbers[inside] // 4
    sizes, last = np.arange(-8, 9) / 4 * max(1, *geometry.scales), np.array(geometry.given[::-1]) - 1
    for axis in np.eye(2):
        origins = (geometry.moved(offset + size * axis).origins(points).astype(int).clip(0, last) for size in sizes)
        wrong = np.array([np.count_nonzero(_numbers_at(each, geometry.given) // 4 != cells) for each in origins])
        offset += axis * sizes[wrong == wrong.min()].mean()
    return offset[0], offset[1]


def _numbers_of(labels: Image, given: Shape) -> Indices:
    numbers, is_label = np.full(256, -1), np.isin(labels, np.arange(256))
    numbers[labels_of(*given)] = range(4 * BANDS**2)
    return np.where(is_label, numbers[np.where(is_label, labels, 0).astype(int)], -1)


def _looked_at(mask: Image, given: Shape) -> _Seen:
    rows, columns = (np.unique(np.linspace(0, each - 1, _LINES).astype(int)) for each in mask.shape)
    grids = np.meshgrid(rows, np.arange(mask.shape[1])), np.meshgrid(np.arange(len(mask)), columns)
    down, across = (np.concatenate([grid[axis].ravel() for grid in grids]) for axis in (0, 1))
    labels = mask[down, across].astype(np.float64)
    return _Seen(np.stack([across, down], axis=1) + 0.5, labels, _numbers_of(labels, given))


def _is_inside(seen: _Seen, geometry: Geometry, reach: float = 0.0) -> Mask:
    """What fills a pad is free, and so is the pixel beside it."""
    return geometry.shows(seen.points, reach * geometry.scales)


def _sources(seen: _Seen, geometry: Geometry, reach: float) -> tuple[Mask, list[Indices]]:
    """The pixels inside the picture; and the least and the greatest column and row that each may be from."""
    inside = _is_inside(seen, geometry, reach)
    origins, last = geometry.origins(seen.points[inside]), np.array(geometry.given[::-1]) - 1
    return inside, [np.floor(origins + each).astype(int).clip(0, last) for each in (-reach, reach)]


def _picks(seen: _Seen, geometry: Geometry, reach: float, *, is_rough: bool = False) -> bool:
    """Whether each label is that of a pixel within this reach of where it should be from."""
    inside, (low, high) = _sources(seen, geometry, reach)
    numbers = seen.numbers[inside]
    if (numbers < 0).any() or (is_rough and len(numbers) < min(_TELLING, len(inside) / 10)):
        return False
    for axis, band, is_odd in ((1, numbers // 4 % BANDS, numbers % 2), (0, numbers // 4 // BANDS, numbers // 2 % 2)):
        first, last, bands = low[:, 1 - axis], high[:, 1 - axis], bands_of(geometry.given[axis], axis)
        if ((band < bands[first]) | (band > bands[last]) | ((first == last) & (first % 2 != is_odd))).any():
            return False
    return True


def _numbers_at(pixels: Indices, given: Shape) -> Indices:
    return np.asarray(label_numbers(pixels[:, 1], pixels[:, 0], *given))


def _relabelling(seen: _Seen, geometry: Geometry, reach: float, known: Mapping[int, float]) -> Mapping[int, float]:
    """What each given label becomes, if that is always the same. A mask of one label throughout has lost them."""
    inside, (low, high) = _sources(seen, geometry, reach)
    labels, table = seen.labels[inside], np.full(256, np.nan)
    table[list(known)] = list(known.values())
    choices = (np.where(each, high, low) for each in product((False, True), repeat=2))
    given = labels_of(*geometry.given)[[_numbers_at(each, geometry.given) for each in choices]]
    is_sure = given[0] == given[-1]
    if not known and (is_sure.sum() < max(len(labels) / 2, _TELLING) or len(set(labels)) < 2):
        return {}
    table[given[0][is_sure]] = np.where(np.isnan(table[given[0]]), labels, table[given[0]])[is_sure]
    holds = ((table[given] == labels) | np.isnan(table[given])).any(axis=0).all()
    return {label: table[label] for label in range(256) if np.isfinite(table[label])} if holds else {}


def _offset(seen: _Seen, geometry: Geometry) -> tuple[float, float]:
    """From where the picture has the cells to where the mask has them."""
    rows, columns = np.indices((BANDS, BANDS)).reshape(2, -1)
    edges = [np.searchsorted(bands_of(geometry.given[axis], axis), np.arange(BANDS + 1)) for axis in (0, 1)]
    starts, ends = (np.stack([edges[1][columns + n], edges[0][rows + n]], axis=1) for n in (0, 1))
    low, high = geometry.shown()
    corners = np.array([geometry.sent(each.astype(np.float64)) for each in (starts, ends)])
    is_whole = ((corners > low + 1) & (corners < high - 1)).all(axis=(0, 2))
    gaps = _extents(seen) - corners.mean(axis=0)
    gaps = gaps[np.isfinite(gaps).all(axis=1) & (is_whole | ~is_whole.any())]
    return largest_offset(np.trunc(gaps + 0.4 * np.sign(gaps)))


def _extents(seen: _Seen) -> Floats:
    """For each cell, the point midway between its outermost pixels, or NaN."""
    is_label = (seen.numbers >= 0) & ~np.isin(seen.labels, _USUAL_FILLS)
    cells, low, high = seen.numbers[is_label] // 4, *np.full((2, BANDS**2, 2), np.nan)
    np.fmin.at(low, cells, seen.points[is_label])
    np.fmax.at(high, cells, seen.points[is_label])
    return np.asarray((low + high) / 2)


def offset_between(first: Image, second: Image, given: Shape) -> tuple[float, float]:
    """From the cells of one mask to those of another."""
    gaps = _extents(_looked_at(second, given)) - _extents(_looked_at(first, given))
    return largest_offset(gaps[np.isfinite(gaps).all(axis=1)])


def differ_only_inside(first: Image, second: Image, geometry: Geometry) -> bool:
    """Whether two masks of the picture's shape agree wherever it does not show the input."""
    rows, columns = np.nonzero(first != second)
    return bool(geometry.shows(np.stack([columns, rows], axis=1).astype(np.float64) + 0.5).all())


def outline(mask: Image, given: Shape) -> Mask:
    """The pixels at which one cell ends and another begins. Where the labels are new ones, there are none."""
    numbers = _numbers_of(mask, given)
    cells = numbers // 4
    edges = (np.diff(cells, axis=0, prepend=cells[:1]) != 0) | (np.diff(cells, prepend=cells[:, :1]) != 0)
    return np.asarray(edges & (edges.mean() < 0.5))
