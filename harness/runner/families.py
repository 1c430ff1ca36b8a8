"""Splits a job into parts that share neither an output nor a reference.

A worker takes one family at a time. Its arrays then stay in the processor's cache, and batches can be longer.
"""

from dataclasses import replace
from typing import NamedTuple

from resizecheck.convention import KernelName
from resizecheck.runner.job import Comparison, Job, subjects_of


class Family(NamedTuple):
    job: Job
    """It has only the subjects that its comparisons need, numbered afresh."""
    comparisons: tuple[Comparison, ...]
    """The same comparisons, as the whole job numbers them."""


def families_of(job: Job) -> list[Family]:
    """Subjects stay together if they have one kernel, or if a comparison joins their kernels."""
    kernels = [subject.convention().kernel for subject in job.subjects]
    for comparison in job.comparisons:
        joined = [kernels[number] for number in subjects_of(comparison)]
        kernels = [joined[0] if kernel in joined else kernel for kernel in kernels]
    groups: dict[KernelName, list[Comparison]] = {}
    for comparison in job.comparisons:
        groups.setdefault(kernels[comparison[0]], []).append(comparison)
    return [_family(job, tuple(comparisons)) for comparisons in groups.values()]


def _family(job: Job, comparisons: tuple[Comparison, ...]) -> Family:
    members = sorted({number for comparison in comparisons for number in subjects_of(comparison)})
    renumbered = tuple(
        (members.index(first), members.index(second) if second in members else second) for first, second in comparisons
    )
    return Family(replace(job, subjects=tuple(job.subjects[n] for n in members), comparisons=renumbered), comparisons)
