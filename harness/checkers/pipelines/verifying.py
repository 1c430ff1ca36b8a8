"""Pipelines against their pins. Digests come first, and steps are fitted only if an output has changed."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from resizecheck.adapters.pipelines import Input
from resizecheck.base.causes import Cause, CauseCode, Detail
from resizecheck.base.result_parts import Unavailable
from resizecheck.base.verdicts import Verdict
from resizecheck.base.wording import listing
from resizecheck.cases.habits import habits_from
from resizecheck.cases.photos import spell_shape
from resizecheck.cases.sources import Source
from resizecheck.checkers.gate import Gate
from resizecheck.checkers.pipelines.beyond_pin import check_new_sizes
from resizecheck.checkers.pipelines.changed_pictures import ChangedPicture, changes_of, sampled_change
from resizecheck.checkers.pipelines.decoding import cause_between, differing
from resizecheck.checkers.pipelines.files import reading_of
from resizecheck.checkers.pipelines.inputs import GivenPhoto, with_answers
from resizecheck.checkers.pipelines.pairs import randomness_of
from resizecheck.checkers.pipelines.pinned_outputs import changed_values, pinned_case
from resizecheck.checkers.pipelines.pinning import inputs_of
from resizecheck.checkers.pipelines.records import record_of
from resizecheck.checkers.pipelines.session import PipelineSession, start_pipelines
from resizecheck.checkers.pipelines.side import Answers, Side
from resizecheck.checkers.pipelines.sources import with_sources
from resizecheck.checkers.pipelines.target_pairs import against_pin, as_labels
from resizecheck.judge.judgement import Failure
from resizecheck.migrations.pins import picture_as_pinned
from resizecheck.pins.photos import PinnedCase, PinnedPhotos, digest_of, has_pixels
from resizecheck.pins.pin import Pin
from resizecheck.pipelines.mismatch import Change, Mismatch
from resizecheck.pipelines.outputs import is_text, missing_in, paired, renamed
from resizecheck.pipelines.steps import DECODE, file_stage
from resizecheck.pipelines.tally import PipelineTally
from resizecheck.resizers.resizer import Resizer, file_from
from resizecheck.results import PIN, Command, Results, Row
from resizecheck.session.options import RunSettings


def verify(
    pinned: Sequence[tuple[Resizer, Pin[PinnedPhotos]]], running: RunSettings, folder: Path, gate: Gate
) -> list[Results]:
    parts = []
    for pipeline, pin in pinned:
        inputs = inputs_of(pin.held, folder)
        taken = [shape for shape in inputs.shapes if has_pixels(pin.held.cases[spell_shape(shape)])]
        with start_pipelines([pipeline], taken, running) as session:
            if not session.sides:
                parts.append(session.results(Command.VERIFY, [], inputs.shapes))
                continue
            row = _row(session, pin, [*inputs.shapes, *inputs.specials, *inputs.files], folder, gate)
            record = record_of(session.sides[0], None if row.changed else pin.held.recipe)
            parts.append(session.results(Command.VERIFY, [row], inputs.shapes, [record]))
    return parts


def _row(session: PipelineSession, pin: Pin[PinnedPhotos], sources: Sequence[Source], folder: Path, gate: Gate) -> Row:
    (side,), held, tally = session.sides, pin.held, PipelineTally(gate.of_cases)
    if held.picture_only:
        others = [name for name in side.first_outputs if name != side.main]
        more = f"its outputs {listing(others)}" if others[1:] else f"its output {others[0]}" if others else "more"
        session.warnings.append(
            f"the pin of {pin.name} is from an earlier release, and holds only its picture. That was checked. "
            f"A new pin would cover {more}{' too' if others else ''}: resizecheck pin"
        )
        side.read_as(picture_as_pinned)
        side.takes_files = side.input is Input.PATH
    else:
        session.hand_out_targets()
    for given, (answers,) in with_answers(session, sources):
        file = given.source if isinstance(given.source, Path) else None
        case = held.images[file_from(folder, file)] if file else held.cases[given.label]
        if file and digest_of(file.read_bytes()) != next(iter(case.values())).file:
            reason = f"this picture has changed since {pin.name} was pinned on it. Restore it, or pin again."
            session.unavailable.append(Unavailable(given.label, reason, asked=True))
            continue
        found = _changes(side, held, case, given, answers)
        changes = (each.change for each in found if each.output in held.recipe)
        tally.add(given.label, found, max(changes, key=_largest, default=None), given.photo.shape)
        session.covered |= {given.photo.shape} if has_pixels(case) else set()
        session.advance(len(sources))
    check_new_sizes(session, held, tally)
    row = with_sources(session, tally, tally.row(side.name, PIN))
    return replace(row, changed=row.cases - row.verdicts.get(Verdict.EXACT, 0))


def _largest(change: Change | None) -> float:
    return float(np.abs(change.gap()).max()) if change else 0.0


def _changes(side: Side, held: PinnedPhotos, case: PinnedCase, given: GivenPhoto, answers: Answers) -> list[Mismatch]:
    on_pixels, real = answers
    if isinstance(real, Failure):
        stage = None if isinstance(on_pixels, Failure) else DECODE
        return [Mismatch(stage, real.verdict, real.cause.within(Detail.BROKEN))] if has_pixels(case) else []
    if not has_pixels(case):
        return [Mismatch(DECODE if given.file else None, Verdict.CONVENTION, Cause(CauseCode.NOW_SUPPORTED))]
    if found := _other_habits(side, held, case, given, answers):
        return found
    for name, old in paired(real, case, (side.main, next(iter(held.recipe)))):
        if name is None or old is None:
            own = [missing_in(side.name if name is None else PIN)]
        elif digest_of(real[name]) == case[old].digest:
            own = []
        elif name in side.targets:
            own = against_pin(
                side, name, changed_values(case[old], real[name]), case[old].put, real[name], given.photo.shape
            )
        elif old not in held.recipe or not side.has_picture(name) or is_text(real[name]):
            own = [changed_values(case[old], real[name])]
        elif isinstance(on_pixels, Failure) or name not in on_pixels:
            own = [Mismatch(None, Verdict.BUG, Cause(Detail.CHANGED_UNCONFIRMED))]
        else:
            checked = side.checked(name, given.source, given.photo, on_pixels[name])
            now = pinned_case(given, answers, {name: checked})[name]
            own = changes_of(ChangedPicture(side.name, held.recipe[old], case[old], now, checked, real[name]))
            own = as_labels(own) if side.input is Input.MASK else own
        own += [renamed(name, old)] if name is not None and old is not None and name != old else []
        found += [replace(each, output=name or old or "") for each in own]
    return found if side.varying is None or not found else randomness_of(side)


def _other_habits(
    side: Side, held: PinnedPhotos, case: PinnedCase, given: GivenPhoto, answers: Answers
) -> list[Mismatch]:
    """The ways in which a file is now read otherwise, if they have names."""
    (on_pixels, real), pinned = answers, case.get(next(iter(held.recipe)))
    if not (given.file and pinned and pinned.habits) or isinstance(on_pixels, Failure) or isinstance(real, Failure):
        return []
    if side.main not in on_pixels.keys() & real or digest_of(real[side.main]) == pinned.digest:
        return []
    pairs = differing(reading_of(side, given, answers).habits, habits_from(pinned.habits))
    change = sampled_change(side.chain, pinned, real[side.main])
    causes = (cause_between(*pair, ("it now", "its pin")) for pair in pairs if pair[0].matter is not CauseCode.DECODER)
    found = [
        Mismatch(file_stage(each.first_named), Verdict.CONVENTION, each, change, output=side.main) for each in causes
    ]
    return found if side.varying is None else []
