"""`layout`: HWC, CHW or HW; the batch axis; the dtype."""

from collections.abc import Sequence

import numpy as np

from resizecheck.base.arrays import Floats, Image
from resizecheck.base.causes import CauseCode
from resizecheck.base.words import Word
from resizecheck.cases.dtypes import dtype_name
from resizecheck.pipelines.steps.step import Shape, Step, Steps


class AxisOrder(Word):
    HWC, CHW, HW = "HWC", "CHW", "HW"


class Layout(Step, frozen=True):
    """The last step: how the planes are stored in the array that is returned. It changes none of their values."""

    name, stage, cause_code = "layout", "layout", CauseCode.OUTPUT_LAYOUT

    axes: AxisOrder = AxisOrder.HWC
    batch: bool = False
    dtype: str = "uint8"
    channels: int = 3

    @property
    def has_half_floats(self) -> bool:
        return self.dtype.endswith("float16")

    @property
    def reordering(self) -> str:
        """What follows a NumPy array with the channels last to give it these axes."""
        kept = "[:, :, 0]" if self.axes is AxisOrder.HW else "[:, :, :1]" if self.channels == 1 else ""
        return kept + (".transpose(2, 0, 1)" if self.axes is AxisOrder.CHW else "") + ("[None]" if self.batch else "")

    def array_shape(self, shape: Shape) -> list[int]:
        """That of the array which holds a picture of this height and width."""
        lengths = {"H": shape[0], "W": shape[1], "C": self.channels}
        return [1] * self.batch + [lengths[axis] for axis in self.axes]

    def planes(self, output: Image) -> Floats | None:
        """The output as planes in float64, or None if it is not laid out so."""
        planes = self.channels_first(output)
        return None if planes is None else planes.astype(np.float64, order="C")

    def channels_first(self, output: Image) -> Image | None:
        """The output as planes in its own dtype and memory, or None if it is not laid out so."""
        if output.ndim != len(self.axes) + self.batch or (self.batch and len(output) != 1) or not output.size:
            return None
        image = output[0] if self.batch else output
        planes = image.transpose(2, 0, 1) if self.axes is AxisOrder.HWC else image.reshape(-1, *image.shape[-2:])
        return planes if len(planes) == self.channels else None

    def words(self, later: Steps) -> str:
        return f"{self.axes}{' with a batch axis' if self.batch else ''}, {self.dtype}"

    def code(self, later: Steps, libraries: Sequence[str]) -> list[str]:
        return [f"image = image{self.reordering}.astype({self.dtype!r})"]

    def gives_other_values(self, other: "Layout", ours: Steps, theirs: Steps) -> bool:
        """The count of channels is for their own stage to report."""
        return self != other.but(channels=self.channels)


def layout_of(output: Image) -> Layout | None:
    """None if it is not one image. Where the shape leaves it open, the image has to be of one colour."""
    batch = output.ndim == 4 and len(output) == 1
    image, dtype = output[0] if batch else output, dtype_name(output.dtype)
    if not output.size or image.ndim not in (2, 3):
        return None
    if image.ndim == 2:
        return Layout(AxisOrder.HW, batch, dtype, 1)
    first, last = len(image) in (1, 3, 4), image.shape[2] in (1, 3, 4)
    if first and not (last and (image[0] == image[-1]).all() and (len(image) > 1 or image.shape[2] == 3)):
        return Layout(AxisOrder.CHW, batch, dtype, len(image))
    return Layout(AxisOrder.HWC, batch, dtype, image.shape[2]) if last else None
