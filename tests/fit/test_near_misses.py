"""A function that is nearly right gets a diagnosis, and one that wraps a library gets that library's bugs."""

from pathlib import Path

import numpy as np
import planted
import pytest

import resizecheck
from resizecheck.cases.photos import make_photo

pytestmark = pytest.mark.needs("pillow", "opencv")


def named(function):
    return f"py:{Path(planted.__file__)}:{function}"


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("function", "dtype", "code", "words"),
    [
        ("shrunk_grid", "uint8", "wrong_grid", ["linear, at i(n-1)/m: up to", "left of centre", "truncated"]),
        ("shifted_by_a_thousandth", "float32", "wrong_grid", ["linear, at (i+0.5)n/m-0.499: up to 0.001 pixels right"]),
        ("overshoot_wraps", "uint8", "overshoot_wraps", []),
        ("tiny_gain", "float32", "gain", ["1.0001 times"]),
        ("reverses_channels", "uint8", "swapped_channels", ["2, 1, 0"]),
        ("transposes", "uint8", "transposed", []),
        ("last_column_repeats", "float32", "last_line_repeated", ["last column"]),
        ("last_row_is_zero", "uint8", "last_line_missing", ["last row"]),
    ],
)
def test_a_common_mistake_is_a_bug_with_its_name(function, dtype, code, words):
    results = resizecheck.sweep(named(function), sizes="5,8,13,20", dtypes=dtype, channels=3, jobs=1)
    bugs = [each for _, each in results.findings() if each.verdict == "bug"]
    assert (results.exit_status, {each.cause_code for each in bugs}) == (1, {code})
    assert all(word in bugs[0].cause for word in words), bugs[0].cause


@pytest.mark.slow
def test_identify_gives_the_near_miss_or_else_the_closest_convention():
    found = resizecheck.identify(named("shrunk_grid"), sizes="5,8,13", channels=1).identification
    assert (found.fits, "but for a bug: linear, at i(n-1)/m" in found.summary) == (False, True)
    found = resizecheck.identify(named("channels_leak"), sizes="5,8,13", channels=3).identification
    assert (found.fits, "The closest is linear, half_pixel grid" in found.summary) == (False, True)


def test_a_bias_is_not_blamed_on_the_grid():
    def one_level_low(image, size):
        import cv2

        return np.maximum(cv2.resize(image, size[::-1]), 1) - 1

    results = resizecheck.sweep(one_level_low, sizes="5,8,13,20", dtypes="uint8", channels=1, jobs=1)
    bugs = [each.cause for _, each in results.findings() if each.verdict == "bug"]
    assert bugs
    assert all("too low" in cause for cause in bugs), bugs


def area(image, size):
    import cv2

    return cv2.resize(image, size[::-1], interpolation=cv2.INTER_AREA)


@pytest.mark.slow
def test_a_function_that_wraps_a_known_bug_gets_that_entry_and_no_more():
    results = resizecheck.sweep(area, sizes="1-6,34", channels=3)
    assert (results.exit_status, {each.key for each in results.known_bugs}) == (
        0,
        {"opencv-area-mixed", "opencv-area-wrong-pixel"},
    )
    spoiled = resizecheck.sweep(lambda image, size: area(image[:: -1 if size == (6, 2) else 1], size), cases="3x9:6x2")
    assert spoiled.exit_status == 1


@pytest.fixture
def photo(tmp_path):
    np.save(tmp_path / "photo.npy", make_photo(512, 512))
    return tmp_path / "photo.npy"


@pytest.mark.slow
def test_a_flag_in_the_wrong_place_is_the_kernel_and_has_a_remedy(photo):
    def flag_lands_in_dst(image, size):
        import cv2

        return cv2.resize(image, size[::-1], None)

    (found,) = resizecheck.explain(photo, "opencv:nearest", flag_lands_in_dst, size=100).explanations
    assert (found.verdict, "kernel: nearest against linear" in found.cause) == ("convention", True)
    (found,) = resizecheck.explain(photo, "opencv:area", flag_lands_in_dst, size=100).explanations
    assert (found.remedies[0].change, found.remedies[0].values) == ("it behaves as opencv:linear; use the mode area", 0)


@pytest.mark.parametrize("step", [1, -1])
def test_a_mask_beside_its_image_is_told_to_use_nearest_exact(photo, step):
    (found,) = resizecheck.explain(photo, *["opencv:nearest", "opencv:linear"][::step], size=100).explanations
    assert [(each.replaces, each.name) for each in found.remedies] == [("opencv:nearest", "opencv:nearest_exact")]


def test_match_prints_no_code_for_a_call_that_is_only_the_closest(cli):
    printed = cli("match", "pillow:lanczos", "--in=opencv", "--case=40x40:9x9").stdout
    assert ("no equivalent" in printed, "def resize" in printed) == (True, False)


@pytest.mark.slow
def test_what_nothing_explains_has_a_picture_and_blames_one_side(cli, tmp_path):
    ran = cli("compare", "opencv:linear", named("channels_leak"), "--sizes=5,11,24", "--channels=3", "--out=out")
    results = resizecheck.load_results(tmp_path / "out")
    (finding, *_), blamed = results.results[0].findings, results.resizers[1].name
    assert blamed.endswith(":channels_leak")
    assert (finding.cause_code, {part.side for part in finding.cause_parts}) == ("unexplained", {blamed})
    assert "The closest is: linear, half_pixel grid" in ran.stdout
    assert all(row in ran.stdout and set(row) - {"."} for row in finding.residual.rows)
