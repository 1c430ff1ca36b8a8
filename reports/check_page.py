"""What the page of a sweep, a comparison or a drift check shows. pages/check.html lays it out."""

from typing import Any, NamedTuple

from resizecheck.base.result_parts import MAP_VERDICTS
from resizecheck.base.verdicts import FAILURES, NO_IMAGE, Verdict, worst
from resizecheck.reports import drift, summary
from resizecheck.reports.blocks import words_of
from resizecheck.reports.colours import COLOURS
from resizecheck.reports.console import Display
from resizecheck.reports.families import INTERCHANGEABLE, families_of
from resizecheck.reports.listed import ListedCause, at_fault, known_bugs, new_bugs
from resizecheck.reports.meanings import CAUSE_MEANINGS
from resizecheck.reports.text import counted, error
from resizecheck.results import ADJOINT, PROMISE, Command, Finding, Results, Row

_TITLES = {PROMISE: "its promise", ADJOINT: "its forward pass"}
_EARLIER = "its earlier self"


class Cell(NamedTuple):
    colour: str
    """A key of `COLOURS`, or `theirs` for a bug of the resizer in the column."""
    label: str
    note: str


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
    notes = [] if results.is_drift else list(map(words_of, summary.notes(results)))
    return {
        "headline": summary.with_incompleteness(results, (drift if results.is_drift else summary).headline(results)),
        "scope": summary.scope(results),
        "notes": [*drift.environment_changes(results), *notes],
        "new_bugs": [] if results.is_drift else [_new_bug(results, each) for each in new_bugs(results)],
        "known_bugs": [] if results.is_drift else _known_bugs(results),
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
            "link": summary.public_link(bug),
            "names": listed.shows_in,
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


def _urgency(results: Results, view: Perspective) -> tuple[bool, bool, bool]:
    """The page opens on a new bug, or else on a difference that is no bug."""
    row = results.results[view.number]
    is_new = any(each.is_new and _is_own(row, each, view.resizer) for each in row.findings)
    return is_new, bool(row.changed) or row.verdict in (Verdict.BORDER, Verdict.CONVENTION), row.is_pair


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
    failures = [each for each in row.findings if each.verdict in FAILURES]
    own = [each for each in failures if _is_own(row, each, resizer)]
    new = [each for each in own if each.is_new]
    if not failures:
        return Cell(row.verdict, row.verdict, _up_to(row.largest_error))
    shown = new or own or failures
    colour, label = ("bug", "new bug") if new else ("known", "known bug") if own else ("theirs", "the other's bug")
    cases = [counted(sum(each.cases for each in shown), "case"), _up_to(max(each.largest_error for each in shown))]
    rest = [verdict for verdict in row.verdicts if verdict not in (*FAILURES, *NO_IMAGE)]
    return Cell(colour, label, ", ".join(filter(None, cases)) + (f"; else {worst(rest)}" if rest else ""))


def _is_own(row: Row, finding: Finding, resizer: str) -> bool:
    """A bug that names neither side of a pair may be either's."""
    names_a_side = row.changed is None and any(part.side for part in finding.cause_parts)
    return not names_a_side or resizer in at_fault(row, finding)


def _up_to(size: float) -> str:
    return f"up to {error(size)}" if size > 0 else ""


def _details(results: Results, row: Row) -> dict[str, Any]:
    findings = [
        {
            "colour": "known" if each.known else each.verdict,
            "label": ListedCause([(row, each)]).label.lower(),
            "text": f"{each.cases:,} of {counted(row.cases, 'case')}: {drift.cause_of(each)}",
            "meaning": CAUSE_MEANINGS.get(each.cause_code, ""),
            "example": drift.example_of(each) if results.is_drift else summary.example(row, each),
            "script": each.script,
        }
        for each in row.findings
    ]
    errors = f" Largest error {error(row.largest_error)}, mean {error(row.mean_error)}." if row.largest_error else ""
    return {
        "sides": [row.subject, row.against] if row.is_pair and not results.is_drift else [row.subject],
        "dtype": row.dtype,
        "counts": f"{summary.counts_by_column(row)}.{errors}",
        "map": row.size_map,
        "findings": findings,
    }
