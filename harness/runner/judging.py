"""The task behind every check: all the comparisons of a job on a chunk of cases."""

from collections.abc import Hashable, Sequence

from resizecheck.cases import Case
from resizecheck.runner.calling import Calls
from resizecheck.runner.family_judge import FamilyJudge
from resizecheck.runner.handover import Handover, called_batches, taken_over
from resizecheck.runner.job import Job, families_of
from resizecheck.runner.processes import Processes, starts_processes
from resizecheck.runner.tally import Tally

_latest: dict[Hashable, list[FamilyJudge]] = {}


def judge_cases(
    processes: Processes, job: Job, cases: Sequence[Case], handover: Handover | None = None, whole: Hashable = None
) -> Tally:
    """The tally of a job on some cases. It holds only what was found, and no image.

    `whole` stands for all the chunks whose tallies will be added up. What a worker learns from one then serves the
    next, and an example may be that of an earlier chunk.
    """
    judges = _latest.pop(whole, None) or [FamilyJudge(processes, each) for each in families_of(job)]
    _latest.clear()
    # Where a change of library costs a new process, all families are called together, library by library.
    together = range(len(job.subjects) if starts_processes(cases) else 0)
    for judge in judges:
        judge.expect(cases)
    largest = max((len(judge.members) for judge in judges), default=1)
    batches = called_batches(Calls(processes, job), cases, together, largest)
    for images, called in taken_over(handover) if handover else batches:
        for judge in judges:
            own = {place: called.pop(number) for place, number in enumerate(judge.members) if number in called}
            judge.judge_all(images, own)
    tally = Tally.of(judge.finish() for judge in judges)
    if whole is not None:
        _latest[whole] = judges
    return tally
