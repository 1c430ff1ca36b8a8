"""Known bugs of TensorFlow."""

from resizecheck.ledger.entry import KnownBug, Scope, as_if

BUGS = (
    KnownBug(
        "tf1-area-corners",
        "area with align_corners does not align the corners",
        alters_weights=as_if(grid="corner_ratio"),
        scopes=(Scope("tf1", ("area",), ">=1", {"align_corners": (True,)}),),
        hits="Every changed length. The corner ratio (n - 1) / (m - 1) is used on the half-pixel grid.",
        example="1x3:1x2",
    ),
)
