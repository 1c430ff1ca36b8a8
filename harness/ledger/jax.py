"""Known bugs of JAX."""

import numpy as np

from resizecheck.adapters.jax import ADAPTER
from resizecheck.base.arrays import Mask
from resizecheck.ledger.entry import KnownBug, Scope
from resizecheck.oracles.misbehaviours import Misbehaviour


class _ReadsWholeLines(Misbehaviour):
    """Each axis that changes is multiplied by a full matrix, whose zeros let NaN through."""

    def nonfinite_sources(self, mask: Mask) -> Mask:
        axes = self.weights.axes
        changing = tuple(place for place, axis in enumerate(axes, -len(axes)) if not axis.span.keeps_length)
        return np.broadcast_to(mask.any(axis=changing, keepdims=True), mask.shape)


BUGS = (
    KnownBug(
        "jax-nan-fills-image",
        "one NaN or infinity turns the whole channel into NaN",
        misbehaves=lambda right, image: None if image.nonfinite_mask is None else _ReadsWholeLines(right),
        scopes=(Scope("jax", tuple(mode for mode in ADAPTER.modes if mode != "nearest"), ">=0.4"),),
        hits="Every filter. It spreads along each axis that changes its length, however far the kernel reaches.",
        example="13x32:30x7/nonfinite",
        other_examples=("40x40:30x30/nonfinite",),
    ),
)
