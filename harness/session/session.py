"""The workers of one command, with the resizers that can run. A session never changes: its methods give another."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from resizecheck.adapters import broken_plugins
from resizecheck.base.result_parts import Unavailable
from resizecheck.cases import Case
from resizecheck.cases.from_code import Numbers, cases_from
from resizecheck.cases.selection import Selection
from resizecheck.convention import Convention
from resizecheck.fit.geometry_search import Depth
from resizecheck.fit.probes import PROBES
from resizecheck.fit.scoring import Candidate
from resizecheck.oracles.curves import kernel_curves
from resizecheck.oracles.input_image import InputFormat
from resizecheck.resizers.resizer import Requested, Resizer
from resizecheck.resizers.subject import Subject
from resizecheck.results import Command, Coverage, ResizerRecord, Results, Row
from resizecheck.runner.callers import Build, Lines
from resizecheck.runner.calling import Calls
from resizecheck.runner.checkpoint import Checkpoint
from resizecheck.runner.child import Answer
from resizecheck.runner.chunks import chunks, over_chunks, tallies_of
from resizecheck.runner.host import describe_interpreter
from resizecheck.runner.job import BACKWARD, Comparison, Job
from resizecheck.runner.limits import FOR_IMPORTS
from resizecheck.runner.pool import Pool
from resizecheck.runner.processes import Isolation, Processes
from resizecheck.runner.rows import build_rows
from resizecheck.runner.size_map import lengths_of
from resizecheck.runner.starting import default_jobs
from resizecheck.runner.tally import Tally
from resizecheck.runner.tasks import Task, task
from resizecheck.session.coverage import coverage_of
from resizecheck.session.fidelity import as_called_here
from resizecheck.session.fitting import fit_convention
from resizecheck.session.ledger_records import bug_records
from resizecheck.session.options import Progress, RunSettings
from resizecheck.session.own_entries import warnings_about, with_own_entries
from resizecheck.session.stale_entries import stale_entries
from resizecheck.session.survey import builds_from_imports, survey

Pass = tuple[Job, Sequence[Case]]
_ANSWERING = (Command.COMPARE, Command.PIN, Command.VERIFY, Command.UPGRADE)


@dataclass(frozen=True)
class Session:
    pool: Pool
    selection: Selection
    cases: Sequence[Case]
    progress: Progress | None
    subjects: tuple[Subject, ...] = ()
    unavailable: tuple[Unavailable, ...] = ()
    libraries: Mapping[str, Build] = field(default_factory=dict)
    map_lengths: tuple[int, ...] = ()
    """The lengths on the axes of the size maps, if rows are to have any."""

    def with_resizers(self, resizers: Sequence[Resizer]) -> "Session":
        """The session with these resizers too, as far as they can run."""
        found = survey(self.pool, resizers)
        more = self.with_subjects([*self.subjects, *found.subjects]).with_unavailable(*found.unavailable)
        return replace(more, libraries={**self.libraries, **found.libraries})

    def with_subjects(self, subjects: Iterable[Subject]) -> "Session":
        return replace(self, subjects=tuple(subjects))

    def with_unavailable(self, *missing: Unavailable) -> "Session":
        return replace(self, unavailable=self.unavailable + missing)

    def on(self, selection: Selection) -> "Session":
        """The same workers and resizers, with other cases."""
        return replace(self, selection=selection, cases=selection.expand())

    def with_cases_from_code(self) -> "Session":
        """A run that has the everyday cases also gets those from the numbers in its functions."""
        selection = self.selection
        for subject in self.subjects if selection.has_everyday_cases else ():
            if subject.resizer.is_own_code:
                job = replace(self.job(), subjects=(subject,))
                for numbers in self.pool.on_all(task(_numbers, job).within(FOR_IMPORTS)):
                    selection = selection.with_cases(cases_from(numbers))
        return self if selection == self.selection else self.on(selection)

    def coverage(self) -> list[Coverage]:
        shapes = {case.shape for case in self.cases}
        return [each for s in self.subjects for each in coverage_of(s.resizer.name, shapes, self._lines_of(s))]

    def _lines_of(self, subject: Subject) -> list[Lines]:
        return self.pool.on_all(task(_lines, subject)) if subject.resizer.is_own_code else []

    def with_size_maps(self, cases: Sequence[Case] = ()) -> "Session":
        """Size maps for these cases, or else the session's. The everyday cases would coarsen them, and add no steps."""
        if not cases and self.selection.sizes and self.selection.has_everyday_cases:
            cases = replace(self.selection, cases=()).expand()
        return replace(self, map_lengths=lengths_of(cases or self.cases))

    def with_conventions(self) -> "Session":
        """Each subject that promises none is fitted, whatever the others do."""
        return self.with_subjects(each if each.resizer.promises else self.fitted(each) for each in self.subjects)

    def with_conventions_presumed_alike(self) -> "Session":
        """A subject that promises none is presumed to mean what the first with a promise means, or else the first."""
        subjects, partner = [], next((each for each in self.subjects if each.resizer.promises), None)
        for subject in self.subjects:
            if not subject.resizer.promises:
                presumed = partner and {d: partner.convention(InputFormat(d)) for d in self.selection.dtypes}
                subject = self.fitted(subject, presumed or None)
                partner = partner or subject
            subjects.append(subject)
        return self.with_subjects(subjects)

    def with_own_entries(self) -> "Session":
        return self.with_subjects(with_own_entries(self.subjects, Path.cwd()))

    def fitted(self, subject: Subject, presumed: Candidate | None = None, depth: Depth = Depth.CHECK) -> Subject:
        presumed = presumed or dict.fromkeys(self.selection.dtypes, Convention())
        return fit_convention(self.pool, subject, presumed, self.selection.channels, self.cases, depth)

    def job(self, comparisons: Iterable[Comparison] = ()) -> Job:
        selection = self.selection
        return Job(self.subjects, tuple(comparisons), selection.dtypes, selection.channels, self.map_lengths)

    def backward_passes(self) -> tuple[Comparison, ...]:
        return tuple((number, BACKWARD) for number in range(len(self.subjects)))

    def counter(self, total: int) -> Callable[[int], None]:
        """A function that takes the cases done since its last call, and shows the progress."""
        done = 0

        def advance(count: int) -> None:
            nonlocal done
            done += count
            if self.progress:
                self.progress(done, total)

        advance(0)
        return advance

    def over_cases(
        self, job: Job, cases: Sequence[Case], task_for: Callable[[Sequence[Case]], Task[Answer]]
    ) -> Iterator[Answer]:
        """The answer to a task for each chunk of the cases, with the progress shown."""
        return over_chunks(self.pool, job, chunks(cases), self.counter(len(cases)), task_for)

    def rows(self, job: Job) -> list[Row]:
        return build_rows(job, *self.tallies([(job, self.cases)], Checkpoint(1)))

    def tallies(
        self,
        passes: Sequence[Pass],
        checkpoint: Checkpoint,
        shard: tuple[int, int] = (1, 1),
        meanwhile: Callable[[], object] = lambda: None,
    ) -> list[Tally]:
        """A tally for each pass, over the shard's chunks. Chunks that the checkpoint has are not run again."""
        (index, count), left, before = shard, [], 0
        for (job, cases), (done, _) in zip(passes, checkpoint.passes, strict=True):
            split = chunks(cases) if job.comparisons else []
            left.append(split[(index - 1 - before) % count :: count][done:])
            before += len(split)
        advance = self.counter(sum(len(chunk) for split in left for chunk in split))
        # All are queued together, so that no worker waits at the end of a pass.
        queued = [tallies_of(self.pool, job, split, advance) for (job, _), split in zip(passes, left, strict=True)]
        with checkpoint.saved_on_failure():
            meanwhile()
            for number, answers in enumerate(queued):
                for tally in answers:
                    checkpoint.add(number, tally)
        return [tally for _, tally in checkpoint.passes]

    def builds(self) -> dict[str, Build]:
        """The builds of the libraries that have run so far."""
        others = [each for each in self.subjects if each.resizer.library_name not in self.libraries]
        return {**self.libraries, **builds_from_imports(self.pool, others)}

    @property
    def typical_format(self) -> InputFormat:
        dtypes = self.selection.dtypes
        return InputFormat("float32" if "float32" in dtypes else dtypes[-1])

    def results(self, command: Command, rows: Sequence[Row] = (), scale_rows: Sequence[Row] = ()) -> Results:
        measured = [
            f"{each.resizer.name} has a kernel that no library offers. If it is meant to equal a library's call, it "
            "has a mistake, which compare --allow rounding fails on."
            for each in self.subjects
            if each.convention(self.typical_format).measured and command in (Command.SWEEP, Command.COMPARE)
        ]
        return Results(
            command=command.value,
            environment=environment_with(self.builds()),
            settings=self.selection.to_dict() | {"ledger": True},
            resizers=[self._record(subject) for subject in self.subjects],
            results=list(rows),
            scale_results=list(scale_rows),
            unavailable=list(self.unavailable),
            map_lengths=list(self.map_lengths),
            coverage=self.coverage() if command in _ANSWERING else [],
            known_bugs=bug_records([*rows, *scale_rows], (), self.subjects),
            warnings=[*broken_plugins().values(), *warnings_about(self.subjects, self.selection.dtypes), *measured],
        )

    def with_ledger_checked(self, results: Results, job: Job) -> Results:
        """Says whether the job used the ledger. If it did, each entry's examples are tried on the subjects."""
        stale = stale_entries(self.pool, replace(job, subjects=self.subjects), self.cases) if job.ledger else []
        bugs = bug_records(results.results + results.scale_results, stale, self.subjects)
        return replace(results, settings=results.settings | {"ledger": job.ledger}, known_bugs=bugs)

    def _record(self, subject: Subject) -> ResizerRecord:
        resizer, format = subject.resizer, self.typical_format
        convention, family = subject.convention(format), subject.family(format)
        curves = kernel_curves(convention) if self.map_lengths else {}
        closest = subject.closest.describe() if subject.closest else None
        named_as = {Requested.MODE: resizer.name, Requested.LIBRARY: resizer.library_name}.get(resizer.requested, "")
        words, is_fitted = convention.describe(), not resizer.promises
        return ResizerRecord(resizer.name, resizer.library, family, words, curves, is_fitted, closest, named_as)


def _numbers(processes: Processes, job: Job) -> Numbers:
    """The numbers in a function, read after a first call, since it may import the rest of its code only then."""
    (subject,) = job.subjects
    for _ in Calls(processes, job).outputs(PROBES[:1]):
        pass
    return processes.usual(subject.resizer).numbers(subject.code())


def _lines(processes: Processes, subject: Subject) -> Lines:
    return processes.usual(subject.resizer).lines(subject.code())


def environment_with(libraries: dict[str, Build]) -> dict[str, Any]:
    return {"resizecheck": version("resizecheck"), **describe_interpreter(), "threads": 1, "libraries": libraries}


def with_idle_resizers(results: Results) -> Results:
    """The results, made incomplete if something that the user named ran no case, whatever the others did."""
    ran = {row.subject for row in results.results if not row.is_pair and row.checked_something}
    named = {each.name: each.named_as for each in results.resizers}
    names = set(named.values()) - {"", *map(named.get, ran)}
    reason = "it takes none of these cases, so nothing of it was checked. Choose other cases, or leave it out."
    idle = [Unavailable(name, reason, asked=True) for name in sorted(names) if ran]
    return replace(results, unavailable=results.unavailable + idle)


def locate(resizers: Sequence[Resizer], running: RunSettings) -> Sequence[Resizer]:
    """The resizers with their interpreters. Side environments are built here."""
    if running.python is None and not any(resizer.at for resizer in resizers):
        return resizers
    from resizecheck.session.environments import with_interpreters

    return with_interpreters(resizers, running.python)


@contextmanager
def start(
    resizers: Sequence[Resizer],
    selection: Selection,
    running: RunSettings,
    isolation: Isolation = Isolation.WHERE_NEEDED,
    *,
    in_teams: bool = False,
) -> Iterator[Session]:
    """Starts the workers of a session. `in_teams` is for a command that only tallies outputs, and no gradients."""
    cases, resizers = selection.expand(), locate([each.for_a_size() for each in resizers], running)
    size, frameworks = min(running.jobs or default_jobs(), len(chunks(cases))), set[str]()
    if in_teams and all(case.is_ordinary for case in cases):  # judging any other calls its resizers again
        frameworks = {each.adapter.framework for each in resizers if not each.needs_own_process} - {""}
    with Pool(size, running.timeout, isolation, sorted(frameworks)) as pool:
        resizers = [as_called_here(pool, each, selection, cases) for each in resizers]
        yield Session(pool, selection, cases, running.progress).with_resizers(resizers)


def joined_results(
    command: Command, parts: Sequence[Results], selection: Selection, settings: dict[str, object]
) -> Results:
    """The results of several runs, each on its own cases, as one."""
    cases = parts[0].settings if parts else selection.to_dict() | {"ledger": True}
    return Results(
        command=command.value,
        environment=environment_with({k: v for part in parts for k, v in part.environment["libraries"].items()}),
        settings=cases | settings | {"same_cases": len(parts) == 1},
        resizers=[each for part in parts for each in part.resizers],
        results=[each for part in parts for each in part.results],
        unavailable=list(dict.fromkeys(each for part in parts for each in part.unavailable)),
        known_bugs=list({each.key: each for part in parts for each in part.known_bugs}.values()),
        warnings=list(dict.fromkeys(each for part in parts for each in part.warnings)),
        recipes=[each for part in parts for each in part.recipes],
        coverage=[each for part in parts for each in part.coverage],
        environment_changes={k: v for part in parts for k, v in part.environment_changes.items()},
    )
