"""Pipelines that take frames of video."""

from functools import partial

import numpy as np
import pytest

import resizecheck
from resizecheck.cases.photos import make_photo

pytestmark = pytest.mark.needs("opencv")
cv2 = pytest.importorskip("cv2")
import cameras  # noqa: E402

BT709, BT2020 = {"red": 0.2126, "blue": 0.0722}, {"red": 0.2627, "blue": 0.0593}


def taking(input, function, frames=None, **settings):
    return resizecheck.pipeline(partial(function, **settings), input=input, frames=frames)


def differences(first, second):
    """Those beyond rounding, on two sizes."""
    results = resizecheck.compare(first, second, cases="240x320,50x36", allow="rounding")
    found = [(each.stage, each.cause) for _, each in results.findings() if each.verdict != "rounding"]
    assert (results.exit_status, [each.unconfirmed for each in results.recipes]) == (int(bool(found)), [[], []])
    return found


@pytest.mark.needs("ffmpeg")
@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"src_colorspace": "ITU709"}, "YUV matrix: BT.601 against BT.709"),
        ({"src_color_range": "JPEG"}, "YUV range: limited range against full range"),
    ],
)
def test_another_matrix_or_range_in_pyav_is_channels(settings, cause):
    """torchcodec 1277 and vision 5245."""
    ((stage, said),) = differences(taking("i420", cameras.by_pyav), taking("i420", cameras.by_pyav, **settings))
    assert (stage, said.startswith(cause)) == ("channels", True)
    frame = cv2.cvtColor(make_photo(96, 128), cv2.COLOR_RGB2YUV_I420)
    assert np.abs(cameras.by_pyav(frame) - cameras.by_pyav(frame, **settings)).max() > 15 / 255


@pytest.mark.slow
@pytest.mark.needs("ffmpeg")
def test_pyav_is_darker_than_opencv_by_more_than_rounding():
    frame = cv2.cvtColor(make_photo(96, 128), cv2.COLOR_RGB2YUV_I420)
    darker = 255 * (cameras.i420(frame) - cameras.by_pyav(frame)).mean()
    if darker < 0.25:
        pytest.skip("this build of FFmpeg has no fast conversion")
    ((stage, said),) = differences(taking("i420", cameras.i420), taking("i420", cameras.by_pyav))
    assert (stage, float(said.split()[-2])) == ("channels", pytest.approx(darker, abs=0.3))


@pytest.mark.slow_after(2)
@pytest.mark.parametrize(
    ("function", "settings", "cause"),
    [
        (cameras.nv21, {}, "order of U and V: U first against U and V swapped"),
        (cameras.by_hand, {"kernel": cv2.INTER_LINEAR}, "enlarging of chroma: chroma repeated against chroma bilinear"),
        (cameras.by_hand, BT709, "YUV matrix: BT.601 against BT.709"),
        (cameras.by_hand, BT2020, "YUV matrix: BT.601 against BT.2020"),
        (cameras.by_hand, {"is_full": True}, "YUV range: limited range against full range"),
    ],
)
def test_each_part_of_the_conversion_is_named_against_opencv(function, settings, cause):
    assert differences(taking("nv12", cameras.nv12), taking("nv12", function, **settings)) == [("channels", cause)]


def test_equal_conversions_pass_whatever_the_layout():
    assert differences(taking("nv12", cameras.by_hand), taking("i420", cameras.i420)) == []


def test_an_rgb_side_gets_what_the_frames_show():
    assert differences(cameras.resized, taking("nv12", cameras.by_hand, kernel=cv2.INTER_CUBIC)) == []
    assert differences(cameras.resized, taking("nv12", cameras.by_hand, "bt709", **BT709)) == []
    cause = "YUV matrix: BT.601 against BT.709"
    assert differences(cameras.resized, taking("nv12", cameras.by_hand, **BT709)) == [("channels", cause)]


def test_a_frame_in_another_layout_is_not_confirmed():
    results = resizecheck.identify(taking("nv12", cameras.i420), cases="240x320")
    assert (results.exit_status, "input= names another layout" in results.recipes[0].obstacle) == (1, True)


def test_bad_input_names_its_cause():
    with pytest.raises(resizecheck.UsageError, match="even height and width, such as 242x320"):
        resizecheck.identify(taking("nv12", cameras.nv12), cases="241x320")
    with pytest.raises(resizecheck.UsageError, match="Add input=nv12"):
        resizecheck.pipeline(cameras.resized, frames="bt709")


def test_a_pin_names_another_conversion(tmp_path):
    file, pins = tmp_path / "camera.py", tmp_path / "pins.json"
    source = "import cv2\ndef run(frame):\n    return cv2.resize(cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12), (64, 48))"
    file.write_text(source)
    resizecheck.pin(f"pipeline:{file}:run,input=nv12", pins=pins, cases="240x320")
    assert resizecheck.verify(pins=pins).exit_status == 0
    file.write_text(source.replace("NV12", "NV21"))
    found = [(each.stage, each.cause_code) for _, each in resizecheck.verify(pins=pins).findings()]
    assert found == [("channels", "yuv_order")]
