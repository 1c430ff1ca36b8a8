"""Each compiled loop against the NumPy version that it stands in for."""

import numpy as np
import pytest
from hypothesis import example, given, strategies as st

from resizecheck.base import loops
from resizecheck.cases.content import make_image
from resizecheck.runner.host import is_unchanged

seeds = st.integers(0, 2**32)
shapes = st.tuples(st.integers(1, 4), st.integers(1, 21), st.integers(1, 37))
DTYPES = ("uint8", "float32", "int16")
SPOILERS = (0.0, np.nan, np.inf, -np.inf)


pytestmark = pytest.mark.usefixtures("compiled_code")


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


def assert_same(found, expected):
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_array_equal(found, expected)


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
        assert_same(found, plain(loops.planar)(image))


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
        assert loops.first_equal(actual, [expected]) is actual


@given(seeds, shapes)
def test_only_an_array_of_the_same_shape_and_values_is_equal(seed, shape):
    values, other = arrays(seed, shape)
    earlier = [other, values.reshape(-1).copy(), values.copy(), values.copy()]
    for function in (loops.first_equal, plain(loops.first_equal)):
        assert function(values, earlier) is earlier[2]
        assert function(values, earlier[:2]) is values


@given(seeds, shapes, st.sampled_from(SPOILERS))
def test_within_is_the_same_to_the_bit(seed, shape, spoiler):
    actual, expected = arrays(seed, shape, spoiler=spoiler)
    arguments = np.rint(actual * 2), np.rint(expected), 1.0, 3.0
    assert_same(loops.within(*arguments), plain(loops.within)(*arguments))


@given(seeds, st.integers(1, 40), st.integers(1, 30), st.integers(1, 9))
def test_sums_over_taps_are_the_same(seed, source, target, count):
    signal, (index, weights) = np.arange(source) ** 0.5, taps(seed, source, target, count)
    for function, *arguments in ((loops.response, signal, index, weights), (loops.row_summary, weights)):
        np.testing.assert_allclose(function(*arguments), plain(function)(*arguments), atol=1e-13)


@given(st.integers(0, 2**31), st.integers(1, 40), st.integers(1, 40), st.integers(1, 6), st.sampled_from(DTYPES))
@example(1, 300, 400, 3, "float32")
@example(2**31 - 2, 300, 400, 3, "uint8")
def test_images_are_the_same_to_the_bit(seed, height, width, channels, dtype):
    arguments = height, width, channels, dtype, seed
    assert_same(loops.compiled(make_image)(*arguments), make_image(*arguments))


@pytest.mark.parametrize("function", [is_unchanged, loops.compiled(is_unchanged)], ids=["plain", "compiled"])
@pytest.mark.parametrize("shape", [(3, 4, 2), (700, 400, 1)])
def test_any_change_to_an_input_is_seen(function, shape):
    image = np.full(shape, np.nan, "float32")
    image[-1, -1] = 0.0
    changed = image.copy()
    changed[-1, -1, -1] = -0.0
    others = [image.copy(), np.asfortranarray(image), changed, image.reshape(shape[::-1]), image.astype("float64")]
    assert [function(image, other) for other in others] == [True, True, False, False, False]
    assert function(image[:0], image[:0].copy())


def test_a_tap_outside_the_source_is_never_read():
    with pytest.raises(IndexError):
        loops.response(np.ones(9), np.full((3, 1), 9), np.ones((3, 1)))


def test_no_loop_keeps_memory_or_references(assert_keeps_nothing):
    one, other = arrays(0, (2, 9, 9))
    (index, weights), make = taps(0, 9, 5, 3), loops.compiled(make_image)
    unchanged = loops.compiled(is_unchanged)

    def call_all():
        for each in (one, one.T):  # the second goes to the plain version
            loops.planar(each), loops.first_equal(each, [other]), loops.gaps(each, each), make(3, 3, 1, "uint8", 1)
            loops.within(each, each, 0.0, 0.0), loops.row_summary(weights), loops.response(one[0, 0], index, weights)
            unchanged(each, each)

    assert_keeps_nothing(call_all, one, other, index, weights)
