"""Which calls of a sweep can stand in for each other, and what parts the rest."""

from collections import Counter
from typing import NamedTuple

from resizecheck.base.verdicts import FAILURES, Verdict, up_to, worst
from resizecheck.base.wording import TITLES
from resizecheck.results import Results, Row

INTERCHANGEABLE = "the same but for rounding, ties and rare known bugs"
_CLOSE = up_to(Verdict.TIE)


class AgreeingCalls(NamedTuple):
    names: list[str]
    only_on: str
    """The dtype, if they do not agree on all."""


class ModeFamily(NamedTuple):
    """Like modes, such as every library's linear."""

    name: str
    rows: list[Row]
    groups: list[AgreeingCalls]
    """Each has two or more calls, of which every two agree."""
    causes: list[str]
    """What the members differ by, the commonest first."""


def families_of(results: Results) -> list[ModeFamily]:
    """The families in which a pair was compared."""
    families = []
    for name in dict.fromkeys(resizer.family for resizer in results.resizers):
        members = [resizer.name for resizer in results.resizers if resizer.family == name]
        rows = [row for row in results.results if row.subject in members and row.against in members]
        if compared := [row for row in rows if row.verdict != Verdict.UNSUPPORTED]:
            on_all = _groups(members, compared)
            on_floats = _groups(members, [row for row in compared if row.dtype == "float32"])
            groups = [AgreeingCalls(each, "") for each in on_all]
            # A group on float32 says nothing new if one on all dtypes has its calls.
            groups += [AgreeingCalls(own, "float32") for own in on_floats if not any(map(set(own).issubset, on_all))]
            families.append(ModeFamily(name, rows, groups, _causes(compared)))
    return families


def usual_verdict(row: Row) -> str:
    """The worst verdict, leaving out known bugs if they hit under a tenth of the cases."""
    known = sum(finding.cases for finding in row.findings if finding.known)
    if 0 < known < row.cases / 10:
        return worst(each.verdict for each in row.findings if not each.known and each.verdict != Verdict.UNSUPPORTED)
    return row.verdict


def _groups(members: list[str], rows: list[Row]) -> list[list[str]]:
    close = {frozenset((row.subject, row.against)) for row in rows}
    close -= {frozenset((row.subject, row.against)) for row in rows if usual_verdict(row) not in _CLOSE}
    groups: list[list[str]] = []
    for member in members:
        home = next((group for group in groups if all(frozenset((member, other)) in close for other in group)), None)
        if home is None:
            groups.append([member])
        else:
            home.append(member)
    return [group for group in groups if len(group) > 1]


def _causes(rows: list[Row]) -> list[str]:
    counts: Counter[str] = Counter()
    for finding in (finding for row in rows for finding in row.findings):
        if finding.verdict in (Verdict.BORDER, Verdict.CONVENTION):
            counts.update({part.code: finding.cases for part in finding.cause_parts if part.code in TITLES})
        elif finding.verdict in FAILURES:
            counts["known bugs" if finding.known else "new bugs"] += finding.cases
    return [TITLES.get(code, code) for code, _ in counts.most_common()]
