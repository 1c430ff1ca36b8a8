"""The true int64 values behind a judgement. The judge works in float64, which holds only 53 of their bits."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, Image, channels_first
from resizecheck.judge.judgement import Failure, Judgement
from resizecheck.runner.calling import SubjectOutputs
from resizecheck.runner.job import Comparison, subjects_of

Returned = Sequence[Image | Failure]
"""What the one or two resizers of a comparison returned."""


class Integers(NamedTuple):
    """A judgement's planes in int64. A value is the true one only where it rounds to the judgement's."""

    expected: Image | None = None
    actual: Image | None = None


def returned_for(comparisons: Iterable[Comparison], outputs: SubjectOutputs) -> Iterator[Returned]:
    return ([outputs[number][1] for number in subjects_of(comparison)] for comparison in comparisons)


def integers_of(judgement: Judgement, pixels: Image, returned: Returned) -> Integers:
    """The true values, from the outputs. Against a reference, an expected one is known where the input has it."""
    if judgement.actual is None or judgement.expected is None:
        return Integers()
    outputs = [channels_first(each) for each in returned if not isinstance(each, Failure) and each.dtype == np.int64]
    expected = _among(outputs[::-1], judgement.expected) if len(returned) > 1 else None
    if expected is None and not judgement.approximate:
        levels = np.unique(pixels)
        expected = levels.take(np.searchsorted(levels.astype(np.float64), judgement.expected), mode="clip")
    return Integers(expected, _among(outputs, judgement.actual))


def value_at(place: tuple[int, ...], values: Floats, integers: Image | None) -> float:
    """The value at this place: an `int`, if the true one is known."""
    value = float(values[place])
    return int(integers[place]) if integers is not None and float(integers[place]) == value else value


def _among(outputs: Sequence[Image], values: Floats) -> Image | None:
    return next((each for each in outputs if np.array_equal(each.astype(np.float64), values)), None)
