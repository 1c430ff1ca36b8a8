"""What the measured steps of a chain may have chosen for one image. The output then says which reading is right."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import log

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.pipelines.calls import ResizeCall
from resizecheck.pipelines.packing import array_shape
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps.pad import Pad
from resizecheck.pipelines.steps.patches import grids_of
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.sizing import Aim, MeasuredSize, Size
from resizecheck.pipelines.steps.step import Frame, Shape, Step, Steps, first_of
from resizecheck.pipelines.steps.thumbnail import Lone, Thumbnail
from resizecheck.pipelines.steps.window import Extent
from resizecheck.pipelines.walk import Photo, Walk

_MORE_PATCHES = 4  # rows or columns of them that a pad may add, beyond those that the picture reaches into


def readings(chain: Chain, photo: Photo, calls: Sequence[ResizeCall], output: Image) -> Iterator[Chain]:
    """Those that give the output's shape, the likeliest first."""
    shape, seen = photo.shape, []
    own, *small = (
        [replace(part, steps=each) for each in _Reader(part, calls, output, shape).steps(shape)] for part in chain.parts
    )
    for tiles, thumbnail in product(own, small[0] if small else [None]):
        walk = Walk.of(reading := replace(tiles, thumbnail=thumbnail), photo)
        if (
            array_shape(walk) == output.shape
            and (moves := [each and each.moves for each in (walk, walk.thumbnail)]) not in seen
        ):
            seen.append(moves)
            yield reading


def without_rules(chain: Chain) -> Chain:
    """With its sizes measured, and when its thumbnail is left out."""

    def measured(step: Step) -> Step:
        if isinstance(step, Size) and not step.is_measured and getattr(step, "aim", None) is not Aim.FIXED:
            return MeasuredSize()
        if isinstance(step, Pad) and step.extent is Extent.CANVAS:
            return step.but(extent=Extent.MEASURED)
        return step.but(lone=Lone.MEASURED) if isinstance(step, Thumbnail) else step

    return replace(chain, steps=tuple(map(measured, chain.steps)))


class _Reader:
    def __init__(self, chain: Chain, calls: Sequence[ResizeCall], output: Image, given: Shape) -> None:
        self._chain, self._calls = chain, calls
        planes = chain.layout.channels_first(output)
        self._picture: list[Shape] = [] if planes is None else [(planes.shape[1], planes.shape[2])]
        if (patches := chain.patches) and not any(each.name for each in calls):
            # An image of a few pixels has no landmarks, so every grid that fills the array is tried.
            count = int(np.flatnonzero(output != patches.fill).max(initial=0)) // patches.block + 1
            shapes = map(patches.shape_of, grids_of(count))
            self._picture = sorted(shapes, key=lambda each: abs(log(each[0] * given[1] / each[1] / given[0])))

    def steps(self, shape: Shape) -> Iterator[Steps]:
        return self._from(self._chain.steps, Frame(shape, shape, given=shape))

    def _from(self, steps: Steps, frame: Frame) -> Iterator[Steps]:
        if not steps:
            yield ()
            return
        step, later = steps[0], steps[1:]
        options = (
            [step.knowing(frame.given, each) for each in self._choices(steps, frame)] if step.is_measured else [step]
        )
        for each in options:
            yield from ((each, *rest) for rest in self._from(later, each.framed(frame)))

    def _choices(self, steps: Steps, frame: Frame) -> list[Shape]:
        if isinstance(steps[0], Thumbnail):
            return [(1, 1), (0, 1), (1, 0)]
        if isinstance(steps[0], MeasuredSize):
            sizes = [each.size for each in self._calls if each.shape == frame.shape]
            return list(dict.fromkeys([*sizes, frame.shape, *self._picture]))
        if first_of(steps, Resize):
            return list(dict.fromkeys([*(each.shape for each in self._calls), frame.shape]))
        if not (patches := self._chain.patches):
            return self._picture
        rows, columns = patches.grid_of(frame.shape)
        more = sorted(product(range(_MORE_PATCHES + 2), repeat=2), key=sum)
        shapes = [
            patches.shape_of((rows + down, columns + across))
            for down, across in more
            if (rows + down) * (columns + across)
        ]
        fitted = [steps[0].knowing(frame.given, each).framed(frame).shape for each in shapes]
        return [each for each, made in zip(shapes, fitted, strict=True) if each == made] or shapes[:1]
