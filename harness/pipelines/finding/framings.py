"""The one size rule, with its crops and pads, that puts a pipeline's outputs where they were measured on all sizes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto
from itertools import chain, product
from typing import Any, NamedTuple, TypeVar

from resizecheck.convention import Convention
from resizecheck.pipelines.finding.candidates import (
    ShapePairs,
    aspect_windows,
    fine_size_rules,
    late_size_rules,
    rough_size_rules,
    windows,
    with_splits,
)
from resizecheck.pipelines.finding.landmarks import FEWEST, Landmarks, Measured
from resizecheck.pipelines.steps.crop import Crop
from resizecheck.pipelines.steps.pad import Pad
from resizecheck.pipelines.steps.resize import PLAIN, Resize, stride_of
from resizecheck.pipelines.steps.sizing import Aim, Sizing
from resizecheck.pipelines.steps.step import AxisMap, Lengths, Shape, Steps, placed, point_map
from resizecheck.pipelines.steps.window import Split, Window
from resizecheck.reference.grids import LATE

Item = TypeVar("Item")

CLOSE = 0.15
"""In pixels: more than a measurement is off by, and less than any two rules are apart."""
SURE, _LIKELY = 0.012, 0.05
"""Mean errors: that of the right rule with a smooth kernel, and with one that picks pixels."""
_FAR = 4.0  # errors are cut here, so that one bad measurement cannot outweigh the rest
_PLAINER = 1.2  # a later candidate has to be better by this factor

_BY_LENGTHS = [PLAIN, PLAIN._replace(grid="asymmetric")]
_BY_LENGTHS.append(_BY_LENGTHS[1]._replace(kernel="nearest", nearest_mode="floor"))
_BY_SCALE = [
    each._replace(recompute_scale=False) for each in (*_BY_LENGTHS, PLAIN._replace(grid="half_pixel_symmetric"))
]
# The grids of one group have the same step.
_GRID_GROUPS = (_BY_LENGTHS, [PLAIN._replace(grid="align_corners")], _BY_SCALE)
_LATE_GRIDS = [PLAIN._replace(grid=LATE, recompute_scale=each) for each in (True, False)]


class Effort(Enum):
    QUICK = auto()
    """The search ends at the first rule that fits about as well as the right one would."""
    THOROUGH = auto()
    """Every crop and pad before the resize is tried."""


class Framing(NamedTuple):
    """The geometries that are proposed: a resize, with at most one window before it and a crop and a pad after it."""

    before: Window | None = None
    sizing: Sizing = Sizing()
    resize: Resize = Resize()
    """Only the grid of its conventions counts."""
    crop: Window | None = None
    pad: Window | None = None

    @property
    def steps(self) -> Steps:
        return tuple(filter(None, self))

    def with_window(self, name: str, window: Window) -> "Framing":
        changed: dict[str, Any] = {name: window}
        return self._replace(**changed)

    def given(self, shape: Shape) -> Lengths:
        """The size that the resize starts from."""
        return placed([self.before], shape)[0].after.extent if self.before else shape


class Placement(NamedTuple):
    framing: Framing
    error: float
    """The mean over all measurements, in pixels."""
    rivals: tuple[Framing, ...] = ()
    """The framings that the measurements cannot tell from it."""


def placements(measured: Measured, effort: Effort, befores: Sequence[Window | None] = ()) -> list[Placement]:
    """The best first, and of those with the same steps and grid only the best.

    With `befores`, no other step is tried before the resize.
    """
    found: list[Placement] = []
    plain, others = (befores, []) if befores else ([None], list(_windows_before(measured)))
    for grids, before in chain(product(_GRID_GROUPS, plain), product(_GRID_GROUPS, others)):
        found += _placements(before, grids, measured)
        enough = SURE if effort is Effort.THOROUGH or (before in plain and grids != _BY_SCALE) else _LIKELY
        must_go_on = effort is Effort.THOROUGH and (before in plain or (grids == _BY_LENGTHS and before != others[-1]))
        if min((each.error for each in found), default=_FAR) < enough + _blur(measured) and not must_go_on:
            break
    best: dict[object, Placement] = {}
    for each in _ranked(found):
        before, sizing, resize, *after = each.framing
        kinds = [window and (window.name, window.extent) for window in (before, *after)]
        best.setdefault((*kinds, isinstance(before, Crop) and before, sizing.aim, sizing.target, resize), each)
    return list(best.values())


def late_placement(measured: Measured, befores: Sequence[Window | None]) -> Placement | None:
    """The best on libvips' grid, if that puts the outputs where they are on every size."""
    found = [each for grid in _LATE_GRIDS for before in befores for each in _placements(before, [grid], measured)]
    return next((each for each in _ranked(found) if max(errors(each.framing.steps, measured)) < CLOSE), None)


def placed_again(old: Placement, measured: Measured, added: Shape) -> Placement:
    """The best with its grid and its step before the resize, now that one more size has been measured."""
    new = {shape: seen for shape, seen in measured.items() if shape == added}
    own, *others = (mean_error(each.steps, new) for each in (old.framing, *old.rivals))
    if new and own < SURE and own <= min(others, default=own):  # it still fits, and only loses some rivals
        rivals = (each for each, error in zip(old.rivals, others, strict=True) if error < own + 1e-4)
        return old._replace(rivals=tuple(rivals))
    return next(iter(_ranked(list(_placements(old.framing.before, [old.framing.resize.shrinking], measured)))), old)


def _blur(measured: Measured) -> float:
    """How far the border rule moves the measurements. The outermost outputs are used only where there are few."""
    return _mean([(axis.output < FEWEST) / axis.output for seen in measured.values() for axis in seen])


def size_errors(steps: Steps, measured: Measured) -> list[float]:
    """The errors that a wrong size causes, whatever the crop."""
    return [_step_error(axis.stride, seen) for axis, _, seen in _axes(steps, measured) if seen.step > 0]


def errors(steps: Steps, measured: Measured) -> list[float]:
    return [_error(*each) for each in _axes(steps, measured)]


def mean_error(steps: Steps, measured: Measured) -> float:
    return _mean(errors(steps, measured))


def _axes(steps: Steps, measured: Measured) -> Iterator[tuple[AxisMap, int, Landmarks]]:
    """For each axis of each size: where the steps put its outputs, how many there are, and what was measured."""
    for shape, seen in measured.items():
        places = placed(steps, shape)
        yield from zip(point_map(places), places[-1].after.shape, seen, strict=True)


def _step_error(step: float, seen: Landmarks) -> float:
    return min(abs(step - seen.step) * (seen.ends[1] - seen.ends[0]) / 2 / max(seen.step, 1), _FAR)


def _error(axis: AxisMap, length: int, seen: Landmarks) -> float:
    """In output pixels, or in input pixels where those are larger."""
    if length != seen.output:
        return _FAR
    if seen.step <= 0:
        return 0.0
    shift, slope = axis.origin - seen.origin, axis.stride - seen.step
    return min(max(abs(shift + slope * end) for end in seen.ends) / max(seen.step, 1), _FAR)


def _mean(values: Sequence[float]) -> float:
    return sum(values) / max(len(values), 1)


def _ranked(found: list[Placement]) -> list[Placement]:
    """The earliest of those that are about as good comes first."""
    left, ranked = list(found), []
    while left:
        least = min(each.error for each in left)
        ranked.append(left.pop(next(n for n, each in enumerate(left) if each.error <= _PLAINER * least + 1e-3)))
    return ranked


def _best(items: Iterable[Item], score: Callable[[Item], float], count: int = 1) -> list[list[Item]]:
    """Groups of those that have one score, the best group first."""
    groups: dict[float, list[Item]] = {}
    for item in items:
        groups.setdefault(round(score(item), 9), []).append(item)
    return [groups[key] for key in sorted(groups)[:count]]


def _windows_before(measured: Measured) -> Iterator[Window]:
    usable = _usable(measured)
    seen: ShapePairs = [
        (shape, (rows.step * rows.output, columns.step * columns.output)) for shape, (rows, columns) in usable.items()
    ]
    rows, columns = next(iter(measured.values()))
    for kind in (Crop, Pad):
        yield from (*aspect_windows(kind, (rows.output, columns.output)), *windows(kind, seen))


def _usable(measured: Measured) -> Measured:
    return {shape: seen for shape, seen in measured.items() if min(each.step for each in seen) > 0}


def _placements(before: Window | None, grids: list[Convention], measured: Measured) -> Iterator[Placement]:
    for alike, grid in product(_size_rules(Framing(before), grids[0], measured), grids):
        # What has one size on all probes is fixed, however many other rules happen to give that too.
        rules = alike[:1] if alike[0].aim is Aim.FIXED else alike
        framing = Framing(before, rules[0], Resize(grid, grid))
        if before and _mean(size_errors(framing.steps, measured)) > 2 * (CLOSE + _blur(measured)):
            continue
        framing, rivals = _with_splits(_with_windows(framing, measured), measured)
        # Rules that give the same size can differ in the unrounded one, which a split or the grid may use.
        scores = [mean_error(framing._replace(sizing=rule).steps, measured) for rule in rules]
        rule, *others = (rule for rule, score in zip(rules, scores, strict=True) if score < min(scores) + 1e-4)
        rivals = [*(framing._replace(sizing=each) for each in others), *(each._replace(sizing=rule) for each in rivals)]
        yield Placement(framing._replace(sizing=rule), min(scores), tuple(rivals))


def _size_rules(framing: Framing, grid: Convention, measured: Measured) -> list[list[Sizing]]:
    """Groups of rules that agree on all measured sizes, after the framing's step before the resize."""
    given = {shape: framing.given(shape) for shape in measured}
    outputs = {shape: _output(seen) for shape, seen in measured.items()}
    corners, usable = grid.grid == "align_corners", _usable(measured)

    def step_error(rule: Sizing) -> float:
        total = 0.0
        for shape, seen in usable.items():
            for old, new, unrounded, axis in zip(given[shape], *rule(given[shape]), seen, strict=True):
                total += _step_error(stride_of(grid, old, new, max(unrounded, 1)), axis)
        return total / max(len(usable), 1)

    def output_error(rule: Sizing) -> float:
        pairs = (pair for shape in measured for pair in zip(rule(given[shape])[0], outputs[shape], strict=True))
        return _mean([min(abs(ours - theirs), _FAR) for ours, theirs in pairs])

    def finest(rough: list[Sizing], score: Callable[[Sizing], float], count: int) -> list[list[Sizing]]:
        leaders = sorted((group[0] for group in _best(rough, score, count)), key=lambda rule: bool(rule.cap))
        return _best((fine for each in leaders for fine in fine_size_rules(each)), score, count)

    def resized(shape: Shape) -> tuple[float, ...]:
        pairs = zip(given[shape], usable[shape], strict=True)
        return tuple((old - corners) / axis.step + corners for old, axis in pairs)

    by_steps = list(rough_size_rules([(given[shape], resized(shape)) for shape in usable]))
    if grid.recompute_scale:
        # If nothing is cropped the output's size is the answer, and that holds where it is too small to measure, too.
        by_outputs = list(rough_size_rules([(given[shape], outputs[shape]) for shape in measured]))
        uncropped = [rules for rules in finest(by_outputs, output_error, 1) if not output_error(rules[0])]
        return list({rules[0]: rules for rules in [*uncropped, *finest(by_steps, step_error, 3)]}.values())
    # These steps do not show how the size is rounded, so each way is tried.
    groups: dict[object, list[Sizing]] = {}
    for rule in (late_size_rules if grid.grid == LATE else fine_size_rules)(min(by_steps, key=step_error)):
        groups.setdefault(tuple(rule(shape)[0] for shape in given.values()), []).append(rule)
    return [rules for rules in groups.values() if rules[0].keeps_aspect or rules[0].aim is Aim.FACTOR]


def _with_windows(framing: Framing, measured: Measured) -> Framing:
    """With the crop and the pad after the resize that give the most outputs their size."""
    sizes = [(framing.sizing(framing.given(shape))[0], _output(seen)) for shape, seen in measured.items()]
    margins = [old - new for pair in sizes for old, new in zip(*pair, strict=True)]
    crops = windows(Crop, sizes) if max(margins) > 0 else []
    pads = windows(Pad, sizes) if min(margins) < 0 else []

    def misses(pair: tuple[Window | None, Window | None]) -> float:
        steps = [each for each in pair if each]
        given = ((placed(steps, old)[-1].after.shape if steps else old, new) for old, new in sizes)
        return sum(ours != theirs for shapes in given for ours, theirs in zip(*shapes, strict=True))

    crop, pad = min(product([None, *crops], [None, *pads]), key=misses)
    return framing._replace(crop=crop, pad=pad)


def _output(seen: tuple[Landmarks, Landmarks]) -> Shape:
    return seen[0].output, seen[1].output


def _with_splits(framing: Framing, measured: Measured) -> tuple[Framing, list[Framing]]:
    """With the best split for each window, and the framings with another that is just as good."""
    tied: list[tuple[str, Window]] = []
    for name in ("before", "crop", "pad"):
        if window := getattr(framing, name):
            at = _seen_start(framing.with_window(name, window.but(split=Split.START)), name, measured)
            options = (framing.with_window(name, each) for each in with_splits(window, at))
            ((framing, *others),) = _best(options, lambda each: mean_error(each.steps, measured))
            tied += [(name, getattr(each, name)) for each in others]
    return framing, [framing.with_window(name, window) for name, window in tied]


def _seen_start(framing: Framing, name: str, measured: Measured) -> Shape | None:
    """Where that window starts in the largest input, given a framing in which it starts at 0."""
    if not (usable := _usable(measured)):
        return None
    shape, sign = max(usable, key=min), 1 if getattr(framing, name).is_inside else -1
    top, left = (
        round(sign * (seen.origin - axis.origin) / (1 if name == "before" else seen.step))
        for axis, _, seen in _axes(framing.steps, {shape: usable[shape]})
    )
    return top, left
