"""Known bugs of Pillow."""

from dataclasses import replace

from resizecheck.engine.judge import Fault
from resizecheck.engine.plan import Plan
from resizecheck.engine.reference import Trial
from resizecheck.ledger.entry import KnownBug, Scope


def _may_lose_tied_pixels(plan: Plan, trial: Trial) -> Plan | None:
    # Which tied pixels go depends on the compiler's use of fused multiply-add, so the entry covers
    # every exact tie. It covers no other pixel, and no other error at a tie.
    tied = any(axis.tiles and axis.least_margin == 0 for axis in plan.axes)
    return replace(plan, may_drop_pixels=True) if tied else None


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
)
