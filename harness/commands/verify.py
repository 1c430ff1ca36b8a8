"""`verify`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from typing_extensions import Unpack

from resizecheck.base.errors import UsageError
from resizecheck.base.files import PathName
from resizecheck.base.verdicts import allowed_verdicts
from resizecheck.cases.selection import Selection
from resizecheck.commands.verify_tasks import verify_pins
from resizecheck.pins.naming import by_pin_name, pin_name, pinned_resizer, predates
from resizecheck.pins.pin import Pin
from resizecheck.pins.store import existing_pins
from resizecheck.reports.folder import delivery
from resizecheck.resizers.names import Names, expand, listed
from resizecheck.resizers.resizer import Requested, Resizer
from resizecheck.results import Command, Results, Unavailable
from resizecheck.session.options import Options, RunOptions, RunSettings, chooses_cases, split_options
from resizecheck.session.provenance import differences
from resizecheck.session.session import joined_results, start
from resizecheck.session.settings import DEFAULT_PINS


def verify(
    names: Names = (),
    *,
    pins: PathName = DEFAULT_PINS,
    allow: str | Iterable[str] = "exact",
    expect: Names = (),
    out: PathName | None = None,
    **options: Unpack[Options],
) -> Results:
    """Check resizers against their pins, on the cases recorded there. Without names, every pin of the file.

    Any change is drift, unless its verdict is one that `allow` names or, for one verdict, is no worse.
    `expect` names resizers that have to be among the pins. Options about the cases choose nothing here:
    they are what those resizers, or else all, have to be pinned on.
    """
    path, allowed = Path(pins), allowed_verdicts(allow)
    selection, running = split_options(options)
    present, missing = existing_pins(path), []
    wanted = by_pin_name(listed(names), path, present)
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
            groups[present[name].selection].append(replace(resizer, requested=Requested.MODE))
    deliver = delivery(out)
    parts = [_verify_group(resizers, cases, running, path, present) for cases, resizers in groups.items()]
    results = joined_results(Command.VERIFY, parts, selection, {"pins": path.name, "allow": allowed})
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
    resizers: Sequence[Resizer], selection: Selection, running: RunSettings, path: Path, present: Mapping[str, Pin]
) -> Results:
    with start(resizers, selection, running) as session:
        pins = [present[pin_name(subject.resizer, path, present)] for subject in session.subjects]
        session, rows = verify_pins(session, pins)
        results = session.results(Command.VERIFY, rows)
    builds, resizers = results.environment["libraries"], [subject.resizer for subject in session.subjects]
    changes = {
        each.name: differences(each.library, old.build, builds[each.library_name])
        for each, old in zip(resizers, pins, strict=True)
    }
    warnings = [
        f"the pin of {pin.name} names the known bug {key}, which this release does not have, so a change in those "
        "cases cannot be explained. Upgrade resizecheck, or pin it again."
        for pin in pins
        for key in pin.unknown_keys()
    ]
    return replace(results, environment_changes=changes, warnings=results.warnings + warnings)
