"""Runs a watched program's resizers on the sizes that were seen."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from resizecheck.base.errors import UsageError
from resizecheck.base.result_parts import Unavailable
from resizecheck.base.verdicts import Verdict
from resizecheck.base.wording import sentence
from resizecheck.cases import Case
from resizecheck.cases.selection import Selection
from resizecheck.judge.judgement import Failure
from resizecheck.judge.output import judge_output
from resizecheck.oracles.input_image import InputImage
from resizecheck.resizers.resizer import Resizer
from resizecheck.resizers.subject import Subject
from resizecheck.results import Row
from resizecheck.runner.callers import Build
from resizecheck.runner.calling import Calls
from resizecheck.runner.job import Job
from resizecheck.runner.processes import Processes
from resizecheck.runner.tasks import task
from resizecheck.session.options import RunSettings
from resizecheck.session.session import Session, locate

_FEWEST_PIXELS = 8  # along a shorter axis the borders move everything


class Outcome(NamedTuple):
    """How one resizer keeps its promise on one case."""

    verdict: Verdict
    known_bugs: tuple[str, ...]
    cause: str


class Trials:
    """A session that takes on each resizer when it is first asked for."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.reasons: dict[Resizer, str] = {}
        """Why each resizer that cannot run cannot."""
        self._subjects: dict[Resizer, Subject | None] = {}
        self._libraries: dict[str, Build] = {}

    def subject(self, resizer: Resizer) -> Subject | None:
        """None if it cannot run."""
        if resizer not in self._subjects:
            try:
                found = self.session.with_resizers(locate([resizer], RunSettings()))
            except UsageError as error:
                found = self.session.with_unavailable(Unavailable(resizer.name, str(error), asked=False))
            self._subjects[resizer] = next(iter(found.with_own_entries().subjects), None)
            self._libraries |= found.libraries
            self.reasons[resizer] = " ".join(each.reason for each in found.unavailable)
        return self._subjects[resizer]

    def session_of(self, resizers: Iterable[Resizer]) -> Session:
        """With those of the resizers that can run, and their libraries."""
        subjects = list(filter(None, map(self.subject, dict.fromkeys(resizers))))
        names = [each.resizer.library_name for each in subjects]
        return replace(self.session.with_subjects(subjects), libraries={name: self._libraries[name] for name in names})

    def outcomes(self, subject: Subject, selection: Selection) -> dict[Case, Outcome]:
        """For a selection with one dtype and one channel count."""
        session = self.session.with_subjects([subject]).on(selection)
        job = session.job()
        answers = session.over_cases(job, session.cases, lambda chunk: task(_outcomes, job, chunk))
        return {case: outcome for answer in answers for case, outcome in answer}

    def compared(self, subject: Subject, other: Subject, selection: Selection) -> Row:
        session = self.session.with_subjects([subject, other]).on(selection)
        (row,) = session.rows(session.job([(0, 1)]))
        return row

    def offset(self, subject: Subject, other: Subject, case: Case) -> float:
        """How far apart the two put the same point of the input, on average along the axis where that is more.

        It is in pixels of the output when they shrink, and of the input when they enlarge.
        """
        job = Job((subject, other), (), ("float32",), (1,))
        return self.session.pool.run(task(_offset, job, case._replace(layout="")))


def _outcomes(processes: Processes, job: Job, cases: Sequence[Case]) -> list[tuple[Case, Outcome]]:
    outcomes = []
    for image, (output,) in Calls(processes, job).outputs(cases):
        found = judge_output(image, *output).judgement
        outcomes.append((image.case, Outcome(found.verdict, found.known, sentence(found.cause))))
    return outcomes


def _offset(processes: Processes, job: Job, case: Case) -> float:
    """Each resizes a ramp, whose values are the positions that they came from. The borders are left out."""
    calls, image, offsets = Calls(processes, job), InputImage.generated(case, "float32", 1), [0.0]
    for axis, length in enumerate(case.shape):
        ramp = (np.indices(case.shape)[axis] / length).astype(np.float32)[..., None]
        first, second = (calls.one(number, image, ramp) for number in (0, 1))
        if isinstance(first, Failure) or isinstance(second, Failure) or first.shape != second.shape:
            continue
        count = first.shape[axis]
        apart = np.moveaxis(first - second, axis, 0)[count // 8 : count - count // 8] * min(count, length)
        offsets += [abs(float(apart.mean()))] if count >= _FEWEST_PIXELS else []
    return max(offsets)
