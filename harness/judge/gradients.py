"""A backward pass against the transpose of the resizer's own forward pass.

For a linear map A, sum(A(x) * g) equals sum(x * backward(g)) for every x. The image is halved again and again
toward the part where that fails most, down to one pixel. There x is an impulse, so the forward pass gives the
one right value of the gradient. No convention is assumed, and a case costs a few calls whatever its size.
"""

from collections.abc import Callable
from dataclasses import replace
from math import prod

import numpy as np

from resizecheck.base.arrays import Floats, Image, planar
from resizecheck.cases.content import make_image
from resizecheck.cases.dtypes import dtype_name, unit_roundoff
from resizecheck.judge.output import ROUNDING, Failure, Judgement, Side, faulty_plans, known_judgement
from resizecheck.oracles.axis import Axis
from resizecheck.oracles.bounds import bound_for
from resizecheck.oracles.differences import Difference
from resizecheck.oracles.input_image import Trial
from resizecheck.oracles.prediction import Plan, plan_for

NOT_TRANSPOSE = "the backward pass is not the transpose of the forward pass"

Forward = Callable[[Image], Image | Failure]
Region = tuple[slice, ...]

_STORED_ROUNDINGS = 4  # the impulse's response and the gradient, each stored after up to two passes


class _ForwardError(Exception):
    pass


def judge_adjoint(trial: Trial, side: Side, upstream: Image, outcome: Image, forward: Forward) -> Judgement:
    """`side` is the judged forward pass, and `outcome` the backward pass of `upstream`."""
    if outcome.shape != trial.image.shape or outcome.dtype != trial.image.dtype:
        got, wanted = (f"{each.shape} {each.dtype}" for each in (outcome, trial.image))
        return Judgement("bug", f"wrong gradient shape or dtype: {got} in place of {wanted}")
    gradient, weights = outcome.astype(np.float64), upstream.astype(np.float64)
    if not np.isfinite(gradient).all():
        return Judgement("bug", "NaN or infinity in the gradient")
    plan = side.match.plan if side.match else plan_for(side.expectation.convention, trial.case, upstream.shape[:-1])
    spread = _weight_error(plan)

    def response(probe: Floats) -> Floats:
        output = forward(probe.astype(outcome.dtype))
        if isinstance(output, Failure) or output.shape != upstream.shape:
            raise _ForwardError(output.cause if isinstance(output, Failure) else "its output size changes")
        weighted: Floats = output.astype(np.float64) * weights
        return weighted

    try:
        place = _worst_place(gradient, response, spread)
        impulse = np.zeros(gradient.shape)
        impulse[place] = 1
        terms = response(impulse)
    except _ForwardError as error:
        return Judgement("error", f"the forward pass fails on other values of the same shape: {error}")
    gap = float(gradient[place] - terms.sum())
    if gap == 0:
        return Judgement("exact", difference=Difference(values=1))
    judgement = Judgement("rounding", ROUNDING)
    if not abs(gap) <= spread + _sum_error(trial, plan, upstream, int(np.count_nonzero(terms))) * np.abs(terms).sum():
        judgement = _known(trial, side, upstream, gradient) or Judgement("bug", NOT_TRANSPOSE)
    expected = gradient.copy()
    expected[place] = terms.sum()
    difference = Difference(abs(gap), abs(gap), gap, 1) if np.isfinite(gap) else Difference()
    return replace(judgement, difference=difference, actual=planar(gradient), expected=planar(expected))


def _worst_place(gradient: Floats, response: Callable[[Floats], Floats], negligible: float) -> tuple[int, ...]:
    """Signs and sizes are irregular, so that errors at different pixels do not cancel."""
    noise = make_image(prod(gradient.shape[:-2]), gradient.shape[-2], gradient.shape[-1], "uint8", 2).reshape(
        gradient.shape
    )
    signal = np.where(noise & 4, -1, 1) * (noise // 2 + 128) / 256

    def residual(region: Region) -> float:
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


def _readers(axis: Axis) -> int:
    """The most taps that read one source pixel."""
    return int(np.bincount(axis.index[axis.weights != 0], minlength=1).max())


def _weight_error(plan: Plan) -> float:
    """The most by which the two passes' weights for one source pixel can differ in all."""
    arithmetic = plan.convention.arithmetic._replace(phase_steps=None, single_pass=False)
    plan = replace(plan, convention=plan.convention._replace(arithmetic=arithmetic))
    return 2 * bound_for(plan, (0.0, 1.0), "float64").widest * prod(map(_readers, plan.axes))


def _sum_error(trial: Trial, plan: Plan, upstream: Image, terms: int) -> float:
    """As a share of the sum of the terms' sizes."""
    stored = max(unit_roundoff(trial.dtype), unit_roundoff(dtype_name(upstream.dtype)))
    summed = unit_roundoff(plan.convention.arithmetic.gradient_sum or plan.convention.arithmetic.accumulator)
    return _STORED_ROUNDINGS * stored + max(terms, prod(map(_readers, plan.axes))) * summed


def _known(trial: Trial, side: Side, upstream: Image, gradient: Floats) -> Judgement | None:
    """The faults that part the two passes, if each pass is exactly what its faults predict."""
    if side.match is None:
        return None
    expectation, weights, actual = side.expectation, planar(upstream), planar(gradient)
    plan = plan_for(expectation.convention, trial.case, upstream.shape[:-1])
    for faults, backward in [((), plan), *faulty_plans(trial, plan, expectation.faults)]:
        parting = {fault.key for fault in faults} ^ set(side.judgement.known)
        if not parting:
            continue
        mass = transposed(backward, weights, np.abs)
        bound = _weight_error(backward) + _sum_error(trial, backward, upstream, 0) * mass
        if (np.abs(actual - transposed(backward, weights)) <= bound).all():
            judgement = known_judgement("bug", tuple(fault for fault in expectation.faults if fault.key in parting))
            return replace(judgement, cause=f"{NOT_TRANSPOSE}: {judgement.cause}")
    return None


def transposed(plan: Plan, planes: Floats, of_weights: Callable[[Floats], Floats] = lambda weights: weights) -> Floats:
    for place, axis in enumerate(plan.axes, 1):
        lines = np.moveaxis(planes, place, 0)
        summed = np.zeros((axis.span.source, *lines.shape[1:]))
        for index, weights in zip(axis.index.T, of_weights(axis.weights).T, strict=True):
            np.add.at(summed, index, (lines.T * weights).T)
        planes = np.moveaxis(summed, 0, place)
    return planes
