"""A convention's kernel as it acts, sampled for drawing."""

from resizecheck.cases import Case
from resizecheck.convention import Convention
from resizecheck.oracles.resize_weights import weights_for

_FEW, _TIMES = 11, 8


def kernel_curves(convention: Convention) -> dict[str, str]:
    """When enlarging, the response to the middle pixel; when shrinking, the middle output's weights times 8."""
    many = _FEW * _TIMES
    weights = weights_for(convention, Case((_FEW, many), (many, _FEW)), (many, _FEW))
    grows, shrinks = weights.smoothed_axes
    curves = {"enlarging": grows.matrix[:, _FEW // 2], "shrinking": shrinks.matrix[_FEW // 2] * _TIMES}
    return {name: " ".join(f"{value + 0:g}" for value in values.round(3)) for name, values in curves.items()}
