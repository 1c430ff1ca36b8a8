"""Known bugs of ONNX Runtime."""

from functools import partial

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.base.causes import Cause, CauseCode
from resizecheck.ledger.casts import overflows
from resizecheck.ledger.entry import ON_X86, KnownBug, OptionChoices, Scope, as_if, says
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.misbehaviours import Either, Overflows, StoresWrongly
from resizecheck.oracles.prediction import Prediction
from resizecheck.oracles.resize_weights import ResizeWeights

_DIVIDING_GRIDS = ("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "asymmetric", "tf_half_pixel_for_nn")
_DIVIDING = {"coordinate_transformation_mode": _DIVIDING_GRIDS}
_ANTIALIASED: OptionChoices = {"antialias": (True,), "provider": ("cpu",)}
_PLAIN: OptionChoices = {"antialias": (False,), "provider": ("cpu",)}
_WITH_ANTIALIAS = Scope("onnxruntime", ("linear", "cubic"), ">=1.14", _ANTIALIASED)
# It runs on integers only with channels last, where it shares the code of antialias.
_PLAIN_CUBIC = Scope("onnxruntime", ("cubic",), ">=1.22", _PLAIN)


def _ignores_scale(weights: ResizeWeights, image: InputImage) -> ResizeWeights | None:
    unchanged = "copy_axis" if weights.convention.antialias else "copy_image"
    return weights.with_fields(unchanged=unchanged) if weights.case.scale else None


def _as_uint8_then_int8(wraps_from: float, planes: Floats) -> Floats:
    clipped = planes.clip(0, 255)
    return np.where(clipped >= wraps_from, clipped - 256, clipped)


def _clips_as_uint8(right: Prediction, image: InputImage) -> Prediction | None:
    # A first pass that lands on the wrapping point itself can come out at either end of the range.
    either_way = (Overflows(StoresWrongly(right, partial(_as_uint8_then_int8, 127.5 + off))) for off in (-2e-4, 2e-4))
    return Either(*either_way) if image.dtype == "int8" else None


def _raises_on_overflow(image: InputImage, cause: Cause) -> bool:
    dies = image.case.layout == "threads" and cause.code is CauseCode.DIED
    return image.dtype == "int32" and max(map(abs, image.extent)) > 2**30 and (says(cause, "narrowing_error") or dies)


TIE_RULE = KnownBug(
    "onnxruntime-tie-rule",
    "nearest breaks the tie rule that was asked for",
    # Releases differ in the tolerance that they allow around a tie, so the entry covers every exact tie.
    alters_weights=as_if(ties="either"),
    scopes=(Scope("onnxruntime", ("nearest",), ">=1.10", _DIVIDING),),
    hits="A position exactly on the line between two pixels, which dividing by a float32 scale moves off it. "
    "The other of the two pixels is taken.",
    example="1x46:1x7",
    other_examples=("30x36:9x21", "10x11:6x13", "5x21:3x3", "38x30:12x4", "14x22:2x26"),
    link="https://github.com/microsoft/onnxruntime/issues/28291",
)

BUGS = (
    TIE_RULE,
    KnownBug(
        "onnxruntime-scale-ignored",
        "a scale that leaves the size unchanged is ignored",
        alters_weights=_ignores_scale,
        scopes=(Scope("onnxruntime", ("nearest", "linear", "cubic"), ">=1.10", _DIVIDING),),
        hits="Scales that give the input's own shape, or with antialias one axis's own length. The input is copied.",
        example="4x4@1.2",
        other_examples=("9x9@1.11",),
    ),
    KnownBug(
        "onnxruntime-cubic-uint8",
        "cubic loads for integers and then fails to run",
        fails=lambda image, cause: image.saturation is not None and says(cause, "Tensor::MutableData"),
        scopes=(Scope("onnxruntime", ("cubic",), ">=1.10", _PLAIN),),
        hits="Integer types without antialias, at any changed size. It raises a type mismatch from inside the kernel.",
        example="1x3:1x1",
        dtype="uint8",
    ),
    KnownBug(
        "onnxruntime-int8-antialias",
        "antialias clips int8 as if it were uint8",
        misbehaves=_clips_as_uint8,
        scopes=(_WITH_ANTIALIAS, _PLAIN_CUBIC),
        hits="int8 at any changed size, with antialias or with cubic and channels last. "
        "Every negative result becomes 0, and overshoot above 127 wraps around.",
        example="1x4:1x2",
        other_examples=("2x4:3x9/channels_last",),
        dtype="int8",
    ),
    KnownBug(
        "onnxruntime-int32-overflow",
        "a result at the end of int32 overflows",
        misbehaves=overflows("int32"),
        fails=_raises_on_overflow,
        scopes=(Scope("onnxruntime", ("linear",), ">=1.10", _PLAIN, ON_X86), _WITH_ANTIALIAS, _PLAIN_CUBIC),
        hits="int32 results that float32 rounds past the range, or that overshoot it. On x86 the result is the "
        "lowest value; with antialias it raises narrowing_error, which on several threads can crash the process.",
        example="1x3:1x1",
        other_examples=("1x2:1x4", "2x1:5x1", "2x4:3x9/channels_last"),
        dtype="int32",
    ),
)
