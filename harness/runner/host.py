"""Runs adapters' code.

This file is also the whole program of a child interpreter in which resizecheck is not installed, so it
needs only Python 3.8 and NumPy, and its messages hold only built-in types.
"""

from __future__ import annotations

import ctypes
import os
import pickle
import platform
import signal
import sys
import textwrap
import warnings
from contextlib import suppress
from functools import lru_cache, partial
from importlib import import_module, metadata
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from time import perf_counter
from typing import IO, TYPE_CHECKING, Any, Literal, Tuple

import numpy as np

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    Packed = tuple[str, tuple[int, ...], Any]

Reply = Tuple[Literal["ok", "raised", "missing", "unsupported", "changes_input", "not_an_array"], Any]
"""How a request to the host ended. With ok comes the answer, and with the others any message."""

READY = b"resizecheck is ready\n"
"""Comes before the first reply, after whatever a sitecustomize has printed."""
_PROTOCOL = 5  # every Python that a host can run on reads it
_WARM_UP = 3
_PIECE = 1 << 20  # bytes compared at a time
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


def is_unchanged(image: Any, given: Any, /) -> bool:
    """Whether the two have the same shape, dtype and bytes."""
    if (image.shape, image.dtype) != (given.shape, given.dtype):
        return False
    step = _PIECE * len(image) // (image.nbytes or 1) + 1
    return all(image[at : at + step].tobytes() == given[at : at + step].tobytes() for at in range(0, len(image), step))


class Host:
    """Loads and calls resizers' code. Its methods let nothing that a resizer raises escape."""

    def __init__(self, is_unchanged: Callable[[Any, Any], bool] = is_unchanged) -> None:
        self._is_unchanged = is_unchanged
        self._namespaces: dict[str, tuple[int, dict[str, Any]]] = {}
        self.functions: dict[int, Callable[..., Any]] = {}
        self._at_start = set(sys.modules)
        self._reaches: dict[int, Any] = {}

    def describe(self, module: str, distributions: Sequence[str], before: str, prepare: str, code_paths: str) -> Reply:
        """Import a library, and say which build it is."""
        namespace: dict[str, Any] = {"build": {}}
        try:
            exec(f"{before}\nimport {module}\n{prepare}\nbuild.update({code_paths})", namespace)
            version = str(import_module(module).__version__)
        except BaseException as error:
            absent = isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}.")
            return "missing" if absent else "raised", one_line(error)
        return "ok", {**_record(namespace["build"]), "version": version, **_distribution(distributions, version)}

    def describe_imports(self, libraries: Mapping[str, tuple[str, Sequence[str], str]]) -> Reply:
        """A record whose build is the versions of those libraries that are imported, with their code paths."""
        build, paths = {}, {}
        for name, (module, distributions, code_paths) in libraries.items():
            if version := str(getattr(sys.modules.get(module), "__version__", "")):
                build[name] = _distribution(distributions, version).get("version", version)
                with suppress(Exception):  # the user's code may have patched the library
                    paths.update(eval(code_paths, dict(sys.modules)))
        return "ok", {**_record(build), **({"code_paths": paths} if paths else {})}

    def modules(self) -> Reply:
        """The file of each module that resizers have imported, the search path, and the standard library's folder."""
        files = {}
        for name in set(sys.modules) - self._at_start:
            with suppress(Exception):  # and without waking a lazy module
                files[name] = os.fspath(object.__getattribute__(sys.modules[name], "__dict__")["__file__"])
        return "ok", (files, [str(Path(each).absolute()) for each in sys.path], str(Path(os.__file__).parent))

    def load(self, number: int, setup: str, body: str, generation: int) -> Reply:
        """Makes a function of the body, under this number. A setup runs once for each generation."""
        try:
            if setup not in self._namespaces or self._namespaces[setup][0] != generation:
                namespace: dict[str, Any] = {"np": np}
                exec(setup, namespace)
                if callable(namespace.get("function")):  # it is the user's
                    namespace["_reach"] = _reach_class()(namespace["function"])
                self._namespaces[setup] = generation, namespace
            namespace = self._namespaces[setup][1]
            source = f"def _resize(image, size, scale, gradient=None):\n{textwrap.indent(body, ' ')}\n return out"
            exec(source, namespace)
        except BaseException as error:
            return "raised", one_line(error)
        self.functions[number], self._reaches[number] = namespace["_resize"], namespace.get("_reach")
        return "ok", None

    def numbers(self, number: int) -> Reply:
        """The numbers in the code of a function of the user's."""
        return "ok", self._reaches[number].numbers() if self._reaches[number] else ([], [], [])

    def lines(self, number: int) -> Reply:
        """For each line of a function of the user's, whether a call has reached it."""
        return "ok", self._reaches[number].lines() if self._reaches[number] else {}

    def call(self, number: int, image: Any, size: Any, scale: Any, gradient: Any = None) -> Reply:
        given, reach = image.copy(), self._reaches[number]
        try:
            work = partial(self.functions[number], given, size, scale, None if gradient is None else gradient.copy())
            out = reach.call(work) if reach else work()
        except BaseException as error:
            return "raised", one_line(error)
        return self.inspected(image, given, out)

    def call_batch(self, number: int, images: Any, sizes: Any, scales: Any) -> Reply:
        given = [image.copy() for image in images]
        try:
            outs = self.functions[number](given, sizes, scales)
            return "ok", [self.inspected(image, given[place], outs[place]) for place, image in enumerate(images)]
        except BaseException as error:
            return "raised", one_line(error)

    def inspected(self, image: Any, given: Any, out: Any) -> Reply:
        """A copy of the output, or what is wrong with the call. `given` is the resizer's copy of the image."""
        if not self._is_unchanged(image, given):
            return "changes_input", ""
        if not isinstance(out, np.ndarray) or (out.dtype.kind not in "buif" and out.dtype.name != "bfloat16"):
            return "not_an_array", ""
        try:  # A resizer may write its next output into the same memory, and a subclass of array may hide values.
            return "ok", np.array(out)
        except MemoryError as error:
            return "raised", one_line(error)

    def call_packed(self, number: int, image: Packed, size: Any, scale: Any, gradient: Packed | None) -> Reply:
        try:
            arrays = unpack(image), gradient and unpack(gradient)
        except ImportError:
            return "unsupported", "that interpreter has no bfloat16. Add it with its pip: pip install ml_dtypes"
        outcome, detail = self.call(number, arrays[0], size, scale, arrays[1])
        return outcome, pack(detail) if outcome == "ok" else detail

    def time(self, number: int, image: Packed, size: Any, scale: Any, repeats: int, seconds: float) -> Reply:
        """The seconds of each call after a warm-up. A slow call is repeated less often, but at least five times."""
        given, function = unpack(image).copy(), self.functions[number]
        times: list[float] = []
        try:
            for least, most in ((1, _WARM_UP), (5, repeats)):
                times, deadline = [], perf_counter() + seconds
                while len(times) < most and (len(times) < least or perf_counter() < deadline):
                    started = perf_counter()
                    function(given, size, scale)
                    times.append(perf_counter() - started)
        except BaseException as error:
            return "raised", one_line(error)
        return "ok", times


@lru_cache(None)
def _reach_class() -> Any:
    """The class `Reach`, imported by its path, since this interpreter may not have resizecheck."""
    spec: Any = spec_from_file_location("resizecheck.runner.reach", Path(__file__).with_name("reach.py"))
    spec.loader.exec_module(module := module_from_spec(spec))
    return module.Reach


def pack(array: Any) -> Packed:
    """An array in built-in types, since NumPy's own pickles do not cross from one major version to another."""
    content = pickle.PickleBuffer(array.ravel().view(np.uint8))
    return array.dtype.name if array.dtype.kind == "V" else array.dtype.str, array.shape, content


def unpack(packed: Packed) -> Any:
    dtype = import_module("ml_dtypes").bfloat16 if packed[0] == "bfloat16" else packed[0]
    return np.frombuffer(packed[2], dtype).reshape(packed[1])


def send(message: object, pipe: IO[bytes]) -> None:
    """Writes a message. The bytes of arrays follow the pickle, so that a whole photo is not copied on its way."""
    buffers: list[pickle.PickleBuffer] = []
    head = pickle.dumps(message, _PROTOCOL, buffer_callback=buffers.append)
    pickle.dump((head, [each.raw().nbytes for each in buffers]), pipe, _PROTOCOL)
    pipe.writelines(each.raw() for each in buffers)
    pipe.flush()


def receive(pipe: Any) -> Any:
    head, lengths = pickle.load(pipe)
    buffers = [np.empty(length, np.uint8) for length in lengths]
    if any(pipe.readinto(each) < len(each) for each in buffers):
        raise EOFError
    return pickle.loads(head, buffers=buffers)


def one_line(error: BaseException) -> str:
    text = type(error).__name__
    with suppress(Exception):  # making the message can fail too
        text += f": {error}"
    text = " ".join(text.split()).replace(str(Path.home()) + os.sep, "~" + os.sep)
    return textwrap.shorten(text, 300, placeholder=" ...")


def describe_interpreter() -> dict[str, str]:
    features: dict[str, bool] = {}
    for module in ("numpy.core._multiarray_umath", "numpy._core._multiarray_umath"):
        with suppress(ImportError, AttributeError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            features = import_module(module).__cpu_features__
    # Every NumPy since 1.21 knows these, and libraries pick their code paths by them.
    telling = ("SSE42", "AVX", "AVX2", "FMA3", "AVX512F", "AVX512BW", "NEON", "ASIMD", "VSX")
    return {
        "python": platform.python_version(),
        "numpy": np.__version__,
        "platform": f"{platform.system()} {platform.machine()}",
        "cpu_features": " ".join(name for name in telling if features.get(name)),
    }


def _record(build: dict[str, Any]) -> dict[str, Any]:
    threads = build.pop("threads", int(os.environ.get("OMP_NUM_THREADS", "0")))
    unknown = {"version": "", "distribution": "", "installer": ""}
    return {**unknown, "build": build, "threads": threads, **describe_interpreter()}


def _distribution(names: Sequence[str], version: str) -> dict[str, str]:
    """The package that provides this version of the module. Its own version can be more exact."""
    for name in names:
        with suppress(metadata.PackageNotFoundError):
            package = metadata.distribution(name)
            if f"{package.version}.".startswith(version.partition("+")[0] + ".") or package.version == version:
                installer = (package.read_text("INSTALLER") or "").strip()
                return {"version": package.version, "distribution": name, "installer": installer}
    return {"installer": "conda"} if Path(sys.prefix, "conda-meta").is_dir() else {}


def serve(handler: object) -> None:
    """Answer (method, arguments, keywords) requests until the parent closes the pipe."""
    # Resizers may print or read, so the pipes move out of their way.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if hasattr(os, "register_at_fork"):  # a fork that kept the pipes would hide this process's end from the parent
        pipes = requests, replies
        os.register_at_fork(after_in_child=lambda: [os.dup2(0, pipe.fileno(), inheritable=False) for pipe in pipes])
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":  # end with the parent, even from inside a call that hangs
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)  # and keep orphans in the family, which is ended as a whole
    warnings.simplefilter("ignore")
    with suppress(EOFError, BrokenPipeError):
        replies.write(READY)
        while True:
            method, arguments, keywords = receive(requests)
            send(getattr(handler, method)(*arguments, **keywords), replies)
            del arguments  # they may hold a large picture
    os._exit(0)


if __name__ == "__main__":
    serve(Host())
