"""A worker: calls every resizer on each of its cases, judges the outputs, and returns only what it found."""

import gc
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from resizecheck.adapters import BUNDLED, registry
from resizecheck.base.arrays import Image
from resizecheck.cases import Case
from resizecheck.commands import identify_tasks as probing
from resizecheck.fit.search import Candidate, Observation, fit
from resizecheck.judge.output import Failure
from resizecheck.ledger import known_bugs
from resizecheck.oracles.input_image import Kind, Trial
from resizecheck.pins.digests import digest_of
from resizecheck.pins.examining import Pinned, Recorded, examine, explain_change
from resizecheck.resizers.names import Resizer, expand
from resizecheck.resizers.screening import NEWEST, settings
from resizecheck.results import Explanation, Support, Timing
from resizecheck.runner.callers import Libraries
from resizecheck.runner.calling import Calls, Outputs, Processes, batches
from resizecheck.runner.families import families_of
from resizecheck.runner.host import serve
from resizecheck.runner.job import Job, Subject
from resizecheck.runner.judging import compare_all
from resizecheck.runner.support import measure_support
from resizecheck.runner.tally import ChunkTally, Tally


class Worker:
    """Its public methods are the tasks that the parent can set. `configure` comes first."""

    def configure(self, timeout: float, isolate: bool) -> None:
        self._processes = Processes(timeout, isolate)

    def describe(self, resizers: Sequence[Resizer]) -> list[tuple[str, Any]]:
        return [self._processes.describe(resizer) for resizer in resizers]

    def describe_functions(self, subjects: Sequence[Subject]) -> list[dict[str, Any]]:
        """For each, its interpreter and the versions of the libraries that it has imported so far."""
        by_module = {adapter.module: adapter for adapter in reversed(registry().values())}
        libraries: Libraries = {each.name: (module, each.distributions) for module, each in sorted(by_module.items())}
        return [self._processes.usual(each.resizer).describe_imports(each.code(), libraries) for each in subjects]

    def load(self, subjects: Sequence[Subject]) -> list[str | None]:
        """For each subject, why it cannot be set up, if it cannot."""
        return [self._processes.usual(subject.resizer).load(subject.code()) for subject in subjects]

    def check_files(self, resizer: Resizer) -> tuple[list[tuple[Case, str, int]], list[str]]:
        """The cases that have a usable output file, and what is wrong with the other files."""
        from resizecheck.commands.export import problems, read_manifest

        manifest = read_manifest(Path(resizer.mode).expanduser())
        found = dict(problems(manifest))
        # A misshapen file is the rarer news, so it comes first.
        return [key for key in manifest.outputs if key not in found], sorted(
            found.values(), key=lambda text: text.endswith("missing")
        )

    def fit(self, job: Job, cases: Sequence[Case], presumed: Candidate, thorough: bool) -> Candidate:
        """`thorough` tries every setting of every library, and any cubic kernel."""
        outputs = self._outputs(job, cases)
        observations = [Observation(trial, out) for trial, ((_, out),) in outputs if not isinstance(out, Failure)]
        resizers = [Resizer(adapter.name, mode) for adapter in BUNDLED for mode in adapter.modes]
        resizers += expand(adapter.name for adapter in BUNDLED)
        resizers += [each for adapter in BUNDLED if thorough for each in settings(adapter) if len(each.given) <= 2]
        bundled = [{dtype: Subject(each, NEWEST).convention(Kind(dtype)) for dtype in presumed} for each in resizers]
        return fit(observations, presumed, bundled, any_cubic=thorough)

    def tie_rule(self, job: Job, cases: list[Case]) -> str:
        return probing.tie_rule(Calls(self._processes, job), cases)

    def obstacle(self, job: Job) -> str | None:
        return probing.obstacle(Calls(self._processes, job), job)

    def examine(self, job: Job, case: Case, image: Image) -> tuple[Explanation, Tally, bytes | None]:
        from resizecheck.commands.explain_tasks import examine_image

        return examine_image(self._processes, job, case, image)

    def stale(self, subjects: Sequence[Subject]) -> list[tuple[str, str]]:
        """Each (entry, resizer) whose smallest example no longer shows the bug."""
        found = []
        for subject in subjects:
            for bug in known_bugs(subject.resizer.library, subject.call()):
                job = Job((subject,), ((0, None),), (bug.dtype,), (bug.channels,))
                cases = [Case.parse(text) for text in (bug.example, *bug.other_examples)]
                # Such a case needs a process of its own, which is too much to start on every run.
                if any(case.is_empty or case.layout == "threads" for case in cases):
                    continue
                keys = (key for case in cases for key in self.run(job, [case]).counts)
                if not any(bug.fault.key in key.known or key.verdict == "unsupported" for key in keys):
                    found.append((bug.fault.key, subject.resizer.name))
        return found

    def run(self, job: Job, cases: Sequence[Case]) -> Tally:
        families = families_of(job)
        parts = [(Calls(self._processes, each.job), ChunkTally(each.comparisons, job.map_lengths)) for each in families]
        for batch in batches(job, cases, max(len(family.job.subjects) for family in families)):
            for calls, tally in parts:
                for trial, outputs in calls.outputs_on(batch):
                    tally.add(trial, compare_all(calls, trial, outputs))
        return Tally.of(tally.finish() for _, tally in parts)

    def support(self, subject: Subject) -> list[Support]:
        return measure_support(self._processes, subject)

    def time(self, job: Job, cases: list[Case], repeats: int) -> tuple[list[Timing], Tally]:
        from resizecheck.commands.bench_tasks import time_resizers

        return time_resizers(self._processes, job, cases, repeats)

    def time_decoders(self, libraries: list[Resizer], file: str, repeats: int) -> list[Timing]:
        from resizecheck.commands.bench_tasks import time_decoders

        return list(time_decoders(self._processes, libraries, file, repeats))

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
        tally = ChunkTally([(0, None)])
        for trial, (output,) in self._outputs(job, cases):
            if pinned := suspects.get((trial.case, trial.dtype, trial.channels)):
                tally.add(trial, [explain_change(trial, *output, pinned)])
        return tally.finish()

    def _outputs(self, job: Job, cases: Sequence[Case]) -> Iterator[tuple[Trial, Outputs]]:
        return Calls(self._processes, job).outputs(cases)


def main() -> None:
    np.seterr(all="ignore")  # NaN and overflow in an output are findings, not warnings
    # Libraries bring a million lasting objects, and judging makes almost no cycles, so collecting is rarely worth it.
    gc.set_threshold(100_000, 20, 100)
    serve(Worker())
