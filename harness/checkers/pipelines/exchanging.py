"""Two pipelines that no steps describe may still differ in nothing but their resize calls.

That is tried: the second is run with the first's results in place of its own. If it then returns what the first does,
and each call does what its library promises, the difference is that between the calls.
"""

from dataclasses import replace

from resizecheck.base.verdicts import Verdict, severity
from resizecheck.checkers.pipelines.side import Shown
from resizecheck.judge.judgement import Failure
from resizecheck.pipelines.calls import ResizeCall
from resizecheck.pipelines.checking import Checked, checked_call
from resizecheck.pipelines.differences import differences
from resizecheck.pipelines.mismatch import Change, Mismatch
from resizecheck.pipelines.outputs import differ_in_last_bits
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.walk import Photo

_MOST_CALLS = 64


def in_the_calls_alone(ours: Shown, theirs: Shown, photo: Photo, whole: Change) -> Mismatch | None:
    """None unless it is so."""
    if ours.side.yuv or theirs.side.targets:
        return None
    own, others = (
        [call for call in each.side.calls(photo.pixels, keeps_pixels=True) if call.shape != call.size]
        for each in (ours, theirs)
    )
    if not 0 < len(own) <= _MOST_CALLS or [each[:2] for each in own] != [each[:2] for each in others]:
        return None
    outputs, fed = theirs.side.process.outputs_with(theirs.side.code, photo.pixels, own)
    if (
        isinstance(outputs, Failure)
        or (output := outputs.get(theirs.name)) is None
        or output.shape != ours.output.shape
    ):
        return None
    # The exchange would hide a difference that comes before a call, so what each call was given is compared too.
    pairs = [(one.planes()[0], other.planes()[0]) for one, other in zip(own, fed, strict=False)]
    if len(fed) != len(own) or not all(
        a.shape == b.shape and differ_in_last_bits(a, b) for a, b in [*pairs, (ours.output, output)]
    ):
        return None
    found: list[Mismatch] = []
    for one, other in zip(own, fed, strict=True):
        if not ((first := _as_promised(one)) and (second := _as_promised(other))):
            return None
        between = differences(first, second, (ours.side.name, theirs.side.name))
        call = theirs.side.name, other.size
        found += [replace(each, stage=Resize.stage, change=whole, resize_of=call) for each in between]
    worst = max(found, key=lambda each: severity(each.verdict))
    is_too_large = worst.verdict is Verdict.ROUNDING and not whole.is_small()
    return None if worst.verdict is Verdict.BUG or is_too_large else worst


def _as_promised(call: ResizeCall) -> Checked | None:
    return next(filter(None, (checked_call(call, each) for each in call.resizes())), None)
