"""Resizers that are ready to call from the test's own process, those of old releases too."""

from functools import cache

import pytest

from resizecheck.ledger import LEDGER
from resizecheck.resizers.names import parse
from resizecheck.resizers.subject import Subject
from resizecheck.runner.processes import Processes
from resizecheck.session.environments import NotInstallableError, with_interpreters

PROCESSES = Processes(20.0)

each_bug = pytest.mark.parametrize(
    "bug",
    [pytest.param(bug, id=bug.key, marks=pytest.mark.needs(*(each.library for each in bug.scopes))) for bug in LEDGER],
)


@cache
def installed(name):
    """Its subject and its caller."""
    try:
        (resizer,) = with_interpreters([parse(name)], None)
    except NotInstallableError as error:
        if "which is not here" not in str(error):
            raise
        pytest.skip(str(error))
    return Subject.of(resizer, PROCESSES.build_of(resizer)), PROCESSES.usual(resizer)
