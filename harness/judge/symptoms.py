"""Describes a wrong result that no known bug explains. A description never excuses it."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import gt, lt

import numpy as np

from resizecheck.base.arrays import Floats, Mask
from resizecheck.base.causes import Cause, CauseCode, Detail, Trait
from resizecheck.cases import Case
from resizecheck.cases.lengths import lengths_in
from resizecheck.oracles import nonfinite
from resizecheck.oracles.axis_weights import AxisWeights
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.prediction import Prediction

_AXIS_NAMES = ("width", "height", "depth")
_DIRECTIONS = (Detail.SAME_SIZE, Detail.ENLARGING, Detail.SHRINKING, Detail.MIXED)
_ON_A_LINE = {Cause(Trait.IN_FIRST_LINE), Cause(Trait.IN_LAST_LINE)}
_ON_THE_EDGE = {Cause(Trait.ON_EDGE)}
_IMPLIED = {
    Cause(Trait.OUTPUT_LENGTH_1, ("width",)): {Cause(Trait.COLUMNS_REPEAT), *_ON_A_LINE, *_ON_THE_EDGE},
    Cause(Trait.OUTPUT_LENGTH_1, ("height",)): {Cause(Trait.ROWS_REPEAT), *_ON_A_LINE, *_ON_THE_EDGE},
    **dict.fromkeys(_ON_A_LINE, _ON_THE_EDGE),
    Cause(Trait.ZERO): {Cause(Trait.TOO_LOW), Cause(Trait.TOO_HIGH)},
}

Traits = frozenset[Cause]


def direction(case: Case) -> Detail:
    """Whether a case enlarges, shrinks or both. Libraries branch on this, so two faults tend to part along it."""
    size = case.rough_size
    return _DIRECTIONS[any(map(lt, case.shape, size)) + 2 * any(map(gt, case.shape, size))]


def case_traits(case: Case, channels: int) -> Traits:
    """What is special about the input."""
    are_1 = tuple([length == 1 for length in case.shape + case.rough_size])
    return _case_traits(are_1, channels, case.layout, case.values, by_scale=case.scale is not None)


@lru_cache(1024)
def _case_traits(are_1: tuple[bool, ...], channels: int, layout: str, values: str, *, by_scale: bool) -> Traits:
    rank = len(are_1) // 2
    traits = {
        Cause(Trait.BY_SCALE): by_scale,
        Cause(Trait.CHANNELS, (str(channels),)): True,
        Cause(Trait.LAYOUT, (layout,)): bool(layout),
        Cause(Trait.VALUES, (values,)): bool(values),
        Cause(Trait.RANK, (str(rank),)): rank != 2,
    }
    for name, source, target in zip(_AXIS_NAMES, are_1[:rank][::-1], are_1[rank:][::-1], strict=False):
        traits[Cause(Trait.INPUT_LENGTH_1, (name,))] = source
        traits[Cause(Trait.OUTPUT_LENGTH_1, (name,))] = target
    return frozenset(trait for trait, holds in traits.items() if holds)


def one_of_each_kind(cases: Sequence[Case]) -> Iterable[Case]:
    """Enough cases to have every direction and set of traits, out of some that differ only in their lengths."""
    if len(cases) == 1:
        return cases
    sources, targets = lengths_in(cases)
    marks = np.hstack([sources == 1, targets == 1, sources < targets, sources > targets])
    return dict(zip(marks.dot(1 << np.arange(marks.shape[1])).tolist(), cases, strict=True)).values()


def without_implied(traits: Traits) -> Traits:
    return traits.difference(*(_IMPLIED.get(trait, ()) for trait in traits))


def diagnose(
    image: InputImage, prediction: Prediction, actual: Floats, expected: Floats, wrong: Mask
) -> tuple[Cause, Traits]:
    """The symptom, and the traits of the wrong values."""
    if code := _plain_symptom(image, prediction, actual, expected, wrong):
        return Cause(code), frozenset()
    weights, got = prediction.weights, actual[:, wrong]
    error, rank = got - expected[:, wrong], wrong.ndim
    picks = weights.only_picks and weights.convention.kernel == "nearest"
    traits = {
        Trait.IN_FIRST_LINE: not wrong[(slice(1, None),) * rank].any(),
        Trait.IN_LAST_LINE: not wrong[(slice(-1),) * rank].any(),
        Trait.ON_EDGE: not wrong[(slice(1, -1),) * rank].any(),
        Trait.AT_TIES: not wrong[np.ix_(*map(_untied, weights.axes))].any(),
        Trait.ZERO: not got.any(),
        Trait.TOO_LOW: error.sum() < 0 and -error.min() > 2 * error.max(),
        Trait.TOO_HIGH: error.sum() > 0 and error.max() > -2 * error.min(),
        Trait.ROWS_REPEAT: rank > 1 and (actual == actual[..., :1, :]).all(),
        Trait.COLUMNS_REPEAT: (actual == actual[..., :1]).all(),
        Trait.OVERFLOW: bool(image.saturation and weights.gain > 1 + 1e-9)
        and bool((np.abs(error).max(axis=0) > 0.75 * (image.limits[1] - image.limits[0])).all()),
        Trait.WRONG_PIXEL: picks and np.isin(got, image.pixels if image.nonfinite_mask is None else image.values).all(),
    }
    symptom = Cause(Detail.NOT_NEAREST_PIXEL if picks else CauseCode.UNEXPLAINED)
    return symptom, frozenset(Cause(trait) for trait, holds in traits.items() if holds)


def _plain_symptom(
    image: InputImage, prediction: Prediction, actual: Floats, expected: Floats, wrong: Mask
) -> CauseCode | None:
    only_picks, given_nonfinite = prediction.weights.only_picks, image.nonfinite_mask is not None
    if not np.isfinite(actual).all():
        if not given_nonfinite:
            return CauseCode.STRAY_NONFINITE
        too_far = nonfinite.spreads_without_weight(image, prediction, actual)
        return CauseCode.NONFINITE_TOO_FAR if too_far else CauseCode.NONFINITE_WRONG_KIND
    if not wrong.any():
        return CauseCode.INT64_LOW_BITS if only_picks else CauseCode.LOST_PIXEL
    if given_nonfinite and not only_picks and (nonfinite.weighted(image, prediction) & (actual != expected)).any():
        return CauseCode.NONFINITE_LOST
    return None


def _untied(axis: AxisWeights) -> Mask:
    return np.ones(len(axis.index), bool) if axis.samples.margin is None else axis.samples.margin > 0
