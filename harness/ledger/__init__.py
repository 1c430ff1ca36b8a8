"""The known bugs, one module for each library or shared design.

An entry predicts the wrong output. Where rounding decides what a bug does, it names the pixels and a limit:

- `pillow-box-lost-pixel`: an output beside a source pixel that is exactly on a tie may leave that pixel out.
- `onnxruntime-tie-rule`, `openvino-tie-rule`, `torch-nearest-path`, and `vips-other-axis-shift` with nearest: an output
  at a tie may be either of the two pixels.
- `dali-tensor-resize-channels`: at an unchanged height, a value is mixed with the channel before, or with the one
  after.
- `onnxruntime-int8-antialias`: a first-pass value within 0.0002 of the wrapping point may wrap or not.
- The integer overflows: a result that reaches the end of the range may wrap around, or become the lowest value.
- `skimage-truncates-blur` and `skimage-blurs-labels`: one level for each blurred axis, times the kernel's gain.

Every run tries each entry's example on the resizers that it covers, unless that needs a process of its own. An entry
whose example comes out right is reported as stale, which does not fail the run.
"""

from importlib import import_module

from resizecheck.adapters.interface import Call
from resizecheck.ledger.entry import KnownBug
from resizecheck.oracles.oracle import Fault

_MODULES = (
    "legacy_nearest", "dali", "onnxruntime", "opencv", "pillow", "scipy", "skimage", "tensorflow", "torch", "casts",
    "vips", "ffmpeg", "openvino", "jax", "litert",
)  # fmt: skip
LEDGER: tuple[KnownBug, ...] = tuple(bug for name in _MODULES for bug in import_module(f"{__name__}.{name}").BUGS)
WITHDRAWN = (Fault("pillow-empty-input", "an empty image is resized to a black one, as Pillow intends"),)
"""Former entries. They are no bugs and excuse nothing, but stored pins name them."""


def known_bugs(library: str, call: Call) -> list[KnownBug]:
    """The entries that cover this call, in the order in which their faults apply to a prediction."""
    return [bug for bug in LEDGER if bug.covers(library, call)]
