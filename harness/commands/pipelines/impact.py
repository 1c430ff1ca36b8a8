"""Whether a difference matters: what it does to a model's outputs, in all and stage by stage."""

from collections import defaultdict
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from resizecheck.adapters.models import model_code
from resizecheck.base.arrays import Floats
from resizecheck.base.verdicts import FAILURES
from resizecheck.base.wording import sentence
from resizecheck.commands.pipelines.pairs import Compared
from resizecheck.judge.judgement import Failure
from resizecheck.pipelines.differences import Change
from resizecheck.pipelines.tally import shortened
from resizecheck.results import Effect, Impact
from resizecheck.runner.pipeline_process import PipelineProcess

_WORST = 5


class _OnImage(NamedTuple):
    flips: bool
    largest: float
    mean: float
    cosine: float
    image: str


class Model:
    def __init__(self, name: str, process: PipelineProcess) -> None:
        self.name, self._process, self._code = name, process, model_code(name)
        self._effects: dict[str | None, list[_OnImage]] = defaultdict(list)
        self._classifies = False
        self.problems: dict[str | None, str] = {}
        """Why it did not take the outputs of some image: the real ones under None, and else a stage's."""

    def load(self) -> str | None:
        """Why it cannot be."""
        failure = self._process.load(self._code)
        advice = "Check its name, and that its library is installed: the extra transformers, timm or onnxruntime."
        return failure and f"it cannot be loaded ({sentence(failure.cause)}). {advice}"

    def add(self, image: str, compared: Compared) -> None:
        changes: dict[str | None, Change | None] = {None: compared.whole}
        changes |= {
            each.stage.value: each.change for each in compared.found if each.stage and each.verdict not in FAILURES
        }
        answers: dict[object, Floats | Failure] = {}
        for stage, change in changes.items():
            if change is None:
                continue
            before, after = (self._answer(planes, answers) for planes in change[:2])
            if isinstance(before, Failure) or isinstance(after, Failure) or before.shape != after.shape:
                failure = next((each for each in (before, after) if isinstance(each, Failure)), None)
                self.problems.setdefault(stage, sentence(failure.cause) if failure else "its outputs differ in shape")
                continue
            gap, lengths = np.abs(before - after), np.linalg.norm(before) * np.linalg.norm(after)
            cosine = float(before @ after / lengths) if lengths else float(not gap.any())
            flips = self._classifies and bool(before.argmax() != after.argmax())
            self._effects[stage].append(_OnImage(flips, float(gap.max()), float(gap.mean()), cosine, image))

    def impact(self) -> Impact | None:
        if None not in self._effects:
            return None
        stages = {stage: self._effect(each) for stage, each in self._effects.items() if stage}
        ordered = dict(sorted(stages.items(), key=lambda pair: -pair[1].mean_change * pair[1].images))
        outputs = "logits" if self._classifies else "embeddings"
        return Impact(**asdict(self._effect(self._effects[None])), model=self.name, outputs=outputs, stages=ordered)

    def _answer(self, planes: Floats, answers: dict[object, Floats | Failure]) -> Floats | Failure:
        given = planes.astype(np.float32)
        if (key := (given.shape, given.tobytes())) not in answers:
            output = self._process.call(self._code, given, given.shape[1:])
            self._classifies = self._classifies if isinstance(output, Failure) else bool(output[-1])
            answers[key] = output if isinstance(output, Failure) else np.nan_to_num(output[:-1], posinf=0, neginf=0)
        return answers[key]

    def _effect(self, images: list[_OnImage]) -> Effect:
        return Effect(
            images=len(images),
            top1_flips=sum(each.flips for each in images) if self._classifies else None,
            largest_change=shortened(max(each.largest for each in images)),
            mean_change=shortened(sum(each.mean for each in images) / len(images)),
            least_cosine=round(min(each.cosine for each in images), 8),
            worst_images=[each.image for each in sorted(images, reverse=True)[:_WORST] if each.largest],
        )
