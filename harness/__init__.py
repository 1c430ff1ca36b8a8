"""Holds image resize libraries to an exact reference and names the cause of every mismatch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from resizecheck.api import assert_same_resize, compare, report, support
    from resizecheck.benchmarking.command import bench
    from resizecheck.equivalents.identifying import identify
    from resizecheck.equivalents.matching import match
    from resizecheck.errors import UsageError
    from resizecheck.images.exchange import export
    from resizecheck.images.explaining import explain
    from resizecheck.listing import list_libraries
    from resizecheck.onnx_operator import onnx_resize
    from resizecheck.pins.commands import pin, unpin, verify
    from resizecheck.releases.history import bisect, upgrade
    from resizecheck.results import (
        Equivalent,
        Explanation,
        Finding,
        Identification,
        Library,
        Results,
        Row,
        Support,
        Timing,
    )
    from resizecheck.results_file import load_results
    from resizecheck.shards import merge
    from resizecheck.sweeping import sweep

__all__ = [
    "Equivalent",
    "Explanation",
    "Finding",
    "Identification",
    "Library",
    "Results",
    "Row",
    "Support",
    "Timing",
    "UsageError",
    "assert_same_resize",
    "bench",
    "bisect",
    "compare",
    "explain",
    "export",
    "identify",
    "list_libraries",
    "load_results",
    "match",
    "merge",
    "onnx_resize",
    "pin",
    "report",
    "support",
    "sweep",
    "unpin",
    "upgrade",
    "verify",
]

# Imported on first use, so that importing the package costs nothing.
_HOMES = {
    "api": "assert_same_resize compare report support",
    "benchmarking.command": "bench",
    "equivalents.identifying": "identify",
    "equivalents.matching": "match",
    "errors": "UsageError",
    "images.exchange": "export",
    "images.explaining": "explain",
    "listing": "list_libraries",
    "onnx_operator": "onnx_resize",
    "pins.commands": "pin unpin verify",
    "releases.history": "bisect upgrade",
    "results_file": "load_results",
    "shards": "merge",
    "sweeping": "sweep",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = next((home for home, names in _HOMES.items() if name in names.split()), "results")
    return getattr(import_module(f"{__name__}.{home}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
