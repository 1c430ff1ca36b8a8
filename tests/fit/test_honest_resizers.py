from pathlib import Path

import honest
import numpy as np
import pytest

import resizecheck

pytestmark = pytest.mark.needs("pillow", "opencv")
FILE = Path(honest.__file__)


@pytest.mark.slow_after(4)
@pytest.mark.parametrize(
    ("function", "partner", "on_uint8", "on_float32", "cause"),
    [
        ("nearest_down", "pillow:nearest", "tie", "tie", "between two source pixels"),
        ("nearest_half_even", "pillow:nearest", "tie", "tie", "between two source pixels"),
        ("nearest_left", "opencv:nearest", "tie", "tie", "between two source pixels"),
        ("nearest_left", "pillow:nearest", "convention", "convention", "grid: asymmetric against half_pixel"),
        ("nearest_corners", "pillow:nearest", "convention", "convention", "grid: align_corners"),
        ("bilinear", "opencv:linear", "rounding", "rounding", "bound"),
        ("bilinear_as_floats", "opencv:linear", "rounding", "rounding", "bound"),
        ("bilinear_truncating", "opencv:linear_exact", "rounding", "rounding", "biased downward"),
        ("bilinear_8_bit_weights", "opencv:linear", "rounding", "rounding", "bound"),
        ("bilinear_mirrored", "opencv:linear", "border", "border", "border: mirror against clamp"),
        ("bilinear_wrapped", "opencv:linear", "border", "border", "border: wrap against clamp"),
        ("bilinear_zero_padded", "opencv:linear", "border", "border", "border: constant against clamp"),
        (
            "bilinear_corners",
            "opencv:linear",
            "convention",
            "convention",
            "grid: align_corners against half_pixel",
        ),
        (
            "bilinear_asymmetric",
            "opencv:linear",
            "convention",
            "convention",
            "grid: asymmetric against half_pixel",
        ),
        ("bilinear", "pillow:bilinear", "convention", "convention", "antialias off against antialias on"),
        ("antialiased", "pillow:bilinear", "rounding", "rounding", "bound"),
        (
            "antialiased_repeating_edge",
            "pillow:bilinear",
            "border",
            "border",
            "clamp (repeat the edge) against drop",
        ),
        ("bicubic_sharp", "opencv:cubic", "rounding", "rounding", "bound"),
        (
            "bicubic_sharp",
            "pillow:bicubic",
            "convention",
            "convention",
            "cubic (a=-0.75) against cubic (a=-0.5)",
        ),
        (
            "bicubic_antialiased",
            "pillow:bicubic",
            "convention",
            "rounding",
            "clipping between passes: off against on",
        ),
        ("lanczos_in_two_passes", "pillow:lanczos", "convention", "rounding", "pass order"),
        ("area", "pillow:bilinear", "convention", "convention", "kernel: area against linear"),
    ],
)
def test_an_honest_resizer_gets_its_true_verdict(function, partner, on_uint8, on_float32, cause):
    results = resizecheck.compare(f"py:{FILE}:{function}", partner, sizes="1-9,13,26,34", jobs=1)
    assert {row.dtype: row.verdict for row in results.results} == {"uint8": on_uint8, "float32": on_float32}
    assert any(cause in finding.cause for finding in results.results[0].findings)


@pytest.mark.parametrize(
    ("function", "partner"),
    [("box", "pillow:box"), ("area", "opencv:area"), ("nearest_up", "opencv:nearest")],
)
def test_a_librarys_known_bug_is_not_blamed_on_an_honest_resizer(function, partner):
    results = resizecheck.compare(f"py:{FILE}:{function}", partner, sizes="1-9,13,26,34", jobs=1)
    bugs = [finding for _, finding in results.findings() if finding.verdict == "bug"]
    assert bugs
    assert all(bug.known and bug.cause.startswith(partner) for bug in bugs)
    assert results.exit_status == 0


@pytest.mark.parametrize("function", ["nearest_half_even", "bilinear", "bilinear_8_bit_weights", "bilinear_truncating"])
def test_long_axes_raise_no_false_alarm(function):
    results = resizecheck.sweep(f"py:{FILE}:{function}", cases=["3x4000:2x3001", "2999x2:7001x3", "10x10:1920x9"])
    assert {row.verdict for row in results.results} <= {"exact", "rounding", "tie"}


@pytest.mark.slow_after(2)
@pytest.mark.parametrize("to_levels", [np.trunc, np.rint])
@pytest.mark.parametrize("steps", [2**8, 2**30, 2**11])
@pytest.mark.parametrize("dtype", ["uint16", "int16"])
def test_truncation_and_coarse_weights_on_wide_integers_are_rounding(dtype, steps, to_levels):
    def resize(image, size):
        return to_levels(honest.lerp(image, size, weigh=lambda share: np.round(share * steps) / steps)).astype(dtype)

    (row,) = resizecheck.sweep([resize], sizes="1-9,26", dtypes=dtype, jobs=1).results
    assert row.verdict == "rounding"


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("dtype", ["int16", "uint16"])
def test_float32_sums_at_exact_positions_are_rounding(dtype):
    def resize(image, size):
        import cv2

        return cv2.resize(image.astype(np.float32), size[::-1]).reshape(*size, -1).astype(dtype)

    (row,) = resizecheck.sweep([resize], sizes="1-7,26", dtypes=dtype, channels=1, jobs=1).results
    assert row.verdict == "rounding"


def test_a_function_object_can_be_a_closure():
    def with_padding(pad):
        return lambda image, size: honest.finish(honest.lerp(image, size, pad=pad), image)

    results = resizecheck.compare(with_padding("edge"), with_padding("reflect"), sizes="1-6")
    assert {row.verdict for row in results.results} == {"border"}


def test_a_border_rule_that_never_acts_is_not_named():
    results = resizecheck.compare(f"py:{FILE}:bilinear_corners", "pillow:bilinear", sizes="1-6", dtypes="float32")
    assert not any("border" in finding.cause for _, finding in results.findings())


def test_a_float16_result_is_held_to_float16():
    results = resizecheck.compare(
        lambda image, size: honest.lerp(image, size).astype("float16"), "opencv:linear", sizes="1-6"
    )
    assert {row.verdict for row in results.results} == {"rounding"}
