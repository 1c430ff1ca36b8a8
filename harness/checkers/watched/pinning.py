"""Pins of watched calls: recording them, and reading their lines back."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from resizecheck.base.errors import UsageError
from resizecheck.cases.dtypes import DTYPES, is_available
from resizecheck.cases.selection import Selection, select
from resizecheck.checkers.requests import Pinning
from resizecheck.checkers.resizers.pinning import record
from resizecheck.checkers.watched.uses import MOST_CHANNELS, Use, spread
from resizecheck.pins.gaps import fewer_cases
from resizecheck.pins.lines import PinnedLine
from resizecheck.pins.naming import pin_name, pinned_resizer
from resizecheck.pins.pin import Pin
from resizecheck.pins.store import read_pins, update_pins
from resizecheck.pins.sweeps import SweepPin
from resizecheck.results import Results
from resizecheck.session.options import Options, RunSettings

MOST_CASES, MOST_PIXELS = 24, 15_000_000  # for each line


def pinned_uses(pins: Mapping[str, Pin[Any]], path: Path, *, with_vanished: bool = False) -> Iterator[Use]:
    """The pins' lines, where they are today. One that its file no longer has keeps its old number, if it is wanted."""
    for pin in (each for each in pins.values() if each.lines):
        try:
            resizer = pinned_resizer(pin, path)
        except UsageError:  # its adapter is gone, which verify reports
            continue
        for each in pin.lines:
            if line := each.today(path.parent) or (with_vanished and each.as_pinned(path.parent)):
                counts, through = (
                    Counter(dict.fromkeys(each.parsed_cases, 0)),
                    frozenset(each.through.split(",")) - {""},
                )
                yield Use(line, resizer, each.dtype, each.channels, counts, through=through)


def pin_uses(uses: Sequence[Use], path: Path, running: RunSettings) -> tuple[list[Results], list[str]]:
    """The results of each recording, and the names that were pinned. Lines that earlier runs saw are kept."""
    earlier, by_name = read_pins(path), defaultdict[str, list[Use]](list)
    for use in uses:
        assert use.resizer is not None
        by_name[pin_name(use.resizer, path, earlier)].append(use)
    parts, recorded = list[Results](), dict[str, Pin[Any]]()
    for name, own in by_name.items():
        before, resizer = earlier.get(name), own[0].resizer
        assert resizer is not None
        lines = _lines([*own, *pinned_uses({name: before} if before else {}, path)], path.absolute().parent)
        cases: Any = _selection(lines, before).to_dict()
        options: Options = cases | vars(running) | {"python": resizer.python}
        results, made = record({name: resizer}, options, Pinning(path, earlier, keep_cases=False))
        # A line's sizes give way to those that it has now, which is no loss to warn of.
        parts += [replace(each, warnings=[w for w in each.warnings if w != fewer_cases(name)]) for each in results]
        recorded |= {each.name: replace(each, lines=lines) for each in made}
    if recorded:
        update_pins(path, recorded)
    return parts, list(recorded)


def _lines(uses: Sequence[Use], folder: Path) -> tuple[PinnedLine, ...]:
    """Of two uses of one line, the first one's sizes come first."""
    groups: dict[tuple[Any, ...], list[Use]] = defaultdict(list)
    for use in uses:
        dtype = use.dtype if use.dtype in DTYPES and is_available(use.dtype) else "float32"
        groups[use.line, dtype, min(use.channels or 3, MOST_CHANNELS)].append(use)
    lines = []
    for (line, dtype, channels), own in sorted(groups.items()):
        cases = spread(list(dict.fromkeys(case for use in own for case in use.cases)), MOST_CASES, MOST_PIXELS)
        through = ",".join(sorted(frozenset().union(*(use.through for use in own))))
        place = PinnedLine.place_of(line, folder)
        lines.append(PinnedLine(*place, dtype, channels, ",".join(sorted(map(str, cases))), through))
    return tuple(lines)


def _selection(lines: Sequence[PinnedLine], before: SweepPin | None) -> Selection:
    """The lines' inputs, beside the quick cases or all that the pin had apart from its lines."""
    dtypes, channels = [each.dtype for each in lines], [each.channels for each in lines]
    base = select(quick=True, dtypes=dtypes, channels=channels)
    if before:
        seen = {str(case) for each in before.lines for case in each.parsed_cases}
        base = replace(before.held.selection, cases=tuple(c for c in before.held.selection.cases if c not in seen))
    cases = sorted({str(case) for each in lines for case in each.parsed_cases})
    return replace(
        base,
        cases=tuple(dict.fromkeys([*base.cases, *cases])),
        dtypes=tuple(dict.fromkeys([*base.dtypes, *dtypes])),
        channels=tuple(dict.fromkeys([*base.channels, *channels])),
    )
