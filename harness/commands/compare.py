"""`compare`, and the same as an assertion."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from typing_extensions import Unpack

from resizecheck.base.files import PathName
from resizecheck.base.verdicts import allowed_verdicts
from resizecheck.checkers.checker import checker_of
from resizecheck.checkers.gate import Gate
from resizecheck.checkers.requests import Comparing
from resizecheck.commands.reporting import reported
from resizecheck.reports.fix import NAME as FIX, is_replaceable
from resizecheck.reports.folder import delivery
from resizecheck.reports.terminal import mismatch_message
from resizecheck.resizers.names import Name, parse_pair
from resizecheck.results import Command, Results
from resizecheck.session.options import (
    Allowed,
    Options,
)


@reported(Command.COMPARE)
def compare(
    first: Name,
    second: Name,
    *,
    allow: Allowed | None = None,
    max_error: float | None = None,
    max_mean: float | None = None,
    ignore: str | Iterable[str] = (),
    ledger: bool = True,
    gradients: bool = False,
    out: PathName | None = None,
    **options: Unpack[Options],
) -> Results:
    """Hold two resizers to each other, with one row for each dtype; or two pipelines, stage by stage.

    With `allow`, any worse verdict fails the run. Otherwise only a new bug or an error does. `max_error`, `max_mean`
    and `ignore` [accept a known difference](#limits-and-ignored-stages); with one of them `allow` is `rounding` unless
    it is given.

    For pipelines each stage that differs is one finding with the verdict `convention`; inside `resize` it may also be
    `border`, `tie` or `rounding`. Each matter of reading files is a finding, and so is each target. Outputs of two
    sizes are a `size` finding, with the error over the top left part that they share. Input on which both raise is
    `unsupported`, and fails nothing. Changes are suggested only if both recipes hold on all default cases. They work on
    `image`, an array with the channels last, and are checked on a rebuild of the second pipeline. `out` also gets
    [`fixed.py`](#the-whole-fix).
    """
    resizers, gate = (
        parse_pair(first, second),
        Gate.of("rounding" if allow is None else allow, max_error, max_mean, ignore),
    )
    is_gate = allow is not None or not gate.is_plain
    deliver, asked = delivery(out), Comparing(gate if is_gate else None, ledger, gradients, for_page=out is not None)
    results = checker_of(resizers[0]).compare(resizers, options, asked)
    if out is not None and results.fix and results.fix.code and not is_replaceable(file := Path(out, FIX)):
        warning = f"{file} was changed or is not ours, so it was left as it is. The new fix is in the report."
        results = replace(results, warnings=[*results.warnings, warning])
    return deliver(gate.applied(results) if is_gate else results)


def assert_same_resize(
    first: Name,
    second: Name,
    *,
    allow: Allowed = "rounding",
    max_error: float | None = None,
    max_mean: float | None = None,
    ignore: str | Iterable[str] = (),
    **options: Unpack[Options],
) -> Results:
    """Raise AssertionError unless the two differ by nothing worse than `allow`.

    They are two resizers, by default on the quick sizes and the everyday cases, or two pipelines.
    `allow` is the worst verdict that passes, or a list of just those that do. A known bug fails, and so does
    input that either resizer does not take. `max_error`, `max_mean` and `ignore` are those of `compare`.
    """
    __tracebackhide__ = True
    allowed = allowed_verdicts(allow)
    one, other = (each.as_imported_here() for each in parse_pair(first, second))
    cases = checker_of(one).with_quick_cases([one, other], options)
    results = compare(one, other, allow=allowed, max_error=max_error, max_mean=max_mean, ignore=ignore, **cases)
    for warning in results.warnings:
        warnings.warn(f"resizecheck: {warning}", stacklevel=2)
    if results.exit_status:
        raise AssertionError(mismatch_message(results, allowed))
    return results
