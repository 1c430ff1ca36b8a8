"""Loads a pipeline, and makes sure that it is handed what it takes and runs as its caller has it."""

import io
import sys
import warnings
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from textwrap import indent
from typing import Any, NamedTuple

import numpy as np

from resizecheck.adapters.pipelines import FRAMES, NO_SUCH_OUTPUT, OPAQUE_OUTPUT, Input
from resizecheck.base.arrays import Image
from resizecheck.base.errors import UsageError
from resizecheck.base.wording import sentence
from resizecheck.cases import Case
from resizecheck.cases.photos import make_photo, spell_shape
from resizecheck.cases.yuv import Coding, Planes, encoded, even
from resizecheck.judge.judgement import Failure
from resizecheck.pipelines.finding.probing import PROBES
from resizecheck.pipelines.outputs import Outputs, are_same, is_text, main_output, merit
from resizecheck.pipelines.steps.step import Shape
from resizecheck.resizers.pipelines import Pipeline
from resizecheck.runner.callers import answer_of
from resizecheck.runner.host import one_line
from resizecheck.runner.pipeline_process import PipelineProcess, unpacked
from resizecheck.session.fidelity import gap_between

_TRIED = (Input.ARRAY, Input.PIL, Input.TENSOR, Input.PATH)
MEANINGS = {
    Input.ARRAY: "an RGB array",
    Input.BGR: "a BGR array",
    Input.PIL: "a PIL image",
    Input.TENSOR: "a tensor",
    Input.PATH: "a file's path",
    Input.RGBA: "an RGBA array",
    Input.MASK: "a mask",
    Input.NV12: "an NV12 frame",
    Input.I420: "an I420 frame",
}
_ABOUT_OUTPUTS = {
    NO_SUCH_OUTPUT: "Choose one of those, or leave out output=.",
    OPAQUE_OUTPUT: "Return its numbers in its place, or choose another output with ,output=.",
}
_REPEATS = 8


class NotUsableError(Exception):
    """Its message has the reason and the fix."""


class Loaded(NamedTuple):
    pipeline: Pipeline
    """With its input chosen."""
    shape: Shape
    """A size that it takes."""
    outputs: Outputs
    """What it gives on that."""


def load(process: PipelineProcess, pipeline: Pipeline, shapes: Sequence[Shape]) -> Loaded:
    """`shapes` are the run's, for a pipeline that takes no others."""
    problems, unfaithful = [], []
    for setup in dict.fromkeys([pipeline.setup, *(pipeline.local.other_setups if pipeline.local else ())]):
        candidate = replace(pipeline, setup=setup)
        if failure := process.load(candidate.code(Input.ARRAY)):
            problems.append(pipeline.load_advice(sentence(failure.cause)))
            continue
        try:
            loaded = _with_input(process, candidate, [PROBES[0], *shapes[:3]])
        except NotUsableError as error:
            problems.insert(0, str(error))
            continue
        if (shape := _apart_from_here(process, loaded, shapes)) is None:
            return loaded
        unfaithful.append(shape)
    if unfaithful:
        raise UsageError(
            f"{pipeline.name} cannot be checked as it is here, since in a new process it gives another output on "
            f"{spell_shape(unfaithful[0])}. Something that it uses was patched or set after it was imported. "
            "Pass that in as an argument, as with functools.partial, or set it inside the function."
        )
    raise NotUsableError(problems[0])


def _with_input(process: PipelineProcess, pipeline: Pipeline, shapes: list[Shape]) -> Loaded:
    """A wrong input does not always raise: torchvision's v2 transforms let an array through unresized."""
    given = pipeline.input or Input.ARRAY
    shape, output = _first_output(process, pipeline, given, shapes)
    is_settled = (
        not pipeline.is_python
        or _merit(shape, output) == 3
        or (given not in (*_TRIED, Input.BGR) and not isinstance(output, Failure))
    )
    for other in (each for each in _TRIED if each is not given and not is_settled):
        its_shape, its_output = _first_output(process, pipeline, other, shapes)
        if not isinstance(its_output, Failure) and _merit(its_shape, its_output) > _merit(shape, output):
            if pipeline.input is None:
                return Loaded(replace(pipeline, input=other), its_shape, its_output)
            if isinstance(output, Failure):
                does = f"fails ({sentence(output.cause)})"
            else:
                does = f"returns {output[main_output(output, shape)].shape}"
            order = ", or input=bgr if it expects OpenCV's channel order" if other is Input.ARRAY else ""
            raise NotUsableError(
                f"given {MEANINGS[given]} of {spell_shape(shape)} it {does}. "
                f"It takes {MEANINGS[other]}, so name it with input={other}{order}."
            )
    if isinstance(output, Failure):
        problem = sentence(output.cause)
        if advice := next((advice for words, advice in _ABOUT_OUTPUTS.items() if words in problem), None):
            raise NotUsableError(f"{problem.partition(': ')[2]}. {advice}")
        raise NotUsableError(f"it gives no image on {spell_shape(shape)} ({problem}). {pipeline.call_advice()}")
    return Loaded(replace(pipeline, input=given), shape, output)


def _first_output(
    process: PipelineProcess, pipeline: Pipeline, given: Input, shapes: list[Shape]
) -> tuple[Shape, Outputs | Failure]:
    failures = []
    for shape in map(even, shapes) if given in FRAMES else shapes:
        output = process.outputs(pipeline.code(given), _photo_for(given, shape))
        if not isinstance(output, Failure):
            return shape, output
        failures.append(output)
        if output.crashed:
            break
    return shapes[0], failures[0]


def as_frame(given: Input, planes: Planes) -> Image:
    return planes.as_nv12() if given is Input.NV12 else planes.as_i420()


def _photo_for(given: Input, shape: Shape) -> Image:
    if given not in FRAMES:
        return make_photo(*shape)
    return as_frame(given, encoded(make_photo(*even(shape)).transpose(2, 0, 1), Coding()))


def _merit(shape: Shape, outputs: Outputs | Failure) -> int:
    """0 for a failure, and up to 3 for an image that was resized."""
    return 0 if isinstance(outputs, Failure) else merit(outputs[main_output(outputs, shape)], shape)


def _apart_from_here(process: PipelineProcess, loaded: Loaded, shapes: Sequence[Shape]) -> Shape | None:
    """A size on which the callable steadily gives another output in this process than in its own."""
    pipeline = loaded.pipeline
    if pipeline.local is None or (pipeline.python and Path(pipeline.python).parent != Path(sys.executable).parent):
        return None
    assert pipeline.input is not None
    code, names = pipeline.code(pipeline.input), dict[str, Any](np=np, function=pipeline.local.function)
    exec(f"{code.setup.removeprefix(pipeline.setup)}\ndef run(image):\n{indent(code.body, ' ')}\n return out", names)

    def here(image: Image) -> Outputs | Failure:
        try:
            with warnings.catch_warnings(), redirect_stdout(io.StringIO()):
                warnings.simplefilter("ignore")
                output: Image | Failure = names["run"](image)
        except (Exception, SystemExit) as error:
            output = answer_of(("raised", one_line(error)))
        return unpacked(output)

    def differ(shape: Shape, one: Outputs | Failure, other: Outputs | Failure) -> bool:
        if isinstance(one, Failure) or isinstance(other, Failure):
            return not (isinstance(one, Failure) and isinstance(other, Failure) and one.cause.code is other.cause.code)
        return one.keys() != other.keys() or any(_are_apart(shape, one[name], other[name]) for name in one)

    for shape in dict.fromkeys([loaded.shape, *shapes]):
        image = _photo_for(pipeline.input, shape)
        theirs = process.outputs(code, image)
        if (isinstance(theirs, Failure) and theirs.crashed) or not differ(shape, ours := here(image), theirs):
            continue
        repeats = ((here(image), process.outputs(code, image)) for _ in range(_REPEATS))
        is_random = any(differ(shape, ours, again) or differ(shape, theirs, there) for again, there in repeats)
        return None if is_random else shape
    return None


def _are_apart(shape: Shape, one: Image, other: Image) -> bool:
    """By more than two processes may round otherwise."""
    if is_text(one) or is_text(other):
        return not are_same(one, other)
    gap = gap_between(Case(shape), one, other)
    return gap.is_large or gap.values > one.size / 20
