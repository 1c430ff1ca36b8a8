"""What results say about the ledger: the entries that fired, and those that no longer do."""

from collections.abc import Iterable, Sequence

from resizecheck.base.verdicts import Verdict
from resizecheck.cases import Case
from resizecheck.ledger import LEDGER, known_bugs
from resizecheck.resizers.subject import Subject
from resizecheck.results import KnownBugRecord, Row
from resizecheck.runner.job import Job
from resizecheck.runner.judging import judge_cases
from resizecheck.runner.processes import Processes

Stale = Sequence[tuple[str, str]]
"""Each an entry's key, with the name of a resizer on which its examples come out right."""


def bug_records(rows: Iterable[Row], stale: Stale) -> list[KnownBugRecord]:
    fired = {key for row in rows for finding in row.findings for key in finding.known_bugs}
    records = (
        KnownBugRecord(bug.key, bug.title, bug.hits, bug.link, [n for key, n in stale if key == bug.key])
        for bug in LEDGER
    )
    return [record for record in records if record.key in fired or record.stale_for]


def find_stale(processes: Processes, subjects: Sequence[Subject]) -> Stale:
    found = []
    for subject in subjects:
        for bug in known_bugs(subject.resizer.library, subject.call()):
            job = Job((subject,), ((0, None),), (bug.dtype,), (bug.channels,))
            cases = [Case.parse(text) for text in (bug.example, *bug.other_examples)]
            # Such a case needs a process of its own, which is too much to start on every run.
            if any(case.is_empty or case.layout == "threads" for case in cases):
                continue
            keys = (key for case in cases for key in judge_cases(processes, job, [case]).counts)
            if not any(bug.key in key.known or key.verdict is Verdict.UNSUPPORTED for key in keys):
                found.append((bug.key, subject.resizer.name))
    return found
