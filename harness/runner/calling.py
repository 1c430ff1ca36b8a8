"""Gives each call its process, and gets a job's outputs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from resizecheck.adapters import Code
from resizecheck.base.arrays import Image
from resizecheck.cases import Case
from resizecheck.cases.content import image_for
from resizecheck.judge.output import Expectation, Failure
from resizecheck.oracles.caches import forget_all
from resizecheck.oracles.input_image import Kind, Trial
from resizecheck.reference.sizing import output_sizes
from resizecheck.resizers.names import Resizer
from resizecheck.runner.callers import Caller, LocalCaller
from resizecheck.runner.isolation import IsolatedCaller
from resizecheck.runner.job import Job, Program, Subject

_BATCH_VALUES, _HELD_VALUES = 2_000_000, 20_000_000
_LONG = 300

Outputs = list[tuple[Expectation, Image | Failure]]
"""One trial's, subject by subject."""


class Processes:
    """Functions and other interpreters always get a process of their own; with `isolate`, so does each library."""

    def __init__(self, timeout: float, isolate: bool) -> None:
        self._timeout, self._isolate = timeout, isolate
        self._local = LocalCaller()
        self._prepared: dict[tuple[object, ...], tuple[Caller, tuple[str, Any]]] = {}
        self._aside: tuple[tuple[object, ...], IsolatedCaller] | None = None

    def describe(self, resizer: Resizer) -> tuple[str, Any]:
        return self._prepare(resizer)[1]

    def usual(self, resizer: Resizer) -> Caller:
        return self._prepare(resizer)[0]

    def for_call(self, resizer: Resizer, code: Code, risky: bool) -> Caller:
        """A risky call may damage its process without ending it, so it never shares one with ordinary calls."""
        if not (risky or code.apart):
            return self.usual(resizer)
        key = (code.apart, resizer.python, resizer.setup)
        if self._aside is None or self._aside[0] != key:
            if self._aside:
                self._aside[1].close()
            self._aside = key, IsolatedCaller(self._timeout, resizer.python)
        return self._aside[1]

    def _prepare(self, resizer: Resizer) -> tuple[Caller, tuple[str, Any]]:
        key = (resizer.library, resizer.setup, resizer.python)
        if key not in self._prepared:
            apart = self._isolate or resizer.is_function or resizer.python
            caller = IsolatedCaller(self._timeout, resizer.python) if apart else self._local
            self._prepared[key] = caller, ("ok", None) if resizer.is_function else caller.describe(resizer.adapter)
        return self._prepared[key]


class Calls:
    """The calls of one job."""

    def __init__(self, processes: Processes, job: Job) -> None:
        self._processes, self.job = processes, job
        self.names = [subject.resizer.name for subject in job.subjects]
        self._programs: dict[tuple[Kind, bool], list[Program]] = {}

    def programs(self, kind: Kind, backward: bool = False) -> list[Program]:
        if (programs := self._programs.get((kind, backward))) is None:
            programs = [subject.program(kind, self.job.ledger, backward) for subject in self.job.subjects]
            self._programs[kind, backward] = programs
        return programs

    def outputs(self, cases: Sequence[Case]) -> Iterator[tuple[Trial, Outputs]]:
        for batch in batches(self.job, cases, len(self.job.subjects)):
            yield from self.outputs_on(batch)

    def outputs_on(self, batch: Sequence[Trial]) -> Iterator[tuple[Trial, Outputs]]:
        """What the engine has worked out for a trial is let go when the next one is asked for."""
        last_kind = self.job.dtypes[-1], self.job.channels[-1]
        groups: dict[tuple[Kind, bool], list[Trial]] = defaultdict(list)
        for trial in batch:
            groups[trial.kind, trial.is_empty].append(trial)
        outputs: dict[Trial, Outputs] = {trial: [] for trial in batch}
        # Resizer by resizer: a library whose code is still in the processor's cache is much faster.
        for number, subject in enumerate(self.job.subjects):
            for (kind, risky), group in groups.items():
                program = self.programs(kind)[number]
                for trial, outcome in self._each(subject, program, group, risky):
                    outputs[trial].append((program.expectation, outcome))
        for trial in batch:
            yield trial, outputs.pop(trial)
            trial.forget()
            if trial.kind[:2] == last_kind and max(*trial.case.shape, *trial.case.rough_size) > _LONG:
                forget_all()

    def one(self, number: int, trial: Trial, image: Image, gradient: Image | None = None) -> Image | Failure:
        """One subject on an image of the trial's kind; with `gradient`, its backward pass."""
        program = self.programs(trial.kind, gradient is not None)[number]
        if refusal := refusal_of(program, trial):
            return Failure("unsupported", refusal)
        caller = self._processes.for_call(self.job.subjects[number].resizer, program.code, trial.case.is_empty)
        return caller.call(program.code, image, trial.case, gradient)

    def _each(
        self, subject: Subject, program: Program, trials: Sequence[Trial], risky: bool
    ) -> Iterator[tuple[Trial, Image | Failure]]:
        taken = []
        for trial in trials:
            if refusal := refusal_of(program, trial):
                yield trial, Failure("unsupported", refusal)
            else:
                taken.append(trial)
        if taken:
            caller = self._processes.for_call(subject.resizer, program.code, risky)
            yield from zip(taken, caller.call_each(program.code, taken), strict=True)


def refusal_of(program: Program, trial: Trial) -> str | None:
    case = trial.case
    if refusal := program.refusal or program.refuses_case(case):
        return refusal
    if case.values == "extreme" and (trial.dtype, program.expectation.convention.output) == ("float64", "float32"):
        return "its float32 result cannot hold float64's extreme values"
    if case.scale and not trial.is_empty and any(0 in s for s in output_sizes(program.expectation.convention, case)):
        return "the scale factor gives an empty output"
    return None


def batches(job: Job, cases: Sequence[Case], subjects: int) -> Iterator[list[Trial]]:
    """The job's trials, as many at a time as leave room for the outputs of that many subjects."""
    most = min(_BATCH_VALUES, _HELD_VALUES // max(subjects, 1))
    batch: list[Trial] = []
    values = 0
    for case, dtype, channels in product(cases, job.dtypes, job.channels):
        batch.append(Trial(case, image_for(case, dtype, channels)))
        values += case.pixels * channels
        if values >= most:
            yield batch
            batch, values = [], 0
    if batch:
        yield batch
