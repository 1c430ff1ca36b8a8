"""What `watch` says of a program's resizes, and when it keeps quiet."""

import sys

import numpy as np
import pytest

pytestmark = pytest.mark.needs("pillow", "opencv")

START = """\
import cv2, numpy as np
from PIL import Image
photo, mask = np.zeros((120, 160, 3), np.uint8), np.zeros((120, 160), np.uint8)
"""
FAULTY = """\
Image.fromarray(photo).resize((32, 32), Image.BILINEAR)
cv2.resize(mask, (32, 32), interpolation=cv2.INTER_NEAREST)
cv2.resize(photo[:100], (36, 36))
cv2.resize(photo, (300, 200), cv2.INTER_CUBIC)
for height in [14] * 22 + [13] * 3:
    Image.new('L', (1, height)).resize((1, 6), Image.BOX)
"""


def test_each_claim_is_at_its_line_with_a_replacement_that_runs(watch):
    ran = watch(START + FAULTY)
    assert ran.returncode == 0
    assert {key: each["replacement"] for key, each in ran.claims.items() if key[0] != "known_bug"} == {
        ("misplaced_flag", "main.py:7"): "opencv:cubic",
        ("mask_offset", "main.py:5"): "opencv:nearest_exact",
        ("antialiasing", "main.py:6"): "pillow:bilinear",
    }
    for words in (
        "5 resizes at 5 lines",
        "main.py:4 antialiases and main.py:6 does not",
        "main.py:5 is half a pixel off its image",
        "main.py:7 passes its flag where dst",
        "main.py:9 hits a known bug on 12% of its calls",
    ):
        assert words in ran.stderr
    assert [key for key, each in ran.calls.items() if each["known_bugs"]] == [
        ("main.py:5", "opencv:nearest"),
        ("main.py:9", "pillow:box"),
    ]
    names = {"image": np.zeros((9, 9, 3), np.uint8), "size": (4, 5)}
    exec(f"{START}{ran.claims['antialiasing', 'main.py:6']['code']}", names)
    assert names["out"].shape == (4, 5, 3)


def test_a_sound_project_gets_one_line(cli, write):
    sound = """\
Image.fromarray(photo).resize((32, 32), Image.BILINEAR)
Image.fromarray(photo).resize((80, 60), Image.BICUBIC)
cv2.resize(mask, (32, 32), interpolation=cv2.INTER_NEAREST_EXACT)
Image.fromarray(mask).resize((80, 60), Image.NEAREST)
cv2.resize(photo, (32, 32), interpolation=cv2.INTER_AREA)
cv2.resize(photo[:20, :20], (32, 32), cv2.INTER_LINEAR)
cv2.resize(photo, (10, 8))
cv2.resize(mask, (320, 240), interpolation=cv2.INTER_NEAREST)
cv2.resize(photo, (320, 240), np.zeros((240, 320, 3), np.uint8))
"""
    write(main=START + sound)
    ran = cli("watch", "--", sys.executable, "main.py")
    assert (ran.returncode, ran.stderr) == (0, "9 resizes at 9 lines, in 9 calls: nothing wrong.\n")


def test_one_line_with_two_modes_disagrees_with_itself_and_one_that_draws_its_mode_does_not(watch):
    loop = "for mode in {}:\n    cv2.resize(photo, (32, 32), interpolation=mode)\n"
    ran = watch(START + loop.format((1, 3)) + "cv2.resize(mask, (50, 40), cv2.INTER_NEAREST)")
    assert {key: each["replacement"] for key, each in ran.claims.items()} == {
        ("misplaced_flag", "main.py:6"): "opencv:nearest_exact",
        ("antialiasing", "main.py:5"): "opencv:area",
    }
    assert ran.claims["misplaced_flag", "main.py:6"]["code"].endswith("INTER_NEAREST_EXACT)")
    assert not watch(START + loop.format((1, 2, 3))).claims


def test_a_program_is_held_to_the_lines_that_another_has_pinned(cli, write, watch):
    write(train=START + "Image.fromarray(photo).resize((32, 32), Image.BILINEAR)")
    assert cli("watch", "--pin", "--", sys.executable, "train.py").returncode == 0
    ran = watch(START + "cv2.resize(photo, (32, 32))")
    assert ran.claims["antialiasing", "main.py:4"]["other_source"] == "train.py:4"
    assert "Not pinned in resizecheck-pins.json\n  opencv:linear at main.py:4" in ran.stderr


def test_a_fault_that_no_ledger_has_is_found_on_the_sizes_seen(watch, tmp_path, monkeypatch):
    (tmp_path / "patch").mkdir()
    (tmp_path / "patch/sitecustomize.py").write_text(
        "import cv2\nright = cv2.resize\n"
        "cv2.resize = lambda image, *a, **k: right(image[::-1].copy() if len(image) == 77 else image, *a, **k)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "patch"), prepend=":")
    ran = watch(START + "for height in (76, 77):\n    cv2.resize(photo[:height], (9, 9))")
    (claim,) = ran.claims.values()
    assert (claim["concern"], "50% of its calls, such as 77x160:9x9" in claim["text"]) == ("new_bug", True)
