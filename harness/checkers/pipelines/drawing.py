"""Pictures of two pipelines' outputs, as the model would take them if it had been trained with the first."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.base.causes import NO_CAUSE
from resizecheck.base.files import write_files
from resizecheck.base.verdicts import Verdict
from resizecheck.cases import Case
from resizecheck.cases.sources import Source
from resizecheck.cases.targets import BOXES, KEYPOINTS, MASK
from resizecheck.checkers.pipelines.inputs import answers_of_all, photos
from resizecheck.checkers.pipelines.pairs import compared
from resizecheck.checkers.pipelines.session import PipelineSession
from resizecheck.judge.attribution import Attribution
from resizecheck.judge.judgement import Failure
from resizecheck.oracles.input_image import InputImage
from resizecheck.pipelines.mismatch import Mismatch
from resizecheck.pipelines.outputs import Outputs
from resizecheck.pipelines.steps.step import Shape
from resizecheck.pipelines.targets.coordinates import rows_of
from resizecheck.pipelines.targets.masks import outline, plane_of
from resizecheck.pipelines.targets.placement import STAGE
from resizecheck.results import Overlay, Preview

_FINEST_OUTLINE = 400  # pixels a side


def draw_outputs(session: PipelineSession, sources: Sequence[Source], files: Mapping[Path, Path]) -> list[Preview]:
    """A source that is in `files` also gets its large picture, in that file."""
    from resizecheck.reports.picture import draw
    from resizecheck.reports.previews import preview

    previews, normalizing = [], session.sides[0].chain.normalize
    for given in photos(session, sources):
        everything, whole = compared(session, given, answers := answers_of_all(session, given))
        found = [each for each in everything if each.output == session.main]
        targets = [each for each in everything if each.stage == STAGE]
        if whole is None or min(whole.before.shape[1:]) == 1 or (everything and not (found or targets)):
            continue
        gap = whole.gap()
        shown = [normalizing.undone(planes)[:, : gap.shape[1], : gap.shape[2]] for planes in whole[:2]]
        image = InputImage(Case(given.photo.shape, gap.shape[1:]), given.photo.pixels)
        reals = [real for _, real in answers if session.sides[0].targets and not isinstance(real, Failure)]
        overlays = [
            _overlay(real, planes.shape[1:], given.photo.shape) for real, planes in zip(reals, whole[:2], strict=False)
        ]
        previews.append(replace(preview(given.label, image, shown, gap), overlays=overlays))
        if isinstance(given.source, Path) and given.source in files:
            names = [side.name for side in session.sides]
            write_files({files[given.source]: draw(image, shown, names, _attribution(found, gap))})
    return previews


def _overlay(outputs: Outputs, shape: Shape, given: Shape) -> Overlay:
    def rows(name: str) -> list[list[float]]:
        found = rows_of(name, outputs[name]) if name in outputs else None
        return [] if found is None else found[np.isfinite(found).all(axis=1)].round(2).tolist()

    mask, strokes = plane_of(outputs[MASK], shape) if MASK in outputs else None, []
    step = max(shape) // _FINEST_OUTLINE + 1
    for row, line in enumerate(outline(mask[::step, ::step], given) if mask is not None else ()):
        ends = np.flatnonzero(np.diff(line, prepend=False, append=False)).reshape(-1, 2) * step
        strokes += [f"M{start} {row * step}h{end - start}v{step}" for start, end in ends.tolist()]
    return Overlay(rows(BOXES), rows(KEYPOINTS), "".join(strokes))


def _attribution(found: Sequence[Mismatch], gap: Floats) -> Attribution:
    """Each value belongs to the stage that moves it most."""
    causes, labels, largest = [(Verdict.EXACT, NO_CAUSE)], np.zeros(gap.shape, np.int64), np.zeros(gap.shape)
    for each in found:
        own = np.abs(each.change.gap()) if each.change else gap[:0]
        own = own if own.shape == gap.shape else np.abs(gap) * bool(each.change)
        labels[(own > largest) & (gap != 0)], largest = len(causes), np.maximum(own, largest)
        causes.append((each.verdict, each.cause))
    return Attribution(causes, labels, gap)
