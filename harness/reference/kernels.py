"""Interpolation kernels, as functions of the absolute distance in source pixels."""

from collections.abc import Callable
from functools import partial
from math import comb, factorial
from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebval

from resizecheck.base.arrays import Floats
from resizecheck.convention import KernelName, MeasuredKernel


class Kernel(NamedTuple):
    """A weight for each distance. `shape` only has to be right up to `radius`, and need not be normalised."""

    shape: Callable[[Floats], Floats]
    radius: float
    """The distance beyond which the weight is 0. It is a multiple of one hundredth."""
    keeps: tuple[bool, bool] | None = None
    """For a kernel that ends in a step: whether a tap exactly on its (left, right) end counts."""
    tiles: bool = False
    """Neighbouring outputs share out the source, so that every source pixel belongs to one of them."""

    def __call__(self, distance: Floats) -> Floats:
        away = np.abs(distance)
        return np.where(away <= self.radius, self.shape(np.minimum(away, self.radius)), 0.0)


def _cubic(distance: Floats, b: float, c: float) -> Floats:
    """The Mitchell-Netravali family. With b = 0 it is Keys' cubic convolution for a = -c."""
    inner = ((12 - 9 * b - 6 * c) * distance + (12 * b + 6 * c - 18)) * distance**2 + (6 - 2 * b)
    outer = (distance - 2) ** 2 * (2 * b + 6 * c - (b + 6 * c) * distance)
    return np.where(distance < 1, inner, outer) / 6


def _lanczos(lobes: int) -> Kernel:
    return Kernel(lambda distance: np.sinc(distance) * np.sinc(distance / lobes), lobes)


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

    return Kernel(shape, count / 2)


def _interpolating_spline(order: int) -> Kernel:
    """The cardinal spline, cut where its tail is below float64 precision."""
    samples = _filtered_spline(order, np.ones(1))(np.roll(np.arange(-128.0, 128), 128))
    inverse = np.fft.irfft(1 / np.fft.rfft(samples))
    reach = int(np.ceil(np.log(1e-17) / np.log(abs(inverse[9] / inverse[8]))))
    return _filtered_spline(order, inverse[np.abs(np.arange(-reach, reach + 1))])


KERNELS: dict[KernelName, Kernel] = {
    "box": Kernel(np.ones_like, 0.5, keeps=(False, True), tiles=True),
    "linear": Kernel(lambda distance: 1 - distance, 1),
    "hamming": Kernel(lambda d: np.sinc(d) * (0.54 + 0.46 * np.cos(np.pi * d)), 1),
    "mitchell": Kernel(partial(_cubic, b=1 / 3, c=1 / 3), 2),
    "bspline": Kernel(partial(_cubic, b=1, c=0), 2),
    "lanczos2": _lanczos(2),
    "lanczos3": _lanczos(3),
    "lanczos4": _lanczos(4),
    "lanczos5": _lanczos(5),
    "spline2": _interpolating_spline(2),
    "spline3": _interpolating_spline(3),
    "spline4": _interpolating_spline(4),
    "spline5": _interpolating_spline(5),
    # Magic Kernel Sharp: the quadratic B-spline with the published sharpening filter of that year.
    "mks2013": _filtered_spline(2, np.array([-1, 6, -1]) / 4),
    "mks2021": _filtered_spline(2, np.array([-1, 6, -35, 204, -35, 6, -1]) / 144),
    # Sigma 1 / 2 cut at 1.5, and sigma 8 ** -0.5 cut at 1.
    "gaussian": Kernel(lambda d: np.exp(-2 * d * d), 1.5, keeps=(False, False)),
    "narrow_gaussian": Kernel(lambda d: np.exp(-4 * d * d), 1, keeps=(True, True)),
}


KernelChoice = tuple[KernelName, float | MeasuredKernel]
"""A kernel's name, with the parameter of `cubic` or the pieces of `measured`."""


def _measured(kernel: MeasuredKernel) -> Kernel:
    table = np.array(kernel.pieces)

    def shape(distance: Floats) -> Floats:
        piece = np.minimum(2 * distance, len(table) - 1).astype(np.int64)
        value: Floats = chebval(4 * distance - 2 * piece - 1, np.moveaxis(table[piece], -1, 0), tensor=False)
        return value

    ends_in_a_step = abs(shape(np.array(kernel.radius))) > kernel.error
    return Kernel(shape, kernel.radius, keeps=(False, False) if ends_in_a_step else None)


def kernel_named(name: KernelName, detail: float | MeasuredKernel) -> Kernel:
    if isinstance(detail, MeasuredKernel):
        return _measured(detail)
    return Kernel(partial(_cubic, b=0, c=-detail), 2) if name == "cubic" else KERNELS[name]
