"""Differences between geometries that cannot be swapped step by step: other resizes on the way, or a measured grid."""

from collections.abc import Iterator
from dataclasses import replace

from resizecheck.base.causes import ROUNDING, Cause, CauseCode, joined
from resizecheck.base.verdicts import Verdict
from resizecheck.cases.photos import spell_shape
from resizecheck.pipelines.checking import Checked
from resizecheck.pipelines.mismatch import Change, Mismatch, SideNames
from resizecheck.pipelines.places import Landing
from resizecheck.pipelines.steps import GEOMETRY
from resizecheck.pipelines.steps.grid import Grid
from resizecheck.pipelines.steps.pad import Pad
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.sizing import Size
from resizecheck.pipelines.steps.step import Place, first_of, in_words, spelled
from resizecheck.pipelines.walk import Walk

_ALL = (*GEOMETRY, Resize.stage)
_COUNTS = ("none", "one", "two", "three", "four")
_SAME_PLACE = 2e-3  # pixels


def in_whole_geometry(first: Checked, second: Checked, names: SideNames) -> Iterator[Mismatch]:
    """Nothing if the two can be compared step by step."""
    ours, theirs = first.walk, second.walk
    grids = [first_of(each.chain.steps, Grid) for each in (ours, theirs)]
    own, others = _resizes(ours), _resizes(theirs)
    if len(own) != len(others):
        longer, name = (own, names[0]) if len(own) > len(others) else (others, names[1])
        cause = Cause(CauseCode.RESIZE_COUNT, (_sizes(own), _sizes(others)))
        example = f"{spell_shape(ours.output_shape)} against {spell_shape(theirs.output_shape)} in the end"
        mismatch = Mismatch(Resize.stage, Verdict.CONVENTION, cause, _change(ours, theirs), example, swaps=_ALL)
        yield replace(mismatch, resize_of=(name, longer[0].after.shape))
    elif grids[0] != grids[1] and ours.output_shape == theirs.output_shape:
        yield from _in_grids(first, second)
    elif grids[0] != grids[1]:
        words = tuple(in_words(each.chain.steps, Size.stage) for each in (ours, theirs))
        example = " against ".join(spell_shape(each.output_shape) for each in (ours, theirs))
        cause = Cause(CauseCode.SIZE_RULE, words)
        yield Mismatch(Size.stage, Verdict.CONVENTION, cause, _change(ours, theirs), example, swaps=_ALL)
    elif ours.moves == theirs.moves and [each.step for each in own[:-1]] != [each.step for each in others[:-1]]:
        yield from _in_earlier_resizes(first, second, names)


def _resizes(walk: Walk) -> list[Place]:
    return [place for place in walk.places if isinstance(place.step, Resize)]


def _sizes(resizes: list[Place]) -> str:
    return f"{_COUNTS[len(resizes)]} (to {', then to '.join(spell_shape(each.after.shape) for each in resizes)})"


def _change(ours: Walk, theirs: Walk) -> Change:
    return Change(ours.output(), ours.taking(theirs, *_ALL).output(), ours.chain.normalize.unit)


def _kernels(walk: Walk) -> str:
    return "; then ".join(dict.fromkeys(place.step.words(()) for place in _resizes(walk)))


def _in_fills(ours: Walk, theirs: Walk) -> tuple[Walk, list[Mismatch]]:
    """With our walk as it is with their fill."""
    one, other = first_of(ours.chain.steps, Pad), first_of(theirs.chain.settled_steps, Pad)
    steps = ours.chain.steps, theirs.chain.settled_steps
    if not (one and other and one.gives_other_values(other, *steps)):
        return ours, []
    filled = Walk.of(ours.chain.with_step(one.but(mode=other.mode, fill=other.fill)), ours.photo)
    cause = Pad.cause(ours.chain.steps, theirs.chain.steps, in_place=False, in_values=True)
    change = Change(ours.output(), filled.output(), ours.chain.normalize.unit)
    return filled, [Mismatch(Pad.stage, Verdict.CONVENTION, cause, change)]


def _in_grids(first: Checked, second: Checked) -> Iterator[Mismatch]:
    theirs = second.walk
    ours, fills = _in_fills(first.walk, theirs)
    yield from fills
    own, other = Landing.by(ours), Landing.by(theirs)
    causes = [own.shift_to(other)] if own.distance(other, ours.photo.shape) > _SAME_PLACE else []
    change, words = _change(ours, theirs), (_kernels(ours), _kernels(theirs))
    if ours.convention.kernel_label != theirs.convention.kernel_label or not (causes or change.is_small()):
        causes.append(
            Cause(
                CauseCode.OTHER_STEP, (Resize.stage, *(in_words(e.chain.steps, Resize.stage) for e in (ours, theirs)))
            )
        )
    elif ours.convention.antialias != theirs.convention.antialias:
        causes.append(Cause(CauseCode.OTHER_STEP, (Resize.stage, *words)))
    places = " against ".join(spelled(each.centre.tolist(), 6, each=True) for each in (own, other))
    example = f"the centre of the image lands on {places}"
    if causes:
        yield Mismatch(Resize.stage, Verdict.CONVENTION, joined(causes), change, example, swaps=_ALL)
    else:
        yield Mismatch(Resize.stage, Verdict.ROUNDING, ROUNDING, change)


def _in_earlier_resizes(first: Checked, second: Checked, names: SideNames) -> Iterator[Mismatch]:
    """The last resizes are then given other pixels, so all count as one."""
    theirs = second.walk
    ours, fills = _in_fills(first.walk, theirs)
    yield from fills
    change = _change(ours, theirs)
    if first.picture and second.picture and not (first.fault or second.fault or fills):
        pictures = first.picture.values, second.picture.values
        if pictures[0] is not None and pictures[1] is not None and pictures[0].shape == pictures[1].shape:
            change = Change(ours.output(pictures[0]), ours.output(pictures[1]), ours.chain.normalize.unit)
    pairs = zip(_resizes(ours), _resizes(theirs), strict=True)
    apart = [other for one, other in pairs if one.step.words(()) != other.step.words(())]
    if apart and not (change.is_small() and _weigh_alike(ours, theirs)):
        cause = Cause(CauseCode.OTHER_STEP, (Resize.stage, _kernels(ours), _kernels(theirs)))
        yield Mismatch(Resize.stage, Verdict.CONVENTION, cause, change, resize_of=(names[1], apart[0].after.shape))
    elif change.is_small():
        yield Mismatch(Resize.stage, Verdict.ROUNDING, ROUNDING, change)
    else:
        models = (_arithmetic(each) for each in (ours, theirs))
        yield Mismatch(Resize.stage, Verdict.CONVENTION, Cause(CauseCode.ARITHMETIC, tuple(models)), change)


def _weigh_alike(ours: Walk, theirs: Walk) -> bool:
    own, others = ([e.weighting for e in walk.chain.steps if isinstance(e, Resize)] for walk in (ours, theirs))
    return own == others


def _arithmetic(walk: Walk) -> str:
    models = [place.step.model for place in _resizes(walk) if isinstance(place.step, Resize) and place.step.model]
    return f"in each of its resizes, {models[0].describe()}" if models else "that of no known library"
