"""`compare` for two pipelines."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from resizecheck.cases.content import make_image
from resizecheck.cases.photos import Scene, make_photo
from resizecheck.commands.pipelines.drawing import draw_outputs
from resizecheck.commands.pipelines.inputs import Source, input_warnings, photos, shapes_of
from resizecheck.commands.pipelines.pairs import compared
from resizecheck.commands.pipelines.remedies import with_remedies
from resizecheck.pipelines.recipe import GEOMETRY, Stage
from resizecheck.pipelines.sizing import Shape
from resizecheck.pipelines.tally import PipelineTally
from resizecheck.pipelines.telling_sizes import first_apart
from resizecheck.reports.pipelines import MOST_IMAGES
from resizecheck.resizers.resizer import Resizer
from resizecheck.results import Command, Results, Row
from resizecheck.runner.scripts import standalone
from resizecheck.session.options import RunSettings
from resizecheck.session.pipeline_options import Inputs
from resizecheck.session.pipelines import PipelineSession, Side, start_pipelines


def compare_pipelines(
    pipelines: Sequence[Resizer],
    inputs: Inputs,
    running: RunSettings,
    command: Command = Command.COMPARE,
    *,
    for_page: bool = False,
) -> Results:
    """With `for_page`, the results get a preview of each input that shows a finding."""
    with start_pipelines(pipelines, [*inputs.shapes, *shapes_of(inputs.files)], running) as session:
        session.warnings += input_warnings(session.sides, inputs)
        if len(session.sides) < 2:
            return session.results(command, [], inputs.shapes)
        session.on_each(lambda side: side.fitted)
        shapes = list(dict.fromkeys([*inputs.shapes, *(_telling(session.sides) if inputs.has_defaults else ())]))
        tally, sources = PipelineTally(), dict[str, Source]()
        for given in photos(session, [*shapes, *inputs.scenes, *inputs.files]):
            tally.add(given.label, *compared(session, given))
            sources[given.label] = given.source
            session.advance(len(shapes) + len(inputs.scenes) + len(inputs.files))
        row = tally.row(*(side.name for side in session.sides))
        row = with_remedies(session, row, tally.swaps(), sources) if command is Command.COMPARE else row
        shown = list(dict.fromkeys(sources[each.case] for each in row.findings))[:MOST_IMAGES]
        previews = draw_outputs(session, shown, {}) if for_page and find_spec("PIL") else []
        results = session.results(command, [with_scripts(session, row, sources)] if row.cases else [], shapes)
        return replace(results, previews=previews)


def _telling(sides: Sequence[Side]) -> Iterator[Shape]:
    """For each stage whose rules differ, a size on which they give something else."""
    ours, theirs = (side.recipe for side in sides)
    for stage in GEOMETRY if Stage.SIZE not in (*ours.unconfirmed, *theirs.unconfirmed) else ():
        taken = ours.taking(theirs, stage).framing
        if taken != ours.framing and (shape := first_apart(ours.framing, [taken])):
            yield shape


def with_scripts(session: PipelineSession, row: Row, sources: dict[str, Source]) -> Row:
    """Each runs the pipelines on its finding's generated photo, with NumPy and their own libraries alone."""

    def script(source: Source) -> str:
        if isinstance(source, Path) or not all(side.pipeline.loads_by_name for side in session.sides):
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
            lines += ["", side.code.setup, "", side.code.body]
            lines.append(f"print({side.name!r}, 'gives', out.shape, out.dtype, 'with the mean', out.mean())")
            lines.append("first = out" if side is session.sides[0] else _DIFFERENCE)
        return "\n".join(lines) + "\n"

    return replace(row, findings=[replace(each, script=script(sources[each.case])) for each in row.findings])


_DIFFERENCE = (
    "if first.shape == out.shape:\n    print('they differ by at most', np.abs(first.astype(float) - out).max())"
)
