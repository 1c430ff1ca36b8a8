"""Each compiled loop against the NumPy version that it stands in for."""

import os
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, strategies as st

from resizecheck.base import loops
from resizecheck.reference.weights import Weights

seeds = st.integers(0, 2**32)
shapes = st.tuples(st.integers(1, 4), st.integers(1, 21), st.integers(1, 37))
SPOILERS = (0.0, np.nan, np.inf, -np.inf)


@pytest.fixture(autouse=True, scope="module")
def compiled():
    if not loops.IS_COMPILED:
        stop = pytest.fail if os.environ.get("CI") and sys.platform == "linux" else pytest.skip
        stop("the loops are not compiled: install again, with GCC or Clang on the PATH")


def plain(function):
    return function.__self__


def arrays(seed, shape, count=2, spoiler=0.0):
    random = np.random.default_rng(seed)
    made = random.normal(size=(count, *shape))
    made[0].flat[random.integers(made[0].size)] += spoiler
    return list(made)


def taps(seed, source, target, count):
    """They repeat, lie in any order, and some weigh nothing."""
    random = np.random.default_rng(seed)
    weights = random.normal(size=(target, count))
    return random.integers(source, size=weights.shape), weights * (random.random(weights.shape) > 0.3)


@given(
    seeds, shapes, st.sampled_from(["uint8", "int8", "float16", "float32", ">f4", "float64"]), st.permutations(range(3))
)
def test_planes_are_the_same_however_the_image_lies_in_memory(seed, shape, dtype, order):
    stored = (np.random.default_rng(seed).random(shape) * 255).astype("uint8").astype(dtype)
    turned = stored.transpose(order)
    for image in (
        turned,
        turned.copy(),
        turned[::-1, ::2, ::-1],
        turned[:, 1:],
        np.broadcast_to(turned[:1], turned.shape),
    ):
        found = loops.planar(image)
        assert found.flags.c_contiguous
        np.testing.assert_array_equal(found, plain(loops.planar)(image), strict=True)


@given(seeds, shapes, st.sampled_from(SPOILERS))
def test_gaps_count_every_value(seed, shape, spoiler):
    actual, expected = arrays(seed, shape, spoiler=spoiler)
    for pair in ((actual, expected), (actual.T, expected.T), (actual, expected[:1]), (actual, expected.astype("f"))):
        np.testing.assert_allclose(loops.gaps(*pair), plain(loops.gaps)(*pair), rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("fault", [1e-300, -1.0, np.nan, np.inf])
def test_one_wrong_value_is_seen_wherever_it_is(fault):
    for place in range(50):
        actual, expected = np.zeros((2, 1, 5, 10))
        actual.flat[place] = fault
        np.testing.assert_equal(loops.gaps(actual, expected)[0], abs(fault))
        assert np.flatnonzero(~loops.within(actual, expected, 0.0, 0.0)).tolist() == [place]
        assert not loops.may_be_nearest_singles(actual, expected, 0.0)
        assert loops.first_equal(actual, [expected]) is actual


@given(seeds, shapes, st.lists(st.integers(0, 5), min_size=1, max_size=30))
def test_gaps_between_many_arrays(seed, shape, chosen):
    first, second = arrays(seed, shape)
    kinds = [first, second, first + 1e-3, first.copy(), None, np.ones((1, 1, 40))]
    sides, bounds = tuple(kinds[each] for each in chosen), tuple(each * 1e-3 * 0.7 for each in chosen)
    pairs = [(one, other) for one in range(len(sides)) for other in range(len(sides))]
    found, expected = (each(sides, bounds, pairs) for each in (loops.gaps_between, plain(loops.gaps_between)))
    np.testing.assert_allclose(found[0], expected[0], rtol=1e-12, atol=1e-12)
    assert found[1] == expected[1]


@given(seeds, shapes)
def test_only_an_array_of_the_same_shape_and_values_is_equal(seed, shape):
    values, other = arrays(seed, shape)
    earlier = [other, values.reshape(-1).copy(), values.copy(), values.copy()]
    for function in (loops.first_equal, plain(loops.first_equal)):
        assert function(values, earlier) is earlier[2]
        assert function(values, earlier[:2]) is values


@given(seeds, shapes, st.sampled_from(SPOILERS))
def test_within_clipped_and_levels_are_the_same_to_the_bit(seed, shape, spoiler):
    actual, expected = arrays(seed, shape, spoiler=spoiler)
    calls = [
        (loops.within, np.rint(actual * 2), np.rint(expected), 1.0, 3.0),
        (loops.clipped, actual, -0.5, 1.0),
        (loops.levels, np.rint(expected * 800), 2),
    ]
    for function, *arguments in calls:
        np.testing.assert_array_equal(function(*arguments), plain(function)(*arguments), strict=True)


@given(seeds, shapes)
def test_nearest_singles_are_told_from_their_neighbours(seed, shape):
    (exact,) = arrays(seed, shape, 1)
    nearest = exact.astype(np.float32)
    for function in (loops.may_be_nearest_singles, plain(loops.may_be_nearest_singles)):
        assert function(nearest.astype(float), exact, 0.0)
        assert not function(np.nextafter(nearest, np.float32(9)).astype(float), exact, 0.0)


@given(seeds, shapes, st.integers(1, 30), st.integers(1, 9), st.sampled_from([-1, -2]))
def test_sums_are_those_of_the_reference(seed, shape, target, count, place):
    (planes,) = arrays(seed, (shape[0], shape[1] + 7, shape[2] + 3), 1)
    index, weights = taps(seed, planes.shape[place], target, count)
    expected = Weights(index, weights).along(planes, place)
    np.testing.assert_allclose(loops.short_sums(planes, index, weights, place), expected, atol=1e-13)
    signal = np.arange(planes.shape[place]) ** 0.5
    for function, *arguments in ((loops.response, signal, index, weights), (loops.row_summary, weights)):
        np.testing.assert_allclose(function(*arguments), plain(function)(*arguments), atol=1e-13)


@pytest.mark.parametrize("outside", [-1, 9])
def test_a_tap_outside_the_source_is_never_read(outside):
    assert loops.short_sums(np.ones((1, 9, 9)), np.full((3, 1), outside), np.ones((3, 1)), -1) is None
    with pytest.raises(IndexError):
        loops.gaps_between((np.ones(2),), (0.0,), [(0, outside + 10)])


def test_no_loop_keeps_memory_or_references():
    one, other = arrays(0, (2, 9, 9))
    index, weights = taps(0, 9, 5, 3)

    def call_all():
        for each in (one, one.T):  # the second goes to the plain version
            loops.planar(each), loops.first_equal(each, [other]), loops.gaps(each, each), loops.levels(each, 1)
            loops.gaps_between((each, other, None), (0.0, 0.0, 0.0), [(0, 1), (0, 2)]), loops.clipped(each, 0.0, 1.0)
            (
                loops.within(each, each, 0.0, 0.0),
                loops.may_be_nearest_singles(each, each, 0.0),
                loops.row_summary(weights),
            )
            loops.short_sums(each, index, weights, -2), loops.response(one[0, 0], index, weights)

    call_all()
    references = [sys.getrefcount(each) for each in (one, other, index, weights)]
    tracemalloc.start()
    for _ in range(2000):
        call_all()
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < 2000 * 16
    assert [sys.getrefcount(each) for each in (one, other, index, weights)] == references
