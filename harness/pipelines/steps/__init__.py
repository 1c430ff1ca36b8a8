"""A pipeline is described by a list of steps for each picture that it returns. Findings name a step by its stage.

- `decode`: with `input=path` on your pictures, EXIF rotation that is ignored, and a decoder that gives other pixels
  than Pillow's RGB.
"""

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
)
from resizecheck.pipelines.steps.step import Step

STEPS: tuple[type[Step], ...] = (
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

DECODE = "decode"
"""The stage of reading a file, which comes before all steps."""
STAGES = tuple(dict.fromkeys(kind.stage for kind in STEPS))
GEOMETRY = tuple(dict.fromkeys(kind.stage for kind in STEPS if kind.moves_pixels and kind.stage != resize.Resize.stage))
"""The stages that decide where pixels go. The resize then only decides their values."""
