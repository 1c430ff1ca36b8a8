"""`bench`. The timed calls all run in child processes, one at a time."""

from collections.abc import Iterable
from dataclasses import replace
from importlib.util import find_spec
from io import BytesIO
from os import PathLike
from pathlib import Path

import numpy as np
from typing_extensions import Unpack

from resizecheck.adapters import Code, default_libraries, registry
from resizecheck.adapters.interface import THREADS
from resizecheck.base.arrays import Image
from resizecheck.base.errors import UsageError
from resizecheck.base.files import PathName
from resizecheck.base.verdicts import Verdict
from resizecheck.base.wording import sentence
from resizecheck.cases import Case
from resizecheck.cases.content import image_for
from resizecheck.cases.png import png_bytes
from resizecheck.commands.reporting import reported
from resizecheck.convention import Convention
from resizecheck.judge.judgement import Failure
from resizecheck.oracles.expected_values import UNCLIPPED
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.named_convention import ConventionOracle
from resizecheck.reports.folder import delivery
from resizecheck.resizers.library_call import LibraryCall
from resizecheck.resizers.names import Name, Names, expand, given_or, listed, parse
from resizecheck.resizers.resizer import Resizer
from resizecheck.results import Command, Results, Timing
from resizecheck.runner.calling import Calls
from resizecheck.runner.chunk_tally import ChunkTally
from resizecheck.runner.comparing import compare_all
from resizecheck.runner.integers import returned_for
from resizecheck.runner.isolation import IsolatedCaller
from resizecheck.runner.job import Job
from resizecheck.runner.processes import Isolation, Processes
from resizecheck.runner.rows import build_rows
from resizecheck.runner.tally import Tally
from resizecheck.runner.tasks import task
from resizecheck.session.options import Options, RunSettings, split_options
from resizecheck.session.session import locate, start
from resizecheck.session.survey import survey

_CASES = ("375x500:224x224", "1080x1920:640x640")
_MOST_REPEATS, _MOST_TIMINGS, _MOST_FILE_BYTES = 10_000, 20_000, 200_000_000
_SAMPLES = ("jpeg", "png")
_ANY = Case((1, 1), (1, 1))


@reported(Command.BENCH)
def bench(
    names: Names = (),
    *,
    against: Name | None = None,
    repeats: int = 21,
    decode: PathName | Iterable[PathName] = (),
    out: PathName | None = None,
    **options: Unpack[Options],
) -> Results:
    """Time resizers, each beside its verdict against `against`, or else against the first. See `Results.timings`.

    Each library has its own process and one thread, or 4 in the layout `threads`, and one call runs at a time. After up
    to 3 calls to warm up come `repeats`; after 2 seconds 5 are enough. The figures are the median and the interquartile
    range, and include any change of layout that the call needs.

    `decode` adds the decoders of Pillow, OpenCV and `torchvision.io` on these JPEG or PNG files, names each build's
    codec, and says whether the pixels equal the first one's. "jpeg" and "png" stand for generated 1080x1920 files.
    """
    given, files = listed(names), _files(decode)
    if not 1 <= repeats <= _MOST_REPEATS:
        raise UsageError(f"cannot repeat {repeats} times. Give --repeats a number from 1 to {_MOST_REPEATS:,}.")
    resizers = expand([*([] if against is None else [parse(against)]), *given_or(given, default_libraries())])
    defaults = Options(dtypes="uint8", channels=3)
    if not any(options.get(name) for name in ("sizes", "cases", "quick", "square")):
        defaults["cases"] = _CASES
    selection, running = split_options(defaults | options)
    count = len(selection.expand()) * len(resizers) * len(selection.dtypes) * len(selection.channels)
    if count > _MOST_TIMINGS:
        raise UsageError(f"that makes {count:,} timings. Choose cases that make at most {_MOST_TIMINGS:,}.")
    running = replace(running, jobs=1)
    deliver = delivery(out)
    with start(resizers, selection, running, Isolation.ALL) as session:
        if against is not None and (not session.subjects or session.subjects[0].resizer.name != resizers[0].name):
            session = session.with_subjects(())
        session = session.with_conventions_presumed_alike()
        job = session.job((number, 0) for number in range(len(session.subjects)))
        timings, total, advance = list[Timing](), Tally(), session.counter(len(session.cases))
        tasks = (task(_time_resizers, job, case, repeats) for case in session.cases if job.subjects)
        for some, tally in session.pool.map(tasks):
            timings += some
            total.absorb(tally)
            advance(1)
        if files:
            found = survey(session.pool, _decoders(resizers, running))
            session = replace(session, libraries={**session.libraries, **found.libraries})
            libraries = [subject.resizer for subject in found.subjects]
            for some in session.pool.map(task(_time_decoders, libraries, file, repeats) for file in files):
                timings += some
        return deliver(replace(session.results(Command.BENCH, build_rows(job, total)), timings=timings))


def _files(decode: PathName | Iterable[PathName]) -> list[str]:
    given = [decode] if isinstance(decode, str | PathLike) else decode
    files = [each for item in given for each in ([str(item)] if Path(item).exists() else str(item).lower().split(","))]
    files = ["jpeg" if file == "jpg" else file for file in files]
    for file in files:
        if file == "jpeg" and not find_spec("PIL"):
            raise UsageError("making a sample JPEG needs Pillow. Install it, or give --decode a file of your own.")
        if file not in _SAMPLES and not (Path(file).is_file() and Path(file).stat().st_size <= _MOST_FILE_BYTES):
            advice = f"Give jpeg, png, or such a file of up to {_MOST_FILE_BYTES:,} bytes."
            raise UsageError(f"cannot decode {file!r}. {advice}")
    return files


def _decoders(resizers: list[Resizer], running: RunSettings) -> list[Resizer]:
    """One resizer for each build that has a decoder: those that are named, or if none is, all that are installed."""
    places = [(each.library, each.at) for each in resizers if each.adapter.decoder]
    places = places or [(name, None) for name, adapter in registry().items() if adapter.decoder]
    builds = [LibraryCall(name, next(iter(registry()[name].modes)), at=at) for name, at in dict.fromkeys(places)]
    return list(locate(builds, running))


def _time_resizers(processes: Processes, job: Job, case: Case, repeats: int) -> tuple[list[Timing], Tally]:
    """The job's comparisons are each subject against the first."""
    calls, tally, timings = Calls(processes, job), ChunkTally(job.comparisons[1:]), []
    for image, outputs in calls.outputs([case]):
        judged = compare_all(calls, image, outputs)
        tally.add(image, judged[1:], returned_for(job.comparisons[1:], outputs))
        threads = THREADS if case.layout == "threads" else 1
        for number, (name, judgement) in enumerate(zip(calls.names, judged, strict=True)):
            verdict, cause = judgement.verdict.value, sentence(judgement.cause)
            timing = Timing(name, str(case), image.dtype, image.channels, threads, verdict, cause)
            code = calls.programs(image.format)[number].code
            caller = processes.for_case(job.subjects[number].resizer, code, case)
            assert isinstance(caller, IsolatedCaller)
            gave_image = not isinstance(outputs[number][1], Failure)
            timings.append(_with_times(timing, caller.time(code, image.pixels, case, repeats) if gave_image else []))
    return timings, tally.finish()


def _time_decoders(processes: Processes, libraries: list[Resizer], file: str, repeats: int) -> list[Timing]:
    """Each library's pixels are held to those of the first that can read the file."""
    content = _sample(file) if file in _SAMPLES else Path(file).read_bytes()
    data, kind = np.frombuffer(content, np.uint8), "png" if content.startswith(b"\x89PNG") else "jpeg"
    first: Image | None = None
    timings = []
    for resizer in libraries:
        caller, decoder = processes.usual(resizer), resizer.adapter.decoder
        assert isinstance(caller, IsolatedCaller)
        assert decoder is not None
        code = Code(decoder.setup, decoder.body)
        pixels = caller.call(code, data, _ANY)
        naming = Code(f"{decoder.setup}\n{decoder.codecs}", f"out = np.frombuffer(codecs[{kind!r}].encode(), np.uint8)")
        named = caller.call(naming, data[:1], _ANY)
        codec = "unknown" if isinstance(named, Failure) else named.tobytes().decode()
        if isinstance(pixels, Failure):
            verdict, cause = pixels.verdict.value, sentence(pixels.cause)
            timings.append(Timing(resizer.library_name, file, "uint8", 3, 1, verdict, cause, codec=codec))
            continue
        first = pixels if first is None else first
        timing = Timing(resizer.library_name, file, pixels.dtype.name, 3, 1, *_compared(pixels, first), codec=codec)
        timings.append(_with_times(timing, caller.time(code, data, _ANY, repeats)))
    return timings


def _with_times(timing: Timing, seconds: list[float]) -> Timing:
    if not seconds:
        return timing
    lower, median, upper = np.percentile(seconds, (25, 50, 75))
    return replace(timing, repeats=len(seconds), median=float(f"{median:.4g}"), spread=float(f"{upper - lower:.4g}"))


def _compared(pixels: Image, first: Image) -> tuple[str, str]:
    """No reference says how to decode, so a difference is stated and not explained."""
    if (pixels.shape, pixels.dtype) != (first.shape, first.dtype):
        return "differs", f"{pixels.shape} {pixels.dtype} in place of {first.shape} {first.dtype}"
    gap = np.abs(pixels.astype(np.int32) - first)
    if not gap.any():
        return Verdict.EXACT.value, ""
    return "differs", f"{(gap > 0).mean():.2%} of the values, by at most {gap.max()}"


def _sample(kind: str) -> bytes:
    """1080x1920, smooth with a little grain, so that it compresses like a photo."""
    case = Case((54, 96), (1080, 1920))
    coarse = InputImage.generated(case, "uint8", 3)
    prediction = ConventionOracle(Convention("cubic")).predict(case, case.rough_size)
    smooth = prediction.values(coarse, UNCLIPPED).transpose(1, 2, 0)
    image = (smooth + image_for(Case((1080, 1920), (1, 1)), "uint8", 3) % 5).clip(0, 255).astype(np.uint8)
    if kind == "png":
        return png_bytes(image)
    import PIL.Image

    file = BytesIO()
    PIL.Image.fromarray(image).save(file, "JPEG", quality=90)
    return file.getvalue()
