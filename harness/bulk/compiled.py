"""The functions of `_measure.c`. Without a C compiler an install lacks them, and judges every output by itself."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from struct import unpack_from
from typing import Any

import numpy as np
from numpy.typing import NDArray

from resizecheck.base.arrays import Floats, Image, Indices
from resizecheck.bulk.outcomes import Outcomes, Stored
from resizecheck.judge.judgement import Failure

_MODULE = "resizecheck.bulk._measure"
IS_COMPILED = find_spec(_MODULE) is not None
_functions = cache(partial(import_module, _MODULE))

Records = NDArray[Any]
"""An array of one of the record types below, each of which mirrors a struct."""

NONE = -1
"""Stands in place of a band's number where there is no band."""

_UNIT = 16  # bytes of a tap, and of what comes before the taps of a band

_AXES = [("usual", "i4"), ("lower", "i4"), ("upper", "i4")], 2
"""For height and width: the band, and where pixels are picked, those that settle every tie one way and the other."""
_MODEL = [("summing", "i4"), ("is_height_first", "i4"), ("bands", "i4", 2), ("bits", "i4", 2)]
_GAPS = [("largest", "f8"), ("absolute", "f8"), ("signed", "f8"), ("values", "f8")]

PLAN = np.dtype(
    [
        ("bound", "f8", 2),
        ("faulty_bound", "f8", 2),
        ("scale", "f8"),
        ("clips", "i4"),
        ("may_clip_between_passes", "i4"),
        ("promised", *_AXES),
        ("faulty", *_AXES),
        ("model", _MODEL),
    ]
)
"""What one output is held to."""

FOUND = np.dtype(
    [
        ("gaps", _GAPS),
        ("lowest", "f8"),
        ("highest", "f8"),
        *((name, "i4") for name in ("fit", "clipping", "fitting_orders", "lines", "is_nearest_single", "is_as_model")),
    ]
)
"""What was found of one output."""

BETWEEN = np.dtype([("gaps", _GAPS), ("lines", "i8")])
"""What was found between two outputs."""


class Bands:
    """A band is an axis's weights in the form that `measure` reads. Its number says where it starts.

    All lie in one block, since thousands of small ones would leave gaps in the heap that slow down every call.
    """

    def __init__(self) -> None:
        self.block = bytearray()

    def add(self, index: Indices, weights: Floats, sources: Indices, targets: Indices) -> Indices:
        """The numbers of these axes' bands. The axes' rows follow each other."""
        starts, room = np.zeros(len(targets) + 1, np.int64), np.empty((index.size + len(targets), _UNIT), np.uint8)
        _functions().pack_bands(*map(np.ascontiguousarray, (index, weights)), sources, targets, starts, room)
        before = len(self.block) // _UNIT
        self.block += room[: starts[-1]].data
        return before + starts[:-1]

    def matrix(self, number: int) -> Floats:
        """A band's weights as a matrix of outputs x source pixels."""
        source, target = unpack_from("ii", self.block, number * _UNIT)
        matrix = np.zeros((target, source))
        _functions().spread_band(self.block, number, matrix)
        return matrix


def keep(blocks: list[bytearray], outcome: Image | Failure) -> Stored:
    """A small output is copied into the blocks. Anything else stays as it is."""
    item: Stored = _functions().keep(blocks, outcome) if IS_COMPILED else outcome
    return item


def keeping_outputs(
    function: Callable[..., Any],
    is_unchanged: Callable[[Image, Image], bool],
    otherwise: Callable[[Image, Image, Any, BaseException | None], Stored],
    blocks: list[bytearray],
) -> Callable[[Image, Any, Any], Stored]:
    """The function of an image, a size and a scale, called on a copy of the image and followed by `keep`.

    Unless the copy stays unchanged and the output is kept, `otherwise` gets the image, the copy, the output and the
    error.
    """
    return partial(_functions().call_and_keep, function, is_unchanged, otherwise, blocks)


def measure(
    images: list[Image],
    outputs: Sequence[Outcomes],
    bands: Bands,
    plans: Records,
    pairs: Indices,
    limits: tuple[float, float],
    doubt: float,
) -> tuple[Records, Records, Floats]:
    """What was found of each image's outputs and pairs of outputs, and each image's lowest and highest value.

    `outputs` has a list for each side, and `plans` a row for each image. `limits` are those of the images' dtype, and
    `doubt` is how far two float64 sums of the same terms can be apart.
    """
    found = np.zeros(plans.shape, FOUND), np.zeros((len(images), len(pairs)), BETWEEN), np.zeros((len(images), 2))
    _functions().measure(images, list(outputs), bands.block, plans, pairs, *found, *limits, doubt)
    return found


def numbered(triples: Indices) -> tuple[Indices, Indices]:
    """A number for each triple, equal for equal ones, and where each number is first. `np.unique` is far slower."""
    numbers, firsts = np.empty(triples.shape[:-1], np.int64), np.empty(triples.size // 3, np.int64)
    return numbers, firsts[: _functions().number_triples(triples, numbers, firsts)]
