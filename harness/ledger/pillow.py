"""Known bugs of Pillow."""

from dataclasses import replace

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.judge.output import FROM_NOTHING, Fault
from resizecheck.ledger.entry import KnownBug, Scope
from resizecheck.oracles.input_image import Trial
from resizecheck.oracles.prediction import Plan


def _may_lose_tied_pixels(plan: Plan, trial: Trial) -> Plan | None:
    # Which tied pixels go depends on the compiler's use of fused multiply-add, so the entry covers
    # every exact tie. It covers no other pixel, and no other error at a tie.
    tied = any(axis.tiles and axis.least_margin == 0 for axis in plan.axes)
    return replace(plan, may_drop_pixels=True) if tied else None


def _cast_to_int32(planes: Floats) -> Floats:
    return np.where(np.abs(planes + 0.5) >= 2**31, -(2.0**31), planes)


def _overflows(plan: Plan, trial: Trial) -> Plan | None:
    return replace(plan, stores=_cast_to_int32, overflows=True) if trial.dtype == "int32" else None


_FILTERS = ("bicubic", "lanczos", "mks2013", "mks2021")

BUGS = (
    KnownBug(
        Fault(
            "pillow-box-lost-pixel",
            "BOX loses a source pixel that lies between two outputs",
            _may_lose_tied_pixels,
        ),
        scopes=(Scope("pillow", ("box",), ">=7"),),
        hits="Shrinking, where a source pixel's centre is exactly on the line between two output cells. "
        "Rounding can put it outside both, and it then has no effect on the result.",
        example="1x13:1x6",
        link="https://github.com/python-pillow/Pillow/issues/9939",
    ),
    KnownBug(
        Fault("pillow-int32-overflow", "overshoot overflows in mode I", _overflows),
        scopes=(Scope("pillow", _FILTERS, ">=7"),),
        hits="int32 near the top of its range, with a kernel that overshoots. Either pass stores the lowest value.",
        example="1x2:1x4",
        dtype="int32",
    ),
    KnownBug(
        Fault(
            "pillow-empty-input",
            "an empty image is resized to a black one",
            raises=lambda trial, message: message == FROM_NOTHING.format("zeros"),
        ),
        scopes=(Scope("pillow", ("nearest", "box", "bilinear", "hamming", *_FILTERS), ">=7"),),
        hits="Input of height or width 0, such as a crop that missed. There is no error, and the result is all 0.",
        example="0x4:3x3",
    ),
)
