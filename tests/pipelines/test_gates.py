"""Limits and ignored stages accept a known difference, and fail on a worse one."""

from functools import partial

import numpy as np
import pytest
from preprocessing import opencv, sharpened, squashed

import resizecheck

pytestmark = pytest.mark.needs("pillow", "opencv")
CASES = "120x161,500x333"


def plain(image, brighter=0, batch=False, tall=0, spoiled=None):
    out = opencv(image, (64, 80)).astype(np.float32) + brighter + tall * (len(image) > 400)
    out[3, 3] = out[3, 3] if spoiled is None else spoiled
    return (out / 255)[None] if batch else out / 255


def status(first, second, **gate):
    return resizecheck.compare(*map(resizecheck.pipeline, (first, second)), cases=CASES, **gate).exit_status


@pytest.mark.parametrize(
    ("changed", "gate", "passes"),
    [
        ({"brighter": 3}, {"max_error": 3}, True),
        ({"brighter": 3}, {"max_error": 2.9}, False),
        ({"brighter": 3}, {"max_error": 2, "allow": "convention"}, False),
        ({"brighter": 3}, {"max_error": 9, "max_mean": 2}, False),
        ({"tall": 5}, {"max_mean": 3}, False),
        ({"spoiled": 128}, {"max_mean": 0.1}, True),
        ({"spoiled": np.nan}, {"max_error": 255}, False),
        ({"batch": True}, {"max_error": 255}, False),
        ({"batch": True}, {"ignore": "layout"}, True),
        ({"batch": True, "brighter": 3}, {"ignore": "layout"}, False),
        ({"batch": True, "spoiled": 128}, {"ignore": "layout,normalize"}, False),
        ({"batch": True, "brighter": 3}, {"ignore": "layout", "max_error": 3}, True),
        ({"batch": True, "brighter": 9}, {"ignore": ["layout", "normalize"], "max_error": 1}, True),
    ],
    ids=str,
)
def test_a_gate_passes_what_it_names_and_no_more(changed, gate, passes):
    assert status(plain, partial(plain, **changed), **gate) == int(not passes)


@pytest.mark.slow_after(2)
@pytest.mark.parametrize(
    ("stage", "spoil"),
    [
        ("resize", lambda out: out * 255),
        ("layout", lambda out: np.zeros((1, 5), np.float32)),
        ("resize", lambda out: out * np.nan),
        ("resize", lambda out: out[:, :, ::-1]),
        ("layout", lambda out: 0 * out.transpose(2, 0, 1)),
    ],
)
def test_an_ignored_stage_does_not_hide_values_that_no_steps_predict(stage, spoil, tmp_path):
    def spoiled_if_large(image):
        return spoil(plain(image)) if len(image) > 2500 else plain(image)

    sides = resizecheck.pipeline(plain), resizecheck.pipeline(spoiled_if_large)
    assert resizecheck.compare(*sides, cases="120x161,2600x90", ignore=stage).exit_status == 1


@pytest.mark.slow
def test_a_difference_without_a_cause_passes_by_its_size_alone():
    slightly = partial(sharpened, percent=2)
    results = resizecheck.compare(squashed, resizecheck.pipeline(slightly), cases=CASES, max_error=6)
    assert (results.exit_status, results.results[0].verdict) == (0, "bug")
    assert status(squashed, sharpened, max_error=6) == 1
    assert status(slightly, lambda image: slightly(image)[None], ignore="layout") == 0


def test_another_size_or_another_number_has_no_size_in_levels():
    assert status(plain, lambda image: plain(image)[:-1], max_error=255) == 1
    assert status(lambda image: (plain(image), 1.0), lambda image: (plain(image), 1.5), max_error=255) == 1


def test_a_pass_that_rests_on_a_limit_says_so():
    with pytest.warns(UserWarning, match="by up to 3 levels .* passes only because of --max-error 4"):
        resizecheck.assert_same_resize(
            resizecheck.pipeline(plain), partial(plain, brighter=3), cases=CASES, max_error=4
        )
    assert resizecheck.compare(resizecheck.pipeline(plain), plain, cases=CASES, max_error=4).warnings == []


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_the_limits_of_resizers_are_in_levels_of_255(dtype):
    pair = partial(
        resizecheck.compare, "pillow:bilinear", "opencv:linear", cases="30x30:20x20", dtypes=dtype, channels=1
    )
    levels = pair().results[0].largest_error * (255 if dtype == "float32" else 1)
    assert [pair(max_error=levels + more).exit_status for more in (0.1, -0.1)] == [0, 1]


SOURCE = "import cv2\ndef run(image):\n    return (cv2.resize(image, (80, 64)) / 255 + {} / 255){}"


def test_verify_and_pytest_take_the_limits_of_the_settings(cli, tmp_path, pytester):
    settings = "[tool.resizecheck]\nresizers = ['pipeline:serve.py:run']\ncases = ['120x161']\n"
    (tmp_path / "pyproject.toml").write_text(f"{settings}max-error = 4\nignore = ['layout']")
    (file := tmp_path / "serve.py").write_text(SOURCE.format(0, ""))
    assert cli("pin").returncode == 0
    file.write_text(SOURCE.format(3, "[None]"))
    ran = cli("verify")
    assert (ran.returncode, "passes only because of --max-error 4 and --ignore layout" in ran.stderr) == (0, True)
    assert cli("verify", "--max-error=2").returncode == 1
    assert pytester.runpytest_subprocess(tmp_path).ret == 0
    file.write_text(SOURCE.format(6, ""))
    assert pytester.runpytest_subprocess(tmp_path).ret == 1


@pytest.mark.parametrize(
    ("names", "gate", "words"),
    [
        ((squashed, squashed), {"ignore": "layuot"}, "Did you mean layout"),
        ((squashed, squashed), {"max_mean": float("nan")}, "a number of levels"),
        (("pillow:box", "pillow:box"), {"ignore": "resize"}, "a resizer has none"),
    ],
)
def test_a_bad_gate_is_refused(names, gate, words):
    with pytest.raises(resizecheck.UsageError, match=words):
        resizecheck.compare(*names, **gate)
