"""One resize to try: an input size, with an output size or a scale factor. Sizes are height x width."""

import re
from math import isfinite
from typing import NamedTuple

from resizecheck.errors import UsageError

Size = tuple[int, int]

MAX_LENGTH = 100_000
MAX_PIXELS = 50_000_000

_BY = "[x\N{MULTIPLICATION SIGN}]"
_SIZE = rf"([0-9]{{1,12}})\s*{_BY}\s*([0-9]{{1,12}})"
_CASE = re.compile(rf"{_SIZE}\s*(?::\s*{_SIZE}|@(.+))", re.IGNORECASE)


class Case(NamedTuple):
    shape: Size
    size: Size | None = None
    scale: tuple[float, float] | None = None

    def __str__(self) -> str:
        source = "{}x{}".format(*self.shape)
        if self.scale is None:
            return "{}:{}x{}".format(source, *self.rough_size)
        return f"{source}@" + "x".join(dict.fromkeys(repr(factor).removesuffix(".0") for factor in self.scale))

    @property
    def rough_size(self) -> Size:
        """The output size; for a scale factor, to within the pixel on which size rules disagree."""
        if self.scale is None:
            assert self.size is not None
            return self.size
        return round(self.shape[0] * self.scale[0]), round(self.shape[1] * self.scale[1])

    @property
    def pixels(self) -> int:
        """Input and output together."""
        return self.shape[0] * self.shape[1] + self.rough_size[0] * self.rough_size[1]

    @classmethod
    def parse(cls, text: str) -> "Case":
        """Read `8x1:4x1`, `32x32@1.8` or `1x2@1x2.4`."""
        found = _CASE.fullmatch(text.strip())
        if found is None:
            raise UsageError(
                f"cannot read the case {text!r}. Write height x width, input then output, "
                "as in 8x1:4x1, or give a scale factor, as in 32x32@1.8."
            )
        shape = (int(found[1]), int(found[2]))
        if found[5] is None:
            return cls(shape, size=(int(found[3]), int(found[4]))).checked()
        return cls(shape, scale=parse_scale(found[5])).checked()

    def checked(self) -> "Case":
        """This case, if it is within the limits."""
        if min(*self.shape, *(self.size or ())) < 1:
            raise UsageError(f"the case {self} has a length of 0. Use lengths of 1 or more.")
        if max(*self.shape, *self.rough_size) > MAX_LENGTH or self.pixels > MAX_PIXELS:
            raise UsageError(
                f"the case {self} is too large. Use lengths up to {MAX_LENGTH:,}, "
                f"and up to {MAX_PIXELS:,} pixels in input and output together."
            )
        return self


def parse_scale(text: str) -> tuple[float, float]:
    """Read `1.8`, or `1x2.4` for height and width."""
    try:
        factors = [float(part) for part in re.split(_BY, text, flags=re.IGNORECASE)]
    except ValueError:
        factors = []
    if len(factors) not in (1, 2) or not all(isfinite(f) and 1 / MAX_LENGTH <= f <= MAX_LENGTH for f in factors):
        raise UsageError(
            f"cannot use the scale factor {text!r}. Write a number from {1 / MAX_LENGTH:.5f} to {MAX_LENGTH}, "
            "such as 0.5, or one each for height and width, such as 1x2.4."
        )
    return factors[0], factors[-1]
