"""One picture that a pipeline gave, against its chain of steps."""

from dataclasses import dataclass, replace

import numpy as np

from resizecheck.base.arrays import Floats, Image
from resizecheck.base.causes import NO_CAUSE, Cause, CauseCode, Detail, joined
from resizecheck.base.verdicts import Verdict
from resizecheck.cases import Case
from resizecheck.cases.dtypes import dtype_name
from resizecheck.cases.photos import spell_shape
from resizecheck.judge.judgement import JudgedOutput, Judgement, known_judgement
from resizecheck.judge.output import judge_output
from resizecheck.oracles.bounds import MOST_LEVELS
from resizecheck.oracles.input_image import InputFormat, InputImage
from resizecheck.oracles.known_bugs import faulty_predictions
from resizecheck.oracles.small_rounding import MOST_MEAN, TELLS_BIAS
from resizecheck.pipelines.calls import ResizeCall
from resizecheck.pipelines.packing import array_shape, planes_in
from resizecheck.pipelines.places import Landing, misplaced_patch, stray_value, wrong_place
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps.channels import ChannelOrder
from resizecheck.pipelines.steps.grid import Grid
from resizecheck.pipelines.steps.layout import AxisOrder, Layout
from resizecheck.pipelines.steps.normalize import Normalize
from resizecheck.pipelines.steps.patches import Patches
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.sizing import Aim, Sizing
from resizecheck.pipelines.steps.statistics import OwnStatistics
from resizecheck.pipelines.steps.step import cut_out, first_of
from resizecheck.pipelines.walk import Photo, Walk
from resizecheck.resizers.alike import calls_like

_TELLS_WHOLE = 0.4  # levels: with more slack than this, any value is near a whole level
_UNEXPLAINED = Judgement(Verdict.BUG, Cause(CauseCode.UNEXPLAINED))


@dataclass(frozen=True)
class Checked:
    walk: Walk
    planes: Floats | None
    """The output, with any patches put back together, if it is laid out as the chain says."""
    picture: JudgedOutput | None = None
    """What it shows of the resize's result, if it has the right shape."""
    fault: Judgement | None = None
    """What the chain does not explain."""
    stage: str | None = None
    """The one that has that fault, if that is known."""
    without_known_bug: "Checked | None" = None
    """The same output with what its known bug does taken out."""
    thumbnail: "Checked | None" = None
    """That of the thumbnail in the same array. Its fault is also this one's, if that has none of its own."""
    place: str = ""
    """Where the fault is, in words."""
    repeats_a_line: bool = False

    @property
    def has_repeat(self) -> bool:
        """Whether its fault is a row, a column or a patch that holds another's values."""
        return self.fault is not None and (self.repeats_a_line or self.fault.cause.has(CauseCode.MISPLACED_PATCH))


def in_levels(picture: Floats, slack: float) -> tuple[Floats, float]:
    """Whole levels if that is what they were before the normalising, and the slack that is then left."""
    whole = np.rint(picture)
    return (whole, 0.0) if slack < _TELLS_WHOLE and np.abs(picture - whole).max() <= slack else (picture, slack)


def check(chain: Chain, photo: Photo, output: Image) -> Checked:
    walk, layout = Walk.of(chain, photo), chain.layout
    parts = planes_in(walk, output)
    planes = parts[0] if parts else None
    if chain.unconfirmed:
        why = Cause(Detail.NOT_CONFIRMED, (", ".join(chain.unconfirmed), chain.obstacle))
        return Checked(walk, planes, fault=Judgement(Verdict.BUG, why))
    if dtype_name(output.dtype) != layout.dtype or not (parts or len(layout.lengths) == output.ndim > 0):
        why = Cause(Detail.OTHER_LAYOUT, (f"{output.dtype} of shape {output.shape}",))
        return Checked(walk, None, fault=Judgement(Verdict.BUG, why), stage=layout.stage)
    if planes is None or planes.shape[1:] != walk.output_shape:
        shapes = (output.shape, array_shape(walk)) if planes is None else (planes.shape[1:], walk.output_shape)
        why = Cause(CauseCode.WRONG_SHAPE, tuple(map(spell_shape, shapes)))
        return Checked(walk, planes, fault=Judgement(Verdict.BUG, why), stage=chain.sizing.stage)
    checked = _with_dead_channels(walk, planes) if 0 in chain.normalize.gain else _on_planes(walk, planes)
    if checked.fault and first_of(chain.steps, OwnStatistics):  # which depend on how overshoot was clipped
        walks = (replace(walk, clipping=each).with_statistics() for each in walk.prediction.clippings(walk.source)[1:])
        checked = next((each for each in (_on_planes(each, planes) for each in walks) if not each.fault), checked)
    if walk.thumbnail:
        small = _on_planes(walk.thumbnail, parts[1])
        checked = replace(checked, thumbnail=small)
        if small.fault and not checked.fault:
            return replace(checked, fault=small.fault, stage=small.stage)
    if not checked.fault and (place := stray_value(walk, parts, output)):
        return replace(checked, fault=_UNEXPLAINED, stage=Patches.stage, place=place)
    if not checked.fault and (grid := first_of(chain.steps, Grid)) and grid.only_shifts:
        plain = replace(chain, steps=tuple(each for each in chain.steps if each is not grid))
        shift = Judgement(Verdict.BUG, Landing.by(Walk.of(plain, photo)).shift_to(Landing.by(walk)))
        return replace(checked, fault=shift, stage=grid.stage, picture=None)
    return checked


def _with_dead_channels(walk: Walk, planes: Floats) -> Checked:
    """A channel with a gain of 0 shows nothing of the resize, so the judge is given its prediction."""
    normalize = walk.chain.normalize
    alive, is_dead = (
        Walk.of(walk.chain.with_step(normalize.but(gain=normalize.unit)), walk.photo),
        np.equal(normalize.gain, 0),
    )
    picture = alive.picture() if walk.convention.arithmetic.rounding == "none" else np.rint(alive.picture())
    checked = _on_planes(alive, np.where(is_dead[:, None, None], alive.output(picture), planes))
    checked = replace(checked, walk=replace(checked.walk, chain=walk.chain, places=walk.places), planes=planes)
    is_constant = np.abs(normalize.undone(planes)[is_dead]).max() <= walk.chain.slack
    return checked if is_constant else replace(checked, fault=_UNEXPLAINED, stage=normalize.stage)


def _on_planes(walk: Walk, planes: Floats) -> Checked:
    chain = walk.chain
    picture, unfaithful = _undone(walk, planes)
    picture, slack = in_levels(picture, chain.slack)
    walks = [replace(walk, convention=each, slack=slack) for each in chain.resize.conventions_at(walk.at_resize)]
    judged = [(each, judged_picture(each, picture)) for each in walks]
    walk, side = next((pair for pair in judged if pair[1].match), judged[0])
    if side.match is None:
        if (known := _known_bug(walk, picture)) is None:
            if misplaced := misplaced_patch(walk, planes):
                return Checked(walk, planes, side, replace(side.judgement, cause=misplaced), Patches.stage)
            wrong = replace(side.judgement, cause=joined([side.judgement.cause, *sorted(side.judgement.traits)]))
            place, repeats = wrong_place(walk, planes)
            return Checked(walk, planes, side, wrong, chain.resize.stage, place=place, repeats_a_line=repeats)
        mended = picture - known[1] + walk.picture()
        rest = None if unfaithful else Checked(walk, walk.output(mended), judged_picture(walk, mended))
        return Checked(walk, planes, side, known[0], chain.resize.stage, rest)
    fault = _UNEXPLAINED if unfaithful else None
    return Checked(replace(walk, clipping=side.match.clipping), planes, side, fault, unfaithful)


def _undone(walk: Walk, planes: Floats) -> tuple[Floats, str | None]:
    """The picture in an output, and the stage of a step that added other values to it than it should, as a pad can."""
    unfaithful = None
    for place in reversed(walk.later):
        result, planes = planes, place.step.undone(planes, place)
        if planes.size < result.size and not (
            np.abs(place.step.applied(planes, place) - result).max() <= 2 * walk.chain.slack
        ):
            unfaithful = unfaithful or place.step.stage
    return planes, unfaithful


def judged_picture(walk: Walk, picture: Floats) -> JudgedOutput:
    source = walk.source
    if len(picture) < source.channels:  # grey is made last, and the judge counts the channels that come out
        source = source.converted(np.asarray)
        source.channels = len(picture)
    return judge_output(source, walk.oracle, picture.transpose(1, 2, 0))


def _known_bug(walk: Walk, picture: Floats) -> tuple[Judgement, Floats] | None:
    """That of a library call with this convention, if it predicts these very values; and its prediction."""
    size = walk.at_resize.after.shape
    image = InputImage(Case(walk.source.case.shape, size), walk.source.pixels)
    most_mean = MOST_MEAN + walk.slack if picture.size >= TELLS_BIAS else MOST_LEVELS
    for subject, dtype in calls_like(walk.convention) if len(picture) == image.channels else ():
        oracle = subject.oracle(InputFormat(dtype, image.channels))
        faults = tuple(fault for fault in oracle.faults if not fault.is_a_convention)
        for keys, wrong in faulty_predictions(image, oracle.predict(image.case, size), faults):
            expected = cut_out(wrong.plainest_values(image), walk.part)
            gap = np.abs(expected - picture).max()
            is_near = gap <= min(wrong.bound(image).widest + walk.slack, MOST_LEVELS)
            is_near = is_near and abs((expected - picture).mean()) <= most_mean
            if is_near and gap < np.abs(walk.picture() - picture).max():
                return known_judgement(Verdict.BUG, oracle, keys), expected
    return None


def as_predicted(walk: Walk) -> Checked:
    """In place of an output that is not at hand."""
    picture = walk.picture()
    side = judged_picture(walk, picture)
    assert side.match is not None
    # Where two ways to clip give nearly the same, the judge takes the first.
    clipping = walk.clipping if walk.clipping in walk.prediction.clippings(walk.source) else side.match.clipping
    side = replace(side, match=replace(side.match, clipping=clipping), judgement=Judgement(Verdict.EXACT, NO_CAUSE))
    return Checked(walk, walk.output(picture), side, thumbnail=as_predicted(walk.thumbnail) if walk.thumbnail else None)


def checked_call(call: ResizeCall, resize: Resize) -> Checked | None:
    """A traced call whose pixels were kept, against its own input. None unless it does what this resize does."""
    given, made = call.planes()
    if len(given) != 3:
        return None
    gain, offset = (float(np.ptp(given)) / 255 or 1, float(given.min())) if call.in_floats else (1.0, 0.0)
    steps = Sizing(Aim.FIXED, call.size), resize, ChannelOrder(), Normalize((gain,) * 3, (offset,) * 3)
    photo = Photo((given.transpose(1, 2, 0) - offset) / gain)
    checked = check(Chain((*steps, Layout(AxisOrder.CHW, dtype="float32"))), photo, made)
    return None if checked.fault else checked
