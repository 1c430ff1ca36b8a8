"""What a recipe gives for one photo."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from resizecheck.base.arrays import Floats, Image
from resizecheck.base.loops import planar
from resizecheck.cases import Case, Size
from resizecheck.convention import Convention
from resizecheck.oracles.bounds import Bound
from resizecheck.oracles.caches import lazy, remembered
from resizecheck.oracles.expected_values import Axes, Clipping
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.named_convention import ConventionOracle
from resizecheck.oracles.prediction import Prediction
from resizecheck.oracles.resize_weights import ResizeWeights, axis_in
from resizecheck.pipelines.framing import AxisFrame, Frame, PadMode, Window
from resizecheck.pipelines.recipe import Channels, Recipe
from resizecheck.pipelines.sizing import Shape
from resizecheck.reference.grids import Span

_GREY_ROUNDING = 1.05  # levels: grey may be truncated, and libraries' weights differ in their fourth digit


class Photo:
    """One RGB uint8 input. Recipes that cut the same part out of it share the work that is done on that."""

    def __init__(self, pixels: Image) -> None:
        self.pixels = pixels
        self.shape: Shape = pixels.shape[0], pixels.shape[1]
        self.sources: dict[object, InputImage] = {}


class _Widened(Prediction):
    """With the error of the steps around the resize."""

    def __init__(self, weights: ResizeWeights, channels: Channels, slack: float) -> None:
        super().__init__(weights)
        self.channels, self.slack = channels, slack

    def values(self, image: InputImage, clipping: Clipping, axes: Axes | None = None) -> Floats:
        planes = super().values(image, clipping, axes)
        return np.tensordot(self.channels.grey, planes, 1)[None] if self.channels.grey and len(planes) > 1 else planes

    def bound(self, image: InputImage) -> Bound:
        more = self.slack + (_GREY_ROUNDING * self.weights.gain if self.channels.grey else 0)
        return Bound(*(each + more for each in super().bound(image)))


@dataclass(frozen=True)
class FramedOracle(ConventionOracle):
    """A convention, on the part of its output that a frame shows."""

    frame: Frame
    channels: Channels
    slack: float

    def predict(self, case: Case, size: Size) -> Prediction:
        weights = _weights(self.convention, case, self.frame)
        return _Widened(weights, self.channels, self.slack) if self.slack or self.channels.grey else Prediction(weights)


@remembered(64)
def _weights(convention: Convention, case: Case, frame: Frame) -> ResizeWeights:
    unchanged = [axis.padded == axis.size and not axis.is_box for axis in frame]
    copied = {"resample": [False, False], "copy_axis": unchanged, "copy_image": [all(unchanged)] * 2}
    conventions = [Convention("nearest") if copies else convention for copies in copied[convention.unchanged]]
    spans = [_span(convention, axis, length) for axis, length in zip(frame, case.shape, strict=True)]
    axes, smoothing = zip(*map(axis_in, conventions, spans), strict=True)
    return ResizeWeights(convention, case, axes, smoothing)


def _span(convention: Convention, axis: AxisFrame, source: int) -> Span:
    step = _exact(axis.padded / (axis.size if convention.recompute_scale else axis.scaled))
    first = axis.first + (_exact(axis.start) / step if axis.is_box else 0)
    span = Span.of(source, axis.shown, step)
    return span if (first, axis.shown) == (0, axis.size) else span._replace(window=(first, axis.size))


def _exact(number: float) -> Fraction:
    return Fraction(number).limit_denominator(10**6)


@dataclass(frozen=True)
class View:
    """One recipe on one photo. Its planes are colours in input levels: red, green and blue, or grey."""

    recipe: Recipe
    photo: Photo
    convention: Convention
    frame: Frame
    slack: float = 0.0
    clipping: Clipping | None = None
    """The one that the pipeline showed on this photo, if it is known."""

    @classmethod
    def of(cls, recipe: Recipe, photo: Photo) -> "View":
        frame = recipe.framing(photo.shape)
        return cls(recipe, photo, recipe.resizing.conventions_for(frame)[0], frame)

    def corner(self, most: int) -> Floats:
        """The first rows and columns of its picture, unclipped. Only the pixels behind them are read."""
        rows, columns = (axis._replace(shown=min(axis.shown, most)) for axis in self.frame)
        axes = _weights(self.convention, self.source.case, (rows, columns)).smoothed_axes
        used = [np.unique(axis.index) for axis in axes]
        down, across = (axis.matrix[:, lines] for axis, lines in zip(axes, used, strict=True))
        corner: Floats = down @ planar(self.source.pixels[np.ix_(*used)]) @ across.T
        return corner

    @property
    def output_shape(self) -> Shape:
        return self.frame[0].output, self.frame[1].output

    @property
    def picture(self) -> tuple[slice, ...]:
        """The part of the output's planes that no pad after the resize fills."""
        return slice(None), *(slice(axis.inset, axis.inset + axis.shown) for axis in self.frame)

    @lazy
    def oracle(self) -> FramedOracle:
        return FramedOracle(self.convention, self.frame, self.recipe.channels, self.slack)

    @lazy
    def source(self) -> InputImage:
        """What the resize is given."""
        recipe, shown = self.recipe, (self.frame[0].shown, self.frame[1].shown)
        pad, grey = recipe.framing.pad_before, recipe.channels.grey if recipe.channels.grey_first else None
        fill = (pad.mode, *self.fill_of(pad)) if pad else None
        key = tuple((*axis[:4], axis.is_box) for axis in self.frame), shown, grey, fill, recipe.resizing.clamps
        if key not in self.photo.sources:
            kept = (slice(None) if a.is_box else slice(int(a.start), int(a.start + a.length)) for a in self.frame)
            pixels = self.photo.pixels[tuple(kept)]
            if grey:
                pixels = (pixels @ np.array(grey, np.float32))[:, :, None]
            if pad:
                widths = [(int(a.padded_by), int(a.padded - a.length - a.padded_by)) for a in self.frame]
                pixels = self._padded(pixels.transpose(2, 0, 1), widths, pad).transpose(1, 2, 0)
            image = self.photo.sources[key] = InputImage(Case(pixels.shape[:2], shown), pixels)
            # Grey and a fill may lie between two levels, and the image is still one of 8 bits.
            image.dtype, image.saturation, image.limits = "uint8", (0.0, 255.0), (0.0, 255.0)
            if recipe.resizing.clamps:
                image.extent = image.limits
        return self.photo.sources[key]

    @lazy
    def prediction(self) -> Prediction:
        return self.oracle.predict(self.source.case, self.source.case.rough_size)

    def resized(self) -> Floats:
        """The picture, unrounded."""
        allowed = self.prediction.clippings(self.source)
        return self.prediction.values(self.source, self.clipping if self.clipping in allowed else allowed[0])

    def framed(self, picture: Floats) -> Floats:
        """With the pad around it."""
        widths = [(axis.inset, axis.output - axis.shown - axis.inset) for axis in self.frame]
        return self._padded(picture, widths, self.recipe.framing.pad) if self.recipe.framing.pad else picture

    def output(self, picture: Floats | None = None) -> Floats:
        """The planes that the model is fed: from this picture, or else from the recipe's own."""
        colours = self.framed(self.resized() if picture is None else picture)
        return self.recipe.normalizing.applied(colours[list(self.recipe.channels.order)])

    def fill_of(self, pad: Window) -> Floats:
        """For each colour."""
        if pad.fill is not None:
            return np.resize(np.array(pad.fill), 1 if self.recipe.channels.grey else 3)
        return colours_of(self.recipe, np.zeros((len(self.recipe.channels.order), 1, 1))).ravel()

    def _padded(self, planes: Image, widths: list[tuple[int, int]], pad: Window) -> Image:
        if pad.mode is not PadMode.CONSTANT:
            return np.pad(planes, [(0, 0), *widths], pad.mode.value)
        fill = np.resize(self.fill_of(pad), len(planes))
        is_level = planes.dtype == np.uint8 and np.array_equal(fill, np.rint(fill).clip(0, 255))
        planes = planes if is_level else planes.astype(np.promote_types(planes.dtype, np.float32))
        return np.stack([np.pad(plane, widths, constant_values=fill[number]) for number, plane in enumerate(planes)])


def colours_of(recipe: Recipe, planes: Floats) -> Floats:
    """An output's planes, with the normalising and the channel order undone."""
    order = recipe.channels.order
    return recipe.normalizing.undone(planes)[[order.index(colour) for colour in sorted(set(order))]]
