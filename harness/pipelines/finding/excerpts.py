"""A small part of a resize's result with the pixels behind it. Hundreds of conventions can be scored on that."""

from dataclasses import replace
from math import ceil

from resizecheck.base.arrays import Floats
from resizecheck.cases import Case
from resizecheck.convention import Convention
from resizecheck.fit.probes import Observation
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.prediction import Prediction
from resizecheck.pipelines.steps.grid import Grid
from resizecheck.pipelines.steps.resize import in_eight_bits, ratios_at
from resizecheck.pipelines.steps.step import Part, cut_out
from resizecheck.pipelines.walk import PartOracle, Walk

_REACH = 12  # pixels of the output, or of the input if those are larger: beyond any kernel


class _Excerpt(Observation):
    """Its output is planes, in input levels."""

    oracle: PartOracle

    def predicted(self, convention: Convention) -> tuple[Prediction, Floats]:
        return replace(self.oracle, convention=convention).predict(self.image.case, self.output.shape[1:]), self.output


def excerpt_of(walk: Walk, picture: Floats, length: int, *, in_the_middle: bool) -> Observation:
    """A square of the picture with at most this length: its middle, or else its top left corner."""
    in_the_middle |= any(isinstance(each, Grid) and each.padded for each in walk.chain.steps)  # its corner is all fill
    rows, columns = (
        range(whole)[max(whole - length, 0) // 2 * in_the_middle :][:length] for whole in picture.shape[1:]
    )
    part = walk.part[0][rows.start : rows.stop], walk.part[1][columns.start : columns.stop]
    before, source = walk.at_resize.before, walk.source
    # The other grids place their outputs by the far end of the input.
    if walk.convention.grid in ("half_pixel", "asymmetric") and 1 not in ratios_at(walk.at_resize):
        (down, across), (top, left) = _behind(walk, part, in_the_middle=in_the_middle), before.box_start
        shape, start = (len(down), len(across)), (top - down.start, left - across.start)
        before = before._replace(shape=shape, start=start, box=before.extent)
        pixels = source.pixels[down.start : down.stop, across.start : across.stop]
        source = in_eight_bits(InputImage(Case(shape, (len(rows), len(columns))), pixels))
    excerpt = _Excerpt(source, cut_out(picture, (rows, columns)))
    excerpt.oracle = replace(walk.oracle, before=before, part=part)
    return excerpt


def _behind(walk: Walk, part: Part, *, in_the_middle: bool) -> Part:
    """The pixels that these outputs can read. For a corner they start at 0, as the blocks of a reduction do."""
    before, found = walk.at_resize.before, []
    for shown, ratio, start, length in zip(
        part, ratios_at(walk.at_resize), before.box_start, before.shape, strict=True
    ):
        reach = _REACH * max(ratio, 1)
        first = max(int(start + shown.start * ratio - reach), 0) if in_the_middle else 0
        found.append(range(first, min(ceil(start + shown.stop * ratio + reach), length)))
    return found[0], found[1]
