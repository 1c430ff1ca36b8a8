"""Has a worker fit a convention to a resizer that promises none."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeGuard

from resizecheck.adapters import BUNDLED
from resizecheck.base.arrays import Image
from resizecheck.cases import Case
from resizecheck.fit.arithmetic import NamedModel, exact_model
from resizecheck.fit.geometry_search import Depth
from resizecheck.fit.probes import ARITHMETIC_PROBES, PROBES, Observation
from resizecheck.fit.scoring import Candidate
from resizecheck.fit.search import Fit, fit
from resizecheck.judge.judgement import Failure
from resizecheck.oracles.input_image import InputFormat, InputImage
from resizecheck.resizers.alike import imported_calls, imported_calls_like, integer_models
from resizecheck.resizers.library_call import LibraryCall
from resizecheck.resizers.names import expand
from resizecheck.resizers.resizer import Resizer
from resizecheck.resizers.screening import settings
from resizecheck.resizers.subject import NEWEST, Subject
from resizecheck.runner.calling import Calls
from resizecheck.runner.chunks import limits_for
from resizecheck.runner.job import Job
from resizecheck.runner.limits import FOR_IMPORTS
from resizecheck.runner.pool import Pool
from resizecheck.runner.processes import Processes
from resizecheck.runner.tasks import task
from resizecheck.session.survey import watched_libraries

_SAMPLE, _SMALL = 24, 30_000
_LARGE_SAMPLE, _LARGEST = 3, 1_000_000


def fit_convention(
    pool: Pool, subject: Subject, presumed: Candidate, channels: Sequence[int], cases: Sequence[Case], depth: Depth
) -> Subject:
    """The subject with the convention that it is to be judged by: the presumed one, unless another fits better."""
    counts = dict.fromkeys([*channels[:2], *[count for count in channels if count in (2, 4)][-1:]])  # one with alpha
    job = Job((replace(subject, fitted=presumed),), (), tuple(presumed), tuple(counts))
    samples = _samples([case for case in cases if case.size and case.is_ordinary])
    # If it fails on every case, all workers find that out at once, and none has to wait for it again.
    pool.on_all(task(_call, job, samples[0][-1:]).within(limits_for(pool, job, samples[0][-1:])))
    limits = limits_for(pool, job, [case for sample in samples for case in sample])
    found, alike = pool.run(task(_fit, job, samples, presumed, depth).within(limits))
    return replace(
        subject,
        fitted=found.conventions,
        follows_convention=found.is_close,
        near_miss=found.near_miss,
        closest=found.closest,
        behaves_as=alike,
    )


def with_fitted_model(pool: Pool, subject: Subject, channels: int) -> Subject:
    job = Job((subject,), (), ("uint8",), (channels,))
    return replace(subject, fitted_model=pool.run(task(_exact_model, job).within(FOR_IMPORTS)))


def _exact_model(processes: Processes, job: Job) -> NamedModel | None:
    return exact_model(on_arithmetic_probes(processes, job), integer_models(job.channels[0]))


def on_arithmetic_probes(processes: Processes, job: Job) -> list[Observation]:
    return _observe(processes, job, [*PROBES, *ARITHMETIC_PROBES])


def _samples(cases: Sequence[Case]) -> list[list[Case]]:
    """Cases to fit on, the cheapest first. The later ones are for a function that gives only the user's own sizes."""
    small = [case for case in cases if case.pixels <= _SMALL]
    large = sorted(set(cases) - set(small), key=lambda case: (case.pixels, case))[:_LARGE_SAMPLE]
    sizes = dict.fromkeys(case.rough_size for case in large)
    to_own_sizes = [Case((height * 3 // 2 + 1, width * 2 // 3 + 1), (height, width)) for height, width in sizes]
    usual = list(dict.fromkeys([*PROBES, *small[:: len(small) // _SAMPLE + 1]]))
    return [usual, *([case for case in later if case.pixels <= _LARGEST] for later in (to_own_sizes, large))]


def _call(processes: Processes, job: Job, cases: Sequence[Case]) -> None:
    _observe(processes, job, cases)


def _observe(processes: Processes, job: Job, cases: Sequence[Case]) -> list[Observation]:
    """The outputs that have the size that was asked for."""
    return [
        Observation(image, output)
        for image, ((_, output),) in Calls(processes, job).outputs(cases)
        if _is_usable(output, image)
    ]


def _is_usable(output: Image | Failure, image: InputImage) -> TypeGuard[Image]:
    return not isinstance(output, Failure) and output.shape == (*image.case.rough_size, image.channels)


def _fit(
    processes: Processes, job: Job, samples: list[list[Case]], presumed: Candidate, depth: Depth
) -> tuple[Fit, tuple[Subject, ...]]:
    """A worker's task: the fit, and the calls that the subject behaves as in the libraries that it has imported."""
    observations = next(filter(None, (_observe(processes, job, cases) for cases in samples)), list[Observation]())
    resizers: list[Resizer] = [LibraryCall(adapter.name, mode) for adapter in BUNDLED for mode in adapter.modes]
    resizers += expand(adapter.name for adapter in BUNDLED)
    if depth is Depth.IDENTIFY:
        resizers += [each for adapter in BUNDLED for each in settings(adapter) if len(each.given) <= 2]
    bundled = [{dtype: Subject(each, NEWEST).convention(InputFormat(dtype)) for dtype in presumed} for each in resizers]
    calls = Calls(processes, job)

    def call(image: InputImage) -> Image | None:
        output = calls.one(0, image, image.pixels)
        return output if _is_usable(output, image) else None

    (subject,), imports = job.subjects, dict[str, Any](build={})
    if not subject.resizer.promises:
        imports = processes.usual(subject.resizer).describe_imports(subject.code(), watched_libraries())
    imported = imported_calls(imports)
    found = fit(observations, presumed, bundled, depth, call, [each.as_wrapped for each in imported])
    if found.wraps is not None:
        return found, (imported[found.wraps],)
    convention = found.conventions.get("float32") or next(iter(found.conventions.values()))
    return found, imported_calls_like(convention, imports) if imported and found.is_close else ()
