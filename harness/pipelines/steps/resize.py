"""`resize`: any convention that [is found for a function](#fitting-a-function), in uint8 or in floats. Shrinking and
enlarging may differ. A kernel without a name is measured only on a picture that is about 48 pixels wide, or more.
There may be several resizes, if their calls are traced or the other side has them too. libvips, which sharp and pyvips
call, is found with its own grid, `late_when_enlarging`."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.base.loops import planar
from resizecheck.cases import Case
from resizecheck.convention import DOUBLE, Convention, Placing
from resizecheck.oracles.caches import remembered
from resizecheck.oracles.input_image import InputFormat, InputImage
from resizecheck.oracles.integer_engine import predict_levels
from resizecheck.oracles.late_enlarging import in_its_goes
from resizecheck.oracles.resize_weights import ResizeWeights, axis_in
from resizecheck.pipelines.steps.step import AxisMap, Frame, Part, Place, PointMap, Step, Steps
from resizecheck.reference.grids import LATE, Span
from resizecheck.reference.integer_model import IntegerModel
from resizecheck.resizers.alike import calls_like

PLAIN = Convention(output="any", recompute_scale=True, arithmetic=DOUBLE._replace(rounding="none"))
_KERNEL_WORDS = {"linear": "bilinear", "cubic": "bicubic"}
_IN_FLOATS, _IN_LEVELS = 0.1, 1.0  # levels: positions in float32, and the other of two neighbouring levels
_FLOAT_ERROR = 1e-9


class Resize(Step, frozen=True):
    """To the size that the step before it chose. Its values and their bound come from the oracles, by its weights."""

    name, stage, moves_pixels = "resize", "resize", True

    shrinking: Convention = PLAIN
    enlarging: Convention = PLAIN
    """Some pipelines choose their kernel by the direction."""
    clamps: bool = False
    """Its floats are clipped to 0 to 255."""
    shows_border: bool = True
    """False if a crop removes all that the border rule acts on, so that the rule is only presumed."""
    model: IntegerModel | None = None
    """Its arithmetic to the last bit. With that, its rounding adds nothing to the bound of a later resize."""

    @property
    def can_be_undone(self) -> bool:
        return False

    @property
    def weighting(self) -> object:
        """Equal for two that weigh the same pixels alike, whatever their arithmetic."""
        both = self.shrinking, self.enlarging
        return [self._convention_words(each._replace(arithmetic=PLAIN.arithmetic)) for each in both]

    def conventions_at(self, place: Place) -> list[Convention]:
        """Either may hold if one axis shrinks and the other grows. The likelier comes first."""
        down, across = ratios_at(place)
        both = [self.shrinking, self.enlarging][:: 1 if down * across > 1 else -1]
        return both if min(down, across) < 1 < max(down, across) and both[0] != both[1] else both[:1]

    def framed(self, frame: Frame) -> Frame:
        return Frame(frame.asked, frame.unrounded, frame.channels, given=frame.given)

    def point_map(self, place: Place) -> PointMap:
        return _axis_map(self.shrinking, place, 0), _axis_map(self.shrinking, place, 1)

    def move(self, place: Place) -> object:
        return None if place.after.shape == place.before.extent else (self.name, place.after.shape)

    def applied(self, planes: Image, place: Place) -> Image:
        """For one that is not the last, and so is not judged itself."""
        size = place.after.shape
        if self.model and len(planes) == 3:
            return predict_levels(self.model, planar(planes.transpose(1, 2, 0)), size).astype(np.uint8)
        convention = self.conventions_at(place)[0]
        image = in_eight_bits(InputImage(Case(place.before.shape, size), planes.transpose(1, 2, 0)))
        prediction = in_its_goes(weights_of(convention, place.before, (range(size[0]), range(size[1]))))
        values = prediction.plainest_values(image)
        return values if convention.arithmetic.rounding == "none" else np.rint(values).clip(0, 255).astype(np.uint8)

    def bound(self, later: Steps) -> float:
        return 0.0 if self.model else _IN_FLOATS if self.shrinking.arithmetic.rounding == "none" else _IN_LEVELS

    def example(self, place: Place) -> str:
        return "{}x{}".format(*place.after.shape)

    def words(self, later: Steps) -> str:
        shrinking, enlarging = self._convention_words(self.shrinking), self._convention_words(self.enlarging)
        return shrinking if shrinking == enlarging else f"when shrinking {shrinking}, and when enlarging {enlarging}"

    def code(self, later: Steps, libraries: Sequence[str]) -> list[str] | None:
        shrinking, enlarging = self._call(self.shrinking, libraries), self._call(self.enlarging, libraries)
        if not (shrinking and enlarging):
            return None
        if shrinking == enlarging:
            return shrinking
        test = "if size[0] * size[1] < image.shape[0] * image.shape[1]:"
        return [test, *(f"    {line}" for line in shrinking), "else:", *(f"    {line}" for line in enlarging)]

    def _convention_words(self, convention: Convention) -> str:
        kernel = convention.kernel
        averages = kernel in ("nearest", "area", "cell_mean") and not convention.smoothing
        widening = "antialiased" if convention.antialias else "not antialiased"
        clipping = "clipped to 0 to 255" if self.clamps else "clipped to the input's range"
        parts = {
            convention.kernel_label.replace(kernel, _KERNEL_WORDS.get(kernel, kernel), 1): True,
            f"{convention.shrink_kernel} when shrinking": convention.shrink_kernel is not None,
            "after a Gaussian blur" + convention.smoothing_label[2:]
            if convention.smoothing
            else widening: not averages,
            f"after an integer reduction with {convention.reduction}": convention.reduction is not None,
            f"{convention.grid} grid": convention.grid != "half_pixel",
            f"taking the {convention.nearest_mode}": convention.nearest_mode != "round",
            "stepping by the unrounded scale": not convention.recompute_scale,
            f"positions {convention.positions_label}": convention.positions_label != str(Placing()),
            f"in linear light ({convention.light})": convention.light != "encoded",
            f"{convention.border} border": self.shows_border and not averages,
            clipping: convention.clip == "input_range",
            f"in {dtype_in_words(convention)}": kernel != "nearest" or convention.smoothing,
        }
        return ", ".join(text for text, holds in parts.items() if holds)

    def _call(self, convention: Convention, libraries: Sequence[str]) -> list[str]:
        """The lines of the first library that has this convention, and best with its border rule too."""
        found = [(call, dtype) for call, dtype in calls_like(convention) if call.resizer.library in libraries]
        if not (found and convention.recompute_scale):
            return []
        format = InputFormat(found[0][1], 3)
        calls = [call for call, _ in found]
        calls = [call for call in calls if call.convention(format).border == convention.border] or calls
        call = min(calls, key=lambda each: libraries.index(each.resizer.library))
        code, ending = call.code(format), ".clip(0, 255)" if self.clamps else ""
        if format.dtype == "uint8" and call.convention(format).output:
            truncates = convention.arithmetic.rounding == "truncate"
            ending = ".clip(0, 255)" + (".astype(np.uint8)" if truncates else ".round()")
        *body, last = code.body.splitlines()
        given = [] if format.dtype == "uint8" else ["image = image.astype(np.float32)"]
        is_one_call = last.startswith("out = ") and not ending
        result = [f"image = {last.removeprefix('out = ')}"] if is_one_call else [last, f"image = out{ending}"]
        return [*code.setup.splitlines(), *given, *body, *result]


def in_eight_bits(image: InputImage) -> InputImage:
    """Grey and a fill may lie between two levels, and the image still counts as uint8."""
    image.dtype, image.saturation, image.limits = "uint8", (0.0, 255.0), (0.0, 255.0)
    return image


def dtype_in_words(convention: Convention) -> str:
    return {"none": "floats", "nearest": "uint8", "truncate": "uint8, truncated"}[convention.arithmetic.rounding]


def ratios_at(place: Place) -> tuple[float, float]:
    """By how much a resize shrinks the height and the width."""
    (height, width), (new_height, new_width) = place.before.extent, place.after.shape
    return height / new_height, width / new_width


def stride_of(convention: Convention, length: float, size: int, unrounded: float) -> float:
    """The distance in the input from one output to the next, when a length is resized to `size`."""
    if convention.grid == "align_corners":
        return (length - 1) / max(size - 1, 1)
    return length / _scaled_length(convention, size, unrounded)


def _scaled_length(convention: Convention, size: int, unrounded: float) -> float:
    """The number of steps across the input. libvips raises a scale that would leave less than one pixel."""
    return size if convention.recompute_scale else max(unrounded, 1) if convention.grid == LATE else unrounded


def _axis_map(convention: Convention, place: Place, axis: int) -> AxisMap:
    length, size = place.before.extent[axis], place.after.shape[axis]
    stride = stride_of(convention, length, size, place.before.unrounded[axis])
    if convention.grid == LATE:
        strides = map(partial(stride_of, convention), place.before.extent, place.after.shape, place.before.unrounded)
        grows = [each < 1 - _FLOAT_ERROR for each in strides]
        centred = (length - 1 - (size - 1) * stride) / 2
        return AxisMap(axis, -0.5 if grows[axis] else centred - stride / 2 * any(grows), stride)
    if convention.grid == "half_pixel_symmetric":
        return AxisMap(axis, (length - 1 - (size - 1) * stride) / 2, stride)
    if convention.grid.endswith("half_pixel"):
        return AxisMap(axis, stride / 2 - 0.5, stride)
    return AxisMap(axis, -0.5 if convention.nearest_mode == "floor" else 0.0, stride)


@remembered(64)
def weights_of(convention: Convention, before: Frame, part: Part) -> ResizeWeights:
    """Those that give just this part of the result."""
    unchanged = [before.shape[axis] == before.extent[axis] == before.asked[axis] for axis in (0, 1)]
    copied = {"resample": [False, False], "copy_axis": unchanged, "copy_image": [all(unchanged)] * 2}
    conventions = [Convention("nearest") if copies else convention for copies in copied[convention.unchanged]]
    spans = [span_of(convention, before, part, axis) for axis in (0, 1)]
    axes, smoothing = zip(*map(axis_in, conventions, spans), strict=True)
    return ResizeWeights(convention, Case(before.shape, (len(part[0]), len(part[1]))), axes, smoothing)


def span_of(convention: Convention, before: Frame, part: Part, axis: int) -> Span:
    size, shown = before.asked[axis], part[axis]
    step = _exact(before.extent[axis] / _scaled_length(convention, size, before.unrounded[axis]))
    first = shown.start + (_exact(before.box_start[axis]) / step if before.box else 0)
    span = Span.of(before.shape[axis], len(shown), step)
    return span if (first, len(shown)) == (0, size) else span._replace(window=(first, size))


@remembered(64)
def _exact(number: float) -> Fraction:
    return Fraction(number).limit_denominator(10**6)
