"""A backward pass against the transpose of the resizer's own forward pass.

For a linear map A, sum(A(x) * g) equals sum(x * backward(g)) for every x. The image is halved again and again toward
the part where that fails most, down to one pixel. There x is an impulse, so the forward pass gives the one right value
of the gradient. No convention is assumed, and a case costs a few calls whatever its size.

In float16 and bfloat16 the noise of a large image can hide a small error from that search. TensorFlow's nearest and
torch's area sum gradients in the half type itself, and the bound grows with the terms accordingly.
"""

from collections.abc import Callable
from dataclasses import replace
from math import prod

import numpy as np

from resizecheck.base.arrays import Floats, Image
from resizecheck.base.causes import ROUNDING, Cause, CauseCode, Detail
from resizecheck.base.loops import planar
from resizecheck.base.verdicts import Verdict
from resizecheck.cases.content import make_image
from resizecheck.cases.dtypes import dtype_name, unit_roundoff
from resizecheck.judge.judgement import Failure, JudgedOutput, Judgement, known_judgement
from resizecheck.oracles.axis_weights import AxisWeights
from resizecheck.oracles.bounds import bound_for
from resizecheck.oracles.differences import Difference
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.known_bugs import faulty_predictions, rematched, standing_faults
from resizecheck.oracles.resize_weights import ResizeWeights

Forward = Callable[[Image], Image | Failure]
_Slices = tuple[slice, ...]

_STORED_ROUNDINGS = 4  # the impulse's response and the gradient, each stored after up to two passes


class _ForwardError(Exception):
    """The forward pass failed on a probe. The argument is the cause."""


def judge_adjoint(
    image: InputImage, side: JudgedOutput, upstream: Image, outcome: Image, forward: Forward
) -> Judgement:
    """Judges `outcome`, the backward pass of `upstream`, against `side`, the judged forward pass."""
    if outcome.shape != image.pixels.shape or outcome.dtype != image.pixels.dtype:
        got, wanted = (f"{each.shape} {each.dtype}" for each in (outcome, image.pixels))
        return Judgement(Verdict.BUG, Cause(CauseCode.WRONG_GRADIENT_FORM, (got, wanted)))
    gradient, given = outcome.astype(np.float64), upstream.astype(np.float64)
    if not np.isfinite(gradient).all():
        return Judgement(Verdict.BUG, Cause(CauseCode.NONFINITE_GRADIENT))
    weights = side.prediction(image).weights
    spread = _weight_error(weights)

    def response(probe: Floats) -> Floats:
        output = forward(probe.astype(outcome.dtype))
        if isinstance(output, Failure) or output.shape != upstream.shape:
            raise _ForwardError(output.cause if isinstance(output, Failure) else Cause(Detail.OTHER_SIZE))
        return output.astype(np.float64) * given

    try:
        place = _worst_place(gradient, response, spread)
        impulse = np.zeros(gradient.shape)
        impulse[place] = 1
        terms = response(impulse)
    except _ForwardError as error:
        return Judgement(Verdict.ERROR, error.args[0].within(CauseCode.FORWARD_PASS_FAILS))
    gap = float(gradient[place] - terms.sum())
    if gap == 0:
        return Judgement(Verdict.EXACT, difference=Difference(values=1))
    judgement = Judgement(Verdict.ROUNDING, ROUNDING)
    bound = spread + _sum_error(image, weights, upstream, int(np.count_nonzero(terms))) * np.abs(terms).sum()
    if not abs(gap) <= bound:
        judgement = _known(image, side, upstream, gradient) or Judgement(Verdict.BUG, Cause(CauseCode.NOT_TRANSPOSE))
    expected = gradient.copy()
    expected[place] = terms.sum()
    difference = Difference(abs(gap), abs(gap), gap, 1) if np.isfinite(gap) else Difference()
    return replace(judgement, difference=difference, actual=planar(gradient), expected=planar(expected))


def _worst_place(gradient: Floats, response: Callable[[Floats], Floats], negligible: float) -> tuple[int, ...]:
    """The value whose gradient is most wrong. The probe is irregular, so that errors at two pixels do not cancel."""
    *outer, width, channels = gradient.shape
    noise = make_image(prod(outer), width, channels, "uint8", 2).reshape(gradient.shape)
    signal = np.where(noise & 4, -1, 1) * (noise // 2 + 128) / 256

    def residual(region: _Slices) -> float:
        probe = np.zeros(gradient.shape)
        probe[region] = signal[region]
        return float(response(probe).sum() - (signal[region] * gradient[region]).sum())

    region = [slice(0, length) for length in gradient.shape]
    total = residual(tuple(region))
    while abs(total) > negligible and max(lengths := [part.stop - part.start for part in region]) > 1:
        axis = lengths.index(max(lengths))
        whole, middle = region[axis], region[axis].start + lengths[axis] // 2
        region[axis] = slice(whole.start, middle)
        first = residual(tuple(region))
        if abs(first) < abs(total - first):
            region[axis], first = slice(middle, whole.stop), total - first
        total = first
    return tuple((part.start + part.stop) // 2 for part in region)


def _readers(axis: AxisWeights) -> int:
    """The most taps that read one source pixel."""
    return int(np.bincount(axis.index[axis.weights != 0], minlength=1).max())


def _weight_error(weights: ResizeWeights) -> float:
    """The most by which the two passes' weights for one source pixel can differ in all."""
    arithmetic = weights.convention.arithmetic._replace(phase_steps=None, single_pass=False)
    weights = replace(weights, convention=weights.convention._replace(arithmetic=arithmetic))
    return 2 * bound_for(weights, (0.0, 1.0), "float64").widest * prod(map(_readers, weights.axes))


def _sum_error(image: InputImage, weights: ResizeWeights, upstream: Image, terms: int) -> float:
    """What storing and summing a gradient can cost, as a share of the sum of the terms' sizes."""
    stored = max(unit_roundoff(image.dtype), unit_roundoff(dtype_name(upstream.dtype)))
    summed = unit_roundoff(weights.convention.arithmetic.gradient_sum or weights.convention.arithmetic.accumulator)
    return _STORED_ROUNDINGS * stored + max(terms, prod(map(_readers, weights.axes))) * summed


def _known(image: InputImage, side: JudgedOutput, upstream: Image, gradient: Floats) -> Judgement | None:
    """The faults that part the two passes, if each pass is exactly what its faults predict."""
    if side.match is None:
        return None
    given, actual, right = planar(upstream), planar(gradient), side.oracle.predict(image.case, upstream.shape[:-1])
    candidates = [(keys, each.weights) for keys, each in faulty_predictions(image, right, side.oracle.faults)]
    candidates = [((), right.weights), *candidates]
    candidates += [
        ((*keys, fault.key), altered)
        for keys, weights in candidates
        for fault in side.oracle.faults
        for alter in fault.backward_weights
        if (altered := alter(weights, image))
    ]
    for keys, backward in candidates:
        standing = standing_faults(side.oracle, keys + side.match.known)
        forward = rematched(image, side.oracle, side.match, standing)
        if forward is None or not standing <= set(keys) or not (parting := set(keys) ^ set(forward.known)):
            continue
        bound = _weight_error(backward) + _sum_error(image, backward, upstream, 0) * _transposed(
            backward, given, np.abs
        )
        if (np.abs(actual - _transposed(backward, given)) <= bound).all():
            judgement = known_judgement(Verdict.BUG, side.oracle, parting)
            return replace(judgement, cause=judgement.cause.within(CauseCode.NOT_TRANSPOSE))
    return None


def _transposed(weights: ResizeWeights, planes: Floats, of_weights: Callable[[Floats], Floats] = np.positive) -> Floats:
    for place, axis in enumerate(weights.axes, 1):
        lines = np.moveaxis(planes, place, 0)
        summed = np.zeros((axis.span.source, *lines.shape[1:]))
        for index, column in zip(axis.index.T, of_weights(axis.weights).T, strict=True):
            np.add.at(summed, index, (lines.T * column).T)
        planes = np.moveaxis(summed, 0, place)
    return planes
