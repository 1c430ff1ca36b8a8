"""Known bugs of OpenVINO."""

from resizecheck.ledger.entry import KnownBug, Scope
from resizecheck.ledger.onnxruntime import ties_go_either_way

_DIVIDING = {"coordinate_transformation_mode": ("half_pixel", "pytorch_half_pixel", "asymmetric")}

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
)
