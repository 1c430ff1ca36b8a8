"""Running resizers against their pins. Digests come first; only what they cannot clear is judged."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from resizecheck.base.arrays import Indices
from resizecheck.base.errors import UsageError
from resizecheck.base.verdicts import VERDICTS
from resizecheck.cases import Case
from resizecheck.pins.digests import Changes
from resizecheck.pins.examining import LOW_BITS, Pinned
from resizecheck.pins.pin import Pin, Unit, label, units_of
from resizecheck.results import PIN, Finding, Row
from resizecheck.runner.job import Job, Subject
from resizecheck.runner.rows import build_rows
from resizecheck.runner.run import chunks, over_chunks
from resizecheck.runner.tally import Tally
from resizecheck.session.session import Run

_UNSTEADY = "its output differed from the pin, and on a second call did not: it is not deterministic"


def verify_pins(run: Run, pins: Sequence[Pin]) -> list[Row]:
    """The rows of the run's subjects, each against the pin at its place."""
    selection, units = run.selection, units_of(run.selection)
    for number, (subject, pin) in enumerate(zip(run.subjects, pins, strict=True)):
        if not all(pinned.digests.fits(len(units)) for pinned in pin.dtypes.values()):
            raise UsageError(f"the pin of {pin.name} does not hold the cases that it names. Pin it again.")
        if subject.resizer.is_function:
            run.subjects[number] = replace(subject, fitted={d: each.convention for d, each in pin.dtypes.items()})
    job = Job(tuple(run.subjects), (), selection.dtypes, selection.channels)
    digests: dict[tuple[int, str], list[Indices]] = defaultdict(list)
    for answer in over_chunks(run.pool, job, chunks(run.cases), run.counter(len(run.cases)), "digest"):
        for key, values in answer.items():
            digests[key].append(np.array(values, np.int64))

    rows = []
    for number, pin in enumerate(pins):
        changes = {d: each.digests.changes(np.concatenate(digests[number, d])) for d, each in pin.dtypes.items()}
        explained = _explain(run, run.subjects[number], pin, units, changes)
        if any(finding.is_new for row in explained.values() for finding in row.findings):
            # It has left the convention that it had. If it now follows another, that names the cause.
            refitted = run.fitted(run.subjects[number], {d: each.convention for d, each in pin.dtypes.items()})
            again = _explain(run, refitted, pin, units, changes)
            if _unexplained(again) < _unexplained(explained) and (
                pin.name.startswith("py:") or not _unexplained(again)
            ):
                explained, run.subjects[number] = again, refitted
        name = run.subjects[number].resizer.name
        rows += [_whole_row(name, dtype, explained.get(dtype), pin, units, changes[dtype]) for dtype in pin.dtypes]
    return rows


def _unexplained(rows: dict[str, Row]) -> int:
    return sum(finding.cases for row in rows.values() for finding in row.findings if finding.is_new)


def _explain(
    run: Run, subject: Subject, pin: Pin, units: Sequence[Unit], changes: dict[str, Changes]
) -> dict[str, Row]:
    """A row for each dtype that has suspect cases, over just those."""
    suspects: dict[Case, dict[tuple[Case, str, int], Pinned]] = defaultdict(dict)
    for dtype, (suspect, certain) in changes.items():
        pinned = pin.dtypes[dtype]
        for number in np.flatnonzero(suspect).tolist():
            case, channels = unit = units[number]
            suspects[case][case, dtype, channels] = Pinned(
                pinned.convention_for(case),
                pin.behaviours[dtype][number],
                pinned.samples.get(label(unit)),
                bool(certain[number]),
            )

    def for_chunk(chunk: Sequence[Case]) -> tuple[object, ...]:
        return ({key: each for case in chunk for key, each in suspects[case].items()},)

    job, total = Job((subject,), ((0, None),), tuple(changes), run.selection.channels), Tally()
    cases = [case for case in run.cases if case in suspects]
    for tally in over_chunks(run.pool, job, chunks(cases), run.counter(len(cases)), "explain", for_chunk):
        total.absorb(tally)
    return {row.dtype: row for row in build_rows(job, total)}


def _whole_row(name: str, dtype: str, part: Row | None, pin: Pin, units: Sequence[Unit], changes: Changes) -> Row:
    """The row over all cases, with the rounding changes that the digests are too short to show."""
    if part is None:
        return Row(name, PIN, dtype, len(units), {"exact": len(units)}, [], changed=0)
    verdicts, findings = dict(part.verdicts), list(part.findings)
    unseen, width = verdicts.pop("exact", 0), pin.dtypes[dtype].digests.width
    hidden = min(round(verdicts.get("rounding", 0) / (2**width - 1)), unseen) if width else 0
    if not verdicts:
        # Whatever goes beyond rounding shows without digests, so this is rounding unless there can be none.
        verdict, cause = ("rounding", LOW_BITS) if width and not changes.certain.any() else ("bug", _UNSTEADY)
        case, channels = units[int(changes.suspect.argmax())]
        verdicts[verdict], findings = 1, [Finding(verdict, cause, known=False, case=str(case), channels=channels)]
    elif hidden:
        verdicts["rounding"] += hidden
        findings = [
            replace(each, cases=each.cases + hidden) if each.verdict == "rounding" else each for each in findings
        ]
    changed = sum(verdicts.values())
    verdicts["exact"] = len(units) - changed
    return replace(
        part,
        against=PIN,
        cases=len(units),
        verdicts={verdict: verdicts[verdict] for verdict in VERDICTS if verdicts.get(verdict)},
        findings=findings,
        mean_error=part.mean_error * part.cases / len(units),
        mean_signed_error=part.mean_signed_error * part.cases / len(units),
        changed=changed,
        changed_is_estimate=bool(
            width and unseen and verdicts.get("rounding") and verdicts["rounding"] * 100 > 2**width
        ),
    )
