"""Gets a job's outputs, many images at a time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import compress
from operator import not_
from types import MappingProxyType

from resizecheck.base.arrays import Image
from resizecheck.bulk.outcomes import Outcomes, Stored
from resizecheck.cases import Case
from resizecheck.judge.judgement import Failure
from resizecheck.oracles.caches import forget_all
from resizecheck.oracles.input_image import InputFormat, InputImage, SharedWork
from resizecheck.oracles.oracle import Oracle
from resizecheck.reference.integer_model import IntegerModel
from resizecheck.resizers.subject import Program
from resizecheck.runner.batches import Batch, FormatGroup, batches
from resizecheck.runner.job import Job
from resizecheck.runner.processes import Processes

_LONG = 300

SubjectOutputs = list[tuple[Oracle, Image | Failure]]
"""Each subject's oracle and outcome on one image."""


class Calls:
    def __init__(self, processes: Processes, job: Job) -> None:
        self._processes, self.job = processes, job
        self.names = [subject.resizer.name for subject in job.subjects]
        self._program, self.models = cache(self._new_program), cache(self._models)

    def programs(self, format: InputFormat) -> list[Program]:
        return [self._program(number, format) for number in range(len(self.job.subjects))]

    def _new_program(self, number: int, format: InputFormat) -> Program:
        program = self.job.subjects[number].program(format)
        return program if self.job.ledger else program.without_known_bugs()

    def _models(self, format: InputFormat) -> list[tuple[int, int, IntegerModel]]:
        """For each promise that has one: the comparison's number, the subject's number, and the model."""
        own = [(number, first) for number, (first, second) in enumerate(self.job.comparisons) if second is None]
        return [(number, first, model) for number, first in own if (model := self._program(first, format).model)]

    def outputs(self, cases: Sequence[Case]) -> Iterator[tuple[InputImage, SubjectOutputs]]:
        for batch in batches(self.job, cases, len(self.job.subjects)):
            outcomes = self.outcomes(batch)
            for place, image in enumerate(batch):
                with self.turn_of(image, outcomes, place) as outputs:
                    yield image, outputs

    def outcomes(self, batch: Batch, called: Mapping[int, Outcomes] = MappingProxyType({})) -> list[Outcomes]:
        """Each subject's outcomes on the batch. `called` has those that need no call."""
        # Resizer by resizer: a library whose code is still in the processor's cache is much faster.
        return [called.get(number) or self.outcomes_of(number, batch) for number in range(len(self.job.subjects))]

    def outcomes_of(self, number: int, batch: Batch) -> Outcomes:
        items: dict[int, Stored] = {}
        blocks: list[bytearray] = []
        for group in batch.groups:
            items.update(zip(group.places, self._each(number, group, blocks), strict=True))
        return Outcomes(list(map(items.__getitem__, range(len(batch)))), blocks)

    @contextmanager
    def turn_of(self, image: InputImage, outcomes: Sequence[Outcomes], place: int) -> Iterator[SubjectOutputs]:
        """The outputs of the batch's image at this place. Afterwards, what has been worked out for it is let go."""
        yield [
            (program.oracle, own.at(place)) for program, own in zip(self.programs(image.format), outcomes, strict=True)
        ]
        image.shared = SharedWork()
        is_last = image.format[:2] == (self.job.dtypes[-1], self.job.channels[-1])
        if is_last and max(*image.case.shape, *image.case.rough_size) > _LONG:
            forget_all()

    def one(self, number: int, image: InputImage, pixels: Image, gradient: Image | None = None) -> Image | Failure:
        """Calls one subject on pixels of the image's format; with `gradient`, its backward pass."""
        program = self._program(number, image.format if gradient is None else image.format.for_gradient)
        if refusal := program.refusal_of(image):
            return Failure.unsupported(refusal)
        caller = self._processes.for_case(self.job.subjects[number].resizer, program.code, image.case)
        return caller.call(program.code, pixels, image.case, gradient)

    def _each(self, number: int, group: FormatGroup, blocks: list[bytearray]) -> list[Stored]:
        program = self._program(number, group.format)
        refusals = program.refusals_of(group.cases, group.format)
        outcomes: list[Stored] = []
        images, cases = group.pixels, group.cases
        if any(refusals):
            are_taken = list(map(not_, refusals))
            images, cases = list(compress(images, are_taken)), list(compress(cases, are_taken))
        if cases:
            caller = self._processes.for_case(self.job.subjects[number].resizer, program.code, cases[0])
            outcomes = caller.call_each(program.code, images, cases, blocks)
        if len(cases) == len(refusals):
            return outcomes
        called, refused = iter(outcomes), cache(Failure.unsupported)
        return [refused(refusal) if refusal else next(called) for refusal in refusals]
