"""A verdict and a cause for each value in which two outputs differ.

The way from one output to the other is taken in steps: its own ties and faults, then one part of the convention
at a time. The steps add up to the difference, and a value goes to the step that moves it most.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, Indices
from resizecheck.base.causes import NO_CAUSE, ROUNDING, TIE, Cause, CauseCode, Detail
from resizecheck.base.verdicts import Verdict
from resizecheck.judge.judgement import JudgedOutput, Judgement
from resizecheck.judge.swaps import cause_between
from resizecheck.oracles.expected_values import UNCLIPPED, Clipping
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.prediction import Prediction
from resizecheck.oracles.resize_weights import ResizeWeights

# The border comes last, so that it is the only cause whenever it can be.
_PARTS = {
    CauseCode.ALPHA: ("premultiplied",),
    CauseCode.UNCHANGED_LENGTH: ("unchanged",),
    CauseCode.GRID: ("grid", "nearest_mode"),
    CauseCode.SMOOTHING: ("smoothing",),
    CauseCode.ANTIALIAS: ("antialias",),
    CauseCode.KERNEL: ("kernel", "cubic_coeff_a", "shrink_kernel"),
    CauseCode.BORDER: ("border", "fill"),
}


class Step(NamedTuple):
    verdict: Verdict
    cause: Cause
    change: Floats


class Attribution(NamedTuple):
    causes: list[tuple[Verdict, Cause]]
    """Verdict and cause. The first is `exact`."""
    labels: Indices
    """For each value, its place in `causes`."""
    gap: Floats


def attribute(
    image: InputImage,
    sides: tuple[JudgedOutput, JudgedOutput],
    names: tuple[str, str],
    pair: Judgement,
    shown: list[Floats],
) -> Attribution:
    """`pair` is their verdict as a whole, and `shown` their values, with no colour weighted by alpha."""
    first, second = sides
    gap = np.nan_to_num(shown[0] - shown[1], nan=np.inf)
    if first.nonfinite_mask is not None and second.nonfinite_mask is not None:
        gap[first.nonfinite_mask & second.nonfinite_mask] = 0
    # Faults that both sides share are part of their common convention.
    predictions = [
        side.oracle.predict(image.case, gap.shape[1:]) if pair.verdict is Verdict.BUG else side.prediction(image)
        for side in sides
    ]
    bound = sum(each.bound(image).widest for each in predictions)
    causes, labels = [(Verdict.EXACT, NO_CAUSE), (Verdict.ROUNDING, ROUNDING)], (gap != 0).astype(np.int64)
    beyond = np.abs(gap) > bound
    if beyond.any():
        largest = np.zeros(gap.shape)
        for verdict, cause, change in _steps(image, sides, names, predictions):
            size = np.nan_to_num(np.abs(change), nan=np.inf)
            if verdict is Verdict.BORDER:  # only where nothing else is needed
                size = np.where((np.abs(gap - change) <= bound) | (largest < 1e-9 * size), np.inf, 0)
            labels[beyond & (size > largest)] = len(causes)
            largest = np.maximum(largest, size)
            causes.append((verdict, cause))
        if any(image.premultiplies(each.weights.convention) for each in predictions):
            labels[beyond & (largest <= bound)] = len(causes)
            causes.append((Verdict.CONVENTION, Cause(CauseCode.ALPHA_LOW_BITS)))
    return Attribution(causes, labels, gap)


def _steps(
    image: InputImage, sides: tuple[JudgedOutput, JudgedOutput], names: tuple[str, str], predictions: list[Prediction]
) -> Iterator[Step]:
    ties, clippings, clipped = [], [], []
    for side, name, prediction, sign in zip(sides, names, predictions, (1, -1), strict=True):
        assert side.values is not None
        clippings.append(side.match.clipping if side.match else prediction.clippings(image)[0])
        promised = prediction.values(image, clippings[-1])
        clipped.append(promised - prediction.values(image, UNCLIPPED))
        settled = side.match.expected if side.match else side.values
        if side.match is None or side.match.prediction is not prediction:
            fault = settled - promised
            cause = side.judgement.cause.within(
                Detail.KNOWN_IN if side.judgement.known else Detail.UNEXPLAINED_IN, name
            )
            yield Step(Verdict.BUG, cause, sign * np.where(np.abs(fault) <= prediction.bound(image).widest, 0, fault))
        if side.match:
            ties.append(
                sign * np.where(np.abs(side.values - settled) > side.match.bound.widest, side.values - settled, 0)
            )
    if ties:
        yield Step(Verdict.TIE, TIE, np.sum(ties, axis=0))
    yield Step(Verdict.CONVENTION, _clipping(*clippings), clipped[0] - clipped[1])

    weights = predictions[0].weights
    ours, theirs = before, _ = weights.convention, predictions[1].weights.convention
    for part, fields in _PARTS.items():
        if (after := before._replace(**{field: getattr(theirs, field) for field in fields})) != before:
            change = _straight(image, weights.with_convention(before)) - _straight(
                image, weights.with_convention(after)
            )
            parts = {part} if after.nearest_mode == before.nearest_mode else {part, CauseCode.NEAREST_MODE}
            verdict = Verdict.BORDER if part is CauseCode.BORDER else Verdict.CONVENTION
            yield Step(verdict, cause_between(frozenset(parts), ours, theirs), change)
            before = after


def _straight(image: InputImage, weights: ResizeWeights) -> Floats:
    planes = Prediction(weights).values(image, UNCLIPPED)
    if image.premultiplies(weights.convention):
        return np.concatenate([planes[:-1] * 255 / np.maximum(planes[-1], 0.5), planes[-1:]])
    return planes


def _clipping(ours: Clipping, theirs: Clipping) -> Cause:
    if ours.first_pass and theirs.first_pass and ours.first_pass != theirs.first_pass:
        return Cause(CauseCode.FIRST_PASS, (ours.first_pass, theirs.first_pass))
    words = [
        "between passes" if each.first_pass else f"to the range of the {each.final}" if each.final else "none"
        for each in (ours, theirs)
    ]
    return Cause(CauseCode.OVERSHOOT, tuple(words))
