"""A pin holds pixels, and holds them on the cases that matter."""

import json
import shutil
from pathlib import Path

import pytest
from honest import nearest_up
from test_pins import SMALL, Project

import resizecheck
from resizecheck.checkers.resizers import pinning
from resizecheck.pins.store import read_pins

UP, DOWN = "nearest_up(image, size)", "nearest_down(image, size)"
ONE_FORMAT = {"dtypes": "uint8", "channels": 1}
PHOTO = "480x640:224x224"
NO_PIXELS = {
    "tuple": (f"{UP}, 1.0", "on 260 of 260 cases: returns something that is not one array"),
    "dict": (f"dict(image={UP})", "not one array"),
    "flag": ("True", "not one array"),
    "None on one size": (f"None if size == (1, 1) else {UP}", "not one array"),
    "writes": (f"({UP}, image.dtype == 'f' and image.fill(7))[0]", "on 130 of 260 cases: changes its input"),
    "raises": (f"{UP} if size[0] == 2 else 1 / 0", "of 260 cases (ZeroDivisionError"),
}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("kind", NO_PIXELS)
def test_a_function_that_gives_too_few_pixels_is_refused_and_its_pin_is_kept(project, kind):
    expression, words = NO_PIXELS[kind]
    project.write(UP)
    resizecheck.pin(project.name, pins=project.pins, cases="4x4:2x2")
    before = project.pins.read_bytes()
    project.write(expression)
    results = resizecheck.pin(project.name, pins=project.pins, **SMALL)
    assert (results.exit_status, results.results, project.pins.read_bytes()) == (2, [], before)
    assert words in results.unavailable[0].reason


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("kind", ["tuple", "writes", "raises"])
def test_such_a_pin_from_an_earlier_release_fails(project, kind, cli, monkeypatch):
    project.write(NO_PIXELS[kind][0])
    monkeypatch.setattr(pinning, "gaps_of", lambda pin, failures: (None, None))
    resizecheck.pin(project.name, pins=project.pins, sizes="1-4")
    ran = cli("verify", "--pins", project.pins)
    assert (ran.returncode, "nchanged" in ran.stdout, "its pin cannot show a change" in ran.stderr) == (2, False, True)


def test_formats_that_a_function_does_not_take_get_a_warning(project):
    only_rgb = "{} if (image.dtype, image.shape[2]) == ('uint8', 3) else 1 / 0"
    results = project.drift(only_rgb.format(UP), only_rgb.format(DOWN))
    assert results.exit_status == 1
    words = "no pixels for float32 with 1 channel, float32 with 3 channels, uint8 with 1 channel:"
    for each in (results, resizecheck.pin(pins=project.pins)):
        assert words in each.warnings[0]


@pytest.mark.needs("torch")
@pytest.mark.locked("torch")
def test_a_known_bug_on_most_cases_is_no_reason_to_refuse(tmp_path):
    cases = ["2x2:1x1", "3x3:1x1", "4x4:2x2"]
    results = resizecheck.pin(
        "torch:bilinear,antialias=true", pins=tmp_path / "pins.json", cases=cases, dtypes="uint8", channels=3
    )
    assert (results.exit_status, results.warnings, results.results[0].verdicts["error"]) == (0, [], 2)


def test_an_array_of_the_wrong_shape_is_pinned_with_its_pixels(project):
    planes = "{}.transpose(2, 0, 1)[None]"
    results = project.drift(planes.format(UP), planes.format(DOWN), "convention", cases="4x4:2x2,3x3:3x3", **ONE_FORMAT)
    assert (results.exit_status, results.results[0].verdicts) == (1, {"exact": 1, "bug": 1})


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("where", ["image.shape[1] > 1000", "image.shape[0] == image.shape[1] > 100"])
def test_a_new_quick_pin_notices_a_change_on_real_sizes_only(project, where):
    results = project.drift(UP, f"{UP}[::-1] if {where} else {UP}", quick=True, **ONE_FORMAT)
    assert results.exit_status == 1


@pytest.mark.slow
def test_the_helper_and_match_and_a_quick_comparison_see_real_sizes():
    def other_on_photos(image, size):
        is_photo = str(image.shape[:2]) == "(480, 640)"  # as text, since numbers in the code are tried as lengths
        return nearest_up(image, size)[:: -1 if is_photo else 1]

    with pytest.raises(AssertionError, match=PHOTO):
        resizecheck.assert_same_resize(other_on_photos, nearest_up, **ONE_FORMAT)
    (row,) = resizecheck.compare(other_on_photos, nearest_up, quick=True, **ONE_FORMAT).results
    assert (row.verdict, row.findings[0].case) == ("bug", PHOTO)
    assert PHOTO in resizecheck.match(nearest_up, "pillow", **ONE_FORMAT).settings["cases"]


@pytest.mark.needs("pillow")
@pytest.mark.parametrize(
    ("options", "cases"),
    [
        ({"sizes": "1-3"}, ()),
        ({"cases": "4x4:2x2"}, ("4x4:2x2",)),
        (
            {"quick": True, "square": True},
            (
                "8x8:4x4",
                "7x7:12x12",
                "32x32:224x224",
                "256x256:224x224",
                "512x512:256x256",
                "15x15:131x131",
                "769x769:101x101",
            ),
        ),
    ],
)
def test_a_new_pin_gets_no_cases_that_the_options_rule_out(tmp_path, options, cases):
    resizecheck.pin("pillow:nearest", pins=tmp_path / "pins.json", **options, **ONE_FORMAT)
    assert read_pins(tmp_path / "pins.json")["pillow:nearest"].held.selection.cases == cases


@pytest.mark.slow
@pytest.mark.needs("pillow")
def test_a_stored_quick_pin_keeps_its_cases(tmp_path, cli):
    pins = tmp_path / "resizecheck-pins.json"
    shutil.copy(Path(__file__).parents[2] / "examples/drift_project" / pins.name, pins)
    (tmp_path / "pyproject.toml").write_text('[tool.resizecheck]\nresizers = ["pillow:nearest"]\n')
    for command in (["verify", "pillow:nearest"], ["pin"], ["pin", "pillow:nearest", "--quick", f"--case={PHOTO}"]):
        assert cli(*command).returncode == 0
        assert read_pins(pins)["pillow:nearest"].held.selection.cases == (PHOTO,)


@pytest.mark.slow
@pytest.mark.needs("pillow")
def test_the_settings_add_to_the_cases_of_a_pin_and_take_none_away(tmp_path, cli):
    def cases_after_pinning(settings):
        (tmp_path / "pyproject.toml").write_text(f'[tool.resizecheck]\nresizers = ["pillow:box"]\n{settings}\n')
        verified = cli("verify").returncode
        assert cli("pin").returncode == 0
        return verified, json.loads((tmp_path / "resizecheck-pins.json").read_text())["pins"]["pillow:box"]["cases"]

    cli("pin", "pillow:box", "--sizes=1-3", "--case=9x9:5x5", "--channels=1,3,4")
    own = {"sizes": "1-3", "cases": "9x9:5x5", "dtypes": "uint8,float32", "channels": "1,3,4"}
    assert cases_after_pinning('sizes = "1-3"') == (0, own)
    wider = own | {"sizes": "1-4", "cases": "9x9:5x5,8x8:3x3"}
    assert cases_after_pinning('sizes = "1-4"\ncases = "8x8:3x3"') == (2, wider)
    assert cli("verify").returncode == 0
