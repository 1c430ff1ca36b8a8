"""report.html: one page that needs no network. Jinja escapes the markup, and the scripts only ever set text."""

from collections.abc import Iterable
from importlib.resources import files
from itertools import groupby
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined

from resizecheck.base.verdicts import Verdict
from resizecheck.reports import check_page, picture_page, summary, watched
from resizecheck.reports.blocks import Block, Medium, VisibleBlock, visible
from resizecheck.reports.colours import COLOURS, DARK
from resizecheck.reports.meanings import TERMS, VERDICT_MEANINGS
from resizecheck.reports.next_step import next_step
from resizecheck.results import Command, Results


def _source(name: str) -> str:
    return files("resizecheck.reports").joinpath("pages").joinpath(name).read_text("utf-8")


def _runs(blocks: Iterable[Block]) -> list[tuple[str, list[VisibleBlock]]]:
    """The blocks that a file shows, with neighbours of one class together under its name."""
    return [(kind, list(run)) for kind, run in groupby(visible(blocks, Medium.FILE), _kind)]


def _kind(part: object) -> str:
    return type(part).__name__


_PAGES = Environment(
    loader=FunctionLoader(_source),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_PAGES.filters.update(runs=_runs, kind=_kind)


def load_templates() -> None:
    for name in ("base.html", "parts.html", "check.html"):
        _PAGES.get_template(name)


def render(results: Results) -> str:
    template, content = _page_of(results)
    libraries = results.environment["libraries"]
    return _PAGES.get_template(template).render(
        status=_status(results),
        title=_title(results),
        next_step=next_step(results),
        caveats=summary.caveat_lines(results),
        versions=[f"{name} {each['version']}" for name, each in libraries.items() if each.get("version")],
        verdict_meanings=VERDICT_MEANINGS,
        terms=TERMS,
        colours=COLOURS,
        dark=DARK,
        source=_source,
        **content,
    )


def _page_of(results: Results) -> tuple[str, dict[str, Any]]:
    """The template, and what it shows."""
    if report := watched.report_of(results):
        return "lines.html", {"headline": report.answer, "scope": "", "found": report.blocks}
    if results.kind is Command.EXPLAIN or (results.kind is Command.COMPARE and results.recipes):
        return "pictures.html", picture_page.content_of(results)
    return "check.html", check_page.content_of(results)


def _status(results: Results) -> int | str:
    """It chooses the colour of the header. A watched program may end with any status."""
    if results.exit_status:
        return 2 if results.exit_status == 2 else 1
    return "differs" if results.claims or _pair_differs(results) else 0


def _title(results: Results) -> str:
    """For the browser's tab, which shows only its start."""
    if watched.report_of(results):
        files = dict.fromkeys(each.source.rpartition(":")[0] for each in results.calls)
        return f"{', '.join(files) or results.settings['pins']} | resizecheck {results.command}"
    drifted_first = sorted(results.results, key=results.drifted, reverse=True) if results.is_drift else []
    subjects = [row.subject for row in drifted_first] or [each.name for each in results.resizers]
    first, *others = dict.fromkeys(subjects)
    rest = f"and {len(others):,} more" if others[1:] or results.is_drift else f"against {''.join(others)}"
    return f"{f'{first} {rest}' if others else first} | resizecheck {results.command}"


def _pair_differs(results: Results) -> bool:
    """Without --allow, a pair that differs is no failure, but it must not look like agreement."""
    is_of_pair = results.kind in (Command.COMPARE, Command.EXPLAIN) and "allow" not in results.settings
    agreeing = (Verdict.EXACT, Verdict.ROUNDING, Verdict.UNSUPPORTED)
    return is_of_pair and any(row.is_pair and row.verdict not in agreeing for row in results.results)
