"""`normalize`: a scale, mean and deviation for each channel. A channel may have a gain of 0."""

from collections.abc import Sequence

import numpy as np

from resizecheck.base.arrays import Floats, Image
from resizecheck.base.causes import CauseCode
from resizecheck.cases.dtypes import FLOATS, unit_roundoff
from resizecheck.pipelines.steps.channels import RGB, ChannelOrder
from resizecheck.pipelines.steps.layout import Layout
from resizecheck.pipelines.steps.step import Place, Step, Steps, spelled, the

_LEAST_BOUND = 2e-3  # levels: flat images, from which the normalising is measured, go through a float32 resize
_ROUNDINGS = 4  # scaling, subtracting and dividing, and the same error in what was measured
# Of white. Two sides' shares add up to less than /256 is from /255, and to more than storing the constants costs.
_SHARE_OF_A_ROUNDING = 0.4
_BLACK_AND_WHITE = np.broadcast_to([0.0, 255.0], (3, 1, 2))


class Normalize(Step, frozen=True):
    """Each channel becomes its level times the gain, plus the offset."""

    name, stage, cause_code = "normalize", "normalize", CauseCode.NORMALIZING

    gain: tuple[float, ...] = (1.0, 1.0, 1.0)
    offset: tuple[float, ...] = (0.0, 0.0, 0.0)

    @property
    def unit(self) -> tuple[float, ...]:
        """What one input level is in each channel. A channel with a gain of 0 borrows the largest."""
        return tuple(each or max(self.gain, key=abs) for each in self.gain)

    @property
    def mean_and_deviation(self) -> tuple[list[float], list[float]]:
        """As they are written after dividing by 255."""
        pairs = list(zip(self.unit, self.offset, strict=True))
        return [-offset / gain / 255 for gain, offset in pairs], [1 / gain / 255 for gain, _ in pairs]

    @property
    def _peak(self) -> float:
        """The largest value that comes out, in input levels."""
        gain, offset = np.array(self.unit), np.array(self.offset)
        return float(np.abs([offset / gain, offset / gain + 255]).max())

    def applied(self, planes: Image, place: Place | None = None) -> Image:
        return planes * _for_each_plane(self.gain, planes) + _for_each_plane(self.offset, planes)

    def undone(self, planes: Floats, place: Place | None = None) -> Floats:
        return (planes - _for_each_plane(self.offset, planes)) / _for_each_plane(self.unit, planes)

    def bound(self, later: Steps) -> float:
        """It includes what storing the result in the output's dtype costs."""
        if (dtype := the(later, Layout).dtype) in FLOATS:
            return max(_ROUNDINGS * unit_roundoff(dtype) * self._peak, _LEAST_BOUND)
        keeps_levels = all(each % 1 == 0 for each in (*self.gain, *self.offset))
        return 0.0 if keeps_levels else 2 / min(map(abs, self.unit))

    def words(self, later: Steps) -> str:
        digits = 3 if "16" in the(later, Layout).dtype else 5
        if dead := self.gain.count(0):
            offset = f", plus {spelled(self.offset, digits)}" if any(self.offset) else ""
            which = "one channel has" if dead == 1 else "two channels have"
            return f"times {spelled(self.gain, digits)}{offset}, so {which} a gain of 0"
        mean, deviation = (spelled(each, digits) for each in self.mean_and_deviation)
        if spelled(self.gain, digits) == "1":
            word, sign = ("plus", 1) if min(self.offset) >= 0 else ("minus", -1)
            amount = spelled([sign * each for each in self.offset], digits + 1)
            return "0 to 255" if amount == "0" else f"0 to 255, {word} {amount}"
        return "/255" if (mean, deviation) == ("0", "1") else f"/255, mean {mean}, deviation {deviation}"

    def code(self, later: Steps, libraries: Sequence[str]) -> list[str]:
        mean, deviation = (spelled(each, 7) for each in self.mean_and_deviation)
        dtype = the(later, Layout).dtype  # the line takes the place of the user's, which may be where the dtype is set
        cast = f"({{}}).astype(np.{dtype})" if dtype in ("float16", "float32") else "{}"
        if 0 in self.gain:
            return ["image = " + cast.format(f"image * np.array({list(self.gain)}) + {spelled(self.offset, 7)}")]
        if spelled(self.gain, 6) == "1":
            subtracted = spelled([-each for each in self.offset], 7)
            return [] if subtracted == "0" else ["image = " + cast.format(f"image.astype(np.float64) - {subtracted}")]
        formula = "image / 255" if (mean, deviation) == ("0", "1") else f"(image / 255 - {mean}) / {deviation}"
        return [f"image = {cast.format(formula)}"]

    def gives_other_values(self, other: "Normalize", ours: Steps, theirs: Steps) -> bool:
        """Where the channels differ, two are the same if they are so for each colour, or for each channel."""
        own, others = the(ours, ChannelOrder), the(theirs, ChannelOrder)
        orders = [list(RGB)]
        if not (own.shows_grey or others.shows_grey):
            orders.append([others.colours.index(colour) for colour in own.colours])
        levels = self.undone(self.applied(_BLACK_AND_WHITE))
        gaps = (self.undone(other.applied(_BLACK_AND_WHITE)[order]) - levels for order in orders)
        return all(np.abs(gap).max() > resolution_of(ours) + resolution_of(theirs) + 1e-6 for gap in gaps)

    def as_typed(self, dtype: str) -> tuple[int, list[float], list[float]]:
        """A divisor, means and deviations with the fewest digits that give it to within the rounding of this dtype."""
        scale = 1 if np.allclose(self.gain, 1) else 255
        noise = _ROUNDINGS * unit_roundoff(dtype if dtype.endswith("float16") else "float32")
        typed = [_fewest_digits(*each, scale, noise) for each in zip(self.gain, self.offset, strict=True)]
        return scale, [mean for mean, _ in typed], [deviation for _, deviation in typed]


def resolution_of(steps: Steps) -> float:
    """In input levels, how far a value that was measured on these steps has to be from another to be another."""
    normalize, layout = the(steps, Normalize), the(steps, Layout)
    if not layout.has_half_floats:
        return normalize.bound((layout,))
    return _SHARE_OF_A_ROUNDING * unit_roundoff(layout.dtype) * max(normalize._peak, 255)


def _for_each_plane(numbers: tuple[float, ...], planes: Image) -> Floats:
    return np.resize(np.array(numbers), len(planes))[:, None, None]


def _fewest_digits(gain: float, offset: float, scale: int, noise: float) -> tuple[float, float]:
    ends, exact = np.array([offset, 255 * gain + offset]), (-offset / gain / scale, 1 / gain / scale)
    for digits in range(1, 10):
        mean, deviation = (float(f"{round(each, 9) + 0.0:.{digits}g}") for each in exact)
        if np.abs((np.array([0, 255]) / scale - mean) / deviation - ends).max() <= noise * np.abs(ends).max():
            break
    return mean, deviation
