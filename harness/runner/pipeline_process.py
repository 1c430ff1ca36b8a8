"""The process of one pipeline. It runs nowhere else, so its libraries are imported once."""

import pickle
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from resizecheck.adapters import Code, registry
from resizecheck.adapters.pipelines import traced, with_other_results
from resizecheck.adapters.shipping import HookSources, hook_sources
from resizecheck.base.arrays import Image
from resizecheck.cases import Case
from resizecheck.cases.from_code import Numbers
from resizecheck.judge.judgement import Failure
from resizecheck.pipelines.calls import ResizeCall
from resizecheck.pipelines.outputs import Outputs
from resizecheck.runner.callers import Build, Lines
from resizecheck.runner.host import unpack
from resizecheck.runner.isolation import IsolatedCaller

Answer = TypeVar("Answer")

_FIRST_CALL = 4  # times the timeout, since a function may import its libraries when it is first called


class PipelineProcess:
    """Any thread may use it. One of its own talks to the child, which Linux ends with the thread that started it."""

    def __init__(self, timeout: float, python: str | None) -> None:
        self.timeout, self._caller = timeout, IsolatedCaller(timeout, python, huge_pages=True)
        self._thread, self._called, self._closed = ThreadPoolExecutor(1), set[Code](), False
        self.on_call: Callable[[], None] = lambda: None

    def load(self, code: Code) -> Failure | None:
        return self._submit(lambda: self._caller.load(code)).result()

    def start_call(self, code: Code, image: Image, shape: tuple[int, ...] | None = None) -> "Future[Image | Failure]":
        """`shape` is that of the picture, if `image` is something else. The limits grow with it."""

        def call() -> Image | Failure:
            self._caller.timeout = self.timeout * (1 if code in self._called else _FIRST_CALL)
            self._called.add(code)
            self.on_call()
            return self._caller.call(code, image, Case(shape or image.shape[:2], (1, 1)))

        return self._submit(call)

    def call(self, code: Code, image: Image, shape: tuple[int, ...] | None = None) -> Image | Failure:
        return self.start_call(code, image, shape).result()

    def outputs(self, code: Code, image: Image, shape: tuple[int, ...] | None = None) -> Outputs | Failure:
        """For the code of a pipeline, which packs all that it returns."""
        return unpacked(self.call(code, image, shape))

    def resize_calls(self, code: Code, image: Image, *, keeps_pixels: bool = False) -> list[ResizeCall]:
        """Those that a pipeline makes on this image. There are none if it fails."""
        answer = self.call(traced(code, _hooks(), keeps_pixels=keeps_pixels), image)
        return [] if isinstance(answer, Failure) else [ResizeCall(**each) for each in pickle.loads(answer.data)]

    def outputs_with(
        self, code: Code, image: Image, calls: Sequence[ResizeCall]
    ) -> tuple[Outputs | Failure, list[ResizeCall]]:
        """What a pipeline returns if its resizes give what these calls gave; and its own calls that change a size."""
        given = pickle.dumps((image.shape, image.tobytes(), [each.pixels[1][1] for each in calls]), 4)
        answer = self.call(with_other_results(code, _hooks()), np.frombuffer(given, np.uint8), image.shape[:2])
        if isinstance(answer, Failure):
            return answer, []
        outputs, own = pickle.loads(answer.data)
        return unpacked(np.frombuffer(outputs, np.uint8)), [ResizeCall(**e) for e in own if e["shape"] != e["size"]]

    def build(self, code: Code, libraries: Mapping[str, tuple[str, Sequence[str], str]]) -> Build:
        return self._submit(lambda: self._caller.describe_imports(code, libraries)).result()

    def numbers(self, code: Code) -> Numbers:
        return self._submit(lambda: self._caller.numbers(code)).result()

    def lines(self, code: Code) -> Lines:
        return self._submit(lambda: self._caller.lines(code)).result()

    def close(self) -> None:
        self._closed = True
        self._caller.close()
        self._thread.shutdown(cancel_futures=True)
        self._caller.close()  # the call that was cut short may have started another

    def _submit(self, work: Callable[[], Answer]) -> "Future[Answer]":
        if self._closed:
            raise CancelledError
        return self._thread.submit(work)


def _hooks() -> HookSources:
    return hook_sources(registry().values(), with_warps=True)


def unpacked(packed: Image | Failure) -> Outputs | Failure:
    if isinstance(packed, Failure):
        return packed
    return {name: unpack(each) for name, each in pickle.loads(packed.data).items()}
