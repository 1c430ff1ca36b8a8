"""A pipeline against its own steps."""

from dataclasses import replace

from resizecheck.adapters.pipelines import Input
from resizecheck.base.causes import Cause, CauseCode, Detail
from resizecheck.base.verdicts import Verdict
from resizecheck.base.wording import sentence
from resizecheck.cases.sources import Source
from resizecheck.checkers.pipelines.comparing import with_scripts
from resizecheck.checkers.pipelines.files import read_usual_files
from resizecheck.checkers.pipelines.inputs import GivenPhoto, started_on
from resizecheck.checkers.pipelines.options import split_pipeline_options
from resizecheck.checkers.pipelines.pairs import Compared, randomness_of
from resizecheck.checkers.pipelines.side import Answers, Side
from resizecheck.checkers.pipelines.sources import with_sources
from resizecheck.checkers.pipelines.targets import against_picture, geometry_of, of_random_side
from resizecheck.checkers.pipelines.usual_inputs import sources_for, tallied
from resizecheck.judge.judgement import Failure
from resizecheck.pipelines.checking import Checked
from resizecheck.pipelines.differences import fault_of
from resizecheck.pipelines.mismatch import Change, Mismatch
from resizecheck.pipelines.outputs import is_text, missing_in
from resizecheck.pipelines.steps import DECODE
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.step import first_of
from resizecheck.pipelines.steps.yuv import Yuv
from resizecheck.pipelines.targets.placement import STAGE
from resizecheck.resizers.resizer import Resizer
from resizecheck.results import PROMISE, Command, Identification, Results
from resizecheck.session.options import Options


def identify(subject: Resizer, options: Options) -> Results:
    inputs, running = split_pipeline_options(options, [subject])
    with started_on([subject], inputs, running) as session:
        if not session.sides:
            return session.results(Command.IDENTIFY, [], inputs.shapes)
        (side,) = session.sides
        session.hand_out_targets()
        session.fit()
        if inputs.has_defaults:
            read_usual_files(session, side)
        when_seeded = of_random_side(side) if side.varying is not None else []

        def judged(given: GivenPhoto, answers: list[Answers]) -> Compared:
            found, whole = against_steps(side, given, *answers)[0]
            return Compared([*found, *when_seeded] if given.source == side.shape else found, whole)

        def unseen() -> list[Source]:
            _, shapes, surprises, *_ = side.pictures[side.main].fitted
            fitted_on = {*shapes} - {*inputs.own_shapes, *surprises}
            sources = [each for each in sources_for([side], inputs) if each not in fitted_on]
            return list(dict.fromkeys([*sources, *([side.shape] if when_seeded else [])]))

        tally, sources = tallied(session, unseen, judged)
        row = with_scripts(session, with_sources(session, tally, tally.row(side.name, PROMISE)), sources)
        results = session.results(Command.IDENTIFY, [row], sources.values())
    checked, (recipe,) = row.cases - row.verdicts.get(Verdict.ERROR, 0), results.recipes
    explained = checked - tally.unexplained - row.verdicts.get(Verdict.UNSUPPORTED, 0)
    summary = recipe.obstacle if recipe.unconfirmed else recipe.summary
    found_out = Identification(0 < explained == checked, summary, recipe.stages, checked, explained, {})
    return replace(results, identification=found_out)


def against_steps(side: Side, given: GivenPhoto, answers: Answers) -> tuple[Compared, dict[str, Checked]]:
    """With what was made of each picture, by its name."""
    outputs, real = answers
    if isinstance(outputs, Failure):
        return Compared([Mismatch(None, outputs.verdict, outputs.cause)], None), {}
    if isinstance(real, Failure):
        refused = Cause(CauseCode.UNSUPPORTED, (f"it refuses this file ({sentence(real.cause)})",))
        verdict, cause = (Verdict.UNSUPPORTED, refused) if real.cause.code is CauseCode.RAISED else real[:2]
        return Compared([Mismatch(DECODE, verdict, cause)], None), {}
    names = [name for name in side.pictures if name in outputs and outputs[name].size and not is_text(outputs[name])]
    checks = {name: side.checked(name, given.source, given.photo, outputs[name]) for name in names}
    found = [replace(each, output=name) for name in checks for each in _departures(checks[name], side.name)]
    lost = (name for name in side.pictures if name not in (*checks, *side.optional) and side.has_picture(name))
    found += [replace(missing_in(side.name), verdict=Verdict.BUG, output=name) for name in lost]
    whole, main = found[0].change if found else None, checks.get(side.main)
    if side.targets and main and (not main.fault or main.walk.chain.unconfirmed):
        found += against_picture(side, outputs, geometry_of(side, given.photo.shape))
    if side.input is Input.MASK and main and not main.fault and not main.walk.prediction.weights.only_picks:
        found.append(Mismatch(STAGE, Verdict.BUG, Cause(CauseCode.BLENDED_LABELS), output=side.main))
    return Compared(found, whole) if side.varying is None else Compared(randomness_of(side), None), checks


def _departures(checked: Checked, name: str) -> list[Mismatch]:
    # A step that we have no words for is no bug. Values that no kernel gives may well be one.
    is_unknown = (
        checked.stage or checked.walk.chain.unconfirmed != (Resize.stage,) or first_of(checked.walk.chain.steps, Yuv)
    )
    if checked.fault and checked.fault.cause.has(Detail.NOT_CONFIRMED) and is_unknown:
        return [Mismatch(None, Verdict.UNSUPPORTED, checked.fault.cause)]
    if checked.fault or checked.picture is None or checked.planes is None:
        return [fault_of(checked, name)]
    verdict, cause = checked.picture.judgement.verdict, checked.picture.judgement.cause
    change = Change(checked.walk.output(), checked.planes, checked.walk.chain.normalize.unit)
    call = name, checked.walk.at_resize.after.shape
    return [] if verdict is Verdict.EXACT else [Mismatch(Resize.stage, verdict, cause, change, resize_of=call)]
