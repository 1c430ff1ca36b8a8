"""Pins that `watch` makes, in verify, in pytest and before an upgrade."""

import json
import sys

import pytest

import resizecheck
from resizecheck.session.environments import overlay
from resizecheck.session.interpreters import python_in, uv

pytestmark = pytest.mark.needs("pillow", "opencv")
on_known_releases = pytest.mark.skipif(
    sys.platform != "linux" or sys.version_info >= (3, 14),
    reason="these releases were measured on Linux, on Python up to 3.13",
)
WATCH, UPDATE = "--resizecheck-watch", "--resizecheck-update"

PROJECT = """\
import cv2, numpy as np
from PIL import Image
photo = np.zeros((75, 100, 3), np.uint8)
Image.fromarray(photo).resize((45, 45), Image.BICUBIC)
Image.fromarray(photo).resize((98, 13), Image.BICUBIC)
Image.fromarray(photo).resize((45, 45), Image.NEAREST)
cv2.resize(photo, (45, 45), interpolation=cv2.INTER_AREA)
cv2.resize(np.zeros((20, 20), np.uint8), (50, 50), interpolation=cv2.INTER_NEAREST_EXACT)
"""


def pins_in(folder):
    return json.loads((folder / "resizecheck-pins.json").read_text())["pins"]


def test_verify_says_that_a_line_was_edited_until_it_is_watched_again(cli, watch, write):
    program = "from PIL import Image\nImage.new('RGB', (9, 9)).resize((4, 4), Image.{})"
    assert watch(program.format("BOX"), "--pin").returncode == 0
    write(main=program.format("BICUBIC"))
    assert "main.py:2 has been edited" in cli("verify").stderr
    assert watch(program.format("BICUBIC"), "--pin").returncode == 0
    again = cli("verify")
    assert (again.returncode, again.stderr) == (0, "")


@on_known_releases
def test_two_commands_say_what_an_upgrade_changes_and_at_which_lines(cli, watch, write, tmp_path, monkeypatch):
    old = overlay(["pillow==12.3.0", "opencv-python-headless==4.14.0.94"])
    assert watch(PROJECT, "--pin", python=old).returncode == 0
    write(main="# a new first line\n" + PROJECT)
    (tmp_path / "new.txt").write_bytes(b"\xef\xbb\xbf# next\r\nPillow == 13.0.0\r\nopencv-python-headless>=5,<5.1\r\n")
    ran = cli("upgrade", "--pins", "resizecheck-pins.json", "--to", "new.txt", "--json")
    changes = {each["source"]: each["change"] for each in json.loads(ran.stdout)["calls"] if each["change"]}
    assert (ran.returncode, {source: (each["verdict"], *each["packages"]) for source, each in changes.items()}) == (
        1,
        {
            "main.py:6": ("convention", "pillow 12.3.0 -> 13.0.0"),
            "main.py:9": ("tie", "opencv-python-headless 4.14.0.94 -> 5.0.0.93"),
        },
    )
    comment = (tmp_path / "resizecheck-report/report.md").read_text().partition("<details>")[0]
    assert "2 of 5 lines" in comment
    assert [number for number in range(5, 10) if f"main.py:{number}" in comment] == [6, 9]
    assert resizecheck.load_results(tmp_path / "resizecheck-report").exit_status == 1

    failed = cli("verify", "opencv")
    assert (failed.returncode, "It is called at main.py:9." in failed.stdout) == (1, True)
    assert "environment of its own" in failed.stderr
    assert cli("verify", "--python", old).returncode == 0

    before = pins_in(tmp_path)
    write(other="from PIL import Image\nImage.new('RGB', (9, 9)).resize((4, 4))")
    refused = cli("watch", "--pin", "--", sys.executable, "other.py")
    assert (refused.returncode, "also guards other code" in refused.stderr, pins_in(tmp_path)) == (2, True, before)


@pytest.mark.slow
@on_known_releases
def test_a_pin_that_changes_off_its_lines_sizes_is_said_to_fail_unless_that_is_allowed(cli, watch, tmp_path):
    program = "from PIL import Image\nImage.new('RGB', (500, 375)).resize((224, 224), Image.BILINEAR)"
    assert watch(program, "--pin", python=overlay(["pillow==12.3.0"])).returncode == 0
    (tmp_path / "new.txt").write_text("pillow==13.0.0")
    for allowed, status in (("exact", 1), ("rounding", 0)):
        ran = cli("upgrade", "--to", "new.txt", "--allow", allowed)
        assert "and change on others" in ran.stdout
        assert (ran.returncode, "1 pin will fail" in ran.stdout) == (status, bool(status))


@pytest.mark.slow
@on_known_releases
def test_the_projects_own_environment_is_verified_and_each_way_to_get_another_opencv_is_told(cli, watch, tmp_path):
    def install(release):
        assert (
            uv("pip", "install", f"--python={python}", f"opencv-python-headless=={release}", "pillow").returncode == 0
        )

    def upgraded(requirements):
        (tmp_path / "new.txt").write_text(requirements)
        return cli("upgrade", "--to", "new.txt")

    assert uv("venv", f"--python={sys.executable}", tmp_path / ".venv").returncode == 0
    python = python_in(tmp_path / ".venv")
    install("4.14.0.94")
    watch(PROJECT + "Image.fromarray(photo).reduce(2)", "--pin", python=python)
    passed = cli("verify")
    assert (passed.returncode, "main.py:9 has no pin" in passed.stderr) == (0, True)

    both = upgraded("opencv-python-headless==4.14.0.94\nopencv-python==5.0.0.93")
    assert (both.returncode, "main.py:8" in both.stdout, "main.py:9 has no pin" in both.stderr) == (1, True, True)
    left_open = upgraded("albumentations==2.0.8")
    assert (left_open.returncode, "leave opencv-python-headless open" in left_open.stderr) == (0, True)

    install("5.0.0.93")
    assert cli("verify").returncode == 1


@pytest.mark.slow
@on_known_releases
def test_of_two_packages_that_move_the_one_that_does_it_is_named_and_own_code_is_verified(cli, watch, write, tmp_path):
    old = overlay(["pillow==12.3.0"])
    watch(PROJECT, "--pin", python=old)
    resize = "np.array(Image.fromarray(image).resize((98, 13)))"
    write(mine=f"import numpy as np\nfrom PIL import Image\ndef f(image):\n    return {resize}")
    assert cli("pin", "pipeline:mine.py:f", "--python", old).returncode == 0
    (tmp_path / "new.txt").write_text("pillow==13.0.0\nnumpy==2.2.6\n")
    results = json.loads(cli("upgrade", "--to", "new.txt", "--json").stdout)
    assert [each["change"]["packages"] for each in results["calls"] if each["change"]] == [["pillow 12.3.0 -> 13.0.0"]]
    assert {row["subject"] for row in results["results"] if row["changed"]} == {"pillow:bicubic", "pipeline:mine.py:f"}
    assert any(each.startswith("numpy ") for each in results["settings"]["requirements"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--to", "missing.txt"], "there is no file missing.txt"),
        (["--to", "impossible.txt"], "cannot resolve impossible.txt"),
        (["--to", "impossible.txt", "--quick"], "the pins choose the cases"),
        (["--pins", "resizecheck-pins.json"], "--to requirements.txt"),
    ],
)
def test_an_upgrade_that_cannot_be_tried_says_why(cli, tmp_path, arguments, words):
    resizecheck.pin("pillow:nearest", pins=tmp_path / "resizecheck-pins.json", sizes="1-2")
    (tmp_path / "impossible.txt").write_text("pillow==12.3.0\npillow==13.0.0\n")
    ran = cli("upgrade", *arguments)
    assert (ran.returncode, words in ran.stderr, ran.stderr.count("\n")) == (2, True, 1), ran.stderr


def test_pins_keep_their_own_cases_and_other_programs_lines_and_cap_each_line(cli, watch, write, tmp_path):
    start = "from PIL import Image\npicture = Image.new('RGB', (100, 75))\n"
    assert cli("pin", "pillow:bicubic", "--case=9x9:4x4", "--dtype=float32").returncode == 0
    write(other=start + "picture.resize((7, 7))")
    assert cli("watch", "--pin", "--", sys.executable, "other.py").returncode == 0
    watch(start + "for width in range(10, 400):\n    picture.resize((width, 50))", "--pin")
    (pin,) = pins_in(tmp_path).values()
    assert {each["source"]: each["cases"].count(":") for each in pin["lines"]} == {"main.py:4": 24, "other.py:3": 1}
    assert (pin["cases"]["cases"].count(":"), pin["cases"]["dtypes"]) == (26, "float32,uint8")

    assert cli("pin").returncode == 0
    assert pins_in(tmp_path) == {"pillow:bicubic": pin}
    watch(start + "picture.resize((5, 5))", "--pin")
    assert [each["source"] for each in pins_in(tmp_path)["pillow:bicubic"]["lines"]] == ["main.py:3", "other.py:3"]


TESTS = """
import resizecheck
from PIL import Image

def test_thumbnail():
    assert Image.new("RGB", (100, 75)).resize((20, 15), Image.{}).size == (20, 15)

def test_with_resizes_of_our_own():
    resizecheck.assert_same_resize("pillow:box", "pillow:box,alpha=true", cases="4x4:2x2")
"""


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("options", [[], ["-n2"]])
def test_pytest_pins_a_suite_without_settings_and_notices_another_call(pytester, options):
    pytester.makepyfile(test_pictures=TESTS.format("BILINEAR"))
    recorded = pytester.runpytest_subprocess(WATCH, UPDATE, *options)
    recorded.stdout.fnmatch_lines(["resizecheck: 1 resize at 1 line, in 1 call: nothing wrong. Pinned 1 resizer in *"])
    assert (recorded.ret, [each["lines"][0]["source"] for each in pins_in(pytester.path).values()]) == (
        0,
        ["test_pictures.py:5"],
    )

    pytester.makepyfile(test_pictures="# moved\n" + TESTS.format("BILINEAR"))
    moved = pytester.runpytest_subprocess(WATCH, *options)
    assert (moved.ret, moved.parseoutcomes()["passed"]) == (0, 3)

    pytester.makepyfile(test_pictures=TESTS.format("LANCZOS"))
    changed = pytester.runpytest_subprocess(WATCH, *options)
    changed.stdout.fnmatch_lines(["*pillow:lanczos at test_pictures.py:5", f"To pin those: pytest {WATCH} {UPDATE}"])
    assert changed.ret == 1
    assert pytester.runpytest_subprocess(WATCH, "-k", "our_own").ret == 1


def test_a_line_is_new_if_it_makes_another_call_even_one_that_is_pinned_for_another_line(watch):
    def new_lines(*lines, pin=False):
        source = "from PIL import Image, ImageOps\na = Image.new('RGB', (40, 30))\n" + "\n".join(lines)
        return [each["source"] for each in watch(source, *["--pin"] * pin).calls.values() if each["is_new"]]

    smooth, nearest, part = "a.resize((8, 6), 2)", "a.resize((4, 3), 0)", "a.resize((2, 2), box=(1, 1, 9, 9))"
    assert not new_lines(smooth, nearest, part, pin=True)
    assert not new_lines(part, nearest, f"renamed = {smooth}")
    changed = ["a.resize((8, 6), 0)", "a.convert('F').resize((8, 6), 2)", "ImageOps.fit(a, (8, 8))"]
    assert new_lines(*changed, nearest, part) == ["main.py:3", "main.py:4", "main.py:5"]


def test_watched_pins_are_tests_beside_those_that_settings_list(pytester):
    pytester.makepyprojecttoml('[tool.resizecheck]\nresizers = ["pillow:nearest"]\nsizes = "1-3"')
    pytester.makepyfile(test_pictures=TESTS.format("BILINEAR"))
    assert pytester.runpytest_subprocess(WATCH, UPDATE, "-k", "not our_own").ret == 0
    pytester.runpytest_subprocess("-m", "resizecheck").assert_outcomes(passed=2, deselected=2)
