"""The Python function behind `explain`."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from importlib.util import find_spec
from itertools import count
from os import PathLike
from pathlib import Path

import numpy as np
from typing_extensions import Unpack

from resizecheck.base.arrays import Image
from resizecheck.base.errors import UsageError
from resizecheck.base.files import write_files
from resizecheck.cases import Case
from resizecheck.cases.case import MAX_LENGTH, MAX_PIXELS
from resizecheck.cases.dtypes import choose_dtype, integer_limits, numpy_dtype
from resizecheck.commands.compare import Folder, delivering
from resizecheck.oracles.input_image import Kind
from resizecheck.resizers.names import Name, parse
from resizecheck.results import Explanation, Results, Unavailable
from resizecheck.runner.child import Child, ChildLostError
from resizecheck.runner.host import unpack
from resizecheck.runner.job import Job, Subject
from resizecheck.runner.limits import seconds_allowed
from resizecheck.runner.pool import Task
from resizecheck.runner.rows import build_rows
from resizecheck.runner.tally import Tally
from resizecheck.session.options import RunOptions, chooses_cases, split_options
from resizecheck.session.session import Run, start

SUFFIXES = (".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".webp", ".npy", ".bmp", ".gif", ".pgm", ".ppm")
_PICTURE = ".explained.png"
_SIZE = re.compile(r"[(\[]?\s*([0-9]{1,9})(?:\s*[x\N{MULTIPLICATION SIGN}*, ]\s*([0-9]{1,9}))?\s*[)\]]?", re.IGNORECASE)
_DECODE_SECONDS = 60.0

File = str | PathLike[str]


def explain(
    images: File | Iterable[File],
    first: Name,
    second: Name,
    *,
    size: str | int | tuple[int, int],
    dtype: str | None = None,
    out: Folder | None = None,
    **options: Unpack[RunOptions],
) -> Results:
    """Say how much two resizers differ on your own images, where and why, and what removes it.

    `images` are files or folders, and `size` is the output's (height, width). Each image is decoded once, and
    both resizers get the same pixels. With `out`, a picture of each comparison goes into that folder.
    """
    if chooses_cases(options):
        raise UsageError("explain takes its cases from the images. Leave out the options about cases.")
    target, dtype = parse_size(size), dtype and choose_dtype(dtype)
    resizers, files = [parse(first), parse(second)], _files(images)
    if not find_spec("PIL"):
        raise UsageError("explain reads and draws pictures with Pillow. Install it with: pip install pillow")
    selection, running = split_options({**options, "cases": "1x1:1x1"})  # type: ignore[typeddict-unknown-key]
    with (
        delivering(out) as deliver,
        start(resizers, selection, running, asked=True) as run,
        closing(_Reader()) as reader,
    ):
        explanations, total, fitted, taken = [], Tally(), dict[tuple[str, int], tuple[Subject, ...]](), set[str]()
        advance = run.counter(len(files))
        for file in files if len(run.subjects) == 2 else ():
            try:
                image, notes = reader.read(file)
                image = _converted(image, dtype, run.subjects, notes)
                nonfinite = image.dtype.kind in "fV" and not np.isfinite(image).all()
                case = Case(image.shape[:2], target, values="nonfinite" * bool(nonfinite)).checked()
            except UsageError as error:
                run.survey.unavailable.append(Unavailable(str(file), str(error), asked=True))
                continue
            kind = image.dtype.name, image.shape[2]
            subjects = fitted[kind] = fitted.get(kind) or _fitted(run, *kind)
            job, seconds = Job(subjects, ((0, 1),), kind[:1], kind[1:]), seconds_allowed(running.timeout, image.size)
            ((explanation, tally, drawn),) = run.pool.map([Task("examine", (job, case, image), 10 * seconds)])
            total.absorb(tally)
            picture = _saved(drawn, Path(out), file.name, taken) if drawn and out is not None else None
            explanations.append(
                replace(explanation, image=str(file), conversions=notes + explanation.conversions, picture=picture)
            )
            advance(1)
        return deliver(_results(run, fitted, explanations, total))


def parse_size(size: str | int | tuple[int, int]) -> tuple[int, int]:
    found = _SIZE.fullmatch(str(size).strip())
    height, width = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
    if not min(height, width):
        raise UsageError(f"cannot read the size {size!r}. Write height x width, as in 224x224, or one number for both.")
    if max(height, width) > MAX_LENGTH or height * width > MAX_PIXELS:
        raise UsageError(
            f"the size {height}x{width} is too large. Use up to {MAX_PIXELS:,} pixels, and {MAX_LENGTH:,} a side."
        )
    return height, width


def _files(images: File | Iterable[File]) -> list[Path]:
    """A folder stands for its images and those of its subfolders, without hidden ones and our own pictures."""
    files: list[Path] = []
    for given in [images] if isinstance(images, str | PathLike) else images:
        path = Path(given).expanduser()
        if not path.is_dir():
            files.append(path)
        elif found := sorted(_images_in(path)):
            files += found
        else:
            raise UsageError(f"the folder {path} has no images. Their names have to end in: {' '.join(SUFFIXES)}")
    if not any(file.is_file() for file in files):
        raise UsageError(f"there is no file {files[0] if files else ''}. Give the path of an image or of a folder.")
    return list(dict.fromkeys(files))


def _images_in(folder: Path) -> Iterator[Path]:
    for path in folder.rglob("*"):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.suffix.lower() in SUFFIXES and not (hidden or path.name.endswith(_PICTURE) or path.is_dir()):
            yield path


class _Reader:
    """Decodes in a process of its own, so that a file which crashes the decoder costs only itself."""

    def __init__(self) -> None:
        self._child: Child | None = None

    def read(self, file: Path) -> tuple[Image, list[str]]:
        if not file.is_file():
            raise UsageError("there is no such file. Check the path.")
        self._child = self._child or Child("from resizecheck.cases.image_files import main; main()")
        try:
            answer = self._child.ask("decode", (file,), _DECODE_SECONDS)
        except ChildLostError as lost:
            self._child = None
            raise UsageError(f"the decoder failed on it ({lost}). Save it again from its source.") from None
        if isinstance(answer, str):
            raise UsageError(answer)
        return unpack(answer[0]), answer[1]

    def close(self) -> None:
        if self._child:
            self._child.close()


def _converted(image: Image, dtype: str | None, subjects: list[Subject], notes: list[str]) -> Image:
    """As it is, unless a dtype is asked for or one side does not take its own. Values are kept, never rescaled."""
    own, channels, why = image.dtype.name, image.shape[2], "as asked"
    libraries = [subject for subject in subjects if not subject.resizer.is_function]
    if channels in (2, 4) and not any(each.convention(Kind(own, channels)).premultiplied for each in libraries):
        offers = any("alpha" in each.resizer.options for each in libraries) and own == "uint8"
        notes.append(
            "its last channel, if that is alpha, is resized like any other"
            + ", whereas Pillow given RGBA or LA weights the colours by it, as alpha=true does" * offers
        )
    refusing = [each.resizer.name for each in libraries if each.program(Kind(own, channels), ledger=False).refusal]
    if (
        dtype is None
        and refusing
        and not any(e.program(Kind("float32", channels), ledger=False).refusal for e in libraries)
    ):
        dtype, why = "float32", f"because {refusing[0]} takes no {own}"
    if dtype in (None, own):
        return image
    converted = image.astype(numpy_dtype(dtype))
    if integer_limits(dtype) and not np.array_equal(converted, image):
        raise UsageError(f"its {own} values do not fit {dtype}. Leave out --dtype, or give a float type.")
    notes.append(f"its {own} values were converted to {dtype} without rescaling, {why}")
    return converted


def _fitted(run: Run, dtype: str, channels: int) -> tuple[Subject, ...]:
    """The subjects, a function with the convention that it follows on this kind of image."""
    apart = Run(run.pool, run.survey, replace(run.selection, dtypes=(dtype,), channels=(channels,)), [], None)
    apart.fit_functions(apart.first_library())
    return tuple(apart.subjects)


def _saved(picture: bytes, folder: Path, name: str, taken: set[str]) -> str:
    names = (f"{name[-100:]}{f'.{number}' * (number > 1)}{_PICTURE}" for number in count(1))
    free = next(each for each in names if each.casefold() not in taken)
    taken.add(free.casefold())
    write_files({folder / free: picture})
    return str(folder / free)


def _results(
    run: Run, fitted: dict[tuple[str, int], tuple[Subject, ...]], explanations: list[Explanation], total: Tally
) -> Results:
    if not explanations:
        run.subjects = []
        return run.results("explain", [], stale=False)
    dtypes, channels = (tuple(dict.fromkeys(each)) for each in zip(*fitted, strict=True))
    run.selection = replace(
        run.selection, cases=tuple(dict.fromkeys(e.case for e in explanations)), dtypes=dtypes, channels=channels
    )
    for number, subject in enumerate(run.subjects):
        if subject.resizer.is_function:
            by_dtype = {dtype: each[number].convention(Kind(dtype)) for (dtype, _), each in fitted.items()}
            run.subjects[number] = replace(subject, fitted=by_dtype)
    # A script would run on a generated image, and these findings are about the user's own.
    rows = build_rows(Job(tuple(run.subjects), ((0, 1),), dtypes, channels), total, scripts=False)
    return replace(run.results("explain", rows, stale=False), explanations=explanations)
