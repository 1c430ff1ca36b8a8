"""A way of reading a file is named if the pipeline gives the same on the file as on the RGB pixels that this way makes
of it. It has to predict 85% of the values to within 4 levels, since a pipeline that resizes first and converts later
mixes the two at edges. Of several ways the usual one stands, unless another is three times as close. What a name leaves
over is still a difference."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, Image
from resizecheck.base.causes import CauseCode
from resizecheck.cases.habits import Habit, Habits, Way
from resizecheck.cases.sample_files import Contents
from resizecheck.judge.judgement import Failure
from resizecheck.oracles.bounds import MOST_LEVELS
from resizecheck.pipelines.outputs import Outputs, are_same, is_text

_MOSTLY, _CLOSER = 0.85, 3
_MOST_TURNED = 3  # of the other orientations, the likeliest first, that are also tried with each way of alpha
_WHITE, _BLACK = (255, 255, 255), (0, 0, 0)


class FileReading(NamedTuple):
    """What one pipeline makes of one file."""

    habits: Habits
    pixels: Image
    """The RGB that those make of it."""
    outputs: Outputs
    """What the pipeline gives on these pixels."""
    is_exact: bool = False
    """It gives just that on the file."""
    is_close: bool = False
    """Its picture on the file is that, but for rounding."""

    @property
    def is_named(self) -> bool:
        return self.habits[0].way not in (Way.OTHER_SHAPE, Way.UNKNOWN, Way.REFUSED) if self.habits else True


def are_all_same(ours: Outputs, theirs: Outputs) -> bool:
    return ours.keys() == theirs.keys() and all(are_same(each, theirs[name]) for name, each in ours.items())


class HabitFinder(NamedTuple):
    run: Callable[[Image], Outputs | Failure]
    main: str
    level: float
    """One input level, in the units of the main picture."""

    def reading(self, file: Contents, on_pixels: Outputs, real: Outputs | Failure) -> FileReading:
        def unnamed(way: Way, *numbers: int) -> FileReading:
            return FileReading((Habit(file.matter, way, numbers),), file.pixels, on_pixels)

        if isinstance(real, Failure):
            return unnamed(Way.REFUSED)
        if self.main not in real or is_text(real[self.main]):
            return unnamed(Way.UNKNOWN)
        near: list[tuple[float, FileReading]] = []
        has_a_shape = False
        for habits, pixels in self._ways(file, real[self.main]):
            outputs = on_pixels if pixels is file.pixels else self.run(pixels)
            if isinstance(outputs, Failure) or (gap := self._gap(real[self.main], outputs)) is None:
                continue
            if are_same(real[self.main], outputs[self.main]):
                return FileReading(habits, pixels, outputs, are_all_same(real, outputs), is_close=True)
            has_a_shape = True
            if np.mean(gap <= MOST_LEVELS) >= _MOSTLY:
                reading = FileReading(habits, pixels, outputs, is_close=bool(gap.max() <= MOST_LEVELS))
                near.append((float(np.minimum(gap, 2 * MOST_LEVELS).mean()), reading))
        if not near:
            return unnamed(Way.UNKNOWN) if has_a_shape else unnamed(Way.OTHER_SHAPE, *real[self.main].shape)
        least = min(error for error, _ in near)
        return next(reading for error, reading in near if error <= _CLOSER * least)

    def _gap(self, real: Image, outputs: Outputs) -> Floats | None:
        """In input levels. None if the two have other shapes."""
        if (picture := outputs.get(self.main)) is None or picture.shape != real.shape or not real.size:
            return None
        return np.nan_to_num(np.abs(real.astype(np.float64) - picture.astype(np.float64)) / self.level, nan=255)

    def _ways(self, file: Contents, real: Image) -> Iterator[tuple[Habits, Image]]:
        yield file.habits, file.pixels
        made = []
        for habits, make in file.other_ways:
            made.append((habits, whole := make()))
            yield habits, np.ascontiguousarray(whole[:, :, :3])
        if file.alpha is not None:
            for habits, whole in [(file.habits, np.dstack([file.pixels, file.alpha])), *made[:_MOST_TURNED]]:
                yield from self._with_alpha(habits, whole[:, :, :3], whole[:, :, 3], real)

    def _with_alpha(self, habits: Habits, pixels: Image, alpha: Image, real: Image) -> Iterator[tuple[Habits, Image]]:
        others = tuple(each for each in habits if each.matter is not CauseCode.TRANSPARENCY)
        for weights, way in ((alpha / 255, Way.LAID_ON), (alpha > 0, Way.PAINTED)):
            for colour in self._grounds(pixels, weights, real):
                is_premultiplied = (way, colour) == (Way.PAINTED, _BLACK)
                habit = Habit(CauseCode.TRANSPARENCY, *((Way.PREMULTIPLIED,) if is_premultiplied else (way, colour)))
                yield (*others, habit), _laid(pixels, weights, colour)

    def _grounds(self, pixels: Image, weights: Image, real: Image) -> Iterator[tuple[int, ...]]:
        """White, black, and then the colour that comes closest to the real output."""
        yield from (_WHITE, _BLACK)
        outputs = (self.run(_laid(pixels, weights, each)) for each in (_BLACK, *(255 * np.eye(3, dtype=int)).tolist()))
        pictures = [each.get(self.main) for each in outputs if not isinstance(each, Failure)]
        values = [each.ravel().astype(np.float64) for each in pictures if each is not None and each.shape == real.shape]
        if len(values) == 4 and np.isfinite(every := np.array([*values, real.ravel().astype(np.float64)])).all():
            shares = np.linalg.lstsq((every[1:4] - every[0]).T, every[4] - every[0], rcond=None)[0]
            yield tuple(np.rint(255 * shares.clip(0, 1)).astype(int).tolist())


def _laid(pixels: Image, weights: Image, colour: tuple[int, ...]) -> Image:
    ground = np.array(colour, np.float32)
    return np.asarray(np.rint(ground + (pixels - ground) * weights[:, :, None].astype(np.float32)), np.uint8)
