"""Records the pins of resizers."""

from collections import ChainMap, Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from resizecheck.base.arrays import Indices
from resizecheck.base.causes import Cause
from resizecheck.base.result_parts import Unavailable
from resizecheck.base.verdicts import Verdict, counts_in_order
from resizecheck.cases import Case
from resizecheck.cases.selection import Selection
from resizecheck.checkers.requests import Pinning
from resizecheck.oracles.input_image import InputFormat
from resizecheck.pins.behaviour import Behaviour
from resizecheck.pins.coverage import covers, widened
from resizecheck.pins.digests import WIDTHS, Digests
from resizecheck.pins.examining import Recorded, examine
from resizecheck.pins.gaps import fewer_cases, gaps_of, loss_from
from resizecheck.pins.naming import pin_name
from resizecheck.pins.packing import Unit, pack_behaviours, unpacked_lines
from resizecheck.pins.pin import Pin
from resizecheck.pins.store import Pins, pins_text
from resizecheck.pins.sweeps import PinnedDtype, PinnedSweep, SweepPin, label, units_of
from resizecheck.resizers.resizer import Resizer
from resizecheck.resizers.subject import Subject
from resizecheck.results import PROMISE, Command, Results, Row
from resizecheck.runner.calling import Calls
from resizecheck.runner.job import Job
from resizecheck.runner.processes import Processes
from resizecheck.runner.tasks import task
from resizecheck.session.options import Options, chooses_cases, split_options, with_everyday_cases, with_own_cases
from resizecheck.session.session import Session, start

_SMALL_SAMPLES = 8
_SIZE_LIMIT = 480_000
_BYTES_PER_BIT = 1.03 / 6  # base64, and the quotes and indent of its lines


def record(subjects: Mapping[str, Resizer], options: Options, asked: Pinning) -> tuple[list[Results], list[SweepPin]]:
    path, earlier, keep_cases = asked
    groups: dict[Selection, list[Resizer]] = defaultdict(list)
    for name, resizer in subjects.items():
        cases = _cases_for(resizer, earlier.get(name), options, keep_cases=keep_cases)
        groups[cases].append(replace(resizer, for_drift=True))
    parts, recorded = list[Results](), list[SweepPin]()
    for cases, members in groups.items():
        with start(members, cases, split_options(options)[1]) as session:
            session, made, warnings = _record_group(session, path, earlier)
            recorded += made
            rows = [
                Row(each.name, PROMISE, dtype, sum(pinned.verdicts.values()), pinned.verdicts, [])
                for each in made
                for dtype, pinned in each.held.dtypes.items()
            ]
            results = session.results(Command.PIN, rows)
            parts.append(replace(results, warnings=results.warnings + warnings))
    return parts, recorded


def _cases_for(resizer: Resizer, earlier: SweepPin | None, options: Options, *, keep_cases: bool) -> Selection:
    first_time = with_everyday_cases([resizer], with_own_cases([resizer], options))
    asked, new = (split_options(each)[0] for each in (options, first_time))
    if earlier is None:
        return new
    kept = earlier.held.selection
    if kept.has_everyday_cases and resizer.is_own_code:
        kept = kept.with_everyday_cases(large=True)
    if not chooses_cases(options) or earlier.held.selection == asked:
        return kept
    if not keep_cases or gaps_of(earlier).refusal:
        return new
    return kept if covers(kept, asked) else widened(kept, new)


def _record_group(session: Session, path: Path, earlier: Pins) -> tuple[Session, list[SweepPin], list[str]]:
    """The pins, and warnings. One that would hold too few pixels is refused, since its test could not fail."""
    session = session.with_cases_from_code().with_conventions()
    made, warnings = [], []
    names = [pin_name(subject.resizer, path, earlier) for subject in session.subjects]
    for each, failures in _record_pins(session, names, earlier):
        refusal, warning = gaps_of(each, failures)
        if refusal := loss_from(earlier.get(each.name), each, failures) or refusal:
            session = session.with_unavailable(Unavailable(each.name, refusal, asked=True))
        else:
            made.append(each)
            warnings += [warning] if warning else []
            if (old := earlier.get(each.name)) and not covers(each.held.selection, old.held.selection):
                warnings.append(fewer_cases(each.name))
    return session, made, warnings


class _Column:
    """One resizer's records for one dtype, kept small: a sweep has over a million."""

    def __init__(self) -> None:
        self.digests: list[Indices] = []
        self.behaviours: list[Behaviour] = []
        self.verdicts: Counter[str] = Counter()
        self.samples: dict[int, list[float]] = {}
        self.only_picks = True
        self.failures: dict[Verdict, Cause] = {}
        self._shared: dict[Behaviour, Behaviour] = {}

    def extend(self, records: Sequence[Recorded]) -> None:
        for number, each in enumerate(records, len(self.behaviours)):
            self.behaviours.append(self._shared.setdefault(each.behaviour, each.behaviour))
            if each.sample is not None:
                self.samples[number] = each.sample
            if each.failure:
                self.failures.setdefault(*each.failure)
        self.digests.append(np.array([each.digest for each in records], np.int64))
        self.verdicts.update(each.verdict for each in records)
        self.only_picks &= all(each.only_picks for each in records)


def _record_pins(
    session: Session, names: Sequence[str], earlier: Pins
) -> list[tuple[SweepPin, Mapping[Verdict, Cause]]]:
    """A pin for each of the run's subjects, under these names, with an example of each way in which it failed."""
    selection, units = session.selection, units_of(session.selection)
    job, sampled = session.job(), _sampled(units)
    columns: dict[tuple[int, str], _Column] = defaultdict(_Column)
    for answer in session.over_cases(job, session.cases, lambda chunk: task(_record, job, chunk, sampled)):
        for key, records in answer.items():
            columns[key].extend(records)

    libraries, drafts = session.builds(), []
    for number, (name, subject) in enumerate(zip(names, session.subjects, strict=True)):
        packed = pack_behaviours({dtype: columns[number, dtype].behaviours for dtype in selection.dtypes}, units)
        build = libraries[subject.resizer.library_name]
        # Another build of zlib packs the same lines into other bytes, and that is no change.
        if name in earlier and unpacked_lines(before := earlier[name].held.packed_behaviours) == unpacked_lines(packed):
            packed = before
        drafts.append(Pin(name, build, PinnedSweep(selection, {}, packed), is_object=not subject.resizer.loads_by_name))

    def pins_with(width: int) -> dict[str, SweepPin]:
        pins = {}
        for number, (name, subject) in enumerate(zip(names, session.subjects, strict=True)):
            # A pin that is recorded again keeps its width, so that its lines change only where it does.
            old = earlier[name].held.dtypes if name in earlier and earlier[name].held.selection == selection else {}
            widths = {dtype: (dtype in old and old[dtype].digests.width) or width for dtype in selection.dtypes}
            dtypes = {dtype: _pinned(subject, dtype, columns[number, dtype], units, widths[dtype]) for dtype in widths}
            pins[name] = replace(drafts[number], held=replace(drafts[number].held, dtypes=dtypes))
        return pins

    room = _SIZE_LIMIT - len(pins_text(pins_with(0)))
    cost = _BYTES_PER_BIT * len(units) * sum(not column.only_picks for column in columns.values())
    pins = pins_with(next((width for width in WIDTHS if width * cost <= room), WIDTHS[-1])).values()
    return [
        (each, ChainMap(*(columns[n, dtype].failures for dtype in each.held.dtypes))) for n, each in enumerate(pins)
    ]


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
