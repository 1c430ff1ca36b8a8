"""Running resizers to make their pins."""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

import numpy as np

from resizecheck.base.arrays import Indices
from resizecheck.base.verdicts import counts_in_order
from resizecheck.cases import Case
from resizecheck.oracles.input_image import InputFormat
from resizecheck.pins.behaviour import Behaviour
from resizecheck.pins.digests import WIDTHS, Digests
from resizecheck.pins.examining import Recorded, examine
from resizecheck.pins.packing import pack_behaviours
from resizecheck.pins.pin import Pin, PinnedDtype, Unit, label, units_of
from resizecheck.pins.store import pins_text
from resizecheck.resizers.subject import Subject
from resizecheck.runner.calling import Calls
from resizecheck.runner.chunks import chunks, over_chunks
from resizecheck.runner.job import Job
from resizecheck.runner.processes import Processes
from resizecheck.runner.tasks import task
from resizecheck.session.session import Session

_SMALL_SAMPLES = 8
_SIZE_LIMIT = 480_000
_BYTES_PER_BIT = 1.03 / 6  # base64, and the quotes and indent of its lines


class _Column:
    """One resizer's records for one dtype, kept small: a sweep has over a million."""

    def __init__(self) -> None:
        self.digests: list[Indices] = []
        self.behaviours: list[Behaviour] = []
        self.verdicts: Counter[str] = Counter()
        self.samples: dict[int, list[float]] = {}
        self.only_picks = True
        self._shared: dict[Behaviour, Behaviour] = {}

    def extend(self, records: Sequence[Recorded]) -> None:
        for number, each in enumerate(records, len(self.behaviours)):
            self.behaviours.append(self._shared.setdefault(each.behaviour, each.behaviour))
            if each.sample is not None:
                self.samples[number] = each.sample
        self.digests.append(np.array([each.digest for each in records], np.int64))
        self.verdicts.update(each.verdict for each in records)
        self.only_picks &= all(each.only_picks for each in records)


def record_pins(session: Session, names: Sequence[str], earlier: Mapping[str, Pin]) -> list[Pin]:
    """A pin for each of the run's subjects, under these names."""
    selection, units = session.selection, units_of(session.selection)
    job, sampled, advance = session.job(), _sampled(units), session.counter(len(session.cases))
    columns: dict[tuple[int, str], _Column] = defaultdict(_Column)
    for answer in over_chunks(
        session.pool, job, chunks(session.cases), advance, lambda c: task(_record, job, c, sampled)
    ):
        for key, records in answer.items():
            columns[key].extend(records)

    def pins_with(width: int) -> dict[str, Pin]:
        pins = {}
        for number, (name, subject) in enumerate(zip(names, session.subjects, strict=True)):
            # A pin that is recorded again keeps its width, so that its lines change only where it does.
            old = earlier[name].dtypes if name in earlier and earlier[name].selection == selection else {}
            dtypes = {
                dtype: _pinned(
                    subject, dtype, columns[number, dtype], units, (dtype in old and old[dtype].digests.width) or width
                )
                for dtype in selection.dtypes
            }
            pins[name] = replace(drafts[number], dtypes=dtypes)
        return pins

    libraries = session.builds()
    drafts = [
        Pin(
            name,
            selection,
            libraries[subject.resizer.library_name],
            {},
            pack_behaviours({dtype: columns[number, dtype].behaviours for dtype in selection.dtypes}, units),
            is_object=not subject.resizer.loads_by_name,
        )
        for number, (name, subject) in enumerate(zip(names, session.subjects, strict=True))
    ]
    room = _SIZE_LIMIT - len(pins_text(pins_with(0)))
    cost = _BYTES_PER_BIT * len(units) * sum(not column.only_picks for column in columns.values())
    return list(pins_with(next((width for width in WIDTHS if width * cost <= room), WIDTHS[-1])).values())


def _record(
    processes: Processes, job: Job, cases: Sequence[Case], sampled: Container[Unit]
) -> dict[tuple[int, str], list[Recorded]]:
    """By subject and dtype."""
    records = defaultdict(list)
    for image, outputs in Calls(processes, job).outputs(cases):
        for number, output in enumerate(outputs):
            records[number, image.dtype].append(examine(image, *output, sampled))
    return records


def _sampled(units: Sequence[Unit]) -> frozenset[Unit]:
    """The smallest cases that have something to resize and a few larger ones, with one channel count."""
    channels = min(count for _, count in units)
    cases = sorted({case for case, _ in units}, key=lambda case: (max(case.shape) <= 1, case.pixels, str(case)))
    changing = [case for case in cases if case.shape != case.size] or cases
    square = [case for case in changing if min(*case.shape, *case.rough_size) > 1][:3]
    larger = [changing[len(changing) * eighths // 8] for eighths in (1, 2, 3, 4)]
    return frozenset((case, channels) for case in [*list(dict.fromkeys(square + changing))[:_SMALL_SAMPLES], *larger])


def _pinned(subject: Subject, dtype: str, column: _Column, units: Sequence[Unit], width: int) -> PinnedDtype:
    convention, by_scale = subject.convention(InputFormat(dtype)), subject.convention(InputFormat(dtype, by_scale=True))
    in_order = sorted(column.samples, key=lambda number: (units[number][0].pixels, label(units[number])))
    return PinnedDtype(
        verdicts=counts_in_order(column.verdicts),
        convention=convention,
        scale_convention=by_scale if by_scale != convention and any(case.scale for case, _ in units) else None,
        samples={label(units[number]): column.samples[number] for number in in_order},
        digests=Digests.of(np.concatenate(column.digests), 0 if column.only_picks else width),
    )
