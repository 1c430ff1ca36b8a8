"""What the verdict on a comparison rests on, in a form that is cheap to look up.

A sweep makes millions of comparisons, which rest on only some thousand combinations of facts: what explains each side,
how the two sides' weights relate on each axis, and whether the difference is within their bounds. Comparisons with
equal facts have equal verdicts, causes and marks on the size map, so only the first has to be judged. Every output is
still held to its own reference, and every difference is still measured.

Whatever the judge reads of an explained output, or of two, has to be among these facts.
"""

from collections.abc import Hashable, Sequence
from enum import IntEnum, auto
from itertools import repeat
from typing import Any

import numpy as np

from resizecheck.base.arrays import Floats, Indices, Mask
from resizecheck.base.causes import NEAR_TIE
from resizecheck.base.verdicts import Verdict
from resizecheck.bulk.compiled import NONE, measure
from resizecheck.bulk.planning import Planned
from resizecheck.bulk.plans import Clips
from resizecheck.cases.dtypes import dtype_name, integer_limits, unit_roundoff
from resizecheck.judge.judgement import JudgedOutput
from resizecheck.oracles.axis_weights import AxisWeights
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.matching import REFERENCE_ERROR
from resizecheck.oracles.oracle import Oracle


class Fit(IntEnum):
    UNREAD = 0
    """It is no image of the planned shape."""
    OPEN = auto()
    """Only the judge can say what explains it."""
    PROMISED, PROMISED_AT_TIES, FAULTY, FAULTY_AT_TIES = auto(), auto(), auto(), auto()


class Answer(IntEnum):
    UNKNOWN = 0
    NO, YES = auto(), auto()


class _Size(IntEnum):
    """That of a difference."""

    NONE = 0
    WITHIN_BOUNDS, BEYOND_BOUNDS = auto(), auto()


class Facts:
    """Those of some images of one format. Arrays have a row for each image, and then one for each side or comparison.

    A comparison with a promise is a pair that has one side twice.
    """

    def __init__(
        self,
        planned: Planned,
        rows: Indices,
        pairs: Indices,
        oracles: Sequence[Oracle],
        images: Sequence[InputImage],
        outputs: Sequence[list[Any]],
    ) -> None:
        """`rows` has each image's in what is planned, and `outputs` a list for each side."""
        self._image, self._oracles, self._plans = images[0], oracles, planned.plans[rows]
        self._noise = REFERENCE_ERROR * max(-self._image.limits[0], self._image.limits[1])
        pixels, limits = [image.pixels for image in images], self._image.limits
        self._found, between, self._extents = measure(
            pixels, outputs, planned.bands, self._plans, pairs, limits, self._noise
        )
        self.is_as_model = self._found["is_as_model"]
        self.fits = self._fits(outputs)
        self._firsts, self._seconds = pairs.T
        is_own = self._firsts == self._seconds
        between[:, is_own] = self._found[["gaps", "lines"]][:, self._firsts[is_own]]
        self.differences: Floats = between.view(np.float64).reshape(*between.shape, -1)[..., :4]
        """The fields of each comparison's `Difference`."""

        ours, theirs = self.fits[:, self._firsts], self.fits[:, self._seconds]
        size, is_exact = self._sizes(), self._are_exact()[:, self._firsts]
        size[:, is_own] = np.where(ours > Fit.PROMISED, _Size.BEYOND_BOUNDS, is_exact == Answer.NO)[:, is_own]
        self.is_open: Mask = np.minimum(ours, theirs) == Fit.OPEN
        """The facts are complete only with `judged_facts` of each open side."""
        is_one_faulty = (ours >= Fit.FAULTY) != (theirs >= Fit.FAULTY)
        self.are_enough: Mask = (self.differences[..., 3] > 0) & (np.minimum(ours, theirs) > Fit.UNREAD)
        self.are_enough &= ~(is_one_faulty & (size > _Size.NONE) & self._may_share_faults(ours >= Fit.FAULTY))
        self.are_enough &= ~(is_own & (self.is_open | (ours == Fit.PROMISED) & (is_exact == Answer.UNKNOWN)))

        sides = self.fits | self._found["clipping"] << 3 | self._found["fitting_orders"] << 5
        sides = sides | self._plans["clips"] << 7 | planned.only_picks[rows] << 9
        details = sides[:, self._firsts] << 10 | sides[:, self._seconds]
        details = (details << 2 | between["lines"]) << 2 | self._overshoots()
        # Equal outputs, and those that differ by rounding alone, have their verdict whatever else is so.
        needs_details = (size == _Size.BEYOND_BOUNDS) | (size > _Size.NONE) & (is_one_faulty | self.is_open)
        table = np.empty((*size.shape, 3), np.int64)
        table[..., 0] = (details * needs_details << 2 | size) << 32 | np.arange(len(pairs))
        table[..., 1:] = planned.relations[rows] * needs_details[..., None]
        self.keys: list[Hashable] = table.view(f"V{3 * table.itemsize}").ravel().tolist()
        """Image by image, those of each comparison."""

    def _fits(self, outputs: Sequence[list[Any]]) -> Indices:
        fits = self._found["fit"].astype(np.int64)
        if self._image.pixels.itemsize == 8:  # float64 is no finer than these, so its own last digit would decide
            np.minimum(fits, Fit.OPEN, out=fits)
        for number, oracle in enumerate(self._oracles):
            if (promised := oracle.convention.output or self._image.dtype) != "any":
                dtypes = list(map(getattr, outputs[number], repeat("dtype"), repeat(self._image.pixels.dtype)))
                for other in (each for each in set(dtypes) if dtype_name(each) != promised):
                    fits[[each == other for each in dtypes], number] = Fit.UNREAD
        return np.where(self._plans["promised"]["usual"][..., 0] == NONE, Fit.UNREAD, fits)

    def _sizes(self) -> Indices:
        largest = self.differences[..., 0]
        return (largest > 0).astype(np.int64) + (largest > self._both_bounds())

    def _both_bounds(self) -> Floats:
        widest = np.maximum(self._plans["below"], self._plans["above"])
        return np.asarray(widest[:, self._firsts] + widest[:, self._seconds])

    def _are_exact(self) -> Indices:
        """An answer for each side: whether it is the reference, stored as well as its dtype allows."""
        largest, answers = self._found["gaps"]["largest"], np.empty(self.fits.shape, np.int64)
        peak = self._noise / REFERENCE_ERROR
        for number, oracle in enumerate(self._oracles):
            if integer_limits(stored_as := self._image.stored_as(oracle.convention)):
                answers[:, number] = np.where(largest[:, number] <= 0.5 + self._noise, Answer.YES, Answer.NO)
            else:
                if_near = self._found["is_nearest_single"][:, number] if stored_as == "float32" else Answer.UNKNOWN
                is_far = largest[:, number] > 2 * unit_roundoff(stored_as) * peak
                answers[:, number] = np.where(is_far, Answer.NO, if_near)
        return np.where(largest <= self._noise, Answer.YES, answers)

    def _may_share_faults(self, is_first_faulty: Mask) -> Mask:
        """Whether the other side's resizer has the faulty side's fault too, though it does not show here."""
        keys = [[fault.key for fault in oracle.faults] for oracle in self._oracles]
        has_fault_of = np.array([[bool(ours) and ours[0] in theirs for theirs in keys] for ours in keys])
        first, second = self._firsts, self._seconds
        return np.asarray(np.where(is_first_faulty, has_fault_of[first, second], has_fault_of[second, first]))

    def _overshoots(self) -> Indices:
        """A bit for each side of a pair: whether it goes beyond the range to which the other is clipped."""
        clips, slack = self._plans["clips"], self._both_bounds()
        ranges = np.where((clips == Clips.TO_INPUT_RANGE)[..., None], self._extents[:, None], self._image.limits)
        ranges[clips == Clips.NEVER] = -np.inf, np.inf
        ours, theirs = (
            (self._found["lowest"][:, side] < ranges[:, other, 0] - slack)
            | (self._found["highest"][:, side] > ranges[:, other, 1] + slack)
            for side, other in ((self._firsts, self._seconds), (self._seconds, self._firsts))
        )
        return np.asarray(ours << 1 | theirs)


def judged_facts(image: InputImage, side: JudgedOutput, other: Oracle) -> Hashable | None:
    """What the judge found of an open side, for its pair with another. None if the pair rests on more."""
    if (found := side.match) is None:
        return None
    convention, acting = side.oracle.convention, found.prediction.weights
    if not found.known:
        may_differ_in_order = convention.clip == other.convention.clip == "between_passes" and image.saturation
        return None if may_differ_in_order else (found.clipping, found.verdict is Verdict.TIE, found.cause is NEAR_TIE)
    if acting.convention.grid != convention.grid or any(fault.key in found.known for fault in other.faults):
        return None
    return found.known, *map(AxisWeights.acts_like, acting.axes, side.right_weights(image.case).axes)
