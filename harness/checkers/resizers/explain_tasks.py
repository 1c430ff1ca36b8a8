"""A worker's part in `explain`: both resizers on one image, and the changes that bring them closer."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from resizecheck.adapters.interface import spell
from resizecheck.base.arrays import Floats, Image, Mask
from resizecheck.base.causes import NO_CAUSE, CauseCode
from resizecheck.base.loops import planar
from resizecheck.base.verdicts import Verdict, severity
from resizecheck.base.wording import sentence
from resizecheck.cases import Case
from resizecheck.cases.selection import select
from resizecheck.judge.attribution import AttributedSide, Attribution, attribute
from resizecheck.judge.judgement import Failure, JudgedOutput, Judgement
from resizecheck.judge.output import judge_output
from resizecheck.judge.pairs import Pairs
from resizecheck.oracles.caches import forget_all
from resizecheck.oracles.input_image import InputImage
from resizecheck.oracles.integer_engine import steps_on
from resizecheck.resizers.library_call import LibraryCall
from resizecheck.resizers.screening import Screen
from resizecheck.resizers.subject import NEWEST, Subject
from resizecheck.results import Explanation, Preview, Remedy, Share
from resizecheck.runner.calling import Calls
from resizecheck.runner.chunk_tally import ChunkTally
from resizecheck.runner.job import Job
from resizecheck.runner.processes import Processes
from resizecheck.runner.tally import Tally

_OF_ARITHMETIC = (CauseCode.TIE, CauseCode.FIRST_PASS, CauseCode.OVERSHOOT, CauseCode.BORDER)


Drawn = tuple[bytes, Preview]
"""The picture for the folder, and the small ones for the page."""


class _Output(NamedTuple):
    side: JudgedOutput
    shown: Floats | None
    """The values as they were returned, but in the input's range."""
    returned: Image | Failure


def examine_image(processes: Processes, job: Job, case: Case, pixels: Image) -> tuple[Explanation, Tally, Drawn | None]:
    """The explanation without the file's own details, the pair's tally, and the picture if both gave an image."""
    from resizecheck.reports.picture import draw
    from resizecheck.reports.previews import preview

    forget_all()
    image, tally = InputImage(case, pixels), ChunkTally([(0, 1)])
    sides = [_output(processes, subject, image) for subject in job.subjects]
    pair, found = _compared(image, job.subjects, sides)
    tally.add(image, [pair], [[each.returned for each in sides]])
    code = pair.cause.first_named.value if pair.cause != NO_CAUSE else ""
    explanation = Explanation(str(case), image.channels, image.dtype, pair.verdict.value, sentence(pair.cause))
    explanation = replace(explanation, cause_code=code, conversions=list(_notes(image, job.subjects, sides)))
    if found is None:
        return explanation, tally.finish(), None
    shares = sorted(_shares(found), key=lambda share: (-severity(share.verdict), -share.values))
    remedies = list(_remedies(processes, job, image, sides, found))
    explanation = replace(
        explanation,
        values=found.gap.size,
        shares=shares,
        remedies=remedies,
        largest_error=_largest(found, found.labels >= 0),
        mean_error=float(f"{np.nan_to_num(np.abs(found.gap), posinf=0).mean():.6g}"),
        over_one_level=_over_one_level(image, found),
    )
    if all(share.verdict == Verdict.ROUNDING or share.cause_code in _OF_ARITHMETIC for share in shares) and shares:
        explanation = replace(explanation, rounding_steps=_differing_steps(image, job.subjects))
    names = [subject.resizer.name for subject in job.subjects]
    shown = [each.shown for each in sides if each.shown is not None]
    return explanation, tally.finish(), (draw(image, shown, names, found), preview("", image, shown, found.gap))


def _differing_steps(image: InputImage, subjects: tuple[Subject, ...]) -> dict[str, list[str]]:
    """With what each side does on this image. Empty unless both have an integer model."""
    fitted = (each.fitted_model and each.fitted_model.model for each in subjects)
    models = [each.integer_model(image.format) or own for each, own in zip(subjects, fitted, strict=True)]
    if not (models[0] and models[1]):
        return {}
    ours, theirs = (steps_on(each, image.case.shape, image.case.rough_size) for each in filter(None, models))
    both = {name: [each.get(name, "none") for each in (ours, theirs)] for name in ours | theirs}
    return {name: pair for name, pair in both.items() if pair[0] != pair[1]}


def _output(processes: Processes, subject: Subject, image: InputImage) -> _Output:
    calls = Calls(processes, Job((subject,), (), (), ()))
    outcome, oracle = calls.one(0, image, image.pixels), calls.programs(image.format)[0].oracle
    side = judge_output(image, oracle, outcome)
    if side.values is None or isinstance(outcome, Failure):
        return _Output(side, None, outcome)
    return _Output(side, planar(outcome) * (image.limits[1] if oracle.convention.unit_range else 1), outcome)


def _notes(image: InputImage, subjects: tuple[Subject, ...], outputs: list[_Output]) -> Iterator[str]:
    for subject, (side, shown, _) in zip(subjects, outputs, strict=True):
        name, rescaled = subject.resizer.name, side.oracle.convention.unit_range
        if shown is None:
            continue
        if not (side.match or subject.follows_convention) and (finite := shown[np.isfinite(shown)]).size:
            low, high = np.array([finite.min(), finite.max()]) / (image.limits[1] if rescaled else 1)
            yield f"{name} follows no convention, and its values here go from {low:.3g} to {high:.3g}"
        if rescaled:
            fix = ", which preserve_range=true stops" if "preserve_range" in subject.resizer.options else ""
            lowest = -1 if image.limits[0] < 0 else 0
            yield f"{name} returns {lowest} to 1{fix}, and that was scaled back for this comparison"
        if image.nonfinite_mask is not None:
            yield f"{name} gives {(~np.isfinite(shown)).sum():,} NaN or infinite values"


def _compared(
    image: InputImage, subjects: tuple[Subject, ...], outputs: list[_Output]
) -> tuple[Judgement, Attribution | None]:
    pair = Pairs(image, [each.side for each in outputs], [each.resizer.name for each in subjects]).judge(0, 1)
    sides = [
        AttributedSide(subject.resizer.name, side, shown, subject.follows_convention)
        for subject, (side, shown, _) in zip(subjects, outputs, strict=True)
        if shown is not None
    ]
    return pair, attribute(image, sides[0], sides[1], pair) if len(sides) == 2 else None


def _shares(found: Attribution) -> Iterator[Share]:
    for label, (verdict, cause) in enumerate(found.causes):
        if label and (chosen := found.labels == label).any():
            pixels: Mask = np.asarray(chosen.any(axis=0))
            rows, columns = np.nonzero(pixels)
            inset = np.minimum.reduce([rows, columns, len(pixels) - 1 - rows, pixels.shape[1] - 1 - columns])
            box = [int(rows.min()), int(columns.min()), int(rows.max()), int(columns.max())]
            numbers = int(chosen.sum()), _largest(found, chosen), int(inset.max()) + 1
            yield Share(verdict.value, sentence(cause), *numbers, box, cause.first_named.value)


def _largest(found: Attribution, chosen: Mask) -> float:
    sizes = np.abs(found.gap[chosen])
    return float(f"{sizes[np.isfinite(sizes)].max(initial=0):.6g}")


def _over_one_level(image: InputImage, found: Attribution) -> int | None:
    """None for floats, which have no levels."""
    return int(np.count_nonzero(np.abs(found.gap) > 1)) if image.saturation else None


def _halves(after: Attribution, before: Attribution) -> bool:
    """Rounding is left out of the sums, since no option removes it."""
    new, old = (np.nan_to_num(np.abs(each.gap[each.beyond_rounding]), posinf=0) for each in (after, before))
    return bool(new.sum() <= old.sum() / 2 and new.max(initial=0) <= old.max() and (old.any() or not new.size))


def _remedies(
    processes: Processes, job: Job, image: InputImage, sides: list[_Output], before: Attribution
) -> Iterator[Remedy]:
    """For each side, the call of its library that comes closest to the other, if that halves the difference.

    The second side comes first, unless the first has a legacy nearest mode.
    """
    selection = select(cases=str(image.case), dtypes=image.dtype, channels=image.channels)
    both_filter = all(each.convention().kernel != "nearest" for each in job.subjects)
    order = sorted(((1, 0), (0, 1)), key=lambda pair: _centred_nearest(job.subjects[pair[0]]) is None)
    for changed, kept in order if before.beyond_rounding.any() else ():
        subject, tried = job.subjects[changed], []
        as_call = next(iter(subject.behaves_as), subject)
        own, centred = as_call.resizer, _centred_nearest(subject)
        device = tuple(setting for setting in own.given if setting[0] == "device")
        # A mask must not be interpolated, so beside a filter all that it can do is to pick the nearest pixel.
        is_mask = centred is not None and job.subjects[kept].convention().kernel != "nearest"
        screen = Screen(centred if centred and is_mask else job.subjects[kept], selection, [image.case])
        for resizer in screen.same_or_closest(own.adapter, as_call.version):
            resizer = replace(
                resizer, given=resizer.given + device, at=subject.resizer.at, python=subject.resizer.python
            )
            candidate = Subject(resizer, as_call.version)
            if both_filter and candidate.convention().kernel == "nearest":
                continue  # it may come closer by chance, but nobody wants it in place of a filter
            outputs = [sides[kept], _output(processes, candidate, image)]
            pair, found = _compared(image, (job.subjects[kept], candidate), outputs)
            if found is not None and (_is_closer(found, before) if is_mask else _halves(found, before)):
                left, largest = int(found.beyond_rounding.sum()), _largest(found, found.labels >= 0)
                settings = [f"{k}={spell(v)}" for k, v in resizer.options.items() if v != own.options[k]]
                change = ", ".join(settings if resizer.mode == own.mode else [f"the mode {resizer.mode}", *settings])
                change = change if as_call is subject else f"it behaves as {own.name}; use {change}"
                remedy = Remedy(subject.resizer.name, resizer.name, change, pair.verdict.value, left, largest)
                remedy = replace(remedy, over_one_level=_over_one_level(image, found))
                tried.append(((left, resizer.mode != own.mode, len(settings)), remedy))
        if tried:
            yield min(tried, key=lambda each: each[0])[1]
            if is_mask:
                return


def _centred_nearest(subject: Subject) -> Subject | None:
    """For a resizer that picks the pixel at each output's left edge: one that picks the pixel at its centre."""
    convention = subject.convention()
    is_legacy = any(fault.is_a_convention for fault in subject.oracle().faults) or convention.nearest_mode == "floor"
    if convention.kernel != "nearest" or not is_legacy:
        return None
    return Subject(LibraryCall("pillow", "nearest"), NEWEST)


def _is_closer(after: Attribution, before: Attribution) -> bool:
    new, old = (np.nan_to_num(np.abs(each.gap), posinf=0).sum() for each in (after, before))
    return bool(new < old)
