"""Sizes for test vectors on which the last bit of a float decides, so that a build which rounds otherwise fails them.

A length of 6 resized to 34 puts output 17 exactly between two pixels, and floating point chooses one. Likewise a length
of 55 times (224 / 55) is just under 224, which a size rule cuts down to 223.
"""

import ast
import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import partial
from itertools import islice, permutations, product
from random import Random
from typing import Any

import numpy as np

from resizecheck.cases import Case
from resizecheck.oracles.integer_taps import picks_of
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps.step import Place, Shape
from resizecheck.ports.plan import Language, Plan
from resizecheck.ports.step_templates import ported_steps
from resizecheck.reference.integer_model import IntegerModel, Pick, Summing, Taps

_Rewrite = Callable[[ast.BinOp], ast.expr]
_Factor = tuple[ast.expr, bool]
"""A factor of a product, and whether it divides."""

_CANDIDATES, _OF_EACH_KIND, _FOR_EACH_REWRITE = 600, 5, 2
_MOST_PIXELS = 2_000_000


def fragile_cases(model: IntegerModel, language: Language) -> list[Case]:
    """For a resizer. Both lengths of an axis are multiples of one number, which puts many outputs on a tie."""
    ratios = sorted({Fraction(*pair) for pair in product((2, 3, 6, 10, 14, 22, 26), (5, 7, 9, 11, 13, 17, 19, 49))})
    axes = [(each.numerator, each.denominator) for each in ratios]
    lengths = [(old * (times := 150 // max(old, new)), new * times) for old, new in axes]
    pairs = zip(lengths[::2], lengths[1::2], strict=False)
    cases = [Case((height, width), (new_height, new_width)) for (height, new_height), (width, new_width) in pairs]
    cases += [Case(case.rough_size, case.shape) for case in cases]
    if language is Language.C and model.taps is Taps.FIXED_32:  # its last bit changes one weight in tens of thousands
        cases += [Case((12, 211 + 67 * number), (13, 2003 - 2 * number)) for number in range(24)]
    if language is Language.C and model.summing is Summing.ONCE_IN_VECTORS:  # and here one value in a million
        cases += [Case((301, 401), (1009 + number, 1201)) for number in range(3)]
    return cases


def fragile_shapes(plan: Plan) -> list[Shape]:
    """For a pipeline: inputs whose resize has many ties, and those that other arithmetic sizes or crops otherwise."""
    assert plan.chain is not None
    steps = [at for at in ported_steps(plan) if not at.part]
    functions = {f"{at.name}_frame": text for at in steps if (text := at.frame_function())}
    frames, source = _candidates(plan.chain), "\n".join(functions.values())
    found = list(_with_ties(frames))
    expected = dict(zip(frames, map(_framer(functions, source), frames), strict=True))
    rewrites: list[_Rewrite] = [_unrounded]
    rewrites += [partial(_regrouped, order, by_reciprocals=each) for order in range(6) for each in (False, True)]
    for rewritten in dict.fromkeys(_rewritten(source, each) for each in rewrites):
        wrong = _framer(functions, rewritten)
        telling = (shape for shape in dict.fromkeys([*found, *frames]) if wrong(shape) != expected[shape])
        found = list(dict.fromkeys([*found, *islice(telling, _FOR_EACH_REWRITE)]))
    return found


def _candidates(chain: Chain) -> dict[Shape, Place]:
    """Inputs with simple aspect ratios, smallest first, each with its resize."""
    random, shapes, longest = Random(0), set[Shape](), max(2 * max(chain.sizing.aimed_at), 400)
    for _ in range(_CANDIDATES):
        short = random.choice((1, 2, 3, 4, 5, 7, 8, 9, 16))
        long, times = random.randint(short, short * random.choice((2, 2, 8))), random.randint(33, longest) // short
        shapes.add(random.choice([(short * times, long * times), (long * times, short * times)]))
    frames = {shape: chain.at_resize(shape) for shape in sorted(shapes, key=lambda shape: (math.prod(shape), shape))}
    areas = {shape: max(math.prod(shape), math.prod(each.after.shape)) for shape, each in frames.items()}
    return {shape: frame for shape, frame in frames.items() if areas[shape] <= _MOST_PIXELS}


def _with_ties(frames: dict[Shape, Place]) -> Iterator[Shape]:
    """Sizes with a position that floats put beside a tie, and shrinks whose means are often exactly half a level."""
    axes = {shape: list(zip(each.before.shape, each.after.shape, strict=True)) for shape, each in frames.items()}
    for pick, halves in ((Pick.LEFT_64, 0), (Pick.RUNNING_SUM, 1)):
        slipping = (shape for shape in axes if any(_slips(pick, halves, *axis) for axis in axes[shape]))
        yield from islice(slipping, _OF_EACH_KIND)
    ratios = {shape: [Fraction(*axis) for axis in axes[shape]] for shape in axes}
    shrinks = [shape for shape, own in ratios.items() if min(own) > 1 and any(each % 1 for each in own)]
    units = {shape: math.prod(each.numerator for each in ratios[shape]) for shape in shrinks}  # a mean's, in a level
    inexact_halves = (shape for shape, unit in units.items() if unit % 2 == 0 and unit.bit_count() > 1)
    yield from sorted(inexact_halves, key=units.__getitem__)[:_OF_EACH_KIND]


def _slips(pick: Pick, halves: int, old: int, new: int) -> bool:
    """Whether it takes another pixel than exact arithmetic, for outputs that are this many halves of a step in."""
    return bool((picks_of(pick, old, new) != (2 * np.arange(new) + halves) * old // (2 * new)).any())


def _framer(functions: Iterable[str], source: str) -> Callable[[Shape], list[int]]:
    """The function that gives every size, crop and pad of an input, as this source works them out."""
    names: dict[str, Any] = {"math": math, "Fraction": Fraction, "f32": lambda x: float(np.float32(float(x)))}
    names["exact"] = lambda x: x if isinstance(x, int) else Fraction(x)
    exec(source, names)  # made of our own words and of numbers

    def framed(shape: Shape) -> list[int]:
        size, scaled, frame, numbers = list(shape), list(shape), [0] * 4, list[int]()
        for name in functions:
            names[name](size[0], size[1], scaled, frame)
            size = frame[2:]
            numbers += frame
        return numbers

    return framed


def _rewritten(source: str, rewrite: _Rewrite) -> str:
    class Rewriter(ast.NodeTransformer):
        def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
            self.generic_visit(node)
            return rewrite(node)

    return ast.unparse(Rewriter().visit(ast.parse(source)))


def _unrounded(node: ast.BinOp) -> ast.expr:
    """As with x87's wider floats, or with a fused multiply-add."""
    exact = "Fraction" if isinstance(node.op, ast.Div) else "exact"
    left, right = (ast.Call(ast.Name(exact), [each], []) for each in (node.left, node.right))
    return ast.BinOp(left, node.op, right)


def _regrouped(order: int, node: ast.BinOp, *, by_reciprocals: bool) -> ast.expr:
    """A product with its factors in another order, as -ffast-math allows."""
    if not isinstance(node.op, ast.Mult | ast.Div):
        return node
    factors, one = list(_factors(node, divides=False)), ast.Constant(1)
    result: ast.expr = one
    for factor, divides in [*islice(permutations(factors), order + 1)][-1]:
        if divides and by_reciprocals:
            result = ast.BinOp(result, ast.Mult(), ast.BinOp(one, ast.Div(), factor))
        else:
            result = ast.BinOp(result, ast.Div() if divides else ast.Mult(), factor)
    return result


def _factors(node: ast.expr, *, divides: bool) -> Iterator[_Factor]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div):
        yield from _factors(node.left, divides=divides)
        yield from _factors(node.right, divides=divides != isinstance(node.op, ast.Div))
    elif ast.unparse(node) != "1":
        yield node, divides
