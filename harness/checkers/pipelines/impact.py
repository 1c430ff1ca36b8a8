"""Whether a difference matters: what it does to a model's outputs, in all and stage by stage."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from resizecheck.adapters import Code, models
from resizecheck.base.arrays import Floats
from resizecheck.base.errors import UsageError, fold
from resizecheck.base.verdicts import FAILURES
from resizecheck.base.wording import sentence
from resizecheck.checkers.pipelines.model_outputs import Gap, Output, Reading, flaw_in, gaps, outputs_in
from resizecheck.checkers.pipelines.pairs import Compared
from resizecheck.judge.judgement import Failure
from resizecheck.pipelines.mismatch import Change
from resizecheck.pipelines.tally import shortened
from resizecheck.resizers.pipelines import HuggingFace, Timm, custom_code_advice
from resizecheck.results import Effect, Impact
from resizecheck.runner.pipeline_process import PipelineProcess

_WORST = 5

_Answer = dict[str, Output] | Failure


class _OnImage(NamedTuple):
    image: str
    gaps: dict[str, dict[Reading, Gap]]
    """For each output that could be compared."""


class Model:
    def __init__(self, name: str, process: PipelineProcess) -> None:
        self.name, self._process, self._code = name, process, _code_of(name)
        self._images: dict[str | None, list[_OnImage]] = defaultdict(list)
        self.problems: dict[str | None, str] = {}
        """Why its outputs could not be compared in full on some image: the real ones under None, and else a stage's."""

    def load(self) -> str | None:
        """Why it cannot be."""
        if (failure := self._process.load(self._code)) is None:
            return None
        problem = sentence(failure.cause)
        advice = "Check its name and revision, and that its extra is installed: transformers, timm or onnxruntime."
        return custom_code_advice(problem) or f"it cannot be loaded ({problem}). {advice}"

    def add(self, image: str, compared: Compared, output: str = "") -> None:
        """`output` is the name of the picture that the model is fed."""
        changes: dict[str | None, Change | None] = {None: compared.whole}
        changes |= {
            each.stage: each.change
            for each in compared.found
            if each.stage and each.output == output and each.verdict not in FAILURES
        }
        answers: dict[object, _Answer] = {}
        for stage, change in changes.items():
            if change is not None:
                self._add(image, stage, *(self._answer(planes, answers) for planes in change[:2]))

    def impact(self) -> Impact | None:
        readings = self._readings()
        if (whole := _effect(self._images[None], readings)) is None:
            return None
        stages = {
            stage: effect for stage, each in self._images.items() if stage and (effect := _effect(each, readings))
        }
        ordered = dict(sorted(stages.items(), key=lambda pair: -pair[1].mean_change * pair[1].images))
        by_output = {
            f"{name} ({reading.value})": effect
            for name, reading in readings.items()
            if len(readings) > 1 and (effect := _effect(self._images[None], {name: reading}))
        }
        outputs = " and ".join(dict.fromkeys(each.value for each in _measured(readings).values()))
        return Impact(**asdict(whole), model=self.name, outputs=outputs, stages=ordered, by_output=by_output)

    def by_image(self) -> dict[str, Effect]:
        """What the whole difference does on each image that the model could be asked about."""
        readings = self._readings()
        return {each.image: effect for each in self._images[None] if (effect := _effect([each], readings))}

    def _add(self, image: str, stage: str | None, before: _Answer, after: _Answer) -> None:
        if isinstance(before, Failure) or isinstance(after, Failure):
            failure = next(each for each in (before, after) if isinstance(each, Failure))
            self.problems.setdefault(stage, sentence(failure.cause))
            return
        for name in before:
            if flaw := flaw_in(before[name], after[name]):
                self.problems.setdefault(stage, f"its output {name} {flaw}")
        found = {name: each for name in before if (each := gaps(before[name], after[name]))}
        self._images[stage].append(_OnImage(image, found))

    def _answer(self, planes: Floats, answers: dict[object, _Answer]) -> _Answer:
        given = planes.astype(np.float32)
        if (key := (given.shape, given.tobytes())) not in answers:
            packed = self._process.call(self._code, given, given.shape[1:])
            answers[key] = packed if isinstance(packed, Failure) else outputs_in(packed)
        return answers[key]

    def _readings(self) -> dict[str, Reading]:
        """For each output, the first that has held on the real outputs of every image."""
        held: dict[str, list[Reading]] = {}
        for name, allowed in (pair for each in self._images[None] for pair in each.gaps.items()):
            held[name] = [each for each in held.get(name, allowed) if each in allowed]
        return {name: each[0] for name, each in held.items() if each}


def _code_of(name: str) -> Code:
    scheme, _, place = name.strip().partition(":")
    if fold(scheme) in (HuggingFace.word, Timm.word):
        published = (HuggingFace if fold(scheme) == HuggingFace.word else Timm).parse(name)
        if published.at:
            raise UsageError(f"a model takes no @, as {name!r} has. Choose its interpreter with --python.")
        if isinstance(published, HuggingFace):
            return models.hugging_face_model(published.hub)
        return models.timm_model(published.mode)
    file = place if fold(scheme) == "onnx" else name
    if not file.lower().endswith(".onnx"):
        raise UsageError(f"cannot use {name!r} as a model. Write hf:REPO, timm:MODEL or the path of an .onnx file.")
    if not Path(file).expanduser().is_file():
        raise UsageError(f"there is no file {file!r}. Give the model's path from the current folder.")
    return models.onnx_model(file)


def _measured(readings: Mapping[str, Reading]) -> Mapping[str, Reading]:
    """The outputs that the size of a change is taken from. Labels are, only if there is nothing else."""
    return {name: each for name, each in readings.items() if each is not Reading.LABELS} or readings


def _effect(images: list[_OnImage], readings: Mapping[str, Reading]) -> Effect | None:
    """None if these outputs could be compared on none of the images."""
    measured, found = _measured(readings), list[tuple[Gap, str]]()
    for image, allowed in images:
        own = {name: allowed[name][each] for name, each in readings.items() if each in allowed.get(name, ())}
        if sized := [own[name] for name in measured if name in own] or list(own.values()):
            flips = max((each.flips for each in own.values() if each.flips is not None), default=None)
            _, largest, means, cosines = zip(*sized, strict=True)
            found.append((Gap(flips, max(largest), fmean(means), min(cosines)), image))
    if not found:
        return None
    decisions = [gap.flips for gap, _ in found if gap.flips is not None]
    worst = sorted(found, key=lambda pair: (bool(pair[0].flips), pair[0].largest, pair[0].mean), reverse=True)
    return Effect(
        images=len(found),
        top1_flips=sum(decisions) if decisions else None,
        largest_change=shortened(max(gap.largest for gap, _ in found)),
        mean_change=shortened(fmean(gap.mean for gap, _ in found)),
        least_cosine=round(min(gap.cosine for gap, _ in found), 8),
        worst_images=[image for gap, image in worst[:_WORST] if gap.flips or gap.largest],
    )
