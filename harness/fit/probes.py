"""The cases on which a convention is fitted."""

from collections.abc import Callable
from typing import NamedTuple

from resizecheck.base.arrays import Floats, Image
from resizecheck.cases import Case
from resizecheck.convention import Convention
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.named_convention import ConventionOracle
from resizecheck.oracles.prediction import Prediction

# Every candidate is tried on these small ones, which tell kernels, grids and borders apart.
_SCREENING = "7x5:3x11 5x9:12x4 6x4:9x13 11x13:4x5"
# Weights here are exact in few bits, so coarse arithmetic cannot stand in for a bias.
_EXACT_WEIGHTS = "24x20:24x20 9x31:9x31 16x24:32x24 24x16:24x32 64x20:32x20 20x64:20x32 16x16:32x32 48x48:24x24"
_ONE_AXIS = "40x23:40x37 23x40:37x40 40x47:40x29 47x40:29x40 36x11:36x45 70x36:19x36"
_TWO_AXES = "29x31:41x37 53x47:31x29 19x61:43x23 59x17:22x39 13x12:50x47 90x85:17x19 32x2:10x7 5x4:1x1 1x1:3x2"
PROBES = [Case.parse(text) for text in f"{_SCREENING} {_EXACT_WEIGHTS} {_ONE_AXIS} {_TWO_AXES}".split()]
SCREENED = set(PROBES[: len(_SCREENING.split())])
# In 16 fractional bits its step is off by 0.6 of the last, or by 0.4 if it is rounded.
LONG_PROBE = Case((3, 1902), (3, 1409))


class Observation(NamedTuple):
    image: InputImage
    output: Image

    def predicted(self, convention: Convention) -> tuple[Prediction, Floats]:
        """What the convention expects of the image, and the output's values."""
        oracle = ConventionOracle(convention)
        return oracle.predict(self.image.case, self.output.shape[:2]), oracle.read(self.image, self.output)


ImageCall = Callable[[InputImage], Image | None]
"""The function's output, if it gives one of the right shape."""

# On these the arithmetics of libraries part: ties of nearest on both its paths, and every rule for the pass order.
ARITHMETIC_PROBES = [Case.parse(text) for text in ("2x2:41x47", "2x6:141x34", "26x32:22x10", "310x3:29x7", "6x6:3x3")]
