"""Records the pins of pipelines."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import cast

from resizecheck.base.causes import Cause, CauseCode
from resizecheck.base.errors import UsageError
from resizecheck.base.result_parts import Unavailable
from resizecheck.base.wording import sentence
from resizecheck.cases.habits import habits_text
from resizecheck.cases.photos import has_default_scenes
from resizecheck.cases.sources import Source, parse_cases
from resizecheck.checkers.pipelines.files import read_usual_files, reading_of, usual_files
from resizecheck.checkers.pipelines.identifying import against_steps
from resizecheck.checkers.pipelines.inputs import GivenPhoto, started_on
from resizecheck.checkers.pipelines.options import Inputs, split_pipeline_options
from resizecheck.checkers.pipelines.pairs import Compared
from resizecheck.checkers.pipelines.pinned_outputs import pinned_case
from resizecheck.checkers.pipelines.session import PipelineSession
from resizecheck.checkers.pipelines.side import Answers, Side
from resizecheck.checkers.pipelines.targets import geometry_of, placed_target
from resizecheck.checkers.pipelines.usual_inputs import sources_for, tallied
from resizecheck.checkers.requests import Pinning
from resizecheck.judge.judgement import Failure
from resizecheck.pins.gaps import fewer_cases, lost_pixels
from resizecheck.pins.photos import PinnedCase, PinnedPhotos, has_pixels
from resizecheck.pins.pin import Pin
from resizecheck.pipelines.finding.probing import PROBES
from resizecheck.resizers.pipelines import Pipeline
from resizecheck.resizers.resizer import Resizer, file_from
from resizecheck.results import PROMISE, Command, Results, Row
from resizecheck.session.options import Options

_MOST_IMAGES = 1000


def record(
    subjects: Mapping[str, Resizer], options: Options, asked: Pinning
) -> tuple[list[Results], list[Pin[PinnedPhotos]]]:
    parts, pins, folder = [], [], asked.path.parent
    for name, pipeline in subjects.items():
        given, running = split_pipeline_options(options, [pipeline])
        old: PinnedPhotos | None = asked.earlier[name].held if name in asked.earlier else None
        inputs = (
            _with_earlier(
                given,
                inputs_of(old, folder),
                keep_cases=asked.keep_cases,
                is_limited=bool(cast(Pipeline, pipeline).own_inputs()),
            )
            if old
            else given
        )
        if len(inputs.files) > _MOST_IMAGES:
            raise UsageError(f"that is {len(inputs.files):,} pictures. Pin a choice of at most {_MOST_IMAGES:,}.")
        with started_on([pipeline], inputs, running) as session:
            made = _recorded(session, name, inputs, folder, old) if session.sides else None
            if made is None or session.unavailable:
                parts.append(session.results(Command.PIN, [], []))
                continue
            held, row = made
            pins.append(Pin(name, session.sides[0].build(), held, not pipeline.loads_by_name))
            parts.append(session.results(Command.PIN, [row], parse_cases(held.cases)[0]))
    return parts, pins


def inputs_of(held: PinnedPhotos, folder: Path) -> Inputs:
    files = (Path(os.path.relpath(folder / name)) for name in held.images)
    shapes, specials = parse_cases(held.cases)
    return Inputs(tuple(shapes), has_defaults=False, files=tuple(files), own_specials=tuple(specials))


def _with_earlier(asked: Inputs, earlier: Inputs, *, keep_cases: bool, is_limited: bool) -> Inputs:
    """A pin keeps its sizes and its pictures unless others are asked for. One with the defaults gets today's too."""
    if gone := [file for file in earlier.files if not file.is_file()]:
        raise UsageError(
            f"the pinned picture {gone[0]} is missing{f', and {len(gone) - 1:,} more' if gone[1:] else ''}, so a new "
            "pin would check less. Restore it. If it is gone for good, first run: resizecheck pin --remove NAME"
        )
    kept = () if asked.files and not keep_cases else earlier.files
    has_defaults = has_default_scenes(earlier.own_specials) and not is_limited
    if (asked.own_shapes or asked.own_specials) and not keep_cases:
        earlier, has_defaults = Inputs(), asked.has_defaults
    return replace(
        asked,
        own_shapes=tuple(dict.fromkeys(earlier.own_shapes + asked.own_shapes)),
        has_defaults=has_defaults,
        files=tuple({file.resolve(): file for file in (*kept, *asked.files)}.values()),
        own_specials=tuple(dict.fromkeys(earlier.own_specials + asked.own_specials)),
    )


def _recorded(
    session: PipelineSession, name: str, inputs: Inputs, folder: Path, old: PinnedPhotos | None
) -> tuple[PinnedPhotos, Row]:
    """With its verdicts against its own steps. If it is no pin to rely on, it joins the session's `unavailable`."""
    (side,), cases, images, failures = session.sides, dict[str, PinnedCase](), dict[str, PinnedCase](), dict[str, str]()

    session.hand_out_targets()
    session.fit()
    if files := usual_files([side]) if inputs.has_defaults else []:
        read_usual_files(session, side)

    def sources() -> list[Source]:
        for each in (cases, images, failures):
            each.clear()
        # The sizes that told its rules from their neighbours are where a slight change of a rule shows.
        fitted_on = (shape for picture in side.pictures.values() for shape in picture.fitted.shapes)
        telling = [shape for shape in fitted_on if inputs.has_defaults and shape not in PROBES]
        return list(dict.fromkeys([*sources_for([side], inputs), *telling, *files])) if side.varying is None else []

    def note(given: GivenPhoto, answers: list[Answers]) -> Compared:
        found, checks = against_steps(side, given, *answers)
        label = file_from(folder, given.source) if isinstance(given.source, Path) else given.label
        (images if isinstance(given.source, Path) else cases)[label] = _with_names(
            side, given, answers[0], pinned_case(given, answers[0], checks)
        )
        if isinstance(real := answers[0].real, Failure):
            failures[label] = sentence(real.cause)
        else:
            session.covered.add(given.photo.shape)
        return found

    tally, _ = tallied(session, sources, note)
    before, now = old.cases | old.images if old else {}, cases | images
    lost = [label for label in failures if has_pixels(before.get(label, {}))]
    # That it refuses a kind of file is a habit like any other.
    failures = {label: cause for label, cause in failures.items() if label in lost or label not in map(str, files)}
    example = next((f"{label} ({cause})" for label, cause in failures.items()), "")
    failing = f"{len(failures):,} of {len(now):,} inputs, such as {example}"
    refusal = ""
    if side.varying is not None:
        choice = f", or choose another output than {side.varying} with ,output=" if len(side.first_outputs) > 1 else ""
        refusal = f"{sentence(Cause(CauseCode.RANDOM))}. Pin its evaluation form{choice}."
    elif lost:
        refusal = lost_pixels(len(lost), lost[0], failures[lost[0]])
    elif 2 * len(failures) > len(now):
        refusal = f"it gave no image on {failing}. Give the sizes that it takes as cases."
    if refusal:
        session.unavailable.append(Unavailable(name, refusal, asked=True))
    elif not session.unavailable:
        session.warnings += [f"the pin of {name} holds no pixels on {failing}."] if failures else []
        session.warnings += [fewer_cases(name)] if before.keys() - now.keys() else []
    return PinnedPhotos(side.recipe, cases, images), replace(tally.row(name, PROMISE), findings=[])


def _with_names(side: Side, given: GivenPhoto, answers: Answers, case: PinnedCase) -> PinnedCase:
    """With how the file was read and where the targets were put, by which a later change gets its cause."""
    on_pixels, real = answers
    if isinstance(on_pixels, Failure) or isinstance(real, Failure) or side.main not in on_pixels.keys() & real:
        return case
    if given.file:
        habits = habits_text(reading_of(side, given, answers).habits)
        return case | {side.main: case[side.main]._replace(habits=habits)}
    geometry = geometry_of(side, given.photo.shape) if side.targets else None
    puts = {
        name: placed_target(side, name, real[name], geometry).placement.put for name in side.targets if name in real
    }
    return case | {name: case[name]._replace(put=put) for name, put in puts.items()}
