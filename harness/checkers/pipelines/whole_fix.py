"""One whole function that takes what the second pipeline takes, and gives what the first gives.

It is written from the first's steps: with the second's own libraries if a call of theirs is equal, else with the
first's, else as a port in NumPy. It is then compared with the first like any pipeline, on sizes that the run did not
have, and is offered only if no more than rounding is left.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from textwrap import indent

from resizecheck.adapters.pipelines import Input
from resizecheck.base.causes import CauseCode
from resizecheck.base.errors import UsageError
from resizecheck.base.verdicts import Verdict, severity
from resizecheck.base.wording import listing
from resizecheck.cases.photos import SCENES, parse_shapes
from resizecheck.cases.sources import Source, label_of, shapes_among
from resizecheck.checkers.pipelines.files import usual_files
from resizecheck.checkers.pipelines.inputs import GivenPhoto
from resizecheck.checkers.pipelines.loading import NotUsableError
from resizecheck.checkers.pipelines.loading_fixes import reading_lines
from resizecheck.checkers.pipelines.pairs import Compared, counted
from resizecheck.checkers.pipelines.porting import numpy_port
from resizecheck.checkers.pipelines.session import PipelineSession
from resizecheck.checkers.pipelines.side import Answers, Side
from resizecheck.checkers.pipelines.usual_inputs import are_confirmed, tallied
from resizecheck.judge.judgement import Failure
from resizecheck.resizers.pipelines import WORD, PipelineObject
from resizecheck.results import Fix
from resizecheck.runner.pipeline_process import PipelineProcess

_FRESH = (
    "353x471 613x409 257x257 1001x1333 1283x719 96x54 29x41 18x18 3x5 41x333 610x47 446x448 1500x2000 2503x1667 "
    "128x192 331x227"
)
_TO_RGB = {
    Input.ARRAY: ("a height x width x 3 array of uint8 RGB", []),
    Input.BGR: ("a height x width x 3 array of uint8 BGR", ["image = np.ascontiguousarray(image[:, :, ::-1])"]),
    Input.TENSOR: ("a 3 x height x width tensor of uint8 RGB", ["image = image.permute(1, 2, 0).contiguous().numpy()"]),
    Input.MASK: ("a height x width array of uint8 labels", ["image = np.dstack([image] * 3)"]),
    Input.RGBA: ("a height x width x 4 array of uint8 RGBA", []),
    Input.PIL: ("a PIL image", []),
    Input.PATH: ("the path of an image file", []),
}
_FILE = '''\
{imports}


{helpers}def preprocess(image):
    """`image` is {taken}."""
{body}
'''


def whole_fix(session: PipelineSession, used: Sequence[Source]) -> Fix:
    """`used` are the inputs of the run."""
    first = session.sides[0]
    targets = first.targets
    first.hand(())
    fix = _without_targets(session, used)
    first.hand(list(targets))
    return fix


def _without_targets(session: PipelineSession, used: Sequence[Source]) -> Fix:
    first, second = session.sides
    alone = replace(session, sides=[first])
    if obstacle := _obstacle(first, second) or (
        "" if are_confirmed(alone) else "the first does not always follow its steps"
    ):
        return Fix(obstacle=obstacle)
    limited = first.pipeline.own_inputs()
    fresh: list[Source] = list(limited) or [
        *(each for each in parse_shapes(_FRESH.split()) if each not in used),
        *SCENES,
    ]
    left = "no library call and no port resizes as the first does"
    for library, code in _candidates(session):
        fix = replace(_checked(alone, second, code, fresh), library=library, are_sizes_fresh=not limited)
        if fix.code:
            return fix
        left = fix.obstacle
    return Fix(obstacle=left)


def _obstacle(first: Side, second: Side) -> str:
    others = [name for name in (*first.first_outputs, *first.optional) if name != first.main]
    if not second.pipeline.is_python:
        return "the second is not Python"
    if first.yuv:
        return "no code is written for frames of video"
    if others:
        return (
            f"the first also returns {listing(others[:6])}, which no steps describe; choose its picture with ,output="
        )
    if first.chain.unconfirmed or first.chain.measured:
        return "not all steps of the first are known"
    return ""


def _candidates(session: PipelineSession) -> Iterator[tuple[str, str]]:
    """Each with the library that resizes in it."""
    first, second = session.sides
    taken, lines = _TO_RGB[second.input]
    lines = [*lines, *reading_lines(session)]
    result = f"return {{{first.main!r}: image}}" if first.main and first.pipeline.output is None else "return image"
    for library in dict.fromkeys([*second.resizing_libraries(), *first.resizing_libraries(), *first.libraries()]):
        if body := first.chain.lines([library]):
            yield library, _file(taken, [*lines, *body, result])
    try:
        port = numpy_port(first)
    except UsageError:
        return
    to_its_order = ["image = np.ascontiguousarray(image[:, :, ::-1])"] * (first.input is Input.BGR)
    helpers = port.replace("def preprocess(", "def _ported(") + "\n\n"
    yield "numpy", _file(taken, [*lines, *to_its_order, "image = _ported(image)", result], helpers)


def _file(taken: str, lines: Sequence[str], helpers: str = "") -> str:
    def is_import(line: str) -> bool:
        return line.startswith(("import ", "from "))

    body = [line for each in lines for line in each.splitlines()]
    imports = {"import numpy as np", *filter(is_import, [*body, *helpers.splitlines()])}
    imports |= {"import math"} if any("math." in each for each in body) else set()
    return _FILE.format(
        imports="\n".join(sorted(imports, key=lambda line: ("__future__" not in line, line.startswith("from"), line))),
        helpers="".join(each for each in helpers.splitlines(keepends=True) if not is_import(each)).lstrip(),
        taken=taken,
        body=indent("\n".join(each for each in body if not is_import(each)), "    "),
    )


def _checked(alone: PipelineSession, second: Side, code: str, sources: list[Source]) -> Fix:
    """It runs in the second's interpreter, and in a new process, where nothing that it needs is imported for it."""
    with closing(PipelineProcess(second.process.timeout, second.pipeline.python)) as process:
        return _checked_in(process, alone, second.input, code, sources)


def _checked_in(
    process: PipelineProcess, alone: PipelineSession, taken: Input, code: str, sources: list[Source]
) -> Fix:
    (first,) = alone.sides
    setup = f"names = {{}}\nexec({code!r}, names)\nfunction = names['preprocess']"
    try:
        fixed = Side(process, PipelineObject(WORD, "fixed.py", setup=setup, input=taken), shapes_among(sources))
    except NotUsableError as error:
        return Fix(obstacle=f"what was written for it does not run: {error}".rstrip("."))
    pair = replace(alone, sides=[first, fixed], progress=None)
    sources = [*sources, *(usual_files(pair.sides) if first.readings else ())]
    row = tallied(pair, lambda: sources, partial(_where_the_first_answers, pair))[0].row(first.name, fixed.name)
    if not row.cases or severity(row.verdict) > severity(Verdict.ROUNDING):
        worst = next((f" on {each.case} ({each.cause})" for each in row.findings), "")
        return Fix(obstacle=f"what was written for it still differs{worst}")
    sizes = list(map(label_of, shapes_among(sources)))
    return Fix(code, verdict=row.verdict, largest_error=row.largest_error, cases=row.cases, sizes=sizes)


def _where_the_first_answers(pair: PipelineSession, given: GivenPhoto, answers: list[Answers]) -> Compared | None:
    is_refused = any(isinstance(each, Failure) and each.cause.code is CauseCode.RAISED for each in answers[0])
    return None if is_refused else counted(pair, given, answers)
