"""The sizes that a function's code names now, and did not when it was pinned. No stored output speaks for those."""

from collections import Counter
from dataclasses import replace
from itertools import product

from resizecheck.base.causes import Cause, Detail
from resizecheck.base.result_parts import Unavailable
from resizecheck.base.verdicts import Verdict, counts_in_order
from resizecheck.base.wording import sentence
from resizecheck.pins.coverage import covers
from resizecheck.pins.gaps import cannot_vouch
from resizecheck.pins.sweeps import PinnedSweep, units_of
from resizecheck.resizers.subject import Subject
from resizecheck.results import CausePart, Finding, Row
from resizecheck.session.session import Session

_AT_NEW_SIZE = Cause(Detail.AT_NEW_SIZE)


def with_new_sizes(
    session: Session, subject: Subject, pin: PinnedSweep, rows: list[Row]
) -> tuple[list[Row], list[Unavailable]]:
    """They are held to the pinned convention. A pin on chosen sizes, or from an earlier release, has only its own."""
    if not (subject.resizer.is_own_code and covers(pin.selection, pin.selection.with_everyday_cases(large=True))):
        return rows, []
    alone, pinned = session.with_subjects([subject]), set(session.cases)
    if not (cases := [case for case in alone.with_cases_from_code().cases if case not in pinned]):
        return rows, []
    conventions = {dtype: each.convention for dtype, each in pin.dtypes.items()}
    alone = replace(alone, subjects=(session.fitted(subject, conventions),), cases=cases)
    by_dtype, doubted = {row.dtype: row for row in rows}, []
    for dtype, channels in product(pin.dtypes, pin.selection.channels):
        if (before := _outcomes(pin, dtype, channels)) == {Verdict.ERROR}:  # it never took such input
            continue
        (row,) = alone.rows(replace(alone.job([(0, None)]), dtypes=(dtype,), channels=(channels,)))
        new = [each for each in row.findings if each.is_new]
        # What was unexplained, or raised, on pinned cases too may be a change or not.
        doubted += [each.case for each in new if each.verdict in before]
        by_dtype[dtype] = _with(by_dtype[dtype], [each for each in new if each.verdict not in before])
    missing = [Unavailable(subject.resizer.name, cannot_vouch(case), asked=True) for case in doubted[:1]]
    return list(by_dtype.values()), missing


def _outcomes(pin: PinnedSweep, dtype: str, channels: int) -> set[str]:
    """The verdicts of the pinned outputs that nothing explains, with `exact` for the others."""
    behaviours = zip(units_of(pin.selection), pin.behaviours[dtype], strict=True)
    own = (each for (_, count), each in behaviours if count == channels)
    return {each.failure or Verdict.BUG if each.digest and not each.known else Verdict.EXACT for each in own}


def _with(row: Row, findings: list[Finding]) -> Row:
    verdicts, placed = Counter(row.verdicts), []
    for each in findings:
        verdicts[each.verdict] += each.cases
        parts = [*CausePart.all_of(_AT_NEW_SIZE), *each.cause_parts]
        placed.append(replace(each, cause=f"{sentence(_AT_NEW_SIZE)}: {each.cause}", cause_parts=parts))
    added = sum(each.cases for each in findings)
    row = replace(row, verdicts=counts_in_order(verdicts), findings=placed + row.findings)
    return replace(row, cases=row.cases + added, changed=(row.changed or 0) + added)
