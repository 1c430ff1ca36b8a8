"""The steps that make one picture. Of the geometries that are proposed, the first that predicts it stands."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.pipelines.calls import ResizeCall
from resizecheck.pipelines.finding.colours import GreyAfter, Run, Tone, fit_colours, flat
from resizecheck.pipelines.finding.fills import with_fill
from resizecheck.pipelines.finding.landmarks import Landmarks, measure
from resizecheck.pipelines.finding.measured_grid import measured_geometries
from resizecheck.pipelines.finding.own_statistics import error_at_any_gain, grey_photo, with_statistics
from resizecheck.pipelines.finding.probing import NEARLY, NO_KERNEL, PROBES, Found, Prober
from resizecheck.pipelines.finding.resizes import OnNoise, fit_resize, noise, samples_of
from resizecheck.pipelines.finding.routes import Router
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps.area import ByArea
from resizecheck.pipelines.steps.channels import ChannelOrder
from resizecheck.pipelines.steps.curve import Bend, Curve
from resizecheck.pipelines.steps.layout import Layout, layout_of, picture_shape
from resizecheck.pipelines.steps.normalize import Normalize
from resizecheck.pipelines.steps.pad import Pad
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.sizing import Size, Sizing
from resizecheck.pipelines.steps.step import Shape, Steps, count_of, first_of, placed, the
from resizecheck.pipelines.steps.window import Extent
from resizecheck.pipelines.steps.yuv import Yuv

CallsOn = Callable[[Shape], list[ResizeCall]]

_TRACED_MOSTLY = 0.4  # of the pixels. A trace has named the kernel, so even a wrong tile of two leaves that standing
_BUT_FOR_A_FAULT = 0.7
_LIKELY_RESIZED = (907, 1202), (2201, 2201), (35, 47)  # by a pipeline that leaves middling sizes alone
_OTHER_MULTIPLES = (28, 32, 14, 16)


@dataclass
class PictureFinder:
    run: Run
    traced: CallsOn
    shape: Shape
    """One that the pipeline is known to take."""
    spare: Sequence[Shape]
    missed: Sequence[Shape]
    earlier: Chain | None
    presumed: Chain | None
    """The other side's. With it, nothing else is tried."""
    yuv: Yuv | None = None
    """Its first step, if it takes frames."""
    is_packed: bool = False
    from_outside: CallsOn | None = None
    """What stands in for the trace, if the chain that was found needs that."""
    grey_after: GreyAfter | None = None
    _on_noise: OnNoise = field(default_factory=dict)

    def found(self) -> Found:
        colours, tone = fit_colours(self.run, self.shape, self.yuv.error - self.yuv.bias + 1 if self.yuv else 0)
        colours = replace(colours, steps=(self.yuv, *colours.steps)) if self.yuv else colours
        may_have_statistics = Normalize.stage in colours.unconfirmed and Layout.stage not in colours.unconfirmed
        if may_have_statistics and (found := _best(self._by_own_statistics())):
            return found
        if tone is None:
            return Found(colours, [self.shape])
        if 0 in colours.normalize.gain and not colours.unconfirmed:
            return self._with_dead_channels(colours)
        attempts = (each for way in self._with_curve_placed(colours) for each in self._attempts(way, tone))
        return _best(attempts) or Found(colours.doubting(NO_KERNEL, Resize.stage), [self.shape])

    def _attempts(self, colours: Chain, tone: Tone) -> Iterator[Found]:
        prober = Prober(self.run, tone, colours, self.spare, self.missed, self.earlier)
        self.grey_after = prober.grey_after
        if colours.unconfirmed:
            yield prober.whole(self.shape)
            return
        if self.presumed:
            yield from self._confirmed((colours.with_geometry(each) for each in self._presumptions()), self._probes)
            return
        is_traced = any(self.traced(each) for each in (self.shape, *self.missed, *_LIKELY_RESIZED))
        routed = []
        for each in self._routed(colours, self.traced) if is_traced or self.is_packed else ():
            routed.append(each)
            yield each
        if self.is_packed and any(each.share > _BUT_FOR_A_FAULT for each in routed):
            return
        if self.is_packed and not is_traced:
            yield from self._routed(colours, self._measured_calls(prober))
        yield (probed := prober.whole(self.shape))
        named = [each for call in self.traced(self.shape)[-1:] for each in call.resizes()[:1]]
        for *geometry, resize in measured_geometries(measure(prober.grey_after, PROBES)):
            resize = next((each for each in named if each.shrinking.grid == "half_pixel"), resize)
            yield from self._confirmed([colours.with_geometry((*geometry, resize))], [])
        if not (is_traced or self.is_packed) and (probed.chain.unconfirmed or probed.share == NEARLY):
            yield from self._routed(colours, self.traced)  # it may only crop and pad
        if (is_traced or not self.is_packed) and (Size.stage in probed.chain.unconfirmed or self.missed):
            yield from self._routed(colours, self._measured_calls(prober))

    def _with_curve_placed(self, colours: Chain) -> Iterator[Chain]:
        """Images of one colour do not show whether a curve comes before the resize.

        If it does, the outputs on a chequerboard and on its negative add up to those on black and on white.
        """
        if (curve := first_of(colours.steps, Curve)) is None:
            yield colours
            return
        steps = [each for each in colours.steps if each is not curve]
        after = replace(colours, steps=(*steps[: colours.resize_index], curve, *steps[colours.resize_index :]))
        board = np.dstack([np.uint8(np.indices(self.shape).sum(axis=0) % 2 * 255)] * 3)
        outputs = (self.run(each) for each in (board, ~board, flat(self.shape, 0), flat(self.shape, 255)))
        sums = [float(each.mean(dtype=np.float64)) for each in outputs if each is not None]
        adds_up = len(sums) == 4 and abs(sum(sums[:2]) - sum(sums[2:])) < abs(sums[3] - sums[2]) / 150
        yield from (after, colours) if curve.bend is Bend.CLIP else [colours if adds_up else after]

    def _routed(self, colours: Chain, calls_on: CallsOn) -> Iterator[Found]:
        router = Router(self.run, calls_on, colours, [self.shape, *self.missed])
        for chain in router.chains():
            for each in self._confirmed([chain], list(router.pictures), is_traced=calls_on == self.traced):
                if each.share == 1 and calls_on != self.traced:
                    self.from_outside = calls_on
                if each.share == 1 or calls_on == self.traced or not chain.measured:
                    yield each._replace(shapes=router.traced)

    def _confirmed(
        self, chains: Iterator[Chain] | Sequence[Chain], among: Sequence[Shape], *, is_traced: bool = False
    ) -> Iterator[Found]:
        """Those whose last resize predicts noise, on sizes where that resize acts."""
        for proposed in chains:
            pad, shapes = first_of(proposed.steps, Pad), among or PROBES
            chain = with_fill(self.run, proposed, shapes) if pad and pad.extent is Extent.AROUND else proposed
            acting = [each for each in among if chain.on(each).resize_index == chain.resize_index]
            if not (self.is_packed or chain.measured or count_of(chain.steps, Resize) > 1):
                acting = []  # it is known on any size, and is held to noise on the usual ones
            missed = [each for each in self.missed if each in acting or not acting]
            if samples := samples_of(self.run, chain, missed, self.shape, self._on_noise, acting):
                fit = fit_resize(
                    chain,
                    samples,
                    [chain.resize],
                    None,
                    searches=self.is_packed or not is_traced or count_of(chain.steps, Resize) > 1,
                )
                if fit.is_confirmed or (is_traced and self.is_packed and fit.share > _TRACED_MOSTLY):
                    yield Found(fit.chain, list(shapes), fit.share, fit.share == 1)

    def _measured_calls(self, prober: Prober | None) -> CallsOn:
        """One resize of the whole image: by the step of its landmarks, or else to the picture's size."""
        known: dict[Shape, list[ResizeCall]] = {}

        def calls_on(shape: Shape) -> list[ResizeCall]:
            if shape in known:
                return known[shape]
            if prober and (seen := measure(prober.grey_after, [shape]).get(shape)):
                return known.setdefault(
                    shape, [ResizeCall(shape, (_resized(shape[0], seen[0]), _resized(shape[1], seen[1])))]
                )
            size = picture_shape(self.run(noise(shape, mild=True).pixels))
            return known.setdefault(shape, [ResizeCall(shape, size)] if size else [])

        return calls_on

    @property
    def _probes(self) -> list[Shape]:
        return [each for each in dict.fromkeys([*PROBES[::2], *self.missed]) if self._shape_after(each)]

    def _shape_after(self, shape: Shape) -> Shape | None:
        if (shape, True) not in self._on_noise:
            self._on_noise[shape, True] = self.run(noise(shape, mild=True).pixels)
        return picture_shape(self._on_noise[shape, True])

    def _presumptions(self) -> Iterator[Steps]:
        """The other side's geometry, and the same after a first resize to another multiple, if its shapes are ours."""
        if not self.presumed or self.presumed.measured:
            return
        geometry, rule = self.presumed.geometry, self.presumed.sizing
        options = [geometry]
        if isinstance(rule, ByArea | Sizing) and rule.multiple > 1:
            options += [(rule.but(multiple=each), self.presumed.resize, *geometry) for each in _OTHER_MULTIPLES]
        for steps in options:
            if all(placed(steps, each)[-1].after.shape == self._shape_after(each) for each in self._probes):
                yield from dict.fromkeys(
                    [steps, tuple(e.but(model=None) if isinstance(e, Resize) else e for e in steps)]
                )

    def _by_own_statistics(self) -> Iterator[Found]:
        output = self.run(noise(self.shape, mild=True).pixels)
        if output is None or (layout := layout_of(output)) is None or layout.channels == 4:
            return
        plain = Chain().with_step(layout).with_step(ChannelOrder((0, 1, 2)[: layout.channels]))
        calls_on = self.traced if self.traced(self.shape) else self._measured_calls(None)
        router = Router(self.run, calls_on, plain, [self.shape, *self.missed], error_at_any_gain, grey_photo)
        for chain in map(plain.with_geometry, self._presumptions()) if self.presumed else router.chains():
            shapes = list(router.pictures) or self._probes
            if whole := with_statistics(self.run, chain, shapes):
                self.from_outside = None if calls_on == self.traced else calls_on
                confirmed = self._confirmed([whole], shapes, is_traced=calls_on == self.traced)
                yield from (each for each in confirmed if each.share == 1)

    def _with_dead_channels(self, colours: Chain) -> Found:
        """Each colour is sent through a channel that has a gain, and the outputs are put together."""
        normalize, order, layout = colours.normalize, the(colours.steps, ChannelOrder), colours.layout
        alive = int(np.flatnonzero(normalize.gain)[0])

        def run(image: Image) -> Image | None:
            images = (np.ascontiguousarray(np.roll(image, order.colours[alive] - each, 2)) for each in order.colours)
            planes = (layout.channels_first(each) for each in map(self.run, images) if each is not None)
            shown = [each[alive] for each in planes if each is not None]
            return np.stack(shown) if len(shown) == 3 and len({each.shape for each in shown}) == 1 else None

        found = replace(self, run=run, _on_noise={}).found()
        return found._replace(chain=found.chain.with_step(normalize).with_step(layout))


def _resized(length: int, seen: Landmarks) -> int:
    """The length that an axis was resized to. The step is rough where the image is small."""
    if seen.step <= 0 or abs(length / seen.step - seen.shown) < 0.5 + (40 + seen.shown) / length:
        return seen.shown
    return max(round(length / seen.step), 1)


def _best(attempts: Iterator[Found]) -> Found | None:
    """Of equals the first, which is the plainest."""
    found = []
    for each in attempts:
        if each.share == 1:
            return each
        found.append(each)
    return max(found, key=lambda each: (-len(each.chain.unconfirmed), round(each.share, 1)), default=None)
