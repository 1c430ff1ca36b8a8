"""A worker: calls every resizer on each of its cases, judges the outputs, and returns only tallies."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from packaging.version import Version

from resizecheck.adapters import BUNDLED
from resizecheck.cases import Case
from resizecheck.cases.content import image_for
from resizecheck.engine.arrays import Image
from resizecheck.engine.fitting import Candidate, Observation, fit
from resizecheck.engine.judge import Failure, Judgement, Side, judge
from resizecheck.engine.matching import Difference, measure
from resizecheck.engine.pairs import judge_pair
from resizecheck.engine.reference import Trial
from resizecheck.engine.sizing import output_sizes
from resizecheck.ledger import known_bugs
from resizecheck.names import Resizer, expand
from resizecheck.runner.callers import Caller, IsolatedCaller, LocalCaller
from resizecheck.runner.host import serve
from resizecheck.runner.job import Comparison, Job, Program, Subject
from resizecheck.runner.tally import ChunkTally, Tally

_NEWEST = Version("9999")


class Worker:
    def __init__(self) -> None:
        self._local = LocalCaller()
        self._callers: dict[tuple[str, str], Caller] = {}
        self._libraries: dict[tuple[str, str], tuple[str, Any]] = {}
        self._timeout, self._isolate = 0.0, False

    def configure(self, timeout: float, isolate: bool) -> None:
        """Functions always get a process of their own; with `isolate`, so does each library."""
        self._timeout, self._isolate = timeout, isolate

    def describe(self, resizers: Sequence[Resizer]) -> list[tuple[str, Any]]:
        return [self._describe(resizer) for resizer in resizers]

    def load(self, subjects: Sequence[Subject]) -> list[str | None]:
        """For each subject, why it cannot be set up, if it cannot."""
        return [self._caller(subject.resizer).load(subject.code()) for subject in subjects]

    def fit(
        self, subject: Subject, presumed: Candidate, channels: Sequence[int], cases: Sequence[Case]
    ) -> Candidate:
        caller, observations = self._caller(subject.resizer), []
        for trial in _trials(cases, tuple(presumed), channels):
            outcome = caller.call(subject.code(trial.dtype, trial.channels), trial.image, trial.case)
            if not isinstance(outcome, Failure):
                observations.append(Observation(trial, outcome))
        modes = [Resizer(adapter.name, mode) for adapter in BUNDLED for mode in adapter.modes]
        bundled = [
            Subject(resizer, _NEWEST) for resizer in modes + expand(adapter.name for adapter in BUNDLED)
        ]
        promises = [{dtype: each.convention(dtype) for dtype in presumed} for each in bundled]
        return fit(observations, presumed, promises)

    def stale(self, subjects: Sequence[Subject]) -> list[tuple[str, str]]:
        """Each (entry, resizer) whose smallest example no longer shows the bug."""
        found = []
        for subject in subjects:
            for bug in known_bugs(subject.resizer.library, subject.call()):
                case = Case.parse(bug.example)
                trial = Trial(case, image_for(case, bug.dtype, bug.channels))
                program = subject.program(bug.dtype, bug.channels, case.scale is not None, ledger=True)
                outcome = _outcome(self._caller(subject.resizer), program, trial)
                judgement = judge(trial, program.expectation, outcome).judgement
                if bug.fault.key not in judgement.known and judgement.verdict != "unsupported":
                    found.append((bug.fault.key, subject.resizer.name))
        return found

    def run(self, job: Job, cases: Sequence[Case]) -> Tally:
        callers = [self._caller(subject.resizer) for subject in job.subjects]
        names = [subject.resizer.name for subject in job.subjects]
        programs: dict[tuple[str, int, bool], list[Program]] = {}
        tally = ChunkTally()
        for trial in _trials(cases, job.dtypes, job.channels):
            kind = (trial.dtype, trial.channels, trial.case.scale is not None)
            if kind not in programs:
                programs[kind] = [subject.program(*kind, job.ledger) for subject in job.subjects]
            sides = [
                judge(trial, program.expectation, _outcome(caller, program, trial))
                for caller, program in zip(callers, programs[kind], strict=True)
            ]
            tally.add(trial, _compare(trial, sides, names, job.comparisons))
        return tally.finish()

    def _caller(self, resizer: Resizer) -> Caller:
        self._describe(resizer)
        return self._callers[resizer.library, resizer.setup]

    def _describe(self, resizer: Resizer) -> tuple[str, Any]:
        key = (resizer.library, resizer.setup)
        if key not in self._callers:
            caller = IsolatedCaller(self._timeout) if self._isolate or resizer.is_function else self._local
            self._callers[key] = caller
            self._libraries[key] = ("ok", None) if resizer.is_function else caller.describe(resizer.adapter)
        return self._libraries[key]


def _trials(cases: Sequence[Case], dtypes: Sequence[str], channels: Sequence[int]) -> Iterator[Trial]:
    for case, dtype, count in product(cases, dtypes, channels):
        yield Trial(case, image_for(case, dtype, count))


def _outcome(caller: Caller, program: Program, trial: Trial) -> Image | Failure:
    if program.refusal:
        return Failure("unsupported", program.refusal)
    if trial.case.scale and any(
        0 in size for size in output_sizes(program.expectation.convention, trial.case)
    ):
        return Failure("unsupported", "the scale factor gives an empty output")
    return caller.call(program.code, trial.image, trial.case)


def _compare(
    trial: Trial, sides: list[Side], names: list[str], comparisons: Sequence[Comparison]
) -> list[tuple[Comparison, Judgement]]:
    # Outputs that equal the same reference equal each other, and are measured against a third only once.
    contents = [
        id(side.match.expected) if side.match and side.match.difference.largest == 0 else id(side.values)
        for side in sides
    ]
    measured: dict[tuple[int, int], Difference] = {}
    judged: list[tuple[Comparison, Judgement]] = []
    for comparison in comparisons:
        first, second = comparison
        if second is None:
            judged.append((comparison, sides[first].judgement))
            continue
        ours, theirs, key = sides[first].values, sides[second].values, (contents[first], contents[second])
        if key not in measured and ours is not None and theirs is not None and ours.shape == theirs.shape:
            measured[key] = Difference(values=ours.size) if key[0] == key[1] else measure(ours, theirs)
        pair = judge_pair(
            trial, sides[first], sides[second], (names[first], names[second]), measured.get(key)
        )
        judged.append((comparison, pair))
    return judged


def main() -> None:
    np.seterr(all="ignore")  # NaN and overflow in an output are findings, not warnings
    serve(Worker())
