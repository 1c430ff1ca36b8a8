"""A pipeline is described by a list of steps for each picture that it returns. Findings name a step by its stage.

- `decode`, for pipelines that take a path or a PIL image: EXIF orientation; grey, palettes, 16 bits and CMYK; colour
  profiles; a JPEG's transform, the enlarging of its chroma and decoding at a part of its size; files that are refused.
- `alpha`, also for `input=rgba`: dropped, laid on a colour, painted over where it is 0, or premultiplied.
"""

from resizecheck.base.causes import CauseCode
from resizecheck.pipelines.steps import (
    area,
    arrange,
    channels,
    crop,
    curve,
    grid,
    layout,
    normalize,
    pad,
    patches,
    resize,
    sizing,
    statistics,
    thumbnail,
    tile_grids,
    yuv,
)
from resizecheck.pipelines.steps.step import Step

STEPS: tuple[type[Step], ...] = (
    yuv.Yuv,
    channels.Grey,
    sizing.Sizing,
    area.ByArea,
    tile_grids.ByTiles,
    sizing.MeasuredSize,
    grid.Grid,
    resize.Resize,
    crop.Crop,
    curve.Curve,
    pad.Pad,
    arrange.Arrange,
    statistics.OwnStatistics,
    channels.ChannelOrder,
    normalize.Normalize,
    patches.Patches,
    thumbnail.Thumbnail,
    layout.Layout,
)
"""Every kind of step, in the order that pipelines usually have them."""
FAMILIES = tuple(dict.fromkeys(kind.family() for kind in STEPS))

DECODE, ALPHA = FILE_STAGES = "decode", "alpha"
"""The stages of reading a file, which come before all steps."""
STAGES = tuple(dict.fromkeys(kind.stage for kind in STEPS))
GEOMETRY = tuple(dict.fromkeys(kind.stage for kind in STEPS if kind.moves_pixels and kind.stage != resize.Resize.stage))
"""The stages that decide where pixels go. The resize then only decides their values."""


def file_stage(matter: CauseCode) -> str:
    return ALPHA if matter is CauseCode.TRANSPARENCY else DECODE
