"""The reference against a slow one, pixel by pixel in exact fractions."""

from fractions import Fraction as F
from math import ceil, floor

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from resizecheck.cases import Case
from resizecheck.convention import Convention
from resizecheck.oracles.expected_values import UNCLIPPED
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.prediction import Prediction
from resizecheck.oracles.resize_weights import output_sizes, weights_for
from resizecheck.reference.kernels import KERNELS, kernel_named

HALF = F(1, 2)


def position(grid, i, n, m, step):
    return {
        "half_pixel": (i + HALF) * step - HALF,
        "half_pixel_symmetric": (i + HALF - F(m, 2)) * step + F(n, 2) - HALF,
        "pytorch_half_pixel": (i + HALF) * step - HALF if m > 1 else 0,
        "align_corners": F(i * (n - 1), max(m - 1, 1)),
        "asymmetric": i * step,
    }[grid]


def weight(convention, offset, step):
    if convention.kernel == "area":
        return max(0, min(offset + HALF, step / 2) - max(offset - HALF, -step / 2))
    d = offset / max(step, 1) if convention.antialias else offset
    if convention.kernel == "box":
        return int(-HALF < d <= HALF)
    d, a = abs(d), F(convention.cubic_coeff_a)
    if convention.kernel == "linear":
        return max(0, 1 - d)
    if d <= 1:
        return (a + 2) * d**3 - (a + 3) * d**2 + 1
    return a * d**3 - 5 * a * d**2 + 8 * a * d - 4 * a if d < 2 else 0


def read(line, j, border):
    n = len(line)
    while not 0 <= j < n:
        if border in ("drop", "constant"):
            return None
        if border == "clamp" or n == 1:
            j = 0 if j < 0 else n - 1
        elif border == "wrap":
            j %= n
        else:
            turn = int(border == "reflect")
            j = -j - turn if j < 0 else 2 * (n - 1) - j + turn
    return line[j]


def slow_line(convention, line, m, step):
    out, reach = [], 2 * ceil(step) + 3
    for i in range(m):
        x = position(convention.grid, i, len(line), m, step)
        taps = [(weight(convention, j - x, step), j) for j in range(floor(x) - reach, floor(x) + reach)]
        inside = [(w, j) for w, j in taps if read(line, j, convention.border) is not None]
        if convention.border != "drop":
            out.append(sum(w * read(line, j, convention.border) for w, j in inside) / F(sum(w for w, _ in taps)))
        else:
            taps = inside if sum(w for w, _ in inside) else taps
            out.append(sum(w * read(line, j, "clamp") for w, j in taps) / F(sum(w for w, _ in taps)))
    return out


def slow(convention, plane, size, steps):
    rows = [slow_line(convention, [F(int(v)) for v in row], size[1], steps[1]) for row in plane]
    return np.array([slow_line(convention, column, size[0], steps[0]) for column in zip(*rows, strict=True)], float).T


def fast(convention, case, size):
    image = InputImage.generated(case, "uint8", 1)
    return image.pixels[:, :, 0], Prediction(weights_for(convention, case, size)).values(image, UNCLIPPED)[0]


lengths = st.tuples(st.integers(1, 9), st.integers(1, 9))
conventions = st.builds(
    Convention,
    kernel=st.sampled_from(["linear", "cubic", "box", "area"]),
    cubic_coeff_a=st.sampled_from([-0.5, -0.75]),
    grid=st.sampled_from(["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"]),
    antialias=st.booleans(),
    border=st.sampled_from(["clamp", "drop", "mirror", "reflect", "wrap", "constant"]),
    size_rule=st.just("ceil"),
    **{
        name: st.just(Convention._field_defaults[name])
        for name in Convention._fields
        if name not in ("kernel", "cubic_coeff_a", "grid", "antialias", "border", "size_rule")
    },
)


@given(conventions, lengths, lengths)
def test_sizes_agree_with_exact_fractions(convention, shape, size):
    plane, result = fast(convention, Case(shape, size), size)
    steps = [F(n, m) for n, m in zip(shape, size, strict=True)]
    np.testing.assert_allclose(result, slow(convention, plane, size, steps), rtol=0, atol=1e-10)


@given(conventions, lengths, st.sampled_from(["0.5", "1.8", "0.9999", "2.4", "0.7071067811865476"]))
def test_scale_factors_agree_with_exact_fractions(convention, shape, factor):
    case = Case(shape, scale=(float(factor),) * 2)
    size = output_sizes(convention, case)[0]
    plane, result = fast(convention, case, size)
    np.testing.assert_allclose(result, slow(convention, plane, size, [1 / F(factor)] * 2), rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("mode", "ties", "rule"),
    [
        ("round", "up", lambda x: floor(x + HALF)),
        ("round", "down", lambda x: ceil(x - HALF)),
        ("floor", "up", floor),
        ("ceil", "down", ceil),
    ],
)
@given(st.integers(1, 3000), st.integers(1, 300), st.sampled_from(["half_pixel", "asymmetric", "align_corners"]))
def test_nearest_picks_are_decided_exactly(mode, ties, rule, n, m, grid):
    weights = weights_for(Convention("nearest", grid=grid, nearest_mode=mode, ties=ties), Case((1, n), (1, m)), (1, m))
    expected = [min(max(rule(position(grid, i, n, m, F(n, m))), 0), n - 1) for i in range(m)]
    assert weights.axes[1].index[:, 0].tolist() == expected


def test_long_axes_go_through_blocks_and_give_the_same_values():
    convention, case = Convention("cubic", antialias=True, border="wrap"), Case((700, 400), (101, 203))
    plane, result = fast(convention, case, case.size)
    weights = weights_for(convention, case, case.size)
    np.testing.assert_allclose(result, weights.axes[0].matrix @ plane @ weights.axes[1].matrix.T, atol=1e-10)


@pytest.mark.parametrize(
    "name", [name for name in KERNELS if name.startswith(("spline", "lanczos", "linear", "hamming"))]
)
def test_interpolating_kernels_pass_through_the_samples(name):
    np.testing.assert_allclose(kernel_named(name, 0)(np.arange(-3.0, 4)), [0, 0, 0, 1, 0, 0, 0], atol=1e-14)


def test_magic_kernel_sharp_has_its_published_values():
    np.testing.assert_allclose(kernel_named("mks2013", 0)(np.array([0.0, 1, 2])), [17 / 16, 0, -1 / 32], atol=1e-14)


@pytest.mark.parametrize(("rule", "lengths"), [("floor", [3, 31, 57]), ("round_half_even", [4, 32, 58])])
def test_size_rules(rule, lengths):
    cases = [Case((32, 32), scale=(factor, factor)) for factor in (0.1234, 0.9999, 1.8)]
    assert [output_sizes(Convention(size_rule=rule), case) for case in cases] == [[(n, n)] for n in lengths]


def test_a_product_that_floating_point_puts_under_a_whole_number_allows_both_sizes():
    assert output_sizes(Convention(size_rule="floor"), Case((1, 49), scale=(1.0, 2 / 49))) == [(1, 2), (1, 1)]


def mirrored(j, n):
    j %= 2 * n - 2
    return min(j, 2 * n - 2 - j)


def precise_lanczos(lobes, line, m, widen):
    """In 50 digits, straight from the definition, with the edge pixel repeated."""
    n, out = len(line), []
    stretch = max(mpmath.mpf(n) / m, 1) if widen else 1
    for i in range(m):
        x = (i + mpmath.mpf(0.5)) * n / m - 0.5
        taps = {j: (j - x) / stretch for j in range(floor(x - lobes * stretch), ceil(x + lobes * stretch) + 1)}
        taps = {j: mpmath.sincpi(d) * mpmath.sincpi(d / lobes) for j, d in taps.items() if abs(d) < lobes}
        out.append(sum(w * read(line, j, "clamp") for j, w in taps.items()) / sum(taps.values()))
    return out


def b_spline(order, x):
    """By the recursion of Cox and de Boor."""
    if order == 0:
        return int(-0.5 <= x < 0.5)
    reach = mpmath.mpf(order + 1) / 2
    return ((reach + x) * b_spline(order - 1, x + 0.5) + (reach - x) * b_spline(order - 1, x - 0.5)) / order


def precise_spline(order, line, m, widen):
    """In 50 digits: solve for the spline that passes through the mirrored samples, and evaluate it."""
    n = len(line)

    def basis(x):
        row = [mpmath.mpf(0)] * n
        for j in range(floor(x) - 3, floor(x) + 5):
            row[mirrored(j, n)] += b_spline(order, x - j)
        return row

    coefficients = mpmath.lu_solve(mpmath.matrix([basis(mpmath.mpf(j)) for j in range(n)]), line)
    return [mpmath.fdot(basis((i + mpmath.mpf(0.5)) * n / m - 0.5), coefficients) for i in range(m)]


@pytest.mark.parametrize("kernel", [name for name in KERNELS if name.startswith(("lanczos", "spline"))])
@settings(max_examples=12)
@given(st.integers(2, 14), st.integers(1, 19), st.booleans())
def test_lanczos_and_splines_agree_with_50_digits(kernel, n, m, widen):
    is_spline = kernel.startswith("spline")
    convention = Convention(kernel, antialias=widen and not is_spline, border="mirror" if is_spline else "clamp")
    plane, result = fast(convention, Case((1, n), (1, m)), (1, m))
    with mpmath.workdps(50):
        precise = (precise_spline if is_spline else precise_lanczos)(int(kernel[-1]), plane[0].tolist(), m, widen)
    np.testing.assert_allclose(result[0], list(map(float, precise)), rtol=0, atol=1e-11)
