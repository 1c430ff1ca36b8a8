"""A pin is never emptied, replaced or passed over in silence."""

import shutil

import pytest
from test_pipeline_images import save

import resizecheck

pytestmark = pytest.mark.needs("pillow", "opencv")

SOURCE = "import cv2\ndef run(image, size=(32, 32)):\n    assert {}\n    return cv2.resize(image, size[::-1])\n"
TEST = """\
import cv2
def test_{name}(resize_pin):
    resize_pin(lambda image, size: cv2.resize(image, size[::-1], interpolation={flag}), name="{pin}", cases="8x8:3x3")
"""


def test_a_missing_picture_is_not_dropped(cli, tmp_path):
    (tmp_path / "mine.py").write_text(SOURCE.format(True))
    save(tmp_path / "photos" / "one.png", (40, 50))
    assert cli("pin", "pipeline:mine.py:run", "--images=photos", "--case=64x64").returncode == 0
    pinned = (tmp_path / "resizecheck-pins.json").read_text()
    shutil.move(tmp_path / "photos", tmp_path / "moved")
    for options in ([], ["pipeline:mine.py:run", "--case=48x48"], ["pipeline:mine.py:run", "--images=moved"]):
        ran = cli("pin", *options)
        assert (ran.returncode, "photos/one.png is missing" in ran.stderr) == (2, True)
    assert (tmp_path / "resizecheck-pins.json").read_text() == pinned


@pytest.mark.parametrize(("scheme", "cases"), [("py", "8x8:4x4,9x9:4x4,20x9:4x4"), ("pipeline", "40x40,50x50,20x90")])
def test_code_that_now_raises_is_not_pinned_over_its_pixels(tmp_path, scheme, cases):
    file, pins = tmp_path / "mine.py", tmp_path / "pins.json"
    file.write_text(SOURCE.format(True))
    resizecheck.pin(f"{scheme}:{file}:run", pins=pins, cases=cases)
    pinned = pins.read_text()
    file.write_text(SOURCE.format("len(image) != 20"))
    again = resizecheck.pin(pins=pins)
    assert (again.exit_status, "such as 20x9" in again.unavailable[0].reason, pins.read_text()) == (2, True, pinned)
    fewer = resizecheck.pin(f"{scheme}:{file}:run", pins=pins, cases=cases.partition(",")[0])
    assert (fewer.exit_status, "lacks some of the inputs" in fewer.warnings[0]) == (0, True)
    anew = resizecheck.pin(f"{scheme}:{file}:run", pins=tmp_path / "new.json", cases=cases)
    assert (anew.exit_status, "holds no pixels on" in anew.warnings[0]) == (0, True)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("options", [[], ["-n2"]])
def test_two_tests_cannot_share_a_pin(pytester, options):
    pytester.makepyfile(TEST.format(name="a", flag=1, pin="resize") + TEST.format(name="b", flag=2, pin="resize"))
    ran = pytester.runpytest_subprocess("--resizecheck-update", *options)
    ran.assert_outcomes(passed=1, failed=1)
    ran.stdout.fnmatch_lines(["*the pin py:resize belongs to*another name=*"])


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("options", [[], ["-n2"]])
def test_an_update_with_nothing_to_pin_fails(pytester, options):
    pytester.makepyfile("def test_other(): assert 1 + 1 == 2")
    ran = pytester.runpytest_subprocess("--resizecheck-update", *options)
    assert ran.ret == pytest.ExitCode.USAGE_ERROR
    ran.stdout.fnmatch_lines(["*--resizecheck-update recorded no pin*"])


def test_verify_checks_the_pins_of_the_fixture(pytester):
    pins, other = pytester.path / "resizecheck-pins.json", "def test_other(): open('ran', 'w').close()\n"
    pytester.makepyfile(TEST.format(name="a", flag=1, pin="resize"))
    pytester.runpytest_subprocess("--resizecheck-update").assert_outcomes(passed=1)
    resizecheck.pin("pillow:nearest", pins=pins, cases="4x4:2x2")
    statuses = []
    # pytest keeps its bytecode for a file that has the same length and was written in the same second.
    for source in (*(TEST.format(name="a", flag=flag, pin="resize") for flag in (1, "cv2.INTER_CUBIC")), ""):
        pytester.makepyfile(source + other)
        statuses.append(resizecheck.verify(pins=pins, allow="rounding").exit_status)
    assert (statuses, (pytester.path / "ran").exists()) == ([0, 1, 2], False)


def test_a_sweep_fails_if_a_named_resizer_ran_no_case():
    options = {"cases": "8x8@0.5", "dtypes": "uint8", "jobs": 1}
    whole = resizecheck.sweep(["opencv:linear", "pillow:bilinear"], **options)
    merged = resizecheck.merge(
        [resizecheck.sweep(["opencv:linear", "pillow"], shard=(n, 2), **options) for n in (1, 2)]
    )
    assert [(each.exit_status, [m.name for m in each.unavailable]) for each in (whole, merged)] == [
        (2, ["pillow:bilinear"]),
        (2, ["pillow"]),
    ]
