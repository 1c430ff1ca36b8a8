from pathlib import Path

import honest
import numpy as np
import planted
import pytest

import resizecheck

pytestmark = pytest.mark.needs("pillow", "opencv")
FILE = Path(planted.__file__)


@pytest.mark.slow_after(5)
@pytest.mark.parametrize("fault", planted.FAULTS)
def test_a_planted_fault_is_a_new_bug(fault):
    partner, dtypes = planted.FAULTS[fault]
    results = resizecheck.compare(f"py:{FILE}:{fault}", partner, sizes="1-12", dtypes=dtypes, jobs=1)
    assert results.exit_status == 1
    for row in results.results:
        assert [finding for finding in row.findings if finding.is_new], row.dtype
        assert row.verdict == "bug"


def test_only_the_faulty_cases_are_blamed():
    results = resizecheck.compare(f"py:{FILE}:wrong_at_one_length", "opencv:linear", sizes="1-12", channels=1)
    for row in results.results:
        assert row.verdicts["bug"] == 1
        assert row.findings[0].case.startswith("7x")


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("dtype", "bias", "resize", "partner"),
    [
        ("uint16", 20, honest.bilinear, "opencv:linear"),
        ("int16", -9, honest.bilinear, "opencv:linear"),
        ("float32", 2e-4, honest.bicubic_sharp, "opencv:cubic"),
    ],
)
def test_a_bias_on_some_sizes_does_not_pass_for_coarse_weights(dtype, bias, resize, partner):
    def biased(image, size):
        out = resize(image.astype(np.float32), size)
        if all(old % 2 and new % 2 and old != new for old, new in zip(image.shape, size, strict=False)):
            out = out + bias
        if dtype != "float32":
            out = np.rint(out).clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
        return out.astype(dtype)

    (row,) = resizecheck.compare(biased, partner, cases="7x5:9x11,8x8:5x5", dtypes=dtype, channels=1, jobs=1).results
    assert row.verdicts.get("bug") == 1


def test_a_fault_shows_on_a_single_case_although_some_convention_would_explain_that_case():
    results = resizecheck.compare(f"py:{FILE}:repeats_the_first_row_at_width_1", "pillow:bilinear", cases="4x1:2x1")
    assert {row.verdict for row in results.results} == {"bug"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("last_row_is_zero", ["in the last row or column", "the wrong values are 0"]),
        ("third_pixel_at_ties", ["takes the wrong source pixel", "at ties"]),
        ("box_drops_tied_pixels", ["loses a source pixel"]),
        ("repeats_the_first_row_at_width_1", ["the output width is 1", "every output row repeats the first"]),
        ("swaps_height_and_width", ["wrong output shape"]),
        ("stray_nan", ["NaN"]),
    ],
)
def test_the_cause_describes_the_fault(fault, words):
    (row,) = resizecheck.sweep(f"py:{FILE}:{fault}", sizes="1-12", dtypes="float32", channels=1).results
    assert all(word in row.findings[0].cause for word in words), row.findings[0].cause
