"""`--max-error`, `--max-mean` and `--ignore` accept a known difference, and still fail on a worse one.

With a limit, the size of a difference decides and its verdict does not: a `bug` within the limits passes, and
`rounding` beyond them fails. They are in levels of 255, whatever the dtype. The mean is that of the absolute
differences: of each case for a pipeline, and of all values of a dtype for a resizer. What has no size in levels still
has to be allowed or ignored: another shape or layout, NaN, an error, randomness, a refused file, and an output that is
no picture.

`--ignore` leaves out what a pipeline's stage was found to do otherwise, its known bugs and its randomness. The limits
then hold for the sum of what the other stages cause. An error, and values that the steps do not predict, cannot be
ignored, since their cause may be in any stage. Give those a limit.

A pin holds no pixels, so `verify` measures from the pinned steps or convention, to within about a level. A change in an
output that those do not explain has no size.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from resizecheck.base.causes import CauseCode, Detail
from resizecheck.base.errors import UsageError, choose
from resizecheck.base.verdicts import NO_IMAGE, Verdict, allowed_verdicts
from resizecheck.base.wording import listing
from resizecheck.cases.dtypes import integer_limits
from resizecheck.pipelines.mismatch import Change, Mismatch
from resizecheck.pipelines.steps import FILE_STAGES, STAGES
from resizecheck.pipelines.steps.layout import Layout
from resizecheck.pipelines.targets.placement import STAGE as TARGETS
from resizecheck.results import PIN, Finding, Results, Row
from resizecheck.session.options import Allowed, items_of

_LAST_BITS = 1e-3  # levels, which undoing a normalising in float32 can add
_WITHOUT_A_SIZE = {
    *(CauseCode.WRONG_SHAPE, CauseCode.WRONG_DTYPE, CauseCode.OUTPUT_DTYPE, CauseCode.NOT_AN_ARRAY),
    *(CauseCode.CHANGES_INPUT, CauseCode.NOT_DETERMINISTIC, CauseCode.DEPENDS_ON_LAYOUT, CauseCode.ZERO_WEIGHT),
    *(CauseCode.STRAY_NONFINITE, CauseCode.NONFINITE_TOO_FAR, CauseCode.NONFINITE_WRONG_KIND, CauseCode.NONFINITE_LOST),
    *(CauseCode.FIXED, CauseCode.NOW_SUPPORTED, Detail.CHANGED, Detail.CHANGED_UNFITTED, Detail.STILL_UNFITTED),
    Detail.AT_NEW_SIZE,
}


class Gate(NamedTuple):
    allow: list[str]
    max_error: float | None = None
    max_mean: float | None = None
    ignore: Sequence[str] = ()

    @classmethod
    def of(cls, allow: Allowed, max_error: float | None, max_mean: float | None, ignore: str | Iterable[str]) -> "Gate":
        for name, limit in {"max-error": max_error, "max-mean": max_mean}.items():
            if limit is not None and not (isinstance(limit, int | float) and 0 <= limit < float("inf")):
                raise UsageError(f"--{name} is {limit!r}. Give it a number of levels, from 0 to 255.")
        stages = [choose(each, (*FILE_STAGES, *STAGES, TARGETS), "stage to ignore") for each in items_of(ignore)]
        return cls(allowed_verdicts(allow), max_error, max_mean, list(dict.fromkeys(stages)))

    @property
    def has_limits(self) -> bool:
        return self.max_error is not None or self.max_mean is not None

    @property
    def is_plain(self) -> bool:
        """Only verdicts decide."""
        return not (self.has_limits or self.ignore)

    def _holds(self, largest: float, mean: float) -> bool:
        pairs = (largest, self.max_error), (mean, self.max_mean)
        return all(limit is None or size <= limit + _LAST_BITS for size, limit in pairs)

    @property
    def of_cases(self) -> Callable[[Sequence[Mismatch]], bool] | None:
        """For a tally of pipelines."""
        return None if self.is_plain else self._passes

    def _passes(self, found: Sequence[Mismatch]) -> bool:
        return all(self._passes_output([e for e in found if e.output == name]) for name in {e.output for e in found})

    def _passes_output(self, found: list[Mismatch]) -> bool:
        kept = [each for each in found if each.stage not in self.ignore or _may_be_anywhere(each)]
        changes = [each.whole for each in found if each.whole][:1]
        sized = [each for each in kept if each.whole and each.stage != Layout.stage and self.has_limits]
        if any(each not in kept and each.stage != Layout.stage for each in found):
            changes = [each.change for each in sized if each.change]
            sized = [each for each in sized if each.change]
        if self.has_limits and changes:
            sizes = list(map(_size_of, changes))
            if None in sizes:
                sized = []
            elif not self._holds(*np.sum([each for each in sizes if each], axis=0)):
                return False
        return all(each in sized or each.verdict in (*self.allow, Verdict.UNSUPPORTED) for each in kept)

    def applied(self, results: Results) -> Results:
        """With its settings, with the rows of resizers judged, and with a warning for a pass that rests on it."""
        own = {name: value for name, value in self._asdict().items() if value or value == 0}
        results = replace(results, settings=results.settings | own)
        if self.is_plain:
            return results
        rows = [self._of_resizer(row) if row.is_pair and row.passes is None else row for row in results.results]
        plain = replace(results, results=[replace(row, passes=None) for row in rows])
        resting = [row for row in rows if row.passes and plain.drifted(replace(row, passes=None))]
        return replace(results, results=rows, warnings=[*results.warnings, *map(self._warning, resting)])

    def _of_resizer(self, row: Row) -> Row:
        if not self.has_limits:
            return row
        level = _level_of(row)
        sized = [each for each in row.findings if _has_a_size(each) and not row.size_mismatches]
        largest = max([row.largest_error, *(each.largest_error for each in row.findings)]) / level
        if row.against == PIN and row.changed and integer_limits(row.dtype):  # its figures leave out plain rounding
            largest = max(largest, 1 / level)
        is_allowed = all(each in sized or each.verdict in self.allow for each in row.findings)
        return replace(row, passes=is_allowed and self._holds(largest, row.mean_error / level))

    def _warning(self, row: Row) -> str:
        limits = {"--max-error": self.max_error, "--max-mean": self.max_mean}
        options = [f"{name} {limit:g}" for name, limit in limits.items() if limit is not None]
        options += [f"--ignore {each}" for each in self.ignore if any(f.stage == each for f in row.findings)]
        mean, level = row.mean_error if row.worst_mean_error is None else row.worst_mean_error, _level_of(row)
        size = f" in all by up to {row.largest_error / level:.3g} levels and a mean of {mean / level:.3g}" * bool(
            row.largest_error
        )
        other = "its pin" if row.against == PIN else row.against
        return f"{row.subject} differs from {other}{size}, and passes only because of {listing(options)}."


def _may_be_anywhere(found: Mismatch) -> bool:
    """Where a picture leaves its steps, the stage says only where that was noticed."""
    is_named = found.known or found.cause.has(CauseCode.RANDOM_STEP) or found.stage not in STAGES
    return found.verdict is Verdict.ERROR or (found.verdict is Verdict.BUG and not is_named)


def _level_of(row: Row) -> float:
    low, high = integer_limits(row.dtype) or (0, 1)
    return (high - low) / 255


def _has_a_size(finding: Finding) -> bool:
    return finding.verdict not in NO_IMAGE and _WITHOUT_A_SIZE.isdisjoint(each.code for each in finding.cause_parts)


def _size_of(change: Change) -> tuple[float, float] | None:
    """The largest and the mean absolute difference."""
    if change.before.shape != change.after.shape or (np.isfinite(change.before) != np.isfinite(change.after)).any():
        return None
    gap = np.abs(change.gap())
    return float(gap.max()), float(gap.mean())
