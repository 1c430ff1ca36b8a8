"""Finds the known bugs that no longer show."""

from collections.abc import Sequence
from dataclasses import replace

from resizecheck.base.verdicts import FAILURES, Verdict
from resizecheck.cases import Case
from resizecheck.ledger import LEDGER
from resizecheck.ledger.own_entries import covers, key_of
from resizecheck.oracles.input_image import InputFormat
from resizecheck.resizers.subject import Subject
from resizecheck.runner.job import BACKWARD, Job
from resizecheck.runner.judging import judge_cases
from resizecheck.runner.limits import FOR_IMPORTS
from resizecheck.runner.pool import Pool
from resizecheck.runner.processes import Processes, starts_processes
from resizecheck.runner.tasks import task

Stale = Sequence[tuple[str, str]]
"""Pairs of an entry's key and the name of a resizer on which its examples come out right."""


def stale_entries(pool: Pool, job: Job, cases: Sequence[Case]) -> Stale:
    """The stale entries of the ledger and of the user, in the order of the subjects."""
    teams = [tuple(each for each in job.subjects if (pool.team_for(each.resizer) or 0) == team) for team in pool.teams]
    found: list[tuple[str, str]] = []
    for team, subjects in enumerate(teams):
        found += pool.run(task(find_stale, subjects).within(FOR_IMPORTS), team)
        if any(subject.own_entries for subject in subjects):
            found += pool.run(task(find_stale_own, replace(job, subjects=subjects), cases).within(FOR_IMPORTS), team)
    names = [subject.resizer.name for subject in job.subjects]
    return sorted(found, key=lambda each: names.index(each[1]))


def find_stale_own(processes: Processes, job: Job, cases: Sequence[Case]) -> Stale:
    """The user's stale entries. Each is tried on the cases that it spells out, and on the run's that it matches."""
    found = []
    for subject in job.subjects:
        for entry in subject.own_entries:
            dtypes = [dtype for dtype in job.dtypes if dtype in (entry.dtypes or job.dtypes)]
            own = [Case.parse(text) for text in entry.cases if "*" not in text]
            if not dtypes:
                continue
            own += [case for case in cases if covers(entry, case, dtypes[0])]
            alone, name = Job((subject,), ((0, None),), tuple(dtypes), job.channels), key_of(entry)
            keys = (key for case in own for key in judge_cases(processes, alone, [case]).counts)
            if own and not any(key.verdict in FAILURES and name in (key.known or [name]) for key in keys):
                found.append((name, subject.resizer.name))
    return found


def find_stale(processes: Processes, subjects: Sequence[Subject]) -> Stale:
    found = []
    for subject in subjects:
        for bug in LEDGER:
            call = subject.call(InputFormat(bug.dtype, bug.channels))
            if not bug.covers(subject.resizer.library, call):
                continue
            job = Job((subject,), ((0, BACKWARD if bug.is_backward else None),), (bug.dtype,), (bug.channels,))
            cases = [Case.parse(text) for text in (bug.example, *bug.other_examples)]
            if starts_processes(cases):  # which is too much on every run
                continue
            keys = (key for case in cases for key in judge_cases(processes, job, [case]).counts)
            if not any(bug.key in key.known or key.verdict is Verdict.UNSUPPORTED for key in keys):
                found.append((bug.key, subject.resizer.name))
    return found
