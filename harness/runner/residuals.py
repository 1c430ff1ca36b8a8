"""A small picture, in text, of where an unexplained output departs from its reference."""

from math import log

import numpy as np

from resizecheck.base.result_parts import Residual
from resizecheck.cases import Case
from resizecheck.judge.judgement import Judgement

_BEST = (10, 24)
_MOST = (16, 48)


def telling_rank(case: Case) -> tuple[float, str]:
    """A case's rank for a picture. The lowest shows a pattern best: neither a few pixels nor thousands."""
    lengths = (1, *case.rough_size)[-2:]
    return round(sum(abs(log(max(own, 1) / best)) for own, best in zip(lengths, _BEST, strict=True)), 6), str(case)


def residual_of(case: Case, judgement: Judgement) -> Residual | None:
    """The picture of the errors. A block of pixels, and a pixel's channels, show the value that is furthest off."""
    if judgement.actual is None or judgement.expected is None or judgement.wrong is None:
        return None
    gap = np.nan_to_num((judgement.actual - judgement.expected) * judgement.wrong, posinf=0, neginf=0)
    gap = gap.reshape(len(gap), -1, gap.shape[-1])
    highest, lowest = gap.max(axis=0), gap.min(axis=0)
    for axis, most in enumerate(_MOST):
        starts = np.arange(0, highest.shape[axis], -(-highest.shape[axis] // most))
        highest, lowest = np.maximum.reduceat(highest, starts, axis), np.minimum.reduceat(lowest, starts, axis)
    furthest = np.where(highest > -lowest, highest, lowest)
    if not (largest := float(np.abs(furthest).max())):
        return None
    signs = np.array(list("=-.+#"))[(np.sign(furthest) * (1 + (np.abs(furthest) > largest / 2))).astype(int) + 2]
    return Residual(str(case), float(f"{largest:.3g}"), ["".join(row) for row in signs])
