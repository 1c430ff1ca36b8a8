"""A Python pipeline's resize calls are traced, by [the hooks of `watch`](commands.md#watching-a-program). Each is seen
with its arguments, its sizes and its line: the nearest in your own code, or else in the package that makes the call. A
trace only proposes steps. They are confirmed by predicting the outputs of calls that are not traced."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Image
from resizecheck.base.errors import UsageError
from resizecheck.oracles.input_image import InputFormat
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.step import Shape
from resizecheck.resizers.names import parse
from resizecheck.resizers.subject import Subject


class ResizeCall(NamedTuple):
    shape: Shape
    size: Shape
    """Those of its input and of its result."""
    name: str = ""
    """The resizer, as commands take it. Empty if it is none, as for a resize that was measured from outside."""
    version: str = ""
    in_floats: bool = False
    source: str = ""
    path: str = ""
    """Equal for two calls that are reached by the same lines."""
    pixels: Sequence[tuple[list[int], bytes]] = ()
    is_one_plane: bool = False

    def planes(self) -> list[Image]:
        """Its input and its result, if they were kept."""
        return [np.frombuffer(content, np.float32).reshape(shape) for shape, content in self.pixels]

    def resizes(self) -> list[Resize]:
        """What its library promises, the likeliest first. Floats may be rounded to levels afterwards."""
        try:
            subject = Subject.of(parse(self.name), {"version": self.version}) if self.name else None
        except UsageError:
            return []
        if subject is None:
            return []
        format = InputFormat("float32" if self.in_floats else "uint8", 3)
        own = subject.convention(format)
        own = own._replace(output="any", recompute_scale=True, unit_range=False, size_rule=None, ties="either")
        if not self.in_floats:
            return [Resize(own, own, model=each) for each in dict.fromkeys([subject.integer_model(format), None])]
        ways = (own._replace(arithmetic=own.arithmetic._replace(rounding=each)) for each in ("none", "nearest"))
        return [Resize(each, each) for each in ways]


Trace = Callable[[Image], list[ResizeCall]]
"""The resizes that a pipeline makes of an image, in their order."""


def distinct(calls: Sequence[ResizeCall]) -> list[ResizeCall]:
    """Without empty ones, and those that repeat another, as for each channel. The rest get paths of their own."""
    found = list({(each.path, each.shape, each.size): each for each in calls if min(each.shape) > 0}.values())
    return [
        each._replace(path=f"{each.path}{sum(e.path == each.path for e in found[:n])}") for n, each in enumerate(found)
    ]
