"""What the verdict on a comparison rests on, in a form that is cheap to look up.

A sweep makes millions of comparisons, which rest on only some thousand combinations of facts: what explains each side,
how the two sides' weights relate on each axis, and whether the difference is within their bounds. Comparisons with
equal facts have equal verdicts, causes and marks on the size map, so only the first has to be judged. Every output is
still held to its own reference, and every difference is still measured.

Whatever the judge reads of an explained output, or of two, has to be among these facts.
"""

from collections.abc import Hashable, Sequence
from enum import IntEnum, auto
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from resizecheck.base.arrays import Floats, Image, Indices, Mask
from resizecheck.base.causes import NEAR_TIE
from resizecheck.base.loops import gaps, planar
from resizecheck.base.verdicts import Verdict
from resizecheck.bulk.compiled import Bands, measure, numbered
from resizecheck.bulk.outcomes import Outcomes
from resizecheck.bulk.planning import Planned
from resizecheck.bulk.plans import Clips
from resizecheck.bulk.stacks import stacks_exactly
from resizecheck.cases.dtypes import dtype_name, integer_limits, unit_roundoff
from resizecheck.judge.judgement import JudgedOutput
from resizecheck.oracles.axis_weights import AxisWeights
from resizecheck.oracles.caches import lazy
from resizecheck.oracles.fast_weights import DENSE_LIMIT, times
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.matching import REFERENCE_ERROR
from resizecheck.oracles.oracle import Oracle


class Explained(IntEnum):
    UNREAD = 0
    """The output is no image of the planned shape and dtype."""
    OPEN = auto()
    """Only the judge can say what explains the output."""
    PROMISED, PROMISED_AT_TIES, FAULTY, FAULTY_AT_TIES = auto(), auto(), auto(), auto()
    """The weights that explain the output, and whether ties have to be settled otherwise than usual."""
    REFUSED = auto()


class YesOrNo(IntEnum):
    UNKNOWN = 0
    NO, YES = auto(), auto()


class _GapSize(IntEnum):
    """How a difference compares with the bounds."""

    NONE = 0
    WITHIN_BOUNDS, BEYOND_BOUNDS = auto(), auto()


class Facts:
    """The facts of some images of one format. Arrays have a row for each image, and a column for a side or pair.

    A comparison with a promise is a pair that has one side twice.
    """

    def __init__(
        self,
        planned: Planned,
        rows: Indices,
        pairs: Indices,
        images: Sequence[InputImage],
        outputs: Sequence[Outcomes],
    ) -> None:
        """`rows` has each image's row in what is planned, and `outputs` the outputs of each side."""
        self._image, self._sides, self._plans = images[0], planned.sides, planned.plans[rows]
        self._firsts, self._seconds = pairs.T
        self._is_own = self._firsts == self._seconds
        pixels, limits = [image.pixels for image in images], self._image.limits
        self._peak = max(-limits[0], limits[1])
        self._noise = REFERENCE_ERROR * self._peak
        self._found, between, self._extents = measure(
            pixels, outputs, planned.bands, self._plans, pairs, limits, self._noise
        )
        between[:, self._is_own] = self._found[["gaps", "lines"]][:, self._firsts[self._is_own]]
        self.differences: Floats = between.view(np.float64).reshape(*between.shape, -1)[..., :4]
        """The fields of each comparison's `Difference`."""
        self.is_as_model, self.fits = self._found["is_as_model"], self._fits(outputs)
        self._are_exact = self._exactness()
        """An answer for each side: whether it is the reference, stored as well as its dtype allows."""
        if self._image.dtype == "float32":
            self._settle_midpoints(planned.bands, pixels, outputs)

        ours, theirs = self._of_both(self.fits)
        self.is_open: Mask = np.minimum(ours, theirs) == Explained.OPEN
        """Where only the judge can explain a side. The facts are then complete only with its `judged_facts`."""
        is_faulty = self._of_both((self.fits == Explained.FAULTY) | (self.fits == Explained.FAULTY_AT_TIES))
        sizes = self._sizes()
        self.are_enough = self._are_enough(sizes, *is_faulty)

        sides = self.fits | self._found["clipping"] << 3 | self._found["fitting_orders"] << 5
        ours, theirs = self._of_both(sides | self._plans["clips"] << 7 | planned.only_picks[rows] << 9)
        details = ((ours << 10 | theirs) << 2 | between["lines"]) << 2 | self._overshoots()
        # Equal outputs, and those that differ by rounding alone, have their verdict whatever else is so.
        is_plain = (sizes == _GapSize.WITHIN_BOUNDS) & ~(is_faulty[0] | is_faulty[1] | self.is_open)
        needs_details = (sizes > _GapSize.NONE) & ~is_plain
        table = np.empty((*sizes.shape, 3), np.int64)
        table[..., 0] = (details * needs_details << 2 | sizes) << 32 | np.arange(len(pairs))
        table[..., 1:] = planned.relations[rows] * needs_details[..., None]
        self.numbers, firsts = numbered(table)
        """For each image and comparison, the number of its key."""
        self.keys: list[Hashable] = table.view(f"V{3 * table.itemsize}").ravel()[firsts].tolist()

    def _of_both(self, of_sides: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        return of_sides.take(self._firsts, 1), of_sides.take(self._seconds, 1)

    def _fits(self, outputs: Sequence[Outcomes]) -> Indices:
        fits, given = self._found["fit"].astype(np.int64), self._image.pixels.dtype
        if given.itemsize == 8:  # float64 is no finer than these, so its own last digit would decide
            np.minimum(fits, Explained.OPEN, out=fits)
        for number, side in enumerate(self._sides):
            if side.is_refused:
                fits[:, number] = Explained.REFUSED
            elif (promised := side.oracle.convention.output or self._image.dtype) != "any":
                dtypes = outputs[number].dtypes(given)
                for other in (each for each in set(dtypes) if dtype_name(each) != promised):
                    fits[[each == other for each in dtypes], number] = Explained.UNREAD
        return fits

    def _sizes(self) -> Indices:
        """Each `_GapSize`. Against a promise, a tie or a fault is beyond the bound, and an exact output is none."""
        largest, own = self.differences[..., 0], self._firsts[self._is_own]
        sizes = (largest > 0).astype(np.int64) + (largest > self._both_bounds)
        is_rounded = self._are_exact[:, own] == YesOrNo.NO
        sizes[:, self._is_own] = np.where(self.fits[:, own] == Explained.PROMISED, is_rounded, _GapSize.BEYOND_BOUNDS)
        return sizes

    def _are_enough(self, sizes: Indices, is_first_faulty: Mask, is_second_faulty: Mask) -> Mask:
        ours, theirs = self._of_both(self.fits)
        is_measured, is_refused = self.differences[..., 3] > 0, np.maximum(ours, theirs) == Explained.REFUSED
        is_settled = (self.fits != Explained.OPEN) & ~self._is_in_doubt()
        # One side's fault may explain the other side too, if that resizer has it though it does not show.
        keys = [[fault.key for fault in side.oracle.faults] for side in self._sides]
        has_fault_of = np.array([[bool(own) and own[0] in other for other in keys] for own in keys])
        may_share = is_first_faulty & has_fault_of[self._firsts, self._seconds]
        may_share |= is_second_faulty & has_fault_of[self._seconds, self._firsts]
        # Where both show it, their faulty weights are compared. That is planned only if the fault is a convention.
        is_convention = np.array([any(each.is_a_convention for each in side.oracle.faults[:1]) for side in self._sides])
        may_share &= ~(is_first_faulty & is_second_faulty & is_convention[self._firsts] & is_convention[self._seconds])
        is_rescaled = np.array([side.oracle.convention.unit_range for side in self._sides])
        differ_in_units = is_rescaled[self._firsts] != is_rescaled[self._seconds]
        rests_on_more = np.where(sizes > _GapSize.NONE, may_share, differ_in_units)
        of_pairs = is_refused | is_measured & ~rests_on_more
        are_enough = np.where(self._is_own, is_settled.take(self._firsts, 1), of_pairs)
        return np.asarray(are_enough & (np.minimum(ours, theirs) > Explained.UNREAD))

    def _is_in_doubt(self) -> Mask:
        """The sides that keep their promise, and may be `exact` or `rounding`."""
        return np.asarray((self.fits == Explained.PROMISED) & (self._are_exact == YesOrNo.UNKNOWN))

    @lazy
    def _both_bounds(self) -> Floats:
        return np.asarray(np.add(*self._of_both(np.maximum(*np.moveaxis(self._plans["bound"], -1, 0)))))

    def _exactness(self) -> Indices:
        largest, peak = self._found["gaps"]["largest"], self._peak
        dtypes = [self._image.stored_as(side.oracle.convention) for side in self._sides]
        furthest = [0.5 + self._noise if integer_limits(each) else 2 * unit_roundoff(each) * peak for each in dtypes]
        if_near = [YesOrNo.YES if integer_limits(each) else YesOrNo.UNKNOWN for each in dtypes]
        answers = np.where([each == "float32" for each in dtypes], self._found["is_nearest_single"], if_near)
        return np.where(largest <= self._noise, YesOrNo.YES, np.where(largest > furthest, YesOrNo.NO, answers))

    def _settle_midpoints(self, bands: Bands, images: list[Image], outputs: Sequence[Outcomes]) -> None:
        """Midway between two floats the reference's last digit decides, so it is summed here as the judge sums it."""
        is_doubted = self._is_in_doubt() & (self._plans["scale"] <= 1)
        conventions = [side.oracle.convention for side in self._sides]
        is_doubted &= [self._image.stored_as(each) == "float32" and stacks_exactly(each) for each in conventions]
        numbers, clips = self._plans["promised"]["usual"], self._plans["clips"]
        for row, side in np.argwhere(is_doubted).tolist():
            height, width = map(bands.matrix, numbers[row, side].tolist())
            if max(height.size, width.size) <= DENSE_LIMIT:
                expected = times(height, times(width, planar(images[row]), -1), -2)
                expected = expected.clip(*self._extents[row]) if clips[row, side] else expected
                actual = planar(cast(Image, outputs[side].at(row)))
                gap = gaps(actual, expected.astype(np.float32).astype(np.float64))[0]
                self._are_exact[row, side] = YesOrNo.YES if gap <= self._noise else YesOrNo.NO

    def _overshoots(self) -> Indices | int:
        """A bit for each side of a pair: whether it goes beyond the range to which the other is clipped."""
        if not (clips := self._plans["clips"]).any():
            return 0
        ranges = np.where((clips == Clips.TO_INPUT_RANGE)[..., None], self._extents[:, None], self._image.limits)
        ranges[clips == Clips.NEVER] = -np.inf, np.inf
        lowest, highest = self._of_both(self._found["lowest"]), self._of_both(self._found["highest"])
        low, high, slack = self._of_both(ranges[..., 0]), self._of_both(ranges[..., 1]), self._both_bounds
        ours, theirs = ((lowest[one] < low[1 - one] - slack) | (highest[one] > high[1 - one] + slack) for one in (0, 1))
        return np.asarray(ours << 1 | theirs)


def judged_facts(image: InputImage, side: JudgedOutput, other: Oracle) -> Hashable | None:
    """What the judge found of an open side, for its pair with another. None if the pair rests on more."""
    if (found := side.match) is None:
        return None
    convention, acting = side.oracle.convention, found.prediction.weights
    if not found.known:
        may_differ_in_order = convention.clip == other.convention.clip == "between_passes"
        return None if may_differ_in_order else (found.clipping, found.verdict is Verdict.TIE, found.cause is NEAR_TIE)
    if acting.convention.grid != convention.grid or any(fault.key in found.known for fault in other.faults):
        return None
    return found.known, *map(AxisWeights.acts_like, acting.axes, side.right_weights(image.case).axes)
