"""A sound resizer is a convention whatever its kernel, and a fault in one is still a bug."""

import random
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import unnamed

import resizecheck

pytestmark = pytest.mark.needs("pillow")

SIZES = {"sizes": "1-5,9,16,33", "channels": 3, "jobs": 1}


def named(function):
    return f"py:{Path(unnamed.__file__)}:{function}"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "words"),
    [
        ("hann", "radius 3, nearest to "),
        ("blackman", "radius 3, nearest to "),
        ("kaiser", "radius 4, nearest to spline4"),
        ("gaussian", "radius 2, nearest to "),
        ("cut_gaussian", "radius 1.8, nearest to "),
        ("quadratic_spline", "radius 1.5, nearest to gaussian"),
    ],
)
def test_a_kernel_from_its_formula_is_a_convention(function, words):
    results = resizecheck.compare(named(function), "pillow:lanczos", **SIZES)
    assert (results.exit_status, {row.verdict for row in results.results}) == (0, {"convention"})
    assert results.resizers[0].convention.startswith(f"measured ({words}")


@pytest.mark.slow
def test_whole_levels_are_enough_to_measure_on():
    results = resizecheck.identify(named("hann"), dtypes="uint8", **SIZES)
    found = results.identification
    assert (found.fits, found.explained) == (True, found.checked)
    values = np.array(found.parts["shape"].rpartition(": ")[2].rstrip(")").split(), float)
    np.testing.assert_allclose(values[:4], unnamed.hann.keywords["kernel"](np.arange(4) / 2), atol=0.005)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_a_random_smooth_kernel_is_a_convention(seed):
    chance = random.Random(seed)
    radius, lobes, widen = chance.choice([1.5, 2, 3]), chance.uniform(0.6, 1), chance.random() < 0.5
    power = chance.uniform(2, 4)

    def kernel(x):
        return np.sinc(x * lobes) * (1 - (x / radius) ** 2) ** round(power)

    function = partial(unnamed.resize, kernel=kernel, radius=radius, widen=widen, repeat_edge=chance.random() < 0.5)
    results = resizecheck.sweep(function, **SIZES)
    assert (results.exit_status, results.resizers[0].convention[:8]) == (0, "measured")


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["shifted", "with_gain", "one_pixel_at_one_width", "last_column_repeats"])
def test_a_fault_beside_a_measured_kernel_is_a_bug(fault):
    results = resizecheck.compare(named(fault), named("hann"), dtypes="float32", **SIZES)
    (finding, *_) = results.results[0].findings
    assert (finding.verdict, {part.side for part in finding.cause_parts} - {""}) == ("bug", {named(fault)})


@pytest.mark.slow
def test_two_resizers_with_one_measured_kernel_differ_only_in_their_border():
    results = resizecheck.compare(unnamed.hann, partial(unnamed.hann, repeat_edge=True), dtypes="float32", **SIZES)
    assert results.results[0].verdict == "border"


@pytest.mark.slow
def test_a_measured_kernel_is_pinned_and_its_drift_is_named(tmp_path):
    source, pins = tmp_path / "mine.py", tmp_path / "pins.json"
    head = f"import sys\nsys.path.insert(0, {str(Path(unnamed.__file__).parent)!r})\nfrom unnamed import *\n"
    source.write_text(f"{head}run = hann")
    resizecheck.pin(f"py:{source}:run", pins=pins, dtypes="float32", **SIZES)
    assert resizecheck.verify(pins=pins).exit_status == 0
    source.write_text(f"{head}run = lambda image, size: hann(image, size) * np.float32(1 + 2e-7)")
    assert resizecheck.verify(pins=pins, allow="rounding").exit_status == 0
    source.write_text(f"{head}run = kaiser")
    (finding, *_) = resizecheck.verify(pins=pins, allow="rounding").results[0].findings
    assert (finding.verdict, finding.cause_code) == ("convention", "kernel")


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("function", "code", "words"),
    [
        ("in_linear_light", "linear_light", "linear light: srgb against off"),
        ("with_gamma", "linear_light", "linear light: gamma_2.2 against off"),
        ("fixed_point_step", "coarse_positions", "positions: cut to a step of 16 bits against exact"),
    ],
)
@pytest.mark.needs("opencv")
def test_a_part_of_real_resizers_is_named(function, code, words):
    results = resizecheck.compare(named(function), "opencv:linear", cases="4x900:3x701", **SIZES)
    assert results.exit_status == 0
    assert (code, words) in [(each.cause_code, each.cause) for _, each in results.findings()]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "status"),
    [
        ("barely_shifted", 1),
        ("blue_is_a_level_high", 1),
        ("weights_sum_to_255", 1),
        ("in_8_bits", 0),
        ("hann_in_linear_light", 0),
        ("cut_gaussian", 0),
    ],
)
def test_coarse_arithmetic_does_not_stand_in_for_a_fault_in_uint8(function, status):
    assert resizecheck.sweep(named(function), dtypes="uint8", **SIZES).exit_status == status


def test_a_kernel_that_rises_from_its_centre_is_a_bug():
    options = {"cases": "47x47:13x13", "dtypes": "float32", "channels": 1, "allow": "rounding"}
    results = resizecheck.compare(named("weights_swapped"), "pillow:bilinear", **options)
    assert (results.exit_status, [row.verdict for row in results.results]) == (1, ["bug"])


@pytest.mark.slow
def test_a_sweep_fits_each_function_whatever_the_others_do():
    alone, together = ([named("hann")] * count + [named("weights_swapped")] for count in (0, 1))
    records = [resizecheck.sweep(each, dtypes="float32", **SIZES).resizers[-1] for each in (alone, together)]
    assert records[0] == records[1]
