"""The port of a pipeline's main picture."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from resizecheck.adapters import Code
from resizecheck.adapters.pipelines import Input
from resizecheck.base.arrays import Floats, Image
from resizecheck.base.errors import UsageError
from resizecheck.base.loops import planar
from resizecheck.base.wording import listing
from resizecheck.cases import Case
from resizecheck.cases.dtypes import FLOATS, unit_roundoff
from resizecheck.cases.photos import spell_shape
from resizecheck.cases.sources import Source, shapes_among
from resizecheck.checkers.pipelines.inputs import photos, started_on
from resizecheck.checkers.pipelines.options import split_pipeline_options
from resizecheck.checkers.pipelines.records import record_of
from resizecheck.checkers.pipelines.session import PipelineSession
from resizecheck.checkers.pipelines.side import Side
from resizecheck.checkers.pipelines.usual_inputs import are_confirmed, sources_for
from resizecheck.checkers.porting import PortedCase, Request, check_and_write
from resizecheck.oracles.integer_engine import predict_levels
from resizecheck.pipelines.finding.resizes import noise
from resizecheck.pipelines.packing import planes_in
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps.channels import Grey
from resizecheck.pipelines.steps.curve import Curve
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.statistics import OwnStatistics
from resizecheck.pipelines.steps.step import Shape, first_of, placed
from resizecheck.pipelines.walk import Photo, Walk
from resizecheck.ports import vectors
from resizecheck.ports.fragile_sizes import fragile_shapes
from resizecheck.ports.plan import GREYS, Language, Plan, in_floats, resizes_of, with_gaps
from resizecheck.ports.step_templates import lacking
from resizecheck.ports.writing import port_files
from resizecheck.reference.integer_model import IntegerModel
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
_ON_A_CURVE = 1e-3  # levels: a power in float32, and the last digit of a clip's limits
_IN_A_SUM = 0.25  # levels at most, so that a resize which is one level off still shows

_Sample = tuple[Photo, Floats]
"""Noise, and the planes that the original makes of it."""


def port(subject: Resizer, language: Language, folder: Path, options: Options) -> Results:
    inputs, running = split_pipeline_options(options, [subject])
    has_one_size = language is Language.ONNX and len(inputs.shapes) == 1 and not inputs.files
    with started_on([subject], inputs, running) as session:
        if not session.sides:
            return session.results(Command.PORT, [], inputs.shapes)
        (side,) = session.sides
        for given in photos(session, inputs.own_shapes):  # a size may reach a rule that no probe did
            if (output := side.output(side.main, given.photo.pixels)) is not None:
                side.checked(side.main, given.source, given.photo, output)
        if not has_one_size and not _obstacle(side, language):
            are_confirmed(session)
        if why := _obstacle(side, language):
            raise UsageError(f"{side.name} cannot be ported, since {why}. Take that step out of it.")
        sources = sources_for([side], inputs)
        plan, found, shapes = _plan_for(side, inputs.shapes), record_of(side), inputs.shapes
        vector_shapes = shapes
        if not has_one_size:
            vector_shapes = [*_VECTORS, *_kept_and_halved(side.chain), *fragile_shapes(plan)]
        sources = list(dict.fromkeys([*sources, *vector_shapes]))
        shapes = shapes_among(sources)
        resizes = plan.distinct_resizes
        models = ". In another, ".join(dict.fromkeys(each.model.describe() for each in resizes))
        record = Port(
            name=side.name,
            language=language.value,
            release=", ".join(map(" ".join, side.build()["build"].items())),
            recipe=f"{found.summary}. In {'one' if resizes[1:] else 'the'} resize, {models}",
            inputs=f"{counted(len(shapes), 'size')} up to {spell_shape(max(shapes))}",
            within_rounding=plan.resizes[-1].keeps_fractions or side.chain.layout.dtype in FLOATS,
            caveats=list(_caveats(side, list(found.other_outputs))),
        )
        request = Request(language, folder, Case(shapes[0], (1, 1)) if has_one_size else None, 3)
        own = _vectors(side, plan, vector_shapes)
        check = partial(_outcomes, session, plan, sources, vector_shapes)
        record = check_and_write(request, plan, record, own, check)
        return replace(session.results(Command.PORT, [], shapes, []), port=record, recipes=[found])


def numpy_port(side: Side) -> str:
    """Its source, which defines `preprocess(image)` and is not checked yet. Raises UsageError if there can be none."""
    if why := _obstacle(side, Language.NUMPY):
        raise UsageError(why)
    (source,) = port_files(_plan_for(side, [side.shape]), Language.NUMPY, [], None, 3).values()
    return str(source)


def _obstacle(side: Side, language: Language) -> str:
    """Why it cannot be ported, as far as the inputs so far show."""
    if side.chain.unconfirmed:
        return side.chain.obstacle
    if side.input is Input.MASK:
        return "ports take colour pictures, and it takes a mask"
    departures = side.pictures[side.main].departures
    departing = (f"on {each} it does something else than on most inputs" for each in departures)
    return lacking(side.chain, language) or next(departing, "")


def _caveats(side: Side, others: list[str]) -> Iterator[str]:
    if others:
        yield f"It gives only the output {side.main}, and not {listing(others, 'or')}."
    if first_of(side.chain.steps, OwnStatistics):
        yield "On an image of one colour it may differ, since it never divides by 0."


def _kept_and_halved(chain: Chain) -> list[Shape]:
    """The sizes that the resize keeps or halves. Libraries have code of their own for these."""
    height, width = chain.sizing.aimed_at
    return [(height, width), (2 * height, 2 * width)] if height and width else []


def _plan_for(side: Side, spare: list[Shape]) -> Plan:
    samples = _samples(side, _TELLING) or _samples(side, spare[:3])
    plan, *thumbnail = (
        _closest(side, chain, [(photo, planes[number]) for photo, planes in samples if number < len(planes)])
        for number, chain in enumerate(side.chain.parts)
    )
    return replace(plan, thumbnail=next(iter(thumbnail), None))


def _samples(side: Side, shapes: list[Shape]) -> list[tuple[Photo, list[Floats]]]:
    """Noise, with the planes of the picture and of its thumbnail."""
    found = []
    for shape in shapes:
        if max(np.prod(place.after.shape) for place in placed(side.chain.steps, shape)) < 4e6:
            photo = noise(shape, mild=False)
            walk, output = Walk.of(side.chain, photo), _original(side, photo)
            parts = [] if output is None else planes_in(walk, output)
            found += [(photo, parts)] if parts and parts[0].shape[1:] == walk.output_shape else []
    return found


def _closest(side: Side, chain: Chain, samples: Sequence[_Sample]) -> Plan:
    """With the models, and the way to make grey, that come closest to the samples. Resizes are settled one by one."""
    resizes = resizes_of(chain)
    choices = [_models_for(step, takes_floats=takes, keeps_fractions=keeps) for step, takes, keeps in resizes]
    for (resize, *_), models in zip(resizes, choices, strict=True):
        if not models:
            words = resize.shrinking.describe()
            raise UsageError(f"{side.name} cannot be ported, since no port has its resize ({words}).")
    step = first_of(chain.steps, Grey)
    greys = [*GREYS, (*(round(each * 2**16) for each in step.weights), 16)] if step else [()]
    chosen, takes_bgr = [each[0] for each in choices], side.pipeline.input is Input.BGR
    open_ones = [number for number, (each, *_) in enumerate(resizes[:-1]) if not each.model] + [len(resizes) - 1]
    for number in open_ones * min(len(open_ones), 2):
        tried = ([*chosen[:number], model, *chosen[number + 1 :]] for model in choices[number])
        plans = [Plan(each[-1], chain, takes_bgr, grey, tuple(each[:-1])) for each, grey in product(tried, greys)]
        for photo, planes in samples:
            errors = [float(np.abs(_planes(each, photo) - planes).mean()) for each in plans] if plans[1:] else [0.0]
            plans = [each for each, error in zip(plans, errors, strict=True) if error <= min(errors)]
        chosen = [*plans[0].earlier, plans[0].model]
    return plans[0]


def _models_for(step: Resize, *, takes_floats: bool, keeps_fractions: bool) -> list[IntegerModel]:
    convention = step.shrinking
    has_table = convention.shrinking_positions.phases
    if convention.measured or has_table or convention.light != "encoded" or (takes_floats and not keeps_fractions):
        return []
    gaps = [convention.reduction.gap] if convention.reduction else []
    models = with_gaps(filter(None, (step.model, *(named.model for named in integer_models(3)))), gaps)
    if keeps_fractions:
        models = [each for each in models if each.picks and convention.kernel == "nearest"]
    return list(dict.fromkeys([*models, *in_floats(convention)]))


def _planes(plan: Plan, photo: Photo) -> Floats:
    """What the port makes of the photo, but that each resize is rounded."""
    assert plan.chain is not None
    planes, resizes = planar(photo.pixels), iter(plan.resizes)
    for place in placed(plan.chain.settled_steps, photo.shape):
        step = place.step
        if isinstance(step, OwnStatistics):
            step = step.taken_from(planar(photo.pixels) if step.of_input else planes)
        if isinstance(step, Grey):
            planes = np.floor(np.tensordot(plan.grey[:3], planes, 1) / 2 ** plan.grey[3] + 0.5)[None]
        elif isinstance(step, Resize):
            planes = predict_levels(next(resizes).model, np.ascontiguousarray(planes), place.after.shape)
        else:
            planes = step.applied(planes, place)
    return planes


def _original(side: Side, photo: Photo) -> Image | None:
    """None if it fails, or divides by 0."""
    output = side.output(side.main, photo.pixels)
    return output if output is not None and np.isfinite(output.astype(np.float32)).all() else None


def _tolerance(plan: Plan, photo: Photo) -> float:
    """In the output's units: the rounding of its floats, and that of the steps which are done in floats."""
    assert plan.chain is not None
    gain, offset = np.array(plan.chain.normalize.gain), np.array(plan.chain.normalize.offset)
    dtype, walk = plan.chain.layout.dtype, Walk.of(plan.chain, photo)
    peak = float(np.abs([offset, offset + 255 * gain, 255 * gain]).max())
    own = _ROUNDINGS * unit_roundoff(dtype if "16" in dtype else "float32") * peak if dtype in FLOATS else 0.0
    levels = walk.prediction.bound(walk.source).widest if any(each.keeps_fractions for each in plan.resizes) else 0.0
    for step, before, _ in walk.places[walk.chain.resize_index :]:
        if isinstance(step, Curve):
            ends = step.but(rounding="none").applied(np.array([[[0, levels], [255 - levels, 255.0]]]))
            levels = max(levels, float(np.diff(ends).max())) + _ON_A_CURVE
        elif isinstance(step, OwnStatistics):  # a float32 sum is rounded at each pixel, and the errors cancel in part
            roundings = np.prod(photo.shape if step.of_input else before.shape) ** 0.75 + _ROUNDINGS
            levels = (2 * levels + min(255 * roundings * unit_roundoff("float32"), _IN_A_SUM)) * max(step.factor)
    return max(own + levels * float(np.abs(gain).max()), _tolerance(plan.thumbnail, photo) if plan.thumbnail else 0.0)


def _input_of_vector(plan: Plan, shape: Shape) -> Photo:
    given = vectors.noise((*shape, 3))
    return Photo(given[:, :, ::-1].copy() if plan.takes_bgr else given)


def _vectors(side: Side, plan: Plan, shapes: list[Shape]) -> list[str]:
    found = []
    for shape in shapes:
        photo = _input_of_vector(plan, shape)
        if (output := _original(side, photo)) is not None:
            size = Walk.of(side.chain, photo).output_shape
            found.append(vectors.vector(photo.pixels, size, output, _tolerance(plan, photo)))
    return found


def _outcomes(
    session: PipelineSession, plan: Plan, sources: list[Source], vector_shapes: list[Shape], setup: str
) -> Iterator[PortedCase]:
    """On a vector's size its noise counts too, so that a port which would fail its own test is not called equal."""
    (side,) = session.sides
    code = Code(setup, "out = function(image[:, :, ::-1].copy())" if plan.takes_bgr else "out = function(image)")
    with closing(PipelineProcess(side.process.timeout, None)) as process:

        def outcome(label: str, photo: Photo) -> PortedCase:
            ported, original = process.start_call(code, photo.pixels), _original(side, photo)
            return PortedCase.of(label, original, ported.result(), _tolerance(plan, photo))

        for given in photos(session, sources):
            found = outcome(given.label, given.photo)
            if found.is_equal and given.source in vector_shapes:
                on_noise = outcome(f"noise of {given.label}", _input_of_vector(plan, given.photo.shape))
                found = found if on_noise.is_equal or on_noise.largest is None else on_noise
            yield found
            session.advance(len(sources))
