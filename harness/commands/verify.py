"""`verify`."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from typing_extensions import Unpack

from resizecheck.base.errors import UsageError
from resizecheck.base.files import PathName
from resizecheck.base.result_parts import Unavailable
from resizecheck.base.wording import listing
from resizecheck.cases.selection import select
from resizecheck.checkers.checker import Checker, checker_of
from resizecheck.checkers.gate import Gate
from resizecheck.checkers.watched.pinning import pinned_uses, unpinned_warnings
from resizecheck.checkers.watched.uses import records_of
from resizecheck.commands.pinned_by_tests import verify_by_tests
from resizecheck.commands.reporting import reported
from resizecheck.pins.naming import by_pin_name, pin_name, pinned_resizer, predates, where_watched
from resizecheck.pins.pin import Pin
from resizecheck.pins.store import existing_pins
from resizecheck.reports.folder import delivery
from resizecheck.resizers.names import Names, expand, listed
from resizecheck.resizers.resizer import Resizer
from resizecheck.results import Command, Results
from resizecheck.session.options import (
    Allowed,
    Options,
    RunSettings,
    for_resizers,
    split_options,
)
from resizecheck.session.session import joined_results
from resizecheck.session.settings import DEFAULT_PINS
from resizecheck.session.survey import differences

_IN_OUR_OWN = (
    "the program that calls {} was watched in an environment of its own, and this was checked in resizecheck's. If "
    "they are not the same, give --python."
)


@reported(Command.VERIFY)
def verify(
    names: Names = (),
    *,
    pins: PathName = DEFAULT_PINS,
    allow: Allowed = "exact",
    max_error: float | None = None,
    max_mean: float | None = None,
    ignore: str | Iterable[str] = (),
    expect: Names = (),
    out: PathName | None = None,
    **options: Unpack[Options],
) -> Results:
    """Check resizers against their pins, on the cases recorded there. Without names, every pin of the file.

    Any change is drift, unless `allow` has its verdict. One verdict allows those below it too; a list such as
    `rounding,border` allows just its members. A bare library means the pins that it has. `expect` names resizers that
    have to be among the pins. Options about the cases choose nothing here: they are what those resizers, or else all,
    have to be pinned on at least. `max_error`, `max_mean` and `ignore` [accept a known
    change](#limits-and-ignored-stages).

    Pins of the `resize_pin` fixture are checked too: pytest is run in the folder of the pins, on just the tests that
    use the fixture. A watched program's own environment is used if it is inside that folder. If your code has new
    numbers, the sizes that they give are held to the pinned convention or recipe.

    The exit status is 2 for a pin that is missing or holds no pixels, and for a pinned library, file or picture that is
    gone, or a picture that has changed. A pins file that is damaged, has a merge conflict or is of a newer format is
    refused and left as it is; CRLF line ends and a byte order mark make no difference. A pin that names a known bug
    which this release does not have gets a warning, and any change in those cases fails as `bug`.
    """
    path, gate = Path(pins), Gate.of(allow, max_error, max_mean, ignore)
    present, missing = existing_pins(path), []
    selection, running = split_options(for_resizers(options))
    wanted = by_pin_name(listed(names), path, present)
    of_tests = [name for name, each in present.items() if each.is_object and not wanted]
    for name, each in present.items() if not wanted else ():
        try:
            wanted |= {} if each.is_object else {name: pinned_resizer(each, path)}
        except UsageError as error:
            reason = f"{error} If it is gone for good: resizecheck pin --remove NAME"
            missing.append(Unavailable(name, reason, asked=True))
    expected = {pin_name(resizer, path, present): resizer for resizer in expand(listed(expect))}
    wanted |= {name: each for name, each in expected.items() if name not in present and not predates(each, present)}
    by_checker: dict[Checker, list[tuple[Resizer, Pin[Any]]]] = defaultdict(list)
    is_shared = bool(expected) or len({type(each.held) for each in present.values()}) > 1
    for name, resizer in wanted.items():
        checker = checker_of(resizer)
        own = checker.own_options(options) if is_shared else options
        if (pin := present.get(name)) is None:
            reason = f"{path.name} has no pin of it. Record one with: resizecheck pin NAME"
            missing.append(Unavailable(name, reason, asked=True))
        elif name in (expected or wanted) and checker.lacks_inputs(pin, own, path.parent, with_defaults=False):
            reason = "it is pinned on other cases than those now asked for. Pin it again."
            missing.append(Unavailable(name, reason, asked=True))
        else:
            by_checker[checker].append((where_watched(resizer, pin, path), pin))

    deliver = delivery(out)
    parts = [
        part for checker, pinned in by_checker.items() for part in checker.verify(pinned, running, path.parent, gate)
    ]
    if of_tests:
        from_tests, unchecked = verify_by_tests(path, of_tests, running, gate)
        parts, missing = parts + from_tests, missing + unchecked
    results = joined_results(Command.VERIFY, parts, selection, {"pins": path.name})
    builds, changes = results.environment["libraries"], dict(results.environment_changes)
    for resizer, pin in (each for pinned in by_checker.values() for each in pinned):
        if any(row.subject == resizer.name for row in results.results):
            changes[resizer.name] = differences(resizer.library, pin.build, builds[resizer.library_name])
    calls = records_of(
        pinned_uses({name: present[name] for name in wanted if name in present}, path, with_vanished=True)
    )
    results = replace(results, unavailable=missing + results.unavailable, environment_changes=changes, calls=calls)
    elsewhere = [
        pin.name
        for each in by_checker.values()
        for resizer, pin in each
        if pin.python and not (resizer.python or resizer.at)
    ]
    warnings = [_IN_OUR_OWN.format(listing(elsewhere))] if elsewhere and not running.python else []
    results = replace(results, warnings=[*results.warnings, *warnings, *unpinned_warnings(path)])
    return deliver(gate.applied(results))


def verify_pins(names: Sequence[str], path: Path, running: RunSettings) -> Results:
    """Just these pins of the file, by their names there, whether they have a file or only a test."""
    present, gate = existing_pins(path), Gate.of("exact", None, None, ())
    resizers = [pinned_resizer(present[name], path) for name in names if not present[name].is_object]
    parts = [verify(resizers, pins=path, **vars(running))] if resizers else []
    of_tests = [name for name in names if present[name].is_object]
    from_tests, missing = verify_by_tests(path, of_tests, running, gate) if of_tests else ([], [])
    results = joined_results(Command.VERIFY, parts + from_tests, select(quick=True), {})
    return replace(results, unavailable=results.unavailable + missing)
