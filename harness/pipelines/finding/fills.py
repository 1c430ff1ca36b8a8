"""What fills a pipeline's pads."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from resizecheck.pipelines.finding.colours import Run, flat
from resizecheck.pipelines.finding.resizes import noise
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps.grid import Grid
from resizecheck.pipelines.steps.pad import Pad, PadMode
from resizecheck.pipelines.steps.step import Shape, first_of, in_colours, placed, the
from resizecheck.pipelines.walk import Walk


def with_fill(run: Run, chain: Chain, shapes: Sequence[Shape]) -> Chain:
    """With what fills its pads, as read on the size that has the most pad."""

    def share_of_picture(shape: Shape) -> float:
        if first_of(chain.steps, Grid):
            return min(shape[axis] / chain.at_resize(shape).before.extent[axis] for axis in (0, 1))
        pads = [place for place in placed(chain.steps, shape) if isinstance(place.step, Pad)]
        return min(math.prod(each.before.shape[axis] / each.after.shape[axis] for each in pads) for axis in (0, 1))

    def filled(**fields: object) -> Chain:
        return replace(
            chain, steps=tuple(each.but(**fields) if isinstance(each, Pad) else each for each in chain.steps)
        )

    shape = min(shapes, key=share_of_picture)
    photo = noise(shape, mild=True)
    outputs = [run(each) for each in (flat(shape, 0), flat(shape, 255), photo.pixels)]
    black, white, noisy = (None if each is None else chain.layout.planes(each) for each in outputs)
    if black is None or white is None or noisy is None or noisy.shape[1:] != Walk.of(chain, photo).output_shape:
        return chain
    if (is_constant := (black == white).all(axis=0)).any():
        fill = np.median(black[:, is_constant], axis=1)[:, None, None]
        levels = in_colours(chain.steps[chain.steps.index(the(chain.steps, Pad)) :], fill).ravel()
        if not fill.any() and levels.any():
            return filled(fill=None)
        levels = np.where(np.abs(levels - np.rint(levels)) <= chain.slack, np.rint(levels), levels)
        return filled(fill=tuple((levels + 0.0).tolist()))

    def error(each: Chain) -> float:
        walk = Walk.of(each, photo)
        picture = walk.picture_in(noisy) if first_of((place.step for place in walk.later), Pad) else None
        return float(np.abs(walk.output(picture) - noisy).mean())

    return min((filled(mode=mode) for mode in list(PadMode)[1:]), key=error)
