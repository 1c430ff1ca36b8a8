"""Which of the asked sizes and pictures a pipeline's pin has. It imports little, since every `verify` needs it."""

import os
from pathlib import Path

from resizecheck.cases.photos import spell_shape
from resizecheck.pins.pipeline_pin import PipelinePin
from resizecheck.session.pipeline_options import Inputs


def lacks_inputs(pin: PipelinePin, asked: Inputs, folder: Path) -> bool:
    """Whether sizes or pictures are named that the pin does not have."""
    return not (
        {spell_shape(shape) for shape in asked.own_shapes} <= pin.cases.keys()
        and {name_from(folder, file) for file in asked.files} <= pin.images.keys()
    )


def name_from(folder: Path, file: Path) -> str:
    return Path(os.path.relpath(file, folder)).as_posix()
