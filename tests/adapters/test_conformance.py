"""Every mode of every library against its promise, with one test for each resizer and dtype.

A resizer that shows exactly its known bugs passes. Each library is a sweep of its own, so pytest-xdist can give it
to any core or host.
"""

from functools import cache

import pytest
from releases import is_locked

import resizecheck
from resizecheck.adapters import registry
from resizecheck.cases.dtypes import DEFAULT_DTYPES
from resizecheck.ledger import LEDGER
from resizecheck.reports.summary import example
from resizecheck.resizers.names import expand


def libraries_of(config):
    return list(dict.fromkeys(each.library for each in expand(config.getoption("--libraries").split(","))))


def names_of(library):
    on_gpu = [f"{library}:all,device=gpu"] * ("device" in registry()[library].options)
    return [each.name for each in expand([f"{library}:all", *on_gpu])]


def pytest_generate_tests(metafunc):
    try:
        libraries = libraries_of(metafunc.config)
    except resizecheck.UsageError as error:
        raise pytest.UsageError(str(error)) from None
    marks = {each: (pytest.mark.needs(each), pytest.mark.xdist_group(each)) for each in libraries}
    if "name" in metafunc.fixturenames:
        metafunc.parametrize(
            ("name", "dtype"),
            [
                pytest.param(name, dtype, marks=marks[library])
                for library in libraries
                for name in names_of(library)
                for dtype in DEFAULT_DTYPES
            ],
        )
    if "library" in metafunc.fixturenames:
        metafunc.parametrize("library", [pytest.param(each, marks=marks[each]) for each in libraries])


def checked_sweep(names, **options):
    try:
        return resizecheck.sweep(names, **options)
    except resizecheck.UsageError as error:
        pytest.exit(str(error), pytest.ExitCode.USAGE_ERROR)


def usual_sizes(library):
    return "1-4,6,8,13,26,32,34,47,98" if registry()[library].in_searches else "1-4,7,13,34,98"


@cache
def swept(library, config):
    jobs = 1 if hasattr(config, "workerinput") else None
    sizes = config.getoption("--sizes")
    if sizes is None and library == "jax":
        return checked_sweep(names_of(library), cases="13x9:5x22", channels=3, jobs=jobs)
    return checked_sweep(names_of(library), sizes=sizes or usual_sizes(library), jobs=jobs)


def test_keeps_its_promise(name, dtype, pytestconfig):
    results = swept(name.partition(":")[0], pytestconfig)
    for missing in results.unavailable:
        assert missing.name != name.partition(":")[0], missing.reason
        if missing.name == name:
            assert "no usable GPU" in missing.reason or "or later" in missing.reason, missing.reason
            pytest.skip(missing.reason.partition(" (")[0])
    (row,) = [row for row in results.results if (row.subject, row.against, row.dtype) == (name, "promise", dtype)]
    if row.verdict == "unsupported":
        pytest.skip(row.findings[0].cause)
    if new := [finding for finding in row.findings if finding.is_new]:
        pytest.fail("\n".join(f"{each.cause}; {example(row, each)}\n\n{each.script}" for each in new), pytrace=False)
    assert_fails_only_by_its_known_bugs(row)


def assert_fails_only_by_its_known_bugs(row):
    """A finding is known only if its entries predict every wrong value, and they have to be this resizer's own."""
    (resizer,) = expand([row.subject])
    own = {
        bug.key
        for bug in LEDGER
        if any(scope.library == resizer.library and resizer.mode in scope.modes for scope in bug.scopes)
    }
    known = [finding for finding in row.findings if finding.known]
    assert all(finding.known_bugs and set(finding.known_bugs) <= own for finding in known)
    assert sum(finding.cases for finding in known) == row.verdicts.get("bug", 0) + row.verdicts.get("error", 0)


def test_no_ledger_entry_is_stale(library, pytestconfig):
    if not is_locked(library):
        pytest.skip("a release other than the one in .ci/pins.txt is free to fix a bug")
    assert {bug.key: bug.stale_for for bug in swept(library, pytestconfig).known_bugs if bug.stale_for} == {}


def test_every_difference_between_like_modes_has_a_cause(pytestconfig):
    """Across libraries. With --report this is the whole sweep; otherwise the usual modes on the quick sizes."""
    libraries, folder = libraries_of(pytestconfig), pytestconfig.getoption("--report")
    if folder:
        names = [name for library in libraries for name in names_of(library)]
        results = checked_sweep(names, sizes=pytestconfig.getoption("--sizes") or usual_sizes("pillow"), out=folder)
    else:
        results = checked_sweep(
            [each for each in libraries if registry()[each].in_searches] or libraries, quick=True, jobs=1
        )
    if not results.results:
        pytest.skip("none of the libraries is installed")
    unexplained = [(row.subject, row.against, f.cause) for row, f in results.findings() if f.is_new or not f.cause]
    assert unexplained == []
