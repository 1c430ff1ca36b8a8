"""Resizes on libvips' grid, as sharp and pyvips make them. No search over single conventions finds one, since the grid,
the kernel and the arithmetic all change with the direction. So each kernel is proposed with all that libvips does."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from resizecheck.adapters import vips
from resizecheck.convention import Convention
from resizecheck.oracles.input_image import InputFormat
from resizecheck.pipelines.checking import judged_picture
from resizecheck.pipelines.finding.resizes import Sample
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.walk import Walk
from resizecheck.reference.grids import LATE
from resizecheck.resizers.names import parse
from resizecheck.resizers.subject import NEWEST, Subject

REDUCING_RATIO = 5.0
"""On a shrink by this much, the integer reduction shows."""


def with_late_resize(chain: Chain, samples: Sequence[Sample]) -> Chain | None:
    """The chain with the kernel that explains every pixel of the samples, if one does. Its own has the right step."""
    smallest_first = sorted(samples, key=lambda each: each.photo.pixels.size)
    fitting = []
    for kernel in _conventions():
        convention = kernel._replace(recompute_scale=chain.resize.shrinking.recompute_scale)
        proposed, errors = chain.with_step(Resize(convention, convention)), []
        for sample in smallest_first:
            walk = replace(Walk.of(proposed, sample.photo), slack=sample.slack)
            if (match := judged_picture(walk, sample.picture).match) is None:
                break
            errors.append(match.difference.absolute / sample.picture.size)
        else:
            fitting.append((sum(errors), proposed))
    # Two kernels can be within each other's bound, so the closer one stands.
    return min(fitting, key=lambda pair: pair[0])[1] if fitting else None


@cache
def _conventions() -> list[Convention]:
    """What libvips promises for each kernel that computes, with its reduction and without, on its real grid."""
    names = (f"vips:{mode}{gap}" for mode in vips.ADAPTER.modes if mode != "nearest" for gap in ("", ",gap=0"))
    promises = (Subject(parse(name), NEWEST).convention(InputFormat("uint8", 3)) for name in names)
    return [each._replace(grid=LATE, unchanged="resample", output="any", size_rule=None) for each in promises]
