"""In which stages a picture has changed since it was pinned."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.base.causes import Cause, CauseCode, Detail
from resizecheck.base.verdicts import Verdict, severity
from resizecheck.checkers.pipelines.pinned_outputs import (
    colours_digest,
    has_only_other_last_bits,
    pinned_samples,
)
from resizecheck.judge.judgement import Judgement
from resizecheck.oracles.bounds import MOST_LEVELS
from resizecheck.oracles.differences import measure
from resizecheck.oracles.small_rounding import MOST_MEAN, by_channel
from resizecheck.pins.photos import SAMPLES, PinnedOutput, sampled
from resizecheck.pipelines.checking import Checked, as_predicted, in_levels
from resizecheck.pipelines.differences import differences
from resizecheck.pipelines.mismatch import Change, Mismatch
from resizecheck.pipelines.packing import side_by_side
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps import DECODE, GEOMETRY
from resizecheck.pipelines.steps.curve import Curve
from resizecheck.pipelines.steps.layout import Layout
from resizecheck.pipelines.steps.normalize import Normalize
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.walk import Walk
from resizecheck.results import PIN

_WRITTEN_TO = 0.005  # levels: a pin's errors have two decimals
_LOW_BITS = Cause(CauseCode.LOW_BITS)


class ChangedPicture(NamedTuple):
    """One picture whose digest is not its pin's."""

    side: str
    pinned_chain: Chain
    pinned: PinnedOutput
    now: PinnedOutput
    checked: Checked
    output: Image

    @property
    def samples(self) -> Change:
        return sampled_change(self.pinned_chain, self.pinned, self.output)


def sampled_change(chain: Chain, pinned: PinnedOutput, output: Image) -> Change:
    now, before = sampled(output), np.resize(pinned_samples(pinned, output), SAMPLES)
    return Change(now[None, None], before[None, None], (float(np.abs(chain.normalize.unit).mean()),))


def changes_of(picture: ChangedPicture) -> list[Mismatch]:
    found = _named_changes(picture)
    whole = None if any(each.stage == DECODE for each in found) else _from_pinned_steps(picture)
    return [replace(each, whole=whole) for each in found]


def _from_pinned_steps(picture: ChangedPicture) -> Change | None:
    """Their picture, moved by the mean error that the pinned one had, stands in for that. None if they cannot."""
    _, chain, pinned, _, checked, _ = picture
    if not pinned.levels or pinned.known or pinned.is_tied or chain.magnifier or checked.planes is None:
        return None
    walk = replace(Walk.of(chain, checked.walk.photo), clipping=pinned.clipping)
    olds = [part.output(part.picture() + _errors(pinned)[2]) for part in walk.parts]
    news = [each.planes for each in (checked, checked.thumbnail) if each and each.planes is not None]
    is_packed_alike = chain.patches == checked.walk.chain.patches and len(olds) == len(news)
    return Change(side_by_side(news), side_by_side(olds), chain.normalize.unit) if is_packed_alike else None


def _named_changes(picture: ChangedPicture) -> list[Mismatch]:
    _, chain, pinned, now, checked, output = picture
    samples = picture.samples
    unplaced = Mismatch(None, Verdict.BUG, Cause(Detail.CHANGED_UNCONFIRMED), samples)
    decoding = Mismatch(DECODE, Verdict.CONVENTION, Cause(CauseCode.DECODER_CHANGED), samples)
    low_bits = Mismatch(
        None if Normalize.stage in chain.unconfirmed else Normalize.stage, Verdict.ROUNDING, _LOW_BITS, samples
    )
    if now.pixels != pinned.pixels or (now.file and now.on_pixels == pinned.on_pixels):
        return [decoding]
    if has_only_other_last_bits(pinned, output):
        return [low_bits]
    checked = checked.without_known_bug if checked.without_known_bug and now.known == pinned.known else checked
    picture = picture._replace(checked=checked)
    pinned_walk = replace(Walk.of(chain, checked.walk.photo), clipping=pinned.clipping)
    found = list(_stages(picture, pinned_walk))
    if (now.on_pixels == now.digest) != (pinned.on_pixels == pinned.digest):
        found.append(decoding)
    if pinned.colours and pinned.colours == colours_digest(checked):  # it is the same picture, however that is made
        return [each for each in found if each.stage not in (None, Resize.stage, *GEOMETRY)] or [low_bits]
    if not pinned.levels or checked.fault or now.known != pinned.known:  # no steps speak for one of the two outputs
        return found if checked.fault and not checked.fault.known and pinned.levels else [*found, unplaced]
    if any(severity(each.verdict) > severity(Verdict.ROUNDING) for each in found):
        return found
    if chain.magnifier and now.levels != pinned.levels:
        furthest = _furthest_possible(picture, pinned_walk)
        if furthest.shows(MOST_LEVELS) or samples.shows(MOST_LEVELS) or abs(samples.gap().mean()) > MOST_MEAN:
            return [Mismatch(chain.magnifier.stage, Verdict.CONVENTION, Cause(CauseCode.MAGNIFIED_ROUNDING), furthest)]
        return [Mismatch(Resize.stage, Verdict.ROUNDING, _LOW_BITS, furthest)]
    # The samples are the pinned output itself, so they have the last word on what is rounding.
    if samples.shows(min(checked.walk.bound + pinned_walk.bound, MOST_LEVELS)):
        is_decoded_otherwise = now.file and (now.on_pixels, pinned.on_pixels) != (now.digest, pinned.digest)
        return [decoding if is_decoded_otherwise else unplaced]
    if abs(_mean_change(picture, pinned_walk)) > MOST_MEAN or not (
        now.levels == pinned.levels or _is_surely_small(pinned, now)
    ):
        return [Mismatch(Resize.stage, Verdict.BUG, Cause(Detail.CHANGED_UNFITTED), samples)]
    return found or [low_bits]


def _furthest_possible(picture: ChangedPicture, walk: Walk) -> Change:
    """To the output that the pin allows which is furthest from today's. The pin has only the range of its errors."""
    gaps = []
    for checked, pinned in zip((picture.checked, picture.checked.thumbnail), (walk, walk.thumbnail), strict=True):
        if checked and pinned and checked.planes is not None:
            least, most, _ = _errors(picture.pinned)
            low, high = pinned.picture() + least - _WRITTEN_TO, pinned.picture() + most + _WRITTEN_TO
            if pinned.convention.arithmetic.rounding != "none" and isinstance(pinned.chain.magnifier, Curve):
                low, high = np.ceil(low), np.floor(high)
            below, above = (pinned.output(each) - checked.planes for each in (low, high))
            gaps.append(np.where(np.abs(below) > np.abs(above), below, above))
    return Change(np.zeros_like(gap := side_by_side(gaps)), gap, walk.chain.normalize.unit)


def _mean_change(picture: ChangedPicture, walk: Walk) -> float:
    """In input levels. Errors against today's steps would leave out what those steps have taken up, as an offset."""
    checked = picture.checked
    if checked.planes is None or checked.planes.shape[1:] != walk.output_shape or not picture.pinned.errors:
        return float(picture.samples.gap().mean())
    now, before = walk.picture_in(checked.planes), walk.picture() + _errors(picture.pinned)[2]
    return by_channel(measure(now, before), now, before).bias


def _is_surely_small(pinned: PinnedOutput, now: PinnedOutput) -> bool:
    """Whether two pictures with these errors against one recipe are close enough for rounding, wherever those lie."""
    (least, most, mean), (least_now, most_now, mean_now) = _errors(pinned), _errors(now)
    return max(most_now - least, most - least_now) <= MOST_LEVELS and abs(mean_now - mean) <= MOST_MEAN


def _errors(output: PinnedOutput) -> list[float]:
    """A pin of format 2 has none, and leaves half of what rounding may be to the new output."""
    return list(map(float, output.errors.split(","))) if output.errors else [-MOST_LEVELS / 2, MOST_LEVELS / 2, 0]


def _stages(picture: ChangedPicture, walk: Walk) -> Iterator[Mismatch]:
    """The pinned steps stand in for the old output, to within rounding and ties. The digests tell of those."""
    name, chain, pinned, now, checked, _ = picture
    before = as_predicted(walk) if pinned.levels else Checked(walk, None, fault=Judgement(Verdict.BUG))
    found = differences(checked, before, (name, PIN))
    is_resize_named = False
    for each in found:
        is_mild = severity(each.verdict) <= severity(Verdict.TIE)
        if each.verdict is Verdict.BUG and not (pinned.levels and checked.fault):
            continue
        if not is_mild and not (each.stage == Resize.stage and now.levels and now.levels == pinned.levels):
            is_resize_named |= each.stage not in (Normalize.stage, Layout.stage)
            yield each
    if now.levels and pinned.levels not in ("", now.levels) and not is_resize_named:
        assert checked.planes is not None
        hides_levels = in_levels(checked.walk.chain.normalize.undone(checked.planes), chain.slack)[1]
        if (now.is_tied or pinned.is_tied) and not (hides_levels and _is_surely_small(pinned, now)):
            yield Mismatch(Resize.stage, Verdict.TIE, Cause(CauseCode.MOVED_TIE), picture.samples)
        else:
            # The recipe's picture, moved by the mean error that the pinned one had, stands in for that.
            old = walk.output(walk.picture() + _errors(pinned)[2])
            change = Change(checked.planes, old, chain.normalize.unit)
            is_whole = pinned.errors and checked.planes.shape == old.shape
            yield Mismatch(Resize.stage, Verdict.ROUNDING, _LOW_BITS, change if is_whole else picture.samples)
