"""Scripts that reproduce a finding with NumPy and the library alone."""

import inspect
from collections.abc import Sequence

import numpy as np

from resizecheck.cases import Case
from resizecheck.cases.content import image_for, make_image, seed_for
from resizecheck.engine.swaps import ONLY_VALUE_RANGE
from resizecheck.runner.job import Subject
from resizecheck.runner.tally import Example

_MOST_LITERAL_VALUES = 64
_MOST_PICKLE_LETTERS = 20_000


def script_for(subjects: Sequence[Subject], dtype: str, example: Example) -> str:
    """Runs one resizer, or two on the same input, and prints the value that the finding is about."""
    case = example.case
    lines = ["import numpy as np", "", *image_lines(case, dtype, example.channels)]
    lines.append(f"size = {case.size}  # height, width" if case.size else f"scale = {case.scale}  # height, width")
    for subject in subjects:
        code = subject.code(dtype, example.channels, case.scale is not None)
        setup = code.setup
        if len(setup) > _MOST_PICKLE_LETTERS:
            setup = "function = ...  # put your function here; it is too large to include"
        lines += [
            "",
            *([f"# This part needs {subject.resizer.library_name!r}."] if subject.resizer.at else []),
            setup,
            code.body,
        ]
        if example.place is None:
            lines.append(f"print({subject.resizer.name!r}, 'gives', out.shape, out.dtype)")
        else:
            unit = subject.convention(dtype).unit_range and not example.cause.startswith(ONLY_VALUE_RANGE)
            value = f"out[{', '.join(map(str, example.place))}]" + (f" * {np.iinfo(dtype).max}" if unit else "")
            lines.append(f"print({subject.resizer.name!r}, 'gives', {value})")
    if len(subjects) == 1 and example.expected is not None:
        lines.append(f"print('expected', {float(f'{example.expected:.9g}')!r})")
    return "\n".join(lines) + "\n"


def image_lines(case: Case, dtype: str, channels: int) -> list[str]:
    shape = (*case.shape, channels)
    if np.prod(shape) <= _MOST_LITERAL_VALUES:
        values = ", ".join(str(value) for value in image_for(case, dtype, channels).ravel())
        return [f"image = np.array([{values}], {dtype!r}).reshape{shape}"]
    return [_GENERATOR, f"image = make_image({', '.join(map(str, shape))}, {dtype!r}, {seed_for(case)})"]


_GENERATOR = inspect.getsource(make_image).replace(' -> "NDArray[Any]"', "").replace(": NDArray[Any]", "")
