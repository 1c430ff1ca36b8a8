"""What the verdict on a comparison rests on, in a form that is cheap to look up.

A sweep makes millions of comparisons, which rest on only some thousand combinations of facts: what explains each side,
how the two sides' weights relate on each axis, and whether the difference is within their bounds. Comparisons with
equal facts have equal verdicts, causes and marks on the size map, so only the first has to be judged in full. Every
output is still held to its own reference, and every difference is still measured.

Whatever `pairs` and `axes` read of two explained outputs has to be among these facts.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from itertools import count

from resizecheck.base.arrays import Floats
from resizecheck.base.causes import NEAR_TIE
from resizecheck.base.loops import gaps_between
from resizecheck.base.verdicts import Verdict
from resizecheck.judge.axes import differing_lines, ties_on_both_axes
from resizecheck.judge.judgement import JudgedOutput, Judgement
from resizecheck.judge.pairs import clipping_between, may_share_faults
from resizecheck.judge.swaps import axis_swaps
from resizecheck.oracles.caches import remembered
from resizecheck.oracles.input_image import InputFormat, InputImage
from resizecheck.oracles.resize_weights import AxisGeometry, Geometry

_TIE = Verdict.TIE  # looking a member up is slow
_SideWeights = tuple[Geometry, Geometry, tuple[str, ...]]
"""Those that explain an output, those that were promised, and the known bugs between them."""


class Reach(Enum):
    """How far a judgement holds for other comparisons."""

    NONE = auto()
    SAME_FACTS = auto()
    SAME_CLOSER_FACTS = auto()
    """It also rests on those that take a look at the values."""


class Facts:
    """Those of some comparisons, image by image. Each is two numbers of sides, or one and None for its promise."""

    def __init__(self, comparisons: Sequence[tuple[int, int | None]]) -> None:
        self._pairs = [(first, first if second is None else second) for first, second in comparisons]
        self._firsts, self._seconds = map(list, zip(*self._pairs, strict=True))
        self._own = [(number, first) for number, (first, second) in enumerate(comparisons) if second is None]
        self._numbers: dict[Hashable, int] = defaultdict(count(1).__next__)
        """A number for each set of facts, since numbers are quicker to look up."""
        self._promises: dict[InputFormat, list[int]] = {}
        self._last_weights: object = None
        self._last_relations: list[list[object]] = []

    def of(self, image: InputImage, sides: Sequence[JudgedOutput]) -> tuple[list[Hashable], Floats]:
        """For an ordinary image: the facts of each comparison, and its difference as a row of a table."""
        standings, bounds, values, weights = zip(
            *map(self._of_side, self._promises_of(image, sides), sides), strict=True
        )
        differences, sizes = gaps_between(values, bounds, self._pairs)
        for number, first in self._own:
            judgement = sides[first].judgement
            differences[number], sizes[number] = judgement.difference, (judgement.verdict, judgement.cause)
        if weights != self._last_weights:
            self._last_weights, self._last_relations = weights, self._relations(weights)
        standing = standings.__getitem__
        columns = map(standing, self._firsts), map(standing, self._seconds), sizes, *self._last_relations
        return list(zip(count(), *columns)), differences

    def reach(self, sides: Sequence[JudgedOutput], number: int, judgement: Judgement) -> Reach:
        """That of the comparison's judgement. It is the same for equal facts."""
        first, second = (sides[each] for each in self._pairs[number])
        ours, theirs = first.match, second.match
        if ours is None or theirs is None or ours.values.shape != theirs.values.shape:
            return Reach.NONE
        if _has_other_units(first) or _has_other_units(second):
            return Reach.NONE
        if ours.known != theirs.known and (may_share_faults(first, second) or may_share_faults(second, first)):
            return Reach.NONE
        if judgement.verdict is _TIE and ties_on_both_axes(ours.prediction.weights, theirs.prediction.weights):
            return Reach.SAME_CLOSER_FACTS
        is_beyond = judgement.difference.largest > max(ours.bound) + max(theirs.bound)
        return Reach.SAME_CLOSER_FACTS if is_beyond and ours.clipping != theirs.clipping else Reach.SAME_FACTS

    def closer(self, image: InputImage, sides: Sequence[JudgedOutput], number: int) -> Hashable:
        """The clipping that makes a difference, and whether whole lines differ."""
        one, other = self._pairs[number]
        first, second = sides[one], sides[other]
        ours, theirs = first.match, second.match
        assert ours is not None
        assert theirs is not None
        clipping = ours.clipping != theirs.clipping and clipping_between(image, first, second, ours, theirs)
        if not (ours.prediction.weights.only_picks and theirs.prediction.weights.only_picks):
            return clipping
        return clipping, differing_lines(image, ours.values, ours.expected if one == other else theirs.values)

    def _of_side(self, promise: int, side: JudgedOutput) -> tuple[int, float, Floats | None, _SideWeights | None]:
        """The number of its own facts, its bound, its values and its weights."""
        if (found := side.match) is None or _has_other_units(side):
            return 0, 0.0, None, None
        acting, known = found.prediction.weights, found.known
        right = side.right_weights(acting.case) if known else acting
        ties, picks = (found.verdict is _TIE, found.cause is NEAR_TIE), (acting.only_picks, right.only_picks)
        standing = self._numbers[promise, acting.key, picks, known, found.clipping, ties]
        return standing, max(found.bound), side.values, (acting.geometry, right.geometry, known)

    def _promises_of(self, image: InputImage, sides: Sequence[JudgedOutput]) -> list[int]:
        if (promises := self._promises.get(image.format)) is None:
            kinds = ((side.oracle.convention, side.oracle.faults, image.dtype, image.has_alpha) for side in sides)
            promises = self._promises[image.format] = [self._numbers[kind] for kind in kinds]
        return promises

    def _relations(self, weights: Sequence[_SideWeights | None]) -> list[list[object]]:
        """For each axis, that of each comparison."""
        by_axis = zip(*[_axes_of(*each) if each else (None, None) for each in weights], strict=True)
        return [
            list(map(_relation, map(axes.__getitem__, self._firsts), map(axes.__getitem__, self._seconds)))
            for axes in by_axis
        ]


def _has_other_units(side: JudgedOutput) -> bool:
    """Its values are not those that it returned."""
    return side.oracle.convention.unit_range or side.unweighted is not None


@dataclass(eq=False, slots=True)
class _SideAxis:
    """One axis of one side. Equal ones are one object."""

    acting: AxisGeometry
    right: AxisGeometry
    """Without its known bugs."""
    known: tuple[str, ...]
    is_right: bool


@remembered(32)
def _axes_of(acting: Geometry, right: Geometry, known: tuple[str, ...]) -> list[_SideAxis]:
    return list(map(_side_axis, acting.axes, right.axes, (known, known)))


@remembered(64)
def _side_axis(acting: AxisGeometry, right: AxisGeometry, known: tuple[str, ...]) -> _SideAxis:
    return _SideAxis(acting, right, known, acting.weights.acts_like(right.weights))


@remembered(256)
def _relation(ours: _SideAxis | None, theirs: _SideAxis | None) -> object:
    """One object for all pairs of axes that relate alike."""
    if ours is None or theirs is None or ours.right.weights.span.target != theirs.right.weights.span.target:
        return None
    by_promise = _between(ours.right, theirs.right)
    if not (ours.known or theirs.known):
        return _one_object_for(by_promise)
    # Weights that a bug has changed are compared only with those of the same bug, or with equal ones.
    is_compared = ours.known == theirs.known or ours.acting.weights.acts_like(theirs.acting.weights)
    as_acting = is_compared and _between(ours.acting, theirs.acting)
    return _one_object_for((by_promise, as_acting, ours.is_right, theirs.is_right))


@remembered(256)
def _between(ours: AxisGeometry, theirs: AxisGeometry) -> Hashable:
    one, other = ours.weights, theirs.weights
    swaps = axis_swaps(ours, theirs), ours.smoothing == theirs.smoothing
    ties = one.least_margin == 0 or other.least_margin == 0
    return swaps, ties, one.acts_like(other), one.rule[:2] == other.rule[:2], one.tap_count > 1


@cache
def _one_object_for(facts: Hashable) -> object:
    return object()
