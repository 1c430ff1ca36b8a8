"""The pipelines of one command, each with its process and its recipe."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from resizecheck.base.arrays import Image
from resizecheck.base.result_parts import Unavailable
from resizecheck.cases.photos import spell_shape
from resizecheck.judge.judgement import Failure
from resizecheck.ledger import LEDGER
from resizecheck.pipelines.checking import Checked, check
from resizecheck.pipelines.describing import stages_in_words
from resizecheck.pipelines.fitting import RANDOM, Fitted, fit_recipe, is_random
from resizecheck.pipelines.predicting import Photo
from resizecheck.pipelines.rebuilding import source_of
from resizecheck.pipelines.recipe import Recipe
from resizecheck.pipelines.sizing import Shape
from resizecheck.resizers.pipelines import Pipeline
from resizecheck.resizers.resizer import Resizer
from resizecheck.results import Command, KnownBugRecord, RecipeRecord, ResizerRecord, Results, Row
from resizecheck.runner.callers import Build
from resizecheck.runner.pipeline_process import PipelineProcess
from resizecheck.session.options import Progress, RunSettings
from resizecheck.session.pipeline_loading import NotUsableError, load
from resizecheck.session.session import environment_with, locate
from resizecheck.session.survey import watched_libraries

Answer = TypeVar("Answer")

_MOST_REFITS, _REPEATS = 3, 6
_ALSO_WATCHED = {name: (name, (name,), "{}") for name in ("albumentations", "kornia", "timm", "transformers")}
_USUAL_LIBRARIES = ["pillow", "opencv"]


class Side:
    """One pipeline. Its recipe is fitted when it is first asked for."""

    def __init__(self, process: PipelineProcess, pipeline: Pipeline, shapes: Sequence[Shape]) -> None:
        self.process, self._spare = process, shapes
        self.pipeline, self._shape = load(process, pipeline, shapes)
        assert self.pipeline.input is not None
        self.name, self.code = pipeline.name, self.pipeline.code(self.pipeline.input)
        self._fitted: Fitted | None = None
        self._missed: list[Shape] = []
        self._refits = 0

    @property
    def fitted(self) -> Fitted:
        self._fitted = self._fitted or fit_recipe(self._image_from, self._shape, self._spare)
        return self._fitted

    @property
    def recipe(self) -> Recipe:
        return self.fitted.recipe

    def run(self, image: Image) -> Image | Failure:
        return self.process.call(self.code, image)

    def checked(self, photo: Photo, output: Image) -> Checked:
        """A size may reach a rule that no probe did, such as a high cap. Then one recipe has to serve it and them."""
        found = check(self.recipe, photo, output)
        if not found.fault or found.fault.known or self.recipe.unconfirmed or self._refits == _MOST_REFITS:
            return found
        self._refits += 1
        if is_random(self._image_from, photo.pixels, _REPEATS, output):
            self._fitted = self.fitted._replace(recipe=RANDOM)
            return check(RANDOM, photo, output)
        again = fit_recipe(self._image_from, self._shape, self._spare, [*self._missed, photo.shape])
        if (better := check(again.recipe, photo, output)).fault:
            return found
        self._fitted = again
        self._missed.append(photo.shape)
        return better

    def build(self) -> Build:
        return self.process.build(self.code, watched_libraries() | _ALSO_WATCHED)

    def libraries(self) -> list[str]:
        """To rebuild it with: those that it has imported, the usual ones first."""
        imported = list(self.build()["build"])
        return [*(name for name in _USUAL_LIBRARIES if name in imported), *imported, *_USUAL_LIBRARIES]

    def record(self) -> RecipeRecord:
        return record_of(self.name, self.recipe, source_of(self.recipe, self.libraries()))

    def _image_from(self, image: Image) -> Image | None:
        output = self.run(image)
        return None if isinstance(output, Failure) else output


def record_of(name: str, recipe: Recipe, code: str = "") -> RecipeRecord:
    stages = {stage.value: words for stage, words in stages_in_words(recipe).items()}
    unconfirmed = [stage.value for stage in recipe.unconfirmed]
    return RecipeRecord(name, "; ".join(stages.values()), stages, unconfirmed, recipe.obstacle, code)


@dataclass
class PipelineSession:
    threads: ThreadPoolExecutor
    progress: Progress | None
    sides: list[Side] = field(default_factory=list)
    unavailable: list[Unavailable] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    done: int = 0

    def on_each(self, work: Callable[[Side], Answer]) -> list[Answer]:
        """Side by side."""
        return list(self.threads.map(work, self.sides))

    def advance(self, total: int) -> None:
        """One more of that many images is done."""
        self.done += 1
        if self.progress:
            self.progress(self.done, total)

    def results(
        self,
        command: Command,
        rows: Sequence[Row],
        shapes: Sequence[Shape],
        records: Sequence[RecipeRecord] | None = None,
    ) -> Results:
        sides = self.sides if rows else []
        records = [side.record() for side in sides] if records is None else records
        cases: dict[str, Any] = {"cases": list(map(spell_shape, shapes)), "dtypes": ["uint8"], "channels": [3]}
        fired = {key for row in rows for finding in row.findings for key in finding.known_bugs}
        return Results(
            command=command.value,
            environment=environment_with({side.name: side.build() for side in sides}),
            settings={"sizes": None, "square": False, "scales": [], **cases, "ledger": True},
            resizers=[
                ResizerRecord(side.name, side.pipeline.library, "pipeline", record.summary, fitted=True)
                for side, record in zip(sides, records, strict=True)
            ],
            results=list(rows),
            unavailable=list(self.unavailable),
            known_bugs=[KnownBugRecord(bug.key, bug.title, bug.hits, bug.link) for bug in LEDGER if bug.key in fired],
            warnings=list(dict.fromkeys(self.warnings)),
            recipes=list(records),
        )


@contextmanager
def start_pipelines(
    pipelines: Sequence[Resizer], shapes: Sequence[Shape], running: RunSettings
) -> Iterator[PipelineSession]:
    """Those that cannot run are among the session's `unavailable`."""

    def opened(process: PipelineProcess, pipeline: Resizer) -> Side | Unavailable:
        assert isinstance(pipeline, Pipeline)
        try:
            return Side(process, pipeline, shapes)
        except NotUsableError as error:
            return Unavailable(pipeline.name, str(error), asked=True)

    located = locate(pipelines, running)
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1, "blas"))  # the pipelines' processes need the other cores
        stack.enter_context(np.errstate(all="ignore"))  # NaN in an output is a finding, not a warning
        threads = stack.enter_context(
            ThreadPoolExecutor(running.jobs or 2, initializer=lambda: np.seterr(all="ignore"))
        )
        processes = [stack.enter_context(closing(PipelineProcess(running.timeout, each.python))) for each in located]
        # A callable is also called in this process, and there only by the thread that gave it.
        run_all = map if any(each.local for each in located) else threads.map
        found = list(run_all(opened, processes, located))
        sides = [each for each in found if isinstance(each, Side)]
        session = PipelineSession(threads, running.progress, sides)
        yield replace(session, unavailable=[each for each in found if isinstance(each, Unavailable)])
