"""Settles what the sides of a run are handed, so that all get the same."""

from collections.abc import Sequence

from resizecheck.base.wording import listing
from resizecheck.cases.targets import TARGETS
from resizecheck.cases.yuv import Coding
from resizecheck.checkers.pipelines.side import Side
from resizecheck.pipelines.finding.yuv_decoding import found_yuv
from resizecheck.pipelines.steps.yuv import Known, Yuv


def agree_on_frames(sides: Sequence[Side]) -> None:
    """A side that takes RGB gets the frames converted, with their chroma enlarged as the other side does it."""
    takers = [side for side in sides if side.pipeline.takes_frames]
    sent = next((side.pipeline.frames for side in takers if side.pipeline.frames), Coding())
    for side in takers:
        yuv = found_yuv(side.picture_on_frame, side.shape) or Yuv(known=Known.NOTHING)
        side.send_through(yuv.but(sent=sent))
        for other in (each for each in sides if each not in takers):
            other.send_through(Yuv(sent, yuv.enlarging, sent=sent))


def unshared_targets(sides: Sequence[Side]) -> set[str]:
    """Those that one side cannot do without, and the other does not take."""
    needed = {name for side in sides for name, needs in side.wanted_targets.items() if needs}
    return {name for name in needed if not all(name in side.wanted_targets for side in sides)}


def agree_on_targets(sides: Sequence[Side]) -> list[str]:
    """Each gets those that all take. The answer has the warnings."""
    shared = [name for name in TARGETS if all(name in side.wanted_targets for side in sides)]
    failing = {name for side in sides for name in side.hand(shared)}
    for side in sides if failing else ():
        side.hand([name for name in shared if name not in failing])
    warnings = [
        f"the output {name} was not compared, since only one side takes that."
        for name in sorted(unshared_targets(sides))
    ]
    warnings += [f"{listing(sorted(failing))} went unchecked, since a side raises when it is handed that."] * bool(
        failing
    )
    for side in (each for each in sides if each.pipeline.output is None):
        lost = [name for name in shared if side.wanted_targets[name] and name not in side.targets]
        warnings += [
            f"{side.name} takes {name} and returns no output of that name, so that is not held to its picture."
            for name in lost
        ]
    return warnings
