"""Two resizers on the user's pictures."""

import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.base.errors import UsageError
from resizecheck.base.files import write_files
from resizecheck.base.result_parts import Unavailable
from resizecheck.cases import Case
from resizecheck.cases.case import MAX_LENGTH, MAX_PIXELS
from resizecheck.cases.dtypes import choose_dtype, integer_limits, numpy_dtype
from resizecheck.cases.selection import select
from resizecheck.checkers.requests import Explaining
from resizecheck.checkers.resizers.explain_tasks import examine_image
from resizecheck.oracles.input_image import InputFormat
from resizecheck.reports.images import MOST_IMAGES, worst_first
from resizecheck.resizers.resizer import Resizer
from resizecheck.resizers.subject import Subject
from resizecheck.results import Command, Explanation, Preview, Results
from resizecheck.runner.job import Job
from resizecheck.runner.limits import Limits, seconds_allowed
from resizecheck.runner.rows import labels_of, rows_from
from resizecheck.runner.tally import Tally
from resizecheck.runner.tasks import task
from resizecheck.session.fitting import with_fitted_model
from resizecheck.session.options import RunSettings
from resizecheck.session.pictures import Reader
from resizecheck.session.session import Session, start

_SIZE = re.compile(r"[(\[]?\s*([0-9]{1,9})(?:\s*[x\N{MULTIPLICATION SIGN}*, ]\s*([0-9]{1,9}))?\s*[)\]]?", re.IGNORECASE)
_NO_DATA = 1000  # times any other value


def explain(resizers: Sequence[Resizer], running: RunSettings, asked: Explaining) -> Results:
    files, pictures, size, dtype, model = asked
    if size is None:
        raise UsageError("resizers need the output size. Give --size, as in 224x224.")
    if model is not None:
        raise UsageError("a model needs its whole preprocessing. Name two pipelines, as in pipeline:FILE:FUNCTION.")
    target, dtype = parse_size(size), dtype and choose_dtype(dtype)
    with start(resizers, select(cases="1x1:1x1"), running) as session, closing(Reader()) as reader:
        explanations, total, fitted = [], Tally(), dict[tuple[str, int], tuple[Subject, ...]]()
        advance, previews = session.counter(len(files)), dict[str, Preview]()
        worst: list[Explanation] = []
        for file in files if len(session.subjects) == 2 else ():
            try:
                image, notes = reader.read(file)
                image = _converted(_without_no_data(image, notes), dtype, session.subjects, notes)
                nonfinite = image.dtype.kind in "fV" and not np.isfinite(image).all()
                case = Case(image.shape[:2], target, values="nonfinite" if nonfinite else "").checked()
            except UsageError as error:
                session = session.with_unavailable(Unavailable(str(file), str(error), asked=True))
                continue
            kind = image.dtype.name, image.shape[2]
            subjects = fitted[kind] = fitted.get(kind) or _fitted(session, case, *kind)
            job, seconds = Job(subjects, ((0, 1),), kind[:1], kind[1:]), seconds_allowed(running.timeout, image.size)
            examine = task(examine_image, job, case, image).within(Limits(10 * seconds))
            explanation, tally, drawn = session.pool.run(examine)
            total.absorb(tally)
            picture = None
            if drawn and pictures:
                write_files({pictures[file]: drawn[0]})
                previews[str(file)] = replace(drawn[1], label=str(file))
                picture = str(pictures[file])
            notes = notes + explanation.conversions
            explanations.append(replace(explanation, image=str(file), conversions=notes, picture=picture))
            worst = worst_first([*worst, explanations[-1]] if picture else worst)[:MOST_IMAGES]
            previews = {each.image: previews[each.image] for each in worst}
            advance(1)
        return replace(_results(session, fitted, explanations, total), previews=list(previews.values()))


def parse_size(size: str | int | tuple[int, int]) -> tuple[int, int]:
    found = _SIZE.fullmatch(str(size).strip())
    height, width = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
    if not min(height, width):
        raise UsageError(f"cannot read the size {size!r}. Write height x width, as in 224x224, or one number for both.")
    if max(height, width) > MAX_LENGTH or height * width > MAX_PIXELS:
        advice = f"Use up to {MAX_PIXELS:,} pixels, and {MAX_LENGTH:,} a side."
        raise UsageError(f"the size {height}x{width} is too large. {advice}")
    return height, width


def _without_no_data(image: Image, notes: list[str]) -> Image:
    """Bounds grow with the largest value, so a mark such as -9999 would let any difference pass for rounding."""
    finite = np.abs(image[np.isfinite(image)]) if image.dtype.kind == "f" else np.zeros(0)
    largest = finite.max(initial=0)
    if not 0 < finite.max(initial=0, where=finite != largest) < largest / _NO_DATA:
        return image
    marked = np.abs(image) == largest
    notes.append(f"its value {image[marked][0]:g}, far from all others, was taken to mean no data and became NaN")
    return np.where(marked, np.nan, image)


def _converted(image: Image, dtype: str | None, subjects: Sequence[Subject], notes: list[str]) -> Image:
    """As it is, unless a dtype is asked for or one side does not take its own. Values are kept, never rescaled."""
    own, channels, why = image.dtype.name, image.shape[2], "as asked"
    declared = [subject for subject in subjects if subject.resizer.promises]
    as_it_is, as_floats = InputFormat(own, channels), InputFormat("float32", channels)
    if channels in (2, 4) and not any(each.convention(as_it_is).premultiplied for each in declared):
        note = "its last channel, if that is alpha, is resized like any other"
        if own == "uint8" and any("alpha" in each.resizer.options for each in subjects):
            note += ", whereas Pillow given RGBA or LA weights the colours by it, as alpha=true does"
        notes.append(note)
    refusing = [each.resizer.name for each in declared if each.program(as_it_is).refusal]
    if dtype is None and refusing and not any(each.program(as_floats).refusal for each in declared):
        dtype, why = "float32", f"because {refusing[0]} takes no {own}"
    if dtype in (None, own):
        return image
    converted = image.astype(numpy_dtype(dtype))
    if integer_limits(dtype) and not np.array_equal(converted, image):
        raise UsageError(f"its {own} values do not fit {dtype}. Leave out --dtype, or give a float type.")
    notes.append(f"its {own} values were converted to {dtype} without rescaling, {why}")
    return converted


def _fitted(session: Session, case: Case, dtype: str, channels: int) -> tuple[Subject, ...]:
    """The subjects, a function with the convention that it follows on this kind of image."""
    apart = replace(session, selection=replace(session.selection, dtypes=(dtype,), channels=(channels,)), cases=[case])
    subjects = apart.with_conventions_presumed_alike().subjects
    if dtype != "uint8":
        return subjects
    return tuple(
        each if each.resizer.promises else with_fitted_model(session.pool, each, channels) for each in subjects
    )


def _results(
    session: Session, fitted: dict[tuple[str, int], tuple[Subject, ...]], explanations: list[Explanation], total: Tally
) -> Results:
    if not explanations:
        return session.with_subjects(()).results(Command.EXPLAIN)
    dtypes, channels = (tuple(dict.fromkeys(each)) for each in zip(*fitted, strict=True))
    cases = tuple(dict.fromkeys(each.case for each in explanations))
    session = replace(session, selection=replace(session.selection, cases=cases, dtypes=dtypes, channels=channels))
    session = session.with_subjects(
        replace(subject, fitted={d: each[number].convention(InputFormat(d)) for (d, _), each in fitted.items()})
        for number, subject in enumerate(session.subjects)
    )
    # A script would run on a generated image, and these findings are about the user's own.
    rows = rows_from(labels_of(session.job([(0, 1)])), dtypes, total, scripts=lambda key, example: "")
    return replace(session.results(Command.EXPLAIN, rows), explanations=explanations)
