"""The photos of a run, one at a time, and what a pipeline makes of a picture's own file."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from resizecheck.adapters.pipelines import Input
from resizecheck.base.arrays import Image
from resizecheck.base.errors import UsageError
from resizecheck.base.result_parts import Unavailable
from resizecheck.cases.photos import Scene, Source, label_of, make_photo
from resizecheck.cases.pixels import TURNED
from resizecheck.checkers.pipelines.options import Inputs
from resizecheck.checkers.pipelines.session import PipelineSession, start_pipelines
from resizecheck.checkers.pipelines.side import Side
from resizecheck.judge.judgement import Failure
from resizecheck.oracles.caches import forget_all
from resizecheck.pipelines.outputs import Outputs
from resizecheck.pipelines.steps.step import Shape
from resizecheck.pipelines.walk import Photo
from resizecheck.resizers.resizer import Resizer
from resizecheck.session.options import RunSettings
from resizecheck.session.pictures import Reader

_ONE_AT_A_TIME = 60_000_000  # values: each call holds several copies of its photo


class GivenPhoto(NamedTuple):
    source: Source
    photo: Photo
    notes: Sequence[str] = ()

    @property
    def label(self) -> str:
        return label_of(self.source)


def photos(session: PipelineSession, sources: Sequence[Source]) -> Iterator[GivenPhoto]:
    """A file that cannot be read joins the session's `unavailable`."""
    with closing(Reader()) as reader:
        for source in sources:
            forget_all()
            try:
                pixels, notes = reader.read_rgb(source) if isinstance(source, Path) else (_generated(source), [])
            except UsageError as error:
                session.unavailable.append(Unavailable(str(source), str(error), asked=True))
            else:
                if TURNED in notes:
                    _warn_of_turning(session)
                yield GivenPhoto(source, Photo(pixels), notes)


def _warn_of_turning(session: PipelineSession) -> None:
    for side in session.sides:
        warning = (
            f"{side.name} was handed pictures that were turned upright first, so its own loading was not checked. "
            "Pillow's Image.open does not turn them, and cv2.imread does. To check that, load the file inside the "
            "pipeline and give it input=path."
        )
        if side.pipeline.input is not Input.PATH and warning not in session.warnings:
            session.warnings.append(warning)


def _generated(source: Shape | Scene) -> Image:
    return source.pixels() if isinstance(source, Scene) else make_photo(*source)


@contextmanager
def started_on(pipelines: Sequence[Resizer], inputs: Inputs, running: RunSettings) -> Iterator[PipelineSession]:
    """A session, with a warning for what these inputs leave unchecked."""
    with start_pipelines(pipelines, [*inputs.shapes, *_shapes_of(inputs.files)], running) as session:
        session.warnings += inputs.unused
        if not inputs.files and any(side.pipeline.input is Input.PATH for side in session.sides):
            advice = "Add your own with --images."
            session.warnings.append(f"decoding was not checked, since the test images are plain PNG files. {advice}")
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


class Answers(NamedTuple):
    """What one pipeline gives for one photo."""

    on_pixels: Outputs | Failure
    real: Outputs | Failure
    """On the picture's own file, for a pipeline that takes a path. Otherwise the same."""


def _answers_of(side: Side, given: GivenPhoto) -> Answers:
    on_pixels = side.run(given.photo.pixels)
    if side.pipeline.input is not Input.PATH or not isinstance(given.source, Path):
        return Answers(on_pixels, on_pixels)
    return Answers(on_pixels, side.run_on_file(given.source, given.photo.shape))


def answers_of_all(session: PipelineSession, given: GivenPhoto) -> list[Answers]:
    run = partial(_answers_of, given=given)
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
