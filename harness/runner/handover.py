"""Outputs that one worker gets and another one judges, so that neither has to import the other's libraries.

They go through a file, in the order in which they are asked for. None marks the end, since a file is written over
many times: that takes half as long as filling a new one.
"""

import pickle
from collections.abc import Collection, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from resizecheck.base.allocator import Setting, set_allocator
from resizecheck.bulk.outcomes import Outcomes
from resizecheck.cases import Case
from resizecheck.oracles.input_image import InputImage
from resizecheck.runner.batches import Batch, batches
from resizecheck.runner.calling import Calls
from resizecheck.runner.job import Job, families_of
from resizecheck.runner.processes import Processes


class Handover(NamedTuple):
    file: Path
    subjects: frozenset[int]
    """The numbers of the subjects whose outputs the file has."""


class CalledBatch(NamedTuple):
    images: Batch
    outcomes: dict[int, Outcomes]
    """The outcomes of the subjects that have been called already."""


def called_batches(
    calls: Calls, cases: Sequence[Case], subjects: Collection[int], family: int, *, in_teams: bool = False
) -> Iterator[CalledBatch]:
    """Batches with the outcomes of these subjects, and room for those of a family with that many members."""
    held = len(subjects) if len(subjects) == len(calls.job.subjects) else family
    for images in batches(calls.job, cases, held, in_teams=in_teams):
        yield CalledBatch(images, {number: calls.outcomes_of(number, images) for number in sorted(subjects)})


def hand_over(processes: Processes, job: Job, cases: Sequence[Case], handover: Handover) -> bool:
    """Writes the subjects' outputs into the file. False if that fails; whoever judges then makes these calls too."""
    _keep_freed_memory()
    largest = max(len(family.members) for family in families_of(job))
    try:
        handover.file.touch()
        with handover.file.open("r+b") as file:
            called = called_batches(Calls(processes, job), cases, handover.subjects, largest, in_teams=True)
            for images, outcomes in called:
                pickle.dump(([(image.case, image.pixels) for image in images], outcomes), file, pickle.HIGHEST_PROTOCOL)
            pickle.dump(None, file)
    except OSError:
        return False
    return True


@cache
def _keep_freed_memory() -> None:
    """A team's long batches would otherwise be given back to the system, and the next ones pay for fresh pages."""
    set_allocator(Setting.TRIM_THRESHOLD, 512 << 20)
    set_allocator(Setting.MMAP_THRESHOLD, 32 << 20)


def taken_over(handover: Handover) -> Iterator[CalledBatch]:
    with handover.file.open("rb") as file:
        for images, outcomes in iter(partial(pickle.load, file), None):
            yield CalledBatch(Batch(InputImage(*each) for each in images), outcomes)
