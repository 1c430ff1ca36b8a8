"""The convention of a pipeline's resize, once all around it is known. Its geometry is found as a function's is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import log
from typing import NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, Image, Mask
from resizecheck.cases import Case
from resizecheck.cases.content import make_image_quickly
from resizecheck.convention import Arithmetic, BorderName, Convention, Placing
from resizecheck.fit import precisions
from resizecheck.fit.geometries import named_geometries
from resizecheck.fit.geometry_search import GeometrySearch
from resizecheck.fit.measuring import RowResizer
from resizecheck.fit.scoring import Candidate
from resizecheck.fit.tightening import Form, loosen
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.integer_engine import predict_levels
from resizecheck.oracles.matching import unexplained
from resizecheck.pipelines.checking import in_levels
from resizecheck.pipelines.finding.colours import Run
from resizecheck.pipelines.finding.excerpts import excerpt_of
from resizecheck.pipelines.recipe import Chain
from resizecheck.pipelines.steps.channels import Grey
from resizecheck.pipelines.steps.curve import Curve
from resizecheck.pipelines.steps.resize import PLAIN, Resize, ratios_at, span_of
from resizecheck.pipelines.steps.step import Shape, cut_out, first_of
from resizecheck.pipelines.walk import Photo, Walk
from resizecheck.resizers.alike import integer_models, promises

# To fit the resize on, by how much they are to be shrunk or enlarged.
NOISE_SHAPES = [(11, 13), (29, 23), (67, 83), (131, 106), (251, 314), (457, 379), (617, 758), (1087, 877)]
NOISE_SHAPES += [(1409, 1723), (2311, 2003)]
_RATIOS, _RATIOS_TO_MEASURE = (1.6, 0.6, 0.05, 2.7), (0.45, 0.8, 2.3, 1.4, 3.2)
_CORNER, _GLANCE = 40, 14  # outputs a side: enough to rank kernels and border rules, and to rule most out
_USUAL_KERNELS = ("nearest", "area", "cell_mean", "box", "linear", "hamming", "cubic", "lanczos3", "lanczos4")
_STRAY_LINES = 3
_BUT_FOR_A_FEW_LINES, _MOSTLY, _HOPELESS = 0.9, 0.8, 0.3
_TELLS_BIAS = 1500  # values
_HIDES_ROUNDING = 0.3  # levels of slack: in a dtype as coarse as bfloat16 it does not show whether levels were whole
_OPENCV_LOSS = 0.51

OnNoise = dict[tuple[Shape, bool], Image | None]
"""What the pipeline gave on noise, by its shape and by whether it was mild."""


class Sample(NamedTuple):
    photo: Photo
    picture: Floats
    """What the resize made of it, in input levels."""
    slack: float
    is_mild: bool
    """Its values are so far from 0 and 255 that nothing overshoots."""


class ResizeFit(NamedTuple):
    chain: Chain
    share: float
    """The least share of a sample's pixels that it explains."""

    @property
    def is_confirmed(self) -> bool:
        """A fault in a few rows or columns leaves the convention standing, and is then reported case by case."""
        return self.share >= _MOSTLY


def noise(shape: Shape, *, mild: bool) -> Photo:
    pixels = make_image_quickly(*shape, 3, "uint8", sum(shape))
    return Photo(pixels // 2 + 64 if mild else pixels)


def sample_of(chain: Chain, photo: Photo, output: Image | None, *, mild: bool) -> Sample | None:
    walk, planes = Walk.of(chain, photo), None if output is None else chain.layout.planes(output)
    if planes is None or planes.shape[1:] != walk.output_shape or not np.isfinite(planes).all():
        return None
    return Sample(photo, *in_levels(walk.picture_in(planes), chain.slack), mild)


def samples_of(
    run: Run, chain: Chain, missed: Sequence[Shape], taken: Shape, outputs: OnNoise, among: Sequence[Shape] = ()
) -> list[Sample]:
    """Noise that is shrunk and enlarged, and on the `missed` sizes. If it takes none of those, on the size `taken`.

    With `among`, its resize is already proposed. A few of those sizes are then enough.
    """
    wanted = [(shape_with(chain, ratio, among), True) for ratio in (_RATIOS[:1] if among else _RATIOS)]
    wanted += [(shape, False) for shape in (*(shape_with(chain, ratio, among) for ratio in _RATIOS[:2]), *missed)]
    for shapes in (wanted, [(taken, True), (taken, False)]):
        found = []
        for shape, mild in dict.fromkeys(shapes):
            photo = noise(shape, mild=mild)
            if (shape, mild) not in outputs:
                outputs[shape, mild] = run(photo.pixels)
            found.append(sample_of(chain, photo, outputs[shape, mild], mild=mild))
        if any(found):
            return list(filter(None, found))
    return []


def is_bit_exact(run: Run, chain: Chain) -> bool:
    """Whether the integer model of some library gives every value of its resize on one image."""
    photo = noise(shape_with(chain, _RATIOS[0]), mild=False)
    if chain.unconfirmed or (sample := sample_of(chain, photo, run(photo.pixels), mild=False)) is None:
        return False
    walk = Walk.of(chain, photo)
    results = (predict_levels(model, walk.source.values, walk.at_resize.after.shape) for model, _ in integer_models(3))
    return not sample.slack and any(np.array_equal(cut_out(each, walk.part), sample.picture) for each in results)


def shape_with(chain: Chain, ratio: float, among: Sequence[Shape] = ()) -> Shape:
    """The one that the resize shrinks by the nearest to this ratio."""

    def distance(shape: Shape) -> float:
        return round(abs(log(min(ratios_at(chain.at_resize(shape))) / ratio)), 3)

    return min(among or NOISE_SHAPES, key=distance)


def fit_resize(
    chain: Chain, samples: Sequence[Sample], known: Sequence[Resize], run: Run | None, *, searches: bool = True
) -> ResizeFit:
    """Of the chain's last resize, only the grid has to be right.

    The search also tries the `known` ones, and with `run` it measures one. Without it the kernel stands.
    """
    attempts: list[ResizeFit] = []
    smallest = min(samples, key=lambda each: (not each.is_mild, each.photo.pixels.size + each.picture.size))
    if chain.resize.shrinking.arithmetic != PLAIN.arithmetic:  # a traced call has proposed it
        for variant in _variants(chain, samples):
            if (attempt := ResizeFit(variant, _explained(variant, samples))).share == 1:
                return _with_border_noted(attempt, samples)
            attempts.append(attempt)
        searches = searches and not any(each.share > _BUT_FOR_A_FEW_LINES for each in attempts)
    for resize in _proposals(chain, samples, known, run) if searches else _blurred_or_not(chain.resize):
        if searches and (rough := _explained(chain.with_step(resize), [smallest])) < _HOPELESS:
            attempts.append(ResizeFit(chain.with_step(resize), rough))  # it is as loose as any arithmetic already
            continue
        for variant in _variants(chain.with_step(resize), samples):
            tight = _with_arithmetic(variant, samples)
            attempts.append(ResizeFit(tight, _explained(tight, samples)))
            if attempts[-1].share == 1:
                return _with_border_noted(attempts[-1], samples)
    most = max(each.share for each in attempts)
    return _with_border_noted(next(each for each in attempts if each.share > most - 0.01), samples)


def _blurred_or_not(traced: Resize) -> Iterator[Resize]:
    """A blur before the call is not traced."""
    yield traced.but(model=None)
    if traced.shrinking.kernel == "linear" and not traced.shrinking.antialias:
        for cut in ("four_sigma", "three_sigma"):
            blurred = traced.shrinking._replace(smoothing=True, smoothing_cut=cut)
            yield Resize(blurred, blurred)


def _proposals(chain: Chain, samples: Sequence[Sample], known: Sequence[Resize], run: Run | None) -> Iterator[Resize]:
    """Each once, and the cheapest to find first. Where one convention does not serve, each direction gets its own."""
    shrunk = [each for each in samples if np.prod(ratios_at(_walk(chain, each).at_resize)) > 1]
    enlarged = [each for each in samples if not any(each is other for other in shrunk)]
    whole, *apart = (_geometries(chain, group, known) for group in (samples, shrunk, enlarged) if group)
    given = set[Resize]()

    def rounds() -> Iterator[tuple[Candidate, Candidate]]:
        for number, both in enumerate(whole):
            yield both, both
            if len(apart) == 2:
                yield next(apart[0]), next(apart[1])
            if number == 0 and chain.resize.shrinking.grid == "half_pixel":
                yield (canvas := _as_a_canvas(chain)), canvas
        yield from ((both, both) for both in (_rare_geometries(chain, samples, run) if run else ()))

    for pair in rounds():
        shrinking, enlarging = (each["uint8"]._replace(clip="none") for each in pair)
        if (resize := Resize(shrinking, enlarging)) not in given:
            given.add(resize)
            yield resize


def _as_a_canvas(chain: Chain) -> Candidate:
    """How Chromium draws without a GPU: bilinear, in sixteenths of a pixel. No search comes near enough to try that."""
    coarse = Placing(16, truncated=True)
    drawn = PLAIN._replace(growing_positions=coarse, shrinking_positions=coarse, arithmetic=precisions.LOOSEST_ROUNDED)
    return {"uint8": drawn._replace(recompute_scale=chain.resize.shrinking.recompute_scale)}


def _search_on(chain: Chain, samples: Sequence[Sample]) -> tuple[GeometrySearch, Candidate]:
    """With the candidate that is presumed: the chain's grid, as loose as any arithmetic that gives such values."""
    mild = [each for each in samples if each.is_mild] or samples
    used = [*mild, *(each for each in samples if not any(each.photo.shape == own.photo.shape for own in mild))]
    corners = [excerpt_of(_walk(chain, each), each.picture, _CORNER, in_the_middle=False) for each in used]
    glances = [
        excerpt_of(_walk(chain, each), each.picture, _GLANCE, in_the_middle=number < 2)
        for number, each in enumerate(mild[:3])
    ]
    in_floats = any(0 < each.slack < _HIDES_ROUNDING for each in samples)
    loosest = precisions.loosest_unrounded("float32", set()) if in_floats else precisions.LOOSEST_ROUNDED
    grid = chain.resize.shrinking
    return GeometrySearch(corners, glances, grid=grid), {
        "uint8": loosen(grid, Form(unit_range=False, arithmetic=loosest))
    }


def _geometries(chain: Chain, samples: Sequence[Sample], known: Sequence[Resize]) -> Iterator[Candidate]:
    """Three in turn: the best of the usual ones, the best of all that have a name, and that with further parts."""
    search, presumed = _search_on(chain, samples)
    form = Form(unit_range=False, arithmetic=presumed["uint8"].arithmetic)
    earlier = [{"uint8": loosen(each, form)} for resize in known for each in (resize.shrinking, resize.enlarging)]
    usual = (each for each in named_geometries() if each.kernel in _USUAL_KERNELS and each.border == _border_of(each))
    yield search.among(presumed, usual, earlier)[0]
    offered = [{"uint8": loosen(convention, form)} for _, convention in promises("uint8")]
    yield (closest := search.named(presumed, [*earlier, *offered])[0])
    yield next(iter(search.with_parts(closest)), closest)


def _rare_geometries(chain: Chain, samples: Sequence[Sample], run: Run) -> Iterator[Candidate]:
    search, presumed = _search_on(chain, samples)
    yield search.in_light(presumed)[0]
    rows = [_row_resizer(run, chain, shape_with(chain, ratio)) for ratio in _RATIOS_TO_MEASURE]
    like = InputImage.generated(Case((1, 1), (1, 1)), "uint8", 3)
    yield from search.measured(presumed, rows, like, in_levels=presumed["uint8"].arithmetic.rounding != "none")


def _row_resizer(run: Run, chain: Chain, shape: Shape) -> RowResizer:
    def resize(row: Image) -> tuple[Image, Floats] | None:
        photo = Photo(row.repeat(shape[0], axis=0))
        if (sample := sample_of(chain, photo, run(photo.pixels), mild=True)) is None:
            return None
        source = _walk(chain, sample).source.pixels
        return source[len(source) // 2].T, sample.picture[:, sample.picture.shape[1] // 2]

    walk = Walk.of(chain, Photo(np.empty((*shape, 3), np.uint8)))
    return RowResizer(shape[1], span_of(walk.convention, walk.at_resize.before, walk.part, 1), resize)


def _border_of(convention: Convention) -> BorderName:
    """The rule that its kernel usually comes with."""
    return "drop" if convention.antialias or convention.kernel in ("area", "cell_mean") else "clamp"


def _with_border_noted(attempt: ResizeFit, samples: Sequence[Sample]) -> ResizeFit:
    """Where the samples do not show the border rule, the usual one is presumed."""
    chain, resize = attempt.chain, attempt.chain.resize
    weights = [_walk(chain, each).prediction.weights for each in samples]
    shows = any(any(each.smoothing) or any(axis.reaches_outside for axis in each.axes) for each in weights)
    shrinking, enlarging = (
        each if shows else each._replace(border=_border_of(each)) for each in (resize.shrinking, resize.enlarging)
    )
    return attempt._replace(
        chain=chain.with_step(resize.but(shrinking=shrinking, enlarging=enlarging, shows_border=shows))
    )


def _walk(chain: Chain, sample: Sample, convention: Convention | None = None) -> Walk:
    walk = Walk.of(chain, sample.photo)
    return replace(walk, convention=convention or walk.convention, slack=sample.slack)


def _variants(chain: Chain, samples: Sequence[Sample]) -> Iterator[Chain]:
    """The plainest first. The others make grey last, or clip overshoot."""
    yield chain
    resize = chain.resize
    if grey := first_of(chain.steps, Grey):
        steps = [step for step in chain.steps if step is not grey]
        steps.insert(chain.resize_index, grey)
        yield replace(chain, steps=tuple(steps))
    overshoots = (_walk(chain, each).prediction.weights.gain > 1.001 for each in samples)
    if any(each.slack for each in samples) and any(overshoots):
        clipped = resize.shrinking._replace(clip="input_range"), resize.enlarging._replace(clip="input_range")
        yield from (chain.with_step(Resize(*clipped, clamps)) for clamps in (True, False))


def _with_arithmetic(chain: Chain, samples: Sequence[Sample]) -> Chain:
    resize, tight = chain.resize, {}
    for convention in dict.fromkeys((resize.shrinking, resize.enlarging)):
        own = [each for each in samples if _walk(chain, each).convention == convention]
        tight[convention] = _tightest(chain, convention, own)
    return chain.with_step(resize.but(shrinking=tight[resize.shrinking], enlarging=tight[resize.enlarging]))


def _tightest(chain: Chain, convention: Convention, samples: Sequence[Sample]) -> Convention:
    """The tightest arithmetic that leaves no more than a few rows or columns unexplained. Those are faults."""
    may_round = all(not each.slack or each.slack > _HIDES_ROUNDING for each in samples)
    may_round |= first_of(chain.steps[chain.resize_index :], Curve) is not None
    ladder = []
    if any(each.slack for each in samples):
        in_floats = convention._replace(arithmetic=precisions.loosest_unrounded("float32", set()))
        plain = precisions.ladder("float32", in_floats)[0]
        ladder += [convention._replace(arithmetic=each) for each in (plain, plain._replace(phase_steps=1024))]
    if may_round:
        for each in _rounded_ladder(chain, convention, samples):
            clip = "between_passes" if each.pass_rounding != "none" else convention.clip
            ladder.append(convention._replace(arithmetic=each, clip=clip))
    for rung in ladder:
        walks = [_walk(chain, each, rung) for each in samples]
        wrong_lines = max(map(_lines, map(_wrong, walks, samples)), default=0)
        if wrong_lines <= _STRAY_LINES and all(min(each.picture.shape[1:]) > 4 * wrong_lines for each in samples):
            outputs = [(walk.source, walk.prediction, each.picture) for walk, each in zip(walks, samples, strict=True)]
            if precisions.is_borne_out(rung, outputs):
                return rung
    return next((rung for rung in ladder if rung.arithmetic.pass_rounding != "none"), ladder[0])


def _rounded_ladder(chain: Chain, convention: Convention, samples: Sequence[Sample]) -> list[Arithmetic]:
    """The rungs with the samples' bias. One that only covers the bias with its bound would fail at exact weights."""
    rungs = precisions.ladder("uint8", convention._replace(arithmetic=precisions.LOOSEST_ROUNDED))
    telling = [each for each in samples if each.is_mild and each.picture.size >= _TELLS_BIAS]
    if not telling or first_of(chain.steps, Grey):
        return [rungs[0]._replace(pass_rounding="nearest", lost_levels=_OPENCV_LOSS), *rungs]
    gaps = (each.picture - _walk(chain, each, convention).picture() for each in telling)
    bias = min(float(gap[np.abs(gap) < 2].sum() / gap.size) for gap in gaps)
    if bias < -0.3:
        return [each for each in rungs if each.rounding == "truncate"]
    return [each for each in rungs if each.lost_levels] + rungs if bias < -0.04 else rungs


def _wrong(walk: Walk, sample: Sample) -> Mask:
    return unexplained(walk.source, walk.prediction, sample.picture)[0]


def _lines(wrong: Mask) -> int:
    """About how many rows and columns it takes to cover these pixels."""
    full = wrong.mean(axis=1) > 0.3
    rest = wrong[~full]
    return int(full.sum() + min(rest.any(axis=0).sum(), rest.any(axis=1).sum()))


def _explained(chain: Chain, samples: Sequence[Sample]) -> float:
    return min(1 - float(_wrong(_walk(chain, each), each).mean()) for each in samples)
