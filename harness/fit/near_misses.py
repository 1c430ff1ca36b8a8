"""The one mistake, if there is one, that explains what a function's convention does not."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import permutations, product

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.base.causes import Cause, CauseCode, Detail, joined
from resizecheck.convention import Convention, KernelName
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.near_misses import Grid, NearMiss, prediction_on

Missed = Sequence[tuple[InputImage, Floats]]
"""Images with the outputs that no convention explains, in the units of the input."""
Conventions = Mapping[str, Convention]

_GRIDS = [Grid(*each) for each in product((0, -1, 1), (0, -1, 1), (0.0, 0.5, 1.0), (0.0, -0.5, 0.5, -1.0))]
_KERNELS: list[tuple[KernelName, float]] = [("linear", -0.5), ("nearest", -0.5), ("cubic", -0.5), ("cubic", -0.75)]
_LINES = {"row": (-2,), "column": (-1,), "row and column": (-2, -1)}
_MOSTLY = 0.75
_LEAST_IN_LEVELS = 0.002  # pixels: a smaller shift moves no 8-bit value by half a level
_SMALL = 1000  # pixels of the images on which grids are ranked


def find_near_miss(missed: Missed, likely: Sequence[Conventions]) -> tuple[Conventions, NearMiss] | None:
    """The mistake that explains most missed outputs, and the conventions that the function would follow without it."""
    telling = [each for each in missed if min(*each[0].case.shape, *each[1].shape[1:]) > 3]
    for conventions, miss in _candidates(telling, likely) if len(telling) > 2 else ():
        miss = miss._replace(conventions=tuple(conventions.items()))
        explained = (miss.explains(image, values) for image, values in telling[::3])
        if sum(explained) > _MOSTLY * len(telling[::3]):
            return conventions, miss._replace(cause=_grid_cause(miss.grid, conventions, telling)) if miss.grid else miss
    return None


def _candidates(missed: Missed, likely: Sequence[Conventions]) -> Iterator[tuple[Conventions, NearMiss]]:
    plain = [NearMiss(Cause(code)) for code in (CauseCode.OVERSHOOT_WRAPS, CauseCode.TRANSPOSED)]
    for code, (name, axes) in product((CauseCode.LAST_LINE_REPEATED, CauseCode.LAST_LINE_MISSING), _LINES.items()):
        plain.append(NearMiss(Cause(code, (name,)), lines=axes))
    for order in list(permutations(range(min(max(image.channels for image, _ in missed), 4))))[1:]:
        plain.append(NearMiss(Cause(CauseCode.SWAPPED_CHANNELS, (", ".join(map(str, order)),)), order=order))
    for conventions in likely:
        yield from ((conventions, each) for each in plain)
        if (gain := _gain(missed, conventions)) > 0:
            yield conventions, NearMiss(Cause(CauseCode.GAIN, (f"{gain:.5g}",)), gain=gain)
    yield from _misplaced(missed, likely[0])


def _finest(missed: Missed) -> Missed:
    return [each for each in missed if each[0].saturation is None] or missed


def _right(image: InputImage, values: Floats, convention: Convention, grid: Grid | None = None) -> Floats:
    return prediction_on(grid, image, convention, values.shape[1:]).plainest_values(image)


def _gain(missed: Missed, conventions: Conventions) -> float:
    pairs = [
        (values, _right(image, values, conventions[image.dtype]), image.limits[1]) for image, values in _finest(missed)
    ]
    middle = [
        (values[used], right[used])
        for values, right, top in pairs
        for used in [(right > top / 4) & (right < 0.8 * top)]
    ]
    gain = sum(values.sum() for values, _ in middle) / (sum(right.sum() for _, right in middle) or np.inf)
    return float(f"{gain:.6g}") if np.isfinite(gain) else 0.0


def _misplaced(missed: Missed, likely: Conventions) -> Iterator[tuple[Conventions, NearMiss]]:
    """The kernel that was closest, moved by any amount; and the usual kernels on grids written by mistake."""
    by_case = {image.case: (image, values) for image, values in _finest(missed) if image.case.pixels < _SMALL}
    few = [each for each in by_case.values() if each[0].case.shape != each[1].shape[1:]][:3]

    def error(conventions: Conventions, grid: Grid, images: Missed = few) -> float:
        gaps = (values - _right(image, values, conventions[image.dtype], grid) for image, values in images)
        return sum(float(np.nan_to_num(gap).var()) for gap in gaps)

    centred = {dtype: each._replace(grid="half_pixel", nearest_mode="round") for dtype, each in likely.items()}
    plain = {dtype: each._replace(antialias=False, border="clamp") for dtype, each in centred.items()}
    kernels = [{d: each._replace(kernel=name, cubic_coeff_a=a) for d, each in plain.items()} for name, a in _KERNELS]
    ranked = sorted(product([centred, *kernels], _GRIDS), key=lambda pair: error(pair[0], pair[1], few[:1]))[:8]
    conventions, grid = min(ranked, key=lambda pair: error(*pair))
    if grid != Grid():
        yield conventions, NearMiss(Cause(CauseCode.WRONG_GRID), grid)
    for conventions in (centred, *kernels) if few else ():
        shift = -0.5
        for step in (0.2, 0.04, 0.008, 0.0016, 0.0003, 0.00006, 0.00001):
            near = [Grid(shift=shift + step * away) for away in range(-3, 4)]
            shift = min(near, key=partial(error, conventions)).shift
        if abs(shift + 0.5) > _LEAST_IN_LEVELS or not few[0][0].saturation:
            yield conventions, NearMiss(Cause(CauseCode.WRONG_GRID), Grid(shift=round(shift, 5)))


def _grid_cause(grid: Grid, conventions: Conventions, missed: Missed) -> Cause:
    """The cause for a wrong grid, with its largest distance from the right one on the cases that it was fitted on."""
    lengths = (pair for image, values in missed for pair in zip(image.case.shape, values.shape[1:], strict=True))
    furthest = max((grid.off_centre(*each) for each in lengths), key=abs)
    facts = (
        next(iter(conventions.values())).kernel_label,
        str(grid),
        f"{abs(furthest):.2g}",
        "left" if furthest < 0 else "right",
    )
    biases = [(v - _right(i, v, conventions[i.dtype], grid)).mean() for i, v in missed if i.saturation]
    truncates = [Cause(Detail.TRUNCATES)] if biases and np.median(biases) < -0.3 else []
    return joined([Cause(CauseCode.WRONG_GRID, facts), *truncates])
