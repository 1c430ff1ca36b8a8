"""A check for drift that fails before its Python function is called must not leave an earlier report either."""

from collections.abc import Sequence
from contextlib import suppress

import click

from resizecheck.base.errors import UsageError
from resizecheck.cli.commands import app


def replace_earlier_report(arguments: Sequence[str], why: str, *, understood: bool) -> None:
    """A command line that was not `understood` makes no folder, and moves no results but those of such a check."""
    if not arguments or arguments[0] not in ("verify", "upgrade", "bisect"):
        return
    from resizecheck.reports.folder import DRIFT, report_failure
    from resizecheck.reports.ownership import owner_of

    name, *rest = arguments
    with suppress(UsageError, click.ClickException):
        context = app.commands[name].make_context(name, rest, resilient_parsing=True, ignore_unknown_options=True)
        out = context.params.get("out")
        if out and (understood or ((owner := owner_of(out)) and owner.command in DRIFT)):
            report_failure(name, out, why)
