"""Known bugs of OpenVINO."""

from dataclasses import replace

from resizecheck.ledger.entry import Builds, KnownBug, Scope, as_if
from resizecheck.ledger.onnxruntime import TIE_RULE

_DIVIDING = {"coordinate_transformation_mode": ("half_pixel", "pytorch_half_pixel", "asymmetric")}
_OTHER_COEFFICIENT = Builds("with a cube_coeff other than -0.5", lambda call: call.options["cube_coeff"] != -0.5)

BUGS = (
    replace(
        TIE_RULE,
        key="openvino-tie-rule",
        scopes=(Scope("openvino", ("nearest",), ">=2023", _DIVIDING),),
        other_examples=("480x1:299x1", *TIE_RULE.other_examples),
        link=None,
    ),
    KnownBug(
        "openvino-antialias-ignored",
        "linear ignores antialias",
        alters_weights=as_if(antialias=False),
        scopes=(Scope("openvino", ("linear",), ">=2023", {"antialias": (True,)}),),
        hits="Every axis that shrinks. The result is that of antialias off; bilinear_pillow does antialias.",
        example="1x3:1x1",
    ),
    KnownBug(
        "openvino-cube-coeff-ignored",
        "bicubic_pillow ignores cube_coeff",
        alters_weights=as_if(cubic_coeff_a=-0.5),
        scopes=(Scope("openvino", ("bicubic_pillow",), ">=2023", builds=_OTHER_COEFFICIENT),),
        hits="Every changed length. The coefficient is always Pillow's -0.5, though the default is -0.75.",
        example="1x3:1x1",
    ),
)
