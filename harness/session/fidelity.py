"""Makes sure that a worker runs a function as it is in the calling process, whatever has been patched there."""

import io
import sys
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from resizecheck.adapters.function import ResizeFunction
from resizecheck.base.arrays import Image
from resizecheck.base.errors import UsageError
from resizecheck.base.verdicts import Verdict
from resizecheck.base.wording import sentence
from resizecheck.cases import Case
from resizecheck.cases.dtypes import unit_roundoff
from resizecheck.cases.selection import Selection
from resizecheck.fit.probes import PROBES
from resizecheck.judge.judgement import STOPPED, Failure
from resizecheck.oracles.input_image import InputImage
from resizecheck.resizers.resizer import Resizer
from resizecheck.resizers.subject import Subject
from resizecheck.runner.callers import outcome_of
from resizecheck.runner.calling import Calls
from resizecheck.runner.chunks import chunks
from resizecheck.runner.host import Host, one_line
from resizecheck.runner.job import Job
from resizecheck.runner.pool import Pool
from resizecheck.runner.processes import Processes
from resizecheck.runner.tasks import task

_MOST_CALLS, _LARGEST = 3000, 4
_MOST_EVERYDAY_PIXELS = 1_000_000  # a patch shows on these too, and each call here is made twice
_REPEATS, _MOST_REPEATED = 8, 16
_FLIPPED_SHARE = 0.05  # another thread count rounds a few values to the next level, and another rule far more

_Trial = tuple[Case, str, int]
_OutputOrFailure = Image | Failure


class CallGap(NamedTuple):
    values: int
    """How many values differ by more than floating point explains."""
    is_large: bool
    """Some values differ by more than one level, or the two are not even images of one shape and dtype."""


def as_called_here(pool: Pool, resizer: Resizer, selection: Selection, cases: Sequence[Case]) -> Resizer:
    """The resizer, loaded in the first way that gives the outputs which it gives in this process."""
    if resizer.local is None or (resizer.python and Path(resizer.python).parent != Path(sys.executable).parent):
        return resizer
    cases = [case for case in cases if case.size and case.is_ordinary]
    cases = [case for case in cases if case.pixels <= _MOST_EVERYDAY_PIXELS or not selection.has_everyday_cases]
    step = len(cases) * len(selection.dtypes) * len(selection.channels) // _MOST_CALLS + 1
    largest = sorted(cases, key=lambda case: case.pixels)[-_LARGEST:]
    spread = list(dict.fromkeys([*PROBES, *cases[::step], *largest]))
    problems, crashed = [], set[_Trial]()
    for setup in dict.fromkeys([resizer.setup, *resizer.local.other_setups]):
        subject = Subject.of(replace(resizer, setup=setup), None)
        if pool.run(task(_loads, subject)):
            job = Job((subject,), (), selection.dtypes, selection.channels)
            if (problem := _BothWays(pool, job, resizer.local.function, crashed).disagreement(spread)) is None:
                return subject.resizer
            problems.append(problem)
    if not problems:
        return resizer  # the survey says why it does not load
    advice = "Pass that in as an argument, as with functools.partial, or set it inside the function."
    advice = "Give the function itself in place of its name." if resizer.loads_by_name else advice
    raise UsageError(
        f"{resizer.name} cannot be checked as it is here, since it behaves otherwise in a new process ({problems[0]}). "
        f"Something that it uses was patched or set after it was imported. {advice}"
    )


@dataclass(frozen=True)
class _BothWays:
    pool: Pool
    job: Job
    function: ResizeFunction
    crashed: set[_Trial]
    """The inputs that have ended or hung a worker, and so are never tried here."""

    def disagreement(self, cases: Sequence[Case]) -> str | None:
        """An input on which the two ways differ, in words. A function that differs from itself is left to the judge."""
        values, flipped, doubts = Counter[str](), Counter[_Trial](), 0
        for given, theirs in self._in_workers(cases):
            ours = self._here(given)
            gap = gap_between(given[0], ours, theirs)
            if gap.is_large:
                if self._is_steady(given, ours, theirs):
                    return _example(given, ours, theirs)
                if (doubts := doubts + 1) == _MOST_REPEATED:
                    return None
            elif not isinstance(ours, Failure):
                values[given[1]] += ours.size
                flipped[given] = gap.values
        for dtype, count in values.items():
            of_dtype = Counter({given: each for given, each in flipped.items() if given[1] == dtype})
            if of_dtype.total() > _FLIPPED_SHARE * count:
                ((given, _),) = of_dtype.most_common(1)
                ours, theirs = self._here(given), self._in_worker(given)
                if gap_between(given[0], ours, theirs).values and self._is_steady(given, ours, theirs):
                    return _example(given, ours, theirs)
        return None

    def _in_workers(self, cases: Sequence[Case]) -> Iterator[tuple[_Trial, _OutputOrFailure]]:
        split = [list(product(chunk, self.job.dtypes, self.job.channels)) for chunk in chunks(cases)]
        for inputs, outcomes in zip(split, self.pool.map(task(_call, self.job, each) for each in split), strict=True):
            for given, outcome in zip(inputs, outcomes, strict=False):
                if isinstance(outcome, Failure) and (outcome.crashed or outcome.verdict is Verdict.UNSUPPORTED):
                    self.crashed.add(given)
                if given not in self.crashed:
                    yield given, outcome

    def _in_worker(self, given: _Trial) -> _OutputOrFailure:
        return self.pool.run(task(_call, self.job, [given]))[0]

    def _here(self, given: _Trial) -> _OutputOrFailure:
        """The outcome in this process. As in a worker, warnings and what the function prints go nowhere."""
        image = InputImage.generated(*given)
        body, pixels = self.job.subjects[0].code(image.format).body, image.pixels.copy()
        names: dict[str, Any] = {"np": np, "function": self.function, "image": pixels, "size": image.case.size}
        try:
            with warnings.catch_warnings(), redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")):
                warnings.simplefilter("ignore")
                exec(body, names)
        except (Exception, SystemExit) as error:
            return outcome_of(("raised", one_line(error)))
        return outcome_of(Host().inspected(image.pixels, pixels, names["out"]))

    def _is_steady(self, given: _Trial, ours: _OutputOrFailure, theirs: _OutputOrFailure) -> bool:
        return not any(
            gap_between(given[0], theirs, self._in_worker(given)).values
            or gap_between(given[0], ours, self._here(given)).values
            for _ in range(_REPEATS)
        )


def _loads(processes: Processes, subject: Subject) -> bool:
    return processes.usual(subject.resizer).load(subject.code()) is None


def _call(processes: Processes, job: Job, inputs: Sequence[_Trial]) -> list[_OutputOrFailure]:
    """The outcomes up to the first call that has to be stopped, since the run itself will wait for each of those."""
    calls, outcomes = Calls(processes, job), []
    for given in inputs:
        image = InputImage.generated(*given)
        outcomes.append(outcome := calls.one(0, image, image.pixels))
        if isinstance(outcome, Failure) and outcome.cause.code in STOPPED:
            break
    return outcomes


def gap_between(case: Case, one: _OutputOrFailure, other: _OutputOrFailure) -> CallGap:
    if isinstance(one, Failure) or isinstance(other, Failure):
        same = isinstance(one, Failure) and isinstance(other, Failure) and one.cause.code is other.cause.code
        return CallGap(int(not same), not same)
    if (one.shape, one.dtype) != (other.shape, other.dtype):
        return CallGap(1, is_large=True)
    if one.tobytes() == other.tobytes():
        return CallGap(0, is_large=False)
    first, second = one.astype(np.float64), other.astype(np.float64)
    with np.errstate(all="ignore"):
        distance = np.where((first == second) | (np.isnan(first) & np.isnan(second)), 0, np.abs(first - second))
    noise, level = 0.0, float(one.dtype.kind != "b")
    if one.dtype.kind in "fV":
        # Positions in float32 lose more, the longer an axis is. Floats may also be 8-bit levels, scaled and shifted.
        top = float(np.abs(first[np.isfinite(first)]).max(initial=0))
        noise = top * (4 * unit_roundoff(one.dtype.name) + (16 + 4 * max(case.shape)) * unit_roundoff("float32"))
        level = noise + max(top, 2.5) / 100
    return CallGap(int(np.count_nonzero(~(distance <= noise))), not (distance <= level).all())


def _example(given: _Trial, ours: _OutputOrFailure, theirs: _OutputOrFailure) -> str:
    here, there = (sentence(each.cause) if isinstance(each, Failure) else "an image" for each in (ours, theirs))
    how = "other pixels" if here == there else f"here {here}, there {there}"
    return f"on {given[0]} in {given[1]}: {how}"
