"""`size`: none, fixed or a factor; the shorter edge, the longer edge, the height or the width to a length; covering or
inside a box. With a cap on the longer edge that scales or squeezes the image, never enlarging, a multiple, or height
and width swapped. How the result is rounded, as by Pillow's thumbnail, and in which order floating point computes it.
Where no rule gives a pipeline's sizes, they are measured on each image. Its other steps are then checked as usual,
and there is no fix and no port.
"""

from collections.abc import Callable, Sequence
from enum import auto
from functools import lru_cache
from typing import Any

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.base.causes import Cause, CauseCode, Detail
from resizecheck.base.words import Word
from resizecheck.pipelines.steps.step import (
    Frame,
    Lengths,
    Place,
    Seen,
    Shape,
    Step,
    Steps,
    function_of,
    spelled_seen,
    spelled_shape,
)

AXES = ("height", "width")
READ_SHAPE = "height, width = image.shape[:2]"


class Aim(Word):
    """What decides the size."""

    KEEP, FIXED, FACTOR = auto(), auto(), auto()
    COVER, INSIDE = auto(), auto()
    """The smallest that covers the target, or the largest inside it: for a square one, its shorter or longer edge."""
    HEIGHT, WIDTH = auto(), auto()


class Whole(Word):
    """How a length becomes a whole number."""

    FLOOR, HALF_EVEN, HALF_UP, CEIL = auto(), auto(), auto(), auto()
    NONE = auto()
    CLOSEST_ASPECT = auto()
    """Up or down, whichever keeps the aspect ratio better. Pillow's thumbnail does that."""


class Formula(Word):
    """Ways to scale a length by target / edge. They differ only where the exact result is on the rounding's line."""

    PRODUCT_FIRST, SCALE_FIRST, BY_RATIO, ASPECT_FIRST, BY_ASPECT = auto(), auto(), auto(), auto(), auto()
    SCALE_FIRST_32, BY_RATIO_32 = auto(), auto()
    INVERTED_RATIO, INVERTED_SCALE = auto(), auto()
    """libvips is given a scale, which may be an inverted ratio. To shrink, it divides by the inverse of that."""


INVERTING = (Formula.INVERTED_RATIO, Formula.INVERTED_SCALE)
USUAL_FORMULAS = tuple(each for each in Formula if each not in INVERTING)


class Cap(Word):
    """How a limit on the longer edge is applied."""

    ONE_SCALE, AFTER_ROUNDING, ROUNDED_TARGET, ROUNDED_SHORTER = auto(), auto(), auto(), auto()
    SQUEEZED = auto()
    """The other edge keeps its length, as the height of a line of text does."""


class Only(Word):
    """The direction in which a rule may change a size."""

    BOTH, SHRINKS, ENLARGES = auto(), auto(), auto()


WHOLES = {
    Whole.FLOOR: "int({})",
    Whole.HALF_EVEN: "round({})",
    Whole.HALF_UP: "int({} + 0.5)",
    Whole.CEIL: "math.ceil({})",
    Whole.NONE: "{}",
}
_FORMULAS = {
    Formula.PRODUCT_FIRST: "length * target / edge",
    Formula.SCALE_FIRST: "length * (target / edge)",
    Formula.BY_RATIO: "length / (edge / target)",
    Formula.ASPECT_FIRST: "target * (length / edge)",
    Formula.BY_ASPECT: "target / (edge / length)",
    Formula.SCALE_FIRST_32: "float(np.float32(length) * np.float32(target / edge))",
    Formula.BY_RATIO_32: "float(np.float32(length) / np.float32(edge / target))",
    Formula.INVERTED_RATIO: "length * (1 / (edge / target)) if target > edge else length / (1 / (1 / (edge / target)))",
    Formula.INVERTED_SCALE: "length * (target / edge) if target > edge else length / (1 / (target / edge))",
}
WHOLE_WORDS = {
    Whole.FLOOR: "truncated",
    Whole.HALF_EVEN: "rounded",
    Whole.HALF_UP: "rounded half up",
    Whole.CEIL: "rounded up",
    Whole.NONE: "",
    Whole.CLOSEST_ASPECT: "rounded to the closest aspect ratio",
}
_CAP_WORDS = {
    Cap.ONE_SCALE: "",
    Cap.SQUEEZED: ", by squeezing it alone",
    Cap.AFTER_ROUNDING: ", by scaling that size again",
    Cap.ROUNDED_TARGET: ", by a lower, rounded target",
    Cap.ROUNDED_SHORTER: ", and then the shorter one is rounded",
}


class Size(Step, frozen=True):
    """It chooses the size that the next resize is asked for."""

    stage, cause_code, moves_pixels = "size", CauseCode.SIZE_RULE, True

    @classmethod
    def family(cls) -> type[Step]:
        return Size

    @property
    def aimed_at(self) -> Shape:
        """A size around which it is delicate, or zeros."""
        return 0, 0

    def __call__(self, shape: Lengths) -> tuple[Shape, Lengths]:
        """The size, and the same before it was made whole."""
        answer: tuple[Shape, Lengths] = _compiled(self)(*shape)
        return answer

    def framed(self, frame: Frame) -> Frame:
        asked, unrounded = self(frame.extent)
        return Frame(frame.shape, unrounded, frame.channels, frame.start, frame.box, asked, frame.given)

    def example(self, place: Place) -> str:
        return "{}x{}".format(*place.after.asked)

    def code(self, later: Steps, libraries: Sequence[str]) -> list[str] | None:
        return [READ_SHAPE, *self.arithmetic(), "size = new_height, new_width"]


class MeasuredSize(Size, frozen=True):
    name = "measured_size"

    seen: Seen = ()

    @property
    def is_measured(self) -> bool:
        return True

    def framed(self, frame: Frame) -> Frame:
        asked = dict(self.seen).get(frame.given, frame.shape)
        return frame._replace(unrounded=asked, asked=asked)

    def words(self, later: Steps) -> str:
        return f"sized by no known rule (to {spelled_seen(self.seen)})"

    def code(self, later: Steps, libraries: Sequence[str]) -> None:
        return None


class Sizing(Size, frozen=True):
    """A rule that scales the image by its edges."""

    name = "sizing"

    aim: Aim = Aim.KEEP
    target: Shape = (0, 0)
    factor: float = 1.0
    whole: Whole = Whole.FLOOR
    formula: Formula = Formula.PRODUCT_FIRST
    sets_edge: bool = False
    """The deciding edge is set to the target, and only the other one is computed."""
    cap: int = 0
    """The most that the longer edge may be; 0 for no limit."""
    cap_rule: Cap = Cap.ONE_SCALE
    only: Only = Only.BOTH
    multiple: int = 1
    to_multiple: Whole = Whole.FLOOR
    swapped: bool = False
    """Height and width change places, as when OpenCV is given (height, width)."""

    @property
    def keeps_aspect(self) -> bool:
        return self.aim in (Aim.COVER, Aim.INSIDE, Aim.HEIGHT, Aim.WIDTH)

    @property
    def aimed_at(self) -> Shape:
        return self.target

    def arithmetic(self) -> list[str]:
        lines = self._closest_aspect() if self.whole is Whole.CLOSEST_ASPECT else self._scaled_and_rounded()
        if self.cap and self.cap_rule is Cap.SQUEEZED:
            lines += [f"{kind}_{axis} = min({kind}_{axis}, {self.cap})" for kind in ("new", "scaled") for axis in AXES]
        for kind in ("new", "scaled") if self.swapped else ():
            lines += [f"{kind}_spare = {kind}_height", f"{kind}_height = {kind}_width", f"{kind}_width = {kind}_spare"]
        return lines

    def _scaled_and_rounded(self) -> list[str]:
        lines = self._deciding_edge() if self.keeps_aspect else []
        for axis, target in zip(AXES, self.target, strict=True):
            plain = {Aim.KEEP: axis, Aim.FIXED: str(target), Aim.FACTOR: f"{axis} * {self.factor!r}"}
            lines.append(f"scaled_{axis} = {plain.get(self.aim, self._scaling.replace('length', axis))}")
        whole = WHOLES[self.whole]
        if self.multiple > 1:
            whole = f"{WHOLES[self.to_multiple].format(f'{whole} / {self.multiple}')} * {self.multiple}"
        lines += [f"new_{axis} = max({whole.format(f'scaled_{axis}')}, 1)" for axis in AXES]
        if self.cap and self.cap_rule is Cap.AFTER_ROUNDING:
            lines += ["longer = max(new_height, new_width)", f"if longer > {self.cap}:"]
            lines += [f"    new_{axis} = max(int({float(self.cap)} * new_{axis} / longer), 1)" for axis in AXES]
        if self.cap and self.cap_rule is Cap.ROUNDED_SHORTER:
            lines += ["if height > width:", "    new_width = max(round(target), 1)"]
            lines += ["if height <= width:", "    new_height = max(round(target), 1)"]
            lines += ["if round(target) == edge:", *(f"    new_{axis} = int({axis})" for axis in AXES)]
        return lines

    def _deciding_edge(self) -> list[str]:
        """Lines that set `edge`, the length that decides the scale, and `target`, what that is to become."""
        (tall, wide), covers = map(float, self.target), self.aim is Aim.COVER
        if self.aim in (Aim.HEIGHT, Aim.WIDTH):
            lines = [f"edge = {self.aim}", f"target = {tall}"]
        elif tall == wide:
            lines = [f"edge = {'min' if covers else 'max'}(height, width)", f"target = {tall}"]
        else:
            lines = [f"by_height = height / {tall} {'<=' if covers else '>='} width / {wide}"]
            lines += ["edge = height if by_height else width", f"target = {tall} if by_height else {wide}"]
        lowering = {
            Cap.ONE_SCALE: ["edge = max(height, width)", f"target = {self.cap}"],
            Cap.ROUNDED_TARGET: [f"target = round({self.cap} * edge / max(height, width))"],
            Cap.ROUNDED_SHORTER: [f"target = {self.cap} * edge / max(height, width)"],
        }
        if self.cap and self.cap_rule in lowering:
            lines.append(f"if max(height, width) * target > {self.cap} * edge:")
            lines += [f"    {line}" for line in lowering[self.cap_rule]]
        if self.only is not Only.BOTH:
            lines.append(f"target = {'min' if self.only is Only.SHRINKS else 'max'}(target, edge)")
        return lines

    def _closest_aspect(self) -> list[str]:
        tall, wide = self.target
        lines = [
            "aspect = width / height",
            f"by_height = {wide} / {tall} >= aspect",
            f"free = {tall} * aspect if by_height else {wide} / aspect",
            "low = max(int(free), 1)",
            "high = math.ceil(free)",
            f"below = low / {tall} if by_height else {wide} / low",
            f"above = high / {tall} if by_height else {wide} / high",
            "whole = high if abs(aspect - above) < abs(aspect - below) else low",
            f"scaled_height = {tall} if by_height else free",
            f"scaled_width = free if by_height else {wide}",
            f"new_height = {tall} if by_height else whole",
            f"new_width = whole if by_height else {wide}",
        ]
        if self.only is Only.SHRINKS:
            lines.append(f"if height <= {tall} and width <= {wide}:")
            lines += [f"    {kind}_{axis} = int({axis})" for kind in ("scaled", "new") for axis in AXES]
        return lines

    @property
    def _scaling(self) -> str:
        """The expression for a scaled length."""
        return ("target if length == edge else " if self.sets_edge else "") + _FORMULAS[self.formula]

    def words(self, later: Steps) -> str:
        if self.aim is Aim.FIXED:
            return "fixed {}x{}".format(*self.target)
        is_square, target = self.target[0] == self.target[1], spelled_shape(self.target)
        start = {
            Aim.KEEP: "no resize" if self.multiple == 1 else "the input's size",
            Aim.FACTOR: f"both edges times {self.factor:.6g}",
            Aim.COVER: f"shorter edge to {target}" if is_square else f"just covering {target}",
            Aim.INSIDE: f"longer edge to {target}" if is_square else f"just inside {target}",
        }.get(self.aim, f"{self.aim} to {target}")
        rounded = WHOLE_WORDS[self.whole] if self.aim is not Aim.KEEP else ""
        parts = {
            start: True,
            f"other edge {rounded}" if self.keeps_aspect else rounded: bool(rounded),
            f"computed as {self._scaling}": self.formula in USUAL_FORMULAS[1:],
            "from the scale 1 / (edge / target)": self.formula is Formula.INVERTED_RATIO,
            "from the scale target / edge": self.formula is Formula.INVERTED_SCALE,
            f"longer edge at most {self.cap}{_CAP_WORDS[self.cap_rule]}": bool(self.cap),
            "never enlarged" if self.only is Only.SHRINKS else "never shrunk": self.only is not Only.BOTH,
            f"both {WHOLE_WORDS[self.to_multiple]} to a multiple of {self.multiple}": self.multiple > 1,
            "then height and width swapped": self.swapped,
        }
        return ", ".join(text for text, holds in parts.items() if holds)

    def code(self, later: Steps, libraries: Sequence[str]) -> list[str] | None:
        if self.aim is Aim.FIXED:
            return [f"size = scaled_height, scaled_width = {self.target}"]
        return super().code(later, libraries)

    def remark(self, place: Place) -> Cause | None:
        exact = self.but(formula=Formula.PRODUCT_FIRST)(place.before.extent)[0]
        return None if exact == place.after.asked else Cause(Detail.ONE_SHORT)


def scaled_by(formula: Formula, lengths: Floats, edges: Floats, target: int) -> Floats:
    """Many lengths at once, each times target / edge in the formula's own floating point."""
    if formula in INVERTING:  # it has a condition, which arrays cannot answer
        scaled = function_of([], "length, edge, target", _FORMULAS[formula])
        return np.array([scaled(*pair, target) for pair in zip(lengths.tolist(), edges.tolist(), strict=True)])
    names = {"np": np, "float": np.float64, "length": lengths, "edge": edges, "target": target}
    return np.asarray(eval(_FORMULAS[formula], names))


@lru_cache(1 << 13)
def _compiled(rule: Size) -> Callable[..., Any]:
    return function_of(rule.arithmetic(), "height, width", "(new_height, new_width), (scaled_height, scaled_width)")
