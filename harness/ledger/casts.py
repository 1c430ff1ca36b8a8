"""Integers that go through a float type, and are cast back without a check."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.ledger.entry import ON_ARM, ON_X86, Builds, KnownBug, Scope
from resizecheck.ledger.scipy import ORDERS
from resizecheck.ledger.torch import ON_TENSORS, picking_in_torchvision
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.misbehaviours import Misreads, Overflows
from resizecheck.oracles.prediction import Prediction

PastTheTop = Literal["lowest", "highest"]
"""What a cast makes of a float above the integer range: x86 gives the lowest value, and ARM the highest."""

_CAST_WRAPS = Builds(
    "on ARM only below 32 bits", lambda call: not call.on_arm or call.dtype in ("int8", "uint16", "int16")
)


def _round_trip(float_type: str, past_the_top: PastTheTop, image: Image) -> Image:
    floats, limits = image.astype(float_type), np.iinfo(image.dtype)
    # SciPy rounds by adding a half, which between 2 ** 52 and 2 ** 53 can add a whole.
    floats = np.asarray(floats + np.sign(floats) / 2 * (float_type == "float64"))
    is_past = floats >= float(limits.max + 1)
    cast = np.where(is_past, 0, floats).astype(image.dtype)
    cast[is_past] = limits.min if past_the_top == "lowest" else limits.max
    return cast


def _on_both_processors(bug: KnownBug, float_type: str, *dtypes: str) -> tuple[KnownBug, KnownBug]:
    """An entry for x86 and one for ARM. Each has a key of its own, so that a pin says which cast it recorded."""

    def entry(builds: Builds, suffix: str, past_the_top: PastTheTop) -> KnownBug:
        def misbehaves(right: Prediction, image: InputImage) -> Prediction | None:
            acts = image.dtype in dtypes and right.weights.only_picks
            return Misreads(right, partial(_round_trip, float_type, past_the_top)) if acts else None

        scopes = tuple(replace(scope, builds=builds) for scope in bug.scopes)
        hits = f"{bug.hits} A value that rounds past the top of the range becomes the {past_the_top}."
        return replace(bug, key=bug.key + suffix, misbehaves=misbehaves, scopes=scopes, hits=hits)

    return entry(ON_X86, "", "lowest"), entry(ON_ARM, "-arm", "highest")


def overflows(*dtypes: str) -> Callable[[Prediction, InputImage], Prediction | None]:
    return lambda right, image: Overflows(right) if image.dtype in dtypes and not right.weights.only_picks else None


_THROUGH_FLOAT32 = KnownBug(
    "torchvision-nearest-float32",
    "nearest sends wide integers through float32",
    scopes=picking_in_torchvision(("nearest_exact", "nearest"), ">=0.8"),
    hits="uint32, int32 and int64 beyond 2 ** 24, as in label or ID masks. They lose their low bits.",
    example="1x2:1x3",
    dtype="int32",
)
_THROUGH_FLOAT64 = KnownBug(
    "scipy-nearest-float64",
    "order 0 sends int64 through float64",
    scopes=(Scope("scipy", ORDERS[:1], ">=1.6"), Scope("skimage", ORDERS[:1], ">=0.19")),
    hits="int64 beyond 2 ** 52. It loses its low bits.",
    example="1x3:2x1",
    other_examples=("1x3:1x1", "1x2:1x4"),
    dtype="int64",
)

BUGS = (
    *_on_both_processors(_THROUGH_FLOAT32, "float32", "uint32", "int32", "int64"),
    KnownBug(
        "torchvision-integer-overflow",
        "a result beyond the integer range is not clamped",
        misbehaves=overflows("int8", "uint16", "int16", "uint32", "int32", "int64"),
        scopes=(Scope("torchvision", ("bicubic", "bilinear", "lanczos"), ">=0.8", ON_TENSORS, _CAST_WRAPS),),
        hits="Integer types other than uint8. Overshoot wraps around, so white turns black. With 32 and 64 bits "
        "bilinear does it too, because float32 rounds the largest value up.",
        example="1x2:2x4",
        dtype="int32",
    ),
    *_on_both_processors(_THROUGH_FLOAT64, "float64", "int64"),
    KnownBug(
        "scipy-int64-overflow",
        "a result at the top of int64 overflows",
        misbehaves=overflows("int64"),
        scopes=(Scope("scipy", ORDERS[1:], ">=1.6", builds=ON_X86),),
        hits="int64 results that float64 rounds to exactly 2 ** 63, as on a pixel of the largest value. They pass "
        "the range check, and become the lowest value.",
        example="1x3:2x1",
        other_examples=("1x4:1x2", "1x2:1x5", "13x13:26x3", "4x5:12x15", "17x18:51x54"),
        channels=3,
        dtype="int64",
    ),
)
