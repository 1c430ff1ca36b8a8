"""Has a worker fit a convention to a resizer that promises none."""

from collections.abc import Sequence
from dataclasses import replace

from resizecheck.adapters import BUNDLED
from resizecheck.cases import Case
from resizecheck.fit.probes import PROBES
from resizecheck.fit.search import Candidate, Depth, Observation, fit
from resizecheck.judge.judgement import Failure
from resizecheck.oracles.input_image import InputFormat
from resizecheck.resizers.library_call import LibraryCall
from resizecheck.resizers.names import expand
from resizecheck.resizers.resizer import Resizer
from resizecheck.resizers.screening import settings
from resizecheck.resizers.subject import NEWEST, Subject
from resizecheck.runner.calling import Calls
from resizecheck.runner.chunks import CHUNK_PIXELS, limits_for
from resizecheck.runner.job import Job
from resizecheck.runner.pool import Pool
from resizecheck.runner.processes import Processes
from resizecheck.runner.tasks import task

_SAMPLE = 24


def fit_convention(
    pool: Pool, subject: Subject, presumed: Candidate, channels: Sequence[int], cases: Sequence[Case], depth: Depth
) -> Subject:
    """The subject with the convention that it is to be judged by: the presumed one, unless another fits better."""
    sized = [case for case in cases if case.size and case.is_ordinary and case.pixels <= CHUNK_PIXELS]
    sample = list(dict.fromkeys([*PROBES, *sized[:: len(sized) // _SAMPLE + 1]]))
    counts = dict.fromkeys([*channels[:2], *[count for count in channels if count in (2, 4)][-1:]])  # one with alpha
    job = Job((replace(subject, fitted=presumed),), (), tuple(presumed), tuple(counts))
    # If it fails on every case, all workers find that out at once, and none has to wait for it again.
    pool.on_all(task(_call, job, sample[-1:]).within(limits_for(pool, job, sample[-1:])))
    fitted = pool.run(task(_fit, job, sample, presumed, depth).within(limits_for(pool, job, sample)))
    return replace(subject, fitted=fitted)


def _call(processes: Processes, job: Job, cases: Sequence[Case]) -> None:
    list(Calls(processes, job).outputs(cases))


def _fit(processes: Processes, job: Job, cases: Sequence[Case], presumed: Candidate, depth: Depth) -> Candidate:
    outputs = Calls(processes, job).outputs(cases)
    observations = [Observation(image, out) for image, ((_, out),) in outputs if not isinstance(out, Failure)]
    resizers: list[Resizer] = [LibraryCall(adapter.name, mode) for adapter in BUNDLED for mode in adapter.modes]
    resizers += expand(adapter.name for adapter in BUNDLED)
    if depth is Depth.IDENTIFY:
        resizers += [each for adapter in BUNDLED for each in settings(adapter) if len(each.given) <= 2]
    bundled = [{dtype: Subject(each, NEWEST).convention(InputFormat(dtype)) for dtype in presumed} for each in resizers]
    return fit(observations, presumed, bundled, depth)
