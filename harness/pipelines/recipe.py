"""A pipeline's recipe: for each picture that it returns, the chain of steps that makes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from textwrap import indent

from resizecheck.oracles.caches import lazy
from resizecheck.pipelines.steps import STAGES, STEPS
from resizecheck.pipelines.steps.channels import ChannelOrder
from resizecheck.pipelines.steps.layout import Layout
from resizecheck.pipelines.steps.normalize import Normalize
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.sizing import Sizing
from resizecheck.pipelines.steps.step import Place, Shape, Step, Steps, first_of, in_words, placed, the, with_later

_SOURCE = '''\
import math

import numpy as np


def preprocess(image):
    """image: height x width x 3, RGB, uint8."""
{body}
    return image
'''


@dataclass(frozen=True)
class Chain:
    """The steps that make one picture. It has each of the default kinds once, even where they do nothing."""

    steps: Steps = (Sizing(), Resize(), ChannelOrder(), Normalize(), Layout())
    unconfirmed: tuple[str, ...] = ()
    """The stages whose steps are only a guess."""
    obstacle: str = ""
    """Why, in words for the user."""

    @property
    def sizing(self) -> Sizing:
        return the(self.steps, Sizing)

    @property
    def resize(self) -> Resize:
        return the(self.steps, Resize)

    @property
    def normalize(self) -> Normalize:
        return the(self.steps, Normalize)

    @property
    def layout(self) -> Layout:
        return the(self.steps, Layout)

    @lazy
    def slack(self) -> float:
        """In input levels, how far the steps that can be undone may have moved a value."""
        return sum(step.bound(later) for step, later in with_later(self.steps) if step.can_be_undone)

    @lazy
    def settled_steps(self) -> Steps:
        return tuple(step.settled(later) for step, later in with_later(self.steps))

    def at_resize(self, shape: Shape) -> Place:
        """Its resize on an image of this shape."""
        return placed(self.steps, shape)[self.steps.index(self.resize)]

    def doubting(self, obstacle: str, *stages: str) -> "Chain":
        """With these stages unconfirmed. The first obstacle stands, since later ones tend to follow from it."""
        unconfirmed = tuple(stage for stage in STAGES if stage in (*self.unconfirmed, *stages))
        return replace(self, unconfirmed=unconfirmed, obstacle=self.obstacle or obstacle)

    def with_step(self, step: Step) -> "Chain":
        """With this in place of the steps of its kind."""
        return replace(self, steps=tuple(step if type(each) is type(step) else each for each in self.steps))

    def taking(self, other: "Chain", *stages: str) -> "Chain":
        """With the other's steps of these stages in place of its own, each where the other has it."""
        ours, theirs = _by_slot(self.steps), _by_slot(other.steps)
        kept = {slot: step for slot, step in ours.items() if step.stage not in stages}
        kept |= {slot: step for slot, step in theirs.items() if step.stage in stages}
        return replace(self, steps=tuple(kept[slot] for slot in _aligned([*ours], [*theirs]) if slot in kept))

    def stages_in_words(self) -> dict[str, str]:
        """Its confirmed stages, in their order. The channels are told first, wherever they are chosen."""
        stages = dict.fromkeys([ChannelOrder.stage, *(step.stage for step, _ in self._acting())])
        return {stage: in_words(self.steps, stage) for stage in stages if stage not in self.unconfirmed}

    def code_of(self, stage: str, libraries: Sequence[str]) -> list[str]:
        """The lines that do one stage, as far as these libraries can."""
        steps = (step.code(later, libraries) for step, later in self._acting() if step.stage == stage)
        return [line for lines in steps for line in lines or ()]

    def source(self, libraries: Sequence[str]) -> str:
        """It defines `preprocess(image)`. Empty if a step cannot be done with these libraries, the preferred first."""
        body = []
        for step, later in self._acting():
            if self.unconfirmed or (lines := step.code(later, libraries)) is None:
                return ""
            body += [f"# {step.stage}: {step.words(later)}", *lines] if lines else []
        return _SOURCE.format(body=indent("\n".join(body), "    "))

    def _acting(self) -> list[tuple[Step, Steps]]:
        """Each step with the later ones, but for a resize that is never asked for another size."""
        return [each for each in with_later(self.steps) if each[0] is not self.resize or self.sizing != Sizing()]


Recipe = Mapping[str, Chain]
"""By the name of the output. The main picture comes first."""

_Slot = tuple[bool, int, int]
"""What two chains align a step by: whether it follows the resize, its kind, and how many such came before it."""


def _by_slot(steps: Steps) -> dict[_Slot, Step]:
    found: dict[_Slot, Step] = {}
    for step in steps:
        kind = first_of(found.values(), Resize) is not None, STEPS.index(type(step))
        found[(*kind, sum(slot[:2] == kind for slot in found))] = step
    return found


def _aligned(ours: list[_Slot], theirs: list[_Slot]) -> list[_Slot]:
    """One order for the slots of both. Where neither list says which of two comes first, the usual order does."""
    merged = []
    while ours and theirs:
        own = [each[0] for each, other in ((ours, theirs), (theirs, ours)) if each[0] not in other]
        merged.append(slot := min(own, default=ours[0]))
        ours, theirs = ([each for each in left if each != slot] for left in (ours, theirs))
    return [*merged, *ours, *theirs]
