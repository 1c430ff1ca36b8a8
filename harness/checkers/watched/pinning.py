"""Pins of watched calls: recording them, and reading their lines back."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from resizecheck.base.errors import UsageError
from resizecheck.base.result_parts import Unavailable
from resizecheck.base.wording import listing
from resizecheck.cases.dtypes import DTYPES, is_available
from resizecheck.cases.selection import Selection, select
from resizecheck.checkers.gate import Gate
from resizecheck.checkers.requests import Pinning
from resizecheck.checkers.resizers.pinning import record
from resizecheck.checkers.resizers.verifying import verify
from resizecheck.checkers.watched.uses import MOST_CHANNELS, Use, spread
from resizecheck.pins.gaps import fewer_cases
from resizecheck.pins.lines import PinnedLine
from resizecheck.pins.naming import pin_name, pinned_resizer
from resizecheck.pins.pin import ELSEWHERE, Pin
from resizecheck.pins.store import read_pins, read_unpinned, update_pins
from resizecheck.pins.sweeps import SweepPin
from resizecheck.resizers.resizer import Resizer, file_from
from resizecheck.results import Results
from resizecheck.session.options import RunSettings

MOST_CASES, MOST_PIXELS = 24, 15_000_000  # for each line
_DRIFTED = (
    "its pin also guards other code, and its pixels have changed since, so it was left as it is. See that with "
    "resizecheck verify, and accept it with resizecheck pin."
)
_EDITED = (
    "what was watched at {} has been edited since. Only the old call was checked, and the code may now make another. "
    "Pin it again with: resizecheck watch --pin -- COMMAND"
)


def pinned_uses(pins: Mapping[str, Pin[Any]], path: Path, *, with_vanished: bool = False) -> Iterator[Use]:
    """The pins' lines, where they are today. One that its file no longer has keeps its old number, if it is wanted."""
    for pin in (each for each in pins.values() if each.lines):
        try:
            resizer = pinned_resizer(pin, path)
        except UsageError:  # its adapter is gone, which verify reports
            continue
        for each in pin.lines:
            if line := each.today(path.parent) or (with_vanished and each.as_pinned(path.parent)):
                counts = Counter(dict.fromkeys(each.parsed_cases, 0))
                through = frozenset(filter(None, each.through.split(",")))
                yield Use(line, resizer, each.dtype, each.channels, counts, through=through)


def unpinned_warnings(path: Path) -> list[str]:
    """For the lines that could not be pinned, and for those that no longer say what they said."""
    lines = [(each.today(path.parent), each.obstacle) for each in read_unpinned(path)]
    warnings = [f"{line} has no pin, so a change there cannot be seen: {why}." for line, why in lines if line]
    pinned = (each for pin in read_pins(path).values() for each in pin.lines)
    gone = sorted({each.as_pinned(path.parent) for each in pinned if not each.today(path.parent)})
    edited = [str(each) for each in gone if Path(each.file).exists()]
    return warnings + [_EDITED.format(listing(edited))] * bool(edited)


def new_uses(uses: Sequence[Use], path: Path) -> list[Use]:
    """Those that a file with watched pins does not have. A line that was edited may go on making its old call."""
    pins, unpinned, folder = read_pins(path), read_unpinned(path), path.absolute().parent

    def is_known(use: Use) -> bool:
        lines = unpinned if use.obstacle else ()
        if use.resizer and (pin := pins.get(pin_name(use.resizer, path, pins))):
            lines = [each for each in pin.lines if (each.dtype, each.channels) == _format_of(use)]
        text = PinnedLine.place_of(use.line, folder)[1]
        return any(each.text == text or not each.today(folder) for each in lines)

    is_guarded = any(each.lines for each in pins.values())
    return [use for use in uses if is_guarded and (use.resizer or use.obstacle) and not is_known(use)]


def pin_uses(
    uses: Sequence[Use], path: Path, running: RunSettings, gate: Gate | None
) -> tuple[list[Results], list[str]]:
    """The results of each recording, and the names that were pinned. Lines that earlier runs saw are kept.

    With a gate, a pin that guards more than this run's lines is left as it is if it has drifted by more than that.
    """
    earlier, by_name, folder = read_pins(path), defaultdict[str, list[Use]](list), path.absolute().parent
    for use in uses:
        if use.resizer:
            by_name[pin_name(use.resizer, path, earlier)].append(use)
    parts, recorded = list[Results](), dict[str, Pin[Any]]()
    for name, own in by_name.items():
        before, resizer = earlier.get(name), own[0].resizer
        assert resizer is not None
        kept, there = list(pinned_uses({name: before} if before else {}, path)), replace(running, python=resizer.python)
        if gate and before and (not before.lines or {each.line for each in kept} - {each.line for each in own}):
            (verified,) = verify([(resizer, before)], there, folder, gate)
            if gate.applied(verified).exit_status == 1:
                parts.append(replace(verified, unavailable=[Unavailable(name, _DRIFTED, asked=True)]))
                continue
        lines = _lines([*own, *kept], folder)
        options: Any = _selection(lines, before).to_dict() | vars(there)
        results, made = record({name: resizer}, options, Pinning(path, earlier, keep_cases=False))
        # A line's sizes give way to those that it has now, which is no loss to warn of.
        parts += [replace(each, warnings=[w for w in each.warnings if w != fewer_cases(name)]) for each in results]
        recorded |= {each.name: replace(each, lines=lines, python=_interpreter(resizer, folder)) for each in made}
    unpinned = {
        PinnedLine(*PinnedLine.place_of(use.line, folder), obstacle=use.obstacle) for use in uses if use.obstacle
    }
    for each in read_unpinned(path):
        if line := each.today(folder):
            unpinned.add(replace(each, source=PinnedLine.place_of(line, folder)[0]))
    # A line that was edited may now make another call, so the pin of its old one lets go of it.
    left = {name: tuple(each for each in pin.lines if each.today(folder)) for name, pin in earlier.items()}
    trimmed = {name: replace(pin, lines=left[name]) for name, pin in earlier.items() if left[name] != pin.lines}
    if recorded or (earlier and unpinned):
        update_pins(path, trimmed | recorded, unpinned=sorted(unpinned, key=lambda each: (each.source, each.obstacle)))
    return parts, list(recorded)


def _interpreter(resizer: Resizer, folder: Path) -> str:
    """As a pin records it. A path outside the project would mean nothing on another machine."""
    if resizer.python and Path(resizer.python).is_relative_to(folder):
        return file_from(folder, Path(resizer.python))
    return ELSEWHERE if resizer.python or resizer.at else ""


def _format_of(use: Use) -> tuple[str, int]:
    """The dtype and the channel count on which it is pinned."""
    dtype = use.dtype if use.dtype in DTYPES and is_available(use.dtype) else "float32"
    return dtype, min(use.channels or 3, MOST_CHANNELS)


def _lines(uses: Sequence[Use], folder: Path) -> tuple[PinnedLine, ...]:
    """Of two uses of one line, the first one's sizes come first."""
    groups: dict[tuple[Any, ...], list[Use]] = defaultdict(list)
    for use in uses:
        groups[(use.line, *_format_of(use))].append(use)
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
