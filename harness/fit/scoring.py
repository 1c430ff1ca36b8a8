"""How well a convention for each dtype explains a function's outputs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.base.verdicts import Verdict
from resizecheck.convention import Convention
from resizecheck.fit.near_misses import Missed
from resizecheck.fit.probes import Observation
from resizecheck.oracles.differences import measure
from resizecheck.oracles.matching import match
from resizecheck.oracles.misbehaviours import Misreads, Tolerated

Candidate = Mapping[str, Convention]
"""A convention for each dtype."""

_FAR = 0.05  # a mean error, as a share of the value range, that no rounding or clipping accounts for
_NEAR_A_TIE = 0.01  # pixels
_ALPHA_LEVELS = 2  # about what weighting by alpha adds to a bound


class Score(NamedTuple):
    """Smaller is better."""

    misses: int
    error: float


def missed_by(candidate: Candidate, observations: Sequence[Observation]) -> Missed:
    seen = ((each.image, *each.predicted(candidate[each.image.dtype])) for each in observations)
    return [(image, actual) for image, prediction, actual in seen if match(image, prediction, actual) is None]


def shows_alpha(candidate: Candidate, observations: Sequence[Observation]) -> bool:
    """Whether most images with alpha are far from what a channel like any other would give.

    Weighting by alpha has a wider bound, which would otherwise excuse a small fault.
    """
    far = []
    for seen in (each for each in observations if each.image.has_alpha):
        image = seen.image
        prediction, actual = seen.predicted(candidate[image.dtype]._replace(premultiplied=False))
        lenient = Tolerated(prediction, prediction.bound(image).widest + _ALPHA_LEVELS)
        far.append(match(image, lenient, actual) is None)
    return sum(far) > len(far) / 2


def _single(pixels: Image) -> Image:
    return pixels.astype(np.float32)


def score_of(candidate: Candidate, observations: Sequence[Observation]) -> Score:
    misses, error = 0, 0.0
    for seen in observations:
        image = seen.image
        prediction, actual = seen.predicted(candidate[image.dtype])
        if prediction.weights.only_picks and image.pixels.itemsize >= 4 and image.dtype != "float32":
            # Whether low bits come through is for the verdict to say, and must not pass for another geometry.
            prediction, actual = Misreads(prediction, _single), _single(actual).astype(np.float64)
        plain = measure(actual, prediction.plainest_values(image))
        has_ties = any(axis.least_margin < _NEAR_A_TIE for axis in prediction.weights.axes)
        is_far = plain.absolute > _FAR * plain.values * (image.limits[1] - image.limits[0])
        found = None if is_far and not has_ties and not image.case.values else match(image, prediction, actual)
        difference = found.difference if found else plain
        misses += found is None
        if not found or found.verdict is not Verdict.TIE:
            error += float(np.nan_to_num(difference.absolute, posinf=0)) / difference.values / image.limits[1]
    # Conventions that differ only by float64 noise keep the order in which they were listed.
    return Score(misses, round(error, 9))
