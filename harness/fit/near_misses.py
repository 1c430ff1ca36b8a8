"""The one mistake, if there is one, that explains what a function's convention does not."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations, product

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.base.causes import Cause, CauseCode, Detail, joined
from resizecheck.convention import Convention
from resizecheck.fit.grid_measuring import NAMED_KERNELS, Outputs, Placed, measure_grid, rough_grid, to_measure_on
from resizecheck.fit.measuring import RowResizer, levelled, measure_kernel, rough_kernel
from resizecheck.fit.precisions import IN_LEVELS
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.near_misses import AxisGrid, Grid, Line, NearMiss, closest_values, prediction_on
from resizecheck.oracles.small_rounding import level_of

Missed = Outputs
"""Images with the outputs that no convention explains, in the units of the input."""
Conventions = Mapping[str, Convention]
Diagnosis = tuple[Conventions, NearMiss]
"""What a function would follow without its mistake, and that mistake."""

_KNOWN_GRIDS = [Grid(each, each) for each in (AxisGrid(), AxisGrid(1, -1, -1, 0, 0), AxisGrid(lead=0, shift=0))]
_LAST_LINES = {"row": (Line(-2),), "column": (Line(-1),), "row and column": (Line(-2), Line(-1))}
_GEOMETRY = ("kernel", "cubic_coeff_a", "measured", "grid", "nearest_mode", "antialias", "smoothing", "border")
_MOSTLY = 0.75
_CLEARLY = 0.8  # the factor by which a gain or a grid has to lower the variance of the errors
_MOST_NOISE = 0.6  # levels of 255: the deviation of the errors that rounding leaves


def find_near_miss(missed: Missed, likely: Sequence[Conventions]) -> Diagnosis | None:
    """The mistake that explains most of the missed outputs, beside one of the likely conventions."""
    telling = _telling(missed)
    for conventions, miss in _candidates(telling, likely) if len(telling) > 2 else ():
        miss = miss._replace(conventions=tuple(conventions.items()))
        explained = (miss.explains(image, values) for image, values in telling[::3])
        if sum(explained) > _MOSTLY * len(telling[::3]):
            return conventions, miss._replace(cause=_grid_cause(miss.grid, conventions, telling)) if miss.grid else miss
    return None


def near_miss_of_unnamed(
    missed: Missed, likely: Sequence[Conventions], rows: Sequence[RowResizer], like: InputImage
) -> Diagnosis | None:
    """The mistake beside a kernel that has no name, which is measured on the rows' own grid and without any gain."""
    telling, in_levels = [each for each in _telling(missed) if each[0].dtype == like.dtype], like.dtype in IN_LEVELS
    outputs = to_measure_on(telling)
    if not (found := _on_own_grid(outputs, likely[0])) or not (rows := levelled(rows, like)):
        return None
    for _ in range(2):  # a better kernel gives a better grid, and that a better kernel
        if not (rough := rough_kernel(_on(found.grid, rows), like, in_levels=in_levels)):
            return None
        fields = {"kernel": "measured", "measured": rough.measured, "antialias": rough.antialias, "smoothing": False}
        found = measure_grid(outputs, found.with_fields(fields), [])
    for geometry in measure_kernel(_on(found.grid, rows), like, in_levels=in_levels):
        own = found.with_fields({name: getattr(geometry, name) for name in ("measured", "antialias", "grid", "light")})
        if near := find_near_miss(missed, [_for_each_dtype(own, likely[0])]):
            return near
    return None


def _on(grid: Grid, rows: Sequence[RowResizer]) -> Sequence[RowResizer]:
    if any(grid.columns == each.columns for each in _KNOWN_GRIDS):
        return rows
    return [each._replace(span=grid.span(1, each.span.source, each.span.target)) for each in rows]


def _telling(missed: Missed) -> Missed:
    return [each for each in missed if min(*each[0].case.shape, *each[1].shape[1:]) > 3]


def _candidates(missed: Missed, likely: Sequence[Conventions]) -> Iterator[Diagnosis]:
    plain = [NearMiss(Cause(code)) for code in (CauseCode.OVERSHOOT_WRAPS, CauseCode.TRANSPOSED)]
    for code, name in product((CauseCode.LAST_LINE_REPEATED, CauseCode.LAST_LINE_MISSING), _LAST_LINES):
        plain.append(NearMiss(Cause(code, (name,)), lines=_LAST_LINES[name]))
    for line in _repeated_lines(missed):
        side = "before" if line.neighbour < 0 else "after"
        plain.append(NearMiss(Cause(CauseCode.LINE_REPEATED, (str(line), side)), lines=(line,)))
    for order in list(permutations(range(min(max(image.channels for image, _ in missed), 4))))[1:]:
        plain.append(NearMiss(Cause(CauseCode.SWAPPED_CHANNELS, (", ".join(map(str, order)),)), order=order))
    outputs = to_measure_on(finest := _finest(missed))
    for conventions in likely:
        yield from ((conventions, each) for each in plain)
        convention, gain = conventions[finest[0][0].dtype], _gain(missed, conventions)
        if gain > 0 and _predicts(*(_variance(outputs or finest[:3], convention, None, each) for each in (gain, 1))):
            yield conventions, NearMiss(Cause(CauseCode.GAIN, (f"{gain:.5g}",)), gain=gain)
    if found := _on_own_grid(outputs, likely[0]):
        known = min(_variance(outputs, found.convention, each) for each in _KNOWN_GRIDS)
        if _predicts(_variance(outputs, *found), known):
            yield _for_each_dtype(found, likely[0]), NearMiss(Cause(CauseCode.WRONG_GRID), found.grid)


def _predicts(with_mistake: float, without: float) -> bool:
    """The loosest arithmetic has a wide bound. So a mistake also has to leave only rounding, and less than before."""
    return with_mistake < min(_CLEARLY * without, _MOST_NOISE**2)


def _variance(outputs: Outputs, convention: Convention, grid: Grid | None, gain: float = 1.0) -> float:
    """The usual variance of an output's errors, in levels of 255."""
    variances = []
    for image, actual in outputs:
        expected = closest_values(grid, image, convention, actual)
        is_unclipped = np.maximum(actual, expected) < (image.limits[1] if image.saturation else np.inf)
        variances.append(np.where(is_unclipped, actual - expected * gain, 0).var() / level_of(image) ** 2)
    return float(np.median(variances))


def _repeated_lines(missed: Missed) -> list[Line]:
    """The lines that equal a neighbour in most outputs, by each way to count their place."""
    counts = Counter[Line]()
    for (_, values), axis in product(missed, (-2, -1)):
        lines = np.moveaxis(values, axis, 0).reshape(values.shape[axis], -1)
        for at, side in product(np.flatnonzero((lines[1:] == lines[:-1]).all(axis=1)).tolist(), (-1, 1)):
            anchors = Line(axis, "first", 0, side), Line(axis, "middle", 0, side), Line(axis, "last", 0, side)
            counts.update(each._replace(offset=at + (side < 0) - each.number(len(lines))) for each in anchors)
    return [line for line, count in counts.most_common(8) if count > _MOSTLY * len(missed)]


def _finest(missed: Missed) -> Missed:
    """Those of the dtype that shows most."""
    order = ("float32", "float64", "uint16", "int16", "uint8")
    dtypes = sorted({image.dtype for image, _ in missed}, key=lambda each: (*order, each).index(each))
    return [each for each in missed if each[0].dtype == dtypes[0]]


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


def _on_own_grid(outputs: Outputs, likely: Conventions) -> Placed | None:
    """The measured grid, with the likely kernel or a named one that is closer there."""
    if (grid := rough_grid(outputs)) is None:
        return None
    convention = likely[outputs[0][0].dtype]._replace(grid="half_pixel", nearest_mode="round")
    return measure_grid(outputs, Placed(convention, grid), [] if convention.measured else NAMED_KERNELS)


def _for_each_dtype(found: Placed, likely: Conventions) -> Conventions:
    fields = {name: getattr(found.convention, name) for name in (*_GEOMETRY, "unchanged", "light")}
    return {dtype: each._replace(**fields) for dtype, each in likely.items()}


def _grid_cause(grid: Grid, conventions: Conventions, missed: Missed) -> Cause:
    """The cause for a wrong grid, with its largest distance from the right one on the cases that it was fitted on."""
    axes = (each for i, values in missed for each in zip(grid.axes, i.case.shape, values.shape[1:], strict=True))
    furthest = max((axis.off_centre(source, target) for axis, source, target in axes), key=abs)
    facts = (
        next(iter(conventions.values())).kernel_label,
        str(grid),
        f"{abs(furthest):.2g}",
        "left" if furthest < 0 else "right",
    )
    biases = [(v - _right(i, v, conventions[i.dtype], grid)).mean() for i, v in missed if i.saturation]
    truncates = [Cause(Detail.TRUNCATES)] if biases and np.median(biases) < -0.3 else []
    return joined([Cause(CauseCode.WRONG_GRID, facts), *truncates])
