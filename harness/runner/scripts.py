"""Scripts that reproduce a finding with NumPy and the library alone."""

import inspect
from collections.abc import Callable, Sequence
from functools import cache
from math import prod

from resizecheck.adapters.function import for_script
from resizecheck.base.causes import CauseCode
from resizecheck.cases import Case
from resizecheck.cases.content import SPECIAL_VALUES, image_for, make_image, seed_for, upstream_for
from resizecheck.cases.dtypes import FLOATS, integer_limits
from resizecheck.oracles.input_image import InputFormat
from resizecheck.resizers.subject import Subject
from resizecheck.runner.tally import Example

_MOST_LITERAL_VALUES = 64
_MOST_PICKLE_LETTERS = 20_000


def shortened(number: float, dtype: str) -> float:
    """The number with enough digits to tell two values of the type apart; an `int` if it is a whole level."""
    if isinstance(number, int):
        return number
    short = float(f"{number:.{17 if dtype in ('uint32', 'int32', 'int64', 'float64') else 9}g}")
    return int(short) if integer_limits(dtype) and short.is_integer() and abs(short) < 2**53 else short


def script_for(subjects: Sequence[Subject], dtype: str, example: Example) -> str:
    """A script that runs one resizer, or two on the same input, and prints the value that the finding is about."""
    case = example.case
    lines, format = _first_lines(dtype, example), InputFormat.of(case, dtype, example.channels)
    times_alpha = all(subject.convention(format).premultiplied for subject in subjects)
    for subject in subjects:
        lines += _call_lines(subject, dtype, example, times_alpha=times_alpha)
    if example.cause.has(CauseCode.DEPENDS_ON_LAYOUT) and case.layout:
        usual, place = case.baseline(), example.place
        if place and (axis := case.repeated_axis) is not None:
            place = (*place[:axis], 0, *place[axis + 1 :])
        lines += ["", "# Once more, in the usual layout.", *input_lines(usual, dtype, example.channels)]
        for subject in subjects:
            lines += _call_lines(subject, dtype, example._replace(case=usual, place=place), times_alpha=times_alpha)
    elif len(subjects) == 1 and example.expected is not None:
        lines.append(f"print('expected', {_literal(shortened(example.expected, dtype))})")
    return "\n".join(lines) + "\n"


def gradient_script(subject: Subject, dtype: str, example: Example) -> str:
    format, lines = InputFormat.of(example.case, dtype, example.channels), _first_lines(dtype, example)
    forward, backward = subject.code(format).body, subject.code(format.for_gradient).body
    if prod(example.case.shape) * format.channels <= _MOST_LITERAL_VALUES:
        lines.append(standalone(make_image))
    lines += [standalone(upstream_for), *_setup_lines(subject, format)]
    if example.place is None:
        lines += [forward, "gradient = upstream_for(out)", backward, "print('the gradient is', out)"]
    else:
        lines += ["image = np.zeros_like(image)", f"{_at('image', example.place)} = 1", forward]
        lines += ["gradient = upstream_for(out)", "transpose = (out.astype(float) * gradient.astype(float)).sum()"]
        lines += [backward, f"print('the backward pass gives', {_at('out', example.place)})"]
        lines += ["print('the transpose of the forward pass gives', transpose)"]
    return "\n".join(lines) + "\n"


def _first_lines(dtype: str, example: Example) -> list[str]:
    imports = ["import numpy as np", *(["import ml_dtypes  # gives NumPy bfloat16"] if dtype == "bfloat16" else [])]
    return [*imports, "", *input_lines(example.case, dtype, example.channels)]


def input_lines(case: Case, dtype: str, channels: int) -> list[str]:
    axes = ", ".join(("depth", "height", "width")[-len(case.shape) :])
    target = f"size = {case.size}" if case.size else f"scale = {case.scale}"
    return [*_image_lines(case, dtype, channels), f"{target}  # {axes}"]


def _image_lines(case: Case, dtype: str, channels: int) -> list[str]:
    shape = (*case.shape, channels)
    if prod(shape) <= _MOST_LITERAL_VALUES:
        values = ", ".join(_literal(value) for value in image_for(case, dtype, channels).ravel())
        return [f"image = np.array([{values}], {dtype!r}).reshape{shape}"]
    if (axis := case.repeated_axis) is not None:
        return [*_image_lines(case.baseline(), dtype, channels), f"image = image.repeat({shape[axis]}, axis={axis})"]
    made = f"make_image({prod(shape[:-2])}, {shape[-2]}, {channels}, {dtype!r}, {seed_for(case)})"
    made += "" if len(shape) == 3 else f".reshape{shape}"
    if case.values and dtype in FLOATS:
        return [standalone(make_image), standalone(SPECIAL_VALUES[case.values]), f"image = {case.values}({made})"]
    return [standalone(make_image), f"image = {made}"]


def _setup_lines(subject: Subject, format: InputFormat) -> list[str]:
    setup = subject.code(format).setup
    if len(setup) > _MOST_PICKLE_LETTERS:
        setup = "function = ...  # put your function here; it is too large to include"
    needs = [f"# This part needs {subject.resizer.library_name!r}."] if subject.resizer.at else []
    return ["", *needs, for_script(setup)]


def _call_lines(subject: Subject, dtype: str, example: Example, *, times_alpha: bool) -> list[str]:
    format, name = InputFormat.of(example.case, dtype, example.channels), subject.resizer.name
    lines, convention = [*_setup_lines(subject, format), subject.code(format).body], subject.convention(format)
    if example.place is None:
        return [*lines, f"print({name!r}, 'gives', out.shape, out.dtype)"]
    value = _at("out", example.place)
    if (limits := integer_limits(dtype)) and convention.unit_range and example.cause.code != CauseCode.VALUE_RANGE:
        value += f" * {limits[1]:.0f}"
    if times_alpha and format.has_alpha and example.place[-1] < format.channels - 1:
        alpha = _at("out", (*example.place[:-1], -1))
        return [*lines, f"print({name!r}, 'gives, times alpha,', {value} / 255 * {alpha})"]
    return [*lines, f"print({name!r}, 'gives', {value})"]


def _at(array: str, place: Sequence[int]) -> str:
    return f"{array}[{', '.join(map(str, place))}]"


def _literal(value: object) -> str:
    return str(value).replace("nan", "np.nan").replace("inf", "np.inf")


@cache
def standalone(function: Callable[..., object]) -> str:
    text = inspect.getsource(function)
    return text.replace(' -> "NDArray[Any]"', "").replace(': "NDArray[Any]"', "").replace(": NDArray[Any]", "")
