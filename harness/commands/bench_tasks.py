"""A worker's part in `bench`. Its calls all run in child processes, one at a time."""

from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np

from resizecheck.adapters import Code
from resizecheck.adapters.interface import THREADS
from resizecheck.base.arrays import Image
from resizecheck.base.verdicts import Verdict
from resizecheck.base.wording import sentence
from resizecheck.cases import Case
from resizecheck.cases.content import image_for
from resizecheck.cases.png import png_bytes
from resizecheck.convention import Convention
from resizecheck.judge.judgement import Failure
from resizecheck.oracles.expected_values import UNCLIPPED
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.named_convention import ConventionOracle
from resizecheck.resizers.resizer import Resizer
from resizecheck.results import Timing
from resizecheck.runner.calling import Calls
from resizecheck.runner.isolation import IsolatedCaller
from resizecheck.runner.job import Job
from resizecheck.runner.judging import compare_all
from resizecheck.runner.processes import Processes
from resizecheck.runner.tally import ChunkTally, Tally

SAMPLES = ("jpeg", "png")
_ANY = Case((1, 1), (1, 1))


def time_resizers(processes: Processes, job: Job, case: Case, repeats: int) -> tuple[list[Timing], Tally]:
    """The job's comparisons are each subject against the first."""
    calls, tally, timings = Calls(processes, job), ChunkTally(job.comparisons[1:]), []
    for image, outputs in calls.outputs([case]):
        judged = compare_all(calls, image, outputs)
        tally.add(image, judged[1:])
        threads = THREADS if case.layout == "threads" else 1
        for number, (name, judgement) in enumerate(zip(calls.names, judged, strict=True)):
            timing = Timing(
                name,
                str(case),
                image.dtype,
                image.channels,
                threads,
                judgement.verdict.value,
                sentence(judgement.cause),
            )
            code = calls.programs(image.format)[number].code
            caller = processes.for_case(job.subjects[number].resizer, code, case)
            assert isinstance(caller, IsolatedCaller)
            gave_image = not isinstance(outputs[number][1], Failure)
            timings.append(_with_times(timing, caller.time(code, image.pixels, case, repeats) if gave_image else []))
    return timings, tally.finish()


def time_decoders(processes: Processes, libraries: list[Resizer], file: str, repeats: int) -> list[Timing]:
    """Each library's pixels are held to those of the first that can read the file."""
    content = _sample(file) if file in SAMPLES else Path(file).read_bytes()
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
            timings.append(
                Timing(
                    resizer.library_name, file, "uint8", 3, 1, pixels.verdict.value, sentence(pixels.cause), codec=codec
                )
            )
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
    return (
        ("differs", f"{(gap > 0).mean():.2%} of the values, by at most {gap.max()}")
        if gap.any()
        else (Verdict.EXACT.value, "")
    )


def _sample(kind: str) -> bytes:
    """1080x1920, smooth with a little grain, so that it compresses like a photo."""
    case = Case((54, 96), (1080, 1920))
    coarse = InputImage.generated(case, "uint8", 3)
    smooth = (
        ConventionOracle(Convention("cubic"))
        .predict(case, case.rough_size)
        .values(coarse, UNCLIPPED)
        .transpose(1, 2, 0)
    )
    image = (smooth + image_for(Case((1080, 1920), (1, 1)), "uint8", 3) % 5).clip(0, 255).astype(np.uint8)
    if kind == "png":
        return png_bytes(image)
    import PIL.Image

    file = BytesIO()
    PIL.Image.fromarray(image).save(file, "JPEG", quality=90)
    return file.getvalue()
