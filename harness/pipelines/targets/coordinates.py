"""Holds boxes and points to the picture. Their order plays no part, since a flip may exchange left and right hands."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, Image, Mask
from resizecheck.cases.targets import KEYPOINTS, made_target
from resizecheck.pipelines.targets.geometry import Geometry
from resizecheck.pipelines.targets.placement import Placement, Put

_ROUNDING, _FLOAT32 = 0.01, 1e-6  # pixels, and a share of the largest coordinate
_A_PIXEL, _TELLS_CONVENTIONS = 0.99, 0.3
_MANY = 20
_TINY, _SMALL = 3, 40  # pixels a side, below which boxes are often dropped, and sometimes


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
    counted = [geometry, from_centres] if name == KEYPOINTS else [geometry]
    if fitting := [each for each in counted if _is_near(name, rows, each)]:
        sound = (
            Put.RIGHT
            if len(fitting) == len(counted)
            else Put.FROM_CORNERS
            if fitting[0] is geometry
            else Put.FROM_CENTRES
        )
        return Placement(_loss(name, rows, fitting[0]) or sound)
    offset = min((_offset(name, rows, each) for each in counted), key=lambda each: max(map(abs, each)))
    for put, detail, read, meant in _other_conventions(name, rows, geometry, from_centres):
        if (put is Put.OTHER_FORMAT or geometry.slack < _TELLS_CONVENTIONS) and _fit(name, read, meant):
            return Placement(put, (0.0, 0.0) if put is Put.OTHER_FORMAT else _offset(name, rows, geometry), detail)
    reach, is_whole = max(_A_PIXEL, geometry.scales.max() / 2), bool((rows % 1 == 0).all())
    reach *= 1 if geometry.is_upright else 2  # a turn has a centre, which may be counted in either way too
    reach += geometry.scales.max() + 0.02 if is_whole else 0  # they may have been made whole before the resize too
    if any(_fit(name, rows, each._replace(slack=each.slack + reach - _ROUNDING)) for each in counted):
        return Placement(Put.ROUNDED if is_whole else Put.SLIGHTLY_OFF, offset)
    named = (each for each in _mistakes(name, rows, geometry, from_centres) if _fit(name, each.rows, each.geometry))
    put, detail, *_ = next(named, (Put.OFF, ""))
    return Placement(put, offset, detail)


class _Guess(NamedTuple):
    """A way to put them, with the rows as they are then read, and the geometry that they then follow."""

    put: Put
    detail: str
    rows: Floats
    geometry: Geometry


def _other_conventions(name: str, rows: Floats, geometry: Geometry, from_centres: Geometry) -> Iterator[_Guess]:
    yield _Guess(Put.AS_INDICES, "", rows, from_centres)
    is_flipped = geometry.matrix.sum(axis=1) < 0
    for step in (1, geometry.scales) if is_flipped.any() else ():
        yield _Guess(Put.FLIPPED_AS_INDICES, "", rows, geometry.moved(-1.0 * is_flipped * step))
    frame = np.resize(geometry.shape[::-1], rows.shape[1])
    for unit, scaled in (("", rows), (" in shares of the picture", rows * frame)):
        if name == KEYPOINTS:
            yield _Guess(Put.OTHER_FORMAT, f"x and y{unit}", scaled, geometry)
            continue
        start, size = scaled[:, :2], scaled[:, 2:]
        yield _Guess(Put.OTHER_FORMAT, f"corners{unit}", scaled, geometry)
        yield _Guess(Put.OTHER_FORMAT, f"x, y, width and height{unit}", np.hstack([start, start + size]), geometry)
        yield _Guess(
            Put.OTHER_FORMAT, f"centre and size{unit}", np.hstack([start - size / 2, start + size / 2]), geometry
        )


def _mistakes(name: str, rows: Floats, geometry: Geometry, from_centres: Geometry) -> Iterator[_Guess]:
    if name != KEYPOINTS:
        yield _Guess(Put.CORNERS_CROSSED, "", np.sort(rows.reshape(-1, 2, 2), axis=1).reshape(-1, 4), geometry)
    yield _Guess(Put.SWAPPED, "", rows.reshape(-1, 2)[:, ::-1].reshape(rows.shape), geometry)
    for meant in (geometry, from_centres):
        yield _Guess(Put.SWAPPED, "", rows, meant.otherwise(meant.matrix[::-1, ::-1], meant.shift[::-1]))
    yield _Guess(Put.SWAPPED, "", rows, geometry.otherwise(geometry.matrix[::-1, ::-1], geometry.shift))
    for missing, meant in geometry.mistakes():
        # Which convention they are counted in does not matter here.
        loose = meant._replace(slack=meant.slack + max(1, meant.scales.max()))
        yield _Guess(Put.MISSES if missing else Put.MIRRORED, missing, rows, loose)


def _gaps(name: str, rows: Floats, geometry: Geometry) -> Floats:
    """For each row, each given one and each coordinate. What is outside the picture may be clipped to it."""
    right, (low, high) = where_sent(name, geometry), (np.resize(each, rows.shape[1]) for each in geometry.shown())
    least = np.where(right > high - 1, np.minimum(right, high - 1), right)  # some clip to the last pixel's index
    most = np.maximum(right, low)
    return np.asarray(rows[:, None] - rows[:, None].clip(least, most))


def _is_shown(name: str, geometry: Geometry) -> Mask:
    """For each given one, whether the picture has all of it."""
    right = where_sent(name, geometry)
    return np.asarray(geometry.shows(right.reshape(-1, 2), 1.0).reshape(len(right), -1).all(axis=1))


def _matches(name: str, rows: Floats, geometry: Geometry) -> Mask:
    """For each row and each given one."""
    tolerance = _ROUNDING + geometry.slack + _FLOAT32 * np.abs(where_sent(name, geometry)).max()
    return np.asarray((np.abs(_gaps(name, rows, geometry)) <= tolerance).all(axis=2))


def _is_near(name: str, rows: Floats, geometry: Geometry) -> bool:
    """Whether each row is one of the given ones. One that a crop cuts, or that fills up, may be 0, -1 or NaN."""
    strays, hidden = rows[~_matches(name, rows, geometry).any(axis=1)], ~_is_shown(name, geometry)
    if (len(strays) < len(rows) or hidden.all()) and _loss(name, rows, geometry) is None:
        # A border that mirrors the picture may get copies, and what is clipped and then turned may be anywhere.
        centres = np.nan_to_num(strays.reshape(-1, rows.shape[1] // 2, 2).mean(axis=1))
        strays = strays[geometry.shows(centres, 1.0) & geometry.is_upright]
    is_void = ~(strays > 0).any(axis=1)
    if name != KEYPOINTS:
        is_void |= (strays[:, 2:] == strays[:, :2]).any(axis=1)
    return bool(is_void.all())


def _loss(name: str, rows: Floats, geometry: Geometry) -> Put | None:
    """Whether one is missing that the picture shows whole."""
    lost = where_sent(name, geometry)[_is_shown(name, geometry) & ~_matches(name, rows, geometry).any(axis=0)]
    shortest = np.inf if name == KEYPOINTS else (lost[:, 2:] - lost[:, :2]).min(axis=1).max(initial=0)
    if not len(lost) or shortest < _TINY * max(1, geometry.scales.max()):
        return None
    return Put.SMALL_ONES_LOST if shortest < _SMALL or len(rows) >= _MANY else Put.LOST


def _fit(name: str, rows: Floats, geometry: Geometry) -> bool:
    is_any = bool(_matches(name, rows, geometry).any(axis=0).sum() > 1)
    return is_any and _is_near(name, rows, geometry) and _loss(name, rows, geometry) is not Put.LOST


def _offset(name: str, rows: Floats, geometry: Geometry) -> tuple[float, float]:
    """Rows are taken in their order if all are there, and else the nearest for each given one that is shown."""
    if not len(rows):
        return 0.0, 0.0
    gaps = np.nan_to_num(_gaps(name, rows, geometry), posinf=0, neginf=0)
    if len(rows) == gaps.shape[1]:
        return largest_offset(gaps[range(len(rows)), range(len(rows))])
    nearest = np.abs(gaps).sum(axis=2).argmin(axis=0)
    return largest_offset(gaps[nearest, range(len(nearest))][_is_shown(name, geometry)])


def largest_offset(gaps: Floats) -> tuple[float, float]:
    """The x and the y that are furthest from 0."""
    right, down = (float(each[np.abs(each).argmax()]) if len(each) else 0.0 for each in gaps.reshape(-1, 2).T)
    return right, down
