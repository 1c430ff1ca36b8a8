"""Pictures of two pipelines' outputs, as the model would take them if it had been trained with the first."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.base.causes import NO_CAUSE
from resizecheck.base.files import write_files
from resizecheck.base.verdicts import Verdict
from resizecheck.cases import Case
from resizecheck.cases.photos import Source
from resizecheck.checkers.pipelines.inputs import photos
from resizecheck.checkers.pipelines.pairs import compared
from resizecheck.checkers.pipelines.session import PipelineSession
from resizecheck.judge.attribution import Attribution
from resizecheck.oracles.input_image import InputImage
from resizecheck.pipelines.mismatch import Mismatch
from resizecheck.results import Preview


def draw_outputs(session: PipelineSession, sources: Sequence[Source], files: Mapping[Path, Path]) -> list[Preview]:
    """A source that is in `files` also gets its large picture, in that file."""
    from resizecheck.reports.picture import draw
    from resizecheck.reports.previews import preview

    previews, normalizing = [], session.sides[0].chain.normalize
    for given in photos(session, sources):
        everything, whole = compared(session, given)
        found = [each for each in everything if each.output == session.main]
        if whole is None or min(whole.before.shape[1:]) == 1 or (everything and not found):
            continue
        gap = whole.gap()
        shown = [normalizing.undone(planes)[:, : gap.shape[1], : gap.shape[2]] for planes in whole[:2]]
        image = InputImage(Case(given.photo.shape, gap.shape[1:]), given.photo.pixels)
        previews.append(preview(given.label, image, shown, gap))
        if isinstance(given.source, Path) and given.source in files:
            names = [side.name for side in session.sides]
            write_files({files[given.source]: draw(image, shown, names, _attribution(found, gap))})
    return previews


def _attribution(found: Sequence[Mismatch], gap: Floats) -> Attribution:
    """Each value belongs to the stage that moves it most."""
    causes, labels, largest = [(Verdict.EXACT, NO_CAUSE)], np.zeros(gap.shape, np.int64), np.zeros(gap.shape)
    for each in found:
        own = np.abs(each.change.gap()) if each.change else gap[:0]
        own = own if own.shape == gap.shape else np.abs(gap) * bool(each.change)
        labels[(own > largest) & (gap != 0)], largest = len(causes), np.maximum(own, largest)
        causes.append((each.verdict, each.cause))
    return Attribution(causes, labels, gap)
