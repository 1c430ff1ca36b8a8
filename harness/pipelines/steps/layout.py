"""`layout`: HWC, CHW or HW, or the shape of an array of patches; batch axes; the dtype."""

from collections.abc import Sequence
from enum import auto
from math import prod

import numpy as np

from resizecheck.base.arrays import Floats, Image
from resizecheck.base.causes import CauseCode
from resizecheck.base.words import Word
from resizecheck.cases.dtypes import dtype_name
from resizecheck.pipelines.steps.step import Shape, Step, Steps


class AxisOrder(Word):
    HWC, CHW, HW = "HWC", "CHW", "HW"
    PATCHES = "patches"


class Varying(Word):
    """An axis of an array of patches whose length depends on the image."""

    ALL, ROWS, COLUMNS = auto(), auto(), auto()
    """As long as it takes to hold all patches; or the count of their rows, or of their columns."""


class Layout(Step, frozen=True):
    """The last step: how the planes are stored in the array that is returned. It changes none of their values."""

    name, stage, cause_code = "layout", "layout", CauseCode.OUTPUT_LAYOUT

    axes: AxisOrder = AxisOrder.HWC
    batch: bool = False
    dtype: str = "uint8"
    channels: int = 3
    more_batches: int = 0
    """Further axes of length 1 before the batch axis, as for the frames of a video."""
    lengths: tuple[int | Varying, ...] = ()
    """The shape of an array of patches."""

    @property
    def has_patches(self) -> bool:
        return self.axes is AxisOrder.PATCHES

    @property
    def _batches(self) -> int:
        return self.batch + self.more_batches

    @property
    def has_half_floats(self) -> bool:
        return self.dtype.endswith("float16")

    @property
    def reordering(self) -> str:
        """What follows a NumPy array with the channels last to give it these axes."""
        kept = "[:, :, 0]" if self.axes is AxisOrder.HW else "[:, :, :1]" if self.channels == 1 else ""
        return kept + (".transpose(2, 0, 1)" if self.axes is AxisOrder.CHW else "") + "[None]" * self._batches

    def array_shape(self, shape: Shape) -> list[int]:
        """That of the array which holds a picture of this height and width."""
        lengths = {"H": shape[0], "W": shape[1], "C": self.channels}
        return [1] * self._batches + [lengths[axis] for axis in self.axes]

    def planes(self, output: Image) -> Floats | None:
        """The output as planes in float64, or None if it is not laid out so."""
        planes = self.channels_first(output)
        return None if planes is None else planes.astype(np.float64, order="C")

    def channels_first(self, output: Image) -> Image | None:
        """The output as planes in its own dtype and memory, or None if it is not laid out so."""
        outer, inner = output.shape[: self._batches], output.shape[self._batches :]
        if self.has_patches or len(inner) != len(self.axes) or set(outer) - {1} or not output.size:
            return None
        image = output.reshape(inner)
        planes = image.transpose(2, 0, 1) if self.axes is AxisOrder.HWC else image.reshape(-1, *image.shape[-2:])
        return planes if len(planes) == self.channels else None

    def words(self, later: Steps) -> str:
        if self.has_patches:
            return f"{' x '.join('N' if each is Varying.ALL else str(each) for each in self.lengths)}, {self.dtype}"
        batches = {0: "", 1: " with a batch axis"}.get(self._batches, f" with {self._batches} batch axes")
        return f"{self.axes}{batches}, {self.dtype}"

    def code(self, later: Steps, libraries: Sequence[str]) -> list[str]:
        imports = ["import ml_dtypes  # teaches NumPy bfloat16"] if self.dtype == "bfloat16" else []
        if self.has_patches:
            return [*imports, *self._padding(), f"image = image.reshape({self._reshaping}).astype({self.dtype!r})"]
        return [*imports, f"image = image{self.reordering}.astype({self.dtype!r})"]

    @property
    def item(self) -> int:
        """Patches are padded to a multiple of this many values: to the whole array, if none of its axes varies."""
        varying = [number for number, each in enumerate(self.lengths) if isinstance(each, Varying)]
        return prod(int(each) for each in self.lengths[max(varying, default=-1) + 1 :])

    @property
    def _reshaping(self) -> str:
        return ", ".join("-1" if each is Varying.ALL else str(each) for each in self.lengths)

    def _padding(self) -> list[str]:
        return [f"image = np.pad(image, (0, -image.size % {self.item}))"]

    def gives_other_values(self, other: "Layout", ours: Steps, theirs: Steps) -> bool:
        """The count of channels is for their own stage to report."""
        return self != other.but(channels=self.channels)


def layout_of(output: Image) -> Layout | None:
    """None if it is not one image. Where the shape leaves it open, the image has to be of one colour."""
    outer, dtype = output.shape[:-3], dtype_name(output.dtype)
    if not output.size or output.ndim < 2 or set(outer) - {1}:
        return None
    image: Image = output.reshape(output.shape[-3:])
    batch, more = bool(outer), max(len(outer) - 1, 0)
    if image.ndim == 2:
        return Layout(AxisOrder.HW, batch, dtype, 1)
    first, last = len(image) in (1, 3, 4), image.shape[2] in (1, 3, 4)
    if first and not (last and (image[0] == image[-1]).all() and (len(image) > 1 or image.shape[2] == 3)):
        return Layout(AxisOrder.CHW, batch, dtype, len(image), more)
    return Layout(AxisOrder.HWC, batch, dtype, image.shape[2], more) if last else None


def picture_shape(output: Image | None) -> Shape | None:
    """The height and width of an output that is one image, in whichever layout."""
    planes = None if output is None or not (layout := layout_of(output)) else layout.channels_first(output)
    return None if planes is None else (planes.shape[1], planes.shape[2])
