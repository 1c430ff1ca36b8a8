"""Where a pipeline sends each point of its input: by its steps, or as it is measured."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from math import tau
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, Image, Mask, Real
from resizecheck.pipelines.steps.layout import layout_of
from resizecheck.pipelines.steps.step import Place, Shape, point_map

_WITHOUT = {"pad": "the pad", "crop": "the crop", "arrange": "the flip or turn", "resize": "the resize"}
_PERIODS = 1.25, 1 / 9  # as shares of the length. The first finds a place roughly, and the second finely
_MEASURED_TO = 0.12  # pixels of the input or of the picture, whichever are larger
_FEWEST_POINTS = 50


class Geometry(NamedTuple):
    """A point is x and y in pixels from the top left corner, so the centre of the first pixel is 0.5 and 0.5."""

    matrix: Floats
    shift: Floats
    """A point of the input lands on `matrix @ point + shift`."""
    given: Shape
    shape: Shape
    """Those of the input and of the picture."""
    slack: float = 0.0
    """In pixels of the picture, how well it is known."""
    places: Sequence[Place] = ()
    follows: Mask | None = None
    """If it was measured, the pixels of the picture that follow it. Others are a fill, or a mirrored border."""

    @classmethod
    def of(cls, places: Sequence[Place], without: str = "") -> "Geometry":
        """By these steps, but for those of one stage."""
        matrix, shift = np.zeros((2, 2)), np.zeros(2)
        for own, (axis, origin, stride) in enumerate(point_map(each for each in places if each.step.stage != without)):
            matrix[1 - own, 1 - axis], shift[1 - own] = 1 / (stride or 1), 0.5 - (origin + 0.5) / (stride or 1)
        return cls(matrix, shift, places[0].before.shape, places[-1].after.shape, places=places)

    @property
    def scales(self) -> Floats:
        """By how much the picture's x and y are enlarged."""
        return np.asarray(np.linalg.norm(self.matrix, axis=1))

    @property
    def is_upright(self) -> bool:
        """Rows and columns stay rows and columns, or change places."""
        return bool((np.abs(self.matrix).min(axis=1) < self.scales / 500).all())

    def sent(self, points: Floats) -> Floats:
        return np.asarray(points @ self.matrix.T + self.shift)

    def origins(self, points: Floats) -> Floats:
        """The points of the input that land on these."""
        return np.asarray((points - self.shift) @ np.linalg.inv(self.matrix).T)

    def moved(self, by: Floats) -> "Geometry":
        return self._replace(shift=self.shift + by)

    def stretched_to(self, shape: Shape) -> "Geometry":
        factors = np.divide(shape, self.shape)[::-1]
        return self.otherwise(self.matrix * factors[:, None], self.shift * factors)._replace(shape=shape)

    def shown(self) -> tuple[Floats, Floats]:
        """The least and the greatest x and y of the part of the picture that shows the input."""
        corners = self.sent(np.array([(0, 0), (0, 1), (1, 0), (1, 1)]) * self.given[::-1])
        low, high = np.maximum(corners.min(axis=0), 0), np.minimum(corners.max(axis=0), self.shape[::-1])
        if self.follows is not None:
            seen = np.array([np.flatnonzero(self.follows.any(axis=axis))[[0, -1]] + [0, 1] for axis in (0, 1)])
            low, high = np.maximum(low, seen[:, 0]), np.minimum(high, seen[:, 1])
        for number, place in enumerate(self.places[:-1]):  # a later pad does not bring back what a crop took
            if place.step.stage == "crop" and not place.after.box:
                kept = Geometry.of(self.places[number + 1 :]).sent(np.array([(0, 0), place.after.shape[::-1]]))
                low, high = np.maximum(low, kept.min(axis=0)), np.minimum(high, kept.max(axis=0))
        return low, high

    def shows(self, points: Floats, margin: Real = 0.0) -> Mask:
        """For each point of the picture, whether all within this margin of it shows the input."""
        (low, high), is_shown = self.shown(), np.ones(len(points), bool)
        for signs in product((-1, 1), repeat=2):
            near = points + np.multiply(signs, margin)
            origins = self.origins(near)
            is_shown &= ((near >= low) & (near <= high) & (origins >= 0) & (origins <= self.given[::-1])).all(axis=1)
            if self.follows is not None:
                columns, rows = near.clip(0, np.array(self.shape[::-1]) - 1).astype(int).T
                is_shown &= self.follows[rows, columns]
        return is_shown

    def otherwise(self, matrix: Floats, shift: Floats) -> "Geometry":
        """Another way to send the points of the same input."""
        return Geometry(matrix, shift, self.given, self.shape, self.slack)

    def is_like(self, other: "Geometry") -> bool:
        corners = np.array([(0, 0), (0, 1), (1, 0)]) * self.given[::-1]
        gap = np.abs(self.sent(corners) - other.sent(corners)).max()
        return self.shape == other.shape and bool(gap <= self.slack + other.slack + 1e-6)

    def mistakes(self) -> Iterator[tuple[str, "Geometry"]]:
        """What people leave out, with the geometry that they are then left with."""
        for stage in (each for each in _WITHOUT if any(place.step.stage == each for place in self.places)):
            if not (without := Geometry.of(self.places, stage)._replace(places=())).is_like(self):
                yield _WITHOUT[stage], without
        for flips in ((True, False), (False, True), (True, True)):
            signs, ends = np.where(flips, -1, 1), np.where(flips, self.shape[::-1], 0)
            mirrored = self.otherwise(self.matrix * signs[:, None], self.shift * signs + ends)
            yield "the flip" if (np.diag(self.matrix) < 0).any() else "", mirrored
        yield "every step", self.otherwise(np.eye(2), np.zeros(2))._replace(shape=self.given)


def measured_geometry(run: Callable[[Image], Image | None], given: Shape) -> Geometry | None:
    """From the phase of waves, which no blur and no change of colours moves. None if it is not one affine map."""
    across, down = _places_along(run, given, 1), _places_along(run, given, 0)
    if across is None or down is None or across.shape != down.shape:
        return None
    rows, columns = np.nonzero(np.isfinite(across + down))
    points = np.stack([columns + 0.5, rows + 0.5, np.ones(len(rows))], axis=1)
    origins, fits = np.stack([across[rows, columns], down[rows, columns]], axis=1), np.ones(len(rows), bool)
    for _ in range(8):
        if fits.sum() < _FEWEST_POINTS:
            return None
        backward = np.linalg.lstsq(points[fits], origins[fits], rcond=None)[0]
        errors = np.abs(points @ backward - origins).max(axis=1)
        fits = errors <= max(2 * float(np.median(errors[fits])), 0.5)
    a_pixel = max(1, float(np.abs(backward[:2]).max()))  # a picture may be picked by nearest
    if np.mean(errors < 0.75 * a_pixel) < 0.7 or abs(np.linalg.det(backward[:2])) < 1e-6:
        return None
    matrix = np.linalg.inv(backward[:2].T)
    enlarged, spread = float(np.abs(matrix).max()), float(np.quantile(errors[errors < a_pixel], 0.9))
    slack = max(_MEASURED_TO * max(1, enlarged), 2 * spread * enlarged)
    follows = np.zeros(across.shape, bool)
    follows[rows, columns] = errors < a_pixel
    return Geometry(matrix, -matrix @ backward[2], given, (len(across), across.shape[1]), slack, follows=follows)


def _places_along(run: Callable[[Image], Image | None], given: Shape, axis: int) -> Floats | None:
    """For each pixel of the picture, the coordinate of the input that it shows. NaN where it shows none."""
    centres, places = np.indices(given)[axis] + 0.5, np.array(given[axis] / 2)
    for period in np.multiply(_PERIODS, given[axis]):
        planes = []
        for quarter in range(4):
            wave = np.rint(128 + 80 * np.cos(tau * (centres / period - quarter / 4))).astype(np.uint8)
            if (output := run(np.dstack([wave] * 3))) is None or (layout := layout_of(output)) is None:
                return None
            planes.append(layout.planes(output))
        shown = [each[0] for each in planes if each is not None]
        if len(shown) < 4 or len({each.shape for each in shown}) > 1 or places.shape not in ((), shown[0].shape):
            return None
        phasors = shown[0] - shown[2] + 1j * (shown[1] - shown[3])
        seen = np.where(np.abs(phasors) > 0.6 * np.abs(phasors).max(), np.angle(phasors) / tau * period, np.nan)
        places = seen + period * np.rint((places - seen) / period)
    return places
