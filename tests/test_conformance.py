"""Every mode of every library against its promise: one sweep, read by one test for each resizer and dtype."""

import pytest
from filelock import FileLock

import resizecheck
from resizecheck.adapters import registry
from resizecheck.cases.dtypes import DEFAULT_DTYPES
from resizecheck.names import expand
from resizecheck.reports.summary import example


def resizers_of(config):
    libraries = list(dict.fromkeys(each.library for each in expand(config.getoption("--libraries").split(","))))
    on_gpu = [f"{name}:all,device=gpu" for name in libraries if "device" in registry()[name].options]
    return expand([f"{name}:all" for name in libraries] + on_gpu)


def pytest_generate_tests(metafunc):
    if "name" in metafunc.fixturenames:
        try:
            resizers = resizers_of(metafunc.config)
        except resizecheck.UsageError as error:
            raise pytest.UsageError(str(error)) from None
        metafunc.parametrize(
            ("name", "dtype"),
            [
                pytest.param(each.name, dtype, marks=pytest.mark.needs(each.library))
                for each in resizers
                for dtype in DEFAULT_DTYPES
            ],
        )


@pytest.fixture(scope="session")
def swept(pytestconfig, tmp_path_factory):
    """Under pytest-xdist the first worker to get here sweeps for all."""
    shared = tmp_path_factory.getbasetemp()
    shared = (shared.parent if hasattr(pytestconfig, "workerinput") else shared) / "conformance"
    with FileLock(f"{shared}.lock"):
        if not (shared / "results.json").exists():
            names = [resizer.name for resizer in resizers_of(pytestconfig)]
            try:
                results = resizecheck.sweep(names, sizes=pytestconfig.getoption("--sizes"))
            except resizecheck.UsageError as error:
                pytest.exit(str(error), pytest.ExitCode.USAGE_ERROR)
            for folder in filter(None, (shared, pytestconfig.getoption("--report"))):
                resizecheck.report(results, folder)
    return resizecheck.load_results(shared)


def test_keeps_its_promise(swept, name, dtype):
    for missing in swept.unavailable:
        assert missing.name != name.partition(":")[0], missing.reason
        if missing.name == name:
            assert "no usable GPU" in missing.reason or "or later" in missing.reason, missing.reason
            pytest.skip(missing.reason.partition(" (")[0])
    (row,) = [row for row in swept.results if (row.subject, row.against, row.dtype) == (name, "promise", dtype)]
    if row.verdict == "unsupported":
        pytest.skip(row.findings[0].cause)
    if new := [finding for finding in row.findings if finding.is_new]:
        pytest.fail("\n".join(f"{each.cause}; {example(row, each)}\n\n{each.script}" for each in new), pytrace=False)
    if known := [finding.cause for finding in row.findings if finding.known]:
        pytest.xfail("known bug: " + "; ".join(dict.fromkeys("; ".join(known).split("; "))))


def test_every_difference_between_like_modes_has_a_cause(swept):
    if not swept.results:
        pytest.skip("none of the libraries is installed")
    assert [
        (row.subject, row.against, each.cause) for row, each in swept.findings() if each.is_new or not each.cause
    ] == []


def test_no_ledger_entry_is_stale(swept):
    assert {bug.key: bug.stale_for for bug in swept.known_bugs if bug.stale_for} == {}
