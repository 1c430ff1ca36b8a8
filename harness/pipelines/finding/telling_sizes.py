"""Input sizes on which two lists of steps part. Many differences show only on a few: an odd margin, or an exact tie."""

from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import filterfalse
from math import gcd, prod

import numpy as np

from resizecheck.pipelines.steps.sizing import INVERTING, USUAL_FORMULAS, Aim, Formula, Size, Sizing, scaled_by
from resizecheck.pipelines.steps.step import Lengths, Shape, Steps, moves, placed, the
from resizecheck.pipelines.steps.window import Split, Window

_ASPECTS = ((1, 1), (3, 4), (2, 3), (9, 16), (1, 2), (2, 5))
_LARGEST_MULTIPLE = 5_000_000  # pixels
_LONGEST = 2600
_LONGEST_AT_TIES = 4096
_SMALL = [(edge, edge * long // short + 1) for edge in range(3, 120, 2) for short, long in _ASPECTS]
_SMALL += [(3, 590), (7, 1390), (6000, 6), (6, 11300)]
_COMMON_EDGES = [720, 480, 1080, 240, 360, 600, 768, 336, 400, 500, 512, 640, 800, 900, 1024, 1200, 128, 224, 256, 300]
_COMMON_EDGES += [320, 350, 375, 448, 540, 576, 960, 1280, 1440, 1536]
_COMMON_ASPECTS = ((9, 16), (3, 4), (2, 3), (1, 1), (4, 5), (10, 16), (1, 2))


def first_apart(steps: Steps, others: Iterable[Steps], tried: Iterable[Shape] = ()) -> Shape | None:
    """A size on which any of the others puts pixels elsewhere than these steps do."""
    skipped, rule = set(tried), the(reversed(steps), Size)
    own_moves = cache(lambda shape: moves(placed(steps, shape)))
    targets = {*rule.target, rule.cap} - {0} if isinstance(rule, Sizing) and rule.keeps_aspect else set()
    formulas = INVERTING if isinstance(rule, Sizing) and rule.formula in INVERTING else USUAL_FORMULAS
    shapes = (*_shapes(rule.aimed_at), *(shape for target in sorted(targets) for shape in _at_ties(target, formulas)))
    if not isinstance(rule, Sizing) or rule.multiple > 1:
        shapes = (*common_shapes(), *_SMALL, *(shapes if isinstance(rule, Sizing) else ()))
    parts = 2 if any(isinstance(each, Window) and each.split is Split.UNROUNDED for each in steps) else 1
    for other in others:
        # The size rule alone is much quicker to ask, and is all that matters where nothing comes before it.
        left: Iterable[Shape] = shapes
        if steps[0] is rule and steps[1:] == other[1:]:
            sizes = zip(shapes, _sizes(rule, shapes), _sizes(the(other, Size), shapes), strict=True)
            left = (shape for shape, ours, theirs in sizes if ours[:parts] != theirs[:parts])
        for shape in filterfalse(skipped.__contains__, left):
            if own_moves(shape) != moves(placed(other, shape)):
                return shape
    return None


@cache
def common_shapes() -> list[Shape]:
    """390 sizes of photos, frames and screens, both ways up. Any first few of them are a fair sample."""
    shapes = [(edge, edge * long // short) for short, long in _COMMON_ASPECTS for edge in _COMMON_EDGES]
    both = list(dict.fromkeys(each for shape in shapes for each in (shape, shape[::-1])))
    return [both[number * 97 % len(both)] for number in range(len(both))]


@lru_cache(32)
def _sizes(rule: Size, shapes: tuple[Shape, ...]) -> list[tuple[Shape, Lengths]]:
    """Both sides of a comparison, and each round of a fit, ask about the same few rules."""
    return [rule(shape) for shape in shapes]


def delicate_shapes(rule: Size) -> list[Shape]:
    """Sizes whose scaled length is on a half, or as near to a half or a whole as it gets, from above and from below.

    A way to round that no known rule has shows on these, and hardly on any others. With them come whole multiples of
    the target, where every output is a tie and code has fast paths.
    """
    tall, wide = rule.aimed_at
    multiples = [(tall, wide), (2 * tall, 2 * wide), (3 * tall, 4 * wide), (6 * tall // 4, 2 * wide)] if tall else []
    found: list[Shape] = [shape for shape in multiples if prod(shape) <= _LARGEST_MULTIPLE]
    if (step := getattr(rule, "multiple", 1)) > 1:
        found += [(step * 21 // 2, step * 25 // 2), (step * 23 // 2, step * 19 // 2)]
    if not isinstance(rule, Sizing):
        return found
    for axis in {Aim.HEIGHT: [0], Aim.WIDTH: [1]}.get(rule.aim, [0, 1]) if rule.keeps_aspect else ():
        target, shares = rule.target[axis], (0.3, 0.6) if rule.aim is Aim.INSIDE else (1.2, 1.6)
        edges = np.arange(max(target + 1, 64), max(target * 3 // 2, 64) + 64)[:, None]
        edges, lengths = np.broadcast_arrays(edges, (edges * np.linspace(*shares, 257)).astype(int))
        whole, rest = np.divmod(lengths * target, edges)
        fraction, is_half = rest / edges, 2 * rest == edges
        distances = [np.where(is_half & (whole % 2 == parity), 0, np.inf) for parity in (0, 1)]
        for gap in (fraction, fraction - 0.5, 0.5 - fraction, 1 - fraction):
            distances.append(np.where(gap > 0, gap, np.inf))
        for place in (each.argmin() for each in distances if each.min() < np.inf):
            edge, length = int(edges.flat[place]), int(lengths.flat[place])
            found.append((length, edge) if axis else (edge, length))
    return found


@lru_cache(8)
def _shapes(target: Shape) -> list[Shape]:
    """Sizes on which rules with this target tend to part. The ones that are easy to measure come first."""
    # At twice the target, an odd length scales to exactly half a pixel.
    halves = [(2 * edge, 2 * edge + more) for edge in set(target) for more in (1, 3, 101, 103, -1, -3, -101, -103)]
    # At the target, or twice or three times that, lengths scale to whole numbers, and floating point may fall short.
    wholes = [(k * edge, k * (edge + more)) for edge in set(target) for k in (1, 2, 3) for more in range(-60, 160, 3)]
    wholes += [(edge, longer) for edge in set(target) for longer in range(edge, 2 * edge)]
    edges = [*range(300, 640), *range(48, 300, 3), 49, 720, 768, 1080]
    usual = [(edge, edge * long // short) for edge in edges for short, long in _ASPECTS if edge % short == 0]
    odd = [(edge, edge + edge * edge % 397) for edge in edges[::3]]
    shapes = [shape for shape in (*halves, *odd, *usual, *wholes) if min(shape) >= 32 and max(shape) <= _LONGEST]
    return list(dict.fromkeys(shape[:: 1 if number % 2 else -1] for number, shape in enumerate(shapes)))  # type: ignore[misc]


@lru_cache(8)
def _at_ties(target: int, formulas: tuple[Formula, ...]) -> list[Shape]:
    """Where a length scales to an exact half or whole, each formula errs to its own side, often on very few sizes.

    This is the smallest size for each way in which they then fall, upright and sideways.
    """
    pairs = [
        (length, edge)
        for edge in range(32, _LONGEST_AT_TIES)
        for step in [edge // gcd(edge, 2 * target)]
        for length in range(-(-max(edge // 4, 32) // step) * step, min(4 * edge, _LONGEST_AT_TIES), step)
    ]
    lengths, edges = np.array(sorted(pairs, key=prod), np.float64).T
    exact = 2 * lengths * target / edges
    traits = [np.sign(2 * scaled_by(each, lengths, edges, target) - exact) for each in formulas]
    ways = np.dot(4.0 ** np.arange(len(traits) + 2), [*np.add(traits, 1), exact % 4, lengths > edges])
    firsts = np.sort(np.unique(ways, return_index=True)[1])
    return [shape for n in firsts for a, b in [(int(lengths[n]), int(edges[n]))] for shape in ((a, b), (b, a))]
