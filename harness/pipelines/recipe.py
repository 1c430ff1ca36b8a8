"""A pipeline's recipe: for each picture that it returns, the chain of steps that makes it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from textwrap import indent

from resizecheck.oracles.caches import lazy
from resizecheck.pipelines.steps import FAMILIES, STAGES
from resizecheck.pipelines.steps.channels import ChannelOrder
from resizecheck.pipelines.steps.curve import Curve
from resizecheck.pipelines.steps.layout import Layout
from resizecheck.pipelines.steps.normalize import Normalize
from resizecheck.pipelines.steps.patches import Patches
from resizecheck.pipelines.steps.resize import Resize
from resizecheck.pipelines.steps.sizing import Size, Sizing
from resizecheck.pipelines.steps.statistics import OwnStatistics
from resizecheck.pipelines.steps.step import (
    Place,
    Shape,
    Step,
    Steps,
    count_of,
    first_of,
    in_words,
    placed,
    the,
    with_later,
)
from resizecheck.pipelines.steps.thumbnail import Thumbnail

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
    """The steps that make one picture. It has each of the default kinds, even where they do nothing."""

    steps: Steps = (Sizing(), Resize(), ChannelOrder(), Normalize(), Layout())
    unconfirmed: tuple[str, ...] = ()
    """The stages whose steps are only a guess."""
    obstacle: str = ""
    """Why, in words for the user."""
    thumbnail: "Chain | None" = None
    """The steps of a thumbnail that shares its array."""

    @property
    def sizing(self) -> Size:
        """That of its last resize."""
        return the(reversed(self.steps), Size)

    @lazy
    def resize_index(self) -> int:
        return max(number for number, step in enumerate(self.steps) if isinstance(step, Resize))

    @property
    def resize(self) -> Resize:
        """The last one."""
        return the(reversed(self.steps), Resize)

    @property
    def patches(self) -> Patches | None:
        return first_of(self.steps, Patches)

    @property
    def magnifier(self) -> Step | None:
        """A step after the resize that can make one level of its rounding many."""
        later = self.steps[self.resize_index :]
        return next((each for each in later if isinstance(each, Curve | OwnStatistics) and each.can_be_undone), None)

    @property
    def parts(self) -> list["Chain"]:
        """Itself, and its thumbnail."""
        return [self, self.thumbnail] if self.thumbnail else [self]

    @lazy
    def measured(self) -> tuple[str, ...]:
        """The stages whose steps follow no known rule, and so are known only on the inputs that were seen."""
        return tuple(dict.fromkeys(step.stage for part in self.parts for step in part.steps if step.is_measured))

    @property
    def normalize(self) -> Normalize:
        return the(self.steps, Normalize)

    @property
    def layout(self) -> Layout:
        return the(self.steps, Layout)

    @lazy
    def slack(self) -> float:
        """In input levels, how far the steps that can be undone may have moved a value."""
        steps = with_later(self.steps)[self.resize_index :]
        return sum(step.bound(later) for step, later in steps if step.can_be_undone)

    @lazy
    def settled_steps(self) -> Steps:
        return tuple(step.settled(later) for step, later in with_later(self.steps))

    def at_resize(self, shape: Shape) -> Place:
        """Its last resize on an image of this shape."""
        return placed(self.steps, shape)[self.resize_index]

    def on(self, shape: Shape) -> "Chain":
        """As it is on an image of this shape: without a part that is left out, or a further resize that is idle."""
        chain = self
        if (join := first_of(self.steps, Thumbnail)) and self.thumbnail and self.patches:
            has_tiles, has_both = join.parts_on(shape, self.patches.grid_of(placed(self.steps, shape)[-1].after.shape))
            if not has_tiles:
                return self.thumbnail.on(shape)
            steps = tuple(each for each in self.steps if has_both or each is not join)
            chain = replace(self, steps=steps, thumbnail=self.thumbnail.on(shape) if has_both else None)
        if count_of(chain.steps, Resize) == 1:
            return chain
        places = placed(chain.steps, shape)
        resizes = [number for number, place in enumerate(places) if isinstance(place.step, Resize)]
        idle = [number for number in resizes if places[number].step.move(places[number]) is None]
        idle = idle[: len(resizes) - 1]
        return replace(chain, steps=tuple(each for n, each in enumerate(chain.steps) if not {n, n + 1} & {*idle}))

    def doubting(self, obstacle: str, *stages: str) -> "Chain":
        """With these stages unconfirmed. The first obstacle stands, since later ones tend to follow from it."""
        unconfirmed = tuple(stage for stage in STAGES if stage in (*self.unconfirmed, *stages))
        return replace(self, unconfirmed=unconfirmed, obstacle=self.obstacle or obstacle)

    def with_step(self, step: Step) -> "Chain":
        """With this in place of the last step of its kind."""
        last = max(number for number, each in enumerate(self.steps) if each.family() is step.family())
        return replace(self, steps=(*self.steps[:last], step, *self.steps[last + 1 :]))

    def starting_with(self, first: Step) -> "Chain":
        """With this before all other steps, in place of any of its kind."""
        steps = (first, *(each for each in self.steps if each.family() is not first.family()))
        return replace(self, steps=steps, thumbnail=self.thumbnail and self.thumbnail.starting_with(first))

    def with_geometry(self, geometry: Steps) -> "Chain":
        """With these steps in place of its size and its resize, which are all that it has to move pixels."""
        before, after = self.steps[: self.resize_index - 1], self.steps[self.resize_index + 1 :]
        last = max(number for number, step in enumerate(geometry) if isinstance(step, Resize))
        later = sorted((*geometry[last + 1 :], *after), key=lambda step: FAMILIES.index(step.family()))
        return replace(self, steps=(*before, *geometry[: last + 1], *later))

    @property
    def geometry(self) -> Steps:
        return tuple(step for step in self.steps if step.moves_pixels)

    def taking(self, other: "Chain", *stages: str) -> "Chain":
        """With the other's steps of these stages in place of its own, each where the other has it."""
        if count_of(self.steps, Resize) != count_of(other.steps, Resize) and {Size.stage, Resize.stage} & {*stages}:
            stages = (*stages, Size.stage, Resize.stage)
        ours, theirs = _by_slot(self.steps), _by_slot(other.steps)
        kept = {slot: step for slot, step in ours.items() if step.stage not in stages}
        kept |= {slot: step for slot, step in theirs.items() if step.stage in stages}
        steps = tuple(kept[slot] for slot in _aligned([*ours], [*theirs]) if slot in kept)
        if self.thumbnail and other.thumbnail:
            return replace(self, steps=steps, thumbnail=self.thumbnail.taking(other.thumbnail, *stages))
        return replace(self, steps=steps, thumbnail=(other if Thumbnail.stage in stages else self).thumbnail)

    def stages_in_words(self) -> dict[str, str]:
        """Its confirmed stages, in their order. The channels are told first, wherever they are chosen."""
        stages = dict.fromkeys([ChannelOrder.stage, *(step.stage for step, _ in self._acting())])
        words = {stage: in_words(self.steps, stage) for stage in stages if stage not in self.unconfirmed}
        own = self.thumbnail.stages_in_words() if self.thumbnail else {}
        if Thumbnail.stage in words and (other := [text for stage, text in own.items() if text != words.get(stage)]):
            words[Thumbnail.stage] += f" (the thumbnail: {'; '.join(other)})"
        return words

    def steps_in_words(self) -> list[tuple[str, str]]:
        """Each stage with its words, as `stages_in_words` has them, but once for each place at which it acts."""
        runs = [(stage, list(own)) for stage, own in groupby(self._acting(), lambda each: each[0].stage)]
        whole, counts = self.stages_in_words(), Counter(stage for stage, _ in runs)
        said = [
            (stage, "; ".join(step.words(later) for step, later in own) if counts[stage] > 1 else whole[stage])
            for stage, own in runs
            if stage in whole and stage != ChannelOrder.stage
        ]
        return [*((stage, words) for stage, words in whole.items() if stage == ChannelOrder.stage), *said]

    def code_of(self, stages: Sequence[str], libraries: Sequence[str]) -> list[str]:
        """The lines that do these stages, as far as these libraries can."""
        steps = (step.code(later, libraries) for step, later in self._acting() if step.stage in stages)
        return [line for lines in steps for line in lines or ()]

    def lines(self, libraries: Sequence[str]) -> list[str]:
        """They do all its steps to `image`. Empty if one cannot be done with these libraries, the preferred first."""
        body = []
        for step, later in self._acting():
            if self.unconfirmed or (lines := step.code(later, libraries)) is None:
                return []
            body += [f"# {step.stage}: {step.words(later)}", *lines] if lines else []
        return body

    def source(self, libraries: Sequence[str]) -> str:
        """It defines `preprocess(image)`, or is empty as its `lines` are."""
        body = self.lines(libraries)
        return _SOURCE.format(body=indent("\n".join(body), "    ")) if body else ""

    def _acting(self) -> list[tuple[Step, Steps]]:
        """Each step with the later ones, but for a resize that is never asked for another size."""
        return [each for each in with_later(self.steps) if each[0] is not self.resize or self.sizing != Sizing()]


Recipe = Mapping[str, Chain]
"""By the name of the output. The main picture comes first."""

_Slot = tuple[int, int, int]
"""What two chains align a step by: minus the count of resizes from it on, its kind, and how many such came first."""


def _by_slot(steps: Steps) -> dict[_Slot, Step]:
    found: dict[_Slot, Step] = {}
    for number, step in enumerate(steps):
        kind = -count_of(steps[number:], Resize), FAMILIES.index(step.family())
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
