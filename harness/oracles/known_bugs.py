"""The oracle for a resizer with known bugs. It wraps another, and also explains what their faults predict."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import combinations

from resizecheck.base.arrays import Floats, Image
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.matching import Match, match, match_output
from resizecheck.oracles.oracle import Fault, Oracle
from resizecheck.oracles.prediction import Prediction


class KnownBugOracle:
    def __init__(self, inner: Oracle, faults: tuple[Fault, ...]) -> None:
        self._inner, self.faults, self.fills_empty = inner, faults, inner.fills_empty
        self.convention, self.near_miss = inner.convention, inner.near_miss
        self.output_sizes, self.read, self.predict = inner.output_sizes, inner.read, inner.predict

    def explain(self, image: InputImage, output: Image, values: Floats) -> Match | None:
        if found := self._inner.explain(image, output, values):
            return found
        for keys, faulty in faulty_predictions(image, self.predict(image.case, output.shape[:-1]), self.faults):
            if found := match_output(image, faulty, output, values):
                found.known = keys
                return found
        return None


def faulty_predictions(
    image: InputImage, right: Prediction, faults: tuple[Fault, ...]
) -> Iterator[tuple[tuple[str, ...], Prediction]]:
    """The prediction under each set of faults that all act on it, with their keys, fewest first."""
    for count in range(1, len(faults) + 1):
        for chosen in combinations(faults, count):
            if faulty := with_faults(image, right, chosen):
                yield tuple([fault.key for fault in chosen]), faulty


def with_faults(image: InputImage, prediction: Prediction, faults: Iterable[Fault]) -> Prediction | None:
    """The prediction under all these faults, or None if one of them does not act here."""
    for fault in faults:
        weights = fault.alters_weights(prediction.weights, image)
        altered = prediction.with_weights(weights) if weights else None
        if (faulty := fault.misbehaves(altered or prediction, image) or altered) is None:
            return None
        prediction = faulty
    return prediction


def standing_faults(oracle: Oracle, shown: Collection[str]) -> set[str]:
    """The keys in `shown` whose faults act on every call."""
    return {fault.key for fault in oracle.faults if fault.is_a_convention and fault.key in shown}


def rematched(image: InputImage, oracle: Oracle, found: Match, keys: set[str]) -> Match | None:
    """The output explained with at least these faults. Fewer can explain it by chance, when two faults cancel."""
    if keys <= set(found.known):
        return found
    for chosen, faulty in faulty_predictions(image, oracle.predict(image.case, found.values.shape[1:]), oracle.faults):
        if keys <= set(chosen) and (again := match(image, faulty, found.values)):
            return replace(again, known=chosen)
    return None
