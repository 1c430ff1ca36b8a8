"""From what a program has logged to resizers and cases that the rest of resizecheck takes."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from resizecheck.adapters.watching import sort_of
from resizecheck.base.errors import UsageError
from resizecheck.cases import Case
from resizecheck.cases.dtypes import DTYPES, integer_limits, is_available
from resizecheck.cases.selection import Selection, select
from resizecheck.checkers.watched.logs import Seen, Site
from resizecheck.oracles.input_image import InputFormat
from resizecheck.pins.lines import Line
from resizecheck.resizers.library_call import LibraryCall
from resizecheck.resizers.resizer import Resizer
from resizecheck.resizers.subject import NEWEST, Subject
from resizecheck.results import CallRecord
from resizecheck.session.interpreters import checked_python

MOST_CHANNELS = 5
"""Libraries have code of their own for up to 4 channels. More than this are checked and pinned as this many."""


@dataclass(frozen=True, eq=False)
class Use:
    """One line's calls of one resizer, on one dtype and channel count."""

    line: Line
    resizer: Resizer | None
    dtype: str
    channels: int
    counts: Counter[Case]
    others: int = 0
    """The calls on further sizes."""
    through: frozenset[str] = frozenset()
    version: str = ""
    function: str = ""
    obstacle: str = ""
    """Why there is no resizer."""
    meant: Resizer | None = None
    """The one that a flag in the wrong place asks for."""
    compiler: str = ""
    known_bugs: tuple[str, ...] = ()
    checked: int = 0
    is_new: bool = False

    @property
    def name(self) -> str:
        return replace(self.resizer, at=None).name if self.resizer else ""

    @property
    def cases(self) -> list[Case]:
        """The commonest first."""
        return sorted(self.counts, key=lambda case: (-self.counts[case], str(case)))

    @property
    def count(self) -> int:
        return self.counts.total() + self.others

    def selection(self, cases: Iterable[Case], *, quick: bool = False) -> Selection:
        channels = min(self.channels, MOST_CHANNELS)
        return select(cases=list(map(str, cases)), quick=quick, dtypes=self.dtype, channels=channels)


def use_of(site: Site, seen: Seen, python: str | None) -> Use:
    """`python` runs the checks in place of the program's own interpreter."""
    function = site.function.replace(":", ".")
    use = Use(Line(site.file, site.line), None, site.dtype, site.channels, Counter(), function=function)
    use = replace(use, others=seen.counts.total() + seen.others, through=frozenset(seen.through))
    use = replace(use, version=site.version, compiler=site.compiler, obstacle=site.obstacle)
    if site.obstacle or not site.mode:
        return use
    try:
        resizer, meant = (_resizer(site, mode, python) if mode else None for mode in (site.mode, site.meant_mode))
    except UsageError as error:
        return replace(use, obstacle=str(error).split(". ")[0].rstrip("."))
    assert resizer is not None
    counts = Counter[Case]()
    for case, count in seen.counts.items():
        if (taken := _as_taken(case, resizer)) is None:
            return replace(use, obstacle="it is given a scale factor that is not the ratio of its two sizes")
        with suppress(UsageError):
            if site.dtype in DTYPES and is_available(site.dtype) and site.channels and not case.is_empty:
                counts[Case.parse(str(taken))] += count
    return replace(use, resizer=resizer, meant=meant, counts=counts, others=use.others - counts.total())


def _resizer(site: Site, mode: str, python: str | None) -> Resizer:
    """With only the options that are not at their default, and in the interpreter that made the call."""
    resizer = LibraryCall.parse(f"{site.library}:{mode}")
    given = tuple((name, value) for name, value in resizer.given if value != resizer.adapter.options[name].default)
    resizer = replace(resizer, given=given)
    if python is None and _is_this_interpreter(site.python):
        return resizer
    try:
        return replace(resizer, python=checked_python(python or site.python))
    except UsageError:
        if python:
            raise
        return replace(resizer, at=site.version)  # it has no NumPy, so the same release runs in a side environment


@cache
def _is_this_interpreter(python: str) -> bool:
    return Path(python).parent == Path(sys.executable).parent and Path(python).samefile(sys.executable)


def _as_taken(case: Case, resizer: Resizer) -> Case | None:
    """The case as this resizer's name takes it. None if that would be another call."""
    case = case if case.layout in resizer.adapter.layouts else case._replace(layout="")
    if case.scale and Subject(resizer, NEWEST).convention(InputFormat(by_scale=True)).size_rule is None:
        sized = case._replace(size=case.rough_size, scale=None)
        return sized if sized.factors == case.scale else None
    return case


def spread(cases: Sequence[Case], most: int, most_pixels: int) -> list[Case]:
    """Some of the cases: the first, then one of each sort of size, then the others in their order."""
    turns = Counter[object]()
    ranked: list[tuple[int, int, Case]] = []
    for case in cases:
        turns[sort := (sort_of(case.shape, case.rough_size), case.layout)] += 1
        ranked.append((turns[sort], len(ranked), case))
    kept: list[Case] = []
    for _, _, case in sorted(ranked):
        if len(kept) < most and (not kept or case.pixels <= most_pixels):
            kept.append(case)
            most_pixels -= case.pixels
    return kept


def in_levels(error: float, dtype: str) -> float:
    """A difference on a generated image, in 255ths of that image's range."""
    low, high = integer_limits(dtype) or (0, 1)
    return error * 255 / (high - low)


def records_of(uses: Iterable[Use]) -> list[CallRecord]:
    """One for each line and resizer."""
    groups: dict[tuple[object, ...], list[Use]] = defaultdict(list)
    for use in uses:
        groups[use.line, use.name, use.function, use.obstacle, use.compiler].append(use)
    records = []
    for group in groups.values():
        first, counts = group[0], Counter[Case]()
        for each in group:
            counts.update(each.counts)
        record = CallRecord(
            name=first.name,
            source=str(first.line),
            cases=list(map(str, replace(first, counts=counts).cases)),
            count=sum(each.count for each in group),
            known_bugs=sorted({key for each in group for key in each.known_bugs}),
            dtypes=sorted({each.dtype for each in group} - {""}),
            channels=sorted({each.channels for each in group} - {0}),
            function=first.function,
            through=sorted({name for each in group for name in each.through}),
            obstacle=first.obstacle,
            compiler=first.compiler,
            is_new=any(each.is_new for each in group),
            checked=sum(each.checked for each in group),
        )
        records.append(record)
    return records
