"""The libraries, each behind `interface.Adapter`. Other packages add theirs through entry points."""

from functools import cache
from importlib.metadata import entry_points

from resizecheck.adapters import dali, onnxruntime, opencv, pillow, scipy, skimage, tensorflow, tf1, torch, torchvision
from resizecheck.adapters.interface import Adapter, Call, Code, Option
from resizecheck.base.errors import UsageError, fold

__all__ = ["Adapter", "Call", "Code", "Option", "registry"]

ENTRY_POINT_GROUP = "resizecheck.adapters"
BUNDLED = tuple(
    module.ADAPTER
    for module in (pillow, opencv, torch, torchvision, tensorflow, skimage, scipy, dali, tf1, onnxruntime)
)


@cache
def registry() -> dict[str, Adapter]:
    adapters = {adapter.name: adapter for adapter in BUNDLED}
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        try:
            adapter = entry.load()
            if not isinstance(adapter, Adapter) or fold(adapter.name) in (*adapters, "py", "files"):
                raise TypeError("it must be an Adapter with a name of its own")
        except Exception as error:
            raise UsageError(
                f"the adapter {entry.value} cannot be loaded ({error}). Repair or uninstall the package that adds it."
            ) from error
        adapters[adapter.name] = adapter
    return adapters


def default_libraries() -> list[str]:
    """Those that a command takes when it is given no names."""
    return [name for name, adapter in registry().items() if adapter.in_default_sweep]
