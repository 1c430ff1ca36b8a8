"""Running resizers against their pins. Digests come first; only what they cannot clear is judged."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from resizecheck.base.arrays import Indices
from resizecheck.base.causes import Cause, CauseCode
from resizecheck.base.errors import UsageError
from resizecheck.base.verdicts import Verdict, counts_in_order
from resizecheck.base.wording import sentence
from resizecheck.cases import Case
from resizecheck.pins.digests import Changes, digest_of
from resizecheck.pins.examining import LOW_BITS, Pinned, explain_change
from resizecheck.pins.pin import Pin, Unit, label, units_of
from resizecheck.resizers.subject import Subject
from resizecheck.results import PIN, CausePart, Finding, Row
from resizecheck.runner.calling import Calls
from resizecheck.runner.chunks import chunks, over_chunks
from resizecheck.runner.job import Job
from resizecheck.runner.processes import Processes
from resizecheck.runner.rows import build_rows
from resizecheck.runner.tally import ChunkTally, Tally
from resizecheck.runner.tasks import Task, task
from resizecheck.session.session import Session

_Suspects = dict[Case, dict[tuple[str, int], Pinned]]
"""What the pin holds of each output that may have changed, by case, then dtype and channel count."""


def verify_pins(session: Session, pins: Sequence[Pin]) -> tuple[Session, list[Row]]:
    """The rows of the session's subjects, each against the pin at its place, and the session as they were judged."""
    units = units_of(session.selection)
    for pin in pins:
        if not all(pinned.digests.fits(len(units)) for pinned in pin.dtypes.values()):
            raise UsageError(f"the pin of {pin.name} does not hold the cases that it names. Pin it again.")
    job, advance = session.job(), session.counter(len(session.cases))
    digests: dict[tuple[int, str], list[Indices]] = defaultdict(list)
    for answer in over_chunks(session.pool, job, chunks(session.cases), advance, lambda c: task(_digests, job, c)):
        for key, values in answer.items():
            digests[key].append(np.array(values, np.int64))

    rows, subjects = [], []
    for number, (subject, pin) in enumerate(zip(session.subjects, pins, strict=True)):
        conventions, promises = {d: each.convention for d, each in pin.dtypes.items()}, subject.resizer.promises
        subject = subject if promises else replace(subject, fitted=conventions)
        changes = {d: each.digests.changes(np.concatenate(digests[number, d])) for d, each in pin.dtypes.items()}
        explained = _explain(session, subject, pin, units, changes)
        if _unexplained(explained):
            # It has left the convention that it had. If it now follows another, that names the cause.
            refitted = session.fitted(subject, conventions)
            again = _explain(session, refitted, pin, units, changes)
            if _unexplained(again) < (1 if promises else _unexplained(explained)):
                explained, subject = again, refitted
        subjects.append(subject)
        rows += [_whole_row(subject.resizer.name, d, explained.get(d), pin, units, changes[d]) for d in pin.dtypes]
    return session.with_subjects(subjects), rows


def _digests(processes: Processes, job: Job, cases: Sequence[Case]) -> dict[tuple[int, str], list[int]]:
    """By subject and dtype."""
    digests = defaultdict(list)
    for image, outputs in Calls(processes, job).outputs(cases):
        for number, (_, outcome) in enumerate(outputs):
            digests[number, image.dtype].append(digest_of(outcome))
    return digests


def _judge_suspects(processes: Processes, job: Job, suspects: _Suspects) -> Tally:
    """The job's one subject against its pin."""
    tally = ChunkTally([(0, None)])
    for image, (output,) in Calls(processes, job).outputs(list(suspects)):
        if pinned := suspects[image.case].get((image.dtype, image.channels)):
            tally.add(image, [explain_change(image, *output, pinned)])
    return tally.finish()


def _unexplained(rows: dict[str, Row]) -> int:
    return sum(finding.cases for row in rows.values() for finding in row.findings if finding.is_new)


def _explain(
    session: Session, subject: Subject, pin: Pin, units: Sequence[Unit], changes: dict[str, Changes]
) -> dict[str, Row]:
    """A row for each dtype that has suspect cases, over just those."""
    suspects: _Suspects = defaultdict(dict)
    for dtype, (suspect, certain) in changes.items():
        pinned = pin.dtypes[dtype]
        for number in np.flatnonzero(suspect).tolist():
            case, channels = unit = units[number]
            suspects[case][dtype, channels] = Pinned(
                pinned.convention_for(case),
                pin.behaviours[dtype][number],
                pinned.samples.get(label(unit)),
                bool(certain[number]),
            )

    def task_for(chunk: Sequence[Case]) -> Task[Tally]:
        return task(_judge_suspects, job, {case: suspects[case] for case in chunk})

    job = Job((subject,), ((0, None),), tuple(changes), session.selection.channels)
    cases = [case for case in session.cases if case in suspects]
    total = Tally.of(over_chunks(session.pool, job, chunks(cases), session.counter(len(cases)), task_for))
    return {row.dtype: row for row in build_rows(job, total)}


def _whole_row(name: str, dtype: str, part: Row | None, pin: Pin, units: Sequence[Unit], changes: Changes) -> Row:
    """The row over all cases, with the rounding changes that the digests are too short to show."""
    if part is None:
        return Row(name, PIN, dtype, len(units), {Verdict.EXACT.value: len(units)}, [], changed=0)
    verdicts, findings = dict(part.verdicts), list(part.findings)
    unseen, width = verdicts.pop(Verdict.EXACT, 0), pin.dtypes[dtype].digests.width
    hidden = min(round(verdicts.get(Verdict.ROUNDING, 0) / (2**width - 1)), unseen) if width else 0
    if not verdicts:
        # Whatever goes beyond rounding shows without digests, so this is rounding unless there can be none.
        verdict, cause = (
            (Verdict.ROUNDING, LOW_BITS)
            if width and not changes.certain.any()
            else (Verdict.BUG, Cause(CauseCode.NOT_DETERMINISTIC))
        )
        case, channels = units[int(changes.suspect.argmax())]
        finding = Finding(verdict.value, sentence(cause), known=False, case=str(case), channels=channels)
        finding = replace(finding, cause_code=cause.first_named.value, cause_parts=CausePart.all_of(cause))
        verdicts[verdict], findings = 1, [finding]
    elif hidden:
        verdicts[Verdict.ROUNDING] += hidden
        findings = [
            replace(each, cases=each.cases + hidden) if each.verdict == Verdict.ROUNDING else each for each in findings
        ]
    changed = sum(verdicts.values())
    verdicts[Verdict.EXACT] = len(units) - changed
    return replace(
        part,
        against=PIN,
        cases=len(units),
        verdicts=counts_in_order(verdicts),
        findings=findings,
        mean_error=part.mean_error * part.cases / len(units),
        mean_signed_error=part.mean_signed_error * part.cases / len(units),
        changed=changed,
        changed_is_estimate=bool(
            width and unseen and verdicts.get(Verdict.ROUNDING) and verdicts[Verdict.ROUNDING] * 100 > 2**width
        ),
    )
