"""A pipeline's steps in a port. Each kind of step has a template in templates/steps, with any of these macros:

- One of the next five, for C and JavaScript. They give lines of the plain Python that `translating` reads, in which
  `image` is the step's input and `made` its result: two of the `Picture` in templates/pictures.jinja.
  - `view(at)`, for a step that only moves values. `made` starts as another view of `image`, and the lines change where
    it finds them.
  - `level(at)`, for a function of each value. The lines return what becomes of `level` in channel `c`.
  - `pixel(at)`: the lines set the channels of the pixel (`y`, `x`), with `at.write`.
  - `whole(at)`, for a step that needs the whole picture first. The lines set all pixels, and may read the port's
    input, `given`.
  - `copy(at)`, for the step that writes `image` to the caller's `dst`, from `start` on.
- `needs(at)`: lines that say which part of `image` is read for the needed part of `made`, unless it is the same part.
- `numpy(at)`: lines that change `image`, which has the channels last.
- `onnx(at, graph, image)`: it adds nodes to the graph, and gives the name of their result.
- `onnx_any_size(at, graph, image, frame)`: the same in a model for any size, if `onnx` relies on the size. The frame
  holds tensors.
- `functions(at)`: further functions in that plain Python, for the others to call.

A step without a template is refused. So is one for ONNX whose template has no `onnx`, unless it only chooses a size.

`frame` holds what the step's own arithmetic gives: the margin above, the margin to the left, the height and the width.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import auto
from functools import cache
from textwrap import indent
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from resizecheck.base.words import Word
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps.crop import Crop
from resizecheck.pipelines.steps.patches import Patches
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.sizing import Size
from resizecheck.pipelines.steps.statistics import OwnStatistics
from resizecheck.pipelines.steps.step import Place, Shape, Step, Steps, placed, with_later
from resizecheck.pipelines.steps.window import Split
from resizecheck.ports.plan import MOST_LENGTH, MOST_VALUES, Language, Plan, PortedResize, holds_floats
from resizecheck.reference.integer_model import LANES, SMALL_OUTPUT

_FRAME = {"top": "frame[0]", "left": "frame[1]", "new_height": "frame[2]", "new_width": "frame[3]"}
_SCALED = {"scaled_height": "scaled[0]", "scaled_width": "scaled[1]"}
_OF_ONE_RESIZE = re.compile(
    r"\b(growing_)?(spline|kernel|tap_count|fill_taps|fill_picks|is_height_first|block_length|reduction_of|weigh"
    r"|plan_taps|plan_passes|copy_values|pick_pixels|sum_across|sum_down|plan_resize|run_resize|resize|resize_channels)"
    r"(?=[(,])"
)


class Work(Word):
    """How C and JavaScript do a step. All but the first are the names of macros."""

    RESIZE, VIEW, LEVEL, PIXEL, WHOLE, COPY = auto(), auto(), auto(), auto(), auto(), auto()


@dataclass(frozen=True)
class PortedStep:
    """What a template has as `at`."""

    plan: Plan
    place: Place
    part: str
    """What the names of its picture's functions start with: `thumbnail_`, or nothing."""
    name: str
    """That of its functions."""
    takes_floats: bool
    gives_floats: bool
    """Otherwise bytes."""
    resize: PortedResize | None
    """If it is one."""

    @property
    def step(self) -> Step:
        return self.place.step

    def block(self, macro: str, *arguments: object) -> str:
        """What this macro of its template gives, if it has one."""
        module = _template_of(self.step)
        return str(getattr(module, macro)(self, *arguments)).strip() if hasattr(module, macro) else ""

    @property
    def work(self) -> Work | None:
        """None for a step that does nothing to pixels."""
        return Work.RESIZE if self.resize else next((each for each in Work if self.block(each)), None)

    @property
    def source(self) -> str:
        """The expression for the array that holds the values of `image`."""
        return "image.floats" if self.takes_floats else "image.levels"

    @property
    def target(self) -> str:
        """The expression for the array that holds the values of `made`."""
        return "made.floats" if self.gives_floats else "made.levels"

    def read(self, row: str, column: str, channel: str = "c") -> str:
        """The expression for one value of `image`."""
        return f"{self.source}[place_of(image, {row}, {column}) + image.offsets[{channel}]]"

    def write(self, channel: object) -> str:
        """In the macro `pixel`, what to assign to for one channel."""
        return f"{self.target}[to + {channel}]" if channel else f"{self.target}[to]"

    def in_input_order(self, by_colour: Sequence[float]) -> list[float]:
        """Numbers for red, green and blue, in the order in which the port's input has those."""
        return list(by_colour[:: -1 if self.plan.takes_bgr else 1])

    def channels_of(self, colours: Sequence[int]) -> list[int]:
        """The channels of `image` that hold these colours."""
        return [self.in_input_order(range(self.place.before.channels)).index(each) for each in colours]

    def stored(self, value: str) -> str:
        """The expression for what `dst` gets of this value."""
        if not self.takes_floats:
            return value
        if self.plan.output_dtype(Language.C) == "uint8":
            return f"round(min(max({value}, 0.0), 255.0))"
        return f"round({value})" if self.plan.gives_integers else value

    def as_levels(self, by_colour: Sequence[float]) -> list[float]:
        """For each channel of `image`, as the step's result can hold them."""
        levels = np.array(self.in_input_order(np.resize(by_colour, self.place.before.channels).tolist()))
        held = levels.round(7) + 0.0 if self.gives_floats else np.rint(levels).clip(0, 255).astype(int)
        return list(held.tolist())

    def frame_function(self) -> str:
        """The step's arithmetic, if it has any, as a function that sets `frame` and may set `scaled`."""
        if not (text := "\n".join(self.step.arithmetic())):
            return ""
        text = re.sub(r"(\bfloat\()?np\.float32\(", lambda found: "f32(f32(" if found[1] else "f32(", text)
        text = re.sub("|".join(_SCALED), lambda found: _SCALED[found[0]], text)
        results = [f"{place} = int({name})" for name, place in _FRAME.items() if re.search(rf"\b{name} =", text)]
        head = f"{self.name}_frame(height: float, width: float, scaled: list[float], frame: list[int]) -> None"
        return _function(head, [text, *results])


def ported_steps(plan: Plan, shape: Shape = (1, 1)) -> list[PortedStep]:
    """None for a resizer. Those of a thumbnail come first, without its layout. The shape matters only to ONNX."""
    thumbnail = _steps_of(plan.thumbnail, shape, "thumbnail_")[:-1] if plan.thumbnail else []
    return [*thumbnail, *_steps_of(plan, shape, "")]


def _steps_of(plan: Plan, shape: Shape, part: str) -> list[PortedStep]:
    if plan.chain is None:
        return []
    floats, resizes, found = holds_floats(plan.chain), iter(plan.resizes), list[PortedStep]()
    for number, place in enumerate(placed(plan.chain.settled_steps, shape)):
        count = sum(each.step.name == place.step.name for each in found)
        name = f"{part}{place.step.name}{count + 1 if count else ''}"
        resize = next(resizes) if isinstance(place.step, Resize) else None
        found.append(PortedStep(plan, place, part, name, floats[number], floats[number + 1], resize))
    return found


def lacking(chain: Chain, language: Language) -> str:
    """Words that name the first step which no port in this language has. Empty if there is none."""
    for part in chain.parts:
        for step, later in with_later(part.steps):
            if not _is_ported(step, later, language):
                whose = "its" if part is chain else "its thumbnail's"
                named = f"{whose} {step.name.removeprefix('measured_').replace('_', ' ')} step"
                which = "ONNX model" if _is_ported(step, later, Language.NUMPY) else "port"
                why = f"{named} is only measured" if step.is_measured else f"no {which} has {named}"
                return f"{why}: {step.words(later)}"
    return ""


def _is_ported(step: Step, later: Steps, language: Language) -> bool:
    match step:
        case Crop(split=Split.EXACT):
            return False
        case Patches(fill=fill, numbered=numbered) if numbered or not np.isfinite(fill):
            return False
        case OwnStatistics() if any(isinstance(each, Resize) for each in later):
            return False
    if step.is_measured or f"steps/{step.name}.jinja" not in templates().list_templates():
        return False
    return language is not Language.ONNX or isinstance(step, Size) or hasattr(_template_of(step), "onnx")


def numbered(code: str, plan: Plan, resize: PortedResize) -> str:
    """With a number after the names that belong to this resize, unless it is the port's first."""
    number = plan.distinct_resizes.index(resize) + 1
    return _OF_ONE_RESIZE.sub(rf"\g<0>{number}", code) if number > 1 else code


@cache
def templates() -> Environment:
    loader = PackageLoader("resizecheck.ports")
    made = Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    helpers: dict[str, Any] = {"np": np, "by_channel": _by_channel, "most_values": MOST_VALUES}
    helpers |= {"most_length": MOST_LENGTH, "small_output": SMALL_OUTPUT, "lanes": LANES}
    made.globals.update(helpers)
    made.filters["numbered"] = numbered
    return made


def _template_of(step: Step) -> object:
    return templates().get_template(f"steps/{step.name}.jinja").module


def _function(head: str, lines: list[str]) -> str:
    return f"def {head}:\n" + indent("\n".join(lines), "    ")


def _by_channel(values: Sequence[float]) -> str:
    """The expression for the one of channel `c`."""
    choices = [f"{value!r} if c == {number} else " for number, value in enumerate(values[:-1])]
    return "".join(choices if len(set(values)) > 1 else []) + repr(values[-1])
