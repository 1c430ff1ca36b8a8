"""Carries out a job: fits the functions, spreads the cases over the workers and adds up their tallies."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from resizecheck.cases import Case
from resizecheck.cases.selection import Selection
from resizecheck.convention import Convention
from resizecheck.engine.fitting import PROBES
from resizecheck.runner.callers import seconds_allowed
from resizecheck.runner.job import Job, Subject
from resizecheck.runner.pool import Pool, Task
from resizecheck.runner.tally import Tally

Progress = Callable[[int, int], None]
"""Called with the cases done and the cases in all."""

_CHUNK_CASES = 64
_CHUNK_PIXELS = 1_000_000
_FIT_SAMPLE = 24
_SECONDS_PER_CALL = 0.005  # many times what a library takes on a small image


def chunks(cases: Sequence[Case]) -> list[list[Case]]:
    """The split depends on the cases alone, so that results do not depend on the number of workers."""
    split: list[list[Case]] = []
    pixels = 0
    for case in cases:
        if not split or len(split[-1]) == _CHUNK_CASES or pixels + case.pixels > _CHUNK_PIXELS:
            split.append([])
            pixels = 0
        split[-1].append(case)
        pixels += case.pixels
    return split


def run(pool: Pool, job: Job, cases: Sequence[Case], advance: Callable[[int], None]) -> Tally:
    split, total = chunks(cases), Tally()
    tasks = (Task("run", (job, chunk), _patience(pool, job, chunk)) for chunk in split)
    for chunk, tally in zip(split, pool.map(tasks), strict=True):
        total.absorb(tally)
        advance(len(chunk))
    return total


def _patience(pool: Pool, job: Job, chunk: Sequence[Case]) -> float | None:
    """Running out of it is harmless: the chunk is run again with a clock on each call."""
    if all(subject.resizer.is_function for subject in job.subjects):
        return None
    calls = len(chunk) * len(job.subjects) * len(job.dtypes) * len(job.channels)
    return seconds_allowed(pool.timeout, sum(case.pixels for case in chunk)) + calls * _SECONDS_PER_CALL


def fit_function(
    pool: Pool, subject: Subject, partner: Subject | None, selection: Selection, cases: Sequence[Case]
) -> Subject:
    """The subject with the convention that it is judged by: its partner's, unless another fits better."""
    presumed = {dtype: partner.convention(dtype) if partner else Convention() for dtype in selection.dtypes}
    sized = [case for case in cases if case.size and case.pixels <= _CHUNK_PIXELS]
    sample = list(dict.fromkeys([*PROBES, *sized[:: len(sized) // _FIT_SAMPLE + 1]]))
    (fitted,) = pool.map([Task("fit", (subject, presumed, selection.channels[:2], sample))])
    return replace(subject, fitted=fitted)
