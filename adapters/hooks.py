"""Hooks the resize functions of libraries, for tracing and for `watch`.

Its source is run in the user's own process, on Python 3.8, so it imports nothing but the standard library.
"""

from __future__ import annotations

import functools
import gc
import os
import sys
import threading
from types import FrameType, FunctionType
from typing import Any, Callable, Iterator, NamedTuple

# Warnings and torch.compile both pass over frames of the import system, so they pass over these.
FILE_NAME = "<frozen importlib._bootstrap, resizecheck's hooks>"
_PASS_CALLS_ON = ("PIL", "torch", "torchvision", "kornia", "skimage", "scipy", "tensorflow", "keras", "jax", "pyvips")
_NOT_BY_HAND = ("/site-packages/", "/dist-packages/", "/__autograph_generated_file", "/torchinductor_")


class Resized(NamedTuple):
    """What a hook's reader makes of the arguments of one call."""

    mode: str
    """With its options, as in `bilinear,antialias=True`."""
    image: Any = None
    """An array or a tensor; or, if there are no `axes`, an object with a `height` and a `width`."""
    axes: tuple[int, ...] = ()
    """Those that are resized."""
    channel_axis: int | None = None
    """Any axis that is neither resized nor this one counts as the batch."""
    scale: tuple[float, ...] | None = None
    """A factor for each resized axis, if the call is given those in place of a size."""
    obstacle: str = ""
    """What the call has or does that no resizer's name can say."""
    meant_mode: str = ""
    """The mode that the caller passed in the wrong place."""
    compiler: str = ""
    """What is recording the call, to run it later where no hook sees it."""
    format: tuple[str, int] | None = None
    """The dtype and the channel count of an image that has no axes."""


Reader = Callable[..., "Resized | None"]
"""Takes the same arguments as the hooked function. It gives None for a call that resizes nothing."""
Listener = Callable[[Any, "tuple[Any, ...]", "dict[str, Any]"], Any]
"""Takes a call's result, arguments and keywords, and gives what the call is to return."""


class _Thread(threading.local):
    is_in_call = False


_THREAD = _Thread()


class Hook:
    """One hooked function, under every name that it has."""

    def __init__(self, place: str, listener: Listener) -> None:
        """`place` is `module:function`, of a module that is imported. Raises AttributeError if there is none."""
        module, _, path = place.partition(":")
        *owners, name = path.split(".")
        owner = functools.reduce(getattr, owners, sys.modules[module])
        original = getattr(owner, name)
        hooked = _in_place_of(original, _listened_to(original, listener), module)
        is_method = isinstance(owner, type)
        is_static = is_method and isinstance(vars(owner).get(name), staticmethod)
        self._functions: list[Any] = [staticmethod(each) if is_static else each for each in (original, hooked)]
        self._setters = [functools.partial(setattr, owner, name), *([] if is_method else _other_names(original))]

    def switch(self, *, on: bool) -> None:
        for setter in self._setters:
            setter(self._functions[on])


def reader_from(source: str) -> Reader:
    """The function that this source defines."""
    defined: dict[str, Any] = {}
    exec(compile(f"from __future__ import annotations\n{source}", FILE_NAME, "exec"), globals(), defined)
    reader: Reader = defined.popitem()[1]
    return reader


def version_of(place: str) -> str:
    return str(getattr(sys.modules[place.partition(":")[0].partition(".")[0]], "__version__", ""))


def _listened_to(_original: Any, _listener: Listener, _thread: _Thread = _THREAD) -> FunctionType:
    """Only the outermost hooked call is heard. The function names no global, since it will get the library's."""

    def hooked(*arguments: Any, **keywords: Any) -> Any:
        was_in_call, _thread.is_in_call = _thread.is_in_call, True
        try:
            result = _original(*arguments, **keywords)
        except BaseException as error:
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next  # without this frame
            raise
        finally:
            _thread.is_in_call = was_in_call
        return result if was_in_call else _listener(result, arguments, keywords)

    assert isinstance(hooked, FunctionType)
    return hooked


def _in_place_of(original: Any, hooked: FunctionType, module: str) -> Any:
    """The hook in a form that pickle, classes and compilers treat as they treat the original."""
    if not isinstance(original, FunctionType):
        return _Unbound(original, hooked, module)
    # TorchScript reads the original's source, and looks up its names in the globals of the function that it was given.
    disguised = FunctionType(hooked.__code__, original.__globals__, closure=hooked.__closure__)
    functools.update_wrapper(disguised, original)
    disguised.__defaults__, disguised.__kwdefaults__ = original.__defaults__, original.__kwdefaults__
    if not module.startswith("torch."):  # torch.compile knows its own functions, and reads the others
        vars(disguised)["_torchdynamo_inline"] = original
    return disguised


class _Unbound(functools.partial):  # type: ignore[type-arg]
    """Like a built-in function, it gets no `self` as an attribute of a class, and is pickled by its name."""

    autograph_info__ = None  # TensorFlow calls it as it is

    def __new__(cls, original: Any, hooked: FunctionType, module: str) -> _Unbound:
        unbound = super().__new__(cls, hooked)
        functools.update_wrapper(unbound, original)
        unbound.__module__ = module
        return unbound

    def __get__(self, *_: object) -> _Unbound:
        return self

    def __reduce__(self) -> Any:
        return vars(self)["__name__"]

    def __repr__(self) -> str:
        return repr(vars(self)["__wrapped__"])


def _other_names(function: Any) -> list[Any]:
    """A setter for each global that holds it, as after `from cv2 import resize`."""
    modules = [each for each in gc.get_referrers(function) if type(each) is dict and "__name__" in each]
    return [functools.partial(each.__setitem__, key) for each in modules for key in each if each[key] is function]


def frames_from(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def file_of(frame: FrameType) -> str:
    """Pickled code has lost the name of its file, and its globals have not."""
    file = frame.f_code.co_filename
    return str(frame.f_globals.get("__file__", file) if file == "<dynamic-code>" else file)


def is_own(file: str) -> bool:
    """Whether this is the user's own code: not installed, not generated, and not a part of Python."""
    path = os.path.abspath(file)
    of_python = (os.path.dirname(os.__file__) + os.sep, os.path.dirname(sys.executable) + os.sep)
    is_generated = file.startswith("<") or any(part in path.replace(os.sep, "/") for part in _NOT_BY_HAND)
    return not (is_generated or path.startswith(of_python))


def installed_line(frames: list[FrameType], but: tuple[str, ...] = _PASS_CALLS_ON) -> str:
    """The nearest line in an installed package, as `package/file.py:LINE`. By default in one that makes the call."""
    for frame in frames:
        _, found, inside = file_of(frame).replace(os.sep, "/").rpartition("-packages/")
        if found and inside.partition("/")[0] not in but:
            return f"{inside}:{frame.f_lineno}"
    return ""


def lengths_of(image: Any, axes: tuple[int, ...]) -> tuple[int, ...]:
    """Those of the resized axes."""
    return tuple(int(image.shape[axis]) for axis in axes) if axes else (int(image.height), int(image.width))
