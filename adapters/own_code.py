"""Tells the user's own modules from installed ones, and pickles a function together with them."""

import io
import os
import pickle
import pickletools
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

from resizecheck.base.relative_paths import relative_paths

STANDARD_LIBRARY = str(Path(os.__file__).parent)


def is_in_packages(file: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)


def is_own(name: str, file: str, standard_library: str = STANDARD_LIBRARY) -> bool:
    """Whether a module is the user's. An editable install is, since its files change and its version does not."""
    standard = Path(standard_library)
    is_standard = any(Path(file).is_relative_to(each) for each in (standard, standard.with_name("DLLs")))
    return name.partition(".")[0] != "resizecheck" and not is_standard and not is_in_packages(file)


def places_of(module: object) -> list[str]:
    """A module's file, or the folders of a package that has none. No lazy module is woken by this."""
    names = object.__getattribute__(module, "__dict__") if issubclass(type(module), ModuleType) else {}
    return [names["__file__"]] if isinstance(names.get("__file__"), str) else list(names.get("__path__") or ())


def own_packages() -> list[ModuleType]:
    """The imported top-level modules that are the user's own throughout, and have nothing compiled in them."""
    modules = dict(sys.modules)
    own = {name for name in modules if "." not in name and _is_own_source(name, modules[name])}
    for name, module in modules.items():
        if name.partition(".")[0] in own and places_of(module) and not _is_own_source(name, module):
            own.remove(name.partition(".")[0])
    return [modules[name] for name in own if modules[name].__name__ == name]


def _is_own_source(name: str, module: object) -> bool:
    places = places_of(module)
    return bool(places) and all(is_own(name, each) and (each.endswith(".py") or Path(each).is_dir()) for each in places)


def pickled_with(thing: object, modules: Iterable[ModuleType]) -> tuple[bytes, set[str]]:
    """A pickle that holds what the object's code names of these modules. The receiver imports the rest afresh.

    With it come the names of all modules whose code it reaches.
    """
    import cloudpickle

    reached, words, travelling = set[str](), set[str](), {module.__name__: module for module in modules}

    class Pickler(cloudpickle.CloudPickler):  # type: ignore[misc]
        def persistent_id(self, each: object) -> None:
            if type(each) is CodeType:
                words.update(each.co_names, (word for word in each.co_consts if isinstance(word, str)))
            elif issubclass(type(each), ModuleType | FunctionType | type):
                reached.add(str(each.__name__ if isinstance(each, ModuleType) else each.__module__))

        def reducer_override(self, each: object) -> object:
            if type(each) is not ModuleType or not {each.__name__, each.__name__.partition(".")[0]} & travelling.keys():
                return super().reducer_override(each)
            name, named = each.__name__, {key: value for key, value in vars(each).items() if key in words}
            return ModuleType, (name,), named | {"__getattr__": lambda key: getattr(import_module(name), key)}

    with ExitStack() as stack:
        for name in travelling.keys() - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(travelling[name])
            stack.callback(cloudpickle.unregister_pickle_by_value, travelling[name])
        while True:  # what is taken from a module can bring more code, which names more
            known, file = len(words), io.BytesIO()
            Pickler(file).dump(thing)
            if len(words) == known:
                return file.getvalue(), reached


def with_relative_sources(payload: bytes) -> bytes:
    """The same pickle, with relative paths for the Python files that its code came from."""
    steps, parts = list(pickletools.genops(payload)), []
    for (step, value, start), end in zip(steps, [*(each[2] for each in steps[1:]), None], strict=True):
        if step.name.endswith("BINUNICODE") and str(value).endswith(".py") and Path(str(value)).is_absolute():
            text = relative_paths(str(value)).encode(errors="surrogatepass")
            parts.append(pickle.BINUNICODE + len(text).to_bytes(4, "little") + text)
        elif step.name != "FRAME":  # which gives a length that no longer holds, and can be left out
            parts.append(payload[start:end])
    return b"".join(parts)
