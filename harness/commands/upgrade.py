"""`upgrade`, of one subject or of a project, and `bisect`."""

import logging
from dataclasses import replace
from pathlib import Path

from packaging.version import Version
from typing_extensions import Unpack

from resizecheck.base.errors import NotInstallableError, UsageError
from resizecheck.base.files import PathName
from resizecheck.base.verdicts import Verdict, allowed_verdicts
from resizecheck.cases.selection import select
from resizecheck.checkers.checker import checker_of
from resizecheck.checkers.watched.pinning import unpinned_warnings
from resizecheck.checkers.watched.upgrading import Upgrade, is_of_library
from resizecheck.commands.reporting import reported
from resizecheck.commands.verify import verify_pins
from resizecheck.pins.store import existing_pins
from resizecheck.reports.folder import delivery
from resizecheck.resizers.names import Name, expand
from resizecheck.resizers.resizer import at_suffix, is_version
from resizecheck.results import Bisection, Command, Results
from resizecheck.session.environments import releases_between
from resizecheck.session.options import Allowed, Options, RunOptions, chooses_cases, split_options
from resizecheck.session.session import joined_results
from resizecheck.session.settings import DEFAULT_PINS
from resizecheck.session.survey import differences

log = logging.getLogger("resizecheck")


@reported(Command.UPGRADE)
def upgrade(
    library: Name,
    old: PathName,
    new: PathName,
    *,
    allow: Allowed = "exact",
    out: PathName | None = None,
    **options: Unpack[Options],
) -> Results:
    """What changes from one release to another. Each is a version, or the path of an interpreter.

    `library` may also be `LIBRARY:all`, one resizer's name, or a pipeline. Both releases run on the same inputs, so
    counts and values are exact.

    For a pipeline a release may also be one package, as in `pillow==12.3.0`, or for `hf:` and `timm:` a version of that
    library. It is laid over the installed packages, and leaves NumPy, Pillow, SciPy, torch and torchvision as they are
    unless it is one of them. The same goes after an `@` in a name.

    With `--to` in place of those three it [answers for all pins of a project](python.md#upgrade_pins).
    """
    resizers, allowed = expand([library]), allowed_verdicts(allow)
    ends = [at_suffix(str(end)) for end in (old, new)]
    if ends[0] == ends[1]:
        raise UsageError(f"the old and the new release are both {ends[0]}. Give two different ones.")
    sides = [[resizer.at_release(end) for resizer in resizers] for end in ends]
    settings = {
        "library": resizers[0].name if callable(library) else library,
        "old": ends[0],
        "new": ends[1],
        "allow": allowed,
    }
    deliver = delivery(out)
    results = checker_of(resizers[0]).compare_releases(sides[0], sides[1], options)
    before, now = (results.environment["libraries"].get(side[0].library_name) for side in sides)
    changes = differences(resizers[0].library, before, now) if before and now else []
    rows = [replace(row, changed=row.cases - row.verdicts.get(Verdict.EXACT, 0)) for row in results.results]
    changes_by_subject = {row.subject: changes for row in rows}
    return deliver(
        replace(results, settings=results.settings | settings, results=rows, environment_changes=changes_by_subject)
    )


@reported(Command.UPGRADE)
def upgrade_pins(
    requirements: PathName,
    *,
    pins: PathName = DEFAULT_PINS,
    allow: Allowed = "exact",
    out: PathName | None = None,
    **options: Unpack[RunOptions],
) -> Results:
    """What a requirements file or a pyproject.toml would do to all pins of a project: `upgrade --pins --to`.

    The old releases are those in the pins. Both they and the new ones are laid over the installed packages, or over
    those of `python`, in side environments. A library's call runs in both, on its pin's cases and then on each line's
    own, and `Results.calls` has each line's `change`. If several of its packages move, each is also tried alone. Your
    own functions and pipelines are verified against their pins, with all the new releases.
    """
    if chooses_cases(options):
        raise UsageError("with --to the pins choose the cases. Leave out the options about cases.")
    path, allowed, running = Path(pins), allowed_verdicts(allow), split_options(options)[1]
    present, deliver = existing_pins(path), delivery(out)
    plan = Upgrade(Path(requirements), present, running)
    of_libraries = {name: each for name, each in present.items() if is_of_library(each, path)}
    parts = [plan.of_library_call(each, path) for each in of_libraries.values()]
    if own := [name for name in present if name not in of_libraries]:
        parts.append(plan.of_own_code(lambda python: verify_pins(own, path, replace(running, python=python))))
    settings: dict[str, object] = {"library": "the pins", "old": "the pinned releases", "new": Path(requirements).name}
    settings |= {"allow": allowed, "pins": path.name, "requirements": plan.moves_in_words()}
    results = joined_results(Command.UPGRADE, parts, select(quick=True), settings)
    warnings = [*results.warnings, *unpinned_warnings(path)]
    return deliver(replace(results, calls=[each for part in parts for each in part.calls], warnings=warnings))


@reported(Command.BISECT)
def bisect(
    name: str, old: str, new: str, *, allow: Allowed = "exact", out: PathName | None = None, **options: Unpack[Options]
) -> Results:
    """Find the first release after `old` whose results differ from its, by halving.

    The rows compare that release with `old`, and `Results.bisection` names it. Releases without a wheel for any
    Python on the machine are left out. One that fails to install or import is passed over, and is named if the
    change could be in it. An index that refuses access stops the run.
    """
    adapter = expand([name])[0].at_release(old).adapter
    if not (is_version(old) and is_version(new) and Version(old) < Version(new)):
        raise UsageError(f"cannot bisect from {old!r} to {new!r}. Give two version numbers, the older one first.")
    deliver = delivery(out)
    latest = upgrade(name, old, new, allow=allow, **options)
    same, first, between, skipped = old, None, [], {}
    if latest.exit_status == 1:
        first, between = new, [str(each) for each in releases_between(adapter, Version(old), Version(new))]
    elif latest.exit_status == 0:
        same = new
    while between:
        release = between[middle := len(between) // 2]
        log.info("Trying %s", release)
        try:
            results = upgrade(name, old, release, allow=allow, **options)
            if results.exit_status == 2:
                raise NotInstallableError("; ".join(missing.reason for missing in results.unavailable))
        except NotInstallableError as error:
            skipped[between.pop(middle)] = str(error)
            continue
        if results.exit_status:
            latest, first, between = results, release, between[:middle]
        else:
            same, between = release, between[middle + 1 :]
    doubtful = {each: why for each, why in skipped.items() if Version(same) < Version(each) < Version(first or new)}
    return deliver(replace(latest, command=Command.BISECT.value, bisection=Bisection(first, same, doubtful)))
