"""Resizers against their pins. Digests come first; only what they cannot clear is judged."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from resizecheck.base.arrays import Indices
from resizecheck.base.causes import Cause, CauseCode
from resizecheck.base.errors import UsageError
from resizecheck.base.result_parts import Unavailable
from resizecheck.base.verdicts import Verdict, counts_in_order
from resizecheck.base.wording import sentence
from resizecheck.cases import Case
from resizecheck.cases.selection import Selection
from resizecheck.checkers.gate import Gate
from resizecheck.checkers.resizers.beyond_pin import with_new_sizes
from resizecheck.pins.digests import Changes, digests_on
from resizecheck.pins.examining import LOW_BITS, Pinned, explain_change
from resizecheck.pins.gaps import gaps_of
from resizecheck.pins.packing import Unit
from resizecheck.pins.sweeps import PinnedSweep, SweepPin, label, units_of
from resizecheck.resizers.resizer import Requested, Resizer
from resizecheck.resizers.subject import Subject
from resizecheck.results import PIN, CausePart, Command, Finding, Results, Row
from resizecheck.runner.calling import Calls
from resizecheck.runner.chunk_tally import ChunkTally
from resizecheck.runner.job import Job
from resizecheck.runner.processes import Processes
from resizecheck.runner.rows import build_rows
from resizecheck.runner.tally import Tally
from resizecheck.runner.tasks import task
from resizecheck.session.options import (
    RunSettings,
)
from resizecheck.session.session import Session, start

_Suspects = dict[Case, dict[tuple[str, int], Pinned]]
"""What the pin holds of each output that may have changed, by case, then dtype and channel count."""


def verify(pinned: Sequence[tuple[Resizer, SweepPin]], running: RunSettings, folder: Path, gate: Gate) -> list[Results]:
    """The gate is applied to its rows afterwards."""
    groups: dict[Selection, dict[Resizer, SweepPin]] = defaultdict(dict)
    for resizer, pin in pinned:
        groups[pin.held.selection][replace(resizer, requested=Requested.MODE, for_drift=True)] = pin
    return [_verify_group(members, selection, running) for selection, members in groups.items()]


def _verify_group(members: Mapping[Resizer, SweepPin], selection: Selection, running: RunSettings) -> Results:
    by_name = {resizer.name: pin for resizer, pin in members.items()}
    refusals = {pin.name: refusal for pin in members.values() if (refusal := gaps_of(pin).refusal)}
    reason = "its pin cannot show a change. When it was recorded, {} Then pin it again."
    with start([each for each, pin in members.items() if pin.name not in refusals], selection, running) as session:
        pins = [by_name[subject.resizer.name] for subject in session.subjects]
        session = session.with_unavailable(
            *(Unavailable(n, reason.format(why), asked=True) for n, why in refusals.items())
        )
        session, rows = _verify_pins(session, pins)
        results = session.results(Command.VERIFY, rows)
    warnings = list(results.warnings)
    for pin in pins:
        warnings += filter(None, [gaps_of(pin).warning])
        for key in pin.held.unknown_keys():
            warnings.append(
                f"the pin of {pin.name} names the known bug {key}, which this release does not have, so a change in "
                "those cases cannot be explained. Upgrade resizecheck, or pin it again."
            )
    return replace(results, warnings=warnings)


def _verify_pins(session: Session, pins: Sequence[SweepPin]) -> tuple[Session, list[Row]]:
    """The rows of the session's subjects, each against the pin at its place, and the session as they were judged."""
    units = units_of(session.selection)
    for one in pins:
        if not all(pinned.digests.fits(len(units)) for pinned in one.held.dtypes.values()):
            raise UsageError(f"the pin of {one.name} does not hold the cases that it names. Pin it again.")
    job = session.job()
    digests: dict[tuple[int, str], list[Indices]] = defaultdict(list)
    for answer in session.over_cases(job, session.cases, lambda chunk: task(digests_on, job, chunk)):
        for key, values in answer.items():
            digests[key].append(np.array(values, np.int64))

    rows, subjects, missing = list[Row](), list[Subject](), list[Unavailable]()
    for number, (subject, pin) in enumerate(zip(session.subjects, (each.held for each in pins), strict=True)):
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
        own = [_whole_row(subject.resizer.name, d, explained.get(d), pin, units, changes[d]) for d in pin.dtypes]
        own, unchecked = with_new_sizes(session, subject, pin, own)
        rows, missing = rows + own, missing + unchecked
    return session.with_subjects(subjects).with_unavailable(*missing), rows


def _judge_suspects(processes: Processes, job: Job, suspects: _Suspects) -> Tally:
    """The job's one subject against its pin."""
    tally = ChunkTally([(0, None)])
    for image, (output,) in Calls(processes, job).outputs(list(suspects)):
        if pinned := suspects[image.case].get((image.dtype, image.channels)):
            tally.add(image, [explain_change(image, *output, pinned)], [[output[1]]])
    return tally.finish()


def _unexplained(rows: dict[str, Row]) -> int:
    return sum(finding.cases for row in rows.values() for finding in row.findings if finding.is_new)


def _explain(
    session: Session, subject: Subject, pin: PinnedSweep, units: Sequence[Unit], changes: dict[str, Changes]
) -> dict[str, Row]:
    """A row for each dtype that has suspect cases, over just those."""
    suspects: _Suspects = defaultdict(dict)
    for dtype, (suspect, certain) in changes.items():
        pinned = pin.dtypes[dtype]
        for number in np.flatnonzero(suspect).tolist():
            case, channels = unit = units[number]
            behaviour, sample = pin.behaviours[dtype][number], pinned.samples.get(label(unit))
            held = Pinned(pinned.convention_for(case), behaviour, sample, bool(certain[number]))
            suspects[case][dtype, channels] = held

    job = Job((subject,), ((0, None),), tuple(changes), session.selection.channels)
    cases = [case for case in session.cases if case in suspects]
    tallies = session.over_cases(job, cases, lambda chunk: task(_judge_suspects, job, {c: suspects[c] for c in chunk}))
    return {row.dtype: row for row in build_rows(job, Tally.of(tallies))}


def _whole_row(
    name: str, dtype: str, part: Row | None, pin: PinnedSweep, units: Sequence[Unit], changes: Changes
) -> Row:
    """The row over all cases, with the rounding changes that the digests are too short to show."""
    if part is None:
        return Row(name, PIN, dtype, len(units), {Verdict.EXACT.value: len(units)}, [], changed=0)
    verdicts, findings = dict(part.verdicts), list(part.findings)
    unseen, width = verdicts.pop(Verdict.EXACT, 0), pin.dtypes[dtype].digests.width
    hidden = min(round(verdicts.get(Verdict.ROUNDING, 0) / (2**width - 1)), unseen) if width else 0
    if not verdicts:
        # Whatever goes beyond rounding shows without digests, so this is rounding unless there can be none.
        is_rounding = width and not changes.certain.any()
        verdict = Verdict.ROUNDING if is_rounding else Verdict.BUG
        cause = LOW_BITS if is_rounding else Cause(CauseCode.NOT_DETERMINISTIC)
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
        changed_is_estimate=bool(width and unseen and verdicts.get(Verdict.ROUNDING, 0) * 100 > 2**width),
    )
