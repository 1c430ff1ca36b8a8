"""Plain data that defines a resize. Where ONNX Resize has a word for something, it is used here.

These are named tuples because they key every cache on the hot path and tuples hash in C. Adapters write their
words as plain strings, so each closed set is a `Literal`, and any other word is refused.
"""

from collections.abc import Mapping
from functools import wraps
from typing import Any, Literal, NamedTuple, TypeVar, get_args

from resizecheck.base.errors import unknown

KernelName = Literal[
    "nearest", "area", "cell_mean", "box", "linear", "hamming", "cubic", "mitchell", "bspline",
    "lanczos2", "lanczos3", "lanczos4", "lanczos5", "spline2", "spline3", "spline4", "spline5",
    "mks2013", "mks2021", "gaussian", "narrow_gaussian", "measured",
]  # fmt: skip
GridName = Literal[
    "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "tf_half_pixel_for_nn",
    "align_corners", "asymmetric", "corner_ratio", "late_when_enlarging",
]  # fmt: skip
BorderName = Literal["clamp", "drop", "mirror", "reflect", "wrap", "constant", "cutoff"]
NearestMode = Literal["round", "floor", "ceil"]
TieRule = Literal["either", "up", "down"]
SizeRule = Literal["floor", "ceil", "round_half_even", "round_half_up"]
SmoothingCut = Literal["four_sigma", "three_sigma", "two_sigma"]
Rounding = Literal["none", "nearest", "truncate"]
FloatType = Literal["float16", "bfloat16", "float32", "float64"]

WithWords = TypeVar("WithWords")


def _with_checked_words(record: type[WithWords]) -> type[WithWords]:
    """Makes a named tuple refuse a word outside a field's `Literal`, in its constructor and in `_replace`."""
    kind: Any = record
    unchecked_new, unchecked_make = kind.__new__, kind._make

    closed = [
        (place, name, words, (*words, None) if type(None) in get_args(hint) else words)
        for place, (name, hint) in enumerate(kind.__annotations__.items())
        if (words := [word for each in (hint, *get_args(hint)) for word in get_args(each) if isinstance(word, str)])
    ]

    def checked(made: Any) -> Any:
        for place, name, words, allowed in closed:
            if made[place] not in allowed:
                raise unknown(made[place], words, f"{name} of a convention:")
        return made

    kind.__new__ = wraps(unchecked_new)(lambda *values, **named: checked(unchecked_new(*values, **named)))
    kind._make = staticmethod(lambda values: checked(unchecked_make(values)))
    return record


@_with_checked_words
class Arithmetic(NamedTuple):
    """How a resizer computes. It never moves the reference; it only sets the rounding bound."""

    position: FloatType = "float32"
    """The type in which source positions are computed."""
    accumulator: FloatType = "float32"
    """The type in which weights are evaluated and products summed."""
    single_pass: bool = False
    """All taps of both axes go into one sum."""
    weight_bits: int | None = None
    """Fractional bits of fixed-point weights."""
    weight_word: int | None = None
    """Bits of a signed fixed-point weight, scaled so that the axis's largest weight just fits."""
    phase_steps: int | None = None
    """Positions are rounded to this many steps per pixel."""
    table_steps: int | None = None
    """Weights are interpolated from a table with this many entries per unit of distance."""
    cut_tail: float = 0.0
    """The share of the value range that is lost by cutting off an endless sum."""
    pass_rounding: Rounding = "none"
    """How the first pass is stored in an integer image."""
    rounding: Rounding = "nearest"
    """How the result becomes an integer. With none it stays a float."""
    lost_levels: float = 0.0
    """The most that discarded low bits can take off an integer result before it is rounded."""
    stored_as: FloatType | None = None
    """The float type of a result that may have any dtype, where that is coarser than the input's."""
    smooths_integers: bool = False
    """Each smoothing pass is truncated to the image's integer type."""
    phase_truncated: bool = False
    """Positions are cut down to a phase step, not rounded to the nearest."""
    constants: FloatType = "float64"
    """The type of the kernel's own constants, where that is coarser than the accumulator."""
    gradient_sum: FloatType | None = None
    """The type in which the backward pass sums, where that is not the accumulator."""
    weight_error: float = 0.0
    """What each fixed-point weight can cost, in units of its last bit, where it is not just rounded to the nearest."""
    width_weight_bits: int | None = None
    """`weight_bits` for the horizontal pass, where that is another number."""
    least_weight: float = 0.0
    """Taps at either end of the kernel are left out while their values sum to less than this."""
    levels_per_row: float = 0.0
    """What each row that the vertical pass reads can add to an integer result, or take off."""
    rounds_copies: bool = False
    """A pixel that is only copied is rounded like any other float result, as when it is scaled and scaled back."""
    halving: Literal["width", "height"] | None = None
    """A length may be doubled by averaging pairs of integers and rounding up. This axis then goes first."""


DOUBLE = Arithmetic(position="float64", accumulator="float64")


NEAREST_MODES: dict[str, tuple[NearestMode, TieRule]] = {
    "round_prefer_floor": ("round", "down"),
    "round_prefer_ceil": ("round", "up"),
    "floor": ("floor", "up"),
    "ceil": ("ceil", "down"),
}
"""ONNX's nearest modes, each as a convention's `nearest_mode` and `ties`."""
_FAMILIES = {"box": "area", "cell_mean": "area", "spline3": "cubic", "narrow_gaussian": "gaussian"}
_FAMILIES |= {f"lanczos{lobes}": "lanczos" for lobes in range(2, 6)}


def family_of(kernel: KernelName) -> str:
    """The kernel's family. Resizers of one family are compared with each other."""
    return _FAMILIES.get(kernel, kernel)


def families(kernels: Mapping[str, KernelName]) -> dict[str, str]:
    """An adapter's `modes`, from each mode's kernel."""
    return {mode: family_of(kernel) for mode, kernel in kernels.items()}


class MeasuredKernel(NamedTuple):
    """A symmetric kernel that has no name, as it was read from a resizer's outputs."""

    pieces: tuple[tuple[float, ...], ...]
    """For each half pixel of distance from the centre, the coefficients of a Chebyshev series."""
    relative: str
    """The named kernel that is nearest to this one."""
    error: float
    """The share of the value range by which the measuring can put a result off."""
    cut: float | None = None
    """The distance at which the kernel drops to 0, if that is inside its last half pixel."""

    @property
    def radius(self) -> float:
        return self.cut or len(self.pieces) / 2


class Reduction(NamedTuple):
    """Before the kernel, each block of floor(shrink factor / gap) pixels is replaced by its mean."""

    gap: float
    axis_by_axis: bool = False
    """An axis is reduced just before its own pass. Otherwise the whole image is reduced first."""

    def __str__(self) -> str:
        return f"gap {self.gap:g}"


class Placing(NamedTuple):
    """Fixed point in the positions of outputs. Unlike rounding errors, it is predicted exactly."""

    phases: int | None = None
    """A position is moved to one of this many places in each pixel, as for a table of weights."""
    step_bits: int | None = None
    """The distance from one output to the next has this many fractional bits."""
    truncated: bool = False
    """The position and the step are cut down, not rounded to the nearest."""

    def __str__(self) -> str:
        parts = {f"to 1/{self.phases} pixel": self.phases, f"to a step of {self.step_bits} bits": self.step_bits}
        coarse = " and ".join(text for text, holds in parts.items() if holds)
        return f"{'cut' if self.truncated else 'rounded'} {coarse}" if coarse else "exact"


@_with_checked_words
class Convention(NamedTuple):
    """Everything that decides the result of a resize."""

    kernel: KernelName = "linear"
    """How the source pixels near a position are weighted."""
    cubic_coeff_a: float = -0.5
    shrink_kernel: KernelName | None = None
    """The kernel on an axis that shrinks, where that is another one."""
    grid: GridName = "half_pixel"
    """Where in the source each output pixel lies. corner_ratio is half_pixel with the step of align_corners.
    late_when_enlarging is half_pixel_symmetric, but an axis that grows shows each pixel half an output pixel late."""
    antialias: bool = False
    """The kernel is widened by the shrink factor."""
    smoothing: bool = False
    """A Gaussian blur of sigma (shrink factor - 1) / 2 comes first."""
    border: BorderName = "clamp"
    """What is read outside the image."""
    fill: float = 0.0
    """The value outside the image, for the borders that have one."""
    nearest_mode: NearestMode = "round"
    ties: TieRule = "either"
    """Which pixel a position on the dividing line takes."""
    unchanged: Literal["resample", "copy_axis", "copy_image"] = "resample"
    """What happens to unchanged lengths. copy_image acts only if all are unchanged."""
    size_rule: SizeRule | None = None
    """How length times scale factor becomes a whole number; None for a resizer that takes no scale factor."""
    smallest_size: int = 0
    size_type: FloatType = "float64"
    """The type in which length and scale factor are multiplied."""
    recompute_scale: bool = False
    """Positions come from the two lengths even when a scale factor is given."""
    clip: Literal["none", "between_passes", "white_between_passes", "input_range", "smoothed_range"] = "none"
    """With between_passes the first pass may be clipped, whichever axis goes first. With white_between_passes the
    width goes first and is clipped only at the top, and floats are clipped to 0 to 1 like integers. The last two clip
    the result to the range of the input, before or after smoothing."""
    unit_range: bool = False
    """Integer input comes back as floats divided by the type's maximum."""
    output: str | None = None
    """The result's dtype: None for the input's own, or any."""
    arithmetic: Arithmetic = Arithmetic()
    premultiplied: bool = False
    """In a uint8 image of 2 or 4 channels the last is alpha, and colours are weighted by it."""
    measured: MeasuredKernel | None = None
    """The kernel, if its name is `measured`."""
    smoothing_cut: SmoothingCut = "four_sigma"
    """Where the blur ends. With two_sigma it has at least 3 taps. With that and three_sigma it mirrors the border."""
    reduction: Reduction | None = None
    """Blocks of pixels are averaged first."""
    growing_positions: Placing = Placing()
    shrinking_positions: Placing = Placing()
    """How coarsely positions are held, on an axis that grows and on one that shrinks."""
    light: Literal["encoded", "srgb", "gamma_2.2"] = "encoded"
    """Other than with encoded, values are turned into linear light by this curve, resized, and turned back."""

    @property
    def is_fitted(self) -> bool:
        """Whether the convention was found from the outputs of code that promises nothing, not even a dtype."""
        return self.output == "any"

    @property
    def positions_label(self) -> str:
        growing, shrinking = self.growing_positions, self.shrinking_positions
        return str(growing) if growing == shrinking else f"{growing} when enlarging, {shrinking} when shrinking"

    @property
    def smoothing_label(self) -> str:
        cuts = {"two_sigma": "on, cut at two sigma and to at least 3 taps", "three_sigma": "on, cut at three sigma"}
        return cuts.get(self.smoothing_cut, "on") if self.smoothing else "off"

    @property
    def kernel_label(self) -> str:
        if self.measured and self.kernel == "measured":
            return f"measured (radius {self.measured.radius:g}, nearest to {self.measured.relative})"
        return f"cubic (a={self.cubic_coeff_a:g})" if self.kernel == "cubic" else self.kernel

    def describe(self) -> str:
        """The geometry in a few words, for reports."""
        kernel = self.kernel_label
        if self.kernel == "nearest" and self.nearest_mode != "round":
            kernel = f"nearest ({self.nearest_mode})"
        parts = [kernel, f"{self.grid} grid"]
        optional = {
            f"{self.shrink_kernel} when shrinking": self.shrink_kernel is not None,
            "antialias": self.antialias,
            "Gaussian smoothing first" + self.smoothing_label[2:]: self.smoothing,
            f"integer reduction first ({self.reduction})": self.reduction is not None,
            f"positions {self.positions_label}": self.positions_label != str(Placing()),
            f"in linear light ({self.light})": self.light != "encoded",
            f"{self.border} border": self.kernel not in ("nearest", "area", "cell_mean") or self.smoothing,
            "clipped to the input's range": self.clip.endswith("_range"),
            "premultiplied alpha": self.premultiplied,
        }
        return ", ".join(parts + [text for text, holds in optional.items() if holds])
