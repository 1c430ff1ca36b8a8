"""`pin` and `unpin`."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from typing_extensions import Unpack

from resizecheck.adapters import default_libraries
from resizecheck.base.errors import UsageError
from resizecheck.base.files import PathName, check_writable
from resizecheck.checkers.checker import Checker, checker_of
from resizecheck.checkers.requests import Pinning
from resizecheck.pins.naming import by_pin_name, pin_name, pinned_resizer, where_watched
from resizecheck.pins.pin import Pin
from resizecheck.pins.store import DamagedPinsError, Pins, existing_pins, read_pins, update_pins
from resizecheck.resizers.names import Names, given_or, listed
from resizecheck.resizers.resizer import Resizer
from resizecheck.results import Command, Results
from resizecheck.session.options import Options, for_resizers, split_options
from resizecheck.session.session import joined_results
from resizecheck.session.settings import DEFAULT_PINS


def pin(
    names: Names = (),
    *,
    pins: PathName = DEFAULT_PINS,
    force: bool = False,
    keep_cases: bool = False,
    **options: Unpack[Options],
) -> Results:
    """Record the behaviour of these resizers or pipelines, and leave the file's other pins alone.

    Without names it records again all that the file has; with no file, the resizers of the default sweep. Without
    options about the cases, a pin that exists keeps its cases, and with `keep_cases` such options only add to them, as
    the settings do. A pipeline keeps its sizes unless cases are given, and its pictures unless images are. `force`
    replaces a file that cannot be read, and keeps a copy that ends in `.damaged`. A `py:` file is named from the folder
    of the pins file.

    A pin has to hold pixels, or no change could fail it. So a function is refused if it returns anything but one array,
    writes into its input, or raises on most cases of the dtypes and channel counts that it takes. Other input on which
    it raises, such as grey images, gets a warning. Nor does a pin lose pixels unasked: it is left as it is if the code
    now fails on a case that it holds, or if one of its pictures is missing. `--remove` it first if that is intended.
    """
    path, given = Path(pins), listed(names)
    resizers = given_or(given, default_libraries())
    earlier: Pins = {}
    with suppress(DamagedPinsError) if force else nullcontext():
        earlier = read_pins(path)
    if force and not given and not earlier and path.exists():
        raise UsageError(f"{path} no longer says what was pinned. Name the resizers after --force.")
    if earlier and not given:
        resizers = [pinned_resizer(each, path) for each in earlier.values() if not each.is_object]
    resizers = [where_watched(each, earlier.get(pin_name(each, path, earlier)), path) for each in resizers]
    by_checker: dict[Checker, dict[str, Resizer]] = defaultdict(dict)
    for resizer in resizers:
        if by_checker[checker_of(resizer)].setdefault(name := pin_name(resizer, path, earlier), resizer) != resizer:
            raise UsageError(f"{name} is given twice, and a file holds one pin of it. Use a second --pins file.")
    selection = split_options(for_resizers(options))[0]
    check_writable(path.parent)

    parts, recorded = list[Results](), dict[str, Pin[Any]]()
    for checker, named in by_checker.items():
        own = checker.own_options(options) if keep_cases or len(by_checker) > 1 else options
        results, made = checker.record(named, own, Pinning(path, earlier, keep_cases))
        made = [_with_lines_of(earlier.get(each.name), each) for each in made]
        parts, recorded = parts + results, recorded | {each.name: each for each in made}
    if recorded:
        update_pins(path, recorded, force=force)
    return joined_results(Command.PIN, parts, selection, {"pins": path.name})


def _with_lines_of(earlier: Pin[Any] | None, pin: Pin[Any]) -> Pin[Any]:
    return replace(pin, lines=earlier.lines, python=earlier.python) if earlier else pin


def unpin(names: str | Iterable[str], *, pins: PathName = DEFAULT_PINS) -> list[str]:
    """Remove pins, and return their names. A bare library name removes all of that library's."""
    path = Path(pins)
    present, removed = existing_pins(path), []
    for name in map(str, listed(names)):
        found = [name] if name in present else list(by_pin_name([name], path, present))
        if not set(found) & set(present):
            raise UsageError(f"{path} has no pin of {name}. It has: {', '.join(present)}.")
        removed += [each for each in found if each in present]
    update_pins(path, {}, removed)
    return removed
