"""Whether two pipelines read a picture's file alike. Each is held to its own output on the pixels that we decoded."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.base.causes import Cause, CauseCode, joined
from resizecheck.base.verdicts import Verdict
from resizecheck.cases.pixels import TURNED, upright
from resizecheck.checkers.pipelines.inputs import GivenPhoto
from resizecheck.checkers.pipelines.side import Side
from resizecheck.pipelines.mismatch import Change, Mismatch
from resizecheck.pipelines.outputs import are_same, value_change
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps import DECODE

_ORIENTATIONS = (6, 8, 3, 2, 4, 5, 7)


class Shown(NamedTuple):
    """One picture that a side gave for one photo."""

    side: Side
    name: str
    on_pixels: Image
    real: Image

    @property
    def chain(self) -> Chain:
        return self.side.pictures[self.name].chain


class _Reading(NamedTuple):
    turn: int
    """The EXIF orientation that a side leaves out, or 0."""
    rest: Change | None
    """What its decoder changes besides."""


def change_between(first: Chain, ours: Image, second: Chain, theirs: Image) -> Change | None:
    before, after = first.layout.planes(ours), second.layout.planes(theirs)
    if before is None or after is None:  # no images, but they may still be compared value by value
        return value_change(ours, theirs, first.normalize.unit[0]) if ours.shape == theirs.shape else None
    return Change(before, after, first.normalize.unit)


def decoding(ours: Shown, theirs: Shown, given: GivenPhoto) -> Iterator[Mismatch]:
    pair = ours, theirs
    readings = [_Reading(0, None) if are_same(each.on_pixels, each.real) else _reading(each, given) for each in pair]
    causes, change = [], next((rest for _, rest in readings if rest), None)
    if bool(readings[0].turn) != bool(readings[1].turn):
        ignoring = pair[0 if readings[0].turn else 1]
        change = change_between(ignoring.chain, ignoring.on_pixels, ignoring.chain, ignoring.real)
        causes.append(Cause(CauseCode.EXIF_ROTATION, tuple("ignored" if turn else "applied" for turn, _ in readings)))
    if not _read_alike(readings[0].rest, readings[1].rest):
        causes += [
            Cause(CauseCode.DECODER).of(s.side.name) for s, each in zip(pair, readings, strict=True) if each.rest
        ]
    if causes:
        yield Mismatch(DECODE, Verdict.CONVENTION, joined(causes), change)


def _reading(shown: Shown, given: GivenPhoto) -> _Reading:
    chain, real = shown.chain, shown.real
    options = [(0, change_between(chain, shown.on_pixels, chain, real))]
    for orientation in _ORIENTATIONS if TURNED in given.notes else ():
        turned = np.ascontiguousarray(upright(given.photo.pixels, orientation, []))
        if (output := shown.side.output(shown.name, turned)) is not None:
            if are_same(output, real):
                return _Reading(orientation, None)
            options.append((orientation, change_between(chain, output, chain, real)))
    sized = [(turn, each) for turn, each in options if each and each.before.shape == each.after.shape]
    unread = options[0][1] or Change(np.zeros((1, 1, 1)), np.zeros((1, 1, 1)), (1.0,))
    return _Reading(*min(sized, key=lambda pair: float(np.abs(pair[1].gap()).mean()), default=(0, unread)))


def _read_alike(ours: Change | None, theirs: Change | None) -> bool:
    """Whether both decoders depart from ours in one way, to within the rounding of the resizes."""
    if ours is None or theirs is None:
        return False
    one, other = ours.gap(), theirs.gap()
    return one.shape == other.shape and bool(np.abs(one - other).mean() < np.abs(one).mean() / 4)
