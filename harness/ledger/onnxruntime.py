"""Known bugs of ONNX Runtime."""

from resizecheck.engine.judge import Fault
from resizecheck.engine.plan import Plan
from resizecheck.engine.reference import Trial
from resizecheck.ledger.entry import KnownBug, Scope

_DIVIDING = {
    "coordinate_transformation_mode": ("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "asymmetric")
}


def _ties_go_either_way(plan: Plan, trial: Trial) -> Plan:
    # Releases differ in the tolerance that they allow around a tie, so the entry covers every exact tie.
    return plan.with_convention(plan.convention._replace(ties="either"))


def _ignores_scale(plan: Plan, trial: Trial) -> Plan | None:
    unchanged = "copy_axis" if plan.convention.antialias else "copy_image"
    return plan.with_convention(plan.convention._replace(unchanged=unchanged)) if plan.case.scale else None


def _has_no_integer_cubic(trial: Trial, message: str) -> bool:
    return trial.dtype == "uint8" and "Tensor::MutableData" in message


BUGS = (
    KnownBug(
        Fault("onnxruntime-tie-rule", "nearest breaks the tie rule that was asked for", _ties_go_either_way),
        scopes=(Scope("onnxruntime", ("nearest",), ">=1.15", _DIVIDING),),
        hits="A position exactly on the line between two pixels, which dividing by a float32 scale moves off it. "
        "The other of the two pixels is taken.",
        example="1x46:1x7",
        other_examples=("30x36:9x21", "10x11:6x13", "5x21:3x3", "38x30:12x4", "14x22:2x26"),
        link="https://github.com/microsoft/onnxruntime/issues/28291",
    ),
    KnownBug(
        Fault("onnxruntime-scale-ignored", "a scale that leaves the size unchanged is ignored", _ignores_scale),
        scopes=(
            Scope(
                "onnxruntime",
                ("nearest", "linear", "cubic"),
                ">=1.15",
                _DIVIDING,
            ),
        ),
        hits="Scales that give the input's own shape, or with antialias one axis's own length. The input is copied.",
        example="4x4@1.2",
        other_examples=("9x9@1.11",),
    ),
    KnownBug(
        Fault("onnxruntime-cubic-uint8", "cubic loads for uint8 and then fails to run", raises=_has_no_integer_cubic),
        scopes=(Scope("onnxruntime", ("cubic",), ">=1.15", {"antialias": (False,)}),),
        hits="uint8 without antialias, at any changed size. It raises a type mismatch from inside the kernel.",
        example="1x3:1x1",
        dtype="uint8",
    ),
)
