"""What a chain of steps gives for one photo.

The walk meets in the middle. The steps before the last resize are applied to the photo, those after it are undone on
the output, and what is left is a plain resize, which the oracles predict and the judge judges like any other.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from resizecheck.base.arrays import Floats, Image
from resizecheck.base.verdicts import Verdict
from resizecheck.cases import Case, Size
from resizecheck.convention import Convention
from resizecheck.oracles.bounds import Bound
from resizecheck.oracles.caches import lazy
from resizecheck.oracles.expected_values import Axes, Clipping
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.late_enlarging import in_its_goes
from resizecheck.oracles.matching import Match
from resizecheck.oracles.named_convention import ConventionOracle
from resizecheck.oracles.phase_ties import with_either_phase
from resizecheck.oracles.prediction import Prediction
from resizecheck.oracles.resize_weights import ResizeWeights
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps.crop import Crop
from resizecheck.pipelines.steps.resize import Resize, in_eight_bits, weights_of
from resizecheck.pipelines.steps.sizing import Size as SizeStep
from resizecheck.pipelines.steps.statistics import OwnStatistics
from resizecheck.pipelines.steps.step import Frame, Part, Place, Shape, Steps, applied, first_of, moves, placed, undone
from resizecheck.reference.grids import LATE


class Photo:
    """One RGB uint8 input. Chains that give their resize the same part of it share the work that is done on that."""

    def __init__(self, pixels: Image) -> None:
        self.pixels = pixels
        self.shape: Shape = pixels.shape[0], pixels.shape[1]
        self.sources: dict[object, InputImage] = {}
        self._resized: dict[Steps, Image] = {}

    def after(self, places: Sequence[Place]) -> Image:
        """The planes that these steps make of it. What a resize among them gives is kept."""
        planes, steps = self.pixels.transpose(2, 0, 1), tuple(place.step for place in places)
        for number, place in enumerate(places, 1):
            if (known := self._resized.get(steps[:number])) is not None:
                planes = known
                continue
            planes = place.step.applied(planes, place)
            if isinstance(place.step, Resize):
                self._resized[steps[:number]] = planes
        return planes


@dataclass(frozen=True)
class PartOracle(ConventionOracle):
    """A convention on a part of its result, with what the steps around the resize add."""

    before: Frame
    part: Part
    further: tuple[Place, ...] = ()
    """The steps after the resize that cannot be undone, and so are predicted too."""
    input_error: float = 0.0
    output_error: float = 0.0
    """In input levels, what steps may have added before the resize and after it."""

    def predict(self, case: Case, size: Size) -> Prediction:
        return with_either_phase(weights_of(self.convention, self.before, self.part), self._prediction_by)

    def _prediction_by(self, weights: ResizeWeights) -> Prediction:
        plain = in_its_goes(weights)
        return _Widened(plain, self) if self.input_error or self.output_error else plain

    def explain(self, image: InputImage, output: Image, values: Floats) -> Match | None:
        """A resize that is only found to be like libvips is not granted the wide bound that libvips declares."""
        found = super().explain(image, output, values)
        return None if found and self.convention.grid == LATE and found.verdict is Verdict.CONVENTION else found


class _Widened(Prediction):
    def __init__(self, inner: Prediction, oracle: PartOracle) -> None:
        super().__init__(inner.weights)
        self._inner, self._oracle = inner, oracle

    def values(self, image: InputImage, clipping: Clipping, axes: Axes | None = None) -> Floats:
        return applied(self._oracle.further, self._inner.values(image, clipping, axes))

    def bound(self, image: InputImage) -> Bound:
        more = self._oracle.input_error * self.weights.gain + self._oracle.output_error
        return Bound(*(each + more for each in self._inner.bound(image)))


@dataclass(frozen=True)
class Walk:
    """One chain on one photo. Its picture is the part of the resize's result that shows, in input levels."""

    chain: Chain
    photo: Photo
    places: list[Place]
    convention: Convention
    slack: float = 0.0
    """How far undoing the later steps may have moved a value of the picture."""
    clipping: Clipping | None = None
    """The one that the pipeline showed on this photo, if it is known."""

    @classmethod
    def of(cls, chain: Chain, photo: Photo) -> "Walk":
        chain = chain.on(photo.shape)
        places = placed(chain.settled_steps, photo.shape)
        convention = chain.resize.conventions_at(places[chain.resize_index])[0]
        return cls(chain, photo, places, convention).with_statistics()

    def with_statistics(self) -> "Walk":
        """With what the image's own statistics come to, if it normalises by those."""
        if (step := first_of(self.chain.steps, OwnStatistics)) is None:
            return self
        at = self.chain.steps.index(step)
        if step.of_input:
            taken = step.taken_from(self.photo.after([]))
        else:
            taken = step.taken_from(applied(self.later[: self.later.index(self.places[at])], self.picture()))
        return replace(self, places=[*self.places[:at], self.places[at]._replace(step=taken), *self.places[at + 1 :]])

    @lazy
    def thumbnail(self) -> "Walk | None":
        return Walk.of(self.chain.thumbnail, self.photo) if self.chain.thumbnail else None

    @property
    def parts(self) -> list["Walk"]:
        """Itself, and its thumbnail."""
        return [self, self.thumbnail] if self.thumbnail else [self]

    def taking(self, other: "Walk", *stages: str) -> "Walk":
        """The walk of its chain with the other's steps of these stages."""
        return replace(Walk.of(self.chain.taking(other.chain, *stages), self.photo), clipping=self.clipping)

    @lazy
    def at_resize(self) -> Place:
        return self.places[self.chain.resize_index]

    @lazy
    def earlier(self) -> list[Place]:
        """The steps before the last resize."""
        return self.places[: self.chain.resize_index]

    @lazy
    def later(self) -> list[Place]:
        """The steps from the picture to the output."""
        return list(takewhile(lambda place: place.step.can_be_undone, self._after[::-1]))[::-1]

    @lazy
    def _after(self) -> list[Place]:
        return self.places[len(self.earlier) + 1 :]

    @lazy
    def _cut(self) -> Place | None:
        """A crop that comes straight after the resize. What it leaves out is never computed."""
        first = next((place for place in self._after if place.step.moves_pixels), None)
        return first if first and isinstance(first.step, Crop) else None

    @lazy
    def part(self) -> Part:
        """Where the picture lies in the resize's result."""
        if self._cut and isinstance(self._cut.step, Crop):
            return self._cut.step.inner_part(self._cut)
        return range(self.at_resize.after.shape[0]), range(self.at_resize.after.shape[1])

    @lazy
    def moves(self) -> list[object]:
        return moves(self.places)

    @property
    def output_shape(self) -> Shape:
        return self.places[-1].after.shape

    @lazy
    def oracle(self) -> PartOracle:
        further = tuple(place for place in self._after[: -len(self.later)] if place is not self._cut)
        error = sum(place.step.bound(self.chain.steps[self.chain.resize_index :]) for place in self.earlier)
        error += sum(place.step.bound(()) for place in further)
        return PartOracle(self.convention, self.at_resize.before, self.part, further, error, self.slack)

    @lazy
    def source(self) -> InputImage:
        """What the resize is given."""
        steps = tuple(place.step for place in self.earlier)
        steps = steps[:-1] if isinstance(steps[-1], SizeStep) else steps
        shown, clamps = (len(self.part[0]), len(self.part[1])), self.chain.resize.clamps
        if (key := (steps, shown, clamps)) not in self.photo.sources:
            pixels = self.photo.after(self.earlier).transpose(1, 2, 0)
            image = self.photo.sources[key] = in_eight_bits(InputImage(Case(pixels.shape[:2], shown), pixels))
            if clamps:
                image.extent = image.limits
        return self.photo.sources[key]

    @lazy
    def prediction(self) -> Prediction:
        return self.oracle.predict(self.source.case, self.source.case.rough_size)

    @property
    def bound(self) -> float:
        """In input levels, how far an honest output can be from the predicted one."""
        return self.prediction.bound(self.source).widest + 2 * self.chain.slack

    def picture(self) -> Floats:
        """The predicted picture, unrounded."""
        allowed = self.prediction.clippings(self.source)
        return self.prediction.values(self.source, self.clipping if self.clipping in allowed else allowed[0])

    def picture_in(self, planes: Floats) -> Floats:
        """The picture that an output shows."""
        return undone(self.later, planes)

    def output(self, picture: Floats | None = None) -> Floats:
        """The planes that the model is fed: from this picture, or else from the predicted one."""
        return applied(self.later, self.picture() if picture is None else picture)
