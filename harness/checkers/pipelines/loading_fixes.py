"""The lines that make one side read files as the other does, in its own library. They are run before they are shown."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from resizecheck.adapters import Code
from resizecheck.adapters.loaders import LOADERS, OPENING, Loader
from resizecheck.adapters.pipelines import Input
from resizecheck.base.causes import CauseCode
from resizecheck.base.verdicts import Verdict
from resizecheck.cases.habits import Habit, Way
from resizecheck.cases.sample_files import SampleFile
from resizecheck.checkers.pipelines.files import read_usual_files
from resizecheck.checkers.pipelines.session import PipelineSession
from resizecheck.checkers.pipelines.side import Side
from resizecheck.judge.judgement import Failure
from resizecheck.oracles.bounds import MOST_LEVELS
from resizecheck.pipelines.steps import FILE_STAGES, file_stage
from resizecheck.results import Finding, Remedy, Row


class _Need(NamedTuple):
    """One side is to read these files as the other does."""

    changed: Side
    model: Side
    files: list[SampleFile]
    habits: list[Habit]


def with_loading_fixes(session: PipelineSession, row: Row) -> Row:
    """The second side is changed. Where its library cannot read as the first does, or that loses data, the first is."""
    findings = [each for each in row.findings if each.stage in FILE_STAGES and each.verdict == Verdict.CONVENTION]
    if not findings:
        return row
    for side in session.sides:
        read_usual_files(session, side)
    loaders = {side.name: _loader_of(session, side) for side in session.sides}
    needs = [(each, need) for each in findings if (need := _need(session, each, loaders))]
    remedies: list[tuple[Finding, Remedy]] = []
    for side in session.sides:
        own = [(finding, need) for finding, need in needs if need.changed is side]
        if (loader := loaders[side.name]) is None or not own:
            continue
        lines = _lines(side, loader, [habit for _, need in own for habit in need.habits])
        shown = "\n".join(each for each in lines if each != OPENING or side.input is Input.PATH)
        for finding, need in own:
            if (left := _left(session, need, "\n".join(lines), loader)) is not None:
                verdict = Verdict.ROUNDING if left else Verdict.EXACT
                remedy = Remedy(side.name, need.model.name, _change(need, loader), verdict.value, 0, left, shown)
                remedies.append((finding, remedy))
    findings = [replace(each, remedy=next((r for f, r in remedies if f is each), each.remedy)) for each in row.findings]
    return replace(row, findings=findings)


def reading_lines(session: PipelineSession) -> list[str]:
    """They turn what the second side takes into an RGB array in `image`, and read a file as the first does."""
    first, second = session.sides
    if not second.takes_files:
        return []
    for side in session.sides:
        read_usual_files(session, side)
    model = first if first.readings else second
    ways = {habit.way for each in model.readings.values() for habit in each.habits} - {Way.REFUSED, Way.OTHER_SHAPE}
    loaders = filter(None, [_loader_of(session, second), _loader_of(session, model), *LOADERS])
    loader = (
        next((each for each in loaders if ways <= each.ways), LOADERS[0]) if second.input is Input.PATH else LOADERS[0]
    )
    lines = _lines(model, loader, [])
    if second.input is Input.PATH:
        return ["path = image", *lines, f"image = {loader.as_array}"]
    opening = "image = Image.fromarray(image)" if second.input is Input.RGBA else ""
    return [*filter(None, (opening if each == OPENING else each for each in lines)), f"image = {loader.as_array}"]


def _loader_of(session: PipelineSession, side: Side) -> Loader | None:
    """That of the library whose decoder it calls."""
    if side.input is not Input.PATH or not side.readings:
        return LOADERS[0] if side.input is Input.PIL else None
    file = next(iter(side.readings))
    called = side.functions_called(session.path_of(file), file.shape)
    return next((each for name in called for each in LOADERS if name.startswith(each.decoders)), None)


def _need(session: PipelineSession, finding: Finding, loaders: Mapping[str, Loader | None]) -> _Need | None:
    for changed, model in (session.sides[::-1], session.sides):
        if (loader := loaders[changed.name]) is None:
            continue
        wanted = {
            file: habit
            for file, reading in model.readings.items()
            for habit in reading.habits
            if habit.way in loader.ways and file in changed.readings and _concerns(finding, habit, changed, file)
        }
        # Where the other side treats files of one matter in several ways, the first file decides.
        habits = list({each.matter: each for each in reversed(wanted.values())}.values())
        files = [file for file, habit in wanted.items() if habit in habits and model.readings[file].is_close]
        if files:
            return _Need(changed, model, files, habits)
    return None


def _concerns(finding: Finding, habit: Habit, changed: Side, file: SampleFile) -> bool:
    """Whether this habit of the other side's, on this file, is what the finding is about."""
    own = changed.readings[file]
    if file_stage(habit.matter) != finding.stage or habit.way is Way.REFUSED:
        return False
    if finding.cause_code in (CauseCode.REFUSED_FILE, CauseCode.DECODER):
        is_refused = own.habits[0].way is Way.REFUSED
        is_blamed = any(part.side == changed.name for part in finding.cause_parts)
        return is_blamed and not own.is_close and is_refused == (finding.cause_code == CauseCode.REFUSED_FILE)
    return habit.matter == finding.cause_code and habit not in own.habits and own.habits[0].way is not Way.REFUSED


def _lines(side: Side, loader: Loader, wanted: list[Habit]) -> list[str]:
    """In all other matters they keep the side's own habits."""
    own = (habit for each in reversed(side.readings.values()) for habit in each.habits if habit.way in loader.ways)
    usual = {each.matter: each for each in own}
    depths = {
        habit.way for each in side.readings.values() for habit in each.habits if habit.matter is CauseCode.BIT_DEPTH
    }
    if depths != {Way.SCALED}:
        usual.pop(CauseCode.BIT_DEPTH, None)
    habits = usual | {each.matter: each for each in wanted}
    return list(loader.lines({each.way: each.numbers for each in habits.values()}))


def _left(session: PipelineSession, need: _Need, source: str, loader: Loader) -> float | None:
    """In levels, how far the pixels that these lines load are from the other side's. None beyond rounding."""
    code, largest = Code("import os", f"path = os.fsdecode(image.tobytes())\n{source}\nout = {loader.as_array}"), 0.0
    for file in need.files:
        path, right = np.frombuffer(bytes(session.path_of(file)), np.uint8), need.model.readings[file].pixels
        pixels = need.changed.process.call(code, path, file.shape)
        if isinstance(pixels, Failure) or pixels.shape != right.shape:
            return None
        largest = max(largest, float(np.abs(pixels.astype(np.int16) - right).max()))
    return largest if largest <= MOST_LEVELS else None


def _change(need: _Need, loader: Loader) -> str:
    habit, *others = need.habits
    words = "converts these files to RGB" if others or habit.way is Way.AS_COLOURS else habit.words
    setting = loader.settings.get(Way.AS_COLOURS if others else habit.way)
    return f"it {words}, with {f'{setting} in ' if setting else ''}{loader.title}"
