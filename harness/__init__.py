"""Holds image resize libraries to an exact reference and names the cause of every mismatch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from resizecheck.api import assert_same_resize, compare, report, support, sweep
    from resizecheck.equivalents.matching import match
    from resizecheck.errors import UsageError
    from resizecheck.listing import list_libraries
    from resizecheck.onnx_operator import onnx_resize
    from resizecheck.pins.commands import pin, unpin, verify
    from resizecheck.releases.history import bisect, upgrade
    from resizecheck.results import Equivalent, Finding, Library, Results, Row, Support, load_results

__all__ = [
    "Equivalent",
    "Finding",
    "Library",
    "Results",
    "Row",
    "Support",
    "UsageError",
    "assert_same_resize",
    "bisect",
    "compare",
    "list_libraries",
    "load_results",
    "match",
    "onnx_resize",
    "pin",
    "report",
    "support",
    "sweep",
    "unpin",
    "upgrade",
    "verify",
]

# Searched on first use, so that importing the package costs nothing.
_HOMES = (
    "errors",
    "results",
    "onnx_operator",
    "api",
    "listing",
    "pins.commands",
    "releases.history",
    "equivalents.matching",
)


def __getattr__(name: str) -> Any:
    if name in __all__:
        for home in _HOMES:
            if hasattr(module := import_module(f"{__name__}.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
