"""One resizer's output against its oracle."""

from dataclasses import replace

import numpy as np

from resizecheck.base.arrays import Floats, Image
from resizecheck.base.causes import SIZE_TIE, ZERO_WEIGHT, Cause, CauseCode
from resizecheck.base.verdicts import Verdict
from resizecheck.cases.dtypes import dtype_name
from resizecheck.judge.judgement import NO_DIFFERENCE, Failure, JudgedOutput, Judgement, known_judgement
from resizecheck.judge.symptoms import diagnose
from resizecheck.oracles import nonfinite
from resizecheck.oracles.differences import measure
from resizecheck.oracles.input_image import InputImage, without_stand_ins
from resizecheck.oracles.matching import Match, unexplained
from resizecheck.oracles.named_convention import in_input_units
from resizecheck.oracles.oracle import Oracle
from resizecheck.oracles.small_rounding import by_channel, is_small, level_of


def judge_output(image: InputImage, oracle: Oracle, outcome: Image | Failure) -> JudgedOutput:
    if isinstance(outcome, Failure):
        return JudgedOutput(oracle, _failure(image, oracle, outcome))
    if image.is_empty:
        return JudgedOutput(oracle, _on_empty(image, oracle, outcome))

    size, sizes, dtype = outcome.shape[:-1], oracle.output_sizes(image.case), dtype_name(outcome.dtype)
    if size not in sizes or outcome.shape[-1] != image.channels:
        return JudgedOutput(oracle, Judgement(Verdict.BUG, _wrong_shape(outcome, (*sizes[0], image.channels))))
    if (promised := oracle.convention.output or image.dtype) not in (dtype, "any"):
        return JudgedOutput(oracle, Judgement(Verdict.BUG, Cause(CauseCode.WRONG_DTYPE, (dtype, promised))))

    actual = oracle.read(image, outcome)
    unweighted = in_input_units(image, oracle.convention, outcome) if image.premultiplies(oracle.convention) else None
    if (found := oracle.explain(image, outcome, actual)) is None:
        return replace(_unexplained(image, oracle, actual, dtype), unweighted=unweighted)
    if found.known:
        judgement = _known(image, oracle, found, actual)
    else:
        judgement = Judgement(found.verdict, found.cause, (), found.difference, found.values, found.expected)
        may_spread = image.nonfinite_mask is not None and found.verdict is not Verdict.TIE
        if size != sizes[0]:
            judgement.verdict, judgement.cause = Verdict.TIE, SIZE_TIE
        elif may_spread and nonfinite.spreads_without_weight(image, found.prediction, actual):
            judgement.verdict, judgement.cause = Verdict.ROUNDING, ZERO_WEIGHT
    nonfinite_mask = ~np.isfinite(actual) if image.case.values else None
    return JudgedOutput(oracle, judgement, found.values, found, dtype, nonfinite_mask, unweighted)


def _known(image: InputImage, oracle: Oracle, found: Match, actual: Floats) -> Judgement:
    """The judgement of a known bug. Its error is measured from the right output, not from the predicted one."""
    judgement, right = known_judgement(Verdict.BUG, oracle, found.known), oracle.predict(image.case, actual.shape[1:])
    judgement.expected = right.plainest_values(image)
    judgement.difference = measure(found.values, judgement.expected)
    judgement.actual = found.values if image.nonfinite_mask is None else nonfinite.excused(image, right, actual)
    return judgement


def _unexplained(image: InputImage, oracle: Oracle, actual: Floats, dtype: str) -> JudgedOutput:
    right = oracle.predict(image.case, actual.shape[1:])
    seen = nonfinite.excused(image, right, actual) if image.case.values else actual
    wrong, expected = unexplained(image, right, seen)
    if not wrong.any() and oracle.convention.is_fitted:
        gap, level = by_channel(measure(seen, expected), seen, expected), level_of(image)
        if gap.largest <= right.bound(image).widest and not is_small(gap, level):  # only a wide bound excused it
            wrong = np.abs(seen - expected).max(axis=0) > level
    symptom, traits = diagnose(image, right, seen, expected, wrong)
    if oracle.near_miss and oracle.near_miss.explains(image, actual):
        symptom, traits = oracle.near_miss.cause, frozenset() if oracle.near_miss.grid else traits
    difference = measure(seen, expected) if np.isfinite(seen).all() else NO_DIFFERENCE
    judgement = Judgement(Verdict.BUG, symptom, (), difference, seen, expected, wrong, traits)
    if image.nonfinite_mask is not None and right.weights.only_picks:  # shown as they are, not as their stand-ins
        judgement.actual, judgement.expected = actual, without_stand_ins(expected)
    elif image.nonfinite_mask is not None:
        judgement.expected = np.where(nonfinite.weighted(image, right) & (seen != expected), np.nan, expected)
    return JudgedOutput(oracle, judgement, seen, dtype=dtype)


def _failure(image: InputImage, oracle: Oracle, failure: Failure) -> Judgement:
    if keys := [fault.key for fault in oracle.faults if fault.fails(image, failure.cause)]:
        return known_judgement(failure.verdict, oracle, keys)
    if image.is_empty and failure.cause.code is CauseCode.RAISED:
        return Judgement(Verdict.UNSUPPORTED, Cause(CauseCode.REFUSES_EMPTY))
    return Judgement(failure.verdict, failure.cause)


def _on_empty(image: InputImage, oracle: Oracle, output: Image) -> Judgement:
    """An empty output of the size that was asked for is right. Values are not, but for zeros that are promised."""
    batch = (0,) if image.case.layout == "empty_batch" else ()
    shapes = [(*batch, *size, image.channels) for size in oracle.output_sizes(image.case)]
    if not output.size:
        if output.shape in shapes:
            return Judgement(Verdict.EXACT)
        return Judgement(Verdict.UNSUPPORTED, Cause(CauseCode.OTHER_EMPTY_SIZE))
    if oracle.fills_empty and output.shape in shapes and not output.any():
        return Judgement(Verdict.EXACT)
    made_up = Cause(CauseCode.VALUES_FROM_NOTHING, ("values" if output.any() else "zeros",))
    cause = made_up if output.shape in shapes else _wrong_shape(output, shapes[0])
    return _failure(image, oracle, Failure(Verdict.BUG, cause))


def _wrong_shape(output: Image, shape: tuple[int, ...]) -> Cause:
    return Cause(CauseCode.WRONG_SHAPE, (str(output.shape), str(shape)))
