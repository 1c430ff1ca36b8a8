"""Notes the resize calls that some code makes. Its source is run in the code's own process, on Python 3.8."""

from __future__ import annotations

import functools
import gc
import os
import sys
import traceback
from itertools import takewhile
from pathlib import Path
from typing import Any, Callable, Mapping

import numpy as np

_MOST_CALLS = 200
_PASSED_THROUGH = ("PIL", "torch", "torchvision", "kornia", "skimage", "scipy", "tensorflow", "keras", "jax", "pyvips")


class Tracer:
    """While it is entered, every name for a hooked function leads to one that also adds to `calls`."""

    def __init__(self, hooks: Mapping[str, tuple[str, str]]) -> None:
        """For each `module:function`, its library and the source of its reader, as `Adapter.hooks` has that."""
        self.calls: list[dict[str, Any]] = []
        self.keeps_pixels = False
        self.results: list[bytes] = []
        """Planes that take the place of what the next calls give, but for calls that keep the size."""
        self._waiting, self._depth = dict(hooks), 0
        self._names: list[tuple[Callable[[Any], None], Any, Any]] = []

    def __enter__(self) -> None:
        self.calls, self._caller = [], sys._getframe(1)
        for place in [each for each in self._waiting if each.partition(":")[0] in sys.modules]:
            self._hook(place, *self._waiting.pop(place))
        for assign, _, hooked in self._names:
            assign(hooked)

    def __exit__(self, *_: object) -> None:
        for assign, original, _hooked in self._names:
            assign(original)
        del self._caller
        self.results = []

    def _hook(self, place: str, library: str, reader: str) -> None:
        module, _, path = place.partition(":")
        *owners, name = path.split(".")
        owner = functools.reduce(getattr, owners, sys.modules[module])
        original, read = getattr(owner, name, None), eval(f"({reader})", {"np": np})
        version = str(getattr(sys.modules[module.partition(".")[0]], "__version__", ""))
        if original is None:
            return

        def hooked(*arguments: Any, **keywords: Any) -> Any:
            self._depth += 1
            try:
                result = original(*arguments, **keywords)
            finally:
                self._depth -= 1
            if not self._depth and len(self.calls) < _MOST_CALLS:
                return self._noted(library, version, result, lambda: read(*arguments, **keywords))
            return result

        is_method = isinstance(owner, type)
        assigners = [functools.partial(setattr, owner, name), *([] if is_method else _other_names(original))]
        is_static = is_method and isinstance(vars(owner).get(name), staticmethod)
        pair = (staticmethod(original), staticmethod(hooked)) if is_static else (original, hooked)
        self._names += [(each, pair[0], pair[1]) for each in assigners]

    def _noted(self, library: str, version: str, result: Any, read: Callable[[], Any]) -> Any:
        try:
            mode, image, axes = read()
            shape, size = (_shape_of(each, axes) for each in (image, result))
            pixels = [_planes_of(each, axes) for each in (image, result)] if self.keeps_pixels else []
            is_one_plane = np.prod(image.shape) == np.prod(shape) if axes else len(getattr(image, "mode", "RGB")) == 1
        except Exception:  # a call that its reader does not know is left out, and nothing is proposed for it
            return result
        frames = takewhile(lambda each: each[0] is not self._caller, traceback.walk_stack(sys._getframe(2)))
        lines = [(_file_of(frame), line) for frame, line in frames]
        dtype = str(result.dtype if axes else result.format or result.mode)
        self.calls.append(
            {
                "name": f"{library}:{mode}" if mode else "",
                "version": version,
                "in_floats": "float" in dtype or dtype in ("F", "double"),
                "shape": shape,
                "size": size,
                "source": _source_among(lines),
                "path": str(lines),
                "pixels": pixels,
                "is_one_plane": bool(is_one_plane),
            }
        )
        return _like(result, axes, self.results.pop(0)) if self.results and shape != size else result


def _other_names(function: Any) -> list[Any]:
    """A setter for each global that holds it, as after `from cv2 import resize`."""
    modules = [each for each in gc.get_referrers(function) if type(each) is dict and "__name__" in each]
    return [functools.partial(each.__setitem__, key) for each in modules for key in each if each[key] is function]


def _file_of(frame: Any) -> str:
    """Pickled code has lost the name of its file, and its globals have not."""
    file = frame.f_code.co_filename
    return str(frame.f_globals.get("__file__", file) if file == "<dynamic-code>" else file)


def _shape_of(image: Any, axes: tuple[int, int]) -> tuple[int, int]:
    lengths = (image.shape[axes[0]], image.shape[axes[1]]) if axes else (image.height, image.width)
    return int(lengths[0]), int(lengths[1])


def _planes_of(image: Any, axes: tuple[int, int]) -> tuple[list[int], bytes]:
    """As channels x height x width in float32."""
    array = np.asarray(image.detach().cpu().float() if hasattr(image, "detach") else image, np.float32)
    array = np.moveaxis(array, axes or (0, 1), (-2, -1))
    return [-1, *array.shape[-2:]], array.tobytes()


def _like(image: Any, axes: tuple[int, int], content: bytes) -> Any:
    """These planes as an image of the same kind: an array, a tensor of torch's, or Pillow's."""
    own = np.asarray(image.float() if hasattr(image, "detach") else image)
    planes = np.frombuffer(content, np.float32).reshape(np.moveaxis(own, axes or (0, 1), (-2, -1)).shape)
    array = np.moveaxis(planes, (-2, -1), axes or (0, 1)).astype(own.dtype, order="C")
    return (
        image.new_tensor(array)
        if hasattr(image, "detach")
        else array
        if axes
        else sys.modules["PIL.Image"].fromarray(array)
    )


def _source_among(lines: list[tuple[str, int]]) -> str:
    """The nearest line of the user's own code, or else the nearest outside the libraries that only pass a call on."""
    own, installed = [], []
    for file, line in ((Path(file).absolute(), line) for file, line in lines if not file.startswith("<")):
        packages = next((each for each in file.parents if each.name in ("site-packages", "dist-packages")), None)
        if packages:
            inside = file.relative_to(packages)
            installed += [] if inside.parts[0] in _PASSED_THROUGH else [f"{inside.as_posix()}:{line}"]
        elif Path(os.__file__).parent not in file.parents:
            shown = file.relative_to(Path.cwd()).as_posix() if Path.cwd() in file.parents else file.name
            own.append(f"{shown}:{line}")
    return next(iter(own + installed), "")
