"""The geometry of a picture with one resize, from where its pixels were measured to lie."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple

from resizecheck.base.arrays import Floats, Image
from resizecheck.cases.photos import spell_shape
from resizecheck.pipelines.finding.colours import Run, Tone
from resizecheck.pipelines.finding.fills import with_fill
from resizecheck.pipelines.finding.framings import (
    CLOSE,
    SURE,
    Effort,
    Framing,
    Placement,
    errors,
    late_placement,
    mean_error,
    placed_again,
    placements,
    size_errors,
)
from resizecheck.pipelines.finding.landmarks import Measured, landing_of, measure
from resizecheck.pipelines.finding.late_resizes import REDUCING_RATIO, with_late_resize
from resizecheck.pipelines.finding.resizes import OnNoise, ResizeFit, fit_resize, is_bit_exact, samples_of, shape_with
from resizecheck.pipelines.finding.telling_sizes import first_apart
from resizecheck.pipelines.places import Landing
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps import GEOMETRY, STEPS
from resizecheck.pipelines.steps.crop import Crop
from resizecheck.pipelines.steps.layout import AxisOrder
from resizecheck.pipelines.steps.pad import Pad
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.sizing import Sizing
from resizecheck.pipelines.steps.step import Shape, Step, first_of, placed, point_map, undone
from resizecheck.pipelines.steps.window import Window
from resizecheck.reference.grids import LATE

# Photos, strips that reach a cap, and small images. Primes and their doubles: few ties, and margins of both kinds.
PROBES = [(389, 521), (523, 398), (431, 454), (461, 419), (307, 478), (614, 401), (353, 563), (593, 382)]
PROBES += [(199, 787), (823, 214), (239, 914), (1009, 251), (101, 139), (157, 106), (907, 1202), (1511, 1103)]
_MOST_TELLING, _MOST_TRIED = 12, 6
_FEWEST_MEASURED = 4
NEARLY = 0.9999
"""The share of a chain that explains its samples, and misses where the pixels of some probe lie."""

_PLACES = (*GEOMETRY, Resize.stage)
_NO_LANDMARKS = "its output does not show where in the input each pixel lies, as when a step depends on the content"
_NO_SIZE_RULE = "no known rule gives the size to which it resizes"
_NO_WINDOW = "no known crop or pad puts the picture where it is"
NO_KERNEL = (
    "no known kernel gives its values, as with sharpening, a blur, a second resize that is not traced, or a fault"
)


class Found(NamedTuple):
    chain: Chain
    shapes: list[Shape]
    """The sizes that it was fitted on."""
    share: float = 0.0
    """The least share of a sample's pixels that it explains. It is 1 only if they also lie where they were measured."""
    explains_all: bool = False
    """That holds, and every probe gave a picture."""


@dataclass(frozen=True)
class Prober:
    """Finds the steps that move pixels."""

    run: Run
    tone: Tone
    colours: Chain
    """It has the other steps."""
    spare: Sequence[Shape]
    missed: Sequence[Shape]
    earlier: Chain | None

    def grey_after(self, image: Image) -> Floats | None:
        return self.tone.read(self.run(image))

    def whole(self, shape: Shape) -> Found:
        """A step that shows on its own may come first or last. Where both hold, the rounding of the resize may tell."""
        if (step := next(filter(None, (kind.shown_by(self.grey_after, shape) for kind in STEPS)), None)) is None:
            return self._around_the_resize()

        def doubts(found: Found) -> tuple[int, ...]:
            chain = found.chain
            return len(chain.unconfirmed), not found.explains_all, not is_bit_exact(self.run, chain), _oddness(chain)

        return min(self._after(step), self._before(step), key=doubts)

    def _after(self, first: Step) -> Found:
        """The pipeline is given images that this step turns into the probes."""

        def given_for(image: Image) -> Image:
            return undone(placed([first], image.shape[:2]), image.transpose(2, 0, 1)).transpose(1, 2, 0)

        missed = [placed([first], shape)[0].after.shape for shape in self.missed]
        inner = replace(self, run=lambda image: self.run(np.ascontiguousarray(given_for(image))), missed=missed)
        found = inner._around_the_resize()
        shapes = [given_for(np.empty((*shape, 0))).shape[:2] for shape in found.shapes]
        return found._replace(chain=replace(found.chain, steps=(first, *found.chain.steps)), shapes=shapes)

    def _before(self, last: Step) -> Found:
        """This step is undone on each output."""
        layout = self.colours.layout

        def run(image: Image) -> Image | None:
            planes = None if (output := self.run(image)) is None else layout.channels_first(output)
            return None if planes is None else undone(placed([last], planes.shape[1:]), planes)

        plain = layout.but(axes=AxisOrder.CHW, batch=False, more_batches=0)
        inner = replace(self, run=run, tone=self.tone._replace(layout=plain), colours=self.colours.with_step(plain))
        found = inner._around_the_resize()
        chain = found.chain.with_step(layout).taking(Chain((Sizing(), Resize(), last)), last.stage)
        return found._replace(chain=chain)

    def _around_the_resize(self) -> Found:
        shapes = dict.fromkeys([*PROBES, *self.missed, *(each[::-1] for each in self.missed)])
        if len(measured := measure(self.grey_after, shapes)) < _FEWEST_MEASURED:
            measured |= measure(self.grey_after, self.spare[: len(PROBES)])
        axes = [axis for seen in measured.values() for axis in seen]
        if sum(axis.step < 0 for axis in axes) > len(axes) / 4 or all(a.step <= 0 and a.output > 2 for a in axes):
            return Found(self.colours.doubting(_NO_LANDMARKS, *_PLACES), [])
        attempts: list[ResizeFit] = []
        outputs: OnNoise = {}
        tried: list[Framing] = []
        if self.earlier and self.earlier.resize.shrinking.grid == LATE:
            before = first_of(self.earlier.steps[: self.earlier.resize_index], Window)
            if late := self._on_the_late_grid(measured, before, outputs):
                return late
        for framing in self._likely_framings(measured):
            # libvips' grid is tried once, when the likeliest framing first fails: by its places, or by its values.
            is_misplaced = not tried and max(errors(framing.steps, measured)) >= CLOSE
            if is_misplaced and (late := self._on_the_late_grid(measured, framing.before, outputs)):
                return late
            tried.append(framing)
            chain = self._framed(framing, measured)
            if not chain.unconfirmed and (
                samples := samples_of(self.run, chain, self.missed, next(iter(measured)), outputs)
            ):
                known = [each.resize for each in (self.earlier, *(each.chain for each in attempts[:1])) if each]
                attempts.append(fit_resize(chain, samples, known, None if known else self.run))
                if attempts[-1].share == 1:
                    break
                is_first = len(tried) == 1 and not is_misplaced
                if is_first and (late := self._on_the_late_grid(measured, framing.before, outputs)):
                    return late
        if attempts and (best := max(attempts, key=lambda attempt: attempt.share)).is_confirmed:
            share = min(best.share, 1 if max(errors(best.chain.steps, measured)) < CLOSE else NEARLY)
            return Found(best.chain, list(measured), share, share == 1 and measured.keys() >= set(PROBES))
        if not tried:
            return Found(self.colours.doubting(_NO_SIZE_RULE, *_PLACES), list(measured))
        closest = min(tried, key=lambda each: round(mean_error(each.steps, measured) / SURE))
        return Found(_by_measurements(self._framed(closest, measured), measured), list(measured))

    def _on_the_late_grid(self, measured: Measured, before: Window | None, outputs: OnNoise) -> Found | None:
        """The steps, if the resize is that of libvips. The caller's measurements stay as they are."""
        own = dict(measured)
        if self.colours.unconfirmed or not (best := late_placement(own, list(dict.fromkeys([None, before])))):
            return None
        chain = self._framed(self._told_apart(best, own).framing, own)
        if chain.unconfirmed or max(errors(chain.steps, own)) >= CLOSE:
            return None
        # The large sample is made only once the usual ones have passed.
        for shapes in (self.missed, [*self.missed, shape_with(chain, REDUCING_RATIO)]):
            samples = samples_of(self.run, chain, shapes, next(iter(own)), outputs)
            if not samples or (whole := with_late_resize(chain, samples)) is None:
                return None
            chain = whole
        return Found(chain, list(own), 1, own.keys() >= set(PROBES))

    def _likely_framings(self, measured: Measured) -> Iterator[Framing]:
        """More are looked for only if they are asked for. A window has twins that only edge pixels tell from it."""
        given, earlier = set[Framing](), self.earlier
        befores = [first_of(earlier.steps[: earlier.resize_index], Window)] if earlier else []
        for effort in [Effort.QUICK] if earlier else Effort:
            ranked = placements(measured, effort, befores)
            for each in [each for each in ranked if each.error < 2 * ranked[0].error + CLOSE / 3][:_MOST_TRIED]:
                if each.framing not in given and (told := self._told_apart(each, measured)).framing not in given:
                    given |= {each.framing, told.framing}
                    yield told.framing
                    if told.error < SURE and (self.colours.unconfirmed or not first_of(told.framing.steps, Window)):
                        return

    def _told_apart(self, best: Placement, measured: Measured) -> Placement:
        """While other rules fit as well as this one, a size on which they part is added to the measurements."""
        tried = list(measured)
        for _ in range(_MOST_TELLING):
            rivals = (each.steps for each in best.rivals)
            if best.error > 2 * CLOSE or (telling := first_apart(best.framing.steps, rivals, tried)) is None:
                break
            tried.append(telling)
            measured |= measure(self.grey_after, [telling])
            best = placed_again(best, measured, telling)
        return best

    def _framed(self, framing: Framing, measured: Measured) -> Chain:
        chain = self.colours.taking(Chain(framing.steps), *_PLACES)
        return (
            with_fill(self.run, chain, list(measured))
            if first_of(chain.steps, Pad) and not chain.unconfirmed
            else chain
        )


def _oddness(chain: Chain) -> int:
    """Each closed set lists its plainest choice first."""
    choices = (value for step in chain.steps for value in astuple(step) if isinstance(value, Enum))
    return sum(list(type(choice)).index(choice) for choice in choices)


def _furthest(chain: Chain, measured: Measured) -> str:
    """In words, how far the picture lies from where the closest steps put it."""
    shape = max(measured, key=lambda each: max(errors(chain.steps, {each: measured[each]})))
    if (seen := landing_of(shape, measured[shape])) is None:
        return ""
    down, right, _ = Landing.of(shape, point_map(placed(chain.steps, shape))).shift_to(seen, 1).facts
    return f" (on {spell_shape(shape)} it is {down} pixels lower and {right} further right than with the closest)"


def _by_measurements(chain: Chain, measured: Measured) -> Chain:
    """Where no convention gives the values, the geometry has only these to go by."""
    if max(size_errors(chain.steps, measured), default=CLOSE) >= CLOSE:
        return chain.doubting(_NO_SIZE_RULE, *_PLACES)
    if max(errors(chain.steps, measured)) >= CLOSE:
        return chain.doubting(_NO_WINDOW + _furthest(chain, measured), Crop.stage, Pad.stage, Resize.stage)
    has_unread_fill = chain.unconfirmed and first_of(chain.steps, Pad)
    return chain.doubting(NO_KERNEL, Resize.stage, *([Pad.stage] if has_unread_fill else []))
