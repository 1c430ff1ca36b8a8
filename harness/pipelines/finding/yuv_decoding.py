"""How a pipeline makes RGB of a frame, whatever it does afterwards.

Each value of its output shows red, green or blue. A frame with some colour gives that value the same as one grey frame
does, and the brightness of that frame is what a matrix has to predict. Stripes of colour are held to stripes of
brightness in the same way, which shows how the chroma is enlarged.
"""

from collections.abc import Callable
from itertools import product

import numpy as np

from resizecheck.base.arrays import Floats, Image
from resizecheck.cases.yuv import Coding, Matrix, Planes
from resizecheck.pipelines.steps.step import Shape
from resizecheck.pipelines.steps.yuv import Enlarging, Known, Yuv, doubled

RunFrame = Callable[[Planes], Image | None]

_GREYS = np.array([0, 8, 16, *range(25, 230, 12), 235, 245, 255])
_CHROMAS = np.array(list(product((-38, -19, 0, 21, 37), (-50, -27, 0, 23, 48))))
_COLOURS = np.column_stack([112 + np.arange(len(_CHROMAS)) * 11 % 29, 128 + _CHROMAS])
_WATCHED, _SMALL = 120, (48, 64)
_MOST_ERROR = 1.0  # levels of Y, on average
_PRECISE, _COARSE = 1.25, 2.25  # levels: the rounding of the decoder and of our own prediction, and FFmpeg's tables
_STRIPES = (0, 40, -40, 20, 40, -30, -40, 10, -10)


def found_yuv(run: RunFrame, shape: Shape) -> Yuv | None:
    """None if no known way predicts its colours. The pipeline is known to take frames of this shape."""
    shape = shape if run(_flat(_SMALL, 126)) is None else _SMALL
    frames = [*(_flat(shape, y) for y in _GREYS), *(_flat(shape, *each) for each in _COLOURS)]
    outputs = [run(frames[0])]
    if outputs[0] is None or (white := run(frames[len(_GREYS) - 1])) is None or white.shape != outputs[0].shape:
        return None
    response = np.nan_to_num(np.abs(white.astype(np.float64) - outputs[0].astype(np.float64))).ravel()
    if not len(places := np.flatnonzero(response > response.max() * 0.7)):
        return None
    watched, seen = places[(np.arange(_WATCHED) * 0.6180339887 % 1 * len(places)).astype(int)], []
    for output in map(run, frames):
        if output is None or output.shape != white.shape:
            return None
        seen.append(output.ravel()[watched].astype(np.float64))
    values = (np.array(seen) - seen[0]) / (seen[len(_GREYS) - 1] - seen[0]) * 255
    greys, colours = values[: len(_GREYS)], values[len(_GREYS) :]
    is_clipped = bool(np.abs(greys[1]).mean() < 1 and np.abs(255 - greys[-2]).mean() < 1)
    lumas = np.array([np.interp(colours[:, n], greys[2:-2, n], _GREYS[2:-2]) for n in range(_WATCHED)])
    if np.abs(lumas - _COLOURS[:, 0]).mean() < _MOST_ERROR:
        return Yuv(Coding(is_full=not is_clipped), clips=False, error=_PRECISE, known=Known.BRIGHTNESS)
    ranges = [False] if is_clipped else [True, False]
    codings = [Coding(*each) for each in product(Matrix, ranges, (False, True))]
    coding = min(codings, key=lambda each: _errors(each, lumas).min(axis=1).mean())
    if (errors := _errors(coding, lumas)).min(axis=1).mean() > _MOST_ERROR:
        return None
    clips = is_clipped or (coding.is_full and _stays_in_range(run, shape, watched, seen[0], seen[len(_GREYS) - 1]))
    exact = (_COLOURS - coding.zero) @ np.linalg.inv(coding.from_rgb).T
    gaps = colours - exact[:, errors.argmin(axis=1)]
    bias = round(float(gaps.mean()) * 4) / 4 if clips and np.abs(gaps).max() < 2 * _COARSE else 0.0
    enlarging = _enlarging(run, shape, coding, 0), _enlarging(run, shape, coding, 1)
    return Yuv(coding, enlarging, clips, bias, _COARSE if bias < -0.6 else _PRECISE)


def _flat(shape: Shape, y: int, u: int = 128, v: int = 128) -> Planes:
    half = shape[0] // 2, shape[1] // 2
    return Planes(np.full(shape, y, np.uint8), np.full(half, u, np.uint8), np.full(half, v, np.uint8))


def _in_luma(coding: Coding) -> Floats:
    """For red, green and blue, the change of Y that does as much as a step of Y, of U and of V."""
    to_rgb = np.linalg.inv(coding.from_rgb)
    return np.asarray(to_rgb / to_rgb[0, 0])


def _errors(coding: Coding, lumas: Floats) -> Floats:
    """For each watched value, if it shows red, green or blue."""
    predicted = _in_luma(coding) @ (_COLOURS - [0, 128, 128]).T
    return np.asarray(np.abs(lumas[:, None] - predicted).mean(axis=2))


def _stays_in_range(run: RunFrame, shape: Shape, watched: Image, black: Floats, white: Floats) -> bool:
    output = run(_flat(shape, 250, 200, 200))
    return output is None or bool(((output.ravel()[watched].astype(np.float64) - black) / (white - black)).max() < 1.05)


def _enlarging(run: RunFrame, shape: Shape, coding: Coding, axis: int) -> Enlarging:
    """From the values that show the colour which U acts on most."""
    plain, gain = _flat(shape, 126), max(_in_luma(coding)[:, 1])
    stripes = np.resize(_STRIPES, (shape[axis] // 2, 1)).astype(np.float64)

    def spread(line: Floats, like: Image) -> Image:
        return np.rint(np.broadcast_to(line.T if axis else line, like.shape)).astype(np.uint8)

    def change(frame: Planes) -> Floats:
        after, before = run(frame), run(plain)
        if after is None or before is None or after.shape != before.shape:
            return np.zeros(1)
        return np.nan_to_num(after.astype(np.float64) - before.astype(np.float64)).ravel()

    by_u, by_y = change(_flat(shape, 126, 168)), change(_flat(shape, 126 + round(40 * gain)))
    shows = np.abs(by_u - by_y) < np.abs(by_y) / 5
    seen = change(plain._replace(u=spread(128 + stripes, plain.u)))

    def error(way: Enlarging) -> float:
        gap = seen - change(plain._replace(y=spread(126 + gain * doubled(stripes, way), plain.y)))
        return float((gap * shows).std())

    return min(Enlarging, key=error)
