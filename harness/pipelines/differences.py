"""The stages in which two pipelines differ on one photo.

A stage differs if the output changes when one chain takes its steps over from the other. That change is its error.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from resizecheck.base.causes import ROUNDING, Cause, CauseCode, Detail, joined
from resizecheck.base.verdicts import Verdict, severity
from resizecheck.judge.pairs import Pairs
from resizecheck.pipelines.checking import Checked, as_predicted
from resizecheck.pipelines.mismatch import Change, Mismatch, SideNames
from resizecheck.pipelines.packing import packed, planes_in, side_by_side
from resizecheck.pipelines.steps import FAMILIES, GEOMETRY
from resizecheck.pipelines.steps.normalize import Normalize
from resizecheck.pipelines.steps.patches import Patches
from resizecheck.pipelines.steps.resize import Resize, dtype_in_words, ratios_at
from resizecheck.pipelines.steps.sizing import Size
from resizecheck.pipelines.steps.step import Place, Step, first_of, in_colours
from resizecheck.pipelines.walk import Walk
from resizecheck.pipelines.whole_geometry import in_whole_geometry

_SAME_ZOOM = 0.02


def differences(first: Checked, second: Checked, names: SideNames) -> list[Mismatch]:
    """For two outputs that are not the same. There is at least one."""
    found = _with_calls(_in_steps(first, second, names), second, names[1])
    if first.thumbnail and second.thumbnail:
        told = {(each.stage, each.cause) for each in found if each.verdict is not Verdict.ROUNDING}
        small = _with_calls(_in_steps(first.thumbnail, second.thumbnail, names), second.thumbnail, names[1])
        new = (each for each in small if (each.stage, each.cause) not in told)
        found += [
            each if each.cause == ROUNDING else replace(each, cause=each.cause.within(Detail.IN_THUMBNAIL))
            for each in new
        ]
    return found or _with_calls([_left_over(first, second)], second, names[1])


def _with_calls(found: list[Mismatch], side: Checked, name: str) -> list[Mismatch]:
    """One in a size or a resize concerns this side's last resize, unless it names another."""
    call = name, side.walk.at_resize.after.shape
    return [replace(e, resize_of=e.resize_of or call) if e.stage in (Size.stage, Resize.stage) else e for e in found]


def _in_steps(first: Checked, second: Checked, names: SideNames) -> list[Mismatch]:
    ours, theirs = first.walk, second.walk
    doubted = {*ours.chain.unconfirmed, *theirs.chain.unconfirmed}
    if first.fault and second.fault and first.fault.known == second.fault.known:
        if first.without_known_bug and second.without_known_bug and ours.moves == theirs.moves:
            return differences(first.without_known_bug, second.without_known_bug, names)
        if Normalize.stage not in doubted and _show_one_picture(first, second):
            rounding = Mismatch(Normalize.stage, Verdict.ROUNDING, ROUNDING, whole_change(first, second))
            return list(_in_values(ours, theirs, doubted)) or [rounding]
    found = list(_in_values(ours, theirs, doubted))
    if Resize.stage not in doubted and (together := list(in_whole_geometry(first, second, names))):
        found += [each for each in together if each.change is None or each.change.shows()]
    else:
        found += () if Size.stage in doubted else _in_geometry(ours, theirs, doubted, names)
        found += () if Resize.stage in doubted else _in_resize(first, second, names)
    sides = zip((first, second), names, strict=True)
    whole = whole_change(first, second)
    faults = [fault_of(side, name, whole) for side, name in sides if side.fault]
    if len(faults) == 1 and not (found or first.thumbnail or second.thumbnail) and whole and faults[0].change:
        return [replace(faults[0], change=whole)]  # it is all that differs, so subtraction gives its size
    return faults + found


def fault_of(side: Checked, name: str, change: Change | None = None) -> Mismatch:
    """Its error is how far it is from its steps, or without those from the other side."""
    side = side.thumbnail if side.thumbnail and side.thumbnail.fault is side.fault else side
    assert side.fault is not None
    if side.picture and side.planes is not None:
        change = Change(side.walk.output(), side.planes, side.walk.chain.normalize.unit)
    cause = side.fault.cause.within(Detail.KNOWN_IN if side.fault.known else Detail.UNEXPLAINED_IN, name)
    return _with_calls([Mismatch(side.stage, Verdict.BUG, cause, change, side.place, side.fault.known)], side, name)[0]


def whole_change(first: Checked, second: Checked) -> Change | None:
    if first.planes is None or second.planes is None:
        return None
    return Change(first.planes, second.planes, first.walk.chain.normalize.unit)


def _show_one_picture(first: Checked, second: Checked) -> bool:
    """Whether they are equal before their normalising, so that nothing needs to explain how they got there."""
    if first.planes is None or second.planes is None or first.planes.shape != second.planes.shape:
        return False
    ours, theirs = in_colours(first.walk.chain.steps, first.planes), in_colours(second.walk.chain.steps, second.planes)
    slack = (first.walk.chain.slack + second.walk.chain.slack) / 4
    return ours.shape == theirs.shape and bool(np.abs(ours - theirs).max() <= slack)


def _change(walk: Walk, changed: Walk) -> Change:
    return Change(walk.output(), changed.output(), walk.chain.normalize.unit)


def _give_other_values(kind: type[Step], first: Walk, second: Walk) -> bool:
    ours, theirs = first.chain.steps, second.chain.steps
    one, other = first_of(ours, kind), first_of(theirs, kind)
    return one.gives_other_values(other, ours, theirs) if one and other else one != other and not kind.moves_pixels


def _in_values(first: Walk, second: Walk, doubted: set[str]) -> Iterator[Mismatch]:
    """Those of the stages that move no pixel."""
    kinds = (kind for kind in FAMILIES if not kind.moves_pixels and kind.stage not in doubted)
    for stage, kind in {kind.stage: kind for kind in kinds if _give_other_values(kind, first, second)}.items():
        cause = kind.cause(first.chain.steps, second.chain.steps, in_place=False, in_values=True)
        if stage == Patches.stage:
            yield Mismatch(stage, Verdict.CONVENTION, cause, _rearranged(first, second))
            continue
        change = _change(first, first.taking(second, stage))
        if stage == first.chain.layout.stage or change.shows():  # planes have no layout
            yield Mismatch(stage, Verdict.CONVENTION, cause, change if change.shows() else None)


def _rearranged(first: Walk, second: Walk) -> Change | None:
    """What the first side's model is fed when its picture is arranged as the second's. None if that does not fit."""
    planes = [each.output() for each in first.parts]
    taken = first.taking(second, Patches.stage)
    if not (first.chain.patches and taken.chain.patches and bool(first.thumbnail) == bool(taken.thumbnail)):
        return None
    read = planes_in(first, packed(taken, planes))
    return Change(side_by_side(planes), side_by_side(read), first.chain.normalize.unit) if read else None


def _in_geometry(first: Walk, second: Walk, doubted: set[str], names: SideNames) -> Iterator[Mismatch]:
    kinds = [kind for kind in FAMILIES if kind.moves_pixels and kind.stage in GEOMETRY and kind.stage not in doubted]
    kinds = [kind for kind in kinds if _places_of(kind, first) or _places_of(kind, second)]
    if first.moves != second.moves and (kind := _moved_across_the_resize(kinds, first, second)):
        if (change := _change(first, first.taking(second, *GEOMETRY))).shows():
            yield replace(_mismatch(kind, first, second, names), change=change, swaps=GEOMETRY)
        return
    for kind in kinds:
        if first.moves == second.moves and not _give_other_values(kind, first, second):
            continue
        # A stage may act only together with the second side's others, as a pad does where the first side crops.
        for own, other in ((first, second), (second, first)):
            taken = own.taking(other, kind.stage)
            if own.moves == taken.moves:
                differ = _give_other_values(kind, first, second)
            else:
                differ = first.moves != second.moves
            if differ and (change := _change(own, taken)).shows():
                found = _mismatch(kind, *((own, taken) if own is first else (taken, own)), names)
                yield replace(found, change=change, changes_second=own is not first)
                break


def _moved_across_the_resize(kinds: list[type[Step]], first: Walk, second: Walk) -> type[Step] | None:
    """The kind of step that one side does before the resize and the other after it, to about the same effect."""
    if not np.allclose(sorted(ratios_at(first.at_resize)), sorted(ratios_at(second.at_resize)), rtol=_SAME_ZOOM):
        return None
    for kind in kinds:
        ours, theirs = ([place in walk.earlier for place in _places_of(kind, walk)] for walk in (first, second))
        if ours and theirs and ours != theirs:
            return kind
    return None


def _places_of(kind: type[Step], walk: Walk) -> list[Place]:
    return [place for place in walk.places if isinstance(place.step, kind)]


def _mismatch(kind: type[Step], first: Walk, second: Walk, names: SideNames) -> Mismatch:
    """That of a step which moves pixels, with what each side does on this photo."""
    in_place, in_values = first.moves != second.moves, _give_other_values(kind, first, second)
    causes, examples = [kind.cause(first.chain.steps, second.chain.steps, in_place=in_place, in_values=in_values)], []
    for walk, name in zip((first, second), names, strict=True):
        places = _places_of(kind, walk)
        causes += [remark.of(name) for place in places if (remark := place.step.remark(place))]
        examples.append(", then ".join(place.step.example(place) for place in places) if places else f"no {kind.stage}")
    example = " against ".join(examples) if in_place and all(examples) else ""
    return Mismatch(kind.stage, Verdict.CONVENTION, joined(causes), example=example)


def _in_resize(first: Checked, second: Checked, names: SideNames) -> Iterator[Mismatch]:
    """On the real pictures if those show the same thing. Otherwise the second side's is predicted."""
    ours, theirs = first.walk, second.walk
    feeding = {place.step.family() for walk in (ours, theirs) for place in (*walk.earlier, *walk.oracle.further)}
    alike = ours.moves == theirs.moves and not any(_give_other_values(kind, ours, theirs) for kind in feeding)
    is_real = alike and not (
        first.fault or second.fault or 0 in (*ours.chain.normalize.gain, *theirs.chain.normalize.gain)
    )
    if not is_real:
        taken = ours.taking(theirs, Resize.stage)
        convention = taken.convention
        if not (ours.chain.resize.shows_border and theirs.chain.resize.shows_border):
            convention = convention._replace(border=ours.convention.border)
        # Which pass a side clips first depends on the size that it resizes to, and is unknown if it has a fault.
        clips_alike = convention.clip == ours.convention.clip
        taken = replace(taken, convention=convention, clipping=(ours if clips_alike else theirs).clipping)
        first, second = as_predicted(ours), as_predicted(taken)
    assert first.picture is not None
    assert second.picture is not None
    judged = Pairs(ours.source, [first.picture, second.picture], names).judge(0, 1)
    dtypes = dtype_in_words(ours.convention), dtype_in_words(theirs.convention)
    cause = judged.cause
    is_mild = severity(judged.verdict) <= severity(Verdict.ROUNDING)
    if is_mild and judged.difference.largest <= ours.slack + theirs.slack and dtypes[0] == dtypes[1]:
        return
    if judged.verdict in (Verdict.EXACT, Verdict.ROUNDING, Verdict.TIE) and not is_real:
        return
    if dtypes[0] != dtypes[1] and not first.walk.prediction.weights.only_picks:
        cause = joined([*([] if cause == ROUNDING else [cause]), Cause(CauseCode.RESIZE_DTYPE, dtypes)])
    if judged.verdict is not Verdict.EXACT:
        outputs = ours.output(first.picture.values), ours.output(second.picture.values)
        yield Mismatch(Resize.stage, judged.verdict, cause, Change(*outputs, ours.chain.normalize.unit))


def _left_over(first: Checked, second: Checked) -> Mismatch:
    """Both follow chains that agree. What still differs has to be within the rounding of both."""
    change, walks = whole_change(first, second), (first.walk, second.walk)
    assert change is not None
    if not change.shows(2 * sum(walk.chain.slack for walk in walks)):
        return Mismatch(Normalize.stage, Verdict.ROUNDING, ROUNDING, change)
    if first.walk.chain.magnifier or not change.shows(sum(walk.bound for walk in walks)):
        return Mismatch(Resize.stage, Verdict.ROUNDING, ROUNDING, change)
    return Mismatch(None, Verdict.BUG, Cause(CauseCode.UNEXPLAINED), change)
