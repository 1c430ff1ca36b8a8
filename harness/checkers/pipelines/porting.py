"""The port of a pipeline's main picture."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from resizecheck.adapters import Code
from resizecheck.adapters.pipelines import Input
from resizecheck.base.arrays import Floats
from resizecheck.base.errors import UsageError
from resizecheck.base.loops import planar
from resizecheck.base.wording import listing
from resizecheck.cases import Case
from resizecheck.cases.dtypes import FLOATS, unit_roundoff
from resizecheck.cases.photos import Scene, Source, spell_shape
from resizecheck.checkers.pipelines.inputs import photos, started_on
from resizecheck.checkers.pipelines.options import split_pipeline_options
from resizecheck.checkers.pipelines.session import PipelineSession
from resizecheck.checkers.pipelines.side import Side
from resizecheck.checkers.pipelines.usual_inputs import are_confirmed, sources_for
from resizecheck.checkers.porting import PortedCase, Request, check_and_write
from resizecheck.oracles.integer_engine import predict_levels
from resizecheck.pipelines.finding.resizes import Sample, noise, sample_of
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps.channels import Grey
from resizecheck.pipelines.steps.step import Shape, cut_out, first_of
from resizecheck.pipelines.walk import Photo, Walk
from resizecheck.ports import vectors
from resizecheck.ports.fragile_sizes import fragile_shapes
from resizecheck.ports.plan import GREYS, Language, Plan, in_floats, portable
from resizecheck.reports.text import counted
from resizecheck.resizers.alike import integer_models
from resizecheck.resizers.resizer import Resizer
from resizecheck.results import Command, Port, Results
from resizecheck.runner.pipeline_process import PipelineProcess
from resizecheck.session.options import Options

# On these the arithmetics of libraries part: shrinking and enlarging, on either axis more, and far taller than wide.
_TELLING = [(131, 106), (457, 379), (1087, 211), (211, 1087), (28, 22), (448, 448), (1500, 14)]
_VECTORS = [(37, 53), (333, 500), (480, 271)]
_ROUNDINGS = 8  # of the original's output: its scaling, subtracting and dividing, and our constants


def port(subject: Resizer, language: Language, folder: Path, options: Options) -> Results:
    inputs, running = split_pipeline_options(options)
    if language is Language.ONNX and (len(inputs.shapes) != 1 or inputs.files):
        raise UsageError("an ONNX model is for one input size. Give just that, as in --case 480x640.")
    with started_on([subject], inputs, running) as session:
        if not session.sides:
            return session.results(Command.PORT, [], inputs.shapes)
        (side,) = session.sides
        picture = side.pictures[side.main]
        for given in photos(session, inputs.own_shapes):  # a size may reach a rule that no probe did
            if (output := side.output(side.main, given.photo.pixels)) is not None:
                side.checked(side.main, given.source, given.photo, output)
        holds = not picture.departures if language is Language.ONNX else are_confirmed(session)  # a model has one size
        if side.chain.unconfirmed or not holds:
            why = side.chain.obstacle or f"on {picture.departures[0]} it does something else than on most inputs"
            raise UsageError(f"{side.name} cannot be ported, since {why}. Take that step out of it.")
        sources = sources_for([side], inputs)
        plan, found, shapes = _plan_for(side, inputs.shapes), side.record(), inputs.shapes
        vector_shapes = shapes
        if language is not Language.ONNX:
            vector_shapes = [*_VECTORS, *_kept_and_halved(side.chain), *fragile_shapes(plan)]
        sources = list(dict.fromkeys([*sources, *vector_shapes]))
        shapes = [each for each in sources if not isinstance(each, Path | Scene)]
        others = list(found.other_outputs)
        record = Port(
            name=side.name,
            language=language.value,
            release=", ".join(map(" ".join, side.build()["build"].items())),
            recipe=f"{found.summary}. In the resize, {plan.model.describe()}",
            inputs=f"{counted(len(shapes), 'size')} up to {spell_shape(max(shapes))}",
            within_rounding=plan.keeps_fractions or side.chain.layout.dtype in FLOATS,
            caveats=[f"It gives only the output {side.main}, and not {listing(others, 'or')}."] if others else [],
        )
        request = Request(language, folder, Case(shapes[0], (1, 1)), 3)
        own = _vectors(side, plan, vector_shapes)
        record = check_and_write(request, plan, record, own, lambda setup: _outcomes(session, plan, setup, sources))
        return replace(session.results(Command.PORT, [], shapes, []), port=record, recipes=[found])


def _kept_and_halved(chain: Chain) -> list[Shape]:
    """The sizes that the resize keeps or halves. Libraries have code of their own for these."""
    height, width = chain.sizing.aimed_at
    return [(height, width), (2 * height, 2 * width)] if height and width else []


def _plan_for(side: Side, spare: list[Shape]) -> Plan:
    """With the model, and the way to make grey, that come closest to its pictures."""
    chain = side.chain
    samples = _samples(side, _TELLING) or _samples(side, spare[:3])
    convention = chain.resize.shrinking
    keeps_fractions = convention.arithmetic.rounding == "none" and convention.kernel != "nearest"
    models = [] if keeps_fractions else [portable(each.model) for each in integer_models(3)]
    models = list(dict.fromkeys([*models, *in_floats(convention)]))
    if not (models and samples) or convention.measured or convention.light != "encoded":
        raise UsageError(f"{side.name} cannot be ported, since no port has its resize ({convention.describe()}).")
    step = first_of(chain.steps, Grey)
    greys = [*GREYS, (*(round(each * 2**16) for each in step.weights), 16)] if step else [()]
    plans = [
        Plan(model, chain, side.pipeline.input is Input.BGR, keeps_fractions, grey)
        for model, grey in product(models, greys)
    ]
    for sample in samples:
        errors = [float(np.abs(_picture(each, sample.photo) - sample.picture).mean()) for each in plans]
        plans = [each for each, error in zip(plans, errors, strict=True) if error <= min(errors)]
    return plans[0]


def _samples(side: Side, shapes: list[Shape]) -> list[Sample]:
    noises = (noise(shape, mild=False) for shape in shapes)
    small = (each for each in noises if np.prod(Walk.of(side.chain, each).at_resize.after.shape) < 4e6)
    found = (sample_of(side.chain, each, side.output(side.main, each.pixels), mild=False) for each in small)
    return list(filter(None, found))


def _picture(plan: Plan, photo: Photo) -> Floats:
    """What the port's resize makes of the photo."""
    assert plan.chain is not None
    walk, planes = Walk.of(plan.chain, photo), planar(photo.pixels)
    for place in (*walk.earlier, walk.at_resize, *walk.oracle.further):
        if isinstance(place.step, Grey):
            planes = np.floor(np.tensordot(plan.grey[:3], planes, 1) / 2 ** plan.grey[3] + 0.5)[None]
        elif place is walk.at_resize:
            planes = cut_out(predict_levels(plan.model, planes, place.after.shape), walk.part)
        else:
            planes = place.step.applied(planes, place)
    return planes


def _tolerance(plan: Plan, photo: Photo) -> float:
    """In the output's units: the rounding of its floats, and that of a resize which is done in floats."""
    assert plan.chain is not None
    gain, offset = np.array(plan.chain.normalize.gain), np.array(plan.chain.normalize.offset)
    dtype, walk = plan.chain.layout.dtype, Walk.of(plan.chain, photo)
    peak = float(np.abs([offset, offset + 255 * gain, 255 * gain]).max())
    own = _ROUNDINGS * unit_roundoff(dtype if "16" in dtype else "float32") * peak if dtype in FLOATS else 0.0
    return own + (walk.prediction.bound(walk.source).widest * float(np.abs(gain).max()) if plan.keeps_fractions else 0)


def _vectors(side: Side, plan: Plan, shapes: list[Shape]) -> list[str]:
    found = []
    for shape in shapes:
        given = vectors.noise((*shape, 3))
        photo = Photo(given[:, :, ::-1].copy() if plan.takes_bgr else given)
        if (output := side.output(side.main, photo.pixels)) is not None:
            size = Walk.of(side.chain, photo).output_shape
            found.append(vectors.vector(given, size, output, _tolerance(plan, photo)))
    return found


def _outcomes(session: PipelineSession, plan: Plan, setup: str, sources: list[Source]) -> Iterator[PortedCase]:
    (side,) = session.sides
    code = Code(setup, "out = function(image[:, :, ::-1].copy())" if plan.takes_bgr else "out = function(image)")
    with closing(PipelineProcess(side.process.timeout, None)) as process:
        for given in photos(session, sources):
            ported, original = process.start_call(code, given.photo.pixels), side.output(side.main, given.photo.pixels)
            yield PortedCase.of(given.label, original, ported.result(), _tolerance(plan, given.photo))
            session.advance(len(sources))
