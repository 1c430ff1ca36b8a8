"""The output size that a scale factor gives."""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from itertools import product
from math import ceil, floor

import numpy as np

from resizecheck.cases import Case, Size
from resizecheck.convention import Convention

SIZE_RULES: dict[str, Callable[[Fraction], int]] = {
    "floor": floor,
    "ceil": ceil,
    "round_half_even": round,
    "round_half_up": lambda length: floor(length + Fraction(1, 2)),
}


@lru_cache(maxsize=1024)
def exact_factor(factor: float) -> Fraction:
    """The number a caller means by a float: 9/5 by 1.8, and 1/3 by the float nearest to a third."""
    simple = Fraction(factor).limit_denominator(10**6)
    return simple if float(simple) == factor else Fraction(repr(factor))


def output_sizes(convention: Convention, case: Case) -> list[Size]:
    """The sizes that the convention allows, the exact one first.

    There is a second where the exact product sits on the rule's dividing line and the product in
    floating point lands on its other side: 49 * (1 / 49) is just under 1.
    """
    if case.size is not None:
        return [case.size]
    assert case.scale is not None
    if convention.size_rule is None:
        return []
    rule = convention.size_rule, convention.smallest_size, convention.size_type
    return list(product(*[_lengths(*axis, *rule) for axis in zip(case.shape, case.scale, strict=True)]))


@lru_cache(maxsize=1 << 13)
def _lengths(length: int, factor: float, size_rule: str, smallest: int, size_type: str) -> tuple[int, ...]:
    number = np.dtype(size_type).type
    products = length * exact_factor(factor), Fraction(float(number(length) * number(factor)))
    return tuple(dict.fromkeys(max(SIZE_RULES[size_rule](scaled), smallest) for scaled in products))
