"""The steps of a pipeline that normalises each image by its own statistics. Images of one colour say nothing of it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations, product
from math import prod

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.cases.photos import make_photo
from resizecheck.pipelines.finding.colours import Run
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps.channels import ChannelOrder, Grey
from resizecheck.pipelines.steps.normalize import Normalize
from resizecheck.pipelines.steps.pad import Pad
from resizecheck.pipelines.steps.statistics import OwnStatistics, Statistic
from resizecheck.pipelines.steps.step import Shape, Step, first_of, the
from resizecheck.pipelines.walk import Photo, Walk

_TINTS = (((1, 1, 1), (0, 0, 0)), ((0.3, 0.5, 0.4), (20, 5, 60)), ((0.5, 0.25, 0.35), (110, 170, 130)))
_AS_GOOD = 1e-3  # levels
_MOST_ERROR = 1.0  # levels, on average


def grey_photo(shape: Shape) -> Photo:
    """On this, the order of the channels does not matter."""
    return Photo(make_photo(*shape)[:, :, [1, 1, 1]].copy())


def error_at_any_gain(walk: Walk, planes: Floats) -> float:
    """In input levels, once the first channel of the output is scaled and moved to suit the prediction."""
    seen, predicted = walk.picture_in(planes)[0].ravel(), walk.picture()[0].ravel()
    if not (np.isfinite(seen).all() and seen.std()):
        return np.inf
    seen = (seen - seen.mean()) * predicted.std() / seen.std()
    return float(np.abs(seen + predicted.mean() - predicted).mean())


def holds_at_some_gain(walk: Walk, planes: Floats) -> bool:
    """Whether each channel of the output is the predicted one, but for its scale and its offset."""
    if planes.shape[1:] != walk.output_shape or not np.isfinite(planes).all():
        return False
    for seen, predicted in zip(walk.picture_in(planes), walk.picture(), strict=False):
        terms = np.stack([seen.ravel(), np.ones(seen.size)], axis=1)
        if (
            np.abs(terms @ np.linalg.lstsq(terms, predicted.ravel(), rcond=None)[0] - predicted.ravel()).max()
            > walk.bound
        ):
            return False
    return True


def with_statistics(run: Run, chain: Chain, shapes: Sequence[Shape]) -> Chain | None:
    """For a chain that has its geometry: with the statistics, channels and normalising that serve unlike photos."""
    photos = [_tinted(min((e for e in shapes if min(e) > 40), key=prod, default=shapes[0]), *each) for each in _TINTS]
    outputs = [None if (each := run(photo.pixels)) is None else chain.layout.planes(each) for photo in photos]
    seen = [each for each in outputs if each is not None and np.isfinite(each).all()]
    if len(seen) < len(photos) or any(each.shape[1:] != Walk.of(chain, photos[0]).output_shape for each in seen):
        return None
    chain = _with_channels(chain, photos[0], seen[0])
    fitted = (
        _with_normalizing(each, photos, seen) for each in _with_each_statistic(_with_fill(chain, photos[0], seen[0]))
    )
    errors = {each: round(error / _AS_GOOD) for each, error in fitted if error < _MOST_ERROR}
    return min(errors, key=errors.__getitem__, default=None)


def _tinted(shape: Shape, gain: Sequence[float], offset: Sequence[int]) -> Photo:
    """With a few bright and dark pixels, which a resize takes away."""
    pixels = (make_photo(*shape) * gain + offset).astype(np.uint8)
    pixels[3::41, 3::43], pixels[23::41, 23::43] = np.minimum(pixels.max(), 215) + 40, pixels.min() // 2
    return Photo(pixels)


def _with_channels(chain: Chain, photo: Photo, planes: Floats) -> Chain:
    count = len(planes)
    options = [chain.with_step(ChannelOrder(each)) for each in permutations(range(3))] if count == 3 else []
    grey = chain.with_step(ChannelOrder((0,) * count))
    options.append(replace(grey, steps=(Grey((0.299, 0.587, 0.114)), *grey.steps)))
    return min(options, key=lambda each: sum(_error_of_plane(Walk.of(each, photo), planes, n) for n in range(count)))


def _error_of_plane(walk: Walk, planes: Floats, number: int) -> float:
    seen, predicted = walk.picture_in(planes), walk.picture()
    return 1 - float(np.corrcoef(seen[number % len(seen)].ravel(), predicted[number % len(seen)].ravel())[0, 1])


def _with_fill(chain: Chain, photo: Photo, planes: Floats) -> Chain:
    """A pad's level is read off the line that takes the output to the picture."""
    if (pad := first_of(chain.steps, Pad)) is None:
        return chain
    levels = [Walk.of(chain.with_step(pad.but(fill=(each,) * 3)), photo).output() for each in (0.0, 255.0)]
    is_pad, is_picture = np.abs(levels[1] - levels[0])[0] > 254.9, np.abs(levels[1] - levels[0])[0] < 1e-6
    if not is_pad.any() or not planes[:, is_pad].any():
        return chain.with_step(pad.but(fill=None))
    lines = (np.polyfit(seen[is_picture], own[is_picture], 1) for seen, own in zip(planes, levels[0], strict=True))
    by_channel = [
        round(float(np.polyval(line, np.median(seen[is_pad])))) + 0.0 for line, seen in zip(lines, planes, strict=True)
    ]
    order = np.argsort(np.resize(the(chain.steps, ChannelOrder).colours, len(planes)))
    return chain.with_step(pad.but(fill=tuple(np.resize(np.take(by_channel, order), 3).tolist())))


def _with_each_statistic(chain: Chain) -> Iterator[Chain]:
    """Just before the channels are chosen; or before a pad that is 0 after the normalising."""
    steps: list[Step] = list(chain.steps)
    pad = first_of(chain.steps[chain.resize_index :], Pad)
    at = steps.index(pad) if pad and pad.fill is None else [type(each) for each in steps].index(ChannelOrder)
    for of_input, by_channel, statistic in product((False, True), (False, True), Statistic):
        # A picture has so many values that one less does not show. A small input has few.
        for of_a_sample in (False, True) if of_input and statistic is Statistic.MEAN_AND_DEVIATION else (False,):
            own = OwnStatistics(statistic, by_channel, of_input, of_a_sample)
            yield replace(chain, steps=(*steps[:at], own, *steps[at:]))


def _with_normalizing(chain: Chain, photos: Sequence[Photo], outputs: Sequence[Floats]) -> tuple[Chain, float]:
    """With the one scale and offset for each channel that suit all outputs, and its mean error in input levels."""
    walks = [Walk.of(chain, each) for each in photos]
    predicted, seen = (
        np.concatenate([e[:, ::3, ::3] for e in each], axis=1) for each in ([w.output() for w in walks], outputs)
    )
    gains, offsets = [], []
    for own, other in zip(predicted, seen, strict=True):
        gain, offset = np.polyfit(own[own != 0], other[own != 0], 1)
        usual = [each for each in (1 / 64, 1 / 255, 2 / 255, 1.0) if abs(gain / each - 1) < 0.01]
        gains.append(next(iter(usual), float(gain)))
        offset = float(np.mean(other[own != 0] - gains[-1] * own[own != 0]))
        offsets.append(next((each for each in (0.0, -1.0, -0.5) if abs(offset - each) < abs(gain)), offset))
    chain = chain.with_step(Normalize(tuple(gains), tuple(offsets)))
    walks = [Walk.of(chain, each) for each in photos]
    gaps = (
        np.abs(walk.picture_in(planes) - walk.picture()).mean() for walk, planes in zip(walks, outputs, strict=True)
    )
    return chain, float(np.nan_to_num(max(gaps), nan=np.inf))
