"""The Python functions behind `pin` and `verify`."""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from os import PathLike
from pathlib import Path

from typing_extensions import Unpack

from resizecheck.adapters import default_libraries
from resizecheck.base.errors import UsageError
from resizecheck.base.files import check_writable
from resizecheck.base.verdicts import allowed_verdicts
from resizecheck.cases.selection import Selection
from resizecheck.commands.compare import delivering
from resizecheck.commands.pin_recording import record_pins
from resizecheck.commands.verify_rows import verify_pins
from resizecheck.pins.naming import pin_name, pinned_resizer, predates
from resizecheck.pins.packing import unpacked_lines
from resizecheck.pins.pin import Pin
from resizecheck.pins.store import DamagedPinsError, locked, read_pins, write_pins
from resizecheck.resizers.names import Name, Names, Resizer, expand, listed
from resizecheck.results import PROMISE, Results, Row, Unavailable
from resizecheck.session.options import Options, Running, RunOptions, chooses_cases, split_options
from resizecheck.session.provenance import differences
from resizecheck.session.session import Run, environment, start
from resizecheck.session.settings import DEFAULT_PINS

File = str | PathLike[str]


def pin(names: Names = (), *, pins: File = DEFAULT_PINS, force: bool = False, **options: Unpack[Options]) -> Results:
    """Record these resizers' behaviour, and leave the file's other pins alone.

    Without names it records again all that the file has; with no file, the resizers of the default
    sweep. Without options about the cases, a pin that exists keeps its cases. `force` replaces a file that
    cannot be read, and keeps a copy of it.
    """
    path, given = Path(pins), listed(names)
    selection, running = split_options(options)
    resizers, earlier = expand(given), _read(path, force)
    if force and not given and not earlier and path.exists():
        raise UsageError(f"{path} no longer says what was pinned. Name the resizers after --force.")
    if not given:
        resizers = [pinned_resizer(each, path) for each in earlier.values() if not each.is_object]
        resizers = resizers if earlier else expand(default_libraries())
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
        with start(list(members.values()), cases, running, asked=bool(given or earlier)) as run:
            made = _record_group(run, path, earlier)
            recorded |= {each.name: each for each in made}
            rows = [
                Row(each.name, PROMISE, dtype, sum(pinned.verdicts.values()), pinned.verdicts, [])
                for each in made
                for dtype, pinned in each.dtypes.items()
            ]
            parts.append(run.results("pin", rows, stale=False))
    if recorded:
        _store(path, recorded, (), force)
    return _joined("pin", parts, selection, {"pins": path.name})


def _record_group(run: Run, path: Path, earlier: Mapping[str, Pin]) -> list[Pin]:
    """A resizer that always fails is not pinned, since that would make a test that cannot fail."""
    run.subjects = [run.fitted(each, None) if each.resizer.is_function else each for each in run.subjects]
    made = []
    for each in record_pins(run, [pin_name(subject.resizer, path, earlier) for subject in run.subjects], earlier):
        if any(set(pinned.verdicts) - {"error", "unsupported"} for pinned in each.dtypes.values()):
            made.append(each)
        else:
            reason = "it gave no image on any case, so there is nothing to pin. Run resizecheck sweep on it to see why."
            run.survey.unavailable.append(Unavailable(each.name, reason, asked=True))
    return made


def unpin(names: str | Iterable[str], *, pins: File = DEFAULT_PINS) -> list[str]:
    """Remove pins, and return their names. A bare library name removes all of that library's."""
    path = Path(pins)
    present, removed = _existing(path), []
    for name in map(str, listed(names)):
        found = [name] if name in present else list(_wanted([name], path, present))
        if not set(found) & set(present):
            raise UsageError(f"{path} has no pin of {name}. It has: {', '.join(present)}.")
        removed += [each for each in found if each in present]
    _store(path, {}, removed, force=False)
    return removed


def verify(
    names: Names = (),
    *,
    pins: File = DEFAULT_PINS,
    allow: str | Iterable[str] = "exact",
    expect: Names = (),
    out: File | None = None,
    **options: Unpack[Options],
) -> Results:
    """Check resizers against their pins, on the cases recorded there. Without names, every pin of the file.

    Any change is drift, unless its verdict is one that `allow` names or, for one verdict, is no worse.
    `expect` names resizers that have to be among the pins. Options about the cases choose nothing here:
    they are what those resizers, or else all, have to be pinned on.
    """
    path, allowed = Path(pins), allowed_verdicts(allow)
    selection, running = split_options(options)
    present, missing = _existing(path), []
    wanted = _wanted(listed(names), path, present)
    for name, each in present.items() if not wanted else ():
        try:
            if each.is_object:
                missing.append(
                    Unavailable(name, "it pins a function object; the test that has it checks it.", asked=False)
                )
            else:
                wanted[name] = pinned_resizer(each, path)
        except UsageError as error:
            missing.append(
                Unavailable(name, f"{error} If it is gone for good: resizecheck pin --remove NAME", asked=True)
            )
    expected = {pin_name(resizer, path, present): resizer for resizer in expand(listed(expect))}
    wanted |= {name: each for name, each in expected.items() if name not in present and not predates(each, present)}
    groups: dict[Selection, list[Resizer]] = defaultdict(list)
    for name, resizer in wanted.items():
        if name not in present:
            missing.append(
                Unavailable(name, f"{path.name} has no pin of it. Record one with: resizecheck pin NAME", asked=True)
            )
        elif chooses_cases(options) and name in (expected or wanted) and not _covers(present[name].selection, options):
            missing.append(
                Unavailable(name, "it is pinned on other cases than those now asked for. Pin it again.", asked=True)
            )
        else:
            groups[present[name].selection].append(replace(resizer, named=True))
    with delivering(out) as deliver:
        parts = [_verify_group(resizers, cases, running, path, present) for cases, resizers in groups.items()]
        results = _joined("verify", parts, selection, {"pins": path.name, "allow": allowed})
        return deliver(replace(results, unavailable=missing + results.unavailable))


def _covers(pinned: Selection, options: RunOptions) -> bool:
    """Whether the pin has the cases that the options ask for. What they leave out is as pinned."""
    asked, given = split_options(options)[0], {name for name, value in options.items() if value}
    same_sizes = replace(asked, dtypes=pinned.dtypes, channels=pinned.channels) == pinned
    return (
        (same_sizes or not given & {"sizes", "quick", "square", "cases", "scales", "ranks", "layouts", "values"})
        and ("dtypes" not in given or set(asked.dtypes) <= set(pinned.dtypes))
        and ("channels" not in given or set(asked.channels) <= set(pinned.channels))
    )


def _verify_group(
    resizers: Sequence[Resizer], selection: Selection, running: Running, path: Path, present: Mapping[str, Pin]
) -> Results:
    with start(resizers, selection, running, asked=True) as run:
        pins = [present[pin_name(subject.resizer, path, present)] for subject in run.subjects]
        results = run.results("verify", verify_pins(run, pins), stale=False)
        changes = {
            each.resizer.name: differences(
                each.resizer.library, old.build, run.survey.libraries[each.resizer.library_name]
            )
            for each, old in zip(run.subjects, pins, strict=True)
        }
        return replace(results, environment_changes=changes)


def _wanted(names: Sequence[Name], path: Path, present: Mapping[str, Pin]) -> dict[str, Resizer]:
    """By pin name. A bare library stands for the pins that it has, or for its usual modes if it has none."""
    wanted: dict[str, Resizer] = {}
    for name in names:
        resizers = expand([name])
        first = resizers[0]
        if isinstance(name, str) and not first.named and "," not in name:
            pinned = [
                pinned_resizer(each, path) for key, each in present.items() if key.startswith(f"{first.library}:")
            ]
            resizers = [replace(each, at=first.at) for each in pinned] or resizers
        for resizer in resizers:
            if wanted.setdefault(pin_name(resizer, path, present), resizer).at != resizer.at:
                raise UsageError(f"{resizer.name} is named in two environments. Verify them one at a time.")
    return wanted


def _existing(path: Path) -> dict[str, Pin]:
    if not (pins := read_pins(path)):
        raise UsageError(
            f"there are no pins in {path}. Record some with resizecheck pin, or give --pins the right file."
        )
    return pins


def _read(path: Path, force: bool) -> dict[str, Pin]:
    try:
        return read_pins(path)
    except DamagedPinsError:
        if not force:
            raise
        return {}


def _store(path: Path, recorded: Mapping[str, Pin], removed: Iterable[str], force: bool) -> None:
    """The file is read again under the lock, since another process may have written it meanwhile."""
    with locked(path):
        try:
            before = read_pins(path)
        except DamagedPinsError:
            if not force:
                raise
            before = {}
            copies = (path.with_name(f"{path.name}.damaged{number or ''}") for number in count())
            shutil.copyfile(path, next(copy for copy in copies if not copy.exists()))
        pins = {name: each for name, each in before.items() if name not in removed}
        for name, new in recorded.items():
            # Another build of zlib packs the same lines into other bytes, and that is no change.
            if name in pins and unpacked_lines(pins[name].packed_behaviours) == unpacked_lines(new.packed_behaviours):
                new = replace(new, packed_behaviours=pins[name].packed_behaviours)
            pins[name] = new
        write_pins(path, pins)


def _joined(command: str, parts: Sequence[Results], selection: Selection, settings: dict[str, object]) -> Results:
    """The results of several runs, each on its own cases, as one."""
    cases = parts[0].settings if parts else selection.to_dict() | {"ledger": True}
    return Results(
        command=command,
        environment=environment({k: v for part in parts for k, v in part.environment["libraries"].items()}),
        settings=cases | settings | {"same_cases": len(parts) == 1},
        resizers=[each for part in parts for each in part.resizers],
        results=[each for part in parts for each in part.results],
        unavailable=list(dict.fromkeys(each for part in parts for each in part.unavailable)),
        known_bugs=list({each.key: each for part in parts for each in part.known_bugs}.values()),
        environment_changes={k: v for part in parts for k, v in part.environment_changes.items()},
    )
