"""The change that removes each difference, tried on a rebuild of the second pipeline."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from resizecheck.adapters import Code
from resizecheck.base.arrays import Image
from resizecheck.base.causes import CauseCode
from resizecheck.base.verdicts import Verdict, worst
from resizecheck.cases.sources import Source
from resizecheck.checkers.pipelines.graph_fix import graph_change
from resizecheck.checkers.pipelines.inputs import photos
from resizecheck.checkers.pipelines.session import PipelineSession
from resizecheck.checkers.pipelines.side import Side
from resizecheck.checkers.pipelines.usual_inputs import are_confirmed
from resizecheck.judge.judgement import Failure
from resizecheck.oracles.bounds import MOST_LEVELS
from resizecheck.pipelines.checking import check
from resizecheck.pipelines.mismatch import Change
from resizecheck.pipelines.packing import packed, planes_in, side_by_side
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps import STAGES
from resizecheck.pipelines.steps.channels import ChannelOrder
from resizecheck.pipelines.steps.crop import Crop
from resizecheck.pipelines.steps.pad import Pad
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.sizing import Size
from resizecheck.pipelines.steps.step import the
from resizecheck.pipelines.steps.yuv import Yuv
from resizecheck.pipelines.tally import PipelineTally, shortened
from resizecheck.pipelines.walk import Photo, Walk
from resizecheck.results import Finding, Remedy, Row

_CHANGEABLE = (Verdict.TIE, Verdict.BORDER, Verdict.CONVENTION)
_WITHOUT_A_CHANGE = (
    CauseCode.MAGNIFIED_ROUNDING,
    CauseCode.MISSING_OUTPUT,
    CauseCode.OUTPUT_NAME,
    CauseCode.BLENDED_LABELS,
)


def with_remedies(session: PipelineSession, row: Row, tally: PipelineTally, sources: Mapping[str, Source]) -> Row:
    """For the findings on the main picture. `sources` has each finding's case.

    Advice is a claim, so there is none unless both recipes hold over the whole range of sizes.
    """
    (first, second), stages = session.sides, tally.swaps(session.main)
    findings = [
        f for f in row.findings if f.verdict in _CHANGEABLE and f.stage in STAGES and (f.output or "") == session.main
    ]
    findings = [each for each in findings if each.cause_code not in _WITHOUT_A_CHANGE]
    if first.pipeline.takes_frames != second.pipeline.takes_frames:  # the conversion for the RGB side is our own
        findings = [each for each in findings if each.stage != Yuv.stage]
    if not findings or not are_confirmed(session):
        return row
    changed, left, seen = second.chain.taking(first.chain, *stages), {}, {}
    libraries = (first if Resize.stage in stages else second).libraries()
    for given in photos(session, list(dict.fromkeys(sources[each.case] for each in findings))):
        seen[given.label] = given.photo
        left[given.label] = _left(first, second, changed, libraries, given.photo)

    def remedy(finding: Finding) -> Remedy | None:
        if finding not in findings or (measured := left.get(finding.case)) is None:
            return None
        stage = str(finding.stage)
        # Other resizes on the way, or another grid, go only together with the rest of the geometry.
        is_whole = finding.cause_code in (CauseCode.RESIZE_COUNT, CauseCode.GRID_SHIFT)
        own = (Size.stage, Resize.stage, Crop.stage, Pad.stage) if is_whole else (stage,)
        # A resize's lines read `size`, so they come with those that set it.
        lines = changed.code_of((Size.stage, *own) if stage == Resize.stage else own, libraries)
        ours, theirs = (the(side.chain.steps, ChannelOrder) for side in session.sides)
        if stage == ChannelOrder.stage and ours != theirs and not (ours.shows_grey or theirs.shows_grey):
            order = [theirs.colours.index(colour) for colour in ours.colours]
            lines = [f"image = image[:, :, {'::-1' if order == [2, 1, 0] else order}]  # add it before normalising"]
        change = "; ".join(words for name, words in changed.stages_in_words().items() if name in own) or "none"
        if stage == Resize.stage and not is_whole:
            change = graph_change(first, second, seen[finding.case]) or change
        return Remedy(second.name, first.name, change, *measured, "\n".join(lines) if second.pipeline.is_python else "")

    return replace(row, findings=[replace(each, remedy=remedy(each)) for each in row.findings])


def _left(
    first: Side, second: Side, changed: Chain, libraries: list[str], photo: Photo
) -> tuple[str, int, float] | None:
    """With all changes made, against the first side's real output: verdict, values beyond rounding, and error."""
    real = first.output(first.main, photo.pixels)
    if real is None or (target := check(first.chain, photo, real)).planes is None:
        return None
    walk = replace(Walk.of(changed, photo), clipping=target.walk.clipping)
    rebuilt = _rebuilt(first if libraries == first.libraries() else second, changed, libraries, photo)
    parts = [] if rebuilt is None else planes_in(target.walk if walk.chain.patches else walk, rebuilt)
    if not walk.chain.patches:
        parts = parts or [walk.output()]
    elif rebuilt is None:
        parts = planes_in(target.walk, packed(walk, [each.output() for each in walk.parts]))
    if not parts or (planes := side_by_side(parts)).shape != (real := side_by_side(planes_in(target.walk, real))).shape:
        return None
    gap = np.abs(Change(real, planes, first.chain.normalize.unit).gap())
    bound = min(target.walk.bound + walk.bound, MOST_LEVELS)
    beyond, largest = int(np.count_nonzero(gap > bound)), shortened(gap.max())
    verdicts = [Verdict.CONVENTION] if beyond else [Verdict.ROUNDING] if largest else []
    return worst(verdicts).value, beyond, largest


def _rebuilt(host: Side, chain: Chain, libraries: list[str], photo: Photo) -> Image | None:
    """None if no library call at hand resizes so. The exact reference then stands in."""
    if not (source := chain.source(libraries)):
        return None
    output = host.process.call(Code(source, "out = preprocess(image)"), photo.pixels)
    return None if isinstance(output, Failure) else output
