"""Pairs of pipelines from public reports, each with the answer that the report came to."""

import inspect
from functools import partial

import numpy as np
import pytest

import resizecheck

pytestmark = pytest.mark.needs("pillow", "opencv")
cv2 = pytest.importorskip("cv2")
import vision_language as like  # noqa: E402

CASES = "120x161,500x333"


def as_pipeline(given):
    return given if isinstance(given, str) else resizecheck.pipeline(given)


def compared(first, second, cases=CASES, **options):
    """The results, and the findings beyond rounding by their stage."""
    results = resizecheck.compare(*map(as_pipeline, (first, second)), cases=cases, allow="rounding", **options)
    return results, {each.stage: each for _, each in results.findings() if each.verdict != "rounding"}


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    return f"vision_language.py:{first + next(number for number, line in enumerate(lines) if text in line)}"


def test_halves_to_even_against_up_is_a_size_and_its_fix_keeps_the_greatest_area():
    """TensorRT-Edge-LLM 81."""
    even = partial(like.sized, most=1024 * 1024)
    results, found = compared(even, partial(even, whole=like.half_up), "720x1280")
    assert list(found) == ["size"]
    assert found["size"].example == "704x1280 against 736x1280"
    assert found["size"].source.endswith(line_of(like.with_pillow, ".resize("))
    exec(f"import math\n{found['size'].remedy.code}", names := {"image": np.zeros((1080, 1920, 3))})
    assert names["size"] == (768, 1344)
    assert [each.unconfirmed for each in results.recipes] == [[], []]


@pytest.mark.parametrize("resize", [like.with_opencv, pytest.param(like.with_numpy, marks=pytest.mark.slow)])
def test_a_resize_to_multiples_of_28_first_is_two_against_one_with_both_sizes(resize):
    """sglang 12390."""
    once = partial(like.sized, resize=like.with_opencv)
    _, found = compared(once, lambda image: like.sized(like.sized(image, resize, multiple=28), resize), "150x200")
    assert list(found) == ["resize"]
    assert found["resize"].cause == "resizes: one (to 160x192) against two (to 140x196, then to 128x192)"
    assert (found["resize"].verdict, found["resize"].cause_code) == ("convention", "resize_count")


@pytest.mark.parametrize("resize", [like.with_opencv, like.with_numpy])
def test_patches_by_rows_against_blocks_is_an_arrangement_with_both_orders(resize):
    """transformers 47499."""
    _, found = compared(
        lambda image: like.in_rows(like.sized(image, like.with_opencv)),
        lambda image: like.in_blocks(like.sized(image, resize)),
    )
    assert list(found) == ["arrange"]
    assert found["arrange"].verdict == "convention"
    assert found["arrange"].cause == (
        "arrange: patches of 16x16, in the order patch row, patch column, channel, row, column against patches of "
        "16x16 in blocks of 32x32, in the order block row, block column, patch row, patch column, channel, row, column"
    )


def test_a_letterbox_by_one_warp_has_a_shifted_grid_and_another_fill():
    """tensorrtx 1206. At a scale of 1/4 the shift is (1 - 1/4) / 2."""
    results, found = compared(like.letterboxed, like.warped, "480x640")
    assert {stage: each.verdict for stage, each in found.items()} == {"resize": "convention", "pad": "convention"}
    assert "shifted by 0.375 pixels down and 0.375 to the right" in found["resize"].cause
    assert found["resize"].source.endswith(line_of(like.warped, "warpAffine"))
    assert found["pad"].cause == "fill of the pad: (114, 114, 114) against (128, 128, 128)"
    assert [each.unconfirmed for each in results.recipes] == [[], []]


def test_values_that_are_made_linear_first_are_a_curve_with_its_error_in_input_levels():
    """mlx-swift-lm 410. The curve is furthest from the line at level 138."""

    def linear(image):
        return like.normalised(255 * like.to_linear(like.with_pillow(image, (64, 64)) / 255))

    _, found = compared(lambda image: like.normalised(like.with_pillow(image, (64, 64))), linear)
    assert list(found) == ["curve"]
    assert "sRGB to linear light (128 becomes 55)" in found["curve"].cause
    assert found["curve"].largest_error == pytest.approx(138 - 255 * like.to_linear(np.float64(138 / 255)), abs=0.05)


def test_a_scale_for_the_first_channel_alone_leaves_two_with_a_gain_of_0():
    """opencv 23765."""

    def blob(image, scale):
        return (like.with_opencv(image, (64, 64)) * np.float32(scale)).transpose(2, 0, 1)

    _, found = compared(partial(blob, scale=1 / 255), partial(blob, scale=(1 / 255, 0, 0)))
    assert list(found) == ["normalize"]
    assert "two channels have a gain of 0" in found["normalize"].cause


@pytest.mark.needs("torchvision")
def test_the_back_ends_of_qwen2_vl_differ_by_rounding_of_at_most_2_levels(tmp_path):
    pytest.importorskip("transformers")
    (tmp_path / "preprocessor_config.json").write_text('{"image_processor_type": "Qwen2VLImageProcessor"}')
    names = [f"hf:{tmp_path},backend={each}" for each in ("pil", "torchvision")]
    results, found = compared(*names, "720x1280,1080x1920,500x375")
    assert (found, results.exit_status) == ({}, 0)
    assert 0.9 < results.results[0].largest_error < 2.001
    assert [(each.unconfirmed, each.measured) for each in results.recipes] == [([], [])] * 2
