"""Spreads cases over the workers."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count

from resizecheck.cases import Case
from resizecheck.runner.child import Answer
from resizecheck.runner.handover import Handover, hand_over
from resizecheck.runner.job import BACKWARD, Job
from resizecheck.runner.judging import judge_cases
from resizecheck.runner.limits import IMPORT_SECONDS, NO_LIMITS, Limits, memory_allowed, seconds_allowed
from resizecheck.runner.pool import Pool
from resizecheck.runner.processes import starts_processes
from resizecheck.runner.tally import Tally
from resizecheck.runner.tasks import Task, task

_FEWEST_CASES, _MOST_CASES, _CHUNK_PIXELS = 64, 256, 1_400_000
_PARTS_OF_ALL, _PARTS_OF_REST = 39, 10  # a chunk is at most one of so many
_CALLS_PER_GRADIENT = 20
_USUAL_SUBJECTS = 40  # a chunk with more gets more time
_WHOLES = count()

Chunk = Sequence[Case]
Advance = Callable[[int], None]


def chunks(cases: Sequence[Case]) -> list[list[Case]]:
    """Splits the cases by themselves alone, so that results do not depend on the number of workers.

    Long chunks cost less to plan and tally. They get shorter towards the end, so that the workers finish together.
    """
    split: list[list[Case]] = []
    pixels = most = 0
    for done, case in enumerate(cases):
        pixels += (own := case.pixels)
        if not split or len(split[-1]) == most or pixels > _CHUNK_PIXELS:
            split.append([])
            share = min(len(cases) // _PARTS_OF_ALL, (len(cases) - done) // _PARTS_OF_REST)
            pixels, most = own, min(max(share, _FEWEST_CASES), _MOST_CASES)
        split[-1].append(case)
    return split


def over_chunks(
    pool: Pool, job: Job, split: Sequence[Chunk], advance: Advance, task_for: Callable[[Chunk], Task[Answer]]
) -> Iterator[Answer]:
    """The answer to each chunk's task. The work is queued at once, not when the first answer is asked for."""
    answers = pool.map(task_for(chunk).within(limits_for(pool, job, chunk)) for chunk in split)
    return _counted(split, answers, advance)


def tallies_of(pool: Pool, job: Job, split: Sequence[Chunk], advance: Advance) -> Iterator[Tally]:
    """Each chunk's tally. The work is queued at once, not when the first tally is asked for."""
    whole = next(_WHOLES)
    return _counted(split, pool.in_turns(partial(_tally, pool, job, whole, chunk) for chunk in split), advance)


def _tally(pool: Pool, job: Job, whole: int, chunk: Chunk, team: int) -> Tally:
    limits, teams = limits_for(pool, job, chunk), [pool.team_for(subject.resizer) for subject in job.subjects]
    if not (elsewhere := frozenset(number for number, own in enumerate(teams) if own not in (None, team))):
        return pool.run(task(judge_cases, job, chunk, None, whole).within(limits), team)
    handover = Handover(pool.file_for_turn(), elsewhere)
    is_written = pool.run_for(task(hand_over, job, chunk, handover).within(limits), team)
    return pool.run(task(judge_cases, job, chunk, handover if is_written else None, whole).within(limits), team)


def _counted(split: Sequence[Chunk], answers: Iterator[Answer], advance: Advance) -> Iterator[Answer]:
    for chunk, answer in zip(split, answers, strict=True):
        yield answer
        advance(len(chunk))


def limits_for(pool: Pool, job: Job, chunk: Chunk) -> Limits:
    """A chunk's time and memory. Running out is harmless: the chunk is run again with limits on each call."""
    if all(subject.resizer.needs_own_process for subject in job.subjects):
        return NO_LIMITS
    calls = len(chunk) * len(job.dtypes) * len(job.channels)
    values = sum(case.pixels for case in chunk) * len(job.dtypes) * sum(job.channels)
    calls *= _CALLS_PER_GRADIENT if any(second == BACKWARD for _, second in job.comparisons) else 1
    imports = IMPORT_SECONDS if starts_processes(chunk) else 0
    for_each = sum(subject.resizer.adapter.seconds_per_call for subject in job.subjects)
    work = values * max(len(job.subjects), _USUAL_SUBJECTS) // _USUAL_SUBJECTS
    seconds = imports + seconds_allowed(pool.timeout, work // 8) + calls * for_each
    return Limits(seconds, memory_allowed(values))
