"""The oracle for a resizer that follows a named convention."""

from dataclasses import dataclass, field

from resizecheck.base.arrays import Floats, Image
from resizecheck.base.loops import planar
from resizecheck.cases import Case, Size
from resizecheck.convention import Convention
from resizecheck.oracles.caches import lazy, remembered
from resizecheck.oracles.expected_values import premultiply
from resizecheck.oracles.halving import MOST_ERROR, is_halved
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.matching import Match, match_output
from resizecheck.oracles.misbehaviours import Tolerated
from resizecheck.oracles.near_misses import NearMiss
from resizecheck.oracles.prediction import Prediction
from resizecheck.oracles.resize_weights import ConventionKey, key_for, output_sizes, weights_by_key
from resizecheck.oracles.small_rounding import held_to_small


@dataclass(frozen=True)
class ConventionOracle:
    convention: Convention
    near_miss: NearMiss | None = field(default=None, kw_only=True)
    fills_empty: bool = field(default=False, kw_only=True)
    faults = ()

    @lazy
    def _key(self) -> ConventionKey:
        return key_for(self.convention)

    def output_sizes(self, case: Case) -> list[Size]:
        return output_sizes(self.convention, case)

    def read(self, image: InputImage, output: Image) -> Floats:
        """The output's planes. Colours that were weighted by alpha are judged so, since at alpha 0 they are lost."""
        values = in_input_units(image, self.convention, output)
        return premultiply(values) if image.premultiplies(self.convention) else values

    def predict(self, case: Case, size: Size) -> Prediction:
        return _prediction(self._key, case, size)

    def explain(self, image: InputImage, output: Image, values: Floats) -> Match | None:
        prediction, halving = self.predict(image.case, output.shape[:-1]), self.convention.arithmetic.halving
        found = match_output(image, prediction, output, values)
        if not found and halving and is_halved(image, values, halving):
            found = match_output(image, Tolerated(prediction, MOST_ERROR), output, values)
        return held_to_small(image, found) if found and self.convention.is_fitted else found


def in_input_units(image: InputImage, convention: Convention, output: Image) -> Floats:
    return planar(output) * image.limits[1] if convention.unit_range else image.shared.planes_of(output)


@remembered(64)
def _prediction(key: ConventionKey, case: Case, size: Size) -> Prediction:
    return Prediction(weights_by_key(key, case, size))
