"""`py:` functions: `func(image, size)`, with a height x width x channels array and (height, width)."""

from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from inspect import getmodule
from pathlib import Path
from types import ModuleType
from typing import Any

from resizecheck.adapters.interface import Code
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


def pickled_setup(function: ResizeFunction) -> str:
    """The lines that rebuild a function object, closures and lambdas included, in another process."""
    payload = b64encode(pickled(function, getmodule(function))).decode()
    return f"import base64, pickle\nfunction = pickle.loads(base64.b64decode({payload!r}))"


def pickled(thing: object, module: ModuleType | None) -> bytes:
    """`module` is the one that has its code."""
    import cloudpickle

    # A test module or a script often cannot be imported by its name, so its code travels too if it can.
    if module is not None and "site-packages" not in (getattr(module, "__file__", None) or "site-packages"):
        with suppress(Exception):
            cloudpickle.register_pickle_by_value(module)
            try:
                return bytes(cloudpickle.dumps(thing))
            finally:
                cloudpickle.unregister_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(thing))
    except Exception as error:
        raise UsageError(
            f"the function cannot be sent to a worker process ({error}). "
            "Put it at the top level of a file and name it as py:FILE:FUNCTION."
        ) from error


def code(setup: str, channels: int) -> Code:
    body = "out = function(image, size)\nout = np.asarray(None if isinstance(out, tuple) else out)"
    if channels == 1:
        body += "\nout = out[:, :, None] if out.ndim == 2 else out"
    return Code(setup, body)
