"""`support`: what a resizer does when it is given each kind of input, whether or not it is declared to take it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from typing_extensions import Unpack

from resizecheck.adapters import registry
from resizecheck.base.causes import NO_CAUSE
from resizecheck.base.errors import UsageError
from resizecheck.base.files import PathName
from resizecheck.base.verdicts import Verdict
from resizecheck.base.wording import sentence
from resizecheck.cases import Case
from resizecheck.cases.case import LAYOUTS
from resizecheck.cases.dtypes import DTYPES, is_available
from resizecheck.commands.reporting import reported
from resizecheck.judge.judgement import Failure
from resizecheck.judge.output import judge_output
from resizecheck.oracles.input_image import InputImage
from resizecheck.reports.folder import delivery
from resizecheck.reports.text import counted
from resizecheck.resizers.names import Names, given_or, listed
from resizecheck.resizers.subject import Subject
from resizecheck.results import OUTCOMES, Command, Outcome, Results, Support
from resizecheck.runner.processes import Processes
from resizecheck.runner.tasks import task
from resizecheck.session.options import RunOptions, chooses_cases, split_options
from resizecheck.session.session import Session, start

_BY_RANK = {1: "9:4 4:9", 2: "7x9:5x4 5x4:11x9", 3: "5x7x9:3x5x4 3x5x4:7x11x9"}
_EMPTY = {"empty input": "0x4:3x3 4x0:3x3", "empty output": "4x4:0x3 4x4:3x0", "empty batch": "4x4:2x2/empty_batch"}


class _Input(NamedTuple):
    name: str
    cases: str = _BY_RANK[2]
    dtype: str = "float32"
    channels: int = 3
    layout: str = ""


def _inputs() -> Iterator[_Input]:
    yield from (_Input(dtype, dtype=dtype) for dtype in DTYPES if is_available(dtype))
    yield from (_Input(counted(count, "channel"), channels=count) for count in (1, 2, 3, 4, 5, 192))
    yield from (_Input(layout, layout=layout) for layout in LAYOUTS[: LAYOUTS.index("threads")])
    yield from (_Input(f"{rank}-D", _BY_RANK[rank]) for rank in (1, 3))
    yield from (_Input(name, cases) for name, cases in _EMPTY.items())


@reported(Command.SUPPORT)
def support(names: Names = (), *, out: PathName | None = None, **options: Unpack[RunOptions]) -> Results:
    """Give each resizer every dtype, channel count, layout, rank and kind of empty input, and record what it does.

    Unlike a sweep, this also tries what a library is declared not to take. `Results.support` has the outcomes.
    """
    if chooses_cases(options):
        raise UsageError("support chooses its own inputs. Leave out the options about cases.")
    selection, running = split_options({**options, "dtypes": "all"})  # type: ignore[typeddict-unknown-key]
    resizers, deliver = given_or(listed(names), registry()), delivery(out)
    with start(resizers, selection, running) as session:
        session = session.with_conventions()
        return deliver(replace(session.results(Command.SUPPORT), support=measured(session, session.subjects)))


def measured(session: Session, subjects: Sequence[Subject]) -> list[Support]:
    return [each for found in session.pool.map(task(_measure, subject) for subject in subjects) for each in found]


def _measure(processes: Processes, subject: Subject) -> list[Support]:
    # A known bug that shows on plain input says nothing about any other.
    general = {key for _, known in _attempts(processes, subject, _Input("plain"), set()) for key in known}
    attempts = ([found for found, _ in _attempts(processes, subject, given, general)] for given in _inputs())
    return [max(each, key=lambda found: OUTCOMES.index(Outcome(found.outcome))) for each in attempts]


def _attempts(
    processes: Processes, subject: Subject, given: _Input, general: set[str]
) -> Iterator[tuple[Support, tuple[str, ...]]]:
    for text in given.cases.split():
        case = Case.parse(f"{text}/{given.layout}" if given.layout else text)
        image = InputImage.generated(case, given.dtype, given.channels)
        program, known = subject.program(image.format), tuple[str, ...]()
        if detail := subject.no_such_call(image.format):
            outcome = Outcome.NO_SUCH_CALL
        else:
            output = processes.aside(subject.resizer, program.code).call(program.code, image.pixels, case)
            judgement = judge_output(image, program.oracle, output).judgement
            cause, known = judgement.cause, judgement.known
            if isinstance(output, Failure) and output.verdict is not Verdict.BUG:
                outcome, cause = Outcome.CRASH if output.crashed else Outcome.REFUSED, output.cause
            elif not isinstance(output, Failure) and not output.size:
                outcome = Outcome.EMPTY_RESULT
            elif judgement.verdict is Verdict.BUG and not (known and set(known) <= general):
                outcome = Outcome.WRONG_RESULT
            else:
                outcome, cause = Outcome.YES, NO_CAUSE
            detail = "it gives zeros, by design" if outcome is Outcome.YES and image.is_empty else sentence(cause)
        yield Support(subject.resizer.name, given.name, outcome.value, not program.refusal_of(image), detail), known
