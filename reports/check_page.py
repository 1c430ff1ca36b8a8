"""What the page of a sweep, a comparison or a drift check shows. pages/check.html lays it out."""

from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

from resizecheck.base.causes import CauseCode
from resizecheck.base.result_parts import MAP_VERDICTS
from resizecheck.base.verdicts import FAILURES, NO_IMAGE, Verdict, worst
from resizecheck.base.wording import SENTENCES, TWO_SIDED
from resizecheck.reports import drift, summary
from resizecheck.reports.colours import COLOURS
from resizecheck.reports.console import Display
from resizecheck.reports.families import INTERCHANGEABLE, families_of
from resizecheck.reports.listed import ListedCause, at_fault, known_bugs, new_bugs
from resizecheck.reports.meanings import CAUSE_MEANINGS
from resizecheck.reports.text import counted, error
from resizecheck.reports.upstream import whereabouts
from resizecheck.results import ADJOINT, PROMISE, Command, Finding, Results, Row

_TITLES = {PROMISE: "its promise", ADJOINT: "its forward pass"}
_EARLIER = "its earlier self"
_BUG_LABELS = {"bug": "new bug", "known": "known bug", "theirs": "the other's bug"}
_IN_ORDER = (*TWO_SIDED, CauseCode.FIRST_PASS)
_UNSEEN = 0.05  # of a kernel's peak


class Cell(NamedTuple):
    colour: str
    """A key of `COLOURS`, or `theirs` for a bug of the resizer in the column."""
    label: str
    note: str
    """For a bug: its cases, and the worst of the others."""
    largest: str
    """The largest error in any case of the row."""


class Matrix(NamedTuple):
    family: str
    dtype: str
    columns: list[str]
    rows: list[tuple[str, list[Cell | None]]]


class Perspective(NamedTuple):
    """A row of the results as one of its sides sees it. A pair has two."""

    resizer: str
    against: str
    number: int


def content_of(results: Results) -> dict[str, Any]:
    views = _views(results)
    return {
        "headline": summary.with_incompleteness(results, (drift if results.is_drift else summary).headline(results)),
        "scope": "" if results.is_drift else summary.scope(results),
        "opening": drift.describe(results).blocks if results.is_drift else summary.notes(results),
        "new_bugs": [] if results.is_drift else [_new_bug(results, each) for each in new_bugs(results)],
        "known_bugs": [] if results.is_drift else _known_bugs(results),
        "whereabouts": {bug.key: (bug.title, whereabouts(bug)) for bug in results.known_bugs if whereabouts(bug)},
        "families": families_of(results) if results.kind is Command.SWEEP else [],
        "interchangeable": INTERCHANGEABLE,
        "matrices": _matrices(results, views),
        "data": {
            "lengths": results.map_lengths,
            "verdicts": MAP_VERDICTS,
            "colours": COLOURS,
            "resizers": [{"name": e.name, "promise": e.convention, "kernel": e.kernel} for e in results.resizers],
            "views": [each._asdict() for each in views],
            "first": views.index(max(views, key=lambda each: _urgency(results, each))),
            "rows": [_details(results, row) for row in results.results],
        },
    }


def _new_bug(results: Results, bug: ListedCause) -> dict[str, Any]:
    picture = Display().text_of(summary.residual_blocks(results, *bug.pictured))
    return {"text": summary.new_line(bug), "picture": picture, "script": bug.finding.script}


def _known_bugs(results: Results) -> list[dict[str, Any]]:
    return [
        {
            "title": bug.title,
            "whereabouts": whereabouts(bug),
            "names": listed.shows_in(bug),
            "text": f"{bug.hits} {summary.extent(listed)}",
            "script": listed.finding.script,
        }
        for bug, listed in known_bugs(results)
    ]


def _views(results: Results) -> list[Perspective]:
    views = []
    for number, row in enumerate(results.results):
        if results.is_drift:
            views.append(Perspective(row.subject, _EARLIER, number))
        elif row.is_pair:
            views += [Perspective(row.subject, row.against, number), Perspective(row.against, row.subject, number)]
        else:
            views.append(Perspective(row.subject, _TITLES[row.against], number))
    return views


def _urgency(results: Results, view: Perspective) -> tuple[bool, ...]:
    """The page opens on a new bug, or else on a difference that is no bug, and that its kernels show if any do."""
    row = results.results[view.number]
    is_new = any(each.is_new and _is_own(row, each, view.resizer) for each in row.findings)
    differs = bool(row.changed) or row.verdict in (Verdict.BORDER, Verdict.CONVENTION)
    return is_new, differs, row.is_pair, differs and _kernels_differ(results, row)


def _kernels_differ(results: Results, row: Row) -> bool:
    """Whether it is a pair whose two curves can be told apart when they are drawn."""
    kernels = [each.kernel for each in results.resizers if each.name in (row.subject, row.against)]
    curves = [" ".join(each.values()).split() for each in kernels]
    return len(curves) == 2 and any(abs(float(a) - float(b)) > _UNSEEN for a, b in zip(*curves, strict=False))


def _matrices(results: Results, views: list[Perspective]) -> list[Matrix]:
    families = {each.name: each.family for each in results.resizers} if results.kind is Command.SWEEP else {}
    groups: dict[tuple[str, str], dict[tuple[str, str], Cell]] = {}
    for view in views:
        row = results.results[view.number]
        cells = groups.setdefault((families.get(view.resizer, ""), row.dtype), {})
        cells[view.resizer, view.against] = _cell(row, view.resizer)
    matrices = []
    for (family, dtype), cells in groups.items():
        names, used = list(dict.fromkeys(name for name, _ in cells)), {column for _, column in cells}
        columns = [each for each in (_EARLIER, *_TITLES.values(), *names) if each in used]
        rows = [(name, [cells.get((name, column)) for column in columns]) for name in names]
        matrices.append(Matrix(family, dtype, columns, rows))
    return matrices


def _cell(row: Row, resizer: str) -> Cell:
    """A bug always shows, however few cases it hits, and on the line of the resizer that has it."""
    largest = f"up to {error(row.largest_error)}" if row.largest_error > 0 else ""
    cases: Counter[str] = Counter()
    for each in (each for each in row.findings if each.verdict in FAILURES):
        cases["theirs" if not _is_own(row, each, resizer) else "bug" if each.is_new else "known"] += each.cases
    if not cases:
        return Cell(row.verdict, row.verdict, "", largest)
    shown, *others = (each for each in _BUG_LABELS if cases[each])
    verdicts = [verdict for verdict in row.verdicts if verdict not in (*FAILURES, *NO_IMAGE)]
    rest = f"\nelse {_BUG_LABELS[others[0]] if others else worst(verdicts)}" if others or verdicts else ""
    return Cell(shown, _BUG_LABELS[shown], counted(cases[shown], "case") + rest, largest)


def _is_own(row: Row, finding: Finding, resizer: str) -> bool:
    """A bug that names neither side of a pair may be either's."""
    names_a_side = row.changed is None and any(part.side for part in finding.cause_parts)
    return not names_a_side or resizer in at_fault(row, finding)


def _details(results: Results, row: Row) -> dict[str, Any]:
    is_of_two = row.is_pair and not results.is_drift
    errors = f" Largest error {error(row.largest_error)}, mean {error(row.mean_error)}." if row.largest_error else ""
    return {
        "sides": [row.subject, row.against] if is_of_two else [row.subject],
        "dtype": row.dtype,
        "counts": f"{summary.counts_by_column(row)}.{errors}",
        "map": row.size_map,
        "kernelsDiffer": _kernels_differ(results, row),
        "findings": [
            {
                "colour": "known" if each.known else each.verdict,
                "label": ListedCause([(row, each)]).label.lower(),
                "meaning": CAUSE_MEANINGS.get(each.cause_code, ""),
                "script": each.script,
                "bugs": each.known_bugs,
                "bySide": [_worded(results, row, one) for one in ([each, _turned(each)] if is_of_two else [each])],
            }
            for each in row.findings
        ],
    }


def _worded(results: Results, row: Row, finding: Finding) -> dict[str, str]:
    return {
        "text": f"{finding.cases:,} of {counted(row.cases, 'case')}: {drift.cause_of(finding)}",
        "example": drift.example_of(finding) if results.is_drift else summary.example(row, finding),
    }


def _turned(finding: Finding) -> Finding:
    """A pair's finding as its second side sees it: in each `this against that`, the two change places."""
    cause = finding.cause
    for code, *facts in {(part.code, *part.facts) for part in finding.cause_parts if part.code in _IN_ORDER}:
        template = SENTENCES[CauseCode(code)]
        cause = cause.replace(template.format(*facts), template.format(*facts[::-1])) if len(facts) == 2 else cause
    return replace(finding, cause=cause, actual=finding.expected, expected=finding.actual)
