"""`compare`, and the same as an assertion."""

import warnings
from dataclasses import replace

from typing_extensions import Unpack

from resizecheck.base.files import PathName
from resizecheck.base.verdicts import allowed_verdicts
from resizecheck.checkers.checker import checker_of
from resizecheck.checkers.requests import Comparing
from resizecheck.commands.reporting import reported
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
    ledger: bool = True,
    gradients: bool = False,
    out: PathName | None = None,
    **options: Unpack[Options],
) -> Results:
    """Hold two resizers to each other, with one row for each dtype; or two pipelines, stage by stage.

    With `allow`, any worse verdict fails the run. Otherwise only a new bug or an error does.

    For pipelines each stage that differs is one finding with the verdict `convention`; inside `resize` it may also be
    `border`, `tie` or `rounding`. Each matter of reading files is a finding, and so is each target. Outputs of two
    sizes are a `size` finding, with the error over the top left part that they share.
    Input on which both raise is `unsupported`, and fails nothing. Changes are suggested only if both
    recipes hold on all default cases. They work on `image`, an array with the channels last.
    To check them the second pipeline is rebuilt from its recipe with a real library's
    resize, or with the exact reference if no library call resizes in that way.
    """
    resizers, allowed = parse_pair(first, second), {} if allow is None else {"allow": allowed_verdicts(allow)}
    deliver, asked = delivery(out), Comparing(bool(allowed), ledger, gradients, for_page=out is not None)
    results = checker_of(resizers[0]).compare(resizers, options, asked)
    return deliver(replace(results, settings=results.settings | allowed))


def assert_same_resize(
    first: Name, second: Name, *, allow: Allowed = "rounding", **options: Unpack[Options]
) -> Results:
    """Raise AssertionError unless the two differ by nothing worse than `allow`.

    They are two resizers, by default on the quick sizes and the everyday cases, or two pipelines.
    `allow` is the worst verdict that passes, or a list of just those that do. A known bug fails, and so does
    input that either resizer does not take.
    """
    __tracebackhide__ = True
    allowed = allowed_verdicts(allow)
    one, other = (each.as_imported_here() for each in parse_pair(first, second))
    cases = checker_of(one).with_quick_cases([one, other], options)
    results = compare(one, other, allow=allowed, **cases)
    for warning in results.warnings:
        warnings.warn(f"resizecheck: {warning}", stacklevel=2)
    if results.exit_status:
        raise AssertionError(mismatch_message(results, allowed))
    return results
