"""The library calls that equal a resizer, the best first."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from resizecheck.adapters import registry
from resizecheck.adapters.plugins import AdapterError
from resizecheck.base.result_parts import Unavailable
from resizecheck.base.verdicts import NO_IMAGE, Verdict, counts_in_order, up_to, worst
from resizecheck.oracles.input_image import InputFormat
from resizecheck.reports.summary import commonest
from resizecheck.resizers.library_call import LibraryCall
from resizecheck.resizers.resizer import Resizer
from resizecheck.resizers.screening import Screen
from resizecheck.resizers.subject import NEWEST, Subject
from resizecheck.results import Command, Equivalent, Results, Row
from resizecheck.session.options import RunSettings
from resizecheck.session.session import Session, locate

_SAME = up_to(Verdict.TIE)


def equal_calls(session: Session, running: RunSettings) -> Results:
    """The session's one subject against the calls of every library that promise the same."""
    (subject,) = session.subjects
    screen, shortlist = Screen(subject, session.selection, session.cases), list[Resizer]()
    for name in registry():
        try:
            adapter = LibraryCall(name, "").adapter
            is_wanted = adapter.in_searches or any(
                each.resizer.library == name for each in (subject, *subject.behaves_as)
            )
            shortlist += screen.same(adapter, NEWEST) if is_wanted else []
        except AdapterError as error:
            session = session.with_unavailable(Unavailable(name, str(error), asked=False))
    return against_each(session, locate(shortlist, running), Command.IDENTIFY)


def against_each(session: Session, resizers: Sequence[Resizer], command: Command) -> Results:
    """The session's one subject against each of these, best first. Cases that the subject fails are left out."""
    session = session.with_resizers(resizers)
    rows = session.rows(session.job([(0, None), *((0, number) for number in range(1, len(session.subjects)))]))
    taken = [row.dtype for row in rows if row.gave_an_image and not row.is_pair]
    if not taken:
        reason = f"it gave no image on any of these cases ({rows[0].findings[0].cause}). Choose others."
        missing = Unavailable(session.subjects[0].resizer.name, reason, asked=True)
        return session.with_unavailable(missing).results(command)
    rows = [row for row in rows if row.dtype in taken]
    return replace(session.results(command, rows), matches=best_first(session, session.subjects[1:], rows))


def best_first(session: Session, candidates: Sequence[Subject], rows: list[Row]) -> list[Equivalent]:
    """`rows` are those of one subject, against its promise and against each candidate."""
    own = {row.dtype: row for row in rows if not row.is_pair}
    found = [_equivalent(each, rows, own, session) for each in candidates]
    return [each for _, each in sorted(found, key=lambda pair: pair[0])]


def _equivalent(
    candidate: Subject, rows: list[Row], own: dict[str, Row], session: Session
) -> tuple[tuple[object, ...], Equivalent]:
    """With the key that sorts it."""
    rows = [row for row in rows if row.against == candidate.resizer.name]
    by_dtype = {}
    for row in rows:
        counts = by_dtype[row.dtype] = Counter(row.verdicts)
        counts.subtract({verdict: own[row.dtype].verdicts.get(verdict, 0) for verdict in NO_IMAGE})
    verdicts = sum(by_dtype.values(), Counter[str]())
    # The subject's own errors say nothing about the candidate.
    findings = [each for row in rows for each in row.findings if each.verdict not in _SAME and each.verdict in verdicts]
    findings = [f for f in findings if f.verdict != Verdict.ERROR or f.cause_parts[0].side != rows[0].subject]
    # A cause that parts the two conventions says more than a failure on some dtype.
    causes = commonest((each, 1 if each.verdict in NO_IMAGE else each.cases) for each in findings)
    differing = sum(count for verdict, count in verdicts.items() if verdict not in _SAME)
    supported = [row for row in rows if row.verdict != Verdict.UNSUPPORTED]
    found = Equivalent(
        name=candidate.resizer.name,
        equivalent=bool(verdicts) and not differing,
        verdicts=counts_in_order(verdicts),
        worst={dtype: worst(+counts).value for dtype, counts in by_dtype.items()},
        differing={d: sum(n for v, n in (+counts).items() if v not in _SAME) for d, counts in by_dtype.items()},
        largest_error={row.dtype: row.largest_error for row in rows},
        causes=[finding.cause for finding, _ in causes],
        code={row.dtype: _pasteable(candidate, session, row.dtype) for row in supported},
    )
    # Among those that differ, the closest is the one with the least error on the finest type that it takes.
    errors = [(row.dtype != "float32", row.mean_error) for row in supported]
    rare = differing < verdicts.total() / 10
    closeness = (0, differing) if rare else (1, min(errors, default=(True, float("inf"))))
    return (closeness, set(verdicts) != {Verdict.EXACT}, verdicts[Verdict.TIE], len(candidate.resizer.given)), found


def _pasteable(candidate: Subject, session: Session, dtype: str) -> str:
    format = InputFormat.of(session.cases[0], dtype, max(session.selection.channels))._replace(layout="")
    code, target = candidate.code(format), "scale" if format.by_scale else "size"
    axes = ("depth", "height", "width")[-format.rank :]
    about = f'"""image: {" x ".join(axes)} x {format.channels}, {dtype}. {target}: ({", ".join(axes)})."""'
    # A library's own `resize` is imported inside ours, which would otherwise take its name and call itself.
    inside = [line for line in code.setup.splitlines() if line.endswith(" import resize")]
    setup = "\n".join(line for line in code.setup.split("\n") if line not in inside)
    body = textwrap.indent("\n".join([about, *inside, code.body, "return out"]), "    ")
    return f"import numpy as np\n{setup}\n\n\ndef resize(image, {target}):\n{body}\n"
