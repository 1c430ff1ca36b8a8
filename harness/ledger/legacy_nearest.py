"""The `nearest` that torch and torchvision took over from OpenCV."""

from resizecheck.ledger.entry import KnownBug, Scope
from resizecheck.ledger.torch import picking_in_torchvision
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.resize_weights import ResizeWeights


def _from_left_edge(weights: ResizeWeights, image: InputImage) -> ResizeWeights:
    return weights.with_fields(grid="asymmetric", nearest_mode="floor")


BUGS = (
    KnownBug(
        "legacy-nearest",
        "legacy nearest samples from the left edge of each cell, not its centre",
        alters_weights=_from_left_edge,
        is_a_convention=True,
        scopes=(
            Scope("opencv", ("nearest",), ">=3"),
            Scope("torch", ("nearest",), ">=1"),
            *picking_in_torchvision(("nearest",), ">=0.8"),
            Scope("kornia", ("nearest",), ">=0.5"),
        ),
        hits="Almost every size. Output i reads pixel floor(i * n / m), up to half an output pixel too early.",
        example="1x3:1x1",
        link="https://github.com/pytorch/pytorch/issues/34808",
    ),
)
