"""Spreads cases over the workers."""

from collections.abc import Callable, Iterator, Sequence

from resizecheck.cases import Case
from resizecheck.runner.job import BACKWARD, Job
from resizecheck.runner.limits import IMPORT_SECONDS, NO_LIMITS, Limits, memory_allowed, seconds_allowed
from resizecheck.runner.pool import Pool
from resizecheck.runner.processes import starts_processes
from resizecheck.runner.tasks import Answer, Task

_CHUNK_CASES = range(64, 193)  # larger chunks cost less to tally, smaller ones keep all workers busy
_CHUNKS = 50
CHUNK_PIXELS = 1_000_000
_CALLS_PER_GRADIENT = 20

Chunk = Sequence[Case]
Progress = Callable[[int], None]


def chunks(cases: Sequence[Case]) -> list[list[Case]]:
    """The split depends on the cases alone, so that results do not depend on the number of workers."""
    split: list[list[Case]] = []
    pixels, most = 0, min(max(len(cases) // _CHUNKS, _CHUNK_CASES[0]), _CHUNK_CASES[-1])
    for case in cases:
        if not split or len(split[-1]) == most or pixels + case.pixels > CHUNK_PIXELS:
            split.append([])
            pixels = 0
        split[-1].append(case)
        pixels += case.pixels
    return split


def over_chunks(
    pool: Pool, job: Job, split: Sequence[Chunk], advance: Progress, task_for: Callable[[Chunk], Task[Answer]]
) -> Iterator[Answer]:
    """The answer to each chunk's task. The work is queued at once, not when the first answer is asked for."""
    answers = pool.map(task_for(chunk).within(limits_for(pool, job, chunk)) for chunk in split)

    def counted() -> Iterator[Answer]:
        for chunk, answer in zip(split, answers, strict=True):
            yield answer
            advance(len(chunk))

    return counted()


def limits_for(pool: Pool, job: Job, chunk: Chunk) -> Limits:
    """Running out of time or memory is harmless: the chunk is run again with limits on each call."""
    if all(subject.resizer.needs_own_process for subject in job.subjects):
        return NO_LIMITS
    calls = len(chunk) * len(job.dtypes) * len(job.channels)
    values = sum(case.pixels for case in chunk) * len(job.dtypes) * sum(job.channels)
    calls *= _CALLS_PER_GRADIENT if any(second == BACKWARD for _, second in job.comparisons) else 1
    imports = IMPORT_SECONDS if starts_processes(chunk) else 0
    for_each = sum(subject.resizer.adapter.seconds_per_call for subject in job.subjects)
    seconds = imports + seconds_allowed(pool.timeout, values // 8) + calls * for_each
    return Limits(seconds, memory_allowed(values))
