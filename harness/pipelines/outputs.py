"""Everything that a pipeline returns is compared and pinned: each key of a mapping, and each item of a tuple or list.

An item is named by its index, and what is nested, as the attributes of an object are, with dots: `meta.scale`.
Numbers count as arrays, and other values as text. An object that shows nothing of its content, such as a function, is
refused. The main picture is `pixel_values` or `image`, or else the first image that was resized, in colour if one is.

Outputs are paired by name. A lone array, or one that `output=` selects, is paired with the other side's main picture,
and so is `pixel_values` with `image`. An output that only one side has is a `layout` difference.

Each output that is a picture of the input gets its own steps, up to 12 of them. A mask, boxes and points that the
pipeline was handed are [targets](#targets). All others, such as sizes and masks of padding, are compared value by
value. They differ in `layout` if only the dtype or axes of length 1 do, by `rounding` if only the last bits of floats
do, and otherwise as a `bug`. A picture that no steps explain is also `rounding` if only its last bits differ: by up to
16 roundings of float32, or by one step of a 16-bit float.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from resizecheck.base.arrays import Floats, Image
from resizecheck.base.causes import Cause, CauseCode
from resizecheck.base.verdicts import Verdict
from resizecheck.cases.dtypes import FLOATS, dtype_name, unit_roundoff
from resizecheck.cases.photos import spell_shape
from resizecheck.cases.targets import TARGETS
from resizecheck.pipelines.mismatch import Change, Mismatch
from resizecheck.pipelines.steps.layout import Layout, layout_of
from resizecheck.pipelines.steps.step import Shape

Outputs = Mapping[str, Image]
"""By name. A lone array has the empty one, and text is an array of dtype `U`."""

PICTURE_NAMES = ("", "pixel_values", "image")
FEWEST_VALUES = 64
"""An output with fewer is not taken for a picture, unless it is the only one."""
_FEWEST_IN_PATCHES = 3072
_ROUNDINGS = 16
_WHITE = 255
MOST_SHOWN = 6  # values


def main_output(outputs: Outputs, given: Shape) -> str:
    """The name of the main picture, among what an image of this shape gave."""

    def likelihood(name: str) -> tuple[int, ...]:
        output = outputs[name]
        is_in_colour = output.ndim > 2 and 3 in output.shape
        return (
            name not in TARGETS,
            merit(output, given),
            output.size >= FEWEST_VALUES,
            is_in_colour,
            may_be_patches(output),
        )

    return next((name for name in PICTURE_NAMES if name in outputs), max(outputs, key=likelihood))


def merit(output: Image, given: Shape) -> int:
    """1 for an array that is no image and no patches, 2 for one that has a length of the input, and 3 for any other."""
    if is_text(output) or not (layout_of(output) or may_be_patches(output)):
        return 1
    return 2 if set(given) & set(output.shape) else 3


def may_be_patches(output: Image) -> bool:
    """Masks, positions and sizes are smaller, or whole numbers of many bits."""
    is_of_pixels = dtype_name(output.dtype) in (*FLOATS, "uint8")
    return is_of_pixels and output.size >= _FEWEST_IN_PATCHES and sum(each > 1 for each in output.shape) > 1


def is_text(output: Image) -> bool:
    return output.dtype.kind == "U"


def are_same(one: Image, other: Image) -> bool:
    """Two NaN in one place count as the same."""
    if one is other or (one.shape, one.dtype) != (other.shape, other.dtype):
        return one is other
    return bool(np.array_equal(one, other) or ((one == other) | ((one != one) & (other != other))).all())


def paired(
    ours: Mapping[str, object], theirs: Mapping[str, object], mains: tuple[str, str]
) -> Iterator[tuple[str | None, str | None]]:
    """The names that belong together, the main pictures first. None stands for an output that a side lacks."""
    are_apart = mains[0] in ours.keys() - theirs.keys() and mains[1] in theirs.keys() - ours.keys()
    if are_apart:
        yield mains
    for name in dict.fromkeys([*mains, *ours, *theirs]):
        if not (are_apart and name in mains) and (name in ours or name in theirs):
            yield name if name in ours else None, name if name in theirs else None


def missing_in(side: str) -> Mismatch:
    return Mismatch(Layout.stage, Verdict.CONVENTION, Cause(CauseCode.MISSING_OUTPUT).of(side))


def renamed(ours: str, theirs: str) -> Mismatch:
    names = tuple(f"the output {name}" if name else "a lone array" for name in (ours, theirs))
    return Mismatch(Layout.stage, Verdict.CONVENTION, Cause(CauseCode.OUTPUT_NAME, names))


def form_of(output: Image) -> str:
    """Its dtype and shape, as in `int64[4x2]`."""
    return (
        "text" if is_text(output) else dtype_name(output.dtype) + f"[{spell_shape(output.shape)}]" * bool(output.ndim)
    )


def last_bits(values: Floats, dtype: str) -> Floats:
    """How far each value may move if only the last bits of this float type change."""
    sizes = np.abs(np.nan_to_num(values, posinf=0, neginf=0))
    # A value near 0 may be the difference of larger ones, and float64 may hold what float32 has computed.
    computed = _ROUNDINGS * unit_roundoff("float32") * min(float(sizes.max(initial=0)), _WHITE)
    return np.maximum(computed, (2 if dtype.endswith("float16") else _ROUNDINGS) * unit_roundoff(dtype) * sizes)


def differ_in_last_bits(one: Image, other: Image) -> bool:
    """For two arrays of as many numbers. The coarser dtype decides."""
    floats = [name for each in (one, other) if (name := dtype_name(each.dtype)) in FLOATS]
    if not floats:
        return bool((one.ravel() == other.ravel()).all())
    ours, theirs = (each.astype(np.float64).ravel() for each in (one, other))
    is_near = np.abs(ours - theirs) <= last_bits(ours, max(floats, key=unit_roundoff))
    return bool((is_near | (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))).all())


def by_value(ours: Image, theirs: Image) -> list[Mismatch]:
    """For two outputs that no steps describe."""
    if are_same(ours, theirs):
        return []
    forms, change = (form_of(ours), form_of(theirs)), None
    if not (is_text(ours) or is_text(theirs)) and ours.squeeze().shape == theirs.squeeze().shape:
        change = value_change(ours, theirs)
        if differ_in_last_bits(ours, theirs):
            if forms[0] != forms[1]:
                return [Mismatch(Layout.stage, Verdict.CONVENTION, Cause(CauseCode.OUTPUT_LAYOUT, forms))]
            return [Mismatch(None, Verdict.ROUNDING, Cause(CauseCode.LAST_BITS), change)]
    return [Mismatch(None, Verdict.BUG, Cause(CauseCode.OUTPUT_VALUES), change, _example(ours, theirs))]


def value_change(ours: Image, theirs: Image, gain: float = 1.0) -> Change | None:
    """For two arrays of as many numbers, in whatever arrangement."""
    before, after = (each.astype(np.float64).reshape(1, 1, -1) for each in (ours, theirs))
    return Change(before, after, (gain,)) if ours.size else None


def _example(ours: Image, theirs: Image) -> str:
    if max(ours.size, theirs.size) <= MOST_SHOWN:
        return f"{shown(ours)} against {shown(theirs)}"
    if ours.shape != theirs.shape or is_text(ours) != is_text(theirs):
        return f"{form_of(ours)} against {form_of(theirs)}"
    differ = ours != theirs
    place = np.unravel_index(differ.argmax(), differ.shape)
    first = f"{shown(ours[place])} against {shown(theirs[place])} at {list(map(int, place))}"
    return f"{differ.sum():,} of {differ.size:,} values differ, the first being {first}"


def shown(values: Image) -> str:
    """A few values as people write them."""
    if is_text(values):
        return " ".join(np.ravel(values).tolist())[:200]
    numbers = [f"{each:.9g}" for each in np.ravel(values).astype(np.float64)]
    return numbers[0] if len(numbers) == 1 else f"({', '.join(numbers)})"
