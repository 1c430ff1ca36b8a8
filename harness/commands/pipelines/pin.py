"""`pin` for pipelines."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from resizecheck.base.arrays import Floats
from resizecheck.base.errors import UsageError
from resizecheck.base.result_parts import Unavailable
from resizecheck.base.verdicts import Verdict
from resizecheck.base.wording import sentence
from resizecheck.cases.photos import SCENES, is_shape, parse_shapes
from resizecheck.commands.pipelines.inputs import Given, Outputs, Source, input_warnings, outputs_of, photos, shapes_of
from resizecheck.commands.pipelines.pinned_inputs import name_from
from resizecheck.judge.judgement import Failure
from resizecheck.oracles.expected_values import Clipping
from resizecheck.pins.pipeline_pin import PinnedOutput, PipelinePin, digest_of, sample_of
from resizecheck.pipelines.checking import Checked
from resizecheck.pipelines.differences import Difference, fault_of
from resizecheck.pipelines.fitting import PROBES
from resizecheck.pipelines.tally import PipelineTally
from resizecheck.resizers.resizer import Resizer
from resizecheck.results import PROMISE, Command, Results
from resizecheck.session.options import RunSettings
from resizecheck.session.pipeline_options import Inputs
from resizecheck.session.pipelines import start_pipelines

_MOST_IMAGES = 1000


def inputs_of(pin: PipelinePin, folder: Path) -> Inputs:
    files = (Path(os.path.relpath(folder / name)) for name in pin.images)
    shapes, scenes = parse_shapes(filter(is_shape, pin.cases)), (each for each in SCENES if str(each) in pin.cases)
    return Inputs(tuple(shapes), has_defaults=False, files=tuple(files), pinned_scenes=tuple(scenes))


def together(asked: Inputs, earlier: Inputs) -> Inputs:
    """A picture that is gone is let go."""
    files = {file.resolve(): file for file in (*filter(Path.is_file, earlier.files), *asked.files)}
    shapes = dict.fromkeys(earlier.own_shapes + asked.own_shapes)
    return replace(
        asked,
        own_shapes=tuple(shapes),
        has_defaults=False,
        files=tuple(files.values()),
        pinned_scenes=earlier.pinned_scenes,
    )


def pin_pipeline(
    pipeline: Resizer, name: str, inputs: Inputs, running: RunSettings, folder: Path
) -> tuple[Results, PipelinePin | None]:
    if len(inputs.files) > _MOST_IMAGES:
        raise UsageError(f"that is {len(inputs.files):,} pictures. Pin a choice of at most {_MOST_IMAGES:,}.")
    with start_pipelines([pipeline], [*inputs.shapes, *shapes_of(inputs.files)], running) as session:
        session.warnings += input_warnings(session.sides, inputs)
        if not session.sides:
            return session.results(Command.PIN, [], []), None
        (side,), tally, failures = session.sides, PipelineTally(), list[Failure]()
        # The sizes that told its rules from their neighbours are where a slight change of a rule shows.
        telling = [shape for shape in side.fitted.shapes if inputs.has_defaults and shape not in PROBES]
        shapes = list(dict.fromkeys([*inputs.shapes, *telling]))
        todo: Sequence[Source] = [] if side.recipe.is_random else [*shapes, *inputs.scenes, *inputs.files]
        cases, images = {}, {}
        for given in photos(session, todo):
            outputs = outputs_of(side, given)
            checked = None if isinstance(outputs[0], Failure) else side.checked(given.photo, outputs[0])
            if isinstance(given.source, Path):
                images[name_from(folder, given.source)] = pinned_output(given, outputs, checked)
            else:
                cases[given.label] = pinned_output(given, outputs, checked)
            failures += [outputs.real] if isinstance(outputs.real, Failure) else []
            tally.add(given.label, _verdict(outputs, checked), None)
            session.advance(len(todo))
        if side.recipe.is_random:
            session.unavailable.append(
                Unavailable(name, f"{side.recipe.obstacle}. Pin its evaluation form.", asked=True)
            )
        elif 2 * len(failures) > len(todo):
            problem = f"it gave no image on {len(failures)} of {len(todo)} inputs ({sentence(failures[0].cause)})"
            session.unavailable.append(
                Unavailable(name, f"{problem}. Give the sizes that it takes as cases.", asked=True)
            )
        if session.unavailable:
            return session.results(Command.PIN, [], []), None
        row = replace(tally.row(name, PROMISE), findings=[])
        pin = PipelinePin(name, side.build(), side.recipe, cases, images, not pipeline.loads_by_name)
        return session.results(Command.PIN, [row], shapes), pin


def pinned_output(given: Given, outputs: Outputs, checked: Checked | None) -> PinnedOutput:
    on_pixels, real = ("" if isinstance(each, Failure) else digest_of(each) for each in outputs)
    pinned = PinnedOutput(real)
    if not isinstance(outputs.real, Failure):
        pinned = pinned._replace(samples=",".join(f"{value:.8g}" for value in sample_of(outputs.real)))
    if checked and checked.picture and checked.picture.values is not None and not checked.fault:
        values: Floats = checked.picture.values + 0.0  # without the negative zero that undoing a mean can leave
        is_tied = checked.picture.judgement.verdict is Verdict.TIE or checked.view.prediction.weights.only_picks
        pinned = pinned._replace(
            levels=digest_of(values), clipping=checked.view.clipping or Clipping(), is_tied=is_tied
        )
    if isinstance(given.source, Path):
        file, pixels = digest_of(given.source.read_bytes()), digest_of(given.photo.pixels)
        pinned = pinned._replace(file=file, pixels=pixels, on_pixels=on_pixels)
    return pinned


def _verdict(outputs: Outputs, checked: Checked | None) -> list[Difference]:
    """Against its recipe, for a reviewer to read."""
    if failure := next((each for each in outputs if isinstance(each, Failure)), None):
        return [Difference(None, failure.verdict, failure.cause)]
    assert checked is not None
    if checked.fault or checked.picture is None:
        return [replace(fault_of(checked, ""), change=None)]
    judgement = checked.picture.judgement
    return [Difference(None, judgement.verdict, judgement.cause)]
