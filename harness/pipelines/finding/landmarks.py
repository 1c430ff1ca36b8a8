"""Measures where in the input a pipeline's output pixels lie, whatever its kernel.

A ramp gives the places roughly. A wave then gives them to a few thousandths of a pixel, since a symmetric kernel
weakens a wave and does not move it.
"""

from collections.abc import Iterable
from itertools import pairwise
from math import ceil, tau
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, Image, Indices
from resizecheck.pipelines.finding.colours import GreyAfter
from resizecheck.pipelines.places import Landing
from resizecheck.pipelines.steps.step import AxisMap, Shape

_DARK, _RAMP = 8, 112
_BRIGHT, _WAVE = 190, 28
_BRIGHTER = 4  # levels, which the wave has room for
FEWEST = 16  # outputs, below which a wave is lost and every one of them is needed


class Landmarks(NamedTuple):
    """Along one axis, output i lies at `origin + i * step` in the input."""

    output: int
    """The output's length."""
    origin: float = 0.0
    step: float = 0.0
    """0 if it could not be measured, and negative if the image is mirrored."""
    ends: tuple[int, int] = (0, 0)
    """The first and the last output that were measured."""
    shown: int = 0
    """How many outputs show the image, and not a pad of one colour."""


Measured = dict[Shape, tuple[Landmarks, Landmarks]]


def measure(grey_after: GreyAfter, shapes: Iterable[Shape]) -> Measured:
    """Those of the shapes on which the pipeline gives a picture."""
    return {shape: seen for shape in shapes if (seen := _landmarks(grey_after, shape))}


def on_brighter(grey_after: GreyAfter) -> GreyAfter:
    """It gives the same landmarks, unless a step such as autocontrast makes the ramp show something else."""

    def brighter(image: Image) -> Floats | None:
        output = grey_after(image + _BRIGHTER)
        return None if output is None else output - _BRIGHTER

    return brighter


def landing_of(shape: Shape, seen: tuple[Landmarks, Landmarks]) -> Landing | None:
    """Where these put an image of this shape. None unless both axes were measured, and neither is mirrored."""
    if min(each.step for each in seen) <= 0:
        return None
    return Landing.of(shape, [AxisMap(axis, each.origin, each.step) for axis, each in enumerate(seen)])


def _landmarks(grey_after: GreyAfter, shape: Shape) -> tuple[Landmarks, Landmarks] | None:
    """The landmarks of the rows and of the columns, on an input of this shape."""
    ramps = [_DARK + _RAMP * np.arange(length) / max(length - 1, 1) for length in shape]
    waves = [_WAVE * np.sin(_frequency(length) * np.arange(length)) for length in shape]
    # Rounding errors average out along the other axis, since it adds a share of a level that differs line by line.
    dither = [np.arange(length) * 0.381966 % 1 - 0.5 for length in shape]
    images = _grey(ramps[0], dither[1]), _grey(dither[0], ramps[1]), _grey(_BRIGHT + waves[0], waves[1])
    down, across, wavy = map(grey_after, images)
    if down is None or across is None or wavy is None or not down.shape == across.shape == wavy.shape:
        return None
    is_picture = wavy - down > _WAVE / 4
    if not is_picture.any():
        return None
    rows, columns = np.flatnonzero(is_picture.any(axis=1)), np.flatnonzero(is_picture.any(axis=0))
    along_rows = [each[:, _middle(columns)].mean(axis=1) for each in (down, wavy)]
    along_columns = [each[_middle(rows)].mean(axis=0) for each in (across, wavy)]
    down_rows, across_columns = _axis(shape[0], rows, *along_rows), _axis(shape[1], columns, *along_columns)
    return down_rows._replace(shown=len(rows)), across_columns._replace(shown=len(columns))


def _frequency(length: int) -> float:
    return tau / max(length / 6, 12)


def _grey(rows: Floats, columns: Floats) -> Image:
    levels = rows.astype(np.float32)[:, None] + (columns + 0.5).astype(np.float32)
    return np.dstack([levels.astype(np.uint8)] * 3)


def _middle(lines: Indices) -> slice:
    quarter = len(lines) // 4
    return slice(lines[0] + quarter, lines[-1] + 1 - quarter)


def _axis(length: int, picture: Indices, ramp: Floats, wave: Floats) -> Landmarks:
    places = (ramp - _DARK) * max(length - 1, 1) / _RAMP
    used = _rising(picture, places) if len(picture) >= FEWEST else picture
    if len(used) < 2 or length < 2:
        return Landmarks(len(ramp), step=-1.0 if places[picture[0]] > places[picture[-1]] + length / 8 else 0.0)
    step, origin = np.polyfit(used, places[used], 1)
    if len(used) >= FEWEST and (used[-1] - used[0]) * step * _frequency(length) > 1:
        for _ in range(4):
            origin, step = _nearer(used, wave[used], _frequency(length), origin, step)
    if abs(step) * (used[-1] - used[0]) < length / _RAMP:
        return Landmarks(len(ramp))
    return Landmarks(len(ramp), float(origin), float(step), (int(used[0]), int(used[-1])))


def _rising(picture: Indices, places: Floats) -> Indices:
    """The outputs on which the ramp rises undisturbed: away from the border, and from a pad that repeats the image."""
    seen = places[picture]
    low, high = np.quantile([seen.min(), seen.max()], [0.02, 0.98])
    extreme = np.flatnonzero((seen <= low) | (seen >= high))
    runs = [(a, b) for a, b in pairwise(extreme) if seen[a] <= low < high <= seen[b]]
    if not runs:
        return picture[:0]
    first, last = min(runs, key=lambda run: abs(int(sum(run)) - len(seen)))
    blurred = ceil(3 * max(1, (last - first) / (high - low)))
    return picture[first + blurred : last - blurred] if last - first > 2 * blurred + FEWEST else picture[first:last]


def _nearer(outputs: Indices, wave: Floats, frequency: float, origin: float, step: float) -> tuple[float, float]:
    """One step of a least-squares fit of the wave's phase, as a line over the outputs."""
    phase, centred = frequency * (origin + step * outputs), outputs - outputs.mean()
    terms = np.stack([np.ones(len(outputs)), np.sin(phase), np.cos(phase), centred * np.cos(phase)], axis=1)
    _, sine, cosine, drift = np.linalg.lstsq(terms, wave, rcond=None)[0]
    strength = np.hypot(sine, cosine)
    if strength < _WAVE / 10:
        return origin, step
    steeper = drift / strength / frequency
    return origin + np.arctan2(cosine, sine) / frequency - steeper * outputs.mean(), step + steeper
