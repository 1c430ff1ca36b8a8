"""Whether a function is a wrapper of a library call. It then has that call's convention, arithmetic and known bugs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from resizecheck.convention import Arithmetic, Convention
from resizecheck.fit.probes import Observation
from resizecheck.fit.scoring import Candidate
from resizecheck.oracles.input_image import InputFormat
from resizecheck.oracles.oracle import Oracle

OracleFor = Callable[[InputFormat, Arithmetic], Oracle]
"""Gives the oracle of a library call, from a format and the loosest arithmetic of the function around the call."""

_LEAST_EXPLAINED = 0.75  # of the images. The rest may have a fault of the function's own.


class Wrapped(NamedTuple):
    number: int
    conventions: dict[str, Convention]
    misses: int


def wrapped_call(
    observations: Sequence[Observation], calls: Sequence[OracleFor], loose: Candidate, misses: int
) -> Wrapped | None:
    """The call that leaves the fewest outputs unexplained, if that is fewer than `misses`."""
    most, best = min(misses - 1, int(len(observations) * (1 - _LEAST_EXPLAINED))), None
    formats = {seen.image.format for seen in observations}
    for number, oracle_for in enumerate(calls):
        oracles = {format: oracle_for(format, loose[format.dtype].arithmetic) for format in formats}
        if most >= 0 and (own := _misses(observations, oracles, most)) <= most:
            best = Wrapped(number, {format.dtype: each.convention for format, each in oracles.items()}, own)
            most = own - 1
    return best


def _misses(observations: Sequence[Observation], oracles: dict[InputFormat, Oracle], most: int) -> int:
    """How many outputs the oracles do not explain. It stops counting beyond `most`."""
    misses = 0
    for image, output in observations:
        oracle = oracles[image.format]
        misses += oracle.explain(image, output, oracle.read(image, output)) is None
        if misses > most:
            break
    return misses
