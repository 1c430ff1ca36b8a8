"""The images that finding a pipeline's steps asks for first, for a pipeline that can be asked only once."""

from collections.abc import Iterable, Iterator

from resizecheck.base.arrays import Image
from resizecheck.cases.photos import make_photo
from resizecheck.pipelines.finding.colours import fit_colours, flat
from resizecheck.pipelines.finding.landmarks import measure
from resizecheck.pipelines.finding.probing import PROBES
from resizecheck.pipelines.finding.resizes import NOISE_SHAPES, noise
from resizecheck.pipelines.steps import STEPS
from resizecheck.pipelines.steps.step import Shape

_MOST_PIXELS = 2_500_000
_STRIPS = [each for each in PROBES if max(each) > 3 * min(each)]


def fixed_probes(shapes: Iterable[Shape]) -> Iterator[Image]:
    """Where pixels go is also measured on these `shapes`, so that one size rule serves them too."""
    first, asked = PROBES[0], list[Image]()
    fit_colours(asked.append, first)
    for kind in STEPS:
        kind.shown_by(asked.append, first)
    yield from (make_photo(*first), *asked)
    for shape in dict.fromkeys([*PROBES, *shapes]):
        asked.clear()
        measure(asked.append, [shape] if shape[0] * shape[1] <= _MOST_PIXELS else [])
        yield from asked
    for shape in (each for each in (first, *NOISE_SHAPES) if each[0] * each[1] <= _MOST_PIXELS):
        yield from (noise(shape, mild=mild).pixels for mild in (True, False))
    for shape in _STRIPS:  # they show what fills a pad
        yield from (flat(shape, 0), flat(shape, 255), noise(shape, mild=True).pixels)
