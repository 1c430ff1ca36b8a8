"""Sizes from the numbers in the user's own Python, since that is where its branches lie.

The numbers are those in its functions, in the constants, arguments and attributes that these use, and in the other
functions of yours that they call. Up to 32 are taken, first those that it compares something with. An integer from 4 to
20,000 is tried as a length, with one below and one above, on each axis, and in a comparison also as a divisor of both.
A larger number is tried as a count of pixels, a fraction up to 20 as an aspect ratio, and a pair of integers as a size.
A function also gets them as output sizes. Sizes of over 49 million pixels are left out, and for a function those of
over 26 million.
"""

from collections.abc import Iterator
from math import isqrt
from typing import NamedTuple

from resizecheck.cases.case import Case

Shape = tuple[int, int]

_MOST_NUMBERS, _MOST_PAIRS = 32, 8
_SHORTEST, _CHEAP, _LONGEST = 4, 1100, 20_000  # smaller integers count axes and channels
_MOST_PIXELS = 49_000_000
_USUAL_ASPECT, _WIDEST = 20, 64
_INPUT, _OUTPUT, _THIN = (97, 203), (61, 131), 9


class Numbers(NamedTuple):
    compared: list[float]
    others: list[float]
    pairs: list[Shape]


def shapes_from(numbers: Numbers) -> list[Shape]:
    """The input sizes that these numbers suggest, the smallest first."""
    telling = {number: list(_around(number)) for number in (*numbers.compared, *numbers.others)}
    shapes = [shape for own in list(filter(None, telling.values()))[:_MOST_NUMBERS] for shape in own]
    shapes += [(32, int(32 * ratio) + 8) for ratio in numbers.compared if _USUAL_ASPECT <= ratio <= _WIDEST]
    divisors = [number for number in dict.fromkeys(numbers.compared) if number in range(_SHORTEST, _CHEAP)]
    shapes += [(2 * int(number), 3 * int(number)) for number in divisors[:_MOST_PAIRS]]
    pairs = [pair for pair in numbers.pairs if min(pair) >= _SHORTEST and max(pair) <= _USUAL_ASPECT * min(pair)]
    shapes += list(dict.fromkeys(pairs))[:_MOST_PAIRS]
    both_ways = {each for shape in shapes for each in (shape, shape[::-1]) if shape[0] * shape[1] <= _MOST_PIXELS}
    return sorted(both_ways, key=lambda shape: (shape[0] * shape[1], shape))


def cases_from(numbers: Numbers) -> list[Case]:
    shapes = shapes_from(numbers)
    outputs = ((h, w) if h * w <= (_CHEAP + 1) ** 2 else (h, _THIN) if h > w else (_THIN, w) for h, w in shapes)
    return list(dict.fromkeys([*(Case(each, _OUTPUT) for each in shapes), *(Case(_INPUT, each) for each in outputs)]))


def _around(number: float) -> Iterator[Shape]:
    if not 1 < number <= _MOST_PIXELS:
        return
    whole = int(number)
    if number > _LONGEST:
        height = isqrt(whole * 3 // 4)
        yield height, whole // height + 1
    elif number != whole:
        yield from [(120, int(120 * number) + 1)] if number < _USUAL_ASPECT else []
    elif whole > _CHEAP:
        yield from ((length, whole // 8) for length in (whole - 1, whole, whole + 1))
        yield whole + 1, whole + 1
    elif whole >= _SHORTEST:
        yield from ((length, length) for length in (whole - 1, whole, whole + 1))
        yield whole - 1, whole + 1
