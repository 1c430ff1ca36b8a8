"""`crop`, before or after the resize: to a size, a square, an aspect ratio, a multiple or a share, or by a margin.
Centred, with each way to split an odd margin, or at a fixed place."""

from collections.abc import Sequence

from resizecheck.base.arrays import Image
from resizecheck.base.causes import CauseCode
from resizecheck.pipelines.steps.sizing import READ_SHAPE
from resizecheck.pipelines.steps.step import Place, Steps, cut_out
from resizecheck.pipelines.steps.window import Split, Window


class Crop(Window, frozen=True):
    name, stage, cause_code, is_inside = "crop", "crop", CauseCode.CROP_WINDOW, True

    @property
    def can_be_undone(self) -> bool:
        return False

    def applied(self, planes: Image, place: Place) -> Image:
        if self.split is Split.EXACT:  # the resize reads beyond it
            return planes
        return cut_out(planes, self.inner_part(place))

    def example(self, place: Place) -> str:
        return "{:g}x{:g} from row {:g}, column {:g}".format(*place.after.extent, *place.after.start)

    def code(self, later: Steps, libraries: Sequence[str]) -> list[str] | None:
        cut = "image = image[top : top + new_height, left : left + new_width]"
        return None if self.split is Split.EXACT or self.is_measured else [READ_SHAPE, *self.arithmetic(), cut]
