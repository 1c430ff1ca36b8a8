"""`pin` and `unpin`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from pathlib import Path

from typing_extensions import Unpack

from resizecheck.adapters import default_libraries
from resizecheck.base.errors import UsageError
from resizecheck.base.files import PathName, check_writable
from resizecheck.base.verdicts import NO_IMAGE
from resizecheck.cases.selection import Selection
from resizecheck.commands.pin_tasks import record_pins
from resizecheck.pins.naming import by_pin_name, pin_name, pinned_resizer
from resizecheck.pins.pin import Pin
from resizecheck.pins.store import DamagedPinsError, existing_pins, read_pins, update_or_replace_pins, update_pins
from resizecheck.resizers.names import Names, given_or, listed
from resizecheck.resizers.resizer import Resizer
from resizecheck.results import PROMISE, Command, Results, Row, Unavailable
from resizecheck.session.options import Options, chooses_cases, split_options
from resizecheck.session.session import Session, joined_results, start
from resizecheck.session.settings import DEFAULT_PINS


def pin(
    names: Names = (), *, pins: PathName = DEFAULT_PINS, force: bool = False, **options: Unpack[Options]
) -> Results:
    """Record these resizers' behaviour, and leave the file's other pins alone.

    Without names it records again all that the file has; with no file, the resizers of the default
    sweep. Without options about the cases, a pin that exists keeps its cases. `force` replaces a file that
    cannot be read, and keeps a copy of it.
    """
    path, given = Path(pins), listed(names)
    selection, running = split_options(options)
    resizers, earlier = given_or(given, default_libraries()), {}
    with suppress(DamagedPinsError) if force else nullcontext():
        earlier = read_pins(path)
    if force and not given and not earlier and path.exists():
        raise UsageError(f"{path} no longer says what was pinned. Name the resizers after --force.")
    if earlier and not given:
        resizers = [pinned_resizer(each, path) for each in earlier.values() if not each.is_object]
    check_writable(path.parent)
    groups: dict[Selection, dict[str, Resizer]] = defaultdict(dict)
    for resizer in resizers:
        name = pin_name(resizer, path, earlier)
        keeps_cases = name in earlier and not chooses_cases(options)
        if groups[earlier[name].selection if keeps_cases else selection].setdefault(name, resizer) != resizer:
            raise UsageError(f"{name} is given twice, and a file holds one pin of it. Use a second --pins file.")

    parts: list[Results] = []
    recorded: dict[str, Pin] = {}
    for cases, members in groups.items():
        with start(list(members.values()), cases, running) as session:
            session, made = _record_group(session, path, earlier)
            recorded |= {each.name: each for each in made}
            rows = [
                Row(each.name, PROMISE, dtype, sum(pinned.verdicts.values()), pinned.verdicts, [])
                for each in made
                for dtype, pinned in each.dtypes.items()
            ]
            parts.append(session.results(Command.PIN, rows))
    if recorded:
        (update_or_replace_pins if force else update_pins)(path, recorded)
    return joined_results(Command.PIN, parts, selection, {"pins": path.name})


def _record_group(session: Session, path: Path, earlier: Mapping[str, Pin]) -> tuple[Session, list[Pin]]:
    """A resizer that always fails is not pinned, since that would make a test that cannot fail."""
    session = session.with_subjects(
        each if each.resizer.promises else session.fitted(each) for each in session.subjects
    )
    made = []
    for each in record_pins(
        session, [pin_name(subject.resizer, path, earlier) for subject in session.subjects], earlier
    ):
        if any(set(pinned.verdicts) - set(NO_IMAGE) for pinned in each.dtypes.values()):
            made.append(each)
        else:
            reason = "it gave no image on any case, so there is nothing to pin. Run resizecheck sweep on it to see why."
            session = session.with_unavailable(Unavailable(each.name, reason, asked=True))
    return session, made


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
