"""The one convention that best describes a function which promises none.

One geometry has to serve all sizes and dtypes: fitted case by case, something would explain any tiny image.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from resizecheck.base.arrays import Floats, Image
from resizecheck.base.verdicts import Verdict
from resizecheck.cases import Case
from resizecheck.cases.dtypes import integer_limits
from resizecheck.convention import DOUBLE, Arithmetic, Convention
from resizecheck.fit import precisions
from resizecheck.fit.geometries import COARSE_STEPS, PHASE_TABLES, REDUCTIONS, in_linear_light, named_geometries
from resizecheck.fit.measuring import measure_kernel
from resizecheck.fit.near_misses import Missed, find_near_miss
from resizecheck.fit.probes import LONG_PROBE, SCREENED, Observation
from resizecheck.fit.wrappers import OracleFor, wrapped_call
from resizecheck.oracles.differences import measure
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.matching import match, unexplained
from resizecheck.oracles.misbehaviours import Misreads
from resizecheck.oracles.named_convention import ConventionOracle
from resizecheck.oracles.near_misses import NearMiss
from resizecheck.oracles.prediction import Prediction
from resizecheck.reference.borders import BORDERS

Candidate = Mapping[str, Convention]
"""A convention for each dtype."""
Call = Callable[[InputImage], Image | None]
"""The function's output, if it gives one of the right shape."""

_LIKELY, _FINALISTS = 100, 8
_CLOSE = 1e-5  # a mean error, as a share of the value range, that no other kernel is likely to improve on
_CLEARLY = 0.8  # the factor by which one more part has to lower the error
_FEW_MISSES = 0.1  # of the images: as many as a fault on some sizes spoils
_STRAY_SHARE = 0.05  # arithmetic shows on most images; what fewer show is a fault, and must not loosen the bound
_GROSS_ERROR = 0.03  # of the value range: beyond any arithmetic, so it says nothing about which one is used
_MEAN_SHIFT = 0.1  # of the maximum: more than picking some pixels and leaving others usually moves it


class Depth(Enum):
    CHECK = auto()
    IDENTIFY = auto()
    """Every setting of every library is tried, and any cubic parameter. In a check that would excuse a mistyped one."""


class _Form(NamedTuple):
    """How a function returns its values."""

    unit_range: bool
    arithmetic: Arithmetic


class _Score(NamedTuple):
    """Smaller is better."""

    misses: int
    error: float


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
    call: Call,
    imported: Sequence[OracleFor] = (),
) -> Fit:
    """The presumed convention unless another one explains more; `bundled` are the libraries' promises.

    The outputs all have the size that was asked for. If no named kernel explains them, `call` is used to measure one.
    `imported` are the calls that the function may be a wrapper of.
    """
    by_dtype = {dtype: [seen for seen in usable if seen.image.dtype == dtype] for dtype in presumed}
    forms = {dtype: _Form(_is_rescaled(seen), _loose_arithmetic(dtype, seen)) for dtype, seen in by_dtype.items()}

    def loosened(candidate: Candidate) -> Candidate:
        return {dtype: _loosen(candidate[dtype], forms[dtype]) for dtype in presumed}

    def searched(geometries: Iterable[Convention], *more: Candidate) -> tuple[Candidate, _Score]:
        candidates = [*(dict.fromkeys(presumed, geometry) for geometry in geometries), *more]
        return _search(loosened(presumed), list(map(loosened, candidates)), usable, depth)

    def few_are_missed(found: Fit) -> bool:
        return found.is_close and _score(found.conventions, usable).misses <= _FEW_MISSES * len(usable)

    best = closest = loosened(presumed)
    if (before := _score(best, usable)).misses:
        measured_before = [each for each in _with_each_border(presumed) if any(c.measured for c in each.values())]
        closest, score = searched(named_geometries(), *bundled, *measured_before)
        # One that leaves most of the run unexplained is no better a guess than the presumed one, unless far nearer.
        best = closest if score.misses < min(before.misses, len(usable) / 2) or score.error < before.error / 2 else best
    best = _with_coarse_step(best, usable, call)
    named = _tightened(best, by_dtype, bundled)
    missed = _missed(named.conventions, usable)
    if missed and (wrapped := wrapped_call(usable, imported, len(missed))):
        return Fit({**named.conventions, **wrapped[1]}, is_close=True, wraps=wrapped[0])
    if missed:
        refined = min(
            (_tightened(each, by_dtype, []) for each in _with_parts(closest, usable)),
            key=lambda each: _score(each.conventions, usable),
            default=named,
        )
        if few_are_missed(refined) and _score(refined.conventions, usable).misses < len(missed) / 4:
            return refined
    if len(missed) <= _FEW_MISSES * len(usable):
        return named
    if near := find_near_miss(missed, [_for_diagnosis(each) for each in (closest, best)]):
        return _tightened(loosened(near[0]), by_dtype, bundled)._replace(near_miss=near[1])
    if few_are_missed(in_light := _tightened(searched(in_linear_light())[0], by_dtype, [])):
        return in_light
    dtype = min((each for each in by_dtype if by_dtype[each]), key=_coarseness)
    for geometry in _measured(call, by_dtype[dtype], best[dtype]):
        options = [loosened(each) for each in _with_each_border(dict.fromkeys(presumed, geometry))]
        geometric = _search(options[0], options, usable, Depth.CHECK)[0]
        measured = _tightened(geometric, by_dtype, [])
        if measured.is_close and _score(measured.conventions, usable) < _score(named.conventions, usable):
            missed = _missed(measured.conventions, usable)
            near = find_near_miss(missed, [_for_diagnosis(geometric)]) if not few_are_missed(measured) else None
            return measured._replace(near_miss=near[1] if near and not near[1].grid else None)
    return named._replace(closest=closest[dtype])


def _with_parts(closest: Candidate, observations: Sequence[Observation]) -> list[Candidate]:
    """With the integer reduction, or the table of phases, that brings it clearly closer."""
    found = []
    for options in (REDUCTIONS, PHASE_TABLES):
        finest = _one_for_each_case(observations)
        candidates = [closest, *(_with(closest, **fields) for fields in options)]
        errors = [_score(each, finest).error for each in candidates]
        if min(errors) < _CLEARLY * errors[0]:
            found.append(closest := candidates[errors.index(min(errors))])
    return found[-1:]


def _with_coarse_step(loose: Candidate, observations: Sequence[Observation], call: Call) -> Candidate:
    """A step in fixed point shows plainly only on a long axis."""
    like = [seen.image for seen in _one_for_each_case(observations)[-1:]]
    images = [InputImage.generated(LONG_PROBE, each.dtype, each.channels) for each in like]
    long = [Observation(image, output) for image in images if (output := call(image)) is not None]
    plain, *others = (_score(each, long) for each in (loose, *(_with(loose, **fields) for fields in COARSE_STEPS)))
    best = min(others)
    is_better = not best.misses and (plain.misses or best.error < _CLEARLY * plain.error)
    return _with(loose, **COARSE_STEPS[others.index(best)]) if is_better else loose


def _one_for_each_case(observations: Sequence[Observation]) -> list[Observation]:
    """That with the finest dtype."""
    ordered = sorted(observations, key=lambda seen: (seen.image.saturation is None, seen.image.channels))
    return list({seen.image.case: seen for seen in ordered}.values())


def _coarseness(dtype: str) -> tuple[bool, ...]:
    return dtype not in ("float32", "float64"), dtype != "uint16", dtype != "uint8"


def _missed(candidate: Candidate, observations: Sequence[Observation]) -> Missed:
    seen = ((image, *_predicted(candidate[image.dtype], image, output)) for image, output in observations)
    return [(image, actual) for image, prediction, actual in seen if match(image, prediction, actual) is None]


def _for_diagnosis(loose: Candidate) -> Candidate:
    """Floats lose their weight table, whose bound would hide a small mistake."""
    return {dtype: each._replace(arithmetic=_with_tables(each.arithmetic, ())) for dtype, each in loose.items()}


def _with_each_border(candidate: Candidate) -> list[Candidate]:
    return [_with(candidate, border=border) for border in BORDERS if border != "cutoff"]


def _measured(call: Call, observations: Sequence[Observation], loose: Convention) -> Iterator[Convention]:
    """On images of the kind that it is known to take."""
    like, oracle = observations[-1].image, ConventionOracle(loose._replace(premultiplied=False))

    def resize(case: Case, pixels: Image) -> Floats | None:
        output = call(image := InputImage(case, pixels))
        return None if output is None else oracle.read(image, output)

    return measure_kernel(resize, like.dtype, like.channels, like.limits[1])


def _tightened(best: Candidate, by_dtype: Mapping[str, Sequence[Observation]], bundled: Sequence[Candidate]) -> Fit:
    fitted: dict[str, Convention] = {}
    usable = [seen for each in by_dtype.values() for seen in each]
    # Floats first: a weight table shows plainly there, and is then the integers' too.
    for dtype in sorted(best, key=lambda dtype: dtype != "float32"):
        like = [each[dtype].arithmetic for each in bundled if each[dtype].kernel == best[dtype].kernel]
        shown = fitted["float32"].arithmetic if "float32" in fitted else Arithmetic()
        fitted[dtype] = _tighten(best[dtype], dtype, by_dtype[dtype], like, shown)
    close = sum(_middle_error(best[seen.image.dtype], seen) <= _GROSS_ERROR for seen in usable)
    return Fit({dtype: fitted[dtype] for dtype in best}, close > len(usable) / 2)


def _search(
    presumed: Candidate, candidates: list[Candidate], observations: Sequence[Observation], depth: Depth
) -> tuple[Candidate, _Score]:
    ordered = _one_for_each_case(observations)
    screening = [seen for seen in ordered if seen.image.case in SCREENED]
    screening = screening or sorted(ordered, key=lambda seen: seen.image.case.pixels)[-4:]
    if screening and all(seen.image.format.has_alpha for seen in screening):
        candidates = candidates + [_with(candidate, premultiplied=True) for candidate in candidates]
    distinct = {tuple(candidate.items()): candidate for candidate in candidates}.values()
    # One image with both a growing and a shrinking axis rules out most of them.
    likely = sorted(enumerate(distinct), key=lambda each: _score(each[1], screening[:1]))[:_LIKELY]
    finalists = sorted(likely, key=lambda each: (_score(each[1], screening), each[0]))[:_FINALISTS]
    best, score = min(((c, _score(c, observations)) for _, c in finalists), key=lambda pair: pair[1])
    if depth is Depth.IDENTIFY and score.error > _CLOSE * len(observations):
        cubic = _best_cubic(best, screening)
        cubic_score = _score(cubic, observations)
        if cubic_score < _Score(score.misses, 0.9 * score.error):
            best, score = cubic, cubic_score
    refinements = (("grid", "pytorch_half_pixel"), ("clip", "input_range"), ("unchanged", "copy_image"))
    for name, value in (*refinements, ("unchanged", "copy_axis"), ("premultiplied", True)):
        refined = _with(best, **{name: value})
        if (refined_score := _score(refined, observations)).misses < score.misses:
            best, score = refined, refined_score
    # Where the images cannot tell two border rules apart, the presumed one stands.
    kept = {dtype: convention._replace(border=presumed[dtype].border) for dtype, convention in best.items()}
    return kept if _score(kept, observations) <= score else best, score


def _with(candidate: Candidate, **fields: Any) -> Candidate:
    return {dtype: convention._replace(**fields) for dtype, convention in candidate.items()}


def _best_cubic(candidate: Candidate, observations: Sequence[Observation]) -> Candidate:
    """The cubic kernel's parameter, by narrowing in on the least error."""
    best = -0.75
    for step in (0.25, 0.05, 0.01, 0.002, 0.001):
        near = (round(best + step * away, 3) for away in range(-5, 6))
        best = min(near, key=lambda a: _score(_with(candidate, kernel="cubic", cubic_coeff_a=a), observations).error)
    return _with(candidate, kernel="cubic", cubic_coeff_a=best)


def _single(pixels: Image) -> Image:
    return pixels.astype(np.float32)


def _predicted(convention: Convention, image: InputImage, output: Image) -> tuple[Prediction, Floats]:
    """With the output's values."""
    oracle = ConventionOracle(convention)
    return oracle.predict(image.case, output.shape[:2]), oracle.read(image, output)


def _score(candidate: Candidate, observations: Sequence[Observation]) -> _Score:
    misses, error = 0, 0.0
    for image, output in observations:
        convention = candidate[image.dtype]
        prediction, actual = _predicted(convention, image, output)
        if prediction.weights.only_picks and image.pixels.itemsize >= 4 and image.dtype != "float32":
            # Whether low bits come through is for the verdict to say, and must not pass for another geometry.
            prediction, actual = Misreads(prediction, _single), _single(actual).astype(np.float64)
        found = match(image, prediction, actual)
        difference = found.difference if found else measure(actual, prediction.plainest_values(image))
        misses += found is None
        if not found or found.verdict is not Verdict.TIE:
            error += float(np.nan_to_num(difference.absolute, posinf=0)) / difference.values / image.limits[1]
    # Conventions that differ only by float64 noise keep the order in which they were listed.
    return _Score(misses, round(error, 9))


def _is_rescaled(observations: Sequence[Observation]) -> bool:
    """Whether integers come back as floats divided by their type's maximum. A resize keeps an image's mean."""
    bright = [seen for seen in observations if seen.image.saturation and seen.image.extent[1] > 100]
    if not bright or any(seen.output.dtype.kind != "f" or (seen.output > 2).any() for seen in bright):
        return False
    shifts = [seen.output.mean(dtype=float) - seen.image.pixels.mean() / seen.image.limits[1] for seen in bright]
    return bool(np.median(np.abs(shifts)) < _MEAN_SHIFT) and any(np.ptp(seen.output) for seen in bright)


def _loose_arithmetic(dtype: str, observations: Sequence[Observation]) -> Arithmetic:
    """Loose enough for any honest implementation that returns such outputs."""
    limits = integer_limits(dtype)
    scale = limits[1] if limits and _is_rescaled(observations) else 0
    levels = (seen.output.astype(np.float64) * (scale or 1) for seen in observations[:8])
    whole = limits and scale < 2**16 and all(np.abs(each - np.rint(each)).max() <= 2e-7 * scale for each in levels)
    returned = {seen.output.dtype.name for seen in observations}
    return precisions.LOOSEST_ROUNDED if whole and observations else precisions.loosest_unrounded(dtype, returned)


def _loosen(convention: Convention, form: _Form) -> Convention:
    """The geometry alone, with every choice left open."""
    may_clip = form.arithmetic.rounding != "none" and convention.clip != "input_range"
    clip = "between_passes" if may_clip else "none" if convention.clip == "white_between_passes" else convention.clip
    return convention._replace(ties="either", size_rule=None, clip=clip, output="any", **form._asdict())


def _with_tables(arithmetic: Arithmetic, others: Sequence[Arithmetic]) -> Arithmetic:
    phase_steps = min((each.phase_steps for each in others if each.phase_steps), default=None)
    table_steps = min((each.table_steps for each in others if each.table_steps), default=None)
    return arithmetic._replace(phase_steps=phase_steps, table_steps=table_steps)


def _tighten(
    loose: Convention, dtype: str, observations: Sequence[Observation], bundled: list[Arithmetic], shown: Arithmetic
) -> Convention:
    """The tightest arithmetic that explains the middle of the images, where no border rule acts."""
    if not observations:  # so there is no bound but the dtype's own
        return loose._replace(arithmetic=DOUBLE)
    ladder = [_with_tables(rung, [shown]) for rung in precisions.ladder(dtype, loose)]
    after = next(number for number, rung in enumerate(ladder) if rung.position == "float32")
    ladder.insert(after + 1, _with_tables(ladder[after], bundled))
    large = [seen for seen in observations if min(seen.output.shape[:2]) >= 8]
    large = [seen for seen in large if _middle_error(loose, seen) <= _GROSS_ERROR]
    for arithmetic in ladder:
        clip = "none" if loose.clip == "between_passes" and arithmetic.pass_rounding == "none" else loose.clip
        level = loose._replace(arithmetic=arithmetic, clip=clip)
        if sum(_middle_error(level, seen) > 0 for seen in large) <= _STRAY_SHARE * len(large):
            return level
    return loose._replace(arithmetic=precisions.ordinary(dtype, loose))


def _middle_error(convention: Convention, seen: Observation) -> float:
    """The largest unexplained error in the middle half of the image, as a share of the value range."""
    image, (height, width) = seen.image, seen.output.shape[:2]
    prediction, actual = _predicted(convention, image, seen.output)
    wrong, expected = unexplained(image, prediction, actual)
    errors = np.where(wrong, np.nan_to_num(np.abs(actual - expected).max(axis=0), nan=np.inf), 0)
    middle = errors[height // 4 : height - height // 4, width // 4 : width - width // 4]
    return float(middle.max()) / image.limits[1]
