"""One pipeline of a command, with its process and the pictures among its outputs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from resizecheck.adapters.pipelines import Input, repeated
from resizecheck.base.arrays import Image
from resizecheck.base.causes import Cause, CauseCode
from resizecheck.base.verdicts import Verdict
from resizecheck.base.wording import SENTENCES
from resizecheck.cases.from_code import Numbers
from resizecheck.cases.photos import make_photo
from resizecheck.cases.sample_files import SampleFile
from resizecheck.cases.sources import Source
from resizecheck.cases.yuv import even
from resizecheck.checkers.pipelines.feeding import FedPipeline
from resizecheck.judge.judgement import Failure, Judgement
from resizecheck.oracles.caches import lazy
from resizecheck.pipelines.checking import Checked
from resizecheck.pipelines.finding.chains import LARGE, ChainFinder
from resizecheck.pipelines.finding.colours import flat
from resizecheck.pipelines.finding.file_habits import FileReading
from resizecheck.pipelines.finding.probing import PROBES
from resizecheck.pipelines.finding.randomness import random_steps, steady_chain
from resizecheck.pipelines.outputs import FEWEST_VALUES, Outputs, are_same, merit
from resizecheck.pipelines.picture import Picture
from resizecheck.pipelines.recipe import Chain, Recipe
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.step import Shape
from resizecheck.pipelines.steps.yuv import Known
from resizecheck.pipelines.targets.geometry import Geometry
from resizecheck.pipelines.targets.placement import Placement, Put
from resizecheck.pipelines.walk import Photo
from resizecheck.resizers.pipelines import Pipeline
from resizecheck.runner.callers import Build, Lines
from resizecheck.runner.pipeline_process import PipelineProcess
from resizecheck.session.survey import watched_libraries

_MOST_PICTURES = 12
_REPEATS, _REPEATS_AT_A_FAULT, _MOST_DOUBTED = 40, 6, 3
_MOST_REPEATED = 60_000_000  # values, in all repeats of one call
_SMALL, _MOST_SECONDS = (67, 83), 5.0
_ALSO_WATCHED = {name: (name, (name,), "{}") for name in ("albumentations", "kornia", "timm", "transformers")}
_USUAL_LIBRARIES = ["pillow", "opencv"]
_UNKNOWN_YUV = (
    "no known matrix and range give the colours that it makes of a frame, as when input= names another layout"
)


class Answers(NamedTuple):
    """What one pipeline gives for one photo."""

    on_pixels: Outputs | Failure
    real: Outputs | Failure
    """On the picture's own file, for a pipeline that is given that. Otherwise the same."""


class Side(FedPipeline):
    def __init__(self, process: PipelineProcess, pipeline: Pipeline, shapes: Sequence[Shape]) -> None:
        super().__init__(process, pipeline, shapes)
        self._spare = [*map(even, PROBES), *shapes] if self.pipeline.takes_frames else shapes
        self.numbers = process.numbers(self.code) if pipeline.is_own_code else Numbers([], [], [])
        self.varying: str | None = None
        """The name of an output that was seen to be random."""
        self.random_steps: dict[str, str] = {}
        """By stage, those that have a name."""
        self.optional: set[str] = set()
        """The outputs that only some images give."""
        self._doubted: set[Source] = set()
        self.on_files: dict[SampleFile, Answers] = {}
        self.readings: dict[SampleFile, FileReading] = {}
        """These two hold what it made of the generated files."""
        self.placements: dict[str, dict[Put, Placement]] = {}
        """For each target, the first case of each way in which it was seen to lie."""
        self.geometries: dict[Shape, Geometry | None] = {}
        """Those that were measured, since its steps do not say where a point goes."""

    @lazy
    def pictures(self) -> dict[str, Picture]:
        """By name, the main one first. A chosen output need not be a picture, and then has no steps."""
        shapes = dict.fromkeys(self.first_outputs, self.shape)
        outputs = {name: each for name, each in self.first_outputs.items() if each.size}
        size = even(LARGE) if self.yuv else LARGE
        if not isinstance(large := self.run(make_photo(*size)), Failure):  # tiles may come only of a large image
            later = {name: each for name, each in large.items() if name not in outputs and each.size}
            self.optional, outputs, shapes = set(later), outputs | later, shapes | dict.fromkeys(later, size)
        others = [name for name in outputs if name != self.main and self._follows(name, outputs[name], shapes[name])]
        found = {name: self._picture(name, shapes[name]) for name in [self.main, *others][:_MOST_PICTURES]}
        repeats = min(_REPEATS, _MOST_REPEATED // sum(each.size for each in self.first_outputs.values()) + 2)
        self.varying = self._varying(make_photo(*self.shape), repeats, self.first_outputs)
        if self.varying == self.main:
            run = partial(self.output, self.main)
            if random := random_steps(run, self.calls, self.shape):
                self.random_steps, trace = random, partial(self.calls, keeps_pixels=True)
                found[self.main].settle_on(steady_chain(run, trace, self.shape, random))
        self.varying = self._varying_rarely() if self.varying is None else self.varying
        for name, picture in found.items():
            if self.varying is not None and not (self.random_steps and name == self.main):
                picture.give_up(SENTENCES[CauseCode.RANDOM])
            elif self.yuv and self.yuv.known is Known.NOTHING:
                picture.give_up(_UNKNOWN_YUV)
            elif name == self.main and not self._returns_a_picture:
                picture.give_up("this output is no picture, and is compared value by value")
        return found

    def _picture(self, name: str, shape: Shape) -> Picture:
        return Picture(ChainFinder(partial(self.probed, name), self.calls, shape, self._spare, self.own_yuv), self.yuv)

    @lazy
    def _returns_a_picture(self) -> bool:
        return self.pipeline.output is None or self._follows(self.main, self.first_outputs[self.main], self.shape)

    def has_picture(self, name: str) -> bool:
        return name in self.pictures and (name != self.main or self._returns_a_picture)

    def _follows(self, name: str, output: Image, shape: Shape) -> bool:
        """Whether this output may be a picture, and changes with the input's content."""
        if output.size < FEWEST_VALUES or merit(output, shape) < 2:
            return False
        black, other = (self.output(name, each) for each in (flat(shape, 0), make_photo(*shape)))
        return black is not None and other is not None and not are_same(black, other)

    @property
    def chain(self) -> Chain:
        """That of its main picture."""
        return self.pictures[self.main].chain

    @property
    def recipe(self) -> Recipe:
        return {name: picture.measured_chain for name, picture in self.pictures.items()}

    def checked(self, name: str, source: Source, photo: Photo, output: Image) -> Checked:
        """The first few outputs that depart from their steps are asked for again, since they may be random."""
        found = self.pictures[name].checked(source, photo, output)
        if (
            found.fault
            and not (found.fault.known or found.walk.chain.unconfirmed)
            and len(self._doubted) < _MOST_DOUBTED
        ):
            self._doubted.add(source)
            if self._varying(photo.pixels, _REPEATS_AT_A_FAULT, {name: output}) is not None:
                self.varying = name
                self.pictures[name].give_up(SENTENCES[CauseCode.RANDOM])
                return self.pictures[name].checked(source, photo, output)
        may_be_earlier = self.pipeline.takes_frames or self.input is Input.MASK  # in the conversion, or in a label
        if (
            may_be_earlier
            and found.fault
            and found.stage == Resize.stage
            and not (found.fault.known or found.has_repeat)
        ):
            return replace(found, fault=Judgement(Verdict.BUG, Cause(CauseCode.UNEXPLAINED)), stage=None, picture=None)
        return found

    def _varying(self, image: Image, repeats: int, first: Outputs) -> str | None:
        for outputs in (self.run(image) for _ in range(repeats)):
            for name, array in first.items():
                if isinstance(outputs, Failure) or name not in outputs or not are_same(array, outputs[name]):
                    return name
        return None

    def _varying_rarely(self) -> str | None:
        code = repeated(self.code, min(self.process.timeout / 4, _MOST_SECONDS))
        given = (self._handed(make_photo(*shape), self.yuv) for shape in (_SMALL, self.shape))
        answers = (self.process.outputs(code, each) for each in given if each is not None)
        varying = next((each for each in answers if not isinstance(each, Failure)), ())
        return next((name for name in varying if name in self.first_outputs), None)

    def lines(self) -> list[Lines]:
        return [self.process.lines(self.code)] if self.pipeline.is_own_code else []

    def build(self) -> Build:
        return self.process.build(self.code, watched_libraries() | _ALSO_WATCHED)

    def resizing_libraries(self) -> list[str]:
        """Those that it was traced to resize with, and then the others that it has imported."""
        traced = (call.name.partition(":")[0] for call in self.pictures[self.main].calls_on(self.shape) if call.name)
        return list(dict.fromkeys([*traced, *self.build()["build"]]))

    def libraries(self) -> list[str]:
        """To rebuild it with: those that it has imported, the usual ones first."""
        imported = list(self.build()["build"])
        return [*(name for name in _USUAL_LIBRARIES if name in imported), *imported, *_USUAL_LIBRARIES]


class Shown(NamedTuple):
    """One picture that a side gave for one photo."""

    side: Side
    name: str
    output: Image

    @property
    def chain(self) -> Chain:
        return self.side.pictures[self.name].chain
