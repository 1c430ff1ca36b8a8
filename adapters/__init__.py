"""The libraries, each behind `interface.Adapter`. Other packages add theirs through entry points."""

from functools import cache
from importlib import import_module
from importlib.metadata import entry_points

from resizecheck.adapters.hooks import Resized
from resizecheck.adapters.interface import Adapter, Call, Code, Known, Option
from resizecheck.adapters.plugins import check_declaration
from resizecheck.base.errors import brief, fold

__all__ = ["Adapter", "Call", "Code", "Known", "Option", "Resized", "registry"]

ENTRY_POINT_GROUP = "resizecheck.adapters"
_MODULES = (
    "pillow", "opencv", "torch", "torchvision", "tensorflow", "skimage", "scipy", "dali",
    "tf1", "onnxruntime", "jax", "kornia", "vips", "ffmpeg", "openvino", "litert",
)  # fmt: skip
BUNDLED: tuple[Adapter, ...] = tuple(import_module(f"{__name__}.{name}").ADAPTER for name in _MODULES)


def registry() -> dict[str, Adapter]:
    """All adapters by name, without the plugins that cannot be loaded."""
    return _loaded()[0]


def broken_plugins() -> dict[str, str]:
    """For the name of each entry point that cannot be loaded, a message that says why."""
    return _loaded()[1]


def default_libraries() -> list[str]:
    """The libraries that a command takes when it is given no names."""
    return [name for name, adapter in registry().items() if adapter.in_default_sweep]


@cache
def _loaded() -> tuple[dict[str, Adapter], dict[str, str]]:
    adapters, broken = {adapter.name: adapter for adapter in BUNDLED}, {}
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        try:
            adapter = entry.load()
            check_declaration(adapter)
            if fold(adapter.name) in map(fold, adapters):
                raise ValueError(f"there is another adapter called {adapter.name}")
        except (Exception, SystemExit) as error:
            problem = f"the adapter {entry.name} ({entry.value}) cannot be loaded ({brief(error)})."
            broken[entry.name] = f"{problem} Repair or uninstall the package that adds it."
        else:
            adapters[adapter.name] = adapter
    return adapters, broken
