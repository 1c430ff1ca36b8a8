"""What the judge asks of anything that predicts a resizer's output, and what it may know of a library's faults."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from resizecheck.base.arrays import Floats, Image, Mask
from resizecheck.base.causes import Cause
from resizecheck.cases import Case, Size
from resizecheck.convention import Convention
from resizecheck.oracles.axis_weights import AxisWeights
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.matching import Match
from resizecheck.oracles.near_misses import NearMiss
from resizecheck.oracles.prediction import Prediction
from resizecheck.oracles.resize_weights import ResizeWeights

AltersWeights = Callable[[ResizeWeights, InputImage], ResizeWeights | None]


@dataclass(frozen=True)
class AltersAxes:
    """An `AltersWeights` whose two parts also take the axes of many cases at once, so that a sweep can plan for it."""

    chooses: Callable[[Mask, Mask], Mask]
    """The axes that the fault acts on, given those that shrink and those that grow. Each row is one case."""
    alters: Callable[[AxisWeights], AxisWeights]

    def __call__(self, weights: ResizeWeights, image: InputImage) -> ResizeWeights | None:
        steps = np.array([[axis.span.numerator - axis.span.denominator for axis in weights.axes]])
        chosen = zip(weights.axes, self.chooses(steps > 0, steps < 0)[0].tolist(), strict=True)
        return weights.with_axes(self.alters(axis) if is_chosen else axis for axis, is_chosen in chosen)


@dataclass(frozen=True, eq=False)
class Fault:
    """A known misbehaviour, described exactly enough to predict it."""

    key: str
    title: str
    alters_weights: AltersWeights = lambda weights, image: None
    """The weights that the faulty code uses, or None where the fault does not act."""
    misbehaves: Callable[[Prediction, InputImage], Prediction | None] = lambda prediction, image: None
    """The prediction, wrapped in what else goes wrong; or None where the fault does not act."""
    fails: Callable[[InputImage, Cause], bool] = lambda image, cause: False
    """Whether this failure on this input is the fault."""
    unsteady: Callable[[Match, Match, InputImage], bool] = lambda one, other, image: False
    """Whether it is the fault that two layouts, each with a legitimate output, do not give the same one."""
    is_a_convention: bool = False
    """The fault is another convention than the promised one, on every call. So it is never why two calls differ."""
    set_off_by: int | None = None
    """The axis whose lengths decide whether the fault acts, if what it then harms is another axis."""
    backward_weights: tuple[AltersWeights, ...] = ()
    """For a fault of the backward pass alone: the weights whose transpose it may apply."""

    @property
    def is_backward(self) -> bool:
        return bool(self.backward_weights)


class Oracle(Protocol):
    @property
    def convention(self) -> Convention:
        """The convention that the resizer follows, or is nearest to. Pins store it, and causes are worded from it."""

    @property
    def faults(self) -> tuple[Fault, ...]:
        """The known faults that the oracle can name in a match."""

    @property
    def near_miss(self) -> NearMiss | None:
        """A mistake that the resizer was seen to make."""

    @property
    def fills_empty(self) -> bool:
        """Zeros are the right output for an input without pixels."""

    def output_sizes(self, case: Case) -> list[Size]:
        """The sizes that may come out, the exact one first."""

    def read(self, image: InputImage, output: Image) -> Floats:
        """The output as planes in the units of the input, which is how outputs are compared."""

    def predict(self, case: Case, size: Size) -> Prediction:
        """The prediction of the right output."""

    def explain(self, image: InputImage, output: Image, values: Floats) -> Match | None:
        """What accounts for an output of an allowed size, if anything does. `values` are those that `read` gave."""
