"""The integer reduction that some resizers apply first, because it is cheap: each block of pixels becomes its mean."""

import numpy as np

from resizecheck.convention import BorderName
from resizecheck.reference.grids import GRIDS, Span
from resizecheck.reference.weights import Weights


def block_length(span: Span, gap: float) -> int:
    return max(int(span.numerator / span.denominator / gap), 1)


def reduced_span(span: Span, block: int) -> Span:
    """The span after a reduction. A last block that is not full counts as a pixel, which the outputs do not cover."""
    reduced = Span.of(-(-span.source // block), span.target, span.step / block)
    return reduced._replace(window=span.window, line=GRIDS["half_pixel"](reduced))


def block_means(length: int, block: int, border: BorderName) -> Weights:
    """The weights of a reduction. The last block is filled up with the edge pixel, unless the border rule drops it."""
    taps = np.arange(-(-length // block) * block).reshape(-1, block)
    values = (taps < length) | (border != "drop")
    return Weights(np.minimum(taps, length - 1), values / values.sum(axis=1, keepdims=True))
