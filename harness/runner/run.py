"""Spreads cases over the workers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from resizecheck.cases import Case
from resizecheck.convention import Convention
from resizecheck.fit.search import PROBES
from resizecheck.runner.job import BACKWARD, Job, Subject
from resizecheck.runner.limits import IMPORT_SECONDS, memory_allowed, seconds_allowed
from resizecheck.runner.pool import Pool, Task

_CHUNK_CASES = range(64, 193)  # larger chunks cost less to tally, smaller ones keep all workers busy
_CHUNKS = 50
_CHUNK_PIXELS = 1_000_000
_FIT_SAMPLE = 24
_CALLS_PER_GRADIENT = 20
_SECONDS_PER_CALL = 0.005  # many times what a library takes on a small image


def chunks(cases: Sequence[Case]) -> list[list[Case]]:
    """The split depends on the cases alone, so that results do not depend on the number of workers."""
    split: list[list[Case]] = []
    pixels, most = 0, min(max(len(cases) // _CHUNKS, _CHUNK_CASES[0]), _CHUNK_CASES[-1])
    for case in cases:
        if not split or len(split[-1]) == most or pixels + case.pixels > _CHUNK_PIXELS:
            split.append([])
            pixels = 0
        split[-1].append(case)
        pixels += case.pixels
    return split


def over_chunks(
    pool: Pool,
    job: Job,
    split: Sequence[Sequence[Case]],
    advance: Callable[[int], None],
    method: str,
    more: Callable[[Sequence[Case]], tuple[object, ...]] = lambda chunk: (),
) -> Iterator[Any]:
    """The answers of a worker's method, which takes the job, a chunk and what `more` gives for that chunk.

    The work is queued at once, not when the first answer is asked for.
    """
    tasks = (Task(method, (job, chunk, *more(chunk)), *_limits(pool, job, chunk)) for chunk in split)
    return _counted(split, pool.map(tasks), advance)


def _counted(split: Sequence[Sequence[Case]], answers: Iterator[Any], advance: Callable[[int], None]) -> Iterator[Any]:
    for chunk, answer in zip(split, answers, strict=True):
        yield answer
        advance(len(chunk))


def _limits(pool: Pool, job: Job, chunk: Sequence[Case]) -> tuple[float | None, int | None]:
    """Seconds and bytes. Running out of either is harmless: the chunk is run again with limits on each call."""
    if all(subject.resizer.is_function or subject.resizer.python for subject in job.subjects):
        return None, None
    calls = len(chunk) * len(job.subjects) * len(job.dtypes) * len(job.channels)
    values = sum(case.pixels for case in chunk) * len(job.dtypes) * sum(job.channels)
    calls *= _CALLS_PER_GRADIENT if any(second == BACKWARD for _, second in job.comparisons) else 1
    imports = IMPORT_SECONDS * any(case.is_empty or case.layout == "threads" for case in chunk)
    return imports + seconds_allowed(pool.timeout, values // 8) + calls * _SECONDS_PER_CALL, memory_allowed(values)


def fit_convention(
    pool: Pool,
    subject: Subject,
    presumed: Mapping[str, Convention],
    channels: Sequence[int],
    cases: Sequence[Case],
    thorough: bool = False,
) -> Subject:
    """The subject with the convention that it is to be judged by: the presumed one, unless another fits better."""
    sized = [case for case in cases if case.size and case.is_ordinary and case.pixels <= _CHUNK_PIXELS]
    sample = list(dict.fromkeys([*PROBES, *sized[:: len(sized) // _FIT_SAMPLE + 1]]))
    counts = dict.fromkeys([*channels[:2], *[count for count in channels if count in (2, 4)][-1:]])  # one with alpha
    job = Job((replace(subject, fitted=presumed),), (), tuple(presumed), tuple(counts))
    # If it fails on every case, all workers find that out at once, and none has to wait for it again.
    pool.on_all(Task("digest", (job, sample[-1:]), *_limits(pool, job, sample[-1:])))
    (fitted,) = pool.map([Task("fit", (job, sample, presumed, thorough), *_limits(pool, job, sample))])
    return replace(subject, fitted=fitted)
