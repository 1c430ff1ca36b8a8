"""Two pipelines on one photo."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.base.causes import ROUNDING, Cause, CauseCode, Detail
from resizecheck.base.verdicts import Verdict
from resizecheck.base.wording import sentence
from resizecheck.cases.photos import FLAT_LOOKS, Scene
from resizecheck.checkers.pipelines.decoding import Shown, change_between, decoding
from resizecheck.checkers.pipelines.exchanging import in_the_calls_alone
from resizecheck.checkers.pipelines.inputs import Answers, GivenPhoto, answers_of_all
from resizecheck.checkers.pipelines.session import PipelineSession
from resizecheck.checkers.pipelines.side import Side
from resizecheck.judge.judgement import Failure
from resizecheck.pipelines.checking import Checked
from resizecheck.pipelines.differences import differences
from resizecheck.pipelines.finding.framings import CLOSE
from resizecheck.pipelines.mismatch import Change, Mismatch
from resizecheck.pipelines.outputs import (
    PICTURE_NAMES,
    Outputs,
    are_same,
    by_value,
    differ_in_last_bits,
    is_text,
    missing_in,
    paired,
    renamed,
)
from resizecheck.pipelines.packing import planes_in, side_by_side
from resizecheck.pipelines.steps import DECODE
from resizecheck.pipelines.steps.crop import Crop
from resizecheck.pipelines.steps.normalize import Normalize
from resizecheck.pipelines.steps.patches import Patches
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.step import in_words, spelled

_LANDMARKS_SHOW = 100, 1300  # pixels a side, between which they are exact and quick
_NAMED = (Verdict.BORDER, Verdict.CONVENTION)
_LAST_BITS = 2.5e-4  # levels: 16 roundings of white in float32


class Compared(NamedTuple):
    found: list[Mismatch]
    whole: Change | None
    """From the first side's real main picture to the second's, if both are images."""


def compared(session: PipelineSession, given: GivenPhoto, answers: Sequence[Answers] = ()) -> Compared:
    (first, second), answers = session.sides, answers or answers_of_all(session, given)
    if failures := list(_failures(session.sides, answers, given)):
        return Compared(failures, None)
    (ours, our_real), (theirs, their_real) = (
        [each for each in pair if not isinstance(each, Failure)] for pair in answers
    )
    session.covered.add(given.photo.shape)
    found, whole = list[Mismatch](), None
    for one, other in paired(our_real, their_real, (first.main, second.main)):
        if one is None or other is None:
            own = [missing_in((first if one is None else second).name)]
        elif _is_picture(first, one, ours, our_real) and _is_picture(second, other, theirs, their_real):
            shown = Shown(first, one, ours[one], our_real[one]), Shown(second, other, theirs[other], their_real[other])
            own, change = _pictures(*shown, given)
            whole = change if one == first.main else whole
        else:
            own = by_value(our_real[one], their_real[other])
        if one is not None and other is not None and one != other and not _are_synonyms(session.sides, {one, other}):
            own.append(renamed(one, other))
        found += [replace(each, output=one or other or "") for each in own]
    if random := [each for side in session.sides if side.varying is not None for each in randomness_of(side)]:
        steady = all(side.varying is None or side.random_steps for side in session.sides)
        found = random + [each for each in found if steady and each.stage and each.verdict in _NAMED]
    return Compared(found, whole)


def randomness_of(side: Side) -> list[Mismatch]:
    """Each random step, or else that it is random."""
    steps: list[tuple[str | None, Cause]]
    steps = [(stage, Cause(CauseCode.RANDOM_STEP, (words,))) for stage, words in side.random_steps.items()]
    causes = steps or [(None, Cause(CauseCode.RANDOM))]
    return [Mismatch(stage, Verdict.BUG, cause.of(side.name), output=side.varying or "") for stage, cause in causes]


def _is_picture(side: Side, name: str, *outputs: Outputs) -> bool:
    return side.has_picture(name) and all(
        name in each and each[name].size and not is_text(each[name]) for each in outputs
    )


def _are_synonyms(sides: Sequence[Side], names: set[str]) -> bool:
    """Whether two main pictures may have these names without that being a difference."""
    return "" in names or names <= set(PICTURE_NAMES) or any(side.pipeline.output is not None for side in sides)


def _pictures(ours: Shown, theirs: Shown, given: GivenPhoto) -> Compared:
    if ours.real.dtype == theirs.real.dtype and np.array_equal(ours.real, theirs.real):  # NaN is equal to nothing
        return Compared(
            [], None if ours.chain.patches else change_between(ours.chain, ours.real, ours.chain, ours.real)
        )
    whole = change_between(ours.chain, ours.real, theirs.chain, theirs.real)
    stage = None if Normalize.stage in (*ours.chain.unconfirmed, *theirs.chain.unconfirmed) else Normalize.stage
    rounding = Compared([Mismatch(stage, Verdict.ROUNDING, ROUNDING, whole)], whole)
    is_alike = (ours.real.shape, ours.real.dtype) == (theirs.real.shape, theirs.real.dtype)
    # Without a confirmed normalising, a level is only a guess.
    is_fine = is_alike and ours.real.dtype.name in ("float32", "float64")
    is_fine = is_fine and (stage is not None or differ_in_last_bits(ours.real, theirs.real))
    if is_fine and np.abs(ours.real - theirs.real).max() <= _LAST_BITS * np.abs(ours.chain.normalize.unit).min():
        return rounding  # no steps have to explain so little
    found = list(decoding(ours, theirs, given))
    if not (found and are_same(ours.on_pixels, theirs.on_pixels)):
        first, second = (each.side.checked(each.name, *given[:2], each.on_pixels) for each in (ours, theirs))
        found += differences(first, second, (ours.side.name, theirs.side.name))
        if ours.real is ours.on_pixels and theirs.real is theirs.on_pixels:
            if ours.chain.patches or theirs.chain.patches:
                whole = _as_pictures(first, second, theirs.real) or whole
            if is_alike and whole and any(_is_undescribed(each) for each in (first, second)):
                called = in_the_calls_alone(ours, theirs, given.photo, whole)
                found = [called] if called else found + _measured_shift(ours, theirs, first, second)
    # The steps name a difference. Only subtraction says how large it is.
    verdicts = {each.verdict for each in found}
    # The last bit of a bfloat16 is as large as a wrong scale, so there a difference in a confirmed stage stands.
    is_unexplained = ours.chain.unconfirmed and theirs.chain.unconfirmed and ours.real.dtype.name == "float16"
    may_be_last_bits = is_alike and (is_unexplained or verdicts == {Verdict.BUG})
    if may_be_last_bits and differ_in_last_bits(ours.real, theirs.real) and whole and whole.is_small():
        return Compared(found, whole) if np.isnan(ours.real).any() else rounding
    if verdicts == {Verdict.ROUNDING} and not (whole and whole.is_small()):
        found = [Mismatch(None, Verdict.BUG, Cause(CauseCode.UNEXPLAINED), whole)]
        if step := ours.chain.magnifier:
            found = [Mismatch(step.stage, Verdict.CONVENTION, Cause(CauseCode.MAGNIFIED_ROUNDING), whole)]
    return Compared(found, whole)


def _is_undescribed(side: Checked) -> bool:
    return bool(side.fault and side.fault.cause.has(Detail.NOT_CONFIRMED))


def _measured_shift(ours: Shown, theirs: Shown, first: Checked, second: Checked) -> list[Mismatch]:
    """Where no steps put a side's pixels in their places, landmarks may still show that the two are apart."""
    shape = first.walk.photo.shape
    if not any(Crop.stage in each.walk.chain.unconfirmed for each in (first, second)):
        return []
    if not _LANDMARKS_SHOW[0] <= min(shape) <= max(shape) <= _LANDMARKS_SHOW[1]:
        return []
    own, other = (each.side.pictures[each.name].landing_on(shape) for each in (ours, theirs))
    if not (own and other and own.distance(other, shape) > CLOSE):
        return []
    places = " against ".join(spelled(each.centre.round(1).tolist(), 6, each=True) for each in (own, other))
    example, call = f"the centre of the image was measured to land on {places}", (theirs.side.name, shape)
    return [Mismatch(Resize.stage, Verdict.BUG, own.shift_to(other, 1), example=example, resize_of=call)]


def _as_pictures(first: Checked, second: Checked, array: Image) -> Change | None:
    """Patches put back together. Where the second side's array has the first's shape, it is read as the first's is."""
    ours, theirs = (
        [each.planes for each in (side, side.thumbnail) if each and each.planes is not None] for side in (first, second)
    )
    if len({in_words(side.walk.chain.steps, Patches.stage) for side in (first, second)}) > 1:
        theirs = planes_in(first.walk, array) or theirs
    return (
        Change(side_by_side(ours), side_by_side(theirs), first.walk.chain.normalize.unit) if ours and theirs else None
    )


def _failures(sides: Sequence[Side], answers: Sequence[Answers], given: GivenPhoto) -> Iterator[Mismatch]:
    """Input that both refuse is no difference between them, nor is a flat image on which both divide 0 by 0."""
    failures = [next((each for each in pair[::-1] if isinstance(each, Failure)), None) for pair in answers]
    if failures[0] and all(each and each.cause.code is CauseCode.RAISED for each in failures):
        why = Cause(CauseCode.UNSUPPORTED, (f"both raise on it ({sentence(failures[0].cause)})",))
        yield Mismatch(None, Verdict.UNSUPPORTED, why)
        return
    mains = (
        None if isinstance(real, Failure) else real.get(s.main) for s, (_, real) in zip(sides, answers, strict=True)
    )
    is_flat = isinstance(given.source, Scene) and given.source.look in FLAT_LOOKS
    if is_flat and all(each is not None and each.size and (each != each).all() for each in mains):
        yield Mismatch(None, Verdict.UNSUPPORTED, Cause(CauseCode.UNSUPPORTED, ("both give only NaN on it",)))
    for side, failure, (on_pixels, _) in zip(sides, failures, answers, strict=True):
        if failure:
            stage = None if isinstance(on_pixels, Failure) else DECODE
            yield Mismatch(stage, failure.verdict, failure.cause.of(side.name))
