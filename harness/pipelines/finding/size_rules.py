"""The size rules that give exactly the sizes which a resize was seen to be asked for, the plainest first."""

from collections.abc import Iterator, Mapping
from itertools import product
from math import ceil, gcd, inf, isqrt, prod

from resizecheck.pipelines.finding.candidates import fine_size_rules, rough_size_rules
from resizecheck.pipelines.steps.area import ByArea
from resizecheck.pipelines.steps.sizing import Aim, Size, Whole
from resizecheck.pipelines.steps.step import Shape, function_of
from resizecheck.pipelines.steps.tile_grids import Best, ByTiles

Sizes = Mapping[Shape, Shape]
"""For each shape that a resize was given, the size that it was asked for."""

_LEADERS = 6
_LEAST_TILE, _MOST_TILES = 64, 128


def size_rules(sizes: Sizes, pictures: Sizes) -> list[Size]:
    """All are of one kind. `pictures` has, for some of the same shapes, the picture that is made of them in the end."""
    for rules in (_by_edges(sizes), _by_area(sizes), _by_tiles(sizes, pictures)):
        if found := [each for each in dict.fromkeys(rules) if all(each(old)[0] == new for old, new in sizes.items())]:
            return found
    return []


def _by_edges(sizes: Sizes) -> Iterator[Size]:
    def error(rule: Size) -> int:
        return sum(min(abs(a - b), 40) for old, new in sizes.items() for a, b in zip(rule(old)[0], new, strict=True))

    rough = sorted(dict.fromkeys(rough_size_rules(list(sizes.items()))), key=error)[:_LEADERS]
    if rough[0].aim in (Aim.KEEP, Aim.FIXED) and not error(rough[0]) and rough[0].multiple == 1:
        rough = rough[:1]
    for each in sorted(rough, key=lambda rule: bool(rule.cap)):
        yield from fine_size_rules(each)


def _by_area(sizes: Sizes) -> Iterator[Size]:
    if (multiple := gcd(*(length for size in sizes.values() for length in size))) < 2:
        return
    for whole, never_empty in product((Whole.HALF_EVEN, Whole.HALF_UP, Whole.FLOOR, Whole.CEIL), (False, True)):
        plain = ByArea(multiple, whole, never_empty=never_empty)
        scaled = {old: new for old, new in sizes.items() if plain(old)[0] != new}
        # Rounding may take a thin strip over the greatest area, or to none. Its new size does not say which.
        tested = function_of(plain.but(least=1).arithmetic(), "height, width", "area")
        kept = min((prod(new) for old, new in sizes.items() if old not in scaled), default=inf)
        shrunk = {old: new for old, new in scaled.items() if min(prod(new), kept) < tested(*old)}
        enlarged = {old: new for old, new in scaled.items() if old not in shrunk}
        leasts, mosts = _areas(enlarged, multiple, -1), _areas(shrunk, multiple, 1)
        for by_factor, least, most in product((False, True), leasts, mosts):
            yield plain.but(least=least, most=most, by_factor=by_factor and bool(most))
    for by_factor, most in product((False, True), _areas(sizes, multiple, 1)):
        yield ByArea(multiple, most=most, always=True, by_factor=by_factor)


def _areas(sizes: Sizes, multiple: int, way: int) -> list[int]:
    """Limits that scale to these sizes, when edges are then cut down (1) or raised (-1) to a multiple.

    The one that someone is likeliest to have written comes first. The extremes follow, to be told from it.
    """
    if not sizes:
        return [0]
    low, high = 1.0, inf
    for (old, new), axis in product(sizes.items(), (0, 1)):
        ends = [(length**2 * old[1 - axis] / old[axis]) for length in sorted((new[axis], new[axis] + way * multiple))]
        low, high = max(low, ends[0] if new[axis] > multiple else 0), min(high, ends[1])
    first, last = ceil(low - 1e-6), int(high + 1e-6)
    cell = multiple**2
    round_ones = [(_digits(count), count * cell) for count in range(-(-first // cell), last // cell + 1)]
    round_ones += [(_digits(edge), edge**2) for edge in range(isqrt(first - 1) + 1, isqrt(last) + 1)]
    round_ones += [(_digits(count), count * 100) for count in range(-(-first // 100), last // 100 + 1)]
    found = [area for _, area in sorted(round_ones)[:3]]
    return list(dict.fromkeys([*found, (first + last) // 2, first, last])) if first <= last else []


def _digits(number: int) -> int:
    """What is left of it without its factors 2 and 5."""
    return number // gcd(number, 10**24)


def _by_tiles(sizes: Sizes, pictures: Sizes) -> Iterator[Size]:
    for best, canvases in ((Best.CLOSEST_ASPECT, sizes), (Best.MOST_PIXELS, pictures)):
        tall, wide = (gcd(*(size[axis] for size in canvases.values())) for axis in (0, 1))
        if min(tall, wide) < _LEAST_TILE:
            continue
        seen = {(-(-height // tall), -(-width // wide)) for height, width in canvases.values()}
        fewest, most = min(map(prod, seen)), max(map(prod, seen))
        if most > _MOST_TILES:
            continue
        for wide_first, counts in product((False, True), product(range(1, fewest + 1), range(most, most + 4))):
            yield ByTiles((tall, wide), best, counts, (), wide_first)
        for grids, wide_first in product((seen, seen | {each[::-1] for each in seen}), (True, False)):
            listed = tuple(sorted(grids, key=lambda grid: (prod(grid), grid)))
            yield ByTiles((tall, wide), best, (fewest, most), listed, wide_first)
