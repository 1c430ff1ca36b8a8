"""A worker's part in `explain`: both resizers on one image, and the changes that bring them closer."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from resizecheck.cases import Case
from resizecheck.cases.selection import select
from resizecheck.engine.arrays import Image, Mask
from resizecheck.engine.attribution import Attribution, attribute
from resizecheck.engine.caches import forget_all
from resizecheck.engine.judge import Judgement, Side, judge
from resizecheck.engine.pairs import Pairs
from resizecheck.engine.reference import Trial
from resizecheck.equivalents.candidates import Screen
from resizecheck.names import spell
from resizecheck.results import Explanation, Remedy, Share
from resizecheck.runner.calling import Calls, Processes
from resizecheck.runner.job import Job, Subject
from resizecheck.runner.tally import ChunkTally, Tally
from resizecheck.verdicts import VERDICTS

_HARMLESS = ("exact", "rounding")


def examine_image(processes: Processes, job: Job, case: Case, image: Image) -> tuple[Explanation, Tally, bytes | None]:
    """The explanation without the file's own details, the pair's tally, and the picture if both gave an image."""
    from resizecheck.images.picture import draw

    forget_all()
    trial, tally = Trial(case, image), ChunkTally()
    sides = [_side(processes, subject, trial) for subject in job.subjects]
    pair, found = _compared(trial, job.subjects, sides)
    tally.add(trial, [((0, 1), pair)])
    explanation = Explanation(str(case), trial.channels, trial.dtype, pair.verdict, pair.cause)
    if found is None:
        return explanation, tally.finish(), None
    shares = sorted(_shares(found), key=lambda share: (-VERDICTS.index(share.verdict), -share.values))
    explanation = replace(
        explanation,
        values=found.gap.size,
        shares=shares,
        remedies=list(_remedies(processes, job, trial, sides, _beyond_rounding(found))),
    )
    names = [subject.resizer.name for subject in job.subjects]
    return explanation, tally.finish(), draw(trial, sides, names, found)


def _side(processes: Processes, subject: Subject, trial: Trial) -> Side:
    calls = Calls(processes, Job((subject,), (), (), ()))
    return judge(trial, calls.programs(trial.kind)[0].expectation, calls.one(0, trial, trial.image))


def _compared(trial: Trial, subjects: tuple[Subject, ...], sides: list[Side]) -> tuple[Judgement, Attribution | None]:
    names = subjects[0].resizer.name, subjects[1].resizer.name
    pair = Pairs(trial, sides, names).judge(0, 1)
    comparable = all(side.values is not None for side in sides)
    return pair, attribute(trial, (sides[0], sides[1]), names, pair) if comparable else None


def _shares(found: Attribution) -> Iterator[Share]:
    for label, (verdict, cause) in enumerate(found.causes):
        if label and (chosen := found.labels == label).any():
            pixels: Mask = np.asarray(chosen.any(axis=0))
            rows, columns = np.nonzero(pixels)
            inset = np.minimum.reduce([rows, columns, len(pixels) - 1 - rows, pixels.shape[1] - 1 - columns])
            box = [int(rows.min()), int(columns.min()), int(rows.max()), int(columns.max())]
            yield Share(verdict, cause, int(chosen.sum()), _largest(found, chosen), int(inset.max()) + 1, box)


def _largest(found: Attribution, chosen: Mask) -> float:
    sizes = np.abs(found.gap[chosen])
    return float(f"{sizes[np.isfinite(sizes)].max(initial=0):.6g}")


def _beyond_rounding(found: Attribution) -> int:
    return int((found.labels >= len(_HARMLESS)).sum())


def _remedies(processes: Processes, job: Job, trial: Trial, sides: list[Side], before: int) -> Iterator[Remedy]:
    """For each library's side, the call that comes closest to the other side, if it removes most of the difference."""
    selection = select(cases=str(trial.case), dtypes=trial.dtype, channels=trial.channels)
    for changed, kept in ((1, 0), (0, 1)) if before else ():
        subject, tried = job.subjects[changed], []
        if subject.resizer.is_function:
            continue
        own = subject.resizer
        device = tuple(setting for setting in own.given if setting[0] == "device")
        for resizer in Screen(job.subjects[kept], selection, [trial.case]).shortlist(
            own.adapter, subject.version, True
        ):
            resizer = replace(resizer, given=resizer.given + device, at=own.at, python=own.python)
            candidate = replace(subject, resizer=resizer)
            pair, found = _compared(
                trial, (job.subjects[kept], candidate), [sides[kept], _side(processes, candidate, trial)]
            )
            if found is not None and (left := _beyond_rounding(found)) <= before / 2:
                settings = [f"{k}={spell(v)}" for k, v in resizer.options.items() if v != own.options[k]]
                change = ", ".join([f"the mode {resizer.mode}"] * (resizer.mode != own.mode) + settings)
                remedy = Remedy(own.name, resizer.name, change, pair.verdict, left, _largest(found, found.labels >= 0))
                tried.append(((left, resizer.mode != own.mode, len(settings)), remedy))
        if tried:
            yield min(tried, key=lambda each: each[0])[1]
