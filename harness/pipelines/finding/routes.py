"""The geometry of a picture, from the resize calls that were traced or measured.

A route is the calls that lead to this picture. Where the shape changes between two of them there is a crop or a pad.
Sizes and windows get a rule if one gives all that was seen, and are otherwise measured on each image.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, cycle, product
from math import prod

import numpy as np

from resizecheck.base.arrays import Floats
from resizecheck.cases.photos import make_photo
from resizecheck.pipelines.calls import ResizeCall
from resizecheck.pipelines.finding.candidates import aspect_windows, windows, with_splits
from resizecheck.pipelines.finding.colours import Run
from resizecheck.pipelines.finding.fills import with_fill
from resizecheck.pipelines.finding.size_rules import size_rules
from resizecheck.pipelines.finding.telling_sizes import first_apart
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps.crop import Crop
from resizecheck.pipelines.steps.pad import Pad
from resizecheck.pipelines.steps.resize import PLAIN, Resize
from resizecheck.pipelines.steps.sizing import MeasuredSize, Size, Sizing
from resizecheck.pipelines.steps.step import Shape, Step, Steps, first_of, moves, placed
from resizecheck.pipelines.steps.tile_grids import ByTiles
from resizecheck.pipelines.steps.window import Extent, Split, Window
from resizecheck.pipelines.walk import Photo, Walk

# On these the picture is looked at. They have margins of every kind, and reach the usual caps and grids of tiles.
SHAPES = [(389, 521), (907, 1202), (523, 398), (431, 454), (199, 787), (1009, 251), (101, 139), (1511, 1103)]
SHAPES += [(614, 401), (631, 1789), (1311, 1270), (67, 43)]
# On these only the calls are: small, large, square and extreme ones, and some with a length on a half.
_FOR_SIZES = [(720, 1280), (1080, 1920), (1920, 1080), (480, 640), (500, 375), (224, 224), (600, 600), (35, 47)]
_FOR_SIZES += [(22, 27), (9, 14), (32, 400), (1135, 57), (1200, 300), (350, 434), (2201, 2201), (1541, 3101)]
_HELD_OUT = [
    (edge, edge * tenths // 10) for edge, tenths in zip(range(610, 2000, 130), cycle((11, 4, 17, 8)), strict=False)
]
_MOST_CALLS, _MOST_TELLING = 4, 12
_SURE, _POSSIBLE, _FAR = 0.8, 2.5, 8.0  # levels of mean error; the last is where each error is cut

_SMOOTH = PLAIN._replace(antialias=True, border="drop")
_LEFT = PLAIN._replace(grid="asymmetric")
_UNNAMED = [_SMOOTH, PLAIN, _SMOOTH._replace(kernel="cubic"), _LEFT, PLAIN._replace(grid="align_corners")]
_UNNAMED += [PLAIN._replace(kernel="nearest"), _LEFT._replace(kernel="nearest", nearest_mode="floor")]

Route = Sequence[ResizeCall]


def error_of(walk: Walk, planes: Floats) -> float:
    """In input levels."""
    return float(np.minimum(np.abs(np.nan_to_num(walk.picture_in(planes) - walk.picture(), nan=_FAR)), _FAR).mean())


@dataclass
class Router:
    run: Run
    calls_on: Callable[[Shape], list[ResizeCall]]
    colours: Chain
    """It has the steps that move no pixel."""
    shapes: Sequence[Shape]
    """Beside the usual ones."""
    error: Callable[[Walk, Floats], float] = error_of
    photo_of: Callable[[Shape], Photo] = lambda shape: Photo(make_photo(*shape))
    pictures: dict[Shape, Shape] = field(default_factory=dict)
    """The shape of the picture, for each size on which there is one."""
    traced: list[Shape] = field(default_factory=list)
    _reference: Shape = (0, 0)

    def chains(self) -> Iterator[Chain]:
        """The likeliest first. The last resize of each is still to be confirmed."""
        for shape in dict.fromkeys([*SHAPES, *self.shapes]):
            output = self.run(self.photo_of(shape).pixels)
            if output is not None and (planes := self.colours.layout.channels_first(output)) is not None:
                self.pictures[shape] = planes.shape[1], planes.shape[2]
        # A resize to an image's own size may be left out, so the size with the most calls comes first.
        busiest = sorted(self.pictures, key=lambda each: -sum(e.shape != e.size for e in self.calls_on(each)))
        references = dict.fromkeys([*busiest[:1], *list(self.pictures)[:1]])
        if (best := next(filter(None, map(self._best_route, references)), None)) is None:
            return
        route, resizes = best
        chain = self._with_splits(self._with_rules(self._measured(route, resizes, list(self.pictures)), route))
        yield (chain := with_fill(self.run, chain, list(self.pictures)) if first_of(chain.steps, Pad) else chain)
        others = iter([(each.resizes() or [own])[-1] for each, own in zip(route, resizes, strict=True)])
        steps = tuple(next(others, each) if isinstance(each, Resize) else each for each in chain.steps)
        if steps != chain.steps:
            yield replace(chain, steps=steps)

    def _best_route(self, shape: Shape) -> tuple[Route, list[Resize]] | None:
        self._reference = shape
        calls, error_on = self.calls_on(shape), self._scorer(shape)
        routes = [each for count in range(len(calls), -1, -1) for each in combinations(calls, count)]
        tried: list[tuple[float, Route, list[Resize]]] = []

        def gaps(route: Route) -> int:
            return sum(old != new for old, new in self._gaps(route, shape))

        for route in sorted(routes, key=gaps) if len(calls) <= _MOST_CALLS else ():
            named = [each.resizes()[:1] for each in route]
            for guess in _UNNAMED[: 1 if all(named) else None]:
                resizes = [next(iter(each), Resize(guess, guess)) for each in named]
                chain = self._measured(route, resizes, [shape])
                chain = (
                    with_fill(self.run, chain, [shape]) if first_of(chain.steps[: chain.resize_index], Pad) else chain
                )
                for each in _by_place(_with_each_split(chain), shape):
                    tried.append((error_on(each[0]), route, resizes))
                    if tried[-1][0] < _SURE and all(each.name for each in route):
                        return route, resizes
        error, best, resizes = min(tried, key=lambda each: each[0], default=(_FAR, (), []))
        return (best, resizes) if error < (_FAR / 2 if best else _POSSIBLE) else None

    def _scorer(self, shape: Shape) -> Callable[[Chain], float]:
        photo = self.photo_of(shape)
        planes = None if (output := self.run(photo.pixels)) is None else self.colours.layout.planes(output)

        def error(chain: Chain) -> float:
            walk = Walk.of(chain, photo)
            return _FAR if planes is None or planes.shape[1:] != walk.output_shape else self.error(walk, planes)

        return error

    def _along(self, route: Route, shape: Shape) -> list[tuple[Shape, Shape]]:
        """What each call of the route is given and gives on this size. Other lines may stand in for it, or none."""
        calls, usual = self.calls_on(shape), {each.path for each in self.calls_on(self._reference)}
        found, current = [], shape
        for wanted in route:
            others = (each for each in calls if each.path not in usual and each.shape == current != each.size)
            call = next((each for each in calls if each.path == wanted.path), None) or next(others, None)
            found.append((call.shape, call.size) if call else (current, current))
            current = found[-1][1]
        return found

    def _gaps(self, route: Route, shape: Shape) -> list[tuple[Shape, Shape]]:
        """The shapes on either side of each place where a window may be."""
        shapes = [shape, *(each for pair in self._along(route, shape) for each in pair), self.pictures[shape]]
        return list(zip(shapes[::2], shapes[1::2], strict=True))

    def _measured(self, route: Route, resizes: list[Resize], shapes: list[Shape]) -> Chain:
        """With no rule at all."""
        steps: list[Step] = [] if route else [Sizing(), Resize()]
        for number in range(len(route) + 1):
            gaps = {shape: self._gaps(route, shape)[number] for shape in shapes}
            margins = [a - b for old, new in gaps.values() for a, b in zip(old, new, strict=True)]
            seen = tuple((shape, new) for shape, (_, new) in gaps.items())
            steps += [Crop(Extent.MEASURED, seen=seen)] * (max(margins) > 0)
            steps += [Pad(Extent.MEASURED, seen=seen)] * (min(margins) < 0)
            if number < len(route):
                sizes = tuple((shape, self._along(route, shape)[number][1]) for shape in shapes)
                steps += [MeasuredSize(sizes), resizes[number]]
        return self.colours.with_geometry(tuple(steps))

    def _with_rules(self, chain: Chain, route: Route) -> Chain:
        steps, resizes = list(chain.steps), 0
        self.traced = list(self.pictures)
        self.traced += [each for each in _FOR_SIZES if each not in self.pictures and self._takes_route(route, each)]
        for number, step in enumerate(chain.steps):
            if isinstance(step, MeasuredSize):
                steps[number] = self._size_rule(route, resizes, tuple(steps[:number])) or step
                resizes += 1
            elif isinstance(step, Window):
                steps[number] = _window_rule(step, tuple(steps[:number]))
        return replace(chain, steps=tuple(steps))

    def _takes_route(self, route: Route, shape: Shape) -> bool:
        """On a size whose picture was not looked at, only the very calls of the route are trusted."""
        return bool(route) and {each.path for each in route} <= {each.path for each in self.calls_on(shape)}

    def _size_rule(self, route: Route, number: int, earlier: Steps) -> Size | None:
        """While other rules fit as well as the first, a size on which they part is traced too."""
        refused: list[Shape] = []
        pictures = {self._along(route, shape)[number][0]: size for shape, size in self.pictures.items()}
        for _ in range(_MOST_TELLING):
            pairs = {self._along(route, shape)[number] for shape in self.traced}
            if len(sizes := dict(sorted(pairs))) < len(pairs) or not (rules := size_rules(sizes, pictures)):
                return None
            if not isinstance(rules[0], Sizing) and not refused:  # it has many numbers, and may fit by chance
                refused = [*_HELD_OUT]
                self.traced += [e for e in refused if e not in self.traced and self._takes_route(route, e)]
                continue
            ours, *rivals = ((*earlier, each, Resize()) for each in rules)
            if any(each.is_measured for each in earlier) or not (
                telling := first_apart(ours, rivals, [*self.traced, *refused])
            ):
                break
            (self.traced if self._takes_route(route, telling) else refused).append(telling)
        return rules[0]

    def _with_splits(self, chain: Chain) -> Chain:
        """Each size on which the ways to split a margin still part is asked, the smallest first."""
        left = _with_each_split(chain)
        odd = [] if chain.measured else [(h + a, w + b) for h, w in self.pictures for a, b in ((2, 0), (1, 3))]
        for shape in [*sorted(self.pictures, key=prod), *odd]:
            if len(groups := _by_place(left, shape)) > 1:
                errors = list(map(self._scorer(shape), (each[0] for each in groups)))
                best = [
                    each for group, e in zip(groups, errors, strict=True) if e <= min(errors) + 0.02 for each in group
                ]
                left = [each for each in left if each in best]
        return left[0]


def _with_each_split(chain: Chain) -> list[Chain]:
    options = (with_splits(each, None) if isinstance(each, Window) else [each] for each in chain.steps)
    is_known = not isinstance(chain.sizing, Sizing)
    kept = ([e for e in each if not (is_known and getattr(e, "split", None) is Split.UNROUNDED)] for each in options)
    return [replace(chain, steps=steps) for steps in product(*kept)]


def _by_place(chains: list[Chain], shape: Shape) -> list[list[Chain]]:
    groups: dict[object, list[Chain]] = {}
    for each in chains:
        groups.setdefault(tuple(moves(placed(each.steps, shape))), []).append(each)
    return list(groups.values())


def _window_rule(measured: Window, earlier: Steps) -> Window:
    """The plainest that gives every shape that it does; or itself."""
    places = {shape: placed((*earlier, measured), shape)[-1] for shape, _ in measured.seen}
    pairs = [(place.before.shape, place.after.shape) for place in places.values()]
    kind, acting = type(measured), [pair for pair in pairs if pair[0] != pair[1]]
    wanted = [(old, new) for (old, _), (_, new) in zip(pairs, measured.seen, strict=True)]
    rules = [kind(Extent.CANVAS)] if first_of(earlier, ByTiles) and not kind.is_inside else []
    rules += [*windows(kind, wanted), *windows(kind, acting), *aspect_windows(kind, pairs[0][1])]
    fitting = (r for r in rules if all(r.framed(p.before).shape == p.after.shape for p in places.values()))
    return next((each for each in fitting if each.split is not Split.EXACT), measured)
