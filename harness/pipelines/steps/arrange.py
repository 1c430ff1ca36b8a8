"""`arrange`: a flip or a quarter turn, before all else or after the geometry."""

from collections.abc import Callable, Sequence

import numpy as np
from typing_extensions import Self

from resizecheck.base.arrays import Floats, Image
from resizecheck.pipelines.steps.step import AxisMap, Frame, Place, PointMap, Shape, Step, Steps

_WORDS = {
    (False, False, True): "mirrored left to right",
    (False, True, False): "flipped upside down",
    (False, True, True): "turned by half a turn",
    (True, False, False): "rows and columns exchanged",
    (True, False, True): "turned a quarter clockwise",
    (True, True, False): "turned a quarter anticlockwise",
    (True, True, True): "rows and columns exchanged and turned by half a turn",
}
_BRIGHTER = 20  # levels, by which a ramp has to rise across the picture


class Arrange(Step, frozen=True):
    """Rows and columns may change places. Then the order of the rows, or of the columns, may be reversed."""

    name, stage, moves_pixels = "arrange", "arrange", True

    transposes: bool = False
    reverses_rows: bool = False
    reverses_columns: bool = False

    @property
    def strides(self) -> tuple[int, int]:
        return -1 if self.reverses_rows else 1, -1 if self.reverses_columns else 1

    def framed(self, frame: Frame) -> Frame:
        return frame._replace(shape=frame.shape[::-1], unrounded=frame.unrounded[::-1]) if self.transposes else frame

    def arithmetic(self) -> list[str]:
        return ["new_height = width", "new_width = height"] if self.transposes else []

    def point_map(self, place: Place) -> PointMap:
        rows, columns = (
            AxisMap(axis ^ self.transposes, place.after.shape[axis] - 1 if stride < 0 else 0, stride)
            for axis, stride in enumerate(self.strides)
        )
        return rows, columns

    def move(self, place: Place) -> object:
        return self

    def applied(self, planes: Image, place: Place) -> Image:
        return (planes.swapaxes(1, 2) if self.transposes else planes)[:, :: self.strides[0], :: self.strides[1]]

    def undone(self, planes: Floats, place: Place) -> Floats:
        planes = planes[:, :: self.strides[0], :: self.strides[1]]
        return planes.swapaxes(1, 2) if self.transposes else planes

    def words(self, later: Steps) -> str:
        words = _WORDS[self.transposes, self.reverses_rows, self.reverses_columns]
        return f"{words} {'before' if any(step.moves_pixels for step in later) else 'after'} the resize"

    def code(self, later: Steps, libraries: Sequence[str]) -> list[str]:
        rows, columns = (":" if stride > 0 else "::-1" for stride in self.strides)
        return [f"image = np.ascontiguousarray(image{'.swapaxes(0, 1)' * self.transposes}[{rows}, {columns}])"]

    @classmethod
    def shown_by(cls, grey_after: Callable[[Image], Floats | None], shape: Shape) -> Self | None:
        """A ramp down the image and one across it show where each of its axes has gone."""
        ramps = (np.uint8(8 + 240 * each / each.max(initial=1)) for each in np.indices(shape))
        down, across = (grey_after(np.dstack([each] * 3)) for each in ramps)
        if down is None or across is None or down.shape != across.shape or min(down.shape) < 2:
            return None
        # Where both are equal there is a pad, or the diagonal. Either way the pixel says nothing.
        rows, columns = np.nonzero(down != across)
        places = np.stack([rows / len(down), columns / down.shape[1], np.ones(len(rows))], axis=1)
        rises = np.linalg.lstsq(places, np.stack([down[rows, columns], across[rows, columns]], axis=1), rcond=None)[0]
        transposes = bool(abs(rises[0, 1] * rises[1, 0]) > abs(rises[0, 0] * rises[1, 1]))
        along_rows, along_columns = float(rises[0, int(transposes)]), float(rises[1, int(not transposes)])
        found = cls(transposes, along_rows < 0, along_columns < 0)
        return found if found != cls() and min(abs(along_rows), abs(along_columns)) > _BRIGHTER else None
