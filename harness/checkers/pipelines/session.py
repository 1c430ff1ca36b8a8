"""The pipelines of one command, each with its process and its recipe."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import count, permutations
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any, TypeVar, cast

import numpy as np
from threadpoolctl import threadpool_limits

from resizecheck.base.result_parts import Unavailable
from resizecheck.cases.photos import spell_shape
from resizecheck.cases.sample_files import SampleFile
from resizecheck.cases.sources import Source, shapes_among
from resizecheck.checkers.pipelines.agreeing import agree_on_frames, agree_on_targets
from resizecheck.checkers.pipelines.loading import NotUsableError
from resizecheck.checkers.pipelines.records import record_of
from resizecheck.checkers.pipelines.side import Side
from resizecheck.checkers.pipelines.targets import note_placements
from resizecheck.pipelines.outputs import paired
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps.step import Shape
from resizecheck.resizers.pipelines import Pipeline
from resizecheck.resizers.resizer import Resizer
from resizecheck.results import Command, RecipeRecord, ResizerRecord, Results, Row
from resizecheck.runner.pipeline_process import PipelineProcess
from resizecheck.session.coverage import coverage_of
from resizecheck.session.ledger_records import bug_records
from resizecheck.session.options import Progress, RunSettings
from resizecheck.session.session import environment_with, locate

Answer = TypeVar("Answer")

_USUAL_CALLS = 200  # to find the steps of one side


class RefittedError(Exception):
    """A recipe has changed during a pass that needs the same one on all inputs."""


@dataclass
class PipelineSession:
    threads: ThreadPoolExecutor
    progress: Progress | None
    folder: Path
    """For the generated files. It is removed with the session."""
    sides: list[Side] = field(default_factory=list)
    unavailable: list[Unavailable] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    done: int = 0
    covered: set[Shape] = field(default_factory=set)
    """The sizes on which outputs were compared or recorded."""
    held_to: list[Chain] | None = None
    """The sides' chains, during a pass that needs the same ones on all inputs."""
    _has_presumed: bool = False
    _writing: Lock = field(default_factory=Lock)

    @property
    def chains(self) -> list[Chain]:
        return [picture.chain for side in self.sides for picture in side.pictures.values()]

    @property
    def main(self) -> str:
        """The name that findings have for the sides' main pictures."""
        return next(filter(None, (side.main for side in self.sides)), "")

    def on_each(self, work: Callable[[Side], Answer]) -> list[Answer]:
        """The work is done on all sides at once."""
        return list(self.threads.map(work, self.sides))

    def path_of(self, file: SampleFile) -> Path:
        """It is written when it is first asked for."""
        path = self.folder / f"{spell_shape(file.shape)}_{file.name}"
        with self._writing:
            if not path.exists():
                path.write_bytes(file.contents().data)
        return path

    def hand_out_targets(self) -> None:
        self.warnings += agree_on_targets(self.sides)

    def fit(self) -> None:
        """Finds each side's steps. A picture that is not explained is then tried with its partner's."""
        if self.progress:
            self.progress(0, 1)
        with self._showing_calls():
            recipes = self.on_each(lambda side: side.recipe)
        if len(self.sides) == 2 and not self._has_presumed:
            self._has_presumed = True
            for names in paired(recipes[0], recipes[1], (self.sides[0].main, self.sides[1].main)):
                pictures = [
                    side.pictures[name] for side, name in zip(self.sides, names, strict=True) if name is not None
                ]
                for own, other in permutations(pictures, 2):
                    own.presume(other.chain)
        for side in (each for each in self.sides if not each.placements):
            note_placements(side)

    @contextmanager
    def _showing_calls(self) -> Iterator[None]:
        """A program that starts anew for each image may be probed for minutes."""
        progress, calls = self.progress or (lambda done, total: None), count(1)
        processes = [side.process for side in self.sides if side.code.is_program]
        for each in processes:
            each.on_call = lambda: progress(done := next(calls), max(done + 10, _USUAL_CALLS * len(processes)))
        try:
            yield
        finally:
            for each in processes:
                each.on_call = lambda: None

    def advance(self, total: int) -> None:
        """One more of that many images is done."""
        if self.held_to and self.held_to != self.chains:
            raise RefittedError
        self.done += 1
        if self.progress:
            self.progress(self.done, total)

    def results(
        self,
        command: Command,
        rows: Sequence[Row],
        sources: Iterable[Source],
        records: Sequence[RecipeRecord] | None = None,
    ) -> Results:
        sides = self.sides if rows else []
        records = list(map(record_of, sides)) if records is None else records
        shapes = shapes_among(sources)
        cases: dict[str, Any] = {"cases": list(map(spell_shape, shapes)), "dtypes": ["uint8"], "channels": [3]}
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
            known_bugs=bug_records(rows, ()),
            warnings=list(dict.fromkeys(self.warnings)),
            recipes=list(records),
            coverage=[each for side in sides for each in coverage_of(side.name, self.covered, side.lines())],
        )


@contextmanager
def start_pipelines(
    pipelines: Sequence[Resizer], shapes: Sequence[Shape], running: RunSettings
) -> Iterator[PipelineSession]:
    """The pipelines that cannot run are among the session's `unavailable`."""

    flaws: list[Unavailable] = []

    def opened(process: PipelineProcess, pipeline: Resizer) -> Side | Unavailable:
        usable, flaw = pipeline.inspected()
        if usable is None:
            return Unavailable(pipeline.name, str(flaw), asked=True)
        flaws.extend([Unavailable(pipeline.name, flaw, asked=True)] if flaw else [])
        try:
            return Side(process, cast(Pipeline, pipeline), shapes)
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
        agree_on_frames(sides)
        session = PipelineSession(threads, running.progress, Path(stack.enter_context(TemporaryDirectory())), sides)
        yield replace(session, unavailable=[*flaws, *(each for each in found if isinstance(each, Unavailable))])
