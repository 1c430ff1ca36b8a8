"""Two pipelines on the user's pictures. Images stream through, and only their figures are kept."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace

import numpy as np

from resizecheck.base.causes import joined
from resizecheck.base.errors import UsageError
from resizecheck.base.result_parts import Unavailable
from resizecheck.base.verdicts import severity, worst
from resizecheck.base.wording import sentence
from resizecheck.cases.photos import spell_shape
from resizecheck.checkers.pipelines.drawing import draw_findings, draw_photos
from resizecheck.checkers.pipelines.files import tell_what_is_not_compared
from resizecheck.checkers.pipelines.impact import Model
from resizecheck.checkers.pipelines.inputs import GivenPhoto, photos, started_on
from resizecheck.checkers.pipelines.loading_fixes import with_loading_fixes
from resizecheck.checkers.pipelines.options import Inputs
from resizecheck.checkers.pipelines.pairs import Compared, compared
from resizecheck.checkers.pipelines.remedies import with_remedies
from resizecheck.checkers.pipelines.session import PipelineSession
from resizecheck.checkers.pipelines.sources import with_sources
from resizecheck.checkers.requests import Explaining
from resizecheck.pipelines.mismatch import Mismatch
from resizecheck.pipelines.tally import Amount, PipelineTally
from resizecheck.reports.images import worst_images
from resizecheck.reports.pipelines import shown_findings
from resizecheck.resizers.resizer import Resizer
from resizecheck.results import Command, Effect, Explanation, Results, Share
from resizecheck.runner.pipeline_process import PipelineProcess
from resizecheck.session.options import RunSettings
from resizecheck.session.session import locate

_MODEL_PATIENCE = 6  # times the timeout of a pipeline


def explain(pipelines: Sequence[Resizer], running: RunSettings, asked: Explaining) -> Results:
    if asked.size is not None or asked.dtype:
        raise UsageError("a pipeline chooses its own size, and is given uint8. Leave out --size and --dtype.")
    inputs, pictures = Inputs(has_defaults=False, files=tuple(asked.files)), asked.pictures
    with ExitStack() as stack:
        model, python = None, locate([replace(pipelines[0], at=None)], running)[0].python
        if asked.model is not None:
            process = stack.enter_context(closing(PipelineProcess(_MODEL_PATIENCE * running.timeout, python)))
            model = Model(str(asked.model), process)
        session = stack.enter_context(started_on(pipelines, inputs, running))
        if model and (problem := model.load()):
            session.unavailable.append(Unavailable(model.name, problem, asked=True))
        if session.unavailable:
            return session.results(Command.EXPLAIN, [], [])
        session.hand_out_targets()
        session.fit()
        tell_what_is_not_compared(session)
        if model and any(side.chain.patches for side in session.sides):
            raise UsageError(
                "--model is for pipelines that return one picture, and these return patches. Leave it out."
            )
        tally, explanations = PipelineTally(), []
        for given in photos(session, inputs.files):
            found = compared(session, given)
            explanations.append(
                _explanation(given, found, tally.add(given.label, *found, given.photo.shape), session.main)
            )
            if model:
                model.add(given.label, found, session.main)
            session.advance(len(inputs.files))
        row = with_sources(session, tally, tally.row(*(side.name for side in session.sides)))
        sources = {str(file): file for file in inputs.files}
        row = with_loading_fixes(session, with_remedies(session, row, tally, sources))
        effects = model.by_image() if model else {}
        explanations = [_with_effect(each, effects.get(each.image)) for each in explanations]
        _note_problems(session, model)
        results = session.results(Command.EXPLAIN, [row] if explanations else [], [])
        files = [sources[each.image] for each in worst_images(explanations)] if pictures else []
        previews = draw_photos(session, files, pictures)
        drawn = {each.label: str(pictures[sources[each.label]]) for each in previews}
        # A lone finding is the whole difference, which the photos show already.
        previews += draw_findings(session, row, sources) if files and shown_findings(row)[1:] else []
    explanations = [replace(each, picture=drawn.get(each.image)) for each in explanations]
    impact = model.impact() if model else None
    return replace(results, explanations=explanations, impact=impact, previews=previews)


def _with_effect(found: Explanation, effect: Effect | None) -> Explanation:
    if effect is None:
        return found
    flips = None if effect.top1_flips is None else bool(effect.top1_flips)
    return replace(found, model_flips=flips, model_change=effect.largest_change)


def _note_problems(session: PipelineSession, model: Model | None) -> None:
    for stage, problem in model.problems.items() if model else ():
        assert model is not None
        if stage is None:
            reason = f"it does not take what the pipelines give for some images ({problem}). Check that it is theirs."
            session.unavailable.append(Unavailable(model.name, reason, asked=True))
        elif None not in model.problems:
            session.warnings.append(f"the model was not run on some images with only {stage} changed ({problem}).")


def _explanation(given: GivenPhoto, found: Compared, sizes: list[Amount], main: str) -> Explanation:
    planes = np.zeros((0, 0, 0)) if found.whole is None else found.whole.before
    cause = joined(each.cause for each in sorted(found.found, key=lambda each: -severity(each.verdict)))
    pairs = zip(found.found, sizes, strict=False)
    shares = [_share(each, size, planes.shape) for each, size in pairs if planes.size and each.output == main]
    return Explanation(
        case=f"{spell_shape(given.photo.shape)}:{spell_shape(planes.shape[1:])}",
        channels=3,
        dtype="uint8",
        verdict=worst(each.verdict for each in found.found).value,
        cause=sentence(cause),
        values=planes.size,
        shares=sorted(shares, key=lambda share: (-severity(share.verdict), -share.largest_error)),
        image=given.label,
        conversions=list(given.notes),
        cause_code=cause.first_named.value if found.found else "",
        largest_error=sizes[-1].largest,
        mean_error=sizes[-1].mean,
    )


def _share(found: Mismatch, size: Amount, shape: tuple[int, ...]) -> Share:
    """The values that its stage alone moves noticeably. Without a figure for each value, all."""
    moved = np.abs(found.change.gap()) >= min(0.5, size.largest) if found.change else np.ones(shape, bool)
    rows, columns = np.nonzero(moved.any(axis=0))
    inset = np.minimum.reduce([rows, columns, moved.shape[1] - 1 - rows, moved.shape[2] - 1 - columns])
    box = [int(each(lines)) for each in (np.min, np.max) for lines in (rows, columns)] if rows.size else [0] * 4
    figures = max(int(moved.sum()), 1), size.largest, int(inset.max(initial=0)) + 1, box
    return Share(
        found.verdict.value,
        sentence(found.cause),
        *figures,
        found.cause.first_named.value,
        found.stage,
    )
