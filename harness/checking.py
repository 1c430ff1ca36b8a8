"""One run of the workers: from resizers and a selection of cases to results."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from resizecheck.cases import Case
from resizecheck.cases.selection import Selection
from resizecheck.convention import Convention
from resizecheck.errors import UsageError
from resizecheck.ledger import LEDGER
from resizecheck.names import Resizer
from resizecheck.results import KnownBugRecord, ResizerRecord, Results, Row
from resizecheck.rows import build_rows
from resizecheck.runner.callers import IMPORT_SECONDS
from resizecheck.runner.host import describe_interpreter
from resizecheck.runner.job import Job, Subject
from resizecheck.runner.pool import Pool, Task, default_jobs
from resizecheck.runner.run import Progress, chunks, fit_function, run
from resizecheck.runner.survey import Survey, survey

DEFAULT_TIMEOUT = 20.0
_MOST_JOBS = 256
_FAMILIES = {"box": "area", "cell_mean": "area", "spline3": "cubic", "narrow_gaussian": "gaussian"}


class Run:
    """The workers, with what they found out about the resizers."""

    def __init__(self, pool: Pool, found: Survey, selection: Selection, cases: list[Case]) -> None:
        self.pool, self.survey, self.selection, self.cases = pool, found, selection, cases
        self.subjects = list(found.subjects)

    def fit_functions(self, partner: Subject | None = None) -> None:
        """Without a partner, each function after the first is presumed to mean what the first does."""
        for number, subject in enumerate(self.subjects):
            if subject.resizer.is_function:
                self.subjects[number] = fit_function(self.pool, subject, partner, self.selection, self.cases)
                partner = partner or self.subjects[number]

    def rows(self, passes: Sequence[tuple[Job, Sequence[Case]]], progress: Progress | None) -> list[list[Row]]:
        done, total = 0, sum(len(cases) for _, cases in passes)

        def advance(count: int) -> None:
            nonlocal done
            done += count
            if progress:
                progress(done, total)

        advance(0)
        return [
            build_rows(job, run(self.pool, job, cases, advance)) if job.comparisons else [] for job, cases in passes
        ]

    def results(self, command: str, rows: list[Row], scale_rows: list[Row], ledger: bool) -> Results:
        stale = next(self.pool.map([Task("stale", (self.subjects,), IMPORT_SECONDS)])) if ledger else []
        fired = {key for row in rows + scale_rows for finding in row.findings for key in finding.known_bugs}
        bugs = [
            KnownBugRecord(
                bug.fault.key,
                bug.fault.title,
                bug.hits,
                bug.link,
                [name for key, name in stale if key == bug.fault.key],
            )
            for bug in LEDGER
        ]
        return Results(
            command=command,
            environment=environment(self.survey),
            settings={
                name: list(value) if isinstance(value, tuple) else value
                for name, value in asdict(self.selection).items()
            }
            | {"ledger": ledger},
            resizers=[self._record(subject) for subject in self.subjects],
            results=rows,
            scale_results=scale_rows,
            unavailable=self.survey.unavailable,
            known_bugs=[bug for bug in bugs if bug.key in fired or bug.stale_for],
        )

    def family(self, subject: Subject) -> str:
        if subject.resizer.is_function:
            kernel = self._convention(subject).kernel
            return "lanczos" if kernel.startswith("lanczos") else _FAMILIES.get(kernel, kernel)
        return subject.resizer.adapter.modes[subject.resizer.mode]

    def _convention(self, subject: Subject) -> Convention:
        return subject.convention(self.selection.dtypes[-1])

    def _record(self, subject: Subject) -> ResizerRecord:
        resizer = subject.resizer
        return ResizerRecord(resizer.name, resizer.library, self.family(subject), self._convention(subject).describe())


def environment(found: Survey) -> dict[str, Any]:
    return {"resizecheck": version("resizecheck"), **describe_interpreter(), "libraries": found.libraries}


@contextmanager
def start(
    resizers: Sequence[Resizer], selection: Selection, *, asked: bool, jobs: int | None, timeout: float
) -> Iterator[Run]:
    if jobs is not None and not 1 <= jobs <= _MOST_JOBS:
        raise UsageError(f"cannot run {jobs} workers. Give --jobs a number from 1 to {_MOST_JOBS}.")
    if not 0 < timeout < float("inf"):
        raise UsageError(f"cannot wait {timeout} seconds. Give --timeout a number above 0.")
    cases = selection.expand()
    with Pool(min(jobs or default_jobs(), len(chunks(cases))), timeout) as pool:
        yield Run(pool, survey(pool, resizers, asked), selection, cases)
