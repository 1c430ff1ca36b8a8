"""A job's images, many at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from resizecheck.base.arrays import Image
from resizecheck.cases import Case
from resizecheck.oracles.caches import lazy
from resizecheck.oracles.input_image import InputFormat, InputImage
from resizecheck.runner.job import Job
from resizecheck.runner.processes import starts_processes

_BATCH_VALUES, _HELD_VALUES = 2_000_000, 20_000_000
_ROOM_IN_TEAMS = 3  # longer batches are faster, and a worker that has half the frameworks has the memory for them
_HELD_VALUES_ASIDE = 100_000_000  # there each batch imports every library again


class FormatGroup(NamedTuple):
    """Images of one format, of which all or none are empty. So one piece of code in one process resizes them."""

    format: InputFormat
    places: list[int]
    """The place of each image in its batch."""
    pixels: list[Image]
    cases: list[Case]


class Batch(list[InputImage]):
    @lazy
    def groups(self) -> list[FormatGroup]:
        places: dict[tuple[InputFormat, bool], list[int]] = defaultdict(list)
        for place, image in enumerate(self):
            places[image.format, image.is_empty].append(place)
        return [
            FormatGroup(format, own, [self[place].pixels for place in own], [self[place].case for place in own])
            for (format, _), own in places.items()
        ]


def batches(job: Job, cases: Sequence[Case], subjects: int, *, in_teams: bool = False) -> Iterator[Batch]:
    """The job's images, as many at a time as leave room for the outputs of that many subjects."""
    held = _HELD_VALUES_ASIDE if starts_processes(cases) else _HELD_VALUES
    most = min(_BATCH_VALUES, held // max(subjects, 1)) * (_ROOM_IN_TEAMS if in_teams else 1)
    total = sum(case.pixels for case in cases) * len(job.dtypes) * sum(job.channels)
    most = total // (total // most + 1) + 1  # the same number of batches, but of equal length
    batch, values = Batch(), 0
    for case, dtype, channels in product(cases, job.dtypes, job.channels):
        batch.append(InputImage.generated(case, dtype, channels))
        values += case.pixels * channels
        if values >= most:
            yield batch
            batch, values = Batch(), 0
    if batch:
        yield batch
