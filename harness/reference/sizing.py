"""The output size that a scale factor gives."""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from math import ceil, floor

import numpy as np

from resizecheck.convention import Convention, SizeRule

SIZE_RULES: dict[SizeRule, Callable[[Fraction], int]] = {
    "floor": floor,
    "ceil": ceil,
    "round_half_even": round,
    "round_half_up": lambda length: floor(length + Fraction(1, 2)),
}


@lru_cache(1024)
def exact_factor(factor: float) -> Fraction:
    """The number a caller means by a float: 9/5 by 1.8, and 1/3 by the float nearest to a third."""
    simple = Fraction(factor).limit_denominator(10**6)
    return simple if float(simple) == factor else Fraction(repr(factor))


def output_lengths(convention: Convention, length: int, factor: float) -> tuple[int, ...]:
    """The lengths that the convention allows, the exact one first; none if it takes no scale factor.

    There is a second where the exact product sits on the rule's dividing line and the product in
    floating point lands on its other side: 49 * (1 / 49) is just under 1.
    """
    if convention.size_rule is None:
        return ()
    return _lengths(convention.size_rule, convention.size_type, convention.smallest_size, length, factor)


@lru_cache(4096)  # most conventions share these, and fractions are slow
def _lengths(rule: SizeRule, size_type: str, smallest: int, length: int, factor: float) -> tuple[int, ...]:
    number = np.dtype(size_type).type
    products = length * exact_factor(factor), Fraction(float(number(length) * number(factor)))
    return tuple(dict.fromkeys(max(SIZE_RULES[rule](scaled), smallest) for scaled in products))
