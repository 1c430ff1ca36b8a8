"""Findings as a person reads them: each cause once, whichever dtypes and directions show it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from math import prod
from re import findall

from resizecheck.base.causes import Detail
from resizecheck.base.verdicts import FAILURES, Verdict, severity
from resizecheck.base.wording import DIRECTIONS, finding_sentence, listing
from resizecheck.results import ADJOINT, Command, Finding, KnownBugRecord, Results, Row

Hit = tuple[Row, Finding]


@dataclass(frozen=True)
class ListedCause:
    """The findings that have one cause, each with its row."""

    hits: list[Hit]

    @property
    def row(self) -> Row:
        return self.smallest[0]

    @property
    def finding(self) -> Finding:
        return self.smallest[1]

    @property
    def smallest(self) -> Hit:
        """The hit with the smallest case, among those that share their case with the fewest known bugs."""
        return min(self.hits, key=lambda hit: (len(hit[1].known_bugs), _pixels(hit[1].case)))

    @property
    def pictured(self) -> Hit:
        """A hit that has a picture of what is wrong, if any has."""
        return next((hit for hit in self.hits if hit[1].residual), self.smallest)

    @property
    def cases(self) -> int:
        return sum(finding.cases for _, finding in self.hits)

    @property
    def dtypes(self) -> str:
        return listing(list(dict.fromkeys(row.dtype for row, _ in self.hits)))

    @property
    def subjects(self) -> list[str]:
        return list(dict.fromkeys(row.subject for row, _ in self.hits))

    @property
    def largest_error(self) -> float:
        return max(finding.largest_error for _, finding in self.hits)

    @property
    def label(self) -> str:
        finding = self.finding
        return ("known " if finding.known else "NEW " if finding.is_new else "") + finding.verdict

    @property
    def cause(self) -> str:
        """The cause, with its directions if it has any, and only the traits that all its findings have."""
        findings = [finding for _, finding in self.hits]
        if len({each.cause for each in findings}) == 1 or not findings[0].symptom:
            return findings[0].cause
        if findings[0].verdict == Verdict.ROUNDING:  # only that of integers says which side is biased
            return max((each.cause for each in findings), key=len)
        own = [_direction(each) for each in findings]
        directions = [each for each in DIRECTIONS if each in own] if all(own) else []
        traits = [{(part.code, tuple(part.facts)) for part in each.traits} for each in findings if each.traits]
        is_shared = all(each.traits for each in findings)
        return finding_sentence(findings[0].symptom, directions, set.intersection(*traits) if is_shared else ())

    @property
    def at_fault(self) -> list[str]:
        return at_fault(*self.smallest)

    def shows_in(self, bug: KnownBugRecord) -> list[str]:
        """The resizers that have this known bug. The other side of a pair may have another in the same case."""
        sides = (part.side for _, each in self.hits for part in each.cause_parts if bug.title in part.facts)
        return (list(dict.fromkeys(filter(None, sides))) or self.at_fault) if self.row.is_pair else self.subjects

    @property
    def of_gradient(self) -> bool:
        return self.row.against == ADJOINT


def at_fault(row: Row, finding: Finding) -> list[str]:
    """The resizers whose bug it is. A pair's finding names its side."""
    sides = [part.side for part in finding.cause_parts if part.side]
    return list(dict.fromkeys(sides)) or [row.subject]


def _own_findings(results: Results) -> list[Hit]:
    """Bugs and errors, each where it arises: a sweep's pairs only repeat those of their two sides."""
    failures = [(row, finding) for row, finding in results.findings() if finding.verdict in FAILURES]
    return [(row, finding) for row, finding in failures if not row.is_pair or results.kind is not Command.SWEEP]


def each_once(hits: Iterable[Hit]) -> list[ListedCause]:
    """Groups the hits by cause: new bugs first, then the worst."""
    groups: dict[object, list[Hit]] = defaultdict(list)
    for row, finding in hits:
        cause = tuple(part for part in finding.cause_key if part[0] not in DIRECTIONS)
        groups[row.subject, row.against, finding.verdict, finding.known, cause].append((row, finding))
    listed = map(ListedCause, groups.values())
    return sorted(listed, key=lambda each: (not each.finding.is_new, -_rank(each.finding.verdict)))


def new_bugs(results: Results) -> list[ListedCause]:
    return each_once(hit for hit in _own_findings(results) if hit[1].is_new)


def known_bugs(results: Results) -> list[tuple[KnownBugRecord, ListedCause]]:
    """The known bugs that show in this run, each with its findings."""
    found = _own_findings(results)
    listed = ((bug, [hit for hit in found if bug.key in hit[1].known_bugs]) for bug in results.known_bugs)
    return [(bug, ListedCause(hits)) for bug, hits in listed if hits]


def _rank(verdict: str) -> int:
    return -1 if verdict == Verdict.UNSUPPORTED else severity(verdict)


def _direction(finding: Finding) -> Detail | None:
    return next((each for each in DIRECTIONS if any(part.code == each for part in finding.cause_parts)), None)


def _pixels(case: str) -> int:
    return sum(prod(map(int, findall(r"\d{1,9}", part))) for part in case.partition("@")[0].split(":"))
