"""Plain data that defines a resize. Where ONNX Resize has a word for something, it is used here.

These are named tuples because they key every cache on the hot path and tuples hash in C.
"""

from typing import NamedTuple


class Arithmetic(NamedTuple):
    """How a resizer computes. It never moves the reference; it only sets the rounding bound."""

    position: str = "float32"
    """The type in which source positions are computed."""
    accumulator: str = "float32"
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
    pass_rounding: str = "none"
    """How the first pass is stored in an integer image: none, nearest or truncate."""
    rounding: str = "nearest"
    """How the result becomes an integer: none (it stays a float), nearest or truncate."""
    lost_levels: float = 0.0
    """The most that discarded low bits can take off an integer result before it is rounded."""
    stored_as: str | None = None
    """The float type of a result that may have any dtype, where that is coarser than the input's."""
    smooths_integers: bool = False
    """Each smoothing pass is truncated to the image's integer type."""
    phase_truncated: bool = False
    """Positions are cut down to a phase step, not rounded to the nearest."""
    constants: str = "float64"
    """The type of the kernel's own constants, where that is coarser than the accumulator."""
    gradient_sum: str | None = None
    """The type in which the backward pass sums, where that is not the accumulator."""


DOUBLE = Arithmetic(position="float64", accumulator="float64")


NEAREST_MODES = {
    "round_prefer_floor": ("round", "down"),
    "round_prefer_ceil": ("round", "up"),
    "floor": ("floor", "up"),
    "ceil": ("ceil", "down"),
}
"""ONNX's nearest modes, each as a convention's `nearest_mode` and `ties`."""


class Convention(NamedTuple):
    """Everything that decides the result of a resize."""

    kernel: str = "linear"
    """A key of `engine.kernels.KERNELS`, or nearest, area or cell_mean."""
    cubic_coeff_a: float = -0.5
    shrink_kernel: str | None = None
    """The kernel on an axis that shrinks, where that is another one."""
    grid: str = "half_pixel"
    """A key of `engine.grids.GRIDS`; or corner_ratio, which is half_pixel with the step of align_corners."""
    antialias: bool = False
    """The kernel is widened by the shrink factor."""
    smoothing: bool = False
    """A Gaussian blur of sigma (shrink factor - 1) / 2 comes first."""
    border: str = "clamp"
    """A key of `engine.borders.BORDERS`."""
    fill: float = 0.0
    """The value outside the image, for the borders that have one."""
    nearest_mode: str = "round"
    """round, floor or ceil."""
    ties: str = "either"
    """Which pixel a position on the dividing line takes: either, up or down."""
    unchanged: str = "resample"
    """What happens to unchanged lengths: resample, copy_axis, or copy_image if both are unchanged."""
    size_rule: str | None = None
    """A key of `engine.sizing.SIZE_RULES`; None for a resizer that takes no scale factor."""
    smallest_size: int = 0
    size_type: str = "float64"
    """The type in which length and scale factor are multiplied."""
    recompute_scale: bool = False
    """Positions come from the two lengths even when a scale factor is given."""
    clip: str = "none"
    """none; between_passes (the first pass may be clipped, whichever axis goes first); input_range;
    or smoothed_range, that of the input after smoothing."""
    unit_range: bool = False
    """Integer input comes back as floats divided by the type's maximum."""
    output: str | None = None
    """The result's dtype: None for the input's own, or any."""
    arithmetic: Arithmetic = Arithmetic()
    premultiplied: bool = False
    """In a uint8 image of 2 or 4 channels the last is alpha, and colours are weighted by it."""

    @property
    def kernel_label(self) -> str:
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
            "Gaussian smoothing first": self.smoothing,
            f"{self.border} border": self.kernel not in ("nearest", "area", "cell_mean") or self.smoothing,
            "clipped to the input's range": self.clip.endswith("_range"),
            "premultiplied alpha": self.premultiplied,
        }
        return ", ".join(parts + [text for text, holds in optional.items() if holds])
