"""One pipeline of a command, with its process and the pictures among its outputs."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from resizecheck.adapters.pipelines import on_file, repeated
from resizecheck.base.arrays import Image
from resizecheck.base.causes import CauseCode
from resizecheck.base.wording import SENTENCES
from resizecheck.cases.from_code import Numbers
from resizecheck.cases.photos import Source, make_photo
from resizecheck.checkers.pipelines.loading import load
from resizecheck.judge.judgement import Failure
from resizecheck.oracles.caches import lazy
from resizecheck.pipelines.calls import ResizeCall
from resizecheck.pipelines.checking import Checked
from resizecheck.pipelines.finding.chains import LARGE
from resizecheck.pipelines.finding.colours import flat
from resizecheck.pipelines.finding.randomness import random_steps, steady_chain
from resizecheck.pipelines.outputs import FEWEST_VALUES, Outputs, are_same, form_of, is_text, main_output, merit
from resizecheck.pipelines.picture import Picture
from resizecheck.pipelines.recipe import Chain, Recipe
from resizecheck.pipelines.steps.step import Shape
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


class Side:
    def __init__(self, process: PipelineProcess, pipeline: Pipeline, shapes: Sequence[Shape]) -> None:
        """`shapes` are the run's, for a pipeline that takes no others."""
        self.process, self._spare = process, shapes
        self.pipeline, self._shape, self.first_outputs = load(process, pipeline, shapes)
        assert self.pipeline.input is not None
        self.name, self.code = pipeline.name, self.pipeline.code(self.pipeline.input)
        self.numbers = process.numbers(self.code) if pipeline.is_own_code else Numbers([], [], [])
        self.main = main_output(self.first_outputs, self._shape)
        """The name of its main picture."""
        self.varying: str | None = None
        """The name of an output that was seen to be random."""
        self.random_steps: dict[str, str] = {}
        """By stage, those that have a name."""
        self._reading: Callable[[Outputs], Outputs] = dict
        self.optional: set[str] = set()
        """The outputs that only some images give."""
        self._doubted: set[Source] = set()

    def read_as(self, reading: Callable[[Outputs], Outputs]) -> None:
        """From now on its outputs are what this makes of them."""
        self._reading, self.first_outputs = reading, reading(self.first_outputs)
        self.main = main_output(self.first_outputs, self._shape)

    def run(self, image: Image) -> Outputs | Failure:
        return self._read(self.process.outputs(self.code, image))

    def run_on_file(self, file: Path, shape: Shape) -> Outputs | Failure:
        path = np.frombuffer(os.fsencode(file.absolute()), np.uint8)
        return self._read(self.process.outputs(on_file(self.code), path, shape))

    def output(self, name: str, image: Image) -> Image | None:
        """None if the call fails, or has no numbers under this name."""
        found = None if isinstance(outputs := self.run(image), Failure) else outputs.get(name)
        return None if found is None or is_text(found) or not found.size else found

    def calls(self, image: Image, *, keeps_pixels: bool = False) -> list[ResizeCall]:
        return self.process.resize_calls(self.code, image, keeps_pixels=keeps_pixels)

    def _read(self, outputs: Outputs | Failure) -> Outputs | Failure:
        return outputs if isinstance(outputs, Failure) else self._reading(outputs)

    @lazy
    def pictures(self) -> dict[str, Picture]:
        """By name, the main one first. A chosen output need not be a picture, and then has no steps."""
        shapes = dict.fromkeys(self.first_outputs, self._shape)
        outputs = {name: each for name, each in self.first_outputs.items() if each.size}
        if not isinstance(large := self.run(make_photo(*LARGE)), Failure):  # tiles may come only of a large image
            later = {name: each for name, each in large.items() if name not in outputs and each.size}
            self.optional, outputs, shapes = set(later), outputs | later, shapes | dict.fromkeys(later, LARGE)
        others = [name for name in outputs if name != self.main and self._follows(name, outputs[name], shapes[name])]
        names = [self.main, *others][:_MOST_PICTURES]
        found = {name: Picture(partial(self.output, name), self.calls, shapes[name], self._spare) for name in names}
        repeats = min(_REPEATS, _MOST_REPEATED // sum(each.size for each in self.first_outputs.values()) + 2)
        self.varying = self._varying(make_photo(*self._shape), repeats, self.first_outputs)
        if self.varying == self.main:
            run = partial(self.output, self.main)
            if random := random_steps(run, self.calls, self._shape):
                self.random_steps, trace = random, partial(self.calls, keeps_pixels=True)
                found[self.main].settle_on(steady_chain(run, trace, self._shape, random))
        self.varying = self._varying_rarely() if self.varying is None else self.varying
        for name, picture in found.items():
            if self.varying is not None and not (self.random_steps and name == self.main):
                picture.give_up(SENTENCES[CauseCode.RANDOM])
            elif name == self.main and not self._returns_a_picture:
                picture.give_up("this output is no picture, and is compared value by value")
        return found

    @lazy
    def _returns_a_picture(self) -> bool:
        return self.pipeline.output is None or self._follows(self.main, self.first_outputs[self.main], self._shape)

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
        answers = (self.process.outputs(code, make_photo(*shape)) for shape in (_SMALL, self._shape))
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

    def record(self, pinned: Recipe | None = None) -> RecipeRecord:
        """With the `pinned` recipe, nothing is fitted."""
        recipe = pinned or {name: each.described for name, each in self.pictures.items()}
        (main, chain), *others = recipe.items()
        said = {name: f"{form_of(each)}, compared value by value" for name, each in self.first_outputs.items()}
        said |= {name: each.obstacle or "; ".join(each.stages_in_words().values()) for name, each in others}
        said.pop(main, None)
        stages = chain.stages_in_words()
        unconfirmed = list(dict.fromkeys(stage for each in recipe.values() for stage in each.unconfirmed))
        obstacles = [
            chain.obstacle,
            *(f"in the output {name}, {each.obstacle}" for name, each in others if each.obstacle),
        ]
        record = RecipeRecord(
            self.name, "; ".join(stages.values()), stages, unconfirmed, next(filter(None, obstacles), "")
        )
        departures = [] if pinned else [each for picture in self.pictures.values() for each in picture.departures]
        code = "" if pinned or departures else chain.source(self.libraries())
        measured = list(dict.fromkeys(stage for each in recipe.values() for stage in each.measured))
        record = replace(record, measured=measured, sources=[] if pinned else self._sources())
        return replace(record, code=code, departures=departures, output=main or None, other_outputs=said)

    def _sources(self) -> list[str]:
        calls = (call for shape in (self._shape, LARGE) for call in self.pictures[self.main].calls_on(shape))
        return list(dict.fromkeys(each.source for each in calls if each.source))
