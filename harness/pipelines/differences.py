"""The stages in which two pipelines differ on one photo.

A stage differs if the output changes when one chain takes its steps over from the other. That change is its error.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.base.causes import ROUNDING, Cause, CauseCode, Detail, joined
from resizecheck.base.verdicts import Verdict, severity
from resizecheck.judge.pairs import Pairs
from resizecheck.oracles.differences import measure
from resizecheck.oracles.small_rounding import is_small
from resizecheck.pipelines.checking import Checked, as_predicted
from resizecheck.pipelines.steps import GEOMETRY, STEPS
from resizecheck.pipelines.steps.normalize import Normalize
from resizecheck.pipelines.steps.resize import Resize, dtype_in_words, ratios_at
from resizecheck.pipelines.steps.sizing import Sizing
from resizecheck.pipelines.steps.step import Place, Step, first_of, in_colours
from resizecheck.pipelines.walk import Walk

_NOTHING = 1e-6  # levels
_LAST_BITS = 1e-4  # of a level, which undoing a normalising in float32 can add
_SAME_ZOOM = 0.02

SideNames = tuple[str, str]


class Change(NamedTuple):
    """An output before and after, as a model would be fed them."""

    before: Floats
    after: Floats
    gain: tuple[float, ...]

    def gap(self) -> Floats:
        """In input levels. Of two sizes, it covers the top left part that both have."""
        rows, columns = map(min, self.before.shape[1:], self.after.shape[1:])
        gap = self.before[:3, :rows, :columns] - self.after[:3, :rows, :columns]
        gap /= np.resize(self.gain, len(gap))[:, None, None]
        return gap if np.isfinite(gap.sum()) else np.nan_to_num(gap, posinf=0, neginf=0)

    def shows(self, slack: float = _NOTHING) -> bool:
        return self.before.shape != self.after.shape or bool(np.abs(self.gap()).max() > slack)

    def is_small(self) -> bool:
        """Whether it could be called rounding."""
        gap = self.gap()
        return self.before.shape == self.after.shape and is_small(measure(gap, np.zeros(gap.shape)), 1 + _LAST_BITS)


@dataclass(frozen=True)
class Mismatch:
    """One way in which an output differs from another, or from its own steps."""

    stage: str | None
    verdict: Verdict
    cause: Cause
    change: Change | None = None
    example: str = ""
    known: tuple[str, ...] = ()
    swaps: tuple[str, ...] = ()
    """The stages that have to be taken over to remove it, if that takes more than its own."""
    output: str = ""
    """The name of the output, if it has one."""


def differences(first: Checked, second: Checked, names: SideNames) -> list[Mismatch]:
    """For two outputs that are not the same. There is at least one."""
    ours, theirs = first.walk, second.walk
    doubted = {*ours.chain.unconfirmed, *theirs.chain.unconfirmed}
    if first.fault and second.fault and first.fault.known == second.fault.known:
        if first.without_known_bug and second.without_known_bug and ours.moves == theirs.moves:
            return differences(first.without_known_bug, second.without_known_bug, names)
        if Normalize.stage not in doubted and _show_one_picture(first, second):
            rounding = Mismatch(Normalize.stage, Verdict.ROUNDING, ROUNDING, whole_change(first, second))
            return list(_in_values(ours, theirs, doubted)) or [rounding]
    found = [] if Sizing.stage in doubted else list(_in_geometry(ours, theirs, doubted, names))
    found += _in_values(ours, theirs, doubted)
    found += () if Resize.stage in doubted else _in_resize(first, second, names)
    sides = zip((first, second), names, strict=True)
    faults = [fault_of(side, name, whole_change(first, second)) for side, name in sides if side.fault]
    return faults + found or [_left_over(first, second)]


def fault_of(side: Checked, name: str, change: Change | None = None) -> Mismatch:
    """Its error is how far it is from its steps, or without those from the other side."""
    assert side.fault is not None
    if side.picture and side.planes is not None:
        change = Change(side.walk.output(), side.planes, side.walk.chain.normalize.gain)
    cause = side.fault.cause.within(Detail.KNOWN_IN if side.fault.known else Detail.UNEXPLAINED_IN, name)
    return Mismatch(side.stage, Verdict.BUG, cause, change, known=side.fault.known)


def whole_change(first: Checked, second: Checked) -> Change | None:
    if first.planes is None or second.planes is None:
        return None
    return Change(first.planes, second.planes, first.walk.chain.normalize.gain)


def _show_one_picture(first: Checked, second: Checked) -> bool:
    """Whether they are equal before their normalising, so that nothing needs to explain how they got there."""
    if first.planes is None or second.planes is None or first.planes.shape != second.planes.shape:
        return False
    ours, theirs = in_colours(first.walk.chain.steps, first.planes), in_colours(second.walk.chain.steps, second.planes)
    slack = (first.walk.chain.slack + second.walk.chain.slack) / 4
    return ours.shape == theirs.shape and bool(np.abs(ours - theirs).max() <= slack)


def _change(walk: Walk, changed: Walk) -> Change:
    return Change(walk.output(), changed.output(), walk.chain.normalize.gain)


def _give_other_values(kind: type[Step], first: Walk, second: Walk) -> bool:
    ours, theirs = first.chain.steps, second.chain.steps
    one, other = first_of(ours, kind), first_of(theirs, kind)
    return one.gives_other_values(other, ours, theirs) if one and other else one != other and not kind.moves_pixels


def _in_values(first: Walk, second: Walk, doubted: set[str]) -> Iterator[Mismatch]:
    """Those of the stages that move no pixel."""
    kinds = (kind for kind in STEPS if not kind.moves_pixels and kind.stage not in doubted)
    for stage, kind in {kind.stage: kind for kind in kinds if _give_other_values(kind, first, second)}.items():
        cause = kind.cause(first.chain.steps, second.chain.steps, in_place=False, in_values=True)
        change = _change(first, first.taking(second, stage))
        if stage == first.chain.layout.stage or change.shows():  # planes have no layout
            yield Mismatch(stage, Verdict.CONVENTION, cause, change if change.shows() else None)


def _in_geometry(first: Walk, second: Walk, doubted: set[str], names: SideNames) -> Iterator[Mismatch]:
    kinds = [kind for kind in STEPS if kind.stage in GEOMETRY and kind.stage not in doubted]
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
                yield replace(_mismatch(kind, *((own, taken) if own is first else (taken, own)), names), change=change)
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
        examples.append(", then ".join(place.step.example(place) for place in places) if places else f"no {kind.name}")
    example = " against ".join(examples) if in_place and all(examples) else ""
    return Mismatch(kind.stage, Verdict.CONVENTION, joined(causes), example=example)


def _in_resize(first: Checked, second: Checked, names: SideNames) -> Iterator[Mismatch]:
    """On the real pictures if those show the same thing. Otherwise the second side's is predicted."""
    ours, theirs = first.walk, second.walk
    feeding = {type(place.step) for walk in (ours, theirs) for place in (*walk.earlier, *walk.oracle.further)}
    alike = ours.moves == theirs.moves and not any(_give_other_values(kind, ours, theirs) for kind in feeding)
    is_real = alike and not (first.fault or second.fault)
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
        yield Mismatch(Resize.stage, judged.verdict, cause, Change(*outputs, ours.chain.normalize.gain))


def _left_over(first: Checked, second: Checked) -> Mismatch:
    """Both follow chains that agree. What still differs has to be within the rounding of both."""
    change, walks = whole_change(first, second), (first.walk, second.walk)
    assert change is not None
    if not change.shows(2 * sum(walk.chain.slack for walk in walks)):
        return Mismatch(Normalize.stage, Verdict.ROUNDING, ROUNDING, change)
    if not change.shows(sum(walk.bound for walk in walks)):
        return Mismatch(Resize.stage, Verdict.ROUNDING, ROUNDING, change)
    return Mismatch(None, Verdict.BUG, Cause(CauseCode.UNEXPLAINED), change)
