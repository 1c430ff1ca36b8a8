"""Known bugs of SciPy, and of scikit-image where it calls SciPy."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from resizecheck.adapters.scipy import POLES
from resizecheck.base.arrays import Mask
from resizecheck.ledger.entry import KnownBug, Scope, on_each_axis
from resizecheck.oracles.axis_weights import AxisWeights
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.misbehaviours import MixesChannels, Tolerated
from resizecheck.oracles.prediction import Prediction
from resizecheck.reference.sampling import TieChoice

ORDERS = tuple(f"order{order}" for order in range(6))


@dataclass(eq=False, kw_only=True)
class _Blanked(AxisWeights):
    """Some outputs read nothing. The others keep their open ties."""

    blank: Mask

    @classmethod
    def of(cls, axis: AxisWeights, blank: Mask) -> AxisWeights:
        rest: dict[str, Any] = {"rule": axis.rule, "span": axis.span, "samples": axis.samples, "follows_rule": False}
        return cls(axis.index, axis.weights * ~blank[:, None], axis.least_total, blank=blank, **rest)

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


def _inexact_prefilter(right: Prediction, image: InputImage) -> Prediction:
    # The filter's start value is off by a term of pole ** (2 * n); for scikit-image channels are an axis too.
    lengths = [length for length in (*image.case.shape, image.channels) if length > 1]
    pole = POLES[right.weights.convention.kernel]
    return Tolerated(right, sum(pole ** (2 * length) for length in lengths))


def _reads_other_channels(right: Prediction, image: InputImage) -> Prediction | None:
    return MixesChannels(right) if image.nonfinite_mask is not None and image.channels > 1 else None


BUGS = (
    KnownBug(
        "scipy-last-sample",
        "the last sample becomes 0 (cval) as rounding puts it outside",
        alters_weights=on_each_axis(_cut_by_rounding),
        scopes=(Scope("scipy", ORDERS, ">=1.6", {"mode": ("constant",), "grid_mode": (False,)}),),
        hits="The default mode, where (m - 1) * ((n - 1) / (m - 1)) comes out above n - 1 in floating point. "
        "The last row or column is then cval.",
        example="1x8:1x26",
        link="https://github.com/scipy/scipy/issues/8930",
    ),
    KnownBug(
        "scipy-reflect-prefilter",
        "the spline prefilter is inexact on short reflected axes",
        misbehaves=_inexact_prefilter,
        scopes=(
            Scope("scipy", ORDERS[2:], ">=1.6", {"mode": ("reflect", "grid-mirror")}),
            Scope("skimage", ORDERS[2:], ">=0.19", {"mode": ("symmetric",)}),
        ),
        hits="Orders 2 to 5 on axes of under about 10 pixels. The error falls with the filter's pole to the power 2n.",
        example="2x2:5x5",
    ),
    KnownBug(
        "skimage-nan-channels",
        "NaN and infinity leak into the other channels",
        misbehaves=_reads_other_channels,
        scopes=(Scope("skimage", ORDERS[1:], ">=0.19"),),
        hits="Orders above 0 on several channels. The channel axis is interpolated too, and 0 times NaN is NaN.",
        example="1x4:1x9/nonfinite",
        channels=3,
    ),
)
