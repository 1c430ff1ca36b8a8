"""What a resizer does when it is given each kind of input, whether or not it is declared to take it."""

from collections.abc import Iterator
from typing import NamedTuple

from resizecheck.cases import Case
from resizecheck.cases.case import LAYOUTS
from resizecheck.cases.content import image_for
from resizecheck.cases.dtypes import DTYPES, is_available
from resizecheck.judge.output import Failure, judge
from resizecheck.oracles.input_image import Trial
from resizecheck.results import OUTCOMES, Support
from resizecheck.runner.calling import Processes, refusal_of
from resizecheck.runner.job import Subject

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
    yield from (_Input(f"{count} channel{'s' * (count > 1)}", channels=count) for count in (1, 2, 3, 4, 5, 192))
    yield from (_Input(layout, layout=layout) for layout in LAYOUTS[: LAYOUTS.index("threads")])
    yield from (_Input(f"{rank}-D", _BY_RANK[rank]) for rank in (1, 3))
    yield from (_Input(name, cases) for name, cases in _EMPTY.items())


def measure_support(processes: Processes, subject: Subject) -> list[Support]:
    # A known bug that shows on plain input says nothing about any other.
    general = {key for _, known in _attempts(processes, subject, _Input("plain"), set()) for key in known}
    return [
        max((found for found, _ in _attempts(processes, subject, given, general)), key=_badness) for given in _inputs()
    ]


def _badness(found: Support) -> int:
    return OUTCOMES.index(found.outcome)


def _attempts(
    processes: Processes, subject: Subject, given: _Input, general: set[str]
) -> Iterator[tuple[Support, tuple[str, ...]]]:
    for text in given.cases.split():
        case = Case.parse(text + f"/{given.layout}" * bool(given.layout))
        trial = Trial(case, image_for(case, given.dtype, given.channels))
        program, known = subject.program(trial.kind, ledger=True), tuple[str, ...]()
        if detail := subject.no_such_call(trial.kind):
            outcome = "no such call"
        else:
            output = processes.for_call(subject.resizer, program.code, risky=True).call(program.code, trial.image, case)
            judgement = judge(trial, program.expectation, output).judgement
            detail, known = judgement.cause, judgement.known
            if isinstance(output, Failure) and output.verdict != "bug":
                outcome, detail = "crash" if output.crashed else "refused", output.cause
            elif not isinstance(output, Failure) and not output.size:
                outcome = "empty result"
            elif judgement.verdict == "bug" and not (known and set(known) <= general):
                outcome = "wrong result"
            else:
                outcome, detail = "yes", ""
        yield Support(subject.resizer.name, given.name, outcome, not refusal_of(program, trial), detail), known
