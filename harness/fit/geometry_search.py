"""The search for a resize's geometry: its grid, kernel, border rule and further parts, whatever its arithmetic.

A function's resize and a pipeline's are both found by it. Each candidate is as loose in its arithmetic as the presumed
one that a method is given.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from resizecheck.convention import Convention
from resizecheck.fit.geometries import PHASE_TABLES, REDUCTIONS, in_linear_light, named_geometries
from resizecheck.fit.measuring import RowResizer, measure_kernel
from resizecheck.fit.probes import Observation
from resizecheck.fit.scoring import Candidate, Score, score_of, shows_alpha
from resizecheck.fit.tightening import Form, loosen
from resizecheck.oracles.input_image import InputImage
from resizecheck.reference.borders import BORDERS

CLEARLY = 0.8
"""The factor by which one more part has to lower the error."""
_LIKELY, _FINALISTS = 100, 8
_CLOSE = 1e-5  # a mean error, as a share of the value range, that no other kernel is likely to improve on


class Depth(Enum):
    CHECK = auto()
    IDENTIFY = auto()
    """Every setting of every library is tried, and any cubic parameter. In a check that would excuse a mistyped one."""


@dataclass(frozen=True)
class GeometrySearch:
    observations: Sequence[Observation]
    screening: Sequence[Observation]
    """A few small ones. The first rules out most candidates."""
    depth: Depth = Depth.CHECK
    grid: Convention | None = None
    """If it is known where the outputs lie, a convention that puts them there."""

    def named(self, presumed: Candidate, others: Sequence[Candidate] = ()) -> tuple[Candidate, Score]:
        """The best of all known grids, kernels and border rules, of these others, and of a kernel measured before."""
        measured = _with_each_border(presumed) if any(each.measured for each in presumed.values()) else []
        return self.among(presumed, named_geometries(), [*others, *measured])

    def in_light(self, presumed: Candidate) -> tuple[Candidate, Score]:
        return self.among(presumed, in_linear_light())

    def with_parts(self, closest: Candidate) -> list[Candidate]:
        """With the integer reduction, or the table of phases, that brings it clearly closer. Empty if none does."""
        found, finest = [], one_for_each_case(self.observations)
        is_exact = all(c.kernel == "nearest" or (c.kernel == "linear" and not c.antialias) for c in closest.values())
        for options in (REDUCTIONS, [] if is_exact else PHASE_TABLES):
            candidates = [closest, *(with_fields(closest, **fields) for fields in options)]
            errors = [score_of(each, finest).error for each in candidates]
            if min(errors) < CLEARLY * errors[0]:
                found.append(closest := candidates[errors.index(min(errors))])
        return found[-1:]

    def measured(
        self, presumed: Candidate, rows: Sequence[RowResizer], like: InputImage, *, in_levels: bool
    ) -> Iterator[Candidate]:
        """Each kernel that is read from what becomes of these rows, with its best border rule."""
        for geometry in measure_kernel(rows, like, in_levels=in_levels):
            for candidate in self._on_grid([_like(presumed, geometry)]):
                options = _with_each_border(candidate)
                yield self._best(options[0], options, Depth.CHECK)[0]

    def among(
        self, presumed: Candidate, geometries: Iterable[Convention], others: Sequence[Candidate] = ()
    ) -> tuple[Candidate, Score]:
        candidates = self._on_grid([*(_like(presumed, each) for each in geometries), *others])
        return self._best(presumed, candidates or [presumed], self.depth)

    def _on_grid(self, candidates: list[Candidate]) -> list[Candidate]:
        if (known := self.grid) is None:
            return candidates
        wanted = known.grid.removesuffix("_symmetric"), known.nearest_mode
        kept = (each for each in candidates if all((c.grid, c.nearest_mode) == wanted for c in each.values()))
        return [with_fields(each, grid=known.grid, recompute_scale=known.recompute_scale) for each in kept]

    def _best(self, presumed: Candidate, candidates: list[Candidate], depth: Depth) -> tuple[Candidate, Score]:
        observations, screening = self.observations, self.screening
        if screening and all(seen.image.format.has_alpha for seen in screening):
            candidates = candidates + [with_fields(candidate, premultiplied=True) for candidate in candidates]
        distinct = {tuple(candidate.items()): candidate for candidate in candidates}.values()
        likely = sorted(enumerate(distinct), key=lambda each: score_of(each[1], screening[:1]))[:_LIKELY]
        finalists = sorted(likely, key=lambda each: (score_of(each[1], screening), each[0]))[:_FINALISTS]
        best, score = min(((c, score_of(c, observations)) for _, c in finalists), key=lambda pair: pair[1])
        if depth is Depth.IDENTIFY and score.error > _CLOSE * len(observations):
            cubic = self._best_cubic(best)
            cubic_score = score_of(cubic, observations)
            if cubic_score < Score(score.misses, 0.9 * score.error):
                best, score = cubic, cubic_score
        refinements = (("grid", "pytorch_half_pixel"), ("clip", "input_range"), ("unchanged", "copy_image"))
        for name, value in (*refinements, ("unchanged", "copy_axis"), ("premultiplied", True)):
            refined = with_fields(best, **{name: value})
            if score.misses and (refined_score := score_of(refined, observations)).misses < score.misses:
                best, score = refined, refined_score
        if any(each.premultiplied for each in best.values()) and not shows_alpha(best, observations):
            best = with_fields(best, premultiplied=False)
            score = score_of(best, observations)
        # Where the images cannot tell two border rules apart, the presumed one stands.
        kept = {dtype: convention._replace(border=presumed[dtype].border) for dtype, convention in best.items()}
        return kept if score_of(kept, observations) <= score else best, score

    def _best_cubic(self, candidate: Candidate) -> Candidate:
        """The cubic kernel's parameter, by narrowing in on the least error."""

        def error(a: float) -> float:
            return score_of(with_fields(candidate, kernel="cubic", cubic_coeff_a=a), self.screening).error

        best = -0.75
        for step in (0.25, 0.05, 0.01, 0.002, 0.001):
            best = min((round(best + step * away, 3) for away in range(-5, 6)), key=error)
        return with_fields(candidate, kernel="cubic", cubic_coeff_a=best)


def with_fields(candidate: Candidate, **fields: Any) -> Candidate:
    return {dtype: convention._replace(**fields) for dtype, convention in candidate.items()}


def one_for_each_case(observations: Sequence[Observation]) -> list[Observation]:
    """For each case, the observation with the finest dtype."""
    ordered = sorted(observations, key=lambda seen: (seen.image.saturation is None, seen.image.channels))
    return list({seen.image.case: seen for seen in ordered}.values())


def _like(presumed: Candidate, geometry: Convention) -> Candidate:
    return {dtype: loosen(geometry, Form(each.unit_range, each.arithmetic)) for dtype, each in presumed.items()}


def _with_each_border(candidate: Candidate) -> list[Candidate]:
    return [with_fields(candidate, border=border) for border in BORDERS if border != "cutoff"]
