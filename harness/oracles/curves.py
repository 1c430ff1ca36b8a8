"""A convention's kernel as it acts, sampled for drawing."""

import numpy as np

from resizecheck.cases import Case
from resizecheck.convention import Convention
from resizecheck.oracles.resize_weights import weights_for
from resizecheck.reference.kernels import kernel_named

_FEW, _TIMES = 11, 8
_BARS = "".join(map(chr, range(0x2581, 0x2589)))


def kernel_curves(convention: Convention) -> dict[str, str]:
    """When enlarging, the response to the middle pixel; when shrinking, the middle output's weights times 8."""
    many = _FEW * _TIMES
    weights = weights_for(convention, Case((_FEW, many), (many, _FEW)), (many, _FEW))
    grows, shrinks = weights.smoothed_axes
    curves = {"enlarging": grows.matrix[:, _FEW // 2], "shrinking": shrinks.matrix[_FEW // 2] * _TIMES}
    return {name: " ".join(f"{value + 0:g}" for value in values.round(3)) for name, values in curves.items()}


def drawn_in_text(convention: Convention) -> str:
    """A measured kernel: as bars across its whole width, and as its value at each half pixel from the centre."""
    assert convention.measured is not None
    kernel = kernel_named("measured", convention.measured)
    values = kernel(np.linspace(-kernel.radius, kernel.radius, 33))
    bars = "".join(_BARS[round(each)] for each in (values - values.min()) / np.ptp(values) * (len(_BARS) - 1))
    halves = kernel(np.arange(0, kernel.radius + 0.1, 0.5)).round(3) + 0.0
    return f"{bars} (at 0, 0.5, 1 ... pixels: {' '.join(f'{value:g}' for value in halves)})"
