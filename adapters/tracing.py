"""Notes the resize calls that some code makes. Its source is run in the code's own process, on Python 3.8."""

from __future__ import annotations

import sys
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from types import FrameType
from typing import Any, Mapping

import numpy as np

from resizecheck.adapters.hooks import (
    Hook,
    Listener,
    file_of,
    frames_from,
    installed_line,
    is_own,
    lengths_of,
    reader_from,
    version_of,
)

_MOST_CALLS = 200


class Tracer:
    """While it is entered, every name for a hooked function leads to one that also adds to `calls`."""

    def __init__(self, hooks: Mapping[str, tuple[str, str]]) -> None:
        """For each `module:function`, its library and the source of its reader."""
        self.calls: list[dict[str, Any]] = []
        self.keeps_pixels = False
        self.results: list[bytes] = []
        """Planes that take the place of what the next calls give, but for calls that keep the size."""
        self._waiting = dict(hooks)
        self._hooks: list[Hook] = []

    def __enter__(self) -> None:
        self.calls, self._caller = [], sys._getframe(1)
        for place in [each for each in self._waiting if each.partition(":")[0] in sys.modules]:
            with suppress(AttributeError):  # this release has no such function
                self._hooks.append(Hook(place, self._listener(place, *self._waiting.pop(place))))
        for hook in self._hooks:
            hook.switch(on=True)

    def __exit__(self, *_: object) -> None:
        for hook in self._hooks:
            hook.switch(on=False)
        del self._caller
        self.results = []

    def _listener(self, place: str, library: str, reader: str) -> Listener:
        read = reader_from(reader)

        def note(result: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            try:
                call = read(*arguments, **keywords)
                if call is None or len(call.axes) not in (0, 2) or len(self.calls) >= _MOST_CALLS:
                    return result
                image, axes = call.image, call.axes
                shape, size = (lengths_of(each, axes) for each in (image, result))
                pixels = [_planes_of(each, axes) for each in (image, result)] if self.keeps_pixels else []
                is_one_plane = np.prod(image.shape) == np.prod(shape) if axes else call.format and call.format[1] == 1
            except Exception:  # a call that its reader does not know is left out, and nothing is proposed for it
                return result
            frames = list(takewhile(lambda each: each is not self._caller, frames_from(sys._getframe(2))))
            dtype = str(result.dtype if axes else result.format or result.mode)
            self.calls.append(
                {
                    "name": f"{library}:{call.mode}" if call.mode else "",
                    "version": version_of(place),
                    "in_floats": "float" in dtype or dtype in ("F", "double"),
                    "shape": shape,
                    "size": size,
                    "source": _source_among(frames),
                    "path": str([(file_of(each), each.f_lineno) for each in frames]),
                    "pixels": pixels,
                    "is_one_plane": bool(is_one_plane),
                }
            )
            return _like(result, axes, self.results.pop(0)) if self.results and shape != size else result

        return note


def _planes_of(image: Any, axes: tuple[int, ...]) -> tuple[list[int], bytes]:
    """As channels x height x width in float32."""
    array = np.asarray(image.detach().cpu().float() if hasattr(image, "detach") else image, np.float32)
    array = np.moveaxis(array, axes or (0, 1), (-2, -1))
    return [-1, *array.shape[-2:]], array.tobytes()


def _like(image: Any, axes: tuple[int, ...], content: bytes) -> Any:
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


def _source_among(frames: list[FrameType]) -> str:
    """The nearest line of the user's own code, or else of the package that makes the call."""
    for frame in frames:
        if is_own(file_of(frame)):
            file = Path(file_of(frame)).absolute()
            shown = file.relative_to(Path.cwd()).as_posix() if Path.cwd() in file.parents else file.name
            return f"{shown}:{frame.f_lineno}"
    return installed_line(frames)
