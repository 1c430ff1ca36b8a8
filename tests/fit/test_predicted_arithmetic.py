"""A step of integer arithmetic is allowed to a function because it predicts the outputs, and only where it does."""

from functools import partial

import numpy as np
import pytest
import unnamed
from honest import bilinear

import resizecheck

CASES = ["2x2:4x4", "3x4:6x8", "9x9:18x18", "9x9:18x17", "20x13:7x20"]
DOUBLINGS = {"cases": CASES, "dtypes": "uint8", "channels": 3, "jobs": 1}


def averaging_pairs(image, size, spoiled=None):
    if size != (2 * image.shape[0], 2 * image.shape[1]):
        return bilinear(image, size)
    values = image.astype(int)
    for _ in size:
        values = values.swapaxes(0, 1)
        middles = (values[:-1] + values[1:] + 1) // 2
        quarters = np.stack([values[:-1] + middles + 1, values[1:] + middles + 1], axis=1) // 2
        values = np.concatenate([values[:1], quarters.reshape(-1, *values.shape[1:]), values[-1:]])
    if size == spoiled:  # one value is rounded the usual way, so it is no further from the reference
        place = tuple(np.argwhere(values > bilinear(image, size))[0])
        values[place] -= 1
    return values.astype(np.uint8)


def test_doubling_by_averages_of_pairs_is_rounding_where_it_gives_every_value():
    assert resizecheck.sweep(averaging_pairs, **DOUBLINGS).exit_status == 0
    spoiled = resizecheck.sweep(partial(averaging_pairs, spoiled=(18, 18)), **DOUBLINGS)
    assert [each.cases for _, each in spoiled.findings() if each.verdict == "bug"] == [1]


@pytest.mark.slow
@pytest.mark.needs("kornia")
def test_the_bilinear_of_kornia_rs_is_explained():
    def resize(image, size):
        import kornia_rs

        return np.asarray(kornia_rs.imgproc.resize(np.ascontiguousarray(image), size, "bilinear"))

    found = resizecheck.identify(resize, **DOUBLINGS).identification
    assert (found.summary, found.explained) == ("linear, half_pixel grid, clamp border", found.checked)


def long_gaussian(image, size, spoiled=False):
    """Sigma 1 / 2, cut at 3. The width goes first, each pass is stored, and an unchanged axis is copied."""
    for length in size[::-1]:
        image = image.swapaxes(0, 1)
        if length != len(image):
            lines = image.reshape(len(image), 1, -1).astype(np.float64)
            lines = unnamed.resize(lines, (length, 1), lambda x: np.exp(-2 * x * x), 3)
            image = np.rint(lines).reshape(length, *image.shape[1:]).astype(image.dtype)
    return image ^ np.uint8(2 * (spoiled and size == (9, 16)))


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("dtype", "spoiled", "status"), [("uint8", False, 0), ("uint8", True, 1), ("uint16", False, 0)]
)
def test_a_soft_kernel_may_round_between_its_passes(dtype, spoiled, status):
    function = partial(long_gaussian, spoiled=spoiled)
    results = resizecheck.sweep(function, sizes="2,3,9,16,40", dtypes=dtype, channels=(1, 3), jobs=1)
    assert (results.exit_status, results.resizers[0].convention[:8]) == (status, "measured")
