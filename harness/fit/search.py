"""The one convention that best describes a function which promises none.

One geometry has to serve all sizes and dtypes: fitted case by case, something would explain any tiny image. So the
function is also called on 27 fixed sizes of up to 90 pixels and on one long row. One that always returns one size is
fitted on the cases that have that size.

1. In `compare` it is presumed to mean what the other resizer means.
2. If it does not fit that, every known grid, kernel and border rule is tried. The best replaces the presumed one if it
   explains more, and more than half, of the images. Cubic kernels are tried with a = -0.5, -0.6, -0.75 and -1, and in
   `identify` with any.
3. If it has imported a library, and one of that library's calls explains more, it gets that call's convention,
   arithmetic and known bugs.
4. The parts of real resizers are tried: an integer reduction first, positions rounded to a table of 4 to 1,024 phases,
   a step of 16 fractional bits, and linear light by the sRGB curve or a gamma of 2.2. Nearest and plain linear need no
   table, so there coarse positions are just wrong picks or coarse weights, and are judged as such.
5. The common mistakes are tried, such as a gain, a repeated row or a grid that is measured from its outputs. Then its
   kernel is measured, and the same mistakes are tried with that. A mistake names a bug, and excuses nothing.
6. Its arithmetic is the tightest real one that explains the middle of the images: floats, or for integers fixed-point
   weights of 16, 14, 11 or 8 bits, rounding between passes, or truncation. Weights of under 14 bits count only if
   rounding the reference's weights so predicts the errors, or if a kernel of a few taps makes them cost a fraction of a
   level. On 16-bit integers their error also has to shrink on faint images. In 32- and 64-bit types an error smaller
   than float32's is `rounding`. A coarser dtype than the input's counts only if over a quarter of the outputs have it.
   Beside a measured kernel, rounding between passes also counts if it predicts the errors. Doubling a length by
   averages of pairs, each rounded up, counts for the outputs that it gives exactly.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from resizecheck.base.arrays import Floats, Image
from resizecheck.cases import Case
from resizecheck.convention import Arithmetic, Convention
from resizecheck.fit.geometries import COARSE_STEPS
from resizecheck.fit.geometry_search import CLEARLY, Depth, GeometrySearch, one_for_each_case, with_fields
from resizecheck.fit.measuring import RowResizer
from resizecheck.fit.near_misses import Diagnosis, Missed, find_near_miss, near_miss_of_unnamed
from resizecheck.fit.precisions import IN_LEVELS
from resizecheck.fit.probes import LONG_PROBE, SCREENED, ImageCall, Observation
from resizecheck.fit.scoring import Candidate, Score, missed_by, score_of
from resizecheck.fit.tightening import (
    GROSS_ERROR,
    Form,
    for_diagnosis,
    is_rescaled,
    loose_arithmetic,
    loosen,
    middle_error,
    tighten,
    with_exact_copies,
)
from resizecheck.fit.wrappers import OracleFor, wrapped_call
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.named_convention import ConventionOracle
from resizecheck.oracles.near_misses import NearMiss
from resizecheck.reference.grids import Span

_FEW_MISSES = 0.1  # of the images: as many as a fault on some sizes spoils
_WIDTHS = ((58, 127), (82, 113), (122, 53), (158, 109), (214, 67))  # on which a kernel is measured
_HEIGHT = 33  # all rows are alike there, and no border rule reaches the middle one


class Fit(NamedTuple):
    conventions: Candidate
    is_close: bool
    """They come close on most images. Otherwise they are only what was presumed, and say nothing of the function."""
    near_miss: NearMiss | None = None
    closest: Convention | None = None
    """For a function that nothing explains."""
    wraps: int | None = None
    """The number of the library call whose oracle explains it best, if one does."""


def fit(
    usable: Sequence[Observation],
    presumed: Candidate,
    bundled: Sequence[Candidate],
    depth: Depth,
    call: ImageCall,
    imported: Sequence[OracleFor] = (),
) -> Fit:
    """The presumed convention unless another one explains more; `bundled` are the libraries' promises.

    The outputs all have the size that was asked for. If no named kernel explains them, `call` is used to measure one.
    `imported` are the calls that the function may be a wrapper of.
    """
    by_dtype = {dtype: [seen for seen in usable if seen.image.dtype == dtype] for dtype in presumed}
    forms = {dtype: Form(is_rescaled(seen), loose_arithmetic(dtype, seen)) for dtype, seen in by_dtype.items()}

    search = GeometrySearch(usable, _screening(usable), depth)

    def loosened(candidate: Candidate) -> Candidate:
        return {dtype: loosen(candidate[dtype], forms[dtype]) for dtype in presumed}

    def few_are_missed(found: Fit) -> bool:
        return found.is_close and score_of(found.conventions, usable).misses <= _FEW_MISSES * len(usable)

    best = closest = loosened(presumed)
    if (before := score_of(best, usable)).misses:
        closest, score = search.named(loosened(presumed), list(map(loosened, bundled)))
        # One that leaves most of the run unexplained is no better a guess than the presumed one, unless far nearer.
        best = closest if score.misses < min(before.misses, len(usable) / 2) or score.error < before.error / 2 else best
    best = _with_coarse_step(best, usable, call)
    named = _tightened(best, by_dtype, bundled, call)
    missed = missed_by(named.conventions, usable)
    wrapped = wrapped_call(usable, imported, best, len(missed)) if missed else None
    fewest = wrapped.misses if wrapped else len(missed)
    for refined in (_tightened(each, by_dtype, [], call) for each in (search.with_parts(closest) if fewest else ())):
        if few_are_missed(refined) and score_of(refined.conventions, usable).misses < fewest / 4:
            return refined
    if wrapped:
        own = {dtype: with_exact_copies(each, by_dtype[dtype]) for dtype, each in wrapped.conventions.items()}
        return Fit({**named.conventions, **own}, is_close=True, wraps=wrapped.number)
    if len(missed) <= _FEW_MISSES * len(usable):
        return named
    if near := _either_way_with_alpha(find_near_miss, named, [closest, best], usable):
        return _tightened(loosened(near[0]), by_dtype, bundled, call)._replace(near_miss=near[1])
    in_light, score = search.in_light(loosened(presumed))
    if few_are_missed(found := _tightened(in_light, by_dtype, [], call)):
        return found
    if score.error < score_of(closest, usable).error / 2:
        closest, named = in_light, _with_near_miss(found, in_light, usable)
        if named.near_miss:
            return named
    dtype = min((each for each in by_dtype if by_dtype[each]), key=_coarseness)
    improved: list[tuple[Score, Fit, Candidate]] = []
    rows = [_row_resizer(call, best[dtype], *each) for each in _WIDTHS]
    like = by_dtype[dtype][-1].image
    for loose in search.measured(best, rows, like, in_levels=dtype in IN_LEVELS):
        measured = _tightened(loose, by_dtype, [], call)
        score = score_of(measured.conventions, usable)
        if measured.is_close and score < score_of(named.conventions, usable):
            if few_are_missed(measured):
                return measured
            improved.append((score, measured, loose))  # another curve of light may do better
    found = named._replace(closest=closest[dtype])
    if improved:
        _, measured, loose = min(improved, key=lambda each: each[0])
        found = _with_near_miss(measured, loose, usable)
    unnamed = partial(near_miss_of_unnamed, rows=rows, like=like)
    if found.near_miss or not (near := _either_way_with_alpha(unnamed, named, [closest], usable)):
        return found
    return _tightened(loosened(near[0]), by_dtype, [], call)._replace(near_miss=near[1])


def _screening(observations: Sequence[Observation]) -> list[Observation]:
    ordered = one_for_each_case(observations)
    screening = [seen for seen in ordered if seen.image.case in SCREENED]
    return screening or sorted(ordered, key=lambda seen: seen.image.case.pixels)[-4:]


def _either_way_with_alpha(
    find: Callable[[Missed, Sequence[Candidate]], Diagnosis | None],
    named: Fit,
    likely: Sequence[Candidate],
    observations: Sequence[Observation],
) -> Diagnosis | None:
    """Weighting by alpha makes any error smaller, so a convention that does not fit may have it for that alone."""
    found = []
    for weighted in sorted({False, *(convention.premultiplied for each in likely for convention in each.values())}):
        missed = missed_by(with_fields(named.conventions, premultiplied=weighted), observations)
        if near := find(missed, [for_diagnosis(with_fields(each, premultiplied=weighted)) for each in likely]):
            found.append((sum(not near[1].explains(*each) for each in missed), near))
    return min(found, key=lambda each: each[0])[1] if found else None


def _with_near_miss(found: Fit, loose: Candidate, observations: Sequence[Observation]) -> Fit:
    near = find_near_miss(missed_by(found.conventions, observations), [for_diagnosis(loose)])
    keeps_kernel = near and all(each.kernel == loose[dtype].kernel for dtype, each in near[0].items())
    return found._replace(near_miss=near[1]) if near and keeps_kernel else found


def _with_coarse_step(loose: Candidate, observations: Sequence[Observation], call: ImageCall) -> Candidate:
    """A step in fixed point shows plainly only on a long axis."""
    like = [seen.image for seen in one_for_each_case(observations)[-1:]]
    images = [InputImage.generated(LONG_PROBE, each.dtype, each.channels) for each in like]
    long = [Observation(image, output) for image in images if (output := call(image)) is not None]
    plain, *others = (
        score_of(each, long) for each in (loose, *(with_fields(loose, **fields) for fields in COARSE_STEPS))
    )
    best = min(others)
    is_better = not best.misses and (plain.misses or best.error < CLEARLY * plain.error)
    return with_fields(loose, **COARSE_STEPS[others.index(best)]) if is_better else loose


def _coarseness(dtype: str) -> tuple[bool, ...]:
    return dtype not in ("float32", "float64"), dtype != "uint16", dtype != "uint8"


def _row_resizer(call: ImageCall, loose: Convention, old: int, new: int) -> RowResizer:
    oracle = ConventionOracle(loose._replace(premultiplied=False))

    def resize(row: Image) -> tuple[Image, Floats] | None:
        output = call(image := InputImage(Case((_HEIGHT, old), (_HEIGHT, new)), row.repeat(_HEIGHT, axis=0)))
        return None if output is None else (row[0].T, oracle.read(image, output)[:, _HEIGHT // 2])

    return RowResizer(old, Span.of(old, new), resize)


def _tightened(
    best: Candidate, by_dtype: Mapping[str, Sequence[Observation]], bundled: Sequence[Candidate], call: ImageCall
) -> Fit:
    fitted: dict[str, Convention] = {}
    usable = [seen for each in by_dtype.values() for seen in each]
    # Floats first: a weight table shows plainly there, and is then the integers' too.
    for dtype in sorted(best, key=lambda dtype: dtype != "float32"):
        like = [each[dtype].arithmetic for each in bundled if each[dtype].kernel == best[dtype].kernel]
        shown = fitted["float32"].arithmetic if "float32" in fitted else Arithmetic()
        tight = tighten(best[dtype], dtype, by_dtype[dtype], like, shown, call)
        fitted[dtype] = with_exact_copies(tight, by_dtype[dtype])
    close = sum(middle_error(best[seen.image.dtype], seen) <= GROSS_ERROR for seen in usable)
    return Fit({dtype: fitted[dtype] for dtype in best}, close > len(usable) / 2)
