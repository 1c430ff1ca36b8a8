"""What an oracle expects of one case. `misbehaviours` wraps this to predict what faulty code does."""

from functools import reduce
from operator import or_

import numpy as np

from resizecheck.base.arrays import Floats, Mask
from resizecheck.oracles.bounds import Bound, bound_for, bound_on
from resizecheck.oracles.expected_values import Axes, Clipping, allowed_clippings, expected_values
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.resize_weights import ResizeWeights
from resizecheck.reference.light import from_linear, to_linear
from resizecheck.reference.sampling import TieChoice

Fits = dict[tuple[TieChoice | None, ...], Mask]
"""For each way to settle the ties of all axes, the pixels that it explains."""


class Prediction:
    """The prediction for code that does what its weights say."""

    _kind: object = None
    _allowance: tuple[Bound, list[Clipping]]

    def __init__(self, weights: ResizeWeights) -> None:
        self.weights = weights

    def with_weights(self, weights: ResizeWeights) -> "Prediction":
        return Prediction(weights)

    def clippings(self, image: InputImage) -> list[Clipping]:
        return allowed_clippings(image, self.weights)

    def values(self, image: InputImage, clipping: Clipping, axes: Axes | None = None) -> Floats:
        """The predicted values, with `axes` in place of its own if given. Callers must not write to them."""
        return expected_values(image, self.weights, clipping, axes or self.weights.axes)

    def plainest_values(self, image: InputImage) -> Floats:
        return self.values(image, self.clippings(image)[0])

    def bound(self, image: InputImage) -> Bound:
        return bound_on(image, self.weights)

    def allowance(self, image: InputImage) -> tuple[Bound, list[Clipping]]:
        """The bound and the clippings. Those of the last kind of image are kept."""
        if self._kind != image.kind:
            self._kind, self._allowance = image.kind, (self.bound(image), self.clippings(image))
        return self._allowance

    def input_of(self, image: InputImage) -> InputImage:
        """The image as the code reads it."""
        return image

    def resizes(self) -> list[ResizeWeights]:
        """The resizes that the image goes through in turn."""
        return [self.weights]

    def nonfinite_sources(self, mask: Mask) -> Mask:
        """The input values from which a NaN or infinity may spread, given those that are one."""
        return mask

    def normalised(self, image: InputImage, clipping: Clipping, actual: Floats, axes: Axes | None = None) -> Floats:
        """The output, with each value that may come out in several forms put into the form that `values` has."""
        return self._without_error_near_black(image, clipping, actual) if self.weights.light else actual

    def _without_error_near_black(self, image: InputImage, clipping: Clipping, actual: Floats) -> Floats:
        """The output without the rounding of floats that the curve back from linear light magnifies near black."""
        expected, white, curve = self.values(image, clipping), image.limits[1], self.weights.light
        light, slack = to_linear(expected / white, curve), bound_for(self.weights, (0.0, 1.0), "float32").widest
        nearest = actual.clip(*(from_linear(light + each, curve) * white for each in (-slack, slack)))
        return np.where(np.abs(actual - expected) > self.bound(image).widest, actual - nearest + expected, actual)

    def allows(self, fits: Fits) -> bool:
        """Whether ties may be settled so. Two neighbouring outputs must not both leave out the pixel between them."""
        axes = self.weights.axes
        for number, axis in enumerate(axes):
            choices = {key: choice for key in fits if (choice := key[number]) is not None}
            if axis.tiles and choices:
                keeps_left = anywhere({key: fits[key] for key, choice in choices.items() if choice.left})
                keeps_right = anywhere({key: fits[key] for key, choice in choices.items() if choice.right})
                others = tuple(each for each in range(len(axes)) if each != number)
                left, right = (np.asarray(keeps.all(axis=others)) for keeps in (keeps_left, keeps_right))
                if (~right[:-1] & ~left[1:]).any():
                    return False
        return True


def anywhere(fits: Fits) -> Mask:
    return reduce(or_, fits.values())
