"""One pipeline of a command, with its process and the pictures among its outputs."""

import pickle
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from resizecheck.adapters import Code
from resizecheck.adapters.pipelines import TARGETS_TAKEN, Input, on_file, repeated, seeded, watched
from resizecheck.base.arrays import Image
from resizecheck.base.causes import Cause, CauseCode
from resizecheck.base.verdicts import Verdict
from resizecheck.base.wording import SENTENCES
from resizecheck.cases.from_code import Numbers
from resizecheck.cases.photos import make_photo
from resizecheck.cases.sample_files import SampleFile
from resizecheck.cases.sources import Source
from resizecheck.cases.targets import MASK
from resizecheck.cases.yuv import Planes, encoded, even
from resizecheck.checkers.pipelines.loading import as_frame, load
from resizecheck.judge.judgement import Failure
from resizecheck.oracles.caches import lazy
from resizecheck.pipelines.calls import ResizeCall
from resizecheck.pipelines.checking import Checked
from resizecheck.pipelines.finding.chains import LARGE, ChainFinder
from resizecheck.pipelines.finding.colours import flat
from resizecheck.pipelines.finding.file_habits import FileReading
from resizecheck.pipelines.finding.probing import PROBES
from resizecheck.pipelines.finding.randomness import random_steps, steady_chain
from resizecheck.pipelines.outputs import FEWEST_VALUES, Outputs, are_same, form_of, is_text, main_output, merit
from resizecheck.pipelines.picture import Picture
from resizecheck.pipelines.recipe import Chain, Recipe
from resizecheck.pipelines.steps.layout import AxisOrder, layout_of
from resizecheck.pipelines.steps.step import Shape
from resizecheck.pipelines.steps.yuv import Yuv
from resizecheck.pipelines.targets.geometry import Geometry
from resizecheck.pipelines.targets.placement import STAGE, Placement, Put
from resizecheck.pipelines.walk import Photo
from resizecheck.resizers.pipelines import Pipeline
from resizecheck.results import RecipeRecord
from resizecheck.runner.callers import Build, Lines
from resizecheck.runner.pipeline_process import PipelineProcess
from resizecheck.session.survey import watched_libraries

_MOST_PICTURES = 12
_REPEATS, _REPEATS_AT_A_FAULT, _MOST_DOUBTED = 40, 6, 3
_MOST_REPEATED = 60_000_000  # values, in all repeats of one call
_SMALL, _MOST_SECONDS = (67, 83), 5.0
_ALSO_WATCHED = {name: (name, (name,), "{}") for name in ("albumentations", "kornia", "timm", "transformers")}
_USUAL_LIBRARIES = ["pillow", "opencv"]
_ODD_FRAME = Failure(Verdict.UNSUPPORTED, Cause(CauseCode.UNSUPPORTED, ("a frame has an even height and width",)))
_UNKNOWN_YUV = (
    "no known matrix and range give the colours that it makes of a frame, as when input= names another layout"
)


class Answers(NamedTuple):
    """What one pipeline gives for one photo."""

    on_pixels: Outputs | Failure
    real: Outputs | Failure
    """On the picture's own file, for a pipeline that is given that. Otherwise the same."""


class Side:
    def __init__(self, process: PipelineProcess, pipeline: Pipeline, shapes: Sequence[Shape]) -> None:
        """`shapes` are the run's, for a pipeline that takes no others."""
        self.process, self._spare = process, shapes
        self.pipeline, self.shape, outputs = load(process, pipeline, shapes)
        assert self.pipeline.input is not None
        self.name, self.input = pipeline.name, self.pipeline.input
        self.code = self._plain_code = self.pipeline.code(self.input)
        self.numbers = process.numbers(self.code) if pipeline.is_own_code else Numbers([], [], [])
        self.alpha_planes: list[str] = []
        """The outputs that are the fourth channel of a picture, which is taken off it."""
        self._reading: Callable[[Outputs], Outputs] = self._without_alpha if self.input is Input.RGBA else dict
        self.first_outputs = self._reading(outputs)
        self.main = main_output(self.first_outputs, self.shape)
        """The name of its main picture."""
        self.varying: str | None = None
        """The name of an output that was seen to be random."""
        self.random_steps: dict[str, str] = {}
        """By stage, those that have a name."""
        self.optional: set[str] = set()
        """The outputs that only some images give."""
        self._doubted: set[Source] = set()
        self.takes_files = self.input in (Input.PATH, Input.PIL, Input.RGBA)
        self.on_files: dict[SampleFile, Answers] = {}
        self.readings: dict[SampleFile, FileReading] = {}
        self.other_stages: dict[str, str] = {}
        """In words, the stages of reading a file."""
        self.yuv: Yuv | None = None
        """What becomes of a photo on its way in, if a side of the run takes frames."""
        self.is_yuv_known = True
        self.targets: list[str] = []
        """Those that it is handed and returns."""
        self.placements: dict[str, dict[Put, Placement]] = {}
        self.geometries: dict[Shape, Geometry | None] = {}
        """Those that were measured."""

    def read_as(self, reading: Callable[[Outputs], Outputs]) -> None:
        """From now on its outputs are what this makes of them."""
        self._reading, self.first_outputs = reading, reading(self.first_outputs)
        self.main = main_output(self.first_outputs, self.shape)

    def _without_alpha(self, outputs: Outputs) -> Outputs:
        split = dict(outputs)
        for name, output in outputs.items():
            if not is_text(output) and (layout := layout_of(output)) and layout.channels == 4:
                alpha, axis = f"{name}.alpha".lstrip("."), -1 if layout.axes is AxisOrder.HWC else -3
                split[name], split[alpha] = np.split(output, [3], axis)
                self.alpha_planes = list(dict.fromkeys([*self.alpha_planes, alpha]))
        return split

    @lazy
    def wanted_targets(self) -> dict[str, bool]:
        """Those that it takes, each with whether it cannot do without."""
        found = self.process.outputs(Code(self.code.setup, TARGETS_TAKEN), np.zeros((1, 1), np.uint8))
        return {} if isinstance(found, Failure) else {name: bool(each) for name, each in found.items()}

    @property
    def named_targets(self) -> list[str]:
        """Those that it cannot do without, unless another output was chosen."""
        return [name for name, needs in self.wanted_targets.items() if needs and self.pipeline.output is None]

    def hand(self, names: Sequence[str]) -> list[str]:
        """From now on it gets those of these targets that it takes and returns."""
        self.targets, self.code = [], self._plain_code
        photo = make_photo(*self.shape)
        for name in names:
            self.code = self.pipeline.code(self.input, [*self.targets, name])
            outputs = self.run(photo)
            self.targets += (
                [] if isinstance(outputs, Failure) or name not in outputs or is_text(outputs[name]) else [name]
            )
        self.code = self.pipeline.code(self.input, self.targets)
        if (self.wanted_targets or self.yuv) and not isinstance(outputs := self.run(photo), Failure):
            self.first_outputs, self.main = outputs, main_output(outputs, self.shape)
        return self.targets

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
    def _own_yuv(self) -> Yuv | None:
        """While its steps are found, it gets the frames that it decodes right, or plain RGB."""
        return self.yuv.but(sent=self.yuv.coding) if self.yuv and self.pipeline.takes_frames else None

    def _probed(self, name: str, image: Image) -> Image | None:
        yuv = self._own_yuv
        if yuv and yuv.clips and image.min() == 255:  # coarse arithmetic gives white only for more than white
            yuv = yuv.but(sent=yuv.sent._replace(is_full=True))
        return _numbers(self._run(self.code, image, yuv), name)

    def calls(self, image: Image, *, keeps_pixels: bool = False) -> list[ResizeCall]:
        """Those of its picture, and not those of its mask."""
        given = self._handed(image, self._own_yuv)
        calls = [] if given is None else self.process.resize_calls(self._plain_code, given, keeps_pixels=keeps_pixels)
        return (self.wanted_targets.get(MASK) and [each for each in calls if not each.is_one_plane]) or calls

    def _read(self, outputs: Outputs | Failure) -> Outputs | Failure:
        return outputs if isinstance(outputs, Failure) else self._reading(outputs)

    @lazy
    def pictures(self) -> dict[str, Picture]:
        """By name, the main one first. A chosen output need not be a picture, and then has no steps."""
        shapes = dict.fromkeys(self.first_outputs, self.shape)
        outputs = {name: each for name, each in self.first_outputs.items() if each.size}
        if not isinstance(
            large := self.run(make_photo(*(size := even(LARGE) if self.yuv else LARGE))), Failure
        ):  # tiles may come only of a large image
            later = {name: each for name, each in large.items() if name not in outputs and each.size}
            self.optional, outputs, shapes = set(later), outputs | later, shapes | dict.fromkeys(later, size)
        others = [
            name
            for name in outputs
            if name not in (self.main, *self.wanted_targets) and self._follows(name, outputs[name], shapes[name])
        ]
        names = [self.main, *others][:_MOST_PICTURES]
        spare = [*map(even, PROBES)] if self.pipeline.takes_frames else []
        finders = (
            ChainFinder(partial(self._probed, name), self.calls, shapes[name], [*spare, *self._spare], self._own_yuv)
            for name in names
        )
        found = {name: Picture(finder, self.yuv) for name, finder in zip(names, finders, strict=True)}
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
            elif not self.is_yuv_known:
                picture.give_up(_UNKNOWN_YUV)
            elif name == self.main and not self._returns_a_picture:
                picture.give_up("this output is no picture, and is compared value by value")
        return found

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

    def libraries(self) -> list[str]:
        """To rebuild it with: those that it has imported, the usual ones first."""
        imported = list(self.build()["build"])
        return [*(name for name in _USUAL_LIBRARIES if name in imported), *imported, *_USUAL_LIBRARIES]

    def record(self, pinned: Recipe | None = None, targets: Mapping[str, str] = {}) -> RecipeRecord:
        """With the `pinned` recipe, nothing is fitted. `targets` has the words for each."""
        recipe = pinned or {name: each.described for name, each in self.pictures.items()}
        (main, chain), *others = recipe.items()
        said = {name: f"{form_of(each)}, compared value by value" for name, each in self.first_outputs.items()}
        said |= {name: each.obstacle or "; ".join(each.stages_in_words().values()) for name, each in others}
        said |= {name: f"{form_of(self.first_outputs[name])}, {words}" for name, words in targets.items()}
        said.pop(main, None)
        steps = chain.stages_in_words()
        if self.input is Input.MASK and "channels" in steps:
            steps["channels"] = "one plane of labels"
        of_targets = {STAGE: "; ".join(f"{name}: {words}" for name, words in targets.items())} if targets else {}
        stages = self.other_stages | steps | of_targets
        unconfirmed = list(dict.fromkeys(stage for each in recipe.values() for stage in each.unconfirmed))
        obstacles = [
            chain.obstacle,
            *(f"in the output {name}, {each.obstacle}" for name, each in others if each.obstacle),
        ]
        record = RecipeRecord(
            self.name,
            "; ".join(steps.values()),
            stages,
            unconfirmed,
            next(filter(None, obstacles), ""),
            input=self.input.value,
        )
        departures = [] if pinned else [each for picture in self.pictures.values() for each in picture.departures]
        code = "" if pinned or departures or self.input is Input.MASK else chain.source(self.libraries())
        measured = list(dict.fromkeys(stage for each in recipe.values() for stage in each.measured))
        record = replace(record, measured=measured, sources=[] if pinned else self._sources())
        return replace(record, code=code, departures=departures, output=main or None, other_outputs=said)

    def _sources(self) -> list[str]:
        calls = (call for shape in (self.shape, LARGE) for call in self.pictures[self.main].calls_on(shape))
        return list(dict.fromkeys(each.source for each in calls if each.source))


class Shown(NamedTuple):
    """One picture that a side gave for one photo."""

    side: Side
    name: str
    output: Image

    @property
    def chain(self) -> Chain:
        return self.side.pictures[self.name].chain


def _file(path: Path, shape: Shape) -> Image:
    return np.frombuffer(pickle.dumps((str(path.absolute()), shape), 4), np.uint8)


def _numbers(outputs: Outputs | Failure, name: str) -> Image | None:
    found = None if isinstance(outputs, Failure) else outputs.get(name)
    return None if found is None or is_text(found) or not found.size else found
