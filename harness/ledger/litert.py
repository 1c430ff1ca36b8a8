"""Known bugs of LiteRT."""

from resizecheck.base.causes import CauseCode
from resizecheck.ledger.entry import KnownBug, Scope

BUGS = (
    KnownBug(
        "litert-empty-input",
        "an input without pixels crashes the process",
        fails=lambda image, cause: 0 in image.case.shape and cause.code is CauseCode.DIED,
        scopes=(Scope("litert", ("nearest", "bilinear"), ">=1"),),
        hits="A height or width of 0, with an output that has pixels. It is a segmentation fault.",
        example="0x4:3x3",
    ),
)
