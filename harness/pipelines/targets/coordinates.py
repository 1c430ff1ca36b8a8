"""Holds boxes and points to the picture. Their order plays no part, since a flip may exchange left and right hands."""

from collections.abc import Iterator

import numpy as np

from resizecheck.base.arrays import Floats, Image
from resizecheck.cases.targets import KEYPOINTS, made_target
from resizecheck.pipelines.targets.geometry import Geometry
from resizecheck.pipelines.targets.placement import Placement, Put

_ROUNDING, _FLOAT32 = 0.01, 1e-6  # pixels, and a share of the largest coordinate
_A_PIXEL = 0.99
_NEVER_TOO_SMALL = 40  # pixels a side. A smaller box may be dropped for its size


def rows_of(name: str, output: Image) -> Floats | None:
    """N x 4 or N x 2. Further columns, such as a label or a visibility, are left out."""
    columns = 2 if name == KEYPOINTS else 4
    if output.dtype.kind == "U" or (output.size and (not output.ndim or output.shape[-1] < columns)):
        return None
    return output.astype(np.float64).reshape(-1, output.shape[-1] if output.size else columns)[:, :columns]


def where_sent(name: str, geometry: Geometry) -> Floats:
    """Where the picture has the given ones. A box that is turned becomes the one around it."""
    given = made_target(name, *geometry.given).astype(np.float64)
    if name == KEYPOINTS:
        return geometry.sent(given)
    corners = geometry.sent(given[:, [[0, 1], [2, 1], [0, 3], [2, 3]]])
    return np.hstack([corners.min(axis=1), corners.max(axis=1)])


def placement_of(name: str, output: Image, geometry: Geometry) -> Placement:
    if (rows := rows_of(name, output)) is None:
        return Placement(Put.UNCHECKED)
    from_centres = geometry.moved(geometry.matrix.sum(axis=1) / 2 - 0.5)
    fits = [_fit(name, rows, each) for each in (geometry, from_centres)]
    if name == KEYPOINTS and any(fits):
        return Placement(Put.RIGHT if all(fits) else Put.FROM_CORNERS if fits[0] else Put.FROM_CENTRES)
    if fits[0]:
        return Placement(Put.LOST if _loses_one(name, rows, geometry) else Put.RIGHT)
    offsets = [_offset(name, rows, each) for each in (geometry, from_centres)[: 2 if name == KEYPOINTS else 1]]
    offset = min(offsets, key=lambda each: max(map(abs, each)))
    for put, detail, read, meant in _mistakes(name, rows, geometry, from_centres):
        if len(read) and _fit(name, read, meant):
            return Placement(put, (0.0, 0.0) if put is Put.OTHER_FORMAT else offset, detail)
    reach, is_whole = max(_A_PIXEL, geometry.scales.max() / 2), bool((rows % 1 == 0).all())
    reach += geometry.scales.max() + 0.02 if is_whole else 0  # they may have been made whole before the resize too
    if any(_fit(name, rows, each._replace(slack=each.slack + reach - _ROUNDING)) for each in (geometry, from_centres)):
        return Placement(Put.ROUNDED if is_whole else Put.SLIGHTLY_OFF, offset)
    return Placement(Put.OFF, offset)


def _mistakes(
    name: str, rows: Floats, geometry: Geometry, from_centres: Geometry
) -> Iterator[tuple[Put, str, Floats, Geometry]]:
    """Each with the rows as they would be read, and the geometry that they would follow."""
    yield Put.AS_INDICES, "", rows, from_centres
    is_flipped = geometry.matrix.sum(axis=1) < 0
    for step in (1, geometry.scales) if is_flipped.any() else ():
        yield Put.FLIPPED_AS_INDICES, "", rows, geometry.moved(-1.0 * is_flipped * step)
    frame = np.resize(geometry.shape[::-1], rows.shape[1])
    for unit, scaled in (("", rows), (" in shares of the picture", rows * frame)):
        if name == KEYPOINTS:
            yield Put.OTHER_FORMAT, f"x and y{unit}", scaled, geometry
            continue
        start, size = scaled[:, :2], scaled[:, 2:]
        yield Put.OTHER_FORMAT, f"corners{unit}", scaled, geometry
        yield Put.OTHER_FORMAT, f"x, y, width and height{unit}", np.hstack([start, start + size]), geometry
        yield Put.OTHER_FORMAT, f"centre and size{unit}", np.hstack([start - size / 2, start + size / 2]), geometry
    if name != KEYPOINTS:
        yield Put.CORNERS_CROSSED, "", np.sort(rows.reshape(-1, 2, 2), axis=1).reshape(-1, 4), geometry
    yield Put.SWAPPED, "", rows.reshape(-1, 2)[:, ::-1].reshape(rows.shape), geometry
    for meant in (geometry, from_centres):
        yield Put.SWAPPED, "", rows, meant._replace(matrix=meant.matrix[::-1, ::-1], shift=meant.shift[::-1], places=())
    yield Put.SWAPPED, "", rows, geometry._replace(matrix=geometry.matrix[::-1, ::-1], places=())
    for missing, meant in geometry.mistakes():
        # Which convention they are counted in does not matter here.
        loose = meant._replace(slack=meant.slack + max(1, meant.scales.max()))
        if not _fit(name, where_sent(name, geometry), loose) or _fit(name, rows, meant):
            yield Put.MISSES if missing else Put.MIRRORED, missing, rows, loose


def _gaps(name: str, rows: Floats, geometry: Geometry) -> Floats:
    """For each row, each given one and each coordinate. What is outside the picture may be clipped to it."""
    right, (low, high) = where_sent(name, geometry), (np.resize(each, rows.shape[1]) for each in geometry.shown())
    least = np.where(right > high - 1, np.minimum(right, high - 1), right)  # some clip to the last pixel's index
    most = np.maximum(right, low)
    return np.asarray(rows[:, None] - rows[:, None].clip(least, most))


def _is_shown(name: str, geometry: Geometry) -> Image:
    right = where_sent(name, geometry)
    low, high = (np.resize(each, right.shape[1]) for each in geometry.shown())
    return np.asarray(((right >= low + 1) & (right <= high - 1)).all(axis=1))


def _fit(name: str, rows: Floats, geometry: Geometry) -> bool:
    """Whether each row is one of the given ones. As many as a crop cuts may be anything, such as 0 or -1."""
    tolerance = _ROUNDING + geometry.slack + _FLOAT32 * np.abs(where_sent(name, geometry)).max()
    is_near, is_shown = (np.abs(_gaps(name, rows, geometry)) <= tolerance).all(axis=2), _is_shown(name, geometry)
    strays = rows[~is_near.any(axis=1)]
    if name == KEYPOINTS:
        are_void = bool((~(strays > 0)).all()) and bool(is_near[:, is_shown].any(axis=0).all())
    else:  # a box that is turned and then clipped, or the other way round, is not the same
        are_void = bool((~(strays[:, 2:] > strays[:, :2])).any(axis=1).all()) or not geometry.is_upright
        are_void &= not len(strays) or bool(is_near[:, is_shown].any(axis=0).all())
    return are_void and len(strays) <= (~is_shown).sum() and len(rows) <= len(is_shown)


def _loses_one(name: str, rows: Floats, geometry: Geometry) -> bool:
    right = where_sent(name, geometry)
    is_large = (right[:, 2:] - right[:, :2] >= _NEVER_TOO_SMALL).all(axis=1)
    is_there = (np.abs(_gaps(name, rows, geometry)) <= 1 + geometry.slack).all(axis=2).any(axis=0)
    return bool((is_large & _is_shown(name, geometry) & ~is_there).any())


def _offset(name: str, rows: Floats, geometry: Geometry) -> tuple[float, float]:
    """Rows are taken in their order if all are there, and else each for the given one that is nearest."""
    if not len(rows):
        return 0.0, 0.0
    gaps = np.nan_to_num(_gaps(name, rows, geometry), posinf=0, neginf=0)
    partners = range(len(rows)) if len(rows) == gaps.shape[1] else np.abs(gaps).sum(axis=2).argmin(axis=1)
    return largest_offset(gaps[range(len(rows)), partners])


def largest_offset(gaps: Floats) -> tuple[float, float]:
    """The x and the y that are furthest from 0."""
    right, down = (float(each[np.abs(each).argmax()]) if len(each) else 0.0 for each in gaps.reshape(-1, 2).T)
    return right, down
