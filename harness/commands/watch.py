"""`watch`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from typing_extensions import Unpack

from resizecheck.base.errors import UsageError, brief
from resizecheck.base.files import PathName, check_writable
from resizecheck.base.result_parts import Unavailable
from resizecheck.checkers.gate import Gate
from resizecheck.checkers.watched.examining import examine, unexamined
from resizecheck.checkers.watched.logs import Logged, prepared_environment, read_logs
from resizecheck.checkers.watched.pinning import new_uses, pin_uses, pinned_uses
from resizecheck.checkers.watched.program import run_program
from resizecheck.checkers.watched.uses import records_of
from resizecheck.commands.reporting import reported
from resizecheck.pins.store import read_pins
from resizecheck.reports.folder import delivery
from resizecheck.results import Command, Results
from resizecheck.session.interpreters import checked_python
from resizecheck.session.options import Allowed, RunOptions, RunSettings, split_options
from resizecheck.session.settings import DEFAULT_PINS


@reported(Command.WATCH)
def watch(
    command: Sequence[PathName],
    *,
    pin: bool = False,
    pins: PathName = DEFAULT_PINS,
    allow: Allowed = "exact",
    stdout: IO[Any] | None = None,
    out: PathName | None = None,
    **options: Unpack[RunOptions],
) -> Results:
    """Run a program, and check the resizes that its Python processes make. `command` is its list of arguments.

    `Results.calls` has the calls, and `Results.claims` what is wrong with them. The checks run in the interpreter that
    made each call, unless `python` names another. `pin` also pins them, even if the program failed; pins and lines that
    the file has already are kept. A pin that also guards other code is not recorded again if it has drifted by more
    than `allow`, which the command line takes from the settings. `stdout` is a file for the program's output.
    """
    if isinstance(command, str) or not command:
        raise UsageError("watch takes the program as a list of arguments, as in: resizecheck watch -- python train.py")
    path, running, deliver = Path(pins), split_options(options)[1], delivery(out)
    gate = Gate.of(allow, None, None, ())
    read_pins(path)  # what would be refused after a long run is refused before it
    if running.python:
        checked_python(str(running.python))
    if pin:
        check_writable(path.parent)
    with TemporaryDirectory(prefix="resizecheck-watch-", ignore_cleanup_errors=True) as folder:
        status = run_program(list(map(str, command)), prepared_environment(Path(folder)), stdout)
        logged = read_logs(Path(folder))
    try:
        return deliver(results_of(logged, status, path, running, gate, pin=pin))
    except Exception as error:  # the program has run, perhaps for days, and its status is still to be passed on
        reason = str(error) if isinstance(error, UsageError) else f"a fault of resizecheck's ({brief(error)})."
        results = unexamined(logged, Unavailable("the checks", reason, asked=pin))
        return deliver(replace(results, settings=results.settings | {"status": status}))


def results_of(
    logged: Logged, status: int, path: Path, running: RunSettings, gate: Gate | None, *, pin: bool
) -> Results:
    """Checks what a program logged, and pins it. Without a gate, pinning accepts any drift."""
    results, uses = examine(logged, list(pinned_uses(read_pins(path), path)), running)
    settings: dict[str, Any] = results.settings | {"status": status, "pins": path.name}
    if not pin:
        new = new_uses(uses, path)
        return replace(results, settings=settings, calls=records_of(replace(use, is_new=use in new) for use in uses))
    missing = [replace(each, asked=True) for each in results.unavailable]
    runnable = [use for use in uses if use.name not in {each.name for each in missing}]
    parts, names = pin_uses(runnable, path, running, gate)
    missing += [each for part in parts for each in part.unavailable]
    if results.calls and not (names or missing):
        missing = [Unavailable(path.name, "none of these calls has a name, so nothing could be pinned.", asked=True)]
    warnings = list(dict.fromkeys([*results.warnings, *(each for part in parts for each in part.warnings)]))
    return replace(results, settings=settings | {"pinned": names}, unavailable=missing, warnings=warnings)
