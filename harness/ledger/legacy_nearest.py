"""The `nearest` that torch and torchvision took over from OpenCV."""

from resizecheck.ledger.entry import KnownBug, Scope, as_if
from resizecheck.ledger.torch import picking_in_torchvision

BUGS = (
    KnownBug(
        "legacy-nearest",
        "legacy nearest samples from the left edge of each cell, not its centre",
        alters_weights=as_if(grid="asymmetric", nearest_mode="floor"),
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
