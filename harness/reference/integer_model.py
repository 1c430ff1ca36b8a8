"""How a library computes on uint8, down to the last bit, as data. One engine runs any such model."""

from enum import auto
from typing import NamedTuple

from resizecheck.base.words import Word
from resizecheck.convention import KernelName


class Pick(Word):
    """The arithmetic that chooses output i's pixel, of n source pixels and m outputs."""

    RUNNING_SUM = auto()
    LEFT_64, LEFT_32 = auto(), auto()
    CENTRE_32, CENTRE_32_SHIFTED, CENTRE_16_BITS = auto(), auto(), auto()


class Taps(Word):
    """Which source pixels an output reads, and how their weights are worked out before any rounding."""

    WINDOW = auto()
    """All pixels under the kernel, which widens when shrinking. Those outside the image are dropped."""
    FIXED = auto()
    """The kernel's own few taps. Those outside the image are added to the edge pixel."""
    FIXED_32 = auto()
    """The kernel's own few taps, in float32. Each one outside the image stays a weight of its own."""
    FIXED_INVERSE = auto()
    """Two taps, in float64, with the step as the inverse of m / n."""
    OVERLAP = auto()
    """Each pixel counts by the length that it shares with the output's cell."""
    CELL_EDGE = auto()
    """Two taps, split where the output's cell crosses a pixel's edge."""


class Summing(Word):
    """How the two passes are stored and rounded."""

    EACH_PASS, ONCE, QUARTER_LEVELS, ONCE_IN_VECTORS = auto(), auto(), auto(), auto()
    FLOAT32, FLOAT64 = auto(), auto()


class Order(Word):
    """When the height is resized before the width."""

    NEVER, IF_IT_SAVES_MORE, IF_VERY_TALL = auto(), auto(), auto()


class Blocks(Word):
    """The ratios at which the plain mean of each block takes over."""

    NONE, HALVES, WHOLE = auto(), auto(), auto()


class Dividing(Word):
    """How a reduction gets the mean of a block from its sum."""

    BY_RECIPROCAL = auto()
    """The sum is multiplied by one over the count, cut to 24 fractional bits. So the mean can be a level low."""
    MOSTLY_EXACT = auto()
    """That is so only for full blocks of the shapes in `RECIPROCAL_BLOCKS`. Other sums are divided."""


class IntegerModel(NamedTuple):
    kernel: KernelName = "nearest"
    taps: Taps = Taps.WINDOW
    summing: Summing = Summing.EACH_PASS
    weight_bits: int = 0
    """Fractional bits of a weight; 0 for floats."""
    fits_16_bits: bool = False
    """An axis gets fewer than `weight_bits`, until its largest weight is under 2 ** 15."""
    order: Order = Order.NEVER
    cubic_coeff_a: float = -0.5
    corners: bool = False
    """The step is (n - 1) / (m - 1)."""
    blocks: Blocks = Blocks.NONE
    growing: "IntegerModel | None" = None
    """The model that takes over, on both axes, if either grows."""
    picks: tuple[Pick, ...] = ()
    """How nearest picks. A second way takes over if the output's height and width sum to over `SMALL_OUTPUT`."""
    premultiplied: bool = False
    reducing_gap: float = 0.0
    dividing: Dividing = Dividing.BY_RECIPROCAL

    def for_sizes(self, shape: tuple[int, ...], size: tuple[int, ...]) -> "IntegerModel":
        grows = any(new > old for old, new in zip(shape, size, strict=True))
        return self.growing if self.growing and grows else self

    def is_height_first(self, shape: tuple[int, ...], size: tuple[int, ...]) -> bool:
        (height, width), (new_height, new_width) = shape, size
        if self.order is Order.NEVER or new_height >= height:
            return False
        if self.order is Order.IF_VERY_TALL:
            return height > 100 * width
        return height - new_height > 2 * (width - new_width)

    def steps(self) -> dict[str, str]:
        """Each step of the model in words, under the step's name."""
        if self.picks:
            large = f"; if the output's height and width add up to over {SMALL_OUTPUT}, " * len(self.picks[1:])
            return {"position": large.join(_PICKS[each] for each in self.picks)}
        weights = f"{self.weight_bits} fractional bits" if self.weight_bits else str(self.summing)
        if self.fits_16_bits:
            weights = f"up to {weights}, as many as keep an axis's largest under 2^15"
        if self.weight_bits:
            weights += (
                ", rounded half away from zero" if self.summing is Summing.EACH_PASS else ", rounded half to even"
            )
        steps = {"weights": weights, "pass order": _ORDERS[self.order], "rounding": _SUMMINGS[self.summing]}
        optional = {
            "blocks": _BLOCKS[self.blocks],
            "if an axis grows": self.growing and self.growing._replace(blocks=Blocks.NONE).describe(),
            "alpha": self.premultiplied and "colours are multiplied by it and rounded, then divided and truncated",
            "reduction": self.reducing_gap and f"block means are rounded half up, {_DIVIDINGS[self.dividing]}",
        }
        return steps | {name: text for name, text in optional.items() if text}

    def describe(self) -> str:
        return "; ".join(f"{name}: {text}" for name, text in self.steps().items())


RECIPROCAL_BLOCKS = ((1, 3), (3, 1), (3, 3), (5, 5))
SMALL_OUTPUT = 128
LANES = 8
"""With `ONCE_IN_VECTORS`, the values of a row that one vector instruction rounds."""

_PICKS = {
    Pick.RUNNING_SUM: "a running sum in float64, from half a step",
    Pick.LEFT_64: "floor(i * (1 / (m / n))) in float64",
    Pick.LEFT_32: "floor(i * (n / m)) in float32",
    Pick.CENTRE_32: "floor((i + 0.5) * (n / m)) in float32",
    Pick.CENTRE_32_SHIFTED: "the same with half a pixel taken off and added again",
    Pick.CENTRE_16_BITS: "the centre, with a step of 16 fractional bits",
}
_ORDERS = {
    Order.NEVER: "the width first",
    Order.IF_IT_SAVES_MORE: "the height first if it shrinks by over twice as many pixels as the width, else the width",
    Order.IF_VERY_TALL: "the height first if it shrinks and is over 100 times the width, else the width",
}
_SUMMINGS = {
    Summing.EACH_PASS: "each pass is rounded half up and clipped to uint8",
    Summing.ONCE: "once at the end, half up",
    Summing.QUARTER_LEVELS: "row sums lose 4 bits, each vertical product is cut to quarter levels, then half up",
    Summing.ONCE_IN_VECTORS: "once at the end: half to even in float32, but half up in a row's last values",
    Summing.FLOAT32: "sums in float32, once at the end, half to even",
    Summing.FLOAT64: "once at the end, half up",
}
_DIVIDINGS = {
    Dividing.BY_RECIPROCAL: "by way of a 24-bit reciprocal",
    Dividing.MOSTLY_EXACT: "those of full 1x3, 3x1, 3x3 and 5x5 blocks by way of a 24-bit reciprocal",
}
_BLOCKS = {
    Blocks.NONE: "",
    Blocks.HALVES: "an exact halving is the mean of 2x2 pixels",
    Blocks.WHOLE: "whole ratios are the mean of each block, half to even, but half up for 2x2",
}
