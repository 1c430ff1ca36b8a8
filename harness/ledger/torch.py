"""Known bugs of torch, and of torchvision where it calls torch."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from resizecheck.adapters.interface import Value
from resizecheck.engine.axis import Axis, build_axis
from resizecheck.engine.grids import Span
from resizecheck.engine.judge import Fault
from resizecheck.engine.plan import Plan
from resizecheck.engine.reference import Trial
from resizecheck.ledger.entry import KnownBug, Scope

_FILTERS = ("bilinear", "bicubic", "lanczos")
_SCALE_AS_GIVEN = {"recompute_scale_factor": (False,), "align_corners": (False,)}
_ON_CPU = {"device": ("cpu",)}
_ANTIALIAS_ON_CPU: dict[str, tuple[Value, ...]] = {"antialias": (True,), "device": ("cpu",)}


def _corner_ratio_on_half_grid(axis: Axis) -> Axis:
    source, target = axis.span[:2]
    span = Span.of(source, target, Fraction(source - 1, target - 1) if target > 1 else Fraction(0))
    return build_axis(axis.rule._replace(grid="half_pixel", antialias=span.shrinks), span)


def _mixes_grids(plan: Plan, trial: Trial) -> Plan:
    rows, columns = (
        axis if axis.span.source == axis.span.target else _corner_ratio_on_half_grid(axis) for axis in plan.axes
    )
    return replace(plan, rows=rows, columns=columns)


def _ignores_scale(plan: Plan, trial: Trial) -> Plan | None:
    nearest = plan.convention.kernel == "nearest"
    rows, columns = (
        build_axis(axis.rule, Span.of(*axis.span[:2]))
        if axis.span.target == axis.span.source or (nearest and axis.span.target == 2 * axis.span.source)
        else axis
        for axis in plan.axes
    )
    return (
        None
        if (rows.span, columns.span) == (plan.rows.span, plan.columns.span)
        else replace(plan, rows=rows, columns=columns)
    )


def _repeats_first_row(plan: Plan, trial: Trial) -> Plan | None:
    rows = plan.rows
    if plan.columns.span.target != 1 or rows.span.source == rows.span.target or trial.saturation:
        return None
    first = np.zeros(rows.span.target, np.int64)
    return replace(plan, rows=rows.with_weights(rows.index[first], rows.weights[first]))


def _asserts_at_one_pixel(trial: Trial, message: str) -> bool:
    one_pixel = trial.case.size == (1, 1) if trial.case.size else max(trial.case.rough_size) <= 2
    return one_pixel and trial.dtype == "uint8" and trial.channels == 3 and "INTERNAL ASSERT FAILED" in message


BUGS = (
    KnownBug(
        Fault("torch-antialias-corners", "antialias with align_corners does not align the corners", _mixes_grids),
        scopes=(Scope("torch", _FILTERS, ">=1.11", {"antialias": (True,), "align_corners": (True,)}),),
        hits="Every changed length. The corner ratio (n - 1) / (m - 1) is used on the half-pixel grid.",
        example="1x2:1x3",
        link="https://github.com/pytorch/pytorch/pull/145526",
    ),
    KnownBug(
        Fault(
            "torch-scale-ignored",
            "the scale factor is ignored where the length stays or doubles",
            _ignores_scale,
        ),
        scopes=(Scope("torch", ("nearest", *_FILTERS), ">=1.6", _SCALE_AS_GIVEN),),
        hits="A scale factor that gives the same length, or for nearest twice the length. Whether it is ignored "
        "depends on the code path, and so on the other axis.",
        example="4x4@1.2",
        dtype="uint8",
        link="https://github.com/pytorch/pytorch/issues/121390",
    ),
    KnownBug(
        Fault("torch-antialias-width-1", "antialias at output width 1 repeats the first row", _repeats_first_row),
        scopes=(
            Scope("torch", _FILTERS, ">=1.11", _ANTIALIAS_ON_CPU),
            Scope("torchvision", _FILTERS, ">=0.12", _ANTIALIAS_ON_CPU),
        ),
        hits="Float input, output width 1 and a changed height. Every output row gets the first row's value.",
        example="2x1:3x1",
    ),
    KnownBug(
        Fault(
            "torch-uint8-1x1",
            "uint8 with 3 channels to 1x1 fails an internal assertion",
            raises=_asserts_at_one_pixel,
        ),
        scopes=(
            Scope("torch", _FILTERS, ">=2.1", _ON_CPU),
            Scope("torchvision", _FILTERS, ">=0.16", _ON_CPU),
        ),
        hits="Contiguous uint8 input with 3 channels and more than one row, resized to 1x1.",
        example="2x2:1x1",
        dtype="uint8",
        channels=3,
        link="https://github.com/pytorch/pytorch/issues/117333",
    ),
)
