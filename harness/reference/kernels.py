"""Interpolation kernels, as functions of the absolute distance in source pixels."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property, partial
from math import comb, factorial

import numpy as np

from resizecheck.base.arrays import Floats


@dataclass(frozen=True)
class Kernel:
    """`shape` only has to be right up to `radius`; weights are normalised after sampling."""

    shape: Callable[[Floats], Floats]
    radius: Fraction
    keeps: tuple[bool, bool] | None = None
    """For a kernel that ends in a step: whether a tap exactly on its (left, right) end counts."""
    tiles: bool = False
    """Neighbouring outputs share out the source, so that every source pixel belongs to one of them."""

    def __call__(self, distance: Floats) -> Floats:
        away = np.abs(distance)
        return np.where(away <= self.reach, self.shape(np.minimum(away, self.reach)), 0.0)

    @cached_property
    def reach(self) -> float:
        """The radius as a float."""
        return float(self.radius)

    @cached_property
    def steepness(self) -> float:
        """The largest sum of absolute slopes over one-pixel-apart taps, steps aside."""
        pixels, per_pixel = int(self.radius) + 1, 256
        points = np.arange(-pixels * per_pixel, pixels * per_pixel + 1) / per_pixel
        values = self.shape(np.minimum(np.abs(points), self.reach))
        slopes = np.abs(np.diff(values)).reshape(-1, per_pixel) * per_pixel
        return float(slopes.max(axis=1).sum())


def _cubic(distance: Floats, b: float, c: float) -> Floats:
    """The Mitchell-Netravali family. With b = 0 it is Keys' cubic convolution for a = -c."""
    inner = ((12 - 9 * b - 6 * c) * distance + (12 * b + 6 * c - 18)) * distance**2 + (6 - 2 * b)
    outer = (distance - 2) ** 2 * (2 * b + 6 * c - (b + 6 * c) * distance)
    return np.where(distance < 1, inner, outer) / 6


def _lanczos(lobes: int) -> Kernel:
    return Kernel(lambda distance: np.sinc(distance) * np.sinc(distance / lobes), Fraction(lobes))


def _filtered_spline(order: int, filter_taps: Floats) -> Kernel:
    """A B-spline convolved with a symmetric discrete filter, held as one polynomial per pixel."""
    pieces = np.zeros((order + 1, order + 1))
    for piece in range(order + 1):
        for knot in range(piece + 1):
            for power in range(order + 1):
                term = comb(order, power) * (piece - knot) ** (order - power)
                pieces[power, piece] += (-1) ** knot * comb(order + 1, knot) * term
    table = np.array([np.convolve(row, filter_taps) for row in pieces / factorial(order)])
    count = table.shape[1]

    def shape(distance: Floats) -> Floats:
        from_start = distance + count / 2
        piece = np.minimum(from_start.astype(np.int64), count - 1)
        local, value = from_start - piece, np.zeros_like(distance)
        for coefficients in table[::-1]:
            value = value * local + coefficients[piece]
        return value

    return Kernel(shape, Fraction(count, 2))


def _interpolating_spline(order: int) -> Kernel:
    """The cardinal spline, cut where its tail is below float64 precision."""
    samples = _filtered_spline(order, np.ones(1))(np.roll(np.arange(-128.0, 128), 128))
    inverse = np.fft.irfft(1 / np.fft.rfft(samples))
    reach = int(np.ceil(np.log(1e-17) / np.log(abs(inverse[9] / inverse[8]))))
    return _filtered_spline(order, inverse[np.abs(np.arange(-reach, reach + 1))])


KERNELS: dict[str, Callable[[], Kernel]] = {
    "box": lambda: Kernel(np.ones_like, Fraction(1, 2), keeps=(False, True), tiles=True),
    "linear": lambda: Kernel(lambda distance: 1 - distance, Fraction(1)),
    "hamming": lambda: Kernel(lambda d: np.sinc(d) * (0.54 + 0.46 * np.cos(np.pi * d)), Fraction(1)),
    "mitchell": lambda: Kernel(partial(_cubic, b=1 / 3, c=1 / 3), Fraction(2)),
    "bspline": lambda: Kernel(partial(_cubic, b=1, c=0), Fraction(2)),
    **{f"lanczos{lobes}": partial(_lanczos, lobes) for lobes in (2, 3, 4, 5)},
    **{f"spline{order}": partial(_interpolating_spline, order) for order in (2, 3, 4, 5)},
    # Magic Kernel Sharp: the quadratic B-spline with the published sharpening filter of that year.
    "mks2013": lambda: _filtered_spline(2, np.array([-1, 6, -1]) / 4),
    "mks2021": lambda: _filtered_spline(2, np.array([-1, 6, -35, 204, -35, 6, -1]) / 144),
    # Sigma 0.5 cut at 1.5 matches TensorFlow; sigma 8 ** -0.5 cut at 1 matches DALI.
    "gaussian": lambda: Kernel(lambda d: np.exp(-2 * d * d), Fraction(3, 2), keeps=(False, False)),
    "narrow_gaussian": lambda: Kernel(lambda d: np.exp(-4 * d * d), Fraction(1), keeps=(True, True)),
}


@cache
def kernel_named(name: str, cubic_coeff_a: float) -> Kernel:
    if name == "cubic":
        return Kernel(partial(_cubic, b=0, c=-cubic_coeff_a), Fraction(2))
    return KERNELS[name]()
