"""The ways in which faulty code departs from a prediction, other than by its weights. Each wraps another prediction."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from resizecheck.base.arrays import Floats, Image, Mask
from resizecheck.oracles.bounds import Bound, bound_on
from resizecheck.oracles.expected_values import RANGE_CLIPS, TO_INPUT_RANGE, Axes, Clipping, first_pass_limits
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.prediction import Fits, Prediction
from resizecheck.oracles.resize_weights import ResizeWeights


@dataclass(eq=False)
class Misbehaviour(Prediction):
    """A prediction that answers as `inner` does. A subclass overrides the answers that its fault changes."""

    inner: Prediction

    def __post_init__(self) -> None:
        self.weights = self.inner.weights

    def with_weights(self, weights: ResizeWeights) -> Prediction:
        return replace(self, inner=self.inner.with_weights(weights))

    def clippings(self, image: InputImage) -> list[Clipping]:
        return self.inner.clippings(image)

    def values(self, image: InputImage, clipping: Clipping, axes: Axes | None = None) -> Floats:
        return self.inner.values(image, clipping, axes)

    def bound(self, image: InputImage) -> Bound:
        return self.inner.bound(image)

    def input_of(self, image: InputImage) -> InputImage:
        return self.inner.input_of(image)

    def resizes(self) -> list[ResizeWeights]:
        return self.inner.resizes()

    def nonfinite_sources(self, mask: Mask) -> Mask:
        return self.inner.nonfinite_sources(mask)

    def normalised(self, image: InputImage, clipping: Clipping, actual: Floats, axes: Axes | None = None) -> Floats:
        return self.inner.normalised(image, clipping, actual, axes)

    def allows(self, fits: Fits) -> bool:
        return self.inner.allows(fits)


@dataclass(eq=False)
class Misreads(Misbehaviour):
    """Another image is resized in place of the one given."""

    convert: Callable[[Image], Image]

    def input_of(self, image: InputImage) -> InputImage:
        return image.converted(self.convert)

    def values(self, image: InputImage, clipping: Clipping, axes: Axes | None = None) -> Floats:
        return self.inner.values(self.input_of(image), clipping, axes)

    def clippings(self, image: InputImage) -> list[Clipping]:
        # Even a pixel that is only picked can now lie outside the range of the true input.
        return TO_INPUT_RANGE if self.weights.convention.clip in RANGE_CLIPS else self.inner.clippings(image)


@dataclass(eq=False)
class StoresWrongly(Misbehaviour):
    """The result of each pass that changes a length goes through `store`, in place of clipping."""

    store: Callable[[Floats], Floats]

    def values(self, image: InputImage, clipping: Clipping, axes: Axes | None = None) -> Floats:
        planes, axes = image.values, axes or self.weights.axes
        for place in clipping.places(len(axes)):
            planes, span = axes[place].along(planes, place), axes[place].span
            planes = planes if span.source == span.target else self.store(planes)
        return planes.clip(*image.limits) if clipping.final else planes


class Overflows(Misbehaviour):
    """A result beyond the integer type's range wraps, or becomes the type's lowest value."""

    def normalised(self, image: InputImage, clipping: Clipping, actual: Floats, axes: Axes | None = None) -> Floats:
        (low, high), unclipped = image.limits, self.values(image, Clipping(clipping.first_pass), axes)
        bound = self.bound(image)
        for end, turn in ((high, high - low + 1), (low, low - high - 1)):
            wrapped = np.abs(actual + turn - unclipped) <= bound.widest
            lowest = (actual == low) & (unclipped + bound.widest >= high) & (high >= 2**31 - 1)
            actual = np.where(wrapped | lowest, end, actual)
        return actual


@dataclass(eq=False)
class Either(Misbehaviour):
    """Rounding decides between two predictions, so each value may be that of `other` too."""

    other: Prediction

    def with_weights(self, weights: ResizeWeights) -> Prediction:
        return Either(self.inner.with_weights(weights), self.other.with_weights(weights))

    def normalised(self, image: InputImage, clipping: Clipping, actual: Floats, axes: Axes | None = None) -> Floats:
        ours, theirs = self.inner.values(image, clipping, axes), self.other.values(image, clipping, axes)
        as_other = np.abs(self.other.normalised(image, clipping, actual, axes) - theirs) <= self.bound(image).widest
        return np.where(as_other & (ours != theirs), ours, self.inner.normalised(image, clipping, actual, axes))


class MixesChannels(Misbehaviour):
    """Other channels are read with weight 0, which lets their NaN in."""

    def nonfinite_sources(self, mask: Mask) -> Mask:
        return np.broadcast_to(mask.any(axis=0), mask.shape)


class LosesTiedPixels(Misbehaviour):
    """A source pixel on the line between two outputs can go to neither."""

    def allows(self, fits: Fits) -> bool:
        return True


@dataclass(eq=False)
class ResizesAgain(Misbehaviour):
    """What `first` gives is stored, and goes through the passes of `again`, the width first."""

    first: Prediction
    again: ResizeWeights
    stored_error: float = 0.0
    """What storing the first result costs beyond the bound of `first`, as a share of the value range."""
    is_clipped: bool = True
    stretch: tuple[float, float] = (0.0, 1.0)
    """The shares of the value range that are read as black and white the second time."""

    def resizes(self) -> list[ResizeWeights]:
        return [*self.first.resizes(), self.again]

    def clippings(self, image: InputImage) -> list[Clipping]:
        saturates = image.saturation or self.weights.convention.clip == "white_between_passes"
        return [each._replace(final="dtype" if saturates else None) for each in self.first.clippings(image)]

    def values(self, image: InputImage, clipping: Clipping, axes: Axes | None = None) -> Floats:
        planes = self.first.values(image, clipping if self.is_clipped else Clipping(clipping.first_pass))
        black, white = self.stretch
        planes = self.again.axes[1].along((planes - black * image.limits[1]) / (white - black), -1)
        if self.is_clipped and clipping.final:
            planes = planes.clip(*first_pass_limits(image, self.again))
        planes = self.again.axes[0].along(planes, -2)
        return planes.clip(*image.limits) if clipping.final else planes

    def bound(self, image: InputImage) -> Bound:
        stored = self.first.bound(image).widest + self.stored_error * (image.limits[1] - image.limits[0])
        widest = stored * self.again.gain / (self.stretch[1] - self.stretch[0]) + bound_on(image, self.again).widest
        return Bound(widest, widest)


@dataclass(eq=False)
class Tolerated(Misbehaviour):
    """Any value may be off by up to a limit."""

    limit: float

    def bound(self, image: InputImage) -> Bound:
        return Bound(*(max(each, self.limit) for each in self.inner.bound(image)))
