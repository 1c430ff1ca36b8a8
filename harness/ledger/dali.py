"""Known bugs of DALI."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from resizecheck.engine.axis import Axis, build_axis
from resizecheck.engine.grids import GRIDS, Span
from resizecheck.engine.judge import Fault
from resizecheck.engine.kernels import kernel_named
from resizecheck.engine.plan import Plan
from resizecheck.engine.reference import Trial
from resizecheck.ledger.entry import KnownBug, Scope

_MOST_TAPS = 8192


def _rows_drift(plan: Plan, trial: Trial) -> Plan | None:
    rows = plan.rows
    if rows.rule.kernel[0] != "nearest":
        return None
    source, target = rows.span[:2]
    # A fractional size becomes a region about the centre, whose ends are float32 too.
    reach = source / 2 * target / float(np.float32(float(source / rows.span.step)))
    first, last = np.float32(source / 2 - reach), np.float32(source / 2 + reach)
    steps = np.full(target, (last - first) / np.float32(target))
    steps[0] = first + steps[0] / np.float32(2)
    index = np.add.accumulate(steps).astype(np.int64).clip(0, source - 1)
    return replace(plan, rows=rows.with_weights(index[:, None], rows.weights))


def _capped(axis: Axis) -> Axis:
    if not axis.rule.antialias:
        return axis
    widest = Fraction(_MOST_TAPS) / (2 * kernel_named(*axis.rule.kernel).radius)
    if axis.span.step <= widest:
        return axis
    return build_axis(axis.rule, Span.of(*axis.span[:2], widest)._replace(line=GRIDS[axis.rule.grid](axis.span)))


def _stops_widening(plan: Plan, trial: Trial) -> Plan | None:
    rows, columns = map(_capped, plan.axes)
    return None if (rows, columns) == plan.axes else replace(plan, rows=rows, columns=columns)


BUGS = (
    KnownBug(
        Fault("dali-nearest-drift", "nearest drifts off its rows on a tall image", _rows_drift),
        scopes=(Scope("dali", ("nn",), ">=1.53", {"device": ("cpu",), "min_filter": ("none", "nn")}),),
        hits="Heights from several hundred. The row position is a running sum in float32, whose error builds up.",
        example="1002x4:1001x4",
    ),
    KnownBug(
        Fault("dali-widening-cap", f"antialias stops widening at {_MOST_TAPS} taps", _stops_widening),
        scopes=(
            Scope(
                "dali",
                ("linear", "triangular", "cubic", "lanczos3"),
                ">=1.53",
                {"antialias": (True,), "min_filter": ("none",), "device": ("cpu",)},
            ),
        ),
        hits="Shrinking by a factor above 1365 (lanczos3), 2048 (cubic) or 4096 (linear). The kernel is too narrow.",
        example="1x16000:1x2",
    ),
)
