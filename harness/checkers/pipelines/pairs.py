"""Two pipelines on one photo."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from resizecheck.adapters.pipelines import Input
from resizecheck.base.arrays import Image
from resizecheck.base.causes import ROUNDING, Cause, CauseCode, Detail
from resizecheck.base.verdicts import Verdict
from resizecheck.base.wording import sentence
from resizecheck.cases.photos import FLAT_LOOKS, Scene
from resizecheck.cases.sample_files import SampleFile
from resizecheck.checkers.pipelines.agreeing import unshared_targets
from resizecheck.checkers.pipelines.decoding import change_between, left_over, named_differences, refusal
from resizecheck.checkers.pipelines.exchanging import in_the_calls_alone
from resizecheck.checkers.pipelines.files import reading_of
from resizecheck.checkers.pipelines.inputs import GivenPhoto, answers_of_all
from resizecheck.checkers.pipelines.session import PipelineSession
from resizecheck.checkers.pipelines.side import Answers, Shown, Side
from resizecheck.checkers.pipelines.target_pairs import as_labels, between_sides
from resizecheck.judge.judgement import Failure
from resizecheck.pipelines.checking import Checked
from resizecheck.pipelines.differences import differences
from resizecheck.pipelines.finding.file_habits import are_all_same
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
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps import DECODE
from resizecheck.pipelines.steps.crop import Crop
from resizecheck.pipelines.steps.layout import Layout
from resizecheck.pipelines.steps.normalize import Normalize
from resizecheck.pipelines.steps.patches import Patches
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.step import in_words, spelled
from resizecheck.pipelines.walk import Photo

_LANDMARKS_SHOW = 100, 1300  # pixels a side, between which they are exact and quick
_NAMED = (Verdict.BORDER, Verdict.CONVENTION)
_LAST_BITS = 2.5e-4  # levels: 16 roundings of white in float32


class Compared(NamedTuple):
    found: list[Mismatch]
    whole: Change | None
    """From the first side's real main picture to the second's, if both are images."""


def counted(session: PipelineSession, given: GivenPhoto, answers: Sequence[Answers]) -> Compared | None:
    """A generated file that both sides refuse is no case. Their recipes say that they do."""
    is_refused = all(isinstance(real, Failure) and real.cause.code is CauseCode.RAISED for _, real in answers)
    return None if is_refused and isinstance(given.source, SampleFile) else compared(session, given, answers)


def compared(session: PipelineSession, given: GivenPhoto, answers: Sequence[Answers] = ()) -> Compared:
    answers = answers or answers_of_all(session, given)
    if failures := list(_failures(session.sides, answers, given)):
        return Compared(failures, None)
    on_pixels, reals = ([each for each in both if not isinstance(each, Failure)] for both in zip(*answers, strict=True))
    session.covered.add(given.photo.shape)
    if given.file is None or any(side.varying is not None for side in session.sides):
        return _on_photo(session, given, *on_pixels)
    if len(reals) < 2:
        return Compared([refusal(session.sides, given, [each.real for each in answers])], None)
    (first, second), whole = session.sides, None
    if first.main in reals[0] and second.main in reals[1]:
        whole = change_between(first.chain, reals[0][first.main], second.chain, reals[1][second.main])
    if are_all_same(*reals):
        return Compared([], whole)
    ours, theirs = readings = [reading_of(side, given, own) for side, own in zip(session.sides, answers, strict=True)]
    if ours.habits == theirs.habits and ours.is_exact and theirs.is_exact and are_same(ours.pixels, theirs.pixels):
        return _on_photo(session, given._replace(photo=Photo(ours.pixels)), *reals)
    steps, named = _on_photo(session, given, *on_pixels).found, list(named_differences(session, given, readings, whole))
    found = [*(named or left_over(session, given, readings, reals, steps)), *steps]
    return Compared([replace(each, whole=whole if each.output == session.main else None) for each in found], whole)


def _on_photo(session: PipelineSession, given: GivenPhoto, ours: Outputs, theirs: Outputs) -> Compared:
    (first, second), found, whole = session.sides, list[Mismatch](), None
    unshared = unshared_targets(session.sides)
    for one, other in paired(ours, theirs, (first.main, second.main)):
        if {one, other} & unshared:
            continue
        if one is None or other is None:
            own = [missing_in((first if one is None else second).name)]
        elif _is_picture(first, one, ours) and _is_picture(second, other, theirs):
            own, change = _pictures(Shown(first, one, ours[one]), Shown(second, other, theirs[other]), given)
            own = as_labels(own) if Input.MASK in (first.input, second.input) else own
            own = [replace(each, whole=change) for each in own]
            whole = change if one == first.main else whole
        elif one in first.targets and other in second.targets:
            own = between_sides(session.sides, one, (ours[one], theirs[other]), given.photo.shape)
        else:
            own = by_value(ours[one], theirs[other])
        if one is not None and other is not None and one != other and not _are_synonyms(session.sides, {one, other}):
            own.append(renamed(one, other))
        found += [replace(each, output=one or other or "") for each in own]
    if random := [each for side in session.sides if side.varying is not None for each in randomness_of(side)]:
        steady = all(side.varying is None or side.random_steps for side in session.sides)
        found = random + [
            replace(each, whole=None) for each in found if steady and each.stage and each.verdict in _NAMED
        ]
    return Compared(found, whole)


def randomness_of(side: Side) -> list[Mismatch]:
    """Each random step, or else that it is random."""
    steps: list[tuple[str | None, Cause]]
    steps = [(stage, Cause(CauseCode.RANDOM_STEP, (words,))) for stage, words in side.random_steps.items()]
    causes = steps or [(None, Cause(CauseCode.RANDOM))]
    return [Mismatch(stage, Verdict.BUG, cause.of(side.name), output=side.varying or "") for stage, cause in causes]


def _is_picture(side: Side, name: str, outputs: Outputs) -> bool:
    return side.has_picture(name) and outputs[name].size > 0 and not is_text(outputs[name])


def _are_synonyms(sides: Sequence[Side], names: set[str]) -> bool:
    """Whether two main pictures may have these names without that being a difference."""
    return "" in names or names <= set(PICTURE_NAMES) or any(side.pipeline.output is not None for side in sides)


def _pictures(ours: Shown, theirs: Shown, given: GivenPhoto) -> Compared:
    if ours.output.dtype == theirs.output.dtype and np.array_equal(
        ours.output, theirs.output
    ):  # NaN is equal to nothing
        return Compared(
            [], None if ours.chain.patches else change_between(ours.chain, ours.output, ours.chain, ours.output)
        )
    whole = change_between(ours.chain, ours.output, theirs.chain, theirs.output)
    stage = None if Normalize.stage in (*ours.chain.unconfirmed, *theirs.chain.unconfirmed) else Normalize.stage
    rounding = Compared([Mismatch(stage, Verdict.ROUNDING, ROUNDING, whole)], whole)
    is_alike = (ours.output.shape, ours.output.dtype) == (theirs.output.shape, theirs.output.dtype)
    # Without a confirmed normalising, a level is only a guess.
    is_fine = is_alike and ours.output.dtype.name in ("float32", "float64")
    is_fine = is_fine and (stage is not None or differ_in_last_bits(ours.output, theirs.output))
    if is_fine and np.abs(ours.output - theirs.output).max() <= _LAST_BITS * np.abs(ours.chain.normalize.unit).min():
        return rounding  # no steps have to explain so little
    if not is_alike and whole and (layout := _in_layout_alone(ours.chain, theirs.chain, whole)):
        return Compared([layout], whole)
    first, second = (each.side.checked(each.name, *given[:2], each.output) for each in (ours, theirs))
    found = differences(first, second, (ours.side.name, theirs.side.name))
    if ours.chain.patches or theirs.chain.patches:
        whole = _as_pictures(first, second, theirs.output) or whole
    if is_alike and whole and any(_is_undescribed(each) for each in (first, second)):
        called = in_the_calls_alone(ours, theirs, given.photo, whole)
        found = [called] if called else found + _measured_shift(ours, theirs, first, second)
    # The steps name a difference. Only subtraction says how large it is.
    layouts = [each for each in found if each.stage == Layout.stage]
    verdicts = {each.verdict for each in found if each not in layouts} or {Verdict.ROUNDING}
    # The last bit of a bfloat16 is as large as a wrong scale, so there a difference in a confirmed stage stands.
    is_unexplained = ours.chain.unconfirmed and theirs.chain.unconfirmed and ours.output.dtype.name == "float16"
    may_be_last_bits = is_alike and (is_unexplained or verdicts == {Verdict.BUG})
    if may_be_last_bits and differ_in_last_bits(ours.output, theirs.output) and whole and whole.is_small():
        return Compared(found, whole) if np.isnan(ours.output).any() else rounding
    if verdicts == {Verdict.ROUNDING} and not (whole.is_small() if whole else layouts):
        found = [*layouts, Mismatch(None, Verdict.BUG, Cause(CauseCode.UNEXPLAINED), whole)]
        if step := ours.chain.magnifier:
            found[-1] = Mismatch(step.stage, Verdict.CONVENTION, Cause(CauseCode.MAGNIFIED_ROUNDING), whole)
    return Compared(found, whole)


def _in_layout_alone(ours: Chain, theirs: Chain, whole: Change) -> Mismatch | None:
    """For the same values in another layout, which no other steps have to explain."""
    if any(Layout.stage in each.unconfirmed or each.patches for each in (ours, theirs)) or whole.shows(_LAST_BITS):
        return None
    cause = Layout.cause(ours.steps, theirs.steps, in_place=False, in_values=True)
    is_other = ours.layout != theirs.layout and np.array_equal(np.isnan(whole.before), np.isnan(whole.after))
    return Mismatch(Layout.stage, Verdict.CONVENTION, cause) if is_other else None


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
        if isinstance(on_pixels, Failure):
            yield Mismatch(None, on_pixels.verdict, on_pixels.cause.of(side.name))
        elif failure and failure.cause.code is not CauseCode.RAISED:  # to raise on a file is to refuse it
            yield Mismatch(DECODE, failure.verdict, failure.cause.of(side.name))
