"""Wherever a project keeps its settings and tests, pytest checks its pins or says that it does not."""

import json
import shutil

import pytest
from test_plugin import NEAREST, UPDATE

import resizecheck

pytestmark = pytest.mark.needs("pillow")
PINS = "resizecheck-pins.json"
SETTINGS = '[tool.resizecheck]\nresizers = ["pillow:nearest"]\nsizes = 2\n'
TEST = "def test_a(): pass"
PINNING = NEAREST.format(down=0) + "\ndef test_a(resize_pin): resize_pin(resize)"
PACKAGE = {"pkg/pyproject.toml": SETTINGS, "pkg/tests/test_a.py": TEST}
PLAIN = {"pyproject.toml": SETTINGS, "tests/test_a.py": TEST}


@pytest.fixture(scope="module")
def pins(tmp_path_factory):
    path = tmp_path_factory.mktemp("pins") / PINS
    resizecheck.pin("pillow:nearest", pins=path, sizes=2, cases="5x5:3x3")
    return path


@pytest.fixture
def run(pytester, pins, monkeypatch):
    """Writes the files, with pins beside the settings, and runs pytest in this process."""

    def run(files, *arguments, folder="."):
        for name, text in files.items():
            (file := pytester.path / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
            if SETTINGS in text:
                shutil.copy(pins, file.parent)
        monkeypatch.chdir(pytester.path / folder)
        return pytester.runpytest("-q", "-p", "no:hypothesispytest", "--import-mode=importlib", *arguments)

    return run


@pytest.mark.slow_after(3)
@pytest.mark.parametrize(
    ("files", "folder", "arguments"),
    [
        (PLAIN | {"pyproject.toml": f'{SETTINGS}[tool.pytest.ini_options]\ntestpaths = ["tests/test_*.py"]'}, ".", []),
        (PLAIN | {"pytest.ini": "[pytest]\ntestpaths = tests/test_a.py"}, ".", ["-n2"]),
        (PLAIN | {"ci/pytest.ini": "[pytest]"}, ".", ["-c", "ci/pytest.ini", "tests"]),
        (PLAIN | {"ci/notes": ""}, ".", ["--rootdir=ci", "tests"]),
        (PLAIN, ".", ["tests", "tests/test_a.py"]),
        (PLAIN | {"tests/pyproject.toml": ""}, "tests", []),
        (PACKAGE | {"pyproject.toml": "[tool.pytest.ini_options]"}, ".", []),
        (PACKAGE | {"pytest.ini": "[pytest]\ntestpaths = pkg/tests"}, ".", []),
        (PACKAGE | {"pytest.ini": "[pytest]"}, "pkg", ["tests"]),
        (
            {"libs/pkg/pyproject.toml": SETTINGS, "tests/test_a.py": TEST, "pytest.ini": "[pytest]\ntestpaths = tests"},
            ".",
            [],
        ),
    ],
)
def test_the_drift_tests_run(run, files, folder, arguments):
    ran = run(files, *arguments, folder=folder)
    ran.assert_outcomes(passed=2)
    ran.stdout.fnmatch_lines(["resizecheck: 1 pin checked."])


def test_each_package_is_held_to_its_own_settings_and_pins(run):
    files = PACKAGE | {"other/pyproject.toml": SETTINGS + "channels = 4", "build/pyproject.toml": SETTINGS}
    ran = run(files | {"pytest.ini": "[pytest]"})
    ran.assert_outcomes(passed=2, failed=1)
    ran.stdout.fnmatch_lines(["FAILED other/pyproject.toml::pillow:nearest*"])
    ran = run({}, "pkg")
    ran.assert_outcomes(passed=2)
    ran.stdout.fnmatch_lines(["resizecheck: 1 pin checked.", f"resizecheck: left out 1 in other/{PINS}: *"])


@pytest.mark.parametrize(
    ("arguments", "why"),
    [(["tests/test_a.py"], "only named files"), (["-k", "test_a"], "their tests were not selected")],
)
def test_the_summary_says_why_no_pin_was_checked(run, arguments, why):
    run(PLAIN, *arguments).stdout.fnmatch_lines(["resizecheck: 0 pins checked.", f"*1 in {PINS}: {why}*"])


@pytest.mark.parametrize(
    "table", ["tool.ResizeCheck", "tools.resizecheck", "RESIZECHECK", "tool.resize-check", "tool.pytest.resizecheck"]
)
def test_a_misspelt_table_is_refused(run, table):
    ran = run({"pyproject.toml": f"[{table}]\nquick = true", "test_a.py": TEST}, "-c", "/dev/null")
    ran.stderr.fnmatch_lines([f"*has [[]{table}], which turns nothing on*"])


def test_a_project_that_only_depends_on_it_hears_nothing(run):
    ran = run({"pyproject.toml": '[tool.uv.sources]\nresizecheck = {path = "x"}\n[tool.resizer]', "test_a.py": TEST})
    ran.assert_outcomes(passed=1)
    ran.stdout.no_fnmatch_line("*resizecheck*")


def test_pins_that_no_settings_turn_on_fail(run, pins):
    files = {PINS: pins.read_text(), "tests/test_a.py": TEST}
    ran = run(files, "tests")
    ran.assert_outcomes(passed=1, failed=1)
    ran.stdout.fnmatch_lines([f"{PINS} has pins that no test checks*", "resizecheck: 0 pins checked."])
    run({}, f"--ignore={PINS}").assert_outcomes(passed=1)
    run({"pyproject.toml": "[tool.resizecheck]"}).assert_outcomes(passed=2)


def test_an_update_keeps_the_own_cases_of_a_pin(run, pins, pytester):
    run(PLAIN, UPDATE).stdout.fnmatch_lines(["resizecheck: 0 pins checked, 1 recorded."])
    assert (pytester.path / PINS).read_text() == pins.read_text()


@pytest.mark.slow
def test_the_fixture_uses_the_nearest_settings_from_any_folder(run, pytester):
    run(PACKAGE | {"pkg/tests/test_a.py": PINNING, "pyproject.toml": "[tool.pytest.ini_options]"}, UPDATE)
    pinned = json.loads((pytester.path / "pkg" / PINS).read_text())["pins"]["py:tests/test_a.py::test_a"]
    assert (pinned["cases"]["sizes"], (pytester.path / PINS).exists()) == ("2", False)
    run({}, folder="pkg").stdout.fnmatch_lines(["resizecheck: 2 pins checked.", "2 passed*"])


@pytest.mark.slow
def test_a_pin_of_the_fixture_stays_in_the_rootdir_that_has_it(run, pytester):
    test = PINNING.replace("(resize)", "(resize, sizes=4)")
    run({"pkg/tests/test_a.py": test, "pytest.ini": "[pytest]"}, UPDATE).assert_outcomes(passed=1)
    run({"pkg/pyproject.toml": SETTINGS}).stdout.fnmatch_lines(["resizecheck: 2 pins checked.", "2 passed*"])
    run({"pkg/tests/test_a.py": test.replace("- 0", "- 0 - n")}, "pkg/tests/test_a.py").assert_outcomes(failed=1)


def test_an_update_refuses_a_function_that_gives_no_array(run, pytester):
    test = "def test_a(resize_pin): resize_pin(lambda image, size: (image, size), sizes=2)"
    ran = run({"test_a.py": test}, UPDATE)
    ran.stdout.fnmatch_lines(["*there are no pixels to pin*", "resizecheck: 0 pins checked, since none*", "1 failed*"])
    assert not (pytester.path / PINS).exists()
