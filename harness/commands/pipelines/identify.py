"""`identify` for a pipeline."""

from dataclasses import replace

from resizecheck.base.verdicts import Verdict
from resizecheck.commands.pipelines.compare import with_scripts
from resizecheck.commands.pipelines.inputs import Given, Source, input_warnings, photos, shapes_of
from resizecheck.judge.judgement import Failure
from resizecheck.pipelines.differences import Change, Difference, fault_of
from resizecheck.pipelines.recipe import Stage
from resizecheck.pipelines.tally import PipelineTally
from resizecheck.resizers.resizer import Resizer
from resizecheck.results import PROMISE, Command, Identification, Results
from resizecheck.session.options import RunSettings
from resizecheck.session.pipeline_options import Inputs
from resizecheck.session.pipelines import Side, start_pipelines


def identify_pipeline(pipeline: Resizer, inputs: Inputs, running: RunSettings) -> Results:
    with start_pipelines([pipeline], [*inputs.shapes, *shapes_of(inputs.files)], running) as session:
        session.warnings += input_warnings(session.sides, inputs)
        if not session.sides:
            return session.results(Command.IDENTIFY, [], inputs.shapes)
        (side,), tally, sources = session.sides, PipelineTally(), dict[str, Source]()
        shapes = [shape for shape in inputs.shapes if shape in inputs.own_shapes or shape not in side.fitted.shapes]
        todo: list[Source] = [*shapes, *inputs.scenes, *inputs.files]
        for given in photos(session, todo):
            found = against_recipe(side, given)
            tally.add(given.label, found, found[0].change if found else None)
            sources[given.label] = given.source
            session.advance(len(todo))
        row = with_scripts(session, tally.row(side.name, PROMISE), sources)
        results = session.results(Command.IDENTIFY, [row], shapes)
    checked = row.cases - row.verdicts.get(Verdict.ERROR, 0)
    explained = checked - sum(each.cases for each in row.findings if each.is_new and each.verdict == Verdict.BUG)
    (recipe,) = results.recipes
    summary = recipe.obstacle if recipe.unconfirmed else recipe.summary
    found_out = Identification(0 < explained == checked, summary, recipe.stages, checked, explained, {})
    return replace(results, identification=found_out)


def against_recipe(side: Side, given: Given) -> list[Difference]:
    output = side.run(given.photo.pixels)
    if isinstance(output, Failure):
        return [Difference(None, output.verdict, output.cause)]
    checked = side.checked(given.photo, output)
    if checked.fault or checked.picture is None or checked.planes is None:
        return [fault_of(checked, side.name)]
    judgement = checked.picture.judgement
    change = Change(checked.view.output(), checked.planes, side.recipe.normalizing.gain)
    return (
        []
        if judgement.verdict is Verdict.EXACT
        else [Difference(Stage.RESIZE, judgement.verdict, judgement.cause, change)]
    )
