"""`py:` functions: `func(image, size)`, with a height x width x channels array and (height, width).

A 2-D result is accepted for one channel, and the result may have any dtype. In Python a command also takes the function
object, closures included. It runs in a process of its own, and your modules go along as they are at that moment, so
that a `monkeypatch` counts. The object is also called in your process. If it behaves otherwise there, as when a library
is patched, it is refused.
"""

import re
from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import suppress
from inspect import getmodule
from pathlib import Path
from types import ModuleType
from typing import Any

from resizecheck.adapters.interface import Code
from resizecheck.adapters.own_code import is_own, own_packages, pickled_with, places_of, with_relative_sources
from resizecheck.base.errors import UsageError

ResizeFunction = Callable[[Any, tuple[int, int]], Any]

_FROM_FILE = """\
import importlib.util, os, sys

path = os.path.abspath(os.path.expanduser({path!r}))
sys.path.insert(0, os.path.dirname(path))
spec = importlib.util.spec_from_file_location({module!r}, path)
module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
exec(spec.loader.source_to_code(spec.loader.get_data(path), path), vars(module))  # never a stale .pyc
function = module.{function}"""

_FROM_MODULE = """\
import importlib, sys

sys.path.insert(0, '')
function = importlib.import_module({module!r}).{function}"""

_FROM_PICKLE = "import base64, pickle\nfunction = pickle.loads(base64.b64decode({!r}))"
_MOST_MODULE_BYTES = 4_000_000  # the lines go with every task, and into every script

FROM_FILES = "from resizecheck.cases.manifest import outputs_in\n\nfunction = outputs_in({!r})"

_CHECK = "\nif not callable(function):\n    raise TypeError('it is not a function')"


def named_setup(place: str, function: str) -> str:
    """The lines that load `function` from a file or a module."""
    if not (place.lower().endswith(".py") or "/" in place or "\\" in place):
        return _FROM_MODULE.format(module=place, function=function) + _CHECK
    path = Path(place).expanduser()
    if not path.is_file():
        raise UsageError(f"there is no file {place!r}. Give its path from the current folder, as in py:resize.py:func.")
    # A name of its own, so that a file called numpy.py or resize.py replaces no module.
    module = "resizer_" + "".join(letter if letter.isalnum() else "_" for letter in path.stem)
    return _FROM_FILE.format(path=place, module=module, function=function) + _CHECK


def pickled_setups(function: ResizeFunction) -> tuple[list[str], set[str]]:
    """Ways to rebuild a function object in another process, the most faithful first, and the modules that it reaches.

    The first takes along the user's own modules as they are now. Not every module survives that.
    """
    module, found = getmodule(function), []
    with suppress(Exception):
        found.append(pickled_with(function, [*own_packages(), *_travelling(module)]))
    try:
        found.append(_pickled(function, module))
    except UsageError:
        if not found:
            raise
    payloads = [payload for payload, _ in found if len(payload) <= len(found[-1][0]) + _MOST_MODULE_BYTES]
    setups = [_FROM_PICKLE.format(b64encode(payload).decode()) for payload in payloads]
    return setups, {name for _, reached in found for name in reached}


def for_script(setup: str) -> str:
    """Setup lines fit for a script that is passed on. A pickle would hide in its base64 where the user's files lie."""
    found = re.search(r"b64decode\('(.*)'\)", setup)
    if found is None or setup != _FROM_PICKLE.format(found[1]):
        return setup
    return _FROM_PICKLE.format(b64encode(with_relative_sources(b64decode(found[1]))).decode())


def pickled(thing: object, module: ModuleType | None) -> bytes:
    """The object as a pickle, with the code of `module` if that is the user's own."""
    return _pickled(thing, module)[0]


def _pickled(thing: object, module: ModuleType | None) -> tuple[bytes, set[str]]:
    with suppress(Exception):
        return pickled_with(thing, _travelling(module))
    try:
        return pickled_with(thing, ())
    except Exception as error:
        raise UsageError(
            f"the function cannot be sent to a worker process ({error}). "
            "Put it at the top level of a file and name it as py:FILE:FUNCTION."
        ) from error


def _travelling(module: ModuleType | None) -> list[ModuleType]:
    """A test module or a script often cannot be imported by its name, so its code travels too if it can."""
    return [module] if module and any(is_own(module.__name__, place) for place in places_of(module)) else []


def code(setup: str, channels: int) -> Code:
    body = "out = function(image, size)\nout = np.asarray(None if isinstance(out, (tuple, int, float)) else out)"
    if channels == 1:
        body += "\nout = out[:, :, None] if out.ndim == 2 else out"
    return Code(setup, body)
