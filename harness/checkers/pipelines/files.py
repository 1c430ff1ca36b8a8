"""How each side reads files. Where only one side takes them, nothing is compared, and the user is told what it does."""

from collections.abc import Iterable

from resizecheck.adapters.pipelines import Input
from resizecheck.cases.sample_files import USUAL_SHAPE, SampleFile, sample_files
from resizecheck.checkers.pipelines.inputs import GivenPhoto, answers_of, photos
from resizecheck.checkers.pipelines.loading import MEANINGS
from resizecheck.checkers.pipelines.records import habit_words
from resizecheck.checkers.pipelines.session import PipelineSession
from resizecheck.checkers.pipelines.side import Answers, Side
from resizecheck.judge.judgement import Failure
from resizecheck.pipelines.finding.colours import flat
from resizecheck.pipelines.finding.file_habits import FileReading, HabitFinder


def usual_files(sides: Iterable[Side]) -> list[SampleFile]:
    """The generated files that all these sides take. Nothing can be told of a side that is random."""
    sides = list(sides)
    if not all(side.takes_files and side.varying is None for side in sides):
        return []
    fussy = next((side for side in sides if isinstance(side.run(flat(USUAL_SHAPE, 128)), Failure)), None)
    files = sample_files(fussy.shape if fussy else USUAL_SHAPE)
    takes_pixels = any(side.input is Input.RGBA for side in sides)
    return [each for each in files if each.name == "rgba.png" or not takes_pixels]


def reading_of(side: Side, given: GivenPhoto, answers: Answers) -> FileReading:
    """For a side that has given outputs on the file's pixels."""
    if isinstance(given.source, SampleFile) and given.source in side.readings:
        return side.readings[given.source]
    assert given.file is not None
    assert not isinstance(answers.on_pixels, Failure)
    level = float(max(map(abs, side.chain.normalize.unit)))
    return HabitFinder(side.run, side.main, level).reading(given.file.contents, answers.on_pixels, answers.real)


def read_usual_files(session: PipelineSession, side: Side) -> None:
    """Fills its `on_files` and its `readings`."""
    for given in photos(session, [each for each in usual_files([side]) if each not in side.on_files], [side]):
        assert isinstance(given.source, SampleFile)
        answers = side.on_files[given.source] = answers_of(side, given)
        if not isinstance(answers.on_pixels, Failure) and side.main in answers.on_pixels:
            side.readings[given.source] = reading_of(side, given, answers)


def tell_what_is_not_compared(session: PipelineSession) -> None:
    """For a side that takes a path beside one that takes no files."""
    reader, other = sorted(session.sides, key=lambda side: not side.takes_files)
    if reader.input is not Input.PATH or other.takes_files:
        return
    read_usual_files(session, reader)
    habits = "; ".join(habit_words(reader.readings).values())
    session.warnings.append(
        f"decoding, EXIF orientation and alpha were not compared, since {other.name} takes "
        f"{MEANINGS[other.input]} and no file. Both were given upright RGB."
        + (f" The other side {habits}. Check that what loads for this one does the same." if habits else "")
    )
