"""One resizer's output in some layout against its output in the usual one.

Each can be legitimate on its own, as when a tie goes the other way. That they differ is still a bug.
"""

import numpy as np

from resizecheck.judge.output import Judgement, Side
from resizecheck.oracles.differences import measure
from resizecheck.oracles.input_image import Trial

DEPENDS = "the result depends on"

_WHAT = {
    "batch": "the batch size",
    "threads": "the thread count",
    "tall": "the other axis's length",
    "wide": "the other axis's length",
}


def dependence(trial: Trial, side: Side, usual: Side) -> Judgement | None:
    """None if the two agree up to rounding, or if a failure of `side` itself is all there is to say."""
    if side.match is None or side.values is None or usual.values is None:
        return None
    if trial.case.repeated_axis is not None and side.match.plan.reads_fill:
        return None  # lines near the ends then differ by design
    if not _fits(usual.values.shape, side.values.shape):
        return Judgement("bug", f"{_cause(trial)}: another output size")
    expected = np.broadcast_to(usual.values, side.values.shape)
    for holes in (side.holes, usual.holes):  # how far a NaN may spread has been judged
        expected = expected if holes is None else np.where(holes, side.values, expected)
    difference = measure(side.values, expected)
    if difference.largest <= side.match.bound.widest + (usual.match or side.match).bound.widest:
        return None
    faults, cause = side.expectation.faults, _cause(trial)
    keys = _known(trial, side, usual)
    known = [fault for fault in faults if fault.key in keys]
    cause += ": " + "; ".join(fault.title for fault in known) if known else ""
    return Judgement("bug", cause, tuple(fault.key for fault in known), difference, side.values, expected)


def _known(trial: Trial, side: Side, usual: Side) -> set[str]:
    """The faults that act on one side only; or on both, with different predictions; or that unsettle ties."""
    if side.match is None or usual.match is None:
        return set()
    ours, theirs = set(side.judgement.known), set(usual.judgement.known)
    if ours != theirs:
        return ours ^ theirs
    apart = np.abs(side.match.expected - usual.match.expected).max() > side.match.bound.widest
    if ours and (apart or side.match.plan.overflows):
        return ours
    return {fault.key for fault in side.expectation.faults if fault.unsteady(side.match, usual.match, trial)}


def _cause(trial: Trial) -> str:
    return f"{DEPENDS} {_WHAT.get(trial.case.layout, 'the layout')}"


def _fits(line: tuple[int, ...], whole: tuple[int, ...]) -> bool:
    return all(length in (1, full) for length, full in zip(line, whole, strict=True))
