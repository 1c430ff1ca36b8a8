"""Pins of pipelines, in `verify`, `upgrade` and pytest."""

import json
import shutil
from pathlib import Path

import preprocessing
import pytest
from test_pipeline_images import save
from test_pipelines import FEW, stages

import resizecheck

pytestmark = pytest.mark.needs("pillow", "opencv")

HEAD = "import numpy as np\nfrom preprocessing import *\n"


class Project:
    def __init__(self, folder):
        shutil.copy(preprocessing.__file__, folder)
        self.file, self.pins = folder / "mine.py", folder / "pins.json"

    def write(self, expression):
        self.file.write_text(f"{HEAD}def run(image):\n    return {expression}\n")

    def drift(self, old, new, allow="rounding", **options):
        self.write(old)
        assert resizecheck.pin(f"pipeline:{self.file}:run", pins=self.pins, **{"cases": FEW} | options).exit_status == 0
        assert resizecheck.verify(pins=self.pins).exit_status == 0
        self.write(new)
        return resizecheck.verify(pins=self.pins, allow=allow)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


READERS = Path(__file__).with_name("readers.py").read_text()


def test_the_stages_that_drifted_are_named_with_their_errors(project, cli):
    results = project.drift("serving(image)", "serving(image, ['floored', 'mean', 'aliased'])")
    found = stages(results)
    assert (results.exit_status, set(found)) == (1, {"crop", "normalize", "resize"})
    assert found["normalize"].largest_error == pytest.approx(11.22, abs=0.01)
    assert "in the stage normalize, by up to 11 levels" in cli("verify", f"--pins={project.pins}").stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "stage"),
    [
        ("pillow(image, (64, 64)) / np.float32(255)", "pillow(image, (64, 64)) * np.float32(1 / 255)", "normalize"),
        ("opencv(image, (64, 64))", "opencv(image, (64, 64), 'LINEAR_EXACT')", "resize"),
    ],
)
def test_rounding_fails_unless_it_is_allowed(project, old, new, stage):
    results = project.drift(old, new)
    assert (results.exit_status, [(f.stage, f.verdict) for _, f in results.findings()]) == (0, [(stage, "rounding")])
    assert resizecheck.verify(pins=project.pins).exit_status == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("sharpened(image)", "sharpened(image, 81)", "bug"),
        ("sharpened(image)", "squashed(image)", "bug"),
        ("scrambled(image)", "scrambled(image) * np.float32(1.0001)", "bug"),
        ("squashed(image)", "squashed(image)[:, :, [0, *range(223)]]", "bug"),
        ("squashed(image)", "squashed(image) if len(image) > 200 else 1 / 0", "error"),
        ("pillow(image, (75, 100), 'NEAREST')", "pillow(image[::-1].copy(), (75, 100), 'NEAREST')[::-1]", "tie"),
    ],
)
def test_no_other_change_passes_for_rounding(project, old, new, verdict):
    results = project.drift(old, new)
    assert (results.exit_status, results.results[0].verdict) == (1, verdict)


def test_a_random_pipeline_is_not_pinned(project):
    project.write("flipping(image)")
    results = resizecheck.pin(f"pipeline:{project.file}:run", pins=project.pins)
    assert (results.exit_status, "random" in results.unavailable[0].reason, project.pins.exists()) == (2, True, False)


@pytest.mark.slow
def test_own_pictures_are_pinned_with_their_decoding(cli, tmp_path):
    picture, source = save(tmp_path / "photos" / "turned.jpg", (120, 160), orientation=6), tmp_path / "readers.py"
    source.write_text(f"{READERS}\nrun = by_pillow")
    assert cli("pin", "pipeline:readers.py:run,input=path", "--images=photos", "--case=99x99").returncode == 0
    pinned = (pins := tmp_path / "resizecheck-pins.json").read_text()
    assert (cli("pin").returncode, pins.read_text()) == (0, pinned)
    assert list(json.loads(pinned)["pins"]["pipeline:readers.py:run,input=path"]["images"]) == ["photos/turned.jpg"]
    source.write_text(f"{READERS}\nrun = by_opencv")
    assert list(stages(resizecheck.verify(pins=pins, allow="rounding"))) == ["decode"]
    save(picture, (120, 160), seed=1)
    ran = cli("verify")
    assert (ran.returncode, "this picture has changed" in ran.stderr) == (2, True)


@pytest.mark.parametrize("number", [2, 3])
def test_a_stored_pin_of_each_format_verifies_and_still_names_a_stage(project, number):
    shutil.copy(Path(__file__).parents[1] / f"fixtures/pins-format-{number}.json", project.pins)
    project.write("letterbox(image, target=96)")
    assert resizecheck.verify(pins=project.pins, allow="rounding").exit_status == 0
    project.write("letterbox(image, 0, target=96)")
    assert list(stages(resizecheck.verify(pins=project.pins))) == ["pad"]


@pytest.mark.slow
def test_pytest_checks_pipelines_beside_resizers(pytester):
    project = Project(pytester.path)
    project.write("squashed(image)")
    names = '["pipeline:mine.py:run", "pillow:nearest"]'
    pytester.makepyprojecttoml(f'[tool.resizecheck]\nresizers = {names}\ncases = ["99x120", "4x4:2x2"]')
    pytester.makepyfile("from mine import run\ndef test_it(resize_pin): resize_pin(run)")
    pytester.runpytest_subprocess("--resizecheck-update").assert_outcomes(passed=3)
    pytester.runpytest_subprocess().stdout.fnmatch_lines(["resizecheck: 3 pins checked.", "*3 passed*"])
    project.write("squashed(image)[::-1]")
    ran = pytester.runpytest_subprocess()
    ran.assert_outcomes(passed=1, failed=2)
    ran.stdout.fnmatch_lines(["*in the stage channels*BGR against RGB (new against old)*"])


@pytest.mark.slow
def test_upgrade_says_in_which_stage_a_release_changes_a_pipeline(project):
    project.write("pillow(image, (64, 96), 'BICUBIC') / 255")
    results = resizecheck.upgrade(
        f"pipeline:{project.file}:run", "pillow==12.3.0", "pillow==13.0.0", cases="400x90,90x400"
    )
    assert (results.exit_status, results.results[0].changed) == (1, 1)
    assert {each.stage for _, each in results.findings()} == {"resize"}
    assert "pillow 12.3.0 -> 13.0.0" in results.environment_changes[results.results[0].subject]
