"""What a pin holds of one call of a pipeline, and what that says of an output which no steps explain."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from resizecheck.base.arrays import Floats, Image
from resizecheck.base.causes import Cause, CauseCode
from resizecheck.base.verdicts import Verdict
from resizecheck.cases.dtypes import FLOATS, dtype_name
from resizecheck.checkers.pipelines.inputs import Answers, GivenPhoto
from resizecheck.judge.judgement import Failure
from resizecheck.oracles.expected_values import Clipping
from resizecheck.pins.photos import SAMPLES, PinnedCase, PinnedOutput, digest_of, sampled, weighted_sums
from resizecheck.pipelines.checking import Checked, in_levels
from resizecheck.pipelines.differences import Change, Mismatch
from resizecheck.pipelines.outputs import form_of, is_text, last_bits, shown
from resizecheck.pipelines.steps.layout import Layout

_MOST_UNSEEN = 0.25  # levels: the sums vouch for last bits only if one value that moved further would show in them
_FEW = 6  # values


def pinned_case(given: GivenPhoto, answers: Answers, checks: Mapping[str, Checked]) -> PinnedCase:
    """`checks` has the pictures among the outputs."""
    on_pixels, real = ({} if isinstance(each, Failure) else each for each in answers)
    case = {name: _pinned(output, checks.get(name)) for name, output in real.items()} or {"": PinnedOutput()}
    if not isinstance(given.source, Path):
        return case
    file, pixels = digest_of(given.source.read_bytes()), digest_of(given.photo.pixels)
    digests = {name: digest_of(output) for name, output in on_pixels.items()}
    return {
        name: each._replace(file=file, pixels=pixels, on_pixels=digests.get(name, "")) for name, each in case.items()
    }


def _pinned(output: Image, checked: Checked | None) -> PinnedOutput:
    if is_text(output):
        return PinnedOutput(digest_of(output), form="text")
    pinned = PinnedOutput(digest_of(output), _text(_sample(output, is_picture=checked is not None), 9))
    explained = checked and (checked.without_known_bug or checked)
    if not (checked and explained and checked.picture and explained.picture and not explained.fault):
        sums = _text(weighted_sums(output), 17) if dtype_name(output.dtype) in FLOATS else ""
        colours = colours_digest(checked) if checked else ""
        return pinned._replace(form=form_of(output), sums=sums, colours=colours)
    assert checked.picture.values is not None
    assert explained.picture.values is not None
    gap = explained.picture.values - explained.walk.picture()
    return pinned._replace(
        levels=digest_of(checked.picture.values + 0.0),  # without the negative zero that undoing a mean can leave
        clipping=explained.walk.clipping or Clipping(),
        is_tied=explained.picture.judgement.verdict is Verdict.TIE or checked.walk.prediction.weights.only_picks,
        errors=",".join(f"{round(float(each), 2) + 0.0:g}" for each in (gap.min(), gap.max(), gap.mean())),
        known="+".join(checked.fault.known) if checked.fault else "",
    )


def _sample(output: Image, *, is_picture: bool) -> Floats:
    return sampled(output) if is_picture or output.size > SAMPLES else output.ravel().astype(np.float64)


def colours_digest(checked: Checked) -> str:
    """The digest of an output's levels before the normalising. Empty if they are not known to be whole."""
    chain = checked.walk.chain
    if checked.planes is None or chain.normalize.stage in chain.unconfirmed:
        return ""
    levels, slack = in_levels(chain.normalize.undone(checked.planes), chain.slack)
    return "" if slack else digest_of(levels + 0.0)


def _text(values: Iterable[float], digits: int) -> str:
    return ",".join(f"{value:.{digits}g}" for value in values)


def numbers_in(text: str) -> Floats:
    return np.array(text.split(",") if text else [], np.float64)


def has_only_other_last_bits(pinned: PinnedOutput, output: Image, level: float) -> bool:
    """`level` is one input level in the output's units. A change to any of its values moves the sums."""
    if not pinned.sums or pinned.form != form_of(output):
        return False
    allowed = float(np.linalg.norm(last_bits(output.astype(np.float64), dtype_name(output.dtype))))
    moved = np.abs(weighted_sums(output) - numbers_in(pinned.sums)).max()
    return bool(moved <= min(allowed, _MOST_UNSEEN * level))


def changed_values(pinned: PinnedOutput, output: Image) -> Mismatch:
    """For an output that is no picture, and has another digest than its pin."""
    forms, other = (form_of(output), pinned.form), Cause(CauseCode.OUTPUT_VALUES)
    if is_text(output) or len(now := _sample(output, is_picture=False)) != len(before := numbers_in(pinned.samples)):
        return Mismatch(None, Verdict.BUG, other, example=" against ".join(forms) if forms[0] != forms[1] else "")
    change = Change(now[None, None], before[None, None], (1.0,)) if now.size else None
    is_whole, peak = output.size <= SAMPLES, float(np.abs(now).max(initial=0))
    is_near = np.isclose(
        now, before, 1e-8, last_bits(now, "float32") * (output.dtype.kind in "fV"), equal_nan=True
    ).all()
    if forms[0] != forms[1] and is_near and is_whole:
        return Mismatch(Layout.stage, Verdict.CONVENTION, Cause(CauseCode.OUTPUT_LAYOUT, forms))
    if is_near and has_only_other_last_bits(pinned, output, peak / 255):
        return Mismatch(None, Verdict.ROUNDING, Cause(CauseCode.LAST_BITS), change)
    example = f"{shown(now)} against {shown(before)}" if now.size <= _FEW else ""
    return Mismatch(None, Verdict.BUG, other, change, " against ".join(forms) if forms[0] != forms[1] else example)
