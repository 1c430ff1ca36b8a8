"""Gives each finding on a size or a resize the line of the call that it concerns."""

from dataclasses import replace

from resizecheck.base.verdicts import FAILURES
from resizecheck.checkers.pipelines.session import PipelineSession
from resizecheck.pipelines.tally import PipelineTally
from resizecheck.results import Finding, Row


def with_sources(session: PipelineSession, tally: PipelineTally, row: Row) -> Row:
    """Where the side that a finding names cannot be traced, the other side's line stands in, but not for a bug."""

    def source(finding: Finding) -> str | None:
        if (concerned := tally.call_of(finding)) is None:
            return None
        shape, name, size = concerned
        sides = sorted(session.sides, key=lambda side: side.name == name)[::-1]
        for side in sides[:1] if finding.verdict in FAILURES else sides:
            if calls := [each for each in side.pictures[side.main].calls_on(shape) if each.source]:
                return next((each for each in calls if each.size == size), calls[-1]).source
        return None

    return replace(row, findings=[replace(each, source=source(each)) for each in row.findings])
