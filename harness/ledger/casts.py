"""Integers that go through a float type, and are cast back without a check."""

from collections.abc import Callable
from functools import partial

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.ledger.entry import KnownBug, Scope
from resizecheck.ledger.scipy import ORDERS
from resizecheck.ledger.torch import ON_TENSORS, picking_in_torchvision
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.misbehaviours import Misreads, Overflows
from resizecheck.oracles.prediction import Prediction


def _round_trip(float_type: str, image: Image) -> Image:
    """The cast back is this processor's own, whatever that does past the end of the range."""
    with np.errstate(invalid="ignore"):
        floats = image.astype(float_type)
        # SciPy rounds by adding a half, which between 2 ** 52 and 2 ** 53 can add a whole.
        return np.asarray(floats + np.sign(floats) / 2 * (float_type == "float64")).astype(image.dtype)


def _picks_through(float_type: str, *dtypes: str) -> Callable[[Prediction, InputImage], Prediction | None]:
    convert = partial(_round_trip, float_type)
    return lambda right, image: Misreads(right, convert) if image.dtype in dtypes and right.weights.only_picks else None


def overflows(*dtypes: str) -> Callable[[Prediction, InputImage], Prediction | None]:
    return lambda right, image: Overflows(right) if image.dtype in dtypes and not right.weights.only_picks else None


BUGS = (
    KnownBug(
        "torchvision-nearest-float32",
        "nearest sends wide integers through float32",
        misbehaves=_picks_through("float32", "uint32", "int32", "int64"),
        scopes=picking_in_torchvision(("nearest_exact", "nearest"), ">=0.8"),
        hits="uint32, int32 and int64 beyond 2 ** 24, as in label or ID masks. They lose their low bits, "
        "and on x86 the largest value becomes the lowest.",
        example="1x2:1x3",
        dtype="int32",
    ),
    KnownBug(
        "torchvision-integer-overflow",
        "a result beyond the integer range is not clamped",
        misbehaves=overflows("int8", "uint16", "int16", "uint32", "int32", "int64"),
        scopes=(Scope("torchvision", ("bicubic", "bilinear", "lanczos"), ">=0.8", ON_TENSORS),),
        hits="Integer types other than uint8. Overshoot wraps around, so white turns black. With 32 and 64 bits "
        "bilinear does it too, because float32 rounds the largest value up.",
        example="1x2:2x4",
        dtype="int32",
    ),
    KnownBug(
        "scipy-nearest-float64",
        "order 0 sends int64 through float64",
        misbehaves=_picks_through("float64", "int64"),
        scopes=(Scope("scipy", ORDERS[:1], ">=1.6"), Scope("skimage", ORDERS[:1], ">=0.19")),
        hits="int64 beyond 2 ** 52. It loses its low bits, and on x86 the largest value becomes the lowest.",
        example="1x3:2x1",
        other_examples=("1x3:1x1",),
        dtype="int64",
    ),
    KnownBug(
        "scipy-int64-overflow",
        "a result at the top of int64 overflows",
        misbehaves=overflows("int64"),
        scopes=(Scope("scipy", ORDERS[1:], ">=1.6"),),
        hits="int64 results that float64 rounds to exactly 2 ** 63, as on a pixel of the largest value. They pass "
        "the range check, and on x86 become the lowest value.",
        example="1x3:2x1",
        other_examples=("1x4:1x2", "1x2:1x5", "13x13:26x3", "4x5:12x15", "17x18:51x54"),
        channels=3,
        dtype="int64",
    ),
)
