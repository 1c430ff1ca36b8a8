"""The size rules and windows that are worth holding against a pipeline's measurements, the plainest first."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from math import gcd
from statistics import median
from typing import TypeVar

from resizecheck.pipelines.steps.sizing import INVERTING, USUAL_FORMULAS, Aim, Cap, Formula, Only, Sizing, Whole
from resizecheck.pipelines.steps.step import Shape
from resizecheck.pipelines.steps.window import Extent, Split, Window

ShapePairs = Sequence[tuple[tuple[float, ...], tuple[float, ...]]]
"""Shapes, each with roughly what became of it."""

Item = TypeVar("Item")
_WHOLES = (Whole.FLOOR, Whole.HALF_EVEN, Whole.HALF_UP, Whole.CEIL)
_MULTIPLES = (128, 64, 32, 28, 16, 14, 8, 4, 2)
_CENTRED = (Split.FLOOR, Split.HALF_EVEN, Split.CEIL, Split.HALVES)


def rough_size_rules(seen: ShapePairs) -> Iterator[Sizing]:
    """Rules that may give these sizes, without the details that move a length by a pixel."""
    yield Sizing()
    sizes = [(round(new[0]), round(new[1])) for _, new in seen]
    if not sizes:
        return
    lengths = [length for size in sizes for length in size]
    multiples = [1, *[k for k in _MULTIPLES if sum(n % k == 0 for n in lengths) > 0.85 * len(lengths)][:1]]
    yield from (Sizing(Aim.FIXED, size) for size in _commonest(sizes, 2))
    yield from (Sizing(multiple=k, whole=Whole.NONE, to_multiple=each) for k in multiples[1:] for each in _WHOLES)
    ratios = [new[axis] / old[axis] for old, new in seen for axis in (0, 1)]
    yield from (Sizing(Aim.FACTOR, factor=each, whole=Whole.HALF_UP) for each in _round_numbers(median(ratios)))
    (tall,), (wide,) = (_commonest(each, 1) for each in zip(*sizes, strict=True))
    squares = [(length, length) for length in dict.fromkeys([*_commonest(lengths, 3), max(lengths)])]
    aims = [*product((Aim.COVER, Aim.INSIDE), dict.fromkeys([*squares, (tall, wide)]))]
    aims += [(Aim.HEIGHT, (tall, tall)), (Aim.WIDTH, (wide, wide))]
    caps = dict.fromkeys([0, *(length for length in _commonest(lengths, 3) if length > 0.98 * max(lengths))])
    for swapped, multiple, only, cap, (aim, target) in product((False, True), multiples, Only, caps, aims):
        if min(target) > 0 and (not cap or (aim is Aim.COVER and cap > max(target))):
            rule = Sizing(aim, target, whole=Whole.HALF_UP, cap=cap, only=only, swapped=swapped)
            yield rule.but(multiple=multiple, to_multiple=Whole.HALF_UP) if multiple > 1 else rule
    # A line of text has one height and a limit on its width, which few sizes reach.
    for (aim, target), cap_rule in product(aims[-2:], (Cap.SQUEEZED, Cap.ONE_SCALE)):
        if 0 < target[0] < max(lengths):
            yield Sizing(aim, target, whole=Whole.HALF_UP, cap=max(lengths), cap_rule=cap_rule)


def fine_size_rules(rough: Sizing) -> Iterator[Sizing]:
    if rough.aim is Aim.FIXED or rough == Sizing():
        yield rough
        return
    roundings = [(whole, Whole.FLOOR) for whole in _WHOLES]
    if rough.multiple > 1:
        roundings = list(product((Whole.NONE, *_WHOLES[:3]), _WHOLES))
    formulas = [(Formula.PRODUCT_FIRST, False)]
    if rough.keeps_aspect:
        formulas += [(each, sets_edge) for sets_edge in (False, True) for each in USUAL_FORMULAS[1:]]
    has_choice = rough.cap and rough.multiple == 1 and rough.aim is Aim.COVER
    caps = [each for each in Cap if each is not Cap.SQUEEZED] if has_choice else [rough.cap_rule]
    for (formula, sets_edge), cap_rule, (whole, to_multiple) in product(formulas, caps, roundings):
        yield rough.but(formula=formula, sets_edge=sets_edge, cap_rule=cap_rule, whole=whole, to_multiple=to_multiple)
    if rough.aim is Aim.INSIDE and rough.multiple == 1 and rough.only is not Only.ENLARGES:
        yield rough.but(whole=Whole.CLOSEST_ASPECT)


def late_size_rules(rough: Sizing) -> list[Sizing]:
    """Those of libvips, which rounds the scaled lengths itself."""
    rounded = rough.but(whole=Whole.HALF_UP, multiple=1)
    return [rounded.but(formula=each) for each in INVERTING] if rough.keeps_aspect else [rounded]


def windows(kind: type[Window], seen: ShapePairs) -> list[Window]:
    """The crops, or the pads, that may give these sizes, each with the plainest split."""
    if not seen:
        return []
    sizes = [(round(new[0]), round(new[1])) for _, new in seen]
    heights, widths = zip(*sizes, strict=True)
    limit, sign = (max, 1) if kind.is_inside else (min, -1)
    (usual,), (margins,) = _commonest(sizes, 1), _commonest([_margins(*each, sign) for each in seen], 1)
    found = [kind(Extent.FIXED, each) for each in (usual, (limit(heights), limit(widths)))]
    found.append(kind(Extent.SQUARE))
    if (multiple := gcd(*heights, *widths)) > 1:
        found.append(kind(Extent.MULTIPLE, (multiple, multiple)))
    if min(margins) >= 0 and any(margins):
        found.append(kind(Extent.MARGIN, margins))
    if kind.is_inside:
        of_shorter = _round_numbers(median((min(new) + 0.25) / min(old) for old, new in seen))
        of_each = _round_numbers(median((new[axis] + 0.25) / old[axis] for old, new in seen for axis in (0, 1)))
        shares = [*product([Extent.SQUARE], of_shorter), *product([Extent.SHARE], of_each)]
        found += [kind(extent, share=share, whole=whole) for extent, share in shares for whole in _WHOLES[:2]]
        found += [kind(Extent.TRIMMED, share=share) for share in of_each]
    return [
        each
        for each in dict.fromkeys(found)
        if 0 < each.share <= 1 and (each.extent is not Extent.FIXED or min(each.lengths) > 0)
    ]


def aspect_windows(kind: type[Window], output: Shape) -> list[Window]:
    """The windows that give an image the output's aspect ratio."""
    common = gcd(*output)
    window = kind(Extent.ASPECT, (output[0] // common, output[1] // common))
    found = [window.but(whole=whole) for whole in _WHOLES[:2] if output[0] != output[1]]
    return [*found, window.but(whole=Whole.NONE, split=Split.EXACT)] if kind.is_inside else found


def with_splits(window: Window, at: Shape | None) -> list[Window]:
    """The window with each way to split its margin. `at` is where it was seen to start."""
    if window.split is Split.EXACT:
        return [window]
    splits = [*_CENTRED, Split.START, Split.END, *([] if window.is_inside else [Split.UNROUNDED])]
    found = [window.but(split=split) for split in splits]
    return [*found, window.but(split=Split.AT, at=at)] if at and min(at) >= 0 else found


def _margins(old: tuple[float, ...], new: tuple[float, ...], sign: int) -> Shape:
    return round(sign * (old[0] - new[0])), round(sign * (old[1] - new[1]))


def _commonest(items: Sequence[Item], count: int) -> list[Item]:
    return [item for item, _ in Counter(items).most_common(count)]


def _round_numbers(number: float) -> list[float]:
    """What someone may have written, for a number that was measured."""
    near = [round(number, 2), round(number, 3), *(float(Fraction(number).limit_denominator(n)) for n in (16, 100))]
    return [each for each in dict.fromkeys(near) if each > 0 and abs(each - number) < 0.004]
