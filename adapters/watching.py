"""Logs the resize calls of a program that `watch` runs.

Its source is run in each of that program's Python processes, on Python 3.8, and imports nothing but the standard
library. A process that makes a call gets two files. The `.kinds` file gets a line when a kind of call is first seen,
and the `.counts` file is mapped into memory and has a counter for each line. So whatever ends the process, both are
complete.
"""

from __future__ import annotations

import functools
import os
import sys
import threading
from types import FrameType, ModuleType
from typing import Any, Callable, Mapping, Sequence

from resizecheck.adapters.hooks import (
    Hook,
    Listener,
    Reader,
    Resized,
    file_of,
    frames_from,
    installed_line,
    is_own,
    lengths_of,
    reader_from,
    version_of,
)

KINDS, COUNTS, STARTED = ".kinds", ".counts", "started"
SLOTS = 16_384
"""The most kinds of call in one process. The first counter is for all calls beyond them."""
FIRST_SIZES, MOST_SIZES = 100, 160
"""A line's first sizes are all kept. After those, only a size of a new sort is, up to the second number."""
_UNREAD = Resized("", obstacle="its input is not laid out as an image")
_STARTED_AT = "_resizecheck_started_at"
_STARTERS = {"threading": "Thread", "multiprocessing.process": "BaseProcess"}


def sort_of(shape: Sequence[int], size: Sequence[int]) -> tuple[Any, ...]:
    """Equal for two resizes of about the same lengths, which go the same way along each axis and lean the same way."""
    axes = [(old.bit_length(), new.bit_length(), (new > old) - (new < old)) for old, new in zip(shape, size)]
    return (*axes, size[0] * shape[-1] < size[-1] * shape[0])


class _Site:
    """One line's calls of one resizer on one dtype and channel count."""

    def __init__(self, facts: dict[str, Any]) -> None:
        self.facts, self.sizes, self.slot_of_others = facts, 0, 0
        self.sorts: set[object] = set()


class Log:
    """The files of one process. A forked process starts its own."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self.begin()

    def begin(self) -> None:
        self.slots: dict[object, int] = {}
        self.sites: dict[object, _Site] = {}
        self.counts: Any = None
        self.lock, self._lines = threading.RLock(), 1

    @property
    def is_full(self) -> bool:
        return self._lines == SLOTS

    @property
    def has_room_for_sizes(self) -> bool:
        return self._lines < SLOTS * 3 // 4

    def add(self, facts: dict[str, Any]) -> int:
        """The slot of a new kind of call."""
        if self.counts is None:
            import mmap

            self._stem = os.path.join(self._folder, f"{os.getpid()}-{os.urandom(4).hex()}")
            with open(self._stem + COUNTS, "w+b", buffering=0) as file:
                file.write(bytes(4 * SLOTS))  # a full disk then fails here, and not when a counter is raised
                self.counts = memoryview(mmap.mmap(file.fileno(), 4 * SLOTS)).cast("I")
        if self.is_full:
            return 0
        with open(self._stem + KINDS, "ab") as kinds:
            kinds.write(f"{(self._lines, facts)!a}\n".encode())
        self._lines += 1
        return self._lines - 1


class Watcher:
    """Hooks each library when it has been imported. It is a finder of modules only to learn of that."""

    def __init__(self, folder: str, hooks: Mapping[str, tuple[str, str]], unhooked: Mapping[str, str]) -> None:
        """`hooks` has the library and the reader's source for each place, and `unhooked` the library of a module."""
        self._log, self._hooks, self._unhooked = Log(folder), hooks, unhooked
        self._waiting = {*(place.partition(":")[0] for place in hooks), *unhooked, *_STARTERS}
        self._own_files: dict[str, str] = {}
        self._set: list[Hook] = []
        self._first_folder = os.getcwd()
        open(os.path.join(folder, STARTED), "ab").close()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._log.begin)
        for name in self._waiting & set(sys.modules):
            self._imported(name)
        sys.meta_path.insert(0, self)

    def stop(self) -> None:
        sys.meta_path.remove(self)
        self.switch(on=False)

    def switch(self, *, on: bool) -> None:
        for hook in self._set:
            hook.switch(on=on)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self._waiting or self not in sys.meta_path:
            return None
        later = (each for each in sys.meta_path[sys.meta_path.index(self) + 1 :] if hasattr(each, "find_spec"))
        spec: Any = next(filter(None, (each.find_spec(name, path, target) for each in later)), None)
        if spec is not None and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec.loader, functools.partial(self._importing, name))
        return spec

    def _importing(self, name: str, run: Callable[[], None]) -> None:
        self._waiting.discard(name)  # cv2 imports itself once more
        try:
            run()
        except BaseException:
            self._waiting.add(name)
            raise
        self._imported(name)

    def _imported(self, name: str) -> None:
        self._waiting.discard(name)
        try:
            if name in _STARTERS:
                self._pass_line_on(getattr(sys.modules[name], _STARTERS[name]))
            elif name in self._unhooked:
                self._note_import(self._unhooked[name])
            for place, (library, source) in self._hooks.items():
                if place.partition(":")[0] == name:
                    self._hook(place, self._listener(place, library, reader_from(source)))
        except Exception:  # as for a module of the user's that has a library's name
            return

    def _hook(self, place: str, listener: Listener) -> None:
        try:
            self._set.append(Hook(place, listener))
        except AttributeError:  # this release has no such function
            return
        self._set[-1].switch(on=True)

    def _note_import(self, library: str) -> None:
        """A library without hooks counts as used if the user's own code imports it."""
        importer = next(each for each in frames_from(sys._getframe()) if not file_of(each).startswith("<frozen"))
        if file := self._own_file(importer):
            self._log.add({"library": library, "file": file, "line": importer.f_lineno, "imported": True})

    def _pass_line_on(self, starter: Any) -> None:
        """A thread or a spawned worker may run none of the user's code. It then gets the line that started it."""
        start = starter.start

        @functools.wraps(start)
        def noting_line(worker: Any) -> Any:
            vars(worker)[_STARTED_AT] = self._line_from(sys._getframe(1))
            return start(worker)

        starter.start = noting_line

    def _own_file(self, frame: FrameType) -> str:
        """The whole path of the frame's file if that is the user's own, and else nothing."""
        file = file_of(frame)
        if file not in self._own_files:
            path = os.path.normpath(os.path.join(self._first_folder, file))
            is_ours = str(frame.f_globals.get("__name__")).startswith("resizecheck.")
            self._own_files[file] = path if not (is_ours or file.startswith("<")) and is_own(path) else ""
        return self._own_files[file]

    def _line_from(self, frame: FrameType | None) -> tuple[str, int] | None:
        """The nearest line of the user's own code."""
        known = self._own_files
        while frame is not None:
            file = known.get(frame.f_code.co_filename)
            if file or (file is None and (file := self._own_file(frame))):
                return file, frame.f_lineno
            frame = frame.f_back
        processes = sys.modules.get("multiprocessing.process")
        workers = threading.current_thread(), processes and processes.current_process()
        return next(filter(None, (getattr(each, _STARTED_AT, None) for each in workers)), None)

    def _listener(self, place: str, library: str, read: Reader) -> Listener:
        log, line_from, frame_at = self._log, self._line_from, sys._getframe

        def count(result: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            try:
                frame = frame_at(2)
                line = line_from(frame)
                try:
                    call = read(*arguments, **keywords)
                    if call is None:
                        return result
                    key: tuple[Any, ...] = place, line, call[0], call[2:], _form_of(call, result)
                    slot = log.slots.get(key)
                except Exception:
                    call, key = _UNREAD, (place, line)
                    slot = log.slots.get(key)
                if slot is None:
                    with log.lock:
                        slot = log.slots.get(key) or self._slot_for(key, library, call, result, frame)
                log.counts[slot] += 1
            except Exception:  # whatever goes wrong here, the program goes on
                pass
            return result

        return count

    def _slot_for(self, key: tuple[Any, ...], library: str, call: Resized, result: Any, frame: FrameType) -> int:
        """For a call that differs from all that are kept."""
        log, (place, line) = self._log, key[:2]
        try:
            format, sizes = _described(call, result)
        except Exception:
            call, format, sizes = _UNREAD, ("", 0), None
        words = call.mode, call.obstacle, call.meant_mode, call.compiler
        if (site := log.sites.get(of_site := (place, line, words, format))) is None:
            facts = dict(zip(("mode", "obstacle", "meant_mode", "compiler", "dtype", "channels"), words + format))
            facts.update(self._origin(frame, line), library=library, function=place, version=version_of(place))
            site = _Site(facts)
            if not log.is_full:
                log.sites[of_site] = site
        sort = sizes and sort_of(*sizes[:2])
        is_wanted = site.sizes < FIRST_SIZES or (site.sizes < MOST_SIZES and sort not in site.sorts)
        if sizes and is_wanted and log.has_room_for_sizes:
            site.sizes += 1
            site.sorts.add(sort)
            log.slots[key] = log.add({**site.facts, "sizes": sizes})
            return log.slots[key]
        site.slot_of_others = site.slot_of_others or log.add(site.facts)
        return site.slot_of_others

    def _origin(self, frame: FrameType, line: tuple[str, int] | None) -> dict[str, Any]:
        """Where a call comes from: its interpreter, its line, and the packages that it has passed through."""
        between: list[FrameType] = []
        for each in frames_from(frame):
            if self._own_file(each):
                break
            between.append(each)
        modules = [str(each.f_globals.get("__name__")) for each in between if "-packages" in file_of(each)]
        if line is None:
            place = installed_line(between) or installed_line(between, but=()) or f"{file_of(frame)}:{frame.f_lineno}"
            file, _, number = place.rpartition(":")
            line = file, int(number)
        return {
            "python": sys.executable,
            "file": line[0],
            "line": line[1],
            "through": sorted({name.partition(".")[0] for name in modules}),
            "is_ours": any(str(each.f_globals.get("__name__")).startswith("resizecheck.") for each in between[:3]),
        }


def _form_of(call: Resized, result: Any) -> tuple[Any, ...]:
    """Quick to work out, and equal only for calls of equal sizes, dtype and memory order."""
    image = call[1]
    if image is None or call[5]:
        return ()
    if not call[2]:
        return image.height, image.width, result.height, result.width
    if call[7]:  # a length may be a symbol, which must not be made a number
        return (str(image.shape), str(result.shape), image.dtype)
    strides = image.stride() if hasattr(image, "stride") else getattr(image, "strides", None)
    return image.shape, result.shape, image.dtype, strides


def _described(call: Resized, result: Any) -> tuple[tuple[str, int], tuple[Any, ...] | None]:
    """The dtype and the channel count; and, if they are known, the two sizes with the scale factors and the layout."""
    image, axes = call.image, call.axes
    if image is None or call.obstacle:
        return ("", 0), None
    if call.format:
        return call.format, (lengths_of(image, axes), lengths_of(result, axes), call.scale, "")
    shape = list(image.shape)
    channels = 1 if call.channel_axis is None else shape[call.channel_axis]
    dtype = str(getattr(image.dtype, "name", image.dtype)).rpartition(".")[2]
    format = dtype, channels if type(channels) is int else 0
    if not all(type(each.shape[axis]) is int for each in (image, result) for axis in axes):
        return format, None
    return format, (lengths_of(image, axes), lengths_of(result, axes), call.scale, _layout_of(call, shape))


def _layout_of(call: Resized, shape: list[Any]) -> str:
    """As a case names it. An image has only one, so its order in memory comes before its being in a batch."""
    image = call.image
    if hasattr(image, "flags") and not image.flags.c_contiguous:
        return "strided"
    if hasattr(image, "is_contiguous") and not call.compiler and not image.is_contiguous():
        return "channels_last" if image.stride(1) == 1 else "strided"
    not_batch = {axis % len(shape) for axis in (*call.axes, call.channel_axis) if axis is not None}
    return "batch" if any(length != 1 for axis, length in enumerate(shape) if axis not in not_batch) else ""


class _Loader:
    """Stands in for a module's loader until the module is run, and has `around` run it."""

    def __init__(self, loader: Any, around: Callable[[Callable[[], None]], None]) -> None:
        self._loader, self._around = loader, around

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        spec: Any = module.__spec__
        module.__loader__ = spec.loader = self._loader
        self._around(functools.partial(self._loader.exec_module, module))
