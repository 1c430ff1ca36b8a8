"""The integer reduction that some resizers apply first, because it is cheap: each block of pixels becomes its mean."""

import numpy as np

from resizecheck.convention import BorderName, GridName
from resizecheck.reference.grids import GRIDS, HALF, LATE, Span, uncropped_line
from resizecheck.reference.weights import Weights


def block_length(span: Span, gap: float, grid: GridName) -> int:
    """It comes from the step. libvips takes the ratio of the whole lengths, even where its step is another."""
    if grid == LATE:
        return max(int(span.source / (span.window[1] if span.window else span.target) / gap), 1)
    return max(int(span.numerator / span.denominator / gap), 1)


def reduced_span(span: Span, block: int, grid: GridName) -> Span:
    """The span after a reduction. A last block that is not full counts as a pixel, which the outputs do not cover."""
    reduced = Span.of(-(-span.source // block), span.target, span.step / block)
    if grid == LATE:
        start, step = uncropped_line(grid, span)
        return reduced._replace(window=span.window, line=((start + HALF) / block - HALF, step / block))
    return reduced._replace(window=span.window, line=GRIDS["half_pixel"](reduced))


def block_means(length: int, block: int, border: BorderName) -> Weights:
    """The weights of a reduction. The last block is filled up with the edge pixel, unless the border rule drops it."""
    taps = np.arange(-(-length // block) * block).reshape(-1, block)
    values = (taps < length) | (border != "drop")
    return Weights(np.minimum(taps, length - 1), values / values.sum(axis=1, keepdims=True))
