"""Finds the steps that make one of a pipeline's pictures. Probes and traces propose them, and prediction confirms them.

1. One image is given up to 41 times, to see whether any output is random, and up to 250 times more in a quarter second.
   If a call draws from Python's, NumPy's or torch's generator, that becomes 5,000 times in five seconds.
2. If the output is no picture, waves show the order of its patches, which are then put back together.
3. Images of one colour give the layout, the channels, a curve and the normalising. No resize or crop changes those.
4. If its resize calls can be traced, those on about 30 sizes give its geometry.
5. Otherwise, or where that fails, two ramps show a flip or a turn, which is then undone. On 16 sizes, a ramp and a wave
   show where in the input each output pixel lies, to about a hundredth of a pixel. One size rule, with its crops and
   pads, has to put the outputs there on all sizes. While several do, a size on which they part is measured too. After
   that come a measured grid, measured sizes, and the other side's steps.
6. Noise confirms the traced convention. Otherwise it gives one, by the same search as for a function, and then its
   tightest arithmetic.
7. The steps are held to every pixel of each case, on other images and sizes. If a size reaches a rule that no probe
   did, such as a high cap, they are fitted again with that size among the probes, and all cases are judged anew.

Only a size that follows no rule is taken case by case. So a repeated row or patch is never taken for a step.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.cases.photos import make_photo
from resizecheck.oracles.caches import lazy
from resizecheck.pipelines.calls import ResizeCall, Trace, distinct
from resizecheck.pipelines.checking import check
from resizecheck.pipelines.finding.colours import NOT_AN_IMAGE, GreyAfter, Run
from resizecheck.pipelines.finding.pictures import CallsOn, PictureFinder
from resizecheck.pipelines.finding.probing import NEARLY, NO_KERNEL, PROBES, Found
from resizecheck.pipelines.finding.resizes import noise
from resizecheck.pipelines.finding.unpacking import Unpacker
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps import STAGES
from resizecheck.pipelines.steps.layout import layout_of, picture_shape
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.sizing import Size
from resizecheck.pipelines.steps.step import Shape, placed
from resizecheck.pipelines.steps.thumbnail import Lone, Thumbnail
from resizecheck.pipelines.steps.yuv import Yuv
from resizecheck.pipelines.walk import Photo

LARGE = PROBES[-2]
"""A size on which most pipelines that cut tiles do so."""
_LOOPS_OF_A_PICTURE = 3
_STRETCHED = 6  # times: no crop or pad changes the aspect ratio of a photo by more
_SMALL = [(101, 107), (224, 224), (389, 401), (35, 47)]


class Fitted(NamedTuple):
    chain: Chain
    shapes: list[Shape]
    """The sizes that it was fitted on."""
    surprises: Sequence[Shape] = ()
    """All that it was probed with, if the chain does not explain every probe."""
    from_outside: Sequence[CallsOn] = ()
    """For measured steps of a pipeline that cannot be traced, what stands in for the trace."""
    grey_after: GreyAfter | None = None
    """For measuring where its pixels lie, if it returns one picture."""


@dataclass
class ChainFinder:
    run: Run
    trace: Trace
    shape: Shape
    """One that the pipeline is known to take."""
    spare: Sequence[Shape]
    """These are used only if it takes few of the probes."""
    yuv: Yuv | None = None

    def __post_init__(self) -> None:
        self.calls_on: CallsOn = cache(self._calls_on)

    def _calls_on(self, shape: Shape) -> list[ResizeCall]:
        return distinct(self.trace(noise(shape, mild=False).pixels))

    @lazy
    def _unpacker(self) -> Unpacker | None:
        return Unpacker.of(self.run, self.shape)

    @lazy
    def _is_one_image(self) -> bool:
        outputs = (self.run(make_photo(*each)) for each in (self.shape, LARGE))
        return all(layout_of(each) for each in outputs if each is not None and each.size)

    def fit(self, missed: Sequence[Shape] = (), earlier: Chain | None = None, presumed: Chain | None = None) -> Fitted:
        """`missed` are sizes that the `earlier` chain did not explain."""
        answered: dict[Shape, bool] = {}

        def watched(image: Image) -> Image | None:
            output, given = self.run(image), (len(image), image.shape[1])
            answered[given] = answered.get(given, True) and output is not None
            return output

        finder = PictureFinder(watched, self.calls_on, self.shape, self.spare, missed, earlier, presumed, self.yuv)
        finders, found = [finder], None
        if self._is_one_image and not (earlier and earlier.patches):
            found = finder.found()
        unpacker = self._unpacker if found is None or Size.stage in found.chain.unconfirmed else None
        if unpacker and (len(unpacker.order.tiles.loops) > _LOOPS_OF_A_PICTURE or not self._is_one_image):
            found, finders = self._in_patches(unpacker, finder)
        found = found or finder.found()
        if Size.stage in found.chain.unconfirmed and not found.chain.patches and (shape := self._no_picture()):
            unknown = Chain(found.chain.steps).doubting(NOT_AN_IMAGE.format(shape), *STAGES)
            found = found._replace(chain=unknown)
        if self.yuv and found.share < NEARLY and not found.chain.unconfirmed:  # the conversion may be what is amiss
            found = found._replace(chain=found.chain.doubting(NO_KERNEL, Resize.stage))
        surprises = () if found.explains_all and all(answered.values()) else list(answered or found.shapes)
        outside = [each.from_outside for each in finders if each.from_outside]
        return Fitted(found.chain, found.shapes, surprises, outside, finder.grey_after)

    def _no_picture(self) -> tuple[int, ...]:
        """The shape of its output, if that is far from the size of every resize that was traced."""
        output, calls = self.run(make_photo(*self.shape)), self.calls_on(self.shape)
        if output is None or not calls or (shape := picture_shape(output)) is None:
            return ()
        ratios = (np.divide(shape, each.size) for each in calls)
        return () if any(each.max() < _STRETCHED * each.min() for each in ratios) else output.shape

    def _in_patches(self, unpacker: Unpacker, whole: PictureFinder) -> tuple[Found, list[PictureFinder]]:
        shape = next((each for each in (self.shape, LARGE) if unpacker.parts_on(each)), LARGE)
        parts, finders = [], []
        for number, patches in enumerate(unpacker.patches):
            earlier, presumed = (
                each and each.parts[number % len(each.parts)] for each in (whole.earlier, whole.presumed)
            )
            finder = PictureFinder(
                unpacker.run_of(number),
                self.calls_on,
                shape,
                self.spare,
                whole.missed,
                earlier,
                presumed,
                self.yuv,
                is_packed=True,
            )
            found = finder.found()
            chain = replace(
                found.chain,
                steps=(*found.chain.steps[:-1], patches.but(numbered=unpacker.numbers_them), unpacker.layout),
            )
            parts.append(found._replace(chain=chain))
            finders.append(finder)
        tiles, *thumbnail = parts
        if thumbnail:
            tiles = self._joined(tiles, thumbnail[0], unpacker, whole.missed)
        return tiles, finders

    def _joined(self, tiles: Found, thumbnail: Found, unpacker: Unpacker, missed: Sequence[Shape]) -> Found:
        """With the plainest rule for when one of the two is left out."""
        chain, shapes = tiles.chain, [*_SMALL, *missed]
        if thumbnail.chain.unconfirmed:
            chain = chain.doubting(f"in its thumbnail, {thumbnail.chain.obstacle}", *thumbnail.chain.unconfirmed)

        def joined(lone: Lone) -> Chain:
            join = Thumbnail(unpacker.order.items > 0, lone)
            return replace(chain, steps=(*chain.steps[:-1], join, chain.layout), thumbnail=thumbnail.chain)

        def is_one_tile(shape: Shape) -> bool:
            return unpacker.order.tiles.grid_of(placed(chain.steps, shape)[-1].after.shape) == (1, 1)

        def holds(shape: Shape) -> bool:
            photo = Photo(make_photo(*shape))
            return (output := self.run(photo.pixels)) is None or not check(joined(Lone.ONE_TILE), photo, output).fault

        lone, alone = Lone.NEVER, [each for each in shapes if unpacker.is_lone(each)]
        if alone:
            has_rule = not chain.measured and all(is_one_tile(each) == (each in alone) for each in shapes)
            lone = Lone.ONE_TILE if has_rule and all(map(holds, [alone[0], alone[-1]])) else Lone.MEASURED
        share, explains_all = min(tiles.share, thumbnail.share), tiles.explains_all and thumbnail.explains_all
        return Found(joined(lone), tiles.shapes, share, explains_all)
