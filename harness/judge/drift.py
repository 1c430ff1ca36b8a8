"""One resizer's output now against its output before."""

from collections.abc import Sequence
from dataclasses import replace

from resizecheck.base.verdicts import FAILURES, VERDICTS
from resizecheck.judge.output import Judgement, Side
from resizecheck.judge.pairs import Pairs
from resizecheck.oracles.input_image import Trial

FIXED = "fixed"


def judge_drift(trial: Trial, now: Side, before: Side) -> Judgement:
    """As between two resizers, but a failure that both have is no change, and another dtype is one."""
    failed = now.judgement.verdict
    if now.values is None and before.values is None and failed == before.judgement.verdict:
        return Judgement("exact")
    judgement = Pairs(trial, (now, before), ("now", "before")).judge(0, 1)
    if judgement.verdict in (*FAILURES, "unsupported"):
        return replace(judgement, cause=_blame(now, before))
    if now.dtype != before.dtype and judgement.verdict in VERDICTS[:4]:
        return replace(judgement, verdict="convention", cause=f"output dtype: {now.dtype} against {before.dtype}")
    return judgement


def _blame(now: Side, before: Side) -> str:
    old, new = before.judgement, now.judgement
    if not now.is_faulty:
        return f"{'now supported' if old.verdict == 'unsupported' else FIXED}: {old.cause}"
    if not before.is_faulty:
        return f"{'no longer supported' if new.verdict == 'unsupported' else 'broken'}: {new.cause}"
    if now.match and before.match and set(new.known) < set(old.known):
        return f"{FIXED}: {'; '.join(_without(old.cause.split('; '), new.cause.split('; ')))}"
    if new.cause == old.cause:
        return f"changed, and fits no convention before or now ({new.cause})"
    return f"changed: {new.cause}; before: {old.cause}"


def _without(items: Sequence[str], others: Sequence[str]) -> list[str]:
    return [item for item in items if item not in others]
