"""Two pipelines against each other."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from resizecheck.adapters.pipelines import PACKING
from resizecheck.base.errors import UsageError
from resizecheck.base.verdicts import Verdict, severity
from resizecheck.cases.content import make_image
from resizecheck.cases.photos import Scene, make_photo
from resizecheck.cases.pipeline_manifest import Exported
from resizecheck.cases.sample_files import SampleFile
from resizecheck.cases.sources import Source
from resizecheck.checkers.gate import Gate
from resizecheck.checkers.pipelines.drawing import draw_findings
from resizecheck.checkers.pipelines.files import read_usual_files, tell_what_is_not_compared, usual_files
from resizecheck.checkers.pipelines.inputs import started_on
from resizecheck.checkers.pipelines.loading_fixes import with_loading_fixes
from resizecheck.checkers.pipelines.options import split_pipeline_options
from resizecheck.checkers.pipelines.pairs import counted
from resizecheck.checkers.pipelines.parting import parting_of
from resizecheck.checkers.pipelines.remedies import with_remedies
from resizecheck.checkers.pipelines.session import PipelineSession
from resizecheck.checkers.pipelines.side import Side
from resizecheck.checkers.pipelines.sources import with_sources
from resizecheck.checkers.pipelines.usual_inputs import sources_for, tallied
from resizecheck.checkers.requests import Comparing
from resizecheck.pipelines.steps.sizing import Size
from resizecheck.resizers.resizer import Resizer
from resizecheck.results import Command, Finding, Results, Row
from resizecheck.runner.scripts import standalone
from resizecheck.session.options import Options


def compare(subjects: Sequence[Resizer], options: Options, asked: Comparing) -> Results:
    if asked.gradients or not asked.ledger:
        raise UsageError("--gradients and --no-ledger are for resizers. Leave them out.")
    return _compare(subjects, options, Command.COMPARE, asked.gate, for_page=asked.for_page)


def compare_releases(old: Sequence[Resizer], new: Sequence[Resizer], options: Options) -> Results:
    return _compare([*new, *old], options, Command.UPGRADE, None, for_page=False)


def _compare(
    pipelines: Sequence[Resizer], options: Options, command: Command, gate: Gate | None, *, for_page: bool
) -> Results:
    inputs, running = split_pipeline_options(options, pipelines)
    with started_on(pipelines, inputs, running) as session:
        if len(session.sides) < 2:
            return session.results(command, [], inputs.shapes)
        session.hand_out_targets()
        session.fit()
        if files := usual_files(session.sides) if inputs.has_defaults else []:
            session.on_each(partial(read_usual_files, session))
        tell_what_is_not_compared(session)
        more = [*files, *(() if options.get("cases") else _answered_already(session.sides))]
        tally, sources = tallied(
            session, lambda: [*sources_for(session.sides, inputs), *more], partial(counted, session), gate
        )
        row = with_sources(session, tally, tally.row(*(side.name for side in session.sides)))
        row = _with_parting(session, row) if inputs.has_defaults else row
        row = (
            with_loading_fixes(session, with_remedies(session, row, tally, sources))
            if command is Command.COMPARE
            else row
        )
        results = session.results(command, [with_scripts(session, row, sources)] if row.cases else [], sources.values())
        if for_page and results.results and severity(row.verdict) > severity(Verdict.ROUNDING):
            from resizecheck.checkers.pipelines.whole_fix import whole_fix

            results = replace(results, fix=whole_fix(session, list(sources.values())))
        can_draw = for_page and find_spec("PIL")
        return replace(results, previews=draw_findings(session, row, sources)) if can_draw else results


def _answered_already(sides: Sequence[Side]) -> list[Source]:
    """The further images that a device was given, as far as the other side takes them."""
    limited = [side.pipeline for side in sides if side.pipeline.own_inputs()]
    if any(side.yuv for side in sides) or len({tuple(each.own_inputs()) for each in limited}) != 1:
        return []
    return list(limited[0].further_inputs())


def _with_parting(session: PipelineSession, row: Row) -> Row:
    """A finding on the main picture's size says how often the two part."""
    first, second = session.sides

    def told(finding: Finding) -> Finding:
        if finding.stage != Size.stage or finding.is_new or (finding.output or "") != session.main:
            return finding
        shapes, asked = parting_of(session.sides, (first.main, second.main))
        often = f"they part on {len(shapes)} of {asked} common sizes" if asked else ""
        return replace(finding, example="; ".join(filter(None, [finding.example, often])))

    return replace(row, findings=list(map(told, row.findings)))


def _runs_anywhere(side: Side) -> bool:
    return side.pipeline.loads_by_name and not side.yuv and "resizecheck" not in side.pipeline.setup


def with_scripts(session: PipelineSession, row: Row, sources: dict[str, Source]) -> Row:
    """Each runs the pipelines on its finding's generated photo, with NumPy and their own libraries alone."""

    def script(source: Source, output: str | None) -> str:
        if isinstance(source, Path | SampleFile | Exported) or not all(map(_runs_anywhere, session.sides)):
            return ""
        lines = [
            "import numpy as np",
            "",
            standalone(make_image),
            standalone(make_photo),
            f"image = make_photo{source.shape}\n{source.change}"
            if isinstance(source, Scene)
            else f"image = make_photo{source}",
        ]
        for side in session.sides:
            name = output if output in side.first_outputs else side.main
            lines += ["", side.code.setup, "", side.code.body.removesuffix(PACKING), f"out = outputs[{name!r}]"]
            lines.append(
                f"print({side.name!r}, 'gives', {{name: (a.shape, str(a.dtype)) for name, a in outputs.items()}})"
            )
            lines.append("first = out" if side is session.sides[0] else _DIFFERENCE)
        return "\n".join(lines) + "\n"

    return replace(
        row, findings=[replace(each, script=script(sources[each.case], each.output)) for each in row.findings]
    )


_DIFFERENCE = (
    "if first.shape == out.shape and 'U' not in first.dtype.kind + out.dtype.kind:"
    "\n    print('they differ by at most', np.abs(first.astype(float) - out).max(initial=0))"
)
