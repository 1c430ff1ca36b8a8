"""The pytest plugin in a user's project, loaded by its entry point."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.needs("pillow", "opencv")
ROOT = Path(__file__).parents[2]
UPDATE = "--resizecheck-update"
NEAREST = """
import numpy as np

def resize(image, size):
    rows, columns = (((2 * np.arange(m) + 1) * n - {down}) // (2 * m) for n, m in zip(image.shape, size))
    return image[rows][:, columns]
"""


@pytest.fixture
def project(pytester):
    def configure(resizers, more='sizes = "1-4"'):
        pytester.makepyprojecttoml(f"[tool.resizecheck]\nresizers = {json.dumps(resizers)}\n{more}\n")

    pytester.configure, pytester.pins = configure, pytester.path / "resizecheck-pins.json"
    pytester.go = pytester.runpytest_subprocess
    return pytester


def test_create_pass_drift_update(project):
    project.configure(["pillow:nearest", "py:mine.py:resize"])
    project.makepyfile(mine=NEAREST.format(down=0))
    missing = project.go()
    missing.assert_outcomes(failed=2)
    missing.stdout.fnmatch_lines(
        [f"pillow:nearest has no pin in resizecheck-pins.json. Record it with: pytest {UPDATE}"]
    )
    assert not project.pins.exists()

    project.go(UPDATE).assert_outcomes(passed=2)
    project.go("-v").stdout.fnmatch_lines(["pyproject.toml::pillow:nearest PASSED*", "*2 passed*"])

    project.makepyfile(mine=NEAREST.format(down=1))
    drifted = project.go()
    drifted.assert_outcomes(passed=1, failed=1)
    drifted.stdout.fnmatch_lines(
        [
            "*mine.py:resize changed.*",
            "*tie (*): a position on the line*",
            "*smallest case (height x width) *: at * was *, is *",
            f"If that is intended: pytest {UPDATE}",
        ]
    )
    drifted.stdout.no_fnmatch_line("*Traceback*")

    project.go(UPDATE, "-k", "mine").assert_outcomes(passed=1, deselected=1)
    project.go().assert_outcomes(passed=2)


@pytest.mark.locked("pillow")
def test_the_failure_names_the_version_change(project):
    shutil.copy(ROOT / "tests/fixtures/pins-format-1.json", project.pins)
    project.makepyprojecttoml('[tool.resizecheck]\nallow = "rounding"\n')
    project.go("-k", "bicubic").stdout.fnmatch_lines(
        [
            "pillow:bicubic changed. What differs in the environment: pillow 12.3.0 -> 1*",
            "*convention (*): pass order*",
            "*1 failed*",
        ]
    )


@pytest.mark.slow
def test_drift_tests_run_with_a_folder_or_testpaths_but_not_with_one_file(project):
    project.configure(["pillow:nearest"], 'sizes = 2\n[tool.pytest.ini_options]\ntestpaths = ["tests"]')
    project.makepyfile(**{"tests/test_a": "def test_a(): assert True"})
    project.go(UPDATE).assert_outcomes(passed=2)
    project.go("tests").assert_outcomes(passed=2)
    project.go(".").assert_outcomes(passed=2)
    project.go("tests/test_a.py").assert_outcomes(passed=1)
    project.go("pyproject.toml::pillow:nearest").assert_outcomes(passed=1)


@pytest.mark.slow
def test_an_unlisted_pin_and_other_cases_fail_until_updated(project):
    project.configure(["pillow:nearest", "pillow:box"])
    project.go(UPDATE)
    project.configure(["pillow:nearest"], 'sizes = "1-5"')
    project.go().stdout.fnmatch_lines(
        ["*pillow:nearest is pinned on other cases*", "*pillow:box is pinned, but is not among*", "*2 failed*"]
    )
    project.go(UPDATE)
    project.go().assert_outcomes(passed=1)


@pytest.mark.slow
def test_updates_under_xdist_give_the_same_file(project):
    project.configure(["pillow", "opencv"])
    project.makepyfile(
        test_own=NEAREST.format(down=0)
        + "\ndef test_a(resize_pin): resize_pin(resize)\ndef test_b(resize_pin): resize_pin(resize)"
    )
    project.go(UPDATE, "-n3").assert_outcomes(passed=15)
    together = project.pins.read_text()
    project.pins.unlink()
    project.go(UPDATE)
    assert project.pins.read_text() == together
    project.go("-n2").assert_outcomes(passed=15)


@pytest.mark.slow
def test_the_fixture_pins_a_function_without_any_settings(project):
    test = "\ndef test_mask(resize_pin):\n    resize_pin(lambda image, size: resize(image, size), sizes='1-4')\n"
    project.makepyfile(test_own=NEAREST.format(down=0) + test)
    project.go().stdout.fnmatch_lines(["*test_own.py::test_mask has no pin*", "*1 failed*"])
    project.go(UPDATE).assert_outcomes(passed=1)
    project.go().assert_outcomes(passed=1)
    project.makepyfile(test_own=NEAREST.format(down="1 * 1") + test)
    project.go().stdout.fnmatch_lines(["*tie (*", f"*{UPDATE}", "*1 failed*"])


def test_assert_same_resize(project):
    project.makepyfile(
        """
        from resizecheck import assert_same_resize

        def test_same(): assert_same_resize("opencv:linear", "opencv:linear_exact")
        def test_allowed(): assert_same_resize("pillow:bilinear", "opencv:linear", allow="convention", sizes="1-4")
        def test_other(): assert_same_resize("pillow:bilinear", "opencv:linear", allow="tie")
        def test_known_bug(): assert_same_resize("pillow:nearest", "opencv:nearest", allow="convention", sizes="1-4")
        def test_unsupported(): assert_same_resize("pillow:nearest", "pillow:nearest", cases="4x4@2")
        """
    )
    ran = project.go()
    ran.assert_outcomes(passed=2, failed=3)
    ran.stdout.fnmatch_lines(
        [
            "*pillow:bilinear and opencv:linear differ by more than exact, rounding, tie*",
            "*widening on downscale*",
            "*smallest *",
        ]
    )


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ('resizer = ["pillow"]', "*Did you mean resizers?*"),
        ("resizers = 3", "*Make it a list of names*"),
        ('resizers = ["pilow"]', "*Did you mean pillow?*"),
        ('resizers = ["pillow"]\nallow = "bug"', "*unknown verdict to allow*"),
        ("", "*lists no resizers*"),
    ],
)
def test_bad_settings_get_one_message(project, settings, words):
    project.makepyprojecttoml(f"[tool.resizecheck]\n{settings}\n")
    ran = project.go()
    output = pytest.LineMatcher(ran.outlines + ran.errlines)
    assert ran.ret in (pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.INTERRUPTED)
    output.fnmatch_lines([words])
    output.no_fnmatch_line("*Traceback*")


def test_a_run_that_does_not_use_it_imports_nothing_heavy(project):
    project.makepyfile(
        "import sys\ndef test_light():\n    assert 'resizecheck.pytest_plugin' in sys.modules\n"
        "    assert not {'numpy', 'pandas', 'typer', 'rich', 'PIL'} & set(sys.modules)"
    )
    project.go("-p", "no:hypothesispytest").assert_outcomes(passed=1)


@pytest.mark.slow
@pytest.mark.needs("torch")
@pytest.mark.locked("torch", "pillow", "opencv")
def test_the_example_project_passes_and_its_workflow_gets_a_report(project):
    shutil.copytree(ROOT / "examples/drift_project", project.path, dirs_exist_ok=True)
    project.go().assert_outcomes(passed=5)
    ran = project.run(sys.executable, "-m", "resizecheck", "verify", "--out", "resizecheck-report")
    assert ran.ret == 0
    assert "No drift" in (project.path / "resizecheck-report/report.md").read_text()

    requirements = project.path / "requirements.txt"
    requirements.write_text(re.sub("pillow==.*", "pillow==12.3.0", requirements.read_text()))
    upgrade = sys.executable, "-m", "resizecheck", "upgrade", "--to", requirements
    assert project.run(*upgrade, "--allow=exact").ret == 1
    assert project.run(*upgrade).ret == 0  # the project's settings allow rounding
    comment = (project.path / "resizecheck-report/report.md").read_text().partition("<details>")[0]
    assert ("preprocess.py:10" in comment, "preprocess.py:15" in comment) == (True, False)


@pytest.mark.slow
def test_a_failed_update_removes_no_pin(project):
    project.configure(["pillow:box"])
    project.go(UPDATE)
    before = project.pins.read_text()
    project.configure(["py:json:typo"])
    project.go(UPDATE).assert_outcomes(failed=2)
    assert project.pins.read_text() == before


def test_verify_holds_the_pins_to_the_settings_as_pytest_does(project):
    project.configure(["pillow:box"])
    project.go(UPDATE)
    project.configure(["pillow:box", "pillow:nearest"], 'sizes = "1-5"')
    ran = project.run(sys.executable, "-m", "resizecheck", "verify")
    assert ran.ret == 2
    ran.stderr.fnmatch_lines(["*pillow:box: it is pinned on other cases*", "*pillow:nearest: *has no pin of it*"])


def test_a_misspelt_table_does_not_turn_the_tests_off(project):
    project.makepyprojecttoml('[tool.resizechek]\nresizers = ["pillow"]\n')
    project.go().stderr.fnmatch_lines(["*Write [[]tool.resizecheck]*"])
