"""Which resizers are held to what, on which dtypes and channel counts."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from resizecheck.convention import KernelName
from resizecheck.resizers.subject import Subject

Comparison = tuple[int, int | None]
"""The numbers of two subjects; or of one, and None for its promise or `BACKWARD` for its gradient."""
BACKWARD = -1


def subjects_of(comparison: Comparison) -> list[int]:
    return [number for number in comparison if number is not None and number != BACKWARD]


@dataclass(frozen=True)
class Job:
    subjects: tuple[Subject, ...]
    comparisons: tuple[Comparison, ...]
    dtypes: tuple[str, ...]
    channels: tuple[int, ...]
    map_lengths: tuple[int, ...] = ()
    """The lengths on the axes of the size maps, if there are to be any."""
    ledger: bool = field(default=True, kw_only=True)
    drift: bool = field(default=False, kw_only=True)
    """Each pair is one resizer, now and before."""


class FamilyJob(NamedTuple):
    """A part of a job that shares neither an output nor a reference with the other parts.

    A worker takes one family at a time. Its arrays then stay in the processor's cache, and batches can be longer.
    """

    job: Job
    """The part as a job. It has only the subjects that its comparisons need, numbered afresh."""
    comparisons: tuple[Comparison, ...]
    """The part's comparisons, as the whole job numbers them."""
    members: list[int]
    """The part's subjects, as the whole job numbers them."""


def families_of(job: Job) -> list[FamilyJob]:
    """Splits a job. Subjects stay together if they have one kernel, or if a comparison joins their kernels."""
    kernels = [subject.convention().kernel for subject in job.subjects]
    for comparison in job.comparisons:
        joined = [kernels[number] for number in subjects_of(comparison)]
        kernels = [joined[0] if kernel in joined else kernel for kernel in kernels]
    groups: dict[KernelName, list[Comparison]] = {}
    for comparison in job.comparisons:
        groups.setdefault(kernels[comparison[0]], []).append(comparison)
    return [_family(job, tuple(comparisons)) for comparisons in groups.values()]


def _family(job: Job, comparisons: tuple[Comparison, ...]) -> FamilyJob:
    members = sorted({number for comparison in comparisons for number in subjects_of(comparison)})
    renumbered = tuple(
        (members.index(first), members.index(second) if second in members else second) for first, second in comparisons
    )
    part = replace(job, subjects=tuple(job.subjects[n] for n in members), comparisons=renumbered)
    return FamilyJob(part, comparisons, members)
