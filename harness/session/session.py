"""One run of the workers: from resizers and a selection of cases to results."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

from resizecheck.cases import Case
from resizecheck.cases.selection import Selection
from resizecheck.convention import Convention
from resizecheck.ledger import LEDGER
from resizecheck.oracles.curves import kernel_curves
from resizecheck.oracles.input_image import Kind
from resizecheck.resizers.names import Resizer
from resizecheck.results import KnownBugRecord, ResizerRecord, Results, Row, Support
from resizecheck.runner.checkpoint import Checkpoint
from resizecheck.runner.host import describe_interpreter
from resizecheck.runner.job import BACKWARD, USUAL, Comparison, Job, Subject
from resizecheck.runner.limits import IMPORT_SECONDS
from resizecheck.runner.pool import Pool, Task, default_jobs
from resizecheck.runner.rows import build_rows
from resizecheck.runner.run import chunks, fit_convention, over_chunks
from resizecheck.runner.size_map import lengths_of
from resizecheck.runner.survey import Survey, describe_functions, survey
from resizecheck.runner.tally import Tally
from resizecheck.session.options import Progress, Running

_FAMILIES = {"box": "area", "cell_mean": "area", "spline3": "cubic", "narrow_gaussian": "gaussian"}

Pass = tuple[Job, Sequence[Case]]


class Run:
    """The workers, with what they found out about the resizers."""

    def __init__(self, pool: Pool, found: Survey, selection: Selection, cases: list[Case], progress: Progress | None):
        self.pool, self.survey, self.selection, self.cases = pool, found, selection, cases
        self.subjects = list(found.subjects)
        self.map_lengths: tuple[int, ...] = ()
        self._progress = progress

    def add(self, resizers: Sequence[Resizer]) -> None:
        """More subjects. Those that cannot run are noted, and do not make the run incomplete."""
        found = survey(self.pool, resizers, asked=False)
        self.subjects += found.subjects
        self.survey.libraries |= found.libraries
        self.survey.unavailable += found.unavailable

    def fit_functions(self, partner: Subject | None = None) -> None:
        """Without a partner, each function after the first is presumed to mean what the first does."""
        for number, subject in enumerate(self.subjects):
            if subject.resizer.is_function:
                presumed = (
                    {dtype: partner.convention(Kind(dtype)) for dtype in self.selection.dtypes} if partner else None
                )
                self.subjects[number] = self.fitted(subject, presumed)
                partner = partner or self.subjects[number]

    def first_library(self) -> Subject | None:
        """The partner for functions that are compared with it."""
        return next((each for each in self.subjects if not each.resizer.is_function), None)

    def libraries(self) -> dict[str, dict[str, Any]]:
        """The builds that have run so far."""
        self.survey.libraries |= describe_functions(self.pool, self.subjects)
        return self.survey.libraries

    def fitted(self, subject: Subject, presumed: dict[str, Convention] | None) -> Subject:
        presumed = presumed or dict.fromkeys(self.selection.dtypes, Convention())
        return fit_convention(self.pool, subject, presumed, self.selection.channels, self.cases)

    def counter(self, total: int) -> Callable[[int], None]:
        """A function that takes the cases done since its last call, and shows the progress."""
        done = 0

        def advance(count: int) -> None:
            nonlocal done
            done += count
            if self._progress:
                self._progress(done, total)

        advance(0)
        return advance

    def backward_passes(self, named: bool) -> tuple[Comparison, ...]:
        """Resizers that have none get a row, of `unsupported`, only if the user named them."""
        subjects = enumerate(self.subjects)
        return tuple((n, BACKWARD) for n, each in subjects if named or not each.no_such_call(USUAL, backward=True))

    def mapped(self, job: Job, cases: Sequence[Case] = ()) -> Job:
        """The job, set to keep a size map for each row. The maps cover these cases, or else the run's."""
        self.map_lengths = self.map_lengths or lengths_of(cases or self.cases)
        return replace(job, map_lengths=self.map_lengths)

    def rows(self, passes: Sequence[Pass]) -> list[list[Row]]:
        return [build_rows(job, tally) for (job, _), tally in zip(passes, self.tallies(passes), strict=True)]

    def tallies(
        self, passes: Sequence[Pass], shard: tuple[int, int] = (1, 1), folder: Path | None = None, resume: bool = False
    ) -> list[Tally]:
        """One for each pass, over the shard's chunks. With a folder, an interrupted run leaves a checkpoint there."""
        (index, count), splits, before = shard, [], 0
        for job, cases in passes:
            split = chunks(cases) if job.comparisons else []
            splits.append(split[(index - 1 - before) % count :: count])
            before += len(split)
        checkpoint = Checkpoint(folder, f"{shard} {self.fingerprint(passes)}" if folder else "", len(passes), resume)
        left = [split[done:] for split, (done, _) in zip(splits, checkpoint.passes, strict=True)]
        advance = self.counter(sum(len(chunk) for split in left for chunk in split))
        # All are queued together, so that no worker waits at the end of a pass.
        queued = [
            over_chunks(self.pool, job, split, advance, "run") for (job, _), split in zip(passes, left, strict=True)
        ]
        try:
            for number, answers in enumerate(queued):
                for tally in answers:
                    checkpoint.add(number, tally)
        except (KeyboardInterrupt, SystemExit):
            checkpoint.interrupt()
            raise
        except BaseException:
            checkpoint.save()
            raise
        return [tally for _, tally in checkpoint.passes]

    def fingerprint(self, passes: Sequence[Pass]) -> str:
        """Equal for two runs that do the same work: the same calls and code, on the same cases and versions."""
        subjects = [
            (each.resizer.name, str(each.version), each.fitted, _source(each.resizer)) for each in self.subjects
        ]
        work = [(job.comparisons, job.dtypes, job.channels, job.ledger, len(cases), cases[:1]) for job, cases in passes]
        return sha256(repr((version("resizecheck"), subjects, work, self.selection)).encode()).hexdigest()[:16]

    def support(self, subjects: Sequence[Subject]) -> list[Support]:
        return [each for found in self.pool.map(Task("support", (one,)) for one in subjects) for each in found]

    def results(
        self, command: str, rows: list[Row], scale_rows: Sequence[Row] = (), *, ledger: bool = True, stale: bool
    ) -> Results:
        """With `stale`, the ledger's examples are tried on the subjects."""
        gone = next(self.pool.map([Task("stale", (self.subjects,), IMPORT_SECONDS)])) if stale else []
        fired = {key for row in (*rows, *scale_rows) for finding in row.findings for key in finding.known_bugs}
        bugs = [
            KnownBugRecord(key, bug.fault.title, bug.hits, bug.link, [name for each, name in gone if each == key])
            for bug in LEDGER
            for key in [bug.fault.key]
        ]
        return Results(
            command=command,
            environment=environment(self.libraries()),
            settings=self.selection.to_dict() | {"ledger": ledger},
            resizers=[self._record(subject) for subject in self.subjects],
            results=rows,
            scale_results=list(scale_rows),
            unavailable=self.survey.unavailable,
            map_lengths=list(self.map_lengths),
            known_bugs=[bug for bug in bugs if bug.key in fired or bug.stale_for],
        )

    def family(self, subject: Subject) -> str:
        if subject.resizer.is_function:
            kernel = self._convention(subject).kernel
            return "lanczos" if kernel.startswith("lanczos") else _FAMILIES.get(kernel, kernel)
        return subject.resizer.adapter.modes[subject.resizer.mode]

    def _convention(self, subject: Subject) -> Convention:
        dtypes = self.selection.dtypes
        return subject.convention(Kind("float32" if "float32" in dtypes else dtypes[-1]))

    def _record(self, subject: Subject) -> ResizerRecord:
        resizer, convention = subject.resizer, self._convention(subject)
        curves = kernel_curves(convention) if self.map_lengths else {}
        return ResizerRecord(resizer.name, resizer.library, self.family(subject), convention.describe(), curves)


def _source(resizer: Resizer) -> bytes:
    file = Path(resizer.mode.rpartition(":")[0]).expanduser()
    return file.read_bytes().replace(b"\r", b"") if resizer.is_function and file.is_file() else b""


def environment(libraries: dict[str, dict[str, Any]]) -> dict[str, Any]:
    return {"resizecheck": version("resizecheck"), **describe_interpreter(), "threads": 1, "libraries": libraries}


def locate(resizers: Sequence[Resizer], running: Running) -> Sequence[Resizer]:
    """The resizers with their interpreters. Side environments are built here."""
    if running.python is None and not any(resizer.at for resizer in resizers):
        return resizers
    from resizecheck.session.environments import with_interpreters

    return with_interpreters(resizers, running.python)


@contextmanager
def start(
    resizers: Sequence[Resizer], selection: Selection, running: Running, *, asked: bool, isolate: bool = False
) -> Iterator[Run]:
    cases, resizers = selection.expand(), locate(resizers, running)
    with Pool(min(running.jobs or default_jobs(), len(chunks(cases))), running.timeout, isolate) as pool:
        yield Run(pool, survey(pool, resizers, asked), selection, cases, running.progress)
