"""The photos of a run, one at a time, and what a pipeline makes of a picture's own file."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from resizecheck.adapters.pipelines import Input
from resizecheck.base.errors import UsageError
from resizecheck.base.result_parts import Unavailable
from resizecheck.cases.own_files import contents_of, pillow_opens
from resizecheck.cases.photos import make_photo
from resizecheck.cases.pixels import TURNED, WITHOUT_ALPHA
from resizecheck.cases.sample_files import Contents, SampleFile
from resizecheck.cases.sources import Source, Special, label_of
from resizecheck.cases.yuv import even
from resizecheck.checkers.pipelines.options import Inputs
from resizecheck.checkers.pipelines.session import PipelineSession, start_pipelines
from resizecheck.checkers.pipelines.side import Answers, Side
from resizecheck.oracles.caches import forget_all
from resizecheck.pipelines.steps.step import Shape
from resizecheck.pipelines.walk import Photo
from resizecheck.resizers.resizer import Resizer
from resizecheck.session.options import RunSettings
from resizecheck.session.pictures import Reader

_ONE_AT_A_TIME = 60_000_000  # values: each call holds several copies of its photo


class GivenFile(NamedTuple):
    path: Path
    contents: Contents


class GivenPhoto(NamedTuple):
    source: Source
    photo: Photo
    notes: Sequence[str] = ()
    """How a picture of the user's was converted for the sides."""
    file: GivenFile | None = None
    """The photo's own file, if every side takes that."""

    @property
    def label(self) -> str:
        return label_of(self.source)


def photos(session: PipelineSession, sources: Sequence[Source], sides: Sequence[Side] = ()) -> Iterator[GivenPhoto]:
    """For these sides, or else for all. A file that cannot be read joins the session's `unavailable`."""
    sides = sides or session.sides
    with closing(Reader()) as reader:
        for source in sources:
            forget_all()
            if not isinstance(source, Path):
                yield _generated(session, source, sides)
                continue
            try:
                given = _from_file(reader, source, sides)
            except UsageError as error:
                session.unavailable.append(Unavailable(str(source), str(error), asked=True))
                continue
            if TURNED in given.notes:
                _warn_of_turning(session)
            yield given


def _all_take(sides: Sequence[Side], *, suits_rgba: bool) -> bool:
    """An RGBA array stands for a file with alpha and no orientation."""
    return all(side.takes_files and (suits_rgba or side.input is not Input.RGBA) for side in sides)


def _generated(session: PipelineSession, source: Shape | Special, sides: Sequence[Side]) -> GivenPhoto:
    if not isinstance(source, SampleFile):
        return GivenPhoto(source, Photo(source.pixels() if isinstance(source, Special) else make_photo(*source)))
    contents = source.contents()
    is_taken = _all_take(sides, suits_rgba=contents.alpha is not None and not contents.other_ways)
    return GivenPhoto(
        source, Photo(contents.pixels), (), GivenFile(session.path_of(source), contents) if is_taken else None
    )


def _from_file(reader: Reader, path: Path, sides: Sequence[Side]) -> GivenPhoto:
    pixels, notes = reader.read_rgb(path)
    has_alpha, needs_pillow = WITHOUT_ALPHA in notes, any(side.input is Input.PIL for side in sides)
    if _all_take(sides, suits_rgba=has_alpha and TURNED not in notes) and (not needs_pillow or pillow_opens(path)):
        contents = contents_of(pixels, reader.read(path)[0] if has_alpha else None, is_turned=TURNED in notes)
        return GivenPhoto(path, Photo(pixels), (), GivenFile(path, contents))
    height, width = pixels.shape[:2]
    if any(side.yuv for side in sides) and even((height, width)) != (height, width):
        pixels = np.pad(pixels, [(0, height % 2), (0, width % 2), (0, 0)], "edge")
        notes.append("its last row or column was repeated, since a frame has an even height and width")
    return GivenPhoto(path, Photo(pixels), notes)


def _warn_of_turning(session: PipelineSession) -> None:
    """Where a side takes a path, another warning says this."""
    if any(side.input is Input.PATH for side in session.sides):
        return
    for side in session.sides:
        session.warnings.append(
            f"{side.name} was handed pictures that were turned upright first, so its own loading was not checked. "
            "Pillow's Image.open does not turn them, and cv2.imread does. To check that, load the file inside the "
            "pipeline and give it input=path."
        )


@contextmanager
def started_on(pipelines: Sequence[Resizer], inputs: Inputs, running: RunSettings) -> Iterator[PipelineSession]:
    """A session, with a warning for what these inputs leave unchecked."""
    with start_pipelines(pipelines, [*inputs.shapes, *_shapes_of(inputs.files)], running) as session:
        session.warnings += inputs.unused
        has_files = inputs.has_defaults or inputs.files or any(isinstance(e, SampleFile) for e in inputs.own_specials)
        taken = {side.input for side in session.sides}
        if Input.PATH in taken and taken <= {Input.PATH, Input.PIL} and not has_files:
            advice = "Add --quick for a file of each kind, or your own with --images."
            session.warnings.append(f"decoding was not checked, since these cases are plain PNG files. {advice}")
        yield session


def _shapes_of(files: Sequence[Path]) -> list[Shape]:
    """The shape of the first that can be read, for a pipeline that takes only its own camera's."""
    with closing(Reader()) as reader:
        for file in files[:3]:
            try:
                height, width = reader.read_rgb(file)[0].shape[:2]
            except UsageError:
                continue
            return [(height, width)]
    return []


def answers_of(side: Side, given: GivenPhoto) -> Answers:
    if isinstance(given.source, SampleFile) and given.file and given.source in side.on_files:
        return side.on_files[given.source]
    on_pixels = side.run(given.photo.pixels)
    if given.file is None:
        return Answers(on_pixels, on_pixels)
    if side.input is Input.RGBA:
        assert given.file.contents.alpha is not None
        return Answers(on_pixels, side.run(np.dstack([given.photo.pixels, given.file.contents.alpha])))
    return Answers(on_pixels, side.run_on_file(given.file.path, given.photo.shape))


def answers_of_all(session: PipelineSession, given: GivenPhoto) -> list[Answers]:
    run = partial(answers_of, given=given)
    return session.on_each(run) if given.photo.pixels.size < _ONE_AT_A_TIME else list(map(run, session.sides))


def with_answers(session: PipelineSession, sources: Sequence[Source]) -> Iterator[tuple[GivenPhoto, list[Answers]]]:
    """The pipelines work on the next photo while the caller judges this one."""
    answers, ahead = (
        ((given, answers_of_all(session, given)) for given in photos(session, sources)),
        ThreadPoolExecutor(1),
    )
    try:
        coming = ahead.submit(next, answers, None)
        while answer := coming.result():
            coming = ahead.submit(next, answers, None)
            yield answer
    finally:
        ahead.shutdown(wait=False)  # after Ctrl-C a call may hang until its process is ended
