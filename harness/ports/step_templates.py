"""A pipeline's steps in a port. Each kind of step has a template in templates/steps, with any of these macros:

- `value(at)`: for C and JavaScript, lines of the plain Python that `translating` reads. They return channel `c` of the
  result's pixel (`y`, `x`), from `image` with its `height` and `width`, and from `frame`.
- `numpy(at)`: lines that change `image`, which has the channels last.
- `onnx(at, graph, image)`: it adds nodes to the graph, and gives the name of their result.
- `functions(at)`: further functions in that plain Python, for `value` and `numpy` to call.

`frame` holds what the step's own arithmetic gives: the margin above, the margin to the left, the height and the width.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from textwrap import indent
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from resizecheck.pipelines.steps.step import Place, Shape, Step, placed
from resizecheck.ports.plan import Plan

_FRAME = {"top": "frame[0]", "left": "frame[1]", "new_height": "frame[2]", "new_width": "frame[3]"}
_SCALED = {"scaled_height": "scaled[0]", "scaled_width": "scaled[1]"}


@dataclass(frozen=True)
class PortedStep:
    """What a template has as `at`."""

    plan: Plan
    place: Place
    name: str
    """That of its functions."""
    is_before_resize: bool
    """Then values are bytes, and after it floats."""

    @property
    def step(self) -> Step:
        return self.place.step

    def block(self, macro: str, *arguments: object) -> str:
        """What this macro of its template gives, if it has one."""
        module = templates().get_template(f"steps/{self.step.name}.jinja").module
        return str(getattr(module, macro)(self, *arguments)).strip() if hasattr(module, macro) else ""

    def read(self, row: str, column: str, channel: str = "c") -> str:
        """The expression for one value of `image`."""
        row = f"({row})" if " " in row else row
        return f"image[({row} * width + {column}) * {self.place.before.channels} + {channel}]"

    def in_input_order(self, by_colour: Sequence[float]) -> list[float]:
        """Numbers for red, green and blue, in the order in which the port's input has those."""
        return list(by_colour[:: -1 if self.plan.takes_bgr else 1])

    def channels_of(self, colours: Sequence[int]) -> list[int]:
        """The channels of `image` that hold these colours."""
        return [self.in_input_order(range(self.place.before.channels)).index(each) for each in colours]

    def as_levels(self, by_colour: Sequence[float]) -> list[float]:
        """For each channel of `image`, as that can hold them."""
        levels = np.array(self.in_input_order(np.resize(by_colour, self.place.before.channels).tolist()))
        held = np.rint(levels).clip(0, 255).astype(int) if self.is_before_resize else levels.round(7) + 0.0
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

    def value_function(self) -> str:
        if not (text := self.block("value")):
            return ""
        image, result = ("list[byte]", "int") if self.is_before_resize else ("list[float]", "float")
        arguments = f"image: {image}, height: int, width: int, frame: list[int], y: int, x: int, c: int"
        return _function(f"{self.name}_value({arguments}) -> {result}", [text])


def ported_steps(plan: Plan, shape: Shape = (1, 1)) -> list[PortedStep]:
    """None for a resizer. The shape matters only to an ONNX model."""
    if plan.chain is None:
        return []
    at_resize = plan.chain.steps.index(plan.chain.resize)
    found: list[PortedStep] = []
    for number, place in enumerate(placed(plan.chain.settled_steps, shape)):
        count = sum(each.step.name == place.step.name for each in found)
        found.append(PortedStep(plan, place, f"{place.step.name}{count + 1 if count else ''}", number < at_resize))
    return found


@cache
def templates() -> Environment:
    loader = PackageLoader("resizecheck.ports")
    made = Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    helpers: dict[str, Any] = {"np": np, "by_channel": _by_channel}
    made.globals.update(helpers)
    return made


def _function(head: str, lines: list[str]) -> str:
    return f"def {head}:\n" + indent("\n".join(lines), "    ")


def _by_channel(values: Sequence[float]) -> str:
    """The expression for the one of channel `c`."""
    choices = [f"{value!r} if c == {number} else " for number, value in enumerate(values[:-1])]
    return "".join(choices if len(set(values)) > 1 else []) + repr(values[-1])
