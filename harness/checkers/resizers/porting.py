"""The port of a resizer."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from resizecheck.base.errors import UsageError
from resizecheck.base.wording import sentence
from resizecheck.cases import Case
from resizecheck.cases.selection import TIERS
from resizecheck.checkers.porting import PortedCase, Request, check_and_write
from resizecheck.fit.arithmetic import NamedModel, closest_model, exact_model
from resizecheck.fit.probes import Observation
from resizecheck.judge.judgement import Failure
from resizecheck.oracles.input_image import InputFormat, InputImage
from resizecheck.ports.fragile_sizes import fragile_cases
from resizecheck.ports.plan import MOST_LENGTH, Language, Plan, in_floats, with_gaps
from resizecheck.ports.vectors import noise, vector
from resizecheck.reference.integer_model import IntegerModel, Summing
from resizecheck.resizers.alike import integer_models
from resizecheck.resizers.functions import Function
from resizecheck.resizers.resizer import Resizer
from resizecheck.resizers.subject import Subject
from resizecheck.results import Command, Port, Results
from resizecheck.runner.calling import Calls
from resizecheck.runner.job import Job
from resizecheck.runner.processes import Processes
from resizecheck.runner.tasks import task
from resizecheck.session.fitting import on_arithmetic_probes
from resizecheck.session.options import Options, split_options, with_own_cases
from resizecheck.session.session import Session, start

_VECTORS = "7x5:3x11 5x9:12x4 13x11:4x5 8x6:4x3 2x2:141x47 40x23:9x23 9x23:9x10 6x7:6x7 96x80:3x4 480x640:224x224"
_USUAL_GAPS = [1.0, 1.5, 2.0, 2.5, 3.0, 4.0]
_STRONG_SHRINK = Case((245, 331), (20, 21))  # each of those gaps gives a reduction other blocks here


def port(resizer: Resizer, language: Language, folder: Path, options: Options) -> Results:
    given = with_own_cases([resizer], options) | {"dtypes": options.get("dtypes") or "uint8"}
    if not any(given.get(each) for each in ("sizes", "cases", "quick", "square")):
        given |= {"quick": True, "cases": TIERS["real"].split()}
    selection, running = split_options(Options(channels="1,3,4") | given)
    cases = selection.expand()
    if selection.dtypes != ("uint8",) or not all(case.is_ordinary and case.size for case in cases):
        raise UsageError("a port takes 2-D uint8 images and an output size. Leave out the other kinds of case.")
    if max(max(*case.shape, *case.rough_size) for case in cases) > MOST_LENGTH:
        raise UsageError(f"a port takes lengths up to {MOST_LENGTH:,}. Choose smaller cases.")
    only_case = cases[0] if language is Language.ONNX and len(cases) == 1 else None
    request = Request(language, folder, only_case, selection.channels[0] if len(selection.channels) == 1 else None)
    if resizer.is_own_code and not only_case:  # the port takes any size, and such code may branch on it
        selection = selection.with_everyday_cases(large=True)
    with start([resizer], selection, running) as session:
        if not session.subjects:
            return session.results(Command.PORT)
        session = session.with_cases_from_code().with_conventions()
        record = _port(session, request)
        return replace(session.results(Command.PORT), port=record)


def _port(session: Session, request: Request) -> Port:
    (subject,), job, selection = session.subjects, session.job(), session.selection
    plan = session.pool.run(task(_plan_for, job))
    usual = [*map(Case.parse, _VECTORS.split()), *fragile_cases(plan.model, request.language)]
    own = [request.case] if request.case else usual
    vectors = session.pool.run(task(_vectors, job, own))

    def check(setup: str) -> Iterator[PortedCase]:
        both = replace(job, subjects=(subject, Subject.of(Function("py", "port", setup=setup), None)))
        cases = list(dict.fromkeys([*session.cases, *own]))
        for outcomes in session.over_cases(both, cases, lambda chunk: task(_outcomes, both, chunk)):
            yield from outcomes

    build = session.builds()[subject.resizer.library_name]
    releases = {subject.resizer.library: build["version"]} if subject.resizer.promises else build["build"]
    named = [f"the sizes {selection.sizes}"] if selection.sizes else []
    if selection.cases:
        named.append(", ".join(selection.cases) if len(selection.cases) < 4 else f"{len(selection.cases)} larger ones")
    if not request.case:
        named.append("those of the test vectors")
    record = Port(
        name=subject.resizer.name,
        language=request.language.value,
        release=", ".join(map(" ".join, releases.items())) + (f" on {build['platform']}" if releases else ""),
        recipe=_recipe(plan),
        inputs=f"{' and '.join(named)}, with {', '.join(map(str, selection.channels))} channels",
        caveats=list(_caveats(subject, plan, releases)),
    )
    return check_and_write(request, plan, record, vectors, check)


def _recipe(plan: Plan) -> str:
    model = plan.model._replace(premultiplied=bool(plan.with_alpha))
    return model.describe() if model.picks else f"{model.kernel}; {model.describe()}"


def _caveats(subject: Subject, plan: Plan, libraries: Iterable[str]) -> Iterator[str]:
    own = subject.integer_model(InputFormat("uint8", 3))
    uses_pillow = subject.resizer.options.get("input") == "pil" or "pillow" in map(str.lower, libraries)
    if plan.with_alpha:
        yield "The last of 2 or 4 channels is alpha, by which the colours are weighted."
    elif uses_pillow and not plan.model.picks:
        advice = ": for that, add ,alpha=true to the name" if "alpha" in subject.resizer.options else ""
        yield f"Each channel is resized on its own. On RGBA and LA images Pillow weights colours by alpha{advice}."
    if not own and subject.resizer.options.get("ipp") is True and subject.resizer.mode == "cubic":
        yield "Intel's closed IPP does this mode here. OpenCV's own code can be ported: add ,ipp=false to the name."


def _plan_for(processes: Processes, job: Job) -> Plan:
    model = _model_for(processes, job)._replace(premultiplied=False)
    return Plan(model, with_alpha=_model_with_alpha(processes, job, model))


def _model_with_alpha(processes: Processes, job: Job, model: IntegerModel) -> IntegerModel | None:
    """Found by trying, since releases of Pillow differ in whether they reduce an image that has alpha."""
    if model.picks or model.summing is not Summing.EACH_PASS:
        return None
    channels = 2 if 2 in job.channels and 4 not in job.channels else 4
    times = max(math.ceil(model.reducing_gap), 2)  # so that it is reduced
    case = Case((11 * times + 1, 15 * times + 2), (5, 7))
    premultiplied = model._replace(premultiplied=True)
    choices = [NamedModel(each, "") for each in (premultiplied, premultiplied._replace(reducing_gap=0.0))]
    found = exact_model(_on_noise(processes, job, case, channels), choices)
    return found.model if found else None


def _on_noise(processes: Processes, job: Job, case: Case, channels: int) -> list[Observation]:
    """Empty if the resizer gives no image of that size."""
    image = InputImage(case, noise((*case.shape, channels)))
    output = Calls(processes, job).one(0, image, image.pixels)
    if isinstance(output, Failure) or output.shape != (*case.rough_size, channels):
        return []
    return [Observation(image, output)]


def _model_for(processes: Processes, job: Job) -> IntegerModel:
    """Its library's own; or else the one that gives its outputs, or comes closest."""
    (subject,), channels = job.subjects, 3 if 3 in job.channels else job.channels[0]
    format = InputFormat("uint8", channels)
    if model := subject.integer_model(format):
        return model
    observations: Sequence[Observation] = on_arithmetic_probes(processes, replace(job, channels=(channels,)))
    if not observations:
        image = InputImage.generated(Case((8, 8), (5, 5)), "uint8", channels)
        failure = Calls(processes, job).one(0, image, image.pixels)
        why = sentence(failure.cause) if isinstance(failure, Failure) else "it returns another shape"
        raise UsageError(f"{subject.resizer.name} gives no image for uint8 ({why}). Port a call that takes uint8.")
    observations = [*_on_noise(processes, job, _STRONG_SHRINK, channels), *observations]
    convention = subject.convention(format)
    gaps = [convention.reduction.gap, *_USUAL_GAPS] if convention.reduction else _USUAL_GAPS
    known = with_gaps((each.model for each in integer_models(channels)), gaps)
    models = [NamedModel(each, "") for each in (*known, *in_floats(convention))]
    return (exact_model(observations, models) or closest_model(observations[:12], models)).model


def _vectors(processes: Processes, job: Job, cases: Sequence[Case]) -> list[str]:
    calls, found = Calls(processes, job), []
    for number, case in enumerate(cases):
        for channels in job.channels if len(cases) == 1 else [job.channels[number % len(job.channels)]]:
            image = InputImage(case, noise((*case.shape, channels)))
            if not isinstance(output := calls.one(0, image, image.pixels), Failure):
                found.append(vector(image.pixels, case.rough_size, output, 0))
    return found


def _outcomes(processes: Processes, job: Job, cases: Sequence[Case]) -> list[PortedCase]:
    return [
        PortedCase.of(f"{image.case} x{image.channels}", original, ported)
        for image, ((_, original), (_, ported)) in Calls(processes, job).outputs(cases)
    ]
