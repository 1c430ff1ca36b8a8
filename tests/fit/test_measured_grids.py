"""A grid is measured apart from its kernel, and a mistake keeps its name beside a kernel that has none."""

from functools import partial

import numpy as np
import pytest
import unnamed
from honest import bilinear, finish, lerp, pick

import resizecheck


def bugs_of(function, dtype, channels=1):
    results = resizecheck.sweep(function, sizes="7,13,20", dtypes=dtype, channels=channels, jobs=1)
    assert results.exit_status == 1
    return [each for _, each in results.findings() if each.verdict == "bug"]


def assert_named(function, dtype, code, words, channels=1):
    bugs = bugs_of(function, dtype, channels)
    assert {each.cause_code for each in bugs} == {code}, [each.cause for each in bugs]
    assert all(words in each.cause for each in bugs), bugs[0].cause


def with_a_tenth_more(image, size, **options):
    import torch

    factors = [(m + 0.1) / n for n, m in zip(image.shape, size, strict=False)]
    planes = torch.tensor(image, dtype=torch.float32).permute(2, 0, 1)[None]
    resized = torch.nn.functional.interpolate(planes, scale_factor=factors, align_corners=False, **options)
    return finish(resized[0].permute(1, 2, 0).numpy(), image)


@pytest.mark.needs("torch")
@pytest.mark.slow_after(1)
@pytest.mark.parametrize("dtype", ["float32", "uint8"])
def test_a_scale_factor_with_a_tenth_added_is_a_bug_with_its_formula(dtype):
    words = "cubic (a=-0.75), at (i+0.5)n/(m+0.1)-0.5: up to"
    assert_named(partial(with_a_tenth_more, mode="bicubic"), dtype, "wrong_grid", words)


@pytest.mark.slow
@pytest.mark.needs("torch")
def test_a_kernel_may_widen_by_the_wrong_step_too():
    function = partial(with_a_tenth_more, mode="bilinear", antialias=True)
    results = resizecheck.sweep(function, cases="20x13:7x20", dtypes="float32", channels=1, jobs=1)
    (bug,) = (each for _, each in results.findings())
    assert (bug.verdict, bug.cause.partition(":")[0]) == ("bug", "linear, at (i+0.5)n/(m+0.1)-0.5")


def stretched(image, size):
    return finish(lerp(image, size, lambda n, m: (np.arange(m) + 0.5) * 0.99 * n / m - 0.5), image)


def each_axis_its_own(image, size):
    places = iter([lambda n, m: n / m * (np.arange(m) + 0.5) - 0.25, lambda n, m: (n + 0.3) / m * np.arange(m)])
    return finish(lerp(image, size, lambda n, m: next(places)(n, m)), image)


def nearest_with_one_more(image, size):
    return pick(image, size, lambda i, n, m: (2 * i + 1) * n // (2 * m + 2))


def widened_and_shifted(image, size):
    return unnamed.resize(image, size, lambda x: np.sinc(x) * np.sinc(x / 3), 3, shift=0.125)


@pytest.mark.slow_after(2)
@pytest.mark.parametrize(
    ("function", "dtype", "channels", "words"),
    [
        (each_axis_its_own, "uint8", 1, "linear, at (i+0.5)n/m-0.25 for rows and i(n+0.3)/m for columns:"),
        (nearest_with_one_more, "uint8", 1, "nearest, at (i+0.5)n/(m+1)-0.5:"),
        (stretched, "float32", 1, "linear, at 0.99*(i+0.5)n/m-0.5:"),
        (widened_and_shifted, "uint8", (1, 3, 4), "lanczos3, at (i+0.5)n/m-0.375: up to 0.1"),
    ],
)
def test_a_wrong_grid_is_named_by_its_measured_formula(function, dtype, channels, words):
    assert_named(function, dtype, "wrong_grid", words, channels)


def test_a_grid_that_no_formula_predicts_gets_no_name():
    def bent(n, m):
        return (np.arange(m) + 0.5) * n / m - 0.5 + 0.1 * np.sin(np.pi * np.arange(m) / m)

    bugs = bugs_of(lambda image, size: finish(lerp(image, size, bent), image), "uint8")
    assert {each.cause_code for each in bugs} == {"unexplained"}


def repeating(image, size, resize, axis, place):
    out = resize(image, size)
    lines = out.swapaxes(0, axis)
    if 0 < (at := place(len(lines))) < len(lines):
        lines[at] = lines[at - 1]
    return out


def darker(image, size):
    return finish(unnamed.hann(image.astype(np.float64), size) * 0.98, image)


@pytest.mark.slow_after(3)
@pytest.mark.parametrize(
    ("function", "dtype", "code", "words"),
    [
        (partial(unnamed.hann, shift=0.25), "float32", "wrong_grid", "), at (i+0.5)n/m-0.25: up to 0.25 pixels right"),
        (unnamed.with_gain, "float32", "gain", "1.001 times"),
        (partial(repeating, resize=unnamed.hann, axis=0, place=lambda m: 5), "float32", "line_repeated", "row 5 ("),
        (partial(unnamed.blackman, shift=-0.2), "uint8", "wrong_grid", "), at (i+0.5)n/m-0.7:"),
        (darker, "uint8", "gain", "all values are 0.9"),
        (unnamed.last_column_repeats, "uint8", "last_line_repeated", "the last column"),
        (
            partial(repeating, resize=unnamed.hann, axis=1, place=lambda m: m // 2),
            "uint8",
            "line_repeated",
            "the middle column repeats the one before it",
        ),
        (
            partial(repeating, resize=bilinear, axis=0, place=lambda m: m - 2),
            "uint8",
            "line_repeated",
            "the row 1 before the last one repeats",
        ),
    ],
)
def test_a_mistake_is_named_whatever_the_kernel(function, dtype, code, words):
    assert_named(function, dtype, code, words)
