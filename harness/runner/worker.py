"""A worker: calls every resizer on each of its cases, judges the outputs, and returns only tallies."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from packaging.version import Version

from resizecheck.adapters import BUNDLED, Code
from resizecheck.cases import Case
from resizecheck.cases.content import image_for
from resizecheck.engine.arrays import Image
from resizecheck.engine.fitting import Candidate, Observation, fit
from resizecheck.engine.judge import Failure, Judgement, Side, judge
from resizecheck.engine.pairs import Pairs
from resizecheck.engine.reference import Trial
from resizecheck.engine.sizing import output_sizes
from resizecheck.ledger import known_bugs
from resizecheck.names import Resizer, expand
from resizecheck.runner.callers import Caller, IsolatedCaller, LocalCaller
from resizecheck.runner.host import serve
from resizecheck.runner.job import Comparison, Job, Program, Subject
from resizecheck.runner.tally import ChunkTally, Tally

_BATCH_VALUES = 500_000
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

    def fit(self, subject: Subject, presumed: Candidate, channels: Sequence[int], cases: Sequence[Case]) -> Candidate:
        caller, observations = self._caller(subject.resizer), []
        for trial in _trials(cases, tuple(presumed), channels):
            outcome = caller.call(subject.code(trial.dtype, trial.channels), trial.image, trial.case)
            if not isinstance(outcome, Failure):
                observations.append(Observation(trial, outcome))
        modes = [Resizer(adapter.name, mode) for adapter in BUNDLED for mode in adapter.modes]
        bundled = [Subject(resizer, _NEWEST) for resizer in modes + expand(adapter.name for adapter in BUNDLED)]
        promises = [{dtype: each.convention(dtype) for dtype in presumed} for each in bundled]
        return fit(observations, presumed, promises)

    def stale(self, subjects: Sequence[Subject]) -> list[tuple[str, str]]:
        """Each (entry, resizer) whose smallest example no longer shows the bug."""
        found = []
        for subject in subjects:
            for bug in known_bugs(subject.resizer.library, subject.call()):
                case = Case.parse(bug.example)
                trial = Trial(case, image_for(case, bug.dtype, bug.channels))
                program = subject.program(*trial.kind, ledger=True)
                (outcome,) = _outcomes(self._caller(subject.resizer), [program], [trial])
                judgement = judge(trial, program.expectation, outcome).judgement
                if bug.fault.key not in judgement.known and judgement.verdict != "unsupported":
                    found.append((bug.fault.key, subject.resizer.name))
        return found

    def run(self, job: Job, cases: Sequence[Case]) -> Tally:
        callers = [self._caller(subject.resizer) for subject in job.subjects]
        names = [subject.resizer.name for subject in job.subjects]
        programs: dict[tuple[str, int, bool], list[Program]] = {}
        tally = ChunkTally()
        for batch in _batches(_trials(cases, job.dtypes, job.channels)):
            for trial in batch:
                if trial.kind not in programs:
                    programs[trial.kind] = [subject.program(*trial.kind, job.ledger) for subject in job.subjects]
            # Resizer by resizer: a library whose code is still in the processor's cache is much faster.
            outcomes = [
                _outcomes(caller, [programs[trial.kind][number] for trial in batch], batch)
                for number, caller in enumerate(callers)
            ]
            for trial, of_trial in zip(batch, zip(*outcomes, strict=True), strict=True):
                sides = [
                    judge(trial, program.expectation, outcome)
                    for program, outcome in zip(programs[trial.kind], of_trial, strict=True)
                ]
                tally.add(trial, _compare(trial, sides, names, job.comparisons))
                trial.forget()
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


def _batches(trials: Iterator[Trial]) -> Iterator[list[Trial]]:
    batch: list[Trial] = []
    values = 0
    for trial in trials:
        batch.append(trial)
        values += trial.case.pixels * trial.channels
        if values >= _BATCH_VALUES:
            yield batch
            batch, values = [], 0
    if batch:
        yield batch


def _outcomes(caller: Caller, programs: Sequence[Program], trials: Sequence[Trial]) -> list[Image | Failure]:
    outcomes: dict[Trial, Image | Failure] = {}
    by_code: dict[Code, list[Trial]] = defaultdict(list)
    for program, trial in zip(programs, trials, strict=True):
        if program.refusal:
            outcomes[trial] = Failure("unsupported", program.refusal)
        elif trial.case.scale and any(0 in size for size in output_sizes(program.expectation.convention, trial.case)):
            outcomes[trial] = Failure("unsupported", "the scale factor gives an empty output")
        else:
            by_code[program.code].append(trial)
    for code, group in by_code.items():
        outcomes.update(zip(group, caller.call_each(code, group), strict=True))
    return [outcomes[trial] for trial in trials]


def _compare(
    trial: Trial, sides: list[Side], names: list[str], comparisons: Sequence[Comparison]
) -> list[tuple[Comparison, Judgement]]:
    pairs = Pairs(trial, sides, names)
    return [
        ((first, second), sides[first].judgement if second is None else pairs.judge(first, second))
        for first, second in comparisons
    ]


def main() -> None:
    np.seterr(all="ignore")  # NaN and overflow in an output are findings, not warnings
    serve(Worker())
