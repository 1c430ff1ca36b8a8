"""Chooses the description of any results, and adds what all reports share."""

from typing import Any

from resizecheck.reports import (
    checks,
    drift,
    equivalents,
    explanations,
    pipelines,
    ports,
    summary,
    support,
    timings,
    watched,
)
from resizecheck.reports.blocks import (
    Block,
    Bullet,
    Folded,
    Heading,
    InlineCode,
    Medium,
    Report,
    ShownIn,
    Strong,
    TableBlock,
    Text,
)
from resizecheck.reports.coverage import coverage_lines
from resizecheck.reports.meanings import TERMS, VERDICT_MEANINGS
from resizecheck.reports.pinned import describe_pins
from resizecheck.results import Command, Results


def report_of(results: Results) -> Report:
    """The caveats are only in the file, since the command line prints them on stderr."""
    answer, blocks = _described(results)
    caveats = ShownIn(Medium.FILE, *map(Bullet, summary.caveats(results)))
    return Report(summary.with_incompleteness(results, answer), [*coverage_lines(results), caveats, *blocks])


def _described(results: Results) -> Report:
    if of_lines := watched.report_of(results):
        return of_lines
    if results.is_drift:
        return drift.describe(results)
    if not results.has_content:
        return Report("")
    if results.port:
        return ports.describe(results.port)
    match results.kind:
        case Command.PIN:
            return describe_pins(results)
        case Command.IDENTIFY if results.recipes:
            return pipelines.describe_identified(results)
        case Command.IDENTIFY:
            return equivalents.describe_identified(results)
        case _ if results.recipes:
            return pipelines.describe(results)
        case Command.BENCH:
            return timings.describe(results)
        case Command.EXPLAIN:
            return explanations.describe(results)
        case Command.MATCH:
            return equivalents.describe_match(results)
        case Command.SUPPORT:
            return support.describe(results)
        case Command.SWEEP:
            return checks.describe_sweep(results)
    return checks.describe_comparison(results)


def appendix(results: Results) -> list[Block]:
    """How report.md ends: with the environment, and what the words mean."""
    machine = results.environment
    builds = [_build_cells(name, library) for name, library in machine["libraries"].items() if "python" in library]
    header = ["library", "version", "package, installer", "Python, NumPy", "build"]
    meanings = [Bullet((InlineCode(word), f": {meaning}")) for word, meaning in VERDICT_MEANINGS.items()]
    meanings += [Bullet((Strong(term), f": {meaning}")) for term, meaning in TERMS.items()]
    return [
        Heading("Environment"),
        f"resizecheck {machine['resizecheck']} on {machine['platform']} ({machine['cpu_features']}).",
        Folded("Versions and builds", [TableBlock(header, builds)]),
        Heading("Terms"),
        Folded("What the verdicts and the other words mean", meanings),
    ]


def _build_cells(name: str, library: dict[str, Any]) -> list[Text]:
    version = InlineCode(library["version"]) if library["version"] else ""
    package = ", ".join(filter(None, (library["distribution"], library["installer"])))
    details = library["build"] | ({"threads": library["threads"]} if "threads" in library else {})
    build = "; ".join(f"{key}: {value}" for key, value in details.items())
    return [InlineCode(name), version, package, f"{library['python']}, {library['numpy']}", build]
