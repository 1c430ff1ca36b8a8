"""What every step of a pipeline answers, and how a list of steps is walked.

Pixels travel as planes: channels x height x width. Until they are normalised, their values are input levels, 0 to 255.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from textwrap import indent
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from msgspec import Struct, structs
from typing_extensions import Self

from resizecheck.base.arrays import Floats, Image
from resizecheck.base.causes import Cause, CauseCode

Shape = tuple[int, int]
"""Height and width."""
Lengths = tuple[float, float]
"""A height and a width, or a row and a column, that need not be whole."""
Part = tuple[range, range]
"""Some rows and some columns of a picture."""
Seen = tuple[tuple[Shape, Shape], ...]
"""What a step without a known rule was measured to choose, for each shape of the pipeline's input."""
Steps = tuple["Step", ...]
StepKind = TypeVar("StepKind", bound="Step")


class Frame(NamedTuple):
    """The picture between two steps, without its pixels."""

    shape: Shape
    unrounded: Lengths
    """The last size that was chosen, before it was made whole."""
    channels: int = 3
    start: Lengths = (0, 0)
    """The margin that the last crop or pad has above and to the left."""
    box: Lengths | None = None
    """After a crop between pixels, its size. Nothing is cut off then: the resize places its outputs by the crop."""
    asked: Shape = (0, 0)
    """The size that the next resize is asked for."""
    given: Shape = (0, 0)
    """The shape of the pipeline's input."""

    @property
    def extent(self) -> Lengths:
        """The size of the part that the next step works on."""
        return self.box or self.shape

    @property
    def box_start(self) -> Lengths:
        """The row and column at which that part begins."""
        return self.start if self.box else (0, 0)


class Place(NamedTuple):
    """One step on one image, with the frames on either side of it."""

    step: "Step"
    before: Frame
    after: Frame


class AxisMap(NamedTuple):
    """Along one axis of a result, pixel i lies at `origin + i * stride` on an axis of the input."""

    axis: int
    origin: float = 0.0
    stride: float = 1.0


PointMap = tuple[AxisMap, AxisMap]
UNMOVED: PointMap = AxisMap(0), AxisMap(1)


class Step(Struct, frozen=True, cache_hash=True):
    """Its fields are its data, and the defaults below are those of a step that does nothing.

    Pins store the fields, so one that is added needs a default that means "as before". Where a method takes `later`,
    those are the steps that follow this one.
    """

    name: ClassVar[str]
    """In pins, and that of its port template."""
    stage: ClassVar[str]
    """The word by which findings name it. Several kinds of step may share one."""
    cause_code: ClassVar[CauseCode | None] = None
    """That of a difference in it, if it has one of its own."""
    moves_pixels: ClassVar[bool] = False
    speaks_for_stage: ClassVar[bool] = False
    """Its words include the other steps of its stage."""

    @classmethod
    def family(cls) -> type["Step"]:
        """The kind that stands for it where two lists are aligned. All rules for a size are of one."""
        return cls

    @property
    def can_be_undone(self) -> bool:
        return True

    @property
    def is_measured(self) -> bool:
        """Whether no rule is known for it, so that its field `seen` has to say what it does on each image."""
        return False

    def but(self, **fields: Any) -> Self:
        """A copy with other values for these fields."""
        return structs.replace(self, **fields)

    def knowing(self, given: Shape, chosen: Shape) -> Self:
        """For a measured step: a copy that chooses this for an input of that shape."""
        return self.but(seen=tuple({**dict(getattr(self, "seen", ())), given: chosen}.items()))

    def settled(self, later: Steps) -> Self:
        """A copy that needs no later step to say what it does."""
        return self

    # Geometry

    def framed(self, frame: Frame) -> Frame:
        """The frame that it makes of this one."""
        return frame

    def arithmetic(self) -> list[str]:
        """Lines of plain Python that set `new_height` and `new_width` from `height` and `width`, if it sets a size.

        Their floating point is part of the step. So they are what `framed` runs, what users are shown, and what ports
        translate. They may also read or set `scaled_height` and `scaled_width`, and set `top` and `left`.
        """
        return []

    def point_map(self, place: Place) -> PointMap:
        """Which point of its input each pixel of its result shows."""
        return UNMOVED

    def move(self, place: Place) -> object:
        """A value that is equal for two steps that move this image's pixels alike, and None if it moves none."""
        return None

    # Values

    def applied(self, planes: Image, place: Place) -> Image:
        """Its result, unrounded."""
        return planes

    def undone(self, planes: Floats, place: Place) -> Floats:
        """The input that gives this result."""
        return planes

    def bound(self, later: Steps) -> float:
        """In input levels, how far an honest implementation can be from what `applied` gives."""
        return 0.0

    # Words

    def words(self, later: Steps) -> str:
        raise NotImplementedError

    def example(self, place: Place) -> str:
        """What its geometry comes to on one image, if that says more than its words."""
        return ""

    def code(self, later: Steps, libraries: Sequence[str]) -> list[str] | None:
        """Python that does it to `image`, which has the channels last. None if it cannot with these libraries."""
        raise NotImplementedError

    # Against another pipeline, whose steps are `theirs`

    def gives_other_values(self, other: Self, ours: Steps, theirs: Steps) -> bool:
        """Whether the two differ in more than where they put pixels."""
        return not self.moves_pixels and self != other

    @classmethod
    def cause(cls, ours: Steps, theirs: Steps, *, in_place: bool, in_values: bool) -> Cause:
        """Why two pipelines differ in its stage: in where pixels go, in their values, or in both."""
        words = in_words(ours, cls.stage), in_words(theirs, cls.stage)
        return Cause(cls.cause_code, words) if cls.cause_code else Cause(CauseCode.OTHER_STEP, (cls.stage, *words))

    def remark(self, place: Place) -> Cause | None:
        """What is special about it on this image, and may be why two pipelines differ."""
        return None

    # Finding it

    @classmethod
    def shown_by(cls, grey_after: Callable[[Image], Floats | None], shape: Shape) -> Self | None:
        """For a kind that shows whatever the other steps are: the one that a pipeline has, if it has one.

        `grey_after` gives the grey levels that the pipeline makes of an image, and it takes images of this shape. Such
        a step is tried first in the list and after the geometry, and is undone while the other steps are found.
        """
        return None


def placed(steps: Iterable[Step], shape: Shape) -> list[Place]:
    """Each step on an image of this shape."""
    places, frame = [], Frame(shape, shape, given=shape)
    for step in steps:
        places.append(Place(step, frame, frame := step.framed(frame)))
    return places


def applied(places: Iterable[Place], planes: Image) -> Image:
    for place in places:
        planes = place.step.applied(planes, place)
    return planes


def undone(places: Sequence[Place], planes: Floats) -> Floats:
    for place in reversed(places):
        planes = place.step.undone(planes, place)
    return planes


def cut_out(planes: Image, part: Part) -> Image:
    return planes[:, part[0].start : part[0].stop, part[1].start : part[1].stop]


def in_colours(steps: Steps, planes: Floats) -> Floats:
    """Their result as red, green and blue, or grey, in input levels. Each pixel stays where it is."""
    return undone(placed((each for each in steps if not each.moves_pixels), planes.shape[1:]), planes)


def moves(places: Iterable[Place]) -> list[object]:
    """Equal for two lists of steps that put the pixels of this image in the same places."""
    return [move for place in places if (move := place.step.move(place)) is not None]


def point_map(places: Iterable[Place]) -> PointMap:
    """That of all these steps together."""
    whole = UNMOVED
    for place in places:
        if (own := place.step.point_map(place)) is not UNMOVED:
            rows, columns = (
                AxisMap(outer.axis, outer.origin + outer.stride * inner.origin, outer.stride * inner.stride)
                for inner in own
                for outer in [whole[inner.axis]]
            )
            whole = rows, columns
    return whole


def with_later(steps: Steps) -> list[tuple[Step, Steps]]:
    """Each step, with those that follow it."""
    return [(step, steps[number + 1 :]) for number, step in enumerate(steps)]


def count_of(steps: Iterable[Step], kind: type[Step]) -> int:
    return sum(isinstance(each, kind) for each in steps)


def first_of(steps: Iterable[Step], kind: type[StepKind]) -> StepKind | None:
    return next((each for each in steps if isinstance(each, kind)), None)


def the(steps: Iterable[Step], kind: type[StepKind]) -> StepKind:
    """The first step of a kind that the list is known to have."""
    return next(each for each in steps if isinstance(each, kind))


def in_words(steps: Steps, stage: str) -> str:
    own = [(step, later) for step, later in with_later(steps) if step.stage == stage]
    said = (step.words(later) for step, later in [each for each in own if each[0].speaks_for_stage] or own)
    runs = [(words, len(list(run))) for words, run in groupby(filter(None, said))]
    joint = "; then " if len({each.family() for each in steps if each.stage == stage}) == 1 else "; "
    return joint.join(words + f", {count} times" * (count > 1) for words, count in runs) or "none"


def spelled(values: Sequence[float], digits: int, *, each: bool = False) -> str:
    """One number if all are alike, unless `each` is wanted."""
    texts = [f"{round(value, 6) + 0.0:.{digits}g}" for value in values]
    return texts[0] if len(texts if each else set(texts)) == 1 else f"({', '.join(texts)})"


def spelled_shape(shape: Shape) -> str:
    """One length for a square."""
    return str(shape[0]) if shape[0] == shape[1] else f"{shape[0]}x{shape[1]}"


def spelled_seen(seen: Seen) -> str:
    """The first two measurements, of those that change the shape if any do."""
    seen = tuple(each for each in seen if each[0] != each[1]) or seen
    return " and ".join("{}x{} for {}x{}".format(*chosen, *given) for given, chosen in seen[:2])


def function_of(lines: list[str], arguments: str, answer: str) -> Callable[..., Any]:
    """The lines are made of our own words and of numbers, and hold no text from outside."""
    body, names = indent("\n".join([*lines, f"return {answer}"]), " "), dict[str, Any](math=math, np=np)
    exec(f"def rule({arguments}):\n{body}", names)
    made: Callable[..., Any] = names["rule"]
    return made
