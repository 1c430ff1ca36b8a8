"""Pictures of two pipelines' outputs, as the model would take them if it had been trained with the first.

Cases are noise, in which nobody can see what went wrong. So a finding is shown on a drawn scene of its case's size and
kind, wherever it shows on that too.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.base.causes import NO_CAUSE
from resizecheck.base.files import write_files
from resizecheck.base.verdicts import FAILURES, NO_IMAGE, Verdict
from resizecheck.cases import Case
from resizecheck.cases.photos import Scene, spell_shape
from resizecheck.cases.sample_files import KINDS, SampleFile
from resizecheck.cases.sources import Source
from resizecheck.cases.targets import BOXES, KEYPOINTS, MASK
from resizecheck.checkers.pipelines.inputs import GivenFile, GivenPhoto, answers_of_all, photos
from resizecheck.checkers.pipelines.pairs import compared
from resizecheck.checkers.pipelines.session import PipelineSession
from resizecheck.judge.attribution import Attribution
from resizecheck.judge.judgement import Failure
from resizecheck.oracles.input_image import InputImage
from resizecheck.pipelines.mismatch import Change, Mismatch
from resizecheck.pipelines.outputs import Outputs
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps import STAGES
from resizecheck.pipelines.steps.channels import ChannelOrder
from resizecheck.pipelines.steps.step import Shape, the
from resizecheck.pipelines.targets.coordinates import rows_of
from resizecheck.pipelines.targets.masks import outline, plane_of
from resizecheck.pipelines.targets.placement import STAGE
from resizecheck.pipelines.walk import Photo
from resizecheck.reports.pipelines import shown_findings
from resizecheck.results import Finding, Overlay, Preview, Row

_FINEST_OUTLINE = 400  # pixels a side
_MOST_FINDINGS = 8


class _Seen(NamedTuple):
    """Both pipelines on one picture."""

    label: str
    given: GivenPhoto
    found: list[Mismatch]
    whole: Change | None
    reals: list[Outputs]


def draw_findings(session: PipelineSession, row: Row, sources: Mapping[str, Source]) -> list[Preview]:
    """A preview for each finding beyond rounding. Those that only the real outputs show share one.

    New pictures may have a recipe refitted, so this comes after all that goes into the results.
    """
    findings = [each for each in shown_findings(row) if each.verdict not in (*NO_IMAGE, Verdict.ROUNDING)][
        :_MOST_FINDINGS
    ]
    previews: dict[object, Preview] = {}
    for case in dict.fromkeys(each.case for each in findings):
        left = {row.findings.index(each): each for each in findings if each.case == case}
        for seen in _seen_on(session, sources[case]):
            for number, finding in list(left.items()):
                if (found := _mismatch_of(finding, seen)) and (shown := _of_mismatch(session, seen, found)):
                    key = (seen.label, found.output) if shown.rebuilt is None else number
                    earlier = previews.get(key, shown)
                    previews[key] = replace(earlier, findings=[*earlier.findings, number])
                    del left[number]
            if not left:
                break
    return list(previews.values())


def draw_photos(session: PipelineSession, files: Sequence[Path], pictures: Mapping[Path, Path]) -> list[Preview]:
    """The whole difference on each file. Its large picture is written to its place in `pictures`."""
    from resizecheck.reports.picture import draw

    previews, first = [], session.sides[0]
    for seen in (_seen(session, given.label, given) for given in photos(session, files)):
        found = [each for each in seen.found if each.output == session.main]
        has_targets = any(each.stage == STAGE for each in seen.found)
        if seen.whole is None or not _is_picture(seen.whole) or (seen.found and not (found or has_targets)):
            continue
        previews.append(_with_overlays(session, seen, _preview(seen, seen.whole, first.chain)))
        gap, names = seen.whole.gap(), [side.name for side in session.sides]
        shown = [_in_rgb(first.chain, planes)[:, : gap.shape[1], : gap.shape[2]] for planes in seen.whole[:2]]
        picture = draw(_image(seen, gap), shown, names, _attribution(found, gap))
        write_files({pictures[Path(seen.label)]: picture})
    return previews


def _seen(session: PipelineSession, label: str, given: GivenPhoto) -> _Seen:
    answers = answers_of_all(session, given)
    reals = [real for _, real in answers if not isinstance(real, Failure)]
    return _Seen(label, given, *compared(session, given, answers), reals)


def _seen_on(session: PipelineSession, source: Source) -> Iterator[_Seen]:
    """On a drawn scene like this source, unless it is the user's own picture; and then on the source itself."""
    for given in photos(session, [source]):
        if isinstance(source, Path):
            yield _seen(session, given.label, given)
        else:
            yield _seen(session, *_drawn(session, given))
            yield _seen(session, f"the generated case {given.label}", given)


def _drawn(session: PipelineSession, given: GivenPhoto) -> tuple[str, GivenPhoto]:
    """A drawn scene in place of a generated photo or file, with its label."""
    from resizecheck.reports.drawn_scene import drawn_scene

    source, shape = given.source, given.photo.shape
    size = spell_shape(shape)
    if isinstance(source, SampleFile) and given.file:
        contents, path = KINDS[source.name].make(source.shape, drawn_scene), session.folder / f"drawn_{source.name}"
        path.write_bytes(contents.data)
        file = GivenFile(path, contents)
        return f"a drawn file of {size} ({source.kind})", GivenPhoto(shape, Photo(contents.pixels), file=file)
    if isinstance(source, Scene):
        label = f"a drawn scene of {size} ({source.look.replace('_', ' ')})"
        return label, GivenPhoto(source, Photo(source.made_of(drawn_scene(*shape))))
    return f"a drawn scene of {size}", GivenPhoto(shape, Photo(drawn_scene(*shape)))


def _mismatch_of(finding: Finding, seen: _Seen) -> Mismatch | None:
    wanted = finding.stage, finding.verdict, finding.output or "", finding.known
    return next((e for e in seen.found if (e.stage, e.verdict, e.output, bool(e.known)) == wanted), None)


def _of_mismatch(session: PipelineSession, seen: _Seen, found: Mismatch) -> Preview | None:
    """What its stage does alone. A bug, a way to read files or a target has no such picture, and gets the real ones."""
    first, second = session.sides
    side = second if found.changes_second else first
    chain = side.pictures[found.output].chain if found.output in side.pictures else side.chain
    if found.stage in STAGES and found.verdict not in FAILURES and found.change is not found.whole:
        if found.change is None or not _is_picture(found.change):
            return None
        before, after, gain = found.change
        change = Change(after, before, gain) if found.changes_second else found.change
        return replace(_preview(seen, change, chain), rebuilt=0 if found.changes_second else 1)
    is_main = found.stage == STAGE or found.output == session.main
    if (whole := seen.whole if is_main else found.whole) is None or not _is_picture(whole):
        return None
    shown = _preview(seen, whole, chain)
    return _with_overlays(session, seen, shown) if is_main else shown


def _is_picture(change: Change) -> bool:
    return bool(min(change.before.shape[1:]) > 1)


def _in_rgb(chain: Chain, planes: Floats) -> Floats:
    """In input levels and in the colours that a model sees, if it was trained with this chain."""
    levels, order = chain.normalize.undone(planes), the(chain.steps, ChannelOrder)
    return levels[np.argsort(order.colours)] if len(levels) == len(order.colours) else levels


def _image(seen: _Seen, gap: Floats) -> InputImage:
    return InputImage(Case(seen.given.photo.shape, gap.shape[1:]), seen.given.photo.pixels)


def _preview(seen: _Seen, change: Change, chain: Chain) -> Preview:
    from resizecheck.reports.previews import preview

    gap = change.gap()
    return preview(seen.label, _image(seen, gap), [_in_rgb(chain, planes) for planes in change[:2]], gap)


def _with_overlays(session: PipelineSession, seen: _Seen, shown: Preview) -> Preview:
    if not (session.sides[0].targets and seen.whole):
        return shown
    pairs = zip(seen.reals, seen.whole[:2], strict=True)
    return replace(shown, overlays=[_overlay(real, planes.shape[1:], seen.given.photo.shape) for real, planes in pairs])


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
