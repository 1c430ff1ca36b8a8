"""A pipeline is described by a list of steps for each picture that it returns. Findings name a step by its stage.

- `decode`: with `input=path` on your pictures, EXIF rotation that is ignored, and a decoder that gives other pixels
  than Pillow's RGB.
"""

from resizecheck.pipelines.steps import arrange, channels, crop, layout, normalize, pad, resize, sizing
from resizecheck.pipelines.steps.step import Step

STEPS: tuple[type[Step], ...] = (
    channels.Grey,
    sizing.Sizing,
    resize.Resize,
    crop.Crop,
    pad.Pad,
    arrange.Arrange,
    channels.ChannelOrder,
    normalize.Normalize,
    layout.Layout,
)
"""Every kind of step, in the order that pipelines usually have them."""

DECODE = "decode"
"""The stage of reading a file, which comes before all steps."""
STAGES = tuple(dict.fromkeys(kind.stage for kind in STEPS))
GEOMETRY = tuple(dict.fromkeys(kind.stage for kind in STEPS if kind.moves_pixels and kind is not resize.Resize))
"""The stages that decide where pixels go. The resize then only decides their values."""
