"""A pipeline's layout, channels and normalising, from images of one colour. No resize or crop changes those."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, Image, Mask
from resizecheck.cases.dtypes import FLOATS, numpy_dtype
from resizecheck.cases.photos import make_photo
from resizecheck.pipelines.finding.curves import fit_curve
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps import STAGES
from resizecheck.pipelines.steps.channels import RGB, ChannelOrder, Grey
from resizecheck.pipelines.steps.curve import Bend, Curve
from resizecheck.pipelines.steps.layout import Layout, layout_of
from resizecheck.pipelines.steps.normalize import Normalize
from resizecheck.pipelines.steps.step import Shape, first_of

Run = Callable[[Image], Image | None]
"""The pipeline on an RGB image. None if it gave no array."""
GreyAfter = Callable[[Image], Floats | None]
"""The same, with its output read as grey levels."""

_GREYS = (0, 16, 64, 128, 192, 240, 255)
_COLOURS = ((255, 0, 0), (0, 255, 0), (0, 0, 255), (200, 90, 30), (60, 140, 220))
_GREY_WEIGHTS = ((0.299, 0.587, 0.114), (0.2126, 0.7152, 0.0722), (1 / 3, 1 / 3, 1 / 3), (1, 0, 0), (0, 1, 0))
_VALUES = ChannelOrder.stage, Normalize.stage
_MANY_GREYS = 52
_CURVE_LEVELS = (0, 1, 2, 4, 7, *range(10, 250, 7), 251, 253, 255)
_ENOUGH = 60  # pixels a side
_OFF_BY_ONE = 1.6  # levels: a resize or a conversion to grey may truncate
NOT_AN_IMAGE = "its output, of shape {}, is neither one image nor a regular arrangement of patches"
_NO_RESPONSE = (
    "its output does not follow the brightness of its input, by a fixed rule or by known statistics of the image"
)
_CURVED = "its values follow the input's by a curve that is no gamma, no sRGB curve and no clip"
_MIXED = "it converts the colours to another space than RGB, BGR or grey"


class Tone(NamedTuple):
    """How to read the level of a grey input from an output."""

    layout: Layout
    channel: int
    outputs: Floats
    levels: Floats

    def read(self, output: Image | None) -> Floats | None:
        planes = None if output is None else self.layout.channels_first(output)
        return None if planes is None else np.interp(planes[self.channel].astype(np.float64), self.outputs, self.levels)


def flat(shape: Shape, colour: int | tuple[int, ...]) -> Image:
    return np.full((*shape, 3), colour, np.uint8)


def fit_colours(run: Run, shape: Shape, slack: float = 0.0) -> tuple[Chain, Tone | None]:
    """Without a tone, nothing more can be found out. A colour may have moved by `slack` levels on its way in."""
    chain, tone = _from_flat_images(run, shape, slack)
    if Normalize.stage in chain.unconfirmed and chain.normalize == Normalize():
        return chain.with_step(_by_range(run, shape)), tone
    if chain.layout.has_half_floats and tone and not (chain.unconfirmed or first_of(chain.steps, Curve)):
        return chain.with_step(_by_many_greys(run, shape, chain)), tone
    return chain, tone


def _by_range(run: Run, shape: Shape) -> Normalize:
    """A stand-in that gives errors their unit: the range of the outputs counts as 255 levels."""
    outputs = (run(image) for image in (flat(shape, 0), flat(shape, 255), make_photo(*shape)))
    values = np.concatenate([[], *(each.astype(np.float64).ravel() for each in outputs if each is not None)])
    values = values[np.isfinite(values)]
    if not values.size or not np.ptp(values):
        return Normalize()
    return Normalize((float(np.ptp(values)) / 255,) * 3, (float(values.min()),) * 3)


def _by_many_greys(run: Run, shape: Shape, chain: Chain) -> Normalize:
    """A 16-bit float hides up to a level of any one value, and a line through many shows what it hides."""
    levels, layout = np.linspace(0, 255, _MANY_GREYS).astype(int), chain.layout
    if (greys := _greys(run, shape, layout, levels.tolist())) is None:
        return chain.normalize
    stored = chain.normalize.applied(np.tile(levels, (layout.channels, 1, 1))).astype(numpy_dtype(layout.dtype))
    if np.array_equal(stored[:, 0].T.astype(np.float64), greys):
        return chain.normalize
    gain, offset = np.polyfit(levels, greys, 1)
    return Normalize(tuple(gain.tolist()), tuple(offset.tolist()))


def _greys(run: Run, shape: Shape, layout: Layout, levels: Sequence[int]) -> Floats | None:
    """A row for each of these levels, with what each channel makes of it."""
    outputs = (run(flat(shape, level)) for level in levels)
    planes = (layout.channels_first(each) for each in outputs if each is not None)
    seen = [each[:, ::7, ::7].astype(np.float64) for each in planes if each is not None]
    if len(seen) < len(levels) or len({each.shape for each in seen}) > 1:
        return None
    response = np.abs(seen[-1] - seen[0]).max(axis=0)
    return np.median(np.array(seen)[:, :, response > response.max() / 2], axis=2) if response.any() else None


def _from_flat_images(run: Run, shape: Shape, slack: float) -> tuple[Chain, Tone | None]:
    outputs = [run(flat(shape, colour)) for colour in (*_GREYS, *_COLOURS)]
    given = [each for each in outputs if each is not None]
    nothing = [stage for stage in STAGES if stage != Layout.stage]
    if len(given) < len(outputs) or len({each.shape for each in given}) > 1:
        return Chain().doubting("it fails on images of one colour, or crops by content", *STAGES), None
    not_an_image = Chain().doubting(NOT_AN_IMAGE.format(given[0].shape), *STAGES)
    if (layout := layout_of(given[-1])) is None:
        return not_an_image, None
    whole, chain = [each for each in map(layout.channels_first, given) if each is not None], Chain().with_step(layout)
    step = max(min(whole[0].shape[1:]) // _ENOUGH, 1)
    planes = np.array([each[:, ::step, ::step] for each in whole], np.float64)
    response = np.abs(planes[len(_GREYS) - 1] - planes[0]).max(axis=0)
    if not (np.isfinite(planes).all() and response.any()):
        return chain.doubting(_NO_RESPONSE, *nothing), None
    picture = planes[:, :, response > response.max() / 2]
    values = np.median(picture, axis=2)
    if np.mean(np.abs(picture - values[:, :, None]).max(axis=(0, 1)) > response.max() / 50) > 0.5:
        return not_an_image, None
    greys, colours = values[: len(_GREYS)], values[len(_GREYS) :]
    chain = chain.with_step(_normalizing(greys, layout))
    if (tone := _tone(layout, greys)) is None:
        return chain.doubting(_NO_RESPONSE, *nothing), None
    is_alive, curve = np.not_equal(chain.normalize.gain, 0), None
    shows_only_colours = np.ptp(values[:, ~is_alive], axis=0).any()
    if shows_only_colours or min(map(abs, chain.normalize.unit)) < response.max() / 255 / 20:
        return chain.with_step(Normalize()).doubting(_MIXED, *_VALUES), tone
    tolerance = _OFF_BY_ONE + chain.slack + slack
    off_the_line = np.abs(chain.normalize.undone(greys.T[:, None]) - _GREYS)[is_alive].max()
    # In integers the tolerance is wide enough to take an offset that is clipped at white for a gain.
    if off_the_line > (tolerance if layout.dtype in FLOATS else _OFF_BY_ONE + slack):
        ramp = _greys(run, shape, layout, _CURVE_LEVELS)
        if ramp is not None and (bent := fit_curve(np.array(_CURVE_LEVELS), ramp, layout)):
            curve, normalize = bent
            chain, tone = chain.with_step(normalize), _tone(layout, ramp, _CURVE_LEVELS)
        elif off_the_line > tolerance:
            return chain.doubting(_CURVED, *_VALUES, Curve.stage), tone
    if (channels := _channels(chain.normalize.undone(colours.T[:, None])[:, 0], tolerance, is_alive, curve)) is None:
        return chain.doubting(_MIXED, *_VALUES), tone
    order, *grey = channels
    if curve and curve.bend is Bend.CLIP and not grey:
        low, high = (tuple(np.take(each, np.argsort(order.colours)).tolist()) for each in (curve.low, curve.high))
        curve = curve.but(low=low, high=high)
    return replace(chain, steps=(*grey, *filter(None, [curve]), *chain.with_step(order).steps)), tone


def _normalizing(greys: Floats, layout: Layout) -> Normalize:
    """Black is exact. White may come out a level low where values are truncated, and a difference does not."""
    black, white = greys[0], greys[-1]
    between = (greys[_GREYS.index(128)] - greys[_GREYS.index(16)]) / 112
    is_low = (np.abs((white - black) - 254 * between) < np.abs(between) / 10) & ("16" not in layout.dtype)
    gain = np.where(is_low, between, (white - black) / 255)
    return Normalize(tuple(gain.tolist()), tuple(black.tolist()))


def _tone(layout: Layout, greys: Floats, given: Sequence[int] = _GREYS) -> Tone | None:
    channel = int(np.abs(greys[-1] - greys[0]).argmax())
    order = slice(None, None, 1 if greys[-1, channel] > greys[0, channel] else -1)
    outputs, levels = greys[order, channel], np.array(given, np.float64)[order]
    steps = np.diff(outputs)
    return Tone(layout, channel, outputs, levels) if steps.min() >= 0 and np.count_nonzero(steps) >= 4 else None


def _channels(
    levels: Floats, tolerance: float, is_alive: Mask, curve: Curve | None
) -> tuple[ChannelOrder] | tuple[ChannelOrder, Grey] | None:
    """`levels` has a row for each output channel, and a column for each of `_COLOURS`."""
    colours = np.array(_COLOURS, np.float64).T

    def are_seen(planes: Floats) -> bool:
        planes = np.resize(planes, levels.shape)[:, None]
        return bool(np.abs(levels - (curve.applied(planes) if curve else planes)[:, 0])[is_alive].max() <= tolerance)

    orders = [RGB, RGB[::-1], *permutations(RGB)] if len(levels) == 3 else []
    if order := next((each for each in orders if are_seen(colours[list(each)])), None):
        return (ChannelOrder(order),)
    for weights in (each[::way] for each in _GREY_WEIGHTS for way in (1, -1)):
        if are_seen(np.array(weights) @ colours):
            return ChannelOrder((0,) * len(levels)), Grey(weights)
    return None
