"""The integer model that gives a resizer's uint8 outputs, or comes closest to them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from resizecheck.base.loops import planar
from resizecheck.fit.probes import Observation
from resizecheck.oracles.integer_engine import predict_levels
from resizecheck.reference.integer_model import IntegerModel


class NamedModel(NamedTuple):
    model: IntegerModel
    name: str
    """A library call that follows the model, with the releases if that matters. Empty if none does."""


def exact_model(observations: Sequence[Observation], models: Iterable[NamedModel]) -> NamedModel | None:
    """The first of the models that gives every value of the observations."""

    def gives(model: IntegerModel, seen: Observation) -> bool:
        return np.array_equal(predict_levels(model, seen.image.values, seen.output.shape[:2]), planar(seen.output))

    return next(
        (each for each in models if observations and all(gives(each.model, seen) for seen in observations)), None
    )


def closest_model(observations: Sequence[Observation], models: Iterable[NamedModel]) -> NamedModel:
    def error(each: NamedModel) -> float:
        gaps = (predict_levels(each.model, image.values, out.shape[:2]) - planar(out) for image, out in observations)
        return sum(float(np.nan_to_num(np.abs(gap), nan=255).mean()) for gap in gaps)

    return min(models, key=error)
