"""A verdict and a cause for each value in which two outputs differ.

The way from one output to the other is taken in steps: its own faults and ties, then one part of the convention at a
time. A value belongs to the step that moves it most, if the steps predict its difference. Otherwise it would differ
under equal conventions too, and is rounding.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, Indices, Mask
from resizecheck.base.causes import NO_CAUSE, ROUNDING, TIE, Cause, CauseCode, Detail, joined
from resizecheck.base.verdicts import Verdict
from resizecheck.cases.dtypes import integer_limits
from resizecheck.judge.judgement import JudgedOutput, Judgement
from resizecheck.judge.swaps import cause_between
from resizecheck.oracles.expected_values import UNCLIPPED, Clipping
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.prediction import Prediction
from resizecheck.oracles.resize_weights import ResizeWeights, weights_for

# The border comes last, so that it is the only cause whenever it can be.
_PARTS = {
    CauseCode.ALPHA: ("premultiplied",),
    CauseCode.UNCHANGED_LENGTH: ("unchanged",),
    CauseCode.GRID: ("grid", "nearest_mode"),
    CauseCode.SMOOTHING: ("smoothing", "smoothing_cut"),
    CauseCode.LINEAR_LIGHT: ("light",),
    CauseCode.REDUCTION: ("reduction",),
    CauseCode.COARSE_POSITIONS: ("growing_positions", "shrinking_positions"),
    CauseCode.ANTIALIAS: ("antialias",),
    CauseCode.KERNEL: ("kernel", "cubic_coeff_a", "shrink_kernel", "measured"),
    CauseCode.BORDER: ("border", "fill"),
}
_MILD = (Verdict.TIE, Verdict.BORDER)
_NOISE = 1e-12  # of the value range: what two float64 sums of the same terms can differ by
_HARMLESS = [(Verdict.EXACT, NO_CAUSE), (Verdict.ROUNDING, ROUNDING)]


class AttributedSide(NamedTuple):
    name: str
    output: JudgedOutput
    shown: Floats
    """The values as they were returned, but in the input's range. No colour is weighted by alpha."""
    follows_convention: bool
    """Whether it does on other images. If so, its convention and bound hold for the values that are right here."""


class AttributionStep(NamedTuple):
    verdict: Verdict
    cause: Cause
    change: Floats


class Attribution(NamedTuple):
    causes: list[tuple[Verdict, Cause]]
    """Each verdict with its cause. The first two are `exact` and `rounding`."""
    labels: Indices
    """For each value, its place in `causes`."""
    gap: Floats

    @property
    def beyond_rounding(self) -> Mask:
        return self.labels >= len(_HARMLESS)


def attribute(image: InputImage, first: AttributedSide, second: AttributedSide, pair: Judgement) -> Attribution:
    """A verdict and a cause for each value of two outputs. `pair` is their verdict as a whole."""
    gap = np.nan_to_num(first.shown - second.shown, nan=np.inf)
    masks = first.output.nonfinite_mask, second.output.nonfinite_mask
    if masks[0] is not None and masks[1] is not None:
        gap[masks[0] & masks[1]] = 0
    differs = gap != 0
    if unfitted := [side for side in (first, second) if not (side.output.match or side.follows_convention)]:
        cause = joined(side.output.judgement.cause.within(Detail.UNEXPLAINED_IN, side.name) for side in unfitted)
        return Attribution([*_HARMLESS, (Verdict.BUG, cause)], differs * (2 if pair.verdict is Verdict.BUG else 1), gap)
    # Faults that both sides share are part of their common convention.
    ours, theirs = (
        each.oracle.predict(image.case, gap.shape[1:]) if pair.verdict is Verdict.BUG else each.prediction(image)
        for each in (first.output, second.output)
    )
    steps = _steps(image, (first, second), (ours, theirs), pair)
    bound = ours.bound(image).widest + theirs.bound(image).widest
    rounds = any(integer_limits(image.stored_as(each.weights.convention)) for each in (ours, theirs))
    # Whole numbers notice a change of half a level. Floats notice one that is the larger part of their difference.
    noticed = np.minimum(np.abs(gap) / 2, 0.5 if rounds else np.inf)
    predicted = sum((step.change for step in steps), np.zeros(gap.shape))
    caused = predicted * np.sign(gap) >= noticed
    if rounds:  # and any change that tips the exact value over to the next level
        exact = _straight(image, ours.weights, _clipping_of(image, first, ours))
        caused |= (np.rint(exact) - np.rint(exact - predicted)) * np.sign(gap) > 0
    beyond = np.abs(gap) > bound
    if any(image.premultiplies(each.weights.convention) for each in (ours, theirs)):
        small = np.max([np.zeros(gap.shape), *(np.abs(step.change) for step in steps)], axis=0) <= bound
        steps.append(
            AttributionStep(Verdict.CONVENTION, Cause(CauseCode.ALPHA_LOW_BITS), np.where(beyond & small, gap, 0))
        )
    chosen = _chosen(steps, np.minimum(noticed, bound))
    labels = np.where(differs & (caused | beyond) & (chosen >= 0), chosen + len(_HARMLESS), differs)
    causes = [*_HARMLESS, *((step.verdict, step.cause) for step in steps)]
    if pair.verdict not in (Verdict.EXACT, Verdict.ROUNDING):  # what no step moves, such as a NaN on one side
        labels[beyond & (chosen < 0)] = len(causes)
        causes.append((pair.verdict, pair.cause))
    return Attribution(causes, labels, gap)


def _chosen(steps: list[AttributionStep], negligible: Floats) -> Indices:
    """For each value the step that moves it most, or -1. A tie or a border gets it only if nothing worse is needed."""
    chosen, largest = np.full(negligible.shape, -1), np.zeros(negligible.shape)
    for number, step in sorted(enumerate(steps), key=lambda each: each[1].verdict in _MILD):
        size = np.nan_to_num(np.abs(step.change), nan=np.inf)
        takes = (size > largest) & (largest <= negligible if step.verdict in _MILD else True)
        chosen[takes], largest[takes] = number, size[takes]
    return chosen


def _steps(
    image: InputImage,
    sides: tuple[AttributedSide, AttributedSide],
    predictions: tuple[Prediction, Prediction],
    pair: Judgement,
) -> list[AttributionStep]:
    """The steps from one output to the other that change some value."""
    (our_fault, our_ties), (their_fault, their_ties) = map(_departures, (image, image), sides, predictions)
    clippings = list(map(_clipping_of, (image, image), sides, predictions))
    ours, theirs = predictions[0].weights, predictions[1].weights
    noise, ties = _NOISE * (image.limits[1] - image.limits[0]), our_ties - their_ties

    def acting(*steps: AttributionStep) -> list[AttributionStep]:
        cleaned = (step._replace(change=np.where(np.abs(step.change) > noise, step.change, 0)) for step in steps)
        return [step for step in cleaned if step.change.any()]

    faults = acting(our_fault, their_fault._replace(change=-their_fault.change))
    parts = acting(*_convention_steps(image, ours, theirs, *clippings))
    if ours.only_picks != theirs.only_picks and ours.convention.kernel != theirs.convention.kernel:
        # Between picking a pixel and weighting several, no other part makes sense alone, and neither does a tie.
        kernels = cause_between(frozenset({CauseCode.KERNEL}), ours.convention, theirs.convention)
        cause = pair.cause if pair.verdict is Verdict.CONVENTION else kernels
        return faults + acting(AttributionStep(Verdict.CONVENTION, cause, sum((step.change for step in parts), ties)))
    for number, step in enumerate(parts):
        if step.verdict is Verdict.CONVENTION:  # a tie is a free choice only between sides that otherwise agree
            return [*faults, *parts[:number], step._replace(change=step.change + ties), *parts[number + 1 :]]
    return faults + parts + acting(AttributionStep(Verdict.TIE, TIE, ties))


def _clipping_of(image: InputImage, side: AttributedSide, prediction: Prediction) -> Clipping:
    clipping = side.output.match.clipping if side.output.match else prediction.clippings(image)[0]
    saturates = integer_limits(image.stored_as(prediction.weights.convention))
    return Clipping(final="dtype") if saturates and clipping == UNCLIPPED else clipping


def _departures(image: InputImage, side: AttributedSide, prediction: Prediction) -> tuple[AttributionStep, Floats]:
    """How far a side's faults take it from the prediction, and how far its ties do."""
    values, found, judgement = side.output.values, side.output.match, side.output.judgement
    assert values is not None
    promised = prediction.values(image, found.clipping if found else prediction.clippings(image)[0])
    settled, bound = (found.expected, found.bound) if found else (promised, prediction.bound(image))
    further = np.where(np.abs(values - settled) <= bound.widest, 0, values - settled)
    ties = further if found and found.is_literal else np.zeros(further.shape)
    cause = judgement.cause.within(Detail.KNOWN_IN if judgement.known else Detail.UNEXPLAINED_IN, side.name)
    return AttributionStep(Verdict.BUG, cause, settled - promised + further - ties), ties


def _convention_steps(
    image: InputImage, ours: ResizeWeights, theirs: ResizeWeights, our_clipping: Clipping, their_clipping: Clipping
) -> Iterator[AttributionStep]:
    # The clipping is swapped on the side that overshoots less, so that it is not blamed for a kernel's overshoot.
    kept, milder = (our_clipping, theirs) if ours.gain > theirs.gain else (their_clipping, ours)
    before = ours
    for part, fields in _PARTS.items():
        taken_over = before.convention._replace(**{field: getattr(theirs.convention, field) for field in fields})
        if taken_over != before.convention:
            after = weights_for(taken_over, ours.case, ours.size)
            parts = (
                {part} if taken_over.nearest_mode == before.convention.nearest_mode else {part, CauseCode.NEAREST_MODE}
            )
            verdict = Verdict.BORDER if part is CauseCode.BORDER else Verdict.CONVENTION
            change = _straight(image, before, kept) - _straight(image, after, kept)
            yield AttributionStep(verdict, cause_between(frozenset(parts), ours.convention, theirs.convention), change)
            before = after
    if our_clipping != their_clipping:
        change = _straight(image, milder, our_clipping) - _straight(image, milder, their_clipping)
        yield AttributionStep(Verdict.CONVENTION, _clipping(our_clipping, their_clipping), change)


def _straight(image: InputImage, weights: ResizeWeights, clipping: Clipping) -> Floats:
    """The reference, with no colour weighted by alpha."""
    planes = Prediction(weights).values(image, clipping)
    if image.premultiplies(weights.convention):
        return np.concatenate([planes[:-1] * 255 / np.maximum(planes[-1], 0.5), planes[-1:]])
    return planes


def _clipping(ours: Clipping, theirs: Clipping) -> Cause:
    if ours.first_pass and theirs.first_pass:
        return Cause(CauseCode.FIRST_PASS, (ours.first_pass, theirs.first_pass))
    return Cause(CauseCode.OVERSHOOT, (_in_words(ours), _in_words(theirs)))


def _in_words(clipping: Clipping) -> str:
    if clipping.first_pass:
        return "between passes"
    return f"to the range of the {clipping.final}" if clipping.final else "none"
