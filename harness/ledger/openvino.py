"""Known bugs of OpenVINO."""

from resizecheck.ledger.entry import Builds, KnownBug, Scope
from resizecheck.ledger.onnxruntime import ties_go_either_way
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.resize_weights import ResizeWeights

_DIVIDING = {"coordinate_transformation_mode": ("half_pixel", "pytorch_half_pixel", "asymmetric")}


def _without_antialias(weights: ResizeWeights, image: InputImage) -> ResizeWeights:
    return weights.with_fields(antialias=False)


def _with_pillows_coefficient(weights: ResizeWeights, image: InputImage) -> ResizeWeights:
    return weights.with_fields(cubic_coeff_a=-0.5)


_OTHER_COEFFICIENT = Builds("with a cube_coeff other than -0.5", lambda call: call.options["cube_coeff"] != -0.5)

BUGS = (
    KnownBug(
        "openvino-tie-rule",
        "nearest breaks the tie rule that was asked for",
        alters_weights=ties_go_either_way,
        scopes=(Scope("openvino", ("nearest",), ">=2023", _DIVIDING),),
        hits="A position exactly on the line between two pixels, which dividing by a float32 scale moves off it. "
        "The other of the two pixels is taken.",
        example="1x46:1x7",
        other_examples=("480x1:299x1", "30x36:9x21", "10x11:6x13", "5x21:3x3", "38x30:12x4", "14x22:2x26"),
    ),
    KnownBug(
        "openvino-antialias-ignored",
        "linear ignores antialias",
        alters_weights=_without_antialias,
        scopes=(Scope("openvino", ("linear",), ">=2023", {"antialias": (True,)}),),
        hits="Every axis that shrinks. The result is that of antialias off; bilinear_pillow does antialias.",
        example="1x3:1x1",
    ),
    KnownBug(
        "openvino-cube-coeff-ignored",
        "bicubic_pillow ignores cube_coeff",
        alters_weights=_with_pillows_coefficient,
        scopes=(Scope("openvino", ("bicubic_pillow",), ">=2023", builds=_OTHER_COEFFICIENT),),
        hits="Every changed length. The coefficient is always Pillow's -0.5, though the default is -0.75.",
        example="1x3:1x1",
    ),
)
