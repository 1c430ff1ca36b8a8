"""A worker: calls every resizer on each of its cases, judges the outputs, and returns only what it found."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from packaging.version import Version

from resizecheck.adapters import BUNDLED, Code, registry
from resizecheck.cases import Case
from resizecheck.cases.content import image_for
from resizecheck.engine.arrays import Image
from resizecheck.engine.drift import judge_drift
from resizecheck.engine.fitting import Candidate, Observation, fit
from resizecheck.engine.judge import Expectation, Failure, Judgement, Side, judge
from resizecheck.engine.pairs import Pairs
from resizecheck.engine.reference import Trial
from resizecheck.engine.sizing import output_sizes
from resizecheck.ledger import known_bugs
from resizecheck.names import Resizer, expand
from resizecheck.pins.digests import digest_of
from resizecheck.pins.examining import Pinned, Recorded, examine, explain_change
from resizecheck.runner.callers import Caller, IsolatedCaller, Libraries, LocalCaller
from resizecheck.runner.host import serve
from resizecheck.runner.job import Comparison, Job, Program, Subject
from resizecheck.runner.tally import ChunkTally, Tally

_BATCH_VALUES = 500_000
_NEWEST = Version("9999")

Outputs = list[tuple[Expectation, Image | Failure]]
"""One trial's, subject by subject."""


class Worker:
    """Its public methods are the tasks that the parent can set."""

    def __init__(self) -> None:
        self._local = LocalCaller()
        self._callers: dict[tuple[object, ...], tuple[Caller, tuple[str, Any]]] = {}
        self._timeout, self._isolate = 0.0, False

    def configure(self, timeout: float, isolate: bool) -> None:
        """Functions and other interpreters always get a process of their own; with `isolate`, so does each library."""
        self._timeout, self._isolate = timeout, isolate

    def describe(self, resizers: Sequence[Resizer]) -> list[tuple[str, Any]]:
        return [self._prepared(resizer)[1] for resizer in resizers]

    def describe_functions(self, subjects: Sequence[Subject]) -> list[dict[str, Any]]:
        """For each, its interpreter and the versions of the libraries that it has imported so far."""
        by_module = {adapter.module: adapter for adapter in reversed(registry().values())}
        libraries: Libraries = {each.name: (module, each.distributions) for module, each in sorted(by_module.items())}
        return [self._caller(subject).describe_imports(subject.code(), libraries) for subject in subjects]

    def load(self, subjects: Sequence[Subject]) -> list[str | None]:
        """For each subject, why it cannot be set up, if it cannot."""
        return [self._caller(subject).load(subject.code()) for subject in subjects]

    def fit(self, job: Job, cases: Sequence[Case], presumed: Candidate) -> Candidate:
        observations = []
        for trial in _trials(cases, job.dtypes, job.channels):
            outcome = self._caller(job.subjects[0]).call(job.subjects[0].code(*trial.kind), trial.image, trial.case)
            if not isinstance(outcome, Failure):
                observations.append(Observation(trial, outcome))
        modes = [Resizer(adapter.name, mode) for adapter in BUNDLED for mode in adapter.modes]
        bundled = [Subject(resizer, _NEWEST) for resizer in modes + expand(adapter.name for adapter in BUNDLED)]
        return fit(observations, presumed, [{dtype: each.convention(dtype) for dtype in presumed} for each in bundled])

    def stale(self, subjects: Sequence[Subject]) -> list[tuple[str, str]]:
        """Each (entry, resizer) whose smallest example no longer shows the bug."""
        found = []
        for subject in subjects:
            for bug in known_bugs(subject.resizer.library, subject.call()):
                job = Job((subject,), (), (bug.dtype,), (bug.channels,))
                outputs = self._outputs(job, [Case.parse(text) for text in (bug.example, *bug.other_examples)])
                judged = [judge(trial, *output).judgement for trial, (output,) in outputs]
                if not any(bug.fault.key in each.known or each.verdict == "unsupported" for each in judged):
                    found.append((bug.fault.key, subject.resizer.name))
        return found

    def run(self, job: Job, cases: Sequence[Case]) -> Tally:
        names, tally = [subject.resizer.name for subject in job.subjects], ChunkTally()
        for trial, outputs in self._outputs(job, cases):
            tally.add(trial, _compare(job, trial, [judge(trial, *output) for output in outputs], names))
        return tally.finish()

    def digest(self, job: Job, cases: Sequence[Case]) -> dict[tuple[int, str], list[int]]:
        """By subject and dtype."""
        digests = defaultdict(list)
        for trial, outputs in self._outputs(job, cases):
            for number, (_, outcome) in enumerate(outputs):
                digests[number, trial.dtype].append(digest_of(outcome))
        return digests

    def record(
        self, job: Job, cases: Sequence[Case], sampled: Container[tuple[Case, int]]
    ) -> dict[tuple[int, str], list[Recorded]]:
        """By subject and dtype."""
        records = defaultdict(list)
        for trial, outputs in self._outputs(job, cases):
            for number, output in enumerate(outputs):
                records[number, trial.dtype].append(examine(trial, *output, (trial.case, trial.channels) in sampled))
        return records

    def explain(self, job: Job, cases: Sequence[Case], suspects: Mapping[tuple[Case, str, int], Pinned]) -> Tally:
        """The job's one subject against its pin."""
        tally = ChunkTally()
        for trial, (output,) in self._outputs(job, cases):
            if pinned := suspects.get((trial.case, trial.dtype, trial.channels)):
                tally.add(trial, [((0, None), explain_change(trial, *output, pinned))])
        return tally.finish()

    def _outputs(self, job: Job, cases: Sequence[Case]) -> Iterator[tuple[Trial, Outputs]]:
        callers = [self._caller(subject) for subject in job.subjects]
        programs: dict[tuple[str, int, bool], list[Program]] = {}
        for batch in _batches(_trials(cases, job.dtypes, job.channels)):
            for trial in batch:
                if trial.kind not in programs:
                    programs[trial.kind] = [subject.program(*trial.kind, job.ledger) for subject in job.subjects]
            # Resizer by resizer: a library whose code is still in the processor's cache is much faster.
            outcomes = [
                _outcomes(caller, [programs[trial.kind][number] for trial in batch], batch)
                for number, caller in enumerate(callers)
            ]
            for place, trial in enumerate(batch):
                yield trial, [(each.expectation, outcomes[n][place]) for n, each in enumerate(programs[trial.kind])]
                trial.forget()

    def _caller(self, subject: Subject) -> Caller:
        return self._prepared(subject.resizer)[0]

    def _prepared(self, resizer: Resizer) -> tuple[Caller, tuple[str, Any]]:
        key = (resizer.library, resizer.setup, resizer.python)
        if key not in self._callers:
            apart = self._isolate or resizer.is_function or resizer.python
            caller = IsolatedCaller(self._timeout, resizer.python) if apart else self._local
            self._callers[key] = caller, ("ok", None) if resizer.is_function else caller.describe(resizer.adapter)
        return self._callers[key]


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


def _compare(job: Job, trial: Trial, sides: list[Side], names: list[str]) -> list[tuple[Comparison, Judgement]]:
    pair = (
        (lambda now, before: judge_drift(trial, sides[now], sides[before]))
        if job.drift
        else Pairs(trial, sides, names).judge
    )
    return [
        ((first, second), sides[first].judgement if second is None else pair(first, second))
        for first, second in job.comparisons
    ]


def main() -> None:
    np.seterr(all="ignore")  # NaN and overflow in an output are findings, not warnings
    serve(Worker())
