"""Known bugs of Pillow."""

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.ledger.entry import ON_X86, KnownBug, Scope
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.misbehaviours import LosesTiedPixels, Overflows, StoresWrongly
from resizecheck.oracles.prediction import Prediction


def _may_lose_tied_pixels(right: Prediction, image: InputImage) -> Prediction | None:
    # Which tied pixels go depends on the compiler's use of fused multiply-add, so the entry covers
    # every exact tie. It covers no other pixel, and no other error at a tie.
    tied = any(axis.tiles and axis.least_margin == 0 for axis in right.weights.axes)
    return LosesTiedPixels(right) if tied else None


def _cast_to_int32(planes: Floats) -> Floats:
    return np.where(np.abs(planes + 0.5) >= 2**31, -(2.0**31), planes)


def _overflows(right: Prediction, image: InputImage) -> Prediction | None:
    return Overflows(StoresWrongly(right, _cast_to_int32)) if image.dtype == "int32" else None


_FILTERS = ("bicubic", "lanczos", "mks2013", "mks2021")
_ON_PIL = {"input": ("pil",)}

BUGS = (
    KnownBug(
        "pillow-box-lost-pixel",
        "BOX loses a source pixel that lies between two outputs",
        misbehaves=_may_lose_tied_pixels,
        scopes=(Scope("pillow", ("box",), ">=7"),),
        hits="Shrinking, where a source pixel's centre is exactly on the line between two output cells. "
        "Rounding can put it outside both, and it then has no effect on the result.",
        example="1x13:1x6",
        other_examples=("1x47:1x34",),  # no reducing_gap reduces this one first
        link="https://github.com/python-pillow/Pillow/issues/9939",
    ),
    KnownBug(
        "pillow-int32-overflow",
        "overshoot overflows in mode I",
        misbehaves=_overflows,
        scopes=(
            Scope("pillow", _FILTERS, ">=7", builds=ON_X86),
            Scope("torchvision", _FILTERS[:2], ">=0.8", _ON_PIL, ON_X86),
        ),
        hits="int32 near the top of its range, with a kernel that overshoots. Either pass stores the lowest value.",
        example="1x2:1x4",
        dtype="int32",
    ),
)
