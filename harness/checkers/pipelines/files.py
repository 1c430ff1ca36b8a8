"""How each side reads files. Where only one side takes them, nothing is compared, and the user is told what it does."""

from collections.abc import Iterable, Mapping

from resizecheck.adapters.pipelines import Input
from resizecheck.base.causes import CauseCode
from resizecheck.base.wording import listing
from resizecheck.cases.habits import Habit, Way
from resizecheck.cases.sample_files import USUAL_SHAPE, SampleFile, sample_files
from resizecheck.checkers.pipelines.inputs import GivenPhoto, answers_of, photos
from resizecheck.checkers.pipelines.loading import MEANINGS
from resizecheck.checkers.pipelines.session import PipelineSession
from resizecheck.checkers.pipelines.side import Answers, Side
from resizecheck.judge.judgement import Failure
from resizecheck.pipelines.finding.colours import flat
from resizecheck.pipelines.finding.file_habits import FileReading, HabitFinder
from resizecheck.pipelines.steps import ALPHA, DECODE

_ALWAYS_TOLD = (CauseCode.EXIF_ROTATION, CauseCode.TRANSPARENCY)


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
    """Fills its `readings`, and the words for them."""
    for given in photos(session, [each for each in usual_files([side]) if each not in side.on_files], [side]):
        assert isinstance(given.source, SampleFile)
        answers = side.on_files[given.source] = answers_of(side, given)
        if not isinstance(answers.on_pixels, Failure) and side.main in answers.on_pixels:
            side.readings[given.source] = reading_of(side, given, answers)
    side.other_stages |= _in_words(side.readings)


def stage_of(matter: CauseCode) -> str:
    return ALPHA if matter is CauseCode.TRANSPARENCY else DECODE


def _in_words(readings: Mapping[SampleFile, FileReading]) -> dict[str, str]:
    """By stage. What nearly all programs do goes unsaid."""
    kinds: dict[tuple[str, str], list[str]] = {}
    habits: dict[CauseCode, set[Habit]] = {}
    told = [(file, habit) for file, each in readings.items() for habit in each.habits if "_1." not in file.name]
    for _, habit in told:
        habits.setdefault(habit.matter, set()).add(habit)
    for file, habit in told:
        if habit.matter in _ALWAYS_TOLD or habit not in file.contents().habits:
            is_general = len(habits[habit.matter]) == 1 and readings[file].is_named
            words = "refuses" if habit.way is Way.REFUSED else habit.words
            kinds.setdefault((stage_of(habit.matter), words), []).extend([] if is_general else [file.kind])
    said: dict[str, list[str]] = {}
    for (stage, words), own in kinds.items():
        phrase = f"refuses {listing(own)}" if words == "refuses" else f"{words} ({listing(own)})" if own else words
        said.setdefault(stage, []).append(phrase)
    return {stage: "; ".join(said[stage]) for stage in (DECODE, ALPHA) if stage in said}


def tell_what_is_not_compared(session: PipelineSession) -> None:
    """For a side that takes a path beside one that takes no files."""
    reader, other = sorted(session.sides, key=lambda side: not side.takes_files)
    if reader.input is not Input.PATH or other.takes_files:
        return
    read_usual_files(session, reader)
    habits = "; ".join(reader.other_stages[stage] for stage in (DECODE, ALPHA) if stage in reader.other_stages)
    session.warnings.append(
        f"decoding, EXIF orientation and alpha were not compared, since {other.name} takes "
        f"{MEANINGS[other.input]} and no file. Both were given upright RGB."
        + (f" The other side {habits}. Check that what loads for this one does the same." if habits else "")
    )
