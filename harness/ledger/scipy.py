"""Known bugs of SciPy, and of scikit-image where it calls SciPy."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from resizecheck.base.arrays import Floats, Mask
from resizecheck.convention import KernelName
from resizecheck.ledger.entry import KnownBug, Scope, on_each_axis, on_release_before
from resizecheck.oracles.axis_weights import AxisWeights
from resizecheck.oracles.caches import remembered
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.misbehaviours import Misreads
from resizecheck.oracles.prediction import Prediction
from resizecheck.reference.sampling import TieChoice

ORDERS = tuple(f"order{order}" for order in range(6))
_SKIMAGE_REFLECTING = Scope(
    "skimage", ORDERS[2:], ">=0.19", {"mode": ("symmetric",)}, on_release_before("scipy", "1.18")
)
_LONGEST_AFFECTED = 24
# Each B-spline at whole distances, up to a factor. The roots of this polynomial are the poles of its prefilter.
_SPLINE_SAMPLES = {
    "spline2": (1, 6, 1),
    "spline3": (1, 4, 1),
    "spline4": (1, 76, 230, 76, 1),
    "spline5": (1, 26, 66, 26, 1),
}


@dataclass(eq=False, kw_only=True)
class _Blanked(AxisWeights):
    """An axis on which some outputs read nothing. The others keep their open ties."""

    blank: Mask

    @classmethod
    def of(cls, axis: AxisWeights, blank: Mask) -> AxisWeights:
        rest: dict[str, Any] = {"rule": axis.rule, "span": axis.span, "samples": axis.samples, "follows_rule": False}
        return cls(
            axis.index, axis.weights * ~blank[:, None], axis.least_total, source=axis.source, blank=blank, **rest
        )

    def tie_choices(self, slack: float) -> list[tuple[TieChoice | None, AxisWeights]]:
        return [(choice, self.of(axis, self.blank) if choice else axis) for choice, axis in super().tie_choices(slack)]


def _cut_by_rounding(axis: AxisWeights) -> AxisWeights:
    source, target = axis.span[:2]
    outputs = np.arange(target)
    if axis.rule.grid == "align_corners":
        at = outputs * ((source - 1) / max(target - 1, 1))
    else:
        at = (outputs + 0.5) * (source / target) - 0.5
    outside = ((at < 0) | (at > source - 1)) & axis.weights.any(axis=1)
    return _Blanked.of(axis, outside) if outside.any() else axis


def _prefilter(poles: tuple[float, ...], length: int, *, faulty: bool) -> Floats:
    """The matrix of the recursive filter that turns samples into spline coefficients, up to its gain."""
    lines = np.eye(length)
    for pole in poles:
        # The start value sums the reflected line. SciPy sums it in place, so its last term reads the unfinished sum.
        terms = pole ** np.arange(length)[:, None] * (lines + pole**length * lines[::-1])
        total = terms.sum(axis=0)
        if faulty:
            total += pole ** (2 * length - 1) * (terms[:-1].sum(axis=0) - lines[0])
        lines[0] += total * pole / (1 - pole ** (2 * length))
        for at in range(1, length):
            lines[at] += pole * lines[at - 1]
        lines[-1] *= pole / (pole - 1)
        for at in reversed(range(length - 1)):
            lines[at] = pole * (lines[at + 1] - lines[at])
    return lines


@cache
def _distortion(kernel: KernelName, length: int) -> Floats | None:
    """The matrix that changes a line as the faulty prefilter does. None where that is below float64's precision."""
    if not 1 < length <= _LONGEST_AFFECTED:
        return None
    roots = np.roots(_SPLINE_SAMPLES[kernel]).real
    poles = tuple(sorted(roots[np.abs(roots) < 1]))
    right, wrong = _prefilter(poles, length, faulty=False), _prefilter(poles, length, faulty=True)
    return np.asarray(np.linalg.solve(right, wrong), np.float64)


@remembered(64)
def _distorted(axis: AxisWeights) -> AxisWeights:
    if (distortion := _distortion(axis.rule.kernel[0], axis.span.source)) is None:
        return axis
    return axis.with_weights(np.indices(axis.matrix.shape)[1], axis.matrix @ distortion)


def _distorts_channels(right: Prediction, image: InputImage) -> Prediction | None:
    convention = right.weights.convention
    if (distortion := _distortion(convention.kernel, image.channels)) is None:
        return None
    lowest = -image.limits[1] if convention.unit_range else -np.inf  # a rescaled range ends at -1
    return Misreads(right, lambda pixels: np.maximum(pixels.astype(np.float64), lowest) @ distortion.T)


BUGS = (
    KnownBug(
        "scipy-last-sample",
        "the last sample becomes 0 (cval) as rounding puts it outside",
        alters_weights=on_each_axis(_cut_by_rounding),
        scopes=(Scope("scipy", ORDERS, ">=1.6", {"mode": ("constant",), "grid_mode": (False,)}),),
        hits="The default mode, where (m - 1) * ((n - 1) / (m - 1)) comes out above n - 1 in floating point. "
        "The last row or column is then cval.",
        example="1x8:1x26",
        link="https://github.com/scipy/scipy/issues/6713",
    ),
    KnownBug(
        "scipy-reflect-prefilter",
        "the spline prefilter is inexact on short reflected axes",
        alters_weights=on_each_axis(_distorted),
        scopes=(Scope("scipy", ORDERS[2:], ">=1.6,<1.18", {"mode": ("reflect", "grid-mirror")}), _SKIMAGE_REFLECTING),
        hits="Orders 2 to 5 on axes of under about 10 pixels. The error falls with the filter's pole to the power 2n.",
        example="2x2:5x5",
    ),
    KnownBug(
        "skimage-reflect-channels",
        "the inexact spline prefilter also runs across the channels",
        misbehaves=_distorts_channels,
        scopes=(_SKIMAGE_REFLECTING,),
        hits="Orders 2 to 5 on several channels, at any size. They leak into each other.",
        example="30x30:4x4",
        other_examples=("30x30:31x31",),
        channels=2,
    ),
)
