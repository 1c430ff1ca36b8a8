"""What a port is to do, whatever its language."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import auto
from typing import NamedTuple

from resizecheck.base.words import Word
from resizecheck.cases.dtypes import FLOATS
from resizecheck.convention import Convention, KernelName
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps.curve import Bend, Curve
from resizecheck.pipelines.steps.normalize import Normalize
from resizecheck.pipelines.steps.pad import Pad
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.statistics import OwnStatistics
from resizecheck.reference.integer_model import Dividing, IntegerModel, Summing, Taps

MOST_LENGTH = 65_535
MOST_VALUES = 1 << 28
"""In the input, in the output, and between the passes."""

_WINDOWS: tuple[KernelName, ...] = (
    "box", "linear", "hamming", "cubic", "mitchell",
    "lanczos2", "lanczos3", "lanczos4", "lanczos5", "mks2013", "mks2021",
)  # fmt: skip
# Red, green and blue in fixed point, with the fractional bits: Pillow's, then OpenCV's.
GREYS = ((19595, 38470, 7471, 16), (9798, 19235, 3735, 15))


class Language(Word):
    NUMPY, C, JAVASCRIPT, ONNX = auto(), auto(), auto(), auto()


_OUTPUTS = {Language.ONNX: ("uint8", "int32", "int64", "float16")}  # with float32, those that TensorRT has


class PortedResize(NamedTuple):
    """One resize function of a port."""

    model: IntegerModel
    takes_floats: bool = False
    keeps_fractions: bool = False
    """Its result is not rounded to whole levels."""
    with_alpha: IntegerModel | None = None
    """What takes over on 2 or 4 channels: the model with premultiplied colours, and perhaps without its reduction."""


@dataclass(frozen=True)
class Plan:
    model: IntegerModel
    chain: Chain | None = None
    """For a pipeline. The fields below are for one too."""
    takes_bgr: bool = False
    grey: tuple[int, ...] = ()
    """The weights of red, green and blue in fixed point, and then their fractional bits."""
    earlier: tuple[IntegerModel, ...] = ()
    """Those of the resizes before the last."""
    thumbnail: "Plan | None" = None
    with_alpha: IntegerModel | None = None
    """For a resizer that takes the last of 2 or 4 channels for alpha."""

    @property
    def parts(self) -> list["Plan"]:
        return [self, self.thumbnail] if self.thumbnail else [self]

    @property
    def resizes(self) -> list[PortedResize]:
        """In their order."""
        if not self.chain:
            return [PortedResize(self.model, with_alpha=self.with_alpha)]
        pairs = zip((*self.earlier, self.model), resizes_of(self.chain), strict=True)
        return [
            PortedResize(model, takes_floats, keeps_fractions) for model, (_, takes_floats, keeps_fractions) in pairs
        ]

    @property
    def distinct_resizes(self) -> list[PortedResize]:
        """With those of its thumbnail."""
        return list(dict.fromkeys(each for part in self.parts for each in part.resizes))

    @property
    def gives_integers(self) -> bool:
        return not self.chain or self.chain.layout.dtype not in FLOATS

    @property
    def stem(self) -> str:
        return "preprocess" if self.chain else "resize"

    def output_dtype(self, language: Language) -> str:
        """The original's, or float32 if a port in this language cannot return that."""
        own = self.chain.layout.dtype if self.chain else "uint8"
        is_kept = own != "bfloat16" if language == Language.NUMPY else own in _OUTPUTS.get(language, ("uint8",))
        return own if is_kept else "float32"


def holds_floats(chain: Chain) -> list[bool]:
    """Whether the image is in floats before each step, and at the end. Otherwise it is in whole levels."""
    found = [False]
    for number, step in enumerate(chain.settled_steps):
        floats = found[-1]
        if isinstance(step, Resize):
            floats = _keeps_fractions(step, takes_floats=floats)
        elif isinstance(step, Curve) and step.bend is Bend.CLIP:
            floats = floats or any(each % 1 for each in (*step.low, *step.high))
        elif isinstance(step, Curve):
            floats = floats or step.rounding == "none"
        elif isinstance(step, Pad) and number > chain.resize_index:
            floats = floats or any(round(each, 7) not in range(256) for each in step.fill or ())
        elif isinstance(step, Normalize):
            floats = floats or set(step.gain) != {1} or any(step.offset)
        found.append(floats or isinstance(step, OwnStatistics))
    return found


def resizes_of(chain: Chain) -> list[tuple[Resize, bool, bool]]:
    """Each with whether it takes floats, and whether it keeps fractions."""
    steps = zip(chain.steps, holds_floats(chain), strict=False)
    return [(e, floats, _keeps_fractions(e, takes_floats=floats)) for e, floats in steps if isinstance(e, Resize)]


def _keeps_fractions(step: Resize, *, takes_floats: bool) -> bool:
    return takes_floats if step.shrinking.kernel == "nearest" else step.shrinking.arithmetic.rounding == "none"


def with_gaps(models: Iterable[IntegerModel], gaps: Sequence[float]) -> list[IntegerModel]:
    """The models, where those that reduce first come with each of these gaps too, and each way to divide."""
    found = list(models)
    found += [each._replace(reducing_gap=gap) for each in found if each.reducing_gap for gap in gaps]
    found += [each._replace(dividing=way) for each in found if each.reducing_gap for way in Dividing]
    return list(dict.fromkeys(found))


def in_floats(convention: Convention) -> list[IntegerModel]:
    """Models without fixed point that follow the convention, as far as a port can."""
    kernel, found = convention.shrink_kernel or convention.kernel, []
    plain = IntegerModel(kernel, summing=Summing.FLOAT64, cubic_coeff_a=convention.cubic_coeff_a)
    if kernel in _WINDOWS:
        found.append(plain)
    if kernel in _WINDOWS and kernel not in ("box", "mks2013", "mks2021"):
        found.append(plain._replace(taps=Taps.FIXED, corners=convention.grid == "align_corners"))
    if kernel == "area":
        growing = plain._replace(kernel="linear", taps=Taps.CELL_EDGE)
        found.append(plain._replace(taps=Taps.OVERLAP, growing=growing))
    return found
