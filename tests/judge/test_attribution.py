"""In `explain`, a value belongs to the cause that predicts it."""

import numpy as np
import pytest

import resizecheck

pytestmark = pytest.mark.needs("pillow", "opencv", "skimage")


@pytest.fixture
def explain(tmp_path):
    from skimage import data

    def run(first, second, size, dtype="uint8", times=1):
        np.save(tmp_path / "a.npy", data.coffee().repeat(times, 1).astype(dtype))
        (found,) = resizecheck.explain(tmp_path / "a.npy", first, second, size=size).explanations
        return found

    return run


def share_of(found, verdict):
    return [share for share in found.shares if share.verdict == verdict]


@pytest.mark.needs("dali")
def test_rounding_is_no_more_than_is_left_when_the_conventions_are_equal(explain):
    (left,) = share_of(explain("pillow:bilinear", "dali:linear", 224), "rounding")
    found = explain("pillow:bilinear", "dali:linear,antialias=false", 224)
    (rounding,) = share_of(found, "rounding")
    assert (found.shares[0].cause_code, rounding.largest_error) == ("antialias", 1)
    assert rounding.values <= left.values


def test_the_small_end_of_a_difference_in_floats_is_not_rounding(explain):
    found = explain("pillow:bilinear", "opencv:linear", (224, 2001), "float32", times=7)
    assert found.shares[0].cause_code == "antialias"
    assert all(share.largest_error < 0.1 and share.values < found.values / 10 for share in share_of(found, "rounding"))


@pytest.mark.slow_after(2)
@pytest.mark.parametrize("nearest", ["pillow:nearest", "opencv:nearest", "skimage:order0,anti_aliasing=false"])
@pytest.mark.parametrize("size", [(200, 300), (224, 224)])
def test_nearest_against_bilinear_is_the_kernel_and_never_a_tie(explain, nearest, size):
    found = explain("opencv:linear", nearest, size)
    assert {share.verdict for share in found.shares} <= {"convention", "rounding"}
    assert found.shares[0].cause_code == "kernel"
    assert found.shares[0].values > 0.9 * sum(share.values for share in found.shares)


def test_two_nearest_modes_that_differ_only_at_ties_still_say_so(explain):
    found = explain("pillow:nearest", "skimage:order0,anti_aliasing=false", (120, 180))
    assert [share.verdict for share in found.shares] == ["tie"]


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("second", ["pillow:lanczos", "pillow:bilinear", "opencv:cubic"])
def test_clipping_is_named_only_where_the_two_clip_differently(explain, second):
    found = explain("pillow:bicubic", second, (500, 777))
    clipping = [share.cause for share in found.shares if share.cause_code == "overshoot"]
    assert clipping == ["clipping of overshoot: between passes against to the range of the dtype"] * (
        second == "opencv:cubic"
    )


@pytest.mark.slow
@pytest.mark.needs("torchvision")
def test_an_overflow_is_a_bug_and_no_tie(tmp_path):
    np.save(tmp_path / "a.npy", np.random.default_rng(0).choice([-32768, 32767], (20, 30)).astype(np.int16))
    (found,) = resizecheck.explain(
        tmp_path, "torchvision:bicubic,antialias=false", "opencv:cubic", size=47
    ).explanations
    assert {share.verdict for share in found.shares} - {"rounding"} == {"bug"}


@pytest.mark.parametrize(("smooth", "ringing"), [("bilinear", "bicubic"), ("box", "lanczos")])
def test_two_kernels_of_one_library_are_not_said_to_start_with_different_axes(smooth, ringing):
    results = resizecheck.compare(f"pillow:{smooth}", f"pillow:{ringing}", cases="100x120:40x50", dtypes="uint8")
    assert [[part.code for part in each.cause_parts] for _, each in results.findings()] == [["kernel"]]
