"""Looks after a command's report folder before and after its run, however that ends."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from os import PathLike
from typing import ParamSpec

from resizecheck.base.errors import NotInstallableError, UsageError, brief
from resizecheck.reports.folder import DRIFT, check_folder, report, report_failure
from resizecheck.results import Command, Results

Arguments = ParamSpec("Arguments")

_UNFINISHED = "It started and did not finish: it was killed, or is still running."


def reported(command: Command) -> Callable[[Callable[Arguments, Results]], Callable[Arguments, Results]]:
    """For a function that takes `out=`. The folder is checked first, and a failed run leaves a report that says so.

    A check for drift is trusted by what it leaves behind, so its report says "failed" until it has results.
    """

    def decorate(function: Callable[Arguments, Results]) -> Callable[Arguments, Results]:
        @wraps(function)
        def run(*arguments: Arguments.args, **options: Arguments.kwargs) -> Results:
            out = options.get("out")
            if not isinstance(out, str | PathLike):
                return function(*arguments, **options)
            check_folder(command, out)
            if command in DRIFT:
                report_failure(command, out, _UNFINISHED)
            try:
                results = function(*arguments, **options)
            except BaseException as error:
                if command in DRIFT or isinstance(error, NotInstallableError):
                    with suppress(UsageError):
                        report_failure(command, out, _reason(error))
                raise
            if not results.has_content:
                report(results, out)
            return results

        return run

    return decorate


def _reason(error: BaseException) -> str:
    if isinstance(error, UsageError):
        return str(error)
    return brief(error) if isinstance(error, Exception) else "It was interrupted."
