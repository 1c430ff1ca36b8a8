"""What a pin holds of one call of a pipeline, and what that says of an output which no steps explain."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from resizecheck.base.arrays import Floats, Image
from resizecheck.base.causes import Cause, CauseCode
from resizecheck.base.verdicts import Verdict
from resizecheck.cases.dtypes import FLOATS, dtype_name, unit_roundoff
from resizecheck.checkers.pipelines.inputs import GivenPhoto
from resizecheck.checkers.pipelines.side import Answers
from resizecheck.judge.judgement import Failure
from resizecheck.oracles.expected_values import Clipping
from resizecheck.pins.photos import SAMPLES, PinnedCase, PinnedOutput, digest_of, sampled, weighted_sums
from resizecheck.pipelines.checking import Checked, in_levels
from resizecheck.pipelines.mismatch import Mismatch
from resizecheck.pipelines.outputs import MOST_SHOWN, differ_in_last_bits, form_of, is_text, shown, value_change
from resizecheck.pipelines.packing import side_by_side
from resizecheck.pipelines.steps.layout import Layout

_LAST_BITS = 16 * unit_roundoff("float32")
_MOST_UNSEEN = 1e-3  # of a value, or about a quarter of a level: one value that moves further has to show in the sums


def pinned_case(given: GivenPhoto, answers: Answers, checks: Mapping[str, Checked]) -> PinnedCase:
    """`checks` has the pictures among the outputs."""
    on_pixels, real = ({} if isinstance(each, Failure) else each for each in answers)
    case = {name: _pinned(output, checks.get(name)) for name, output in real.items()} or {"": PinnedOutput()}
    path = given.source if isinstance(given.source, Path) else given.file and given.file.path
    if path is None:
        return case
    file, pixels = digest_of(path.read_bytes()), digest_of(given.photo.pixels)
    digests = {name: digest_of(output) for name, output in on_pixels.items()}
    return {
        name: each._replace(file=file, pixels=pixels, on_pixels=digests.get(name, "")) for name, each in case.items()
    }


def _pinned(output: Image, checked: Checked | None) -> PinnedOutput:
    if is_text(output):
        return PinnedOutput(digest_of(output), form="text")
    pinned = PinnedOutput(
        digest_of(output), _text(_sample(output, is_picture=checked is not None), 17 if output.itemsize > 4 else 9)
    )
    explained = checked and (checked.without_known_bug or checked)
    if not (checked and explained and checked.picture and explained.picture and not explained.fault):
        sums = _sums(output) if dtype_name(output.dtype) in FLOATS else ""
        colours = colours_digest(checked) if checked else ""
        return pinned._replace(form=form_of(output), sums=sums, colours=colours)
    if checked.walk.chain.magnifier and dtype_name(output.dtype) in FLOATS:  # its errors say little of the output's
        pinned = pinned._replace(form=form_of(output), sums=_sums(output))
    pictures = [each.picture.values for each in (checked, checked.thumbnail) if each and each.picture]
    assert explained.picture.values is not None
    gap = explained.picture.values - explained.walk.picture()
    if (small := checked.thumbnail) and small.picture and small.picture.values is not None:
        gap = np.append(gap, small.picture.values - small.walk.picture())
    return pinned._replace(
        levels=digest_of(
            side_by_side([each for each in pictures if each is not None]) + 0.0
        ),  # without the negative zero that undoing a mean can leave
        clipping=explained.walk.clipping or Clipping(),
        is_tied=explained.picture.judgement.verdict is Verdict.TIE or checked.walk.prediction.weights.only_picks,
        errors=",".join(f"{round(float(each), 2) + 0.0:g}" for each in (gap.min(), gap.max(), gap.mean())),
        known="+".join(checked.fault.known) if checked.fault else "",
    )


def _sums(output: Image) -> str:
    sizes = np.abs(output[np.isfinite(output) & (output != 0)].astype(np.float64))
    scale = min(float(np.median(sizes)), 255) if sizes.size else 1
    return _text([scale, *weighted_sums(output, scale)], 17)


def _sample(output: Image, *, is_picture: bool) -> Floats:
    return sampled(output) if is_picture or output.size > SAMPLES else output.ravel().astype(np.float64)


def colours_digest(checked: Checked) -> str:
    """The digest of an output's levels before the normalising. Empty if they are not known to be whole."""
    chain = checked.walk.chain
    if checked.planes is None or chain.normalize.stage in chain.unconfirmed or chain.patches:
        return ""
    levels, slack = in_levels(chain.normalize.undone(checked.planes), chain.slack)
    return "" if slack else digest_of(levels + 0.0)


def _text(values: Iterable[float], digits: int) -> str:
    return ",".join(f"{value:.{digits}g}" for value in values)


def pinned_samples(pinned: PinnedOutput, like: Image) -> Floats:
    """Those of a coarser float type get back the bits that writing them in decimals has moved."""
    samples, dtype = _numbers_in(pinned.samples), dtype_name(like.dtype)
    return samples.astype(np.float32).astype(np.float64) if dtype in FLOATS and like.itemsize <= 4 else samples


def _numbers_in(text: str) -> Floats:
    return np.array(text.split(",") if text else [], np.float64)


def has_only_other_last_bits(pinned: PinnedOutput, output: Image) -> bool:
    """A change to any one of its values moves the sums, and changes of the last bits mostly cancel in them."""
    if not pinned.sums or pinned.form != form_of(output):
        return False
    scale, *sums = _numbers_in(pinned.sums)
    return bool(np.abs(weighted_sums(output, scale) - sums).max() <= min(_LAST_BITS * output.size**0.5, _MOST_UNSEEN))


def changed_values(pinned: PinnedOutput, output: Image) -> Mismatch:
    """For an output that is no picture, and has another digest than its pin."""
    forms, other = (form_of(output), pinned.form), Cause(CauseCode.OUTPUT_VALUES)
    example = " against ".join(forms) if forms[0] != forms[1] else ""
    if is_text(output) or len(now := _sample(output, is_picture=False)) != len(
        before := pinned_samples(pinned, output)
    ):
        return Mismatch(None, Verdict.BUG, other, example=example)
    change = value_change(now, before)
    is_near = differ_in_last_bits(now.astype(output.dtype), before)
    if example and is_near and output.size <= SAMPLES:
        return Mismatch(Layout.stage, Verdict.CONVENTION, Cause(CauseCode.OUTPUT_LAYOUT, forms))
    if is_near and has_only_other_last_bits(pinned, output):
        return Mismatch(None, Verdict.ROUNDING, Cause(CauseCode.LAST_BITS), change)
    values = f"{shown(now)} against {shown(before)}" if now.size <= MOST_SHOWN else ""
    return Mismatch(None, Verdict.BUG, other, change, example or values)
