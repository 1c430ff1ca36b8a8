"""Calls one pipeline, with a photo in the form that it takes: an array, a file or a frame, and any targets."""

import pickle
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from resizecheck.adapters import Code
from resizecheck.adapters.pipelines import TARGETS_TAKEN, Input, on_file, seeded, watched
from resizecheck.base.arrays import Image
from resizecheck.base.causes import Cause, CauseCode
from resizecheck.base.verdicts import Verdict
from resizecheck.cases.photos import make_photo
from resizecheck.cases.targets import MASK
from resizecheck.cases.yuv import Planes, encoded, even
from resizecheck.checkers.pipelines.loading import as_frame, load
from resizecheck.judge.judgement import Failure
from resizecheck.oracles.caches import lazy
from resizecheck.pipelines.calls import ResizeCall
from resizecheck.pipelines.outputs import Outputs, is_text, main_output
from resizecheck.pipelines.steps.layout import AxisOrder, layout_of
from resizecheck.pipelines.steps.step import Shape
from resizecheck.pipelines.steps.yuv import Yuv
from resizecheck.resizers.pipelines import Pipeline
from resizecheck.runner.pipeline_process import PipelineProcess

_ODD_FRAME = Failure(Verdict.UNSUPPORTED, Cause(CauseCode.UNSUPPORTED, ("a frame has an even height and width",)))


class FedPipeline:
    def __init__(self, process: PipelineProcess, pipeline: Pipeline, shapes: Sequence[Shape]) -> None:
        """`shapes` are the run's, for a pipeline that takes no others."""
        self.process = process
        self.pipeline, self.shape, outputs = load(process, pipeline, shapes)
        assert self.pipeline.input is not None
        self.name, self.input = pipeline.name, self.pipeline.input
        self.code = self._plain_code = self.pipeline.code(self.input)
        self.takes_files = self.input in (Input.PATH, Input.PIL, Input.RGBA)
        self.yuv: Yuv | None = None
        """What becomes of a photo on its way in, if a side of the run takes frames."""
        self.targets: list[str] = []
        """Those that it is handed and returns."""
        self.alpha_planes: list[str] = []
        """The outputs that are the fourth channel of a picture, which is taken off it."""
        self._reading: Callable[[Outputs], Outputs] = self._without_alpha if self.input is Input.RGBA else dict
        self._begin_with(self._reading(outputs))

    def _begin_with(self, outputs: Outputs) -> None:
        self.first_outputs, self.main = outputs, main_output(outputs, self.shape)
        """What it gives on its `shape`, and the name of the main picture among that."""

    def read_as(self, reading: Callable[[Outputs], Outputs]) -> None:
        """From now on its outputs are what this makes of them."""
        self._reading = reading
        self._begin_with(reading(self.first_outputs))

    def send_through(self, yuv: Yuv) -> None:
        self.yuv, self.shape = yuv, even(self.shape)
        self._call_first_again()

    def hand(self, names: Sequence[str]) -> list[str]:
        """From now on it gets those of these targets that it returns. The answer has those on which it fails."""
        self.targets, failing = [], []
        for name in names:
            code = self.pipeline.code(self.input, [*self.targets, name])
            if isinstance(outputs := self._run(code, make_photo(*self.shape), self.yuv), Failure):
                failing.append(name)
            elif name in outputs and not is_text(outputs[name]):
                self.targets.append(name)
        self.code = self.pipeline.code(self.input, self.targets)
        if self.wanted_targets:
            self._call_first_again()
        return failing

    def _call_first_again(self) -> None:
        if not isinstance(outputs := self.run(make_photo(*self.shape)), Failure):
            self._begin_with(outputs)

    @lazy
    def wanted_targets(self) -> dict[str, bool]:
        """Those that it takes, each with whether it cannot do without."""
        found = self.process.outputs(Code(self.code.setup, TARGETS_TAKEN), np.zeros((1, 1), np.uint8))
        return {} if isinstance(found, Failure) else {name: bool(each) for name, each in found.items()}

    def run(self, image: Image, seed: int | None = None) -> Outputs | Failure:
        return self._run(self.code if seed is None else seeded(self.code, seed), image, self.yuv)

    def _run(self, code: Code, image: Image, yuv: Yuv | None) -> Outputs | Failure:
        given = self._handed(image, yuv)
        return _ODD_FRAME if given is None else self._read(self.process.outputs(code, given))

    def _handed(self, image: Image, yuv: Yuv | None) -> Image | None:
        """None if it has to be a frame, and cannot."""
        if yuv is None or even((len(image), image.shape[1])) != image.shape[:2]:
            return None if yuv else image
        if self.pipeline.takes_frames:
            return as_frame(self.input, encoded(image.transpose(2, 0, 1), yuv.sent))
        return np.ascontiguousarray(yuv.applied(image.transpose(2, 0, 1)).transpose(1, 2, 0))

    def run_on_file(self, path: Path, shape: Shape) -> Outputs | Failure:
        return self._read(self.process.outputs(on_file(self.code, self.input, self.targets), _file(path, shape), shape))

    def functions_called(self, path: Path, shape: Shape) -> list[str]:
        """On this file, each as `module.name`."""
        found = self.process.outputs(watched(on_file(self.code, self.input, ())), _file(path, shape), shape)
        return [] if isinstance(found, Failure) else list(found)

    def picture_on_frame(self, planes: Planes) -> Image | None:
        return _numbers(self._read(self.process.outputs(self.code, as_frame(self.input, planes))), self.main)

    def output(self, name: str, image: Image, seed: int | None = None) -> Image | None:
        """None if the call fails, or has no numbers under this name."""
        return _numbers(self.run(image, seed), name)

    @property
    def own_yuv(self) -> Yuv | None:
        """While its steps are found, it gets the frames that it decodes right, or plain RGB."""
        return self.yuv.but(sent=self.yuv.coding) if self.yuv and self.pipeline.takes_frames else None

    def probed(self, name: str, image: Image) -> Image | None:
        """As `output`, for finding its steps."""
        yuv = self.own_yuv
        if yuv and yuv.clips and image.min() == 255:  # coarse arithmetic gives white only for more than white
            yuv = yuv.but(sent=yuv.sent._replace(is_full=True))
        return _numbers(self._run(self.code, image, yuv), name)

    def calls(self, image: Image, *, keeps_pixels: bool = False) -> list[ResizeCall]:
        """Those of its picture, and not those of its mask."""
        given = self._handed(image, self.own_yuv) if self.pipeline.is_python else None
        calls = [] if given is None else self.process.resize_calls(self._plain_code, given, keeps_pixels=keeps_pixels)
        return (self.wanted_targets.get(MASK) and [each for each in calls if not each.is_one_plane]) or calls

    def _read(self, outputs: Outputs | Failure) -> Outputs | Failure:
        return outputs if isinstance(outputs, Failure) else self._reading(outputs)

    def _without_alpha(self, outputs: Outputs) -> Outputs:
        split = dict(outputs)
        for name, output in outputs.items():
            if not is_text(output) and (layout := layout_of(output)) and layout.channels == 4:
                alpha, axis = f"{name}.alpha".lstrip("."), -1 if layout.axes is AxisOrder.HWC else -3
                split[name], split[alpha] = np.split(output, [3], axis)
                self.alpha_planes = list(dict.fromkeys([*self.alpha_planes, alpha]))
        return split


def _file(path: Path, shape: Shape) -> Image:
    return np.frombuffer(pickle.dumps((str(path.absolute()), shape), 4), np.uint8)


def _numbers(outputs: Outputs | Failure, name: str) -> Image | None:
    found = None if isinstance(outputs, Failure) else outputs.get(name)
    return None if found is None or is_text(found) or not found.size else found
