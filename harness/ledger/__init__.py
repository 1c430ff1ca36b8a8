"""The known bugs, one module for each library or shared design."""

from resizecheck.adapters.interface import Call
from resizecheck.ledger import (
    casts,
    dali,
    ffmpeg,
    legacy_nearest,
    onnxruntime,
    opencv,
    openvino,
    pillow,
    scipy,
    skimage,
    tensorflow,
    torch,
    vips,
)
from resizecheck.ledger.entry import KnownBug
from resizecheck.oracles.oracle import Fault

_MODULES = (
    legacy_nearest,
    dali,
    onnxruntime,
    opencv,
    pillow,
    scipy,
    skimage,
    tensorflow,
    torch,
    casts,
    vips,
    ffmpeg,
    openvino,
)
LEDGER: tuple[KnownBug, ...] = tuple(bug for module in _MODULES for bug in module.BUGS)
WITHDRAWN = (Fault("pillow-empty-input", "an empty image is resized to a black one, as Pillow intends"),)
"""These are no bugs and excuse nothing, but stored pins name them."""


def known_bugs(library: str, call: Call) -> list[KnownBug]:
    """In the order in which their faults apply to a prediction."""
    return [bug for bug in LEDGER if any(scope.covers(library, call) for scope in bug.scopes)]
