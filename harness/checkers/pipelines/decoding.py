"""Whether two pipelines read a file alike. Each is held to its own output on pixels that we made of the file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.base.causes import ROUNDING, Cause, CauseCode, joined
from resizecheck.base.verdicts import Verdict, severity
from resizecheck.base.wording import listing, sentence
from resizecheck.cases.habits import Habit, Habits, Way
from resizecheck.cases.own_files import kinds_like
from resizecheck.cases.sample_files import SampleFile
from resizecheck.checkers.pipelines.files import read_usual_files
from resizecheck.checkers.pipelines.inputs import GivenPhoto
from resizecheck.checkers.pipelines.session import PipelineSession
from resizecheck.checkers.pipelines.side import Side
from resizecheck.judge.judgement import Failure
from resizecheck.pipelines.finding.file_habits import FileReading
from resizecheck.pipelines.mismatch import Change, Mismatch
from resizecheck.pipelines.outputs import Outputs, by_value, is_text, paired, value_change
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps import ALPHA, file_stage
from resizecheck.pipelines.targets.placement import STAGE as TARGETS


def change_between(first: Chain, ours: Image, second: Chain, theirs: Image) -> Change | None:
    if is_text(ours) or is_text(theirs):
        return None
    before, after = first.layout.planes(ours), second.layout.planes(theirs)
    if before is None or after is None:  # no images, but they may still be compared value by value
        return value_change(ours, theirs, first.normalize.unit[0]) if ours.shape == theirs.shape else None
    return Change(before, after, first.normalize.unit)


def refusal(sides: Sequence[Side], given: GivenPhoto, reals: Sequence[Outputs | Failure]) -> Mismatch:
    """For a file on which one of the two raises."""
    assert given.file is not None
    (side, failure), (other, _) = sorted(zip(sides, reals, strict=True), key=lambda e: not isinstance(e[1], Failure))
    assert isinstance(failure, Failure)
    stage = file_stage(given.file.contents.matter)
    kinds = [
        file.kind
        for file, own in side.readings.items()
        if own.habits[0].way is Way.REFUSED and file_stage(own.habits[0].matter) == stage
        if file in other.readings and other.readings[file].habits[0].way is not Way.REFUSED
    ]
    what = listing(kinds) if isinstance(given.source, SampleFile) and kinds else "this file"
    cause = Cause(CauseCode.REFUSED_FILE, (what,)).of(side.name)
    return Mismatch(stage, Verdict.CONVENTION, cause, example=sentence(failure.cause), output=side.main)


def differing(ours: Habits, theirs: Habits) -> Iterator[tuple[Habit, Habit]]:
    """The pairs that are about one matter, and are not the same way. Two without a name may well be."""
    others = {each.matter: each for each in theirs}
    for own in ours:
        other = others.get(own.matter, own)
        if other != own and not (own.way is other.way is Way.UNKNOWN):
            yield own, other


def cause_between(own: Habit, other: Habit, subjects: tuple[str, str] = ("the first", "the second")) -> Cause:
    return Cause(own.matter, (f"{subjects[0]} {own.words}", f"{subjects[1]} {other.words}"))


def named_differences(
    session: PipelineSession, given: GivenPhoto, readings: Sequence[FileReading], whole: Change | None
) -> Iterator[Mismatch]:
    """`whole` is the change between the two pictures on the file."""
    first, (ours, theirs), change = session.sides[0], readings, whole
    if ours.is_close and theirs.is_close and (output := first.output(first.main, theirs.pixels)) is not None:
        change = change_between(first.chain, ours.outputs[first.main], first.chain, output)
    is_own = isinstance(given.source, Path)
    pairs = [
        (own, other)
        for own, other in differing(ours.habits, theirs.habits)
        if not (is_own and Way.UNKNOWN in (own.way, other.way)) and own.matter is not CauseCode.DECODER
    ]
    if isinstance(given.source, Path) and not (ours.is_exact and theirs.is_exact):
        pairs += _on_look_alikes(session, given.source, {own.matter for own, _ in pairs})
    for own, other in pairs:
        yield Mismatch(
            file_stage(own.matter), Verdict.CONVENTION, cause_between(own, other), change, output=session.main
        )


def _on_look_alikes(session: PipelineSession, path: Path, told: set[CauseCode]) -> list[tuple[Habit, Habit]]:
    """What is left over on a file of the user's is put down to how the two read generated files of its kind."""
    kinds, (first, second) = kinds_like(path), session.sides
    for side in session.sides if kinds else ():
        read_usual_files(session, side)
    files = (each for each in first.readings if each.name in kinds and each in second.readings)
    pairs = (pair for file in files for pair in differing(first.readings[file].habits, second.readings[file].habits))
    return [pair for pair in pairs if pair[0].matter not in told and Way.REFUSED not in (pair[0].way, pair[1].way)]


def left_over(
    session: PipelineSession,
    given: GivenPhoto,
    readings: Sequence[FileReading],
    reals: Sequence[Outputs],
    steps: Sequence[Mismatch],
) -> Iterator[Mismatch]:
    """For a file that both read in one way, by name. `steps` are their differences on its pixels."""
    assert given.file is not None
    (first, second), stage = session.sides, file_stage(given.file.contents.matter)
    failing = {each.output for each in steps if severity(each.verdict) > severity(Verdict.ROUNDING)}
    unsure = [side.name for side, each in zip(session.sides, readings, strict=True) if not each.is_close]
    blamed = unsure or [side.name for side, each in zip(session.sides, readings, strict=True) if not each.is_exact]
    cause = joined(Cause(CauseCode.DECODER).of(each) for each in blamed)
    for one, other in paired(reals[0], reals[1], (first.main, second.main)):
        name = one or other or ""
        if one is None or other is None:
            yield from [] if name in failing else [Mismatch(stage, Verdict.CONVENTION, cause, output=name)]
            continue
        ours, theirs = reals[0][one], reals[1][other]
        found = by_value(ours, theirs)
        if name in first.targets:
            apart = Cause(CauseCode.TARGET_PLACEMENT, ("they differ on this kind of file, which both read alike",))
            is_new = found and found[0].verdict is Verdict.BUG and name not in failing
            yield from [replace(found[0], stage=TARGETS, cause=apart, output=name)] if is_new else []
            continue
        if name in first.alpha_planes:
            colours = change_between(first.chain, reals[0][first.main], second.chain, reals[1][second.main])
            yield from _of_alpha(name, ours, theirs, colours if failing else None) if name not in failing else []
            continue
        if first.has_picture(one) and second.has_picture(other):
            change = change_between(first.pictures[one].chain, ours, second.pictures[other].chain, theirs)
        else:
            change = value_change(ours, theirs) if found and found[0].change else None
        is_small = first.has_picture(one) and change and change.is_small() and ours.dtype == theirs.dtype
        if name in failing:
            # The steps differ anyway. The reading is blamed too only if just one side's departs from its pixels.
            is_one_sided = len(unsure) == 1 and one == first.main
            yield from [Mismatch(stage, Verdict.CONVENTION, cause, change, output=name)] if is_one_sided else []
        elif found and (is_small or found[0].verdict is Verdict.ROUNDING):
            is_told = any(each.output == name for each in steps)
            yield from [] if is_told else [Mismatch(stage, Verdict.ROUNDING, ROUNDING, change, output=name)]
        elif found:
            yield Mismatch(stage, Verdict.CONVENTION, cause, change, output=name)


def _of_alpha(name: str, ours: Image, theirs: Image, colours: Change | None) -> Iterator[Mismatch]:
    """For the fourth channel of two pictures. If their steps differ, `colours` is what that does to the other three."""
    if not (found := by_value(ours, theirs)):
        return
    # Nothing says how alpha is scaled, so a level is a 255th of the range that the file gives it.
    spans = [span for each in (ours, theirs) if (span := float(np.ptp(each.astype(np.float64)))) > 0]
    change = value_change(ours, theirs, min(spans, default=1.0) / 255) if ours.shape == theirs.shape else None
    if found[0].verdict is Verdict.ROUNDING or (change and change.is_small() and ours.dtype == theirs.dtype):
        yield Mismatch(ALPHA, Verdict.ROUNDING, ROUNDING, change, output=name)
    elif not (change and colours) or np.abs(change.gap()).mean() > np.abs(colours.gap()).mean():
        yield Mismatch(ALPHA, Verdict.CONVENTION, Cause(CauseCode.ALPHA_CHANNEL), change, output=name)
