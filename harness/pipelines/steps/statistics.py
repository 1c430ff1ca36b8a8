"""`normalize`, by the image's own statistics: its mean, with or without its deviation; its least and greatest value; or
the greatest alone. Those of each channel or of all, taken before the resize, after it, or after the pad too."""

from collections.abc import Sequence
from enum import auto

import numpy as np
from typing_extensions import Self

from resizecheck.base.arrays import Floats, Image
from resizecheck.base.causes import CauseCode
from resizecheck.base.words import Word
from resizecheck.pipelines.steps.normalize import Normalize
from resizecheck.pipelines.steps.step import Place, Step, Steps, spelled, the

_LEAST_SPREAD = 1e-3  # levels. On an image of one colour it is 0, and what comes out is the pipeline's own choice


class Statistic(Word):
    MEAN_AND_DEVIATION, RANGE, GREATEST, MEAN = auto(), auto(), auto(), auto()


# The words; what is subtracted, and what the rest is divided by; and the level that stands for a quotient of 1.
_RULES = {
    Statistic.MEAN_AND_DEVIATION: ("minus its own mean, divided by its own deviation", "{}.mean({})", "{}.std({})", 64),
    Statistic.RANGE: ("from its own least to its own greatest value", "{}.min({})", "np.ptp({}, {})", 255),
    Statistic.GREATEST: ("divided by its own greatest value", "0", "{}.max({})", 255),
    Statistic.MEAN: ("minus its own mean", "{}.mean({})", "255", 255),
}


class OwnStatistics(Step, frozen=True):
    """Its result is in levels again, so that a fixed normalising follows it and errors keep one unit."""

    name, stage, cause_code = "own_statistics", "normalize", CauseCode.NORMALIZING
    speaks_for_stage = True

    statistic: Statistic
    by_channel: bool = False
    of_input: bool = False
    """They are taken from the pipeline's input. Otherwise from the picture that reaches this step."""
    of_a_sample: bool = False
    """The deviation divides by one less than the count of values, as torch's does."""
    centre: tuple[float, ...] = (0.0,)
    factor: tuple[float, ...] = (1.0,)
    """What they come to on one image. A recipe holds the defaults."""

    def taken_from(self, planes: Image) -> Self:
        names = {"np": np, "image": planes.transpose(1, 2, 0)}
        centre, spread = (np.ravel(eval(each, names)).astype(np.float64) for each in self._expressions)
        factor = _RULES[self.statistic][3] / np.fmax(spread, _LEAST_SPREAD)
        return self.but(centre=tuple(centre.tolist()), factor=tuple(factor.tolist()))

    @property
    def scaling(self) -> tuple[int, float]:
        """The level that stands for a quotient of 1, and the least that it divides by."""
        return _RULES[self.statistic][3], _LEAST_SPREAD

    @property
    def _expressions(self) -> list[str]:
        axes = "axis=(0, 1)" if self.by_channel else "axis=None"
        centre, spread = _RULES[self.statistic][1:3]
        return [centre.format("image", axes), spread.format("image", axes + ", ddof=1" * self.of_a_sample)]

    def applied(self, planes: Image, place: Place | None = None) -> Image:
        return np.asarray((planes - np.reshape(self.centre, (-1, 1, 1))) * np.reshape(self.factor, (-1, 1, 1)))

    def undone(self, planes: Floats, place: Place | None = None) -> Floats:
        return np.asarray(planes / np.reshape(self.factor, (-1, 1, 1)) + np.reshape(self.centre, (-1, 1, 1)))

    def bound(self, later: Steps) -> float:
        """Those of a resized picture are taken from its prediction, which is not rounded."""
        return 0.02 if self.of_input else 1.2 if self.statistic in (Statistic.RANGE, Statistic.GREATEST) else 0.6

    def words(self, later: Steps) -> str:
        words, _, _, one = _RULES[self.statistic]
        words += " (by n - 1)" * self.of_a_sample
        what = "each channel" if self.by_channel else "the image"
        normalize = the(later, Normalize)
        gain, offset = spelled([each * one for each in normalize.gain], 4), spelled(normalize.offset, 4)
        then = f", times {gain}" * (gain != "1") + f", plus {offset}" * (offset != "0")
        return f"{what} {words}{', as it is before the resize' * self.of_input}{then}"

    def code(self, later: Steps, libraries: Sequence[str]) -> list[str] | None:
        (centre, spread), one = self._expressions, _RULES[self.statistic][3]
        return None if self.of_input else [f"image = (image - 1.0 * {centre}) / {spread} * {one}"]
