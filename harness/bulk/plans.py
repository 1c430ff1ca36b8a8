"""What the outputs of one resizer are held to on many cases: its weights, its bound and its clipping."""

from enum import IntEnum, auto
from functools import partial

import numpy as np

from resizecheck.base.arrays import Floats, Indices, Mask
from resizecheck.bulk.abilities import can_be_planned
from resizecheck.bulk.axes import CaseAxes
from resizecheck.bulk.bank import RuleWeights
from resizecheck.bulk.compiled import NONE, PLAN, Records
from resizecheck.bulk.stacks import Stack
from resizecheck.cases.dtypes import integer_limits
from resizecheck.convention import Arithmetic, Convention
from resizecheck.oracles.bounds import PassErrors, arithmetics, axis_error, bound_of_passes, position_error
from resizecheck.oracles.expected_values import OVERSHOOTING_GAIN
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.oracle import AltersAxes, Fault, Oracle
from resizecheck.reference.sampling import TieChoice

_TIES = {"lower": TieChoice(left=True, right=False), "upper": TieChoice(left=False, right=True)}


class Clips(IntEnum):
    NEVER = 0
    AT_THE_END, IN_ANY_ORDER, TO_INPUT_RANGE = auto(), auto(), auto()


def faulty_convention(oracle: Oracle, image: InputImage) -> Convention | None:
    """The convention that a resizer follows in place of its promise, if both pick pixels and no fault comes before."""
    if not (oracle.faults and oracle.faults[0].is_a_convention and oracle.convention.kernel == "nearest"):
        return None
    altered = oracle.faults[0].alters_weights(oracle.predict(image.case, image.case.rough_size).weights, image)
    return altered.convention if altered and can_be_planned(altered.convention, image) else None


def fault_of_axes(oracle: Oracle) -> AltersAxes | None:
    """The fault that the judge tries first, if all that it does is alter the axes of a filter."""
    convention = oracle.convention
    if not oracle.faults or convention.kernel == "nearest" or convention.smoothing:
        return None
    alters, only_alters = oracle.faults[0].alters_weights, oracle.faults[0].misbehaves is Fault.misbehaves
    return alters if isinstance(alters, AltersAxes) and only_alters else None


def plans_of(convention: Convention, promised: CaseAxes, faulty: CaseAxes | None, image: InputImage) -> Records:
    """A plan for each case, on images of this one's format."""
    plans = _without_fault(convention, promised, image)
    if faulty:
        own = _without_fault(convention, faulty, image)
        neither_clips = (plans["clips"] == Clips.NEVER) & (own["clips"] == Clips.NEVER)
        is_tried = _is_tried_next(convention, promised, faulty) & neither_clips
        plans["faulty"][is_tried], plans["faulty_bound"] = own["promised"][is_tried], own["bound"]
    return plans


def _is_tried_next(convention: Convention, promised: CaseAxes, faulty: CaseAxes) -> Mask:
    """The cases in which the fault acts, and the judge would try nothing before it that is not planned."""
    if faulty.fault:
        return _on_any_axis(faulty.is_altered) & ~_on_any_axis(np.isfinite(promised.get("least_margin")))
    is_near = _on_any_axis(promised.asked(_comes_near, convention.arithmetic))
    return ~is_near & _takes_pixels(promised) & _takes_pixels(faulty)


def _on_any_axis(holds: Mask) -> Mask:
    return holds[::2] | holds[1::2]


def _without_fault(convention: Convention, promised: CaseAxes, image: InputImage) -> Records:
    plans = np.zeros(len(promised.only_picks), PLAN)
    plans["promised"], plans["faulty"] = _bands(promised), NONE
    if convention.unit_range:
        plans["scale"], plans["promised"][promised.only_picks] = image.limits[1], NONE  # these have another bound
    if promised.only_picks.all():
        return plans
    gains, taps, blurs = (
        each.reshape(-1, 2).T for each in (*map(promised.get, ("gain", "tap_count")), promised.blur_taps)
    )
    passes = []
    for axis, arithmetic in enumerate(arithmetics(convention, 2)):
        of_peak, of_extent = promised.asked(_errors, arithmetic)[axis::2].T
        passes.append(PassErrors(of_peak, of_extent, gains[axis], taps[axis], blurs[axis]))
    stored_as, computes = image.stored_as(convention), ~promised.only_picks
    plans["bound"] = (np.array(bound_of_passes(convention, passes, image.limits, stored_as)) * computes).T
    plans["may_clip_between_passes"] = convention.clip == "between_passes"
    if convention.clip == "input_range":
        plans["clips"] = Clips.TO_INPUT_RANGE * computes
    elif integer_limits(stored_as):
        overshoots = gains[0] * gains[1] >= OVERSHOOTING_GAIN
        plans["clips"] = overshoots * (Clips.IN_ANY_ORDER if convention.clip == "between_passes" else Clips.AT_THE_END)
    return plans


def _bands(axes: CaseAxes) -> Records:
    bands = np.full(len(axes.spans), NONE, PLAN["promised"].base)
    bands["usual"] = axes.bands
    if (takes_pixels := _takes_pixels(axes).repeat(2)).any():
        for name, choice in _TIES.items():
            bands[name] = np.where(takes_pixels, axes.gathered(partial(_settled, choice)), NONE)
    return bands.reshape(-1, 2)


def _settled(choice: TieChoice, weights: RuleWeights, spans: Indices) -> Indices:
    bands = weights.bands(spans)
    if weights.rule.picks and (is_tied := weights.get(spans, "least_margin") == 0).any():
        bands[is_tied] = weights.bank.weights_of(weights.rule, choice).bands(spans[is_tied])
    return bands


def _takes_pixels(axes: CaseAxes) -> Mask:
    """The cases in which every output is a source pixel."""
    return axes.only_picks & ~_on_any_axis(axes.get("has_empty_rows"))


def _errors(stack: Stack, arithmetic: Arithmetic) -> Floats:
    errors = np.empty((len(stack.rows.numbers), 2))
    errors[:, 0], errors[:, 1] = axis_error(stack, arithmetic)
    return errors


def _comes_near(stack: Stack, arithmetic: Arithmetic) -> Mask:
    return np.asarray(stack.comes_near(position_error(stack, arithmetic)))
