"""Resizers that are ready to call from the test's own process, those of old releases too."""

from functools import cache
from importlib import metadata
from pathlib import Path

import pytest

from resizecheck.adapters import registry
from resizecheck.base.errors import NotInstallableError
from resizecheck.ledger import LEDGER
from resizecheck.oracles.input_image import InputFormat
from resizecheck.resizers.names import parse
from resizecheck.resizers.subject import Subject
from resizecheck.runner.processes import Processes
from resizecheck.session.environments import with_interpreters

PROCESSES = Processes(20.0)
_PINS = (Path(__file__).parents[2] / ".ci/pins.txt").read_text().lower().split()

# Those read in a GPU's source are tested on emulations, in test_gpu_from_source.py.
each_bug = pytest.mark.parametrize(
    "bug",
    [
        pytest.param(bug, id=bug.key, marks=pytest.mark.needs(*(each.library for each in bug.scopes)))
        for bug in LEDGER
        if not bug.from_source
    ],
)


def is_locked(library):
    """Whether the installed release is the one that CI installs."""
    for name in registry()[library].distributions:
        for found in metadata.distributions(name=name):
            if f"{name}=={found.version.partition('+')[0]}".lower() in _PINS:
                return True
    return False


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


def skip_unless_shown_here(bug):
    """A newer release may have fixed it, and another processor may not have it."""
    scope, subject = bug.scopes[0], installed(bug.resizer)[0]
    if scope.builds and not scope.covers(scope.library, subject.call(InputFormat(bug.dtype, bug.channels))):
        pytest.skip(f"only {scope.versions}, {scope.builds.words}")
    if not bug.release and not is_locked(scope.library):
        pytest.skip("entries are confirmed on the versions in .ci/pins.txt")
