"""How far a changed subject is from the sound one, by subtraction. It uses nothing of resizecheck."""

from functools import cache

import numpy as np

from mutation.subjects import ARRANGED, DEVIATION, Subject

MOST_LEVELS, MOST_MEAN = 4, 1
_COMMON = (
    "16x16 24x24 28x28 32x32 48x48 64x64 96x96 128x128 256x256 512x512 600x600 1024x1024 1080x1080 2048x2048 "
    "240x320 375x500 480x640 600x800 720x1280 768x1024 1080x1920 1170x2532 1440x2560 1536x2048 2160x3840 2448x3264 "
    "3000x4000 3024x4032 4000x6000 1800x7500 32x100 32x400 31x260 48x900 64x1200 90x728 60x468 1080x9000"
)
_OUTPUT_SIZES = ((224, 224), (256, 341), (299, 299), (300, 300), (384, 512), (360, 640), (513, 513), (112, 150))


@cache
def ordinary_sizes():
    """Common ones both ways up, and 250 others with sides from 12 to 2,000. The smallest come first."""
    common = [tuple(map(int, size.split("x"))) for size in _COMMON.split()]
    chance = np.random.default_rng(0)
    heights = np.exp(chance.uniform(np.log(24), np.log(1000), 250))
    others = zip(
        heights.astype(int).tolist(), (heights * chance.uniform(0.5, 2, 250)).astype(int).tolist(), strict=True
    )
    return sorted({*common, *(size[::-1] for size in common), *others}, key=lambda size: (size[0] * size[1], size))


@cache
def _noise():
    return np.random.default_rng(1).integers(0, 256, (509, 503, 3), np.uint8)


def picture(height, width):
    """Blocks of about a thirtieth of each side, under noise."""
    blocks = _noise()[np.arange(height) * 31 // height][:, np.arange(width) * 29 // width]
    return blocks // 4 * 3 + _noise()[np.arange(height) % 509][:, np.arange(width) % 503] // 4


def loaded(source):
    exec(source, names := {})
    return names["run"]


def parts_of(result):
    """The picture comes first."""
    parts = result.values() if isinstance(result, dict) else result if isinstance(result, tuple) else [result]
    return [np.asarray(each).astype(np.float64) for each in parts]


def first_difference(mutant):
    """In words, the smallest ordinary size on which it is further from its subject than rounding may be, or None."""
    subject = mutant.subject
    if not isinstance(subject, Subject):
        return subject.first_difference(mutant)
    sound, changed = loaded(subject.source()), loaded(mutant.source)
    level = 1 / 255 / np.array(DEVIATION)[:, None, None] if subject.is_normalised else 1
    level = np.max(level) if subject.framing in ARRANGED else level  # the channels are mixed up there
    for number, (height, width) in enumerate(ordinary_sizes()):
        if mutant.fault and not eval(mutant.fault.condition, {"height": height, "width": width}):
            continue
        image, size = picture(height, width), () if subject.framing else (_OUTPUT_SIZES[number % len(_OUTPUT_SIZES)],)
        before, *beside = parts_of(sound(image, *size))
        try:
            after, *now_beside = parts_of(changed(image, *size))
        except ValueError:
            return f"it raises on {height}x{width}"
        if not all(map(np.array_equal, beside, now_beside)):
            return f"another output beside the picture on {height}x{width}"
        if before.shape != after.shape:
            return f"another shape on {height}x{width}"
        gap = (after - before) / level
        is_by_channel = subject.framing not in ARRANGED and gap.size >= 3 * 64
        means = gap.mean(axis=(1, 2) if subject.is_normalised else (0, 1)) if is_by_channel else [gap.mean()]
        if abs(mean := max(means, key=abs)) > MOST_MEAN or np.abs(gap).max() > MOST_LEVELS:
            return f"up to {np.abs(gap).max():.1f} levels on {height}x{width}, with a mean of {mean:+.1f}"
    return None
