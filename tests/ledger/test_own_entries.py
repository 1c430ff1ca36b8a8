"""Known bugs that users and adapter plugins declare."""

from dataclasses import replace

import pytest

import resizecheck
from resizecheck.adapters import Code, Known, registry

pytestmark = pytest.mark.needs("opencv")

SOURCE = """
import cv2

def resize(image, size):
    out = cv2.resize(image, size[::-1])
    out[0, 0] ^= 8 * (size[1] == 9)
    return out
"""
ENTRY = """
[[tool.resizecheck.known]]
resizer = "py:mine.py:resize"
cases = ["{cases}"]
largest_error = {limit}
reason = "the corner is marked at width 9"
"""
CASES = {"sizes": "5,9,12", "dtypes": "uint8", "channels": 1, "jobs": 1}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(SOURCE)
    return lambda **values: (tmp_path / "pyproject.toml").write_text(ENTRY.format(**values))


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(("cases", "limit", "status"), [("*x*:*x9", 9, 0), ("*x*:*x9", 4, 1), ("5x*:*x9", 9, 1)])
def test_an_entry_excuses_its_cases_up_to_its_limit(project, cases, limit, status):
    project(cases=cases, limit=limit)
    results = resizecheck.compare("py:mine.py:resize", "opencv:linear", **CASES)
    assert results.exit_status == status
    assert not any(each.stale_for for each in results.known_bugs)


def test_an_entry_that_no_longer_shows_is_stale(project):
    project(cases="5x5:7x7", limit=9)
    (entry,) = resizecheck.sweep("py:mine.py:resize", **CASES).known_bugs
    assert (entry.title, entry.stale_for) == ("the corner is marked at width 9", ["py:mine.py:resize"])


def test_a_bad_entry_is_named(project, tmp_path):
    for values, words in [({"cases": "wide", "limit": 1}, "is no case"), ({"cases": "1x1:2x2", "limit": 0}, "above 0")]:
        project(**values)
        with pytest.raises(resizecheck.UsageError, match=words):
            resizecheck.sweep("py:mine.py:resize", **CASES)


def test_entries_alone_do_not_turn_the_drift_tests_on(pytester):
    pytester.makepyprojecttoml(ENTRY.format(cases="1x1:2x2", limit=1))
    pytester.makepyfile("def test_it(): pass")
    pytester.runpytest().assert_outcomes(passed=1)


def test_an_adapter_brings_entries_of_its_own():
    body = "out = cv2.resize(image, size[::-1]).reshape(*size, -1)\nout[0, 0] ^= 8 * (size[1] == 9)"
    adapter = replace(
        registry()["opencv"], name="marked", modes={"linear": "linear"}, usual=("linear",), dtypes=("uint8",)
    )
    adapter = replace(adapter, code=lambda call: Code("import cv2", body))
    with pytest.raises(AssertionError):
        resizecheck.check_adapter(adapter, **CASES)
    resizecheck.check_adapter(replace(adapter, known=(Known("marked:linear", ("*x*:*x9",), 9, "a mark"),)), **CASES)
