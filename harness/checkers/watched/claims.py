"""What a program's author should know of its resizes. Each claim, and its replacement, is run on the sizes seen."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from resizecheck.adapters import registry
from resizecheck.base.verdicts import FAILURES, Verdict, severity
from resizecheck.cases import Case
from resizecheck.cases.dtypes import FLOATS
from resizecheck.checkers.watched.trials import Outcome, Trials
from resizecheck.checkers.watched.uses import MOST_CHANNELS, Use, in_levels, spread
from resizecheck.ledger import LEDGER
from resizecheck.oracles.input_image import InputFormat
from resizecheck.reports.text import error
from resizecheck.resizers.library_call import LibraryCall
from resizecheck.resizers.resizer import Resizer
from resizecheck.resizers.screening import Screen, settings
from resizecheck.resizers.subject import NEWEST, Subject
from resizecheck.results import Claim, Concern

_CASES, _PIXELS = 8, 15_000_000  # for each comparison
_LEAST_OFFSET = 0.3  # the two pixels that are nearest to a position can be 0.25 from it, when shrinking by 2
_LIKE_SIZES = 1.2  # a model's input is often resized to 256 and then cropped to 224
_QUICK_TO_IMPORT = ("pillow", "opencv")
_AVERAGING = ("area", "cell_mean", "box")
_ONE_CHANNEL = "[:, :, None]"
_CONVENTIONS = {bug.key for bug in LEDGER if bug.is_a_convention}

Outcomes = Mapping[Use, Mapping[Case, Outcome]]


class Claims:
    def __init__(self, trials: Trials, outcomes: Outcomes, pinned: Sequence[Use]) -> None:
        """`outcomes` has this run's calls. `pinned` has those of the project's other programs."""
        self._trials, self._outcomes = trials, outcomes
        self._uses = [*outcomes, *(each for each in pinned if each.counts)]

    def found(self) -> list[Claim]:
        """One of each concern for a line and resizer, the gravest first."""
        claims: dict[tuple[str, str, str], Claim] = {}
        for claim in self._each():
            claims.setdefault((claim.concern, claim.source, claim.name), claim)
        return sorted(claims.values(), key=lambda claim: list(Concern).index(Concern(claim.concern)))

    def _each(self) -> Iterator[Claim]:
        for use in self._uses:
            others = [other for other in self._uses if other is not use and {use, other} & self._outcomes.keys()]
            others.sort(key=lambda other: (other.line.file != use.line.file, abs(other.line.number - use.line.number)))
            offset = next(filter(None, (self._mask_offset(use, other) for other in others)), None)
            aliasing = next(filter(None, (self._antialiasing(use, other) for other in others)), None)
            yield from filter(None, (offset, aliasing))
            if use in self._outcomes:
                yield from filter(
                    None, (self._misplaced_flag(use), self._bugs(use, has_offset_claim=offset is not None))
                )

    def _bugs(self, use: Use, *, has_offset_claim: bool) -> Claim | None:
        outcomes, subject = self._outcomes[use], self._subject(use)
        failed = {case: each for case, each in outcomes.items() if each.verdict in FAILURES}
        new = {case: each for case, each in failed.items() if not each.known_bugs}
        if has_offset_claim:  # which says the same
            failed = {case: each for case, each in failed.items() if set(each.known_bugs) - _CONVENTIONS}
        if not (subject and (hit := new or failed)):
            return None
        # The calls on sizes that were not checked are taken to be like those on the rarest that were.
        rare = [case for case in outcomes if use.counts[case] == min(use.counts[each] for each in outcomes)]
        unchecked = use.count - sum(use.counts[case] for case in outcomes)
        calls = sum(use.counts[case] for case in hit) + unchecked * sum(case in hit for case in rare) / len(rare)
        share = f"{'about ' if unchecked else ''}{_percent(calls / use.count)} of its calls"
        first = min(hit, key=lambda case: (-use.counts[case], case.pixels))
        cause = Counter(each.cause for each in hit.values()).most_common(1)[0][0].removeprefix("known bug: ")
        what = "has a fault that no known bug explains," if new else "hits a known bug"
        text = f"{use.line} {what} on {share}, such as {first}: {cause}."
        if use.dtype not in ("uint8", *FLOATS):
            text += f" That is with values over the whole range of {use.dtype}."
        better = self._replacement(use, self._promising_the_same(use, subject))
        return self._claim(Concern.NEW_BUG if new else Concern.KNOWN_BUG, use, text, better)

    def _misplaced_flag(self, use: Use) -> Claim | None:
        subject, meant = self._subject(use), use.meant and self._trials.subject(use.meant)
        if not (subject and meant):
            return None
        row = self._trials.compared(subject, meant, use.selection(spread(use.cases, _CASES, _PIXELS)))
        if row.verdict in (Verdict.EXACT, Verdict.UNSUPPORTED):
            return None
        text = f"{use.line} passes its flag where dst or fx goes, so it gets {use.name} and not {_name(meant)}: "
        text += f"up to {error(in_levels(row.largest_error, use.dtype))} levels apart."
        others = self._promising_the_same(use, meant)  # in case the mode that is meant has a bug here
        better = self._replacement(use, chain([meant.resizer], others))
        return self._claim(Concern.MISPLACED_FLAG, use, text, better or meant)

    def _mask_offset(self, mask: Use, image: Use) -> Claim | None:
        """For a call that picks pixels, beside one that blends them on the same sizes."""
        sizes = {(case.shape, case.rough_size) for case in image.counts}
        shared = [case for case in mask.cases if (case.shape, case.rough_size) in sizes and len(case.shape) == 2]
        if not (shared and _picks(mask) and not _picks(image) and image.channels < MOST_CHANNELS):
            return None
        subject, other = self._subject(mask), self._subject(image)
        if not (subject and other):
            return None

        def offset_of(one: Subject) -> float:
            return max(self._trials.offset(one, other, case) for case in spread(shared, 3, _PIXELS))

        if (offset := offset_of(subject)) < _LEAST_OFFSET:
            return None
        amount = "half a pixel" if round(offset, 1) == 0.5 else f"{offset:.1f} of a pixel"
        other_line = "the same line" if image.line == mask.line else image.line
        text = f"{mask.line} is {amount} off its image, which {other_line} resizes with {image.name}."
        nearest = (each for each in self._of_libraries(mask, settings) if _kernel(each) == "nearest")
        better = self._replacement(mask, nearest, lambda each: offset_of(each) < _LEAST_OFFSET)
        return self._claim(Concern.MASK_OFFSET, mask, text, better, other=image)

    def _antialiasing(self, plain: Use, smooth: Use) -> Claim | None:
        """For two calls that shrink pictures to about the same size."""
        if _picks(plain) or _antialiases(plain) or not _antialiases(smooth):
            return None
        filters = {each.name for each in self._uses if each.line == plain.line and not _picks(each)}
        is_random = plain.line == smooth.line and len(filters) > 2  # an augmentation that draws its mode
        if is_random or plain.meant:  # what a line means to do comes first
            return None
        sides = {min(case.rough_size) for case in smooth.counts if _shrinks(case)}
        cases = [
            case for case in plain.cases if _shrinks(case) and any(_are_alike(min(case.rough_size), n) for n in sides)
        ]
        if not (cases and plain.channels == smooth.channels < MOST_CHANNELS):
            return None
        subject, other = self._subject(plain), self._subject(smooth)
        if not (subject and other):
            return None
        sized = [Case(case.shape, case.rough_size) for case in spread(cases, _CASES, _PIXELS)]
        plain = replace(plain, counts=Counter(sized))
        row = self._trials.compared(subject, other, plain.selection(sized))
        if row.verdict == Verdict.UNSUPPORTED:
            row = self._trials.compared(subject, other, replace(plain, dtype="float32").selection(sized))
        if severity(row.verdict) < severity(Verdict.CONVENTION) or row.verdict == Verdict.UNSUPPORTED:
            return None
        largest, mean = (error(in_levels(each, row.dtype)) for each in (row.largest_error, row.mean_error))
        text = f"{smooth.line} antialiases and {plain.line} does not"
        if plain.line == smooth.line:
            text = f"{plain.line} antialiases with {smooth.name}, and on other calls does not, with {plain.name}"
        text += f": on noise they are up to {largest} levels apart, {mean} on average."
        better = self._replacement(plain, chain(self._promising_the_same(plain, other), [other.resizer]))
        return self._claim(Concern.ANTIALIASING, plain, text, better, other=smooth)

    def _subject(self, use: Use) -> Subject | None:
        return self._trials.subject(use.resizer) if use.resizer else None

    def _of_libraries(self, use: Use, calls: Callable[..., Iterator[Resizer] | list[Resizer]]) -> Iterator[Resizer]:
        """The calls of its own library first, then of the program's others, then of those that many have."""
        assert use.resizer is not None
        used = (each.resizer.library for each in self._uses if each.resizer)
        for library in dict.fromkeys((use.resizer.library, *used, *_QUICK_TO_IMPORT)):
            at = use.resizer.at if library == use.resizer.library else None
            yield from (replace(each, python=use.resizer.python, at=at) for each in calls(registry()[library]))

    def _promising_the_same(self, use: Use, subject: Subject) -> Iterator[Resizer]:
        promised = subject.convention(InputFormat(use.dtype, min(use.channels, MOST_CHANNELS)))
        without_bugs = Subject(LibraryCall("pillow", "bilinear"), NEWEST, {use.dtype: promised})
        # A call may promise the same only in one direction, as OpenCV's area does.
        cases = [Case((29, 37), (11, 13))] if _shrinks(use.cases[0]) else [Case((7, 9), (16, 20))]
        screen = Screen(without_bugs, use.selection(cases), cases)
        return self._of_libraries(use, lambda adapter: screen.same(adapter, NEWEST))

    def _replacement(
        self, use: Use, resizers: Iterator[Resizer], is_better: Callable[[Subject], bool] = lambda each: True
    ) -> Subject | None:
        """The first that keeps its promise on all of the line's sizes that were checked."""
        cases = list(self._outcomes.get(use) or spread(use.cases, _CASES, _PIXELS))
        for subject in filter(None, map(self._trials.subject, resizers)):
            own = [
                case if case.layout in subject.resizer.adapter.layouts else case._replace(layout="") for case in cases
            ]
            if is_better(subject):
                verdicts = {each.verdict for each in self._trials.outcomes(subject, use.selection(own)).values()}
                if not verdicts & {*FAILURES, Verdict.UNSUPPORTED}:
                    return subject
        return None

    def _claim(self, concern: Concern, use: Use, text: str, better: Subject | None, other: Use | None = None) -> Claim:
        claim = Claim(concern.value, str(use.line), use.name, text, other_source=str(other.line) if other else "")
        if better is None:
            return claim
        format = InputFormat.of(use.cases[0], use.dtype, min(use.channels, MOST_CHANNELS))._replace(layout="")
        code = better.code(format).body
        if code.endswith(_ONE_CHANNEL):  # a library that takes a single plane is given the user's as it is
            code = code.removesuffix(_ONE_CHANNEL).replace("image[:, :, 0]", "image")
        return replace(claim, replacement=_name(better), code=code)


def _name(subject: Subject) -> str:
    return replace(subject.resizer, at=None).name


def _kernel(resizer: Resizer | None) -> str:
    return Subject(resizer, NEWEST).convention().kernel if resizer else ""


def _picks(use: Use) -> bool:
    return _kernel(use.resizer) == "nearest"


def _antialiases(use: Use) -> bool:
    assert use.resizer is not None
    convention = Subject(use.resizer, NEWEST).convention(InputFormat(use.dtype))
    return not _picks(use) and (convention.antialias or convention.smoothing or convention.kernel in _AVERAGING)


def _shrinks(case: Case) -> bool:
    return len(case.shape) == 2 and min(case.factors) < 1


def _are_alike(one: int, other: int) -> bool:
    return max(one, other) <= _LIKE_SIZES * min(one, other)


def _percent(share: float) -> str:
    return "under 1%" if share < 0.01 else "over 99%" if 0.99 < share < 1 else f"{share:.0%}"
