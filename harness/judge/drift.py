"""One resizer's output now against its output before."""

from dataclasses import replace

from resizecheck.base.causes import Cause, CauseCode, Detail
from resizecheck.base.verdicts import Verdict, up_to
from resizecheck.judge.judgement import JudgedOutput, Judgement, known_judgement
from resizecheck.judge.pairs import Pairs
from resizecheck.oracles.input_image import InputImage


def judge_drift(image: InputImage, now: JudgedOutput, before: JudgedOutput) -> Judgement:
    """Judges as between two resizers, but a failure that both have is no change, and another dtype is one."""
    if now.values is None and before.values is None and now.judgement.verdict is before.judgement.verdict:
        return Judgement(Verdict.EXACT)
    judgement = Pairs(image, (now, before), ("now", "before")).judge(0, 1)
    if judgement.verdict not in up_to(Verdict.CONVENTION):
        return replace(judgement, cause=_blame(now, before))
    if now.dtype != before.dtype and judgement.verdict is not Verdict.CONVENTION:
        cause = Cause(CauseCode.OUTPUT_DTYPE, (now.dtype, before.dtype))
        return replace(judgement, verdict=Verdict.CONVENTION, cause=cause)
    return judgement


def _blame(now: JudgedOutput, before: JudgedOutput) -> Cause:
    old, new = before.judgement, now.judgement
    if not now.is_faulty:
        return old.cause.within(CauseCode.NOW_SUPPORTED if old.verdict is Verdict.UNSUPPORTED else CauseCode.FIXED)
    if not before.is_faulty:
        return new.cause.within(CauseCode.NO_LONGER_SUPPORTED if new.verdict is Verdict.UNSUPPORTED else Detail.BROKEN)
    if now.match and before.match and set(new.known) < set(old.known):
        gone = known_judgement(old.verdict, before.oracle, set(old.known) - set(new.known))
        return gone.cause.within(CauseCode.FIXED)
    if new.cause == old.cause:
        return new.cause.within(Detail.STILL_UNFITTED)
    return Cause(Detail.CHANGED, parts=(new.cause, old.cause.within(Detail.BEFORE)))
