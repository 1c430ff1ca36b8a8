"""`explain`."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import numpy as np
from typing_extensions import Unpack

from resizecheck.base.arrays import Image
from resizecheck.base.errors import UsageError
from resizecheck.base.files import PathName, write_files
from resizecheck.cases import Case
from resizecheck.cases.case import MAX_LENGTH, MAX_PIXELS
from resizecheck.cases.dtypes import choose_dtype, integer_limits, numpy_dtype
from resizecheck.cases.image_folders import EXPLAINED, find_images
from resizecheck.commands.explain_tasks import examine_image, read_image
from resizecheck.commands.reporting import reported
from resizecheck.oracles.input_image import InputFormat
from resizecheck.reports.folder import delivery
from resizecheck.reports.ownership import is_explained_picture, not_ours
from resizecheck.resizers.names import Name, parse
from resizecheck.resizers.subject import Subject
from resizecheck.results import Command, Explanation, Results, Unavailable
from resizecheck.runner.child import Child, ChildLostError
from resizecheck.runner.job import Job
from resizecheck.runner.limits import Limits, seconds_allowed
from resizecheck.runner.processes import Isolation
from resizecheck.runner.rows import labels_of, rows_from
from resizecheck.runner.tally import Tally
from resizecheck.runner.tasks import task
from resizecheck.runner.worker import Worker
from resizecheck.session.options import RunOptions, chooses_cases, split_options
from resizecheck.session.session import Session, start

_SIZE = re.compile(r"[(\[]?\s*([0-9]{1,9})(?:\s*[x\N{MULTIPLICATION SIGN}*, ]\s*([0-9]{1,9}))?\s*[)\]]?", re.IGNORECASE)
_DECODE_SECONDS = 60.0


@reported(Command.EXPLAIN)
def explain(
    images: PathName | Iterable[PathName],
    first: Name,
    second: Name,
    *,
    size: str | int | tuple[int, int],
    dtype: str | None = None,
    out: PathName | None = None,
    **options: Unpack[RunOptions],
) -> Results:
    """Say how much two resizers differ on your own images, where and why, and what removes it.

    `images` are files or folders, and `size` is the output's (height, width). Each image is decoded once, and
    both resizers get the same pixels. With `out`, a picture of each comparison goes into that folder.
    """
    if chooses_cases(options):
        raise UsageError("explain takes its cases from the images. Leave out the options about cases.")
    target, dtype = parse_size(size), dtype and choose_dtype(dtype)
    resizers, (files, unused) = [parse(first), parse(second)], find_images(images)
    if not find_spec("PIL"):
        raise UsageError("explain reads and draws pictures with Pillow. Install it with: pip install pillow")
    selection, running = split_options({**options, "cases": "1x1:1x1"})  # type: ignore[typeddict-unknown-key]
    pictures = {} if out is None else _picture_paths(files, Path(out))
    _check_replaceable(pictures.values())
    deliver = delivery(out)
    with start(resizers, selection, running) as session, closing(_Reader()) as reader:
        explanations, total, fitted = [], Tally(), dict[tuple[str, int], tuple[Subject, ...]]()
        advance = session.counter(len(files))
        for file in files if len(session.subjects) == 2 else ():
            try:
                image, notes = reader.read(file)
                image = _converted(image, dtype, session.subjects, notes)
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
                write_files({pictures[file]: drawn})
                picture = str(pictures[file])
            notes = notes + explanation.conversions
            explanations.append(replace(explanation, image=str(file), conversions=notes, picture=picture))
            advance(1)
        results = _results(session, fitted, explanations, total)
        return deliver(replace(results, warnings=results.warnings + unused))


def parse_size(size: str | int | tuple[int, int]) -> tuple[int, int]:
    found = _SIZE.fullmatch(str(size).strip())
    height, width = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
    if not min(height, width):
        raise UsageError(f"cannot read the size {size!r}. Write height x width, as in 224x224, or one number for both.")
    if max(height, width) > MAX_LENGTH or height * width > MAX_PIXELS:
        advice = f"Use up to {MAX_PIXELS:,} pixels, and {MAX_LENGTH:,} a side."
        raise UsageError(f"the size {height}x{width} is too large. {advice}")
    return height, width


class _Reader:
    """Decodes in a process of its own, so that a file which crashes the decoder costs only itself."""

    def __init__(self) -> None:
        self._child: Child | None = None

    def read(self, file: Path) -> tuple[Image, list[str]]:
        if not file.is_file():
            raise UsageError("there is no such file. Check the path.")
        self._child = self._child or Child.worker()
        try:
            answer: tuple[Image, list[str]] | UsageError = self._child.ask(
                Limits(_DECODE_SECONDS), Worker.run, task(read_image, file), _DECODE_SECONDS, Isolation.WHERE_NEEDED
            )
        except ChildLostError as lost:
            self._child = None
            raise UsageError(f"the decoder failed on it ({lost}). Save it again from its source.") from None
        if isinstance(answer, UsageError):
            raise answer
        return answer

    def close(self) -> None:
        if self._child:
            self._child.close()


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
    return apart.with_conventions(apart.first_with_promise()).subjects


def _picture_paths(files: Iterable[Path], folder: Path) -> dict[Path, Path]:
    paths, taken = {}, set[str]()
    for file in files:
        names = (f"{file.name[-100:]}{f'.{number}' if number > 1 else ''}{EXPLAINED}" for number in count(1))
        paths[file] = folder / next(each for each in names if each.casefold() not in taken)
        taken.add(paths[file].name.casefold())
    return paths


def _check_replaceable(pictures: Iterable[Path]) -> None:
    with closing(_Reader()) as reader:
        for picture in filter(os.path.exists, pictures):
            with suppress(UsageError):
                if is_explained_picture(reader.read(picture)[0]):
                    continue
            raise not_ours(picture)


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
